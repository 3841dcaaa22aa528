import json
import subprocess
import sys
from pathlib import Path

import pytest

import symprob
from symprob.checking.misconceptions import MISCONCEPTIONS
from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError
from symprob.core.messages import list_languages, load_catalogue
from symprob.output import FORMATS

EXAMPLES = Path(__file__).parents[2] / "examples"
SCREENING = symprob.load(EXAMPLES / "screening.prob")  # P(D | T) = 18/217 = 0.082949...
UNWEIGHTED_WORKING = (EXAMPLES / "homework" / "working.txt").read_text("utf-8")


def check_lines(working):
    """Check `working` and return the JSON records of its lines."""
    return json.loads(SCREENING.check(None, working).json())["questions"][0]["lines"]


def test_check_marks_propagated_error_as_follows():
    statuses = [line["status"] for line in check_lines(UNWEIGHTED_WORKING)]
    assert statuses == ["skipped", "false", "holds", "follows", "follows"]


def test_check_reports_independent_second_error():
    working = UNWEIGHTED_WORKING.replace("0.00474", "0.0474")
    assert check_lines(working)[-1]["status"] == "false"
    assert SCREENING.check(None, working).mistakes == ("unweighted_total", "arithmetic")


@pytest.mark.parametrize(
    ("working", "expected"),
    [
        ("P(T) = P(T|D)P(D) + P(T|~D)P(D)", "P(D)"),
        ("P(T) = 0.9*0.005 + 0.05*0.959", "0.959"),
        (r"P(D|T) &= \frac{P(T|D) P(D)}{P(T|D) + P(T|\bar D)} \\", r"P(T|D) + P(T|\bar D)"),
    ],
)
def test_check_span_covers_false_subterm(working, expected):
    start, end = check_lines(working)[0]["span"]
    assert working[start:end].strip("{}") == expected
    assert start > working.index("=") + 8


@pytest.mark.parametrize(
    ("working", "rule"),
    [
        ("P(D|T) = P(D,T)/P(T)", "definition"),
        ("P(D|T) = P(D)P(T|D)/P(T)", "bayes"),
        ("P(T) = P(T|~D)P(~D) + P(D)P(T|D)", "total_probability"),
        ("P(T) = P(T,D) + P(T,~D)", "marginalization"),
        ("P(T,D) = P(D)P(T|D)", "chain_rule"),
        ("P(~T) = 1 - P(T)", "complement"),
        ("P(D or T) = P(D) + P(T) - P(D,T)", "addition"),
        ("P(T|D) = 0.9", "given"),
    ],
)
def test_check_reports_rule_of_line(working, rule):
    assert check_lines(working)[0]["rule"] == rule


def test_check_describes_mistake_with_problem_names():
    assert "0.9 is P(T | D). The question asks for P(D | T)." in str(SCREENING.check(None, "0.9"))


@pytest.mark.parametrize(
    ("answer", "options", "verdict"),
    [
        ("0.083", {"digits": 3}, "close"),
        ("0.0829", {"digits": 3}, "correct"),
        ("0.08", {"digits": 1}, "correct"),
        ("18/217", {"digits": 9}, "correct"),
        ("0.08295", {"exact": True}, "close"),
        ("P(D|T) = 18/217 ≈ 0.083", {"exact": True}, "correct"),
        ("P(Ill | Pos) = 0.083", {"names": {"Ill": "D", "Pos": "T"}}, "correct"),
        ("P(Well | T) = 0.917", {"names": {"Well": "not D"}}, "incomplete"),
    ],
)
def test_check_applies_options_to_verdict(answer, options, verdict):
    assert SCREENING.check(None, answer, **options).verdict == verdict


def test_check_rejects_name_for_unknown_event():
    with pytest.raises(InputError, match="no such event"):
        SCREENING.check(None, "0.083", names={"Ill": "Q"})


