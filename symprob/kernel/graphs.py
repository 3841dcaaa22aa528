"""Theorems about a network's graph, each verified against its edges and stated as a message."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise

from symprob.backends import structure
from symprob.backends.answer_types import NetworkStructure, VariableSet
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import DisplayTable, create_message
from symprob.core.problems import DSeparation, Graph, GraphQuery, NoisyOr, Table
from symprob.core.terms import ONE, Independent, Variable, VariableRef
from symprob.kernel.formatting import can_list_all, graphs, truncate_list, truncate_rows
from symprob.kernel.theorem import QueryResult, Theorem, UnsoundClaimError, require


def create_independence_claim(
    first: Sequence[Variable], second: Sequence[Variable], given: Sequence[Variable]
) -> Independent:
    first_event, second_event, condition = (
        terms.create_conjunction(*map(VariableRef, side)) for side in (first, second, given)
    )
    return Independent((first_event, second_event), condition)


class GraphKernel:
    """The prover of claims about one network's graph. Its methods raise `UnsoundClaimError`."""

    def __init__(self, backend: Backend, query: DSeparation | GraphQuery | None = None) -> None:
        """Use the network that `query` is about, which may have a node for each parameter."""
        network = structure.get_query_network(backend, query) if query else backend.network
        if network is None:
            raise UnsoundClaimError("`backend` has no network")
        self.network, self.graph, self.constraints = network, network.graph, backend.constraints
        self.context = backend.context

    @cached_property
    def parameter_counts(self) -> dict[Table, int]:
        return structure.count_free_parameters(self.network, self.constraints)

    def prove_trail(
        self, nodes: Sequence[Variable], given: Collection[Variable], is_open: bool
    ) -> Theorem:
        """Prove that `nodes` form a trail that is open or blocked, and cite its junctions."""
        parents = self.graph.parents
        are_adjacent = all(a in parents[b] or b in parents[a] for a, b in pairwise(nodes))
        is_trail = are_adjacent and len(set(nodes)) == len(nodes) > 1
        require(is_trail, "`nodes` must be two or more distinct, adjacent nodes")
        has_observed_endpoint = nodes[0] in given or nodes[-1] in given
        require(not has_observed_endpoint, "an endpoint of `nodes` is in `given`")
        trail = structure.build_trail(self.graph, nodes, given)
        require(trail.is_open == is_open, f"`is_open` is {is_open}, which the junctions contradict")
        key = "graph.open" if is_open else "graph.blocked"
        message = create_message(key, **graphs.describe_trail(self.graph, trail))
        return Theorem(message, "trail", context=self.context)

    def prove_blocking_set(self, query: DSeparation, blockers: Sequence[Variable]) -> Theorem:
        """Prove that `blockers`, a subset of `query.given`, block every trail."""
        require(set(blockers) <= set(query.given), "`blockers` is not a subset of `query.given`")
        for given in (blockers, query.given):
            is_separated = self.graph.is_d_separated(query.first, query.second, given)
            require(is_separated, "`blockers` or `query.given` leaves a trail open")
        key = "graph.blocking_set" if blockers else "graph.colliders_block"
        message = create_message(key, nodes=truncate_list(blockers))
        return Theorem(message, "trail", context=self.context)

    def prove_d_separation(self, query: DSeparation, expected: bool) -> Theorem:
        is_separated = self.graph.is_d_separated(query.first, query.second, query.given)
        require(is_separated == expected, f"d-separation is {is_separated}, expected {expected}")
        claim = create_independence_claim(query.first, query.second, query.given)
        return Theorem(
            create_message("graph.separated" if expected else "graph.connected", claim=claim),
            "d_separation",
            result=QueryResult(query, expected),
            context=self.context,
        )

    def prove_related_nodes(self, query: GraphQuery, members: Collection[Variable]) -> Theorem:
        related_nodes = structure.find_related_nodes(self.graph, query)
        require(set(related_nodes) == set(members), f"`members` is not the {query.kind!r} set")
        formatted_nodes = truncate_list(graphs.format_relatives(self.graph, query, related_nodes))
        return Theorem(
            create_message(f"family.{query.kind}", of=query.variables, members=formatted_nodes),
            "graph",
            result=QueryResult(query, VariableSet(tuple(members))),
            context=self.context,
        )

    def prove_co_parents(self, nodes: Sequence[Variable]) -> Theorem:
        children = structure.find_related_nodes(self.graph, GraphQuery("children", tuple(nodes)))
        all_parents = {parent for child in children for parent in self.graph.parents[child]}
        co_parents = self.graph.sort_topologically(all_parents.difference(nodes))
        message = create_message("family.other_parents", members=truncate_list(co_parents))
        return Theorem(message, "graph", context=self.context)

    def prove_minimal_parents(
        self,
        node: Variable,
        predecessors: Sequence[Variable],
        parents: Sequence[Variable],
        previous: Theorem | None = None,
    ) -> Theorem:
        """Prove that `parents` is the minimal parent set of `node` among `predecessors`.

        If `previous` is this theorem for the last predecessor, the result is the graph so far.
        """
        connected_nodes = self.graph.find_d_connected([node], predecessors)
        required_parents = connected_nodes.intersection(predecessors)
        is_minimal = node not in predecessors and required_parents == set(parents)
        require(is_minimal, f"`parents` is not the minimal parent set of {node.name!r}")
        dropped_nodes = [variable for variable in predecessors if variable not in required_parents]
        if not dropped_nodes:
            reason = create_message("reorder.all_needed" if predecessors else "reorder.first")
        elif not can_list_all(predecessors):
            reason = create_message("reorder.others_dropped")
        else:
            claim = create_independence_claim([node], dropped_nodes, parents)
            reason = create_message("reorder.dropped", claim=claim)
        key = "reorder.parents" if parents else "reorder.root"
        prefix = previous.result.answer if previous and previous.result else NetworkStructure({})
        result = None
        if isinstance(prefix, NetworkStructure) and list(prefix.parents) == list(predecessors):
            answer = NetworkStructure({**prefix.parents, node: tuple(parents)})
            result = QueryResult(GraphQuery("reorder", (*predecessors, node)), answer)
        return Theorem(
            create_message(key, node=node, parents=truncate_list(parents), why=reason),
            "independence",
            result=result,
            previous=previous,
            context=self.context,
        )

    def prove_factorization(self) -> Theorem:
        """Prove the factorization as a table, for a network that is too large for one line."""
        nodes = self.graph.sort_topologically(self.graph.parents)
        result = QueryResult(GraphQuery("factorization"), structure.build_factorization(self.graph))
        rows = [(v, structure.build_table_term([v], self.graph.parents[v])) for v in nodes]
        header = create_message("graph.node"), create_message("graph.factor")
        message = create_message("graph.factors", count=len(nodes))
        table = DisplayTable(header, truncate_rows(rows))
        return Theorem(message, "chain_rule", result=result, context=self.context, table=table)

    def prove_parameter_count(self, count: int) -> Theorem:
        """Prove that the network has `count` free parameters, with a row for each table."""
        counts = list(self.parameter_counts.values())
        require(sum(counts) == count, f"`count` is {count}, which is not the sum over the tables")
        rows = [graphs.format_parameter_row(*item) for item in self.parameter_counts.items()]
        header = tuple(
            map(create_message, ("parameters.table", "parameters.why", "parameters.free"))
        )
        return Theorem(
            create_message("parameters.total", sum=graphs.format_sum(counts)),
            "parameters",
            result=QueryResult(GraphQuery("parameters"), Fraction(count)),
            context=self.context,
            table=DisplayTable(header, truncate_rows(rows)),
        )

    def prove_parameter_reduction(self, table: Table) -> Theorem:
        """Prove that `table` (noisy-OR, `*` or tied rows) has fewer parameters than a full one."""
        require(table in self.network.tables.values(), "`table` is not in the network")
        free_count = self.parameter_counts[table]
        full_count = structure.count_full_table_parameters(table.heads, table.parents)
        require(
            free_count < full_count, f"`table` has {free_count} of {full_count} parameters free"
        )
        key = "parameters.noisy_or_saves" if isinstance(table, NoisyOr) else "parameters.star_saves"
        if free_count < structure.count_table_parameters(table):
            key = "parameters.tied_saves"
        sizes = {
            "free": terms.to_expr(free_count),
            "full": terms.to_expr(full_count),
            "saved": terms.to_expr(full_count - free_count),
        }
        message = create_message(key, node=table.heads, **sizes)
        return Theorem(message, "parameters", context=self.context)

    def prove_joint_parameter_count(self) -> Theorem:
        """Prove the number of free parameters of the joint distribution as one table."""
        sizes = [len(variable.states) for variable in self.graph.parents]
        powers = (graphs.format_power(size, sizes.count(size)) for size in sorted(set(sizes)))
        count = terms.create_subtraction(terms.create_product(powers), ONE)
        equation = terms.create_equation(count, terms.to_expr(terms.evaluate_expr(count)))
        message = create_message("parameters.joint", count=equation)
        return Theorem(message, "parameters", context=self.context)

    def prove_reordered_parameter_count(self, graph: Graph) -> Theorem:
        """Prove the parameter count of `graph` with full tables, compared with this network's."""
        counts = [
            structure.count_full_table_parameters([v], parents)
            for v, parents in graph.parents.items()
        ]
        total = graphs.format_sum(counts)
        if len(graph.parents) < len(self.graph.parents):
            message = create_message("reorder.count", sum=total)
        else:
            # The count of the graph alone, without the constraints.
            original_count = sum(structure.count_free_parameters(self.network).values())
            message = create_message(
                "reorder.compared", sum=total, own=terms.to_expr(original_count)
            )
        return Theorem(message, "parameters", context=self.context)

    def prove_removed_edges(self, nodes: Sequence[Variable]) -> Theorem:
        """Prove which edges an intervention on `nodes` removes, and which remain."""
        edges = [(p, node) for node, parents in self.graph.parents.items() for p in parents]
        removed = [graphs.format_trail(self.graph, edge) for edge in edges if edge[1] in nodes]
        if removed:
            retained = [graphs.format_trail(self.graph, e) for e in edges if e[1] not in nodes]
            edge_lists = {"removed": truncate_list(removed), "kept": truncate_list(retained)}
            message = create_message("intervention.cut", nodes=tuple(nodes), **edge_lists)
        else:
            message = create_message("intervention.nothing_cut", nodes=tuple(nodes))
        return Theorem(message, "intervention", context=self.context)
