"""The format-independent box tree of a formula: text, brackets and break points."""

from collections.abc import Iterable
from typing import Literal, Protocol

from msgspec import Struct


class TextBox(Struct, frozen=True):
    kind: Literal[
        "sign",  # an operator or punctuation, including its spacing in plain text
        "tall",  # a bracket around a fraction or a Σ
        "digits",
        "function",
        "name",  # a user-defined identifier, in italics
        "words",  # user or catalogue text, upright
    ]
    text: str


class BreakPoint(Struct, frozen=True):
    """A separator at which a line may end.

    At a line break it is dropped, and the next line starts with `continuation_prefix`.
    """

    separator: TextBox
    continuation_prefix: str = ""


class LayoutBox(Struct, frozen=True):
    """A two-dimensional layout of `parts`, with its single-line equivalent in `linear`."""

    shape: Literal[
        "fraction", "ratio", "power", "subscript", "bar", "overline", "sqrt", "binomial", "abs",
        "limits", "abridged", "bare",
    ]  # fmt: skip
    parts: tuple[Box, ...]
    linear: Box


type Box = TextBox | BreakPoint | LayoutBox | tuple[Box, ...]
"""A tuple is a row. The more deeply a `BreakPoint` is nested, the lower its priority."""


class Renderer(Protocol):
    @property
    def supports_layout(self) -> bool:
        """Whether a `LayoutBox` is typeset. If False, its `linear` form is used."""

    def render_box(self, box: Box) -> str: ...

    def measure_width(self, box: Box) -> float:
        """Return the width of `box` in terminal columns, or in widths of a typeset digit."""


def create_sign(text: str) -> TextBox:
    return TextBox("sign", text)


def create_operator(text: str) -> BreakPoint:
    return BreakPoint(create_sign(f" {text} "), f"{text} ")


def create_keyword(text: str) -> BreakPoint:
    return BreakPoint(TextBox("words", f" {text} "), f"{text} ")


def create_alternative(typeset_box: Box, linear_box: Box) -> LayoutBox:
    """Return a box that is `typeset_box` in typeset output and `linear_box` in plain text."""
    return LayoutBox("bare", (typeset_box,), linear_box)


SPACE = BreakPoint(create_sign(" "))
COMMA = (create_sign(","), SPACE)


def join_boxes(separator: Box, items: Iterable[Box]) -> Box:
    separator_parts = separator if isinstance(separator, tuple) else (separator,)
    parts = tuple(part for item in items for part in (*separator_parts, item))
    return parts[len(separator_parts) :]


def add_brackets(inner: Box, delimiters: str = "()") -> Box:
    if is_tall(inner):
        return (TextBox("tall", delimiters[0]), inner, TextBox("tall", delimiters[1]))
    return (create_sign(delimiters[0]), inner, create_sign(delimiters[1]))


def is_tall(box: Box) -> bool:
    if isinstance(box, LayoutBox):
        return box.shape in ("fraction", "ratio", "binomial", "limits") or is_tall(box.parts[0])
    return isinstance(box, tuple) and any(map(is_tall, box))
