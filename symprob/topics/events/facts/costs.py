"""Cost model for the derivation search. A rule application with its numeric step costs about 4.

The values are tuned so that the textbook derivation is the cheapest among those of equal length.
"""

from symprob.core.terms import CERTAIN_EVENT, FALSE, Add, Is, Prob, find_subterms, get_conjuncts
from symprob.topics.events.facts.candidate_rewrites import CandidateRewrite
from symprob.topics.events.facts.links import Link
from symprob.topics.events.facts.scope import QueryScope

RULE_COSTS = {
    "given": 1,
    "event_algebra": 2,
    "let": 2,
    "de_morgan": 2,
    "complement": 2,
    "distribution": 3,
    "independence": 3,
    "monotonicity": 3,
    "addition": 4,
    "difference": 4,
    "definition": 4,
    "bayes": 4,
    "moment": 4,
    "chain_rule": 5,
    "marginalization": 5,
    "total_probability": 5,
    "network": 5,
}
# Costs of equating two events, and of adding disjoint events, without a named law.
EQUIVALENCE_COST, REGROUPING_COST = 5, 9
UNKNOWN_COST, EQUATION_COST = 2, 2  # per unknown; per equation
UNUSUAL_EQUATION_COST = 4  # for an equation that is not a fact and has no known value on its left


def compute_rewrite_cost(scope: QueryScope, candidate: CandidateRewrite) -> int:
    rule, left, right, _ = candidate
    probs = find_subterms(right, Prob)
    if rule == "complement" and len(probs) == 1:
        is_stated = any(scope.backend.get_stated_value(side) is not None for side in (left, *probs))
        if left.given != CERTAIN_EVENT and not is_stated:
            return 6
        if isinstance(left.event, Is):
            return 1  # rarely displayed as a separate step
    if rule == "difference" and _count_negations(probs[0]):
        return 7  # prefer De Morgan's law and the addition rule
    return RULE_COSTS[rule] + (len(right.terms) // 4 if isinstance(right, Add) else 0)


def compute_rearrangement_cost(link: Link, *, has_unknown: bool) -> int:
    """Return the extra cost of solving `link` for a quantity inside one of its sides.

    The cost is higher if `has_unknown` is true or a product must be inverted.
    """
    if link.rule == "independence":
        return 6
    if link.rule == "bayes" and not has_unknown:
        return 7  # prefer the joint probability followed by the definition
    return 4 if has_unknown and link.rule != "complement" else 1


def compute_naming_penalty(scope: QueryScope, prob: Prob) -> int:
    """Return the penalty for choosing `prob` as an unknown; lowest for a queried P(A)."""
    penalty = sum(1 if isinstance(part, Is) else 5 for part in get_conjuncts(prob.event))
    if prob.given != CERTAIN_EVENT:
        penalty += 1 if prob in scope.explicit_probs else 3
    return penalty + _count_negations(prob) - (prob in scope.queries)


def _count_negations(prob: Prob) -> int:
    return sum(isinstance(part, Is) and part.state == FALSE for part in get_conjuncts(prob.event))
