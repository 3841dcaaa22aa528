"""User-facing errors, each with a source location, a message and a hint."""

import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace


class SourceLocation(Struct, frozen=True):
    """A span within one line of input. `line` and `column` are 1-based."""

    file: str
    line: int | None = None
    column: int | None = None
    length: int = 1
    source: str = ""  # the full source line

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)

    def format_excerpt(self, context_length: int = 60) -> tuple[str, str]:
        """Return the source line, cut to `context_length` on each side, and a caret line."""
        start = (self.column or 1) - 1
        line = "".join(c if c.isprintable() else " " for c in self.source[: start + context_length])
        is_truncated = start > context_length
        prefix = "…" + line[start - context_length : start] if is_truncated else line[:start]
        carets = "^" * max(1, get_display_width(line[start : start + self.length]))
        return prefix + line[start:], " " * get_display_width(prefix) + carets


class Diagnostic(Struct, frozen=True):
    message: str
    hint: str | None = None
    place: SourceLocation | None = None
    # The alternatives of an ambiguity error: replacement text for `place`, or else descriptions.
    readings: tuple[str, ...] = ()

    def __str__(self) -> str:
        location = self.place
        lines = [f"{location}: error: {self.message}" if location else f"error: {self.message}"]
        if location and location.source:
            line, carets = location.format_excerpt()
            line_number = str(location.line or "")
            lines += [f"  {line_number} | {line}", f"  {' ' * len(line_number)} | {carets}"]
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(lines)


class Error(Exception):
    """One or more independent diagnostics. `message`, `hint` and `place` describe the first."""

    def __init__(
        self,
        message: str,
        hint: str | None = None,
        place: SourceLocation | None = None,
        readings: Iterable[str] = (),
    ) -> None:
        super().__init__(message)
        diagnostic = Diagnostic(message, hint, place, tuple(readings))
        self.diagnostics: tuple[Diagnostic, ...] = (diagnostic,)

    @classmethod
    def from_diagnostics(cls, diagnostics: Iterable[Diagnostic]) -> Self:
        error = cls.__new__(cls)
        error.diagnostics = tuple(diagnostics)
        return error

    def set_default_location(self, location: SourceLocation | None) -> Self:
        """Set `location` on each diagnostic that has none, and return this error."""
        self.diagnostics = tuple(replace(d, place=d.place or location) for d in self.diagnostics)
        return self

    @property
    def message(self) -> str:
        return self.diagnostics[0].message

    @property
    def hint(self) -> str | None:
        return self.diagnostics[0].hint

    @property
    def place(self) -> SourceLocation | None:
        return self.diagnostics[0].place

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_diagnostics, (self.diagnostics,), self.__dict__


class InputError(Error):
    """Input that cannot be parsed or is semantically invalid."""


class Contradiction(InputError):
    """Facts that no distribution satisfies."""


class LimitError(Error):
    """Input size or resource usage that exceeds a configured limit."""


class Undefined(Error):
    """A quantity with no value: its condition has probability 0, or it divides by 0."""


def suggest_name(name: str, candidates: Iterable[str]) -> str | None:
    """Return the closest match for `name` in `candidates`, ignoring case, or None."""
    by_casefold = {candidate.casefold(): candidate for candidate in candidates}
    matches = get_close_matches(name.casefold(), by_casefold, n=1)
    return by_casefold[matches[0]] if matches else None


def get_display_width(text: str) -> int:
    """Return the number of terminal columns that `text` occupies."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in text
    )
