"""Rendered text parses to exactly one reading, which has the value of the original term."""

import random
from fractions import Fraction
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

import symprob
from symprob import syntax
from symprob.core import notation
from symprob.core.diagnostics import Undefined
from symprob.core.notation import Style
from symprob.core.terms import (
    CERTAIN_EVENT,
    Add,
    And,
    Binder,
    Call,
    Difference,
    Div,
    Is,
    IsIn,
    Mul,
    Neg,
    Not,
    Number,
    Or,
    Parameter,
    Pow,
    Prob,
    VariableRef,
    evaluate_expr,
    get_variables,
)
from tests import oracle

PROBLEM = r"""
network
param p, rate, e1
event A, B, C1, O, R, Rain, 患病, "not"
var X in 1..3
var Box in {a, "B", x}
var "Heart rate" in {"<5", "R&D_50%", "\\input{x}", "say \"hi\""}
P(A) = 0.3; P(B | A) = 0.6; P(B | ~A) = 0.1; P(C1 | B) = 0.25; P(C1 | ~B) = 0.7
P(O) = 0.15; P(R) = 0.45; P(Rain) = 0.2; P(患病) = 0.35; P("not") = 0.9
P(X) = [0.1, 0.2, 0.7]; P(Box) = [0.5, 0.3, 0.2]; P("Heart rate") = [0.1, 0.2, 0.3, 0.4]
"""
PARAMETERS = {"p": Fraction(3, 7), "rate": Fraction(5, 11)}


def generate_event(rng, variables, depth):
    if depth == 0 or rng.random() < 0.35:
        variable = rng.choice(variables)
        if not variable.is_event and rng.random() < 0.3:
            return IsIn(variable, variable.states[:2])
        return Is(variable, rng.choice(variable.states))
    operands = tuple(
        generate_event(rng, variables, depth - 1) for _ in range(rng.choice([2, 2, 3]))
    )
    return rng.choice(
        [And(operands), And(operands), Or(operands), Not(operands[0]), Difference(*operands[:2])]
    )


def generate_leaf(rng, variables):
    given = generate_event(rng, variables, 1) if rng.random() < 0.4 else CERTAIN_EVENT
    return rng.choice(
        [
            Prob(generate_event(rng, variables, 2), given),
            Prob(generate_event(rng, variables, 2), given),
            Number(Fraction(rng.randint(-3, 9), rng.choice([1, 1, 3, 8]))),
            Number(Fraction(rng.randint(1, 99), 10 ** rng.choice([2, 12])), "decimal"),
            Number(Fraction(rng.randint(1, 99), 200), "percent"),
            Parameter(rng.choice(list(PARAMETERS))),
        ]
    )


def generate_term(rng, variables, depth):
    if depth == 0 or rng.random() < 0.2:
        return generate_leaf(rng, variables)
    a, b, c = (generate_term(rng, variables, depth - 1) for _ in range(3))
    index, *other_variables = rng.sample(variables, len(variables))
    sum_body = Mul((Prob(VariableRef(index)), generate_term(rng, other_variables or variables, 0)))
    return rng.choice(
        [
            Add((a, Neg(b), c)),
            Add((a, b)),
            Mul((a, b, c)),
            Mul((a, b)),
            Div(a, b),
            Neg(a),
            Pow(a, Number(Fraction(rng.choice([2, 3, -1])))),
            Call("max", (a, b)),
            Binder((index,), sum_body),
        ]
    )


def evaluate_by_enumeration(term, model):
    """Evaluate `term`, enumerating only the ancestors of each probability's variables."""

    def evaluate_leaf(leaf):
        if isinstance(leaf, Parameter):
            return PARAMETERS[leaf.name]
        network = model.knowledge.network
        ancestors = network.graph.get_ancestor_closure(get_variables(leaf))
        subnetwork = SimpleNamespace(tables={v: network.tables[v] for v in ancestors})
        probability = oracle.compute_probability(
            oracle.iter_joint(subnetwork), leaf.event, leaf.given
        )
        if probability is None:
            raise Undefined(f"condition {leaf.given!r} has probability 0")
        return Fraction(probability)

    return evaluate_expr(term, evaluate_leaf)


@pytest.fixture(scope="module")
def model():
    return symprob.parse(PROBLEM)


@pytest.mark.parametrize("notation_name", ["plain", "sets", "logic", "bar"])
@pytest.mark.parametrize("number_style", ["auto", "fractions"])
def test_render_text_has_one_reading_with_same_value(model, notation_name, number_style):
    rng, checked_count = random.Random(notation_name + number_style), 0
    style = Style(notation_name, numbers=number_style).bind_problem(model.problem)
    while checked_count < 60:
        term = generate_term(rng, rng.sample(list(model.problem.variables.values()), 4), 2)
        try:
            expected = evaluate_by_enumeration(term, model)
        except Undefined:
            continue
        text = notation.render_text(term, style)
        readings = syntax.parse_readings(text, model.problem)
        assert [evaluate_by_enumeration(reading.term, model) for reading in readings] == [
            expected
        ], text
        checked_count += 1


@pytest.mark.parametrize(
    "question",
    [
        "P(A | B) by total_probability over C1",
        "P(C1) by elimination order A, B",
        "P(A | B) from P(A), P(B | A)",
        "argmax P(X, Box | A)",
        "dsep({A, B}, C1 | X)",
        "parents(B)",
        "factorization",
        "P(C1 | do(B), A)",
        "P(1 < X ≤ 3)",
        "E[X² | A] + Var(2X)",
        "entropy(X | Box) + information(X, Box)",
        "P(A) ≤ P(B)",
        "sqrt(p) * rate + 2 * sqrt(2) * pi / sqrt(1 - p) + 2 * e1",
        "C(5, 2) * 3! * abs(p) * log(2) * exp(-p)",
    ],
)
def test_render_text_round_trips_question(model, question):
    [original] = model.questions(question)
    [reparsed] = model.questions(
        notation.render_text(original, Style().bind_problem(model.problem))
    )
    assert replace(reparsed, text=original.text, location=original.location) == original
