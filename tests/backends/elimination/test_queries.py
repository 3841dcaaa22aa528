"""Variable elimination on random networks with every table type, compared with enumeration."""

import itertools
import math
import random
from collections import defaultdict
from fractions import Fraction

import pytest
import sympy

from symprob.backends import elimination
from symprob.backends.elimination import cached_plan, dense, residues, search, summation, tables
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.problems import ExplicitTable, JointTable, Network, NoisyOr, Row, WeightTable
from tests import oracle


def create_number(value):
    return terms.Number(Fraction(value))


def generate_weights(rng, size, max_weight):
    row = [
        rng.choice([0, 1, rng.randint(1, max_weight), rng.randint(1, max_weight)])
        for _ in range(size)
    ]
    return row if any(row) else generate_weights(rng, size, max_weight)


def generate_row(rng, states, size, parametric):
    row = generate_weights(rng, size, 5)
    entries = [create_number(Fraction(weight, sum(row))) for weight in row]
    if parametric and size > 1 and rng.random() < 0.4:
        entries[0] = terms.Mul((entries[0], terms.Parameter(rng.choice("pq"))))
    entries[-1] = None
    return Row(states, tuple(entries))


def generate_table(rng, variable, parents, max_weight, parametric):
    size, kind = len(variable.states), rng.random()
    states = list(itertools.product(*(parent.states for parent in parents)))
    if kind < 0.2 and variable.is_event and all(parent.is_event for parent in parents):
        strengths = tuple(create_number(Fraction(rng.randint(0, 4), 4)) for _ in parents)
        return NoisyOr(variable, parents, strengths, rng.choice([None, create_number("0.1")]))
    if kind < 0.35 and parents:
        first = parents[0].states[0]
        states = [(first, *[None] * (len(parents) - 1)), *(s for s in states if s[0] != first)]
    if kind < 0.5 or parametric:
        rows = tuple(generate_row(rng, given, size, parametric) for given in states)
        return ExplicitTable(variable, parents, rows)
    return WeightTable(
        variable, parents, [w for _ in states for w in generate_weights(rng, size, max_weight)]
    )


def generate_network(rng, size, max_weight=9, parametric=False):
    variables = [
        terms.Variable(f"V{i}")
        if rng.random() < 0.5
        else terms.Variable(f"V{i}", tuple(map(str, range(rng.choice([1, 2, 3, 3])))), "discrete")
        for i in range(size)
    ]
    heads = tuple(variables[: rng.choice([0, 0, 2, 3])])
    network_tables = []
    if heads:
        keys = list(itertools.product(*(head.states for head in heads)))
        counts = {k: w for k, w in zip(keys, generate_weights(rng, len(keys), 9), strict=True) if w}
        cells = {key: create_number(count) for key, count in counts.items()}
        network_tables.append(JointTable(heads, cells, create_number(sum(counts.values()))))
    for index in range(len(heads), size):
        parents = tuple(rng.sample(variables[:index], min(index, rng.randint(0, 3))))
        network_tables.append(
            generate_table(rng, variables[index], parents, max_weight, parametric)
        )
    return variables, Network.from_tables(network_tables)


def generate_expr(rng, variables, depth=2):
    if depth == 0:
        return (
            terms.ValueOf(rng.choice(variables))
            if rng.random() < 0.8
            else create_number(rng.randint(0, 3))
        )
    parts = tuple(generate_expr(rng, variables, rng.randrange(depth)) for _ in range(3))
    event = generate_event(rng, variables, depth - 1)
    return rng.choice(
        [
            terms.Add(parts),
            terms.Add((parts[0], terms.Neg(parts[1]))),
            terms.Mul(parts[:2]),
            terms.Call("max", parts),
            terms.Indicator(event),
            terms.If(event, *parts[:2]),
        ]
    )


def generate_event(rng, variables, depth=2):
    variable = rng.choice(variables)
    if depth == 0 or rng.random() < 0.2:
        states = tuple(rng.choices(variable.states, k=2))
        return terms.Is(variable, states[0]) if rng.random() < 0.8 else terms.IsIn(variable, states)
    parts = tuple(generate_event(rng, variables, depth - 1) for _ in range(3))
    sides = (generate_expr(rng, variables, depth - 1), generate_expr(rng, variables, 0))
    comparison = terms.Relation(sides, (rng.choice("=≠<≤>≥"),))
    return rng.choice(
        [
            terms.And(parts[:2]),
            terms.Or(parts),
            terms.Not(parts[0]),
            terms.Difference(*parts[:2]),
            comparison,
        ]
    )


def generate_condition(rng, variables):
    if rng.random() < 0.5:
        return terms.to_event(
            {v: rng.choice(v.states) for v in rng.sample(variables, rng.randint(0, 3))}
        )
    return terms.And((generate_event(rng, variables), generate_event(rng, variables, 0)))


