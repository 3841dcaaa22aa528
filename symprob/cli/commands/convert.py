"""`symprob convert`: convert a network between file formats."""

from pathlib import Path

import click

from symprob.cli import console, options
lazy from symprob.core import notation
lazy from symprob.core.diagnostics import InputError
lazy from symprob.formats.networks.writers import serialize_network

EXAMPLES = [
    "symprob convert asia.bif asia.prob",
    "symprob convert alarm.prob alarm.bif",
    "symprob convert model.xdsl model.xml",
]


@click.command("convert", cls=console.Command)
@click.argument(
    "source",
    type=options.PATH_TYPE,
    metavar="IN",
    help="A .prob, BIF, XMLBIF, Hugin, GeNIe or UAI file.",
)
@click.argument(
    "target",
    type=options.PATH_TYPE,
    metavar="[OUT]",
    required=False,
    help="Ends in .prob, .bif or .xml.  [default: print as .prob]",
)
@click.option("--output", "-o", type=options.PATH_TYPE, metavar="OUT", help="The same as OUT.")
@options.encoding_option
def convert_network(source: Path, target: Path | None, output: Path | None) -> None:
    """Write a network in another format."""
    with console.report_errors():
        model = console.load_model(source)
        problem, backend = model.problem, model.knowledge
        if backend.network is None or not backend.network.tables or problem.priors:
            raise InputError(
                f"{source} is not a network of fixed tables",
                "It needs arrows such as A -> B, a table for each variable, and no `prior`.",
            )
        output_path = output or target or console.STDIN
        extension = ".prob" if output_path == console.STDIN else output_path.suffix
        serialized = serialize_network(
            backend.network, extension, problem.title, backend.evaluate_term
        )
        console.write_output(serialized.text, output_path)
        for note in (*map(notation.render_text, problem.notes), *serialized.notes):
            click.echo(f"note: {note}", err=True)
