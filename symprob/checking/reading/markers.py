"""Markers such as `(b)` and `2.`, which start a part or number a step."""

import re
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Literal

from msgspec import Struct

from symprob.checking.reading.lexicon import CJK
from symprob.formats.workings.document import Line
from symprob.formats.workings.mapped_text import MappedText

MARKER = re.compile(
    rf"""\s*+(?:(?:[解答]|Solution):?[ ]?)?(?:
        (?i:(?:question|part|problem|exercise|task|q\.?)[ ]?\#?(?:\d\d?\.?(?=\(?[a-h]\b))?\(?
            (?P<named>\d+(?!\.?\d)|[a-z]\b)\)?[.:)]?)
        | (?=(?i:answer|ans)[ ](?:to[ ])?(?:part[ ])?\(?\d?(?P<answer>\d\d?|[a-z])\)?[ ]?[:.=])
        | \[(?P<squared>[a-h])\]
        | (?P<circled>[①-⑨])(?![-+×÷/、①-⑨式代])
        | 第(?P<chinese>\d+|[一二三四五六七八九])小?[题问]:?
        | (?:\d[\d.]{{0,4}}[ ]?(?=\(?[a-z]))?\(?(?P<bracketed>[a-zA-H]|\d\d?|[ivx]+)\.?\)[.:]?
            (?!\s*+[+*/×·^]\s|[(*/×·^])
        | (?:\d\d?\.?(?=[a-h]))?(?P<dotted>[a-zA-H]|[ivx]+|\d\d?)(?:\.(?=[\sA-Z{CJK}])|、)
        | (?:\d\d?)?(?P<final>[a-h]|\d\d?)\.$
        | (?P<dashed>\d\d?|[a-h])[ ]-[ ](?=[A-Za-z]{{2}})
    )""",
    re.VERBOSE,
)
HEADING_MARKER = re.compile(r"\s*(?:\d+\.?(?=[a-h]))?(?P<heading>\d\d?|[a-hA-H]):?\s*$")
ROMAN_NUMERALS = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
NUMBER_ALPHABETS = ("一二三四五六七八九", "①②③④⑤⑥⑦⑧⑨")
# Within a line, a marker follows punctuation or extra spaces. A bracketed one may follow a value.
BEFORE_MARKER = re.compile(r"[;。\t]|[,\s] (?! )|(?<=[\d%.)]) (?=\(?\w+\))")


class Marker(Struct, frozen=True):
    index: int  # from 0, in its own sequence
    sequence: Literal["number", "letter", "roman"]
    shape: str  # the name of the regex group that matched, such as "bracketed"
    start: int  # in the source of the working

    @property
    def style(self) -> tuple[str, str]:
        """The key that distinguishes a working's step markers from its part markers."""
        return self.sequence, self.shape


def parse_label(label: str) -> Marker | None:
    """Return the marker for a question's `label`, such as `(c)` or `part 2`, or None."""
    text = label.strip()
    match = MARKER.fullmatch(text) or HEADING_MARKER.fullmatch(text)
    return match and _create_marker(match, 0, None)


def split_at_markers(line: Line, previous: Marker | None) -> Iterator[Marker | MappedText]:
    """Yield the markers of `line`, and the text around them."""
    content, offset = line.content, 0
    match = MARKER.match(content.text)
    if match is None and line.kind == "heading":
        match = HEADING_MARKER.match(content.text)
    if match and match.lastgroup == "final" and line.kind != "heading" and match[0][0].isdecimal():
        # Alone on its line, `1.` may also be a value with a full stop.
        yield _create_marker(match, content.offsets[0], previous)
        yield from [content] * (previous is None)
        return
    while match:
        yield content[offset : match.start()]
        previous = _create_marker(match, content.offsets[match.start()], previous)
        yield previous
        offset = match.end()
        nested = MARKER.match(content.text, offset)  # as in `2. (a)`
        if nested and nested.lastgroup == "bracketed" and not nested[0].strip()[0].isdecimal():
            match = nested
        else:
            match = _find_successor(content.text, offset, previous)
    yield content[offset:]


def _create_marker(match: re.Match[str], start: int, previous: Marker | None) -> Marker:
    assert match.lastgroup
    label = match[match.lastgroup].lower()
    shape = {"final": "dotted"}.get(match.lastgroup, match.lastgroup)
    follows_h = previous is not None and previous.sequence == "letter" and previous.index >= 7
    if label.isdecimal():
        return Marker(int(label[-9:]) - 1, "number", shape, start)
    if label in ROMAN_NUMERALS and not (follows_h and len(label) == 1):
        return Marker(ROMAN_NUMERALS.index(label), "roman", shape, start)
    if label in ascii_lowercase:
        return Marker(ascii_lowercase.index(label), "letter", shape, start)
    index = max(alphabet.find(label) for alphabet in NUMBER_ALPHABETS)
    return Marker(index, "number", shape, start)


def _find_successor(text: str, offset: int, marker: Marker) -> re.Match[str] | None:
    """Return the match for the successor of `marker` in `text` after `offset`, or None."""
    for separator in BEFORE_MARKER.finditer(text, offset):
        start = separator.end()
        if not (match := MARKER.match(text, start)):
            continue
        candidate = _create_marker(match, 0, marker)
        is_in_brackets = text.count("(", offset, start) > text.count(")", offset, start)
        is_next = (candidate.index, candidate.style) == (marker.index + 1, marker.style)
        if is_next and not is_in_brackets and re.search(r"\w", text[match.end() :]):
            return match
    return None
