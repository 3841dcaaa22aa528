"""Formatting of exact numbers, and of the rounded decimals that follow ≈."""

from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from enum import IntEnum
from fractions import Fraction

from symprob.algebra.values import format_integer
from symprob.core.messages import load_catalogue
from symprob.core.notation import boxes
from symprob.core.notation.boxes import Box, BreakPoint, LayoutBox, TextBox
from symprob.core.notation.style import Style
from symprob.core.terms import Expr, Number, Value
from symprob.core.terms.conversion import MAX_DECIMAL_PLACES, count_decimal_places

MAX_TYPESET_DIGITS = 40  # typeset output elides the middle of a longer number
MAX_UNBROKEN_DIGITS = 20  # of a denominator; a longer fraction may wrap at its slash
MAX_LEADING_ZEROS = 7  # a decimal with more uses scientific notation
EXACT_CONTEXT = Context(prec=MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)


class Precedence(IntEnum):
    """Operator precedence, which determines where brackets are required."""

    CONDITIONAL = 0
    SUM = 1  # and anything with a leading minus
    QUOTIENT = 2
    OPEN_ENDED = 3  # ends in a Σ, whose scope would include a following factor
    RATIO = 4  # 1/3
    PRODUCT = 5
    POWER = 6
    ATOM = 7


class WithDecimal(Expr, frozen=True):
    """An exact value, shown with its decimal after it: `18/217 ≈ 0.08295`, or `3/8 = 0.375`."""

    exact: Expr
    value: Value


def compose_decimal_suffix(term: WithDecimal, style: Style) -> tuple[Box, ...]:
    """Return the `≈ 0.08295` or `= 0.375` that follows the exact value of `term`.

    Return () if the decimal is exact, and is either already displayed or `style` prefers fractions.
    """
    approximation = round_significant(term.value, style.digits)
    is_exact = isinstance(term.value, Fraction) and Fraction(approximation) == term.value
    if is_exact:
        exact_term = term.exact
        is_decimal = (
            isinstance(exact_term, Number)
            and get_displayed_decimal_places(exact_term, style) is not None
        )
        prefers_fractions = (
            style.source_conventions.numbers == "fraction" and style.numbers == "auto"
        )
        if is_decimal or prefers_fractions or style.numbers == "fractions":
            return ()
    box = compose_decimal(approximation.copy_abs(), style)[0]
    if approximation < 0:
        box = (boxes.create_sign("−"), box)
    return boxes.create_operator("=" if is_exact else "≈"), box


def compose_number(
    term: Number, style: Style, *, is_standalone: bool = False
) -> tuple[Box, Precedence]:
    """Return the box and precedence of `term`. A percentage keeps its % only if `is_standalone`."""
    magnitude, decimal_places = abs(term.value), get_displayed_decimal_places(term, style)
    if decimal_places is None:
        numerator, denominator = (
            compose_digits(format_integer(part), style) for part in magnitude.as_integer_ratio()
        )
        is_long = magnitude.denominator > 10**MAX_UNBROKEN_DIGITS
        box = compose_ratio(numerator, denominator, is_breakable=is_long)
        precedence = Precedence.RATIO
    elif (
        term.style == "percent"
        and is_standalone
        and style.numbers == "auto"
        and decimal_places <= MAX_LEADING_ZEROS
    ):
        percentage = _to_exact_decimal(magnitude * 100, max(decimal_places - 2, 0))
        box, precedence = compose_decimal(percentage, style)
        box = (box, boxes.create_sign("%"))
    elif term.style == "percent":  # 10% is 0.1, and not 0.10
        decimal = _to_exact_decimal(magnitude, count_decimal_places(magnitude) or 0)
        box, precedence = compose_decimal(decimal, style)
    else:
        box, precedence = compose_decimal(_to_exact_decimal(magnitude, decimal_places), style)
    return ((boxes.create_sign("−"), box), Precedence.SUM) if term.value < 0 else (box, precedence)


def get_displayed_decimal_places(term: Number, style: Style) -> int | None:
    """Return the decimal places to display for `term`, or None to display a fraction."""
    if term.value.denominator == 1 and not term.decimal_places:
        return 0
    if style.numbers == "fractions":
        return 0 if term.value.denominator == 1 else None
    if (decimal_places := count_decimal_places(term.value)) is None:
        return None
    if term.style != "fraction":
        return max(decimal_places, term.decimal_places or 0)
    if (
        decimal_places > MAX_TYPESET_DIGITS
        and abs(term.value) * 10**decimal_places < 10**MAX_DECIMAL_PLACES
    ):
        return decimal_places  # 5 × 10^−5001, and not 1/2000…0
    if style.numbers == "decimals" and decimal_places <= MAX_DECIMAL_PLACES:
        return decimal_places
    return None


def compose_ratio(numerator: Box, denominator: Box, *, is_breakable: bool = False) -> Box:
    """Return a small fraction, which uses a slash when nested in another or in a sentence."""
    slash = BreakPoint(boxes.create_sign("/"), "/") if is_breakable else boxes.create_sign("/")
    return LayoutBox("ratio", (numerator, denominator), (numerator, slash, denominator))


def compose_digits(text: str, style: Style) -> Box:
    full_box = TextBox("digits", text)
    if len(text) <= MAX_TYPESET_DIGITS:
        return full_box
    template = load_catalogue(style.lang)["notation"]["digits"]
    count_label = template.format(count=len(text.replace(".", "")))
    abridged_digits = (
        TextBox("digits", text[:10]),
        boxes.create_sign("…"),
        TextBox("digits", text[-10:]),
    )
    return LayoutBox("abridged", (TextBox("words", f"({count_label})"), abridged_digits), full_box)


def compose_decimal(value: Decimal, style: Style) -> tuple[Box, Precedence]:
    """Return the box and precedence of the non-negative `value`.

    Use scientific notation if it has too many zeros.
    """
    mantissa, _, exponent = format_decimal(value).partition("e")
    if not exponent:
        return compose_digits(mantissa, style), Precedence.ATOM
    ten, power = TextBox("digits", "10"), TextBox("digits", exponent.replace("-", "−"))
    scale = LayoutBox("power", (ten, power), (ten, boxes.create_sign("^"), power))
    return (compose_digits(mantissa, style), boxes.create_sign(" × "), scale), Precedence.QUOTIENT


def format_decimal(value: Decimal) -> str:
    exponent = int(value.as_tuple().exponent)
    is_scientific = value and (value.adjusted() < -MAX_LEADING_ZEROS - 1 or exponent > 0)
    return format(value, "e" if is_scientific else "f").replace("e+", "e")


def round_significant(value: Value, significant_digits: int) -> Decimal:
    """Round the parameter-free `value` half up to `significant_digits`.

    An integer part of up to 15 digits is kept in full.
    """
    if not isinstance(value, Fraction):
        numerator = Decimal(str(value.evalf(significant_digits + 30, maxn=20_000)))
        denominator = Decimal(1)
    else:
        numerator, denominator = map(Decimal, value.as_integer_ratio())
    context = Context(significant_digits, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX)
    if significant_digits <= context.divide(numerator, denominator).adjusted() < 15:
        context.prec = context.divide(numerator, denominator).adjusted() + 1
    return context.divide(numerator, denominator)


def _to_exact_decimal(value: Fraction, decimal_places: int) -> Decimal:
    return Decimal(int(value * 10**decimal_places)).scaleb(-decimal_places, EXACT_CONTEXT)
