"""Run every example in the docs, and compare its output with the documented output."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import symprob
from symprob.core import limits
from symprob.derivation.rules import RULES

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def find_code_blocks(page, language):
    """Return each fenced `language` block of `page`, with any `text` block right after it."""
    pattern = rf"^```{language}\n(.*?)^```\n(?:\s*```text\n(.*?)^```\n)?"
    return re.findall(pattern, page.read_text("utf-8"), re.S | re.M)


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@parametrize_pages
def test_solve_matches_documented_output_of_prob_blocks(page, working_directory):
    for text, expected in find_code_blocks(page, "prob"):
        model = symprob.parse(text)
        solutions = model.solve() if model.problem.questions else []
        for solution in solutions:
            assert solution.steps or solution.status == "undetermined", text
        if expected:
            assert "\n\n".join(map(str, solutions)) == expected.rstrip("\n")


@parametrize_pages
def test_exec_runs_documented_python_blocks_without_error(page, working_directory):
    for code, _ in find_code_blocks(page, "python"):
        exec(compile(code, page.name, "exec"), {})


@parametrize_pages
def test_cli_prints_documented_output_of_console_blocks(page, working_directory):
    for session, _ in find_code_blocks(page, "console"):
        for command, expected in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
            program, *arguments = shlex.split(command, comments=True)
            assert program == "symprob"
            if ".pdf" in command and not shutil.which("pdflatex"):
                pytest.skip("TeX is not installed")
            process = subprocess.run(
                [Path(sys.executable).with_name(program), *arguments],
                capture_output=True,
                encoding="utf-8",
            )
            assert process.returncode in (0, 1) or "error" in expected, process.stderr
            assert expected.strip() in ("", process.stdout.strip(), process.stderr.strip()), command


@parametrize_pages
def test_relative_link_targets_exist(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target in re.findall(r"(?:\]\(|src=\")([^)\"#:]+)[)\"#]", prose):
        assert (page.parent / target).exists(), target


def test_docs_list_every_rule_and_limit():
    architecture = (ROOT / "docs" / "architecture.md").read_text("utf-8").replace("\\|", "|")
    assert [rule.name for rule in RULES.values() if rule.identity not in architecture] == []
    rows = (ROOT / "docs" / "limits.md").read_text("utf-8").splitlines()
    for name, value in vars(limits).items():
        if name.isupper():
            assert any(f"`{name}`" in row and f"{value:,}" in row for row in rows), name
