"""Rendering of worked solutions in every output format.

`layout` converts a solution to blocks, `equation_layout` and `table_layout` fit those to a width,
and one renderer module per format converts them to text. A new format needs a renderer module
and an entry in `FORMATS`. The CLI reads `FORMATS` for its help, so other imports are lazy.
"""

from collections.abc import Sequence
from importlib import import_module

lazy from symprob.core.diagnostics import InputError
lazy from symprob.core.notation import DEFAULT_STYLE, Style
lazy from symprob.core.problems import Problem
lazy from symprob.derivation.steps import Detail, Solution
lazy from symprob.output import json_renderer, layout
lazy from symprob.output.blocks import Block, Sentence
lazy from symprob.output.problem_statement import layout_problem

FORMATS = {  # format name -> file extensions that imply it
    "text": (".txt",),
    "latex": (".tex",),
    "markdown": (".md",),
    "mathml": (".mml", ".mathml", ".xml"),
    "html": (".html", ".htm"),
    "json": (".json",),  # serialized directly from solutions, not from blocks
}
# Standalone document formats, which `symprob.documents` generates from the same blocks.
DOCUMENT_FORMATS = {"tex": (".tex",), "pdf": (".pdf",), "html": FORMATS["html"], "docx": (".docx",)}
FILE_FORMATS = FORMATS | DOCUMENT_FORMATS


def render_solutions(
    solutions: Sequence[Solution],
    problem: Problem,
    format: str = "text",
    style: Style | None = None,
    detail: Detail = "brief",
) -> str:
    """Render the notes of `problem`, followed by `solutions`, in `format`."""
    style = (style or DEFAULT_STYLE).bind_problem(problem)
    if format == "json":
        return json_renderer.dump_json(json_renderer.serialize_solutions(solutions, problem, style))
    notes = [Sentence(note, "note") for note in problem.notes]
    blocks = [*notes, *layout.layout_solutions(solutions, style, detail)]
    return render_blocks(blocks, format, style)


def render_blocks(blocks: Sequence[Block], format: str, style: Style) -> str:
    """Render `blocks` in `format`, which is any format except JSON.

    `style` must come from `Style.bind_problem`. Raise `InputError` if `format` is unknown.
    """
    if format not in FORMATS:
        raise InputError(f"there is no format {format!r}", f"Choose from {', '.join(FORMATS)}.")
    return str(import_module(f"symprob.output.{format}_renderer").render_blocks(blocks, style))


def render_problem_html(problem: Problem) -> str:
    return render_blocks(layout_problem(problem), "html", DEFAULT_STYLE.bind_problem(problem))
