"""Selection of the fallback strategy's unknowns, and expansion of probabilities as their sums."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence

from symprob.backends import elimination
from symprob.backends.facts.cells import to_exclusion
from symprob.backends.facts.expansion import expand_claim
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.problems import Problem
from symprob.core.terms import Claim, Event, Expr, Independent, Is, Mul, Neg, Parameter, Prob
from symprob.kernel.cells import CellEncoding, expand_to_probabilities


class Unknowns(CellEncoding):
    """Symbols for the unknown probabilities that `queries` depend on.

    They are a network's missing entries, or otherwise the cells of the joint distribution. Under a
    stated independence they are P(A), P(B), P(AB) and so on, which keeps the product rule short.
    """

    def __init__(self, backend: Backend, queries: Sequence[Expr | Claim]) -> None:
        super().__init__(backend, queries)
        claims = [fact.claim for fact in self.facts]
        probs = [prob for term in (*queries, *claims) for prob in _list_probs(term)]
        if self.sample_space is None:
            self.kind = "entries"
            values = map(self.compute_in_entries, probs)
            quantities = [e for value in values for e in elimination.find_missing_entries(value)]
        elif any(isinstance(claim, Independent) for claim in claims):
            self.kind = "intersections"
            events = (
                event
                for p in probs
                for event in (terms.create_conjunction(p.event, p.given), p.given)
            )
            parts = (part for event in events for part in self._expand_inclusion_exclusion(event))
            quantities = [
                Prob(part)
                for part in sorted(parts, key=_count_conjuncts)
                if part != terms.CERTAIN_EVENT
            ]
        else:
            self.kind = "cells"
            self.facts = [fact for fact in self.facts if not to_exclusion(fact.claim)]
            cell_events = map(
                self.sample_space.build_cell_event, range(len(self.sample_space.assignments))
            )
            quantities = [Prob(event) for event in cell_events if self.sample_space.variables]
        quantities = list(dict.fromkeys(quantities))
        symbols = _generate_symbols(len(quantities), backend.problem)
        for symbol, prob in zip(symbols, quantities, strict=True):
            self.define_symbol(symbol, prob)

    def build_sum(self, event: Event) -> Expr:
        assert self.sample_space is not None
        if self.kind == "cells":
            cells = zip(self.definitions, self.sample_space.assignments, strict=True)
            return terms.create_addition(
                symbol for symbol, assignment in cells if terms.evaluate_event(event, assignment)
            )
        symbols_by_event: dict[Event, Expr] = {
            prob.event: symbol for symbol, prob in self.definitions.items()
        }
        coefficients = self._expand_inclusion_exclusion(event)
        positive_terms, negative_terms = (
            [
                _scale_term(coefficient, symbols_by_event.get(part, terms.ONE))
                for part, coefficient in side.items()
            ]
            for side in (+coefficients, -coefficients)
        )
        return terms.create_addition([*positive_terms, *map(Neg, negative_terms)])

    def _expand_inclusion_exclusion(self, event: Event) -> Counter[Event]:
        """Return the inclusion-exclusion coefficient of each intersection in `event`."""
        assert self.sample_space is not None
        event_variables = [
            v for v in self.sample_space.variables if v in terms.get_base_variables(event)
        ]
        coefficients: Counter[Event] = Counter()
        for assignment in terms.iter_assignments(event_variables):
            if not terms.evaluate_event(event, assignment):
                continue
            # The last state expands to 1 minus the other states; any other state is unchanged.
            factors = [
                [(terms.CERTAIN_EVENT, 1), *((other, -1) for other in terms.get_outcomes(v)[:-1])]
                if assignment[v] == v.states[-1]
                else [(Is(v, assignment[v]), 1)]
                for v in event_variables
            ]
            for selected_terms in itertools.product(*factors):
                intersection = terms.create_conjunction(*(part for part, _ in selected_terms))
                coefficients[intersection] += math.prod(sign for _, sign in selected_terms)
        parts = sorted(coefficients, key=_count_conjuncts)
        return Counter({part: coefficients[part] for part in parts if coefficients[part]})


def _generate_symbols(symbol_count: int, problem: Problem) -> Iterator[Parameter]:
    """Yield x, or x1, x2, ... for `symbol_count` > 1; use another prefix if `problem` uses x."""
    used_names = [*problem.variables, *(parameter.name for parameter in problem.parameters)]
    stems = {name.rstrip("0123456789") for name in used_names}
    prefixes = itertools.chain("xyzuvwt", ("x" * length for length in itertools.count(2)))
    prefix = next(prefix for prefix in prefixes if prefix not in stems)
    return (
        Parameter(f"{prefix}{n + 1}" if symbol_count > 1 else prefix) for n in range(symbol_count)
    )


def _count_conjuncts(event: Event) -> int:
    return len(terms.get_conjuncts(event))


def _scale_term(coefficient: int, term: Expr) -> Expr:
    return term if coefficient == 1 else Mul((terms.to_expr(coefficient), term))


def _list_probs(term: Expr | Claim) -> list[Prob]:
    sides = (
        [term] if isinstance(term, Expr) else [s for a, _, b in expand_claim(term) for s in (a, b)]
    )
    return [
        prob for side in sides for prob in terms.find_subterms(expand_to_probabilities(side), Prob)
    ]
