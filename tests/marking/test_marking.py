import csv
import os
import subprocess
import sys
from pathlib import Path

import pytest

import symprob
from symprob.checking import Checker
from symprob.core import limits
from symprob.core.diagnostics import InputError
from symprob.formats.sheets import read_sheet
from symprob.marking import Marker, Submission, compute_credit, read_submissions
from tests.formats.test_sheets import write_sheet

EXAMPLES = Path(__file__).parents[2] / "examples"
FACTS = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05\n"
TWO_QUESTIONS = symprob.parse(FACTS + "find P(T), P(D | T)")  # 0.05425 and 0.08295


def run_mark(*arguments, problem=EXAMPLES / "screening.prob"):
    command = [Path(sys.executable).with_name("symprob"), "mark", problem, *arguments]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60, check=False)


def read_marks(path):
    with path.open(encoding="utf-8-sig") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def test_mark_grades_example_class(tmp_path):
    process = run_mark(EXAMPLES / "homework" / "class", "-o", tmp_path)
    marks = read_marks(tmp_path / "marks.csv")
    assert [row["total"] for row in marks.values()] == ["1", "0.5", "0.5", "0", "0", ""]
    assert marks["student-03"]["Q1 mistakes"] == "misread_value"
    assert "weighted" in (tmp_path / marks["student-02"]["feedback"]).read_text("utf-8")
    assert process.stdout.index("inverse") < process.stdout.index("misread_value")


def test_mark_flags_unreadable_files_and_backs_up_earlier_output(tmp_path):
    (directory := tmp_path / "class").mkdir()
    (directory / "huge.txt").write_text("1 + " * limits.WORKING_BYTES)
    (directory / "photo.jpg").write_bytes(b"\xff\xd8\xff\x00")
    (directory / "binary.txt").write_bytes(bytes(range(256)))
    (directory / "word.txt").write_bytes("答：概率约为 8.3%\r\n".encode("utf-16"))
    (directory / ".DS_Store").write_bytes(b"\0")
    (directory / "online").mkdir()
    (directory / "online" / "text.html").write_text(
        "<body><p>8.3 &times; 10<sup>-2</sup></p></body>"
    )
    if hasattr(os, "mkfifo"):
        os.mkfifo(directory / "pipe.txt")
    (output_directory := directory / "results").mkdir()
    (output_directory / "marks.csv").write_text("marks that were edited by hand")
    assert run_mark(directory, "-o", output_directory).returncode == 0
    marks = read_marks(output_directory / "marks.csv")
    assert {name for name, row in marks.items() if row["total"] == "1"} == {"word", "online"}
    assert {name for name, row in marks.items() if row["for a person"]} | {"pipe"} == {
        "huge", "photo", "binary", "pipe",
    }  # fmt: skip
    backup_path = output_directory / "earlier-1" / "marks.csv"
    assert backup_path.read_text() == "marks that were edited by hand"


def test_mark_escapes_student_names_and_answers(tmp_path):
    names = ["=cmd()", "../../escape", "<script>x</script>", "CON", "same", "SAME", "长" * 300]
    with (export := tmp_path / "export.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(
            [["Name", "Answer"], *([name, "<script>0.083"] for name in names)]
        )
    assert run_mark(export, "-o", tmp_path / "marks.xlsx").returncode == 0
    assert list(read_sheet(tmp_path / "marks.xlsx").columns[0]) == names
    pages = list(tmp_path.rglob("feedback/*"))
    assert len({page.name.casefold() for page in pages}) == len(names)
    assert not any("<script>" in page.read_text("utf-8") for page in tmp_path.rglob("*.html"))


