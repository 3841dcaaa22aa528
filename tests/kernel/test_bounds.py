"""The kernel rules for inequalities."""

from fractions import Fraction

import pytest

import symprob
from symprob.core.terms import ONE, ZERO, create_equation, to_expr
from symprob.kernel import Kernel, UnsoundClaimError, bounds
from tests.topics.helpers import parse_queries

PAIR = symprob.parse("P(A) = 0.3; P(B) = 0.7; P(C) <= P(A)")


@pytest.mark.parametrize(
    ("limit", "values"),
    [("P(A) + P(B) P(B)", []), ("P(A)", ["0.3", "0.4"]), ("P(A | B)", []), ("P(A | do(B))", [])],
)
def test_bound_rejects_nonlinear_limit_or_wrong_value(limit, values):
    intersection, limit, *values = parse_queries(PAIR, "P(AB)", limit, *values)
    with pytest.raises(UnsoundClaimError):
        bounds.prove_bound(PAIR.knowledge, intersection, "≤", limit, values)


def test_nonnegative_rejects_possibly_negative_term():
    kernel = Kernel(PAIR.knowledge)
    for term in parse_queries(PAIR, "P(A) + 0", "2 P(A)^2 / P(B)"):
        assert bounds.prove_nonnegative(kernel.prove_by_algebra(term, term)).claim.operators == (
            "=",
            "≥",
        )
    unsound_theorems = [
        kernel.prove_by_algebra(t, t)
        for t in parse_queries(PAIR, "P(A) + (P(B) - 1)", "P(A) log(1/2)")
    ]
    for theorem in [*unsound_theorems, kernel.prove_fact(PAIR.problem.facts[-1].claim)]:
        with pytest.raises(UnsoundClaimError):
            bounds.prove_nonnegative(theorem)


@pytest.mark.parametrize(("text", "event"), [("var X", "X > 1"), ("var X in 1..2", "X")])
def test_bound_rejects_event_that_cannot_be_enumerated(text, event):
    model = symprob.parse(f"{text}; event A")
    prob, limit = parse_queries(model, f"P(A, {event})", "(0)")
    with pytest.raises(UnsoundClaimError):
        bounds.prove_bound(model.knowledge, prob, "≤", limit)


def test_bound_rules_reject_unsound_inequalities():
    model = symprob.parse("P(A) = 0.3; P(B) = 0.7")
    backend = model.knowledge
    intersection, first, conditional, difference, cell, squared = parse_queries(
        model, "P(AB)", "P(A)", "P(A | B)", "P(AB) - P(A)", "-P(A, ~B)", "P(A) P(A)"
    )
    assert bounds.prove_bound(backend, intersection, "≤", first, [to_expr(Fraction(3, 10))])
    for unsound_call in (
        lambda: bounds.prove_bound(backend, intersection, "≥", first),
        lambda: bounds.prove_bound(backend, intersection, "≤", first, [ONE]),
        lambda: bounds.prove_bound(backend, conditional, "≤", first),
        lambda: bounds.prove_bound(
            backend, intersection, "≤", squared
        ),  # holds at every point mass
        lambda: bounds.prove_nonnegative(Kernel(backend).prove_law(difference, cell)),
        lambda: bounds.prove_verdict(backend, create_equation(intersection, ZERO), True),
        lambda: bounds.prove_verdict(backend, create_equation(intersection, ZERO), False),
        lambda: bounds.prove_value_range(backend, *parse_queries(model, "P(AB) P(A - B)")),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()
