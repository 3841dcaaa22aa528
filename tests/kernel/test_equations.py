"""`Equations` and the product test for independence accept only sound steps."""

from contextlib import nullcontext
from fractions import Fraction

import pytest

import symprob
from symprob.core.terms import ONE, ZERO, Parameter, create_equation, evaluate_expr, to_expr
from symprob.kernel import Kernel, UnsoundClaimError, products
from symprob.kernel.equations import EquationKernel, find_real_roots

FACTS = """
P(A) = p; P(B) = q; P(C) = r; P(D | C) = s
P(A ∪ B) = P(A) + P(B) - P(A) P(B)
P(A) + P(C) = 3/4
8p^2 - 6p + 1 = 0; p < 1/3; 2 P(A) < 0.9; q (r - s) = 0
"""


@pytest.fixture(scope="module")
def model():
    return symprob.parse(FACTS)


@pytest.fixture
def parse_term(model):
    return lambda text: model.questions(f"({text})")[0].query


@pytest.fixture
def equations(model, parse_term):
    return EquationKernel(Kernel(model.knowledge), parse_term("P(A)"))


@pytest.fixture
def prove_stated(equations, parse_term):
    return lambda left, operator, right: equations.prove_stated_comparison(
        parse_term(left), operator, parse_term(right)
    )


def test_stated_rejects_unstated_comparison(prove_stated):
    assert prove_stated("p", "<", "1/3").claim.operators == ("<",)
    for claim in [("p", ">", "1/3"), ("p", "<", "1/4"), ("P(A)", "=", "q")]:
        with pytest.raises(UnsoundClaimError):
            prove_stated(*claim)


def test_bound_accepts_positive_claim_only_for_condition(equations, parse_term):
    assert equations.prove_bound(parse_term("P(C)"), ">", ZERO).left == parse_term("P(C)")
    assert equations.prove_bound(parse_term("P(B)"), "≤", ONE)
    assert equations.prove_bound(parse_term("P(B)"), "≥", ZERO)
    for prob, operator, limit in [("P(B)", ">", ZERO), ("P(C)", "<", ONE), ("P(C)", "≥", ONE)]:
        with pytest.raises(UnsoundClaimError):
            equations.prove_bound(parse_term(prob), operator, limit)


def test_named_rejects_bound_symbol(equations, parse_term):
    assert equations.define_unknown(parse_term("P(A)"), Parameter("x")).right == Parameter("x")
    for bound_name in "xp":
        with pytest.raises(UnsoundClaimError):
            equations.define_unknown(parse_term("P(B)"), Parameter(bound_name))


def test_rearranged_accepts_only_equivalent_equation(equations, prove_stated, parse_term):
    stated = prove_stated("P(A) + P(C)", "=", "3/4")
    actual = equations.prove_rearrangement(
        stated, parse_term("P(A)"), parse_term("3/4 - P(C)")
    ).left
    assert actual == parse_term("P(A)")
    with pytest.raises(UnsoundClaimError):
        equations.prove_rearrangement(stated, parse_term("P(A)"), parse_term("3/4 + P(C)"))


def test_rearranged_rejects_repeated_subject(equations, prove_stated, parse_term):
    union = prove_stated("P(A ∪ B)", "=", "P(A) + P(B) - P(A) P(B)")
    with pytest.raises(UnsoundClaimError):
        equations.prove_rearrangement(
            union, parse_term("P(A)"), parse_term("(P(A ∪ B) - P(B)) / (1 - P(B))")
        )


@pytest.mark.parametrize(
    ("facts", "subject", "right", "is_sound"),
    [
        ("2 P(A) = P(C)", "P(A)", "0.5 P(C)", True),
        ("P(A) P(B) = P(C)", "P(A)", "P(C) / P(B)", True),  # where the right side is defined
        ("P(A) P(B) = P(C); P(B) = 0", "P(A)", "P(C) / P(B)", False),
        ("P(A) = P(C); P(B) = 0", "P(A)", "P(C) P(B) / P(B)", False),
        ("P(A) P(B) = 0", "P(A)", "(0)", False),
        ("P(A) (q - 1) = 0", "P(A)", "(0)", False),
        ("P(A) * 0 = 0", "P(A)", "1/2", False),
        ("0 / P(A) = 0", "P(A)", "1/2", False),
        ("P(A)^2 = 1/4", "P(A)", "-1/2", False),
    ],
)
def test_rearranged_rejects_division_by_zero(facts, subject, right, is_sound):
    model = symprob.parse(facts)
    subject, right = (question.query for question in model.questions(subject, right))
    equations = EquationKernel(Kernel(model.knowledge), subject)
    stated = equations.kernel.prove_fact(model.problem.facts[0].claim)
    with nullcontext() if is_sound else pytest.raises(UnsoundClaimError):
        equations.prove_rearrangement(stated, subject, right)


def test_rearranged_divides_by_entry_with_impossible_condition():
    model = symprob.parse("A -> B; P(A) = 1; P(B | A) = 1/2; P(B | ~A) = 1/4")
    texts = "P(B, ~A)", "P(B | ~A) P(~A)", "P(~A)", "P(B, ~A) / P(B | ~A)"
    joint, product, subject, right = (question.query for question in model.questions(*texts))
    equations = EquationKernel(Kernel(model.knowledge), subject)
    assert (
        equations.prove_rearrangement(
            equations.kernel.prove_law(joint, product), subject, right
        ).right
        == right
    )


def test_compared_rejects_inequality(prove_stated):
    with pytest.raises(UnsoundClaimError):
        products.prove_comparison(
            prove_stated("p", "<", "1/3"), prove_stated("P(A) + P(C)", "=", "3/4")
        )


