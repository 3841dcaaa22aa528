"""The laws of a parameter that has a prior."""

from collections.abc import Iterator, Sequence

from symprob.backends import priors
from symprob.backends.interface import Backend
from symprob.backends.prior_backends import PriorBackend
from symprob.core import terms
from symprob.core.problems import Prior
from symprob.kernel.side_conditions import require_no_intervention, require_value
from symprob.kernel.theorem import Theorem, UnsoundClaimError, require, require_side_condition


def find_relevant_priors(backend: Backend, event: terms.Event) -> list[Prior]:
    """Return the priors of the parameters that the probability of `event` depends on."""
    require_no_intervention(event)
    probability = terms.to_sympy(priors.compute_likelihood(backend.problem, backend.network, event))
    all_priors = backend.problem.priors
    return [p for p in all_priors if probability.has(terms.create_symbol(p.parameter.name))]


def create_likelihood_term(event: terms.Event, fixed_priors: Sequence[Prior]) -> terms.Prob:
    """Return P(`event` | θ), where θ are the parameters of `fixed_priors`."""
    conditions = map(priors.create_fixing_condition, fixed_priors)
    return terms.Prob(event, terms.create_conjunction(*conditions))


def create_density_term(prior: Prior, given: terms.Event = terms.CERTAIN_EVENT) -> terms.Measure:
    is_prior = given == terms.CERTAIN_EVENT
    return terms.Measure("prior" if is_prior else "posterior", (prior.parameter,), given)


def _create_integral(prior: Prior, body: terms.Expr) -> terms.Binder:
    return terms.create_integral(prior.parameter, *priors.get_support(prior), body)


def prove_prior_density(backend: Backend, parameter: terms.Term) -> Theorem:
    prior = priors.get_prior(backend.problem, parameter)
    claim = terms.create_equation(create_density_term(prior), priors.build_density(prior))
    return Theorem(claim, "given", context=backend.context)


def iter_entries(backend: Backend, event: terms.Event) -> Iterator[terms.Expr]:
    """Yield the entries whose product is the likelihood, if `event` fixes all its ancestors."""
    network, assignment = backend.network, terms.to_assignment(event) or {}
    if network and network.graph.get_ancestor_closure(assignment) == assignment.keys():
        tables = dict.fromkeys(network.tables[variable] for variable in assignment)
        if all(head in assignment for table in tables for head in table.heads):
            yield from filter(None, (table.get_entry(assignment) for table in tables))


def prove_likelihood(
    backend: Backend, event: terms.Event, fixed_priors: Sequence[Prior], value: terms.Expr
) -> Theorem:
    are_fixed = set(find_relevant_priors(backend, event)) <= set(fixed_priors)
    require(are_fixed, "`event` depends on a parameter outside `fixed_priors`")
    probability = priors.compute_likelihood(backend.problem, backend.network, event)
    require_value(value, probability, "the likelihood of `event`")
    entries = list(iter_entries(backend, event))
    product = terms.evaluate_expr(terms.create_product(entries))
    is_product = bool(entries) and terms.is_equal(product, probability)
    claim = terms.create_equation(create_likelihood_term(event, fixed_priors), value)
    return Theorem(claim, "likelihood", context=backend.context, is_verified=is_product)


def prove_total_probability(
    backend: Backend, event: terms.Event, fixed_priors: Sequence[Prior] = ()
) -> Theorem:
    """Prove that P(`event` | `fixed_priors`) is an integral over the other parameters."""
    integrated_priors = [p for p in find_relevant_priors(backend, event) if p not in fixed_priors]
    require(integrated_priors, "`event` depends on no parameter outside `fixed_priors`")
    likelihood = create_likelihood_term(event, [*fixed_priors, *integrated_priors])
    body = terms.create_product([likelihood, *map(create_density_term, integrated_priors)])
    for prior in reversed(integrated_priors):
        body = _create_integral(prior, body)
    claim = terms.create_equation(create_likelihood_term(event, fixed_priors), body)
    return Theorem(claim, "total_probability", context=backend.context)


def prove_bayes(backend: Backend, left: terms.Measure) -> Theorem:
    require(left.kind == "posterior", f"`left.kind` is {left.kind!r}, expected 'posterior'")
    require_no_intervention(left)
    require_side_condition(backend.is_possible(left.given), "`left.given` has probability 0")
    prior = priors.get_prior(backend.problem, left.arguments[0])
    numerator = terms.Mul((create_likelihood_term(left.given, [prior]), create_density_term(prior)))
    claim = terms.create_equation(left, terms.Div(numerator, terms.Prob(left.given)))
    return Theorem(claim, "bayes", context=backend.context)


