"""Independent trials: counting of equally likely outcomes, and the binomial law."""

from fractions import Fraction

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.terms import CERTAIN_EVENT, ONE, Call, Div, Expr, Pow, Prob, Relation, Variable
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.kernel.trials import BinomialEvent, is_binomial_event, prove_by_enumeration

MAX_LISTED_OUTCOMES = 6
MAX_SEARCHED_OUTCOMES = 1296  # four dice
MAX_VERIFIED_OUTCOMES = 216  # three dice; more are counted by inference alone
MAX_BINOMIAL_TERMS = 12


def try_count_outcomes(chain: Chain, prob: Prob) -> bool:
    """Rewrite `prob` as favourable outcomes / all outcomes if its variables are uniform roots.

    Return whether a step was added to `chain`.
    """
    context, event_variables = chain.context, terms.get_base_variables(prob.event)
    comparisons = terms.find_subterms(terms.expand_definitions(prob.event), Relation)
    if not comparisons or prob.given != CERTAIN_EVENT or len(event_variables) < 2:
        return False
    if not all(_is_uniform_root(context, variable) for variable in event_variables):
        return False
    outcome_count = terms.count_assignments(event_variables)
    favourable_count = context.backend.evaluate_term(prob) * outcome_count
    reason = create_message(
        "reason.counting",
        count=terms.to_expr(favourable_count),
        size=terms.to_expr(outcome_count),
        over=event_variables,
    )
    if (
        0 < favourable_count <= MAX_LISTED_OUTCOMES
        and outcome_count <= MAX_SEARCHED_OUTCOMES
        and not any(v.is_event for v in event_variables)
    ):
        favourable_outcomes = (
            assignment
            for assignment in terms.iter_assignments(event_variables)
            if terms.evaluate_event(prob.event, assignment)
        )
        outcome_labels = tuple(
            f"({', '.join(assignment.values())})" for assignment in favourable_outcomes
        )
        reason = create_message("reason.listed", reason=reason, outcomes=outcome_labels)
    ratio = Div(terms.to_expr(favourable_count), terms.to_expr(outcome_count))
    if outcome_count <= MAX_VERIFIED_OUTCOMES:
        theorem = prove_by_enumeration(context.kernel, prob, ratio)
    else:
        theorem = context.kernel.prove_by_inference(prob, ratio)
    chain.apply_equations([theorem], "counting", reason)
    return True


def _is_uniform_root(context: DerivationContext, variable: Variable) -> bool:
    probabilities = (
        context.backend.get_stated_value(Prob(outcome)) for outcome in terms.get_outcomes(variable)
    )
    uniform_probability = Fraction(1, len(variable.states))
    network = context.backend.network
    is_root = network is not None and not network.graph.parents[variable]
    return is_root and all(
        probability is not None and terms.evaluate_expr(probability) == uniform_probability
        for probability in probabilities
    )


def try_binomial_law(chain: Chain, prob: Prob) -> bool:
    """Apply the binomial law if `prob` compares the number of successes in i.i.d. trials.

    Return whether a step was added to `chain`.
    """
    if not is_binomial_event(chain.context.kernel, prob):
        return False
    law = BinomialEvent(chain.context.kernel, prob)
    trial_count, probability, included_counts = (
        law.trial_count,
        law.success_probability,
        law.success_counts,
    )
    excluded_counts = sorted(set(range(trial_count + 1)).difference(included_counts))
    if trial_count < 3 or min(len(included_counts), len(excluded_counts)) > MAX_BINOMIAL_TERMS:
        return False
    summands = [
        _build_binomial_term(success_count, trial_count, probability)
        for success_count in min(included_counts, excluded_counts, key=len)
    ]
    use_complement = len(excluded_counts) < len(included_counts)
    if use_complement:
        theorem = law.prove_value(terms.create_subtraction(ONE, *summands))
    else:
        theorem = law.prove_value(terms.create_addition(summands))
    reason = create_message("reason.binomial", count=trial_count, chance=probability)
    if use_complement:
        reason = create_message("reason.with_complement", reason=reason)
    chain.apply_equations([theorem], "binomial", reason)
    return True


def _build_binomial_term(success_count: int, trial_count: int, probability: Expr) -> Expr:
    factors: list[Expr] = []
    if 0 < success_count < trial_count:
        factors.append(Call("binomial", (terms.to_expr(trial_count), terms.to_expr(success_count))))
    for base, exponent in (
        (probability, success_count),
        (terms.create_subtraction(ONE, probability), trial_count - success_count),
    ):
        if exponent:
            factors.append(Pow(base, terms.to_expr(exponent)) if exponent > 1 else base)
    return terms.create_product(factors)
