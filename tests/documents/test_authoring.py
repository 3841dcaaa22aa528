"""`symprob build`. With P(A) = 1/4 and P(B | A) = 1/3, P(A, B) is 1/12."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from symprob.cli import create_command_group
from tests.typesetting import compile_latex, extract_formulas, extract_pdf_text, find_katex_errors

EXAMPLES = Path(__file__).parents[2] / "examples"
FACTS = "P(A) = 1/4; P(B | A) = 1/3; P(B | ~A) = 1/2"
TEX = f"\\begin{{symprob}}\n{FACTS}\n\\end{{symprob}}\n"
MARKDOWN = f"```symprob\n{FACTS}\n```\n"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_build(name, content, *options):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return CliRunner().invoke(
        create_command_group(), ["build", name, "-o", f"out-{name}", *options]
    )


def build_text(name, content):
    result = run_build(name, content)
    assert result.exit_code == 0, result.stderr
    return Path(f"out-{name}").read_bytes().decode()


def test_build_latex_example_compiles(tmp_path):
    result = CliRunner().invoke(create_command_group(), ["build", str(EXAMPLES / "handout.tex")])
    assert "8.3%" in extract_pdf_text(compile_latex(result.stdout, tmp_path))


def test_build_markdown_example_writes_picture_next_to_output():
    CliRunner().invoke(
        create_command_group(), ["build", str(EXAMPLES / "handout.md"), "-o", "my notes.md"]
    )
    text = Path("my notes.md").read_text("utf-8")
    assert "{{" not in text and find_katex_errors(extract_formulas(text)) == []
    assert "(my%20notes-figure-1.svg)" in text and Path("my notes-figure-1.svg").exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", r"1/12 \approx 0.08333"),
        ("show=exact", "1/12"),
        ("show=decimal, digits=2", "0.083"),
        ("show=decimal numbers=fractions", "0.08333"),
        ("show = percent,digits=3", r"8.33\%"),
    ],
)
def test_build_applies_value_placeholder_options(options, expected):
    source = TEX + rf"\symprobvalue[{options}]{{P(A, B)}}"
    assert build_text("a.tex", source) == rf"\ensuremath{{{expected}}}"


def test_build_skips_latex_comments_and_verbatim():
    unchanged = r"""% \symprobvalue{P(Z)}