def sum_weights_by_key(joint, key, given):
    sums = defaultdict(Fraction)
    for assignment, weight in joint:
        if weight and terms.evaluate_event(given, assignment):
            sums[key(assignment)] += weight
    return dict(sums)


@pytest.fixture(params=["sparse", "dense", "residues"])
def arithmetic_mode(request, monkeypatch):
    """Lower the size thresholds, so that small networks take the code paths of large ones."""
    monkeypatch.setattr(tables.CompiledNetwork, "is_large", request.param != "sparse")
    if request.param == "residues":
        monkeypatch.setattr(summation, "SMALL_PLAN_PAIRS", 0)
        monkeypatch.setattr(
            dense.ArrayContractor, "_should_use_residues", lambda _, step: step[3] > 6
        )
        monkeypatch.setattr(dense, "BIGINT_MATMUL_PAIRS", 4)
        monkeypatch.setattr(dense, "INT64_MATMUL_PAIRS", 4)
        monkeypatch.setattr(residues, "BLOCK_SIZE", 20)
        monkeypatch.setattr(residues, "MAX_SUM_TERMS", 2)
        monkeypatch.setattr(search, "PLANNING_NANOSECONDS", 400)
        monkeypatch.setattr(search, "REGROUPING_NANOSECONDS", 0)


@pytest.mark.usefixtures("arithmetic_mode")
@pytest.mark.parametrize("seed", range(25))
def test_compute_joint_probability_and_find_maximisers_match_enumeration(seed):
    rng = random.Random(seed)
    variables, network = generate_network(rng, 6, max_weight=rng.choice([9, 10**9, 10**25]))
    joint = list(oracle.iter_joint(network))
    for _ in range(6):
        event = generate_event(rng, variables, rng.randint(0, 2))
        given = generate_condition(rng, variables)
        expr, targets = generate_expr(rng, variables), rng.sample(variables, rng.randint(1, 4))
        by_value = sum_weights_by_key(
            joint,
            lambda assignment, expr=expr: terms.evaluate_expr(expr, assignment=assignment),
            given,
        )
        assert elimination.compute_distribution(network, expr, given) == by_value
        by_states = sum_weights_by_key(
            joint, lambda assignment, targets=targets: tuple(assignment[v] for v in targets), given
        )
        table = elimination.compute_joint(network, targets, given)
        assert list(table) == list(itertools.product(*(v.states for v in targets)))
        assert {states: p for states, p in table.items() if p} == by_states
        if not by_states:
            with pytest.raises(Undefined):
                elimination.compute_probability(network, event, given)
            with pytest.raises(Undefined):
                elimination.find_maximisers(network, targets, given)
            continue
        expected = oracle.compute_probability(joint, event, given)
        assert elimination.compute_probability(network, event, given) == expected
        maximisers = [
            states for states in table if by_states.get(states) == max(by_states.values())
        ]
        actual = elimination.find_maximisers(network, targets, given)
        assert [tuple(assignment[v] for v in targets) for assignment in actual] == maximisers


@pytest.mark.parametrize("seed", range(15))
def test_compute_probability_matches_enumeration_at_point_for_symbolic_network(seed):
    rng = random.Random(seed)
    variables, network = generate_network(rng, 4, parametric=True)
    point = {sympy.Symbol("p"): sympy.Rational(2, 7), sympy.Symbol("q"): sympy.Rational(5, 11)}
    bindings = {terms.Parameter(symbol.name): Fraction(value) for symbol, value in point.items()}
    joint = list(oracle.iter_joint(network, bindings))
    for _ in range(5):
        event, given = generate_event(rng, variables), generate_condition(rng, variables)
        if (expected := oracle.compute_probability(joint, event, given)) is None:
            with pytest.raises(Undefined):
                elimination.compute_probability(network, event, given)
        else:
            formula = elimination.compute_probability(network, event, given)
            assert terms.to_sympy(formula).subs(point) == expected


@pytest.mark.parametrize("seed", range(10))
def test_compute_joint_matches_enumeration_for_defined_variables(seed):
    rng = random.Random(seed)
    variables, network = generate_network(rng, 4)
    joint = list(oracle.iter_joint(network))
    event, expr = generate_event(rng, variables), generate_expr(rng, variables)
    values = sorted({terms.evaluate_expr(expr, assignment=assignment) for assignment, _ in joint})
    win = terms.Variable("Win", definition=event)
    score = terms.Variable("Score", tuple(map(str, values)), "discrete", expr)

    def get_states(assignment):
        return str(terms.evaluate_event(event, assignment)).lower(), str(
            terms.evaluate_expr(expr, assignment=assignment)
        )

    expected = sum_weights_by_key(joint, get_states, terms.CERTAIN_EVENT)
    table = elimination.compute_joint(network, [win, score])
    assert {s: p for s, p in table.items() if p} == expected
    maximisers = {s for s, p in expected.items() if p == max(expected.values())}
    actual = elimination.find_maximisers(network, [win, score])
    assert {(assignment[win], assignment[score]) for assignment in actual} == maximisers
    for question in [
        terms.Is(score, score.states[0]),
        terms.Or((terms.Is(win), terms.IsIn(score, score.states[1:]))),
    ]:
        actual = elimination.compute_probability(network, question)
        assert actual == oracle.compute_probability(joint, question)


