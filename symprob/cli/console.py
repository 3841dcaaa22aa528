"""Input, output and error handling shared by all commands."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO

import click
from msgspec.structs import replace
lazy from rich.console import Console
lazy from rich.progress import Progress

from symprob.output import FILE_FORMATS
lazy from symprob import api
lazy from symprob.api import Model
lazy from symprob.backends.elimination import progress_callback
lazy from symprob.core import files, limits
lazy from symprob.core.diagnostics import Diagnostic, Error, InputError, LimitError
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.names import escape_unprintable
lazy from symprob.output.json_renderer import dump_json

STDIN = Path("-")
EXIT_INTERRUPTED = 130  # the exit status after Ctrl-C
# The leading bytes of each binary format.
BINARY_SIGNATURES = {".pdf": b"%PDF", ".docx": b"PK\3\4", ".xlsx": b"PK\3\4", ".png": b"\x89PNG"}
HINTS_BY_EXTENSIONS = {  # for files passed by mistake as the problem
    (".csv", ".tsv", ".xlsx"): 'For its records, write a problem with the line: data "{}"',
    (".tex", ".md"): "To fill in a document, use: symprob build {}",
}
PROGRESS_DELAY_SECONDS = 1.0  # before a progress bar appears


class Command(click.Command):
    """A click command that reports a bad argument as JSON when `--format json` is given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_json_format = "--format=json" in args or ("--format", "json") in pairwise(args)
        try:
            return super().parse_args(ctx, args)
        except click.BadParameter as error:
            if not is_json_format:
                raise
            diagnostic = Diagnostic(error.format_message(), "See --help.")
            _write_stdout(_format_diagnostics_json([diagnostic]))
            raise click.exceptions.Exit(2) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would exit with 1, which means "not correct"
            raise click.exceptions.Exit(EXIT_INTERRUPTED) from None


@contextmanager
def report_errors(format: str | None = None) -> Iterator[None]:
    """Apply --encoding within the block, and report any exception in `format` with status 2."""
    opened_token = files.opened_paths.set(set())  # `write_output` must not overwrite these
    encoding = click.get_current_context().meta.get("encoding")
    guessed_encodings: dict[str, str] = {}
    try:
        with files.use_encoding(encoding), files.detected_encodings.set(guessed_encodings):
            yield
    except click.exceptions.Exit, click.Abort:
        raise
    except Exception as exception:
        error = exception if isinstance(exception, Error) else _wrap_unexpected_error(exception)
        if format == "json":
            _write_stdout(_format_diagnostics_json(error.diagnostics))
        else:
            click.echo("\n\n".join(map(_colorize_diagnostic, error.diagnostics)), err=True)
        raise click.exceptions.Exit(2) from None
    finally:
        files.opened_paths.reset(opened_token)
        for file_name, guessed_encoding in guessed_encodings.items():
            note = (
                f"this is not UTF-8, and was read as {guessed_encoding}; "
                "if that is wrong, give --encoding"
            )
            click.echo(f"{file_name}: note: {note}", err=True)


def read_text(path: Path, max_bytes: int | None = None) -> str:
    """Return the text of `path`, or of standard input if `path` is `-`, up to `max_bytes`."""
    max_bytes = max_bytes or limits.FILE_BYTES
    if path != STDIN:
        return files.read_text(path, max_bytes)
    content = sys.stdin.buffer.read(max_bytes + 1) if sys.stdin else b""
    if len(content) > max_bytes:
        raise LimitError(f"the input is larger than the limit of {max_bytes:,} bytes", "Split it.")
    return files.decode_text(content, "<stdin>")


def load_model(path: Path) -> Model:
    try:
        return api.parse(read_text(path), name="<stdin>") if path == STDIN else api.load(path)
    except InputError:
        for extensions, hint in HINTS_BY_EXTENSIONS.items():
            if path.suffix.lower() in extensions and path.is_file():
                raise InputError(f"{path} cannot be read as a problem", hint.format(path)) from None
        raise


def resolve_format(
    format: str | None,
    output_path: Path | None,
    formats: Mapping[str, Sequence[str]] = FILE_FORMATS,
) -> str:
    """Return `format`, else the format of the extension of `output_path`, else the first format."""
    formats_by_extension = {
        extension: name for name, extensions in formats.items() for extension in extensions
    }
    if format:
        format = format if format in formats else formats_by_extension.get(f".{format}", format)
        if format not in formats:
            raise InputError(f"there is no format {format!r}", f"Choose from {', '.join(formats)}.")
        return format
    if output_path is None or not output_path.suffix:
        return next(iter(formats))
    if output_path.suffix.lower() not in formats_by_extension:
        raise InputError(
            f"the ending {output_path.suffix} implies no format",
            f"Use one of {', '.join(formats_by_extension)}, or give --format.",
        )
    return formats_by_extension[output_path.suffix.lower()]


