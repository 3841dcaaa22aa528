"""Aggregate statistics, and their recognition by a row's label and values."""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from fractions import Fraction

from symprob.learning import cells

type Statistic = Callable[[Sequence[float]], float]

STATISTICS: dict[str, Statistic] = {
    rf"{cells.TOTAL_LABEL.pattern}|{cells.MARGIN_LABEL.pattern}|全部": sum,
    r"averages?|avg|means?|平均[值分数]?|均值": statistics.fmean,
    r"median|中位数": statistics.median,
    r"max(imum)?|highest|最[大高][值分]?": max,
    r"min(imum)?|lowest|最[小低][值分]?": min,
    r"sd|std|stde?v|deviation|标准差": statistics.stdev,
    r"variance|方差": statistics.variance,
    r"count|计数": len,
}
"""The function that each word names. "Overall average" names two."""
_PATTERNS = {re.compile(words): statistic for words, statistic in STATISTICS.items()}
_WORD = re.compile(r"[pP]\(\w+\)|[^\W\d_]+")
_ANY_PATTERN = re.compile("|".join(STATISTICS))


def split_label(label: str) -> list[str]:
    """Return the words of `label` in lower case, without punctuation or digits."""
    return [cells.get_key(word) for word in _WORD.findall(label)]


def get_named_statistics(label: str) -> list[Statistic]:
    """Return the statistics that the words of `label` name: `Total:` gives `[sum]`."""
    if not _ANY_PATTERN.search(cells.get_key(label)):
        return []
    return [
        statistic
        for word in split_label(label)
        for pattern, statistic in _PATTERNS.items()
        if pattern.fullmatch(word)
    ]


def is_aggregate(text: str, candidates: Sequence[Statistic], texts: Sequence[str]) -> bool:
    """Return whether `text`, to its own decimal places, is one of `candidates` of `texts`."""
    numbers = {cell: parse_number(cell) for cell in {text, *texts}}
    # Floats suffice for evidence, and are much faster over many records.
    floats = {cell: float(n) for cell, n in numbers.items() if n is not None and abs(n) < 2**53}
    values = [floats[cell] for cell in texts if cell in floats]
    if text not in floats or sum(map(bool, values)) < 2:
        return False
    tolerance = float(get_rounding_error(text))
    return any(
        math.isclose(floats[text], statistic(values), abs_tol=tolerance) for statistic in candidates
    )


def get_rounding_error(text: str) -> Fraction:
    """Return half a unit in the last decimal place of `text`, or 0 if it has no decimals."""
    decimals = re.search(r"[.,](\d+)\s*(%?)\s*$", text)
    if not decimals:
        return Fraction()
    return Fraction(1, 2 * 10 ** (len(decimals[1]) + 2 * len(decimals[2])))


def parse_number(text: str) -> Fraction | None:
    """Return the value of a cell with either decimal mark, or None if it is not a number."""
    value = cells.parse_quantity(text)
    return cells.parse_quantity(text, ",") if value is None else value
