"""CSV, TSV and XLSX writers, whose text cells a spreadsheet never evaluates as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from symprob.core.diagnostics import InputError
from symprob.formats.workbooks import create_missing_extra_error

SHEET_EXTENSIONS = (".csv", ".tsv", ".xlsx")
type Rows = Iterable[Sequence[str | int | float]]
"""The header row, then the records. A `str` is always written as a text cell."""

_FORMULA_PREFIX = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?([eE][+-]?\d+)?")


def serialize_sheet(path: Path, rows: Rows) -> str | bytes:
    """Return `rows` serialized in the format that the extension of `path` selects."""
    extension = path.suffix.lower()
    if extension not in SHEET_EXTENSIONS:
        raise InputError(f"cannot write a sheet as {path.name}", "End it in .csv, .tsv or .xlsx.")
    if extension == ".xlsx":
        return _serialize_workbook(rows, str(path))
    # Without the byte-order mark, Excel does not read the file as UTF-8.
    return "\ufeff" + format_csv(rows, "\t" if extension == ".tsv" else ",")


def format_csv(rows: Rows, separator: str = ",") -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows(
        [_escape_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return buffer.getvalue()


def _escape_formula(text: str) -> str:
    """Normalize the newlines of `text`, and prefix `'` if it would be a formula: =A1 -> '=A1."""
    is_formula = _FORMULA_PREFIX.match(text) and not _SIGNED_NUMBER.fullmatch(text)
    return ("'" if is_formula else "") + text.replace("\r\n", "\n").replace("\r", "\n")


def _serialize_workbook(rows: Rows, file_name: str) -> bytes:
    try:
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell
    except ImportError:
        raise create_missing_extra_error(file_name) from None
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.freeze_panes = "A2"

    def create_text_cell(text: str) -> Cell:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([create_text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()
