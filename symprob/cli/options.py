"""The arguments and options that several commands take, as click decorators."""

from collections.abc import Callable
from pathlib import Path

import click

from symprob.output import FILE_FORMATS

# Readability is checked by `symprob.core.files`, whose messages suggest a fix.
PATH_TYPE = click.Path(path_type=Path, readable=False)

problem_file_argument = click.argument(
    "file", type=PATH_TYPE, help="The problem, or another tool's network; - reads standard input."
)
# `console.report_errors` applies this option, so commands have no parameter for it.
encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    expose_value=False,
    callback=lambda context, _, value: context.meta.update(encoding=value),
    help="Of input that is not Unicode, such as cp1251.  [default: GBK or Windows-1252]",
)
format_option = click.option(
    "--format",
    metavar="|".join(FILE_FORMATS),
    help="latex is a fragment to paste, and tex a whole document.  [default: text]",
)
output_option = click.option(
    "--output",
    "-o",
    "output_path",
    type=PATH_TYPE,
    metavar="OUT",
    help="Write here; the extension implies the format.",
)
detail_option = click.option(
    "--detail",
    type=click.Choice(["answer", "brief", "full"]),
    default="brief",
    help="How much of the working to show.",
)
digits_option = click.option("--digits", default=4, metavar="N", help="Significant digits after ≈.")
_notation_option = click.option(
    "--notation",
    type=click.Choice(["auto", "plain", "sets", "logic", "bar"]),
    default="auto",
    help="As typed, or P(A, ¬B), P(A ∩ Bᶜ), P(A ∧ ¬B), P(AB̄).",
)
_letter_option = click.option(
    "--letter", default="P", metavar="P|p|Pr|ℙ", help="The letter for probability."
)
_numbers_option = click.option(
    "--numbers",
    type=click.Choice(["auto", "fractions", "decimals"]),
    default="auto",
    help="As typed, or all as fractions, or as decimals where those are exact.",
)
_language_option = click.option(
    "--lang", default="en", metavar="en|zh", help="The language of reasons and sentences."
)
template_option = click.option(
    "--template",
    type=PATH_TYPE,
    metavar="FILE",
    help="Your own, for a whole document; see `symprob template`.",
)
picture_option = click.option(
    "--picture",
    type=click.Choice(["auto", "none", "network", "tree", "venn", "posterior"]),
    default="auto",
    help="The picture in a whole document.",
)
width_option = click.option(
    "--width", type=int, metavar="N", help="Break lines at N characters.  [default: to fit]"
)

question_option = click.option(
    "--question",
    "-q",
    multiple=True,
    metavar="QUESTION",
    help="Or its label or number. Repeatable.",
)
precision_option = click.option(
    "--precision",
    type=click.IntRange(1, 50),
    metavar="N",
    help="A final value must be right to N significant digits.",
)
exact_option = click.option("--exact", is_flag=True, help="A final value must be exact.")
hints_option = click.option(
    "--hints", is_flag=True, help="Give the next step, and keep the answer back."
)
name_option = click.option(
    "--name",
    multiple=True,
    metavar="NAME=EVENT",
    help="A student's name for an event. Repeatable.",
)


def add_style_options[Command: Callable[..., None]](command: Command) -> Command:
    """Add --notation, --letter, --numbers and --lang to `command`, in that order."""
    return _notation_option(_letter_option(_numbers_option(_language_option(command))))
