"""Layered graph layout: node positions, and edge routes that avoid the nodes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, pairwise
from statistics import fmean

from msgspec import Struct
lazy from fast_sugiyama import from_edges

from symprob.pictures.shapes import Point, RoundedRect, compute_fit_scale, compute_shape_bounds

type Edge = tuple[int, int]
MIN_NODE_GAP, MIN_LAYER_GAP = 18, 26  # within a layer, and between two layers
LANE_EXTENSION = 8  # distance that a lane extends past its layer, for the arrowhead
SWEEP_COUNT = 24


class GraphLayout(Struct, frozen=True):
    centres: list[Point]
    # From centre to centre. Within a layer each route has its own lane, so it crosses no node.
    routes: dict[Edge, list[Point]]


def layout_graph(sizes: Sequence[Point], edges: Sequence[Edge]) -> GraphLayout:
    """Return a layout for nodes of `sizes` connected by `edges`.

    It is vertical, unless the graph is long and narrow or fits at a much larger scale horizontally.
    """

    def compute_scale(layout: GraphLayout) -> float:
        top_left, bottom_right = compute_shape_bounds(
            map(RoundedRect, layout.centres, sizes, strict=True)
        )
        return compute_fit_scale(bottom_right - top_left)

    if chain_layout := _layout_hidden_markov_model(sizes, edges):
        return chain_layout
    layered_graph = LayeredGraph(len(sizes), edges)
    vertical = layered_graph.compute_layout(sizes, is_horizontal=False)
    horizontal = layered_graph.compute_layout(sizes, is_horizontal=True)
    max_layer_size = max(map(len, layered_graph.layers))
    is_long = max_layer_size == 1 or len(layered_graph.layers) > 2 * max_layer_size
    scale_ratio = compute_scale(horizontal) / compute_scale(vertical)
    return horizontal if scale_ratio > (0.85 if is_long else 1.15) else vertical


def _layout_hidden_markov_model(
    sizes: Sequence[Point], edges: Sequence[Edge]
) -> GraphLayout | None:
    """Lay out a hidden Markov model as a horizontal chain with each observation below its state.

    Return None if `edges` does not have that structure.
    """
    inner_nodes = {parent for parent, _ in edges}
    next_state = {parent: child for parent, child in edges if child in inner_nodes}
    observation = {parent: child for parent, child in edges if child not in inner_nodes}
    chain = list(inner_nodes.difference(next_state.values()))
    is_tree = len({child for _, child in edges}) == len(edges) == len(sizes) - 1
    if not is_tree or len(next_state) + len(observation) < len(edges) or len(observation) < 2:
        return None
    while chain[-1] in next_state:
        chain.append(next_state[chain[-1]])
    x_step = max(size.real for size in sizes) + MIN_LAYER_GAP
    y_step = max(size.imag for size in sizes) + MIN_LAYER_GAP
    positions = {node: complex(x_step * step) for step, node in enumerate(chain)}
    positions |= {child: positions[parent] + y_step * 1j for parent, child in observation.items()}
    centres = [positions[node] for node in range(len(sizes))]
    return GraphLayout(centres, {(a, b): [positions[a], positions[b]] for a, b in edges})


class LayeredGraph:
    """Nodes 0 to `node_count` − 1 in layers. Higher ids are dummy nodes on multi-layer edges."""

    def __init__(self, node_count: int, edges: Sequence[Edge]) -> None:
        self.node_count = node_count
        self.layers: list[list[int]] = [[]]
        self.successors: dict[int, list[int]] = defaultdict(list)
        self.predecessors: dict[int, list[int]] = defaultdict(list)
        components = _iter_components(node_count, edges)
        for layers, component_edges in sorted(components, key=lambda item: min(item[0][0])):
            self.layers += [[] for _ in layers[len(self.layers) :]]
            for merged_layer, layer in zip(self.layers, layers, strict=False):
                merged_layer += layer
            for source, target in component_edges:
                self.successors[source].append(target)
                self.predecessors[target].append(source)
        for layer in self.layers:  # nodes with identical neighbors keep their declaration order
            indices_by_neighbors = defaultdict(list)
            for index, node in enumerate(layer):
                neighbors = frozenset(self.predecessors[node] + self.successors[node])
                indices_by_neighbors[neighbors].append(index)
            for indices in indices_by_neighbors.values():
                sorted_nodes = sorted(layer[index] for index in indices)
                for index, node in zip(indices, sorted_nodes, strict=True):
                    layer[index] = node

    def compute_layout(self, sizes: Sequence[Point], is_horizontal: bool) -> GraphLayout:
        def orient_point(point: Point) -> Point:
            return complex(point.imag, point.real) if is_horizontal else point

        node_sizes: dict[int, Point] = defaultdict(complex, enumerate(map(orient_point, sizes)))
        x = self._assign_x_coordinates(node_sizes)
        lanes: dict[int, list[Point]] = {}  # where each node's lane enters and leaves its layer
        top = 0.0
        for layer in self.layers:
            bottom = top + max(node_sizes[node].imag for node in layer)
            ends = (top - LANE_EXTENSION, bottom + LANE_EXTENSION)
            lanes |= {n: [orient_point(complex(x[n], y)) for y in ends] for n in layer}
            max_edge_offset = max(
                (abs(x[n] - x[m]) for n in layer for m in self.successors[n]), default=0
            )
            top = bottom + min(max(MIN_LAYER_GAP, max_edge_offset / 3), 4 * MIN_LAYER_GAP)
        centres = [sum(lanes[node]) / 2 for node in range(self.node_count)]
        routes = {}
        for source in range(self.node_count):
            for node in self.successors[source]:
                route = [centres[source], lanes[source][1]]
                while node >= self.node_count:
                    route += lanes[node]
                    (node,) = self.successors[node]
                routes[source, node] = [*route, lanes[node][0], centres[node]]
        return GraphLayout(centres, routes)

    def _assign_x_coordinates(self, node_sizes: dict[int, Point]) -> dict[int, float]:
        """Return the x coordinate of each node, given `node_sizes`.

        `fast_sugiyama` spaces nodes evenly regardless of size, so only its node order is used.
        """
        x: dict[int, float] = defaultdict(float)
        for sweep in range(SWEEP_COUNT):
            for layer in self.layers[:: -1 if sweep % 2 else 1]:
                gaps = [
                    (node_sizes[a].real + node_sizes[b].real) / 2
                    + MIN_NODE_GAP * (1 if max(a, b) < self.node_count else 0.75)
                    for a, b in pairwise(layer)
                ]
                target_positions = [
                    fmean(x[m] for m in self.predecessors[n] + self.successors[n] or [n])
                    for n in layer
                ]
                x.update(zip(layer, _fit_positions(target_positions, gaps), strict=True))
        return x


def _iter_components(
    node_count: int, edges: Sequence[Edge]
) -> Iterator[tuple[list[list[int]], list[Edge]]]:
    """Yield the layers and the edges of each connected component."""
    connected_nodes = sorted({node for edge in edges for node in edge})
    isolated_nodes = sorted(set(range(node_count)).difference(connected_nodes))
    yield from (([[node]], []) for node in isolated_nodes)
    if not edges:
        return
    index_by_node = {node: index for index, node in enumerate(connected_nodes)}
    indexed_edges = sorted((index_by_node[a], index_by_node[b]) for a, b in edges)
    next_dummy_id = node_count
    component_layouts = from_edges(indexed_edges, vertex_spacing=1, dummy_vertices=True)
    for positions, _, _, component_edges in component_layouts:
        node_ids: dict[object, int] = dict(enumerate(connected_nodes))
        nodes_by_y = defaultdict(list)
        for node, (_, y) in sorted(positions, key=lambda entry: entry[1]):
            next_dummy_id += 1
            nodes_by_y[y].append(node_ids.setdefault(node, next_dummy_id))
        layers = [nodes_by_y[y] for y in sorted(nodes_by_y, reverse=True)]
        pairs = (
            pair
            for layer in layers
            for pair in combinations([n for n in layer if n < node_count], 2)
        )
        # Mirror the component if that is closer to the declaration order.
        if sum(1 if a < b else -1 for a, b in pairs) < 0:
            layers = [layer[::-1] for layer in layers]
        yield layers, sorted((node_ids[a], node_ids[b]) for a, b in component_edges or ())


def _fit_positions(target_positions: list[float], gaps: list[float]) -> list[float]:
    """Return the positions closest to `target_positions` that are at least `gaps` apart.

    This is the pool-adjacent-violators algorithm.
    """
    offsets = [0.0, *accumulate(gaps)]
    pools: list[list[float]] = []
    for target, offset in zip(target_positions, offsets, strict=True):
        pools.append([target - offset])
        while len(pools) > 1 and fmean(pools[-2]) > fmean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    starts = [start for pool in pools for start in [fmean(pool)] * len(pool)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]
