"""Derivations from general facts. Expected values are from textbooks or computed separately."""

import re
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest
import sympy

import symprob
from symprob.core.terms import Parameter, Prob, Relation, evaluate_event, evaluate_expr
from symprob.derivation.steps import flatten_steps
from tests import oracle
from tests.fact_problems import generate_exercise
from tests.topics.helpers import list_rules

UNION = "P(A) = 0.5; P(B) = 0.4; P(A ∪ B) = 0.7"
THREE = "P(A) = P(B) = P(C) = 1/4; P(AB) = 0; P(AC) = P(BC) = 1/12"
MACHINES = "partition B1, B2, B3; P(B1) = .5; P(B2) = .3; P(A|B1) = .1; P(A|B2) = .2; P(A) = .17"
SYMMETRIC = "independent A, B; P(AB) = 1/6; P(A) + P(B) = 5/6"
CELLS = "table P(X, Y) { 1,1: 1/6; 1,2: 1/9; 1,3: 1/18; 2,1: 1/3; 2,2: %s; 2,3: %s }"
COLLIDER = """A, B -> C -> D; P(A) = 0.5; P(B) = 0.5; P(D | C) = 0.9; P(D | ~C) = 0.2
table P(C | A, B) { T, *: 0.9; F, T: 0.6; F, F: 0.1 }"""

# (facts, question, answer, required rules, maximum step count)
PROBLEMS = [
    (UNION, "P(A | ~B)", "1/2", "definition addition difference", 7),
    (UNION, "P(A'B')", "3/10", "de_morgan complement", 4),
    (UNION, "P(A | B) / P(A | ~B)", "1", "definition", 12),
    (UNION, "P(A | B) by bayes", "1/2", "bayes", 7),
    (UNION, "P(A) by total_probability over B", "1/2", "total_probability", 11),
    (THREE, "P(A'B'C')", "5/12", "addition monotonicity", 7),
    (THREE, "P(A + B + C = 1)", "5/12", "difference", 10),
    (MACHINES, "P(B3 | A)", "6/17", "bayes", 7),
    (SYMMETRIC, "P(A)^2 + P(B)^2", "13/36", "solving", 7),
    (SYMMETRIC + "; P(A) > P(B)", "P(A)", "1/2", "rejection", 7),
    ("P(A) = 1/4; P(B|A) = 1/3; P(A|B) = 1/2", "P(A ∪ B)", "1/3", "chain_rule", 7),
    ("P(~A) = 0.3; P(B) = 0.4; P(AB') = 0.5", "P(B | A ∪ ~B)", "1/4", "addition", 8),
    ("P(A) = 0.7; P(A - B) = 0.3", "P(~(AB))", "3/5", "difference complement", 5),
    ("P(AB) = P(A'B'); P(A) = p", "P(B)", "1 - p", "", 8),
    ("P(A) = a; P(B) = b; P(A ∪ B) = c", "P(A | B)", "(a + b - c)/b", "addition", 4),
    ("P(A) = 1; P(B) = 0.4", "P(AB)", "2/5", "monotonicity", 5),
    ("P(A|C) = 0.5; P(B|C) = 0.4; P(AB|C) = 0.1", "P(A ∪ B | C)", "4/5", "addition", 3),
    ("P(B|A) = 0.8; P(B|~A) = 0.3; P(B) = 0.5", "P(A)", "2/5", "unknown total_probability", 5),
    ("P(T|D) = 0.9; P(T|~D) = 0.1; P(D|T) = 0.5", "P(D)", "1/10", "bayes", 7),
    ("P(S) = 1/5; P(K | S) = 4 P(K | ~S)", "P(S | K)", "1/2", "bayes", 7),
    ("P(A ∪ B) = 0.9; P(A|B) = 0.5; P(B|A) = 0.25", "P(A)", "18/25", "addition", 8),
    ("B ⊂ A; P(A) = 0.5; P(B) = 0.2", "P(A - B)", "3/10", "difference", 4),
    ("exclusive A, C; event B; P(AB) = 1/2; P(C) = 1/3", "P(AB | ~C)", "3/4", "definition", 4),
    ("exclusive A, B, C, D, E, F; P(A) = P(B) = P(C) = P(D) = P(E) = P(F) = 0.1",
     "P(A ∪ B ∪ C ∪ D ∪ E ∪ F)", "3/5", "addition", 3),
    ("let W = A or B; P(W) = 0.7; P(A) = 0.5; P(B) = 0.4", "P(AB | W)", "2/7", "let", 9),
    ("independent A, B; P(A) = 0.4; P(A ∪ B) = 0.7", "P(B)", "1/2", "addition independence", 6),
    ("independent A, B; P(A'B') = 1/9; P(AB') = P(A'B)", "P(A)", "2/3", "rejection", 12),
    ("independent A, B; P(A) = P(B); P(A ∪ B) = 1/2", "P(A)", "1 - sqrt(2)/2", "rejection", 8),
    ("independent A, B, C; P(A) = P(B) = P(C); P(A ∪ B ∪ C) = 1/2",
     "P(A)", "1 - 2**(-1/3)", "independence", 12),
    ("independent A, B, C; P(AB') = 1/4; P(BC') = 1/12; P(AC) = 2/9", "P(A)", "1/3", "", 14),
    ("A ⊥ B; A ⊥ C; BC = ∅; P(A) = P(B) = 1/2; P(AC | AB ∪ C) = 1/4", "P(C)", "1/4", "", 10),
    ("exclusive A, B; exclusive A, C; B ⊥ C; P(A) = P(B) = P(C) = 1/3",
     "P(B ∪ C | A ∪ B ∪ C)", "5/8", "addition independence", 10),
    ("exclusive A, B; independent A, B; P(A) = 0.3", "P(B)", "0", "independence", 6),
    ("P(A) = 1/3; P(B) = 1/2; P(A|B) + P(B|A) = 2/3", "P(A' ∪ B')", "13/15", "de_morgan", 12),
    ("var X in 1..4; P(X <= 2) = 0.5; P(X >= 2) = 0.8", "P(X = 2)", "3/10", "complement", 5),
    ("var X in 1..4; P(X) = [k, 2k, 3k, 4k]", "k", "1/10", "solving", 2),
    ("var X in {-1, 0, 1}; P(X) = [a, b, c]; E[X] = 0.1; Var(X) = 0.89", "c", "1/2", "", 15),
    ("var X ~ binomial(2, p); var Y ~ binomial(3, p); P(X >= 1) = 5/9",
     "P(Y >= 1)", "19/27", "rejection", 9),
    (CELLS % ("a", "b") + "; independent X, Y", "b", "1/9", "independence", 10),
    ("K -> R; P(K) = p; P(R|K) = 1; P(R|~K) = 1/4; P(R) = 0.7", "P(K | R)", "6/7", "bayes", 8),
    ("A -> B -> C; P(A) = .3; P(B|A) = .5; P(B) = .43; P(C|B) = .9; P(C|~B) = .2",
     "P(C | ~A)", "12/25", "total_probability independence", 8),
]  # fmt: skip


