"""Derivations for claims and undetermined queries, and the fallback derivation by atoms."""

import pytest

import symprob
from symprob.backends.answer_types import Undetermined
from symprob.core.terms import evaluate_expr
from symprob.derivation.steps import flatten_steps
from symprob.topics import SOLVER
from symprob.topics.events import decisions
from tests.fact_problems import generate_exercise
from tests.topics.helpers import render_derivation

MARGINALS_ONLY = "P(A) = 0.3; P(B) = 0.7"


@pytest.mark.parametrize(
    ("facts", "question", "expected_text"),
    [
        ("P(A) = 0.8; P(B) = 0.7", "P(A, B)", "P(A) + P(B) − 1 = 0.8 + 0.7 − 1 = 0.5 Bonferroni"),
        ("P(A) = 0.1; P(B) = 0.2", "P(A ∪ B)", "P(A) + P(B) = 0.1 + 0.2 = 0.3 Boole"),
        (MARGINALS_ONLY, "P(A, B)", "≤ P(A) = 0.3 monotonicity"),
        (MARGINALS_ONLY, "P(A, B)", "meant to be independent"),
        ("P(A) > 0.5", "P(A)", "0.5 < P(A) ≤ 1"),
        ("P(D) = 0.01; P(T | D) = 0.9", "P(D | T)", "any one of P(T | ¬D)"),
        ("P(Sick) = 0.1; P(T | Sick) = 0.9; P(T | ~Sikc) = 0.2", "P(T)", "misspelling of Sick"),
        (
            "P(A) = 0.5; P(B | A) = P(C | B) = 0.9; P(B | ~A) = P(C | ~B) = 0.1",
            "P(C | A)",
            "`network`",
        ),
        ("independent A, B; P(AB) = 1/6; P(A) + P(B) = 5/6", "P(A)", "1/3 or 1/2"),
        ("var X in 1..3; P(X = 1) = 0.2", "P(X)", "between 0 and 0.8"),
        ("var X in 1..3; P(X = 1) = 0.2", "E[X]", "1.8 ≤ E[X] ≤ 2.6"),
        ("event A, B", "P(A | B) from P(A), P(B)", "Both of these distributions"),
    ],
)
def test_derive_explains_undetermined_query(facts, question, expected_text):
    assert expected_text in render_derivation(symprob.parse(facts).derive(question))


@pytest.mark.parametrize(
    ("facts", "question", "expected"),
    [
        ("event A, B", "P(AB) <= (P(A) + P(B))/2", True),
        ("event A, B", "P(AB) > P(A)", False),
        ("event A, B", "P(AB) <= P(A) P(B)", None),
        ("event A, B", "P(AB) - P(A) P(B) <= 1/4", True),
        ("event A, B", "P(A | B) + P(~A | B) = 1", True),
        ("event A, B", "P(A | B) + P(A | ~B) = 1", None),
        ("P(A | B) > P(A)", "P(B | A) > P(B)", True),
        ("P(A | B) = P(A | ~B)", "independent(A, B)", True),
        ("exclusive A, B; P(A) > 0; P(B) > 0", "independent(A, B)", False),
        ("pairwise independent A, B, C", "independent(A, B, C)", None),
        ("P(A) = 0.8; P(B) = 0.7", "P(AB) = 0", False),
        ("A -> C; B -> C", "independent(A, B)", True),
        ("A -> S -> T -> E; K -> L -> E -> D; K -> B -> D", "independent(A, K | D)", None),
    ],
)
def test_derive_decides_claim_as_true_false_or_undetermined(facts, question, expected):
    derivation = symprob.parse(facts).derive(question)
    assert derivation.answer is expected
    assert derivation.status == ("undetermined" if expected is None else "solved")
    assert derivation.steps


def test_derive_finds_argmax_with_undetermined_probability():
    derivation = symprob.parse("var X in 1..3; P(X = 2) > 0.6").derive("argmax P(X)")
    assert derivation.answer == [{"X": "2"}]


@pytest.mark.parametrize("seed", range(40))
def test_derive_by_atoms_matches_generating_distribution(seed):
    problem = generate_exercise(seed)
    model = symprob.parse(problem.text)
    (question,) = model.questions(problem.question)
    context = SOLVER.create_context(model.knowledge.select_for(question.query))
    try:
        steps = decisions.derive_by_atoms(context, question).steps
    except Undetermined:
        solution = decisions.explain_undetermined(context, question)
        assert any(step.theorem.table for step in flatten_steps(solution.steps))
        low, high = solution.bounds or (0, 1)
        assert low <= problem.expected_value <= high
    else:
        assert len(steps) > 1
        assert evaluate_expr(steps[-1].theorem.right) == problem.expected_value


@pytest.mark.parametrize(
    ("problem", "expected_hint"),
    [
        (
            "P(A) = 0.4; P(B) = 0.6; P(D | A) = 0.5; P(D | B) = 0.25; find P(D)",
            "state that with `partition`; then P(D) = 0.35",
        ),
        ("exclusive A, C; P(AB) = 1/2; P(C) = 1/3; find P(AB ∪ C)", "declare the event B"),
        (
            "var W in {sun, rain}; P(W) = uniform; P(L | sun) = 0.1; P(L | Rain) = 0.5; find P(L)",
            "a misspelling of W = rain",
        ),
    ],
)
def test_derive_hints_at_missing_statement(problem, expected_hint):
    assert expected_hint in render_derivation(symprob.parse(problem).derive())


def test_derive_marks_unattained_bounds_as_strict():
    derivation = symprob.parse("0.2 < P(A) <= 0.6; find P(A)").derive()
    assert str(derivation).endswith("0.2 < P(A) ≤ 0.6.")
