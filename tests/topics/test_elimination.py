"""The steps and text of elimination derivations, for small and large networks."""

from fractions import Fraction

import pytest
import sympy

import symprob
from symprob.core import notation
from symprob.derivation.steps import flatten_steps
from symprob.kernel import UnsoundClaimError
from symprob.kernel.factors import SumProduct
from symprob.topics.networks.elimination import recursions
from tests.topics.helpers import BURGLARY, BURGLARY_EDGES, parse_query, render_derivation


def create_chain(length, prior="0.5"):
    return symprob.parse(
        f"""network; P(X0) = {prior}
        for t in 1..{length} {{ P(X[t] | X[t-1]) = 0.7; P(X[t] | ~X[t-1]) = 0.3 }}"""
    )


def test_derive_matches_russell_and_norvig_on_burglary_network():
    text = render_derivation(BURGLARY.derive("P(B | J, M) by elimination order A, E"))
    for line in [
        "order, as asked: A, E",
        "f1(B, E) = Σ_a P(a | B, E) P(J | a) P(M | a)",
        "0.95 × 0.9 × 0.7 + 0.05 × 0.05 × 0.01 0.598525",
        "f2(B) = Σ_e P(e) f1(B, e)",
        "0.00059224259 + 0.001491857649",
    ]:
        assert line in text


def test_derive_shows_long_chain_as_fixed_length_recursion():
    short, long = (create_chain(n).derive(f"P(X0 | X{n})") for n in (30, 300))
    assert long.answer == Fraction(1, 2) + Fraction(2, 5) ** 300 / 2
    assert len(list(flatten_steps(long.steps))) == len(list(flatten_steps(short.steps))) < 15
    assert "f[k](X[t-1]) = Σ_x[t] P(x[t] | X[t-1]) f[k-1](x[t])" in render_derivation(long)


def test_derive_shows_large_network_as_outline():
    ladder = symprob.parse(
        """network; P(A0) = 0.5; P(B0) = 0.5
        for t in 1..40 {
          table P(A[t] | A[t-1], B[t-1]) { T, T: 0.9; T, F: 0.6; F, T: 0.4; F, F: 0.1 }
          table P(B[t] | A[t-1], B[t-1]) { T, T: 0.8; T, F: 0.3; F, T: 0.7; F, F: 0.2 }
        }"""
    )
    derivation = ladder.derive("P(A40)")
    assert derivation.answer == Fraction(1, 2)  # the tables are symmetric in true and false
    assert len(derivation.steps) < 15 and "Not shown" in render_derivation(derivation)


def test_derive_abbreviates_long_evidence():
    evidence = ", ".join(f"X{t}" for t in range(2, 20))
    derivation = create_chain(20).derive(f"P(X0 | {evidence}) by elimination")
    assert derivation.answer == Fraction(58, 100)  # 0.7² + 0.3²: only X2 matters
    assert "P(X0, e) / P(e)" in render_derivation(derivation)


@pytest.mark.parametrize("size", [6, 14])
def test_derive_handles_comparison_of_many_variables(size):
    coins = symprob.parse(f"network; for i in 1..{size}: P(H[i]) = 1/2")
    heads = " + ".join(f"H{i}" for i in range(1, size + 1))
    assert coins.derive(f"P({heads} <= 1) by elimination").answer == Fraction(size + 1, 2**size)
    assert coins.derive(f"P(H1 | {heads} = 2) by elimination").answer == Fraction(2, size)


def test_derive_returns_formula_for_network_with_parameter():
    p = sympy.Symbol("p")
    actual = create_chain(2, "p").derive("P(X0 | X2) by elimination").answer
    assert sympy.cancel(actual - 58 * p / (58 * p + 42 * (1 - p))) == 0


@pytest.mark.parametrize(
    "question",
    [
        "P(B | J, M) by elimination",
        "P(B or E | J) by elimination",
        "P(B | do(E), J)",
        "P(J | do(A))",
    ],
)
def test_derive_returns_formula_that_evaluates_to_numeric_answer(question):
    formula = symprob.parse(BURGLARY_EDGES).derive(question)
    assert formula.status == "formula"
    assert BURGLARY.knowledge.evaluate_term(formula.solution.answer) == BURGLARY.value(question)


