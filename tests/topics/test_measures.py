"""Means, variances, covariances and entropies, compared with enumeration."""

import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import pytest
import sympy

import symprob
from symprob.core.terms import evaluate_expr, to_sympy
from symprob.derivation.steps import flatten_steps
from tests.oracle import generate_random_network

QUANTITIES = {
    "{x}": lambda x, y: x,
    "2*{x} - {y} + 1": lambda x, y: 2 * x - y + 1,
    "{x}*{y}": lambda x, y: x * y,
    "({x} + {y})^2": lambda x, y: (x + y) ** 2,
    "max({x}, {y})": max,
    "abs({x} - 2)/3": lambda x, y: Fraction(abs(x - 2), 3),
}


def compute_verified_value(model, question):
    """Return `model.value(question)`, asserting that the last derivation step equals it."""
    value, last_step = model.value(question), model.derive(question).solution.steps[-1]
    assert sympy.simplify(to_sympy(evaluate_expr(last_step.theorem.right)) - value) == 0
    return value


def to_number(state):
    return int({"true": 1, "false": 0}.get(state, state))


def compute_mean(joint, function):
    return sum(p * function(w) for w, p in joint) / sum(p for _, p in joint)


def compute_entropy(joint, names):
    cells = Counter()
    for assignment, probability in joint:
        cells[tuple(assignment[name] for name in names)] += probability / sum(p for _, p in joint)
    return -sum(p * math.log2(p) for p in cells.values() if p)


@pytest.mark.parametrize("seed", range(25))
def test_derive_matches_enumeration_for_measures(seed):
    rng = random.Random(seed)
    network = generate_random_network(rng)
    model = symprob.parse(network.text)
    text, holds = network.generate_event(rng, 1)
    joint = [(w, p) for w, p in network.assignments if holds(w) and p]
    given = f" | {text}"
    if not joint or rng.random() < 0.4:
        joint, given = network.assignments, ""

    def generate_quantity():
        (x, y) = rng.sample(list(network.states), 2)
        (template, f) = rng.choice([*QUANTITIES.items()])
        return template.format(x=x, y=y), lambda w: f(to_number(w[x]), to_number(w[y]))

    def compute_covariance(f, g):
        return compute_mean(joint, lambda w: f(w) * g(w)) - compute_mean(joint, f) * compute_mean(
            joint, g
        )

    (a, f), (b, g) = generate_quantity(), generate_quantity()
    assert compute_verified_value(model, f"E[{a}{given}]") == compute_mean(joint, f)
    assert compute_verified_value(model, f"Var({a}{given})") == compute_covariance(f, f)
    assert compute_verified_value(model, f"Cov({a}, {b}{given})") == compute_covariance(f, g)
    x, y = rng.sample(list(network.states), 2)
    joint_entropy, x_entropy, y_entropy = (
        compute_entropy(network.assignments, names) for names in (x + y, x, y)
    )
    actual = float(compute_verified_value(model, f"entropy({x} | {y})"))
    assert actual == pytest.approx(joint_entropy - y_entropy, abs=1e-9)
    information = x_entropy + y_entropy - joint_entropy
    actual = float(compute_verified_value(model, f"information({x}, {y})"))
    assert actual == pytest.approx(information, abs=1e-9)


@pytest.mark.parametrize(
    ("family", "outcomes"),
    [
        ("uniform(-2..5)", range(-2, 6)),
        ("bernoulli(1/4)", [1, 0, 0, 0]),
        ("binomial(4, 1/3)", [row.count(0) for row in itertools.product(range(3), repeat=4)]),
        (
            "hypergeometric(7, 5, 4)",
            [sum(n < 5 for n in c) for c in itertools.combinations(range(7), 4)],
        ),
    ],
)
def test_value_matches_enumerated_outcomes_of_named_distribution(family, outcomes):
    model = symprob.parse(f"var X ~ {family}")
    joint = [(x, Fraction(1, len(outcomes))) for x in outcomes]
    assert model.value("P(X = 1)") == compute_mean(joint, lambda x: x == 1)
    assert compute_verified_value(model, "E[X]") == (expected_mean := compute_mean(joint, int))
    actual = compute_verified_value(model, "SD(X)") ** 2
    assert actual == compute_mean(joint, lambda x: (x - expected_mean) ** 2)


def test_derive_avoids_enumeration_for_moments_of_twenty_dice():
    names = [f"X{n}" for n in range(20)]
    model = symprob.parse(
        f"var {', '.join(names)} ~ uniform(1..6)\nindependent {', '.join(names)}\n"
        f"let S = {' + '.join(names)}"
    )
    assert compute_verified_value(model, "E[S]") == 70
    assert compute_verified_value(model, "Var(S)") == Fraction(175, 3)
    # One outcome has the sum 120, and twenty have 119.
    assert compute_verified_value(model, "E[S | S > 118]") == Fraction(120 + 20 * 119, 21)
    assert len(list(flatten_steps(model.derive("Var(S)").solution.steps))) < 6


def test_derive_assumes_no_independence_for_measures():
    model = symprob.parse("var X, Y ~ uniform(1..3)")
    assert compute_verified_value(model, "E[X + Y]") == 4
    for question in ("Var(X + Y)", "E[X Y]", "entropy(X, Y)"):
        assert model.derive(question).status == "undetermined"


def test_derive_returns_undetermined_for_claim_depending_on_free_parameter():
    model = symprob.parse("var X ~ binomial(4, p)")
    assert model.derive("E[X] = 4p").answer is True
    assert model.derive("E[X] = 2").status == "undetermined"


def test_derive_distinguishes_intervention_from_condition_in_mean():
    model = symprob.parse("Z -> A\nZ, A -> Y\nP(Z) = 1/2\nP(A | Z) = 0.9; P(A | ~Z) = 0.1\n"
                          "table P(Y | Z, A) { true, *: 1; false, *: 0 }")  # fmt: skip
    assert compute_verified_value(model, "E[Y | do(A)]") == Fraction(1, 2)
    assert compute_verified_value(model, "E[Y | A]") == Fraction(9, 10)


def test_value_ignores_missing_entry_that_cancels_in_entropy():
    rows = "P(X | A) = [1/2, 1/3, 1/6]; P(X | ~A) = [1/6, 1/2, 1/3]"
    model = symprob.parse(f"var X in 1..3; A -> X; {rows}; var Y in 1..5; P(Y) = Y/15")
    probabilities = [1 / 2, 1 / 3, 1 / 6, *(y / 15 for y in range(1, 6))]
    expected = -sum(p * math.log2(p) for p in probabilities)
    assert float(model.value("entropy(X, Y | A)")) == pytest.approx(expected)
