"""The names inside each P( ) of a side, such as `no disease` and `+` in `P(no disease | +)`."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from symprob.formats.workings.mapped_text import MappedText

PROBABILITY_CALL = re.compile(r"(?<![A-Za-z]{2})(?:[Pp]r?|[Pp]rob) ?[(\[{]")
BRACKET = re.compile(r"[][(){}]")
SEPARATOR = re.compile(
    r"""[][|,;∩∪⋂⋃∧∨&(){}¬~∖ᶜ]|\\(?:bar|overline)|\^\{?[cC]\b\}?|'(?!s\b)|!|(?<=[^\W\d])\s*/
    |\b(?i:and|or|given)\b|(?<=\s)[-+Uunv](?=\s+[^\s|,)])""",
    re.VERBOSE,
)
NEGATION = re.compile(
    r"(?i:(?:no|not|non|without)[\s_-]+)(?=\S)|(?:没有|沒有|[不未无無非没])(?=\w)"
)
ATTACHED_NEGATION = re.compile(r"(?:[Nn]ot?|[Nn]on)(?=[A-Z])|-\s*(?=\w)")
DECIMAL = re.compile(r"\d*\.\d+")
CAPITAL_SYMBOL = re.compile(r"[A-Z]_?\d*")
SUM_INDICES = re.compile(r"[∑Σ]_\{?([\w, ]+)")
# Alternative notations for the operators between events.
ARGUMENT_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\^\{?\((\d)\)\}?", r"\1"),  # X^(1)
        (r"(?<=\w)\^\{?([-+])\}?(?=\s*(?:$|[,|∩∪∧∨]))", r"\1"),  # T^+
        (r"_\{\s*(\w+)\s*\}", r"_\1"),
        (r"'(and|or)'", r"\1"),
        (r"\^(?!\{?\s*(?:[cC]\b|[\d'(]))", " ∧ "),
        (r"(?<=\b[A-Z])([nU])(?=[A-Z]\b)", r" \1 "),  # AnB
        (r'["“”]', " "),
    ]
]


class Occurrence(NamedTuple):
    start: int
    end: int
    text: str  # without its negation
    is_negated: bool = False

    @property
    def key(self) -> str:
        return normalize_name(self.text)


def normalize_name(text: str) -> str:
    """Return the key that `No Rain`, `no_rain` and `NoRain` share."""
    return re.sub(r"[\s_]", "", text).casefold()


def normalize_arguments(side: MappedText) -> MappedText:
    """Return `side` with the operators inside each P( ) rewritten in the problem language."""
    parts, offset = [], 0
    for start, end in _find_arguments(side.text):
        argument = side[start:end]
        for pattern, replacement in ARGUMENT_REWRITES:
            argument = argument.substitute(pattern, replacement)
        parts += [side[offset:start], argument]
        offset = end
    return MappedText.concatenate_parts([*parts, side[offset:]])


def find_occurrences(side: str) -> Iterator[Occurrence]:
    """Yield each name between the operators of a P( ) in `side`, except the index of a sum."""
    index_lists = SUM_INDICES.findall(side)
    indices = {name for index_list in index_lists for name in re.findall(r"\w+", index_list)}
    for start, end in _find_arguments(side):
        separator_spans = [match.span() for match in SEPARATOR.finditer(side, start, end)]
        for separator_start, separator_end in [*separator_spans, (end, end)]:
            text = side[start:separator_start].strip()
            if text and text not in indices and not DECIMAL.fullmatch(text):
                name_start = side.index(text, start)
                yield Occurrence(name_start, name_start + len(text), text)
            start = separator_end


def decompose_name(occurrence: Occurrence, is_name: Callable[[str], bool]) -> list[Occurrence]:
    """Split `occurrence`: `no rain` -> negated `rain`, `AB` -> `A`, `B` if each `is_name`."""
    text = occurrence.text
    if prefix := NEGATION.match(text):
        return [occurrence._replace(text=text[prefix.end() :], is_negated=True)]
    if (prefix := ATTACHED_NEGATION.match(text)) and is_name(text[prefix.end() :]):
        return [occurrence._replace(text=text[prefix.end() :], is_negated=True)]
    symbols = list(CAPITAL_SYMBOL.finditer(text))
    is_concatenation = len(symbols) > 1 and "".join(symbol[0] for symbol in symbols) == text
    if is_concatenation and all(is_name(symbol[0]) for symbol in symbols):
        start = occurrence.start
        return [Occurrence(start + m.start(), start + m.end(), m[0]) for m in symbols]
    return [occurrence]


def _find_arguments(side: str) -> Iterator[tuple[int, int]]:
    """Yield the span between the brackets of each P( ) in `side`, until one is unclosed."""
    offset = 0
    while call := PROBABILITY_CALL.search(side, offset):
        depth = 1
        for bracket in BRACKET.finditer(side, call.end()):
            depth += 1 if bracket[0] in "([{" else -1
            if not depth:
                yield call.end(), bracket.start()
                offset = bracket.end()
                break
        else:
            return
