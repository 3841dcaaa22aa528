"""Parsing of cell text as a label, a number, a bag of words or a missing value."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from decimal import Decimal
from fractions import Fraction

from symprob.core.terms import FALSE, TRUE
from symprob.core.terms.conversion import count_decimal_places
from symprob.formats.workbooks import ERROR_VALUE

MISSING_VALUE_MARKERS = {"na", "n/a", "nan", "null", "?", "-"}  # missing, in a column of numbers
TOTAL_LABEL = re.compile(r"(grand|row|column|col|sub)?totals?|sum|σ|[合总小]计|总[和数]")
MARGIN_LABEL = re.compile(r"all|overall|margin(al)?|p\(\w+\)")  # which may also be a state
EVENT_STATES = dict.fromkeys(("true", "t", "yes", "y", "1", "是"), TRUE) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "否"), FALSE
)

_NUMBER_PATTERNS = {
    point: re.compile(
        rf"[+-]?(?:(?:\d{{1,300}}|[1-9]\d{{0,2}}(?:[{group}']\d{{3}}){{1,99}})"
        rf"(?:\{point}\d{{0,300}})?|\{point}\d{{1,300}})(?:e[+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for point, group in (".,", ",.")
}


def normalize_label(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def get_key(text: str) -> str:
    """Return a comparison key for `text` that ignores spaces, case and full-width forms."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("−", "-").replace("\u200b", "")
        text = "".join(chr(ord(c) - 0xFEE0) if "！" <= c <= "～" else c for c in text)
    return "".join(text.split()).casefold()


def get_state_key(text: str) -> str:
    """Return `get_key(text)` without a full stop that follows a final letter."""
    key = get_key(text)
    return key[:-1] if key.endswith((".", "。")) and key[-2:-1].isalpha() else key


def is_blank(text: str) -> bool:
    return not get_key(text) or bool(ERROR_VALUE.fullmatch(text.strip()))


def parse_decimal(text: str, decimal_separator: str = ".") -> Fraction | None:
    """Return the value of `text`, or None if it is not a decimal number.

    `decimal_separator` is "." or ","; the other one may separate thousands.
    """
    if not _NUMBER_PATTERNS[decimal_separator].fullmatch(key := get_key(text)):
        return None
    label = normalize_label(text)
    if " " in label and not re.fullmatch(r"\D*\d{1,3}( \d{3})+\S*", label):
        return None  # `1 2` is not twelve
    group_separator = "," if decimal_separator == "." else "."
    return Fraction(Decimal(key.replace(group_separator, "").replace("'", "").replace(",", ".")))


def parse_quantity(text: str, decimal_separator: str = ".") -> Fraction | None:
    """Return the value of `text` as a decimal, a percentage or a fraction, or None."""
    numerator, slash, denominator = text.partition("/")
    if slash:
        divisor = parse_decimal(denominator, decimal_separator)
    else:
        numerator = text.rstrip().removesuffix("%")
        divisor = Fraction(1 if numerator == text.rstrip() else 100)
    value = parse_decimal(numerator, decimal_separator)
    return value / divisor if value is not None and divisor else None


def is_total(text: str, *, include_margin_labels: bool = False) -> bool:
    key = get_key(text)
    # Strip the punctuation of `Total:`, `**Total**` and `Total (n)`.
    if TOTAL_LABEL.fullmatch(re.sub(r"[:.*_]|\([n%][^()]*\)$", "", key)):
        return True
    return include_margin_labels and bool(MARGIN_LABEL.fullmatch(key.rstrip(":")))


def list_numeric_interpretations(
    texts: Collection[str], separator: str
) -> list[Mapping[str, Fraction]]:
    """Return the distinct ways to parse all `texts` as numbers: zero, one or two mappings."""
    # A semicolon-separated file suggests a locale in which 1.200 means 1200.
    may_use_decimal_comma = separator == ";" or any("," in text for text in texts)
    interpretations: list[Mapping[str, Fraction]] = []
    for decimal_separator in ".," if may_use_decimal_comma else ".":
        values = {}
        for text in texts:
            if (value := parse_quantity(text, decimal_separator)) is None:
                break
            values[text] = value
        if len(values) == len(texts) and values not in interpretations:
            interpretations.append(values)
    return interpretations


def format_number(value: Fraction) -> str:
    """Return the shortest decimal form of `value`, which must be a terminating decimal."""
    decimal_places = count_decimal_places(value) or 0
    return format(Decimal(f"{value * 10**decimal_places}e-{decimal_places}"), "f")


def split_words(text: str) -> list[str]:
    """Return the lowercase words of `text`, split at punctuation other than `-` and `'`."""
    words = []
    for chunk in normalize_label(text).casefold().replace("’", "'").split():
        if chunk.isalnum():
            words.append(chunk)
            continue
        characters = (c if c in "'-" or unicodedata.category(c)[0] != "P" else " " for c in chunk)
        words += [word for part in "".join(characters).split() if (word := part.strip("'-"))]
    return words
