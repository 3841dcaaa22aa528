"""`symprob mark`: mark a class's submissions, and write marks, feedback and a summary."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click

from symprob.cli import console, options
from symprob.cli.commands import check
from symprob.output import FILE_FORMATS
lazy from symprob import marking
lazy from symprob.core.diagnostics import InputError
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.style import NotationName, NumbersName
lazy from symprob.core.problems import Question
lazy from symprob.formats.sheet_writer import SHEET_EXTENSIONS
lazy from symprob.marking.attempts import merge_attempts
lazy from symprob.marking.column_check import check_inferred_columns
lazy from symprob.marking.versions import VersionRegistry, require_single_version
lazy from symprob.output import render_blocks

EXAMPLES = [
    "symprob mark screening.prob submissions/ -o results",
    "symprob mark screening.prob export.csv -o marks.xlsx --precision 3",
    'symprob mark quiz.prob export.xlsx -o results --column "Response 1" --column "Response 2"',
]


@click.command("mark", cls=console.Command)
@options.problem_file_argument
@click.argument(
    "submissions",
    type=options.PATH_TYPE,
    help="A directory with a file for each student, or a CSV or XLSX sheet with a row each.",
)
@click.option(
    "--output",
    "-o",
    "output_path",
    type=options.PATH_TYPE,
    required=True,
    metavar="OUT",
    help="A directory, or a .csv or .xlsx marks sheet.",
)
@options.question_option
@click.option(
    "--column",
    multiple=True,
    metavar="HEADING",
    help="The heading, or part of it, of the column that answers each question. Repeatable.",
)
@click.option(
    "--best-attempt", is_flag=True, help="Give a student with several rows their best total."
)
@click.option(
    "--versions",
    type=options.PATH_TYPE,
    metavar="DIRECTORY",
    help="From `symprob variants`: mark each against their own.",
)
@options.precision_option
@options.exact_option
@options.hints_option
@options.name_option
@click.option(
    "--format", default="html", metavar="|".join(FILE_FORMATS), help="Of the feedback pages."
)
@options.add_style_options
@options.encoding_option
def mark_class(
    file: Path,
    submissions: Path,
    output_path: Path,
    question: tuple[str, ...],
    column: tuple[str, ...],
    best_attempt: bool,
    versions: Path | None,
    precision: int | None,
    exact: bool,
    hints: bool,
    name: tuple[str, ...],
    format: str,
    notation: NotationName,
    letter: str,
    numbers: NumbersName,
    lang: str,
) -> None:
    """Mark a class, with feedback for each student."""
    with console.report_errors():
        if output_path.suffix.lower() not in SHEET_EXTENSIONS:
            console.require_output_directory(output_path)
        format = console.resolve_format(format, None)
        style = Style(notation, letter, numbers=numbers, lang=lang)
        if not versions:
            require_single_version(file)
        registry = VersionRegistry(file, versions) if versions else None
        model = registry.first_model if registry else console.load_model(file)
        problem_questions = model.problem.questions
        numbered_questions = _number_questions(model.questions(*question), problem_questions)
        labels = [selected.label or f"Q{number}" for number, selected in numbered_questions]
        writer = marking.ResultWriter(output_path, labels, format, style)
        output_paths = (writer.directory, writer.directory / "feedback", writer.sheet_path)
        if submissions.resolve() in (path.resolve() for path in output_paths):
            raise InputError(f"{submissions} is an input, and would be written to", "Change -o.")
        report = partial(click.echo, err=True)
        loaded_submissions = marking.read_submissions(
            submissions,
            numbered_questions,
            column,
            [file, *output_paths],
            problem_questions=problem_questions,
            report=report,
        )
        checking_options = check.create_checking_options(precision, exact, hints, name)
        marker = marking.Marker(registry or model, question, checking_options, format, style)
        outcomes = []
        with console.show_progress_bar() as update_progress:
            for outcome in marker.mark_submissions(loaded_submissions):
                outcomes.append(outcome)
                update_progress(len(outcomes), len(loaded_submissions))
        if not column:
            check_inferred_columns(marker, [result for result, _ in outcomes], labels, submissions)
        for result, page in merge_attempts(marker, outcomes, best_attempt, report):
            writer.add_submission(result, page)
        writer.write_reports()
        summary = marking.build_summary_blocks(writer.marked_submissions, labels)
        console.write_output(render_blocks(summary, "text", console.adapt_style_to_terminal(style)))
        message = f"The marks are in {writer.sheet_path}, the rest in {writer.directory}."
        report(message + writer.output_directory.describe_backups())


def _number_questions(
    questions: Sequence[Question], problem_questions: Sequence[Question]
) -> list[tuple[int, Question]]:
    """Pair each of `questions` with its 1-based position in the problem, or else in `questions`."""
    numbered_questions = []
    for number, question in enumerate(questions, 1):
        if question in problem_questions:
            number = problem_questions.index(question) + 1
        numbered_questions.append((number, question))
    return numbered_questions