def test_derive_uses_unique_factor_names_across_eliminations():
    text = render_derivation(BURGLARY.derive("P(J) / P(M) by elimination"))
    assert text.count("f1(E, A) = ") == text.count("f4(E, A) = ") == 1


def test_derive_does_not_expand_noisy_or_of_forty_causes():
    causes = ", ".join(f"C{i}: 0.5" for i in range(1, 41))
    model = symprob.parse(f"noisy_or E {{ {causes} }} leak 0.1\nfor i in 1..40: P(C[i]) = 0.1")
    absent = Fraction(9, 10) * Fraction(19, 20) ** 39
    posterior = (1 - absent / 2) / 10 / (1 - absent * Fraction(19, 20))
    assert model.derive("P(C1 | E)").answer == posterior
    assert "(1 − 0.5 × 0.1)⁴⁰" in render_derivation(model.derive("P(E)"))
    assert "never written out" in render_derivation(model.derive("P(C1 or C2 | E)"))


def test_derive_shows_removed_edges_and_truncated_product_for_intervention():
    text = render_derivation(BURGLARY.derive("P(J | do(A))"))
    assert "B → A, E → A" in text and "= P(B) P(E) P(J | A) P(M | A)" in text


@pytest.mark.parametrize(
    ("question", "expected_text"),
    [
        ("P(J) by elimination order M, A", "not summed over here: M."),
        ("argmax P(B, E | J, M)", "best B"),
        ("P(A | ~E) by elimination", "0.001 × 0.94 + 0.999 × 0.001 = 0.001939"),
        ("argmax P(B | J, M)", "The largest is P(¬B | J, M)."),
        ("P(J | do(A), M) by elimination", "= 0.9"),
    ],
)
def test_derive_renders_expected_text_for_elimination(question, expected_text):
    assert expected_text in render_derivation(BURGLARY.derive(question))


def test_summarize_recursion_requires_uniform_factor_chain():
    model = symprob.parse("for t in 1..6: X[t-1] -> X[t]\nfor t in 1..3: Y[t-1] -> Y[t]\nZ -> X5")
    names = model.problem.variables
    sum_product = SumProduct(model.knowledge, parse_query(model, "P(X6, Y3)"))
    factors, other_factors = (
        [sum_product.eliminate_variable(names[f"{x}{t}"]) for t in range(n)]
        for x, n in [("X", 5), ("Y", 3)]
    )
    sentence = notation.render_text(recursions.summarize_recursion(factors[1:4]).claim)
    assert sentence.startswith("From t = 1 to t = 3 the same step repeats, and gives f2 to f4")
    for mismatched in (
        factors[:3],
        factors[1:],
        [factors[1], factors[2], other_factors[2]],
        [factors[1], factors[3]],
    ):
        with pytest.raises(UnsoundClaimError):
            recursions.summarize_recursion(mismatched)


def test_summarize_recursion_mentions_observations():
    model = symprob.parse("for t in 1..5: X[t-1] -> X[t], U[t-1]")
    sum_product = SumProduct(model.knowledge, parse_query(model, "P(X5, U0, U1, ~U2, U3)"))
    factors = [sum_product.eliminate_variable(model.problem.variables[f"X{t}"]) for t in range(4)]
    sentence = notation.render_text(recursions.summarize_recursion(factors[1:]).claim)
    assert "each observation in its own state" in sentence
    assert recursions.is_factor_chain(factors)
    assert not recursions.is_factor_chain([*factors[:2], factors[3]])


def test_derive_cancels_observed_root_after_intervention():
    model = symprob.parse(BURGLARY_EDGES)
    assert model.derive("P(J | do(A), B)").solution.answer == parse_query(model, "P(J | A)")


def test_derive_reports_argmax_tie():
    assert "These tie as the largest" in render_derivation(create_chain(1).derive("argmax P(X0)"))


def test_derive_rounds_long_entry_to_six_digits():
    entry = "0.1234567890123456"
    text = render_derivation(create_chain(2, entry).derive("P(X2) by elimination"))
    assert "≈ 0.349383 " in text  # 0.3 + 0.4 × the entry
    assert f"{entry} ×" not in text
