"""External converters: TeX for PDF, pandoc for DOCX and resvg for PNG."""

import os
import re
import subprocess
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from symprob.core import files, limits
from symprob.core.diagnostics import Error, LimitError
from symprob.pictures import Picture

# The magic comment that editors use to select a TeX engine.
ENGINE_PATTERN = re.compile(r"(?im)^% *!TeX (?:TS-)?program *= *(pdflatex|xelatex|lualatex)\b")
# Matches a character outside the ranges that Latin Modern and pdflatex support.
NON_LATIN_PATTERN = re.compile("[^\0-\u017f\u2013\u2014\u2018-\u201e\u2022\u20ac]")
MISSING_CHARACTER_PATTERN = re.compile(
    r"Missing character: There is no (\S+)|Unicode character (\S+)"
)
MISSING_CODE_POINT_PATTERN = re.compile(
    r"(?:There is no|Unicode character) \S* \((?:U\+|\")([0-9A-F]+)\)"
)
MISSING_FILE_PATTERN = re.compile(r"File `(\S+)' not found")
TEX_ERROR_PATTERN = re.compile(r"(?ms)^! (.*?)$(?:.*?^l\.\d+ (.*?)$)?")
NO_TEX_HINT = "Or write a .tex file and compile that elsewhere, or print the .html from a browser."
# User text is escaped, but the disabled extensions would still interpret quotes and dashes.
PANDOC_INPUT_FORMAT = "markdown-smart-citations-fancy_lists-implicit_figures-raw_tex-raw_html"
PNG_SCALE = 3  # resolution multiplier, for print quality


class MissingCharacterError(Error):
    """The font has no glyph for `characters`."""

    characters: frozenset[str] = frozenset()


def detect_engine(latex: str) -> str:
    """Return the TeX engine named by a magic comment in `latex`, or else required by its text."""
    if match := ENGINE_PATTERN.search(latex):
        return match[1].lower()
    return "xelatex" if NON_LATIN_PATTERN.search(latex) else "pdflatex"


def compile_pdf(source: str, resource_directory: Path | None = None) -> bytes:
    """Compile the LaTeX `source` to PDF.

    `resource_directory` is searched for files that a user's template references, such as a logo.
    """
    program = detect_engine(source)
    options = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]
    directories = [".", str(resource_directory or "."), os.environ.get("TEXINPUTS", "")]
    search_path = os.pathsep.join(directories)
    with TemporaryDirectory(prefix="symprob-") as build_directory:
        tex_path = Path(build_directory, "symprob-document.tex")
        tex_path.write_text(source, "utf-8")
        log_path, pdf_path = tex_path.with_suffix(".log"), tex_path.with_suffix(".pdf")
        command = [program, *options, tex_path.name]
        log = "Rerun"
        for _ in range(3):  # a template may refer to its last page
            if "Rerun" in log:
                process = _run_command(command, build_directory, TEXINPUTS=search_path)
                log_bytes = log_path.read_bytes() if log_path.exists() else process.stdout
                log = log_bytes.decode(errors="replace")
        if process.returncode or MISSING_CHARACTER_PATTERN.search(log) or not pdf_path.exists():
            raise _parse_tex_error(program, log)
        return pdf_path.read_bytes()


def compile_pdf_with_placeholders(source: str) -> bytes:
    """Compile `source`, printing a character that the font lacks as its code point: `U+AE40`."""
    while True:
        try:
            return compile_pdf(source)
        except MissingCharacterError as error:
            placeholders = {
                ord(character): f"{{(U+{ord(character):04X})}}"
                for character in error.characters
                if not character.isascii() and character in source
            }
            if not placeholders:
                raise
            source = source.translate(placeholders)


def _parse_tex_error(program: str, log: str) -> Error:
    if missing_character := MISSING_CHARACTER_PATTERN.search(log):
        character = missing_character[1] or missing_character[2]
        error = MissingCharacterError(
            f"{program} has no font here with the character {character}",
            "Use html or docx, or choose a font that has it in a template of your own.",
        )
        code_points = MISSING_CODE_POINT_PATTERN.findall(log)
        error.characters = frozenset(chr(int(code_point, 16)) for code_point in code_points)
        return error
    if missing_file := MISSING_FILE_PATTERN.search(log):
        return Error(f"{program} cannot find {missing_file[1]}", f"Install it. {NO_TEX_HINT}")
    match = TEX_ERROR_PATTERN.search(log)
    cause = ": ".join(filter(None, match.groups())) if match else log[-200:]
    return Error(f"{program} failed: {cause}", "Write the .tex file to see what it was given.")


def convert_to_docx(
    source: str, resource_directory: Path | None = None, reference_docx: Path | None = None
) -> bytes:
    """Convert Markdown `source` to DOCX, with the styles and page layout of `reference_docx`."""
    pandoc_path = _import_optional_module("pypandoc").get_pandoc_path()
    command = [pandoc_path, "--fail-if-warnings", f"--from={PANDOC_INPUT_FORMAT}"]
    command += ["--to=docx", "--output=-", "--columns=100000"]
    if reference_docx:
        files.read_bytes(reference_docx)  # reports a missing file; records it as an input
        command.append(f"--reference-doc={reference_docx.resolve()}")
    process = _run_command(command, resource_directory, source.encode())
    if process.returncode:
        cause = " ".join(process.stderr.decode(errors="replace").split())[:300]
        raise Error(f"pandoc failed: {cause}", "Check the template, or use pdf or html.")
    return process.stdout


def render_png(picture: Picture) -> bytes:
    """Rasterize `picture` to PNG, since some versions of Word cannot display SVG."""
    resvg = _import_optional_module("resvg_py")
    return bytes(resvg.svg_to_bytes(picture.svg(), background="white", zoom=PNG_SCALE))


def _import_optional_module(module_name: str) -> Any:
    try:
        return import_module(module_name)
    except ImportError:
        hint = 'Install it with: pip install "symprob[docx]".'
        raise Error("Word and PNG files need the docx extra", hint) from None


def _run_command(
    command: Sequence[str],
    working_directory: Path | str | None,
    stdin: bytes = b"",
    **extra_env: str,
) -> subprocess.CompletedProcess[bytes]:
    timeout, program = limits.TYPESETTING_SECONDS, Path(command[0]).name
    env = {**os.environ, **extra_env}
    try:
        return subprocess.run(
            command,
            input=stdin,
            cwd=working_directory,
            env=env,
            capture_output=True,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise Error(
            f"this needs {program}, which is not installed",
            f"Install TeX Live, MacTeX or MiKTeX. {NO_TEX_HINT}",
        ) from None
    except subprocess.TimeoutExpired:
        raise LimitError(
            f"{program} did not finish within the limit of {timeout} seconds",
            "Make a shorter document, or write the .tex file and compile it yourself.",
        ) from None
