"""Max-product elimination: max replaces +, and every maximising assignment is recorded."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from symprob.backends.answer_types import Undetermined
from symprob.backends.elimination import sparse, summation
from symprob.backends.elimination.circuits import Wire
from symprob.backends.elimination.factors import Cells, Factor
from symprob.backends.elimination.missing_entries import find_missing_entries
from symprob.backends.elimination.planning import Plan
from symprob.backends.elimination.product import FactorProduct
from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.terms import Value, compare_values, normalize_value


class MaxProductValue(Struct):
    """A value, and the `count` assignments that attain it."""

    value: Any
    count: int = 1
    choice: tuple[str, int] | None = None  # a variable and its state
    factors: tuple[MaxProductValue, ...] = ()
    alternatives: tuple[MaxProductValue, ...] = ()

    def __mul__(self, other: MaxProductValue) -> MaxProductValue:
        factors = tuple(
            part for part in (self, other) if part.choice or part.factors or part.alternatives
        )
        return MaxProductValue(self.value * other.value, self.count * other.count, factors=factors)

    def __add__(self, other: MaxProductValue) -> MaxProductValue:
        if not (ordering := _compare_weights(self.value, other.value)):
            return MaxProductValue(self.value, self.count + other.count, alternatives=(self, other))
        return self if ordering > 0 else other

    def iter_assignments(self) -> Iterator[dict[str, int]]:
        branches: list[tuple[dict[str, int], list[MaxProductValue]]] = [({}, [self])]
        while branches:
            states, pending = branches.pop()
            while pending:
                part = pending.pop()
                pending += part.factors
                if part.choice:
                    states.update([part.choice])
                if part.alternatives:
                    branches.append((states.copy(), [*pending, part.alternatives[1]]))
                    pending.append(part.alternatives[0])
            yield states


def find_most_probable(product: FactorProduct, wires: Sequence[Wire]) -> list[list[Any]]:
    """Return the values of `wires` in each most probable outcome; [] for impossible evidence."""
    wires = [product.circuit.materialize_wire(wire) for wire in wires]
    max_variables = {wire.variable for wire in wires}
    for gate in product.circuit.factors:  # a function of maximised variables is not summed out
        if max_variables.issuperset(gate.scope[:-1]):
            max_variables.add(gate.scope[-1])
    sum_plan, factors = product.build_plan(max_variables, relative=True)
    scopes = [sum_plan.scopes[result] for result in sum_plan.results]
    tables = [
        _to_max_product_cells(product, cells)
        for cells in product.execute_sparse_plan(sum_plan, factors)
    ]
    if not all(tables):
        return []
    for variable in {variable for scope in scopes for variable in scope}:
        states = product.domains.get(variable) or range(product.sizes[variable])
        scopes.append(variable)
        tables.append({(state,): MaxProductValue(1, choice=(variable, state)) for state in states})
    shapes = (tuple(product.sizes[variable] for variable in scope) for scope in scopes)
    factors = list(map(Factor, scopes, shapes, tables, strict=True))
    plan = Plan(scopes, product.sizes, ()).eliminate_variables(product.sizes).merge_results()
    (result,) = summation.sum_generic_factors(plan, factors, tables, sparse.contract_factors)
    if not result:
        return []
    if result[()].count * len(wires) > limits.TABLE_CELLS:
        raise LimitError(
            f"too many outcomes tie to list: the limit is {limits.TABLE_CELLS:,} states in all",
            "Ask about fewer variables at once.",
        )
    observed = {variable: states[0] for variable, states in product.domains.items()}
    assignments = (observed | assignment for assignment in result[()].iter_assignments())
    return [[values[assignment[v]] for v, values in wires] for assignment in assignments]


def _to_max_product_cells(product: FactorProduct, cells: Cells) -> Cells:
    ring = product.polynomials
    values = ring.remove_common_factor(list(cells.values())) if ring else cells.values()
    return dict(zip(cells, map(MaxProductValue, values), strict=True))


def _compare_weights(first: int | Value, second: int | Value) -> int:
    if isinstance(first, int) and isinstance(second, int):
        return (first > second) - (first < second)
    first, second = normalize_value(first), normalize_value(second)
    if compare_values(first, "=", second):
        return 0
    if find_missing_entries(normalize_value(first - second)):
        raise Undetermined(
            "which is most probable depends on table entries that are not given",
            "State the missing entries.",
        )
    return 1 if compare_values(first, ">", second) else -1
