"""The cells of a joint distribution, except those that the facts exclude."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import and_, or_

from symprob.core import limits, terms
from symprob.core.diagnostics import InputError, LimitError

MAX_CELLS = 2**limits.LINEAR_EVENTS


class SampleSpace:
    def __init__(self, variables: Sequence[terms.Variable], claims: Iterable[terms.Claim]) -> None:
        require_declared_states(variables)
        self.variables = tuple(variables)
        exclusions = [
            terms.expand_definitions(exclusion)
            for exclusion in map(to_exclusion, claims)
            if exclusion is not None
        ]
        constrained_variables = list(
            dict.fromkeys(v for e in exclusions for v in terms.get_base_variables(e))
        )
        free_variables = [v for v in variables if v not in constrained_variables]
        self.assignments: list[terms.Assignment] = []
        for assignment in _iter_allowed_assignments(constrained_variables, exclusions):
            if len(self.assignments) + terms.count_assignments(free_variables) > MAX_CELLS:
                raise create_event_limit_error(variables)
            self.assignments += [
                {**assignment, **free_assignment}
                for free_assignment in terms.iter_assignments(free_variables)
            ]
        self.assignments.sort(
            key=lambda assignment: [v.states.index(assignment[v]) for v in variables]
        )
        self.has_excluded_cells = len(self.assignments) < terms.count_assignments(variables)
        self._index_cache: dict[terms.Event, frozenset[int]] = {}

    def get_cell_indices(self, event: terms.Event) -> frozenset[int]:
        """Return the indices of the cells in which `event` occurs."""
        if event not in self._index_cache:
            self._index_cache[event] = self._compute_cell_indices(event)
        return self._index_cache[event]

    def build_cell_event(self, index: int) -> terms.Event:
        """Return the event of cell `index` without redundant conjuncts.

        In a partition: B1, ¬B2, ¬B3 -> B1.
        """

        def is_positive(part: terms.Event) -> bool:
            return not (isinstance(part, terms.Is) and part.state == terms.FALSE)

        assignment = {v: self.assignments[index][v] for v in self.variables}
        parts = list(terms.get_conjuncts(terms.to_event(assignment)))
        for part in sorted(parts, key=is_positive):
            remaining = [other for other in parts if other != part]
            if remaining and len(self.get_cell_indices(terms.create_conjunction(*remaining))) == 1:
                parts = remaining
        return terms.create_conjunction(*parts)

    def _compute_cell_indices(self, event: terms.Event) -> frozenset[int]:
        match event:
            case terms.And(parts) if parts:
                return reduce(and_, map(self.get_cell_indices, parts))
            case terms.Or(parts) if parts:
                return reduce(or_, map(self.get_cell_indices, parts))
            case terms.Not(inner):
                return self.get_cell_indices(terms.CERTAIN_EVENT) - self.get_cell_indices(inner)
        return frozenset(
            index
            for index, assignment in enumerate(self.assignments)
            if terms.evaluate_event(event, assignment)
        )


def require_declared_states(variables: Iterable[terms.Variable]) -> None:
    """Raise `InputError` if one of `variables` has no declared states to enumerate."""
    for variable in variables:
        if not variable.states:
            raise InputError(
                f"the states of {variable.name} are not known",
                f"Declare them: var {variable.name} in {{a, b}}.",
            )


def to_exclusion(claim: terms.Claim) -> terms.Exclusive | None:
    """Return `claim` as an equivalent `Exclusive` if it only excludes cells, or else None."""
    match claim:
        case terms.Exclusive():
            return claim
        case terms.Implies(premise, conclusion):
            return terms.Exclusive((premise, terms.negate_event(conclusion)))
        case terms.Relation((terms.Prob(event, given), terms.ZERO), ("=",)):
            return terms.Exclusive((given, event))
        case terms.Relation((terms.Prob(event, given), terms.ONE), ("=",)):
            return terms.Exclusive((given, terms.negate_event(event)))
    return None


def create_event_limit_error(
    variables: Sequence[terms.Variable], *, linear: bool = True
) -> LimitError:
    max_events = limits.LINEAR_EVENTS if linear else limits.NONLINEAR_EVENTS
    names = ", ".join(variable.name for variable in variables[:4])
    return LimitError(
        f"this ties together {names}{', ...' if len(variables) > 4 else ''}, and the limit for "
        f"general facts that are {'' if linear else 'not '}linear is {max_events} events "
        f"({2**max_events:,} joint states)",
        "If the facts are the tables of a network, add its arrows or the line `network`.",
    )


def _iter_allowed_assignments(
    variables: Sequence[terms.Variable], exclusions: Sequence[terms.Exclusive]
) -> Iterator[terms.Assignment]:
    stack: list[tuple[terms.Assignment, Sequence[terms.Exclusive]]] = [({}, exclusions)]
    for _ in range(MAX_CELLS * limits.LINEAR_EVENTS):
        if not stack:
            return
        assignment, exclusions = stack.pop()
        exclusions = [_restrict_exclusion(exclusion, assignment) for exclusion in exclusions]
        if any(
            e.members.count(terms.CERTAIN_EVENT) > 1 or (e.partition and not e.members)
            for e in exclusions
        ):
            continue
        if len(assignment) == len(variables):
            yield assignment
        else:
            variable = variables[len(assignment)]
            stack += [({**assignment, variable: state}, exclusions) for state in variable.states]
    raise create_event_limit_error(variables)


def _restrict_exclusion(
    exclusion: terms.Exclusive, assignment: terms.Assignment
) -> terms.Exclusive:
    members = (terms.restrict_event(member, assignment) for member in exclusion.members)
    possible_members = tuple(member for member in members if member != terms.IMPOSSIBLE_EVENT)
    return terms.Exclusive(possible_members, exclusion.partition)
