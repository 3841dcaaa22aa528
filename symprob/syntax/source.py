"""Source text in raw and normalized form, with identical character offsets."""

import re
import unicodedata
from bisect import bisect_right
from functools import cached_property
from pathlib import Path

from symprob.core.diagnostics import InputError, SourceLocation
from symprob.syntax.tree import Tokens

_HOMOGLYPHS = {
    "-": "−–—‐‑‒﹣",
    "'": "’´`ʼ",
    ",": "、﹐",
    ".": "。",
    "[": "【",
    "]": "】",
    "⟨": "〈〈",
    "⟩": "〉〉",
    "¬": "￢",
    "~": "〜",
    "|": "丨",
    "μ": "µ",
    "P": "ℙ",
    "h": "ℎ",
    " ": "\ufeff\u200b\u200e\u200f\u2060\u2061\u2062\u00ad\x1a",
}
# Only these Unicode blocks are normalized, because full NFKC would convert 0.5² to 0.52.
_FULL_WIDTH, _MATH_ALPHANUMERICS = range(0xFF01, 0xFF5F), range(0x1D400, 0x1D800)
NORMALIZATION_TABLE = {
    **{
        code: unicodedata.normalize("NFKC", chr(code))
        for code in (*_FULL_WIDTH, *_MATH_ALPHANUMERICS)
    },
    **{ord(glyph): target for target, glyphs in _HOMOGLYPHS.items() for glyph in glyphs},
}
_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
_INDEX_AFTER_BAR = re.compile(r"(\\(?:bar|overline) ?\{\w+)\}(_[^\W_]|_\{[^{}\n]*\})")
_CHOOSE = re.compile(r"\{([^{}\n]*)\\choose ([^{}\n]*)\}")


class Source:
    def __init__(self, text: str, name: str, directory: Path | None = None) -> None:
        self.name = name
        self.directory = directory  # base directory of `include` and `data` paths
        self.raw_text = _LINE_END.sub("\n", text.removeprefix("\ufeff"))
        # Length-preserving rewrites: \bar{A}_1 -> \bar{A_1}, {n \choose k} -> \binom{n }{k}.
        normalized = _INDEX_AFTER_BAR.sub(r"\1\2}", self.raw_text.translate(NORMALIZATION_TABLE))
        self.normalized_text = _CHOOSE.sub(r"\\binom{\1}{\2}", normalized)

    @cached_property
    def _lines(self) -> list[str]:
        return self.raw_text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.raw_text))]

    def get_text(self, tokens: Tokens) -> str:
        return self.raw_text[tokens[0].start : tokens[-1].end]

    def get_location(self, tokens: Tokens) -> SourceLocation:
        start = tokens[0].start
        line = bisect_right(self._line_starts, start) - 1
        column = start - self._line_starts[line]
        length = min(tokens[-1].end - start, len(self._lines[line]) - column)
        return SourceLocation(self.name, line + 1, column + 1, max(length, 1), self._lines[line])

    def quote_tokens(self, tokens: Tokens) -> str:
        """Return the text of `tokens`, abbreviated to at most 60 characters for a message."""
        text = " ".join(self.get_text(tokens).split())
        return text if len(text) <= 60 else f"{text[:40]}…{text[-15:]}"

    def create_error(self, tokens: Tokens, message: str, hint: str) -> InputError:
        return InputError(message, hint, self.get_location(tokens))
