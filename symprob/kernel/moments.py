"""The laws of means, variances and entropies."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, partial

from symprob.backends import elimination, priors
from symprob.backends.interface import Backend
from symprob.backends.linear import build_joint_event
from symprob.backends.measures import (
    are_independent,
    expand_expectation,
    find_named_table,
    is_possible,
    remove_free_variables,
)
from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.problems.distributions import DistributionTable
from symprob.core.terms import Call, Event, Expr, Measure, Mul, Neg, Pow, Prob, Value
from symprob.core.terms.evaluation import evaluate_parameter
from symprob.kernel.identities import generate_random_integer, iter_irrational_subterms
from symprob.kernel.side_conditions import iter_divisors, require_no_free_variables, require_states
from symprob.kernel.theorem import (
    QueryResult,
    Theorem,
    UnsoundClaimError,
    require,
    require_side_condition,
)
lazy from symprob.kernel.series import require_moment

OUTCOME_COUNT = 8  # the size of the sample space on which a law is tested
# The names of a law, and of the definition, for each kind of measure on the left side.
LAW_RULES = {
    "E": ("linearity", "second_moment"),
    "Var": ("variance", "scaled_variance", "variance_of_sum"),
    "Cov": ("covariance", "own_covariance", "bilinearity"),
}
DEFINITION_RULES = {
    "E": ("expectation",),
    "SD": ("sd",),
    "information": ("information",),
    "entropy": ("entropy", "conditional_entropy"),
}


def prove_law(backend: Backend, left: Measure, right: Expr) -> Theorem:
    """Prove `left` = `right`, an identity in E, Var and Cov for arbitrary random quantities.

    It is tested on a small sample space with random weights and random values, where a false
    polynomial identity holds with a probability of the order of 2⁻⁶⁴.
    """
    measures = terms.find_subterms(terms.create_subtraction(left, right), Measure)
    require(
        all(m.given == left.given and not terms.get_free_variables(m) for m in measures),
        "each measure must have the condition `left.given` and no free variable",
    )
    non_polynomial_terms = (*iter_irrational_subterms(right), *iter_divisors(right))
    is_polynomial = not any(terms.find_subterms(part, Measure) for part in non_polynomial_terms)
    require(is_polynomial, "`right` is not a polynomial in the moments")
    _require_possible(backend, left)
    sample_space = _RandomSampleSpace([prior.parameter for prior in backend.problem.priors])
    error = terms.evaluate_expr(terms.create_subtraction(left, right), sample_space.evaluate_moment)
    require(terms.is_equal(error, Fraction(0)), "`left` = `right` fails on a random sample space")
    return _create_theorem(backend, left, right, *LAW_RULES[left.kind])


def prove_independent_sum(
    backend: Backend, left: Measure, weighted_terms: Sequence[tuple[Expr, Expr]]
) -> Theorem:
    """Prove Var(a X + b Y + c) = a² Var(X) + b² Var(Y), from `weighted_terms` (a, X) and (b, Y)."""
    quantities = [quantity for _, quantity in weighted_terms]
    require(
        are_independent(backend, quantities, left.given), "`weighted_terms` are not independent"
    )
    weighted_sum = terms.create_addition(map(Mul, weighted_terms))
    prove_law(backend, left, Measure("Var", (weighted_sum,), left.given))
    has_random_weight = any(terms.get_variables(weight) for weight, _ in weighted_terms)
    require(not has_random_weight, "a weight in `weighted_terms` is random")
    variances = (scale_by_square(a, Measure("Var", (x,), left.given)) for a, x in weighted_terms)
    return _create_theorem(backend, left, terms.create_addition(variances), "independence")


def scale_by_square(weight: Expr, term: Expr) -> Expr:
    if abs(terms.evaluate_expr(weight)) == 1:
        return term
    return Mul((Pow(weight, terms.to_expr(2)), term))


def prove_independent_product(backend: Backend, left: Measure) -> Theorem:
    """Prove E[XY] = E[X] E[Y], or Cov(X, Y) = 0, for independent quantities in `left`."""
    first = left.arguments[0]
    operands = first.factors if left.kind == "E" and isinstance(first, Mul) else left.arguments
    factors = [part for part in operands if isinstance(part, Expr)]
    is_product = left.kind in ("E", "Cov") and len(factors) > 1
    require(is_product, "`left` is not the mean of a product, or a covariance")
    require(are_independent(backend, factors, left.given), "the factors of `left` are dependent")
    _require_possible(backend, left)
    means = terms.create_product(Measure("E", (factor,), left.given) for factor in factors)
    return _create_theorem(backend, left, means if left.kind == "E" else terms.ZERO, "independence")


def has_zero_information(backend: Backend, measure: Measure) -> bool:
    """Return whether `measure` is the mutual information of independent variables."""
    sides = [part for part in measure.arguments if isinstance(part, Event)]
    is_information = measure.kind == "information" and not terms.find_subterms(measure, terms.Do)
    return is_information and backend.is_independent(sides[0], sides[1], measure.given)


def prove_zero_information(backend: Backend, left: Measure) -> Theorem:
    require(has_zero_information(backend, left), "`left` is no information of independent sides")
    _require_possible(backend, left)
    return _create_theorem(backend, left, terms.ZERO, "independence")


def prove_distribution_moment(backend: Backend, left: Measure) -> Theorem:
    table = find_named_table(backend, left.arguments[0], left.given)
    if table is None or left.kind not in ("E", "Var"):
        raise UnsoundClaimError(f"no named distribution gives the {left.kind} in `left`")
    formula = table.formulas.mean if left.kind == "E" else table.formulas.variance
    if table.variable.is_symbolic:
        require_moment(table.distribution, left.kind)
    else:
        name = table.distribution.family.name
        require(_is_moment(table, left.kind, formula), f"{name} has another {left.kind}")
    return _create_theorem(backend, left, formula, "named_distribution")


def _is_moment(table: DistributionTable, kind: str, formula: Expr) -> bool:
    """Return whether the masses in `table` give `formula`, at random values of the parameters."""
    evaluate = partial(
        terms.evaluate_expr, evaluate_leaf=cache(lambda _: Fraction(generate_random_integer()))
    )
    masses = {int(k): evaluate(table.get_entry({table.variable: k})) for k in table.variable.states}
    mean, second_moment = (sum(k**n * mass for k, mass in masses.items()) for n in (1, 2))
    return terms.is_equal(evaluate(formula), mean if kind == "E" else second_moment - mean**2)


def prove_definition(backend: Backend, left: Measure) -> Theorem:
    """Prove that the measure `left` equals its definition, expanded by one level."""
    given, first = left.given, left.arguments[0]
    require_no_free_variables(left)
    _require_possible(backend, left)
    match left.kind, first:
        case "SD", _:
            right: Expr = Call("sqrt", (Measure("Var", left.arguments, given),))
        case "E", terms.Indicator(event):
            right = Prob(event, given)
        case "E", Expr() if not {p.parameter for p in backend.problem.priors} & {
            *terms.iter_subterms(first)
        }:
            right = expand_expectation(backend, first, given)
        case "information", _:
            second = (part for part in left.arguments[1:] if isinstance(part, Event))
            condition = terms.create_conjunction(terms.create_conjunction(*second), given)
            entropies = (Measure("entropy", (first,), event) for event in (given, condition))
            right = terms.create_subtraction(*entropies)
        case "entropy", Event():
            right = _expand_entropy(backend, first, given)
        case _:
            raise UnsoundClaimError(f"no definition of {left.kind!r} applies to `left`")
    return _create_theorem(backend, left, right, *DEFINITION_RULES[left.kind])


def _expand_entropy(backend: Backend, event: Event, given: Event) -> Expr:
    require_states(terms.create_conjunction(event, given))
    fixed = remove_free_variables(given)
    indices = terms.get_free_variables(given, is_random_context=True)
    if any(variable.is_event for variable in indices):  # H(A | B) would be ambiguous
        condition = terms.create_conjunction(*map(terms.VariableRef, indices))
        joint_entropy = Measure("entropy", (terms.create_conjunction(event, condition),), fixed)
        return terms.create_subtraction(joint_entropy, Measure("entropy", (condition,), fixed))
    cases = map(terms.to_event, terms.iter_assignments(indices or terms.get_free_variables(event)))
    possible_cases = [c for c in cases if is_possible(backend, terms.create_conjunction(c, fixed))]
    if indices:
        return terms.create_addition(
            Mul((Prob(c, fixed), Measure("entropy", (event,), terms.create_conjunction(c, fixed))))
            for c in possible_cases
        )
    probs = (Prob(case, given) for case in possible_cases)
    return terms.create_addition(Neg(Mul((prob, Call("log2", (prob,))))) for prob in probs)


def prove_nested_substitution(left: Expr, premises: Sequence[Theorem]) -> Theorem:
    """Substitute the constant values in `premises` into `left`, also inside P( ) and E[ ]."""
    values = dict(theorem.sides for theorem in premises)
    require(
        not any(terms.get_free_variables(m) or terms.get_variables(v) for m, v in values.items()),
        "`premises` must equate terms without free variables to constants",
    )
    are_measures = all(isinstance(measure, Measure) for measure in values)
    require(are_measures, "the left side of a premise is not a `Measure`")
    claim = terms.create_equation(left, terms.substitute_terms(left, values))
    return Theorem(claim, "substitution", premises=premises)


def prove_symmetry(left: Measure) -> Theorem:
    require(left.kind == "information", f"`left.kind` is {left.kind!r}, expected 'information'")
    right = Measure(left.kind, left.arguments[::-1], left.given)
    return Theorem(terms.create_equation(left, right), "symmetry")


def has_independent_condition(backend: Backend, measure: Measure) -> bool:
    """Return whether `measure` is a mean or variance that is independent of its condition."""
    is_moment = measure.kind in ("E", "Var") and not terms.find_subterms(measure, terms.Do)
    return is_moment and backend.is_independent(
        build_joint_event(*measure.arguments), measure.given
    )


def prove_unconditional(backend: Backend, left: Measure) -> Theorem:
    """Prove that `left` is unchanged without its condition, which must be independent of it."""
    require(has_independent_condition(backend, left), "`left` may depend on `left.given`")
    _require_possible(backend, left)
    return _create_theorem(backend, left, Measure(left.kind, left.arguments), "independence")


def is_observed(quantity: terms.Term, given: Event) -> bool:
    """Return whether `quantity` is a variable whose state `given` fixes."""
    states = terms.to_assignment(given) or {}
    return isinstance(quantity, terms.ValueOf) and quantity.variable in states


def prove_observed_mean(backend: Backend, left: Measure) -> Theorem:
    """Prove E[X | X = x, ...] = x."""
    quantity = left.arguments[0]
    require(left.kind == "E" and is_observed(quantity, left.given), "`left.given` does not fix X")
    assert isinstance(quantity, Expr)
    _require_possible(backend, left)
    value = terms.evaluate_expr(quantity, assignment=terms.to_assignment(left.given) or {})
    return _create_theorem(backend, left, terms.to_expr(value, "decimal"), "fixed")


def prove_mean_over_values(backend: Backend, left: Measure) -> tuple[Theorem, list[Theorem]]:
    """Return the mean `left` as a sum over its values, and a theorem for each probability."""
    quantity = left.arguments[0]
    has_intervention = terms.find_subterms(left, terms.Do)
    if left.kind != "E" or not isinstance(backend, TableBackend) or has_intervention:
        raise UnsoundClaimError(
            "`left` must be a mean in a network without constraints, priors or `do`"
        )
    assert isinstance(quantity, Expr)
    require_no_free_variables(left)
    weights = elimination.compute_distribution(backend.network, quantity, left.given)
    require_side_condition(weights, "`left.given` has probability 0")

    context, number_style = backend.context, backend.problem.conventions.numbers
    total_weight, summands, premises = sum(weights.values()), [], []
    for value, weight in weights.items():
        number = terms.to_expr(value, "decimal")
        prob = Prob(terms.create_equation(quantity, number), left.given)
        summands.append(Mul((number, prob)))
        mass = terms.to_expr(terms.simplify_value(weight / total_weight), number_style)
        claim = terms.create_equation(prob, mass)
        premises.append(Theorem(claim, "distribution", context=context, is_verified=False))
    has_missing_entry = any(map(elimination.find_missing_entries, weights.values()))
    require_side_condition(not has_missing_entry, "`left` depends on a missing table entry")
    claim = terms.create_equation(left, terms.create_addition(summands))
    return Theorem(claim, "expectation", context=context, premises=premises), premises


def prove_verdict(backend: Backend, claim: terms.Claim) -> Theorem:
    """Accept `claim` if the exact values satisfy it, or else the negation of a comparison in it."""
    result = QueryResult(claim, True)
    if (false_comparison := priors.find_false_comparison(backend, claim)) is not None:
        result = QueryResult(claim, False)
        left, operator, right = false_comparison
        claim = terms.Relation((left, right), (terms.NEGATED_OPERATORS[operator],))
    return Theorem(claim, "comparison", result=result, context=backend.context, is_verified=False)


def _create_theorem(backend: Backend, left: Expr, right: Expr, *rules: str) -> Theorem:
    return Theorem(terms.create_equation(left, right), *rules, context=backend.context)


def _require_possible(backend: Backend, left: Measure) -> None:
    condition = remove_free_variables(left.given)
    require_side_condition(is_possible(backend, condition), "`left.given` has probability 0")


class _RandomSampleSpace:
    """A sample space on which each non-polynomial random term takes independent random values."""

    def __init__(self, random_parameters: Sequence[terms.Parameter]) -> None:
        self.random_parameters = set(random_parameters)
        self.placeholders: dict[terms.Term, terms.Term] = {}
        weights = [generate_random_integer() for _ in range(OUTCOME_COUNT)]
        self.weights = [Fraction(weight, sum(weights)) for weight in weights]
        self.values: dict[terms.Term, list[Fraction]] = {}

    def evaluate_moment(self, term: Expr) -> Value:
        if isinstance(term, terms.Parameter) and term not in self.random_parameters:
            return evaluate_parameter(term)
        if not isinstance(term, Measure) or term.kind not in ("E", "Var", "Cov"):
            raise UnsoundClaimError("`term` is not an E, Var or Cov measure")
        arguments = (terms.expand_definitions(a) for a in term.arguments if isinstance(a, Expr))
        operands = list(map(self._to_polynomial, arguments))
        if term.kind == "E":
            return self._compute_mean(operands[0])
        first, second = operands[0], operands[-1]
        product_mean = self._compute_mean(Mul((first, second)))
        return product_mean - self._compute_mean(first) * self._compute_mean(second)

    def _to_polynomial(self, term: Expr) -> Expr:
        def replace_subterm(subterm: terms.Term) -> terms.Term | None:
            match subterm:
                case _ if not self._is_random(subterm):
                    return subterm
                case terms.Add() | Neg() | Mul():
                    return None
                case terms.Div(_, denominator) if not self._is_random(denominator):
                    return None
                case Pow(_, exponent) if exponent == terms.to_expr(2):
                    return None
            placeholder = terms.Parameter(f"#{len(self.placeholders)}")
            return self.placeholders.setdefault(subterm, placeholder)

        return terms.transform_term(term, replace_subterm)

    def _is_random(self, term: terms.Term) -> bool:
        if terms.get_variables(term):
            return True
        return not self.random_parameters.isdisjoint(terms.find_subterms(term, terms.Parameter))

    def _compute_mean(self, term: Expr) -> Value:
        def evaluate_leaf(outcome: int, leaf: Expr) -> Value:
            if leaf not in self.values and leaf in self.placeholders.values():
                self.values[leaf] = [Fraction(generate_random_integer()) for _ in self.weights]
            return self.values[leaf][outcome] if leaf in self.values else evaluate_parameter(leaf)

        mean: Value = Fraction(0)
        for outcome, weight in enumerate(self.weights):
            mean += weight * terms.evaluate_expr(term, partial(evaluate_leaf, outcome))
        return mean
