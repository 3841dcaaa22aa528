"""Probabilities conditioned on descendants: Bayes' rule, or a ratio of joint probabilities."""

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Method, Network
from symprob.core.terms import CERTAIN_EVENT, Div, Event, Implies, Prob, Variable, VariableRef
from symprob.derivation import rules
from symprob.derivation.cases import list_partitions, simplify_event
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.laws import apply_rule
from symprob.topics.networks.probability.forward import (
    find_common_cause,
    find_hidden_ancestors,
    find_hidden_causes,
    is_defined_for_all_states,
)
from symprob.topics.networks.probability.options import (
    DerivationOptions,
    OptionsByKey,
    get_state_partition,
)

MAX_HYPOTHESES = 50  # each is derived separately


def apply_backward_rule(
    chain: Chain, prob: Prob, options: DerivationOptions
) -> OptionsByKey | None:
    """Append Bayes' rule or the definition. Return None if there are too many hypotheses."""
    network, cause = chain.context.backend.get_network(), get_hypothesis(prob)
    has_own_table = cause is not None and len(network.tables[cause].heads) == 1
    if cause and has_own_table and len(cause.states) > MAX_HYPOTHESES and not options.use_joint:
        return None
    evidence = None if options.use_joint else _select_bayes_evidence(chain, network, prob)
    if evidence is None:
        return apply_definition(chain, prob, options)
    return apply_bayes_rule(chain, prob, evidence)


def apply_bayes_rule(chain: Chain, prob: Prob, evidence: Event) -> OptionsByKey:
    right = rules.expand_bayes(prob, evidence)
    chain.apply_equations(
        [chain.context.kernel.prove_law(prob, right)], "bayes", rules.rewrite_by_bayes.title
    )
    assert isinstance(right, Div) and isinstance(right.denominator, Prob)
    cause = get_hypothesis(prob)
    if cause is None or not is_defined_for_all_states(chain.context, right.denominator, cause):
        return {}
    network = chain.context.backend.network
    if network and len(network.tables[cause].heads) > 1:  # a joint table gives it more directly
        return {}
    stated = (p for p in list_partitions(chain.context.problem) if prob.event in p and not network)
    options = DerivationOptions(Method("total_probability", next(stated, (VariableRef(cause),))))
    return {terms.get_canonical_key(right.denominator): options}


def apply_definition(chain: Chain, prob: Prob, options: DerivationOptions) -> OptionsByKey:
    context, network = chain.context, chain.context.backend.network
    if not terms.get_literals_by_variable(terms.create_conjunction(prob.event, prob.given)):
        _apply_compound_definition(chain, prob)
        return {}
    apply_rule(chain, prob, rules.rewrite_by_definition)
    evidence, cause = Prob(prob.given), get_hypothesis(prob)
    if context.has_result(evidence) and not options.use_joint:
        return {}
    if network and cause and len(network.tables[cause].heads) == 1:
        observed = terms.get_base_variables(prob.given)
        if not options.use_joint and cause not in network.graph.get_ancestor_closure(observed):
            return {}  # a prediction: the evidence is shorter to derive separately
        # The evidence is the sum of its joints with each hypothesis; one of them is the numerator.
        reason = create_message("reason.marginalization", over=cause)
        partition = get_state_partition(context, cause, prob)
        apply_rule(chain, evidence, rules.rewrite_by_marginalization, partition, reason=reason)
    joint_options = DerivationOptions(options.method if options.use_joint else None, use_joint=True)
    return {
        terms.get_canonical_key(inner_prob): joint_options
        for term in (chain.right, terms.expand_sums(chain.right))
        for inner_prob in terms.find_subterms(term, Prob)
    }


