"""`symprob draw`, with its output validated by TeX and an XML parser."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from symprob.cli import create_command_group
from symprob.pictures import TIKZ_PREAMBLE
from tests.typesetting import compile_latex, extract_pdf_text, require_program

EXAMPLES = Path(__file__).parents[2] / "examples"
SPECIAL_NAMES = ["R&D_50%", "<5", r"\input{x}", "<script>", "a]b;$#"]
QUOTED_NAMES = ['"' + name.replace("\\", "\\\\") + '"' for name in SPECIAL_NAMES]
SPECIAL_NAMES_PROBLEM = f"""\
var {QUOTED_NAMES[0]} in {{{", ".join(QUOTED_NAMES[1:])}}}
P({QUOTED_NAMES[0]}) = uniform
"""


@pytest.fixture(autouse=True)
def example_directory(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("special.prob").write_text(SPECIAL_NAMES_PROBLEM)
    Path("wide.prob").write_text("for i in 1..15: Cause -> Effect[i] -> Reading[i]")


def run_draw(*arguments):
    return CliRunner().invoke(create_command_group(), ["draw", *arguments])


def test_draw_tikz_of_every_kind_fits_article(tmp_path):
    commands = [
        ["burglary.prob", "--tables"],
        ["sprinkler.prob", "dsep(S, R | C)"],
        ["sprinkler.prob", "P(R | W)", "--kind", "tree", "--notation", "bar"],
        ["multiple-choice.prob"],
        ["two-events.prob"],
        ["three-boxes.prob", "2"],
        ["coin-prior.prob"],
        ["special.prob", "--kind", "tree"],
        ["wide.prob"],
    ]
    for index, command in enumerate(commands):
        assert run_draw(*command, "-o", f"p{index}.tex").exit_code == 0
    body = "\n\n".join(rf"\noindent\input{{p{index}}}" for index in range(len(commands)))
    document = rf"\documentclass{{article}}{TIKZ_PREAMBLE}\begin{{document}}{body}\end{{document}}"
    text = extract_pdf_text(compile_latex(document, tmp_path))
    assert all(word in text for word in ("0.94", "blocked trail", "25/53", "input", "script"))


@pytest.mark.parametrize(
    ("file", "engine", "word"),
    [("screening.prob", "pdflatex", "0.04975"), ("factory-zh.prob", "xelatex", "次品")],
)
def test_draw_standalone_document_compiles(tmp_path, file, engine, word):
    document = run_draw(file, "--standalone").stdout
    assert document.startswith(f"% !TeX program = {engine}")
    assert word in extract_pdf_text(compile_latex(document, tmp_path, engine))


def test_draw_writes_pdf_and_png(tmp_path):
    require_program("pdflatex")
    assert run_draw("screening.prob", "-o", "tree.pdf").exit_code == 0
    assert "0.04975" in extract_pdf_text(tmp_path / "tree.pdf")
    assert run_draw("screening.prob", "--format", "png").stdout_bytes.startswith(b"\x89PNG")


def test_draw_escapes_names_in_svg():
    root = ElementTree.fromstring(run_draw("special.prob", "--kind", "tree").stdout)
    tags = {element.tag.partition("}")[2] for element in root.iter()}
    assert tags == {"svg", "title", "path", "text", "tspan"}
    assert all(name in "".join(root.itertext()) for name in SPECIAL_NAMES)


def test_draw_highlights_first_question_unless_unmarked():
    assert "observed" in run_draw("burglary.prob").stdout
    assert "observed" not in run_draw("burglary.prob", "--unmarked").stdout


def test_draw_accepts_bif_network():
    CliRunner().invoke(create_command_group(), ["convert", "burglary.prob", "burglary.bif"])
    assert "B → A, E → A, A → J, A → M" in run_draw("burglary.bif").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["screening.prob", "-o", "out.jpg"], ".svg, .tex"),
        (["screening.prob", "P(Z)", "-o", "out.svg"], "Z"),
        (["special.prob", "--kind", "venn", "-o", "out.svg"], "two or three events"),
        (["screening.prob", "--format", "svg", "-o", "screening.prob"], "would be overwritten"),
    ],
)
def test_draw_writes_nothing_on_invalid_input(arguments, message):
    result = run_draw(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(Path().glob("out.*"))


def test_draw_keeps_long_overline_in_tikz_and_uses_negation_in_svg():
    command = ["two-events.prob", "P(~(A or B))", "--notation", "bar"]
    assert r"\overline{A \cup B}" in run_draw(*command, "--format", "tikz").stdout
    assert "¬(A ∪ B)" in "".join(ElementTree.fromstring(run_draw(*command).stdout).itertext())
