"""What a proof may assume, and the rewrites that its hypotheses allow."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, permutations

from msgspec import Struct

from symprob.backends import independence
from symprob.backends.explicit import list_indices, list_relations
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.problems import Graph, Proposition
from symprob.core.terms import (
    CERTAIN_EVENT,
    Claim,
    Event,
    Expr,
    Independent,
    Measure,
    Operator,
    Prob,
    Relation,
    VariableRef,
    create_conjunction,
    get_conjuncts,
)
from symprob.kernel import family_laws

type Conjuncts = frozenset[Hashable]

MIRRORED_OPERATORS: dict[Operator, Operator] = {
    "=": "=", "≠": "≠", "<": ">", "≤": "≥", ">": "<", "≥": "≤",
}  # fmt: skip
MAX_SPLIT_CONJUNCTS = 5  # with more, a conjunction is split only at one conjunct


class Rewrite(Struct, frozen=True):
    """The claim `old` `operator` `new`: an instance of a hypothesis, or else a law."""

    old: Expr
    new: Expr
    operator: Operator = "="
    # A key of `proofs.RULES_BY_SOURCE`, or None for a law of any events.
    source: str | None = None
    hypothesis: Claim | None = None


def get_conjunct_keys(*events: Event) -> Conjuncts:
    return frozenset(map(terms.get_canonical_key, get_conjuncts(create_conjunction(*events))))


def iter_splits(event: Event) -> Iterator[tuple[Event, Event]]:
    """Yield each division of the conjuncts of `event` into a nonempty part and the others."""
    parts = get_conjuncts(event)
    sizes = range(1, len(parts) + 1) if len(parts) <= MAX_SPLIT_CONJUNCTS else (1, len(parts))
    for group in (group for size in sizes for group in combinations(parts, size)):
        yield create_conjunction(*group), create_conjunction(*(p for p in parts if p not in group))


class Hypotheses:
    """The facts of a problem, and the hypothesis and side conditions of one implication.

    A written condition or divisor is assumed to have a positive probability, at every state.
    """

    def __init__(self, backend: Backend, goal: Proposition, lemmas: Sequence[Claim] = ()) -> None:
        self.backend, self.goal, problem = backend, goal, backend.problem
        # The graph lacks the arrows of families, so it may show independences that do not hold.
        self.graph = problem.graph if problem.is_network and not problem.families else None
        facts = [fact.claim for fact in (*problem.facts, *problem.general_facts)]
        self.stated_claims = [*facts, *filter(None, [goal.hypothesis])]
        self.claims = [*self.stated_claims, *lemmas]
        self.written_events = list(dict.fromkeys(_iter_written_events(goal)))
        # An independence is vacuous unless its condition is possible, at the current states only.
        self.local_event = (
            goal.claim.given if isinstance(goal.claim, Independent) else CERTAIN_EVENT
        )
        stated_events = (event for fact in facts for event in _iter_written_events(fact))
        positive_events = (e for claim in self.stated_claims for e in _iter_positive_events(claim))
        events = (self.local_event, *self.written_events, *stated_events, *positive_events)
        self._possible_events = list(map(get_conjunct_keys, events))

    def is_possible(self, *events: Event) -> bool:
        """Return whether the conjunction of `events` is assumed to have a positive probability."""
        parts = get_conjuncts(create_conjunction(*events))
        return any(all(_is_among(part, keys) for part in parts) for keys in self._possible_events)

    def list_constraints(self) -> list[Claim]:
        """Return the claims that a distribution must satisfy, with the graph's independences."""
        names = {*terms.get_base_variables(self.goal), *terms.get_free_parameters(self.goal)}
        claims = list(self.stated_claims)
        if self.graph:  # a distribution of nodes that include their parents extends to all nodes
            nodes = (v for c in (self.goal, *claims) for v in terms.get_base_variables(c))
            ancestors = self.graph.get_ancestor_closure(v for v in nodes if v in self.graph.parents)
            claims += _iter_markov_conditions(self.graph, ancestors)
        connected: list[Claim] = []  # the others can be satisfied independently
        while claim := next((c for c in claims if names.intersection(_list_names(c))), None):
            names.update(_list_names(claim))
            claims.remove(claim)
            connected.append(claim)
        return connected

    def iter_rewrites(self, term: Expr) -> Iterator[Rewrite]:
        """Yield the instances of the hypotheses whose left side is `term`."""
        key = terms.get_canonical_key(term)
        for left_key, operator, right, claim in self._oriented_relations:
            if left_key == key:
                yield Rewrite(term, right, operator, "hypothesis", claim)
        if self.backend.problem.families:
            yield from self._iter_family_rewrites(term)
        if isinstance(term, Prob) and not terms.has_members(term):
            for claim in self.claims:
                yield from self._iter_instances(term, claim)
            yield from self._iter_implied_instances(term)
            yield from self._iter_factorizations(term)
        elif isinstance(term, Measure):
            yield from self._iter_products_of_means(term)

    def _iter_family_rewrites(self, term: Expr) -> Iterator[Rewrite]:
        problem = self.backend.problem
        for new, rule in family_laws.iter_family_laws(problem, term, self.goal):
            yield Rewrite(term, new, "=", f"family_{rule}")
        sizes = {family.size for family in problem.families}
        for claim in (
            (fact.claim for fact in problem.general_facts) if isinstance(term, Prob) else ()
        ):
            assert isinstance(term, Prob)
            indices = {member.index for member in terms.find_subterms(claim, terms.Member)}
            for new in () if indices & sizes else family_laws.iter_member_facts(claim, term):
                yield Rewrite(term, new, "=", "hypothesis", claim)

    @cached_property
    def _oriented_relations(self) -> Sequence[tuple[Hashable, Operator, Expr, Claim]]:
        relations = []
        for claim in (claim for claim in self.claims if isinstance(claim, Relation)):
            if terms.has_members(claim) and claim is self.goal.hypothesis:
                continue  # its index is one member, and a sum may reuse the letter
            for relation in list_relations(claim):
                (left, right), [operator] = relation.terms, relation.operators
                orientations = (left, operator, right), (right, MIRRORED_OPERATORS[operator], left)
                relations += [
                    (terms.get_canonical_key(old), operator, new, claim)
                    for old, operator, new in orientations
                    if {*list_indices(new)} <= {*list_indices(old), *list_indices(self.goal)}
                ]
        return relations

    def _iter_instances(self, prob: Prob, claim: Claim) -> Iterator[Rewrite]:
        if isinstance(claim, terms.Exclusive | terms.Implies):
            yield from self._iter_cases(prob, claim)
        if not isinstance(claim, Independent):
            return
        event_keys, given_keys = get_conjunct_keys(prob.event), get_conjunct_keys(prob.given)
        for first, second in _iter_independent_pairs(claim):
            conditions = tuple(
                p for p in get_conjuncts(prob.given) if p not in get_conjuncts(second)
            )
            is_exact_condition = given_keys == get_conjunct_keys(claim.given)
            new: Expr | None = None
            if event_keys == get_conjunct_keys(first, second) and is_exact_condition:
                new = terms.Mul((Prob(first, prob.given), Prob(second, prob.given)))
            elif event_keys != get_conjunct_keys(first):
                continue
            elif given_keys == get_conjunct_keys(second, claim.given):
                new = Prob(prob.event, create_conjunction(*conditions))
            elif is_exact_condition and self.is_possible(second, prob.given):
                new = Prob(prob.event, create_conjunction(second, prob.given))
            if new is not None:
                yield Rewrite(prob, new, "=", "independence", claim)

    def _iter_cases(self, prob: Prob, claim: terms.Exclusive | terms.Implies) -> Iterator[Rewrite]:
        """Yield `prob` without a part that `claim` makes redundant, or split over a partition."""
        event, given = prob.event, prob.given
        if isinstance(claim, terms.Implies):
            excluded = create_conjunction(claim.premise, terms.negate_event(claim.conclusion))
        else:
            pairs = (create_conjunction(*pair) for pair in combinations(claim.members, 2))
            excluded = terms.create_disjunction(*pairs)
            if claim.partition and not any(m in get_conjuncts(event) for m in claim.members):
                cases = (Prob(create_conjunction(event, member), given) for member in claim.members)
                yield Rewrite(prob, terms.create_addition(cases), "=", "hypothesis", claim)
        if list_indices(prob):
            return
        parts = [*get_conjuncts(event), *terms.get_disjuncts(event)]
        parts += (others for _, others in iter_splits(event))
        for other in dict.fromkeys((terms.IMPOSSIBLE_EVENT, *parts)):
            difference = terms.Or((terms.Difference(event, other), terms.Difference(other, event)))
            disagreement = create_conjunction(difference, given)
            if terms.is_satisfiable(disagreement) and terms.is_implication_valid(
                disagreement, excluded
            ):
                constants = {terms.IMPOSSIBLE_EVENT: terms.ZERO, CERTAIN_EVENT: terms.ONE}
                yield Rewrite(
                    prob, constants.get(other, Prob(other, given)), "=", "hypothesis", claim
                )

    def _iter_implied_instances(self, prob: Prob) -> Iterator[Rewrite]:
        """Yield the uses of an independence that follows from one fact, or by d-separation."""
        for dropped, kept in iter_splits(prob.given):
            if self._is_independent(prob.event, dropped, kept):
                claim = Independent((prob.event, dropped), kept)
                yield Rewrite(prob, Prob(prob.event, kept), "=", "implied_independence", claim)
        for first, second in iter_splits(prob.event):
            if second != CERTAIN_EVENT and self._is_independent(first, second, prob.given):
                product = terms.Mul((Prob(first, prob.given), Prob(second, prob.given)))
                claim = Independent((first, second), prob.given)
                yield Rewrite(prob, product, "=", "implied_independence", claim)

    def _is_independent(self, first: Event, second: Event, given: Event) -> bool:
        if self.graph and independence.is_d_separated(self.graph, first, second, given):
            return True
        return self._statements.is_independent(first, second, given)

    @cached_property
    def _statements(self) -> independence.StatedIndependences:
        return independence.StatedIndependences(self.claims)

    def _iter_factorizations(self, prob: Prob) -> Iterator[Rewrite]:
        """Yield the product of the tables, if `prob` is of nodes that include their parents."""
        literals, graph = terms.get_literals_by_variable(prob.event), self.graph
        if not graph or not literals or len(literals) < 2 or prob.given != CERTAIN_EVENT:
            return
        if all(v in graph.parents and literals.keys() >= {*graph.parents[v]} for v in literals):
            factors = (
                Prob(literals[v], create_conjunction(*(literals[p] for p in graph.parents[v])))
                for v in graph.sort_topologically(literals)
            )
            yield Rewrite(prob, terms.create_product(factors), "=", "factorization")

    def _iter_products_of_means(self, mean: Measure) -> Iterator[Rewrite]:
        quantity = mean.arguments[0]
        if mean.kind != "E" or not isinstance(quantity, terms.Mul):
            return
        factors = quantity.factors
        for sides in ((factors[:i], factors[i:]) for i in range(1, len(factors))):
            first, second = (terms.create_product(side) for side in sides)
            events = [
                create_conjunction(*map(VariableRef, list_indices(s))) for s in (first, second)
            ]
            if CERTAIN_EVENT not in events and self._is_independent(
                events[0], events[1], mean.given
            ):
                means = tuple(Measure("E", (side,), mean.given) for side in (first, second))
                claim = Independent(tuple(events), mean.given)
                yield Rewrite(mean, terms.Mul(means), "=", "independence", claim)


