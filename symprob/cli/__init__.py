"""The `symprob` command.

Each module NAME of `commands` defines one click command, registered as NAME, and `EXAMPLES`, a
list of command lines. To keep `--help` fast, these modules use `lazy import` for the rest of
symprob.
"""

import atexit
import gc
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import click

from symprob.cli import commands, console

EXIT_BAD_INPUT = 2
DESCRIPTION = "Worked, machine-checked and exact solutions to probability problems."


def main() -> None:
    # Imports allocate many objects but no garbage, so avoid collection during them and at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):  # a legacy code page has no ∪, ¬ or ≈
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        create_command_group(*sys.argv[1:2])(prog_name="symprob")
    except KeyboardInterrupt:
        sys.exit(console.EXIT_INTERRUPTED)
    except OSError as error:  # a failed write to stdout, as on a full disk
        with suppress(OSError):
            click.echo(f"error: cannot write the output: {error.strerror}", err=True)
        os._exit(EXIT_BAD_INPUT)  # `sys.exit` would flush stdout again and print the error


def create_command_group(first_argument: str = "") -> click.Group:
    """Return a group with only the command named `first_argument`, or else with all commands.

    Importing a command module adds to the startup time.
    """
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    names = [first_argument] if first_argument in names else names
    modules = [import_module(f"{commands.__name__}.{name}") for name in names]
    group = click.Group(
        help=DESCRIPTION,
        epilog=_format_epilog([module.EXAMPLES[0] for module in modules]),
        context_settings={
            "help_option_names": ["-h", "--help"],
            "max_content_width": 100,
            "show_default": True,
        },
    )
    click.version_option(package_name="symprob", message="symprob %(version)s")(group)
    for module in modules:
        (command,) = (value for value in vars(module).values() if isinstance(value, click.Command))
        command.epilog = _format_epilog(module.EXAMPLES)
        group.add_command(command)
    return group


def _format_epilog(examples: Sequence[str]) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)
