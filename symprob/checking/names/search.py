"""Beam search for the assignment of events to names that best satisfies a working's equations."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import product

from msgspec import Struct

from symprob.core.terms import (
    TRUE,
    Event,
    Expr,
    Is,
    Prob,
    Term,
    Variable,
    find_subterms,
    get_complement,
    transform_term,
)

BEAM_WIDTH = 48
SYNONYM_PENALTY = 0.2  # subtracted when a second name is assigned the same event
TIE_TOLERANCE = 0.01
MAX_EVALUATIONS = 6_000  # of claims, in one search

type Assignment = Mapping[Variable, Event]
"""Maps each placeholder, which represents one of the student's names, to a problem event."""


class Claim(Struct, frozen=True):
    """A weighted constraint on `placeholders`: `quantity` equals one of `values`."""

    quantity: Expr
    values: tuple[Expr, ...]
    placeholders: tuple[Variable, ...]
    weight: float


class SearchBudgetError(Exception):
    """The search evaluated more claims or more distinct probabilities than its limit."""


def apply_assignment(term: Expr, assignment: Assignment) -> Expr:
    """Return `term` with each placeholder in `assignment` replaced by its event."""

    def replace_placeholder(subterm: Term) -> Term | None:
        if not isinstance(subterm, Is) or (event := assignment.get(subterm.variable)) is None:
            return None
        return event if subterm.state == TRUE else get_complement(event)

    return transform_term(term, replace_placeholder)


class AssignmentSearch:
    def __init__(
        self, claims: Sequence[Claim], is_equal: Callable[[Expr, Expr], bool], max_inferences: int
    ) -> None:
        self.claims, self.is_equal = claims, is_equal
        self.max_inferences, self.remaining_evaluations = max_inferences, MAX_EVALUATIONS
        self._probabilities: set[Prob] = set()  # each needs one inference, and is then cached
        self._evaluate = cache(self._evaluate_claim)

    def is_satisfied(self, claim: Claim, assignment: Assignment) -> bool:
        return self._evaluate(claim, tuple(assignment[p] for p in claim.placeholders))

    def is_satisfiable(
        self, claims: Sequence[Claim], assignment: Assignment, candidates: Sequence[Event]
    ) -> bool:
        """Return whether `assignment` extends to one that satisfies its incomplete `claims`.

        The other placeholders range over `candidates`. Return False if the budget is exceeded.
        """
        claims = [claim for claim in claims if not assignment.keys() >= {*claim.placeholders}]
        free = {p: None for claim in claims for p in claim.placeholders if p not in assignment}
        with suppress(SearchBudgetError):
            for events in product(candidates, repeat=len(free)):
                extended = {**assignment, **dict(zip(free, events, strict=True))}
                if all(self.is_satisfied(claim, extended) for claim in claims):
                    return True
        return False

    def find_best_assignments(
        self, priors: Mapping[Variable, Mapping[Event, float]]
    ) -> list[Assignment]:
        """Return the assignments that tie for the best score, by beam search.

        `priors` maps each placeholder to its candidate events and their scores without any claim.
        """
        beam: list[tuple[float, dict[Variable, Event]]] = [(0, {})]
        unassigned = list(priors)
        while unassigned:
            assigned = beam[0][1].keys()
            claims = {p: self.find_completed_claims({*assigned, p}, p) for p in unassigned}
            placeholder = max(
                unassigned, key=lambda p: (len(claims[p]), max(priors[p].values(), default=0))
            )
            unassigned.remove(placeholder)
            next_beam = []
            for score, partial_assignment in beam:
                for event, prior in priors[placeholder].items():
                    assignment = {**partial_assignment, placeholder: event}
                    satisfied = (c for c in claims[placeholder] if self.is_satisfied(c, assignment))
                    gain = prior + sum(claim.weight for claim in satisfied)
                    gain -= SYNONYM_PENALTY * (event in partial_assignment.values())
                    next_beam.append((score + gain, assignment))
            beam = sorted(next_beam, key=lambda entry: -entry[0])[:BEAM_WIDTH]
        return [assignment for score, assignment in beam if score > beam[0][0] - TIE_TOLERANCE]

    def find_completed_claims(self, assigned: set[Variable], last: Variable) -> list[Claim]:
        """Return the claims that use `last` and have all their placeholders in `assigned`."""
        return [c for c in self.claims if last in c.placeholders and assigned >= {*c.placeholders}]

    def _evaluate_claim(self, claim: Claim, events: tuple[Event, ...]) -> bool:
        assignment = dict(zip(claim.placeholders, events, strict=True))
        quantity = apply_assignment(claim.quantity, assignment)
        values = [apply_assignment(value, assignment) for value in claim.values]
        self._probabilities.update(*(find_subterms(term, Prob) for term in (quantity, *values)))
        self.remaining_evaluations -= 1
        if self.remaining_evaluations < 0 or len(self._probabilities) > self.max_inferences:
            raise SearchBudgetError
        return any(self.is_equal(quantity, value) for value in values)
