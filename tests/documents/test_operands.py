"""A value that `build` inserts keeps the meaning of the author's formula."""

import re

import pytest

import symprob
from symprob.documents.authoring import build_document
from tests.typesetting import compile_latex, extract_formulas, find_katex_errors, wrap_in_article

FACTS = "P(A) = p; P(C) = 1/3; P(D) = 0.3"
QUESTIONS = {
    "LETTER": "P(A)",
    "SUM": "P(~A)",
    "PRODUCT": "2 P(A)",
    "THIRD": "P(C)",
    "DECIMAL": "P(D)",
    "NEGATIVE": "P(D) - 1",
}
PLACEHOLDER_PATTERN = re.compile("|".join(QUESTIONS))
# Pairs of the source formula and the expected result, with fractions normalized to a/b.
CASES = [
    ("x = THIRD.", r"x = 1/3 \approx 0.3333."),
    ("THIRD = x", "1/3 = x"),
    ("1 - THIRD", "1 - 1/3"),
    ("x = THIRD + 1", "x = 1/3 + 1"),
    (r"P(X \le THIRD)", r"P(X \le 1/3)"),
    ("x = SUM + 1", "x = 1 - p + 1"),
    ("1-SUM", "1-(1 - p)"),
    ("1 - % comment\n SUM", "1 - % comment\n (1 - p)"),
    ("SUM P(B)", "(1 - p) P(B)"),
    (r"SUM\,(1 + x)", r"(1 - p)\,(1 + x)"),
    (r"\sum_i SUM", r"\sum_i (1 - p)"),
    (r"\left(SUM\right)^2", r"\left(1 - p\right)^2"),
    (r"1 - \mathbf{ SUM }", r"1 - \mathbf{ (1 - p) }"),
    (r"\boxed SUM", r"\boxed {1 - p}"),
    ("LETTER^2", "p^2"),
    ("SUM^2", "(1 - p)^2"),
    ("THIRD^2", "(1/3)^2"),
    ("NEGATIVE^2", "(-0.7)^2"),
    ("x + NEGATIVE", "x + (-0.7)"),
    ("1 / PRODUCT", "1 / (2p)"),
    ("2 DECIMAL", "2 (0.3)"),
    ("2 THIRD", "2 (1/3)"),
    ("SUM SUM", "(1 - p) (1 - p)"),
    ("2^SUM", "2^{1 - p}"),
    (r"\ln SUM", r"\ln {(1 - p)}"),
    (r"\frac DECIMAL SUM", r"\frac {0.3} {1 - p}"),
    (r"\frac{SUM}{2} DECIMAL", r"\frac{1 - p}{2} (0.3)"),
    (r"\begin{pmatrix} THIRD & SUM \end{pmatrix}", r"\begin{pmatrix} 1/3 & 1 - p \end{pmatrix}"),
    (
        r"\begin{aligned} a &= THIRD \\ b &= THIRD \\ &= 1 - \\ & SUM \end{aligned}",
        r"\begin{aligned} a &= 1/3 \approx 0.3333 \\ b &= 1/3 \\ &= 1 - \\ & (1 - p) \end{aligned}",
    ),
]


def build_body(path, body):
    if path.suffix == ".md":
        body = PLACEHOLDER_PATTERN.sub(lambda match: f"{{{{value: {QUESTIONS[match[0]]}}}}}", body)
        path.write_text(f"```symprob\n{FACTS}\n```\n{body}", "utf-8")
    else:
        body = PLACEHOLDER_PATTERN.sub(
            lambda match: rf"\symprobvalue{{{QUESTIONS[match[0]]}}}", body
        )
        path.write_text(f"\\begin{{symprob}}{FACTS}\\end{{symprob}}\n{body}", "utf-8")
    return build_document(path)


def fill_document(path, body):
    return build_body(path, body).content.decode()


def normalize_latex(latex):
    latex = latex.replace(r"\left(\frac{1}{3}\right)", "(1/3)").replace(r"\frac{1}{3}", "1/3")
    return re.sub(r"\\ensuremath\{([^{}]*)\}", r"\1", latex)


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
@pytest.mark.parametrize(("formula", "expected"), CASES)
def test_build_inserts_value_as_one_operand(tmp_path, name, formula, expected):
    assert normalize_latex(fill_document(tmp_path / name, f"${formula}$")) == f"${expected}$"


def test_build_writes_formulas_that_compile_in_katex_and_latex(tmp_path):
    body = "\n\n".join(f"${formula}$" for formula, _ in CASES)
    assert find_katex_errors(extract_formulas(fill_document(tmp_path / "a.md", body))) == []
    assert compile_latex(
        wrap_in_article(fill_document(tmp_path / "a.tex", body)), tmp_path
    ).exists()


@pytest.mark.parametrize("name", ["a.md", "a.tex"])
@pytest.mark.parametrize(
    "template",
    [
        "$ %s $",
        "$$\n%s\n$$",
        r"\(%s\)",
        r"\[%s\]",
        "$a$ or $x +\n%s$",
        r"\begin{align*}%s\end{align*}",
    ],
)
def test_build_recognizes_formula_delimiters(tmp_path, name, template):
    filled = fill_document(tmp_path / name, template % "SUM y")
    assert normalize_latex(filled) == template % "(1 - p) y"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("- SUM", "- $1 - p$"),
        ("so 1 - THIRD", "so 1 - $1/3$"),
        ("1 - **SUM**", "1 - **$(1 - p)$**"),
        ("2 SUM", "2 $(1 - p)$"),
        ("SUM × 2", "$(1 - p)$ × 2"),
        ("it - *THIRD* - is", r"it - *$1/3 \approx 0.3333$* - is"),
        (r"for $5, SUM or $\alpha$", r"for $5, $1 - p$ or $\alpha$"),
        ("概率是DECIMAL。", "概率是 $0.3$。"),
        (r"$x\cdotLETTER$", r"$x\cdot p$"),
        (r"$\text{is LETTER here}$", r"$\text{is }p\text{ here}$"),
        ("{{value show=percent: P(D)}}", "$30$%"),
        ("${{value show=percent: P(D)}}^2$", r"$(30\text{％})^2$"),
    ],
)
def test_build_delimits_markdown_value_for_its_context(tmp_path, source, expected):
    assert fill_document(tmp_path / "a.md", source) == expected


@pytest.mark.parametrize(
    ("formula", "note_count"),
    [("x = %s: P(C)}}", 1), (r"x \approx %s: P(C)}}", 0), ("x = %s: P(D)}}", 0)],
)
def test_build_adds_note_for_rounded_value_in_equation(tmp_path, formula, note_count):
    result = build_body(tmp_path / "a.md", f"${formula % '{{value show=decimal'}$")
    assert sum("line 4 is rounded" in note for note in result.notes) == note_count


@pytest.mark.parametrize(
    ("name", "body"), [("a.md", "$1 - {{answer: P(C)}}$"), ("a.tex", r"\[\symprobanswer{P(C)}\]")]
)
def test_build_rejects_block_placeholder_in_formula(tmp_path, name, body):
    with pytest.raises(symprob.InputError, match="only a value"):
        build_body(tmp_path / name, body)


def test_build_writes_markdown_display_as_separate_paragraph(tmp_path):
    assert fill_document(tmp_path / "a.md", "So:\n{{answer: P(D)}}\n").startswith("So:\n\n$$\n")
