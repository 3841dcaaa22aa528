"""Conversion of a Jupyter notebook to Markdown, with code and saved output in fenced blocks."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from symprob.core.diagnostics import InputError, SourceLocation
from symprob.formats.workings.document import PICTURE

type MultilineText = str | list[str]
FENCE = "````"  # longer than a fence that a cell prints


class OutputData(Struct):
    plain: MultilineText = field(default="", name="text/plain")
    latex: MultilineText = field(default="", name="text/latex")
    markdown: MultilineText = field(default="", name="text/markdown")
    png: msgspec.Raw = field(default=msgspec.Raw(), name="image/png")


class Output(Struct):
    text: MultilineText = ""
    data: OutputData = field(default_factory=OutputData)


class Cell(Struct):
    cell_type: str
    source: MultilineText = ""
    outputs: list[Output] = field(default_factory=list)


class Notebook(Struct):
    cells: list[Cell]


def convert_notebook(content: str, file_name: str) -> str:
    try:
        notebook = msgspec.json.decode(content, type=Notebook)
    except msgspec.DecodeError as error:
        hint = "Save it again from Jupyter, or export it as Markdown."
        raise InputError(
            f"this is not a notebook: {error}", hint, SourceLocation(file_name)
        ) from None
    return "\n\n".join(part for cell in notebook.cells for part in _convert_cell(cell))


def _convert_cell(cell: Cell) -> Iterator[str]:
    if source := "".join(cell.source).strip("\n"):
        yield f"{FENCE}python\n{source}\n{FENCE}" if cell.cell_type == "code" else source
    for output in cell.outputs:
        data = output.data
        text = "".join(output.text or data.markdown or data.latex or data.plain).strip("\n")
        if len(data.png):
            yield PICTURE
        elif text and not text.startswith(("'", '"')):  # a string's repr repeats the source
            yield f"{FENCE}output\n{text}\n{FENCE}"
