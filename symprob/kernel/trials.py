"""Events over independent trials, evaluated from the stated probabilities."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import starmap

from symprob.core import terms
from symprob.kernel.equalities import Kernel
from symprob.kernel.side_conditions import (
    require_defined,
    require_no_free_variables,
    require_states,
    require_value,
)
from symprob.kernel.theorem import Theorem, UnsoundClaimError


def prove_by_enumeration(kernel: Kernel, prob: terms.Prob, value: terms.Expr) -> Theorem:
    """Prove `prob` = `value` by summing over the favourable outcomes of independent variables."""
    require_no_free_variables(prob)
    require_states(prob.event)
    require_defined(kernel.backend, prob)
    variables = terms.get_base_variables(prob.event)
    trials = list(map(terms.VariableRef, variables))
    independence = kernel.prove_by_independence(*_factorize_trials(trials, prob.given))

    @cache
    def get_probability(variable: terms.Variable, state: str) -> terms.Value:
        theorem = kernel.prove_given(terms.Prob(terms.Is(variable, state), prob.given))
        return terms.evaluate_expr(theorem.right)

    outcomes = (a for a in terms.iter_assignments(variables) if terms.evaluate_event(prob.event, a))
    masses = (math.prod(starmap(get_probability, outcome.items())) for outcome in outcomes)
    require_value(value, sum(masses, Fraction(0)), "the sum over the outcomes in `prob.event`")
    claim = terms.create_equation(prob, value)
    return Theorem(claim, "counting", "addition", premises=[independence])


class BinomialEvent:
    """A comparison on the number of successes in independent trials with equal probability."""

    def __init__(self, kernel: Kernel, prob: terms.Prob) -> None:
        if (match := _match_trials(kernel, prob)) is None:
            raise UnsoundClaimError(
                "`prob.event` is not about a sum of identical, independent trials"
            )
        sum_term, self.success_probability, self.independence = match
        self.prob, self.trial_count = prob, len(sum_term.terms)
        event = terms.expand_definitions(prob.event)
        self.success_counts = [
            k
            for k in range(self.trial_count + 1)
            if terms.evaluate_event(terms.substitute_terms(event, {sum_term: terms.to_expr(k)}), {})
        ]

    def prove_value(self, value: terms.Expr) -> Theorem:
        n, p = self.trial_count, terms.evaluate_expr(self.success_probability)
        masses = (math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in self.success_counts)
        require_value(value, sum(masses, Fraction(0)), f"the binomial probability for {n} trials")
        claim = terms.create_equation(self.prob, value)
        return Theorem(claim, "binomial", premises=[self.independence])


def is_binomial_event(kernel: Kernel, prob: terms.Prob) -> bool:
    return _match_trials(kernel, prob) is not None


def _match_trials(kernel: Kernel, prob: terms.Prob) -> tuple[terms.Add, terms.Expr, Theorem] | None:
    """Return the one random sum in `prob`, its trials' probability and their independence."""
    event = terms.expand_definitions(prob.event)
    sides = event.terms if isinstance(event, terms.Relation) else ()
    sums = [side for side in sides if terms.get_variables(side)]
    if len(sums) != 1 or not isinstance(sum_term := sums[0], terms.Add):
        return None
    trials = list(filter(None, map(_get_success_event, sum_term.terms)))
    if len(trials) < len(sum_term.terms):
        return None
    probability, *others = {
        kernel.backend.get_stated_value(terms.Prob(trial, prob.given)) for trial in trials
    }
    if probability is None or others:
        return None
    independence = kernel.decide_independence(*_factorize_trials(trials, prob.given))
    return (sum_term, probability, independence) if independence else None


def _get_success_event(term: terms.Expr) -> terms.Is | None:
    """Return the event in which `term` equals 1, or None unless its values are 0 and 1."""
    match term:
        case terms.Indicator(terms.Is() as outcome):
            return outcome
        case terms.ValueOf(variable) if variable.is_event:
            return terms.Is(variable)
        case terms.ValueOf(variable) if set(variable.states) == {"0", "1"}:
            return terms.Is(variable, "1")
    return None


def _factorize_trials(
    trials: Sequence[terms.Event], given: terms.Event
) -> tuple[terms.Prob, terms.Expr]:
    joint_prob = terms.Prob(terms.create_conjunction(*trials), given)
    return joint_prob, terms.create_product(terms.Prob(trial, given) for trial in trials)
