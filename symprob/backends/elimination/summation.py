"""Summation of a factor product: estimate the cost, select an arithmetic, and run or reject."""

from collections.abc import Callable, Sequence
from functools import partial

from symprob.backends.elimination import costs, search, sparse
from symprob.backends.elimination.execution import execute_plan
from symprob.backends.elimination.factors import Cells, Domains, Factor
from symprob.backends.elimination.planning import Plan, Step
lazy from symprob.backends.elimination import dense

SMALL_PLAN_PAIRS = 1_500  # per step; such a plan runs faster than its cost is estimated


def sum_integer_factors(
    plan: Plan, factors: Sequence[Factor], domains: Domains, is_large: bool
) -> tuple[str, Cells]:
    """Execute the finalised `plan`, and return the scope and cells of its result.

    Unless `is_large`, numpy is used only if it saves its import time or the memory requires it.
    """
    is_dense, cutset = is_large, ""
    if plan.pair_count > SMALL_PLAN_PAIRS * min(len(factors), 100):
        cost = _select_cheapest_plan(plan, factors, is_large)
        cost.check_limits()
        plan, is_dense, cutset = cost.plan, cost.is_dense, cost.cutset
    if is_dense:
        return plan.scopes[-1], dense.execute_dense_plan(plan, factors, domains, cutset)
    loaded = [sparse.load_cells(factor, domains) for factor in factors]
    return plan.scopes[-1], execute_plan(plan, loaded, partial(sparse.contract_factors, plan))[0]


def sum_generic_factors(
    plan: Plan,
    factors: Sequence[Factor],
    loaded: Sequence[Cells],
    contract: Callable[[Plan, Step, Cells, Cells], Cells],
) -> list[Cells]:
    """Execute `plan` on `loaded`, whose entries may have any type, and return its results."""
    costs.estimate_sparse_cost(plan, factors).check_limits()
    return execute_plan(plan, loaded, partial(contract, plan))


def _select_cheapest_plan(plan: Plan, factors: Sequence[Factor], is_large: bool) -> costs.Cost:
    dense_cost = costs.estimate_dense_cost(plan, factors)
    if not is_large or any(isinstance(factor.entries, dict) for factor in factors):
        sparse_cost = costs.estimate_sparse_cost(plan, factors)
        import_time = 0 if is_large else costs.NUMPY_IMPORT_NANOSECONDS
        if (
            sparse_cost.is_within_memory_limit
            and sparse_cost.nanoseconds < dense_cost.nanoseconds + import_time
        ):
            return sparse_cost
    return search.select_cutset(search.optimize_plan(dense_cost, factors), factors)
