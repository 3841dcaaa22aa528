"""MathML renderer. The output is a single element that needs no style sheet."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from symprob.core.messages import DisplayTable, MessageArgument
from symprob.core.notation import Style, mathml_renderer
from symprob.core.notation.composition import compose_box
from symprob.core.notation.latex_renderer import LATEX_RENDERER
from symprob.core.notation.line_breaking import Line, break_lines
from symprob.output import equation_layout, table_layout
from symprob.output.blocks import Block, Equations, Heading, Quote, Sentence

DEFAULT_WIDTH = 86


def render_blocks(blocks: Sequence[Block], style: Style) -> str:
    rows = (
        [_render_cell(part, css="padding-top:1.2em" if isinstance(block, Heading) else "")]
        for block in blocks
        for part in _render_block(block, style)
    )
    return mathml_renderer.wrap_in_math_element(_render_table(rows), block=True) + "\n"


def _render_block(block: Block, style: Style) -> Iterator[str]:
    width = style.width or DEFAULT_WIDTH
    match block:
        case Heading(text) | Sentence(text):
            yield from _render_prose(text, style)
        case Quote(text, line_number=line_number, note=note):
            yield from _render_prose(f"{line_number or ''}  {text}", style)
            yield from _render_prose(note, style) if note else ()
        case Equations():
            layout = equation_layout.layout_equations(block.rows, width, LATEX_RENDERER, style)
            yield _render_table(
                _render_equation_cells(line, layout.right_width) for line in layout.lines
            )
        case DisplayTable():
            yield from _render_prose(block.caption, style) if block.caption else ()
            for panel in table_layout.layout_table(block, width, LATEX_RENDERER, style):
                header_css = "padding-right:1em;border-bottom:.05em solid"
                header = (
                    [_render_cell(_render_line(cell), css=header_css) for cell in row]
                    for row in panel.header
                )
                body = (
                    [_render_cell(_render_line(cell), css="padding-right:1em") for cell in row]
                    for row in panel.body
                )
                yield _render_table([*header, *body])


def _render_prose(text: MessageArgument, style: Style) -> Iterator[str]:
    width = style.width or DEFAULT_WIDTH
    lines = break_lines(compose_box(text, style), width, LATEX_RENDERER, hanging_indent=0)
    return map(_render_line, lines)


def _render_equation_cells(line: equation_layout.AlignedLine, right_width: float) -> list[str]:
    left = _render_cell(_render_line(line.left), "right", "padding-right:0")
    if line.reason.indent or not line.reason.box:
        gap = right_width + equation_layout.REASON_GAP + line.reason.indent - line.right.end
        reason = _render_line(replace(line.reason, indent=gap)) if line.reason.box else ""
        content = _render_line(line.right) + reason
        return [left, _render_cell(content, css="padding-left:0", column_span=2)]
    reason = _render_cell(_render_line(line.reason), css="padding-left:1.5em")
    return [left, _render_cell(_render_line(line.right), css="padding-left:0"), reason]


def _render_line(line: Line) -> str:
    indent = f'<mspace width="{line.indent / 2:.1f}em"></mspace>' if line.indent else ""
    return indent + mathml_renderer.render_mrow(line.box)


def _render_table(rows: Iterable[list[str]]) -> str:
    body = "".join(f"<mtr>{''.join(cells)}</mtr>\n" for cells in rows)
    return f'<mtable displaystyle="true">\n{body}</mtable>'


def _render_cell(content: str, alignment: str = "left", css: str = "", column_span: int = 1) -> str:
    """Return `content` as an `<mtd>` element with the given `alignment`.

    Chromium ignores `columnalign` and honors only the `-webkit-` values of `text-align`.
    """
    span_attribute = f' columnspan="{column_span}"' * (column_span > 1)
    style = f"text-align:{alignment};text-align:-webkit-{alignment};{css}"
    return f'<mtd columnalign="{alignment}"{span_attribute} style="{style}">{content}</mtd>'
