"""Numeric literals, parsed exactly and with their style and precision preserved."""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from symprob.algebra.values import format_integer
from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.terms import Number
from symprob.core.terms.conversion import count_decimal_places
from symprob.syntax.tree import Node, Tokens

_NUMERAL_PATTERN = re.compile(r"(-?\d*)(?:[.,]|\{,\})?(\d*)(?:[eE]([-+]?\d+))?[ \\,]*([%‰]?)")
_DECIMAL_SHIFT = {"": 0, "%": 2, "‰": 3}
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


@lru_cache(maxsize=1024)
def parse_numeral(text: str) -> Number:
    if not (match := _NUMERAL_PATTERN.fullmatch(re.sub("per ?cent", "%", text))):  # ½
        return Number(Fraction(unicodedata.normalize("NFKC", text).replace("⁄", "/")))
    integer_digits, fraction_digits, exponent, unit = match.groups("0")
    if len(integer_digits + fraction_digits) > limits.DIGITS:
        raise _create_digit_limit_error()
    significand = Fraction(Decimal(integer_digits + fraction_digits))
    shift = Fraction(Decimal(exponent[:20])) - len(fraction_digits) - _DECIMAL_SHIFT[unit]
    return scale_number(Number(significand, "percent" if unit == "%" else "decimal", 0), shift)


def scale_number(number: Number, exponent: Fraction) -> Number:
    """Return `number` × 10^`exponent`, with the same number of significant digits."""
    if abs(exponent) > limits.DIGITS:
        raise _create_digit_limit_error()
    decimal_count = max(0, (number.decimal_places or 0) - int(exponent))
    return Number(number.value * Fraction(10) ** int(exponent), number.style, decimal_count)


def format_number_label(value: Fraction) -> str:
    """Format `value` as a state label: an integer, a terminating decimal or a fraction."""
    if value.denominator == 1:
        return format_integer(value.numerator)
    decimal_count = count_decimal_places(value)
    if decimal_count is None:
        return f"{format_integer(value.numerator)}/{format_integer(value.denominator)}"
    digits = format_integer(abs(int(value * 10**decimal_count))).rjust(decimal_count + 1, "0")
    return "-" * (value < 0) + f"{digits[:-decimal_count]}.{digits[-decimal_count:]}"


def merge_comma_numerals(tokens: Tokens) -> Tokens:
    """Return `tokens` with digits around an unspaced comma, as in 0,25, merged into one token."""
    merged: list[Node] = []
    for node in tokens:
        may_continue_numeral = node.type == "NUMBER" and len(merged) > 1
        if may_continue_numeral and _is_comma_in_numeral(merged[-2], merged[-1], node):
            previous = merged[-2]
            merged[-2:] = [Node("NUMBER", f"{previous.text},{node.text}", previous.start, node.end)]
        else:
            merged.append(node)
    return merged


def get_list_tokens(group: Node) -> Tokens:
    """Return the contents of `group`. With semicolons, as in [0,2; 0,8], commas are decimal."""
    has_semicolons = any(node.text == ";" for node in group.contents)
    return merge_comma_numerals(group.contents) if has_semicolons else group.contents


def list_comma_readings(text: str) -> list[str]:
    """Return the valid readings of `text`, with commas as decimal or thousands separators."""
    decimal = [text.replace(",", ".")] * (text.count(",") == 1 and "." not in text)
    return decimal + [text.replace(",", "")] * bool(_THOUSANDS.fullmatch(text))


def _is_comma_in_numeral(before: Node, comma: Node, after: Node) -> bool:
    is_adjacent = before.end == comma.start and comma.end == after.start
    are_digits = before.text.replace(",", "").isdecimal() and after.text[0].isdecimal()
    return comma.type == "COMMA" and before.type == "NUMBER" and is_adjacent and are_digits


def _create_digit_limit_error() -> LimitError:
    return LimitError(
        f"this number is too large or too small: the limit is {limits.DIGITS:,} digits",
        "Check its digits and its exponent.",
    )
