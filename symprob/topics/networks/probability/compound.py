"""Decomposition of unions, complements and comparisons into simpler events."""

from collections.abc import Hashable
from itertools import combinations

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import JointTable
from symprob.core.terms import Add, And, Difference, Event, Expr, Neg, Not, Or, Prob
from symprob.derivation import rules
from symprob.derivation.cases import MAX_SEARCHED_CASES, is_impossible, split_into_cases
from symprob.derivation.chain import Chain
from symprob.derivation.laws import apply_rule, are_independent, describe_independence
from symprob.kernel.trials import prove_by_enumeration
from symprob.topics.networks.probability.trials import try_binomial_law, try_count_outcomes

MAX_CASES = 12  # terms in one expanded sum


def decompose_event(chain: Chain, prob: Prob) -> bool:
    """Express `prob` in simpler events. Return False if it has too many cases."""
    event = prob.event
    if try_count_outcomes(chain, prob) or try_binomial_law(chain, prob):
        return True
    if _try_sum_cells(chain, prob):
        return True
    if isinstance(event, Not):
        apply_rule(chain, prob, rules.rewrite_by_complement)
    elif isinstance(event, Difference):
        apply_rule(chain, prob, rules.rewrite_by_difference)
    elif isinstance(event, Or):
        _expand_union(chain, prob, event.operands)
    elif isinstance(event, And) and are_independent(chain.context, event.operands, prob.given):
        factors = terms.create_product(Prob(part, prob.given) for part in event.operands)
        theorems = [chain.context.kernel.prove_by_independence(prob, factors)]
        chain.apply_equations(theorems, *describe_independence(chain.context, theorems))
    else:
        return _sum_cases(chain, prob)
    return True


def _expand_union(chain: Chain, prob: Prob, parts: tuple[Event, ...]) -> None:
    context = chain.context
    if len(parts) <= MAX_CASES and all(is_impossible(And(p)) for p in combinations(parts, 2)):
        disjoint_sum = terms.create_addition(Prob(part, prob.given) for part in parts)
        theorem = context.kernel.prove_law(prob, disjoint_sum)
        chain.apply_equations([theorem], "addition", create_message("reason.exclusive"))
    elif len(parts) > 2 and (are_independent(context, parts, prob.given) or len(parts) > 3):
        complement = Prob(terms.create_conjunction(*map(terms.negate_event, parts)), prob.given)
        theorem = context.kernel.prove_law(prob, terms.create_subtraction(terms.ONE, complement))
        chain.apply_equations([theorem], "complement", create_message("reason.none_of"))
    else:
        right = rules.rewrite_by_addition.apply_to(prob)
        assert isinstance(right, Add)
        theorem = context.kernel.prove_law(prob, _collect_like_terms(right))
        chain.apply_equations([theorem], "addition", rules.rewrite_by_addition.title)


def _collect_like_terms(expansion: Add) -> Expr:
    """Merge the equal terms of `expansion`: P(AB ∪ AC ∪ BC) -> ... − 2 P(ABC)."""
    groups: dict[Hashable, tuple[Expr, int]] = {}
    for term in expansion.terms:
        prob, sign = (term.term, -1) if isinstance(term, Neg) else (term, 1)
        first_prob, coefficient = groups.get(terms.get_canonical_key(prob), (prob, 0))
        groups[terms.get_canonical_key(prob)] = first_prob, coefficient + sign
    summands = []
    for prob, coefficient in groups.values():
        if magnitude := abs(coefficient):
            summand = prob
            if magnitude > 1:
                summand = terms.create_product([terms.to_expr(magnitude), prob])
            summands.append(summand if coefficient > 0 else Neg(summand))
    return terms.create_addition(summands)


def _sum_cases(chain: Chain, prob: Prob) -> bool:
    case_split = split_into_cases(prob.event)
    if case_split is None or min(map(len, case_split)) > MAX_CASES:
        return _sum_cases_abbreviated(chain, prob)
    true_cases, false_cases = (
        [Prob(terms.to_event(assignment), prob.given) for assignment in side] for side in case_split
    )
    if len(true_cases) > min(len(false_cases) + 1, MAX_CASES):
        theorem = chain.context.kernel.prove_law(
            prob, terms.create_subtraction(terms.ONE, *false_cases)
        )
        chain.apply_equations([theorem], "complement", rules.rewrite_by_complement.title)
    elif len(true_cases) == 1:
        theorem = chain.context.kernel.prove_law(prob, true_cases[0])
        chain.apply_equations([theorem], "event_algebra", create_message("reason.one_case"))
    else:
        theorem = chain.context.kernel.prove_law(prob, terms.create_addition(true_cases))
        chain.apply_equations([theorem], "addition", create_message("reason.cases"))
    return True


def _sum_cases_abbreviated(chain: Chain, prob: Prob) -> bool:
    """Sum the entries of one table for `prob` without listing them, as for a binomial tail."""
    context, (variable, *other_variables) = chain.context, terms.get_base_variables(prob.event)
    if other_variables:
        return False
    entries = [
        Prob(terms.to_event(assignment), prob.given)
        for assignment in terms.iter_assignments([variable])
        if terms.evaluate_event(prob.event, assignment)
    ]
    if not entries or context.backend.get_stated_value(entries[0]) is None:
        return False
    theorem = prove_by_enumeration(
        context.kernel, prob, context.format_value(context.backend.evaluate_term(prob))
    )
    reason = create_message(
        "reason.many_cases", count=len(entries), first=entries[0], last=entries[-1]
    )
    chain.apply_equations([theorem], "addition", reason)
    return True


def _try_sum_cells(chain: Chain, prob: Prob) -> bool:
    """Rewrite `prob` as a sum of joint table cells; return whether a step was added."""
    network, event_variables = (
        chain.context.backend.get_network(),
        terms.get_base_variables(prob.event),
    )
    table = network.tables[event_variables[0]]
    if (
        not isinstance(table, JointTable)
        or prob.given != terms.CERTAIN_EVENT
        or not set(event_variables) <= {*table.heads}
    ):
        return False
    if terms.count_assignments(table.heads) > MAX_SEARCHED_CASES:
        return False
    cells = [
        table.get_entry_term(assignment)
        for assignment in terms.iter_assignments(table.heads)
        if terms.evaluate_event(prob.event, assignment)
    ]
    if len(cells) <= MAX_CASES:
        theorem = chain.context.kernel.prove_law(prob, terms.create_addition(cells))
        rule = "marginalization" if len(cells) > 1 else "event_algebra"
        chain.apply_equations([theorem], rule, create_message("reason.cells"))
    return len(cells) <= MAX_CASES
