"""The beta function and its integrand, as terms."""

from fractions import Fraction

from symprob.algebra.integrals import match_beta_powers
from symprob.core import terms
from symprob.core.terms import ONE, Call, Div, Expr, Mul, Parameter, Pow, Value


def build_beta_function(a: Value, b: Value) -> Expr:
    """Return B(`a`, `b`), the integral of θ^(a − 1) (1 − θ)^(b − 1) from 0 to 1.

    It uses factorials if `a` and `b` are integers, and the gamma function otherwise.
    """
    are_integers = all(isinstance(x, Fraction) and x.denominator == 1 for x in (a, b))
    gamma_a, gamma_b, gamma_sum = (
        Call("factorial", (terms.to_expr(x - 1),))
        if are_integers
        else Call("gamma", (terms.to_expr(x),))
        for x in (a, b, a + b)
    )
    return Div(Mul((gamma_a, gamma_b)), gamma_sum)


def build_beta_kernel(scale: Value, theta: Parameter, successes: Value, failures: Value) -> Expr:
    """Return `scale` × θ^`successes` (1 − θ)^`failures`, omitting factors equal to 1."""
    powers = ((theta, successes), (terms.create_subtraction(ONE, theta), failures))
    factors = [base if n == 1 else Pow(base, terms.to_expr(n)) for base, n in powers if n != 0]
    return terms.create_product([terms.to_expr(scale)] * (scale != 1) + factors)


def match_beta_kernel(value: Value, theta: Parameter) -> tuple[Value, Value, Value] | None:
    """Match `value` to scale × θ^successes (1 − θ)^failures. Return the three, or None."""
    return match_beta_powers(value, terms.create_symbol(theta.name))
