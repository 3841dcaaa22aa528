"""The base class for an author's source file, and the placeholders in it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from symprob.core.diagnostics import InputError, SourceLocation
from symprob.core.notation import Style
from symprob.core.terms import Expr
from symprob.documents.authoring.operands import ValueContext
from symprob.documents.outline import Content

LINE_END_PATTERN = re.compile(r"\r\n?|\n")
type Edit = tuple[int, int, str]
"""The start offset, the end offset and the replacement text."""


class Placeholder(Struct, frozen=True):
    start: int
    end: int
    kind: str  # "problem" if `argument` is the source text of a problem
    options: str
    argument: str
    argument_offset: int
    formula_span: tuple[int, int] | None = None  # offsets of the enclosing formula


class SourceDocument(ABC):
    def __init__(self, text: str, path: Path, stem: str) -> None:
        self.source, self.path, self.stem = text, path, stem
        self.text = re.sub(r"\r(?!\n)", "\n", text)  # for scanning: same offsets, no lone CR
        self.pictures: dict[str, str] = {}
        self.notes: list[str] = []

    @abstractmethod
    def iter_placeholders(self) -> Iterator[Placeholder]:
        """Yield the placeholders in source order, skipping those in comments and code."""

    @abstractmethod
    def render_display(self, content: Content, style: Style, placeholder: Placeholder) -> str: ...

    @abstractmethod
    def render_inline_value(
        self, value: Expr, style: Style, placeholder: Placeholder, context: ValueContext
    ) -> str: ...

    def apply_edits(self, edits: Sequence[Edit]) -> str:
        newline = match[0] if (match := LINE_END_PATTERN.search(self.source)) else "\n"
        parts, offset = [], 0
        for start, end, replacement in sorted(edits):
            parts += [self.source[offset:start], replacement.replace("\n", newline)]
            offset = end
        return "".join([*parts, self.source[offset:]])

    def get_line_prefix(self, offset: int) -> str:
        """Return the text from the start of the line up to `offset`."""
        return self.text[max(self.text.rfind(end, 0, offset) for end in "\r\n") + 1 : offset]

    def get_location(self, offset: int, length: int = 1) -> SourceLocation:
        before = self.get_line_prefix(offset)
        after = LINE_END_PATTERN.split(self.text[offset:], maxsplit=1)[0]
        line_number = len(LINE_END_PATTERN.findall(self.text, 0, offset)) + 1
        return SourceLocation(
            str(self.path), line_number, len(before) + 1, min(length, len(after)), before + after
        )

    def create_error(self, offset: int, message: str, hint: str) -> InputError:
        return InputError(message, hint, self.get_location(offset))
