import pytest

import symprob
from symprob.syntax import read_problem


def parse_contents(text):
    problem = read_problem(text)
    claims, queries = [f.claim for f in problem.facts], [q.query for q in problem.questions]
    return list(problem.variables.values()), problem.parameters, claims, queries


@pytest.mark.parametrize(
    "sentence",
    [
        "Given P(A) = 0.3 and P(B|A) = 0.5, find P(AB)",
        "Suppose that P(A) = 0.3. P(B|A) = 0.5. What is P(AB)?",
        "Let $P(A) = 0.3$, and let $P(B|A) = 0.5$.\nCompute $P(AB)$.",
        "If P(A) = 0.3, where P(B|A) = 0.5, then calculate P(AB)",
        "1. P(A) = 0.3\n2) P(B|A) = 0.5\n(a) Find P(AB).",
        "已知 P(A)=0.3，且P(B|A)=0.5，求P(AB)。",
    ],
)
def test_read_problem_parses_sentence_like_equivalent_statements(sentence):
    assert parse_contents(sentence) == parse_contents("P(A) = 0.3; P(B|A) = 0.5; find P(AB)")


@pytest.mark.parametrize(
    ("alternative", "canonical"),
    [
        ("Assume A, B, and C are independent events.", "independent A, B, C"),
        ("independent A, B, given C", "independent A, B given C"),
        ("X, Y ~ Bin(2, 0.5)", "var X, Y ~ binomial(2, 0.5)"),
        ("event A, B; AB = Φ; A ∩ B' = φ", "event A, B; AB = ∅; A ∩ B' = ∅"),
        ("P(A) = φ; θ = φ", "param φ, θ; P(A) = φ; θ = φ"),
        ("P(A v B) = 0.5", "P(A or B) = 0.5"),
        ("P(A) = rate; P(B) = 2 rate", "param rate; P(A) = rate; P(B) = 2 * rate"),
        ("P(A) = sqrt (rate)", "param rate; P(A) = sqrt(rate)"),
    ],
)
def test_read_problem_parses_alternative_syntax_like_canonical_form(alternative, canonical):
    assert parse_contents(alternative) == parse_contents(canonical)


def test_read_problem_uses_part_number_as_question_label():
    problem = read_problem("P(A) = 0.3\n(a) Find P(A).\nb) find P(~A)")
    assert [question.label for question in problem.questions] == ["(a)", "b)"]


def test_read_problem_accepts_sentence_keywords_as_names():
    problem = read_problem("Given, Suppose -> Compute\n设备 -> 计算\nP(Given) = 0.5")
    assert list(problem.variables) == ["Given", "Suppose", "Compute", "设备", "计算"]


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("P(A) = 0.3, P(B) = 0.4. A and B are independent. Find P(AB).", "3/25"),
        ("var X in 0..2; P(X) = [a, b, 0.4]; E[X] = 1\n(a) Find a + b.", "3/5"),
        ("var X, Y in 0..1; P(X=1) = pX; P(Y=1) = py; find E[X + Y]", "pX + py"),
        ("P(A) = 2 rate; find P(~A)", "1 - 2*rate"),
        ("exclusive AA, Aa; P(AA) = 0.25; P(Aa) = 0.5; find P(AA or Aa)", "3/4"),
        ("var X in 0..2; for k in 0..2: P(X = k) = C_1^k C_3^(2-k) / C_4^2\nfind E[X]", "1/2"),
        ("P(A)=0.3。求P(~A)。", "7/10"),
        ("P(A) = 0.2; P(B) = 0.5; P(AB) = P(A) x P(B); find P(A or B)", "3/5"),
        ("var X in 1..3; param k; P(X) = kX; find E[X]", "7/3"),
        (r"P(A) = \sqrt[3]{0.125}; find P(A)", "1/2"),
        ("P(A) = C_5^2 / 32; P(B) = nCr(5,2) / 32; find P(A) + P(B)", "5/8"),
        ("counts X, Y { 0, 1: 1; 1, 0: 3 }; let Z = X - Y; find E[Z]", "1/2"),
        ('var Age in {"<=30", ">30"}; P(Age) = [0.2, 0.8]; find P(Age<=30)', "1/5"),
    ],
)
def test_value_returns_expected_answer_for_textbook_notation(problem, expected):
    assert str(symprob.parse(problem).value()) == expected
