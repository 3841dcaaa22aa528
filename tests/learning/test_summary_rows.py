"""Summary rows, weight columns, merged cells and letter case in data sheets."""

from fractions import Fraction

import openpyxl
import pytest

import symprob
from symprob.core.diagnostics import InputError
from tests.learning.helpers import parse_rows

SCORES = "Name,Score / a,10 / b,20 / c,70"
COUNTS = "Sex,Smoker,count / m,yes,30 / m,no,70 / f,yes,10 / f,no,90"


@pytest.mark.parametrize(
    "summary",
    [
        "Total:,100",
        "**Total**,100",
        "Grand Total,100",
        "合计：,100",
        "Average,33.33",
        "Overall average,33.3",
        "Class average,33.3",
        "Total,100 / Mean:,33.333",
        "Mean,33.33 / Total,100",
    ],
)
def test_derive_skips_summary_row_and_adds_note(summary):
    derivation = parse_rows(f"{SCORES} / {summary}", "find E[Score]").derive()
    assert derivation.answer == Fraction(10 + 20 + 70, 3)
    assert "Line 6 of the data summarizes" in str(derivation)


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (f"{SCORES} / Average,33", 6),
        (f"{SCORES} / Total score,100", 6),
        (f"{SCORES} / All,100", 6),
        (f"{SCORES} / All students,33.3", 6),
        (f"{SCORES} / Gesamt,100 / Mittel,33.3", 6),
        (f"{SCORES} / ,100 / ,33.3", 6),
        ("Name,Score / ,30 / a,10 / b,20", 3),
        ("Name,Passed / a,yes / b,no / c,yes / Average,67%", 6),
        (f"{SCORES} / ,100", 6),
        (f"{SCORES} / ,33.33", 6),
        (f"{SCORES} / Max,70", 6),
        (f"{SCORES} / Median,20", 6),
        (f"{SCORES} / SD,32.1", 6),
        (f"{SCORES} / Total,100 / Source: survey,", 6),
        ("Name,Score / Total,30 / a,10 / b,20", 3),
        ("Team,Score / x,1 / x,2 / Subtotal,3 / y,4 / y,5 / Subtotal,9", 5),
        ("Team,Score / x,1 / x,2 / x Total,3 / y,4 / y,5 / y Total,9", 5),
        ("Team,Score / x,1 / x,2 / y,4 / y,5 / Gesamt,12", 7),
        ("Id,Score / 1,10 / 2,20 / 3,70 / Summe,100", 6),
        (f"{COUNTS} / ,,200", 7),
        (f"{COUNTS} / Both,,200", 7),
        (f"{COUNTS} / Everyone,Any,200", 7),
        (f"{COUNTS} / m,All,100 / f,All,100", 7),
        (f"{COUNTS} / m,,100 / f,,100", 7),
        (f"{COUNTS} / All,All,199", 7),
        ("X,count / 1,3 / 2,5 / Mean,1.6", 5),
        (r"R \ C,a,b / x,1,2 / y,3,4 / Gesamt,4,6", 5),
        (r"R \ C,a,b / x,1,2 / y,3,4 / ,4,6", 5),
        (r"R \ C,a,b,Average / x,1,3,2 / y,3,5,4", 2),
    ],
)
def test_parse_rejects_possible_summary_row_as_ambiguous(rows, line):
    with pytest.raises(InputError, match="two readings") as raised:
        parse_rows(rows, "find E[Score]" if "Score" in rows else "")
    assert raised.value.place.line == line
    assert len(raised.value.diagnostics[0].readings) == 2


def test_derive_counts_last_row_that_equals_sum_and_adds_note():
    derivation = parse_rows("Name,Score / a,10 / b,20 / c,30", "find E[Score]").derive()
    assert derivation.answer == 20
    assert "Line 5 of the data is counted as a record" in str(derivation)


@pytest.mark.parametrize(
    ("rows", "statements"),
    [
        ("S,G,People / m,a,30 / m,b,10 / f,a,20 / f,b,40", "find P(G = a | S = m)"),
        ("S,G,People / m,a,30 / m,b,10 / f,a,20", ""),
        ("S,G,Anzahl,Anteil / m,a,30,30% / m,b,10,10% / f,a,20,20% / f,b,40,40%", ""),
        ("S,G,People / m,a,30 / m,b,10 / f,a,20 / f,b,40 / Total,,100", "naive_bayes G"),
        ("A,B,Cases / 0,0,5 / 0,1,7 / 1,0,5 / 1,1,9", "find P(A = 1)"),
        ("Colour,Relative frequency / red,0.2 / blue,0.8", ""),
        ("S,G,People / m,a,1 / m,b,2 / f,a,3 / f,c,4", "find P(S = m)"),
        ("Colour,Weight / red,2.5 / blue,7.25", "find P(red)"),
        ("Colour,Share / red,0.2 / blue,0.8", "find P(red)"),
        ("Children,Families / 0,12 / 1,20 / 2,9", "find E[Children]"),
        ("Votes,Party / 12,red / 20,blue", "find P(Party = red)"),
        ("A,B,C,Freq / a,p,u,3 / b,q,v,4 / c,r,w,5", ""),
    ],
)
def test_parse_rejects_weight_column_under_any_heading_as_ambiguous(rows, statements):
    with pytest.raises(InputError, match="Name the column count") as raised:
        parse_rows(rows, statements)
    assert raised.value.diagnostics[0].readings == ("each row's weight", "a variable")


