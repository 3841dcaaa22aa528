"""The syntactic records that the reader extracts from a working."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from msgspec import Struct, field

from symprob.checking.reading.lexicon import Word, has_tag
from symprob.formats.workings.mapped_text import MappedText

type Role = Literal[
    "declared",  # `Answer: 0.3`
    "bare",  # mathematics alone, or `So it is 0.3`
    "labelled",  # `The chance of rain is 0.3`: the value of a subject that is not understood
    "mention",  # a number anywhere else in prose, which is never an answer
    "table",  # a cell, under the label of its row
    "displayed",  # a value that code prints
    "assigned",  # a value that code stores
]


class Side(Struct, frozen=True, eq=False):
    relation: str  # the relation that precedes this side: = ≈ ∝ < ≤ > ≥ ≠ or "or"
    content: MappedText
    unbound_name: str | None = None  # a name in `content` that is not bound to an event
    own_names: tuple[str, ...] = ()  # the student's names in `content` that are bound to events
    is_inferred: bool = False  # a name in `content` was bound by values alone

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def start(self) -> int:
        return self.content.offsets[0]

    @property
    def end(self) -> int:
        return max(self.start, self.content.offsets[-1]) + 1


class Chain(Struct, eq=False):
    """Sides joined by relations, such as `P(A) = 1/4 = 0.25`, or a single side."""

    sides: list[Side] = field(default_factory=list)
    role: Role = "bare"
    label: Sequence[Word] = ()  # the words around it in its clause
    is_hypothetical: bool = False  # after "if" or "whether", so the student does not assert it
    is_unsatisfiable: bool = False  # false under every binding of its unbound names
    verbal_side: Side | None = None  # a last side such as `3 red / 10 balls`
    operands: Sequence[Fraction] = ()  # of code: the values of the variables that it uses

    @property
    def start(self) -> int:
        return self.sides[0].start


class Sentence(Struct, frozen=True, eq=False):
    content: MappedText
    words: Sequence[Word]
    is_question: bool = False  # or a task, as copied from the exercise
    is_output: bool = False  # of a program

    @property
    def is_prose(self) -> bool:
        """Whether it states something in words, and is not only an equation."""
        is_equation = has_tag(self.words, "RELATION") and not has_tag(self.words, "RESULT", "CAUSE")
        return not self.is_question and not is_equation

    @property
    def start(self) -> int:
        return self.content.offsets[0]

    @property
    def span(self) -> tuple[int, int]:
        """The offsets of the first and the last word."""
        return self.start, self.words[-1].start if self.words else self.start


class Table(Struct, frozen=True):
    header: Sequence[MappedText]
    rows: Sequence[Sequence[MappedText]]

    @property
    def start(self) -> int:
        return next((cell.start for row in (self.header, *self.rows) for cell in row if cell), 0)
