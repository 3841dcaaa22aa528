"""Graph queries on a network: trails, related nodes, reordering and parameter counts."""

import math
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from symprob.backends.answer_types import Answer, NetworkStructure, VariableSet
from symprob.backends.tied_rows import count_distinct_rows
from symprob.core import problems, terms
from symprob.core.diagnostics import InputError
from symprob.core.problems.problem import create_parameter_node
from symprob.core.terms import Expr, Prob, Variable, VariableRef
lazy from symprob.backends.interface import Backend
lazy from symprob.backends.priors import list_table_parameters

MAX_TRAILS = 12  # maximum number listed in a solution
MAX_SEARCH_STEPS = 5_000  # iterations of `list_trails`


class Junction(Struct, frozen=True):
    """An interior node of a trail, where two edges meet."""

    node: Variable
    kind: Literal["chain", "fork", "collider"]
    observed: Variable | None  # the node if observed, else a collider's observed descendant

    @property
    def is_open(self) -> bool:
        return (self.kind == "collider") == (self.observed is not None)


class Trail(Struct, frozen=True):
    nodes: tuple[Variable, ...]
    is_forward: tuple[bool, ...]  # for each edge, whether it points along the trail
    junctions: tuple[Junction, ...]

    @property
    def is_open(self) -> bool:
        return all(junction.is_open for junction in self.junctions)


def answer_graph_query(
    backend: Backend, query: problems.DSeparation | problems.GraphQuery
) -> Answer:
    network = get_query_network(backend, query)
    graph = network.graph
    if isinstance(query, problems.DSeparation):
        return graph.is_d_separated(query.first, query.second, query.given)
    match query.kind:
        case "factorization":
            return build_factorization(graph)
        case "parameters":
            counts = count_free_parameters(network, backend.constraints)
            return terms.normalize_value(sum(counts.values()))
        case "reorder":
            return NetworkStructure(reorder_graph(graph, query.variables).parents)
    return VariableSet(find_related_nodes(graph, query))


def get_query_network(
    backend: Backend, query: problems.DSeparation | problems.GraphQuery
) -> problems.Network:
    """Return the network that `query` refers to. Raise `InputError` if `query` is invalid."""
    _reject_defined_nodes(backend.problem)
    query_variables = (
        query.variables if isinstance(query, problems.GraphQuery) else _get_query_variables(query)
    )
    # An inferred network determines the factorisation, but not the edge directions.
    if backend.network is None or (query_variables and not backend.problem.is_network):
        raise InputError(
            "this asks about a network, and the problem has none",
            "Add arrows such as A -> B, or the line: network",
        )
    network = backend.network
    if backend.problem.priors and query != problems.GraphQuery("parameters"):
        network = _add_parameter_nodes(backend.problem, network)
    seen = set()
    for variable in query_variables:
        if variable not in network.tables:
            hint = "Ask about names that have arrows or tables."
            raise InputError(f"{variable.name} is not a node of the network", hint)
        if variable in seen:
            raise InputError(f"{variable.name} is named twice here", "Name it once.")
        seen.add(variable)
    return network


def _reject_defined_nodes(problem: problems.Problem) -> None:
    """Raise `InputError` for a `let` node: the network has its parts in place of it."""
    for node in problem.graph.parents if problem.graph else ():
        if node.definition is not None:
            raise InputError(
                f"{node.name} is made by let, so it is not a node of the graph",
                f"Give it a table instead, as in P({node.name} | A, B) = 1 if A or B else 0.",
            )


def _add_parameter_nodes(problem: problems.Problem, network: problems.Network) -> problems.Network:
    """Return the graph of `network`, with each random parameter a parent of the nodes using it."""
    nodes = {prior.parameter: create_parameter_node(prior.parameter) for prior in problem.priors}
    parents: dict[Variable, tuple[Variable, ...]] = dict.fromkeys(nodes.values(), ())
    for variable, table in network.tables.items():
        used_parameters = list_table_parameters(problem, table)
        parents[variable] = (*network.graph.parents[variable], *(nodes[p] for p in used_parameters))
    return problems.Network.from_tables(
        problems.ExplicitTable(node, node_parents) for node, node_parents in parents.items()
    )


