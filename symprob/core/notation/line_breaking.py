"""Line breaking of formulas and sentences, at the operators of lowest precedence."""

from collections.abc import Iterator
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from symprob.core.notation.boxes import Box, BreakPoint, LayoutBox, Renderer, TextBox

HANGING_INDENT = 2  # the minimum indent of a formula's continuation lines
# To reach a better break point, a formula's line may be filled to only `MIN_FILL_RATIO`, and a
# sentence's line may end up to `MAX_RAGGED_WIDTH` before the margin.
MIN_FILL_RATIO, MAX_RAGGED_WIDTH = 0.3, 16


class Line(Struct, frozen=True):
    box: Box
    width: float
    indent: float = 0

    @property
    def end(self) -> float:
        return self.indent + self.width


class _Token(Struct, frozen=True):
    box: Box
    depth: int
    row_start_index: int  # of the first token in its row


def break_lines(
    box: Box, max_width: float, renderer: Renderer, *, hanging_indent: float = HANGING_INDENT
) -> list[Line]:
    """Split `box` into lines within `max_width`, unless a single name or number is wider.

    A continuation line is indented to align its first operand with that of its bracket. With
    `hanging_indent=0`, as for a sentence, no line is indented.
    """
    if (total_width := renderer.measure_width(box)) <= max_width:
        return [Line(box, total_width)]
    tokens: list[_Token] = []
    _flatten_tokens(box, 0, 0, tokens, max_width - 2 * hanging_indent, renderer)
    offsets = [0.0, *accumulate(renderer.measure_width(token.box) for token in tokens)]
    break_tokens = (tokens[index] for index in _iter_break_indexes(tokens, 0))
    min_depth = min(
        (token.depth for token in break_tokens if not _is_chained_equality(token)), default=0
    )
    columns: list[float] = []  # the output column of each token
    lines: list[Line] = []
    start, indent, prefix = 0, 0.0, TextBox("sign", "")
    while start < len(tokens):
        shift = indent + renderer.measure_width(prefix) - offsets[start]
        end = _find_best_break(tokens, offsets, start, max_width - shift, bool(hanging_indent))
        row = (prefix, *(token.box for token in tokens[start:end]))
        lines.append(Line(row, offsets[end] + shift - indent, indent))
        columns += (offset + shift for offset in offsets[start : end + 1])
        if end < len(tokens) and isinstance(break_point := tokens[end].box, BreakPoint):
            prefix = replace(break_point.separator, text=break_point.continuation_prefix)
            aligned_indent = columns[tokens[end].row_start_index] - renderer.measure_width(prefix)
            default_indent = hanging_indent * (1 if tokens[end].depth <= min_depth else 2)
            if _is_chained_equality(tokens[end]) or not hanging_indent:
                indent = 0
            elif default_indent < aligned_indent < max_width / 4:
                indent = aligned_indent
            else:
                indent = default_indent
        start = end + 1
    return lines


def _flatten_tokens(
    box: Box,
    depth: int,
    row_start_index: int,
    tokens: list[_Token],
    max_width: float,
    renderer: Renderer,
) -> None:
    if isinstance(box, LayoutBox) and (
        not renderer.supports_layout or renderer.measure_width(box) > max_width
    ):
        _flatten_tokens(box.linear, depth, row_start_index, tokens, max_width, renderer)
    elif isinstance(box, tuple):
        row_start_index = len(tokens)
        for part in box:
            _flatten_tokens(part, depth + 1, row_start_index, tokens, max_width, renderer)
    else:
        tokens.append(_Token(box, depth, row_start_index))


def _find_best_break(
    tokens: list[_Token], offsets: list[float], start: int, max_offset: float, is_formula: bool
) -> int:
    if offsets[-1] <= max_offset:
        return len(tokens)
    fitting_indexes: list[int] = []
    for break_index in _iter_break_indexes(tokens, start + 1):
        if offsets[break_index] > max_offset:
            if not fitting_indexes:
                return break_index
            break
        fitting_indexes.append(break_index)
    max_width = max_offset - offsets[start]
    if is_formula:
        min_width = max_width * MIN_FILL_RATIO
    else:
        min_width = max(max_width / 2, max_width - MAX_RAGGED_WIDTH)
    min_offset = offsets[start] + min_width
    # The last line of a wrapped operand, however short, is not merged with the next operand.
    previous_depth = tokens[start - 1].depth if start and is_formula else 0
    candidates = [
        index
        for index in fitting_indexes
        if offsets[index] >= min_offset or tokens[index].depth < previous_depth
    ]
    candidates = candidates or fitting_indexes[-1:]
    return min(reversed(candidates), key=lambda index: tokens[index].depth, default=len(tokens))


def _is_chained_equality(token: _Token) -> bool:
    """Return whether `token` is a further `=` or `≈` of a chain, aligned under the first."""
    return isinstance(token.box, BreakPoint) and token.box.continuation_prefix in ("= ", "≈ ")


def _iter_break_indexes(tokens: list[_Token], start: int) -> Iterator[int]:
    return (
        index for index in range(start, len(tokens)) if isinstance(tokens[index].box, BreakPoint)
    )


def split_formula(
    box: Box, max_width: float, max_layout_width: float, renderer: Renderer
) -> list[Box]:
    """Split `box` before operators into segments of about `max_width`, for a browser to wrap."""
    if renderer.measure_width(box) <= max_width:
        return [box]
    tokens: list[_Token] = []
    _flatten_tokens(box, 0, 0, tokens, max_layout_width, renderer)
    offsets = [0.0, *accumulate(renderer.measure_width(token.box) for token in tokens)]
    split_indexes = [0]
    while split_indexes[-1] < len(tokens):
        line_start = split_indexes[-1]
        max_offset = offsets[line_start] + max_width
        line_end = _find_best_break(tokens, offsets, line_start, max_offset, is_formula=True)
        split_indexes.append(line_end)
    return [
        tuple(token.box for token in tokens[start:end]) for start, end in pairwise(split_indexes)
    ]
