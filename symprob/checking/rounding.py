"""Tests of whether a typed decimal is a valid rounding of a value."""

import math
from collections.abc import Callable, Collection
from decimal import Context, Decimal
from fractions import Fraction

from symprob.core import limits, terms
from symprob.core.diagnostics import LimitError
from symprob.core.terms import Add, Div, Expr, Mul, Neg, Number, Term, Value
from symprob.core.terms.conversion import count_decimal_places

MIN_ROUNDED_DIGITS = 2  # of a valid rounding
MIN_TRUNCATED_DIGITS = 3  # of a valid truncation
NEAR_TOLERANCE = Fraction(2, 100)
MAX_ROUNDING_RATIO = Fraction(106, 100)  # between a number and a valid rounding of it
MAX_PERTURBED_NUMBERS = 30  # with more rounded numbers, a term is assumed to increase in each
ROUNDING_ERROR, TRUNCATION_ERROR = Fraction(1, 2), Fraction(999_999, 10**6)  # in last-digit units
MAX_AMBIGUOUS_NUMBERS = 4  # with more, a one-digit decimal that equals a given is that given
TEN = Fraction(10)


def approximate_value(value: Value) -> Fraction | None:
    """Return `value` as a fraction, to 50 digits if irrational, or None for a formula or ∞.

    Raise `LimitError` if its exponent exceeds the digit limit.
    """
    if isinstance(value, Fraction):
        return value
    if value.free_symbols or value.is_infinite:
        return None
    decimal_text = str(value.evalf(50, maxn=400))
    if abs(int(decimal_text.partition("e")[2] or 0)) > limits.DIGITS:
        raise LimitError(
            f"a number has more than the limit of {limits.DIGITS:,} digits", "Check its exponents."
        )
    return Fraction(decimal_text)


def extract_number(term: Expr) -> Number | None:
    """Return `term` as one signed `Number`, or None if it is not one: 83/1000 -> 0.083."""
    if isinstance(term, Neg) and isinstance(term.term, Number):
        return Number(-term.term.value, term.term.style, term.term.decimal_places)
    if isinstance(term, Div) and is_numeric_literal(term) and isinstance(term.denominator, Number):
        denominator = term.denominator.value
        decimal_places = count_decimal_places(1 / denominator) if denominator else None
        if decimal_places and denominator == 10**decimal_places:  # 83/1000 is 0.083
            return Number(terms.evaluate_expr(term), "decimal", decimal_places)
    return term if isinstance(term, Number) else None


def convert_to_percent(number: Number) -> Number:
    """Return `number` read as a percentage, with the same precision: 63 -> 63%."""
    return Number(number.value / 100, "percent", (number.decimal_places or 0) + 2)


def is_numeric_literal(term: Expr) -> bool:
    """Return whether `term` is one number or a fraction of integers, optionally negated."""
    term = term.term if isinstance(term, Neg) else term
    parts = (term.numerator, term.denominator) if isinstance(term, Div) else ()
    are_integers = [
        (number := extract_number(part)) and number.value.denominator == 1 for part in parts
    ]
    return isinstance(term, Number) or are_integers == [True, True]


def get_last_digit_unit(number: Number) -> Fraction:
    """Return the unit of the last significant digit of `number`: 0.083 -> 0.001."""
    if number.decimal_places or number.value.denominator != 1 or not number.value:
        return TEN ** -(number.decimal_places or 0)
    digits = Decimal(number.value.numerator).as_tuple().digits
    return TEN ** next(zero_count for zero_count, digit in enumerate(reversed(digits)) if digit)


def count_significant_digits(number: Number) -> int:
    significand = round(number.value / get_last_digit_unit(number))
    return Decimal(significand).adjusted() + 1 if significand else 0


def is_rounding_of(number: Number, value: Fraction, min_digits: int = MIN_ROUNDED_DIGITS) -> bool:
    """Return whether `number` is `value` truncated, or rounded to `min_digits` or more digits."""
    if not value or not number.value:
        return value == number.value
    ratio = number.value / value
    if not ratio.denominator <= 2 * ratio.numerator <= 3 * ratio.denominator:  # fast rejection
        return False
    digit_count, unit = count_significant_digits(number), get_last_digit_unit(number)
    if number.value == 1 != value and min_digits > 1:
        return False  # 1 or 100% for 0.996 asserts certainty
    # Spreadsheets and calculators drop the trailing zero of 0.50.
    if digit_count < min_digits or digit_count == 1:
        return is_equal_to_digits(number.value, value, min_digits)
    difference = (value - number.value) * (1 if value > 0 else -1)
    if abs(difference) <= unit / 2:
        return True
    return digit_count >= MIN_TRUNCATED_DIGITS and 0 <= difference < unit


