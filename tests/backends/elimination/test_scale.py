"""Elimination on networks too large to enumerate, with missing entries, and at the limits."""

import itertools
import math
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction

import pytest
import sympy

from symprob.backends import elimination
from symprob.backends.answer_types import Undetermined
from symprob.backends.elimination import (
    compute_distribution,
    compute_probability,
    find_maximisers,
    find_missing_entries,
)
from symprob.core import limits, problems, terms
from symprob.core.diagnostics import InputError, LimitError, Undefined
from symprob.core.problems import Network
from symprob.core.terms import FALSE, TRUE, Is

A, B, C = map(terms.Variable, "ABC")


def create_number(value):
    return terms.Number(Fraction(value))


def create_table(event, parents=(), *probabilities):
    """Return a table with one of `probabilities` per row: a number, a term, or None if missing."""
    states = itertools.product(*(parent.states for parent in parents))
    entries = (
        create_number(probability) if isinstance(probability, str | int) else probability
        for probability in probabilities
    )
    rows = tuple(problems.Row(s, (entry, None)) for s, entry in zip(states, entries, strict=True))
    return problems.ExplicitTable(event, tuple(parents), rows)


def create_events(count, name="X"):
    return [terms.Variable(f"{name}{index}") for index in range(count)]


def create_chain(length):
    variables = create_events(length + 1)
    transitions = (
        create_table(after, [before], "0.7", "0.3")
        for before, after in itertools.pairwise(variables)
    )
    return variables, Network.from_tables([create_table(variables[0], (), "0.5"), *transitions])


def create_dice(count, faces=range(1, 7)):
    variables = [terms.Variable(f"D{i}", tuple(map(str, faces)), "discrete") for i in range(count)]
    row = problems.Row((), (create_number(Fraction(1, len(faces))),) * len(faces))
    return variables, Network.from_tables(
        problems.ExplicitTable(die, (), (row,)) for die in variables
    )


def create_grid(side, state_count):
    """Return events at two opposite corners, and a grid network with edges down and right."""
    rng, positions = random.Random(side), list(itertools.product(range(side), repeat=2))
    nodes = {
        p: terms.Variable(f"N{p}", tuple("abcdefgh"[:state_count]), "discrete") for p in positions
    }
    tables = []
    for (row, column), node in nodes.items():
        parents = tuple(nodes[p] for p in [(row - 1, column), (row, column - 1)] if p in nodes)
        rows = [
            [1 + rng.randrange(9) for _ in node.states] for _ in range(state_count ** len(parents))
        ]
        tables.append(problems.WeightTable(node, parents, list(itertools.chain(*rows))))
    return (Is(nodes[0, 0], "a"), Is(nodes[side - 1, side - 1], "b"), Network.from_tables(tables))


def test_compute_probability_handles_chain_of_ten_thousand_steps():
    variables, network = create_chain(10_000)
    expected = (1 + Fraction(2, 5) ** 10_000) / 2
    assert compute_probability(network, Is(variables[0]), Is(variables[-1])) == expected


def test_compute_probability_handles_integers_beyond_residue_range():
    """Each transition keeps the state, or else samples one uniformly."""
    size, stay_weight, steps = 30, 10**40, 100
    variables = [
        terms.Variable(f"X{i}", tuple(map(str, range(size))), "discrete") for i in range(steps + 1)
    ]
    weights = [1 + stay_weight * (row == column) for row in range(size) for column in range(size)]
    transitions = (
        problems.WeightTable(after, (before,), weights)
        for before, after in itertools.pairwise(variables)
    )
    network = Network.from_tables(
        [problems.WeightTable(variables[0], (), [1] * size), *transitions]
    )
    stay_probability = Fraction(stay_weight, stay_weight + size) ** steps
    actual = compute_probability(network, Is(variables[0], "3"), Is(variables[-1], "3"))
    assert actual == stay_probability + (1 - stay_probability) / size


def test_find_maximisers_handles_long_chain():
    variables, network = create_chain(1500)
    expected = (dict.fromkeys(variables, TRUE), dict.fromkeys(variables, FALSE))
    assert find_maximisers(network, variables) == expected


def test_find_maximisers_rejects_too_many_ties():
    coins = create_events(40)
    with pytest.raises(LimitError, match="tie"):
        find_maximisers(Network.from_tables(create_table(coin, (), "0.5") for coin in coins), coins)


def test_compute_distribution_handles_sum_of_twenty_dice():
    variables, network = create_dice(20)
    actual = compute_distribution(network, terms.Add(tuple(map(terms.ValueOf, variables))))
    assert list(actual) == list(range(20, 121))
    outcome_count = sum((-1) ** k * math.comb(20, k) * math.comb(69 - 6 * k, 19) for k in range(9))
    assert actual[70] == Fraction(outcome_count, 6**20)


