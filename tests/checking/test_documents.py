"""The same working in each format gets the same verdict."""

import json
from pathlib import Path

import pytest

import symprob
from symprob.core.diagnostics import InputError, LimitError

SCREENING = symprob.load(Path(__file__).parents[2] / "examples" / "screening.prob")
CORRECT_VALUE, WRONG_VALUE = "0.083", "0.45"  # P(D | T) = 18/217
MARKDOWN = r"The result: $P(D \mid T) \approx \mathbf{VALUE}$"


def create_notebook(source, output):
    outputs = [{"output_type": "stream", "name": "stdout", "text": [output]}]
    cell = {"cell_type": "code", "metadata": {}, "source": [source], "outputs": outputs}
    return json.dumps({"nbformat": 4, "metadata": {}, "cells": [cell]})


TEMPLATES = {
    "plain.txt": "P(D|T) = VALUE",
    "emphasis.md": MARKDOWN,
    "struck.md": "P(D|T) = ~~0.7~~ VALUE",
    "comment.md": "<!-- P(D|T) = 0.7 -->\n\nP(D|T) = VALUE",
    "header.qmd": f"---\ntitle: HW 3\nversion: 0.7\n---\n::: {{.callout-note}}\n{MARKDOWN}\n:::",
    "chunk.Rmd": "```{r}\nposterior <- 2 * VALUE / 2\nposterior\n```",
    "macros.tex": "\\newcommand{\\p}[1]{\\Pr(#1)}\n% P(D|T) = 0.7\n$\\p{D|T} = \\boxed{VALUE}$",
    "align.tex": r"\begin{align*} P(D|T) &\approx {\color{red} VALUE} \end{align*}",
    "page.html": "<style>p{width:0.7em}</style><p>P(D|T) = <s>0.7</s> <b>VALUE</b></p>",
    "output.ipynb": create_notebook("print(simulate())", "P(D|T) = VALUE"),
}


def check_file(path, content):
    path.write_text(content, "utf-8")
    return SCREENING.check(None, path).verdict


@pytest.mark.parametrize("file_name", TEMPLATES)
@pytest.mark.parametrize(
    ("value", "expected"), [(CORRECT_VALUE, "correct"), (WRONG_VALUE, "wrong")]
)
def test_check_reads_each_format(file_name, value, expected, tmp_path):
    content = TEMPLATES[file_name].replace("VALUE", value)
    assert check_file(tmp_path / file_name, content) == expected


@pytest.mark.parametrize(("denominator", "expected"), [("217", "correct"), ("40", "wrong")])
def test_check_reads_docx_equation(denominator, expected, tmp_path):
    pypandoc = pytest.importorskip("pypandoc")
    source = rf"~~It is 0.7.~~ $$P(D \mid T) = \frac{{18}}{{{denominator}}}$$"
    path = tmp_path / "working.docx"
    pypandoc.convert_text(source, "docx", "markdown", outputfile=path)
    assert SCREENING.check(None, path).verdict == expected


@pytest.mark.parametrize("file_name", ["working.txt", "working.tex"])
def test_check_continues_chain_indented_with_tabs(file_name, tmp_path):
    path = tmp_path / file_name
    path.write_text("\t\tP(D|T) = P(T|D)P(D)/P(T)\n\t\t\t= 0.0045/0.95\n\t\t\t= 0.00474")
    assert SCREENING.check(None, path).first_error == 2


def test_check_reads_stacked_fraction(tmp_path):
    text = "          0.9 * 0.005\nP(D|T) = -------------\n            0.05425"
    assert check_file(tmp_path / "working.txt", text) == "correct"


@pytest.mark.parametrize("file_name", ["scan.pdf", "photo.JPG"])
def test_check_returns_unreadable_for_pdf_and_image(file_name, tmp_path):
    assert check_file(tmp_path / file_name, f"P(D|T) = {CORRECT_VALUE}") == "unreadable"


def test_check_does_not_execute_code(tmp_path):
    side_effect_path = tmp_path / "created"
    code = f"```python\nopen({str(side_effect_path)!r}, 'w')\nprint(0.9 * 0.005 / 0.05425)\n```"
    assert check_file(tmp_path / "working.md", code) == "correct"
    assert not side_effect_path.exists()


def test_check_rejects_recursive_macro(tmp_path):
    with pytest.raises(LimitError, match="macro"):
        check_file(tmp_path / "working.tex", r"\def\a{\a\a} $\a$")


@pytest.mark.parametrize("file_name", ["corrupt.ipynb", "corrupt.docx"])
def test_check_error_names_corrupt_file(file_name, tmp_path):
    with pytest.raises(InputError) as error:
        check_file(tmp_path / file_name, '{"cells": [')
    assert error.value.place.file == file_name
