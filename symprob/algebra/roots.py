"""Roots of polynomials, and of small systems of them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

lazy import sympy

from symprob.algebra.values import Value, normalize_value, simplify_value, to_sympy


@lru_cache(maxsize=64)
def clear_denominators(value: Value) -> Value:
    """Return the polynomial with the same zeros as the rational function `value`."""
    return sympy.numer(sympy.cancel(to_sympy(value)))


def get_real_root(coefficients: Sequence[int], index: int) -> Value:
    """Return the real root at `index`, in radicals if short. `coefficients` start at degree 0."""
    polynomial = sympy.Poly(coefficients[::-1], sympy.Symbol("x"))
    root = sympy.CRootOf(polynomial, index)
    if not isinstance(root, sympy.CRootOf):
        return simplify_value(root)
    # Cardano's and Ferrari's formulas are harder to read than the polynomial, so skip them.
    approximation = root.evalf(50)
    leading_coefficient, second_coefficient, *_ = root.poly.all_coeffs()
    # Shifting by the mean of the roots turns an equation like (1 − x)⁵ = 1/10 into a pure power.
    centre = -second_coefficient / (leading_coefficient * root.poly.degree())
    shifted_roots = sympy.roots(root.poly.to_field().shift(centre), cubics=False, quartics=False)
    radicals = (centre + radical for radical in shifted_roots)
    matches = (
        r for r in radicals if not r.has(sympy.I) and abs(r.evalf(50) / approximation - 1) < 1e-40
    )
    return normalize_value(next(map(simplify_value, matches), root))


def find_radical_roots(polynomial: Any) -> tuple[Value, ...]:
    """Return the real roots of `polynomial` in ascending order, or () unless all are radicals."""
    if not all(coefficient.is_Rational for coefficient in polynomial.coeffs()):
        return ()
    square_free = polynomial.sqf_part().clear_denoms()[1]
    coefficients = [int(coefficient) for coefficient in square_free.all_coeffs()[::-1]]
    roots = tuple(get_real_root(coefficients, i) for i in range(square_free.count_roots()))
    return () if any(to_sympy(root).has(sympy.CRootOf) for root in roots) else roots


def has_no_common_zero(values: Sequence[Value]) -> bool:
    """Return True only if `values` are polynomials that are never 0 together."""
    polynomials = list(map(to_sympy, values))
    return all(p.is_polynomial() for p in polynomials) and bool(sympy.groebner(polynomials) == [1])


def find_stationary_points(value: Value, x: Any) -> list[Value] | None:
    """Return the real zeros of the logarithmic derivative of `value`, or None if not polynomial."""
    expression = to_sympy(value)
    derivative = sympy.numer(sympy.cancel(expression.diff(x) / expression))
    if expression.free_symbols - {x} or not derivative.is_polynomial(x):
        return None
    return list(map(normalize_value, dict.fromkeys(sympy.Poly(derivative, x).real_roots())))


def eliminate_unknowns(
    target: Any, residuals: list[Any], auxiliary_symbols: set[Any]
) -> Iterator[Any]:
    """Yield `target` at solutions of `residuals` = 0 that leave none of `auxiliary_symbols`."""
    target = sympy.cancel(target)
    if not target.free_symbols & auxiliary_symbols:
        if not target.has(sympy.I, sympy.nan, sympy.zoo):
            yield target
        return
    residuals = [sympy.expand(sympy.numer(sympy.together(residual))) for residual in residuals]
    options = [
        (
            sympy.degree(residual, auxiliary),
            len(residual.free_symbols & auxiliary_symbols),
            residual,
            auxiliary,
        )
        for residual in residuals
        for auxiliary in sorted(residual.free_symbols & auxiliary_symbols, key=str)
        if residual.is_polynomial(*auxiliary_symbols)
    ]
    if not options:
        return
    degree, unknown_count, residual, auxiliary = min(options, key=lambda option: option[:2])
    if degree == 1 or unknown_count == 1:
        for root in sympy.roots(residual, auxiliary, cubics=False, quartics=False):
            remaining = [
                other.subs(auxiliary, root) for other in residuals if other is not residual
            ]
            reduced_target = target.subs(auxiliary, root)
            yield from eliminate_unknowns(reduced_target, remaining, auxiliary_symbols)
