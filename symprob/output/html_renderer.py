"""HTML renderer. The output is a fragment with MathML, which `solution.css` lays out at any width.

Subderivations are `<details>` elements, so they collapse without a script. Each displayed line
has the class `step`: a page reveals them in order by toggling their `hidden` attribute.
"""

import re
from collections.abc import Sequence
from functools import cache
from html import escape
from itertools import groupby
from pathlib import Path

from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.notation import Style, mathml_renderer
from symprob.core.notation.boxes import Box
from symprob.core.notation.composition import compose_box, iter_sentence_fragments
from symprob.core.notation.latex_renderer import LATEX_RENDERER
from symprob.core.notation.line_breaking import split_formula
from symprob.core.notation.names import escape_unprintable
from symprob.core.terms import Relation
from symprob.output import equation_layout
from symprob.output.blocks import Block, Equations, Heading, Quote, Row, Sentence

TARGET_SEGMENT_WIDTH = 26  # a browser may wrap a formula between segments of about this width
MAX_FRACTION_WIDTH = 64
MAX_LEFT_WIDTH = 30
# A formula and its trailing punctuation, between which a browser must not break the line.
PUNCTUATED_MATH_PATTERN = re.compile(r"<math (?:[^<]++|<(?!/math>))*+</math>[,.;:?，。；：？]")


@cache
def load_css() -> str:
    return Path(__file__).with_name("solution.css").read_text("utf-8")


def render_blocks(blocks: Sequence[Block], style: Style) -> str:
    """Render `blocks` as an HTML fragment preceded by its style sheet."""
    return f"<style>\n{load_css()}</style>\n{render_fragment(blocks, style)}"


def render_fragment(blocks: Sequence[Block], style: Style) -> str:
    body = "".join(f"{_render_block(block, style)}\n" for block in blocks)
    return f'<div class="symprob" lang="{style.lang}">\n{body}</div>\n'


def render_prose(text: MessageArgument, style: Style) -> str:
    rendered = "".join(
        escape(fragment)
        if isinstance(fragment, str)
        else _render_math(compose_box(fragment, style), display=False)
        for fragment in iter_sentence_fragments(text, style.lang)
    )
    return PUNCTUATED_MATH_PATTERN.sub(r'<span class="whole">\g<0></span>', rendered)


def _render_math(box: Box, *, display: bool) -> str:
    segments = split_formula(box, TARGET_SEGMENT_WIDTH, MAX_FRACTION_WIDTH, LATEX_RENDERER)
    rows = (mathml_renderer.render_mrow(segment, display=display) for segment in segments)
    return "<wbr/>".join(mathml_renderer.wrap_in_math_element(row, display=display) for row in rows)


def _render_block(block: Block, style: Style) -> str:
    match block:
        case Heading(text):
            return f"<h3>{render_prose(text, style)}</h3>"
        case Sentence(text, role, depth):
            return f'<p class="step {role}{" aside" * bool(depth)}">{render_prose(text, style)}</p>'
        case Equations(rows):
            return _render_chain(rows, style)
        case Quote():
            before, highlighted, after = (
                escape(escape_unprintable(text)) for text in block.segments
            )
            mark = highlighted and f"<mark>{highlighted}</mark>"
            note = render_prose(block.note or "", style)
            return (
                f'<div class="quote"><span class="number">{block.line_number or ""}</span>'
                f"<code>{before}{mark}{after}</code>"
                f'<span class="reason {block.role}">{note}</span></div>'
            )
    return _render_table(block, style)


def _render_chain(rows: Sequence[Row], style: Style) -> str:
    depth = min(row.depth for row in rows)
    parts: list[str] = []
    for is_nested, group in groupby(rows, lambda row: row.depth > depth):
        group_rows = list(group)
        if is_nested:
            parts.append(_render_subderivation(group_rows, style))
        else:
            parts += (_render_row(row, style) for row in group_rows)
    return '<div class="chain">\n' + "\n".join(parts) + "\n</div>"


def _render_subderivation(rows: list[Row], style: Style) -> str:
    depth = min(row.depth for row in rows)
    claims = (row.claim for row in rows if row.depth == depth)
    names = tuple(dict.fromkeys(claim.terms[0] for claim in claims if isinstance(claim, Relation)))
    title = (
        create_message("layout.working", names=names)
        if 0 < len(names) < 4
        else create_message("layout.aside")
    )
    summary = f"<summary>{render_prose(title, style)}</summary>"
    return f'<details class="side" open="">{summary}{_render_chain(rows, style)}</details>'


def _render_row(row: Row, style: Style) -> str:
    left, right = equation_layout.split_sides(row, style)
    wide_class = " wide" * (LATEX_RENDERER.measure_width(left) > MAX_LEFT_WIDTH)
    reason = f'<span class="reason">{render_prose(row.reason, style)}</span>' if row.reason else ""
    return (
        f'<div class="step row{" answer" * row.is_answer}">'
        f'<span class="left{wide_class}">{_render_math(left, display=True) if left else ""}</span>'
        f'<span class="rest"><span class="right">{_render_math(right, display=True)}</span>'
        f"{reason}</span>"
        "</div>"
    )


def _render_table(table: DisplayTable, style: Style) -> str:
    def render_table_row(row: tuple[MessageArgument, ...], header_cell_count: int) -> str:
        tags = ("th" if index < header_cell_count else "td" for index in range(len(row)))
        rendered_cells = (
            f"<{tag}>{render_prose(cell, style)}</{tag}>"
            for tag, cell in zip(tags, row, strict=True)
        )
        return f"<tr>{''.join(rendered_cells)}</tr>\n"

    caption = f"<p>{render_prose(table.caption, style)}</p>" if table.caption else ""
    header = (
        f"<thead>{render_table_row(table.header, len(table.header))}</thead>"
        if table.header
        else ""
    )
    body = "".join(render_table_row(row, table.label_column_count) for row in table.rows)
    return f'<div class="step grid">{caption}<table>{header}<tbody>{body}</tbody></table></div>'
