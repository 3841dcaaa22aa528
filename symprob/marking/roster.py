"""Reader for the roster of students who each receive a version of an exercise."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from symprob.core import files
from symprob.core.diagnostics import InputError, SourceLocation
from symprob.formats.sheets import RawSheet, Sheet, create_raw_sheet, read_raw_sheet
from symprob.marking.students import Reporter, find_header_index, normalize_name, read_students

type Student = tuple[str, ...]
"""A student's name, followed by the other identifying cells of their roster row."""

ID_CHARACTER = re.compile(r"[\d@]")


def read_roster(path: Path, report: Reporter = lambda _: None) -> list[Student]:
    """Read the students in `path`: a sheet with an optional header, or a .txt file of names."""
    if path.suffix.lower() == ".txt":
        lines = [[line] for line in files.read_text(path).split("\n")]
        raw_sheet = create_raw_sheet(enumerate(lines, 1), str(path))
    else:
        raw_sheet = read_raw_sheet(path, split_on_spaces=False)
    header_index = find_header_index(raw_sheet)
    if header_index is None:
        sheet = _infer_header(raw_sheet, report)
    else:
        sheet = raw_sheet.build_sheet(header_index)
        if header_index:
            report(f"The header is on line {sheet.header_line}; the lines above it are skipped.")
    students = []
    for row in read_students(sheet, (), report):
        if not row.name:
            hint = "Add the name, or delete it."
            raise InputError("this row names no student", hint, sheet.get_location(row.index))
        if row.review_reason:
            report(f"{row.name} is listed as a student, but {row.review_reason}.")
        students.append((row.name, *map(str.strip, row.details.values())))
    keys = [tuple(map(normalize_name, student)) for student in students]
    counts = Counter(keys)
    duplicates = [name for (name, *_), key in zip(students, keys, strict=True) if counts[key] > 1]
    if duplicates or not students:
        message = f"{duplicates[0]} is listed twice" if duplicates else "the roster lists nobody"
        hint = "Give each student one row, and an id."
        raise InputError(message, hint, SourceLocation(str(path)))
    return students


def _infer_header(raw_sheet: RawSheet, report: Reporter) -> Sheet:
    """Return `raw_sheet` with inferred headings: only ids and emails have a digit or `@`."""
    lines = [*raw_sheet.sample, *raw_sheet.remaining_rows]
    width = max(len(row) for _, row in lines)
    rows = [row + [""] * (width - len(row)) for _, row in lines]
    columns = list(zip(*rows, strict=True))
    id_indexes = [index for index, column in enumerate(columns) if _is_id_column(column)]
    start_index = 0
    # A leading row with text but no id in the id columns is an unrecognized header.
    while id_indexes and _is_heading_row(rows[start_index], id_indexes):
        content = ", ".join(rows[start_index])
        report(f"Line {lines[start_index][0]} is not a student, and is skipped: {content}")
        start_index += 1
    text_indexes = [
        index for index, column in enumerate(columns) if index not in id_indexes and any(column)
    ]
    has_full_names = text_indexes and all(
        " " in row[text_indexes[0]].strip() for row in rows[start_index:]
    )
    header = dict.fromkeys(text_indexes[: 1 if has_full_names else 2], "Name")
    header |= {index: f"ID ({index + 1})" for index in id_indexes}
    if not start_index:
        first_row = ", ".join(filter(None, rows[0]))
        report(f"The roster has no heading such as Name or ID, so {first_row!r} is a student.")
    return Sheet(
        raw_sheet.name,
        tuple(header.values()),
        tuple(columns[index][start_index:] for index in header),
        [number for number, _ in lines[start_index:]],
    )


def _is_id_column(column: Sequence[str]) -> bool:
    return 2 * sum(bool(ID_CHARACTER.search(cell)) for cell in column) >= len(column)


def _is_heading_row(row: Sequence[str], id_indexes: Sequence[int]) -> bool:
    cells = [row[index].strip() for index in id_indexes]
    return len(row) > 1 and all(cell and not ID_CHARACTER.search(cell) for cell in cells)
