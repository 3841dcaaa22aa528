"""The analysis of a sum's term, by the ratio of consecutive terms."""

from typing import Any, NamedTuple

lazy import sympy

from symprob.algebra import products
from symprob.algebra.values import Symbol, Value, factor_value, normalize_value, to_sympy

MAX_WEIGHT_DEGREE = 20  # of the polynomial in a term: the order of a moment


class TermRatio(NamedTuple):
    """A term polynomial(k) × t(k), with t(k + 1) / t(k) = (slope × j + intercept) / (j + 1).

    Here j = k − start. If `start` is None, the ratio is the constant `intercept`.
    """

    polynomial: Value
    start: Value | None
    slope: Value
    intercept: Value


def list_summands(value: Value) -> list[Value]:
    return list(map(normalize_value, products.list_products(to_sympy(value))))


def find_term_ratio(term: Value, index: Symbol, low: Value) -> TermRatio | None:
    """Return the ratio of `term`, a product, over `index` ≥ `low`, or None if it is not one."""
    coefficient = products.get_coefficient(to_sympy(term), {index: to_sympy(low)})
    numerator = sympy.numer(to_sympy(factor_value(coefficient)))
    polynomial = numerator.as_independent(index, as_Add=False)[1]
    if not polynomial.is_polynomial(index) or sympy.degree(polynomial, index) > MAX_WEIGHT_DEGREE:
        return None
    base = term / polynomial
    ratio = products.simplify_products(base.subs(index, index + 1) / base)
    if not ratio.is_rational_function(index):
        return None
    if not ratio.has(index):
        return TermRatio(polynomial, None, to_sympy(0), ratio)
    numerator, denominator = (sympy.Poly(p, index) for p in sympy.fraction(sympy.cancel(ratio)))
    if denominator.degree() != 1 or numerator.degree() > 1:
        return None
    start = sympy.expand(1 - denominator.monic().TC())
    linear = numerator.as_expr().subs(index, index + start) / denominator.LC()
    slope, intercept = (sympy.factor(c) for c in (linear.diff(index), linear.subs(index, 0)))
    return TermRatio(polynomial, start, slope, intercept)


def shift_index(value: Value, old_index: Symbol, new_value: Value) -> Value:
    return normalize_value(to_sympy(value).subs(old_index, to_sympy(new_value)))


def divide_products(numerator: Value, denominator: Value) -> Value:
    return normalize_value(products.simplify_products(to_sympy(numerator) / to_sympy(denominator)))


def split_fraction(value: Value) -> tuple[Value, Value]:
    """Return the numerator and denominator of `value`, with both positive where p = 1/3."""
    numerator, denominator = sympy.fraction(sympy.factor(to_sympy(value)))
    sample = denominator.xreplace(dict.fromkeys(denominator.free_symbols, sympy.Rational(1, 3)))
    sign = -1 if sample.is_negative else 1
    return normalize_value(sign * numerator), normalize_value(sign * denominator)


def weight_power_series(total: Value, x: Symbol, polynomial: Value, index: Symbol) -> Value:
    """Return Σ polynomial(j) c_j x^j from `total`, Σ c_j x^j: a factor j is x d/dx."""
    result, derivative = sympy.S.Zero, to_sympy(total)
    for coefficient in sympy.Poly(polynomial, index).all_coeffs()[::-1]:
        result += coefficient * derivative
        derivative = sympy.factor(x * derivative.diff(x))
    return result


def sum_polynomial(polynomial: Value, index: Symbol, last: Value) -> Value:
    """Return the sum of `polynomial` over `index` from 0 to `last`."""
    return sympy.factor(sympy.summation(to_sympy(polynomial), (index, 0, to_sympy(last))))


def is_finite(value: Any) -> bool:
    return not to_sympy(value).has(sympy.nan, sympy.zoo, sympy.oo)
