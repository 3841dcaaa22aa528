"""Independence implied by a graph or by stated facts, regardless of the numeric values."""

from collections.abc import Hashable, Iterable
from itertools import combinations

from symprob.core import terms
from symprob.core.problems import ExplicitTable, Graph, Network


def is_d_separated(
    graph: Graph, first: terms.Event, second: terms.Event, given: terms.Event
) -> bool:
    """Return whether `graph` implies that `first` and `second` are independent given `given`."""
    conditions = terms.get_conjuncts(given)
    observed = {v for part in conditions for v in terms.get_literals_by_variable(part) or ()}
    # A condition that does not fix its variables blocks no trail, so it joins one side.
    non_literals = (part for part in conditions if not terms.get_literals_by_variable(part))
    unfixed = terms.get_base_variables(terms.create_conjunction(*non_literals))
    first_variables = terms.get_base_variables(first)
    second_variables = terms.get_base_variables(second)
    other_variables = (*second_variables, *unfixed, *observed)
    if not all(variable in graph.parents for variable in first_variables + other_variables):
        return False
    if len(first_variables) == 1 and observed.issuperset(graph.parents[first_variables[0]]):
        rank = graph.rank
        if all(rank[variable] < rank[first_variables[0]] for variable in other_variables):
            return True  # given its parents, a variable is independent of all that precede it
    return graph.is_d_separated(first_variables + unfixed, second_variables, observed) or (
        bool(unfixed)
        and graph.is_d_separated(first_variables, second_variables + unfixed, observed)
    )


def is_context_independent(
    network: Network, first: terms.Event, second: terms.Event, given: terms.Event
) -> bool:
    """Return whether `given` selects a `*` row that makes `first` independent of `second`.

    `first` must be an event on a single variable.
    """
    first_variables = terms.get_base_variables(first)
    table = network.tables.get(first_variables[0]) if len(first_variables) == 1 else None
    if not isinstance(table, ExplicitTable) or not table.wildcard_rows:
        return False
    context = {
        part.variable: part.state
        for part in terms.get_conjuncts(given)
        if isinstance(part, terms.Is)
    }
    non_descendants = network.tables.keys() - network.graph.get_descendant_closure(first_variables)
    return table.find_row(context) is not None and non_descendants.issuperset(
        terms.get_base_variables(terms.And((second, given)))
    )


def is_implied_by_graph(graph: Graph, claim: terms.Claim) -> bool:
    """Return whether `claim` is an independence that `graph` implies."""
    if not isinstance(claim, terms.Independent):
        return False
    return all(
        is_d_separated(graph, first, second, claim.given) for first, second in list_pairs(claim)
    )


def list_pairs(claim: terms.Independent) -> list[tuple[terms.Event, terms.Event]]:
    """Return pairs of events whose independence is together equivalent to `claim`."""
    members = claim.members
    if claim.pairwise:
        return list(combinations(members, 2))
    return [(member, terms.And(members[:i])) for i, member in enumerate(members) if i]


class StatedIndependences:
    """The `independent` statements of a problem."""

    def __init__(self, claims: Iterable[terms.Claim]) -> None:
        self._statements = [
            _IndependenceStatement(c) for c in claims if isinstance(c, terms.Independent)
        ]

    def is_independent(self, first: terms.Event, second: terms.Event, given: terms.Event) -> bool:
        return self.find_statement(first, second, given) is not None

    def find_statement(
        self, first: terms.Event, second: terms.Event, given: terms.Event
    ) -> terms.Independent | None:
        """Return a statement that by itself implies `first` ⊥ `second` | `given`, or None."""
        sides = [terms.expand_definitions(side) for side in (first, second, given)]
        return next((s.claim for s in self._statements if s.is_independent(*sides)), None)


class _IndependenceStatement:
    def __init__(self, claim: terms.Independent) -> None:
        self.claim = claim
        self._event_indices: dict[Hashable, int] = {}
        self._variable_indices: dict[terms.Variable, int] = {}  # variables that a member determines
        for index, member in enumerate(map(terms.expand_definitions, claim.members)):
            parts = terms.get_conjuncts(member)
            if all(isinstance(part, terms.VariableRef) for part in parts):
                self._variable_indices.update(
                    {p.variable: index for p in parts if isinstance(p, terms.VariableRef)}
                )
            elif isinstance(member, terms.Is) and len(member.variable.states) == 2:
                self._variable_indices[member.variable] = index
            else:
                for event in (member, terms.negate_event(member)):
                    self._event_indices[terms.get_canonical_key(event)] = index

    def is_independent(self, first: terms.Event, second: terms.Event, given: terms.Event) -> bool:
        remaining = list(terms.get_conjuncts(given))
        for required in terms.get_conjuncts(terms.expand_definitions(self.claim.given)):
            matches = [part for part in remaining if _is_case_of(part, required)]
            if not matches:
                return False
            remaining.remove(matches[0])
        first_members = self._find_member_indices(first)
        second_members = self._find_member_indices(second)
        if first_members is None or second_members is None:
            return False
        for part in remaining:  # an additional condition joins the side that it overlaps
            if (extra_members := self._find_member_indices(part)) is None:
                return False
            side = second_members if extra_members & second_members else first_members
            side.update(extra_members)
        return first_members.isdisjoint(second_members) and (
            not self.claim.pairwise or len(first_members | second_members) <= 2
        )

    def _find_member_indices(self, event: terms.Event) -> set[int] | None:
        """Return the indices of the members that jointly determine `event`, or None."""
        if (index := self._event_indices.get(terms.get_canonical_key(event))) is not None:
            return {index}
        if isinstance(event, terms.VariableRef) and event.variable in self._variable_indices:
            return {self._variable_indices[event.variable]}
        if isinstance(event, terms.And | terms.Or | terms.Not | terms.Difference):
            parts = [
                self._find_member_indices(part)
                for part in terms.get_children(event)
                if isinstance(part, terms.Event)
            ]
            return None if None in parts else {i for part in parts for i in part or ()}
        variables = terms.get_base_variables(event)
        if all(variable in self._variable_indices for variable in variables):
            return {self._variable_indices[variable] for variable in variables}
        return None


def _is_case_of(part: terms.Event, condition: terms.Event) -> bool:
    if isinstance(condition, terms.VariableRef):
        return (
            isinstance(part, terms.Is | terms.VariableRef) and part.variable == condition.variable
        )
    return terms.get_canonical_key(part) == terms.get_canonical_key(condition)
