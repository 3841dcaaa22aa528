"""The rows of a network's tables that stated independences make equal."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from symprob.backends.independence import is_d_separated, list_pairs
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.problems import ExplicitTable, Fact, JointTable, Network, NoisyOr, Table
from symprob.core.terms import And, Claim, Event, Independent, Prob, Relation, Variable, VariableRef

type RowKey = tuple[str, ...]  # a state for each parent


class RowPartition:
    """The rows of one table, in classes of equal rows. A `*` row starts as one class."""

    def __init__(self, table: Table) -> None:
        self.classes: dict[RowKey, set[RowKey]] = {}
        by_stated_row: defaultdict[object, set[RowKey]] = defaultdict(set)
        for assignment in terms.iter_assignments(table.parents):
            row_key = tuple(assignment.values())
            stated_row = table.find_row(assignment) if isinstance(table, ExplicitTable) else None
            self.classes[row_key] = by_stated_row[stated_row.states if stated_row else row_key]
            self.classes[row_key].add(row_key)

    def merge_rows(self, row_keys: list[RowKey]) -> None:
        merged = self.classes[row_keys[0]]
        for row_key in row_keys:
            if (other := self.classes[row_key]) is not merged:
                merged |= other
                self.classes.update(dict.fromkeys(other, merged))

    def count_classes(self) -> int:
        return len(set(map(id, self.classes.values())))


def count_distinct_rows(network: Network, constraints: Iterable[Fact]) -> dict[Table, int]:
    """Return the number of distinct rows of each table that an independence applies to.

    Raise `InputError` for an independence that is not an equality of rows of one table.
    """
    partitions: dict[Table, RowPartition] = {}
    for fact in constraints:
        claim = fact.claim
        if _is_conditional_equality(claim):
            raise _create_count_error(fact)
        if not isinstance(claim, Independent):
            continue
        for pair in list_pairs(claim):
            if is_d_separated(network.graph, *pair, claim.given):
                continue
            candidates = (
                _find_tied_rows(network, a, b, claim.given) for a, b in (pair, pair[::-1])
            )
            if (tied_rows := next(filter(None, candidates), None)) is None:
                raise _create_count_error(fact)
            table, groups = tied_rows
            if table not in partitions:
                partitions[table] = RowPartition(table)
            for group in groups:
                partitions[table].merge_rows(group)
    return {table: partition.count_classes() for table, partition in partitions.items()}


def _find_tied_rows(
    network: Network, child: Event, others: Event, given: Event
) -> tuple[Table, list[list[RowKey]]] | None:
    """Return the groups of equal rows that `child ⊥ others | given` is equivalent to, if any."""
    heads, ignored = _get_determined_variables(child), _get_determined_variables(others)
    if heads is None or ignored is None or len(heads) != 1:
        return None
    table = network.tables[heads[0]]
    descendants = network.graph.get_descendant_closure(heads)
    other_variables = terms.get_base_variables(And((others, given)))
    if isinstance(table, JointTable | NoisyOr) or not descendants.isdisjoint(other_variables):
        return None
    conditions = terms.get_free_variables(given, is_random_context=True)
    range_variables = tuple(dict.fromkeys((*table.parents, *terms.get_base_variables(given))))
    # In each context, the rows may differ only in the parents that the statement ignores.
    relevant_parents = [parent for parent in table.parents if parent not in ignored]
    groups: defaultdict[tuple[str, ...], list[RowKey]] = defaultdict(list)
    relevant_states: dict[tuple[str, ...], list[str]] = {}
    if any(variable.definition is not None for variable in conditions):
        return None
    for assignment in terms.iter_assignments(range_variables):
        if terms.evaluate_event(given, assignment):
            context = tuple(assignment[variable] for variable in conditions)
            states = [assignment[parent] for parent in relevant_parents]
            if relevant_states.setdefault(context, states) != states:
                return None
            groups[context].append(tuple(assignment[parent] for parent in table.parents))
    return table, list(groups.values())


def _get_determined_variables(event: Event) -> tuple[Variable, ...] | None:
    """Return the base variables of `event` if its outcome determines their states, or None."""
    base_variables = terms.get_base_variables(event)
    if (
        len(base_variables) == 1
        and len(base_variables[0].states) == 2
        and not terms.get_free_variables(event, is_random_context=True)
    ):
        assignments = terms.iter_assignments(base_variables)
        truth_values = {terms.evaluate_event(event, assignment) for assignment in assignments}
        return base_variables if len(truth_values) == 2 else None
    is_bare = all(
        isinstance(p, VariableRef) and p.variable.definition is None
        for p in terms.get_conjuncts(event)
    )
    return base_variables if is_bare else None


def _is_conditional_equality(claim: Claim) -> bool:
    """Return whether `claim` is an independence written as P(A | B) = P(A | C)."""
    if not isinstance(claim, Relation) or set(claim.operators) != {"="}:
        return False
    probs = [term for term in claim.terms if isinstance(term, Prob)]
    return any(first.event == second.event for first, second in combinations(probs, 2))


def _create_count_error(fact: Fact) -> InputError:
    return InputError(
        f"the free parameters cannot be counted under `{fact.text}`",
        "State it as an independence of one variable from some of its parents, given all its "
        "other parents, as in N ⊥ A | G = m.",
        fact.location,
    )
