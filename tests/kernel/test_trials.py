"""`enumerated` and `Binomial` check a value using only the stated probabilities."""

import pytest

from symprob.kernel import UnsoundClaimError
from symprob.kernel.trials import BinomialEvent, prove_by_enumeration
from tests.kernel.harness import KernelHarness

DICE = "var X, Y ~ uniform(1..6); network"
COINS = "network; P(A) = P(B) = P(C) = 1/3; P(D) = 1/2"
BITS = "var X, Y, Z in 0..1; network; P(X) = [1 - p, p]; P(Y) = [1 - p, p]; P(Z) = [1 - p, p]"
IMPOSSIBLE_CONDITION = (
    "var X in 1..2; A -> X; P(A) = 1; table P(X | A) { T: 0.5, 0.5; F: 0.5, 0.5 }"
)
DEPENDENT = "P(A) = P(B) = 1/2; P(A, B) = 1/2"


def prove_binomial(kernel, prob, value):
    return BinomialEvent(kernel, prob).prove_value(value)


def prove_claim(rule, problem, claim):
    harness = KernelHarness(problem)
    return rule(harness.kernel, *map(harness.parse_term, claim.split(" == ")))


@pytest.mark.parametrize(
    ("rule", "problem", "event", "correct", "incorrect"),
    [
        (prove_by_enumeration, DICE, "X + Y = 7", "6/36", "5/36"),
        (prove_by_enumeration, DICE, "X + Y = 13", "0", "1"),
        (prove_by_enumeration, COINS, "A or D", "2/3", "5/6"),
        (prove_by_enumeration, "var X ~ binomial(3, 1/2)", "X > 1", "1/2", "3/8"),
        (prove_binomial, COINS, "A + B + C = 2", "3 (1/3)^2 (2/3)", "(1/3)^2 (2/3)"),
        (prove_binomial, COINS, "A + B + C >= 1", "19/27", "18/27"),
        (prove_binomial, COINS, "A + B + C = 4", "0", "1"),
        (prove_binomial, COINS, "[~A] + [~B] = 2", "4/9", "1/9"),
        (prove_binomial, BITS, "X + Y + Z < 1", "(1 - p)^3", "p^3"),
    ],
)
def test_trial_rule_accepts_only_correct_value(rule, problem, event, correct, incorrect):
    actual = prove_claim(rule, problem, f"P({event}) == {correct}").right
    assert actual == KernelHarness(problem).parse_term(correct)
    with pytest.raises(UnsoundClaimError):
        prove_claim(rule, problem, f"P({event}) == {incorrect}")


@pytest.mark.parametrize(
    ("rule", "problem", "claim"),
    [
        (
            prove_by_enumeration,
            "var X, Y in 1..2; P(X) = uniform; P(Y) = uniform",
            "P(X + Y = 2) == 1/4",
        ),
        (prove_by_enumeration, IMPOSSIBLE_CONDITION, "P(X > 1 | ~A) == 1/2"),
        (prove_by_enumeration, DICE, "P(X, Y = 1) == 1/6"),
        (prove_by_enumeration, "var X; network", "P(X > 1) == 0"),
        (prove_binomial, DEPENDENT, "P(A + B = 2) == 1/4"),
        (prove_binomial, COINS, "P(A + A = 2) == 1/9"),
        (prove_binomial, COINS, "P(A + D = 2) == 1/9"),
        (prove_binomial, COINS, "P(A + B = C) == 4/9"),
        (prove_binomial, COINS, "P(A * B = 1) == 4/9"),
        (prove_binomial, COINS, "P(A) == 1/3"),
        (prove_binomial, DICE, "P(X + Y = 2) == 1/36"),
    ],
)
def test_trial_rule_rejects_dependent_or_unsupported_trials(rule, problem, claim):
    with pytest.raises(UnsoundClaimError):
        prove_claim(rule, problem, claim)


def test_binomial_limits_success_counts_to_trial_count():
    harness = KernelHarness(COINS)
    assert BinomialEvent(harness.kernel, harness.parse_term("P(A + B + C > 1)")).success_counts == [
        2,
        3,
    ]