def _is_among(event: Event, keys: Conjuncts) -> bool:
    is_state = isinstance(event, terms.Is) and VariableRef(event.variable) in keys
    return is_state or terms.get_canonical_key(event) in keys


def _iter_independent_pairs(claim: Independent) -> Iterator[tuple[Event, Event]]:
    """Yield each member of `claim` with each conjunction of others that it is independent of."""
    sizes = range(1, 2 if claim.pairwise else min(len(claim.members), MAX_SPLIT_CONJUNCTS))
    for member in claim.members:
        others = [other for other in claim.members if other is not member]
        for group in (group for size in sizes for group in combinations(others, size)):
            yield member, create_conjunction(*group)


def _iter_written_events(term: terms.Term) -> Iterator[Event]:
    """Yield the conditions and divisors in `term`, except those inside a mean."""
    if isinstance(term, Prob | Measure):
        yield from [term.given] if term.given != CERTAIN_EVENT else []
        return
    if isinstance(term, terms.Div):
        divisor = term.denominator
        factors: Iterable[Expr] = divisor.factors if isinstance(divisor, terms.Mul) else [divisor]
        yield from (create_conjunction(f.event, f.given) for f in factors if isinstance(f, Prob))
    for child in terms.get_children(term):
        yield from _iter_written_events(child)