def _apply_compound_definition(chain: Chain, prob: Prob) -> None:
    """Apply the definition of conditional probability to the compound `prob`.

    Observed causes C remain conditions: P(A | B, C) -> P(A, B | C) / P(B | C).
    """
    prove_law, network = chain.context.kernel.prove_law, chain.context.backend.network
    causes = {
        variable: literal
        for part in terms.get_conjuncts(prob.given)
        for variable, literal in (terms.get_literals_by_variable(part) or {}).items()
    }
    evidence = terms.create_conjunction(
        *(part for part in terms.get_conjuncts(prob.given) if part not in causes.values())
    )
    effects = terms.get_base_variables(terms.create_conjunction(prob.event, evidence))
    if (
        evidence == CERTAIN_EVENT
        or not network
        or find_hidden_ancestors(network, effects, causes) is None
    ):
        causes, evidence = {}, prob.given
    remaining_conditions = terms.create_conjunction(*causes.values())
    joint_prob = Prob(terms.create_conjunction(prob.event, evidence), remaining_conditions)
    ratio = Div(joint_prob, Prob(evidence, remaining_conditions))
    chain.apply_equations([prove_law(prob, ratio)], "definition", rules.rewrite_by_definition.title)
    if terms.get_free_variables(joint_prob):
        return
    simplified_event = simplify_event(joint_prob.event)
    if simplified_event == joint_prob.event:
        return
    reason = create_message("reason.simplified")
    for subset, superset in ((prob.event, evidence), (evidence, prob.event)):
        if terms.get_canonical_key(simplified_event) == terms.get_canonical_key(subset):
            reason = create_message("reason.since", claim=Implies(subset, superset))
    theorem = prove_law(joint_prob, Prob(simplified_event, remaining_conditions))
    chain.apply_equations([theorem], "event_algebra", reason)


def get_hypothesis(prob: Prob) -> Variable | None:
    """Return the only variable of `prob.event` if it is not in `prob.given`, else None."""
    targets = list(terms.get_literals_by_variable(prob.event) or ())
    if len(targets) == 1 and targets[0] not in terms.get_base_variables(prob.given):
        return targets[0]
    return None


def _select_bayes_evidence(chain: Chain, network: Network, prob: Prob) -> Event | None:
    """Return the downstream evidence in `prob` if its likelihood and prior are short to derive."""
    observed, cause = terms.get_literals_by_variable(prob.given), get_hypothesis(prob)
    if cause is None or len(network.tables[cause].heads) > 1:
        return None
    if not observed:
        is_sole_cause = find_common_cause(chain.context, network, Prob(prob.given)) == cause
        return prob.given if is_sole_cause and not terms.get_free_variables(prob) else None
    get_ancestors = network.graph.get_ancestor_closure
    evidence = terms.create_conjunction(
        *(literal for v, literal in observed.items() if not get_ancestors([v]) <= observed.keys())
    )
    evidence_parts = terms.get_conjuncts(evidence)
    other_conditions = terms.create_conjunction(
        *(part for part in terms.get_conjuncts(prob.given) if part not in evidence_parts)
    )
    likelihood = Prob(evidence, terms.create_conjunction(prob.event, other_conditions))
    prior = Prob(prob.event, other_conditions)
    hidden = find_hidden_causes(network, likelihood), find_hidden_causes(network, prior)
    if hidden[0] is None or hidden[1] is None or len(hidden[0]) + len(hidden[1]) > 1:
        return _find_latest_evidence(chain.context, network, prob, cause)
    denominator = Prob(evidence, other_conditions)
    return evidence if is_defined_for_all_states(chain.context, denominator, cause) else None


def _find_latest_evidence(
    context: DerivationContext, network: Network, prob: Prob, cause: Variable
) -> Event | None:
    """Return the observation in `prob` that updates a known posterior of `cause`, or None.

    This is the update step of filtering.
    """
    for evidence, other_conditions in rules.iter_evidence_splits(prob):
        if (
            context.has_distribution(cause, other_conditions)
            and find_hidden_causes(network, Prob(evidence, VariableRef(cause))) == []
            and context.backend.is_independent(evidence, other_conditions, VariableRef(cause))
            and is_defined_for_all_states(context, Prob(evidence, other_conditions), cause)
        ):
            return evidence
    return None
