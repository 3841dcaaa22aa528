"""Readers that parse CSV, TSV, workbooks and Python records into a header and text columns."""

import csv
import io
import re
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from msgspec import Struct

from symprob.core import files, limits
from symprob.core.diagnostics import InputError, SourceLocation
from symprob.formats import workbooks

SEPARATORS = "\t;,|，；"  # in tie-breaking order, since a comma may also be a decimal mark
SAMPLE_ROW_COUNT = 50  # rows used to detect the separator and the header
SAMPLE_CHARACTER_COUNT = 500_000
BATCH_ROW_COUNT = 200  # rows transposed into columns per batch
WEIGHT_HEADING = "count"
COLONS = (":", "：")
EMPTY_ROW = re.compile(r"\s*(?:```\w*\s*)?")  # or a Markdown code fence
NUMERIC_CELL = re.compile(r"\s*[+-]?\d+(?:[.,]\d+)?%?\s*")

type NumberedRow = tuple[int, list[str]]
"""The line number of a row in its file, and its cells."""


class Sheet(Struct, frozen=True, eq=False):
    """A table of unparsed text cells. Each column has a heading or a cell, and no row is empty."""

    name: str
    header: tuple[str, ...]
    columns: tuple[Sequence[str], ...]
    line_numbers: Sequence[int]  # the first source line of each row
    header_line: int | None = None
    separator: str = ""

    def iter_rows(self) -> Iterator[tuple[str, ...]]:
        return zip(*self.columns, strict=True)

    def get_location(
        self, row_index: int | None = None, column_index: int | None = None
    ) -> SourceLocation:
        """Return the source location of a cell, or of a row if `column_index` is None.

        If `row_index` is None, the row is the header.
        """
        cells = self.header if row_index is None else [cells[row_index] for cells in self.columns]
        line = self.header_line if row_index is None else self.line_numbers[row_index]
        return _get_cell_location(self.name, line, cells, self.separator or ",", column_index)


class RawSheet(Struct, frozen=True, eq=False):
    """The non-empty rows of a file, before one is chosen as the header."""

    name: str
    sample: Sequence[NumberedRow]  # the first `SAMPLE_ROW_COUNT` rows
    remaining_rows: Iterator[NumberedRow]  # consumed by `build_sheet`
    separator: str = ""
    merged_ranges: Sequence[workbooks.MergedRange] = ()

    def build_sheet(self, header_index: int | None = None) -> Sheet:
        """Return a `Sheet` whose header is `sample[header_index]`, detecting the index if None."""
        if header_index is None:
            header_index = _detect_header_index(self.sample)
        header, *rows = self.sample[header_index:]
        if rows and self.separator == "|" and not "".join(rows[0][1]).strip("-: "):
            del rows[0]  # Markdown's delimiter row
        numbered_rows: Iterable[NumberedRow] = chain(rows, self.remaining_rows)
        if self.merged_ranges:
            numbered_rows = _fill_merged_cells(header, numbered_rows, self.merged_ranges)
        return _build_sheet_from_rows(header, numbered_rows, self.name, self.separator)


def read_sheet(path: Path) -> Sheet:
    """Read the CSV or TSV file at `path`, or the first sheet of the workbook at `path`."""
    return read_raw_sheet(path).build_sheet()


def read_raw_sheet(path: Path, *, split_on_spaces: bool = True) -> RawSheet:
    """Read the rows of `path`. Disable `split_on_spaces` if the cells are personal names."""
    name, content = str(path), files.read_bytes(path, limits.DATA_BYTES)
    if content.startswith(workbooks.WORKBOOK_SIGNATURES):
        rows, merged_ranges = workbooks.read_worksheet(content, name)
        return create_raw_sheet(enumerate(rows, 1), name, "", merged_ranges)
    text = files.decode_text(content, name)
    separator = _detect_separator(text, name, split_on_spaces)
    return create_raw_sheet(_iter_csv_rows(text, separator, name), name, separator)


def parse_sheet(text: str, name: str, first_line: int = 1) -> Sheet:
    separator = _detect_separator(text, name)
    rows = _iter_csv_rows(text, separator, name, first_line)
    return create_raw_sheet(rows, name, separator).build_sheet()


def create_raw_sheet(
    rows: Iterable[NumberedRow],
    name: str,
    separator: str = "",
    merged_ranges: Sequence[workbooks.MergedRange] = (),
) -> RawSheet:
    """Drop the empty `rows`. Raise `InputError` if none is left."""
    non_empty_rows = (row for row in rows if not EMPTY_ROW.fullmatch("".join(row[1])))
    sample = list(islice(non_empty_rows, SAMPLE_ROW_COUNT))
    if not sample:
        raise InputError(
            "the sheet is empty", "Give a header, then the records.", SourceLocation(name)
        )
    return RawSheet(name, sample, non_empty_rows, separator, merged_ranges)


