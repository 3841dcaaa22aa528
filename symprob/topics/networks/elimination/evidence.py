"""The conditions of a query: those whose tables drop out, and a name for the others."""

import itertools

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Network
from symprob.core.terms import Do, Event, Is, Prob, Variable, VariableRef
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel import eliminations
from symprob.topics.networks.elimination.explainer import MAX_ARGUMENTS


def get_fixed_conditions(network: Network, given: Event) -> Event:
    """Return the interventions in `given`, and its evidence that has nothing hidden upstream."""
    conjuncts = terms.get_conjuncts(given)
    fixed: dict[Variable, Event] = {c.event.variable: c for c in conjuncts if isinstance(c, Do)}
    if terms.find_subterms(terms.create_conjunction(*fixed.values()), VariableRef):
        return terms.create_conjunction(*fixed.values())
    observed = {c.variable: c for c in conjuncts if isinstance(c, Is) and not c.variable.definition}
    for variable in network.graph.sort_topologically(observed):
        table = network.tables[variable]
        if len(table.heads) == 1 and all(parent in fixed for parent in table.parents):
            fixed.setdefault(variable, observed[variable])
    return terms.create_conjunction(*(part for part in conjuncts if part in fixed.values()))


def abbreviate_evidence(context: DerivationContext, prob: Prob) -> tuple[Prob, list[Step]]:
    """Return `prob` with a name for a long list of observations, and the step that defines it."""
    fixed_conditions = get_fixed_conditions(context.backend.get_network(), prob.given)
    evidence = eliminations.split_conditional(prob, fixed_conditions)[1].event
    if len(terms.to_assignment(evidence) or ()) <= MAX_ARGUMENTS:
        return prob, []
    variables = context.problem.variables.values()
    used_names = {name.casefold() for v in variables for name in (v.name, *v.states)}
    names = itertools.chain(["e", "obs"], map("e{}".format, itertools.count(1)))
    alias = Is(Variable(next(n for n in names if n not in used_names), definition=evidence))
    abbreviated = Prob(prob.event, terms.create_conjunction(fixed_conditions, alias))
    count = len(terms.get_conjuncts(evidence))
    reason = create_message("elimination.named", name=alias, count=count)
    return abbreviated, [Step(eliminations.prove_alias(prob, abbreviated), "let", reason)]
