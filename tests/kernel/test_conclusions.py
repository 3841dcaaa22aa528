"""The comparison of an answer with the theorems of its steps."""

from fractions import Fraction

import pytest
import sympy

import symprob
from symprob.backends.answer_types import Maximisers, ValueTable
from symprob.core import terms
from symprob.core.problems import Argmax
from symprob.kernel import moments
from symprob.kernel.conclusions import conclude_query, confirm_result
from symprob.kernel.equations import EquationKernel
from symprob.kernel.maxima import prove_maximisers_by_inference
from symprob.kernel.theorem import KernelViolationError
from tests.kernel.harness import KernelHarness

p, q = sympy.symbols("p q")
TIED = "var X in {a, b, c}; P(X = a) = 0.4; P(X = b) = 0.4; P(X = c) = 0.2"
PIECEWISE = "network; P(X = a) = max(p, 1/10^20)"
TIED_CELLS = ["P(X = a)", "P(X = b)", "P(X = c)"]


def get_outcome(harness, query, answer, theorems):
    try:
        conclusion = conclude_query(harness.backend, query, answer, theorems)
    except KernelViolationError:
        return "refuted"
    return "verified" if conclusion.is_verified else "unverified"


def prove_facts(harness):
    return [harness.kernel.prove_fact(fact.claim) for fact in harness.model.problem.facts]


@pytest.mark.parametrize(
    ("facts", "claim", "expected"),
    [
        ("P(A) = 0.3", "P(A) < 0.4", True),
        ("P(A) = 0.3", "P(A) < 0.3", False),
        ("P(A) = 0.3", "P(A) <= 0.3", True),
        ("P(A) = 0.3", "P(A) != 0.3", False),
        ("P(A) = 0.3; event B", "0.4 < P(A) < P(B)", False),
        ("P(A) = 0.3; event B", "0.2 < P(A) < P(B)", None),
        ("P(A) = 0.3; P(B) = 0.6", "P(A) < P(B) < 0.5", False),
        ("P(A) = P(B)", "2 P(A) = 2 P(B)", True),
        ("P(A) = P(B)", "2 P(A) = 2 P(B) + 1", None),
        ("P(A) > 0.5; P(B) = 0.1", "P(A) > 0.5", True),
        ("P(A) > 0.5", "P(A) > 0.4", True),
        ("P(A) > 0.5", "0.4 < P(A)", True),
        ("P(A) > 0.5", "P(A) > 0.6", None),
        ("P(A) > 0.5", "P(A) < 0.6", None),
        ("P(A) > 0.5", "P(A) != 0.6", None),
        ("P(A) > 0.5", "P(A) <= 0.6", None),
        ("P(A) > 0.5", "P(A) >= 0.6", None),
        ("P(A) > 0.5", "P(A) <= 0.5", False),
        ("P(A) >= 0.5", "P(A) > 0.5", None),
        ("P(A) >= 0.5", "P(A) > 0.4", True),
        ("P(A) < 0.5", "P(A) < 0.6", True),
        ("P(A) < 0.5", "P(A) < 0.4", None),
        ("P(A) >= 0.5; P(A) <= 0.5", "P(A) = 0.5", True),
        ("P(A) > 0.5; event B", "P(A) + P(B) > 0.6", None),
        ("P(A) > 0.5; event B", "P(B) <= 0.6", None),
        ("P(A) > 0.5; event B", "2^(P(B)) > 1.5", None),
        ("P(A) = P(B) >= P(C)", "P(A) >= P(C)", True),
        ("P(A) < P(B) < P(C) < P(D)", "P(A) < P(D)", True),
        ("P(A) = P(B) = P(C)", "P(C) < P(A)", False),
        ("P(A) = P(B) != P(C)", "P(A) != P(C)", True),
        ("P(A) != P(B) != P(C)", "P(A) != P(C)", None),
        ("P(A) < P(B) > P(C)", "P(A) < P(C)", None),
        ("P(A, B) = P(A) P(B)", "independent(A, B)", True),
        ("P(A, B) > P(A) P(B)", "independent(A, B)", False),
        ("P(A, B | C) = P(A | C) P(B | C)", "independent(A, B | C = true)", True),
        ("P(A, B | C) = P(A | C) P(B | C)", "independent(A, B | C)", None),
        ("P(A, B, C) = P(A) P(B) P(C)", "independent(A, B, C)", None),
        ("P(A, B) = 0", "exclusive(A, B)", True),
        ("P(C) = 0.1; exclusive(A, B)", "exclusive(A, B)", True),
        ("var X; P(A) > 0.5", "abs(Σ_x P(x)) = 2", None),
    ],
)
def test_conclude_query_decides_claim_from_theorems(facts, claim, expected):
    harness = KernelHarness(facts)
    (question,) = harness.model.questions(claim)
    for answer in (True, False):
        outcome = get_outcome(harness, question.query, answer, prove_facts(harness))
        if expected is None:
            assert outcome == "unverified"
        else:
            assert outcome == ("verified" if answer == expected else "refuted")


