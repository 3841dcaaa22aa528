"""`symprob variants`, and marking each student against their own version."""

import csv
import json
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

from symprob.cli import create_command_group
from tests.typesetting import compile_latex, extract_pdf_text

EXERCISE = Path(__file__).parents[2] / "examples" / "exercise.prob"
# Some parameter combinations are inconsistent, and with b = 0 the question is undefined.
PARTLY_INVALID = """
param a in {0.2, 0.5}; param b in {0, 0.3, 0.6}; param c in {0, 0.1, 0.4}
P(A) = a; P(B) = b; P(A B) = c
find P(A | B)
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("partly-invalid.prob").write_text(PARTLY_INVALID)


def run_command(*arguments):
    return CliRunner().invoke(create_command_group(), list(map(str, arguments)))


def create_versions(problem, *options, output_directory="quiz"):
    result = run_command("variants", problem, "-o", output_directory, *options)
    assert result.exit_code == 0, result.stderr
    return json.loads(Path(output_directory, "versions.json").read_text("utf-8"))["versions"]


def compute_expected_answers(version):
    old_share, old_rate, new_rate = map(Fraction, version["values"].values())
    fault_probability = old_share * old_rate + (1 - old_share) * new_rate
    return [fault_probability, old_share * old_rate / fault_probability]


def format_submission(version):
    return "P(F) = {}\nP(A | F) = {}\n".format(*compute_expected_answers(version))


def mark_and_get_totals(problem, submissions):
    result = run_command("mark", problem, submissions, "--versions", "quiz", "-o", "results")
    assert result.exit_code == 0, result.stderr
    with open("results/marks.csv", encoding="utf-8-sig") as file:
        return [row["total"] for row in csv.DictReader(file)]


def test_variants_writes_distinct_versions_with_correct_answers():
    versions = create_versions(EXERCISE, "-n", 30, "--format", "text")
    answers = [
        [Fraction(answer["answer"]) for answer in version["answers"]] for version in versions
    ]
    assert answers == list(map(compute_expected_answers, versions))
    assert len(set(map(tuple, answers))) == 30


def test_variants_evaluates_integer_arithmetic_in_sheet():
    Path("a.prob").write_text("param r in {3}; param b in {8}; P(A) = r/(r + b); find P(~A)")
    create_versions("a.prob", "-n", 1, "--format", "text")
    assert "P(A) = 3/11." in Path("quiz/sheets.txt").read_text("utf-8")


def test_variants_writes_same_versions_for_same_seed():
    first = create_versions(EXERCISE, "-n", 4)
    assert first == create_versions(EXERCISE, "-n", 4)
    assert first == create_versions(EXERCISE, "-n", 6, output_directory="more")[:4]
    assert first != create_versions(EXERCISE, "-n", 4, "--seed", 2, output_directory="other")
    assert "holds other versions" in run_command("variants", EXERCISE, "-n", 5, "-o", "quiz").stderr


def test_variants_skips_inconsistent_and_undefined_values():
    valid_values = {
        (a, b, c)
        for a in (2, 5)
        for b in (3, 6)
        for c in (0, 1, 4)
        if max(0, a + b - 10) <= c <= min(a, b)
    }
    versions = create_versions("partly-invalid.prob", "-n", len(valid_values))
    actual = {
        tuple(10 * Fraction(value) for value in version["values"].values()) for version in versions
    }
    assert actual == valid_values
    result = run_command(
        "variants", "partly-invalid.prob", "-n", len(valid_values) + 1, "-o", "more"
    )
    assert f"only {len(valid_values)} different" in result.stderr and not Path("more").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("param a in {0.2, 0.5}; P(A) = a; P(B) = 0.7; find P(A B)", "this is undetermined"),
        ("param unused in 1..9; P(A) = 0.5; find P(~A)", "only 1 different"),
        ("param a in {0.2, 0.5}; P(A) = a; find P(Zed)", "Zed"),
        ("P(A) = a; find P(~A)", "no parameter lists"),
    ],
)
def test_variants_rejects_exercise_with_too_few_versions(text, message):
    Path("a.prob").write_text(text)
    result = run_command("variants", "a.prob", "-n", 2, "-o", "quiz")
    assert result.exit_code == 2 and message in result.stderr


def test_variants_writes_sheets_solutions_and_key_that_compile(tmp_path):
    Path("a.prob").write_text(
        "param n in 3..9; param k in 1..2; var X ~ binomial(n, 1/2)\n"
        "find P(X = k), P(X), argmax P(X), E[X] > 2"
    )
    Path("class.txt").write_text("R&D_50%\n\\input{x}\n")
    create_versions("a.prob", "--roster", "class.txt", "--format", "tex")
    for name in ("sheets", "solutions", "key"):
        source = Path(f"quiz/{name}.tex").read_text("utf-8")
        text = extract_pdf_text(compile_latex(source, tmp_path))
        assert r"\input{x}" in text.replace(" ", "") and ("Answer" in text) == (name != "sheets")


def test_mark_selects_version_from_roster():
    Path("class.csv").write_text("Name,ID\nstudent-01,901\nstudent-02,902\nstudent-03,903\n")
    first, second, _ = create_versions(EXERCISE, "--roster", "class.csv", "--separate")
    assert "student-02" in Path("quiz/sheet-2.html").read_text("utf-8")
    Path("work").mkdir()
    submitted_versions = {
        "902": second,
        "Student 01_77_assignsubmission_file": first,
        "student-03": first,
        "student-04-v1": first,
    }
    for name, version in submitted_versions.items():
        Path(f"work/{name}.txt").write_text(format_submission(version))
    assert mark_and_get_totals(EXERCISE, "work") == ["2", "2", "0", ""]


def test_mark_reads_version_from_submission_without_roster():
    first, second = create_versions(EXERCISE, "-n", 2)
    rows = [
        ("Name", "Version", "Working"),
        ("a", 2, format_submission(second)),
        ("b", 2, format_submission(first)),
        ("c", 3, format_submission(first)),
        ("d", "", format_submission(first)),
    ]
    with open("export.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    assert mark_and_get_totals(EXERCISE, "export.csv") == ["2", "0", "", ""]
    Path("work").mkdir()
    Path("work/student-01-v2.txt").write_text(format_submission(second))
    assert mark_and_get_totals(EXERCISE, "work") == ["2"]


@pytest.mark.parametrize(
    ("file", "original", "replacement", "message"),
    [
        ("partly-invalid.prob", "P(A | B)", "P(B | ~A)", "no longer gives version"),
        ("partly-invalid.prob", "0.3, 0.6", "0.35, 0.65", "no longer gives version"),
        ("quiz/versions.json", '"format": 1', '"format": 2', "this is format 2"),
        ("quiz/versions.json", '"values"', '"other"', "not a record of versions"),
    ],
)
def test_mark_rejects_stale_or_invalid_versions_file(file, original, replacement, message):
    create_versions("partly-invalid.prob", "-n", 3)
    Path(file).write_text(Path(file).read_text().replace(original, replacement))
    Path("work").mkdir()
    Path("work/a-v1.txt").write_text("0.5")
    result = run_command(
        "mark", "partly-invalid.prob", "work", "--versions", "quiz", "-o", "results"
    )
    assert result.exit_code == 2 and message in result.stderr
