"""The backend that evaluates a term as a sum of masses, closed by the named series."""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from fractions import Fraction
from functools import cached_property
from typing import NoReturn

from symprob.backends import independence, priors
from symprob.backends.answer_types import MissingEntryError, Undetermined, UnsupportedError
from symprob.backends.assembly import Assembly
from symprob.backends.context import Context
from symprob.backends.interface import Backend, Selector
from symprob.backends.measures import evaluate_measure
from symprob.backends.symbolic.assumptions import Assumptions
from symprob.backends.symbolic.model import Region, SymbolicModel
from symprob.backends.symbolic.regions import MissingAssumptionError, split_range
from symprob.backends.symbolic.series import SeriesInstance, match_series
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.problems import Graph, Problem
from symprob.core.terms import (
    CERTAIN_EVENT,
    ONE,
    Binder,
    Event,
    Expr,
    Measure,
    Prob,
    Relation,
    Value,
)

MAX_ADDED_TERMS = 100
MAX_ASSUMPTIONS = 16  # that one query adds


class SymbolicBackend(Backend):
    """A formula in a parameter such as the k of P(X = k) holds only on a domain.

    `restrict_domain` returns the backend that assumes it. Any other backend adds the assumptions
    that each term needs, and returns the formula without them.
    """

    def __init__(
        self,
        problem: Problem,
        context: Context,
        selector: Selector,
        model: SymbolicModel,
        assumptions: Assumptions,
    ) -> None:
        super().__init__(problem, Assembly(None, ()), context, selector)
        self.model, self.assumptions = model, assumptions
        self.domain: tuple[Relation, ...] = ()  # the assumptions that the problem does not state
        self._is_restricted = False
        self._values: dict[Expr, Value] = {}

    @property
    def solver(self) -> NoReturn:
        raise UnsupportedError(
            "this cannot be decided for a variable whose values are not listed",
            "Ask for a probability, a mean or a variance.",
        )

    def restrict_domain(self, expressions: Sequence[Expr]) -> SymbolicBackend:
        """Return the backend under the assumptions on which `expressions` have formulas."""
        backend = self._copy_with(self._declare_integers(terms.Add(tuple(expressions))))
        for _ in range(MAX_ASSUMPTIONS):
            try:
                for term in expressions:
                    with suppress(Undefined):
                        backend.evaluate_term(term)
                break
            except MissingAssumptionError as error:
                if not error.is_generic:
                    raise
                domain = (*backend.domain, error.condition)
                backend = backend._copy_with(backend.assumptions.add_conditions(error.condition))
                backend.domain = domain
                is_tight = backend.assumptions.can_prove(
                    terms.create_equation(*error.condition.terms)
                )
                if is_tight and not terms.is_equation(error.condition):
                    raise  # it would hold at one value of a parameter only
        return backend

    def assume_domain(self, expressions: Sequence[Expr]) -> Backend:
        backend = self._copy_with(self.restrict_domain(expressions).assumptions)
        backend._is_restricted = False
        return backend

    def enter_scope(self, scope: terms.Scope) -> SymbolicBackend:
        """Return the backend for the body of sums over `scope`."""
        return self._copy_with(self.assumptions.enter_scope(scope)) if scope else self

    def evaluate_claim(self, claim: terms.Claim) -> bool:
        if (backend := self.select_for(claim)) is not self:
            return backend.evaluate_claim(claim)
        try:
            return priors.find_false_comparison(self, claim) is None
        except Undetermined as error:
            raise UnsupportedError(error.message, error.hint) from None

    def is_independent(self, first: Event, second: Event, given: Event = CERTAIN_EVENT) -> bool:
        graph = self._graph
        is_separated = graph and independence.is_d_separated(graph, first, second, given)
        return is_separated or super().is_independent(first, second, given)

    def get_stated_value(self, prob: Prob) -> Expr | None:
        is_finite = not any(variable.is_symbolic for variable in terms.get_variables(prob))
        return self.model.finite_backend.get_stated_value(prob) if is_finite else None

    def compute_mean(self, quantity: Expr, given: Event) -> Value | None:
        total = self._sum_masses(given, quantity)
        return total if given == CERTAIN_EVENT else self._divide_by_probability(total, given)

    def find_mass(self, prob: Prob) -> Expr | None:
        """Return the formula for `prob` if it is one variable's mass, at a point of its support."""
        if (match := self.model.match_mass_term(prob)) is None:
            return None
        variable, point = match
        if not self.is_in_support(variable, point):
            return None
        return self.model.build_formulas(variable, point).build_mass(point.values[variable])

    def is_in_support(self, variable: terms.Variable, point: Region) -> bool:
        are_integers = all(map(self.assumptions.is_integer, point.values.values()))
        return are_integers and self.assumptions.can_prove(
            self.model.build_support(variable, point)
        )

    def find_regions(self, event: Event, weight: Expr = ONE) -> list[Region]:
        for parameter in terms.get_free_parameters(terms.expand_definitions(event)):
            if not self.assumptions.is_integer(parameter):
                raise UnsupportedError(
                    f"{parameter.name} may be a fraction, and is compared with a whole number",
                    f"Give {parameter.name} a value, or compare with another letter.",
                )
        return self.model.find_regions(event, weight, self.assumptions)

    def match_series(self, index: terms.RangeIndex, body: Expr) -> list[SeriesInstance]:
        """Return the named series that add up to the sum of the formula `body` over `index`."""
        parameters = (*terms.find_subterms(body, terms.Parameter), *self.assumptions.integers)
        used_names = {*self.model.used_names, *(getattr(p, "name", "") for p in parameters)}
        return match_series(
            index, body, self.assumptions, used_names, self.problem.conventions.numbers
        )

    def _copy_with(self, assumptions: Assumptions) -> SymbolicBackend:
        backend = copy(self)
        backend.assumptions, backend._is_restricted = assumptions, True
        backend._values, backend._is_possible_by_key = {}, {}
        return backend

    def _declare_integers(self, term: terms.Term) -> Assumptions:
        """Return the assumptions, with each new letter that `term` compares taken as an integer."""
        relations = terms.find_subterms(terms.expand_definitions(term), Relation)
        compared = {p for relation in relations for p in terms.get_free_parameters(relation)}
        indices = terms.find_range_indices(term)
        compared.update(p for index in indices for p in terms.get_free_parameters(index.domain))
        arguments = (
            a for table in self.model.tables.values() for a in table.distribution.arguments
        )
        compared.difference_update(terms.get_free_parameters(terms.Add(tuple(arguments))))
        compared.difference_update(index.parameter for index in indices)
        return self.assumptions.add_conditions(integers=frozenset(compared))

    @cached_property
    def _graph(self) -> Graph | None:
        network = self.model.finite_backend.network
        if not self.problem.is_network or network is None:
            return None
        tables = self.model.tables
        return Graph({**network.graph.parents, **{v: table.parents for v, table in tables.items()}})

    def _is_possible(self, event: Event) -> bool:
        backend = self if self._is_restricted else self.restrict_domain([Prob(event)])
        return bool(backend.find_regions(event))

    def _evaluate_term(self, term: Expr, entries: bool, with_bounds: bool) -> Value:
        if term not in self._values:
            if self._is_restricted:
                value = terms.simplify_value(terms.evaluate_expr(term, self._evaluate_leaf))
            else:
                value = self.restrict_domain([term]).evaluate_term(term)
            self._values[term] = value
        return self._values[term]

    def _evaluate_leaf(self, term: Expr) -> Value:
        if isinstance(term, terms.Parameter):
            return terms.create_symbol(term.name)
        if self.select_for(term) is not self:
            try:
                return self.evaluate_term(term)
            except Undetermined as error:
                raise MissingEntryError(error.message, error.hint) from None
        match term:
            case Prob(event, given) if not terms.find_subterms(term, terms.Do):
                if (mass := self.find_mass(term)) is not None and self.is_possible(given):
                    return terms.evaluate_expr(mass)
                joint = self._compute_probability(terms.create_conjunction(event, given))
                return self._divide_by_probability(joint, given)
            case Measure("E" | "Var" | "SD" | "Cov"):
                return evaluate_measure(self, term)
            case Binder(terms.RangeIndex() as index, body, "sum"):
                return self._sum_range(index, body)
        raise UnsupportedError(
            "this cannot be computed for a variable whose values are not listed",
            "Ask for a probability, a mean or a variance.",
        )

    def _sum_range(self, index: terms.RangeIndex, body: Expr) -> Value:
        """Return the sum of `body`, in parts if it has different formulas on parts of the range."""
        try:
            formula = terms.to_expr(self.enter_scope((index,)).evaluate_term(body))
        except MissingAssumptionError as error:
            if index.parameter not in terms.get_free_parameters(error.condition):
                raise
            parts = split_range(index, error.condition, self.assumptions)
            return terms.normalize_value(sum(self._sum_range(part, body) for part in parts))
        return self._sum_series(index, formula)

    def _compute_probability(self, event: Event) -> Value:
        try:
            return self._sum_masses(event, ONE)
        except MissingAssumptionError:
            raise
        except UnsupportedError as error:
            with suppress(UnsupportedError):
                return terms.normalize_value(1 - self._sum_masses(terms.Not(event), ONE))
            raise error from None

    def _divide_by_probability(self, value: Value, given: Event) -> Value:
        if (
            divisor := self.evaluate_term(Prob(given)) if given != CERTAIN_EVENT else Fraction(1)
        ) == 0:
            raise Undefined(
                "the condition has probability 0", "Check it against the distributions."
            )
        return terms.normalize_value(value / divisor)

    def _sum_masses(self, event: Event, weight: Expr) -> Value:
        def substitute_mass(subterm: terms.Term) -> terms.Term | None:
            match = self.model.match_mass_term(subterm) if isinstance(subterm, Prob) else None
            if match is None:
                return None
            return self.model.build_formulas(*match).build_mass(match[1].values[match[0]])

        expansion = self.model.build_sum(self.find_regions(event, weight), weight)
        formula = terms.transform_term(expansion, substitute_mass)
        return terms.evaluate_expr(
            terms.transform_term(formula, self._close_long_sum), self._evaluate_leaf
        )

    def _close_long_sum(self, term: terms.Term) -> terms.Term | None:
        """Return the total of a long numeric sum that is a named series, to avoid adding it up."""
        if not isinstance(term, Binder):
            return None
        index = term.index
        if isinstance(index, terms.RangeIndex) and isinstance(index.domain, terms.IntegerRange):
            is_long = len(terms.list_integers(index.domain) or ()) > MAX_ADDED_TERMS
            if is_long and not terms.find_subterms(term.body, Binder):
                with suppress(UnsupportedError):
                    return terms.to_expr(self._sum_series(index, term.body))
        return term

    def _sum_series(self, index: terms.RangeIndex, formula: Expr) -> Value:
        totals = (instance.build_total() for instance in self.match_series(index, formula))
        return terms.evaluate_expr(terms.create_addition(totals))