@pytest.mark.parametrize(("masses", "expected"), [((0.5, 0.5, 0), True), ((0.5, 0.4, 0.1), False)])
def test_derive_ignores_entry_under_impossible_condition(masses, expected):
    model = symprob.parse(
        "var X in {{a, b, c}}; X -> B; P(X = a) = {}; P(X = b) = {}; P(X = c) = {}\n"
        "P(B | X = a) = 0.3; P(B | X = b) = 0.3; P(B | X = c) = 0.9".format(*masses)
    )
    solution = model.derive("P(B | X) = P(B)").solution
    assert solution.answer is expected
    assert solution.conclusion.is_verified


@pytest.mark.parametrize(
    ("formula", "answer", "expected"),
    [
        ("0.3", Fraction(3, 10), "verified"),
        ("0.3", p, "refuted"),
        ("0.3", True, "refuted"),
        ("0.3", terms.ONE, "refuted"),
        ("p (1 - p)", p - p**2, "verified"),
        ("p (1 - p)", p, "refuted"),
        ("p^100 (1 - p)^100", Fraction(0), "refuted"),
        ("p^100 (1 - p)^100", 2 * p**100 * (1 - p) ** 100, "refuted"),
        ("sqrt(1/2)", sympy.sqrt(2) / 2, "verified"),
        ("sqrt(1/2)", sympy.sqrt(2) / 3, "refuted"),
        ("-ln(p q)", -sympy.log(p) - sympy.log(q), "verified"),
        ("-ln(p q)", -sympy.log(p) + sympy.log(q), "refuted"),
        ("-ln(p q)", -sympy.log(p) - sympy.log(q) + p / 10**50, "refuted"),
        ("-ln(p q)", 1 - sympy.log(p) - sympy.log(q), "refuted"),
        ("max(p, 1/10^20)", p, "unverified"),
        ("sqrt((p - 1/10^20)^2)", p - sympy.Rational(1, 10**20), "unverified"),
    ],
)
def test_conclude_query_compares_values(formula, answer, expected):
    harness = KernelHarness(f"network; param p, q; P(A) = {formula}")
    theorem = harness.prove_given("P(A)")
    assert get_outcome(harness, theorem.left, answer, [theorem]) == expected


@pytest.mark.parametrize(
    ("cells", "tenths", "expected"),
    [
        (TIED_CELLS, (4, 4, 2), "verified"),
        (TIED_CELLS, (4, 2, 4), "refuted"),
        (TIED_CELLS, (3, 3, 4), "refuted"),
        (TIED_CELLS[:2], (4, 4, 2), "unverified"),
        (TIED_CELLS[:2], (4, 4, None), "verified"),
    ],
)
def test_conclude_query_compares_each_cell(cells, tenths, expected):
    harness = KernelHarness(TIED)
    variable = harness.model.problem.variables["X"]
    pairs = zip("abc", tenths, strict=True)
    table = ValueTable((variable,), tuple(({variable: s}, n and Fraction(n, 10)) for s, n in pairs))
    theorems = list(map(harness.prove_given, cells))
    assert get_outcome(harness, harness.parse_term("P(X)"), table, theorems) == expected


@pytest.mark.parametrize(
    ("problem", "values", "expected"),
    [
        ("network; P(X = a) = p; P(X = b) = 1 - p", (p, 1 - p), "verified"),
        ("network; P(X = a) = p; P(X = b) = 1 - p", (p, p), "refuted"),
        (PIECEWISE, (p, 1 - p), "unverified"),
        (f"{PIECEWISE}; P(X = b) = 1 - p", (p, 1 - p), "unverified"),
        ("P(X = a) = p; P(X = b) = 0.5", (Fraction(1, 2), Fraction(1, 2)), "unverified"),
    ],
)
def test_conclude_query_compares_symbolic_cells(problem, values, expected):
    harness = KernelHarness(f"var X in {{a, b}}; {problem}")
    variable = harness.model.problem.variables["X"]
    cells = tuple(({variable: state}, value) for state, value in zip("ab", values, strict=True))
    theorems = list(map(harness.prove_given, TIED_CELLS[:2]))
    query = harness.parse_term("P(X)")
    assert get_outcome(harness, query, ValueTable((variable,), cells), theorems) == expected


