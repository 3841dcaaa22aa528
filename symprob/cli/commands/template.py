"""`symprob template`: write the default template of a format, for customization."""

from pathlib import Path

import click

from symprob.cli import console, options
lazy from symprob.core.diagnostics import InputError
lazy from symprob.documents.templating import read_default_template

EXAMPLES = ["symprob template tex -o course.tex", "symprob template html -o course.html"]


@click.command("template", cls=console.Command)
@click.argument("format", type=click.Choice(["tex", "pdf", "html", "docx"]))
@click.option(
    "--output",
    "-o",
    "output_path",
    type=options.PATH_TYPE,
    metavar="OUT",
    help="A new file to write it to.",
)
def write_template(format: str, output_path: Path | None) -> None:
    """Print a default template, to edit and give to --template."""
    with console.report_errors():
        if format == "docx" and output_path and output_path.suffix.lower() == ".docx":
            raise InputError(
                "the template for Word is Markdown",
                "Write it to a .md file. For styles alone, give --template any Word file.",
            )
        if output_path and output_path.is_file():
            raise InputError(
                f"{output_path} exists, and may hold your changes", "Choose another name."
            )
        console.write_output(read_default_template(format), output_path)
