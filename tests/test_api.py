import pickle
from pathlib import Path

import pytest
import sympy

import symprob

EXAMPLES_DIRECTORY = Path(__file__).parents[1] / "examples"
R = sympy.Rational


def test_value_matches_published_answer_for_burglary_network():
    model = symprob.load(EXAMPLES_DIRECTORY / "burglary.prob")
    value = model.value("P(B | j, m)")
    assert isinstance(value, sympy.Rational)
    assert round(float(value), 3) == 0.284  # Russell and Norvig
    assert model.derive("P(B | j, m)").answer == value
    assert model.check("P(B | j, m)", "0.284").verdict == "correct"


def test_value_returns_python_value_for_each_answer_type():
    model = symprob.parse("var X in {a, b}; X -> A; P(X) = [1/4, 3/4]; P(A|a) = 1; P(A|b) = p")
    p = sympy.Symbol("p")
    assert sympy.simplify(model.value("P(A)") - (1 + 3 * p) / 4) == 0
    assert model.value("P(X)") == {("a",): R(1, 4), ("b",): R(3, 4)}
    assert model.value("dsep(X, A)") is False
    assert model.value("parents(A)") == ["X"]
    assert model.value("argmax P(X)") == [{"X": "b"}]
    assert model.value("reorder(A, X)") == {"A": [], "X": ["A"]}
    assert symprob.parse("event A, B").value("P(A or B)").count("P(") == 3


def test_value_raises_for_undetermined_and_undefined_queries():
    model = symprob.parse("P(A) = 0.3; P(B) = 0.7; P(C) = 0")
    with pytest.raises(symprob.Undetermined) as exception_info:
        model.value("P(AB)")
    assert exception_info.value.bounds == (0, R(3, 10)) == model.derive("P(AB)").bounds
    with pytest.raises(symprob.Undefined):
        model.value("P(A | C)")
    assert model.derive("P(A | C)").status == "undefined"


def test_value_selects_question_by_label_or_number():
    model = symprob.load(EXAMPLES_DIRECTORY / "monty-hall.prob")
    assert model.value("switch") == model.value("2") == R(2, 3)
    with pytest.raises(symprob.InputError, match="2 questions"):
        model.value()


def test_solve_collects_all_errors_in_picklable_exception():
    model = symprob.parse("A -> B, C\nP(A) = 0.5\nfind P(B)\nfind P(A)\nfind P(C)")
    with pytest.raises(symprob.Error) as exception_info:
        model.solve()
    unpickled = pickle.loads(pickle.dumps(exception_info.value))
    assert [diagnostic.place.line for diagnostic in unpickled.diagnostics] == [3, 5]
    assert "P(B | A)" in unpickled.message


@pytest.mark.parametrize(
    "text",
    [
        "P(A) = 0.3; P(B) = 0.7; find P(AB)",
        "P(A) = 0.3; event B; find P(AB)",
        "P(D) = 0.1; P(A|D) = P(B|D) = 0.9; P(A|~D) = P(B|~D) = 0.2; find P(D | A, B)",
        "pairwise independent A, B, C; P(A) = P(B) = P(C) = 1/2; find P(ABC)",
        "independent A, B; independent B, C; P(A) = P(B) = P(C) = 1/2; find P(AC)",
        "var X, Y ~ uniform(1..6); find P(X = Y)",
        "independent A, B given D = true; P(D) = P(A|D) = P(B|D) = P(A|~D) = P(B|~D) = 1/2\n"
        "find P(AB)",
    ],
)
def test_derive_assumes_no_independence(text):
    assert symprob.parse(text).derive().status == "undetermined"


def test_parse_rejects_zero_probability_condition_outside_network():
    facts = "P(A) = 0\nP(B | A) = 0.5\nP(B | ~A) = 0.2"
    with pytest.raises(symprob.Contradiction):
        symprob.parse(facts)
    assert symprob.parse(f"network\n{facts}").value("P(B)") == R(1, 5)


def test_value_prefers_parameter_to_part_with_same_letter():
    model = symprob.parse("P(A) = 0.2; 2b = 1\n(a) Find P(~A).\n(b) Find P(A).")
    assert [str(model.value(name)) for name in ("a", "(b)", "b")] == ["4/5", "1/5", "1/2"]


def test_value_rejects_conditional_that_depends_on_parameter():
    with pytest.raises(symprob.InputError, match="depends on a parameter"):
        symprob.parse("P(A) = p").value("1 if P(A) = 1/2 else 0")


def test_check_ignores_spacing_in_variable_arithmetic():
    model = symprob.parse("var X, Y ~ uniform(1..2); independent X, Y")
    assert model.check("entropy(X - Y)", "entropy(X−Y) = 1.5").verdict == "correct"
