"""Pruning before any arithmetic: removal of impossible states and of tables that cancel."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from symprob.backends.elimination.factors import Domains, Factor

type FactorsByVariable = dict[str, list[Factor]]
"""The factors whose scope contains each variable."""

MAX_MASK_BITS = 1 << 22  # bits, for the states of one variable of one factor
BINARY_DIGITS = bytes.maketrans(b"\0\1", b"01")


class Support(NamedTuple):
    """The nonzero entries of a factor, as bit masks with one bit per entry."""

    nonzero_mask: int
    state_masks: Sequence[tuple[str, Sequence[int]]]  # each variable, with a mask per state
    covers_all_states: bool  # every state of every variable has a nonzero entry


FULL_SUPPORT = Support(0, (), True)
UNKNOWN_SUPPORT = Support(0, (), False)


def compute_support(factor: Factor) -> Support:
    entries = factor.entries
    if isinstance(entries, dict):
        factor.support = UNKNOWN_SUPPORT
    elif all(entries):
        factor.support = FULL_SUPPORT
    elif not factor.scope or len(entries) * max(factor.shape) > MAX_MASK_BITS:
        factor.support = UNKNOWN_SUPPORT
    else:
        nonzero_mask = int(bytes(map(bool, reversed(entries))).translate(BINARY_DIGITS), 2)
        state_masks, stride = [], len(entries)
        for variable, size in zip(factor.scope, factor.shape, strict=True):
            stride //= size
            state_masks.append((variable, _build_state_masks(len(entries), size, stride)))
        covers_all_states = all(nonzero_mask & mask for _, masks in state_masks for mask in masks)
        factor.support = Support(nonzero_mask, state_masks, covers_all_states)
    support: Support = factor.support
    return support


@lru_cache(maxsize=1024)
def _build_state_masks(entry_count: int, state_count: int, stride: int) -> list[int]:
    period = "0" * (state_count - 1) * stride + "1" * stride
    first_mask = int(period * (entry_count // len(period)), 2)
    return [first_mask << state * stride for state in range(state_count)]


def propagate_domains(
    factors: Iterable[Factor], factors_by_variable: FactorsByVariable, domains: Domains
) -> bool:
    """Remove from `domains` each state at which one of `factors` has only zeros.

    Return False if a domain becomes empty.
    """
    restricted = domains.keys()
    pending = {
        factor: None
        for factor in factors
        if (support := factor.support or compute_support(factor)).state_masks
        and not (support.covers_all_states and restricted.isdisjoint(factor.scope))
    }
    while pending:
        factor, _ = pending.popitem()
        nonzero_mask, state_masks, _ = factor.support
        for variable, masks in state_masks:
            if variable in domains:
                remaining = domains[variable]
                nonzero_mask &= (
                    masks[remaining[0]]
                    if len(remaining) == 1
                    else sum([masks[s] for s in remaining])
                )
        if not nonzero_mask:
            return False
        for variable, masks in state_masks:
            old_domain = domains.get(variable) or range(len(masks))
            if len(old_domain) <= 1:
                continue
            remaining = [state for state in old_domain if nonzero_mask & masks[state]]
            if len(remaining) < len(old_domain):
                domains[variable] = remaining
                for other in factors_by_variable[variable]:
                    if other is not factor and other.support.state_masks:
                        pending[other] = None
    return True


def select_requisite_factors(
    factors: Sequence[Factor],
    factors_by_variable: FactorsByVariable,
    domains: Domains,
    query_variables: Iterable[str],
) -> list[Factor]:
    """Return the `factors` that a ratio on `query_variables` needs, after `propagate_domains`.

    An observed variable disconnects its factors. A component disconnected from the query is a
    constant, which cancels unless it is 0. It is nonzero if it has no zeros or no cycle: every
    remaining state then extends to an assignment of the entire component.
    """
    visited = {variable for variable, states in domains.items() if len(states) == 1}
    observed = visited.copy()
    collected: set[Factor] = set()

    def collect_component(variables: Iterable[str]) -> tuple[list[Factor], bool]:
        component, edge_count = [], 0
        queue = [variable for variable in variables if variable not in visited]
        visited.update(queue)
        for variable in queue:
            edge_count += len(factors_by_variable[variable])
            for factor in factors_by_variable[variable]:
                if factor not in collected:
                    collected.add(factor)
                    component.append(factor)
                    for other in factor.scope:
                        if other not in visited:
                            visited.add(other)
                            queue.append(other)
        return component, edge_count >= len(component) + len(queue)

    required, _ = collect_component(query_variables)
    for factor in factors:
        if factor.support is not FULL_SUPPORT and factor not in collected:
            component, has_cycle = (
                ([factor], False)
                if observed.issuperset(factor.scope)
                else collect_component(factor.scope)
            )
            if has_cycle or any(other.support is UNKNOWN_SUPPORT for other in component):
                required += component
    return required
