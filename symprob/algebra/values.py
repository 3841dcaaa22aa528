"""Exact values. A rational is a `Fraction`; sympy is imported only for other values."""

from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

lazy import sympy
lazy from sympy.printing.str import StrPrinter

lazy from symprob.algebra import products

type Value = Fraction | sympy.Expr
type Symbol = sympy.Symbol

MAX_FACTORED_LOGS = 4  # `sympy.factor` treats each log as a variable: slow, and no simpler
SAMPLE_DIGITS = 30


def to_sympy(value: Value | int) -> sympy.Expr:
    if type(value) is Fraction or isinstance(value, int):
        return sympy.Rational.from_coprime_ints(value.numerator, value.denominator)
    return value


def create_symbol(name: str) -> Symbol:
    return sympy.Symbol(name)


def normalize_value(value: Value | int) -> Value:
    """Return `value` as a `Fraction` if it is a rational literal, otherwise unchanged."""
    if type(value) is Fraction:
        return value
    if isinstance(value, int | Fraction):
        return Fraction(value)
    return Fraction(value.p, value.q) if value.is_Rational else value


def simplify_value(value: Value) -> Value:
    """Return `value` in the simplified form that a textbook would print."""
    value = normalize_value(value)
    return value if type(value) is Fraction else _simplify_symbolic(value)


@lru_cache(maxsize=256)  # inference, derivation and diagrams simplify the same value
def _simplify_symbolic(value: sympy.Expr) -> Value:
    if not value.free_symbols:
        if not value.has(sympy.exp):
            return normalize_value(
                min([sympy.expand(sympy.radsimp(value)), value], key=sympy.count_ops)
            )
        candidates = [products.simplify_products(value), sympy.together(value), value]
        return normalize_value(min(candidates, key=sympy.count_ops))
    if products.has_symbolic_factor(value):
        return normalize_value(min([products.simplify_products(value), value], key=sympy.count_ops))
    if value.is_polynomial():
        polynomial = value.as_poly(*value.free_symbols)
        if polynomial.total_degree() <= 1:
            return normalize_value(polynomial.as_expr())
    cancelled = products.apply_to_polynomial(sympy.cancel, sympy.together(value))
    has_many_logs = len(value.atoms(sympy.log)) > MAX_FACTORED_LOGS
    factored = cancelled if has_many_logs else to_sympy(factor_value(cancelled))
    # Keep the original as a candidate, as in 1 − (1 − p)⁵, unless it may nest fractions.
    is_fraction = value.is_rational_function() and not value.is_polynomial()
    candidates = [factored, cancelled] + [value] * (not is_fraction)
    return normalize_value(min(candidates, key=sympy.count_ops))


def is_equal(first: Value, second: Value) -> bool:
    """Return True only if `first` and `second` are provably equal."""
    if isinstance(difference := normalize_value(first - second), Fraction):
        return difference == 0
    if difference.is_rational_function() and difference.free_symbols:
        numerator = sympy.expand(sympy.numer(sympy.together(difference)))
        return all(is_equal(c, Fraction(0)) for c in _get_coefficients(numerator))
    if not difference.free_symbols and len(roots := difference.atoms(sympy.CRootOf)) == 1:
        # The polynomial of `root` is irreducible, so `difference` is 0 iff the remainder is 0.
        root, x = roots.pop(), sympy.Dummy()
        polynomial = sympy.numer(sympy.together(difference.xreplace({root: x}))).as_poly(x)
        if polynomial is not None and (polynomial.domain.is_ZZ or polynomial.domain.is_QQ):
            return bool(polynomial.rem(sympy.Poly(root.poly.all_coeffs(), x)).is_zero)
    with suppress(sympy.PrecisionExhausted):  # raised when all terms cancel
        if not difference.free_symbols and abs(difference.evalf(15, maxn=60, strict=True)) > 1e-25:
            return False
    if difference.has(sympy.exp) or products.has_symbolic_factor(difference):
        forms = (difference, sympy.numer(sympy.together(difference)))
        term_count = min(len(products.list_products(form)) for form in forms)
        # `sympy.simplify` would expand (k + 100)! to find that one product is not 0.
        if term_count == 0 or (term_count == 1 and difference.has(sympy.factorial)):
            return term_count == 0
    if (
        sympy.expand(difference) == 0
        or products.apply_to_polynomial(sympy.simplify, difference) == 0
    ):
        return True
    return bool(difference.is_algebraic and sympy.minimal_polynomial(difference).is_Symbol)


def _get_coefficients(polynomial: sympy.Expr) -> list[Value]:
    symbols = polynomial.free_symbols
    return list(polynomial.as_poly(*symbols).coeffs()) if symbols else [polynomial]


def get_max_constant(value: Value) -> Fraction:
    """Return the largest magnitude of a rational in `value`."""
    return Fraction(max(map(abs, to_sympy(value).atoms(sympy.Rational)), default=0))


def format_integer(integer: int) -> str:
    """Return `str(integer)`, without Python's limit of 4,300 digits."""
    return format(Decimal(integer), "f")


def cancel_fraction(value: Value) -> Value:
    """Return the rational function `value` with its common factors cancelled."""
    return normalize_value(products.apply_to_polynomial(sympy.cancel, to_sympy(value)))


def factor_value(value: Value) -> Value:
    return normalize_value(products.apply_to_polynomial(sympy.factor, to_sympy(value)))


def format_exact_value(value: Value) -> str:
    """Return `value` in Python's arithmetic syntax."""
    if isinstance(value, Fraction):
        return "/".join(map(format_integer, value.as_integer_ratio())).removesuffix("/1")

    class Printer(StrPrinter):  # type: ignore[misc]
        def _print_Rational(self, number: Any) -> str:
            return format_exact_value(Fraction(number.p, number.q))

        _print_Integer = _print_Rational

        def _print_Exp1(self, _: Any) -> str:  # sympy's "E" could be a parameter name
            return "exp(1)"

    return str(Printer().doprint(value))


def compare_at_point(
    first: Value, second: Value, generate_coordinate: Callable[[], Fraction]
) -> bool | None:
    """Compare two formulas that sympy cannot simplify to one form, at random parameter values.

    Return None if they may be piecewise: max(p, 1/1000) equals p at most points.
    """
    difference = to_sympy(first) - to_sympy(second)
    if not difference.free_symbols:
        return False
    if any(map(_may_be_piecewise, sympy.preorder_traversal(difference))):
        return None
    point = {s: generate_coordinate() for s in difference.free_symbols}
    # `point` may make a probability negative, and log |x| has no branch cut there.
    value = difference.replace(sympy.log, lambda x: sympy.log(x**2) / 2).xreplace(point)
    # There is no absolute tolerance: p¹⁰⁰ (1 − p)¹⁰⁰ is below 10⁻⁶⁰ on all of [0, 1].
    with suppress(sympy.PrecisionExhausted):  # raised when all terms cancel
        return bool(sympy.sympify(value).evalf(SAMPLE_DIGITS, strict=True) == 0)
    return True


def _may_be_piecewise(node: sympy.Basic) -> bool:
    if isinstance(node, sympy.Pow):  # √(x²) = |x|
        return bool(node.base.free_symbols) and not node.exp.is_Integer
    is_analytic = isinstance(node, sympy.Add | sympy.Mul | sympy.Symbol | sympy.log | sympy.exp)
    return bool(node.free_symbols) and not is_analytic
