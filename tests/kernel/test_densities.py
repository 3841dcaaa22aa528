"""The kernel rules for parameters with a prior density."""

import pytest

import symprob
from symprob.core.terms import ONE, Is, Parameter, create_integral, to_expr
from symprob.kernel import Kernel, UnsoundClaimError, densities
from tests.topics.helpers import parse_query

COIN = symprob.parse("prior t ~ uniform(0, 1)\nA -> B\nP(A) = t\nP(B | A) = t; P(B | ~A) = 1/2")
COINS = symprob.parse(
    "prior s ~ beta(1, 2); prior t ~ beta(2, 1); network; P(A) = s; P(B) = t; P(C) = 1/2"
)


def test_density_rules_reject_unsound_claims():
    backend, a = COIN.knowledge, Is(COIN.problem.variables["A"])
    area = create_integral(Parameter("t"), to_expr(0), ONE, Parameter("t"))
    integral = Kernel(backend).prove_by_algebra(area, area)
    for unsound_call in (
        lambda: densities.prove_predictive(backend, parse_query(COIN, "P(B | A)")),
        lambda: densities.prove_likelihood(
            backend, a, COIN.problem.priors, parse_query(COIN, "1 - t")
        ),
        lambda: densities.prove_likelihood(backend, a, [], parse_query(COIN, "t")),
        lambda: densities.prove_integral_value(integral, ONE),
        lambda: densities.prove_mode(backend, parse_query(COIN, "posterior(t | A)"), to_expr(0)),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()


def test_predictive_requires_single_parameter():
    model = symprob.parse(
        "prior s ~ beta(1, 1); prior t ~ beta(1, 1); network; P(A) = P(B) = t; P(C) = P(D) = s t"
    )
    integral = densities.prove_predictive(model.knowledge, parse_query(model, "P(A | B)")).right
    assert integral.index.parameter.name == "t"
    for unsound_call in (
        lambda: densities.prove_predictive(model.knowledge, parse_query(model, "P(C | D)")),
        lambda: densities.prove_predictive(model.knowledge, parse_query(model, "P(A | B, ~B)")),
        lambda: densities.find_relevant_priors(
            model.knowledge, parse_query(model, "P(A | do(B))").given
        ),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()


@pytest.mark.parametrize("text", ["P(A)", "P(A, s > 1/2)", "P(s > t)", "P(s > 1/2 | t > 1/2)"])
def test_within_requires_range_of_one_parameter(text):
    with pytest.raises(UnsoundClaimError):
        densities.prove_range_probability(COINS.knowledge, parse_query(COINS, text))


def test_within_requires_possible_condition():
    theorem = densities.prove_range_probability(
        COINS.knowledge, parse_query(COINS, "P(s > 1/2 | A)")
    )
    assert theorem.right.index.parameter
    with pytest.raises(UnsoundClaimError):
        densities.prove_range_probability(COINS.knowledge, parse_query(COINS, "P(s > 1/2 | A, ~A)"))


@pytest.mark.parametrize(
    ("model", "rule", "text"),
    [
        (COIN, densities.prove_bayes, "E[t | A]"),
        (COIN, densities.prove_bayes, "posterior(t | A, ~A)"),
        (COIN, densities.prove_bayes, "posterior(t | do(A), B)"),
        (COIN, densities.prove_mean, "Var(t)"),
        (COIN, densities.prove_mean, "E[t A]"),
        (COIN, densities.prove_mean, "E(1 + 1)"),
        (COIN, densities.prove_mean, "E[t | A, ~A]"),
        (COIN, densities.prove_predictive, "P(B | do(A))"),
        (COINS, densities.prove_predictive, "P(A | B)"),
        (COINS, densities.prove_predictive, "P(C | A)"),
        (COINS, densities.prove_predictive, "P(A | C, ~C)"),
        (
            COINS,
            lambda backend, left: densities.prove_total_probability(backend, left.event),
            "P(C)",
        ),
    ],
)
def test_density_rule_rejects_query_without_premise(model, rule, text):
    with pytest.raises(UnsoundClaimError):
        rule(model.knowledge, parse_query(model, text))