@pytest.mark.parametrize(
    ("cells", "states", "expected"),
    [
        (TIED_CELLS, "ab", "verified"),
        (TIED_CELLS, "ba", "verified"),
        (TIED_CELLS, "a", "refuted"),
        (TIED_CELLS, "aa", "refuted"),
        (TIED_CELLS, "ac", "refuted"),
        (TIED_CELLS, "abc", "refuted"),
        (TIED_CELLS[:2], "ab", "unverified"),
        ([*TIED_CELLS[:2], "P(B)"], "ab", "unverified"),
    ],
)
def test_conclude_query_compares_maximisers(cells, states, expected):
    harness = KernelHarness(f"{TIED}; P(B) = 0.5")
    variable = harness.model.problem.variables["X"]
    answer = Maximisers(tuple({variable: state} for state in states))
    query, theorems = Argmax(harness.parse_term("P(X)")), list(map(harness.prove_given, cells))
    assert get_outcome(harness, query, answer, theorems) == expected


@pytest.mark.parametrize(("cells", "expected"), [(TIED_CELLS, True), (TIED_CELLS[:2], False)])
def test_confirm_result_verifies_only_with_all_cells(cells, expected):
    harness = KernelHarness(TIED)
    theorem, _ = prove_maximisers_by_inference(harness.backend, harness.parse_term("P(X)"))
    confirmed = confirm_result(harness.backend, theorem, list(map(harness.prove_given, cells)))
    assert confirmed.is_verified is expected
    assert (confirmed.claim, confirmed.result) == (theorem.claim, theorem.result)


def test_confirm_result_returns_theorem_without_result():
    harness = KernelHarness("P(A) = 0.3")
    theorem = harness.prove_given("P(A)")
    assert confirm_result(harness.backend, theorem, [theorem]) is theorem


def test_conclude_query_rejects_one_theorem_from_other_problem():
    harness, other = KernelHarness("P(A) = 0.3; P(B) = 0.5"), KernelHarness("P(A) = 0.4")
    prob, symbol = other.parse_term("P(A)"), terms.Parameter("x")
    foreign = EquationKernel(other.kernel, prob).define_unknown(prob, symbol)
    theorems = [foreign, harness.prove_given("P(A)")]
    with pytest.raises(KernelViolationError, match="a step was proved about another problem"):
        conclude_query(harness.backend, prob, Fraction(3, 10), theorems)


@pytest.mark.parametrize("is_reversed", [False, True])
@pytest.mark.parametrize("source", ["definition", "parameter", "probability"])
def test_conclude_query_prefers_number_to_unsolved_value(source, is_reversed):
    harness = KernelHarness("P(A) = p + q; P(A) = 0.3; p = 0.1; P(A) = 1 - P(B)")
    in_parameters, in_numbers, p_value, in_probabilities = prove_facts(harness)
    prob = in_numbers.left
    definition = EquationKernel(harness.kernel, prob).define_unknown(prob, terms.Parameter("x"))
    unsolved = {"definition": definition, "parameter": in_parameters}.get(source, in_probabilities)
    theorems = [unsolved, in_numbers, p_value][:: -1 if is_reversed else 1]
    (question,) = harness.model.questions("P(A)^2 < 0.1")
    assert get_outcome(harness, question.query, True, theorems) == "verified"


def test_conclude_query_does_not_verify_unevaluated_right_side():
    harness = KernelHarness("var X in 1..6")
    theorem = moments.prove_definition(harness.backend, harness.parse_term("SD(X)"))
    assert get_outcome(harness, theorem.left, Fraction(1), [theorem]) == "unverified"


@pytest.mark.parametrize("question", ["H(X | Y)", "I(X; Y)"])
def test_derive_verifies_entropy_whose_parameters_have_narrow_range(question):
    model = symprob.parse(
        "network; var X in {a, b, c}; var Y in {a, b, c}\n"
        "P(X = a) = p; P(X = b) = 99 p; P(Y = a) = q; P(Y = b) = 99 q"
    )
    solution = model.derive(question).solution
    assert solution.conclusion.is_verified
    # X and Y are independent, and X has the masses 1/200, 99/200 and 1/2 at this point.
    masses = (sympy.Rational(n, 200) for n in (1, 99, 100))
    entropy = -sum(mass * sympy.log(mass, 2) for mass in masses)
    actual = sympy.sympify(solution.answer).subs(dict.fromkeys((p, q), sympy.Rational(1, 200)))
    assert float(actual) == pytest.approx(float(entropy) if question == "H(X | Y)" else 0)


def test_derive_verifies_mode_against_its_equation():
    solution = (
        symprob.parse("prior p ~ beta(3, 2); P(A) = p").derive("argmax posterior(p | A)").solution
    )
    assert solution.answer == Fraction(3, 4)  # the mode of beta(4, 2)
    assert solution.conclusion.is_verified
