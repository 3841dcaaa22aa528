"""Random examples for a network without numbers, whose formulas are too long to solve."""

import random
from collections.abc import Callable, Sequence
from fractions import Fraction

from symprob.backends.elimination import compute_probability
from symprob.backends.facts.expansion import expand_claim
from symprob.backends.facts.value_range import ExampleDistribution
from symprob.core import terms
from symprob.core.problems import ExplicitTable, Network, Row
from symprob.core.terms import Expr, Independent, Prob, Value


def sample_examples(
    network: Network, claim: Independent
) -> tuple[ExampleDistribution, ExampleDistribution] | None:
    """Return uniform tables that satisfy `claim` and random tables that violate it, or None."""
    ancestors = network.graph.get_ancestor_closure(terms.get_base_variables(claim))
    nodes = network.graph.sort_topologically(ancestors)
    tables = [network.tables[node] for node in nodes]
    empty_tables = [
        t for t in tables if isinstance(t, ExplicitTable) and not t.rows and t.variable.states
    ]
    if len(empty_tables) < len(tables):
        return None
    rng = random.Random(0)

    def sample_row(size: int) -> list[Fraction]:
        denominator = 10 * (size // 5 + 1)
        cut_points = [0, *sorted(rng.sample(range(1, denominator), size - 1)), denominator]
        return [Fraction(cut_points[i + 1] - cut_points[i], denominator) for i in range(size)]

    uniform_network = _fill_tables(empty_tables, lambda size: [Fraction(1, size)] * size)
    candidates = (_fill_tables(empty_tables, sample_row) for _ in range(4))
    counterexample = next((c for c in candidates if not _is_satisfied(c, claim)), None)
    if counterexample and _is_satisfied(uniform_network, claim):
        return _to_example(uniform_network), _to_example(counterexample)
    return None


def _fill_tables(
    tables: Sequence[ExplicitTable], generate_row: Callable[[int], list[Fraction]]
) -> Network:
    def build_rows(table: ExplicitTable) -> tuple[Row, ...]:
        size = len(table.variable.states)
        states = (
            tuple(assignment.values()) for assignment in terms.iter_assignments(table.parents)
        )
        return tuple(Row(given, tuple(map(terms.to_expr, generate_row(size)))) for given in states)

    return Network.from_tables(ExplicitTable(t.variable, t.parents, build_rows(t)) for t in tables)


def _is_satisfied(network: Network, claim: Independent) -> bool:
    def evaluate_leaf(prob: Expr) -> Value:
        assert isinstance(prob, Prob)
        return compute_probability(network, prob.event, prob.given)

    return all(
        terms.evaluate_expr(left, evaluate_leaf) == terms.evaluate_expr(right, evaluate_leaf)
        for left, _, right in expand_claim(claim)
    )


def _to_example(network: Network) -> ExampleDistribution:
    entries = {
        prob: terms.evaluate_expr(entry)
        for variable, table in network.tables.items()
        for entry_number, (prob, entry) in enumerate(table.iter_entries(), 1)
        if entry is not None and entry_number % len(variable.states)  # the last is 1 minus the rest
    }
    return ExampleDistribution((), entries, {})
