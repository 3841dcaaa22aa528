"""Each output format, validated by the external programs that consume it."""

import json
import re
import subprocess
from fractions import Fraction
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest

import symprob
from symprob.algebra.values import format_integer
from symprob.core.notation import Style
from symprob.output import FORMATS, html_renderer, render_blocks, render_solutions
from symprob.output.blocks import Quote
from symprob.output.layout import layout_solutions
from symprob.output.problem_statement import layout_problem
from tests import typesetting

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.prob"))
RIGHT_MARGIN = 479  # of an `article`, in points from the left edge of the page
SPECIAL_CHARACTERS = r"""
title "50% of <b>R&D</b> \\input{x}"
network
var "Heart rate" in {"<5", "R&D_50%", "\\input{x}", "<script>alert(1)</script>", "$a^b~#`|*[--"}
event "</math><i>" "a_b & $c"
P("Heart rate") = uniform
P("</math><i>" | "Heart rate") = 0.5 if "Heart rate" = "<5" else 0.25
find "\\end{document} <u>": P("Heart rate" | "</math><i>")
find argmax P("Heart rate" | "</math><i>")
"""
HUGE_VALUES = """
P(A) = 10^-5000; P(B | A) = 1/3^11000; P(B | ~A) = 0.5
find P(A), P(A | B), 7^12000 * P(A)
"""
LONG_DERIVATIONS = """
network
var X in 1..40
P(X) = uniform; P(Y | X) = X/50
P(Z0) = 0.5
for t in 1..5 { P(Z[t] | Z[t-1]) = 0.7; P(Z[t] | ~Z[t-1]) = 0.2 }
find P(X | Y), P(Z0 | Z3) by enumeration, P(Z5) by elimination, factorization, dsep(Z0, Z5 | Z2)
"""
OVERLINES = r"""
P(A) = 0.5; P(B) = 0.4; P(\overline{A \cup B}) = 0.3; P(C) = 0.2
find P(\bar{A} | \bar{B}), P(AC), independent(A, B)
"""
LONG_MESSAGE = f"""
data {{\nText,Class\nwin a prize,spam\nlunch at noon,ham\n}}
naive_bayes Class smoothing 1; words Text
find P(Class = spam | Text = "{"win a free lunch at noon " * 5}now")
"""
CHINESE = "P（患病）＝0.5％；P（阳性｜患病）＝0.9；P（阳性｜¬患病）＝0.05\nfind P（患病｜阳性）"
SOURCES = [*EXAMPLES, SPECIAL_CHARACTERS, HUGE_VALUES, LONG_DERIVATIONS, OVERLINES, LONG_MESSAGE]


@cache
def solve_source(source):
    model = symprob.load(source) if isinstance(source, Path) else symprob.parse(source)
    return [derivation.solution for derivation in model.solve()], model.problem


def build_blocks(source, **options):
    solutions, problem = solve_source(source)
    style = Style(**options).bind_problem(problem)
    return [*layout_problem(problem), *layout_solutions(solutions, style)], style


def render_source(source, format, **options):
    blocks, style = build_blocks(source, **options)
    return render_blocks(blocks, format, style)


def test_render_blocks_returns_latex_that_compiles_within_margins(tmp_path):
    outputs = (render_source(source, "latex") for source in SOURCES)
    fragments = "\n".join(text for text in outputs if not re.search("[\u4e00-\u9fff]", text))
    pdf = typesetting.compile_latex(typesetting.wrap_in_article(fragments), tmp_path)
    assert typesetting.measure_right_edge(pdf) < RIGHT_MARGIN
    text = "".join(typesetting.extract_pdf_text(pdf).split())
    assert "<script>alert(1)</script>" in text
    assert r"\input{x}" in text


def test_render_blocks_returns_chinese_latex_that_compiles_within_margins(tmp_path):
    fragments = "\n".join(
        render_source(source, "latex", lang="zh")
        for source in (CHINESE, OVERLINES, SPECIAL_CHARACTERS)
    )
    pdf = typesetting.compile_latex(
        typesetting.wrap_in_article(fragments, True), tmp_path, "xelatex"
    )
    assert typesetting.measure_right_edge(pdf) < RIGHT_MARGIN


def test_compile_latex_fails_on_overfull_box(tmp_path):
    with pytest.raises(AssertionError, match="Overfull"):
        typesetting.compile_latex(typesetting.wrap_in_article(rf"\[{'1' * 90}\]"), tmp_path)


def test_render_blocks_returns_formulas_that_katex_accepts():
    sources = [*SOURCES, CHINESE]
    outputs = [
        render_source(source, format) for source in sources for format in ("latex", "markdown")
    ]
    latex_formulas = [formula for text in outputs for formula in typesetting.extract_formulas(text)]
    (error,) = typesetting.find_katex_errors([*latex_formulas, ("患病", False)])
    assert error.endswith("in 患病")


def test_render_blocks_escapes_names_in_markdown_that_pandoc_accepts():
    command = [typesetting.require_program("pandoc"), "--mathml", "--fail-if-warnings"]
    source = "\n".join(render_source(source, "markdown") for source in SOURCES)
    process = subprocess.run(command, input=source.encode(), capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
    assert not any(tag in process.stdout.decode() for tag in ("<script", "<b>", "<i>", "<u>"))


@pytest.mark.parametrize("source", [*SOURCES, CHINESE], ids=lambda source: str(source)[-20:])
def test_render_blocks_returns_well_formed_mathml_and_html(source):
    assert ElementTree.fromstring(render_source(source, "mathml")).tag.endswith("}math")
    root = ElementTree.fromstring(html_renderer.render_fragment(*build_blocks(source)))
    tags = {element.tag.rpartition("}")[2] for element in root.iter()}
    assert "math" in tags
    assert not tags & {"script", "b", "i", "u"}
    commands = (e.text for e in root.iter() if not e.tag.endswith("mtext") and "}" in e.tag)
    assert not any("\\" in text for text in commands if text)  # latex2mathml converted them all


def test_render_keeps_huge_values_exact_in_text_and_json_and_abridges_latex():
    tiny = Fraction(1, 10**5000)
    results = json.loads(render_solutions(*solve_source(HUGE_VALUES), "json"))["results"]
    assert results[0]["answer"] == "1/1" + "0" * 5000
    assert Fraction(results[0]["decimal"]) == tiny
    assert results[2]["answer"].startswith(format_integer(7**12000) + "/")
    assert format_integer(7**12000) in render_source(HUGE_VALUES, "text")
    assert "10142 digits" in render_source(HUGE_VALUES, "latex")


@pytest.mark.parametrize("format", [format for format in FORMATS if format != "json"])
def test_render_blocks_escapes_quoted_line(format):
    quote = Quote("<i>\\input{x} = \x1b[2J", (0, 3), "bad", 7, "<i>")
    output = render_blocks([quote], format, Style())
    assert "\x1b" not in output
    assert format == "text" or "<i>" not in output
    assert format != "latex" or "\\input" not in output


def test_render_blocks_html_fits_viewport_draws_overline_and_collapses_substeps():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=typesetting.require_program("chromium")
        )
        page = browser.new_page(viewport={"width": 360, "height": 800})
        page.set_content(
            render_source(OVERLINES, "html", notation="bar") + render_source(EXAMPLES[0], "html")
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        overline = page.locator("mover[style*=border-top]", has_text="A∪B").first
        assert overline.bounding_box()["width"] > 30
        substeps = page.locator("details").first
        assert substeps.locator(".right").first.is_visible()
        substeps.locator("summary").first.click()
        assert not substeps.locator(".right").first.is_visible()