@pytest.mark.parametrize(
    ("working", "hint"),
    [
        ("", "P(D | T) = P(T | D) P(D) / P(T)"),
        ("0.5", "P(D | T) = P(T | D) P(D) / P(T)"),
        ("P(D|T) = P(T|D)P(D)/P(T)", "P(T) = P(T | D) P(D) + P(T | ¬D) P(¬D)"),
        (UNWEIGHTED_WORKING, "P(T) = P(T | D) P(D) + P(T | ¬D) P(¬D)"),
        ("P(T) = 0.05425\nP(D|T) = P(T|D)P(D)/P(T)", "Put in the numbers"),
        ("P(D|T) = 0.0045/0.05425 = 0.83", "Work out the marked part again"),
    ],
)
def test_check_hint_gives_next_step_without_answer(working, hint):
    feedback = SCREENING.check(None, working, hints=True)
    assert hint in json.loads(feedback.json())["questions"][0]["hint"]
    for text in (str(feedback), feedback.json()):
        assert "18/217" not in text and "0.082" not in text


@pytest.mark.parametrize("output_format", FORMATS)
@pytest.mark.parametrize("language", list_languages())
def test_render_escapes_student_text(output_format, language):
    working = "<script>alert(1)</script> \\input{secret} \x1b[31m\n" + UNWEIGHTED_WORKING
    output = SCREENING.check(None, working).render(output_format, lang=language)
    assert "0.00474" in output and "\x1b" not in output
    assert "<script>" not in output or output_format in ("text", "json", "latex")
    assert "\\input{" not in output or output_format != "latex"


@pytest.mark.parametrize("language", list_languages())
def test_load_catalogue_returns_title_and_message_for_each_misconception(language):
    names = {rule.name for rule in MISCONCEPTIONS}
    catalogue = load_catalogue(language)
    assert names <= catalogue["mistake"].keys() & catalogue["misconception"].keys()


@pytest.mark.parametrize("working", ["1" * (limits.WORKING_BYTES + 1), "1\n" * 2000])
def test_check_rejects_oversized_working(working):
    with pytest.raises(LimitError):
        SCREENING.check(None, working)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["--answer", "8.3%"], 0),
        (["-"], 1),
        (["--question", "P(T)", "--answer", "0.054"], 0),
        ([], 2),
    ],
)
def test_check_command_returns_exit_status(arguments, status):
    command = [Path(sys.executable).with_name("symprob"), "check", EXAMPLES / "screening.prob"]
    process = subprocess.run([*command, *arguments], input=b"0.9", capture_output=True, check=False)
    assert process.returncode == status
    assert b"Traceback" not in process.stderr


def test_check_reports_name_bindings():
    working = "P(Sick) = 0.005\nP(+|Sick) = 0.9\nP(Sick|+) = 0.083"
    feedback = SCREENING.check(None, working)
    assert feedback.verdict == "correct"
    assert json.loads(feedback.json())["questions"][0]["names"] == {"Sick": "D", "+": "T"}
    assert "“Sick” as $D$" in feedback.markdown()


def test_check_rejects_oversized_irrational_power():
    with pytest.raises(LimitError, match="digits"):
        SCREENING.check(None, "P(D|T) = 9^9^9.5")


def test_check_returns_unreadable_for_ambiguous_name():
    model = symprob.parse("P(A) = 0.5; P(B) = 0.5; P(A, B) = 0.1; P(C | A) = 0.2; find P(A, C)")
    assert model.check(None, "P(X) = 0.5\nP(X, C) = 0.3").verdict == "unreadable"


def test_check_reads_table_cells_from_other_questions():
    model = symprob.parse("var X in {a, b}; P(X) = [0.3, 0.7]; find P(X), P(X = b)")
    assert model.check("P(X)", "P(X = a) = 0.3\nP(X = b) = 0.7").verdict == "correct"


def test_check_does_not_bind_boolean_state_as_name():
    model = symprob.parse("P(Rain) = 0.3; P(Wet | Rain) = 0.5; P(Wet | ~Rain) = 0.2; find P(Wet)")
    working = "P(Wet | Wet = true, Rain = false, Wet = true) = 1\nP(Wet = true) = 0.29"
    (question,) = model.check(None, working).questions
    assert (question.verdict, question.names) == ("correct", ())
