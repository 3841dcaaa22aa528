"""Later questions of a problem cite earlier answers and still derive the correct values."""

import random
from contextlib import suppress

import pytest

import symprob
from symprob.core.terms import Relation, evaluate_expr
from symprob.derivation.steps import flatten_steps
from tests.fact_problems import generate_exercise, generate_quantity
from tests.oracle import generate_random_network
from tests.topics.helpers import assert_steps_round_trip

SCREENING = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05\n"


def assert_derives_value(derivation, expected):
    equations = [s.theorem for s in derivation.steps if isinstance(s.theorem.claim, Relation)]
    assert derivation.answer == expected == evaluate_expr(equations[-1].right)


def has_citation(derivation):
    reasons = (step.reason for step in flatten_steps(derivation.steps))
    return any(reason and reason.key.startswith("cited.") for reason in reasons)


@pytest.mark.parametrize(
    ("label", "source"),
    [("", "question 1"), ('"(a)":', "(a)"), ('"3.":', "question 3"), ('"Total":', "“Total”")],
)
def test_solve_cites_earlier_answer_by_label(label, source):
    model = symprob.parse(f"{SCREENING}find {label} P(T)\nfind P(D | T)")
    lines = [" ".join(line.split()) for line in str(model.solve()[1]).splitlines()]
    assert f"P(T) = 0.05425 from {source}" in lines
    assert not any("total probability" in line for line in lines)


def test_derive_and_solve_omit_citation_for_single_question_and_named_method():
    model = symprob.parse(f"{SCREENING}find P(T), P(D | T)")
    assert not has_citation(model.derive("2"))
    assert not any(map(has_citation, model.solve("P(D | T)", "P(D | T) by enumeration")))
    assert not any(map(has_citation, model.solve("P(T)", "P(T) by total_probability")))


def test_check_accepts_solutions_with_citations():
    model = symprob.parse(f"{SCREENING}find P(T), P(D | T), P(~D | T)")
    submission = "\n".join(f"{n}.\n{derivation}" for n, derivation in enumerate(model.solve(), 1))
    actual = [question.verdict for question in model.check(None, submission).questions]
    assert actual == ["correct"] * 3


def test_solve_derives_parameter_once():
    model = symprob.parse("var X in 1..3\nP(X) = [c, 2c, 3c]\nfind Var(X), P(X > 1)")
    assert "".join(map(str, model.solve())).count("solving for c") == 1


@pytest.mark.parametrize("seed", range(30))
def test_solve_matches_enumeration_on_network(seed):
    rng = random.Random(seed)
    network = generate_random_network(rng, size=4, zero_rate=0.2)
    (a, is_a), (b, is_b), (c, is_c), (d, is_d) = (
        network.generate_outcome(rng, name) for name in rng.sample(list(network.states), 4)
    )
    expected_values = {
        f"P({b})": network.compute_probability(is_b),
        f"P({a} | {b})": network.compute_probability(is_a, is_b),
        f"P({c} | {b})": network.compute_probability(is_c, is_b),
        f"P({c} | {b}, {d})": network.compute_probability(
            is_c, lambda assignment: is_b(assignment) and is_d(assignment)
        ),
        f"P({a} or {b})": network.compute_probability(
            lambda assignment: is_a(assignment) or is_b(assignment)
        ),
        f"P(not ({b}))": network.compute_probability(lambda assignment: not is_b(assignment)),
    }
    model = symprob.parse(network.text)
    for derivation, expected in zip(
        model.solve(*expected_values), expected_values.values(), strict=True
    ):
        if expected is None:
            assert derivation.status == "undefined"
        else:
            assert_derives_value(derivation, expected)
            assert_steps_round_trip(model, derivation)


@pytest.mark.parametrize("seed", range(20))
def test_solve_matches_generating_distribution_on_facts(seed):
    problem, rng = generate_exercise(seed, event_count=2), random.Random(seed)
    model, expected_values = symprob.parse(problem.text), {}
    for _ in range(4):
        _, question, expected = generate_quantity(rng, 2, problem.weights)
        with suppress(symprob.Undetermined):
            model.value(question)
            expected_values[question] = expected
    for derivation, expected in zip(
        expected_values and model.solve(*expected_values), expected_values.values(), strict=True
    ):
        assert_derives_value(derivation, expected)
