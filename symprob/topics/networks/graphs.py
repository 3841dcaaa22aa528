"""Steps for d-separation, factorization, parameter count, reordering and family queries."""

from fractions import Fraction

from symprob.backends import structure
from symprob.backends.answer_types import NetworkStructure, VariableSet
from symprob.core.messages import Message, create_message
from symprob.core.problems import DSeparation, Graph, GraphQuery, Question
from symprob.core.problems.questions import GraphKind
from symprob.core.terms import create_product
from symprob.derivation import rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution, Step
from symprob.kernel.formatting import MAX_NAMES, MAX_ROWS
from symprob.kernel.graphs import GraphKernel, create_independence_claim

MAX_DISPLAYED_SAVINGS = 6
COMPONENT_KINDS: dict[GraphKind, tuple[GraphKind, ...]] = {
    "neighbours": ("parents", "children"),
    "blanket": ("parents", "children"),
    "nondescendants": ("descendants",),
}


def explain_graph_query(context: DerivationContext, question: Question) -> Solution:
    query = question.query
    assert isinstance(query, DSeparation | GraphQuery)
    kernel = GraphKernel(context.backend, query)
    answer = structure.answer_graph_query(context.backend, query)
    remarks: tuple[Message, ...] = ()
    if isinstance(query, DSeparation):
        steps = _explain_separation(kernel, query, bool(answer))
    elif isinstance(answer, VariableSet):
        steps = _explain_family(kernel, query, answer)
    elif isinstance(answer, NetworkStructure):
        steps = _explain_reordering(kernel, Graph(answer.parents))
        if len(answer.parents) > MAX_ROWS:
            remarks = (create_message("reorder.left_out", count=len(answer.parents) - MAX_ROWS),)
    elif isinstance(answer, Fraction):
        steps = _explain_parameter_count(kernel, int(answer))
    else:
        steps = _explain_factorization(context, kernel)
    return Solution(question, "solved", answer, tuple(steps), remarks=remarks)


def _explain_separation(kernel: GraphKernel, query: DSeparation, is_separated: bool) -> list[Step]:
    graph = kernel.graph
    trails = structure.list_trails(graph, query)
    if trails is None and (example_trail := structure.find_open_trail(graph, query)):
        trails = [example_trail]
    if trails is None:
        theorems = [
            kernel.prove_blocking_set(query, structure.find_minimal_separator(graph, query))
        ]
    else:
        theorems = [kernel.prove_trail(trail.nodes, query.given, trail.is_open) for trail in trails]
    reason = create_message("graph.no_trail") if trails == [] else None
    verdict = Step(kernel.prove_d_separation(query, is_separated), "d_separation", reason)
    return [*(Step(theorem, "trail") for theorem in theorems), verdict]


def _explain_family(kernel: GraphKernel, query: GraphQuery, answer: VariableSet) -> list[Step]:
    subqueries = [GraphQuery(kind, query.variables) for kind in COMPONENT_KINDS.get(query.kind, ())]
    theorems = [
        kernel.prove_related_nodes(subquery, structure.find_related_nodes(kernel.graph, subquery))
        for subquery in subqueries
    ]
    if query.kind == "blanket":
        theorems.append(kernel.prove_co_parents(query.variables))
    theorems.append(kernel.prove_related_nodes(query, answer.variables))
    return [Step(theorem, "graph") for theorem in theorems]


def _explain_reordering(kernel: GraphKernel, reordered_graph: Graph) -> list[Step]:
    order = list(reordered_graph.parents)
    steps: list[Step] = []
    for index, node in enumerate(order[:MAX_ROWS]):
        previous, parents = steps[-1].theorem if steps else None, reordered_graph.parents[node]
        theorem = kernel.prove_minimal_parents(node, order[:index], parents, previous)
        steps.append(Step(theorem, "independence"))
    if all(variable.states for variable in kernel.graph.parents):
        steps.append(Step(kernel.prove_reordered_parameter_count(reordered_graph), "parameters"))
    return steps


def _explain_parameter_count(kernel: GraphKernel, parameter_count: int) -> list[Step]:
    compact_tables = [
        table
        for table, free_parameter_count in kernel.parameter_counts.items()
        if free_parameter_count < structure.count_full_table_parameters(table.heads, table.parents)
    ]
    savings = map(kernel.prove_parameter_reduction, compact_tables[:MAX_DISPLAYED_SAVINGS])
    theorems = [
        kernel.prove_parameter_count(parameter_count),
        *savings,
        kernel.prove_joint_parameter_count(),
    ]
    return [Step(theorem, "parameters") for theorem in theorems]


def _explain_factorization(context: DerivationContext, kernel: GraphKernel) -> list[Step]:
    """Return the full chain rule, then one step for each factor that drops conditions."""
    graph = kernel.graph
    order = graph.sort_topologically(graph.parents)
    if len(order) > MAX_NAMES or context.problem.priors:  # a parameter's factor is a density
        return [
            Step(
                kernel.prove_factorization(),
                "chain_rule",
                create_message("reason.network_chain_rule"),
            )
        ]
    joint = structure.build_table_term(order)
    factors = [structure.build_table_term([node], order[:i]) for i, node in enumerate(order)]
    chain = Chain.from_term(context, joint)
    law = context.kernel.prove_by_independence(joint, create_product(factors))
    chain.apply_equations([law], "chain_rule", rules.rewrite_by_chain_rule.title)
    for index, (node, factor) in enumerate(zip(order, factors, strict=True)):
        parents = graph.parents[node]
        if dropped_conditions := [other for other in order[:index] if other not in parents]:
            reduced_factor = structure.build_table_term([node], parents)
            theorem = context.kernel.prove_by_independence(factor, reduced_factor)
            claim = create_independence_claim([node], dropped_conditions, parents)
            reason = create_message("reason.independent", claims=claim)
            chain.apply_equations([theorem], "independence", reason)
    return chain.steps
