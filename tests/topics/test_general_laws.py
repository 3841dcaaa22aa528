"""Formulas for a family of any size, at sizes 1 to 5, against enumeration."""

import itertools
import math
import random
from fractions import Fraction

import pytest
import sympy

import symprob
from symprob.backends.family_instances import FamilyInstance
from symprob.core.terms import Relation
from tests.term_oracle import TermOracle

TRUTH_VALUES = ("true", "false")
BITS = ("0", "1")


def generate_network(generator, parents_by_name, states):
    """Return the rows of a random joint distribution that factorizes over `parents_by_name`."""
    tables, rows = {}, []
    for values in itertools.product(states, repeat=len(parents_by_name)):
        cell, weight = dict(zip(parents_by_name, values, strict=True)), Fraction(1)
        for name, parents in parents_by_name.items():
            key = name, *(cell[parent] for parent in parents)
            entry = tables.setdefault(key, Fraction(generator.randint(1, 10), 11))
            weight *= entry if cell[name] == states[0] else 1 - entry
        rows.append((cell, weight))
    return rows


def list_names(stem, size):
    return [f"{stem}{index}" for index in range(1, size + 1)]


def generate_joint(generator, size):
    names = list_names("X", size)
    return generate_network(generator, {n: names[:i] for i, n in enumerate(names)}, BITS)


def generate_chain(generator, size):
    names = list_names("X", size)
    return generate_network(generator, {n: names[:i][-1:] for i, n in enumerate(names)}, BITS)


def generate_naive_bayes(generator, size):
    features = {name: ["Y"] for name in list_names("X", size)}
    return generate_network(generator, {"Y": [], **features}, BITS)


def generate_independent(generator, size):
    return generate_network(generator, {n: [] for n in list_names("A", size)}, TRUTH_VALUES)


def generate_partition(generator, size):
    names = list_names("B", size)
    return [
        ({"A": state, **{n: str(n == name).lower() for n in names}}, generator.randint(1, 9))
        for name in names
        for state in TRUTH_VALUES
    ]


VARIABLES = "var X1, ..., Xn in {0, 1}\n"
NAIVE_BAYES = f"{VARIABLES}var Y in {{0, 1}}\nY -> X1, ..., Xn"
PARTITION = "event A\npartition B1, ..., Bn"
FORMULAS = [
    (VARIABLES, "P(X1, ..., Xn)", generate_joint),
    (f"{VARIABLES}X1 -> ... -> Xn", "P(X1, ..., Xn)", generate_chain),
    (f"{VARIABLES}network X1, ..., Xn", "P(X1, ..., Xn)", generate_chain),
    (NAIVE_BAYES, "P(Y, X1, ..., Xn)", generate_naive_bayes),
    (NAIVE_BAYES, "P(Y | X1, ..., Xn)", generate_naive_bayes),
    (f"{NAIVE_BAYES}\npartition B1, ..., Bm", "P(Y | X1, ..., Xn)", generate_naive_bayes),
    (NAIVE_BAYES, "P(X1, ..., Xn)", generate_naive_bayes),
    ("independent A1, ..., An", "P(A1 ∪ ... ∪ An)", generate_independent),
    ("independent A1, ..., An", "P(A1 ∩ ... ∩ An)", generate_independent),
    (PARTITION, "P(A)", generate_partition),
    (PARTITION, "P(B_j | A)", generate_partition),
    (PARTITION, "P(B1 ∪ ... ∪ Bn)", generate_partition),
]


@pytest.mark.parametrize("size", range(1, 6))
@pytest.mark.parametrize(("problem", "question", "generate_rows"), FORMULAS)
def test_each_line_agrees_with_enumeration(problem, question, generate_rows, size):
    model = symprob.parse(problem)
    rows = generate_rows(random.Random(size), size)
    oracle, instance = TermOracle(lambda _: rows), FamilyInstance(model.problem, size)
    for step in model.derive(question).steps:
        relations = instance.list_instances(step.theorem.claim)
        assert relations
        assert all(isinstance(r, Relation) and oracle.check_relation(r, {}) for r in relations)


