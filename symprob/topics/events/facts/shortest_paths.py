"""Dijkstra's algorithm over links: the lowest-cost path from known quantities to each other one."""

import heapq
import math
from collections.abc import Iterable, Mapping
from itertools import count

from msgspec import Struct

from symprob.core.terms import Div, Expr, Mul, find_subterms
from symprob.topics.events.facts.costs import compute_rearrangement_cost
from symprob.topics.events.facts.equation_graph import EquationGraph
from symprob.topics.events.facts.links import (
    Link,
    Quantity,
    estimate_value,
    isolate_quantity,
    list_quantities,
)

type LinkCosts = dict[Link, int]
"""The cost of each link in a derivation. A link that is used twice is counted once."""


class DerivationPath(Struct, frozen=True):
    """The derivation of one quantity. An unknown, a parameter or a source is its own `formula`."""

    link: Link | None
    formula: Expr
    value: float
    link_costs: LinkCosts
    unknowns: frozenset[Quantity]  # the unknowns that `value` depends on


type PathsByQuantity = dict[Quantity, DerivationPath]


def create_source_path(quantity: Quantity, value: float, *, is_unknown: bool) -> DerivationPath:
    return DerivationPath(None, quantity, value, {}, frozenset([quantity] if is_unknown else []))


def merge_link_costs(members: Iterable[Quantity], paths: PathsByQuantity) -> LinkCosts:
    link_costs: LinkCosts = {}
    for member in members:
        link_costs |= paths[member].link_costs
    return link_costs


def find_shortest_paths(
    graph: EquationGraph,
    paths: PathsByQuantity,
    new_paths: Mapping[Quantity, DerivationPath],
    forward_only: bool = False,
) -> PathsByQuantity:
    """Return `paths` extended to every quantity that is derivable once `new_paths` are added.

    If `forward_only` is true, an independence link derives a product from its factors, never a
    factor from the product.
    """
    search = _PathSearch(graph, {**paths, **new_paths}, forward_only)
    for quantity in new_paths if paths else list(graph.links):
        search.enqueue_links(graph.links[quantity])
    search.process_queue()
    return search.paths


class _PathSearch:
    def __init__(self, graph: EquationGraph, paths: PathsByQuantity, forward_only: bool) -> None:
        self.graph, self.paths, self.forward_only = graph, paths, forward_only
        self.heap: list[tuple[int, int, Quantity, Link, LinkCosts]] = []
        self.insertion_counter = count()

    def enqueue_links(self, links: Iterable[Link]) -> None:
        for link in links:
            unreached = [member for member in link.quantities if member not in self.paths]
            if len(unreached) == 1:
                target = unreached[0]
                inputs = [member for member in link.quantities if member is not target]
                link_costs = merge_link_costs(inputs, self.paths) | {link: link.cost}
                if link.left is not target and link.right is not target:
                    if self.forward_only and link.rule == "independence":
                        continue
                    has_unknown = any(self.paths[other].unknowns for other in inputs)
                    link_costs[link] += compute_rearrangement_cost(link, has_unknown=has_unknown)
                total_cost, insertion_index = sum(link_costs.values()), next(self.insertion_counter)
                heapq.heappush(self.heap, (total_cost, insertion_index, target, link, link_costs))

    def process_queue(self) -> None:
        while self.heap:
            *_, target, link, link_costs = heapq.heappop(self.heap)
            if target in self.paths or (formula := isolate_quantity(target, link)) is None:
                continue
            value = estimate_value(formula, lambda quantity: self.paths[quantity].value)
            if math.isnan(value):
                continue
            if not all(map(self._is_safe_division, find_subterms(formula, Div))):
                continue
            unknowns = self._collect_unknowns(formula)
            self.paths[target] = DerivationPath(link, formula, value, link_costs, unknowns)
            self.enqueue_links(self.graph.links[target])
            if value == 0 and link.zero_quantity is None:
                self.enqueue_links(self.graph.iter_monotonicity_links(target))

    def _collect_unknowns(self, term: Expr) -> frozenset[Quantity]:
        return frozenset().union(*(self.paths[member].unknowns for member in list_quantities(term)))

    def _is_safe_division(self, fraction: Div) -> bool:
        """Return whether `fraction` loses no solution at which its denominator is 0."""
        numerator, denominator = fraction.numerator, fraction.denominator
        if not self._collect_unknowns(denominator):
            return True
        if not self._collect_unknowns(numerator):
            return estimate_value(numerator, lambda quantity: self.paths[quantity].value) != 0
        return all(
            not self._collect_unknowns(factor)
            or (isinstance(factor, Quantity) and self.graph.is_positive(factor))
            for factor in (denominator.factors if isinstance(denominator, Mul) else (denominator,))
        )
