"""Formatting of trails and parameter counts, truncated for display."""

from collections.abc import Sequence
from itertools import pairwise

from symprob.backends import structure
from symprob.backends.structure import Junction, Trail
from symprob.core import terms
from symprob.core.messages import Message, MessageArgument, create_message
from symprob.core.problems import Graph, GraphQuery, NoisyOr, Table
from symprob.core.terms import Expr, Pow, Relation, Variable
from symprob.kernel.formatting import MAX_ROWS, can_list_all

TRAIL_END_NODE_COUNT = 4  # nodes displayed at each end of a truncated trail


def format_trail(graph: Graph, nodes: Sequence[Variable]) -> MessageArgument:
    """Format `nodes` with the edge directions of `graph`: A → B ← C."""
    message: MessageArgument = nodes[0]
    for previous_node, node in pairwise(nodes):
        direction = "forwards" if previous_node in graph.parents[node] else "backwards"
        message = create_message(f"graph.{direction}", before=message, node=node)
    return message


def format_relatives(
    graph: Graph, query: GraphQuery, members: Sequence[Variable]
) -> Sequence[MessageArgument]:
    """Return `members`, formatted as edges if `query` is for one node's parents or children."""
    if query.kind not in ("parents", "children") or len(query.variables) != 1:
        return members
    edges = ((member, *query.variables) for member in members)
    return [format_trail(graph, edge if query.kind == "parents" else edge[::-1]) for edge in edges]


def describe_trail(graph: Graph, trail: Trail) -> dict[str, MessageArgument]:
    """Return message arguments for `trail` and the junctions that make it open or blocked."""
    nodes = trail.nodes
    reasons = tuple(_describe_junction(j) for j in trail.junctions if j.is_open == trail.is_open)
    if can_list_all(nodes):
        return {
            "trail": format_trail(graph, nodes),
            "why": reasons or create_message("graph.adjacent"),
        }
    start = format_trail(graph, nodes[:TRAIL_END_NODE_COUNT])
    end = format_trail(graph, nodes[-TRAIL_END_NODE_COUNT:])
    return {
        "trail": create_message("graph.long_trail", count=len(nodes), start=start, end=end),
        "why": create_message("graph.all_open") if trail.is_open else reasons[0],
    }


def _describe_junction(junction: Junction) -> Message:
    if junction.observed is None:
        return create_message(f"junction.hidden_{junction.kind}", node=junction.node)
    if junction.observed == junction.node:
        return create_message(f"junction.observed_{junction.kind}", node=junction.node)
    return create_message(
        "junction.observed_descendant", node=junction.node, descendant=junction.observed
    )


def format_parameter_row(table: Table, free_parameter_count: int) -> tuple[MessageArgument, ...]:
    """Return the grid row for `table`: its term, a breakdown and `free_parameter_count`."""
    parameters_per_row = structure.count_full_table_parameters(table.heads)
    breakdown: MessageArgument
    if isinstance(table, NoisyOr):
        breakdown = create_message(
            "parameters.causes" if table.leak is None else "parameters.causes_and_leak"
        )
    else:
        row_count = (
            free_parameter_count // parameters_per_row
            if parameters_per_row
            else structure.count_joint_states(table.parents)
        )
        breakdown = terms.create_product(
            [terms.to_expr(row_count), terms.to_expr(parameters_per_row)]
        )
    term = structure.build_table_term(table.heads, table.parents)
    label = term if can_list_all(table.parents) else table.heads
    return label, breakdown, terms.to_expr(free_parameter_count)


def format_sum(counts: Sequence[int]) -> Relation | Expr:
    total_count = terms.to_expr(sum(counts))
    if not 1 < len(counts) <= MAX_ROWS:
        return total_count
    return terms.create_equation(terms.create_addition(map(terms.to_expr, counts)), total_count)


def format_power(base: int, exponent: int) -> Expr:
    base_expr = terms.to_expr(base)
    return base_expr if exponent == 1 else Pow(base_expr, terms.to_expr(exponent))
