"""Identities in variables without states, and the side conditions of algebra."""

import pytest

from symprob.core import terms
from symprob.core.terms import Add, Call, Div, Mul, Pow, create_integral, to_expr
from symprob.kernel import UnsoundClaimError
from symprob.kernel.identities import is_algebraically_equal
from tests.kernel.harness import KernelHarness

X = terms.Variable("X", (), "discrete")
STATE_COUNT = terms.Binder((X,), terms.ONE)


def build_fraction_sum(coefficients, power):
    """Return Σ cₖ / (n + k) for k from 1, where n is the number of states of X."""
    divisors = (Add((STATE_COUNT, to_expr(k + 1))) for k in range(len(coefficients)))
    return terms.create_addition(
        Mul((to_expr(c), Pow(divisor, to_expr(-1)))) if power else Div(to_expr(c), divisor)
        for c, divisor in zip(coefficients, divisors, strict=True)
    )


@pytest.mark.parametrize(
    ("left", "right"),
    [
        # Each is true for n = 2 and n = 3, and false for n = 4.
        (Pow(STATE_COUNT, to_expr(2)), Add((Mul((to_expr(5), STATE_COUNT)), to_expr(-6)))),
        (Add((STATE_COUNT, Div(to_expr(6), STATE_COUNT))), to_expr(5)),
        (Add((STATE_COUNT, Mul((to_expr(6), Pow(STATE_COUNT, to_expr(-1)))))), to_expr(5)),
        (
            Div(
                Mul((STATE_COUNT, STATE_COUNT)), Add((Mul((to_expr(5), STATE_COUNT)), to_expr(-6)))
            ),
            terms.ONE,
        ),
        # The partial fractions of (n − 2)(n − 3) / ((n + 1)(n + 2)(n + 3)).
        (build_fraction_sum((6, -20, 15), power=False), terms.ZERO),
        (build_fraction_sum((6, -20, 15), power=True), terms.ZERO),
    ],
)
def test_is_algebraically_equal_tries_enough_state_counts(left, right):
    assert is_algebraically_equal(Add((left, left)), Mul((to_expr(2), left)), ())
    assert not is_algebraically_equal(left, right, ())


def test_is_algebraically_equal_rejects_degree_above_case_limit():
    power = Pow(STATE_COUNT, to_expr(200))
    with pytest.raises(UnsoundClaimError, match="above 20000"):
        is_algebraically_equal(power, power, ())


@pytest.mark.parametrize(
    "build_sides",
    [
        lambda v: (Call("max", (terms.Binder((v,), terms.ONE), to_expr(3))), to_expr(3)),
        lambda v: (Call("abs", (terms.ValueOf(v),)), terms.ValueOf(v)),
    ],
)
def test_prove_by_algebra_rejects_irrational_function_of_undeclared_states(build_sides):
    declared, undeclared = KernelHarness("var X in 1..3"), KernelHarness("var X")
    declared.kernel.prove_by_algebra(*build_sides(declared.model.problem.variables["X"]))
    with pytest.raises(UnsoundClaimError, match="without states"):
        undeclared.kernel.prove_by_algebra(*build_sides(undeclared.model.problem.variables["X"]))


@pytest.mark.parametrize(
    ("problem", "zero_divisor", "divisor"),
    [
        ("event A", "P(A) + P(~A) - 1", "P(A) + P(~A) - 2"),
        ("event A, B", "P(A, ~A) + P(B, ~B)", "P(A, ~B) + P(B, ~A)"),
        ("event A", "P(A, ~A) / 2 + 0", "P(A, ~A) / 2 + 1"),
        ("event A", "0 P(A) + 0", "P(A) + 1"),
        ("event A", "0 / P(A) + 0", "1 / P(A) + 1"),
        ("event A", "P(A) / P(A) - 1", "P(A) / P(A) + 1"),
        ("event A, B; independent(A, B)", "P(A, B) - P(A) P(B)", "P(A, B) - P(A)"),
    ],
)
def test_prove_by_algebra_rejects_zero_divisor_without_numbers(problem, zero_divisor, divisor):
    harness = KernelHarness(problem)
    harness.prove_claim("prove_by_algebra", f"1 == ({divisor}) / ({divisor})")
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_by_algebra", f"1 == ({zero_divisor}) / ({zero_divisor})")


def test_prove_by_algebra_accepts_premise_without_integration_variable():
    harness = KernelHarness("P(A) = q; P(B) = r; q = r")
    p, q, r = map(terms.Parameter, "pqr")
    premise = harness.kernel.prove_fact(terms.create_equation(q, r))
    left, right = (create_integral(p, terms.ZERO, terms.ONE, Mul((p, s))) for s in (q, r))
    theorem = harness.kernel.prove_by_algebra(left, right, [premise])
    assert harness.kernel.prove_by_algebra(left, right, [theorem]).sides == (left, right)


def test_prove_by_algebra_accepts_root_of_moment_without_states():
    harness = KernelHarness("var X")
    harness.prove_claim("prove_by_algebra", "sqrt(Var(X)) + sqrt(Var(X)) == 2 sqrt(Var(X))")
    with pytest.raises(UnsoundClaimError, match="differs"):
        harness.prove_claim("prove_by_algebra", "sqrt(Var(X)) == Var(X)")
