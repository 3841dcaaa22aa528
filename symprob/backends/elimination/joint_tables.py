"""A joint table as a single cell-index variable, of which each head is a function.

Arithmetic on the heads then takes one pass over the cells, regardless of the number of heads.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from symprob.backends.elimination import sparse
from symprob.backends.elimination.factors import Cells, Factor
from symprob.backends.elimination.tables import JointEntries

type Marginal = dict[tuple[str, ...], Any]


def compute_marginal(
    joint_entries: JointEntries, columns: Sequence[int], observed: Mapping[int, str]
) -> Marginal:
    """Return the marginal on `columns` of the cells that match the `observed` states."""
    cells = zip(joint_entries.cells, joint_entries.entries, strict=True)
    get_key = sparse.create_projection(columns)
    get_observed = sparse.create_projection(list(observed))
    observed_states = tuple(observed.values())
    sums: Marginal = {}
    for cell, entry in cells:
        if get_observed(cell) == observed_states:
            key = get_key(cell)
            sums[key] = sums.get(key, 0) + entry
    return sums or {get_key(joint_entries.cells[0]): 0}  # at least one state is required


def build_head_factor(scope: str, column: Sequence[str], states: Sequence[str]) -> Factor:
    """Return the indicator factor from cell index to head state, for a head that has children."""
    state_indices = {state: index for index, state in enumerate(states)}
    cells: Cells = {(cell, state_indices[state]): 1 for cell, state in enumerate(column)}
    return Factor(scope, (len(column), len(states)), cells)