def convert_records_to_sheet(records: Any, name: str = "<records>") -> Sheet:
    """Return `records` as a `Sheet`.

    `records` is a data frame, a mapping of columns, or an iterable of mappings, of named tuples,
    or of rows with the header first.
    """
    header, rows = _extract_header_and_rows(records, name)
    numbered_rows = enumerate(([workbooks.format_cell(cell) for cell in row] for row in rows), 1)
    headings = [str(heading) for heading in header]
    return _build_sheet_from_rows((0, headings), numbered_rows, name, "")


def _extract_header_and_rows(
    records: Any, name: str
) -> tuple[Sequence[Any], Iterable[Iterable[Any]]]:
    try:
        if hasattr(records, "columns"):
            records = {heading: records[heading].to_list() for heading in records.columns}
        if isinstance(records, Mapping):
            return list(records), list(zip(*records.values(), strict=True))
        rows = [row._asdict() if hasattr(row, "_asdict") else row for row in records]
        if isinstance(rows[0], Mapping):
            header = list(dict.fromkeys(chain.from_iterable(rows)))
            return header, [[row.get(heading) for heading in header] for row in rows]
        if not isinstance(rows[0], str):
            return list(rows[0]), [list(row) for row in rows[1:]]
    except AttributeError, IndexError, TypeError, ValueError:
        pass
    raise InputError(
        "these records are not a table",
        "Give a data frame, a list of dictionaries, or a dictionary of equally long lists.",
        SourceLocation(name),
    )


def _iter_csv_rows(
    text: str, separator: str, name: str, first_line: int = 1
) -> Iterator[NumberedRow]:
    csv.field_size_limit(limits.DATA_BYTES)
    text_stream = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    # The sentinel newline parses as an empty row, unless it is inside an unclosed quote.
    reader = csv.reader(chain(text_stream, ["\n"]), delimiter=separator, skipinitialspace=True)
    start_line, previous_row = first_line, None
    for row in reader:
        if previous_row:
            yield previous_row
        previous_row, start_line = (start_line, row), first_line + reader.line_num
    if previous_row and previous_row[1]:
        raise InputError(
            "a quote is opened in this row and never closed",
            'Close it, or write a quote inside a cell twice: "5"" disk".',
            SourceLocation(name, previous_row[0]),
        )


def _detect_separator(text: str, name: str, split_on_spaces: bool = True) -> str:
    """Return the separator that gives the most rows of `text` the same number of cells."""
    if declaration := re.match(r"sep=([^\w\"\r\n])\r?\n", text):
        return declaration[1]

    def count_row_widths(separator: str) -> Counter[int]:
        rows = (row for _, row in _iter_csv_rows(text[:SAMPLE_CHARACTER_COUNT], separator, name))
        width_counts: Counter[int] = Counter()
        try:
            for row in islice((row for row in rows if "".join(row).strip()), SAMPLE_ROW_COUNT):
                width_counts[_get_row_width(row) if separator == " " else len(row)] += 1
        except InputError:  # an unclosed quote; the preceding rows are a sufficient sample
            pass
        return width_counts

    def count_consistent_rows(separator: str) -> int:
        width_counts = count_row_widths(separator)
        return max((count for width, count in width_counts.items() if width > 1), default=0)

    row_counts = {separator: count_consistent_rows(separator) for separator in SEPARATORS}
    best_separator = max(row_counts, key=row_counts.__getitem__)
    if best_separator == "," and _has_only_decimal_commas(text):
        return SEPARATORS[0]
    if split_on_spaces and not row_counts[best_separator] and len(count_row_widths(" ")) == 1:
        return " "
    return best_separator


def _has_only_decimal_commas(text: str) -> bool:
    """Return whether `text` is one column: a heading, then rows such as `1,62`."""
    sample_lines = text[:SAMPLE_CHARACTER_COUNT].strip().splitlines()[:SAMPLE_ROW_COUNT]
    comma_lines = [line for line in sample_lines if "," in line]
    return sample_lines[0] not in comma_lines and all(map(NUMERIC_CELL.fullmatch, comma_lines))


def _fill_merged_cells(
    header: NumberedRow,
    rows: Iterable[NumberedRow],
    merged_ranges: Sequence[workbooks.MergedRange],
) -> Iterator[NumberedRow]:
    """Copy each merged value into all its cells, except a weight, which would be counted twice."""
    header_line, headings = header
    ranges_by_line: dict[int, list[workbooks.MergedRange]] = {}
    for merged_range in merged_ranges:
        if header_line in merged_range.line_numbers:
            headings[merged_range.column_indexes[0]] = merged_range.text
        elif headings[merged_range.column_indexes[0]].strip().casefold() != WEIGHT_HEADING:
            for line_number in merged_range.line_numbers:
                ranges_by_line.setdefault(line_number, []).append(merged_range)
    for line_number, row in rows:
        is_caption = sum(map(bool, row)) == 1
        for merged_range in ranges_by_line.get(line_number, ()):
            for index in merged_range.column_indexes[: 1 if is_caption else None]:
                row[index] = merged_range.text
        yield line_number, row


