"""Definite integrals over one symbol, mostly of powers of x and 1 − x."""

from typing import Any

lazy import sympy

from symprob.algebra.values import Value, normalize_value, to_sympy


def integrate_value(integrand: Value, x: Any, low: Value, high: Value) -> Value | None:
    """Return the integral over `x`, which may be ∞, or None if it has no closed form."""
    expression = to_sympy(integrand)
    successes, failures, cofactor = _extract_powers(expression, x)
    if (low, high) == (0, 1) and cofactor.is_polynomial(x):  # a sum of beta functions
        shapes = [
            (successes + k + 1, failures + 1, c) for (k,), c in sympy.Poly(cofactor, x).terms()
        ]
        if any(a.is_nonpositive or b.is_nonpositive for a, b, _ in shapes):
            return sympy.oo
        gamma = sympy.gamma
        return simplify_gamma(sum(c * gamma(a) * gamma(b) / gamma(a + b) for a, b, c in shapes))
    start, end = to_sympy(low), to_sympy(high)
    if expression.is_polynomial(x):  # much faster than `sympy.integrate`
        antiderivative = sympy.Poly(expression, x).integrate()
        return normalize_value(antiderivative.eval(end) - antiderivative.eval(start))
    result = sympy.integrate(expression, (x, start, end))
    if result.has(sympy.Integral, sympy.Piecewise) or not (result.free_symbols or result.is_real):
        return None
    return normalize_value(result)


def match_beta_powers(value: Value, x: Any) -> tuple[Value, Value, Value] | None:
    """Match `value` to scale × `x`^successes (1 − `x`)^failures. Return the three, or None."""
    successes, failures, cofactor = _extract_powers(to_sympy(value), x)
    if not cofactor.is_polynomial(x) or cofactor == 0:
        return None
    (min_degree,), polynomial = cofactor.as_poly(x).terms_gcd()
    scale, degree = polynomial.TC(), polynomial.degree()
    if not (polynomial - (1 - x).as_poly(x) ** degree * scale).is_zero:
        return None
    return (
        simplify_gamma(scale),
        normalize_value(successes + min_degree),
        normalize_value(failures + degree),
    )


def simplify_gamma(value: Value) -> Value:
    expression = to_sympy(value)
    return normalize_value(
        sympy.gammasimp(sympy.factor(expression)) if expression.has(sympy.gamma) else expression
    )


def _extract_powers(value: Any, x: Any) -> tuple[Any, Any, Any]:
    """Return the exponents of the explicit factors `x` and 1 − `x` in `value`, and the cofactor."""
    exponents, cofactor = {x: to_sympy(0), 1 - x: to_sympy(0)}, to_sympy(1)
    for factor in value.args if value.is_Mul else (value,):
        base, exponent = factor.as_base_exp()
        if base in exponents and not exponent.has(x):
            exponents[base] += exponent
        else:
            cofactor *= factor
    return exponents[x], exponents[1 - x], cofactor
