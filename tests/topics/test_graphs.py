"""Derivations for queries about the graph of a network."""

import pytest

import symprob
from tests.topics.helpers import render_derivation

BURGLARY = symprob.parse("B, E -> A -> J, M")


def test_derive_reports_local_structure_savings_in_parameter_count():
    noisy = symprob.parse("noisy_or F { A: 0.4, B: 0.8, C: 0.9 } leak 0.1")
    assert "needs 4 where a full table needs 8" in render_derivation(noisy.derive("parameters"))
    wildcard = symprob.parse("A, B -> C; table P(C | A, B) { T, *: 0.1; F, T: 0.2; F, F: 0.3 }")
    assert "needs 3 where a full table needs 4" in render_derivation(wildcard.derive("parameters"))


def test_derive_returns_short_derivation_for_large_graph():
    ladder = symprob.parse("for t in 1..300: A[t-1], B[t-1] -> A[t], B[t]")
    assert "observing A7, B7" in render_derivation(ladder.derive("dsep(A0, A300 | A7, B7, A9)"))
    for question in ("dsep(A0, A300)", "factorization", "parameters", "ancestors(A300)"):
        assert len(ladder.derive(question).steps) <= 3


@pytest.mark.parametrize("question", ["dsep(A, A)", "dsep(A, B | A)", "reorder(A, B, A)"])
def test_derive_rejects_duplicate_name_in_graph_query(question):
    with pytest.raises(symprob.Error, match="twice"):
        BURGLARY.derive(question)


@pytest.mark.parametrize(
    ("statements", "question", "expected_text"),
    [
        ("", "dsep(B, E)", "B → A ← E is blocked: neither the collider A"),
        ("", "dsep(B, E | J)", "the collider A has the observed descendant J"),
        ("", "dsep(J, M | A)", "J ← A → M is blocked: the fork at A is observed"),
        ("", "parameters", "1 + 1 + 4 + 2 + 2 = 10"),
        ("", "parameters", "= 31"),
        ("", "reorder(M, J, A, B, E)", "1 + 2 + 4 + 2 + 4 = 13"),  # as in Russell and Norvig
        ("", "reorder(M, J, E, B, A)", "= 31"),
        ("", "factorization", "P(B) P(E | B) P(A | B, E) P(J | B, E, A) P(M | B, E, A, J)"),
        ("", "factorization", "P(B) P(E) P(A | B, E) P(J | A) P(M | A)"),
        ("", "parents(A)", "from its parents: B → A, E → A."),
        ("", "children(A)", "to its children: A → J, A → M."),
        ("", "ancestors(J)", "back from J: B, E, A."),
        ("", "reorder(B, E, A, J, M)", "A has arrows from B, E: no earlier variable can be left"),
        ("", "reorder(B, E, A, J, M)", "gives J ⊥ {B, E} | A."),
        ("", "reorder(M, J, A, B, E)", "= 13, against 10 in"),  # as in Russell and Norvig
        ("", "parameters", "needs 2⁵ − 1 = 31."),
        ("var X in 1..3", "parameters", "needs 2⁵ × 3 − 1 = 95."),
        ("noisy_or A { B: 0.9, E: 0.3 }", "parameters", "one for each cause 2"),
        ("", "P(J | do(A))", "remain: A → J, A → M."),
    ],
)
def test_derive_renders_expected_text_for_graph_query(statements, question, expected_text):
    model = symprob.parse(f"B, E -> A -> J, M; {statements}")
    assert expected_text in render_derivation(model.derive(question))
