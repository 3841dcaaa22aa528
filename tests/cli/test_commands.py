"""Usage errors common to all commands, and output of numbers longer than a line."""

import json
import shutil
from fractions import Fraction
from pathlib import Path
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

import symprob
from symprob.algebra.values import format_integer
from symprob.cli import create_command_group
from tests.typesetting import compile_latex, extract_pdf_text


@pytest.fixture(autouse=True)
def example_directory(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def run_command(command_line, stdin=None):
    return CliRunner().invoke(create_command_group(), command_line.split(), input=stdin)


@pytest.mark.parametrize(
    ("command_line", "hint"),
    [
        ("solve tennis.csv", 'data "tennis.csv"'),
        ("solve handout.tex", "symprob build handout.tex"),
        ("build handout.tex -o notes.md", "keeps the format"),
        ("build handout.md -o handout.md", "would be overwritten"),
        ("variants exercise.prob -n 2 -o quiz.pdf", "not a folder"),
        ("variants exercise.prob -n 2 -o -", "not a folder"),
        ("mark screening.prob homework/class -o marks.pdf", "not a folder"),
        ("draw screening.prob tree.svg", "put -o before"),
        ("check screening.prob 18/217", "--answer 18/217"),
        ("template docx -o course.docx", ".md file"),
        ("convert burglary.prob -o burglary.prob", "would be overwritten"),
        ("classify tennis.prob tennis.new.csv -o tennis.csv", "would be overwritten"),
    ],
)
def test_cli_gives_hint_and_changes_no_file_on_usage_error(command_line, hint):
    def snapshot_directory():
        return {path: path.is_file() and path.read_bytes() for path in Path().iterdir()}

    before, result = snapshot_directory(), run_command(command_line)
    assert (result.exit_code, hint in result.stderr) == (2, True), result.stderr
    assert snapshot_directory() == before


def test_solve_does_not_overwrite_reference_docx():
    assert run_command("solve dice.prob -o course.docx").exit_code == 0
    result = run_command("solve dice.prob --template course.docx -o course.docx")
    assert "overwritten" in result.stderr


def test_solve_and_draw_accept_file_extension_as_format():
    assert run_command("solve screening.prob --format md").stdout.startswith("$$")
    assert r"\begin{tikzpicture}" in run_command("draw screening.prob --format tex").stdout


def test_check_applies_style_options():
    result = run_command("check screening.prob --answer 0.9 --letter Pr")
    assert "Pr(D | T) = 18/217" in result.stdout


@pytest.mark.parametrize(
    "command_line", ["solve dice.prob --detail most", "check dice.prob --precision 0"]
)
def test_cli_reports_invalid_option_as_json(command_line):
    result = run_command(f"{command_line} --format json")
    (error,) = json.loads(result.stdout)["errors"]
    assert (result.exit_code, command_line.split()[2] in error["message"]) == (2, True)


def test_convert_prints_problem_to_stdout():
    assert symprob.parse(run_command("convert burglary.prob").stdout).value("P(E)") == Fraction(
        2, 1000
    )


LONG_ANSWER = "P(A) = (2/3)^21000; find P(~A)"
TINY_ANSWER = "P(A) = 1e-5000; P(B | A) = 0.5; find P(AB)"
DENOMINATOR = format_integer(3**21000)


@pytest.mark.parametrize("extension", ["txt", "json", "md", "mml", "html", "tex", "docx"])
def test_solve_writes_long_and_tiny_answers(extension, tmp_path):
    def solve_to_text(problem):
        output_path = Path(f"out.{extension}")
        assert run_command(f"solve - -o {output_path}", problem).exit_code == 0
        if extension == "docx":
            return ZipFile(output_path).read("word/document.xml").decode()
        text = output_path.read_text("utf-8")
        return extract_pdf_text(compile_latex(text, tmp_path)) if extension == "tex" else text

    long_output, tiny_output = solve_to_text(LONG_ANSWER), solve_to_text(TINY_ANSWER)
    if extension in ("txt", "json"):
        assert DENOMINATOR in long_output
    else:
        assert all(part in long_output for part in (DENOMINATOR[:10], DENOMINATOR[-10:], "10020"))
    if extension == "json":
        assert json.loads(tiny_output)["results"][0]["answer"] == "1/2" + "0" * 5000
    else:
        assert "5001" in tiny_output and "0" * 10 not in tiny_output
