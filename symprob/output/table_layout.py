"""Table layout within a maximum width: long cells wrap, and wide tables split into panels."""

from itertools import zip_longest

from msgspec import Struct

from symprob.core.messages import DisplayTable
from symprob.core.notation import Style
from symprob.core.notation.boxes import Box, Renderer
from symprob.core.notation.composition import compose_box
from symprob.core.notation.line_breaking import Line, break_lines
from symprob.output.equation_layout import BLANK_LINE

COLUMN_GAP = 3
MIN_CELL_WIDTH = 22  # long cells are wrapped down to this width before the table is split


class TablePanel(Struct, frozen=True):
    column_widths: list[float]
    label_column_count: int
    header: list[tuple[Line, ...]]
    body: list[tuple[Line, ...]]


def layout_table(
    table: DisplayTable, max_width: float, renderer: Renderer, style: Style
) -> list[TablePanel]:
    cells = [[compose_box(cell, style) for cell in row] for row in (table.header, *table.rows)]
    columns = list(zip_longest(*cells, fillvalue=()))
    natural_widths = [max(map(renderer.measure_width, column)) for column in columns]
    max_cell_width = int(max_width - COLUMN_GAP)
    while (
        max_cell_width > MIN_CELL_WIDTH
        and sum(min(width, max_cell_width) + COLUMN_GAP for width in natural_widths) > max_width
    ):
        max_cell_width -= 1
    wrapped_columns = [
        [_wrap_cell(cell, max_cell_width, renderer) for cell in column] for column in columns
    ]
    widths = [max(line.width for cell in column for line in cell) for column in wrapped_columns]
    panels = []
    for column_indices in _partition_columns(widths, table.label_column_count, max_width):
        rows = zip(*(wrapped_columns[index] for index in column_indices), strict=True)
        header, *body = (list(zip_longest(*row, fillvalue=BLANK_LINE)) for row in rows)
        label_column_count = sum(index < table.label_column_count for index in column_indices)
        lines = [line for row in body for line in row]
        column_widths = [widths[index] for index in column_indices]
        header_lines = header if table.header else []
        panels.append(TablePanel(column_widths, label_column_count, header_lines, lines))
    return panels


def _wrap_cell(cell: Box, max_width: float, renderer: Renderer) -> list[Line]:
    return break_lines(cell, max_width, renderer, hanging_indent=0)


def _partition_columns(
    widths: list[float], label_column_count: int, max_width: float
) -> list[list[int]]:
    """Return the column indices of each panel that fits in `max_width`.

    The first `label_column_count` columns repeat in each panel if each other column still fits.
    """

    def can_fit(column_indices: list[int]) -> bool:
        return sum(widths[index] + COLUMN_GAP for index in column_indices) <= max_width

    repeated_indices = list(range(min(label_column_count, len(widths))))
    other_indices = range(len(repeated_indices), len(widths))
    if not all(can_fit([*repeated_indices, index]) for index in other_indices):
        repeated_indices = []
    groups = [repeated_indices[:]]
    for index in range(len(repeated_indices), len(widths)):
        if len(groups[-1]) > len(repeated_indices) and not can_fit([*groups[-1], index]):
            groups.append(repeated_indices[:])
        groups[-1].append(index)
    return groups
