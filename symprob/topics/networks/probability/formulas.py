"""Symbolic derivations for problems with no numbers and no network: the answer is a formula."""

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Method
from symprob.core.terms import And, Difference, Expr, Is, Not, Or, Prob, VariableRef
from symprob.derivation import rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.laws import apply_rule, are_independent, describe_independence
from symprob.derivation.steps import Step
from symprob.topics.networks.probability.forward import drop_independent_conditions
from symprob.topics.networks.probability.rule_selection import apply_requested_method


def derive_formula(context: DerivationContext, term: Expr, method: Method | None) -> list[Step]:
    """Return steps that rewrite `term`, ending in the formula; empty if no rule applies."""
    chain = Chain.from_term(context, term)
    for prob in terms.find_subterms(term, Prob):
        options_by_key = apply_requested_method(chain, prob, method) if method else None
        if options_by_key is None:
            _apply_default_rule(chain, prob, method)
        for inner_prob in terms.find_subterms(chain.right, Prob):
            options = (options_by_key or {}).get(terms.get_canonical_key(inner_prob))
            if options and options.method:
                apply_requested_method(chain, inner_prob, options.method)
    _apply_independence(chain)
    return chain.steps


def _apply_default_rule(chain: Chain, prob: Prob, method: Method | None) -> None:
    event, name = prob.event, method.name if method else None
    unused_variables = [
        v
        for v in chain.context.problem.variables.values()
        if v not in terms.get_base_variables(prob)
    ]
    is_summation = name in ("enumeration", "elimination")
    if is_summation and prob.given == terms.CERTAIN_EVENT and unused_variables:
        partition = (terms.create_conjunction(*map(VariableRef, unused_variables)),)
        reason = create_message("reason.marginalization", over=tuple(unused_variables))
        apply_rule(chain, prob, rules.rewrite_by_marginalization, partition, reason=reason)
    elif not method and _simplify_by_independence(chain.context, prob) != prob:
        return
    elif isinstance(event, And) and (name == "chain_rule" or prob.given == terms.CERTAIN_EVENT):
        apply_rule(chain, prob, rules.rewrite_by_chain_rule)
    elif isinstance(event, Or) and rules.rewrite_by_addition.apply_to(prob):
        apply_rule(chain, prob, rules.rewrite_by_addition)
    elif isinstance(event, Difference):
        apply_rule(chain, prob, rules.rewrite_by_difference)
    elif prob.given != terms.CERTAIN_EVENT:
        apply_rule(chain, prob, rules.rewrite_by_definition)
    elif isinstance(event, Not) or (isinstance(event, Is) and event.state == terms.FALSE):
        apply_rule(chain, prob, rules.rewrite_by_complement)


def _simplify_by_independence(context: DerivationContext, prob: Prob) -> Expr:
    prob = drop_independent_conditions(context, prob)
    parts = terms.get_conjuncts(prob.event)
    if are_independent(context, parts, prob.given):
        return terms.create_product(Prob(part, prob.given) for part in parts)
    return prob


def _apply_independence(chain: Chain) -> None:
    context = chain.context
    pairs = (
        (prob, _simplify_by_independence(context, prob))
        for prob in terms.find_subterms(chain.right, Prob)
    )
    theorems = [
        context.kernel.prove_by_independence(prob, simplified_prob)
        for prob, simplified_prob in pairs
        if simplified_prob != prob
    ]
    if theorems:
        chain.apply_equations(theorems, *describe_independence(context, theorems))