def is_equal_to_digits(actual: Fraction, value: Fraction, digit_count: int) -> bool:
    """Return whether `actual` equals `value` to `digit_count` significant digits.

    The tolerance is half a unit of that digit of `value`.
    """
    if not value:
        return False
    return abs(actual - value) <= TEN ** (_compute_exponent(value) - digit_count + 1) / 2


def is_coarse_rounding_of(number: Number, value: Fraction) -> bool:
    """Return whether `number` is `value` rounded to one significant digit or truncated to two."""
    digit_count = count_significant_digits(number)
    if digit_count == MIN_ROUNDED_DIGITS:
        difference = abs(value) - abs(number.value)
        return 0 <= difference < get_last_digit_unit(number) and number.value * value > 0
    return digit_count == 1 and is_equal_to_digits(number.value, value, 1)


def is_misrounding_of(number: Number, value: Fraction) -> bool:
    """Return whether the multi-digit decimal `number` is within one last-digit unit of `value`."""
    if not number.decimal_places or count_significant_digits(number) < MIN_ROUNDED_DIGITS:
        return False
    return abs(number.value - value) <= get_last_digit_unit(number)


def is_near(actual: Fraction, value: Fraction, tolerance: Fraction = NEAR_TOLERANCE) -> bool:
    return abs(actual - value) <= tolerance * abs(value)


def is_beyond_rounding(term: Expr, value: Fraction, target: Fraction) -> bool:
    """Return True if a fast bound shows no rounding in `term` turns `value` into `target`."""
    parts = list(terms.iter_subterms(term))
    decimal_count = sum(isinstance(part, Number) and bool(part.decimal_places) for part in parts)
    if not decimal_count or not all(isinstance(part, Number | Add | Mul | Div) for part in parts):
        return not decimal_count
    max_ratio = MAX_ROUNDING_RATIO**decimal_count  # nothing is subtracted, so nothing cancels
    return not value / max_ratio <= target <= value * max_ratio


def compute_value_range(
    term: Expr, evaluate_number: Callable[[Expr], Fraction], exact_values: Collection[Fraction]
) -> tuple[Fraction, Fraction]:
    """Return the minimum and maximum of `term`, given that its decimals may be rounded.

    A decimal that equals one of `exact_values` is that value, or a rounding of another of
    them.
    """
    decimals = [p for p in terms.iter_subterms(term) if isinstance(p, Number) and p.decimal_places]
    if len(decimals) > MAX_AMBIGUOUS_NUMBERS:
        decimals = [
            n
            for n in decimals
            if n.value not in exact_values or count_significant_digits(n) >= MIN_ROUNDED_DIGITS
        ]
    ranges = {n: bounds for n in decimals if (bounds := _compute_unrounded_range(n, exact_values))}

    def evaluate_at(point: dict[Number, Fraction]) -> Fraction:
        def perturb_number(part: Term) -> Term | None:
            if isinstance(part, Number) and part.decimal_places and part in point:
                return Number(point[part])
            return None

        return evaluate_number(terms.transform_term(term, perturb_number))

    # Over so short a range the term is monotonic in each number, so its extremes are at corners.
    centre = evaluate_number(term)
    if not ranges:
        return centre, centre
    is_increasing = {
        number: len(ranges) > MAX_PERTURBED_NUMBERS
        or evaluate_at({number: number.value + high - low}) >= centre
        for number, (low, high) in ranges.items()
    }
    corners = [
        evaluate_at({n: bounds[is_increasing[n] == is_upper] for n, bounds in ranges.items()})
        for is_upper in (False, True)
    ]
    return min(centre, *corners), max(centre, *corners)


def round_to_digits(value: Fraction, digit_count: int = 4) -> Number:
    """Return `value` rounded to `digit_count` significant digits."""
    rounded = Context(prec=digit_count).divide(Decimal(value.numerator), Decimal(value.denominator))
    return Number(Fraction(rounded), "decimal")


def _compute_unrounded_range(
    number: Number, exact_values: Collection[Fraction]
) -> tuple[Fraction, Fraction] | None:
    digit_count, unit = count_significant_digits(number), get_last_digit_unit(number)
    if number.value not in exact_values:
        unit /= 1 if digit_count >= MIN_ROUNDED_DIGITS else 10
        max_error = TRUNCATION_ERROR if digit_count >= MIN_TRUNCATED_DIGITS else ROUNDING_ERROR
        return number.value - unit / 2, number.value + unit * max_error
    low, high = number.value - unit, number.value + unit
    nearby_values = (value for value in exact_values if low < value < high)
    source_values = [value for value in nearby_values if is_rounding_of(number, value)]
    return (min(source_values), max(source_values)) if len(source_values) > 1 else None


def _compute_exponent(value: Fraction) -> int:
    """Return the power of ten of the leading digit of `value`."""
    estimate = math.floor(math.log10(abs(value.numerator)) - math.log10(value.denominator))
    return next(n for n in (estimate + 1, estimate, estimate - 1) if abs(value) >= TEN**n)
