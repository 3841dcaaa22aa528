"""GitHub parses Markdown first, and typesets the formulas that are left in its text."""

import re

import pytest
from markdown_it import MarkdownIt

import symprob
from tests.output.test_formats import CHINESE, SOURCES, render_source
from tests.typesetting import extract_formulas

MARKUP_IN_NAMES = """
var Long_1, Other_2 in {"*a*", "[b](c)", "<i>"}
independent Long_1, Other_2; P(Long_1) = uniform; P(Other_2) = uniform
var X in 1..3; P(X) = uniform; P(Ill) = 0.5%
find P(Long_1 = "*a*" or Other_2 = "[b](c)"), Var(X), P(X in {1, 3}), P(Ill)
"""


def extract_parsed_formulas(markdown):
    paragraphs = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    text = "\n".join(
        "".join(child.content if child.type == "text" else " " for child in token.children)
        for token in paragraphs
        if token.children
    )
    return extract_normalized_formulas(text)


def extract_normalized_formulas(text):
    return [" ".join(latex.split()) for latex, _ in extract_formulas(text)]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "source", [*SOURCES, CHINESE, MARKUP_IN_NAMES], ids=lambda source: str(source)[-20:]
)
def test_render_blocks_returns_formulas_that_markdown_parser_preserves(source, language):
    # GitHub keeps a \\ that ends a line. An entity for $ is no delimiter in the source.
    markdown = (
        render_source(source, "markdown", lang=language)
        .replace("\\\\\n", "\n")
        .replace("&#36;", "")
    )
    assert extract_parsed_formulas(markdown) == extract_normalized_formulas(markdown) != []
    assert r"\operatorname" not in markdown
    preceding_characters = re.findall(r"(.?)\$[^$\n]+\$", markdown)
    assert set(preceding_characters) <= {"", " ", "("}


def test_markdown_renders_product_without_comma():
    markdown = symprob.parse("P(A) = 0.5; P(B | A) = 0.4").derive("P(A, B)").markdown()
    assert re.search(r"\)\\ P\(", extract_parsed_formulas(markdown)[0])
