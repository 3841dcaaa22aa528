"""Text whose characters keep their offsets in the source through slicing and substitution."""

import re
from collections.abc import Callable, Iterable
from itertools import chain

from msgspec import Struct

type Replacement = str | Callable[[re.Match[str]], str | MappedText]


class MappedText(Struct, frozen=True):
    text: str = ""
    offsets: tuple[int, ...] = ()  # one for each character of `text`

    @classmethod
    def from_source(cls, text: str, start: int = 0) -> MappedText:
        """Return `text` mapped to consecutive source offsets from `start`."""
        return cls(text, tuple(range(start, start + len(text))))

    @classmethod
    def from_span(cls, text: str, first_offset: int, last_offset: int) -> MappedText:
        """Return generated `text` mapped to the span from `first_offset` to `last_offset`."""
        offsets = (*[first_offset] * (len(text) - 1), last_offset)
        return cls(text, offsets) if text else cls()

    @classmethod
    def concatenate_parts(cls, parts: Iterable[MappedText]) -> MappedText:
        parts = list(parts)
        offsets = chain.from_iterable(part.offsets for part in parts)
        return cls("".join(part.text for part in parts), tuple(offsets))

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, indices: slice) -> MappedText:
        return MappedText(self.text[indices], self.offsets[indices])

    def __add__(self, other: MappedText | str) -> MappedText:
        """Append `other`. A plain string takes the last offset of this text."""
        if isinstance(other, str):
            return MappedText(self.text + other, self.offsets + self.offsets[-1:] * len(other))
        return MappedText(self.text + other.text, self.offsets + other.offsets)

    def __radd__(self, other: str) -> MappedText:
        return MappedText(other + self.text, self.offsets[:1] * len(other) + self.offsets)

    @property
    def start(self) -> int:
        return min(self.offsets)

    @property
    def end(self) -> int:
        return max(self.offsets) + 1

    def replace_text(self, text: str) -> MappedText:
        """Return `text`, mapped to the span of this non-empty text."""
        return MappedText.from_span(text, self.offsets[0], self.offsets[-1])

    def strip(self, characters: str | None = None) -> MappedText:
        start = len(self.text) - len(self.text.lstrip(characters))
        return self[start : len(self.text.rstrip(characters))]

    def split(self, separator: re.Pattern[str]) -> list[MappedText]:
        parts, start = [], 0
        for match in separator.finditer(self.text):
            parts.append(self[start : match.start()])
            start = match.end()
        return [*parts, self[start:]]

    def substitute(self, pattern: re.Pattern[str], replacement: Replacement) -> MappedText:
        """Apply `re.sub`. `pattern` must not match the empty string."""
        parts, start = [], 0
        for match in pattern.finditer(self.text):
            new_text = (
                match.expand(replacement) if isinstance(replacement, str) else replacement(match)
            )
            if new_text != match[0]:
                old_text = self[match.start() : match.end()]
                parts.append(self[start : match.start()])
                if isinstance(new_text, str):
                    new_text = old_text.replace_text(new_text)
                parts.append(new_text)
                start = match.end()
        return MappedText.concatenate_parts([*parts, self[start:]]) if parts else self
