"""Expands an equation between tables or vectors into one equation per cell, with `α` and `∝`."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from symprob.backends.answers import get_table_variables
from symprob.checking.term_evaluator import TermEvaluator, is_symbolic
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.terms import Assignment, Binder, Div, Expr, Is, Prob, Term, Variable, Vector

MAX_CELLS = 64  # a formula with more cells is tested on a sample of this size
MAX_FREE_EVENTS = 5  # events of a term that are candidates for a vector to range over


class CellLayout(Struct, frozen=True):
    assignments: Sequence[Assignment]
    vector_size: int | None = None  # None if the equation has no vector
    # In P(B | M) = ⟨0.3, 0.7⟩ the event B ranges over its states, although it parses as B = true.
    free_events: tuple[Is, ...] = ()

    @classmethod
    def find_layouts(cls, sides: Sequence[Expr], evaluator: TermEvaluator) -> list[CellLayout]:
        """Return each possible layout of `sides` in cells, the most likely first.

        Raise `InputError` if the vector sizes match no layout.
        """
        sizes = {len(v.items) for side in sides for v in terms.find_subterms(side, Vector)}
        free_variables = get_table_variables(terms.Add(tuple(sides)))
        cell_count = terms.count_assignments(free_variables)
        if not sizes:
            return [cls([{}] if evaluator.is_abstract else _sample_assignments(free_variables))]
        size = sizes.pop()
        events: list[Is] = []
        if not free_variables:
            events_by_variable = {e.variable: e for e in terms.find_subterms(sides[0], Is)}
            events = [*events_by_variable.values()][:MAX_FREE_EVENTS]
        layouts = []
        for group in (g for n in range(len(events) + 1) for g in combinations(events, n)):
            if cell_count * math.prod(len(event.variable.states) for event in group) == size:
                variables = [*free_variables, *(event.variable for event in group)]
                layouts.append(cls(list(terms.iter_assignments(variables)), size, group))
        if sizes or (not layouts and (free_variables or events)):
            raise InputError(
                f"a list of {size} values does not fit here", "Give one for each state."
            )
        return layouts or [cls([{}] * size, size)]

    def __call__(self, term: Expr) -> list[Expr]:
        return [self._instantiate_cell(term, index) for index in range(len(self.assignments))]

    def iter_normalised_forms(self, head: Expr, term: Expr) -> Iterator[Expr]:
        """Yield each term that `head ∝ term` may assert `head` to equal."""
        if terms.find_subterms(term, Vector):
            yield Div(term, terms.create_addition(self(term)))
        elif isinstance(head, Prob) and is_symbolic(term):
            literals = terms.get_literals_by_variable(head.event)
            if literals:
                replacements = {part: terms.VariableRef(v) for v, part in literals.items()}
                yield Div(term, Binder(tuple(literals), terms.substitute_terms(term, replacements)))
        if isinstance(head, Prob) and head.given != terms.CERTAIN_EVENT:
            yield Div(term, Prob(head.given))

    def _instantiate_cell(self, term: Expr, index: int) -> Expr:
        assignment = self.assignments[index]

        def select_item(part: Term) -> Term | None:
            if isinstance(part, Vector):
                return part.items[index]
            if isinstance(part, Is) and part in self.free_events:
                return Is(part.variable, assignment[part.variable])
            return None

        cell = terms.transform_term(term, select_item) if self.vector_size else term
        return terms.instantiate_term(cell, assignment)


def _sample_assignments(variables: Sequence[Variable]) -> list[Assignment]:
    """Return all assignments of `variables`, or a fixed sample if they exceed `MAX_CELLS`."""
    if terms.count_assignments(variables) <= MAX_CELLS:
        return list(terms.iter_assignments(variables))
    generator = random.Random(0)
    return [{v: generator.choice(v.states) for v in variables} for _ in range(MAX_CELLS)]
