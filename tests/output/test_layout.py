import json

import pytest

import symprob
from symprob.core.diagnostics import get_display_width
from symprob.core.messages import DisplayTable
from symprob.core.notation import Style
from symprob.output import render_blocks, render_solutions

SCREENING = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05"
ALARM = """
B, E -> A -> J, M
P(B) = 0.001; P(E) = 0.002
table P(A | B, E) { T, T: 0.95; T, F: 0.94; F, T: 0.29; F, F: 0.001 }
P(J | A) = 0.9; P(J | ~A) = 0.05; P(M | A) = 0.7; P(M | ~A) = 0.01
"""
UNDERDETERMINED = "P(A) = 0.3; P(B) = 0.7"


def render_solution(problem, question, format="text", detail="brief", **style):
    model = symprob.parse(problem)
    solution = model.derive(question, detail).solution
    return render_solutions([solution], model.problem, format, Style(**style), detail)


def test_render_solutions_matches_textbook_layout():
    assert render_solution(SCREENING, "P(D | T)").splitlines() == [
        "P(D | T) = P(T | D) P(D) / P(T)               Bayes' rule",
        "    P(T) = P(T | D) P(D) + P(T | ¬D) P(¬D)    total probability, over D",
        "         = 0.9 × 0.005 + 0.05 × (1 − 0.005)   given; complement",
        "         = 0.05425",
        "P(D | T) = 0.9 × 0.005 / 0.05425",
        "         = 18/217 ≈ 0.08295",
    ]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("width", [45, 60, 80])
def test_render_solutions_keeps_every_character_at_narrow_width(width, language):
    def get_sorted_characters(text):  # a line break inside a product adds a ×
        return sorted("".join(text.replace("×", "").split()))

    narrow, wide = (
        render_solution(ALARM, "P(B | J, M)", width=w, lang=language) for w in (width, 1000)
    )
    assert max(map(get_display_width, narrow.splitlines())) <= width
    assert get_sorted_characters(narrow) == get_sorted_characters(wide)


@pytest.mark.parametrize(
    ("problem", "question", "expected"),
    [
        (SCREENING, "P(D | T)", "P(D | T) = 18/217 ≈ 0.08295"),
        (ALARM, "P(B | A, ~A)", "P(B | A, ¬A) is undefined."),
        (ALARM, "dsep(B, E | J)", "The graph does not d-separate B from E given J."),
        (ALARM, "parents(A)", "Parents of A: B, E."),
        (ALARM, "parents(B)", "Parents of B: none."),
        (ALARM, "parameters", "Free parameters: 10."),
        (ALARM, "argmax P(B, E | J, M)", "Most probable: ¬B, ¬E."),
        (ALARM, "independent(B, E)", "B and E are independent."),
        (UNDERDETERMINED, "P(A) > P(B)", "It is false that P(A) > P(B)."),
        (UNDERDETERMINED, "P(A | B)", "0 ≤ P(A | B) ≤ 3/7."),
    ],
)
def test_render_solutions_shows_every_answer_type(problem, question, expected):
    (line,) = render_solution(problem, question, detail="answer").splitlines()
    assert line.endswith(expected)
    assert render_solution(problem, question).rstrip().endswith(expected.split(" = ")[-1])
    (result,) = json.loads(render_solution(problem, question, "json", "answer"))["results"]
    assert result["steps"]


def test_render_solutions_shows_distribution_as_table():
    problem = "var X in {a, b}; P(X) = [0.25, 0.75]; P(W | X = a) = 0.5; P(W | X = b) = 0.5"
    lines = render_solution(problem, "P(X | W)", detail="answer").splitlines()
    assert [line.split() for line in lines[2:]] == [["a", "0.25"], ["b", "0.75"]]
    (result,) = json.loads(render_solution(problem, "P(X | W)", "json"))["results"]
    assert result["rows"][1] == {"states": {"X": "b"}, "answer": "3/4", "decimal": "0.75"}


def test_render_blocks_splits_wide_table_and_repeats_row_labels():
    table = DisplayTable(("name", *range(100, 120)), (("row", *range(200, 220)),))
    lines = render_blocks([table], "text", Style(width=50)).splitlines()
    assert max(map(get_display_width, lines)) <= 50
    rows = [line.split() for line in lines if "20" in line or "21" in line]
    assert {row[0] for row in rows} == {"row"}
    assert [cell for row in rows for cell in row[1:]] == list(map(str, range(200, 220)))


def test_render_solutions_includes_exact_answer_and_steps_in_json():
    (result,) = json.loads(render_solution(SCREENING, "P(D | T)", "json", digits=2))["results"]
    assert (result["status"], result["answer"], result["decimal"]) == ("solved", "18/217", "0.083")
    first = result["steps"][0]
    assert (first["rule"], first["text"]) == ("bayes", "P(T | D) P(D) / P(T)")
    assert first["latex"] == r"\frac{P(T \mid D)\,P(D)}{P(T)}"
    assert first["substeps"][0]["rule"] == "total_probability"


def test_render_solutions_applies_notation_number_and_language_options():
    text = render_solution(
        SCREENING, "P(D | T)", notation="sets", letter="Pr", numbers="fractions", lang="zh"
    )
    assert "Pr(T | Dᶜ)" in text
    assert "9/10 × 1/200" in text
    assert "贝叶斯公式" in text