def generate_integer_network(rng, variables):
    """Return a network of `WeightTable`s, as from a network file; some states have weight 0."""
    network_tables = []
    for index, variable in enumerate(variables):
        parents = tuple(rng.sample(variables[:index], min(index, rng.randint(0, 3))))
        size, max_weight = len(variable.states), rng.choice([9, 10**9])
        has_impossible_state = size > 1 and rng.random() < 0.25
        rows = range(math.prod(len(parent.states) for parent in parents))
        flat_weights = []
        for _ in rows:
            flat_weights += [0] * has_impossible_state
            flat_weights += generate_weights(rng, size - has_impossible_state, max_weight)
        network_tables.append(WeightTable(variable, parents, flat_weights))
    return Network.from_tables(network_tables)


@pytest.mark.parametrize("overrides", [{}, {"WITNESS_COUNT": 1}, {"WORK_PER_PLAN": -math.inf}])
@pytest.mark.parametrize("seed", range(20))
def test_compute_state_probability_matches_enumeration(seed, overrides, monkeypatch):
    """`overrides` selects the cached order, with or without an evidence witness, or a new plan."""
    for name, value in overrides.items():
        monkeypatch.setattr(cached_plan, name, value)
    rng = random.Random(seed)
    variables, _ = generate_network(rng, 7)
    network = generate_integer_network(rng, variables)
    joint = list(oracle.iter_joint(network))
    assert elimination.prepare_network(network)
    for _ in range(20):
        sampled = rng.sample(variables, rng.randint(1, 5))
        event, *observations = (terms.Is(v, rng.choice(v.states)) for v in sampled)
        evidence = terms.And(tuple(observations))
        if rng.random() < 0.2:
            event = generate_event(rng, variables)
        if (expected := oracle.compute_probability(joint, event, evidence)) is None:
            with pytest.raises(Undefined):
                elimination.compute_probability(network, event, evidence)
        else:
            assert elimination.compute_probability(network, event, evidence) == expected
    for _ in range(10):
        assignment, _ = rng.choice([(assignment, weight) for assignment, weight in joint if weight])
        given = {v: assignment[v] for v in rng.sample(variables, rng.randint(0, 3))}
        query = {v: rng.choice(v.states) for v in rng.sample(variables, rng.randint(1, 2))}
        expected = oracle.compute_probability(joint, terms.to_event(query), terms.to_event(given))
        actual = elimination.compute_state_probability(network, [*query.items()], [*given.items()])
        assert actual == expected
    targets = rng.sample(variables, 2)
    by_states = sum_weights_by_key(
        joint, lambda assignment: tuple(assignment[v] for v in targets), terms.CERTAIN_EVENT
    )
    table = elimination.compute_joint(network, targets)
    assert {states: p for states, p in table.items() if p} == by_states
    maximisers = {states for states, p in by_states.items() if p == max(by_states.values())}
    actual = elimination.find_maximisers(network, targets)
    assert {tuple(assignment.values()) for assignment in actual} == maximisers


def test_compute_joint_scales_large_table_by_big_integer():
    wide = terms.Variable("Wide", tuple(map(str, range(400))), "discrete")
    cause, effect, scale = terms.Variable("Cause"), terms.Variable("Sign"), 10**30
    effect_table = WeightTable(effect, (cause,), [1, scale - 1, 3, scale - 3])
    network = Network.from_tables(
        [WeightTable(wide, (), [1] * 400), WeightTable(cause, (), [1, 1]), effect_table]
    )
    table = elimination.compute_joint(network, [wide], terms.Is(effect))
    assert set(table.values()) == {Fraction(2, 400 * scale)}


@pytest.mark.parametrize("state_count", [2, 255, 1000])
def test_compute_joint_sums_big_integers_exactly(state_count):
    rng = random.Random(state_count)
    cause = terms.Variable("Cause", tuple(map(str, range(state_count))), "discrete")
    effect = terms.Variable("Effect", tuple(map(str, range(3000 // state_count + 12))), "discrete")
    prior = [rng.getrandbits(900) for _ in cause.states]
    rows = [[rng.getrandbits(890) for _ in effect.states[1:]] for _ in cause.states]
    rows = [[2**905 - sum(row), *row] for row in rows]
    effect_table = WeightTable(effect, (cause,), [weight for row in rows for weight in row])
    network = Network.from_tables([WeightTable(cause, (), prior), effect_table])
    sums = [sum(map(math.prod, zip(prior, c, strict=True))) for c in zip(*rows, strict=True)]
    expected = [Fraction(total, sum(prior) * 2**905) for total in sums]
    assert list(elimination.compute_joint(network, [effect]).values()) == expected