def _get_query_variables(query: problems.DSeparation) -> tuple[Variable, ...]:
    return query.first + query.second + query.given


# Trails


def build_trail(
    graph: problems.Graph, nodes: Sequence[Variable], given: Collection[Variable]
) -> Trail:
    is_forward = tuple(first in graph.parents[second] for first, second in pairwise(nodes))
    junctions = []
    directions = pairwise(is_forward)
    for node, (is_previous_forward, is_next_forward) in zip(nodes[1:-1], directions, strict=True):
        if is_previous_forward and not is_next_forward:
            descendants = graph.get_descendant_closure([node])
            observed = graph.sort_topologically(descendants.intersection(given))
            junction = Junction(node, "collider", observed[0] if observed else None)
        else:
            is_chain = is_previous_forward == is_next_forward
            observed_node = node if node in given else None
            junction = Junction(node, "chain" if is_chain else "fork", observed_node)
        junctions.append(junction)
    return Trail(tuple(nodes), is_forward, tuple(junctions))


def list_trails(graph: problems.Graph, query: problems.DSeparation) -> list[Trail] | None:
    """Return all trails between the sets of `query`, shortest first.

    A trail that re-enters either set is omitted: it is open only if a subtrail is open.
    Return None if `MAX_TRAILS` or `MAX_SEARCH_STEPS` is exceeded.
    """
    paths: list[tuple[Variable, ...]] = []
    queue: deque[tuple[Variable, ...]] = deque((node,) for node in query.first)
    for _ in range(MAX_SEARCH_STEPS):
        if len(paths) > MAX_TRAILS:
            break
        if not queue:
            return [build_trail(graph, nodes, query.given) for nodes in paths]
        path = queue.popleft()
        for node in graph.parents[path[-1]] + graph.children[path[-1]]:
            if node not in path and node not in query.first:
                (paths if node in query.second else queue).append((*path, node))
    return None


def find_open_trail(graph: problems.Graph, query: problems.DSeparation) -> Trail | None:
    """Return a shortest open trail between the two sets of `query`, or None."""
    for walk in _iter_open_walks(graph, query):
        if walk[0] in query.second:
            nodes = [walk[0]]
            while walk[1]:
                walk = walk[1]
                nodes.append(walk[0])
            return build_trail(graph, nodes[::-1], query.given)
    return None


def find_minimal_separator(
    graph: problems.Graph, query: problems.DSeparation
) -> tuple[Variable, ...]:
    """Return a minimal subset of `query.given` that d-separates the two sets of `query`.

    `query.given` itself must d-separate them.
    """
    # An observed node that is an ancestor of neither set is never needed.
    ancestors = graph.get_ancestor_closure(query.first + query.second)
    separator = graph.sort_topologically(ancestors & set(query.given))
    for node in separator[::-1]:
        reduced = [other for other in separator if other != node]
        if graph.is_d_separated(query.first, query.second, reduced):
            separator = reduced
    return tuple(separator)


type Walk = tuple[Variable, Walk | None]  # its last node, and the walk up to that node


def _iter_open_walks(graph: problems.Graph, query: problems.DSeparation) -> Iterator[Walk]:
    """Yield open walks breadth first, so that the first walk to a node repeats no node."""
    given, open_colliders = set(query.given), graph.get_ancestor_closure(query.given)
    queue: deque[tuple[Walk, bool]] = deque(((node, None), True) for node in query.first)
    visited = set()
    while queue:
        walk, from_child = queue.popleft()
        if (visit := (node := walk[0], from_child)) in visited:
            continue
        visited.add(visit)
        yield walk
        if node not in given:
            queue += [((child, walk), False) for child in graph.children[node]]
        if node not in given if from_child else node in open_colliders:
            queue += [((parent, walk), True) for parent in graph.parents[node]]


