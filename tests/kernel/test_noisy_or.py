"""`all_absent`, the kernel rule for the probability that noisy-OR effects are false."""

from fractions import Fraction

import pytest

import symprob
from symprob.core.terms import Prob, find_subterms
from symprob.kernel import UnsoundClaimError
from symprob.kernel.noisy_or import prove_effects_absent
from tests.topics.helpers import parse_query


@pytest.mark.parametrize(
    ("statements", "question"),
    [
        ("A -> B; F -> T", "P(~F)"),
        ("A -> B; F -> T", "P(F | A)"),
        ("A -> B; F -> T", "P(~F | A, T)"),
        ("A -> B; F -> T", "P(~A)"),
        ("P(A) = 1; P(B) = 1/2", "P(~F | ~A)"),
        ("P(A) = 1/2", "P(~F or A)"),
        ("F -> T", "P(~F | T)"),
        ("F -> T", "P(~F | A, B, T)"),
        ("prior p ~ beta(1, 1); P(A) = p; P(B) = p", "P(~F)"),
    ],
)
def test_all_absent_rejects_query_without_premises(statements, question):
    model = symprob.parse(f"noisy_or F {{ A: 0.4, B: 0.8 }}; {statements}")
    with pytest.raises(UnsoundClaimError):
        prove_effects_absent(model.knowledge, parse_query(model, question))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("P(~F | ~A, B)", "0.18"),  # 0.9 × 0.2, though ¬A is impossible: it is an entry
        ("P(~F | B)", "0.108"),  # 0.9 × 0.6 × 0.2
        ("P(~F, ~G)", "0.297"),  # 0.9 × 0.6 × (1/2 + 1/2 × 0.2 × 0.5)
    ],
)
def test_all_absent_returns_product_with_expected_value(question, expected):
    model = symprob.parse(
        "noisy_or F { A: 0.4, B: 0.8 } leak 0.1; noisy_or G { B: 0.5 }; P(A) = 1; P(B) = 1/2"
    )
    product = prove_effects_absent(model.knowledge, parse_query(model, question)).right
    assert model.knowledge.evaluate_term(product) == Fraction(expected)


def test_all_absent_keeps_only_relevant_conditions():
    model = symprob.parse("noisy_or F { A: 0.5 }; C -> A; event D; P(A | C) = 0.4; P(D) = 0.1")
    product = prove_effects_absent(model.knowledge, parse_query(model, "P(~F | C, D)")).right
    assert find_subterms(product, Prob) == [parse_query(model, "P(A | C)")]
