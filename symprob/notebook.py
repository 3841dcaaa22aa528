"""The IPython extension: `%load_ext symprob` registers the `%%prob` cell magic."""

from argparse import SUPPRESS
from typing import Any

lazy from IPython.core.error import UsageError
lazy from IPython.core.magic_arguments import MagicArgumentParser

from symprob import api, output
from symprob.core.diagnostics import Error
from symprob.core.notation import Style

FORMATS_BY_MIME_TYPE = {"text/plain": "text", "text/markdown": "markdown"}


def load_ipython_extension(shell: Any) -> None:
    parser: Any = MagicArgumentParser("%%prob", argument_default=SUPPRESS)  # type: ignore[no-untyped-call]
    parser.add_argument("name", nargs="?", default=None)
    parser.add_argument("--detail", choices=["answer", "brief", "full"], default="brief")
    for option in ("notation", "letter", "numbers", "lang", "digits", "width"):
        parser.add_argument(f"--{option}", type=int if option in ("digits", "width") else str)

    def run_cell_magic(line: str, cell: str) -> None:
        """%%prob [NAME] [OPTIONS]: work the problem in this cell, and keep its Model as NAME.

        The options are --detail and the style options of `symprob solve`.
        """
        try:
            _solve_cell(shell, cell, **vars(parser.parse_argstring(line)))
        except Error as error:
            raise UsageError(f"\n{error}") from None  # stops execution without a traceback

    shell.register_magic_function(run_cell_magic, "cell", "prob")


def _solve_cell(shell: Any, cell: str, name: str | None, detail: Any, **options: Any) -> None:
    style = Style(**options)
    model = api.parse("\n" + cell, name="<cell>")  # the %%prob line is line 1
    if name:
        shell.user_ns[name] = model
    if not model.problem.questions:
        shell.display_pub.publish(*shell.display_formatter.format(model))
        return
    solutions = [derivation.solution for derivation in model.solve(detail=detail)]
    mime_bundle = {
        mime_type: output.render_solutions(solutions, model.problem, format, style, detail)
        for mime_type, format in FORMATS_BY_MIME_TYPE.items()
    }
    shell.display_pub.publish(mime_bundle)
