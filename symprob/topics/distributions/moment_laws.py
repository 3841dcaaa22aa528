"""Selection of the textbook law for the next step of a mean, variance or entropy."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from symprob.backends.linear import LinearForm, to_linear_form
from symprob.backends.measures import (
    are_coupled_by_condition,
    are_independent,
    find_named_table,
    get_summation_variables,
)
from symprob.backends.network_backends import NetworkBackend, TableBackend
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms.nodes import MeasureKind
from symprob.derivation.context import DerivationContext
from symprob.kernel import Theorem, moments

TWO = terms.to_expr(2)
MAX_TERMS = 24  # per sum over cases
MAX_JOINT_CASES = 12  # with more, a function of several variables is summed over its own values
MAX_EXPANDED_TERMS = 4  # terms with expanded covariances; also variables with derived probabilities


class LawApplication(Struct, frozen=True):
    theorem: Theorem
    rule: str
    reason: Message
    probability_theorems: Sequence[Theorem] = ()  # required values, if already proved


class LawSelector:
    def __init__(self, context: DerivationContext, left: terms.Measure) -> None:
        self.context, self.backend, self.left = context, context.backend, left
        self.random_parameters = [prior.parameter for prior in context.problem.priors]

    def select_law(self) -> LawApplication | None:
        """Return the next step for `self.left`, or None if its sum would be too long."""
        left = self.left
        quantities = [part for part in left.arguments if isinstance(part, terms.Expr)]
        if left.kind in ("E", "Var") and (
            table := find_named_table(self.backend, quantities[0], left.given)
        ):
            reason = create_message(
                f"measures.named_{left.kind.lower()}", family=table.distribution.title
            )
            return LawApplication(
                moments.prove_distribution_moment(self.backend, left), "named_distribution", reason
            )
        if stated_theorem := self._find_stated_value(left):
            return LawApplication(stated_theorem, "given", create_message("reason.given"))
        if moments.has_zero_information(self.backend, left):
            theorem = moments.prove_zero_information(self.backend, left)
            return LawApplication(theorem, "independence", create_message("measures.uninformative"))
        is_conditional = left.given != terms.CERTAIN_EVENT
        if is_conditional and moments.has_independent_condition(self.backend, left):
            theorem = moments.prove_unconditional(self.backend, left)
            return LawApplication(theorem, "independence", create_message("measures.unconditional"))
        match left.kind:
            case "E":
                return self._expand_mean(quantities[0])
            case "Var":
                return self._expand_variance(quantities[0])
            case "Cov":
                return self._expand_covariance(*quantities)
            case "information" if self._are_parents_of(left.arguments[0], left.arguments[1]):
                reason = create_message("measures.symmetry")
                return LawApplication(moments.prove_symmetry(left), "symmetry", reason)
            case "entropy":
                conditions = terms.get_free_variables(left.given, is_random_context=True)
                sum_variables = conditions or terms.get_free_variables(left.arguments[0])
                if terms.count_assignments(sum_variables) > MAX_TERMS:
                    return None
                return self._apply_definition("conditional_entropy" if conditions else "entropy")
        return self._apply_definition(left.kind.lower())

    def _find_stated_value(self, term: terms.Measure) -> Theorem | None:
        for fact in self.context.problem.facts:
            sides = fact.claim.terms if terms.is_equation(fact.claim) else ()
            if term in sides and not any(
                isinstance(p, terms.Prob | terms.Measure) for p in terms.iter_subterms(sides[-1])
            ):
                return self.context.kernel.prove_fact(terms.create_equation(term, sides[-1]))
        return None

    def _expand_mean(self, quantity: terms.Expr) -> LawApplication | None:
        linear_form = to_linear_form(quantity, self.random_parameters)
        if not linear_form.is_single_term(quantity) and not are_coupled_by_condition(
            linear_form.weights, self.left.given
        ):
            means = [
                (weight, self._create_measure("E", part))
                for part, weight in linear_form.weights.items()
            ]
            right = self._build_linear_combination(means, linear_form.constant)
            return self._apply_law(right, "linearity")
        if moments.is_observed(quantity, self.left.given):
            theorem = moments.prove_observed_mean(self.backend, self.left)
            return LawApplication(theorem, "fixed", create_message("measures.fixed"))
        if isinstance(quantity, terms.Indicator):
            return self._apply_definition("indicator")
        if isinstance(quantity, terms.Mul) and self._are_independent(quantity.factors):
            return self._apply_independence("independent_product")
        if (
            isinstance(quantity, terms.Pow)
            and quantity.exponent == TWO
            and self._has_known_variance(quantity.base)
        ):
            squared_mean = terms.Pow(self._create_measure("E", quantity.base), TWO)
            variance = self._create_measure("Var", quantity.base)
            return self._apply_law(terms.create_addition([variance, squared_mean]), "second_moment")
        reason = create_message("measures.mean")
        if any(part in self.random_parameters for part in terms.iter_subterms(quantity)):
            return None  # `PosteriorPlanner` integrates a function of one parameter alone
        if self.context.problem.has_symbolic_variables:
            return None  # `MassPlanner` sums it as a series
        quantity_variables = get_summation_variables(quantity)
        has_many_variables = (
            len(terms.get_base_variables(self.left)) > MAX_EXPANDED_TERMS
            and isinstance(self.backend, NetworkBackend)
            and not self.random_parameters
        )
        max_cases = MAX_TERMS if len(quantity_variables) == 1 else MAX_JOINT_CASES
        if not has_many_variables and terms.count_assignments(quantity_variables) <= max_cases:
            return self._apply_definition("mean")
        if not isinstance(self.backend, TableBackend) or terms.find_subterms(self.left, terms.Do):
            return None
        theorem, probability_theorems = moments.prove_mean_over_values(self.backend, self.left)
        if len(probability_theorems) > MAX_TERMS:
            return None
        return LawApplication(
            theorem, "expectation", reason, probability_theorems if has_many_variables else ()
        )

    def _expand_variance(self, quantity: terms.Expr) -> LawApplication:
        linear_form = to_linear_form(quantity, self.random_parameters)
        if not self._can_split_variance(quantity, linear_form):
            squared_mean = terms.Pow(self._create_measure("E", quantity), TWO)
            mean_square = self._create_measure("E", terms.Pow(quantity, TWO))
            return self._apply_law(terms.create_subtraction(mean_square, squared_mean), "variance")
        pairs = [
            (self.context.format_value(weight), part)
            for part, weight in linear_form.weights.items()
        ]
        if len(pairs) > 1 and self._are_independent(linear_form.weights):
            theorem = moments.prove_independent_sum(self.backend, self.left, pairs)
            reason = create_message("measures.independent_sum")
            return LawApplication(theorem, "independence", reason)
        variances = [
            (Fraction(1), moments.scale_by_square(a, self._create_measure("Var", x)))
            for a, x in pairs
        ]
        covariances = [
            (2 * a * b, self._create_measure("Cov", x, y))
            for (x, a), (y, b) in combinations(linear_form.weights.items(), 2)
        ]
        name = "variance_of_sum" if covariances else "scaled_variance"
        return self._apply_law(self._build_linear_combination([*variances, *covariances]), name)

    def _expand_covariance(self, first: terms.Expr, second: terms.Expr) -> LawApplication:
        if first == second:
            return self._apply_law(self._create_measure("Var", first), "own_covariance")
        if self._are_independent([first, second]):
            return self._apply_independence("uncorrelated")
        first_form = to_linear_form(first, self.random_parameters)
        second_form = to_linear_form(second, self.random_parameters)
        is_atomic = first_form.is_single_term(first) and second_form.is_single_term(second)
        if is_atomic or len(first_form.weights) * len(second_form.weights) > MAX_TERMS:
            means = terms.Mul((self._create_measure("E", first), self._create_measure("E", second)))
            product_mean = self._create_measure("E", terms.create_product([first, second]))
            return self._apply_law(terms.create_subtraction(product_mean, means), "covariance")
        weights: dict[frozenset[terms.Expr], tuple[terms.Value, terms.Measure]] = {}
        for x, a in first_form.weights.items():
            for y, b in second_form.weights.items():
                moment = (
                    self._create_measure("Var", x) if x == y else self._create_measure("Cov", x, y)
                )
                previous_weight, moment = weights.get(frozenset((x, y)), (Fraction(0), moment))
                weights[frozenset((x, y))] = previous_weight + a * b, moment
        return self._apply_law(self._build_linear_combination(weights.values()), "bilinearity")

    def _can_split_variance(self, quantity: terms.Expr, linear_form: LinearForm) -> bool:
        """Return whether to derive the variance of `quantity` from the terms of `linear_form`."""
        has_few_terms = len(linear_form.weights) <= MAX_EXPANDED_TERMS
        return not linear_form.is_single_term(quantity) and (
            has_few_terms or self._are_independent(linear_form.weights)
        )

    def _has_known_variance(self, quantity: terms.Expr) -> bool:
        linear_form = to_linear_form(quantity, self.random_parameters)
        if len(linear_form.weights) > 1:
            return self._can_split_variance(quantity, linear_form)
        return any(
            find_named_table(self.backend, part, self.left.given)
            or self._find_stated_value(self._create_measure("Var", part))
            for part in linear_form.weights
        )

    def _are_parents_of(self, first: terms.Term, second: terms.Term) -> bool:
        """Return whether the variables of `first` are exactly the parents of those of `second`.

        If so, the tables give `second` conditioned on `first`, which is the preferred condition.
        """
        network, children = self.backend.network, terms.get_free_variables(second)
        if network is None or not all(child in network.tables for child in children):
            return False
        parents = {parent for child in children for parent in network.tables[child].parents}
        return parents == set(terms.get_free_variables(first))

    def _are_independent(self, quantities: Iterable[terms.Expr]) -> bool:
        return are_independent(self.backend, list(quantities), self.left.given)

    def _create_measure(self, kind: MeasureKind, *quantities: terms.Expr) -> terms.Measure:
        return replace(self.left, kind=kind, arguments=quantities)

    def _build_linear_combination(
        self, parts: Iterable[tuple[terms.Value, terms.Expr]], constant: terms.Value = Fraction(0)
    ) -> terms.Expr:
        def scale_term(weight: terms.Value, term: terms.Expr | None) -> terms.Expr:
            if isinstance(weight, Fraction) and weight < 0:
                return terms.Neg(scale_term(-weight, term))
            number = self.context.format_value(weight)
            return number if term is None else term if weight == 1 else terms.Mul((number, term))

        return terms.create_addition(
            scale_term(w, term) for w, term in [*parts, (constant, None)] if w != 0
        )

    def _apply_law(self, right: terms.Expr, name: str) -> LawApplication:
        theorem = moments.prove_law(self.backend, self.left, right)
        return LawApplication(theorem, name, create_message(f"measures.{name}"))

    def _apply_definition(self, name: str) -> LawApplication:
        rule = "expectation" if self.left.kind == "E" else name
        theorem = moments.prove_definition(self.backend, self.left)
        return LawApplication(theorem, rule, create_message(f"measures.{name}"))

    def _apply_independence(self, name: str) -> LawApplication:
        theorem = moments.prove_independent_product(self.backend, self.left)
        return LawApplication(theorem, "independence", create_message(f"measures.{name}"))
