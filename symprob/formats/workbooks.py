"""Reader that returns the cells of a workbook as their displayed text."""

import datetime
import io
import re
from typing import NamedTuple
lazy import zipfile

from symprob.core import limits
from symprob.core.diagnostics import Error, InputError, LimitError, SourceLocation

ZIP_SIGNATURE = b"PK\x03\x04"
ODS_MEDIA_TYPE = b"application/vnd.oasis.opendocument"  # uncompressed, in the first zip entry
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls
ERROR_VALUE = re.compile(
    r"#(?:[¡¿]?[A-ZÀ-ÞА-Я][A-ZÀ-ÞА-Я0/_]{2,}[!?]|(?i:n/a)|N/?[VD]|##+)|Err:\d{3}"
)
"""Matches what a spreadsheet shows for a failed formula, in any locale: `#NAME?`, `#WERT!`."""


class MergedRange(NamedTuple):
    """A block of merged cells, and the text of its top left cell."""

    line_numbers: range  # row numbers, from 1
    column_indexes: range  # indexes, from 0
    text: str


def create_missing_extra_error(file_name: str) -> Error:
    return Error(
        "workbooks need the xlsx extra",
        'Install it with: pip install "symprob[xlsx]". Or use a .csv file.',
        SourceLocation(file_name),
    )


def read_worksheet(content: bytes, file_name: str) -> tuple[list[list[str]], list[MergedRange]]:
    """Return the rows, from cell A1, and merged ranges of the first visible, non-empty sheet."""
    try:
        import python_calamine as calamine
    except ImportError:
        raise create_missing_extra_error(file_name) from None
    try:
        if content.startswith(ZIP_SIGNATURE):
            entries = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(entry.file_size for entry in entries) > limits.DATA_BYTES:
                raise LimitError(
                    f"unpacked, this workbook is over the limit of {limits.DATA_BYTES:,} bytes",
                    "Save the records as CSV, which is much smaller.",
                    SourceLocation(file_name),
                )
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        visible_sheets = (
            metadata
            for metadata in workbook.sheets_metadata
            if metadata.visible == calamine.SheetVisibleEnum.Visible
        )
        has_merges = ODS_MEDIA_TYPE not in content[:100]  # calamine reads none from .ods
        sheets = (
            workbook.get_sheet_by_name(metadata.name, load_merged_cells=has_merges)
            for metadata in visible_sheets
        )
        sheet = next((sheet for sheet in sheets if sheet.height), None)
        if sheet is None:
            return [], []
        rows = [
            [
                cell.value if isinstance(cell, calamine.CellError) else format_cell(cell)
                for cell in row
            ]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        merged_ranges = []
        if has_merges:
            for (top, left), (bottom, right) in sheet.merged_cell_ranges:
                if top < len(rows) and left < len(rows[top]):
                    line_numbers = range(top + 1, min(bottom + 1, len(rows)) + 1)
                    column_indexes = range(left, min(right + 1, len(rows[top])))
                    merged_ranges.append(MergedRange(line_numbers, column_indexes, rows[top][left]))
        return rows, merged_ranges
    except calamine.CalamineError, zipfile.BadZipFile:
        raise InputError(
            "this workbook cannot be opened",
            "It may be damaged or have a password. Save it again as .xlsx or .csv.",
            SourceLocation(file_name),
        ) from None


def format_cell(cell: object) -> str:
    """Return the workbook or Python value `cell` as text, or "" for a missing value."""
    if isinstance(cell, str):
        return cell
    if cell is None or str(cell) in ("nan", "NaN", "NaT", "<NA>"):
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):
        # Spreadsheets show 15 digits, which hides the error of a computed 0.1 + 0.2.
        return str(int(cell)) if cell.is_integer() and abs(cell) < 2**53 else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return cell.date().isoformat()
    return str(cell)
