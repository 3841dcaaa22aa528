"""The graph of a problem's quantities and equations, expanded from its explicit probabilities."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice

from symprob.backends import elimination
from symprob.backends.interface import find_inner_measures
from symprob.backends.table_entries import extract_stated_values
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.messages import Message
from symprob.core.problems import Fact
from symprob.kernel import Theorem
from symprob.topics.events.facts.candidate_rewrites import (
    EQUIVALENCE_RULES,
    iter_candidate_rewrites,
)
from symprob.topics.events.facts.costs import (
    EQUIVALENCE_COST,
    REGROUPING_COST,
    RULE_COSTS,
    compute_rewrite_cost,
)
from symprob.topics.events.facts.links import Leaf, Link, Quantity, list_quantities
from symprob.topics.events.facts.moments import expand_moment
from symprob.topics.events.facts.scope import QueryScope

MAX_QUANTITIES = 350
MAX_PAIRS = 100  # per chain of equalities; pairs with the first term come first
MAX_REGROUPING_CELLS = 32  # with more cells, the search for disjoint unions is too slow

type Outcomes = frozenset[int]
type OutcomePair = tuple[Outcomes, Outcomes]
"""The outcomes of a probability's event and those of its condition."""


class EquationGraph:
    def __init__(self, scope: QueryScope, cited_theorems: Iterable[Theorem] = ()) -> None:
        """Build the depth-0 graph for `scope`; `cited_theorems` are earlier questions' results."""
        self.scope, self._get_stated_value = scope, scope.backend.get_stated_value
        self.links: defaultdict[Quantity, list[Link]] = defaultdict(list)
        self.inequalities: list[Link] = []
        self.quantities_by_key: dict[Hashable, Quantity] = {}
        self._frontier: list[terms.Prob] = []
        self._unsimplified: set[Quantity] = set()  # only rewritten to a simpler equivalent
        self._link_keys: set[Hashable] = set()
        self._outcomes: dict[Quantity, OutcomePair] = {}
        self._equivalents: defaultdict[OutcomePair, list[Quantity]] = defaultdict(list)
        self._variable_indices = {variable: i for i, variable in enumerate(scope.variables)}
        for prob in scope.explicit_probs:  # these keep the source order of their conjuncts
            if terms.get_canonical_key(prob) not in self.quantities_by_key:
                self._add_quantity(prob)
        self.goals = [self.intern_leaves(term) for term in scope.queries]
        for relation in scope.relations:
            self._add_relation(relation)
        for prob in (
            dict.fromkeys(scope.explicit_probs) if scope.backend.problem.has_numbers else ()
        ):
            self._add_network_link(prob)
        for theorem in cited_theorems:
            # The search rules do not apply to an intervention or to a mean inside P( ).
            if terms.find_subterms(theorem.left, terms.Do) or find_inner_measures(theorem.left):
                continue
            if set(terms.get_base_variables(theorem.left)) <= set(scope.variables):
                self._add_link("cited", *theorem.sides, 0)
        self._depth = 0

    def intern_quantity(self, term: Leaf) -> Quantity:
        """Return the unique `Quantity` for `term`, adding it to the graph if it is new."""
        quantity = self.quantities_by_key.get(terms.get_canonical_key(term))
        return quantity or self._add_quantity(self._sort_conjuncts(term))

    def intern_leaves(
        self, term: terms.Expr, bound_parameters: tuple[terms.Parameter, ...] = ()
    ) -> terms.Expr:
        """Return `term` with each leaf not in `bound_parameters` replaced by its `Quantity`."""

        def replace_leaf(part: terms.Term) -> terms.Term | None:
            if part in bound_parameters:  # an integration variable is not a quantity
                return part
            if isinstance(part, Leaf):
                return self.intern_quantity(part)
            if isinstance(part, terms.Binder) and isinstance(part.index, terms.RangeIndex):
                inner_parameters = (*bound_parameters, part.index.parameter)
                domain = terms.transform_term(part.index.domain, replace_leaf)
                body = self.intern_leaves(part.body, inner_parameters)
                return terms.Binder(
                    terms.RangeIndex(part.index.parameter, domain), body, part.operator
                )
            return part if isinstance(part, Quantity) else None

        return terms.transform_term(term, replace_leaf)

    def expand_to_depth(self, depth: int) -> None:
        """Add every quantity within `depth` rule applications of an explicit probability."""
        if depth <= self._depth:
            return
        for prob in self.scope.implicit_probs if not self._depth else ():
            self.intern_quantity(prob)
        for _ in range(self._depth, depth):
            layer, self._frontier = deque(self._frontier), []
            while layer and len(self.quantities_by_key) < MAX_QUANTITIES:
                for candidate in iter_candidate_rewrites(self.scope, layer.popleft()):
                    rule, left, right, reason = candidate
                    cost = compute_rewrite_cost(self.scope, candidate)
                    frontier_size = len(self._frontier)
                    self._add_link(rule, left, right, cost, reason)
                    if rule == "event_algebra" and left not in self.scope.explicit_probs:
                        self._unsimplified.add(self.intern_quantity(left))
                    if rule in EQUIVALENCE_RULES:  # an equivalent form has the same depth
                        layer += self._frontier[frontier_size:]
                        del self._frontier[frontier_size:]
        self._depth = depth
        self._link_equivalent_events()

    def iter_monotonicity_links(self, zero_quantity: Quantity) -> Iterator[Link]:
        """Yield a link P(B) = 0 for each proper subset B of the event of `zero_quantity`."""
        if zero_quantity in self._outcomes:
            superset, condition = self._outcomes[zero_quantity]
            for quantity, (subset, given) in self._outcomes.items():
                if subset < superset and given == condition:
                    rule, members = "monotonicity", (quantity, zero_quantity)
                    cost = RULE_COSTS[rule]
                    yield Link(
                        rule, quantity, terms.ZERO, cost, members, zero_quantity=zero_quantity
                    )

    def is_positive(self, quantity: Quantity) -> bool:
        """Return whether a condition written in the problem implies the event of `quantity`."""
        event, given = self._outcomes.get(quantity, (frozenset(), frozenset()))
        return any(condition <= event & given for condition in self._conditions)

    @cached_property
    def _conditions(self) -> set[Outcomes]:
        scope, cells = self.scope, self.scope.cells
        explicit_probs = (prob for prob in scope.explicit_probs if not scope.backend.is_entry(prob))
        return {cells.get_cell_indices(prob.given) for prob in explicit_probs} if cells else set()

    def _add_quantity(self, term: Leaf) -> Quantity:
        quantity = self.quantities_by_key[terms.get_canonical_key(term)] = Quantity(term)
        if isinstance(term, terms.Prob):
            self._frontier.append(term)
            if (value := self._get_stated_value(term)) is not None:
                self._add_link("stated", term, value, 0)
        elif isinstance(term, terms.Measure) and (step := expand_moment(self.scope.backend, term)):
            self._add_link("moment", term, step.theorem.right, RULE_COSTS["moment"])
        return quantity

    def _sort_conjuncts(self, term: Leaf) -> Leaf:
        def get_sort_key(event: terms.Event) -> list[int]:
            return [self._variable_indices.get(v, 0) for v in terms.get_base_variables(event)]

        def sort_node(part: terms.Term) -> terms.Term | None:
            if not isinstance(part, terms.And):
                return None
            return terms.And(tuple(sorted(part.operands, key=get_sort_key)))

        return terms.transform_term(term, sort_node)

    def _add_relation(self, relation: terms.Relation) -> None:
        pairs: list[tuple[terms.Expr, terms.Operator, terms.Expr]] = terms.get_comparisons(relation)
        if entries := extract_stated_values(Fact(relation)):
            pairs = [
                (entry.prob, "=", entry.value)
                for entry in entries
                if self._get_stated_value(entry.prob) != entry.value
            ]
        elif set(relation.operators) == {"="}:
            pairs = [(a, "=", b) for a, b in islice(combinations(relation.terms, 2), MAX_PAIRS)]
        for left, operator, right in pairs:
            self._add_link("given", left, right, RULE_COSTS["given"], operator=operator)

    def _add_network_link(self, prob: terms.Prob) -> None:
        """Link `prob` to its value if the network's tables determine it."""
        network = self.scope.backend.network
        if network is None or self.scope.backend.is_entry(prob):
            return
        try:
            value = elimination.compute_probability(network, prob.event, prob.given)
        except Undefined:  # a stated row whose condition is impossible
            return
        if isinstance(value, Fraction) or not elimination.find_missing_entries(value):
            self._add_link("network", prob, terms.to_expr(value), RULE_COSTS["network"])

    def _add_link(
        self,
        rule: str,
        left: terms.Expr,
        right: terms.Expr,
        cost: int,
        reason: Message | None = None,
        operator: terms.Operator = "=",
    ) -> None:
        left, right = self.intern_leaves(left), self.intern_leaves(right)
        members = tuple(dict.fromkeys(list_quantities(left) + list_quantities(right)))
        link_key = rule, left, frozenset(members)
        if left is right or (rule != "given" and link_key in self._link_keys):
            return
        self._link_keys.add(link_key)
        link = Link(rule, left, right, cost, members, reason, operator)
        if operator != "=":
            self.inequalities.append(link)
        else:
            for member in members:
                self.links[member].append(link)

    def _link_equivalent_events(self) -> None:
        """Link events with equal outcome sets, and pairs of disjoint events to their union."""
        if (cells := self.scope.cells) is None:
            return
        for quantity in list(self.quantities_by_key.values()):
            if isinstance(prob := quantity.term, terms.Prob) and quantity not in self._outcomes:
                outcomes = cells.get_cell_indices(prob.event), cells.get_cell_indices(prob.given)
                self._outcomes[quantity] = outcomes
                if not outcomes[0]:
                    cost = RULE_COSTS["event_algebra"]
                    self._add_link("event_algebra", quantity, terms.ZERO, cost)
                if not outcomes[0] or quantity in self._unsimplified:
                    continue
                equivalents = self._equivalents[outcomes]
                for other in equivalents[:3]:
                    self._add_link("event_algebra", quantity, other, EQUIVALENCE_COST)
                equivalents.append(quantity)
                if len(equivalents) == 1 and len(cells.assignments) <= MAX_REGROUPING_CELLS:
                    self._link_disjoint_unions(*outcomes)

    def _link_disjoint_unions(self, new_outcomes: Outcomes, given: Outcomes) -> None:
        representatives = {
            event_outcomes: equivalents[0]
            for (event_outcomes, condition), equivalents in self._equivalents.items()
            if condition == given
        }
        for other in representatives:
            if other ^ new_outcomes in representatives and (
                other < new_outcomes or new_outcomes < other or new_outcomes.isdisjoint(other)
            ):
                smaller, larger, union = sorted(
                    (new_outcomes, other, other ^ new_outcomes), key=lambda o: (len(o), min(o))
                )
                right = terms.Add((representatives[larger], representatives[smaller]))
                self._add_link("addition", representatives[union], right, REGROUPING_COST)