@pytest.mark.parametrize(
    ("equation", "free_names", "expected"),
    [
        ("2x - 1", "", ["1/2"]),
        ("(x - 1)^2 (x + 2)", "", ["-2", "(1)"]),
        ("x^12 - 1", "", ["-1", "(1)"]),
        ("q x - 1", "", ["1/q"]),  # there is no root for q = 0
        ("q x - q^2", "q", ["q"]),
        ("q x - q^2", "", []),
        ("sqrt(q) x - 1", "", []),
        ("x^2 - q", "q", []),
        ("x^5 - x - 1", "", []),
        ("(x^5 - x - 1) (x - 2)", "", []),
        ("x^13 - 1", "", []),
        ("sqrt(x) - 2", "", []),
        ("q - 2", "q", []),
    ],
)
def test_roots_returns_all_roots_or_none(equation, free_names, expected):
    model = symprob.parse("param x, q")
    difference, *values = (evaluate_expr(q.query) for q in model.questions(equation, *expected))
    assert find_real_roots(difference, "x", frozenset(free_names)) == tuple(values)


def test_substituted_checks_both_sides(equations, prove_stated, parse_term):
    stated = prove_stated("P(A) + P(C)", "=", "3/4")
    values = [prove_stated("P(A)", "=", "p"), prove_stated("P(C)", "=", "r")]
    actual = equations.prove_substitution(
        stated, parse_term("p + r"), parse_term("3/4"), values
    ).left
    assert actual == parse_term("p + r")
    for left, right in [("p + q", "3/4"), ("p + r", "1/4")]:
        with pytest.raises(UnsoundClaimError):
            equations.prove_substitution(stated, parse_term(left), parse_term(right), values)


def test_solved_rejects_loss_of_solutions(equations, prove_stated):
    for unknown in "qr":
        with pytest.raises(UnsoundClaimError):
            equations.prove_roots(prove_stated("q (r - s)", "=", "0"), Parameter(unknown))


def test_rejected_requires_violated_constraint(equations, prove_stated, parse_term):
    cases = equations.prove_roots(prove_stated("8p^2 - 6p + 1", "=", "0"), Parameter("p"))
    quarter, half = (case.terms[1] for case in dict(cases.claim.arguments)["cases"])
    upper_bound = prove_stated("p", "<", "1/3")
    _, remaining = equations.reject_root(cases, half, upper_bound, [])
    assert remaining.claim == create_equation(Parameter("p"), quarter)
    assert quarter.value * 4 == half.value * 2 == 1
    for root, constraint in [
        (quarter, upper_bound),
        (ONE, upper_bound),
        (half, prove_stated("P(A) + P(C)", "=", "3/4")),
    ]:
        with pytest.raises(UnsoundClaimError):
            equations.reject_root(cases, root, constraint, [])


def test_rejected_reports_substituted_values(equations, prove_stated, parse_term):
    cases = equations.prove_roots(prove_stated("8p^2 - 6p + 1", "=", "0"), Parameter("p"))
    half = to_expr(Fraction(1, 2))
    direct, _ = equations.reject_root(cases, half, prove_stated("p", "<", "1/3"), [])
    upper_bound = prove_stated("2 P(A)", "<", "0.9")
    indirect, _ = equations.reject_root(cases, half, upper_bound, [prove_stated("P(A)", "=", "p")])
    assert direct.claim.key == "equation.rejected"
    assert dict(indirect.claim.arguments)["results"] == (create_equation(upper_bound.left, ONE),)


def test_in_every_case_requires_same_value(equations, prove_stated, parse_term):
    cases = equations.prove_roots(prove_stated("8p^2 - 6p + 1", "=", "0"), Parameter("p"))
    identity = equations.kernel.prove_by_algebra(parse_term("p (3 - 4p)"), parse_term("3p - 4p^2"))
    assert equations.prove_by_cases(cases, identity, parse_term("1/2")).right == parse_term("1/2")
    with pytest.raises(UnsoundClaimError):
        equations.prove_by_cases(cases, prove_stated("P(A)", "=", "p"), parse_term("1/4"))


def test_independent_requires_every_product_rule():
    model = symprob.parse("pairwise independent A, B, C; P(A) = P(B) = P(C) = 1/2; P(ABC) = 1/4")
    backend, kernel = model.knowledge, Kernel(model.knowledge)
    pair, triple = (q.query for q in model.questions("independent(A, B)", "independent(A, B, C)"))
    sides = [side for rule in products.iter_product_equations(backend, triple) for side in rule]
    values = [kernel.prove_by_inference(s, to_expr(backend.evaluate_term(s))) for s in sides]
    assert products.prove_independence(backend, pair, values).claim == pair
    assert len(sides) == 2 * 4  # three pairs and one triple
    assert products.prove_independence(backend, model.problem.facts[0].claim, values)
    assert products.prove_comparison(*values[:2]).claim.operators == ("=",)
    assert products.prove_comparison(*values[-2:]).claim.operators == ("≠",)
    for claim, premises in [(triple, values), (triple, values[:-2]), (pair, [])]:
        with pytest.raises(UnsoundClaimError):
            products.prove_independence(backend, claim, premises)


def test_compared_rejects_inequality_of_symbolic_values(prove_stated):
    for other in (prove_stated("P(B)", "=", "q"), prove_stated("P(A) + P(C)", "=", "3/4")):
        with pytest.raises(UnsoundClaimError):
            products.prove_comparison(prove_stated("P(A)", "=", "p"), other)
