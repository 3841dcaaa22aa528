"""Equation layout within a maximum width, in three columns: left side, right side and reason."""

import math
from collections.abc import Sequence
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from symprob.core.notation import Style
from symprob.core.notation.boxes import Box, Renderer, create_operator, create_sign
from symprob.core.notation.composition import compose_box
from symprob.core.notation.line_breaking import Line, break_lines
from symprob.core.terms import Relation
from symprob.output.blocks import Row

REASON_GAP = 3  # space before the reason column
MAX_LEFT_FRACTION = 0.36  # of the line width; a wider left side gets its own line
MIN_REASON_WIDTH = 17
BLANK_LINE = Line((), 0)


class AlignedLine(Struct, frozen=True):
    row: Row
    left: Line
    right: Line  # may extend into the reason column
    reason: Line
    is_unaligned: bool = False  # `right` is not aligned on an operator and may start at the margin


class EquationLayout(Struct, frozen=True):
    left_width: float
    right_width: float
    lines: tuple[AlignedLine, ...]


def split_sides(row: Row, style: Style) -> tuple[Box, Box]:
    """Return the boxes before the first operator of `row`, and from that operator onward."""
    claim = row.claim
    if not isinstance(claim, Relation):
        return (), compose_box(claim, style)
    first_operator, *other_operators = claim.operators
    right_boxes = [compose_box(claim.terms[1], style)]
    for operator, term in zip(other_operators, claim.terms[2:], strict=True):
        right_boxes += [create_operator(operator), compose_box(term, style)]
    left = () if row.is_continuation else compose_box(claim.terms[0], style)
    return left, (create_sign(f"{first_operator} "), tuple(right_boxes))


def layout_equations(
    rows: Sequence[Row],
    max_width: float,
    renderer: Renderer,
    style: Style,
    *,
    allow_overlap: bool = True,
) -> EquationLayout:
    """Align `rows` in columns within `max_width`.

    If `allow_overlap` is false, formulas are broken before they reach the reason column.
    """
    row_sides = [split_sides(row, style) for row in rows]
    left_sides = [Line(left, renderer.measure_width(left)) for left, _ in row_sides]
    reasons = [compose_box(row.reason, style) if row.reason else () for row in rows]
    reason_widths = list(map(renderer.measure_width, reasons))
    max_right_width = max(renderer.measure_width(right) for _, right in row_sides)
    unused_width = max_width - (max_right_width + max(reason_widths)) - REASON_GAP - 1
    max_left_width = max(max_width * MAX_LEFT_FRACTION, unused_width)
    left_width = max((left.width for left in left_sides if left.width <= max_left_width), default=0)
    max_width -= left_width + 1
    reserved_width = 0 if allow_overlap else REASON_GAP + min(max(reason_widths), MIN_REASON_WIDTH)
    right_sides = [
        break_lines(right, max_width - reserved_width, renderer) for _, right in row_sides
    ]
    right_width = _choose_right_width(
        right_sides, reason_widths if allow_overlap else [], max_width
    )
    lines: list[AlignedLine] = []
    for row, left, right, reason in zip(rows, left_sides, right_sides, reasons, strict=True):
        if left.width > left_width:
            left_lines = break_lines(left.box, max_width - reserved_width, renderer)
            lines += (
                AlignedLine(row, BLANK_LINE, line, BLANK_LINE, is_unaligned=True)
                for line in left_lines
            )
            left = BLANK_LINE
        reason_lines = _layout_reason(reason, right, right_width, max_width, renderer)
        lines += (
            AlignedLine(row, *line)
            for line in zip_longest([left], right, reason_lines, fillvalue=BLANK_LINE)
        )
    return EquationLayout(left_width, right_width, tuple(lines))


def _layout_reason(
    reason: Box, right_lines: list[Line], right_width: float, max_width: float, renderer: Renderer
) -> list[Line]:
    """Return the lines of `reason`, positioned relative to `right_lines`.

    In order of preference: in the reason column, shifted right after the formula, or below it.
    """
    if not reason:
        return []
    reason_lines = break_lines(
        reason, max_width - right_width - REASON_GAP, renderer, hanging_indent=0
    )
    start_index = _find_reason_start(right_lines, len(reason_lines), right_width)
    if start_index < len(right_lines):
        return [BLANK_LINE] * start_index + reason_lines
    if right_lines[-1].end + REASON_GAP + renderer.measure_width(reason) <= max_width:
        shifted_line = Line(
            reason, renderer.measure_width(reason), right_lines[-1].end - right_width
        )
        return [BLANK_LINE] * (start_index - 1) + [shifted_line]
    reason_lines = break_lines(reason, max_width - 2 * REASON_GAP, renderer, hanging_indent=0)
    reason_width = max(line.width for line in reason_lines)
    indent = min(0, max_width - right_width - REASON_GAP - reason_width)
    return [BLANK_LINE] * start_index + [replace(line, indent=indent) for line in reason_lines]


def _choose_right_width(
    right_sides: list[list[Line]], reason_widths: list[float], max_width: float
) -> float:
    """Return the width of the right column that shifts and wraps the fewest reasons.

    A tie resolves to the largest width.
    """
    line_ends = {line.end for right_lines in right_sides for line in right_lines}
    if not any(reason_widths):
        return max(line_ends)
    max_right_width = min(
        max(line_ends), max_width - REASON_GAP - min(max(reason_widths), MIN_REASON_WIDTH)
    )
    rows_with_reasons = [
        (right_lines, reason_width)
        for right_lines, reason_width in zip(right_sides, reason_widths, strict=True)
        if reason_width
    ]

    def compute_penalty(width: float) -> float:
        penalty = 0.0
        for right_lines, reason_width in rows_with_reasons:
            line_count = math.ceil(reason_width / (max_width - REASON_GAP - width) - 1e-9)
            start_index = _find_reason_start(right_lines, line_count, width)
            if start_index < len(right_lines):
                penalty += max(0, start_index + line_count - len(right_lines)) + line_count / 10
            elif right_lines[-1].end + REASON_GAP + reason_width <= max_width:
                penalty += 0.9
            else:
                penalty += 1.4 + line_count / 10
        return penalty

    line_ends |= {max_width - REASON_GAP - reason_width for _, reason_width in rows_with_reasons}
    candidates = sorted(
        (end for end in line_ends if min(max_right_width, max_width / 4) <= end < max_right_width),
        reverse=True,
    )
    return min([max_right_width, *candidates[:: len(candidates) // 50 + 1]], key=compute_penalty)


def _find_reason_start(right_lines: list[Line], line_count: int, right_width: float) -> int:
    """Return the index in `right_lines` at which a reason of `line_count` lines fits.

    The candidates are beside the first line, beside the last lines, and after the last line.
    """
    candidates = (0, max(len(right_lines) - line_count, 0), len(right_lines) - 1, len(right_lines))
    return next(
        index
        for index in candidates
        if all(line.end <= right_width for line in right_lines[index : index + line_count])
    )
