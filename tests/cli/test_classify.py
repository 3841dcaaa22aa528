"""The `symprob classify` command."""

import csv
import subprocess
import sys
from pathlib import Path

import openpyxl

TENNIS = Path("examples/tennis.prob").resolve()
HEADER = "Day;outlook;Temp;Humidity;Wind\n"


def run_classify(directory, records, *options):
    (directory / "new.csv").write_text(records)
    command = [Path(sys.executable).with_name("symprob"), "classify", TENNIS, "new.csv", *options]
    return subprocess.run(command, cwd=directory, capture_output=True, text=True)


def test_classify_prints_class_and_posterior_per_record(tmp_path):
    process = run_classify(
        tmp_path, HEADER + "=1+1;Sunny;cool;high;strong\nb;fog;;;\n", "--digits", "3"
    )
    first, second = csv.DictReader(process.stdout.splitlines())
    assert (first["predicted Play"], first["P(Play = no)"]) == ("no", "0.795")
    assert first["Day"] == "'=1+1"
    assert float(second["P(Play = yes)"]) == round(9 / 14, 3) and "Outlook" in second["note"]


def test_classify_writes_workbook(tmp_path):
    run_classify(tmp_path, HEADER + "a;overcast;cool;high;strong\n", "-o", "out.xlsx")
    _, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert row[5:8] == ("yes", 0, 1)


def test_classify_rejects_misspelt_column(tmp_path):
    process = run_classify(tmp_path, "Outlook,Temp,Humid,Wind\nsunny,cool,high,strong\n")
    assert process.returncode == 2 and "no column for Humidity" in process.stderr


def test_classify_ignores_absent_column_with_note(tmp_path):
    (row,) = csv.DictReader(
        run_classify(tmp_path, "Outlook,Temp,Wind\nsunny,,\n").stdout.splitlines()
    )
    assert row["P(Play = no)"] == "0.6" and "Humidity" in row["note"]


def test_classify_does_not_overwrite_input(tmp_path):
    records = HEADER + "a;sunny;cool;high;strong\n"
    assert run_classify(tmp_path, records, "-o", "new.csv").returncode == 2
    assert (tmp_path / "new.csv").read_text() == records
