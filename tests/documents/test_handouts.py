"""Complete documents, validated by the external programs that consume them."""

import html
import re
import sys
import zipfile
from functools import cache
from io import BytesIO
from pathlib import Path

import pytest
from click.testing import CliRunner

import symprob
from symprob.cli import create_command_group
from symprob.core import limits
from symprob.core.notation import Style
from symprob.documents import build_handout, create_feedback_document, document, render_document
from tests.typesetting import (
    compile_latex,
    extract_formulas,
    extract_pdf_text,
    find_katex_errors,
    measure_right_edge,
    require_program,
)

EXAMPLES = Path(__file__).parents[2] / "examples"
RIGHT_MARGIN = 595.3 - 23 / 25.4 * 72  # of the default template, in points from the left edge
SPECIAL_NAMES = ["R&D_50%", "<5", r"\input{x}", "<script>", "{{7*7}}", r"\VAR{7*7}", "{%raw%}"]
SCREENING = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05; find P(D | T)"
LONG_DERIVATION = """
var X in 1..40; P(X) = uniform
for i in 1..40: P(A | X = i) = 1/(i + 1)
find P(X = 1 | A)
"""


@cache
def solve_file(path):
    model = symprob.load(path)
    return model, model.solve()


def build_handouts(paths, **style):
    return [build_handout(*solve_file(path), Style(**style)) for path in paths]


def parse_special_names_problem():
    quoted = ['"' + text.replace("\\", "\\\\") + '"' for text in SPECIAL_NAMES]
    title = " ".join(SPECIAL_NAMES).replace("\\", "\\\\")
    return symprob.parse(
        f'title "{title}"; event "R&D_50%" "{title}"; var S in {{{", ".join(quoted)}}}\n'
        f'P(S) = uniform; P("R&D_50%" | S) = 0.9 if S = "<5" else 0.2\n'
        f'find "{title}": P(S = "<script>" | "R&D_50%")'
    )


def read_docx_xml(content):
    return zipfile.ZipFile(BytesIO(content)).read("word/document.xml").decode()


