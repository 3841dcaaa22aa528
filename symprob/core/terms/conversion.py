"""Conversion of exact values to terms for display."""

from fractions import Fraction
from typing import Any, Literal, cast

from symprob.algebra.functions import split_call
from symprob.algebra.values import Value, normalize_value, to_sympy
from symprob.core.diagnostics import InputError
from symprob.core.terms.constructors import ONE, create_addition, create_product
from symprob.core.terms.nodes import Add, Call, Div, Expr, Function, Neg, Number, Parameter, Pow

NumberStyle = Literal["decimal", "fraction"]

MAX_DECIMAL_PLACES = 24  # a longer decimal is no more readable than its fraction
TYPICAL_PARAMETER_VALUES = dict.fromkeys("mnMN", 10)  # these usually denote counts
LOG_2 = Call("log", (Number(Fraction(2)),))


def count_decimal_places(value: Fraction) -> int | None:
    """Return the number of decimal places of `value`, or None if it does not terminate."""
    exponent_of_2 = (value.denominator & -value.denominator).bit_length() - 1
    odd_part = value.denominator >> exponent_of_2
    exponent_of_5 = round((odd_part.bit_length() - 0.5) / 2.321928094887362)  # log₂ 5
    return max(exponent_of_2, exponent_of_5) if 5**exponent_of_5 == odd_part else None


def to_expr(value: Value | int, style: NumberStyle = "fraction") -> Expr:
    """Convert `value` to a term for display.

    `style="decimal"` applies only to decimals that are exact within `MAX_DECIMAL_PLACES`.
    """
    if isinstance(value := normalize_value(value), Fraction):
        decimal_places = count_decimal_places(value) if style == "decimal" else None
        is_short = decimal_places is not None and decimal_places <= MAX_DECIMAL_PLACES
        return Number(value, "decimal" if is_short else "fraction")
    if value.is_Add:
        terms = value.as_ordered_terms()
        if terms[0].could_extract_minus_sign():  # 1 − p is not written −p + 1
            terms.sort(key=lambda term: term.could_extract_minus_sign())
        return create_addition(_convert_product(term, style) for term in terms)
    return _convert_product(value, style)


def _convert_product(value: Any, style: NumberStyle) -> Expr:
    coefficient, factors = value.as_coeff_mul()
    sign = -1 if coefficient < 0 else 1
    numerator_factors: list[Expr] = []
    denominator_factors: list[Expr] = []
    for factor in sorted(factors, key=lambda f: (f.as_base_exp()[0].is_Add, f.sort_key())):
        base, exponent = factor.as_base_exp() if factor.is_Pow else (factor, to_sympy(1))
        # Make each sum positive at a typical probability or count: (1 − p), but (n − 1).
        typical_values = {
            s: to_sympy(TYPICAL_PARAMETER_VALUES.get(s.name, Fraction(1, 3)))
            for s in base.free_symbols
        }
        if (
            base.is_Add
            and exponent.is_Integer
            and typical_values
            and base.xreplace(typical_values).is_negative
        ):
            base, sign = -base, sign * (-1) ** int(exponent % 2)
        summands = exponent.args if exponent.is_Add else (exponent,)
        if all(summand.could_extract_minus_sign() for summand in summands):
            denominator_factors.append(_convert_power(base, -exponent, style))
        else:
            numerator_factors.append(_convert_power(base, exponent, style))
    differences = [a for a in numerator_factors if isinstance(a, Add) and Neg in map(type, a.terms)]
    if sign < 0 and differences:  # −(c − a) -> (a − c)
        index = numerator_factors.index(differences[0])
        sign, numerator_factors[index] = 1, _negate_difference(differences[0])
    logs = [
        factor
        for factor in numerator_factors
        if isinstance(factor, Call) and factor.function == "log"
    ]
    if logs and LOG_2 in denominator_factors:
        denominator_factors.remove(LOG_2)
        numerator_factors[numerator_factors.index(logs[0])] = Call("log2", logs[0].arguments)
    coefficient_style = style if value.free_symbols or not factors else "fraction"
    magnitude = to_expr(abs(coefficient), coefficient_style)
    assert isinstance(magnitude, Number), f"coefficient {coefficient} is not rational"
    if magnitude.style == "fraction" and factors:
        if magnitude.value.denominator != 1:
            denominator_factors.insert(0, to_expr(magnitude.value.denominator))
        magnitude = Number(Fraction(magnitude.value.numerator))
    body = create_product([magnitude] * (magnitude != ONE) + numerator_factors)
    body = Div(body, create_product(denominator_factors)) if denominator_factors else body
    return Neg(body) if sign < 0 else body


def _negate_difference(difference: Add) -> Expr:
    """Return the negation of `difference`: c − a -> a − c."""
    positive_terms = [term for term in difference.terms if not isinstance(term, Neg)]
    subtracted_terms = [term.term for term in difference.terms if isinstance(term, Neg)]
    return create_addition([*subtracted_terms, *map(Neg, positive_terms)])


def _convert_power(base: Any, exponent: Any, style: NumberStyle) -> Expr:
    base_expr = to_expr(base, style) if base.is_Add or base.is_Mul or base.is_Rational else None
    base_expr = base_expr or _convert_atom(base, style)
    if exponent == 1:
        return base_expr
    return Call("sqrt", (base_expr,)) if 2 * exponent == 1 else Pow(base_expr, to_expr(exponent))


def _convert_atom(value: Any, style: NumberStyle) -> Expr:
    if value.is_Symbol:
        return Parameter(value.name)
    if value.is_Pow:
        return to_expr(value, style)
    if call := split_call(value):
        name, arguments = call
        argument_style = "fraction" if name == "root" else style
        return Call(cast(Function, name), tuple(to_expr(a, argument_style) for a in arguments))
    raise InputError("this value has no closed form", "Give the parameters numbers.")
