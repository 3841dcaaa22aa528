"""Proofs and counterexamples, against enumeration of distributions that symprob does not build."""

import itertools
import json
import random
from fractions import Fraction

import pytest

import symprob
from symprob.core.terms import Relation
from symprob.topics.proofs import search
from tests.term_oracle import TermOracle, compare_values

EVENTS = "ABC"
CELLS = [
    dict(zip(EVENTS, states, strict=True))
    for states in itertools.product(("true", "false"), repeat=len(EVENTS))
]
LITERALS = ["A", "B", "C", "~A", "~B"]


def generate_probability(generator):
    first, second = generator.sample(LITERALS, 2)
    forms = ["P({0})", "P({0}, {1})", "P({0} or {1})", "P({0} | {1})", "P({0}) P({1})"]
    forms += ["1 - P({0} | {1})", "P({0}) + P({1})", "P({0} | {1}) P({1})"]
    return generator.choice(forms).format(first, second)


def sample_free(generator):
    return [generator.choice([0, 1, 2, 3, 7]) for _ in CELLS]


def sample_independent(generator):
    a, b = (Fraction(generator.randint(0, 5), 5) for _ in "AB")
    c = [Fraction(generator.randint(0, 4), 4) for _ in range(4)]
    return [
        p * q * r
        for index, (p, q) in enumerate(itertools.product((a, 1 - a), (b, 1 - b)))
        for r in (c[index], 1 - c[index])
    ]


def sample_subset(generator):
    weights = zip(CELLS, sample_free(generator), strict=True)
    return [0 if (cell["A"], cell["B"]) == ("true", "false") else w for cell, w in weights]


def compute_mass(rows, **states):
    return sum(weight for cell, weight in rows if states.items() <= cell.items())


SAMPLERS = {"": sample_free, "A ⊥ B": sample_independent, "A ⊂ B": sample_subset}
FACT_CHECKS = {
    "": lambda rows: True,
    "A ⊥ B": lambda rows: (
        compute_mass(rows, A="true", B="true")
        == compute_mass(rows, A="true") * compute_mass(rows, B="true")
    ),
    "A ⊂ B": lambda rows: compute_mass(rows, A="true", B="false") == 0,
}


def solve_claim(problem, claim):
    return symprob.parse(f"{problem}\nprove {claim}").solve()[0].solution


def list_relations(solution):
    return [s.theorem.claim for s in solution.steps if isinstance(s.theorem.claim, Relation)]


def read_counterexample(solution):
    """Return the rows of the table that `solution` displays."""
    [table] = (step.theorem.table for step in solution.steps if step.theorem.table)
    return [
        ({e.variable.name: e.state for e in getattr(outcome, "operands", [outcome])}, p)
        for outcome, probability in table.rows
        for p in [TermOracle().evaluate_term(probability, {})]
    ]


def evaluate_claim(claim, rows):
    oracle = TermOracle(lambda _: rows)
    left, right = (oracle.evaluate_term(side, {}) for side in claim.terms)
    return compare_values(left, claim.operators[0], right)


def check_random_claim(generator, fact):
    """Assert that a random claim's counterexample or proof is valid. Return its solution."""
    sides = generate_probability(generator), generate_probability(generator)
    solution = solve_claim(f"event A, B, C\n{fact}", generator.choice("=≤≥").join(sides))
    claim = solution.question.query.claim
    if solution.answer is False and solution.conclusion.is_verified:
        rows = read_counterexample(solution)
        assert compute_mass(rows) == 1
        assert FACT_CHECKS[fact](rows)
        assert not evaluate_claim(claim, rows)
    elif solution.answer is True:
        samples = [list(zip(CELLS, SAMPLERS[fact](generator), strict=True)) for _ in range(25)]
        oracles = [TermOracle(lambda _, r=rows: r) for rows in samples if compute_mass(rows)]
        assert sum(oracle.check_relation(claim, {}) for oracle in oracles)
    return solution


@pytest.mark.parametrize("fact", SAMPLERS)
@pytest.mark.parametrize("seed", range(12))
def test_prove_agrees_with_enumeration_on_random_claims(seed, fact):
    generator = random.Random(seed)
    assert all(check_random_claim(generator, fact).status == "solved" for _ in range(4))


@pytest.mark.parametrize(
    ("fact", "claim"),
    [
        ("", "P(A | B, C) = P(B | A, C) P(A | C) / P(B | C)"),
        ("", "P(A or B or C) <= P(A) + P(B) + P(C)"),
        ("", "P(A, B) >= P(A) + P(B) - 1"),
        ("", "P(A | B) >= P(A, B)"),
        ("A ⊥ B", "P(~A, ~B) = P(~A) P(~B)"),
        ("A ⊥ B", "P(A | ~B) = P(A)"),
        ("A ⊂ B", "P(A | B) >= P(A)"),
    ],
)
def test_prove_displays_only_lines_that_hold_by_enumeration(fact, claim):
    solution, generator = solve_claim(f"event A, B, C\n{fact}", claim), random.Random(0)
    assert solution.answer is True
    assert all(step.theorem.is_verified for step in solution.steps)
    samples = [list(zip(CELLS, SAMPLERS[fact](generator), strict=True)) for _ in range(20)]
    samples = [rows for rows in samples if compute_mass(rows, B="true", C="true")]
    for relation in list_relations(solution):
        oracles = (TermOracle(lambda _, rows=rows: rows) for rows in samples)
        assert sum(oracle.check_relation(relation, {}) for oracle in oracles)


@pytest.mark.parametrize(
    "claim",
    [
        "Var(X - Y) = Var(X) + Var(Y) - 2 Cov(X, Y)",
        "Cov(2 X + 3, Y) = 2 Cov(X, Y)",
        "Cov(X + Y, X - Y) = Var(X) - Var(Y)",
    ],
)
def test_prove_displays_only_moment_lines_that_hold_by_enumeration(claim):
    solution, generator = solve_claim("", claim), random.Random(0)
    cells = [{"X": str(x), "Y": str(y)} for x in (-1, 2, 5) for y in (0, 3, 4)]
    rows = [(cell, generator.randint(1, 9)) for cell in cells]
    assert solution.answer is True
    assert all(evaluate_claim(relation, rows) for relation in list_relations(solution))


def test_prove_reports_undetermined_when_both_searches_fail(monkeypatch):
    monkeypatch.setattr(search, "MAX_NODES", 0)
    solution = solve_claim("var X, Y, W, Z\nX ⊥ {Y, W} | Z", "X ⊥ Y | Z, W")
    assert (solution.status, solution.answer) == ("undetermined", None)


def test_prove_refutes_within_the_ancestors_of_a_large_network():
    solution = solve_claim("var A, B, C, D, E, F, G, H, K\nG, K -> H; A -> B -> C", "G ⊥ K | H")
    rows = read_counterexample(solution)
    assert solution.answer is False
    assert compute_mass(rows, G="0", K="0") == compute_mass(rows, G="0") * compute_mass(rows, K="0")


def test_prove_handles_an_equivalence_whose_complements_nest():
    assert solve_claim("", "P(~B | ~A) > P(~B) if P(B | A) > P(B)").answer is True


@pytest.mark.parametrize("language", ["en", "zh"])
def test_json_marks_a_proof_as_solved_and_verified(language):
    [derivation] = symprob.parse("A ⊥ B\nprove A ⊥ ~B").solve()
    [result] = json.loads(derivation.json(lang=language))["results"]
    assert (result["status"], result["answer"]) == ("solved", True)
    assert all(step["verified"] for step in result["steps"])