def strip_tags(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def run_command(*arguments):
    return CliRunner().invoke(create_command_group(), list(map(str, arguments)))


@pytest.fixture
def screening(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.prob").write_text(SCREENING)
    return "a.prob"


@pytest.mark.parametrize(("language", "engine"), [("en", "pdflatex"), ("zh", "xelatex")])
def test_render_document_compiles_within_margin_for_every_example(language, engine, tmp_path):
    paths = [p for p in sorted(EXAMPLES.glob("*.prob")) if language == "zh" or "-zh" not in p.name]
    source = render_document(build_handouts(paths, lang=language), "tex")
    assert source.lstrip().startswith(f"% !TeX program = {engine}")
    assert measure_right_edge(compile_latex(source, tmp_path, engine)) < RIGHT_MARGIN + 1
    without_pictures = re.sub(r"(?s)\\begin\{tikzpicture\}.*?\\end\{tikzpicture\}", "", source)
    assert find_katex_errors(extract_formulas(without_pictures)) == []


def test_document_splits_long_derivation_across_pages(tmp_path):
    model = symprob.parse(LONG_DERIVATION)
    source = document(model, model.solve("P(X | A)", detail="full"), "tex")
    assert extract_pdf_text(compile_latex(source, tmp_path)).count("\f") > 1


def test_render_document_writes_native_equations_and_pictures_to_docx():
    xml = read_docx_xml(render_document(build_handouts(sorted(EXAMPLES.glob("*.prob"))), "docx"))
    assert "<m:f>" in xml and "<w:drawing>" in xml
    assert "\\" not in strip_tags(xml)


def test_render_document_uses_no_external_resources_in_html():
    page = render_document(build_handouts(sorted(EXAMPLES.glob("*.prob"))), "html")
    assert "<math" in page and "<svg" in page
    assert not re.search(r"<script|<link|\bsrc=|href=|url\(|@import", page)


def test_document_escapes_special_names_in_pdf(tmp_path):
    source = document(parse_special_names_problem(), format="tex")
    text = extract_pdf_text(compile_latex(source, tmp_path))
    compact_text = "".join(text.split()).replace("∗", "*")
    assert all(compact_text.count(name) >= 4 for name in SPECIAL_NAMES), text


@pytest.mark.parametrize("format", ["html", "docx"])
def test_document_escapes_special_names_in_html_and_docx(format):
    output = document(parse_special_names_problem(), format=format)
    markup = output if format == "html" else read_docx_xml(output)
    assert "<script" not in markup
    assert all(strip_tags(markup).count(name) >= 4 for name in SPECIAL_NAMES)


def test_document_keeps_cyrillic_and_greek_in_pdf(tmp_path):
    require_program("xelatex")
    model = symprob.parse('title "Задача, πιθανότητα"; P(Дождь) = 0.3; find P(~Дождь)')
    (tmp_path / "a.pdf").write_bytes(document(model, format="pdf"))
    assert "Задача, πιθανότητα" in extract_pdf_text(tmp_path / "a.pdf")


def test_document_rejects_character_without_font_in_pdf():
    require_program("xelatex")
    with pytest.raises(symprob.Error, match="no font here with the character ก"):
        document(symprob.parse(f'title "ก"; {SCREENING}'), format="pdf")


@pytest.mark.parametrize(
    ("options", "has_answer", "has_derivation"),
    [
        ((), True, True),
        (("--parts", "answers"), True, False),
        (("--detail", "answer"), True, False),
        (("--parts", "questions"), False, False),
        (("--parts", "questions", "--picture", "tree"), False, False),
    ],
)
def test_solve_outputs_only_selected_parts(screening, options, has_answer, has_derivation):
    assert run_command("solve", screening, "-o", "a.html", *options).exit_code == 0
    text = strip_tags(Path("a.html").read_text("utf-8"))
    assert "Find" in text and "0.005" in text
    assert ("0.08295" in text, "0.05425" in text, "0.0045" in text) == (
        has_answer,
        has_derivation,
        has_derivation,  # a leaf of the tree
    )


def test_document_states_independence_and_distribution_in_question_sheet():
    model = symprob.parse("network; var X ~ binomial(300, 0.5); P(A) = 0.1; find E[X]")
    sheet = document(model, format="text", parts="questions")
    assert "independent" in sheet and "Binomial(300, 0.5)" in sheet


def test_document_does_not_repeat_narration_of_cited_result():
    output = document(symprob.parse(f"find P(T); {SCREENING}, P(T)"), format="html")
    assert "from question 1" in output and output.count("Split into cases") == 1


def test_solve_writes_pdf_with_custom_template(screening):
    require_program("pdflatex")
    assert run_command("template", "tex", "-o", "custom.tex").exit_code == 0
    assert run_command("template", "tex", "-o", "custom.tex").exit_code == 2
    Path("course.tex").write_text(r"Course 101, shell escape \the\pdfshellescape.")
    template = Path("custom.tex").read_text().replace(r"\end{doc", r"\input{course}\end{doc")
    Path("custom.tex").write_text(template)
    assert run_command("solve", screening, "--template", "custom.tex", "-o", "a.pdf").exit_code == 0
    text = extract_pdf_text("a.pdf")
    assert "Course 101, shell escape 0." in text and "0.08295" in text
    result = run_command("solve", screening, "--template", "custom.tex", "-o", "custom.tex")
    assert result.exit_code == 2


def test_solve_uses_styles_of_reference_docx(screening):
    assert run_command("solve", screening, "-o", "default.docx").exit_code == 0
    with (
        zipfile.ZipFile("default.docx") as original,
        zipfile.ZipFile("custom.docx", "w") as modified,
    ):
        for name in original.namelist():
            modified.writestr(name, original.read(name).replace(b'"Caption"', b'"OurCaption"'))
    result = run_command("solve", screening, "--template", "custom.docx", "-o", "a.docx")
    assert result.exit_code == 0
    assert b"OurCaption" in zipfile.ZipFile("a.docx").read("word/styles.xml")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("body\n{% for x in %}", "custom.html:2:1: error: the template cannot be used: Expected"),
        ("body\n\n{{ titel }}", "custom.html:3:1: error: the template cannot be used: 'titel' is"),
        ("{{ pages[0].sections[0].body.__globals__ }}", "is unsafe"),
        ("{{ title }}", "no place for the body"),
    ],
)
def test_solve_reports_invalid_template(screening, template, message):
    Path("custom.html").write_text(template)
    result = run_command("solve", screening, "--template", "custom.html", "-o", "a.html")
    assert result.exit_code == 2 and message in result.stderr and not Path("a.html").exists()


