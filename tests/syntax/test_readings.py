"""An ambiguity error lists its readings, and each is text that can replace the input."""

import json
import subprocess
import sys

import pytest

import symprob

EVENTS = "P(A) = 0.5; P(B) = 0.4; P(AB) = 0.1; "
DICE = "X, Y ~ uniform(1..6); independent X, Y; "


def get_diagnostic(text):
    with pytest.raises(symprob.InputError) as error_info:
        symprob.parse(text)
    return error_info.value.diagnostics[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (EVENTS + "find 1/2 P(A)", ["1/4", "1"]),
        (EVENTS + "find P(~AB)", ["3/10", "9/10"]),
        (EVENTS + r"find P(A\ B)", ["2/5", "1/10"]),
        (EVENTS + "find P(A) [3]", ["1/2", "3/2"]),
        ("P(A) = 0.1(6); find P(A)", ["1/6", "3/5"]),
        ("P(A) = 0.5 ÷ 3/4; find P(A)", ["2/3", "1/24"]),
        ("P(A) = 0.3 (50%)\nfind P(A)", ["3/10", "3/20"]),
        ("P(A) = 1/2 P(B) = 1/4; find P(B)", ["1/4", "1/2"]),
        (EVENTS + "find P(a +b)", ["4/5", "1/10"]),
        (EVENTS + "find P(A+ B-)", ["7/10", "2/5"]),
        (EVENTS + "find P({A, B})", ["1/10", "4/5"]),
        (EVENTS + "find E[(~A - B)]", ["1/5", "1/10"]),
        (DICE + "find P(X in [2, 4])", ["1/3", "1/2"]),
        (DICE + "find P(X = 2 Y = 4)", ["1/36", "1/36"]),
    ],
)
def test_parse_reports_readings_that_can_replace_ambiguous_text(text, expected):
    diagnostic = get_diagnostic(text)
    start = diagnostic.place.column - 1
    end = start + diagnostic.place.length
    rewritten = [text[:start] + reading + text[end:] for reading in diagnostic.readings]
    assert [str(symprob.parse(problem).value()) for problem in rewritten] == expected


def test_solve_lists_readings_in_json_error():
    process = subprocess.run(
        [sys.executable, "-m", "symprob", "solve", "-", "--format", "json"],
        input="P(A) = 1 1/2\nP(B) = 2\nfind P(A)",
        capture_output=True,
        text=True,
    )
    ambiguous, out_of_range = json.loads(process.stdout)["errors"]
    assert ambiguous["readings"] == ["1 + 1/2", "1 × 1/2"]
    assert "readings" not in out_of_range
