"""A best-first search from both sides of a relation, which meet at terms that differ by algebra."""

import heapq
import math
from collections.abc import Hashable, Iterator
from itertools import count

from msgspec import Struct

from symprob.backends.timeouts import get_remaining_seconds
from symprob.core import terms
from symprob.core.terms import Add, Binder, Expr, Measure, Operator, Prob, Relation
from symprob.kernel.hypotheses import MIRRORED_OPERATORS
from symprob.kernel.identities import is_same_term
from symprob.kernel.proofs import SIGNS, apply_rewrite, combine_operators, find_operator
from symprob.topics.proofs.fingerprints import Fingerprinter
from symprob.topics.proofs.moves import SIMPLIFICATION_COST, Move, MoveGenerator
from symprob.topics.proofs.reductions import select_reductions

MAX_EXTRA_PARTS = 8  # by which a term may outgrow both sides of the relation together
MAX_REDUCTIONS, MAX_REDUCED_PARTS = 24, 80
MAX_NODES = 10_000
REDUCED_MAX_NODES = 1_500  # once reduced forms give a proof, which a chain may improve on
IMPROVEMENT_NODES = 400  # after the first proof is found


class Node(Struct, frozen=True, eq=False):
    """A term that one side of the relation has been rewritten to: side `operator` `term`."""

    term: Expr
    operator: Operator = "="
    cost: int = 0
    parent: Node | None = None
    move: Move | None = None

    def list_path(self) -> list[Node]:
        """Return the nodes from the first move to this one."""
        return [*self.parent.list_path(), self] if self.parent else []


type Meeting = tuple[Node, Node]


class ProofSearch:
    def __init__(
        self, generator: MoveGenerator, relation: Relation, *, has_fallback: bool = False
    ) -> None:
        self.generator, self.operator = generator, relation.operators[0]
        self.fingerprinter = Fingerprinter()
        self._roots = [Node(side) for side in relation.terms]
        self._root_keys = [self._collect_keys(_list_parts(root.term)) for root in self._roots]
        self._max_parts = len(_list_parts(Add(relation.terms))) + MAX_EXTRA_PARTS
        self._nodes: list[dict[int, list[Node]]] = [{}, {}]  # for each side, by fingerprint
        self._queue: list[tuple[int, int, int, Node]] = []
        self._node_counter = count()
        self._meeting: Meeting | None = None
        self._best_cost = math.inf
        self._max_nodes = REDUCED_MAX_NODES if has_fallback else MAX_NODES

    def find_meeting(self, max_cost: float = math.inf) -> Meeting | None:
        """Return a cheap pair of paths, from the left and the right side, or None."""
        for side, root in enumerate(self._roots):
            self._add_node(side, root)
        self._best_cost = min(self._best_cost, max_cost)
        for side, root in enumerate(self._roots):
            self._add_reductions(side, root)
        if self._meeting and self._meeting[0].cost + self._meeting[1].cost:
            self._max_nodes = REDUCED_MAX_NODES
        while (
            self._queue
            and next(self._node_counter) < self._max_nodes
            and get_remaining_seconds() > 0
        ):
            *_, side, node = heapq.heappop(self._queue)
            for child in self._iter_children(side, node):
                self._add_node(side, child)
        return self._meeting

    def _add_reductions(self, side: int, node: Node) -> None:
        """Add the path from `node` that applies one reducing rule at a time, wherever it can."""
        for _ in range(MAX_REDUCTIONS):
            parts = _list_parts(node.term)
            if len(parts) > MAX_REDUCED_PARTS or not (
                moves := select_reductions(self.generator, parts)
            ):
                return
            for move in moves:
                term = apply_rewrite(node.term, move.rewrite)
                if term != node.term:  # or else it was inside a part that has been replaced
                    node = Node(
                        term, "=", node.cost + move.cost + side * SIMPLIFICATION_COST, node, move
                    )
            if node.cost > self._best_cost:
                return
            self._add_node(side, node)

    def _iter_children(self, side: int, node: Node) -> Iterator[Node]:
        goal = MIRRORED_OPERATORS[self.operator] if side else self.operator
        for part in _list_parts(node.term):
            for move in self.generator.list_moves(part):
                # A move from the right side is displayed backwards, which reads worse.
                cost = node.cost + move.cost + side * SIMPLIFICATION_COST
                if cost > self._best_cost or (move.rewrite.operator != "=" and goal == "="):
                    continue
                step = find_operator(self.generator.hypotheses, node.term, move.rewrite)
                operator = step and combine_operators(node.operator, step)
                if operator and SIGNS[operator] <= SIGNS[goal] | {0}:
                    term = apply_rewrite(node.term, move.rewrite)
                    yield Node(term, operator, cost, node, move)

    def _add_node(self, side: int, node: Node) -> None:
        sequence_number = next(self._node_counter)
        fingerprint = self.fingerprinter.compute_fingerprint(node.term)
        equal_nodes = self._nodes[side].setdefault(fingerprint, [])
        if any(n.operator == node.operator and n.cost <= node.cost for n in equal_nodes):
            return
        equal_nodes.append(node)
        for other in self._nodes[1 - side].get(fingerprint, ()):
            left, right = (other, node) if side else (node, other)
            operator = combine_operators(left.operator, MIRRORED_OPERATORS[right.operator])
            if operator and SIGNS[operator] <= SIGNS[self.operator]:
                self._record_meeting(left, right)
        parts = _list_parts(node.term)
        distance = len(self._collect_keys(parts) ^ self._root_keys[1 - side])
        if len(parts) <= self._max_parts:
            heapq.heappush(self._queue, (node.cost + distance, sequence_number, side, node))

    def _record_meeting(self, left: Node, right: Node) -> None:
        """Keep the pair if it is the cheapest, and limit the search for a cheaper one."""
        cost = (
            left.cost + right.cost + SIMPLIFICATION_COST * (not is_same_term(left.term, right.term))
        )
        if self._meeting is None or cost < self._best_cost:
            self._max_nodes = min(self._max_nodes, next(self._node_counter) + IMPROVEMENT_NODES)
            self._meeting, self._best_cost = (left, right), cost

    def _collect_keys(self, parts: list[Expr]) -> set[Hashable]:
        leaves = (part for part in parts if not isinstance(part, Binder))
        return set(map(self.fingerprinter.get_leaf_key, leaves))


def _list_parts(term: Expr) -> list[Expr]:
    """Return the probabilities, moments and sums in `term`."""
    parts: list[Expr] = []
    stack: list[terms.Term] = [term]
    while stack:
        if isinstance(current := stack.pop(), Prob | Measure | Binder):
            parts.append(current)
        if isinstance(current, Expr) and not isinstance(current, Prob):
            stack += reversed(terms.get_children(current))
    return parts
