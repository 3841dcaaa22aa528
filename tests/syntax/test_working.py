from fractions import Fraction

import pytest

from symprob.core.diagnostics import InputError
from symprob.core.terms import (
    ONE,
    ZERO,
    And,
    Binder,
    Call,
    Is,
    Measure,
    Mul,
    NamedQuantity,
    Number,
    Or,
    Parameter,
    Pow,
    Prob,
    ValueOf,
    VariableRef,
    Vector,
    create_integral,
    evaluate_expr,
    find_subterms,
)
from symprob.syntax import parse_let, parse_readings, read_problem

PROBLEM = read_problem('A, E -> B; var X, Y in 1..2; event "Heart rate"; param theta')
A, E, B, X, Y, HEART = (PROBLEM.variables[n] for n in ("A", "E", "B", "X", "Y", "Heart rate"))
THETA, TWO = Parameter("θ"), Number(Fraction(2))
PAIR = Vector((Number(Fraction(1, 4)), Number(Fraction(3, 4))))


def parse_terms(text, **names):
    return [reading.term for reading in parse_readings(text, PROBLEM, names)]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (r"Σ_{e,a} P(B|e,a)  \sum_{E,A} P(B \mid E,A)",
         Binder((E, A), Prob(Is(B), And((VariableRef(E), VariableRef(A)))))),
        (r"Σ_e P(e|E)  \sum\limits_{e} P(e|E)", Binder((E,), Prob(VariableRef(E), Is(E)))),
        (r"max_a P(a)  \max_{a} P(a)", Binder((A,), Prob(VariableRef(A)), "max")),
        (r"Σ_x x P(X = x)  Σ_x xP(x)", Binder((X,), Mul((ValueOf(X), Prob(VariableRef(X)))))),
        (r"<0.25, 0.75>  ⟨0.25,0.75⟩  \langle 0{,}25, 0{,}75\rangle  [0,25; 0,75]", PAIR),
        (r"α<0.25, 0.75>  \alpha\,[0.25, 0.75]", Mul((Parameter("α"), PAIR))),
        (r"αP(A)  \alpha P(A)", Mul((Parameter("α"), Prob(Is(A))))),
        (r"f1(a, X)  f₁(a, X)  f_{1}(a, X)", NamedQuantity("f1", (Is(A), VariableRef(X)))),
        (r"E[X^2]  \mathbb{E}\left[X^{2}\right]  E(X²)", Measure("E", (Pow(ValueOf(X), TWO),))),
        (r"H(X | Y)  entropy(X|Y)", Measure("entropy", (VariableRef(X),), VariableRef(Y))),
        (r"I(X; Y)  \operatorname{information}(X, Y)",
         Measure("information", (VariableRef(X), VariableRef(Y)))),
        (r"N(A)  count(A)", Measure("count", (Is(A),))),
        (r"f(θ | A)  posterior(theta|A)", Measure("posterior", (THETA,), Is(A))),
        (r"∫_0^1 θ dθ  \int_{0}^{1} \theta\,\mathrm{d}\theta",
         create_integral(THETA, ZERO, ONE, THETA)),
        (r"log2(2)  \log_2 2  log₂2  \log_{2}(2)", Call("log2", (TWO,))),
        (r'P(\text{Heart rate})  P(Heart rate)  P("Heart rate")', Prob(Is(HEART))),
        (r"P(\text{not }\mathit{A})  {}P(\text{not A})", Prob(Is(A, "false"))),
    ],
)  # fmt: skip
def test_parse_readings_accepts_notation_variants(texts, expected):
    for text in texts.split("  "):
        assert parse_terms(text) == [expected], text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.9(0.5)", ["0.45"]),
        ("0.9 x (1 - 0.5)", ["0.45"]),
        ("(0.9).(0.5)", ["0.45"]),
        ("0.45...", ["0.45"]),
        ("0,9*0,5", ["0.45"]),
        (r"\frac{0,9}{2}", ["0.45"]),
        ("0.6/0.4 (0.5)", ["0.75", "3"]),
        ("1/2(3) + 1/4(5)", ["11/4", "17/12", "31/20", "13/60"]),
        ("1,250", ["1.25", "1250"]),
        ("1 1/2", ["1.5", "0.5"]),
        ("1/2 × 10^-1", ["5", "0.05"]),
    ],
)
def test_parse_readings_returns_every_reading(text, expected):
    assert sorted(map(evaluate_expr, parse_terms(text))) == sorted(map(Fraction, expected))


def test_parse_readings_resolves_user_defined_names():
    x, y = Parameter("x"), Parameter("y")
    assert parse_terms("xy", x=x, y=y) == [Mul((x, y))]
    assert parse_terms("P(Pos | A)", Pos=Is(B), A=Is(E)) == [Prob(Is(B), Is(E))]
    assert parse_let("let Any = Pos or E", PROBLEM, {"Pos": Is(B)}) == ("Any", Or((Is(B), Is(E))))


def test_parse_readings_expands_sum_over_indexed_events():
    problem = read_problem("partition B1, B2; event Blue")
    expected = parse_readings("P(B1) + P(B2)", problem)[0].term
    for text in ("Σ_i P(B_i)", r"\sum_{i=1}^{2} P(B_{i})"):
        assert parse_readings(text, problem)[0].term == expected


def test_find_span_returns_source_offsets():
    text = "P（A） × 0.5 / (0.5 + P(B | A))"
    (reading,) = parse_readings(text, PROBLEM)
    spans = [reading.find_span(prob) for prob in find_subterms(reading.term, Prob)]
    assert [text[start:end] for start, end in spans] == ["P（A）", "P(B | A)"]
    assert reading.find_span(reading.term.denominator.terms[0]) == (14, 17)
    assert reading.find_span(TWO) is None


@pytest.mark.parametrize("text", ["", "P(A", "0.9 *", "P(Z)", "0.9 0.5", "A -> B", "Σ P(A)"])
def test_parse_readings_rejects_invalid_text(text):
    with pytest.raises(InputError):
        parse_readings(text, PROBLEM)
