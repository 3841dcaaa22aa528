"""Text encodings of input files, and read-only output files."""

import csv
import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import symprob
from symprob.cli import create_command_group


@pytest.fixture(autouse=True)
def example_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path / "copy"))


def run_command(command_line):
    return CliRunner().invoke(create_command_group(), command_line.split())


def test_solve_and_load_apply_encoding_to_includes_and_data_sheets():
    Path("days.csv").write_text("Погода\nдождь\nдождь\nдождь\nсолнце\n", "cp1251")
    Path("records.prob").write_text('data "days.csv"  # записи', "cp1251")
    Path("a.prob").write_text('include "records.prob"\nfind P(Погода = дождь)', "utf-8")
    assert str(symprob.load("a.prob", encoding="cp1251").value()) == "3/4"
    assert "= 3/4" in run_command("solve a.prob --encoding cp1251").stdout
    without_option = run_command("solve a.prob")
    assert without_option.exit_code == 2
    assert "days.csv: note: this is not UTF-8" in without_option.stderr


def test_mark_applies_encoding_to_submissions_in_worker_processes():
    Path("a.prob").write_text("P(Дождь) = 0.3; find P(~Дождь)", "utf-8")
    Path("class").mkdir()
    for encoding in ("cp1251", "utf-8"):
        Path(f"class/{encoding}.txt").write_text("P(~Дождь) = 1 - P(Дождь) = 0.7", encoding)
    assert run_command("mark a.prob class -o out --format text --encoding cp1251").exit_code == 0
    with open("out/marks.csv", encoding="utf-8-sig") as file:
        assert ["correct" in row for row in csv.reader(file)] == [False, True, True]
    pages = [page.read_text("utf-8") for page in Path("out/feedback").iterdir()]
    assert ["1 - P(Дождь)" in page for page in pages] == [True, True]


def test_variants_applies_encoding_to_roster():
    Path("class.txt").write_text("Иван Петров\nАнна Ли\n", "koi8-r")
    run_command("variants exercise.prob --roster class.txt -o quiz --encoding koi8-r")
    assert "Иван Петров" in Path("quiz/sheets.html").read_text("utf-8")


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16-be", "utf-16-le"])
def test_build_writes_encoding_of_source(encoding):
    prefix = "\ufeff" * encoding.startswith("utf") + "Ответ\n"
    Path("a.md").write_text(prefix + "```symprob\nP(A) = 0.3\n```\n{{value: P(~A)}}", encoding)
    run_command("build a.md -o b.md --encoding cp1251")
    output = Path("b.md").read_text(encoding)
    assert output.startswith(prefix) and "0.7" in output


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [("utf-8", "0xE9 on line 2"), ("latin-99", "no encoding 'latin-99'"), ("hex", "no encoding")],
)
def test_solve_reports_wrong_encoding(encoding, expected):
    Path("a.prob").write_text("P(A) = 0.5\nfind P(A)  # café noir\n", "cp1252")
    result = run_command(f"solve a.prob --encoding {encoding}")
    assert (result.exit_code, expected in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("command_line", "name"),
    [
        ("solve screening.prob -o", "out.txt"),
        ("check screening.prob --answer 0.9 -o", "out.html"),
        ("draw burglary.prob -o", "out.svg"),
        ("convert burglary.prob", "out.bif"),
        ("classify tennis.prob tennis.new.csv -o", "out.csv"),
        ("build handout.md -o", "out.md"),
        ("mark screening.prob homework/class -o", "out.csv"),
    ],
)
def test_cli_does_not_overwrite_read_only_output(command_line, name):
    Path(name).write_text("original")
    Path(name).chmod(0o444)
    result = run_command(f"{command_line} {name}")
    assert (result.exit_code, "is read-only" in result.stderr) == (2, True)
    assert Path(name).read_text() == "original"
    assert not [entry for entry in os.listdir() if entry.startswith(".symprob")]
