"""Inference with random parameters: each probability is integrated over their priors."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from typing import Any, TypeGuard
from weakref import WeakSet

from symprob.algebra.integrals import simplify_gamma
from symprob.algebra.roots import find_stationary_points
from symprob.algebra.values import factor_value
from symprob.backends import elimination
from symprob.backends.answer_types import Undetermined
from symprob.backends.beta import (
    build_beta_function,
    build_beta_kernel,
    match_beta_kernel,
)
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.problems import Fact, Network, Prior, Problem, Table
from symprob.core.problems.problem import create_parameter_condition
from symprob.core.terms.evaluation import compare_values_strictly, compute_integral
lazy from symprob.backends.facts.cells import require_declared_states
lazy from symprob.backends.facts.expansion import expand_claim, is_quantified

_VALIDATED_NETWORKS: WeakSet[Network] = WeakSet()


def get_prior(problem: Problem, parameter: terms.Term) -> Prior:
    for prior in problem.priors:
        if prior.parameter == parameter:
            return prior
    name = parameter.name if isinstance(parameter, terms.Parameter) else "theta"
    raise InputError(
        "only a parameter with a prior has a density", f"Add: prior {name} ~ beta(1, 1)"
    )


def create_fixing_condition(prior: Prior) -> terms.Event:
    """Return the θ of P(A | θ): a certain event that, as a condition, prevents integration."""
    return create_parameter_condition(prior.parameter)


def get_support(prior: Prior) -> tuple[terms.Expr, terms.Expr]:
    return prior.arguments if prior.family == "uniform" else (terms.ZERO, terms.ONE)


def build_density(prior: Prior) -> terms.Expr:
    if prior.family == "uniform":
        width = terms.create_subtraction(*reversed(prior.arguments))
        return terms.to_expr(terms.evaluate_expr(terms.Div(terms.ONE, width)))
    a, b = map(terms.evaluate_expr, prior.arguments)
    scale = terms.normalize_value(1 / terms.evaluate_expr(build_beta_function(a, b)))
    return build_beta_kernel(scale, prior.parameter, a - 1, b - 1)


def integrate_over_priors(value: terms.Value, priors: Iterable[Prior]) -> terms.Value:
    """Return the mean of `value`, a formula in the parameters, under `priors`."""
    for prior in priors:
        if not isinstance(value, Fraction) and value.has(terms.create_symbol(prior.parameter.name)):
            low, high = map(terms.evaluate_expr, get_support(prior))
            density = terms.evaluate_expr(build_density(prior))
            value = compute_integral(value * density, prior.parameter, low, high)
    return value


def compute_probability(
    problem: Problem,
    network: Network | None,
    event: terms.Event,
    given: terms.Event = terms.CERTAIN_EVENT,
) -> terms.Value:
    def compute_marginal(event: terms.Event) -> terms.Value:
        parameter_ranges, remaining = extract_parameter_ranges(event, problem.priors)
        value = compute_likelihood(problem, network, remaining)
        for prior, (low, high) in parameter_ranges.items():
            density = terms.evaluate_expr(build_density(prior))
            value = compute_integral(value * density, prior.parameter, low, high)
        return value

    joint = compute_marginal(terms.And((event, given)))
    return compute_expectation_ratio(joint, compute_marginal(given), problem.priors)


def split_condition(
    problem: Problem, given: terms.Event
) -> tuple[dict[terms.Parameter, terms.Expr], terms.Event]:
    """Return the values that `given` assigns to parameters with priors, and the rest of it.

    `θ = 0.3` assigns 0.3, and a bare `θ` assigns the parameter itself.
    """
    values: dict[terms.Parameter, terms.Expr] = {}
    remaining = list(terms.get_conjuncts(given))
    for prior in problem.priors:
        parameter = prior.parameter
        if create_fixing_condition(prior) in remaining:
            remaining.remove(create_fixing_condition(prior))
            values[parameter] = parameter
        for part in remaining:
            if _is_parameter_range(part, parameter) and part.operators == ("=",):
                values[parameter] = value = part.terms[part.terms[0] == parameter]
                low, high = get_support(prior)
                if not terms.evaluate_event(terms.Relation((low, value, high), ("≤", "≤")), {}):
                    message = f"the prior of {parameter.name} excludes {terms.evaluate_expr(value)}"
                    raise Undefined(message, "Check the value against the prior's range.")
                remaining.remove(part)
                break
    return values, terms.create_conjunction(*remaining)


def list_table_parameters(problem: Problem, table: Table) -> list[terms.Parameter]:
    """Return the parameters with priors that the entries of `table` use."""
    used_parameters = {
        p
        for _, entry in table.iter_entries()
        if entry
        for p in terms.find_subterms(entry, terms.Parameter)
    }
    return [prior.parameter for prior in problem.priors if prior.parameter in used_parameters]


def reject_constraints(problem: Problem, network: Network, constraints: Iterable[Fact]) -> None:
    """Raise `InputError` for a constraint on a parameter whose prior would ignore it."""
    for fact in constraints:
        used_parameters = terms.find_subterms(fact.claim, terms.Parameter)
        for variable in network.graph.get_ancestor_closure(terms.get_base_variables(fact.claim)):
            used_parameters += list_table_parameters(problem, network.tables[variable])
        for name in (p.parameter.name for p in problem.priors if p.parameter in used_parameters):
            raise InputError(
                f"this fact depends on {name}, which has a prior, and it is not a table entry",
                f"Remove the prior to solve for {name}, or make the fact a question's condition.",
                fact.location,
            )


def extract_parameter_ranges(
    event: terms.Event, priors: Iterable[Prior]
) -> tuple[dict[Prior, tuple[terms.Value, terms.Value]], terms.Event]:
    """Split `event` into parameter ranges, from conjuncts such as θ > 1/2, and the remainder."""
    parameter_ranges: dict[Prior, tuple[terms.Value, terms.Value]] = {}
    remaining = list(terms.get_conjuncts(event))
    for prior in priors:
        low, high = map(terms.evaluate_expr, get_support(prior))
        if any(terms.find_subterms(bound, terms.Parameter) for bound in get_support(prior)):
            continue
        for part in [part for part in remaining if _is_parameter_range(part, prior.parameter)]:
            assert isinstance(part, terms.Relation)
            for left, operator, right in terms.get_comparisons(part):
                endpoint = terms.evaluate_expr(right if left == prior.parameter else left)
                bound = min(max(endpoint, low), high)
                is_upper = (left == prior.parameter) == (operator in "<≤")
                if operator == "=":
                    low = high = bound
                elif operator != "≠":  # a single point has measure 0
                    low, high = (low, bound) if is_upper else (bound, high)
                parameter_ranges[prior] = low, high
            remaining.remove(part)
    return parameter_ranges, terms.create_conjunction(*remaining)


def _is_parameter_range(event: terms.Event, theta: terms.Parameter) -> TypeGuard[terms.Relation]:
    if (
        not isinstance(event, terms.Relation)
        or terms.get_variables(event)
        or terms.find_subterms(event, terms.Prob)
    ):
        return False
    return all(
        theta in sides and sum(bool(terms.find_subterms(s, terms.Parameter)) for s in sides) == 1
        for left, _, right in terms.get_comparisons(event)
        for sides in [(left, right)]
    )


def find_false_comparison(
    backend: Backend, claim: terms.Claim
) -> tuple[terms.Expr, terms.Operator, terms.Expr] | None:
    """Return the first comparison of `claim` that is false by exact evaluation, or None.

    The graph cannot decide it, because trials that share a random parameter are dependent.
    """
    variables = terms.get_base_variables(claim)
    require_declared_states(v for v in variables if v.kind == "discrete" and not v.is_symbolic)
    # A claim with a bare parameter as a condition must hold at every value of it.
    state_events = terms.find_subterms(claim, terms.Is)
    quantified = {
        terms.create_symbol(p.parameter.name)
        for p in backend.problem.priors
        if create_fixing_condition(p) in state_events
    }
    comparisons, undefined_count, is_undetermined = expand_claim(claim), 0, False
    for left, operator, right in comparisons:
        try:
            difference = terms.simplify_value(
                backend.evaluate_term(left) - backend.evaluate_term(right)
            )
        except Undefined:
            undefined_count += 1
            if not is_quantified(claim) or undefined_count == len(comparisons):
                raise
            continue
        compare = terms.compare_values if operator == "=" else compare_values_strictly
        if not isinstance(difference, Fraction) and difference.free_symbols - quantified:
            is_undetermined = True
        elif not compare(difference, operator, Fraction(0)):
            return left, operator, right
    if is_undetermined:
        raise Undetermined("this depends on a parameter", "Give the parameter a value.")
    return None


def compute_expectation_ratio(
    numerator: terms.Value, denominator: terms.Value, priors: tuple[Prior, ...]
) -> terms.Value:
    """Return E[`numerator`] / E[`denominator`] under `priors`.

    `denominator` is the probability of a condition. Raise `Undefined` if its mean is 0.
    """
    if (evidence := integrate_over_priors(denominator, priors)) == 0:
        raise Undefined("the condition has probability 0", "Check it against the tables.")
    return terms.normalize_value(integrate_over_priors(numerator, priors) / evidence)


def compute_likelihood(
    problem: Problem, network: Network | None, event: terms.Event
) -> terms.Value:
    """Return P(`event` | parameters) as a formula in the parameters."""
    if event == terms.CERTAIN_EVENT and network is None:
        return Fraction(1)
    if network is None:
        raise create_network_required_error()
    validate_priors(problem, network)
    return elimination.compute_probability(*network.split_interventions(event))


def create_network_required_error() -> InputError:
    return InputError(
        "with a prior, the facts must give every probability as a formula in the parameter",
        "If the trials are independent once the parameter is known, add the line: network",
    )


def compute_posterior(backend: Backend, term: terms.Measure) -> terms.Value:
    """Return the density of the parameter of `term`, given its condition."""
    problem = backend.problem
    prior = get_prior(problem, term.arguments[0])
    other_priors = (other for other in problem.priors if other is not prior)
    likelihood = compute_likelihood(problem, backend.network, term.given)
    likelihood = integrate_over_priors(likelihood, other_priors)
    scale = compute_expectation_ratio(Fraction(1), likelihood, (prior,))
    density = terms.evaluate_expr(build_density(prior))
    if powers := match_beta_kernel(likelihood * density, prior.parameter):
        kernel = build_beta_kernel(simplify_gamma(scale * powers[0]), prior.parameter, *powers[1:])
        return terms.evaluate_expr(kernel)
    return terms.normalize_value(factor_value(scale * likelihood) * density)


def find_beta_shape(prior: Prior, value: terms.Value) -> tuple[terms.Value, terms.Value] | None:
    """Return (a, b) if `value` is a Beta(a, b) density of the parameter of `prior`, or None."""
    powers = match_beta_kernel(value, prior.parameter)
    if powers is None or tuple(map(terms.evaluate_expr, get_support(prior))) != (0, 1):
        return None
    return powers[1] + 1, powers[2] + 1


def compute_mode(backend: Backend, term: terms.Measure) -> terms.Value:
    prior, value = get_prior(backend.problem, term.arguments[0]), compute_posterior(backend, term)
    if (shape := find_beta_shape(prior, value)) and all(isinstance(n, Fraction) for n in shape):
        a, b = shape
        modes = [Fraction(0)] * (a <= 1 and a <= b) + [Fraction(1)] * (b <= 1 and b <= a)
        modes = [(a - 1) / (a + b - 2)] if min(shape) > 1 else [] if max(shape) < 1 else modes
    else:
        modes = _find_global_maxima(terms.to_sympy(value), prior)
    if len(modes) != 1:
        raise Undefined("this density has no single highest point", "Ask for its mean instead.")
    return modes[0]


def _find_global_maxima(value: Any, prior: Prior) -> list[terms.Value]:
    """Return the maximisers of `value` among the support's endpoints and stationary points."""
    x = terms.create_symbol(prior.parameter.name)
    low, high = map(terms.evaluate_expr, get_support(prior))
    if (roots := find_stationary_points(value, x)) is None:
        raise InputError("the mode has no closed form here", "Give the other parameters numbers.")
    interior_roots = [
        root
        for root in roots
        if terms.compare_values(low, "<", root) and terms.compare_values(root, "<", high)
    ]
    densities = {point: value.subs(x, point) for point in (low, *interior_roots, high)}
    if unbounded := [point for point, density in densities.items() if not density.is_finite]:
        return unbounded
    maximum = max(densities.values(), key=lambda density: density.evalf(50))
    return [p for p, density in densities.items() if terms.compare_values(density, "=", maximum)]