def _iter_positive_events(claim: Claim) -> Iterator[Event]:
    """Yield each event to which `claim` gives more than a probability, or a positive number."""
    for left, operator, right in (
        terms.get_comparisons(claim) if isinstance(claim, Relation) else ()
    ):
        for prob, bound in permutations((left, right)):
            relation = operator if prob is left else MIRRORED_OPERATORS[operator]
            value = terms.evaluate_expr(bound) if terms.is_constant(bound) else None
            is_nonnegative = isinstance(bound, Prob) or (value is not None and value >= 0)
            is_positive = relation in ("=", "≥") and value is not None and value > 0
            if isinstance(prob, Prob) and (is_positive or (relation == ">" and is_nonnegative)):
                yield create_conjunction(prob.event, prob.given)


def _iter_markov_conditions(graph: Graph, nodes: set[terms.Variable]) -> Iterator[Independent]:
    order = graph.sort_topologically(nodes)
    for index, node in enumerate(order):
        parents = graph.parents[node]
        if others := [VariableRef(other) for other in order[:index] if other not in parents]:
            given = create_conjunction(*map(VariableRef, parents))
            yield Independent((VariableRef(node), create_conjunction(*others)), given)


def _list_names(claim: Claim) -> list[terms.Variable | terms.Parameter]:
    return [*terms.get_base_variables(claim), *terms.get_free_parameters(claim)]