def test_compute_probability_handles_union_and_count_of_sixty_events():
    effects = create_events(60)
    network = Network.from_tables(
        [create_table(A, (), "0.25"), *(create_table(s, [A], "0.5", "0.1") for s in effects)]
    )
    none_occur = Fraction(1, 4) / 2**60 + Fraction(3, 4) * Fraction(9, 10) ** 60
    assert compute_probability(network, terms.Or(tuple(map(Is, effects)))) == 1 - none_occur
    at_least_36 = terms.Relation(
        (terms.Add(tuple(map(terms.ValueOf, effects))), create_number(36)), ("≥",)
    )
    given_cause = sum(Fraction(math.comb(60, k), 2**60) for k in range(36, 61))
    given_no_cause = sum(Fraction(math.comb(60, k) * 9 ** (60 - k), 10**60) for k in range(36, 61))
    actual = compute_probability(network, Is(A), at_least_36)
    assert actual == given_cause / (given_cause + 3 * given_no_cause)


def test_compute_probability_handles_noisy_or_of_four_hundred_causes():
    causes = create_events(400)
    effect = problems.NoisyOr(A, tuple(causes), (create_number("0.5"),) * 400, create_number("0.1"))
    network = Network.from_tables([*(create_table(cause, (), "0.1") for cause in causes), effect])
    others_inactive = Fraction(9, 10) * Fraction(19, 20) ** 399
    assert compute_probability(network, Is(A)) == 1 - others_inactive * Fraction(19, 20)
    expected = (1 - others_inactive / 2) / 10 / (1 - others_inactive * Fraction(19, 20))
    assert compute_probability(network, Is(causes[200]), Is(A)) == expected


def test_compute_probability_does_not_expand_wildcard_rows_over_forty_parents():
    parents = create_events(40)
    patterns = [(*[FALSE] * i, TRUE, *[None] * (39 - i)) for i in range(40)] + [(FALSE,) * 40]
    rows = tuple(
        problems.Row(s, (create_number(Fraction(1, i + 1)), None)) for i, s in enumerate(patterns)
    )
    tables = [
        *(create_table(parent, (), "0.5") for parent in parents),
        problems.ExplicitTable(A, (*parents,), rows),
    ]
    expected = sum(Fraction(1, (i + 1) * 2 ** min(i + 1, 40)) for i in range(41))
    assert compute_probability(Network.from_tables(tables), Is(A)) == expected


def test_compute_probability_keeps_joint_table_with_twenty_heads_sparse():
    heads, _ = create_dice(20)
    rng = random.Random(0)
    counts = Counter(tuple(rng.choices("123456", k=20)) for _ in range(3000))
    cells = {cell: create_number(count) for cell, count in counts.items()}
    network = Network.from_tables([problems.JointTable(tuple(heads), cells, create_number(3000))])
    high = terms.Relation((terms.Add(tuple(map(terms.ValueOf, heads))), create_number(75)), ("≥",))
    sixes = [sum(map(int, cell)) >= 75 for cell in counts.elements() if cell[4] == "6"]
    assert compute_probability(network, high, Is(heads[4], "6")) == Fraction(sum(sixes), len(sixes))


def test_compute_probability_compares_variables_by_state_label():
    first = terms.Variable("First", ("red", "blue"), "discrete")
    second = terms.Variable("Second", ("blue", "green", "red"), "discrete")
    network = Network.from_tables(
        [problems.WeightTable(first, (), [1, 3]), problems.WeightTable(second, (), [1, 2, 7])]
    )
    same = terms.Relation((terms.ValueOf(first), terms.ValueOf(second)), ("=",))
    assert compute_probability(network, same) == Fraction(1 * 7 + 3 * 1, 40)


def test_compute_probability_raises_undefined_only_for_possible_division_by_zero():
    (x, y), network = create_dice(2, range(3))
    ratio = terms.Div(terms.ValueOf(x), terms.ValueOf(y))
    not_zero = terms.Relation((terms.ValueOf(y), create_number(0)), ("≠",))
    large = terms.Relation((ratio, create_number(1)), ("≥",))
    assert compute_probability(network, large, not_zero) == Fraction(3, 6)
    assert compute_probability(network, Is(x, "2"), terms.And((large, not_zero))) == Fraction(2, 3)
    for run_query in [compute_probability, lambda n, e: find_maximisers(n, [x], e)]:
        with pytest.raises(Undefined, match="divides by zero"):
            run_query(network, large)


def test_find_missing_entries_reports_only_required_entries():
    network = Network.from_tables(
        [
            create_table(A, (), "0.2"),
            create_table(B, [A], "0.5", None),
            create_table(C, [B], None, 1),
        ]
    )
    assert compute_probability(network, Is(B), Is(A)) == Fraction(1, 2)
    assert compute_probability(network, Is(A), terms.Or((Is(C), Is(C, FALSE)))) == Fraction(1, 5)
    value = compute_probability(network, Is(B))
    entry = terms.Prob(Is(B), Is(A, FALSE))
    assert find_missing_entries(value) == [entry]
    assert value.subs(elimination.get_entry_symbol(entry), 1) == Fraction(9, 10)
    with pytest.raises(Undetermined):
        find_maximisers(network, [B])


