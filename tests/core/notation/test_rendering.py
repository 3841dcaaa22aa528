import re
from fractions import Fraction
from xml.etree import ElementTree

import pytest

from symprob.core import notation
from symprob.core.diagnostics import InputError
from symprob.core.notation import TEXT_RENDERER, Style, mathml_renderer
from symprob.core.notation.composition import compose_box
from symprob.core.notation.line_breaking import break_lines
from symprob.core.notation.numbers import WithDecimal
from symprob.core.terms import (
    ONE,
    Add,
    And,
    Binder,
    Div,
    Is,
    Mul,
    Not,
    Number,
    Or,
    Parameter,
    Prob,
    Variable,
    VariableRef,
    create_subtraction,
    negate_event,
)

A, B, Y1 = (Is(Variable(name)) for name in ("A", "B", "Y1"))


def render_mathml(term, style):
    return mathml_renderer.wrap_in_math_element(
        mathml_renderer.render_mrow(notation.compose_box(term, style), display=False)
    )


def create_decimal(text):
    return Number(Fraction(text), "decimal")


@pytest.mark.parametrize(
    ("notation_name", "expected_text", "expected_latex"),
    [
        ("plain", "P(A, ¬B)", r"P(A, \neg B)"),
        ("sets", "P(A ∩ Bᶜ)", r"P(A \cap B^{c})"),
        ("logic", "P(A ∧ ¬B)", r"P(A \wedge \neg B)"),
        ("bar", "P(AB\u0304)", r"P(A\bar{B})"),
    ],
)
def test_render_text_and_latex_use_selected_notation(notation_name, expected_text, expected_latex):
    term = Prob(And((A, negate_event(B))))
    assert notation.render_text(term, Style(notation_name)) == expected_text
    assert notation.render_latex(term, Style(notation_name)) == expected_latex


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Div(Prob(A), Mul((Prob(A), Prob(B)))), "P(A) / (P(A) P(B))"),
        (
            Mul((create_decimal("0.05"), create_subtraction(ONE, create_decimal("0.005")))),
            "0.05 × (1 − 0.005)",
        ),
        (Mul((Number(Fraction(1, 2)), Prob(A))), "1/2 × P(A)"),
        (Mul((Parameter("rate"), Parameter("p"))), "rate × p"),
        (Binder((A.variable,), Prob(B, VariableRef(A.variable))), "Σ_a P(B | a)"),
        (Number(Fraction(2, 25), "decimal", 3), "0.080"),
        (Add((Number(Fraction(1, 200), "percent"), ONE)), "0.005 + 1"),
    ],
)
def test_render_text_formats_term(term, expected):
    assert notation.render_text(term) == expected


def test_render_text_avoids_reserved_names_for_sum_index():
    term = Binder((A.variable,), Prob(VariableRef(A.variable)))
    assert notation.render_text(term, Style(names=frozenset("Aa"))) == "Σ_A P(A)"


def test_render_latex_typesets_names():
    assert notation.render_latex(Mul((Parameter("θ"), Prob(Y1)))) == r"\theta\,P(Y_{1})"
    assert notation.render_latex(Variable("medical")) == r"\mathit{medical}"


@pytest.mark.parametrize(
    ("value", "digits", "expected"),
    [
        (Fraction(18, 217), 4, "18/217 ≈ 0.08295"),
        (Fraction(3, 8), 4, "3/8 = 0.375"),
        (Fraction(1, 8), 2, "1/8 ≈ 0.13"),
        (Fraction(-2, 3), 3, "−2/3 ≈ −0.667"),
        (Fraction(1000000, 7), 2, "1000000/7 ≈ 142857"),
        (1 - Fraction(1, 10**6 + 1), 4, "1000000/1000001 ≈ 1.000"),
        (Fraction(1, 3 * 10**20), 2, "1/300000000000000000000 ≈ 3.3 × 10^−21"),
    ],
)
def test_render_text_uses_approx_sign_only_for_inexact_decimal(value, digits, expected):
    assert notation.render_text(WithDecimal(Number(value), value), Style(digits=digits)) == expected


def test_render_text_converts_number_style_without_rounding():
    term = Add((Number(Fraction(1, 4)), Number(Fraction(1, 3))))
    assert notation.render_text(term, Style(numbers="decimals")) == "0.25 + 1/3"
    assert notation.render_text(create_decimal("0.25"), Style(numbers="fractions")) == "1/4"


@pytest.mark.parametrize("name", ["<script>x</script>", "a&amp;b", r"\input{x}", "R&D_50%"])
def test_render_mathml_escapes_name(name):
    root = ElementTree.fromstring(render_mathml(Prob(Is(Variable(name))), Style()))
    assert "".join(root.itertext()) == f"P(“{name}”)"


def test_render_text_removes_control_characters():
    assert notation.render_text(Variable("a\x1b[2J\u202e")).isprintable()


def test_render_mathml_draws_long_overline_as_border():
    markup = render_mathml(Not(Or((A, B))), Style("bar"))
    assert re.search(r'<mover style="border-top[^>]*><mrow><mi>A</mi><mo>∪</mo><mi>B</mi>', markup)


def test_break_lines_splits_at_lowest_precedence_and_aligns_to_bracket():
    def create_product(*factors):
        return Mul(tuple(create_decimal(f) if isinstance(f, str) else f for f in factors))

    def create_branch(weight, alarm, no_alarm):
        return create_product(
            weight,
            Add((create_product(alarm, "0.9", "0.7"), create_product(no_alarm, "0.05", "0.01"))),
        )

    term = create_product(
        "0.001",
        Add((create_branch("0.002", "0.95", "0.05"), create_branch("0.998", "0.94", "0.06"))),
    )
    lines = break_lines(compose_box(term, Style()), 80, TEXT_RENDERER)
    assert [" " * int(line.indent) + TEXT_RENDERER.render_box(line.box) for line in lines] == [
        "0.001 × (0.002 × (0.95 × 0.9 × 0.7 + 0.05 × 0.05 × 0.01)",
        "       + 0.998 × (0.94 × 0.9 × 0.7 + 0.06 × 0.05 × 0.01))",
    ]


@pytest.mark.parametrize("options", [{"lang": "xx"}, {"digits": 0}, {"letter": "Q"}, {"width": 3}])
def test_style_rejects_invalid_option(options):
    with pytest.raises(InputError):
        Style(**options)