@pytest.mark.parametrize(
    ("text", "message"), [(r"\nosuch", "Undefined control"), (r"\def\a{\a}\a", "did not finish")]
)
def test_solve_reports_tex_error_and_timeout(screening, monkeypatch, text, message):
    require_program("pdflatex")
    monkeypatch.setattr(limits, "TYPESETTING_SECONDS", 3)
    Path("custom.tex").write_text(f"% body\n{text}")
    result = run_command("solve", screening, "--template", "custom.tex", "-o", "a.pdf")
    assert message in result.stderr


def test_solve_reports_missing_converter(screening, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "pypandoc", None)
    assert "needs pdflatex" in run_command("solve", screening, "-o", "a.pdf").stderr
    assert "symprob[docx]" in run_command("solve", screening, "-o", "a.docx").stderr
    assert run_command("solve", screening, "-o", "a.tex").exit_code == 0


@pytest.mark.parametrize("format", ["tex", "pdf", "html", "docx"])
def test_check_escapes_submission_text_in_feedback(screening, format, tmp_path):
    require_program("pdflatex")
    Path("w.txt").write_text(f"I think {' '.join(SPECIAL_NAMES)} is hard\nP(D | T) = 0.9\n")
    assert run_command("check", screening, "w.txt", "-o", f"f.{format}").exit_code == 1
    output = Path(f"f.{format}").read_bytes()
    if format in ("tex", "pdf"):
        pdf = "f.pdf" if format == "pdf" else compile_latex(output.decode(), tmp_path)
        text = extract_pdf_text(pdf)
    else:
        text = strip_tags(read_docx_xml(output) if format == "docx" else output.decode())
    assert all(name in "".join(text.split()) for name in [*SPECIAL_NAMES, "0.08295"]), text


def test_mark_grades_submission_with_character_without_font(screening):
    require_program("xelatex")
    Path("work").mkdir()
    Path("work/a.txt").write_text("P(D | T) = 18/217")
    Path("work/b.txt").write_text("I liked this one ก\nP(D | T) = 18/217", "utf-8")
    assert run_command("mark", screening, "work", "--format", "pdf", "-o", "out").exit_code == 0
    assert "18/217" in extract_pdf_text("out/feedback/a.pdf")
    assert "(U+0E01)" in extract_pdf_text("out/feedback/b.pdf")
    assert "b,1,1" in Path("out/marks.csv").read_text("utf-8")


def test_document_shows_records_and_method_but_no_estimates_in_question_sheet():
    records = "data {\nSky, Go\nsun, yes\nsun, yes\nrain, no\n}\n"
    model = symprob.parse(records + "naive_bayes Go smoothing 1; find P(Go)")
    output = document(model, format="tex", parts="questions", picture="none")
    assert len(re.findall(r"sun\W+(?:text\W)?yes", output)) == 2
    assert "to every count of a feature" in output
    assert "2/3" not in output and r"\frac{2}{3}" not in output


def test_create_feedback_document_highlights_error_in_docx_without_html_tags():
    model = symprob.parse("P(A) = 0.3; find P(~A)")
    report = model.check(None, "P(~A) = 1 - 0.3 = 0.6\n# <b>*x*</b>").report
    xml = read_docx_xml(create_feedback_document(model, report, "docx"))
    runs = re.findall(r"<w:r>(.*?)<w:t\b[^>]*>(.*?)</w:t>", xml, re.S)
    quoted = "".join(text for properties, text in runs if "VerbatimChar" in properties)
    assert quoted.startswith("P(~A) = 1 - 0.3 = 0.6")
    assert "0.6" in "".join(text for properties, text in runs if "w:highlight" in properties)
    assert "code&gt;" not in xml and "mark&gt;" not in xml
