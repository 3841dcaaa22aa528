"""The probability that noisy-OR effects are all absent, without a sum over their causes."""

from collections.abc import Collection

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.problems import Graph, NoisyOr
from symprob.core.terms import FALSE, ONE, TRUE, Expr, Is, Prob, Variable
from symprob.kernel.side_conditions import require_no_priors
from symprob.kernel.theorem import Theorem, UnsoundClaimError, require, require_side_condition


def has_independent_causes(
    graph: Graph, effects: Collection[Variable], given: Collection[Variable]
) -> bool:
    """Return whether `given` d-separates the other causes of `effects`, and neither follows one."""
    causes = {cause for effect in effects for cause in graph.parents[effect]}
    unobserved_causes = causes.difference(given)
    return graph.get_descendant_closure(effects).isdisjoint([*given, *causes]) and all(
        graph.find_d_connected([cause], given) & unobserved_causes == {cause}
        for cause in unobserved_causes
    )


def prove_effects_absent(backend: Backend, prob: Prob) -> Theorem:
    """Prove that `prob` is a product with one factor for each leak and independent cause.

    An effect is absent when its leak is inactive and each cause is absent or inhibited.
    """
    network = backend.network
    effects, given = terms.to_assignment(prob.event), terms.to_assignment(prob.given)
    if network is None or not effects or given is None:
        raise UnsoundClaimError("`prob` requires a network, and events that are assignments")
    require(network.tables.keys() >= {*effects, *given}, "a variable of `prob` is not a node")
    require_no_priors(backend)
    graph = network.graph
    tables = [table for v in effects if isinstance(table := network.tables[v], NoisyOr)]
    are_absent = len(tables) == len(effects) and set(effects.values()) == {FALSE}
    require(are_absent, "`prob.event` must set only noisy-OR nodes, all to false")
    strengths_by_cause: dict[Variable, list[Expr]] = {}
    for table in tables:
        for cause, strength in zip(table.parents, table.probabilities, strict=True):
            strengths_by_cause.setdefault(cause, []).append(strength)
    are_independent = has_independent_causes(graph, effects, given)
    require(are_independent, "the causes are dependent given `prob.given`, or follow an effect")
    unobserved_causes = {cause for cause in strengths_by_cause if cause not in given}
    d_connected = {cause: graph.find_d_connected([cause], given) for cause in unobserved_causes}
    # In this case the formula reads only tables.
    observes_only_causes = given.keys() <= strengths_by_cause.keys() and not unobserved_causes
    require_side_condition(
        observes_only_causes or backend.is_possible(prob.given), "`prob.given` has probability 0"
    )

    factors = [terms.create_subtraction(ONE, t.leak) for t in tables if t.leak is not None]
    for cause, strengths in strengths_by_cause.items():
        failure_probabilities = [terms.create_subtraction(ONE, strength) for strength in strengths]
        if cause in unobserved_causes:
            relevant_evidence = {v: state for v, state in given.items() if v in d_connected[cause]}
            cause_probability = Prob(Is(cause), terms.to_event(relevant_evidence))
            activation = strengths[0]
            if len(strengths) > 1:
                activation = terms.create_subtraction(
                    ONE, terms.create_product(failure_probabilities)
                )
            success = terms.create_product([activation, cause_probability])
            factors.append(terms.create_subtraction(ONE, success))
        elif given[cause] == TRUE:
            factors += failure_probabilities
    claim = terms.create_equation(prob, terms.create_product(factors))
    return Theorem(claim, "noisy_or", context=backend.context)
