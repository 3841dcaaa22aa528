"""Selection of the next rule for a probability: the requested method, or the textbook default."""

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Method, Network
from symprob.core.terms import And, Event, Exclusive, Is, Not, Prob, Relation, Variable, VariableRef
from symprob.derivation import rules
from symprob.derivation.cases import is_impossible, list_partitions, simplify_event
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.laws import (
    apply_complement_rule,
    apply_rule,
    describe_independence,
    get_complement_probability,
)
from symprob.kernel import Theorem
from symprob.topics.networks.probability import backward, compound, forward
from symprob.topics.networks.probability.options import (
    DerivationOptions,
    OptionsByKey,
    get_state_partition,
)

MAX_EVENT_VARIABLES = 100  # per compound event


def apply_next_rule(chain: Chain, prob: Prob, options: DerivationOptions) -> OptionsByKey | None:
    """Append at least one step that rewrites `prob`, the entire right side of `chain`.

    Return the options for the intermediate quantities that the steps introduce, or None if
    the steps would be too long.
    """
    context, network = chain.context, chain.context.backend.get_network()
    event_variables = terms.get_base_variables(prob.event)
    has_many_variables = len(event_variables) > MAX_EVENT_VARIABLES
    if has_many_variables and not terms.get_literals_by_variable(prob.event):
        return None
    if not terms.get_free_variables(prob) and _try_event_algebra(chain, prob):
        return {}
    if options.method:
        options_by_key = apply_requested_method(chain, prob, options.method)
        if options_by_key is not None:
            return options_by_key
    if not (options.use_joint or terms.get_free_variables(prob)) and (
        (context.citations and _try_earlier_results(chain, network, prob))
        or _try_stated_cases(chain, prob)
    ):
        return {}
    theorem = (
        None if options.use_joint else forward.simplify_without_summing(context, network, prob)
    )
    if theorem:
        chain.apply_equations([theorem], *describe_independence(context, [theorem]))
        return {}
    observed, hidden = terms.get_literals_by_variable(prob.given), None
    if observed is not None:
        hidden = forward.find_hidden_ancestors(network, event_variables, observed)
    if hidden is None or (options.use_joint and prob.given != terms.CERTAIN_EVENT):
        return backward.apply_backward_rule(chain, prob, options)
    if terms.get_literals_by_variable(prob.event):
        return {} if forward.apply_forward_rule(chain, prob, hidden, options) else None
    if terms.get_free_variables(prob):
        return None
    if len(event_variables) > 1 and (cause := forward.find_common_cause(context, network, prob)):
        forward.apply_total_probability(chain, prob, cause)
        return {}
    return {} if compound.decompose_event(chain, prob) else None


def apply_requested_method(chain: Chain, prob: Prob, method: Method) -> OptionsByKey | None:
    """Append the first step of `method` to `chain`.

    Return the options for its intermediate quantities, or None if `method` is not a single rule
    that applies to `prob`.
    """
    if method.name == "bayes" and prob.given != terms.CERTAIN_EVENT:
        options_by_key = backward.apply_bayes_rule(chain, prob, prob.given)
        if network := chain.context.backend.network:
            ancestors = network.graph.get_ancestor_closure(terms.get_base_variables(prob.given))
            # Bayes' rule would recurse forever if the hypothesis is no ancestor of the evidence.
            if ancestors.isdisjoint(terms.get_base_variables(prob.event)):
                likelihood_key = terms.get_canonical_key(Prob(prob.given, prob.event))
                return {likelihood_key: DerivationOptions(Method("definition"))}
        return options_by_key
    if method.name == "definition" and prob.given != terms.CERTAIN_EVENT:
        return backward.apply_definition(chain, prob, DerivationOptions())
    if method.name == "chain_rule" and _is_in_joint_table(chain.context, prob):
        apply_rule(chain, prob, rules.rewrite_by_chain_rule)
        return {}
    if method.name != "total_probability":
        return None
    case_events = method.over or _choose_default_cases(chain.context, prob)
    bound_variables = {
        *(terms.get_literals_by_variable(prob.given) or ()),
        *terms.get_free_variables(prob),
    }
    if not case_events or not bound_variables.isdisjoint(
        terms.get_base_variables(And(case_events))
    ):
        return None
    partition, assumptions = _resolve_partition(chain.context, prob, case_events)
    right = rules.rewrite_by_total_probability.apply_to(prob, partition)
    assert right is not None
    theorem = chain.context.kernel.prove_law(prob, right, assumptions)
    chain.apply_equations(
        [theorem], "total_probability", create_message("reason.total", over=case_events)
    )
    return {}


def _try_earlier_results(chain: Chain, network: Network, prob: Prob) -> bool:
    """Rewrite `prob` using an earlier result, and return whether one applied.

    The result is either the complement of `prob` or the posterior of its only parent.
    """
    context = chain.context
    if context.has_result(get_complement_probability(prob)):
        apply_complement_rule(chain, prob)
        return True
    targets = terms.get_literals_by_variable(prob.event) or {}
    causes = {parent for target in targets for parent in network.graph.parents[target]}
    if (
        len(causes) != 1
        or prob.given == terms.CERTAIN_EVENT
        or (cause := causes.pop()) in terms.get_base_variables(prob)
    ):
        return False
    is_independent = context.backend.is_independent(prob.event, prob.given, VariableRef(cause))
    if (
        is_independent
        and context.has_distribution(cause, prob.given)
        and forward.is_defined_for_all_states(context, prob, cause)
    ):
        forward.apply_total_probability(chain, prob, cause)
        return True
    return False


