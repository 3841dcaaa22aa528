"""`symprob check`: report a verdict on each line of one student's working."""

import re
from pathlib import Path

import click

from symprob.cli import console, options
from symprob.output import DOCUMENT_FORMATS
lazy from symprob import checking
lazy from symprob.checking import Options
lazy from symprob.core import limits
lazy from symprob.core.diagnostics import InputError
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.style import NotationName, NumbersName
lazy from symprob.documents import create_feedback_document
lazy from symprob.output.feedback import render_feedback

EXAMPLES = [
    "symprob check screening.prob working.txt",
    "symprob check screening.prob --answer 8.3%",
    'symprob check screening.prob --question "P(T)" --answer 0.054 --precision 3',
    "symprob check screening.prob working.txt --hints --name Sick=D",
]


@click.command("check", cls=console.Command)
@options.problem_file_argument
@click.argument(
    "working",
    type=options.PATH_TYPE,
    required=False,
    help="Text, Markdown, LaTeX, HTML, a notebook or a Word file; - reads standard input.",
)
@click.option("--answer", metavar="TEXT", help="A final answer, in place of a file.")
@options.question_option
@options.precision_option
@options.exact_option
@options.hints_option
@options.name_option
@options.format_option
@options.output_option
@options.template_option
@options.add_style_options
@options.width_option
@options.encoding_option
def check_working(
    file: Path,
    working: Path | None,
    answer: str | None,
    question: tuple[str, ...],
    precision: int | None,
    exact: bool,
    hints: bool,
    name: tuple[str, ...],
    format: str | None,
    output_path: Path | None,
    template: Path | None,
    notation: NotationName,
    letter: str,
    numbers: NumbersName,
    lang: str,
    width: int | None,
) -> None:
    """Check a person's working or final answer. Exits with 1 unless it is correct."""
    with console.report_errors(format):
        if (working is None) == (answer is None) or working == file:
            raise InputError(
                "give one thing to check, apart from the problem",
                "Name a file of working, or give --answer TEXT.",
            )
        if working and not working.exists() and re.fullmatch(r"[\d.,/% ]+", str(working)):
            raise InputError(f"there is no file {working}", f"For a value, use --answer {working}")
        output_format = console.resolve_format(format, output_path)
        style = Style(notation, letter, numbers=numbers, lang=lang, width=width)
        style = console.adapt_style_to_terminal(style, output_format, output_path)
        source = working or answer or ""
        if working == console.STDIN:
            source = console.read_text(console.STDIN, limits.WORKING_BYTES)
        with console.show_progress_bar():
            model = console.load_model(file)
            questions = model.questions(*question)
            checking_options = create_checking_options(precision, exact, hints, name)
            report = checking.check_working(model.knowledge, questions, source, checking_options)
        if output_format in DOCUMENT_FORMATS or template:
            content = create_feedback_document(model, report, output_format, style, template)
        else:
            content = render_feedback(report, model.problem, output_format, style)
        console.write_output(content, output_path)
    raise click.exceptions.Exit(0 if report.is_correct else 1)


def create_checking_options(
    precision: int | None, exact: bool, hints: bool, names: tuple[str, ...]
) -> Options:
    pairs = (name.partition("=") for name in names)
    return Options(precision, exact, hints, {name.strip(): event for name, _, event in pairs})
