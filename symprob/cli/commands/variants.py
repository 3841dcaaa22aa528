"""`symprob variants`: generate versions of an exercise, their solutions and an answer key."""

from functools import partial
from pathlib import Path

import click
from msgspec.structs import replace

from symprob.cli import console, options
from symprob.output import DOCUMENT_FORMATS, FILE_FORMATS
lazy from symprob.core.diagnostics import InputError
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.style import NotationName, NumbersName
lazy from symprob.derivation.steps import Detail
lazy from symprob.documents import render_document
lazy from symprob.documents.outline import PictureOption
lazy from symprob.documents.variants import Exercise, iter_named_documents
lazy from symprob.marking import versions as manifests
lazy from symprob.marking.output import OutputDirectory
lazy from symprob.marking.roster import read_roster

EXAMPLES = [
    "symprob variants exercise.prob -n 30 -o quiz",
    "symprob variants exercise.prob --roster class.csv --format pdf --separate -o quiz",
    "symprob mark exercise.prob submissions/ --versions quiz -o results",
]


@click.command("variants", cls=console.Command)
@click.argument(
    "file", type=options.PATH_TYPE, help="A problem with lines such as `param n in 2..6`."
)
@click.option(
    "--output",
    "-o",
    "output_directory",
    type=options.PATH_TYPE,
    required=True,
    metavar="DIRECTORY",
    help="Write them here.",
)
@click.option("--count", "-n", type=click.IntRange(min=1), metavar="N", help="How many versions.")
@click.option(
    "--roster",
    type=options.PATH_TYPE,
    metavar="FILE",
    help="One for each student of a sheet, or line of a .txt file.",
)
@click.option("--seed", default=1, metavar="N", help="The same seed gives the same versions.")
@click.option("--separate", is_flag=True, help="A file for each version, not one to print.")
@click.option(
    "--format", default="html", metavar="html|pdf|tex|docx|markdown|text", help="Of the sheets."
)
@options.template_option
@options.picture_option
@options.detail_option
@options.digits_option
@options.add_style_options
@options.encoding_option
def generate_variants(
    file: Path,
    output_directory: Path,
    count: int | None,
    roster: Path | None,
    seed: int,
    separate: bool,
    format: str,
    template: Path | None,
    picture: PictureOption,
    detail: Detail,
    digits: int,
    notation: NotationName,
    letter: str,
    numbers: NumbersName,
    lang: str,
) -> None:
    """Make versions of an exercise, with solutions and a key."""
    with console.report_errors():
        if (count is None) == (roster is None):
            raise InputError("say how many versions to make", "Give either -n N or --roster FILE.")
        console.require_output_directory(output_directory)
        format = console.resolve_format(format, None)
        if format == "json":
            hint = f"The values are in {manifests.MANIFEST_FILE_NAME}."
            raise InputError("sheets cannot be JSON", hint)
        style = Style(notation, letter, digits, numbers, lang)
        students = read_roster(roster, partial(click.echo, err=True)) if roster else []
        versions = Exercise(file).generate_versions(count or len(students), seed, detail)
        if students:
            versions = [
                replace(version, student=student[0])
                for version, student in zip(versions, students, strict=True)
            ]
        manifest = manifests.serialize_manifest(versions, students, seed)
        manifests.check_existing_manifest(output_directory, manifest)
        manifest_path = output_directory / manifests.MANIFEST_FILE_NAME
        contents: dict[Path, str | bytes] = {manifest_path: manifest}
        picture = picture if format in DOCUMENT_FORMATS else "none"
        with console.show_progress_bar() as update_progress:
            documents = iter_named_documents(versions, style, picture, separate)
            for completed_count, (name, pages) in enumerate(documents, 1):
                path = output_directory / f"{name}{FILE_FORMATS[format][0]}"
                contents[path] = render_document(pages, format, template)
                update_progress(completed_count, 1 + 2 * (len(versions) if separate else 1))
        output = OutputDirectory(output_directory)
        output.write_files(contents)
        message = (
            f"{len(versions)} versions, their solutions and the key are in {output_directory}."
        )
        click.echo(message + output.describe_backups(), err=True)
