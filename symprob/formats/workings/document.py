"""The format-independent representation of a working: typed lines without markup."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from symprob.formats.workings.mapped_text import MappedText

CELL_SEPARATOR = "\x1f"  # ends each cell of a table row
PICTURE = "\ufffc"  # placeholder for an image or any other unreadable object
INLINE_CODE_START, INLINE_CODE_END = "\ufff9", "\ufffb"  # enclose R Markdown's `r x`
THIN_SPACE = "\u2009"  # spacing within a formula, which never separates columns
COLUMN_BREAK = f"\t{THIN_SPACE}\t"  # before an alignment's second column; never typed as an indent
NEWLINE = re.compile("\n")

type LineKind = Literal["text", "heading", "comment", "code", "output"]


class Line(Struct, frozen=True):
    kind: LineKind
    content: MappedText  # with mathematics in Unicode, apart from commands such as \frac


class Document(Struct, frozen=True):
    source: str  # the text that feedback quotes, and that the lines' offsets refer to
    lines: Sequence[Line]


def split_lines(kind: LineKind, content: MappedText) -> Iterator[Line]:
    return (Line(kind, line) for line in content.split(NEWLINE))


def join_documents(documents: Sequence[Document]) -> Document:
    """Concatenate `documents`, each starting on a new line, and shift their offsets to match."""
    lines, start = [], 0
    for document in documents:
        for line in document.lines:
            offsets = tuple(offset + start for offset in line.content.offsets)
            lines.append(Line(line.kind, MappedText(line.content.text, offsets)))
        lines.append(Line("text", MappedText()))
        start += len(document.source) + 1
    return Document("\n".join(document.source for document in documents), lines)
