"""Format-independent content blocks for solutions, feedback and problem statements."""

from typing import Literal

from msgspec import Struct

from symprob.core.messages import DisplayTable, MessageArgument
from symprob.core.terms import Term

type TextRole = Literal["plain", "answer", "note", "good", "bad"]


class Heading(Struct, frozen=True):
    text: MessageArgument


class Sentence(Struct, frozen=True):
    text: MessageArgument
    role: TextRole = "plain"
    depth: int = 0  # nesting depth; greater than 0 inside a subderivation


class Row(Struct, frozen=True):
    """A displayed equation line. A `Relation` is aligned on its first operator."""

    claim: Term
    reason: MessageArgument | None = None
    depth: int = 0
    is_continuation: bool = False  # the left side equals the previous row's, and is omitted
    is_answer: bool = False


class Equations(Struct, frozen=True):
    rows: tuple[Row, ...]


class Quote(Struct, frozen=True):
    """A verbatim input line with an optional highlighted span."""

    text: str
    highlight_span: tuple[int, int] | None = None
    role: TextRole = "plain"
    line_number: int | None = None  # 1-based
    note: MessageArgument | None = None  # short annotation displayed beside the line

    @property
    def segments(self) -> tuple[str, str, str]:
        """The text before, inside and after `highlight_span`."""
        start, end = self.highlight_span or (0, 0)
        return self.text[:start], self.text[start:end], self.text[end:]


type Block = Heading | Sentence | Equations | DisplayTable | Quote