\verb|\symprobvalue{P(Z)}| \lstinline{\symprobtable} \\% \begin{symprob}
\begin{verbatim}
\begin{symprob} \symprobvalue{P(Z)}
\end{verbatim}
\url{a%20b} 5\% """
    text = build_text("a.tex", f"{TEX}{unchanged}\\symprobvalue[show=exact]{{P(\\bar{{A}})}} end")
    assert text == unchanged + r"\ensuremath{3/4} end"


def test_build_skips_markdown_code_and_foreign_placeholders():
    unchanged = """`{{value: P(Z)}}` ``a ` {{value: P(Z)}}`` <!-- {{value: P(Z)}} -->

    {{value: P(Z)}}

````markdown
```symprob
P(
```
````
{{ page.title }} {{author}} $\\frac{{a}}{b}$ \\{{value: P(Z)}} costs $5, and """
    text = build_text(
        "a.md", MARKDOWN + unchanged + "{{value show=exact: P(A)}} or $x = {{value: P(A)}}$"
    )
    assert text == unchanged + r"$1/4$ or $x = \frac{1}{4}$"


def test_build_indents_block_in_list_item():
    lines = build_text("a.md", MARKDOWN + "1. {{derivation: P(B)}}\n2. Next\n").splitlines()
    assert lines[0] == "1. $$" and all(line.startswith("   ") for line in lines[1:-1])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_build_keeps_encoding_and_line_endings(encoding):
    def encode_crlf(text):
        return text.replace("\n", "\r\n").encode(encoding)

    prefix = "这是一份关于条件概率的讲义，请同学们认真阅读。  \n\n"
    run_build("a.md", encode_crlf(prefix + MARKDOWN + "{{answer: P(A)}}\n\n完\t"))
    answer = "$$\n\\begin{aligned}\n  P(A) &= \\frac{1}{4}\n\\end{aligned}\n$$"
    assert Path("out-a.md").read_bytes() == encode_crlf(f"{prefix}{answer}\n\n完\t")


@pytest.mark.parametrize("line_ending", ["\r", "\r\n"])
def test_build_gives_same_result_for_any_line_ending(line_ending):
    source = MARKDOWN + "For $5\n\n{{value: P(A)}}, or 5$.\n{{answer: P(A)}}\n\nEnd\n"
    expected = build_text("a.md", source).replace("\n", line_ending)
    assert build_text("a.md", source.replace("\n", line_ending)) == expected


def test_build_writes_nothing_if_picture_is_read_only():
    Path("out-a-figure-1.svg").touch(0o444)
    result = run_build("a.md", MARKDOWN + "{{picture: P(B)}}")
    assert "read-only" in result.stderr and not Path("out-a.md").exists()


def test_build_selects_problem_by_name_or_position():
    Path("other.prob").write_text("P(A) = 0.7; find P(~A)")
    text = TEX.replace("{symprob}\n", "{symprob}[name=first]\n", 1) + "\\symprobload{other.prob}\n"
    text += r"\symprobvalue \symprobvalue[problem=first]{P(A)}"
    assert build_text("a.tex", text) == r"\ensuremath{0.3} \ensuremath{1/4}"


@pytest.mark.parametrize(
    ("preamble", "engine"),
    [
        ("", "pdflatex"),
        (r"\usepackage[fleqn]{amsmath}\usepackage[dvipsnames]{xcolor}", "pdflatex"),
        ("% \\usepackage{amsmath}\n\\usepackage{cleveref}", "pdflatex"),
        ("", "xelatex"),
    ],
)
def test_build_adds_required_packages_to_preamble(preamble, engine, tmp_path):
    body = r"\symprobstatement \symprobquestions{P(B)} \symprobtable{B} \symprobpicture{P(B)}"
    body += rf"\symprobderivation[lang={'zh' if engine == 'xelatex' else 'en'}]{{P(A | B)}}"
    source = (
        f"\\documentclass{{article}}{preamble}\n\\begin{{document}}\n{TEX}{body}\\end{{document}}"
    )
    pdf = compile_latex(build_text("a.tex", source), tmp_path, engine)
    assert "0.1818" in extract_pdf_text(pdf)


def test_build_without_preamble_reports_required_packages():
    assert r"\usepackage{tikz}" in run_build("a.tex", TEX + r"\symprobpicture{P(B)}").stderr


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tex", "\n" + TEX.replace("1/3", "1/3 +* 2"), "a.tex:3:"),
        ("a.md", "\n" + MARKDOWN.replace("1/3", "1/3 +* 2"), "a.md:3:"),
        ("a.tex", TEX + r"so \symprobvalue{P(A | Zed)}", "a.tex:4:24: error:"),
        ("a.md", MARKDOWN + "so {{value: P(A | Zed)}}", "a.md:4:19: error:"),
        ("a.tex", TEX + r"\symprobvaleu{P(A)}", "Did you mean value?"),
        ("a.md", MARKDOWN + "{{valeu: P(A)}}", "Did you mean value?"),
        ("a.md", MARKDOWN + "{{value digts=3: P(A)}}", "Did you mean digits?"),
        ("a.md", MARKDOWN + "{{value digits=x: P(A)}}", "a.md:4:1: error: digits cannot be"),
        ("a.md", MARKDOWN + "{{value: P(A)}", "a.md:4:1: error: this placeholder is not closed"),
        ("a.md", MARKDOWN + "{{value: P(A | A, ~A)}}", "a.md:4:1: error: this is undefined"),
        ("a.md", MARKDOWN + "{{value: independent(A, B)}}", "not a single value"),
        ("a.md", MARKDOWN[:-4], "a.md:1:1: error: this problem has no end"),
        ("a.tex", TEX + "\\symprobvalue{P(A)\n\n}", "a.tex:4:14: error: this brace is not closed"),
        ("a.tex", "\n\\begin{symprob} P(A) = 1", "a.tex:2:1: error: this problem has no end"),
        ("a.tex", r"\symprobvalue{P(A)}", "a.tex:1:1: error: no problem comes before this"),
        ("a.tex", "\n\\symprobload{none.prob}", "a.tex:2:1: error: cannot read none.prob"),
        ("a.tex", "\n\\symprobload{bad.prob}", "a.tex:2:1: error: this needs bad.prob"),
    ],
)
def test_build_error_has_document_location(name, text, message):
    Path("bad.prob").write_text("P(A) = ")
    result = run_build(name, text)
    assert result.exit_code == 2 and message in result.stderr, result.stderr
    assert not Path(f"out-{name}").exists()


def test_build_does_not_overwrite_source():
    Path("link.tex").symlink_to("a.tex")
    for output_name in ("a.tex", "link.tex"):
        assert run_build("a.tex", TEX, "-o", output_name).exit_code == 2
        assert Path("a.tex").read_text() == TEX


def test_build_rejects_ambiguous_percent_sign_in_latex():
    result = run_build("a.tex", "\\begin{symprob}\nP(A) = 0.3 %\n\\end{symprob}\n")
    assert result.exit_code == 2
    assert "a.tex:2:12" in result.stderr
    assert "two readings" in result.stderr
