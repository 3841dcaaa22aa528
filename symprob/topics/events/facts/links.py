"""Quantities, the equations that link them, and rearrangement of those equations."""

import math
from collections.abc import Callable
from fractions import Fraction

from msgspec import Struct

from symprob.core import terms
from symprob.core.diagnostics import Error
from symprob.core.messages import Message
from symprob.core.terms import Add, Binder, Div, Expr, Measure, Mul, Neg, Number, Parameter, Prob

Leaf = Prob | Measure | Parameter
RELATIVE_TOLERANCE = 1e-10  # bounds the rounding error of a few dozen float operations


class Quantity(Expr, frozen=True, eq=False):
    """A leaf node that wraps a probability, moment or parameter and is hashed by identity."""

    term: Leaf


class Link(Struct, frozen=True, eq=False):
    """A fact or a rule application over quantities. `cost` estimates its displayed length."""

    rule: str
    left: Expr
    right: Expr
    cost: int
    quantities: tuple[Quantity, ...]
    reason: Message | None = None  # overrides the rule's title
    operator: terms.Operator = "="
    zero_quantity: Quantity | None = None  # for monotonicity, the superset with probability 0


def unwrap_quantities(term: Expr) -> Expr:
    return terms.transform_term(
        term, lambda part: part.term if isinstance(part, Quantity) else None
    )


def list_quantities(term: terms.Term) -> list[Quantity]:
    """Return the quantities in `term`, with one item per occurrence."""
    if isinstance(term, Quantity):
        return [term]
    return [q for part in terms.get_children(term) for q in list_quantities(part)]


def isolate_quantity(target: Quantity, link: Link) -> Expr | None:
    """Solve `link` for `target` by inverting one operation at a time: a = bx -> x = a / b.

    Return the expression for `target`, or None if it cannot be isolated that way.
    """
    if link.left is target and target not in list_quantities(link.right):
        return link.right
    if (list_quantities(link.left) + list_quantities(link.right)).count(target) != 1:
        return None
    side, other_side = link.left, link.right
    if target in list_quantities(other_side):
        side, other_side = other_side, side
    while side is not target:
        parts = [part for part in terms.get_children(side) if isinstance(part, Expr)]
        inner = next(part for part in parts if target in list_quantities(part))
        other_operands = [part for part in parts if part is not inner]
        match side:
            case Add() if isinstance(inner, Neg):
                inner = inner.term
                negated_summands = map(_negate_term, _get_summands(other_side))
                other_side = terms.create_addition([*other_operands, *negated_summands])
            case Add():
                negated_operands = map(_negate_term, other_operands)
                other_side = terms.create_addition([*_get_summands(other_side), *negated_operands])
            case Mul():
                other_side = Div(other_side, terms.create_product(other_operands))
            case Div(numerator, denominator) if inner is numerator:
                other_side = terms.create_product([other_side, denominator])
            case Div(numerator, _):
                other_side = Div(numerator, other_side)
            case _:
                return None
        side = inner
    return other_side


def estimate_value(term: Expr, get_value: Callable[[Quantity], float]) -> float:
    """Return `term` as a float, or nan if it is undefined; `get_value` evaluates its leaves.

    Floats only guide the search; they never appear in a result.
    """
    if isinstance(term, Quantity):
        return get_value(term)
    match term:
        case Add(summands):
            values = [estimate_value(summand, get_value) for summand in summands]
            total = sum(values)
            return 0.0 if abs(total) < RELATIVE_TOLERANCE * max(map(abs, values)) else total
        case Neg(inner) | Binder(
            tuple(), inner
        ):  # Σ occurs only in formulas, whose values are unused
            return -estimate_value(inner, get_value)
        case Mul(factors):
            return math.prod([estimate_value(factor, get_value) for factor in factors])
        case Div(numerator, denominator):
            dividend = estimate_value(numerator, get_value)
            return dividend / (estimate_value(denominator, get_value) or math.nan)

    def get_exact_value(leaf: Expr) -> Fraction:
        assert isinstance(leaf, Quantity)
        return Fraction(get_value(leaf))

    try:
        if isinstance(term, Number):
            return float(term.value)
        return float(terms.evaluate_expr(term, get_exact_value))
    except Error, OverflowError, ValueError:
        return math.nan


def is_close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=100 * RELATIVE_TOLERANCE)


def is_violated(link: Link, get_value: Callable[[Quantity], float]) -> bool:
    left, right = estimate_value(link.left, get_value), estimate_value(link.right, get_value)
    if math.isnan(left - right):
        return False
    if is_close(left, right):
        return link.operator in "<>≠"
    return link.operator in ("=>≥" if left < right else "=<≤")


def _get_summands(term: Expr) -> tuple[Expr, ...]:
    return term.terms if isinstance(term, Add) else (term,)


def _negate_term(term: Expr) -> Expr:
    return term.term if isinstance(term, Neg) else Neg(term)
