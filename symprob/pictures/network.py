"""A Bayesian network diagram, with optional probability tables and the query highlighted."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, pairwise

from msgspec import Struct, field
from msgspec.structs import replace

from symprob.backends import structure
from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.messages import DisplayTable, create_message
from symprob.core.problems import DSeparation, Graph, GraphQuery, Table
from symprob.core.terms import CERTAIN_EVENT, Is, Variable, get_base_variables, get_conjuncts
from symprob.output.problem_statement import build_table_block
from symprob.pictures import shapes
from symprob.pictures.arrows import ArrowGeometry, draw_arrow, route_arrows
from symprob.pictures.context import DrawResult, PictureContext, UnsuitablePictureError
from symprob.pictures.graph_layout import Edge, layout_graph
from symprob.pictures.shapes import Label, Pen, RoundedRect, Shape

MAX_DESCRIBED_EDGES = 12  # with more, the description gives only counts
NODE_RADIUS = 12
TABLE_ROW_HEIGHT = 12.5  # in points
PENS = {  # keyed by the name of the legend entry
    "asked": Pen("blue", "blue", 1.4),
    "observed": Pen("plain", "grey"),
    "set": Pen("red", "red", 1.4),
    "answer": Pen("red", "red"),
    "open": shapes.HIGHLIGHT_PEN,
    "blocked": Pen("red", stroke_width=1.1, dashed=True),
    "cut": Pen("grey", dashed=True),
}


class Highlights(Struct):
    """The key in `PENS` of each highlighted node and edge."""

    nodes: dict[Variable, str] = field(default_factory=dict)
    edges: dict[tuple[Variable, Variable], str] = field(default_factory=dict)


def draw_network(context: PictureContext, show_tables: bool = False) -> DrawResult:
    graph = _select_graph(context)
    nodes, highlights = list(graph.parents), _compute_highlights(context, graph)
    contents = [_draw_node_content(context, node, show_tables) for node in nodes]
    index_by_node = {node: index for index, node in enumerate(nodes)}
    edges = tuple(
        (index_by_node[parent], index_by_node[node])
        for node in nodes
        for parent in graph.parents[node]
    )
    outlines, arrow_geometries = _layout_network(tuple(map(_create_node_outline, contents)), edges)
    primitives: list[Shape] = []
    for (a, b), geometry in arrow_geometries.items():
        pen = PENS.get(highlights.edges.get((nodes[a], nodes[b]), ""), shapes.DEFAULT_PEN)
        primitives += draw_arrow(geometry, pen)
    for node, outline, content in zip(nodes, outlines, contents, strict=True):
        pen = PENS.get(highlights.nodes.get(node, ""), shapes.DEFAULT_PEN)
        primitives.append(replace(outline, pen=pen))
        offset = outline.centre - sum(shapes.compute_shape_bounds(content)) / 2
        primitives += shapes.translate_shapes(content, offset)
    used_pen_names = {highlights.nodes.get(node) for node in nodes}.union(highlights.edges.values())
    legend_entries = [
        (pen, context.format_label(create_message(f"picture.{name}")))
        for name, pen in PENS.items()
        if name in used_pen_names
    ]
    edge_descriptions = tuple(
        create_message("picture.arrow", parent=nodes[a], child=nodes[b]) for a, b in edges
    )
    if 0 < len(edges) <= MAX_DESCRIBED_EDGES:
        description = create_message("picture.network", arrows=edge_descriptions)
    else:
        description = create_message("picture.nodes", nodes=len(nodes), arrows=len(edges))
    return shapes.add_legend(primitives, legend_entries), description


@lru_cache(maxsize=4)  # the same layout serves each question and each edit in the web page
def _layout_network(
    outlines: tuple[RoundedRect, ...], edges: tuple[Edge, ...]
) -> tuple[list[RoundedRect], dict[Edge, ArrowGeometry]]:
    layout = layout_graph([outline.size for outline in outlines], edges)
    positioned_outlines = [
        replace(outline, centre=centre)
        for outline, centre in zip(outlines, layout.centres, strict=True)
    ]
    return positioned_outlines, dict(route_arrows(positioned_outlines, layout.routes))


def _select_graph(context: PictureContext) -> Graph:
    query, network = context.query, context.backend.network
    if isinstance(query, DSeparation | GraphQuery):
        network = structure.get_query_network(context.backend, query)
    if network is None or not network.tables:
        raise UnsuitablePictureError(
            "this problem has no network to draw", "Add arrows such as A -> B."
        )
    graph = network.graph
    if isinstance(query, GraphQuery) and query.kind == "reorder":
        graph = structure.reorder_graph(graph, query.variables)
    node_count, edge_count = len(graph.parents), sum(map(len, graph.parents.values()))
    if node_count > limits.PICTURE_NODES or edge_count > limits.PICTURE_ARROWS:
        raise LimitError(
            f"this network has {node_count:,} nodes and {edge_count:,} arrows; "
            f"a picture may have {limits.PICTURE_NODES} nodes and {limits.PICTURE_ARROWS} arrows",
            "Write the arrows of the part that matters in a file of their own.",
        )
    return graph


def _compute_highlights(context: PictureContext, graph: Graph) -> Highlights:
    query, highlights = context.query, Highlights()
    nodes_by_pen: dict[str, tuple[Variable, ...]] = {}
    if isinstance(query, DSeparation):
        nodes_by_pen = {"asked": query.first + query.second, "observed": query.given}
        active_trail = structure.find_open_trail(graph, query)
        for trail in [active_trail] if active_trail else structure.list_trails(graph, query) or ():
            for (a, b), is_forward in zip(pairwise(trail.nodes), trail.is_forward, strict=True):
                edge = (a, b) if is_forward else (b, a)
                highlights.edges[edge] = "open" if active_trail else "blocked"
    elif isinstance(query, GraphQuery) and query.variables and query.kind != "reorder":
        nodes_by_pen = {
            "asked": query.variables,
            "answer": structure.find_related_nodes(graph, query),
        }
    elif target_term := context.target_term:
        intervened_nodes = tuple(
            node
            for intervention in context.interventions
            for node in get_base_variables(intervention)
        )
        highlights.edges = {
            (parent, node): "cut"
            for node in intervened_nodes
            for parent in graph.parents.get(node, ())
        }
        # A condition on several nodes, such as X + Y = 6, marks none of them as observed.
        condition_variables = [
            get_base_variables(part) for part in get_conjuncts(target_term.given)
        ]
        observed = tuple(variables[0] for variables in condition_variables if len(variables) == 1)
        nodes_by_pen = {
            "asked": get_base_variables(replace(target_term, given=CERTAIN_EVENT)),
            "observed": observed,
            "set": intervened_nodes,
        }
    highlights.nodes = {node: name for name, members in nodes_by_pen.items() for node in members}
    return highlights


def _create_node_outline(content: list[Shape]) -> RoundedRect:
    top_left, bottom_right = shapes.compute_shape_bounds(content)
    size = bottom_right - top_left
    if len(content) > 1:
        return RoundedRect(0, size + 10 + 10j, 5)
    outline_width = 2 * NODE_RADIUS if size.real < 1.5 * NODE_RADIUS else size.real + 14
    return RoundedRect(0, complex(outline_width, 2 * NODE_RADIUS), NODE_RADIUS)


def _draw_node_content(context: PictureContext, node: Variable, show_tables: bool) -> list[Shape]:
    """Return the label of `node`, with its table below it if `show_tables` is true.

    A joint table is drawn at its last variable.
    """
    label, network = Label(0, context.format_label(node)), context.backend.network
    is_reordered = isinstance(context.query, GraphQuery) and context.query.kind == "reorder"
    if not (show_tables and network and context.backend.problem.has_numbers) or is_reordered:
        return [label]
    table = network.tables[node]
    if node != table.heads[-1]:
        return [label]
    if len(table.heads) > 1:  # label it as joint, or its rows would look conditional
        table_term = structure.build_table_term(table.heads)
        caption = create_message("picture.joint", node=node, table=table_term)
        label = Label(0, context.format_label(caption))
    return [label, *_draw_table(context, table)]


def _draw_table(context: PictureContext, table: Table) -> Iterator[Shape]:
    display_table = build_table_block(table)
    if not isinstance(display_table, DisplayTable):
        return
    header = [cell.state if isinstance(cell, Is) else cell for cell in display_table.header]
    rows = [[context.format_label(cell) for cell in row] for row in (header, *display_table.rows)]
    column_widths = [
        max(shapes.measure_label_width(cell, shapes.SMALL_FONT_SIZE) for cell in column) + 7
        for column in zip(*rows, strict=True)
    ]
    column_offsets = list(accumulate(column_widths, initial=-sum(column_widths) / 2))
    for row_index, row in enumerate(rows):
        row_y = 17 + row_index * TABLE_ROW_HEIGHT + 2 * bool(row_index)
        for cell, (left, right) in zip(row, pairwise(column_offsets), strict=True):
            yield Label(complex((left + right) / 2, row_y), cell, font_size=shapes.SMALL_FONT_SIZE)
    rule_y = 18 + TABLE_ROW_HEIGHT / 2
    rule_ends = [complex(column_offsets[0], rule_y), complex(column_offsets[-1], rule_y)]
    yield shapes.create_polyline(rule_ends, shapes.GRID_PEN)
    if display_table.label_column_count:
        rule_x = column_offsets[display_table.label_column_count]
        rule_ends = [complex(rule_x, 11), complex(rule_x, 14 + len(rows) * TABLE_ROW_HEIGHT - 1)]
        yield shapes.create_polyline(rule_ends, shapes.GRID_PEN)
