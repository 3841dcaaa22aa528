"""End-to-end problems with their expected results, from tests/cases/*.cases.

`=== name` starts a problem, and its comments state the expected results:

    #= ANSWER ; uses RULE ... ; steps MAX ; atoms    the next result (`atoms` allows that rule)
    #! PATTERN                                       an error, on this line if it has a statement
    --- FILE                                         a file in the problem's directory
    --- answer #= VERDICT ; line N ; mistake NAME    a student's working; `/` separates verdicts
"""

import json
import re
from pathlib import Path

import pytest
import sympy

import symprob

CASES = {
    f"{path.stem}:{case.split()[0]}": case.partition("\n")[2]
    for path in sorted(Path(__file__).with_name("cases").glob("*.cases"))
    for case in path.read_text("utf-8").split("\n=== ")[1:]
}


def parse_expectation(text):
    """Return the tokens of the answer in `text`, and a dict of the tokens of each option."""
    answer, *options = (clause.split() for clause in text.split(";"))
    return answer, {name: tokens for name, *tokens in options}


def parse_value(text):
    text = text.replace("θ", "theta")
    symbols = {name: sympy.Symbol(name) for name in re.findall(r"\b[A-Z]\b", text)}
    return sympy.sympify(text, symbols)


def assert_same_values(actual_values, expected_values):
    assert len(actual_values) == len(expected_values)
    for actual, expected in zip(actual_values, expected_values, strict=True):
        difference = parse_value(actual) - parse_value(expected)
        if difference.free_symbols or difference.is_Rational:
            assert sympy.cancel(difference) == 0 or sympy.simplify(difference) == 0, (
                f"got {actual}, expected {expected}"
            )
        else:
            assert abs(difference.evalf(60)) < 1e-45, f"got {actual}, expected {expected}"


def sort_recursively(value):
    if isinstance(value, dict):
        return {key: sort_recursively(item) for key, item in value.items()}
    return sorted(map(sort_recursively, value), key=str) if isinstance(value, list) else value


def collect_rules(steps):
    return [rule for step in steps for rule in (step["rule"], *collect_rules(step["substeps"]))]


def assert_result(result, expected):
    answer, options = parse_expectation(expected)
    match answer:
        case ["any"]:
            pass
        case ["undetermined" | "undefined" | "formula" as status]:
            assert result["status"] == status
        case ["between", *bounds]:
            assert_same_values(result.get("bounds") or [], bounds)
        case ["rows", *values]:
            assert_same_values([row["answer"] for row in result["rows"]], values)
        case [first, *_] if first in ("true", "false") or first[0] in "[{":
            expected_answer = json.loads(" ".join(answer))
            assert sort_recursively(result["answer"]) == sort_recursively(expected_answer)
        case _:
            assert result["status"] == "solved"
            assert_same_values([result["answer"]], [" ".join(answer)])
    used_rules = collect_rules(result["steps"])
    assert set(options.get("uses", ())) <= set(used_rules)
    assert "atoms" in options or "atoms" not in used_rules
    assert 0 < len(used_rules) <= int(options.get("steps", [1000])[0])


def assert_verdict(feedback, expected):
    [verdict], options = parse_expectation(expected)
    assert feedback.verdict in verdict.split("/")
    assert set(options.get("mistake", ())) <= set(feedback.mistakes)
    if verdict == "correct":
        assert feedback.first_error is None
        assert not feedback.mistakes
    if "line" in options:
        assert [str(feedback.first_error)] == options["line"]


def assert_rejected(problem, directory):
    with pytest.raises(symprob.Error) as exception_info:
        symprob.parse(problem, folder=directory).solve()
    diagnostic = exception_info.value.diagnostics[0]
    prefix, pattern = re.match(r"(?s)(.*)#!([^\n]*)", problem).groups()
    assert re.search(pattern.strip(), f"{diagnostic.message} {diagnostic.hint}", re.I | re.S)
    if prefix.split("\n")[-1].strip():
        assert diagnostic.place.line == prefix.count("\n") + 1


@pytest.mark.parametrize("name", CASES)
def test_solve_matches_case_expectations(name, tmp_path):
    problem, *parts = CASES[name].split("\n--- ")
    workings = []
    for part in parts:
        header, _, text = part.partition("\n")
        if "#=" in header:
            workings.append((text, header.partition("#=")[2]))
        else:
            (tmp_path / header).write_text(text, "utf-8")
    if "#!" in problem:
        assert_rejected(problem, tmp_path)
        return
    model = symprob.parse(problem, folder=tmp_path)
    for derivation, expected in zip(model.solve(), re.findall("#=(.*)", problem), strict=True):
        assert_result(json.loads(derivation.json())["results"][0], expected)
    for text, expected in workings:
        assert_verdict(model.check(None, text), expected)