@pytest.mark.parametrize(
    "claim",
    [
        r"P(\bigcup_{i=1}^n A_i) \le \sum_{i=1}^n P(A_i)",
        "P(A1 ∪ ... ∪ An) <= P(A1) + P(A2) + ... + P(An)",
        "P(A1 ∩ ... ∩ An) >= P(A1) + ... + P(An) - n + 1",
        "P(⋂_{k=1}^{n} A_k) >= Σ_{i=1}^{n} P(A_i) - (n - 1)",
    ],
)
def test_each_line_of_a_bound_agrees_with_enumeration(claim):
    model = symprob.parse(f"event A1, ..., An\nprove {claim}")
    [derivation] = model.solve()
    assert derivation.answer is True
    for size in range(1, 6):
        names = list_names("A", size)
        parents = {name: names[:index] for index, name in enumerate(names)}
        rows = generate_network(random.Random(size), parents, TRUTH_VALUES)
        oracle, instance = (
            TermOracle(lambda _, rows=rows: rows),
            FamilyInstance(model.problem, size),
        )
        for step in derivation.steps:
            [relation] = instance.list_instances(step.theorem.claim)
            assert oracle.check_relation(relation, {})


@pytest.mark.parametrize(
    "text",
    [
        "event A1, ..., An\nprove 1 = 2 P(A1) + ... + P(An)",
        "event A1, ..., An\nprove 1 = P(A1) + P(A3) + ... + P(An)",
        "event A1, ..., An\nprove 1 = P(A1) - P(A2) + ... + P(An)",
        "event A1, ..., An\nprove 1 = 2 P(A1) + P(A2) + ... + P(An)",
        "event A1, ..., An\nfind P(⋃_{i=1}^{n} A_j)",
        "noisy_or Y { X1: 0.3, ..., Xn: 0.3 }",
    ],
)
def test_parse_rejects_an_ambiguous_series(text):
    with pytest.raises(symprob.Error):
        symprob.parse(text)


@pytest.mark.parametrize(("leak", "expected"), [("", "n"), ("leak q", "n + 1")])
def test_noisy_or_has_a_parameter_for_each_cause(leak, expected):
    model = symprob.parse(f"noisy_or Y {{ X1: p1, ..., Xn: pn }} {leak}")
    assert str(model.value("parameters(Y)")) == expected


@pytest.mark.parametrize("size", range(1, 6))
@pytest.mark.parametrize("arrows", ["Y -> {members}", "{members} -> Y"])
def test_parameter_formula_counts_the_free_entries(arrows, size):
    declarations = "var X1, ..., Xn in {a, b, c}\nvar Y in {u, v}\n"
    formula = symprob.parse(declarations + arrows.format(members="X1, ..., Xn")).value("parameters")
    names = list_names("X", size)
    state_counts = {"Y": 2, **dict.fromkeys(names, 3)}
    parents = dict.fromkeys(names, ("Y",)) if arrows.startswith("Y") else {"Y": names}
    expected = sum(
        (count - 1) * math.prod(state_counts[parent] for parent in parents.get(name, ()))
        for name, count in state_counts.items()
    )
    assert sympy.sympify(str(formula)).subs("n", size) == expected


@pytest.mark.parametrize(
    ("problem", "claim"),
    [
        ("event A1, ..., An", "P(A1 ∪ ... ∪ An) = Σ_{i=1}^{n} P(A_i)"),
        ("event A1, ..., An", "P(A1 ∩ ... ∩ An) = Π_{i=1}^{n} P(A_i)"),
        ("event A\nexclusive B1, ..., Bn", "P(A) = Σ_{i=1}^{n} P(A, B_i)"),
        (NAIVE_BAYES, "P(X1, ..., Xn) = Π_{i=1}^{n} P(X_i)"),
    ],
)
def test_prove_refutes_a_law_without_its_hypothesis(problem, claim):
    assert symprob.parse(f"{problem}\nprove {claim}").solve()[0].answer is False
