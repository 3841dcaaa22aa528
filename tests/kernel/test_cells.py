"""The kernel rules for equations in named unknowns, called through `Unknowns`."""

from fractions import Fraction

import pytest

import symprob
from symprob.core import notation, terms
from symprob.core.problems import Fact
from symprob.core.terms import ONE, ZERO, Add, Call, Parameter, Prob
from symprob.kernel import Kernel, UnsoundClaimError
from symprob.topics.events.decisions.unknowns import Unknowns
from tests.topics.helpers import parse_queries


@pytest.mark.parametrize(
    ("text", "kind", "fact_count"),
    [
        ("P(A or B) = 0.7; exclusive A, B", "cells", 1),
        ("independent A, B; P(A or B) = 0.7", "intersections", 2),
        ("var X in 1..3; independent X, A; P(X = 3 or A) = P(B | X = 1)", "intersections", 2),
    ],
)
def test_expansion_returns_law_after_substituting_unknowns(text, kind, fact_count):
    model = symprob.parse(text)
    kernel = Kernel(model.knowledge)
    queries = parse_queries(model, "P(~A, ~B)", "P(A - B | A or B)")
    unknowns = Unknowns(model.knowledge, queries)
    assert (unknowns.kind, len(unknowns.facts)) == (kind, fact_count)
    assert model.problem.facts[0] in unknowns.facts
    premises = [kernel.prove_fact(model.problem.facts[-1].claim)] * (kind == "cells")
    claims = [(term, unknowns.prove_expansion(term).right) for term in queries]
    for fact in unknowns.facts:
        for stated, expanded in unknowns.prove_fact(fact):
            claims += zip(stated.terms, expanded.claim.terms, strict=True)
    for left, right in claims:
        assert kernel.prove_law(left, terms.substitute_terms(right, unknowns.definitions), premises)
    if kind == "cells":
        assert len(unknowns.definitions) == 3  # the cell A ∩ B is excluded
    else:
        with pytest.raises(UnsoundClaimError):
            unknowns.prove_normalization()


def test_expansion_numbers_unknowns_and_puts_positive_terms_first():
    model = symprob.parse("independent A, B; P(A or B) = 0.7")
    (neither,) = parse_queries(model, "P(~A, ~B)")
    right = Unknowns(model.knowledge, [neither]).prove_expansion(neither).right
    assert notation.render_text(right) in ("1 + x3 − x1 − x2", "1 + x3 − x2 − x1")


def test_unknowns_names_missing_entries_of_network():
    model = symprob.parse("A -> B; P(B | A) = 1/2; P(B | ~A) = 1/4; event C; P(B) < 0.4")
    effect, cause, unrelated, intervention = parse_queries(
        model, "P(B)", "P(A)", "P(C)", "P(B | do(A))"
    )
    unknowns = Unknowns(model.knowledge, [effect])
    ((name, meaning),) = unknowns.definitions.items()
    assert (name.name, meaning) == ("x", cause)
    assert terms.is_equal(
        terms.evaluate_expr(unknowns.prove_expansion(effect).right),
        (1 + terms.evaluate_expr(name)) / 4,
    )
    for unsound_call in (
        lambda: unknowns.prove_expansion(unrelated),
        lambda: Unknowns(model.knowledge, [effect, intervention]),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()


@pytest.mark.parametrize(
    ("text", "expected_names"),
    [("P(A) < 1/2", ["x1", "x2"]), ("param x1, y, z, u, v, w, t; P(A) < 1/2", ["xx1", "xx2"])],
)
def test_unknowns_avoids_declared_names(text, expected_names):
    model = symprob.parse(text)
    actual = [
        name.name for name in Unknowns(model.knowledge, parse_queries(model, "P(A)")).definitions
    ]
    assert actual == expected_names


@pytest.mark.parametrize("query", ["P(A, B, C)", "P(D)", "P(A | do(B))", "P(X)"])
def test_expansion_rejects_probability_without_unknowns(query):
    model = symprob.parse("var X in 1..2; pairwise independent A, B, C, X; event D")
    with pytest.raises(UnsoundClaimError):
        Unknowns(model.knowledge, parse_queries(model, "P(A)")).prove_expansion(
            *parse_queries(model, query)
        )


def test_unknowns_reject_wrong_sum_and_invalid_name():
    model = symprob.parse("param p; P(A) < 1/2")
    (prob,) = parse_queries(model, "P(A)")
    unknowns = Unknowns(model.knowledge, [prob])
    true_cell, false_cell = unknowns.definitions
    assert unknowns.prove_expansion(prob).right == true_cell
    for wrong_sum in (false_cell, Add((true_cell, false_cell)), Call("abs", (true_cell,))):
        unknowns.build_sum = lambda _, wrong_sum=wrong_sum: wrong_sum
        with pytest.raises(UnsoundClaimError):
            unknowns.prove_expansion(prob)
    conditional = Prob(prob.event, prob.event)
    for symbol, meaning in [
        (true_cell, prob),
        (Parameter("p"), prob),
        (Parameter("y"), conditional),
    ]:
        with pytest.raises(UnsoundClaimError):
            unknowns.define_symbol(symbol, meaning)


def test_unit_rejects_problem_without_cells():
    model = symprob.parse("param p; 2p < 1")
    with pytest.raises(UnsoundClaimError):
        Unknowns(model.knowledge, parse_queries(model, "2p")).prove_normalization()


def test_unknowns_reject_unsound_equations():
    model = symprob.parse("P(A) = 0.5; P(B) = 0.4; P(A ∪ B) = 0.7")
    (intersection,) = parse_queries(model, "P(AB)")
    unknowns = Unknowns(model.knowledge, [intersection])
    first, second, *_ = unknowns.definitions
    assert unknowns.prove_value(first, terms.to_expr(Fraction(1, 5)))
    for unsound_call in (
        lambda: unknowns.prove_value(first, ONE),
        lambda: unknowns.prove_consequence(first, second),
        lambda: unknowns.prove_fact(Fact(terms.create_equation(intersection, ZERO))),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()
