"""`symprob serve`: run the local web interface."""

from pathlib import Path
lazy import threading
lazy import webbrowser

import click

from symprob.cli import console, options
lazy from symprob.core.diagnostics import Error

EXAMPLES = ["symprob serve", "symprob serve alarm.prob", "symprob serve --port 9000 --no-browser"]


@click.command("serve", cls=console.Command)
@click.argument(
    "file", type=options.PATH_TYPE, required=False, help="A problem or a network to start with."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8763,
    metavar="N",
    help="0 takes any free port.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.encoding_option
def serve_page(file: Path | None, port: int, no_browser: bool) -> None:
    """Open a page to type problems and check working in. Only this computer can reach it."""
    with console.report_errors():
        try:
            from symprob.web import server
        except ModuleNotFoundError:
            hint = 'Install it with: pip install "symprob[web]".'
            raise Error("the page needs the web extra", hint) from None

        def announce_address(address: str) -> None:
            click.echo(f"The page is at {address}  (Ctrl-C stops it)", err=True)
            if not no_browser:  # some browsers return only when they are closed
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

        server.run_server(file, port, announce_address)
