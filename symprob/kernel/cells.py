"""Facts and queries as equations in named unknowns, for the fallback strategy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

from symprob.backends import elimination
from symprob.backends.facts.expansion import expand_claim, expand_moment
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Fact
from symprob.core.terms import Claim, Div, Event, Expr, Measure, Parameter, Prob, Relation, Value
from symprob.kernel.identities import generate_random_integer, iter_irrational_subterms
from symprob.kernel.side_conditions import (
    require_no_free_variables,
    require_no_intervention,
    require_no_priors,
    require_value,
)
from symprob.kernel.theorem import Theorem, require


class CellEncoding(ABC):
    """Symbols for probabilities, and the facts relevant to `queries` in those symbols.

    A subclass chooses the symbols and proposes the sums, which this class verifies.
    """

    def __init__(self, backend: Backend, queries: Sequence[Expr | Claim]) -> None:
        require_no_priors(backend)
        require_no_intervention(*queries)
        feasible_set = backend.solver.get_feasible_set(*queries)
        self.backend = backend
        self.sample_space, self.facts = feasible_set.sample_space, list(feasible_set.facts)
        self.definitions: dict[Parameter, Prob] = {}
        assignments = self.sample_space.assignments if self.sample_space else ()
        self._weights = [(assignment, generate_random_integer()) for assignment in assignments]
        self._symbol_probabilities: dict[Expr, Value] = {}  # by symbol, under `_weights`

    @abstractmethod
    def build_sum(self, event: Event) -> Expr:
        """Return the probability of `event` in terms of the symbols."""

    def define_symbol(self, symbol: Parameter, prob: Prob) -> None:
        bound_symbols = (*self.backend.problem.parameters, *self.definitions)
        require(symbol not in bound_symbols, f"symbol {symbol.name!r} is already bound")
        if self.sample_space:
            require(prob.given == terms.CERTAIN_EVENT, "`prob` must be unconditional")
            self._symbol_probabilities[symbol] = self._compute_probability(prob.event)
        self.definitions[symbol] = prob

    def prove_definitions(self) -> Theorem:
        equations = tuple(terms.create_equation(*pair) for pair in self.definitions.items())
        return self._create_theorem(create_message("atoms.let", names=equations))

    def prove_normalization(self) -> Theorem:
        total = self._verify_sum(terms.CERTAIN_EVENT, terms.create_addition(self.definitions))
        return self._create_theorem(terms.create_equation(total, terms.ONE))

    def prove_fact(self, fact: Fact) -> list[tuple[Relation, Theorem]]:
        """Return each comparison in `fact`, with a theorem that states it in the symbols."""
        require(fact in self.facts, "`fact` is not in `self.facts`")
        pairs = []
        for left, operator, right in expand_claim(fact.claim):
            claim = Relation((self._expand_term(left), self._expand_term(right)), (operator,))
            theorem = self._create_theorem(claim, assumptions=[fact.claim])
            pairs.append((Relation((left, right), (operator,)), theorem))
        return pairs

    def prove_expansion(self, term: Expr) -> Theorem:
        require_no_intervention(term)
        require_no_free_variables(term)
        return self._create_theorem(terms.create_equation(term, self._expand_term(term)))

    def prove_value(self, symbol: Parameter, value: Expr) -> Theorem:
        """Accept that `symbol` equals `value` in every solution of the equations."""
        expected = self.backend.evaluate_term(self.definitions.get(symbol, symbol))
        require_value(value, expected, f"the value of {symbol.name!r}")
        return self._create_theorem(terms.create_equation(symbol, value), is_verified=False)

    def prove_consequence(self, left: Expr, right: Expr) -> Theorem:
        """Accept that `left` = `right` holds in every solution of the equations."""
        equation = terms.create_equation(left, right)
        verdict = self.backend.solver.get_verdict(
            terms.substitute_terms(equation, self.definitions)
        )
        require(verdict is True, "the facts do not imply `left` = `right`")
        return self._create_theorem(equation, is_verified=False)

    def compute_in_entries(self, prob: Prob) -> Value:
        network, given = self.backend.get_network().split_interventions(prob.given)
        return elimination.compute_probability(network, prob.event, given)

    def _create_theorem(
        self, claim: Claim | Message, assumptions: Sequence[Claim] = (), *, is_verified: bool = True
    ) -> Theorem:
        return Theorem(
            claim,
            "atoms",
            context=self.backend.context,
            definitions=self.definitions,
            assumptions=assumptions,
            is_verified=is_verified,
        )

    def _expand_term(self, term: Expr) -> Expr:
        return terms.transform_term(
            expand_to_probabilities(term),
            lambda p: self._expand_probability(p) if isinstance(p, Prob) else None,
        )

    def _expand_probability(self, prob: Prob) -> Expr:
        if self.sample_space is None:
            entry_symbols = {
                elimination.get_entry_symbol(e): terms.create_symbol(n.name)
                for n, e in self.definitions.items()
            }
            value = terms.to_sympy(self.compute_in_entries(prob)).xreplace(entry_symbols)
            require(not elimination.find_missing_entries(value), "an entry of `prob` has no symbol")
            return terms.to_expr(value, self.backend.problem.conventions.numbers)
        is_covered = set(terms.get_base_variables(prob)) <= set(self.sample_space.variables)
        require(is_covered, "`prob` has a variable outside the sample space")
        events = terms.create_conjunction(prob.event, prob.given), prob.given
        sums = (self._verify_sum(event, self.build_sum(event)) for event in events)
        return next(sums) if prob.given == terms.CERTAIN_EVENT else Div(*sums)

    def _verify_sum(self, event: Event, cell_sum: Expr) -> Expr:
        """Return `cell_sum` if it equals the probability of `event` under random cell weights."""
        is_rational = self._weights and not any(iter_irrational_subterms(cell_sum))
        require(is_rational, "`cell_sum` is not a rational function of cells")
        value = terms.evaluate_expr(cell_sum, self._symbol_probabilities.__getitem__)
        expected = self._compute_probability(event)
        require(value == expected, "`cell_sum` is not the probability of `event`")
        return cell_sum

    def _compute_probability(self, event: Event) -> Fraction:
        event_weight = sum(weight for a, weight in self._weights if terms.evaluate_event(event, a))
        return Fraction(event_weight, sum(weight for _, weight in self._weights))


def expand_to_probabilities(term: Expr) -> Expr:
    """Return `term` with each moment and each Σ expanded."""
    return terms.expand_sums(
        terms.transform_term(term, lambda p: expand_moment(p) if isinstance(p, Measure) else None)
    )
