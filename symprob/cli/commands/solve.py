"""`symprob solve`: write the worked solution of a problem."""

from pathlib import Path

import click

from symprob.cli import console, options
from symprob.output import DOCUMENT_FORMATS, render_solutions
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.style import NotationName, NumbersName
lazy from symprob.derivation.steps import Detail
lazy from symprob.documents import document
lazy from symprob.documents.outline import Parts, PictureOption

EXAMPLES = [
    "symprob solve alarm.prob",
    'symprob solve alarm.prob "P(B | J, M)" "P(A) by enumeration"',
    "symprob solve alarm.prob --format latex --notation sets",
    "symprob solve alarm.prob -o handout.pdf",
    "symprob solve alarm.prob --parts questions -o sheet.docx",
    "symprob solve alarm.prob --lang zh -o solution.md",
    'echo "P(A) = 0.5; P(B | A) = 0.4; find P(AB)" | symprob solve -',
]


@click.command("solve", cls=console.Command)
@options.problem_file_argument
@click.argument(
    "questions", nargs=-1, metavar="[QUESTION]...", help="Work these in place of the file's own."
)
@options.format_option
@options.output_option
@options.detail_option
@click.option(
    "--parts",
    type=click.Choice(["solutions", "answers", "questions"]),
    default="solutions",
    help="A whole document with the working, with answers only, or with neither.",
)
@options.picture_option
@options.template_option
@options.digits_option
@options.add_style_options
@options.width_option
@options.encoding_option
def solve_problem(
    file: Path,
    questions: tuple[str, ...],
    format: str | None,
    output_path: Path | None,
    detail: Detail,
    parts: Parts,
    picture: PictureOption,
    template: Path | None,
    digits: int,
    notation: NotationName,
    letter: str,
    numbers: NumbersName,
    lang: str,
    width: int | None,
) -> None:
    """Work a problem's questions, step by step."""
    with console.report_errors(format):
        console.reject_file_names(*questions)
        output_format = console.resolve_format(format, output_path)
        style = Style(notation, letter, digits, numbers, lang, width)
        style = console.adapt_style_to_terminal(style, output_format, output_path)
        with console.show_progress_bar():
            model = console.load_model(file)
            derivations = model.solve(*questions, detail=detail)
        if output_format in DOCUMENT_FORMATS or parts != "solutions" or template:
            content = document(
                model,
                derivations,
                output_format,
                style,
                parts=parts,
                picture=picture,
                template=template,
            )
        else:
            solutions = [derivation.solution for derivation in derivations]
            content = render_solutions(solutions, model.problem, output_format, style, detail)
        console.write_output(content, output_path)