parse_cached = cache(symprob.parse)


@pytest.mark.parametrize(("facts", "question", "answer", "required_rules", "max_steps"), PROBLEMS)
def test_derive_uses_expected_rules_within_step_limit(
    facts, question, answer, required_rules, max_steps
):
    derivation = parse_cached(facts).derive(question)
    rules = list_rules(derivation)
    assert sympy.simplify(derivation.answer - sympy.sympify(answer)) == 0
    assert set(required_rules.split()) <= set(rules)
    assert "atoms" not in rules
    assert len(rules) <= max_steps
    assert not re.search(r"[a-z]{6}", derivation.render(lang="zh").replace("binomial", ""))


def test_derive_names_unknown_and_explains_rejected_root():
    text = str(parse_cached("independent A, B; P(A) = 2P(B); P(A ∪ B) = 5/8").derive("P(B)"))
    assert "P(B) = x" in text
    assert "16x² − 24x + 5 = 0" in text
    assert re.search(r"x = 5/4 is rejected.*P\(B\) ≤ 1", text)


def test_derive_cites_only_relation_used():
    facts = "exclusive A, B; exclusive C, D; P(A) = 0.2; P(B) = 0.3; P(AC) = 0.1"
    text = str(parse_cached(facts).derive("P(A ∪ B)"))
    assert "A and B are exclusive" in text
    assert "C and D" not in text


def test_derive_solves_each_table_cell():
    facts = UNION + "; var Z in {u, v}; P(Z = u | A) = 0.3; P(Z = u | ~A) = 0.6"
    derivation = parse_cached(facts).derive("P(A | Z)")
    assert derivation.answer == {("u",): Fraction(1, 3), ("v",): Fraction(7, 11)}
    assert list_rules(derivation).count("bayes") == 2


def test_derive_matches_output_in_facts_guide():
    guide = (Path(__file__).parents[2] / "docs" / "facts.md").read_text("utf-8")
    examples = re.findall(r"```prob\n([^`]*)```\s*```text\n([^`]*)\n```", guide)
    assert len(examples) > 3
    for problem, expected_output in examples:
        assert str(symprob.parse(problem).derive()) == expected_output