def validate_priors(problem: Problem, network: Network) -> None:
    """Raise `InputError` if a prior is invalid or allows a table entry outside [0, 1]."""
    if network in _VALIDATED_NETWORKS:
        return
    for prior in problem.priors:
        first, second = map(terms.evaluate_expr, prior.arguments)
        required_positive = (second - first,) if prior.family == "uniform" else (first, second)
        if any(isinstance(value, Fraction) and value <= 0 for value in required_positive):
            hint = "Write uniform(low, high) with low < high, or beta(a, b) with both above 0."
            raise InputError("this prior is not a distribution", hint, prior.location)
    support_bounds = {
        prior.parameter: tuple(map(terms.evaluate_expr, get_support(prior)))
        for prior in problem.priors
    }
    for entry in {entry for table in network.tables.values() for _, entry in table.iter_entries()}:
        parameters = terms.find_subterms(entry, terms.Parameter) if entry else []
        if not (used_parameters := [p for p in parameters if p in support_bounds]):
            continue
        for corner in product(*(support_bounds[p] for p in used_parameters)):
            if _is_outside_unit_interval(entry, dict(zip(used_parameters, corner, strict=True))):
                raise InputError(
                    f"this prior lets {used_parameters[0].name} take a probability outside 0 to 1",
                    "Narrow its range.",
                    get_prior(problem, used_parameters[0]).location,
                )
    _VALIDATED_NETWORKS.add(network)


def _is_outside_unit_interval(entry: Any, values: dict[Any, terms.Value]) -> bool:
    try:
        value = terms.evaluate_expr(
            entry, lambda part: values.get(part, terms.create_symbol(getattr(part, "name", "")))
        )
    except Undefined:  # a single point has measure 0
        return False
    return isinstance(value, Fraction) and not 0 <= value <= 1
