"""A directed acyclic graph over variables, with d-separation queries."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct

from symprob.core.terms import Variable

type Edges = Mapping[Variable, tuple[Variable, ...]]


class Graph(Struct, frozen=True, eq=False, dict=True):
    parents: Edges  # has a key for every node, in the order that the problem names them

    @cached_property
    def children(self) -> Edges:
        children_by_node: dict[Variable, list[Variable]] = {node: [] for node in self.parents}
        for node, parents in self.parents.items():
            for parent in parents:
                children_by_node[parent].append(node)
        return {node: tuple(nodes) for node, nodes in children_by_node.items()}

    @cached_property
    def rank(self) -> Mapping[Variable, int]:
        """Each node's index in topological order, with ties in the problem's order."""
        rank: dict[Variable, int] = {}
        stack = list(reversed(list(self.parents)))
        while stack:
            unranked_parents = [parent for parent in self.parents[stack[-1]] if parent not in rank]
            if unranked_parents:
                stack += reversed(unranked_parents)
            else:
                rank.setdefault(stack.pop(), len(rank))
        return rank

    def sort_topologically(self, nodes: Iterable[Variable]) -> list[Variable]:
        return sorted(nodes, key=self.rank.__getitem__)

    def find_cycle(self) -> list[Variable] | None:
        """Return a directed cycle with its first node repeated at the end, or None."""
        try:
            TopologicalSorter(self.parents).prepare()
        except CycleError as error:
            return list(error.args[1])
        return None

    def get_ancestor_closure(self, nodes: Iterable[Variable]) -> set[Variable]:
        """Return `nodes` and all of their ancestors."""
        return _compute_closure(nodes, self.parents)

    def get_descendant_closure(self, nodes: Iterable[Variable]) -> set[Variable]:
        """Return `nodes` and all of their descendants."""
        return _compute_closure(nodes, self.children)

    def find_d_connected(
        self, sources: Iterable[Variable], given: Collection[Variable]
    ) -> set[Variable]:
        """Return the nodes on active trails from `sources`, including end nodes in `given`."""
        observed = set(given)
        connected_nodes: set[Variable] = set()
        visited: set[tuple[Variable, bool]] = set()
        stack = [(node, True) for node in sources if node not in observed]
        while stack:
            node, from_child = visit = stack.pop()
            if visit in visited:
                continue
            visited.add(visit)
            connected_nodes.add(node)
            if node not in observed:
                stack += [(child, False) for child in self.children[node]]
            # The trail continues to the parents at an unobserved chain or an observed collider.
            if from_child != (node in observed):
                stack += [(parent, True) for parent in self.parents[node]]
        return connected_nodes

    def is_d_separated(
        self, first: Iterable[Variable], second: Iterable[Variable], given: Collection[Variable]
    ) -> bool:
        """Return whether `given` d-separates `first` from `second`."""
        return self.find_d_connected(first, given).isdisjoint(set(second).difference(given))


def _compute_closure(nodes: Iterable[Variable], edges: Edges) -> set[Variable]:
    closure = set(nodes)
    stack = list(closure)
    while stack:
        new_nodes = [node for node in edges[stack.pop()] if node not in closure]
        closure.update(new_nodes)
        stack += new_nodes
    return closure