def test_compute_probability_ignores_missing_entry_that_cancels_or_has_zero_weight():
    certain = Network.from_tables([create_table(A, (), 1), create_table(B, [A], "0.3", None)])
    assert compute_probability(certain, Is(B)) == Fraction(3, 10)
    without_counts = Network.from_tables(
        [problems.WeightTable(A, (), [2, 0]), problems.WeightTable(B, (A,), [3, 7, 0, 0])]
    )
    assert compute_probability(without_counts, Is(B)) == Fraction(3, 10)
    network = Network.from_tables(
        [create_table(A, (), "0.2"), create_table(B, (), None), create_table(C, [A, B], 1, 0, 1, 0)]
    )
    assert compute_probability(network, Is(A), Is(C)) == Fraction(1, 5)
    assert find_maximisers(network, [A], Is(C)) == ({A: FALSE},)


def test_compute_probability_returns_multiple_choice_formula():
    """Ross: a student knows the answer with probability p, and otherwise guesses among m."""
    guess = terms.Div(create_number(1), terms.Parameter("m"))
    network = Network.from_tables(
        [create_table(A, (), terms.Parameter("p")), create_table(B, [A], 1, guess)]
    )
    m, p = sympy.symbols("m p")
    actual = compute_probability(network, Is(A), Is(B))
    assert sympy.cancel(actual - m * p / (1 + (m - 1) * p)) == 0


def test_compute_probability_raises_limit_error_above_term_limit(monkeypatch):
    monkeypatch.setattr(limits, "POLYNOMIAL_TERMS", 200)
    coins = create_events(30)
    network = Network.from_tables(
        create_table(coin, (), terms.Parameter(f"p{coin.name}")) for coin in coins
    )
    with pytest.raises(LimitError, match="terms"):
        compute_probability(network, terms.Or(tuple(map(Is, coins))))


class GaussianTable(problems.ConditionalTable):
    """An unnormalized density with mean 1 if the parent is true, and 0 otherwise."""

    def get_entry(self, assignment):
        offset = Fraction(assignment[self.variable]) - (assignment[self.parents[0]] == TRUE)
        return terms.Call("exp", (terms.Neg(create_number(offset**2)),))


def test_compute_probability_weights_classes_by_observed_density():
    height = terms.Variable("Height", (), "gaussian")
    network = Network.from_tables([create_table(A, (), "0.5"), GaussianTable(height, (A,))])
    value = compute_probability(network, Is(A), Is(height, "0.9"))
    assert sympy.simplify(value - 1 / (1 + sympy.exp(sympy.Rational(-8, 10)))) == 0
    assert compute_probability(network, Is(height, "1"), Is(A, FALSE)) == sympy.exp(-1)
    assert find_maximisers(network, [A], Is(height, "0.4")) == ({A: FALSE},)
    assert len(find_maximisers(network, [A], Is(height, "0.5"))) == 2
    with pytest.raises(InputError, match="Height"):
        compute_probability(
            network, terms.Relation((terms.ValueOf(height), create_number(1)), (">",))
        )


def test_compute_probability_raises_undefined_for_disconnected_impossible_evidence():
    """The evidence is that three coins differ pairwise; no one or two tables exclude it."""
    coins, xor_events = create_events(3), create_events(3, "Differ")
    tables = [create_table(event, (), "0.5") for event in [A, *coins]]
    for event, pair in zip(xor_events, itertools.combinations(coins, 2), strict=True):
        tables.append(create_table(event, pair, 0, 1, 1, 0))
    evidence = terms.to_event(dict.fromkeys(xor_events, TRUE))
    with pytest.raises(Undefined):
        compute_probability(Network.from_tables(tables), Is(A), evidence)


def test_compute_probability_raises_limit_error_for_high_treewidth():
    first, last, network = create_grid(24, 4)
    with pytest.raises(LimitError, match=r"ties \d+ variables together"):
        compute_probability(network, first, last)


def test_compute_probability_keeps_answer_and_reports_progress_under_low_memory_limit(monkeypatch):
    first, last, network = create_grid(6, 4)
    expected, progress = compute_probability(network, first, last), []
    monkeypatch.setattr(limits, "FACTOR_BYTES", 600_000)
    token = elimination.progress_callback.set(
        lambda completed, total: progress.append(completed / total)
    )
    try:
        assert compute_probability(network, first, last) == expected
    finally:
        elimination.progress_callback.reset(token)
    assert len(progress) > 2 * len(network.tables)  # the plan ran several times
    assert progress == sorted(progress)
    assert progress[-1] == 1


def test_choose_elimination_order_puts_star_leaves_first():
    leaves = create_events(5)
    order = elimination.choose_elimination_order(
        [[A], *([A, leaf] for leaf in leaves)], [A, *leaves[1:]]
    )
    assert order == [*leaves[1:], A]


def test_compute_answer_imports_neither_numpy_nor_sympy_for_small_problem():
    program = """
import sys, symprob
from symprob.backends.answers import compute_answer
model = symprob.parse("A -> B; P(A) = 0.1; P(B | A) = 0.9; P(B | ~A) = 0.2; find P(A | A or B)")
value = compute_answer(model.knowledge, model.problem.questions[0].query)
print(value, {"numpy", "sympy"} & set(sys.modules))
"""
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert process.stdout == "5/14 set()\n"