def _try_stated_cases(chain: Chain, prob: Prob) -> bool:
    """Apply total probability over a `let` variable if `prob` is given in each of its states.

    Return whether a step was added.
    """
    get_stated_value = chain.context.backend.get_stated_value
    for variable in chain.context.problem.variables.values():
        if variable.definition and variable.states and prob.given == terms.CERTAIN_EVENT:
            cases = terms.get_outcomes(variable)
            if all(get_stated_value(Prob(prob.event, case)) is not None for case in cases):
                forward.apply_total_probability(chain, prob, variable)
                return True
    return False


def _is_in_joint_table(context: DerivationContext, prob: Prob) -> bool:
    network, parts = context.backend.network, terms.get_literals_by_variable(prob.event) or {}
    tables = {network.tables[variable] for variable in parts} if network else set()
    return len(tables) == 1 < len(parts) and prob.given == terms.CERTAIN_EVENT


def _resolve_partition(
    context: DerivationContext, prob: Prob, case_events: tuple[Event, ...]
) -> tuple[rules.Partition, list[Theorem]]:
    """Return the partition for `case_events`, and the fact that proves it is one, if needed."""
    members = {Is(e.variable) if isinstance(e, VariableRef) else e for e in case_events}
    for fact in context.problem.facts:
        claim = fact.claim
        if isinstance(claim, Exclusive) and claim.partition and set(claim.members) == members:
            return claim.members, [context.kernel.prove_fact(claim)]
    if len(case_events) == 1 and isinstance(case_events[0], VariableRef):
        return get_state_partition(context, case_events[0].variable, prob), []
    if all(isinstance(event, VariableRef) for event in case_events):
        return (terms.create_conjunction(*case_events),), []
    if len(case_events) == 1:
        return (case_events[0], terms.negate_event(case_events[0])), []
    return case_events, []


def _choose_default_cases(context: DerivationContext, prob: Prob) -> tuple[Event, ...]:
    network, prob_variables = context.backend.network, terms.get_base_variables(prob)
    for members in list_partitions(context.problem) if network is None else ():
        if {*prob_variables}.isdisjoint(terms.get_base_variables(And(members))):
            return members
    unused_parents: list[Variable] = []
    if network is not None:
        unused_parents = [
            parent
            for variable in terms.get_base_variables(prob.event)
            for parent in network.graph.parents[variable]
            if parent not in prob_variables
        ]
    unused_variables = [
        variable
        for variable in context.problem.variables.values()
        if variable not in prob_variables and not variable.definition
    ]
    unused_variables = [v for v in unused_variables if network is None or v in network.tables]
    return tuple(map(VariableRef, dict.fromkeys(unused_parents or unused_variables[:1])))


def _try_event_algebra(chain: Chain, prob: Prob) -> bool:
    """Evaluate or simplify `prob` by event algebra; return whether a step was added."""
    prove_law = chain.context.kernel.prove_law
    defined_variables = tuple(v for v in terms.get_variables(prob) if v.definition)
    if defined_variables and all(variable.is_event for variable in defined_variables):
        theorem = prove_law(prob, terms.expand_definitions(prob))
        chain.apply_equations(
            [theorem], "let", create_message("reason.let", names=defined_variables)
        )
        return True
    joint_event = And((prob.event, prob.given))
    literals = terms.get_literals_by_variable(joint_event) or ()
    if len(terms.get_conjuncts(joint_event)) == len(literals):
        return False
    key_suffix = "_given" * (prob.given != terms.CERTAIN_EVENT)
    if is_impossible(joint_event):
        reason = create_message(f"reason.impossible{key_suffix}")
        chain.apply_equations([prove_law(prob, terms.ZERO)], "impossible", reason)
    elif is_impossible(And((prob.given, Not(prob.event)))):
        reason = create_message(f"reason.certain{key_suffix}")
        chain.apply_equations([prove_law(prob, terms.ONE)], "certain", reason)
    elif (simplified_prob := _simplify_prob(prob)) != prob:
        reason = create_message("reason.simplified")
        chain.apply_equations([prove_law(prob, simplified_prob)], "event_algebra", reason)
    else:
        return False
    return True


def _simplify_prob(prob: Prob) -> Prob:
    event, given = simplify_event(prob.event), simplify_event(prob.given)
    observed_states = terms.to_assignment(given) or {}
    has_observed_variable = not observed_states.keys().isdisjoint(terms.get_variables(event))
    if has_observed_variable and not terms.find_subterms(terms.expand_definitions(event), Relation):
        event = terms.restrict_event(event, observed_states)
    return prob if terms.IMPOSSIBLE_EVENT in (event, given) else Prob(event, given)
