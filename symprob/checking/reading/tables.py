"""Tables in a working, whether drawn with pipes, aligned in columns or typeset."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from symprob.checking.reading.markers import MARKER
from symprob.checking.reading.statements import Table
from symprob.formats.workings.document import CELL_SEPARATOR, Line
from symprob.formats.workings.mapped_text import MappedText

HORIZONTAL_RULE = re.compile(r"(?=.*[-─═]{2})[-─═\s|:+]+")
COLUMN_GAP = re.compile(r"\t\s*| {2,}")
BRACKET_OR_PIPE = re.compile(r"[][()|]")
INNERMOST_BRACKETS = re.compile(r"\([^()]*\)")


def extract_tables(lines: Sequence[Line]) -> Iterator[Line | Table]:
    """Yield `lines`, with each sequence of consecutive rows replaced by one table."""
    for is_text, group in groupby(lines, lambda line: bool(line.content.text.strip())):
        paragraph = list(group)
        yield from _extract_from_paragraph(paragraph) if is_text else paragraph


def _extract_from_paragraph(lines: Sequence[Line]) -> Iterator[Line | Table]:
    index = 0
    while index < len(lines):
        rows, end = _collect_rows(lines, index)
        if len(rows) > 1:
            header = [MappedText()] * (len(rows[1]) - len(rows[0])) + rows[0]
            yield Table(header, rows[1:])
            index = end
        else:
            yield lines[index]
            index += 1


def _collect_rows(lines: Sequence[Line], start: int) -> tuple[list[list[MappedText]], int]:
    """Return the rows of a table that starts at index `start`, and the index after its end."""
    rows: list[list[MappedText]] = []
    next_lines = lines[start + 1 : start + 2]
    has_rule = any(HORIZONTAL_RULE.fullmatch(line.content.text) for line in next_lines)
    for index in range(start, len(lines)):
        line = lines[index]
        if HORIZONTAL_RULE.fullmatch(line.content.text) and rows:
            continue
        cells = _split_row(line.content, has_rule) if line.kind in ("text", "output") else []
        if len(cells) < 2:
            return rows, index
        rows.append([cell.strip() for cell in cells])
    return rows, len(lines)


def _split_row(line: MappedText, has_rule: bool) -> list[MappedText]:
    if CELL_SEPARATOR in line.text:
        return line.split(re.compile(CELL_SEPARATOR))[:-1]
    line = line.strip()
    if line.text.startswith("|") or (has_rule and len(_split_at_pipes(line)) > 1):
        return _split_at_pipes(line.strip("|"))
    has_relation = re.search("[=≈∝]|[-+*/×]$|^[+*/×]", INNERMOST_BRACKETS.sub("", line.text))
    if not has_rule and (has_relation or MARKER.match(line.text)):
        return []
    cells = line.split(COLUMN_GAP)
    is_prose = any(len(cell.text.split()) > 3 for cell in cells)
    return [] if is_prose and not has_rule else cells


def _split_at_pipes(line: MappedText) -> list[MappedText]:
    """Split `line` at each pipe outside brackets, since the one in `P(A|B)` is not escaped."""
    cells, start, depth = [], 0, 0
    for match in BRACKET_OR_PIPE.finditer(line.text):
        depth = max(0, depth + (match[0] in "([") - (match[0] in ")]"))
        if match[0] == "|" and not depth:
            cells.append(line[start : match.start()])
            start = match.end()
    return [*cells, line[start:]]