def test_mark_does_not_overwrite_submissions(tmp_path):
    (export := tmp_path / "marks.csv").write_text("Name,Answer\na,0.083\n")
    assert run_mark(export, "-o", tmp_path).returncode == 2
    assert export.read_text() == "Name,Answer\na,0.083\n"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Student,Q1,Q2", "s,0.054,0.083"),
        ("Who,Q1,Q2", "s,0.054,0.083"),
        ("Email,Name,(b),(a),Score", "s@example.org,s,0.083,0.054,3"),
        ("Timestamp,Name,Find P(D | T),What is P(T)?", "2027-01-11,s,0.083,0.054"),
        (
            "First name,State,Question 1,Response 1,Question 2,Response 2",
            "s,Finished,?,0.054,?,0.083",
        ),
        ("name,id,attempt,4821: P(T)?,1,4822: P(D|T)?,2,score", "s,7,1,0.054,0,0.083,0,0"),
        ("Last Name,First Name,Full Name,Answer 1,Answer 2", "x,y,s,0.054,0.083"),
        ("序号,学号,姓名,第1题,第2题", "1,1001,s,0.054,0.083"),
    ],
)
@pytest.mark.parametrize("extension", [".csv", ".xlsx"])
def test_read_submissions_detects_export_columns(tmp_path, header, row, extension):
    write_sheet(path := tmp_path / f"export{extension}", [header.split(","), row.split(",")])
    (submission,) = read_submissions(path, list(enumerate(TWO_QUESTIONS.questions(), 1)))
    assert (submission.student, submission.read_working()) == ("s", ["0.054", "0.083"])


def test_read_submissions_requires_selectors_for_ambiguous_columns(tmp_path):
    write_sheet(path := tmp_path / "export.csv", [["Name", "red", "green", "blue"], [*"s123"]])
    questions = list(enumerate(TWO_QUESTIONS.questions(), 1))
    with pytest.raises(InputError, match="which columns"):
        read_submissions(path, questions)
    assert read_submissions(path, questions, ["blue", "red"])[0].read_working() == ["3", "1"]


def test_check_returns_unreadable_for_cell_with_image():
    working = Submission("s", ('<p><img src="photo.png"></p>', "0.083")).read_working()
    report = Checker(TWO_QUESTIONS.knowledge, TWO_QUESTIONS.questions()).check(working)
    assert [question.verdict for question in report.questions] == ["unreadable", "correct"]


def test_mark_submissions_uses_model_per_submission_and_continues_after_timeout():
    def create_model(submission):
        return symprob.parse(f"P(A) = {submission.details['probability']}; find P(~A)")

    slow_working = "P(~A) = " + " + ".join(f"(p + {n})^900" for n in range(400))
    submissions = [
        Submission("a", ("0.8",), {"probability": "0.2"}),
        Submission("b", (slow_working,), {"probability": "p"}),
        Submission("c", ("0.8",), {"probability": "0.3"}),
    ]
    results = [
        result
        for result, _ in Marker(create_model, timeout_seconds=3).mark_submissions(submissions)
    ]
    assert [result.total for result in results] == [1, None, 0]
    assert "longer than" in results[1].review_reason


@pytest.mark.parametrize(
    ("working", "expected"),
    [
        ("(a) 0.054 (b) 0.08", [1, 0.75]),
        ("(a) P(T) = P(T|D) = 0.054\n(b) P(D|T) = P(T|D)P(D)/P(T)", [0.5, 0.25]),
        ("(a) P(T) = 0.95\n(b) P(D|T) = 0.0045/0.95 = 0.00474", [0, 0.5]),
        ("(a) P(T) = P(T)\n(b) P(D|T) <= 1", [0, 0]),
        ("(a) P(T) = 1 - (1 - P(T))\n(b) P(D|T) = P(D|T) P(T) / P(T)", [0, 0]),
        ("(a) P(D) = 0.005\n(b) P(D|T", [0, None]),
        ("(b) P(D|T) = P(T|D)P(D)/P(T)\n= 0.045/0.05425\n= 0.5", [0, 0]),
    ],
)
def test_compute_credit_gives_partial_credit(working, expected):
    assert list(map(compute_credit, TWO_QUESTIONS.check(None, working).questions)) == expected
