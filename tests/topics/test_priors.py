"""Posteriors and predictions for parameters with a prior."""

from fractions import Fraction

import mpmath
import pytest
import sympy

import symprob
from symprob.core.diagnostics import InputError

TOSSES = "network\nfor i in 1..4: P(H[i]) = theta\n"


def test_derive_gives_rule_of_succession_for_uniform_prior():
    model = symprob.parse("prior theta ~ uniform(0, 1)\n" + TOSSES)
    assert model.derive("P(H4 | H1, H2, H3)").answer == Fraction(3 + 1, 3 + 2)
    assert model.derive("independent(H1, H2)").answer is False


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 5), (Fraction(1, 2), Fraction(1, 2))])
def test_derive_returns_conjugate_posterior_for_beta_prior(a, b):
    model = symprob.parse(f"prior theta ~ beta({a}, {b})\nvar X ~ binomial(10, theta)")
    a, b = Fraction(a + 7), Fraction(b + 3)
    assert f"Beta({a}, {b})" in str(model.derive("posterior(theta | X = 7)"))
    assert model.derive("E[theta | X = 7]").answer == a / (a + b)
    assert model.derive("argmax posterior(theta | X = 7)").answer == (a - 1) / (a + b - 2)
    assert model.derive("Var(theta | X = 7)").answer == a * b / ((a + b) ** 2 * (a + b + 1))


def test_derive_matches_quadrature_for_non_beta_posterior():
    model = symprob.parse("prior t ~ uniform(0.1, 0.9)\nnetwork\nP(A) = t\nP(B) = 1 - t^2")

    def compute_likelihood(t):
        return t * (1 - t**2)

    normalizer = mpmath.quad(compute_likelihood, [0.1, 0.9])
    density = model.derive("posterior(t | A, B)").answer
    assert float(density.subs("t", 0.3)) == pytest.approx(compute_likelihood(0.3) / normalizer)
    mean = mpmath.quad(lambda t: t * compute_likelihood(t), [0.1, 0.9]) / normalizer
    assert float(model.derive("E[t | A, B]").answer) == pytest.approx(mean)
    assert model.derive("argmax posterior(t | A, B)").answer == 1 / sympy.sqrt(3)


def test_derive_returns_endpoint_or_undefined_for_posterior_mode():
    model = symprob.parse("prior theta ~ uniform(0, 1)\n" + TOSSES)
    assert model.derive("argmax posterior(theta | ~H1)").answer == 0
    assert model.derive("argmax posterior(theta)").status == "undefined"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("prior theta ~ uniform(0, 2)\n" + TOSSES, "outside 0 to 1"),
        ("prior theta ~ uniform(0, 1)\nP(H1) = theta; P(H2) = theta", "network"),
    ],
)
def test_parse_or_value_rejects_prior_without_valid_distribution(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        symprob.parse(text).value("P(H1 | H2)")


def test_value_integrates_a_likelihood_that_is_not_a_polynomial():
    model = symprob.parse("prior t ~ uniform(0, 1)\nP(A) = 1/(1 + t)")
    assert model.value("P(A)") == sympy.log(2)
