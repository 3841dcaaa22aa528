"""Search for a cheaper plan, for a time proportional to the current plan's estimated cost."""

import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from symprob.backends.elimination import costs
from symprob.backends.elimination.factors import Factor
from symprob.backends.elimination.planning import Plan
from symprob.core import limits

PLANNING_NANOSECONDS = 30_000  # per factor, to evaluate one elimination order
REGROUPING_NANOSECONDS = 100_000  # a cheaper product is not reassociated
PLANNING_TIME_DIVISOR = 10  # planning may take the estimated running time divided by this
MAX_PLANNING_NANOSECONDS = 500_000_000
MAX_OVERRUN_FACTOR = 100_000  # no search if the estimate is this many times the time limit


type OperandMap = dict[int, tuple[int, int]]
"""The indices of the two operands of each product."""


class Node(NamedTuple):
    scope: set[str]
    cell_count: int
    bits: int


def optimize_plan(initial_cost: costs.Cost, factors: Sequence[Factor]) -> costs.Cost:
    """Return the cheapest of several reassociated plans, ordered by randomly perturbed sizes."""
    plan, trial_time = initial_cost.plan, PLANNING_NANOSECONDS * len(factors)
    max_estimate = MAX_OVERRUN_FACTOR * limits.INFERENCE_SECONDS * 10**9
    if not 2 * trial_time < initial_cost.nanoseconds < max_estimate:
        return initial_cost
    inputs, rng = plan.scopes[: len(factors)], random.Random(0)
    best_cost = costs.estimate_dense_cost(_reassociate_products(plan, factors), factors)
    planning_time = trial_time
    while planning_time < min(
        best_cost.nanoseconds // PLANNING_TIME_DIVISOR, MAX_PLANNING_NANOSECONDS
    ):
        planning_time += trial_time
        weights = {v: plan.sizes[v] ** 2 * rng.randint(1, 6) for v in "".join(inputs)}
        trial_plan = (
            Plan(inputs, plan.sizes, plan.kept_variables)
            .eliminate_variables(weights)
            .merge_results()
        )
        if trial_plan.pair_count < 3 * best_cost.plan.pair_count:
            cost = costs.estimate_dense_cost(_reassociate_products(trial_plan, factors), factors)
            best_cost = min(best_cost, cost, key=_get_cost_key)
    return best_cost


def _get_cost_key(cost: costs.Cost) -> tuple[bool, int]:
    """Return a sort key that prefers plans within the memory limit, and then faster ones."""
    return not cost.is_within_memory_limit, cost.nanoseconds


def select_cutset(cost: costs.Cost, factors: Sequence[Factor]) -> costs.Cost:
    """Add variables of the largest factors to the cutset of `cost` until it fits in memory."""
    while cost.is_within_time_limit and not cost.is_within_memory_limit:
        plan, cell_counts = cost.plan, Counter[str]()
        for scope, cells in zip(plan.scopes, plan.cell_counts, strict=True):
            cell_counts.update({v: cells for v in scope if v not in plan.kept_variables})
        if not cell_counts:
            break
        ((variable, _),) = cell_counts.most_common(1)
        scopes = [scope.replace(variable, "") for scope in plan.scopes[: len(factors)]]
        run_plan = _rebuild_plan(plan, scopes, _get_operands(plan))
        run_cost = costs.estimate_dense_cost(run_plan, factors)
        cutset = cost.cutset + variable
        total_time = run_cost.nanoseconds * plan.count_states(cutset)
        cost = run_cost._replace(nanoseconds=total_time, cutset=cutset)
    return cost


def _reassociate_products(plan: Plan, factors: Sequence[Factor]) -> Plan:
    """Rewrite (xy)z -> (xz)y in `plan` until no such rewrite reduces the estimated time."""

    def estimate_time(x: Node, y: Node, result_node: Node) -> int:
        pair_count = x.cell_count * y.cell_count // plan.count_states(x.scope & y.scope)
        return costs.estimate_product_time(
            pair_count, result_node.cell_count, x.cell_count, x.bits, y.cell_count, y.bits
        )

    def reassociate_node(outer: int) -> bool:
        for inner, z in (operands[outer], operands[outer][::-1]):
            if inner not in operands:
                continue
            if (old_time := times[inner] + times[outer]) <= REGROUPING_NANOSECONDS:
                continue
            for x, y in (operands[inner], operands[inner][::-1]):
                scope = nodes[x].scope | nodes[z].scope
                scope &= nodes[y].scope | nodes[outer].scope
                new_node = Node(scope, plan.count_states(scope), nodes[x].bits + nodes[z].bits)
                inner_time = estimate_time(nodes[x], nodes[z], new_node)
                outer_time = estimate_time(new_node, nodes[y], nodes[outer])
                if inner_time + outer_time < old_time:
                    operands[inner], operands[outer] = (x, z), (inner, y)
                    nodes[inner] = new_node
                    times[inner], times[outer] = inner_time, outer_time
                    pending.update({inner, outer, parents.get(outer, outer)})
                    parents[z], parents[y] = inner, outer
                    return True
        return False

    bit_lengths = costs.compute_bit_lengths(plan, factors)
    nodes = list(map(Node, map(set, plan.scopes), plan.cell_counts, bit_lengths, strict=True))
    operands = _get_operands(plan)
    parents = {operand: result for result, pair in operands.items() for operand in pair}
    times = {
        result: estimate_time(nodes[x], nodes[y], nodes[result])
        for result, (x, y) in operands.items()
    }
    pending = set(operands)
    while pending:
        reassociate_node(pending.pop())
    return _rebuild_plan(plan, plan.scopes[: len(factors)], operands)


def _get_operands(plan: Plan) -> OperandMap:
    return {result: (first, second) for first, second, result, _ in plan.steps}


def _rebuild_plan(plan: Plan, scopes: Sequence[str], operands: OperandMap) -> Plan:
    """Return a copy of `plan` with the input `scopes` and the product tree `operands`."""
    new_plan = Plan(scopes, plan.sizes, plan.kept_variables)
    top_down_order = list(plan.results)
    for factor in top_down_order:
        top_down_order += operands.get(factor, ())
    new_indices = {factor: factor for factor in range(len(operands) + 1)}
    for factor in reversed(top_down_order):
        if factor in operands:
            first, second = operands[factor]
            new_indices[factor] = new_plan.add_products(new_indices[first], [new_indices[second]])
    new_plan.results = [new_indices[top_down_order[0]]]
    return new_plan
