"""Reading and writing CSV files and workbooks."""

import datetime
import sys
from collections import namedtuple

import openpyxl
import pandas
import pytest

from symprob.core import files
from symprob.core.diagnostics import Error, InputError
from symprob.formats.sheet_writer import serialize_sheet
from symprob.formats.sheets import convert_records_to_sheet, parse_sheet, read_sheet

HEADER, ROWS = ("A", "B", "C"), [("x", "1", "p"), ("y", "", "q"), ("x", "3", "p")]
CLEAN = "A,B,C\nx,1,p\ny,,q\nx,3,p\n"
CSV_VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "full-width commas": CLEAN.replace(",", "，"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "title": "A survey, of sorts\n\n" + CLEAN,
    "title saved by a spreadsheet": "Survey,,\n,,\n" + CLEAN,
    "export details": "Exported:,2024-01-05\nBy:,registry\n" + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "group names": "Details,,Values\n" + CLEAN,
    "colons": CLEAN.replace("A,B,C", "A:,B:,C:"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty margins": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "indented": "".join(f"  {line.replace(',', ', ')}\n" for line in CLEAN.splitlines()),
    "markdown": "|A|B|C|\n|--|--|--|\n|x|1|p|\n|y||q|\n|x|3|p|",
}


def write_sheet(path, rows):
    files.write_atomically(path, serialize_sheet(path, rows))


@pytest.mark.parametrize("text", CSV_VARIANTS.values(), ids=CSV_VARIANTS)
def test_parse_sheet_normalizes_csv_variants(text):
    sheet = parse_sheet(text, "a.csv")
    assert (sheet.header, list(sheet.iter_rows())) == (HEADER, ROWS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_read_sheet_detects_encoding(tmp_path, encoding):
    (path := tmp_path / "a.csv").write_text("天气,打球\n晴朗,是\n下雨,否\n", encoding)
    assert list(read_sheet(path).iter_rows()) == [("晴朗", "是"), ("下雨", "否")]


def test_parse_sheet_keeps_decimal_commas():
    sheet = parse_sheet("A;B\n1,5;2,5\n3,5;4\n", "a")
    assert list(sheet.iter_rows()) == [("1,5", "2,5"), ("3,5", "4")]


def test_parse_sheet_reads_multiline_cell():
    sheet = parse_sheet('Who,Working\n01,"a\nb"\n02,c\n', "a", first_line=10)
    assert (sheet.columns[1], list(sheet.line_numbers)) == (["a\nb", "c"], [11, 13])


@pytest.mark.parametrize(
    ("text", "line", "expected_message"),
    [
        ("A,B,C\nx,1,p\n\ny,q\n", 4, "2 cells"),
        ("A,B\nx,1\ny,2,3\nz,4\n", 3, "3 cells"),
        ("A,B\nx,1,5\ny,2,5\n", 2, "3 cells"),
        ('A,B\nx,"1\ny,2\n', 2, "never closed"),
    ],
)
def test_parse_sheet_rejects_malformed_row_with_line_number(text, line, expected_message):
    with pytest.raises(InputError, match=expected_message) as raised:
        parse_sheet(text, "a.csv")
    assert raised.value.place.line == line


def test_read_sheet_returns_displayed_workbook_values(tmp_path):
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet()  # the first worksheet stays empty
    sheet["B2"] = "Title"
    for row in ([None, "N", "Flag", "Day"], [None, 0.1 + 0.2, True, datetime.date(2024, 1, 5)]):
        sheet.append(row)
    sheet.append([None, 6.0, None, "x"])
    workbook.save(tmp_path / "a.xlsx")
    actual = read_sheet(tmp_path / "a.xlsx")
    assert list(actual.iter_rows()) == [("0.3", "true", "2024-01-05"), ("6", "", "x")]
    assert (actual.header, list(actual.line_numbers)) == (("N", "Flag", "Day"), [4, 5])


def test_read_sheet_rejects_truncated_workbook(tmp_path):
    write_sheet(path := tmp_path / "a.xlsx", [HEADER, *ROWS])
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="cannot be opened"):
        read_sheet(path)


def test_read_sheet_names_missing_xlsx_extra(tmp_path, monkeypatch):
    write_sheet(path := tmp_path / "a.xlsx", [HEADER, *ROWS])
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(Error, match=r"symprob\[xlsx\]"):
        read_sheet(path)


def test_convert_records_to_sheet_accepts_only_tabular_values():
    columns = {"A": ["x", "y", "x"], "B": [1, None, 3], "C": ["p", "q", "p"]}
    rows = list(zip(*columns.values(), strict=True))
    mappings = [{k: v for k, v in zip(HEADER, row, strict=True) if v} for row in rows]
    tuples = [namedtuple("Record", HEADER)(*row) for row in rows]
    for records in (columns, pandas.DataFrame(columns), mappings, tuples, [HEADER, *rows]):
        sheet = convert_records_to_sheet(records)
        assert (sheet.header, list(sheet.iter_rows())) == (HEADER, ROWS)
    for records in (3, [], "A,B", {"A": [1], "B": [1, 2]}):
        with pytest.raises(InputError, match="not a table"):
            convert_records_to_sheet(records)


def test_serialize_sheet_escapes_formulas(tmp_path):
    rows = [["Text", "N"], ["=1+1", 2], [" @x", -3], ["-1", 0.5]]
    write_sheet(tmp_path / "a.csv", rows)
    assert (tmp_path / "a.csv").read_text("utf-8-sig") == "Text,N\n'=1+1,2\n' @x,-3\n-1,0.5\n"
    write_sheet(tmp_path / "a.xlsx", rows)
    cell = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
