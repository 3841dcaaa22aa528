"""Factors as dictionaries of nonzero entries. An entry must support only + and ×."""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from symprob.backends.elimination.factors import Cells, Domains, Factor
from symprob.backends.elimination.planning import Plan, Step

type Key = tuple[Any, ...]


def load_cells(factor: Factor, domains: Domains) -> Cells:
    """Return the entries of `factor` within `domains`, with the observed axes removed."""
    cells, kept_axes = factor.cells, []
    for axis, variable in enumerate(factor.scope):
        if variable in domains:
            allowed = set(domains[variable])
            cells = {key: cell for key, cell in cells.items() if key[axis] in allowed}
            if len(allowed) == 1:
                continue
        kept_axes.append(axis)
    if len(kept_axes) == len(factor.scope):
        return cells
    return dict(zip(map(create_projection(kept_axes), cells), cells.values(), strict=True))


def contract_factors(plan: Plan, step: Step, first: Cells, second: Cells) -> Cells:
    scopes = plan.scopes
    first_scope, second_scope, result_scope = scopes[step[0]], scopes[step[1]], scopes[step[2]]
    shared = [variable for variable in first_scope if variable in second_scope]
    get_first_shared = create_projection([*map(first_scope.index, shared)])
    get_second_shared = create_projection([*map(second_scope.index, shared)])
    row_axes = [first_scope.index(v) for v in result_scope if v in first_scope]
    column_axes = [second_scope.index(v) for v in result_scope if v not in first_scope]
    get_row, get_column = create_projection(row_axes), create_projection(column_axes)
    by_shared_key: dict[Key, list[tuple[Key, Any]]] = {}
    for key, cell in second.items():
        by_shared_key.setdefault(get_second_shared(key), []).append((get_column(key), cell))
    sums: Cells = {}
    for key, cell in first.items():
        row_key = get_row(key)
        for column_key, multiplier in by_shared_key.get(get_first_shared(key), ()):
            if (result_key := row_key + column_key) in sums:
                sums[result_key] += cell * multiplier
            else:
                sums[result_key] = cell * multiplier
    return sums


def create_projection(axes: Sequence[int]) -> Callable[[Key], Key]:
    if len(axes) > 1:
        return itemgetter(*axes)
    return itemgetter(slice(axes[0], axes[0] + 1) if axes else slice(0))
