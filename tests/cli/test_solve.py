"""End-to-end tests of `symprob solve`."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from symprob.cli import create_command_group

SYMPROB_COMMAND = [sys.executable, "-m", "symprob"]
SCREENING = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05\nfind P(D | T)\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.prob").write_text(SCREENING)


def run_solve(*arguments, stdin=None):
    return CliRunner().invoke(create_command_group(), ["solve", *arguments], input=stdin)


def run_subprocess(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*SYMPROB_COMMAND, *arguments], timeout=60, **options)


def test_solve_writes_no_ansi_codes_to_pipe():
    result = run_solve("a.prob")
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.endswith("= 18/217 ≈ 0.08295\n")
    assert "\x1b" not in result.stdout


def test_solve_reads_stdin_and_question_arguments():
    result = run_solve("-", "P(T)", "P(~D)", "--detail", "answer", stdin=SCREENING.encode("utf-16"))
    assert result.stdout.split("\n\n") == ["P(T) = 0.05425", "P(¬D) = 0.995\n"]


@pytest.mark.parametrize(("name", "prefix"), [("o.json", "{"), ("o.md", "$$"), ("o.MML", "<math")])
def test_solve_infers_format_from_extension(name, prefix):
    assert run_solve("a.prob", "-o", name).stdout == ""
    assert Path(name).read_text("utf-8").startswith(prefix)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.prob"], "cannot read"),
        (["a.prob", "-o", "o.xyz"], "implies no format"),
        (["a.prob", "-o", "./a.prob", "--format", "text"], "would be overwritten"),
        (["a.prob", "-o", "nowhere/o.txt"], "cannot write"),
        (["a.prob", "--format", "word"], "text, latex"),
        (["a.prob", "--digits", "0"], "digits"),
        (["a.prob", "--lang", "xx"], "en, zh"),
        (["a.prob", "P(Q)"], "Q"),
        (["a.prob", "o.pdf"], "put -o before"),
        (["a.prob", "--format", "text", "-o", "o.pdf"], "would not open"),
        (["a.prob", "--template", "missing.docx", "-o", "o.docx"], "cannot read missing.docx"),
    ],
)
def test_solve_exits_with_2_on_invalid_input(arguments, message):
    result = run_solve(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert Path("a.prob").read_text() == SCREENING


def test_solve_does_not_overwrite_included_file():
    result = run_solve("-", "-o", "a.prob", "--format", "text", stdin='include "a.prob"\nfind P(T)')
    assert "would be overwritten" in result.stderr
    assert Path("a.prob").read_text() == SCREENING


def test_solve_reports_all_errors_as_json():
    result = run_solve("-", "--format", "json", stdin="P(Rain) = 0.2\nfind P(Rian)\nfind P(Snow)")
    first, second = json.loads(result.stdout)["errors"]
    assert result.exit_code == 2
    assert (first["file"], first["line"], first["column"], second["line"]) == ("<stdin>", 2, 8, 3)
    assert "Rain" in first["hint"]


def test_solve_reports_internal_error_without_traceback(monkeypatch):
    monkeypatch.delenv("SYMPROB_DEBUG", raising=False)
    monkeypatch.setattr("symprob.api.load", lambda path: 1 / 0)
    result = run_solve("a.prob")
    assert result.exit_code == 2
    assert "fault in symprob" in result.stderr


def test_help_shows_examples_without_heavy_imports():
    process = run_subprocess("solve", "--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    assert b"symprob solve alarm.prob" in process.stdout
    assert b"click" in process.stderr
    assert not any(
        name in process.stderr for name in (b"sympy", b"lark", b"rich.", b"symprob.core.terms")
    )


def test_version_option_prints_version():
    assert CliRunner().invoke(create_command_group(), ["--version"]).stdout.startswith("symprob 0.")


@pytest.mark.parametrize("encoding", ["cp1252", "cp936"])
def test_solve_writes_utf8_under_legacy_code_page(encoding):
    process = run_subprocess("solve", "a.prob", env={**os.environ, "PYTHONIOENCODING": encoding})
    assert (process.returncode, process.stderr) == (0, b"")
    assert "¬D" in process.stdout.decode()


def test_solve_exits_with_0_on_closed_pipe():
    read_fd, write_fd = os.pipe()
    os.close(read_fd)
    process = run_subprocess("solve", "a.prob", stdout=write_fd)
    os.close(write_fd)
    assert (process.returncode, process.stderr) == (0, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("argument", ["a.prob", "--help"])
def test_solve_exits_with_2_on_full_disk(argument):
    with open("/dev/full", "w") as full_device:
        process = run_subprocess("solve", argument, stdout=full_device)
    assert process.returncode == 2
    assert process.stderr == b"error: cannot write the output: No space left on device\n"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_solve_exits_with_2_on_invalid_input_if_stderr_is_full():
    with open("/dev/full", "w") as full_device:
        assert run_subprocess("solve", "missing.prob", stderr=full_device).returncode == 2


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_solve_exits_with_130_on_sigint():
    os.mkfifo("slow.prob")
    process = subprocess.Popen([*SYMPROB_COMMAND, "solve", "slow.prob"], stderr=subprocess.PIPE)
    with open("slow.prob", "w"):  # blocks until the command opens the FIFO
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=30)
    assert (process.returncode, stderr.strip()) == (130, b"")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_solve_shows_colour_and_progress_bar_on_terminal():
    script = (
        "import symprob.cli.console as console; console.PROGRESS_DELAY_SECONDS = 0; "
        "import symprob.__main__"
    )
    master_fd, slave_fd = os.openpty()
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    command = [sys.executable, "-c", script, "solve", "a.prob"]
    subprocess.run(
        command, stdout=slave_fd, stderr=slave_fd, env=env | {"TERM": "xterm"}, timeout=60
    )
    os.close(slave_fd)
    output = b""
    while "≈".encode() not in output:
        output += os.read(master_fd, 65536)
    os.close(master_fd)
    assert b"Working" in output
    assert b"\x1b[36mBayes" in output