def is_property_row(row: Sequence[str]) -> bool:
    """Return whether `row` contains only key-value pairs, such as `Exported:` and `2024-01-05`."""
    has_colon = [cell.strip().endswith(COLONS) for cell in row if cell.strip()]
    return all(has_colon[::2]) and not any(has_colon[1::2])


def _detect_header_index(sample: Sequence[NumberedRow]) -> int:
    """Return the index of the header in `sample`, skipping titles, metadata and group names."""
    width_counts = Counter(_get_row_width(row) for _, row in sample)
    width = max(
        (row_width for row_width, row_count in width_counts.items() if row_count > 1),
        default=max(width_counts),
    )
    left_margin = min(len(row) - _get_row_width(row[::-1]) for _, row in sample)
    for index, (line_number, row) in enumerate(sample[:-1]):
        cells = [cell.strip() for cell in row if cell.strip()]
        if cells[0].startswith(("# ", "sep=")):
            continue
        spans_table = _get_row_width(row) >= width and len(cells) >= width - left_margin - 1
        if is_property_row(row):
            next_row = sample[index + 1][1]
            has_record_below = any(map(NUMERIC_CELL.fullmatch, next_row))
            if not (spans_table and has_record_below) or is_property_row(next_row):
                continue
        if _is_group_header([row for _, row in sample[index : index + 3]], left_margin):
            continue
        # A row shorter than the rows directly below it is a header, so their length is reported.
        is_short_header = (
            len(cells) == _get_row_width(row) - left_margin > 1
            and sample[index + 1][0] == line_number + 1
        )
        has_group_names = len(row) >= width >= 2 * len(cells)
        if spans_table or (is_short_header and not has_group_names):
            return index
    return max(range(len(sample)), key=lambda index: sum(map(bool, sample[index][1])))


def _is_group_header(rows: Sequence[Sequence[str]], left_margin: int) -> bool:
    """Return whether `rows` are group names with gaps, a full row of text, then numbers."""
    groups, headings, *records = (row[left_margin : _get_row_width(row)] for row in rows)
    return (
        not all(groups[1:])
        and all(headings)
        and len(headings) >= len(groups)
        and not any(map(NUMERIC_CELL.fullmatch, headings))
        and any(NUMERIC_CELL.fullmatch(cell) for record in records for cell in record)
    )


def _get_row_width(row: Sequence[str]) -> int:
    """Return the length of `row` without its trailing empty cells."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


def _build_sheet_from_rows(
    header: NumberedRow, rows: Iterable[NumberedRow], name: str, separator: str
) -> Sheet:
    header_line, headings = header
    width, min_width = len(headings), _get_row_width(headings)
    columns: list[list[str]] = [[] for _ in headings]
    line_numbers = array("L")
    remaining_rows = iter(rows)
    while batch := list(islice(remaining_rows, BATCH_ROW_COUNT)):
        for line_number, row in batch:
            if len(row) != width:
                if len(row) < min_width or _get_row_width(row) > width:
                    location = _get_cell_location(name, line_number, row, separator or ",")
                    raise _create_row_length_error(row, min_width, location)
                row[:] = (row + [""] * width)[:width]
            if row == headings and min_width > 1:  # as in two concatenated files
                hint = "Remove it. If it is a record, rename one of the columns."
                location = _get_cell_location(name, line_number, row, separator or ",")
                raise InputError("this row repeats the header", hint, location)
            line_numbers.append(line_number)
        # Interning stores each distinct cell value once.
        cells = list(map(sys.intern, chain.from_iterable([row for _, row in batch])))
        for index, column in enumerate(columns):
            column += cells[index::width]
    used_indexes = [
        index
        for index in range(width)
        if headings[index].strip() or any(map(str.strip, columns[index]))
    ]
    return Sheet(
        name,
        tuple(normalize_heading(headings[index]) for index in used_indexes),
        tuple(columns[index] for index in used_indexes),
        line_numbers,
        header_line or None,
        separator,
    )


def normalize_heading(text: str) -> str:
    """Collapse whitespace, and remove the colon of `Name:`."""
    return " ".join(text.rstrip().rstrip("".join(COLONS)).split())


def _create_row_length_error(
    row: Sequence[str], expected_count: int, location: SourceLocation
) -> InputError:
    hint = (
        "Keep the separators of an empty cell, so that it is clear which value is missing."
        if len(row) < expected_count
        else "Put quotes around a cell that holds the separator, or add the missing heading."
    )
    count_text = "1 cell" if len(row) == 1 else f"{len(row)} cells"
    return InputError(
        f"this row has {count_text}, but the header has {expected_count}", hint, location
    )


def _get_cell_location(
    name: str,
    line: int | None,
    cells: Sequence[str],
    separator: str,
    column_index: int | None = None,
) -> SourceLocation:
    source = separator.join(cells)
    if column_index is None:
        return SourceLocation(name, line, 1, len(source), source)
    start = sum(len(cell) + 1 for cell in cells[:column_index])
    return SourceLocation(name, line, start + 1, len(cells[column_index]), source)
