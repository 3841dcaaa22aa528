"""The planner for a parameter with a prior: likelihood, integrals and posterior."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

from symprob.backends import priors
from symprob.backends.beta import build_beta_function, build_beta_kernel, match_beta_kernel
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Prior
from symprob.core.terms import Add, Binder, Div, Do, Event, Expr, Measure, Parameter, Prob, Value
from symprob.derivation import laws, rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Goal, Plan
from symprob.derivation.steps import Step
from symprob.kernel import Theorem, densities

MAX_LISTED_TRIALS = 12  # displayed as the factors of a likelihood


class PosteriorPlanner:
    def __init__(self, context: DerivationContext) -> None:
        self.context, self.backend, self.problem = context, context.backend, context.problem
        self.remarks: dict[Message, None] = {}

    def can_plan(self, term: Expr) -> bool:
        if isinstance(term, Measure):
            is_density = term.kind in ("prior", "posterior")
            return is_density or densities.find_averaged_prior(self.backend, term) is not None
        return isinstance(term, Prob) and bool(self.problem.priors)

    def plan_term(self, term: Expr) -> Plan:
        if terms.find_subterms(term, Do):  # the other laws are those of one distribution
            return self._plan_inference(term, "intervention", "measures.intervened")
        if isinstance(term, Prob):
            return self._plan_probability(term)
        assert isinstance(term, Measure)
        if term.kind == "E":
            theorem = densities.prove_mean(self.backend, term)
            return self._plan_integral(theorem, "expectation", create_message("measures.mean"))
        is_prior = term.given == terms.CERTAIN_EVENT
        return self._plan_prior(term) if is_prior else self._plan_posterior(term)

    def derive_mode(self, density: Measure) -> list[Step]:
        """Return the steps from `density`, which is derived separately, to its mode."""
        value = priors.compute_mode(self.backend, density)
        prior = priors.get_prior(self.problem, density.arguments[0])
        shape = priors.find_beta_shape(prior, priors.compute_posterior(self.backend, density))
        if shape and min(shape) > 1:
            a, b = map(terms.to_expr, shape)
            denominator = terms.create_subtraction(Add((a, b)), terms.to_expr(2))
            mode: Expr = Div(terms.create_subtraction(a, terms.ONE), denominator)
            reason_key = "measures.beta_mode"
        else:
            mode = self.context.format_value(value)
            is_endpoint = value in map(terms.evaluate_expr, priors.get_support(prior))
            reason_key = "measures.mode_at_end" if is_endpoint else "measures.mode_inside"
        theorem = densities.prove_mode(self.backend, density, mode)
        step = Step(theorem, "mode", create_message(reason_key))
        return Chain.from_steps(self.context, [step]).append_result().steps

    def _create_goal(self, term: Expr) -> Goal:
        return Goal(term, [self.plan_term])

    def _create_likelihood_goal(self, event: Event, fixed_priors: Sequence[Prior]) -> Goal:
        term = densities.create_likelihood_term(event, fixed_priors)
        is_derived = self.context.get_result(term) is not None  # a citation would be no shorter
        return Goal(
            term, [lambda _: self._plan_likelihood(event, fixed_priors)], can_cite=is_derived
        )

    def _plan_inference(self, term: Expr, rule: str, reason_key: str) -> Plan:
        theorem = self.context.accept_value(term)
        return Plan.from_steps([Step(theorem, rule, create_message(reason_key))])

    def _plan_prior(self, term: Measure) -> Plan:
        prior = priors.get_prior(self.problem, term.arguments[0])
        theorem = densities.prove_prior_density(self.backend, prior.parameter)
        self.context.store_result(theorem)
        a, b = prior.arguments
        reason = create_message(f"measures.{prior.family}_prior", a=a, b=b)
        return Plan.from_steps([Step(theorem, "given", reason)])

    def _plan_posterior(self, term: Measure) -> Plan:
        prior = priors.get_prior(self.problem, term.arguments[0])
        chain, law = Chain.from_term(self.context, term), densities.prove_bayes(self.backend, term)
        chain.apply_equations([law], "bayes", rules.rewrite_by_bayes.title)
        subgoals = [
            self._create_likelihood_goal(term.given, [prior]),
            self._create_goal(densities.create_density_term(prior)),
            self._create_goal(Prob(term.given)),
        ]
        return Plan(partial(self._conclude_posterior, chain, term, prior), subgoals, chain)

    def _conclude_posterior(self, chain: Chain, density: Measure, prior: Prior) -> list[Step]:
        value = priors.compute_posterior(self.backend, density)
        chain.substitute_values().append_step(self._format_kernel(value, [prior]), "arithmetic")
        self.context.store_result(chain.theorem)
        if shape := priors.find_beta_shape(prior, value):
            a, b = map(terms.to_expr, shape)
            remark = create_message("measures.is_beta", density=density, a=a, b=b)
        else:
            low, high = priors.get_support(prior)
            remark = create_message("measures.support", density=density, low=low, high=high)
        self.remarks[remark] = None
        return chain.steps

    def _plan_probability(self, prob: Prob) -> Plan:
        if densities.is_range_probability(self.backend, prob):
            theorem = densities.prove_range_probability(self.backend, prob)
            return self._plan_integral(theorem, "integral", create_message("measures.area"))
        if terms.find_subterms(prob, Parameter):
            return self._plan_inference(prob, "integral", "measures.integrated")
        if prob.given == terms.CERTAIN_EVENT:
            return self._plan_likelihood(prob.event, [])
        if densities.is_predictive(self.backend, prob):
            theorem = densities.prove_predictive(self.backend, prob)
            reason = create_message("measures.predictive")
            return self._plan_integral(theorem, "total_probability", reason)
        chain = Chain.from_term(self.context, prob)
        laws.apply_rule(chain, prob, rules.rewrite_by_definition)
        return Plan.from_chain(
            chain, map(self._create_goal, terms.find_subterms(chain.right, Prob))
        )

    def _plan_likelihood(self, event: Event, fixed_priors: Sequence[Prior]) -> Plan:
        """Plan P(`event` | `fixed_priors`), with any other parameters integrated out."""
        backend = self.backend
        relevant_priors = densities.find_relevant_priors(backend, event)
        if others := tuple(p.parameter for p in relevant_priors if p not in fixed_priors):
            theorem = densities.prove_total_probability(backend, event, fixed_priors)
            reason = create_message("reason.total", over=others)
            return self._plan_integral(theorem, "total_probability", reason)
        likelihood = priors.compute_likelihood(self.problem, backend.network, event)
        formula = self._format_kernel(likelihood, fixed_priors)
        result = densities.prove_likelihood(backend, event, fixed_priors, formula)
        self.context.store_result(result)
        entries = list(densities.iter_entries(backend, event))
        if not 0 < len(entries) <= MAX_LISTED_TRIALS:
            reason = create_message("measures.likelihood")
            return Plan.from_steps([Step(result, "likelihood", reason)])
        product = terms.create_product(entries)
        theorem = densities.prove_likelihood(backend, event, fixed_priors, product)
        if terms.get_canonical_key(product) != terms.get_canonical_key(formula):
            theorem = self.context.kernel.join_equations(theorem, result)
        reason = create_message("measures.trials" if len(entries) > 1 else "reason.given")
        return Plan.from_steps([Step(theorem, "likelihood", reason)])

    def _plan_integral(self, law: Theorem, rule: str, reason: Message) -> Plan:
        chain = Chain.from_term(self.context, law.left).append_step(law.right, rule, reason, [law])
        subgoals = list(map(self._create_goal, terms.find_subterms(chain.right, Measure)))
        for prob in terms.find_subterms(chain.right, Prob):
            parameters = (Parameter(variable.name) for variable in terms.get_variables(prob.given))
            fixed_priors = [priors.get_prior(self.problem, parameter) for parameter in parameters]
            subgoals.append(self._create_likelihood_goal(prob.event, fixed_priors))
        return Plan(partial(self._conclude_integral, chain), subgoals, chain)

    def _conclude_integral(self, chain: Chain) -> list[Step]:
        value = terms.evaluate_expr(chain.substitute_values().right)
        formula = self._format_kernel(value, self.problem.priors)
        result = densities.prove_integral_value(chain.theorem, formula)
        self.context.store_result(result)
        if (beta_integral := _match_beta_integral(chain.right)) is None:
            return [*chain.steps, Step(result, "integral", create_message("measures.integrated"))]
        beta_formula, reason_key = beta_integral
        theorem = densities.prove_integral_value(chain.theorem, beta_formula)
        beta_step = Step(theorem, "integral", create_message(reason_key))
        return [*chain.steps, beta_step, Step(result, "arithmetic")]

    def _format_kernel(self, value: Value, candidate_priors: Sequence[Prior]) -> Expr:
        """Return `value` as c θ^h (1 − θ)^t if possible: a reader looks for the exponents."""
        for prior in () if isinstance(value, Fraction) else candidate_priors:
            if (powers := match_beta_kernel(value, prior.parameter)) and any(powers[1:]):
                return build_beta_kernel(powers[0], prior.parameter, *powers[1:])
        return self.context.format_value(value)


def _match_beta_integral(term: Expr) -> tuple[Expr, str] | None:
    """Return the formula for an integral of powers of θ and 1 − θ, and the key of its name."""
    if not isinstance(term, Binder) or not isinstance(index := term.index, terms.RangeIndex):
        return None
    if terms.find_range_indices(term.body):
        return None
    powers = match_beta_kernel(terms.evaluate_expr(term.body), index.parameter)
    bounds = terms.evaluate_expr(index.domain.low), terms.evaluate_expr(index.domain.high)
    if powers is None or 0 in powers[1:] or bounds != (0, 1):
        return None
    scale, a, b = powers[0], powers[1], powers[2] + 1
    is_positive = isinstance(a, Fraction) and a > 0
    if is_positive and scale * terms.evaluate_expr(build_beta_function(a, b)) == 1:
        mean = Div(terms.to_expr(a), Add((terms.to_expr(a), terms.to_expr(b))))
        return mean, "measures.beta_mean"
    factors = [terms.to_expr(scale)] * (scale != 1) + [build_beta_function(a + 1, b)]
    return terms.create_product(factors), "measures.beta_integral"
