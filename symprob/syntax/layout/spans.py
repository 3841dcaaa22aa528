"""Dots whose end is a letter, as in `X1, ..., Xn` or `X_1, ..., X_{i-1}`, as one name token."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from symprob.syntax.tree import Node

INDEX = r"\d+|[a-z](?:[-+]\d+)?"
INDEXED_NAME = re.compile(rf"([^\W\d_]+?)(?:_?(\d+)|_({INDEX})|_\{{({INDEX})\}}|\[({INDEX})\])")
SPAN_NAME = re.compile(rf"(\w+)⟨({INDEX})([,∪∩→])({INDEX})⟩")
OPERATOR_SIGNS = {"COMMA": ",", "OR": "∪", "AND": "∩", "ARROW": "→"}
MAX_ITEM_TOKENS = 6  # X _{ i - 1 }


class Span(NamedTuple):
    stem: str
    low: str
    operator: str  # a value of `OPERATOR_SIGNS`
    high: str

    def format_name(self) -> str:
        return f"{self.stem}⟨{self.low}{self.operator}{self.high}⟩"


def parse_span(name: str) -> Span | None:
    return Span(*match.groups()) if "⟨" in name and (match := SPAN_NAME.fullmatch(name)) else None


def split_index(name: str) -> tuple[str, str] | None:
    """Return the stem and the index of `name`: X_{i-1} -> (X, i-1)."""
    match = INDEXED_NAME.fullmatch(unicodedata.normalize("NFKC", name))
    return (match[1], match[match.lastindex or 0]) if match else None


def collapse_span(before: Sequence[Node], after: Sequence[Node]) -> tuple[Node, int, int] | None:
    """Return the token for dots between `before` and `after`, and how many of each it replaces."""
    if not after or (operator := OPERATOR_SIGNS.get(after[0].type)) is None:
        return None
    if operator == "→" and after[0].text[0] in "<←":
        return None
    stem, low, before_count = "", "", 0
    while item := _find_last_item(before[: len(before) - before_count], after[0].type):
        (item_stem, index), count = item
        is_previous = item_stem == stem and index.isdecimal() and str(int(index) + 1) == low
        if stem and not is_previous:
            break
        stem, low, before_count = item_stem, index, before_count + count
    for count in range(MAX_ITEM_TOKENS, 0, -1) if stem else ():
        text = unicodedata.normalize("NFKC", "".join(token.text for token in after[1 : count + 1]))
        last = (stem, text[-1]) if re.fullmatch(rf"{stem}[a-z]", text) else split_index(text)
        if last and last[0] == stem and count < len(after) and not (low + last[1]).isdecimal():
            name = Span(stem, low, operator, last[1]).format_name()
            return (
                Node("NAME", name, before[-before_count].start, after[count].end),
                before_count,
                count + 1,
            )
    return None


def _find_last_item(
    tokens: Sequence[Node], operator_type: str
) -> tuple[tuple[str, str], int] | None:
    """Return the indexed name before the operator that ends `tokens`, and the tokens of both."""
    for count in (
        range(2, MAX_ITEM_TOKENS + 2) if tokens and tokens[-1].type == operator_type else ()
    ):
        if count <= len(tokens) and (
            item := split_index("".join(t.text for t in tokens[-count:-1]))
        ):
            return item, count
    return None


class Template(NamedTuple):
    """The items of a list that ends at a letter. `stems` has the stem of each token that varies."""

    tokens: Sequence[Node]
    stems: Mapping[int, str]
    low: str
    high: str

    def format_item(self, format_name: Callable[[str], str]) -> list[Node]:
        return [
            Node("NAME", format_name(self.stems[index]), token.start, token.end)
            if index in self.stems
            else token
            for index, token in enumerate(self.tokens)
        ]

    def create_spans(self) -> list[Node]:
        """Return one item with spans: X1: p1, ..., Xn: pn -> X1, ..., Xn: p1, ..., pn."""
        return self.format_item(lambda stem: Span(stem, self.low, ",", self.high).format_name())

    def create_series(self, sign: str) -> list[Node]:
        """Return the tokens of the Σ or Π `sign` over the items, in brackets."""
        used_letters = {token.text[-1] for token in self.tokens} | {self.high}
        letter = next((letter for letter in "ijkl" if letter not in used_letters), "m")
        header = [
            *(("OPEN", "("), ("SUM", f"{sign}_"), ("OPEN", "{"), ("NAME", letter), ("EQ", "=")),
            *(("NUMBER", self.low), ("CLOSE", "}"), ("CARET", "^"), ("OPEN", "{")),
            *(("NAME", self.high), ("CLOSE", "}"), ("OPEN", "(")),
        ]
        start, end = self.tokens[0].start, self.tokens[-1].end
        return [
            *(Node(kind, text, start, end) for kind, text in header),
            *self.format_item(lambda stem: f"{stem}_{letter}"),
            *[Node("CLOSE", ")", end, end)] * 2,
        ]


def find_template(first: Sequence[Node], last: Sequence[Node]) -> Template | None:
    """Return the template if `last` is `first` with one letter for one integer index."""
    stems, bounds = {}, set()
    for index, (token, last_token) in enumerate(zip(first, last, strict=False)):
        if token.text != last_token.text:
            stem, low = split_index(token.text) or ("", "")
            high = re.fullmatch(rf"{stem}_?([a-z])", unicodedata.normalize("NFKC", last_token.text))
            if not low.isdecimal() or high is None:
                return None
            stems[index] = stem
            bounds.add((low, high[1]))
    is_valid = len(first) == len(last) and len(bounds) == 1
    return Template(first, stems, *bounds.pop()) if is_valid else None