@pytest.mark.parametrize(
    ("rows", "statements", "expected"),
    [
        # A label that resembles a summary label.
        ("Name,Score / a,10 / b,20 / Max,60", "find E[Score]", 30),
        ("Rating,count / good,5 / poor,3 / average,2", "find P(average)", Fraction(2, 10)),
        ("Rating,X / good,1 / average,2 / poor,3 / average,6", "find E[X]", 3),
        ("Rating / good / poor / average", "find P(average)", Fraction(1, 3)),
        ("R,X / good,1 / poor,3 / average,2", "var R in {good, poor, average}; find E[X]", 2),
        ("Name,Score / a,10 / b,20 / ,60", "find E[Score]", 30),
        ("Text,X / all good,1 / bad,3 / a total mess,8", "find E[X]", 4),
        # A numeric column that is a weight column only if its heading says so.
        ("S,G,Age / m,a,30 / m,b,10 / f,a,20 / f,b,40", "var Age; find P(S = m)", Fraction(1, 2)),
        ("S,Age / m,30 / m,10 / f,20", "find P(S = m)", Fraction(2, 3)),
        ("Name,S,Age / a,m,30 / b,m,10 / c,f,20 / d,m,7", "find P(S = m)", Fraction(3, 4)),
        ("Height,Mass / 170,60 / 160,55 / 180,80", "find E[Height]", 170),
        ("Day,S,G / 1,m,a / 2,m,b / 3,f,a / 4,f,b", "find P(S = m)", Fraction(1, 2)),
        ("S,Count: / m,1 / f,3", "find P(S = m)", Fraction(1, 4)),
        ("Name:,Score / a,10 / b,30", "find E[Score]", 20),
    ],
)
def test_parse_reads_ordinary_rows_and_columns_as_records(rows, statements, expected):
    assert parse_rows(rows, statements).value() == expected


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        (r"X \ Y,0,1 / 0,0.2,0.3 / 1,0.1,0.3", "0.9"),
        (r"X \ Y,0,1 / 0,0.2,0.8 / 1,0.6,0.4", "2"),
        ("X,count / a,25% / b,70%", "0.95"),
        ("X,count / a,1/3 / b,1/2", "5/6"),
    ],
)
def test_parse_rejects_probabilities_that_do_not_sum_to_one(rows, total):
    with pytest.raises(InputError, match=f"sum to {total}, not 1"):
        parse_rows(rows)


def test_derive_rescales_rounded_probabilities_and_adds_note():
    derivation = parse_rows("X,count / a,0.33 / b,0.33 / c,0.33").derive("P(X = a)")
    assert derivation.answer == Fraction(1, 3)
    assert "sum to 0.99" in str(derivation)


@pytest.mark.parametrize("states", ["B b", "Rh RH", "AA Aa x"])
def test_parse_rejects_symbols_that_differ_in_case_unless_declared(states):
    rows, names = " / ".join(["Gene", *states.split()]), states.split()
    with pytest.raises(InputError, match="two readings"):
        parse_rows(rows)
    model = parse_rows(rows, f"var Gene in {{{', '.join(names)}}}")
    assert model.value(f"P(Gene = {names[1]})") == Fraction(1, len(names))


@pytest.mark.parametrize("states", ["AA Aa aa", "AaBb AABB aabb", "RR rr WW"])
def test_parse_keeps_genotypes_distinct(states):
    model = parse_rows(" / ".join(["Gene", *states.split()]))
    assert model.value(f"P(Gene = {states.split()[1]})") == Fraction(1, 3)


def test_parse_skips_corner_of_margins():
    assert parse_rows(f"{COUNTS} / All,All,200").value("P(Smoker = yes)") == Fraction(40, 200)


def test_parse_rejects_cell_that_matches_two_declared_states():
    with pytest.raises(InputError, match="not a state"):
        parse_rows("Gene / AA / aA", "var Gene in {AA, Aa, aa}")


def test_parse_keeps_decimal_commas_in_single_column():
    model = parse_rows("Height / 1,62 / 1,75 / 2")
    assert model.value("E[Height]") == Fraction(162 + 175 + 200, 300)


def load_workbook_problem(directory, rows, merged_ranges):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    for cell_range in merged_ranges:
        workbook.active.merge_cells(cell_range)
    workbook.save(directory / "a.xlsx")
    (directory / "a.prob").write_text('data "a.xlsx"')
    return symprob.load(directory / "a.prob")


def test_load_applies_merged_label_to_all_its_rows(tmp_path):
    rows = [
        [None, "Survey"],
        [None, "Sex", "Smoker", "count"],
        [None, "m", "yes", 30],
        [None, None, "no", 70],
        [None, "f", "yes", 10],
        [None, None, "no", 40],
        [None, "Total", None, 150],
    ]
    model = load_workbook_problem(tmp_path, rows, ["B1:D1", "B3:B4", "B5:B6", "B7:C7"])
    assert model.value("P(Sex = m)") == Fraction(100, 150)


def test_load_rejects_merged_count_cell(tmp_path):
    rows = [["Sex", "count"], ["m", 30], ["f", None]]
    with pytest.raises(InputError, match="count is missing"):
        load_workbook_problem(tmp_path, rows, ["B2:B3"])