def reject_file_names(*questions: str) -> None:
    """Raise `InputError` if one of `questions` ends in a known file extension."""
    extensions = {".prob", ".svg", *BINARY_SIGNATURES}.union(*FILE_FORMATS.values())
    for text in questions:
        if Path(text).suffix.lower() in extensions:
            hint = "Give one problem at a time, and put -o before the name of the output."
            raise InputError(f"{text} is the name of a file, where a question should be", hint)


def require_output_directory(output_path: Path) -> None:
    """Raise `InputError` if `output_path` is `-`, an existing file, or named like a document.

    The -o of a command that writes several files is easily mistaken for a file name.
    """
    extension = output_path.suffix.lower()
    is_document = any(extension in extensions for extensions in FILE_FORMATS.values())
    if not output_path.is_dir() and (output_path == STDIN or output_path.exists() or is_document):
        hint = "Give -o a folder's name, and choose the kind of file with --format."
        raise InputError(f"this writes several files, and {output_path} is not a folder", hint)


def adapt_style_to_terminal(
    style: Style, format: str = "text", output_path: Path | None = None
) -> Style:
    """Return `style` with the terminal's width and color, if text output goes to a terminal."""
    if format != "text" or output_path not in (None, STDIN) or not _is_terminal(sys.stdout):
        return style
    columns = min(max(shutil.get_terminal_size().columns - 1, 30), 120)
    return replace(style, width=style.width or columns, colour=not os.environ.get("NO_COLOR"))


def write_output(content: str | bytes, output_path: Path | None = None) -> None:
    """Print `content`, or write it atomically to `output_path`, which must not be an input file."""
    input_paths = files.opened_paths.get() or ()
    signature = content[:4] if isinstance(content, bytes) else b""
    if output_path is None or output_path == STDIN:
        if signature in BINARY_SIGNATURES.values() and _is_terminal(sys.stdout):
            raise InputError("this format cannot be shown in a terminal", "Name a file with -o.")
        _write_stdout(content)
    elif output_path.exists() and any(
        source.exists() and output_path.samefile(source) for source in input_paths
    ):
        raise InputError(
            f"{output_path} is an input, and would be overwritten", "Choose another name."
        )
    elif BINARY_SIGNATURES.get(output_path.suffix.lower(), signature) != signature:
        raise InputError(
            f"{output_path} would not open: it has another format's ending", "Rename it."
        )
    else:
        files.write_atomically(output_path, content)


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _write_stdout(content: str | bytes) -> None:
    try:
        click.echo(content, nl=False)
    except OSError as error:
        # Otherwise Python flushes stdout again at exit and prints the error.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # the reader closed the pipe: not a failure
            click.echo(f"error: cannot write the output: {error.strerror}", err=True)
            raise click.exceptions.Exit(2) from None


def _wrap_unexpected_error(exception: Exception) -> Error:
    if os.environ.get("SYMPROB_DEBUG"):
        raise exception
    if isinstance(exception, MemoryError | RecursionError):
        return LimitError("this is too large to work here", "Split it into smaller problems.")
    return Error(
        f"symprob failed on this input ({type(exception).__name__}: {exception})",
        "This is a fault in symprob: please report it. SYMPROB_DEBUG=1 shows where it is.",
    )


def _colorize_diagnostic(diagnostic: Diagnostic) -> str:
    """Return `diagnostic` with ANSI colors, which `click.echo` strips unless on a terminal."""
    text = "\n".join(map(escape_unprintable, str(diagnostic).split("\n")))
    if os.environ.get("NO_COLOR"):
        return text
    text = text.replace("error:", click.style("error:", "red", bold=True), 1)
    return text.replace("\n  hint:", "\n  " + click.style("hint:", "cyan"), 1)


def _format_diagnostics_json(diagnostics: Iterable[Diagnostic]) -> str:
    def serialize_diagnostic(diagnostic: Diagnostic) -> dict[str, object]:
        location = {
            name: getattr(diagnostic.place, name, None) for name in ("file", "line", "column")
        }
        readings = {"readings": list(diagnostic.readings)} if diagnostic.readings else {}
        return {**location, "message": diagnostic.message, "hint": diagnostic.hint, **readings}

    return dump_json({"errors": list(map(serialize_diagnostic, diagnostics))})


@contextmanager
def show_progress_bar() -> Iterator[Callable[[float, float], None]]:
    """Yield a `(completed, total)` callback that updates a progress bar if stderr is a terminal.

    Inference within the block also updates the bar. Print output only after the block.
    """
    if not _is_terminal(sys.stderr):
        yield lambda completed, total: None
        return
    start_time = time.monotonic()
    bars: list[tuple[Any, Any]] = []

    def update_progress(completed: float, total: float) -> None:
        if not bars and time.monotonic() - start_time > PROGRESS_DELAY_SECONDS:
            bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
            bars.append((stack.enter_context(bar), bar.add_task("Working")))
        for bar, task in bars:
            bar.update(task, completed=completed, total=total)

    with ExitStack() as stack:
        stack.callback(progress_callback.reset, progress_callback.set(update_progress))
        yield update_progress
