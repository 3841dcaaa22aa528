"""The rewrites that each rule in `RULES` generates."""

import pytest

import symprob
from symprob import syntax
from symprob.core.terms import VariableRef, get_canonical_key, get_outcomes
from symprob.derivation.rules import RULES
from symprob.kernel import Kernel

MODEL = symprob.parse("event A, B, C, D, F, G; var X in 1..3")
B, X = (MODEL.problem.variables[name] for name in "BX")
REWRITES = [
    ("definition", "P(A)", []),
    ("definition", "P(A | B)", ["P(A, B) / P(B)"]),
    (
        "definition",
        "P(A | B, C)",
        ["P(A, B, C) / P(B, C)", "P(A, B | C) / P(B | C)", "P(A, C | B) / P(C | B)"],
    ),
    (
        "bayes",
        "P(A | B, C)",
        [
            "(P(B, C | A) P(A)) / P(B, C)",
            "(P(B | A, C) P(A | C)) / P(B | C)",
            "(P(C | A, B) P(A | B)) / P(C | B)",
        ],
    ),
    ("total_probability", "P(A)", ["P(A | B) P(B) + P(A | ~B) P(~B)", "Σ_x P(A | x) P(x)"]),
    ("marginalization", "P(A | C)", ["P(A, B | C) + P(A, ~B | C)", "Σ_x P(A, x | C)"]),
    ("chain_rule", "P(A)", []),
    ("chain_rule", "P(A, B)", ["P(A) P(B | A)", "P(B) P(A | B)"]),
    ("complement", "P(A, B | C)", ["1 - P(not (A and B) | C)"]),
    ("complement", "P(A, X)", []),
    ("addition", "P(A)", []),
    ("addition", "P(A or B)", ["P(A) + P(B) - P(A, B)"]),
    ("addition", "P(A or B or C or D or F or G)", []),
    ("difference", "P(A)", []),
    ("difference", "P(A - B)", ["P(A) - P(A, B)", "P(~B) - P(~B, ~A)"]),
    ("difference", "P(~A, ~B)", ["P(~A) - P(~A, B)", "P(~B) - P(~B, A)"]),
    (
        "difference",
        "P(A, ~B, ~C)",
        [
            "P(A, ~B) - P(A, ~B, C)",
            "P(A, ~C) - P(A, ~C, B)",
            "P(~B, ~C) - P(~B, ~C, ~A)",
            "P(A) - P(A, B) - P(A, C) + P(A, B, C)",
        ],
    ),
    ("de_morgan", "P(not (A and B))", ["P(~A or ~B)"]),
    ("de_morgan", "P(not (A or B))", ["P(~A, ~B)"]),
    ("de_morgan", "P(~A, ~B)", ["P(not (A or B))"]),
    ("de_morgan", "P(~A or ~B)", ["P(not (A and B))"]),
    ("distribution", "P(B or C)", []),
    ("distribution", "P(A, B or C)", ["P((A and B) or (A and C))"]),
    ("distribution", "P(B or C, A)", ["P((A and B) or (A and C))"]),
]


def parse_term(text):
    return syntax.parse_readings(text, MODEL.problem)[0].term


def list_rewrites(name, left):
    return list(RULES[name].iter_rewrites(parse_term(left), [get_outcomes(B), [VariableRef(X)]]))


@pytest.mark.parametrize(("name", "left", "expected"), REWRITES)
def test_iter_rewrites_yields_exactly_expected_terms(name, left, expected):
    actual = list(map(get_canonical_key, list_rewrites(name, left)))
    assert actual == [get_canonical_key(parse_term(right)) for right in expected]


@pytest.mark.parametrize(
    ("name", "left", "expected_count"),
    [
        ("addition", "P(A or B or C or D or F)", 1),
        ("difference", "P(A, X = 1, ~B, ~C, ~D)", 6),
        ("difference", "P(A, ~B, ~C, ~D, ~F)", 5),
        ("difference", "P(A or F, ~B, ~C)", 4),
    ],
)
def test_kernel_accepts_long_rewrites_as_laws(name, left, expected_count):
    laws = [
        Kernel(MODEL.knowledge).prove_law(parse_term(left), right)
        for right in list_rewrites(name, left)
    ]
    assert len(laws) == expected_count
