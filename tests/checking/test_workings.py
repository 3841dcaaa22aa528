"""Workings as students write them, from the `.cases` files in this directory.

Each has the header `--- FILE #= VERDICTS`, with one verdict for each question and `/` between
alternatives. Options after `;` apply to the first question that is not correct: the `line` of its
first error, a subset of its mistakes (`mistake`) or the exact set (`only`).
"""

import re
from functools import cache
from pathlib import Path

import pytest

import symprob
from symprob.checking import Checker
from symprob.formats.workings import load_working


def generate_cases():
    for path in sorted(Path(__file__).parent.glob("*.cases")):
        _, *parts = re.split(r"^=== (\S+).*\n", path.read_text("utf-8"), flags=re.M)
        for name, body in zip(parts[::2], parts[1::2], strict=True):
            problem, *sections = re.split(r"^--- (.*#=.*)\n", body, flags=re.M)
            for number, pair in enumerate(zip(sections[::2], sections[1::2], strict=True), 1):
                yield pytest.param(problem, *pair, id=f"{path.stem}-{name}-{number}")


@cache
def create_checker(problem):
    model = symprob.parse(problem)
    return Checker(model.knowledge, model.questions())


@pytest.mark.parametrize(("problem", "header", "working"), list(generate_cases()))
def test_check_returns_expected_verdicts(problem, header, working, tmp_path):
    file_name, expectation = header.split("#=")
    verdicts, *clauses = map(str.split, expectation.split(";"))
    options = {name: values for name, *values in clauses}
    path = tmp_path / f"working{Path(file_name.strip()).suffix}"
    path.write_text(working, "utf-8")

    questions = create_checker(problem).check(load_working(path)).questions

    for question, alternatives in zip(questions, verdicts, strict=True):
        assert question.verdict in alternatives.split("/")
        if question.is_correct:
            assert (question.first_error, question.mistakes) == (None, ())
    first = next((question for question in questions if not question.is_correct), questions[0])
    assert str(first.first_error) in options.get("line", [str(first.first_error)])
    assert set(options.get("mistake", ())) <= set(first.mistakes)
    assert set(options.get("only", first.mistakes)) == set(first.mistakes)
