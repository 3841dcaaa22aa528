"""The values that a correct solution of a problem may contain, and a set for looking them up."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice

from symprob.checking import rounding
from symprob.checking.names.context import MAX_CANDIDATES, MAX_SOLVER_INFERENCES
from symprob.checking.rewriter import Rewriter
from symprob.core import terms
from symprob.core.terms import Event, Expr, Measure, Number, Prob, Variable


class ValueSet:
    """A set of exact values, which a numeral matches if it equals or rounds one of them."""

    def __init__(self, values: Iterable[Fraction] = ()) -> None:
        self._values = sorted(set(values))

    def add_value(self, value: Fraction) -> None:
        index = bisect_left(self._values, value)
        if self._values[index : index + 1] != [value]:
            self._values.insert(index, value)

    def matches_number(self, number: Number) -> bool:
        """Return whether `number` is in the set, or is a decimal that rounds a member."""
        index = bisect_left(self._values, number.value)
        neighbours = self._values[max(0, index - 1) : index + 1]
        return number.value in neighbours or (
            bool(number.decimal_places)
            and any(
                rounding.is_rounding_of(number, value)
                or rounding.is_coarse_rounding_of(number, value)
                for value in neighbours
            )
        )


class NaturalValues:
    """The values of a problem's natural quantities, computed on first use.

    Those are the givens; the queries and the subterms of their derivations; the marginal, joint
    and conditional probabilities of pairs of `events`; the terms of each numeric variable's mean
    and variance; the first masses of a variable whose values are not listed; the complements,
    odds and reciprocals of all these; and each answer rounded to 1 in n.
    """

    def __init__(
        self, rewriter: Rewriter, queries: Sequence[Expr], events: Sequence[Event]
    ) -> None:
        self.rewriter, self.evaluator = rewriter, rewriter.evaluator
        self.queries, self.events = queries, events

    def matches_number(self, number: Number) -> bool:
        is_given = number.value in self.evaluator.given_numbers
        return is_given or self._values.matches_number(number)

    @cached_property
    def _values(self) -> ValueSet:
        variables = self.evaluator.problem.variables.values()
        values = {
            *self.evaluator.given_numbers,
            *self._iter_stated_values(),
            *(v for query in self.queries for v in self.rewriter.get_intermediate_values(query)),
            *self._iter_probabilities(),
            *(v for variable in variables for v in self._iter_masses(variable)),
            *(v for variable in variables for v in self._iter_moment_terms(variable)),
        }
        chances = {c for value in values if 0 <= value <= 1 for c in (value, 1 - value)}
        ratios = (n / chance for chance in chances if chance for n in (1, 1 - chance))
        query_values = filter(None, map(self.evaluator.evaluate_number, self.queries))
        frequencies = (Fraction(1, round(1 / value)) for value in query_values if 0 < value < 1)
        return ValueSet([*values, *chances, *ratios, *frequencies])

    def _iter_stated_values(self) -> Iterator[Fraction]:
        """Yield the numeric sides of the facts, such as the 1/2 of P(A) < 1/2."""
        claims = (fact.claim for fact in self.evaluator.problem.facts)
        sides = (s for claim in claims if isinstance(claim, terms.Relation) for s in claim.terms)
        return filter(None, map(self.evaluator.evaluate_number, filter(terms.is_constant, sides)))

    def _iter_probabilities(self) -> Iterator[Fraction]:
        marginals = {event: self.evaluator.evaluate_number(Prob(event)) for event in self.events}
        yield from filter(None, marginals.values())
        for first, second in islice(combinations(self.events, 2), MAX_SOLVER_INFERENCES):
            joint = self.evaluator.evaluate_number(Prob(terms.create_conjunction(first, second)))
            pair = [*filter(None, (marginals[first], marginals[second]))]
            if joint is not None:
                yield from (joint, sum(pair, -joint), *(joint / marginal for marginal in pair))

    def _iter_masses(self, variable: Variable) -> Iterator[Fraction]:
        """Yield P(X = k) and P(X ≤ k) for each k up to the largest number in a query on X."""
        if not variable.is_symbolic:
            return
        queries = (query for query in self.queries if variable in terms.get_variables(query))
        numbers = (n.value for query in queries for n in terms.find_subterms(query, Number))
        total = Fraction(0)
        for k in range(min(int(max(numbers, default=-1)) + 1, MAX_CANDIDATES)):
            event = terms.create_equation(terms.ValueOf(variable), terms.to_expr(k))
            if (mass := self.evaluator.evaluate_number(Prob(event))) is None:
                return
            total += mass
            yield from (mass, total)

    def _iter_moment_terms(self, variable: Variable) -> Iterator[Fraction]:
        """Yield the moments of `variable` and the terms of their sums, if a query needs one."""
        measures = (m for query in self.queries for m in terms.find_subterms(query, Measure))
        is_measured = any(variable in terms.get_variables(measure) for measure in measures)
        if not is_measured or len(variable.states) > MAX_CANDIDATES:
            return
        distribution = []
        for outcome in terms.get_outcomes(variable):
            state = terms.parse_state_number(variable, outcome.state)
            probability = self.evaluator.evaluate_number(Prob(outcome))
            if state is None or probability is None:
                return
            distribution.append((state, probability))
        mean = sum((state * probability for state, probability in distribution), Fraction(0))
        for centre in (Fraction(0), mean):
            for exponent in (1, 2):
                powers = [((state - centre) ** exponent, p) for state, p in distribution]
                yield from (value for power, p in powers for value in (power, power * p))
                yield sum((power * p for power, p in powers), Fraction(0))
