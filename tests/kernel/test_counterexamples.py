"""`disagreement` accepts only two valid distributions that differ on the query."""

from fractions import Fraction

import pytest
from msgspec.structs import replace

import symprob
from symprob.backends.facts.value_range import ExampleDistribution
from symprob.kernel import UnsoundClaimError
from symprob.kernel.counterexamples import prove_disagreement
from tests.topics.helpers import parse_queries


@pytest.mark.parametrize(
    "weights",
    [
        ("1/4", "1/4", "1/4", "1/4"),  # violates the facts
        ("2/5", "-1/10", "3/10", "2/5"),
        ("1/10", "1/5", "3/5", "1/2"),  # does not sum to 1
        ("0", "3/10", "7/10", "0"),  # equals the first example
    ],
)
def test_disagreement_rejects_invalid_example(weights):
    model = symprob.parse("P(A) = 0.3; P(B) = 0.7")
    (intersection,) = parse_queries(model, "P(AB)")
    first, second = model.knowledge.solver.get_value_range(intersection).examples
    assert prove_disagreement(model.knowledge, (first, second), intersection, ())
    cells = [
        (assignment, Fraction(w)) for (assignment, _), w in zip(second.cells, weights, strict=True)
    ]
    with pytest.raises(UnsoundClaimError):
        prove_disagreement(model.knowledge, (first, replace(second, cells=cells)), intersection, ())


@pytest.mark.parametrize(
    "text",
    ["network; P(A) = p", "var X ~ binomial(2, p); let A = X = 1", "P(B) = 1; noisy_or A { B: p }"],
)
@pytest.mark.parametrize("invalid_value", ["4/3", "-1/3"])
def test_disagreement_rejects_entry_outside_unit_interval(text, invalid_value):
    model = symprob.parse(text)
    (prob,) = parse_queries(model, "P(A)")
    (p,) = model.problem.parameters
    half, zero, invalid = (
        ExampleDistribution((), {}, {p: Fraction(x)}) for x in ("1/2", "0", invalid_value)
    )
    assert prove_disagreement(model.knowledge, (half, zero), prob, ())
    for pair in ((half, invalid), (invalid, half)):
        with pytest.raises(UnsoundClaimError):
            prove_disagreement(model.knowledge, pair, prob, ())


def test_disagreement_rejects_row_sum_above_one():
    model = symprob.parse("network; var X in 1..3; P(X = 1) = 1/2")
    (prob,) = parse_queries(model, "P(X = 2)")
    half, zero, invalid = (
        ExampleDistribution((), {prob: Fraction(x)}, {}) for x in ("1/2", "0", "2/3")
    )
    assert prove_disagreement(model.knowledge, (half, zero), prob, ())
    with pytest.raises(UnsoundClaimError):
        prove_disagreement(model.knowledge, (half, invalid), prob, ())


def test_disagreement_requires_example_then_counterexample():
    model = symprob.parse("event A, B; P(A) < 2 P(B)")
    claim, prob = parse_queries(model, "P(A) < P(B)", "P(B)")
    example, counterexample = model.knowledge.solver.find_examples(claim)
    doubled = replace(
        example, cells=[(assignment, 2 * weight) for assignment, weight in example.cells]
    )
    assert prove_disagreement(model.knowledge, (example, counterexample), claim, ())
    for pair, query in [
        ((example, example), claim),
        ((counterexample, counterexample), claim),
        ((counterexample, example), claim),
        ((doubled, counterexample), prob),
    ]:
        with pytest.raises(UnsoundClaimError):
            prove_disagreement(model.knowledge, pair, query, ())
