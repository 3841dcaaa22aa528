"""Graph queries on random DAGs, compared with networkx."""

import random
from itertools import combinations, pairwise

import networkx

from symprob.backends import structure
from symprob.core.problems import DSeparation, Graph, GraphQuery
from symprob.core.terms import Variable


def generate_graphs(count, max_size):
    rng = random.Random(count)
    for _ in range(count):
        nodes = [Variable(f"N{i}") for i in range(rng.randint(3, max_size))]
        rng.shuffle(nodes)
        reference, density = networkx.DiGraph(), rng.uniform(1.5, 4) / len(nodes)
        reference.add_nodes_from(nodes)
        reference.add_edges_from(pair for pair in combinations(nodes, 2) if rng.random() < density)
        yield rng, Graph({node: tuple(reference.predecessors(node)) for node in nodes}), reference


def test_is_d_separated_and_trails_match_networkx():
    covered_cases = set()
    for rng, graph, reference in generate_graphs(600, 13):
        nodes = rng.sample(list(reference), rng.randint(2, len(reference)))
        a, b = (1, 2) if len(nodes) < 4 or rng.random() < 0.7 else (2, 4)
        query = DSeparation(tuple(nodes[:a]), tuple(nodes[a:b]), tuple(nodes[b : b + 4]))

        def is_separator(given, query=query, reference=reference):
            return networkx.is_d_separator(
                reference, set(query.first), set(query.second), set(given)
            )

        expected = is_separator(query.given)
        assert graph.is_d_separated(query.first, query.second, query.given) == expected
        if (trails := structure.list_trails(graph, query)) is not None:
            assert any(trail.is_open for trail in trails) != expected
        if expected:
            assert structure.find_open_trail(graph, query) is None
            separator = set(structure.find_minimal_separator(graph, query))
            assert is_separator(separator)
            assert not any(is_separator(separator - {v}) for v in separator)
        else:
            trail = structure.find_open_trail(graph, query)
            assert trail.is_open and networkx.is_simple_path(reference.to_undirected(), trail.nodes)
            assert trail.is_forward == tuple(reference.has_edge(*p) for p in pairwise(trail.nodes))
        covered_cases.add((expected, trails is None))
    assert len(covered_cases) == 4


def test_find_related_nodes_matches_networkx():
    for rng, graph, reference in generate_graphs(60, 9):
        node = rng.choice(list(reference))
        expected = {
            "ancestors": networkx.ancestors(reference, node),
            "descendants": networkx.descendants(reference, node),
            "nondescendants": set(reference) - networkx.descendants(reference, node) - {node},
            "neighbours": set(networkx.all_neighbors(reference, node)),
            "blanket": set(networkx.moral_graph(reference)[node]),
        }
        for kind, nodes in expected.items():
            assert set(structure.find_related_nodes(graph, GraphQuery(kind, (node,)))) == nodes


def test_reorder_graph_keeps_only_inseparable_parents():
    for rng, graph, reference in generate_graphs(40, 7):
        order = rng.sample(list(reference), len(reference))
        for node, parents in structure.reorder_graph(graph, order).parents.items():
            predecessors = set(order[: order.index(node)])
            separated = {
                v
                for v in predecessors
                if networkx.is_d_separator(reference, node, v, predecessors - {v})
            }
            assert set(parents) == predecessors - separated