# Related nodes and orders


def find_related_nodes(graph: problems.Graph, query: problems.GraphQuery) -> tuple[Variable, ...]:
    nodes = query.variables
    parents = {parent for node in nodes for parent in graph.parents[node]}
    children = {child for node in nodes for child in graph.children[node]}
    descendants = graph.get_descendant_closure(nodes)
    members = {
        "parents": parents,
        "children": children,
        "neighbours": parents | children,
        "ancestors": graph.get_ancestor_closure(nodes),
        "descendants": descendants,
        "nondescendants": set(graph.parents) - descendants,
        "blanket": parents.union(children, *(graph.parents[child] for child in children)),
    }[query.kind]
    return tuple(graph.sort_topologically(members.difference(nodes)))


def reorder_graph(graph: problems.Graph, order: Sequence[Variable]) -> problems.Graph:
    """Return the minimal I-map of `graph` for `order`.

    The parents of a node are the predecessors that it depends on, given its other predecessors.
    """
    parents = {}
    for index, node in enumerate(order):
        reachable = graph.find_d_connected([node], order[:index])
        parents[node] = tuple(other for other in order[:index] if other in reachable)
    return problems.Graph(parents)


def build_table_term(heads: Iterable[Variable], parents: Iterable[Variable] = ()) -> Prob:
    """Return P(`heads` | `parents`) with all variables free."""
    return Prob(
        terms.create_conjunction(*map(VariableRef, heads)),
        terms.create_conjunction(*map(VariableRef, parents)),
    )


def build_factorization(graph: problems.Graph) -> Expr:
    return terms.create_product(
        build_table_term([node], graph.parents[node])
        for node in graph.sort_topologically(graph.parents)
    )


# Parameters


def list_distinct_tables(network: problems.Network) -> list[problems.Table]:
    nodes = network.graph.sort_topologically(network.tables)
    return list(dict.fromkeys(network.tables[node] for node in nodes))


def count_joint_states(variables: Iterable[Variable]) -> int:
    count = 1
    for variable in variables:
        if not variable.states:
            hint = f"Declare them: var {variable.name} in {{a, b}}."
            raise InputError(f"the states of {variable.name} are not known", hint)
        count *= len(variable.states)
    return count


def count_full_table_parameters(heads: Iterable[Variable], parents: Iterable[Variable] = ()) -> int:
    """Return the free parameters of a full table. Each row's last entry is determined."""
    return (count_joint_states(heads) - 1) * count_joint_states(parents)


def count_free_parameters(
    network: problems.Network, constraints: Iterable[problems.Fact] = ()
) -> dict[problems.Table, int]:
    """Return the free parameters of each table, given the independences among `constraints`."""
    counts = {table: count_table_parameters(table) for table in list_distinct_tables(network)}
    for table, row_count in count_distinct_rows(network, constraints).items():
        counts[table] = count_full_table_parameters(table.heads) * row_count
    return counts


def count_own_parameters(
    network: problems.Network, table: problems.Table, constraints: Iterable[problems.Fact]
) -> int:
    """Return what `count_free_parameters` does for `table`, though others may lack states."""
    row_count = count_distinct_rows(network, constraints).get(table)
    if row_count is None:
        return count_table_parameters(table)
    return count_full_table_parameters(table.heads) * row_count


def count_table_parameters(table: problems.Table) -> int:
    if isinstance(table, problems.NoisyOr):
        return len(table.probabilities) + (table.leak is not None)
    row_count = count_joint_states(table.parents)
    for row in table.wildcard_rows if isinstance(table, problems.ExplicitTable) else ():
        parent_states = zip(table.parents, row.states, strict=True)
        wildcard_parents = (parent for parent, state in parent_states if state is None)
        row_count -= math.prod(len(parent.states) for parent in wildcard_parents) - 1
    return count_full_table_parameters(table.heads) * row_count
