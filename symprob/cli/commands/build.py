"""`symprob build`: expand the placeholders in a LaTeX or Markdown document."""

from pathlib import Path

import click

from symprob.cli import console, options
lazy from symprob.core import files
lazy from symprob.core.diagnostics import InputError
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.style import NotationName, NumbersName
lazy from symprob.documents import authoring

EXAMPLES = [
    "symprob build notes.tex -o notes-filled.tex",
    "symprob build notes.md -o notes-filled.md --notation sets --digits 3",
]


@click.command("build", cls=console.Command)
@click.argument("document", type=options.PATH_TYPE, help="A .tex or .md file.")
@click.option(
    "--output",
    "-o",
    "output_path",
    type=options.PATH_TYPE,
    metavar="OUT",
    help="Write the filled copy here.",
)
@options.digits_option
@options.add_style_options
@options.width_option
@options.encoding_option
def build_document(
    document: Path,
    output_path: Path | None,
    digits: int,
    notation: NotationName,
    letter: str,
    numbers: NumbersName,
    lang: str,
    width: int | None,
) -> None:
    """Fill in the placeholders of your own LaTeX or Markdown."""
    with console.report_errors():
        style = Style(notation, letter, digits, numbers, lang, width)
        base_path = document if output_path in (None, console.STDIN) else output_path or document
        with console.show_progress_bar():
            result = authoring.build_document(document, style, base_path.stem)
        source_type = authoring.DOCUMENT_TYPES[document.suffix.lower()]
        extension = base_path.suffix.lower()
        output_type = authoring.DOCUMENT_TYPES.get(extension, source_type)
        if extension in (".pdf", ".docx", ".html") or output_type is not source_type:
            hint = f"Write a {document.suffix} file, and convert that with TeX or pandoc."
            raise InputError("a filled document keeps the format of its source", hint)
        for name in result.pictures:
            files.require_writable(base_path.with_name(name))
        console.write_output(result.content, output_path)
        for name, picture in result.pictures.items():
            console.write_output(picture, base_path.with_name(name))
            click.echo(f"{document}: note: a picture is in {base_path.with_name(name)}", err=True)
        for note in result.notes:
            click.echo(f"{document}: note: {note}", err=True)
