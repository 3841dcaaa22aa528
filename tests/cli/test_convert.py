import subprocess
import sys
from fractions import Fraction

import symprob
from tests.formats.test_network_readers import HUGIN


def run_convert(*paths):
    command = [sys.executable, "-c", "from symprob.cli import main; main()", "convert", *paths]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_convert_writes_file_and_reports_changes(tmp_path):
    (tmp_path / "farm.net").write_text(HUGIN.replace("(40 60)", "(1 2)"))
    process = run_convert(tmp_path / "farm.net", tmp_path / "farm.bif")
    assert (process.returncode, process.stdout) == (0, "")
    assert all(
        fragment in process.stderr for fragment in ("divided", "rounded", "'0 - 5' to 0_-_5")
    )
    assert symprob.load(tmp_path / "farm.bif").value('P(Rain = "0_-_5")') == Fraction(1, 2)


def test_convert_rejects_non_network(tmp_path):
    (tmp_path / "facts.prob").write_text("P(A or B) = 0.7")
    process = run_convert(tmp_path / "facts.prob", tmp_path / "facts.bif")
    assert process.returncode == 2 and "not a network" in process.stderr
    assert not (tmp_path / "facts.bif").exists()
