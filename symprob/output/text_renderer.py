"""Plain-text renderer with aligned columns and optional terminal colors."""

from collections.abc import Iterator, Sequence

lazy import rich.style

from symprob.core.diagnostics import get_display_width
from symprob.core.messages import DisplayTable, MessageArgument
from symprob.core.notation import Style
from symprob.core.notation.composition import compose_box
from symprob.core.notation.line_breaking import Line, break_lines
from symprob.core.notation.names import escape_unprintable
from symprob.core.notation.text_renderer import TEXT_RENDERER
from symprob.output import equation_layout, table_layout
from symprob.output.blocks import Block, Equations, Heading, Quote, Sentence

DEFAULT_WIDTH = 100
NOTE_COLUMN_FRACTION = 0.55  # of the line width
ROLE_STYLES = {
    "heading": "bold underline",
    "header": "bold",
    "reason": "cyan",
    "answer": "bold green",
    "note": "yellow",
    "good": "green",
    "bad": "red",
}


def render_blocks(blocks: Sequence[Block], style: Style) -> str:
    lines: list[str] = []
    for previous_block, block in zip([None, *blocks], blocks, strict=False):
        if previous_block and _needs_blank_line(previous_block, block):
            lines.append("")
        lines += _render_block(block, style)
    return "".join(f"{line.rstrip()}\n" for line in lines)


def _needs_blank_line(previous_block: Block, block: Block) -> bool:
    if isinstance(previous_block, Heading):
        return False
    return not (
        isinstance(previous_block, Sentence | Quote) and isinstance(block, Sentence | Quote)
    )


def _render_block(block: Block, style: Style) -> Iterator[str]:
    match block:
        case Heading(text):
            yield from _render_prose(text, "heading", 0, style)
        case Sentence(text, role, depth):
            yield from _render_prose(text, role, 2 * min(depth, 4), style)
        case Equations():
            yield from _render_equations(block, style)
        case DisplayTable():
            yield from _render_table(block, style)
        case Quote():
            yield from _render_quote(block, style)


def _render_quote(quote: Quote, style: Style) -> Iterator[str]:
    before, highlighted, after = map(escape_unprintable, quote.segments)
    gutter = f"{quote.line_number or '':>3}  "
    note = TEXT_RENDERER.render_box(compose_box(quote.note or "", style))
    line, max_width = gutter + before + highlighted + after, style.width or DEFAULT_WIDTH
    line_width = get_display_width(line)
    note_column = max(
        int(max_width * NOTE_COLUMN_FRACTION), line_width + equation_layout.REASON_GAP
    )
    fits_on_line = note_column + get_display_width(note) <= max_width
    if fits_on_line:
        line += _make_padding(note_column - line_width) + _colorize_text(note, quote.role, style)
    yield line
    if highlighted:
        carets = _colorize_text("^" * get_display_width(highlighted), "bad", style)
        yield _make_padding(get_display_width(gutter + before)) + carets
    if quote.note and not fits_on_line:
        yield from _render_prose(quote.note, quote.role, len(gutter) + 2, style)


def _render_prose(text: MessageArgument, role: str, indent: int, style: Style) -> Iterator[str]:
    max_width = (style.width or DEFAULT_WIDTH) - indent
    for line in break_lines(compose_box(text, style), max_width, TEXT_RENDERER, hanging_indent=0):
        yield " " * indent + _colorize_text(TEXT_RENDERER.render_box(line.box), role, style)


def _render_equations(block: Equations, style: Style) -> Iterator[str]:
    layout = equation_layout.layout_equations(
        block.rows, style.width or DEFAULT_WIDTH, TEXT_RENDERER, style
    )
    for line in layout.lines:
        left_padding = _make_padding(layout.left_width - line.left.width)
        left = f"{left_padding}{TEXT_RENDERER.render_box(line.left.box)} "
        right = _make_padding(line.right.indent) + TEXT_RENDERER.render_box(line.right.box)
        gap = _make_padding(
            layout.right_width - line.right.end + equation_layout.REASON_GAP + line.reason.indent
        )
        role = "answer" if line.row.is_answer else "plain"
        formula = _colorize_text(right if line.is_unaligned else left + right, role, style)
        reason = _colorize_text(TEXT_RENDERER.render_box(line.reason.box), "reason", style)
        yield formula + gap + reason


def _render_table(table: DisplayTable, style: Style) -> Iterator[str]:
    if table.caption:
        yield from _render_prose(table.caption, "plain", 0, style)
    panels = table_layout.layout_table(table, style.width or DEFAULT_WIDTH, TEXT_RENDERER, style)
    for index, panel in enumerate(panels):
        yield from [""] * bool(index)
        yield from (
            _colorize_text(_render_table_row(line, panel), "header", style) for line in panel.header
        )
        if panel.header:
            rules = ("─" * int(column_width) for column_width in panel.column_widths)
            yield "  " + _make_padding(table_layout.COLUMN_GAP).join(rules)
        yield from (_render_table_row(line, panel) for line in panel.body)


def _render_table_row(cells: tuple[Line, ...], panel: table_layout.TablePanel) -> str:
    cell_width_pairs = zip(cells, panel.column_widths, strict=True)
    padded_cells = (
        TEXT_RENDERER.render_box(cell.box) + _make_padding(column_width - cell.width)
        for cell, column_width in cell_width_pairs
    )
    return "  " + _make_padding(table_layout.COLUMN_GAP).join(padded_cells).rstrip()


def _make_padding(width: float) -> str:
    return " " * int(width)


def _colorize_text(text: str, role: str, style: Style) -> str:
    if not style.colour or role not in ROLE_STYLES:
        return text
    return rich.style.Style.parse(ROLE_STYLES[role]).render(text)