def is_predictive(backend: Backend, prob: terms.Prob) -> bool:
    """Return whether the sides of `prob` are related only through one random parameter."""
    joint_event = terms.create_conjunction(prob.event, prob.given)
    relevant_priors = find_relevant_priors(backend, joint_event)
    return (
        isinstance(backend, PriorBackend)
        and len(relevant_priors) == 1
        and find_relevant_priors(backend, prob.event) == relevant_priors
        and backend.given_parameters.is_independent(prob.event, prob.given)
    )


def prove_predictive(backend: Backend, left: terms.Prob) -> Theorem:
    """Prove that `left` is the likelihood averaged over the posterior of its one parameter."""
    require(is_predictive(backend, left), "the sides of `left` share more or less than a parameter")
    require_side_condition(backend.is_possible(left.given), "`left.given` has probability 0")
    [prior] = find_relevant_priors(backend, left.event)
    likelihood = create_likelihood_term(left.event, [prior])
    body = terms.Mul((likelihood, create_density_term(prior, left.given)))
    claim = terms.create_equation(left, _create_integral(prior, body))
    return Theorem(claim, "total_probability", context=backend.context)


def is_range_probability(backend: Backend, prob: terms.Prob) -> bool:
    """Return whether `prob` is of a range of one parameter, with none in its condition."""
    ranges, remaining_event = priors.extract_parameter_ranges(prob.event, backend.problem.priors)
    is_range = len(ranges) == 1 and remaining_event == terms.CERTAIN_EVENT
    return is_range and not terms.find_subterms(prob.given, terms.Parameter)


def prove_range_probability(backend: Backend, left: terms.Prob) -> Theorem:
    """Prove that `left`, the probability of a parameter's range, is the integral of its density."""
    require(is_range_probability(backend, left), "`left` is not about a range of one parameter")
    ranges, _ = priors.extract_parameter_ranges(left.event, backend.problem.priors)
    require_side_condition(backend.is_possible(left.given), "`left.given` has probability 0")
    [(prior, endpoints)] = ranges.items()
    low, high = (terms.to_expr(value, backend.problem.conventions.numbers) for value in endpoints)
    integral = terms.create_integral(
        prior.parameter, low, high, create_density_term(prior, left.given)
    )
    return Theorem(terms.create_equation(left, integral), "integral", context=backend.context)


def find_averaged_prior(backend: Backend, measure: terms.Measure) -> Prior | None:
    """Return the prior of θ if `measure` is E[f(θ)] with nothing else random, or else None."""
    if measure.kind != "E" or terms.get_variables(quantity := measure.arguments[0]):
        return None
    parameters = terms.find_subterms(quantity, terms.Parameter)
    relevant_priors = [prior for prior in backend.problem.priors if prior.parameter in parameters]
    return relevant_priors[0] if len(relevant_priors) == 1 else None


def prove_mean(backend: Backend, left: terms.Measure) -> Theorem:
    """Prove that `left`, the mean of a function of one parameter, is an integral."""
    prior, quantity = find_averaged_prior(backend, left), left.arguments[0]
    if prior is None or not isinstance(quantity, terms.Expr):
        raise UnsoundClaimError("`left` is not the mean of a function of one parameter")
    require_side_condition(backend.is_possible(left.given), "`left.given` has probability 0")
    integral = _create_integral(
        prior, terms.Mul((quantity, create_density_term(prior, left.given)))
    )
    return Theorem(terms.create_equation(left, integral), "expectation", context=backend.context)


def prove_integral_value(theorem: Theorem, value: terms.Expr) -> Theorem:
    """Extend `theorem` to `value`, its right side with the integrals evaluated."""
    is_equal = terms.is_equal(terms.evaluate_expr(theorem.sides[1]), terms.evaluate_expr(value))
    require(is_equal, "`value` differs from the right side of `theorem`")
    claim = terms.create_equation(theorem.left, value)
    return Theorem(claim, "integral", "arithmetic", previous=theorem)


def prove_mode(backend: Backend, density: terms.Measure, value: terms.Expr) -> Theorem:
    require_value(value, priors.compute_mode(backend, density), "the mode of `density`")
    claim = terms.create_equation(terms.NamedQuantity("mode", density.arguments), value)
    return Theorem(claim, "mode", context=backend.context, is_verified=False)