def test_derive_reports_inapplicable_method():
    derivation = parse_cached(UNION).derive("P(AB) by bayes")
    assert derivation.answer == Fraction(1, 5)
    assert "does not apply" in str(derivation)


@pytest.mark.parametrize(
    ("facts", "claim", "expected", "expected_text"),
    [
        (UNION, "A, B", True, "the product rule holds"),
        ("P(A) = 0.5; P(B) = 0.4; P(A ∪ B) = 0.8", "A, B", False, "≠"),
        ("independent A, B, C", "A ∪ B, ~C", True, "since"),
        ("pairwise independent A, B, C; P(A) = P(B) = P(C) = 1/2; P(ABC) = 1/4",
         "A, B, C", False, "1/8"),
        (CELLS % ("2/9", "1/9"), "X, Y", True, "2/3 × 1/6"),
        (CELLS % ("1/9", "2/9"), "X, Y", False, "≠"),
        ("var X, Y ~ uniform(1..6); X ⊥ Y", "X + Y = 7, X = 4", True, "1/36"),
        ("var X, Y ~ uniform(1..6); X ⊥ Y", "X + Y = 6, X = 4", False, "5/216"),
        (COLLIDER, "A, D | C", True, "d-separated"),
        (COLLIDER, "C, B | A = true", True, "row"),
        (COLLIDER, "C, B | A", False, "≠"),
    ],
)  # fmt: skip
def test_derive_decides_independence(facts, claim, expected, expected_text):
    derivation = parse_cached(facts).derive(f"independent({claim})")
    assert derivation.answer is expected
    assert expected_text in str(derivation)
    assert "atoms" not in list_rules(derivation)


def create_joint(problem, weights):
    variables = list(problem.variables.values())
    return [
        (
            {v: str(value).lower() for v, value in zip(variables, outcome, strict=True)},
            Fraction(weight),
        )
        for outcome, weight in weights.items()
    ]


@pytest.mark.parametrize(
    ("facts", "query", "sources"),
    [
        ("", "P(A | ~B)", "P(A), P(B), P(A ∪ B)"),
        ("", "P(A | B)", "P(A), P(B | A), P(B | ~A)"),
        ("", "P(A)", "P(B), P(B | A), P(B | ~A)"),
        ("P(A) = 0.9", "P(A - B)", "P(A), P(AB)"),
    ],
)
def test_derive_returns_valid_formula_using_only_its_sources(facts, query, sources):
    parsed = parse_cached(f"event A, B\n{facts}")
    solution = parsed.derive(f"{query} from {sources}").solution
    weights = {(True, True): 2, (True, False): 3, (False, True): 7, (False, False): 11}
    joint = create_joint(parsed.problem, weights)

    def evaluate_leaf(prob):
        return oracle.compute_probability(joint, prob.event, prob.given)

    source_values = {source: evaluate_leaf(source) for source in solution.question.sources}
    assert solution.status == "formula"
    actual = evaluate_expr(solution.answer, source_values.__getitem__)
    assert actual == evaluate_leaf(solution.question.query)


@pytest.mark.parametrize("facts", ["event A, B", UNION, "A -> B"])
def test_derive_returns_undetermined_for_formula_with_insufficient_sources(facts):
    assert parse_cached(facts).derive("P(A | B) from P(A), P(B)").status == "undetermined"


def test_derive_uses_stated_independence_in_formula():
    formula = parse_cached("independent A, B").derive("P(AB) from P(A), P(B)").answer
    assert formula == "P(A) P(B)"


@pytest.mark.parametrize("seed", range(30))
def test_derive_returns_steps_that_hold_in_generating_distribution(seed):
    generated = generate_exercise(seed, event_count=2 + seed % 2)
    parsed = symprob.parse(generated.text)
    derivation = parsed.derive(generated.question)
    if derivation.status == "undetermined":
        low, high = derivation.bounds or (0, 1)
        assert low <= generated.expected_value <= high
        return
    assert derivation.answer == generated.expected_value
    assert "atoms" not in list_rules(derivation)
    joint, unknowns = create_joint(parsed.problem, generated.weights), {}

    def evaluate_leaf(leaf):
        prob = unknowns[leaf] if isinstance(leaf, Parameter) else leaf
        assert isinstance(prob, Prob)
        return oracle.compute_probability(joint, prob.event, prob.given)

    for step in flatten_steps(derivation.steps):
        if step.rule == "unknown":
            unknowns[step.theorem.right] = step.theorem.left
        elif isinstance(step.theorem.claim, Relation):
            assert evaluate_event(step.theorem.claim, {}, evaluate_leaf)
