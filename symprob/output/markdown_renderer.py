"""Markdown renderer with `$`-delimited math, for Jupyter, GitHub and pandoc."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from symprob.core.messages import DisplayTable, MessageArgument
from symprob.core.notation import Style
from symprob.core.notation.composition import iter_sentence_fragments
from symprob.core.notation.names import escape_unprintable
from symprob.output import latex_renderer
from symprob.output.blocks import Block, Equations, Heading, Quote, Sentence
from symprob.output.markdown_math import delimit_math, pad_math, protect_math

DEFAULT_WIDTH = 92
type ProseRenderer = Callable[[MessageArgument, Style], str]


def render_blocks(blocks: Sequence[Block], style: Style) -> str:
    style = replace(style, width=style.width or DEFAULT_WIDTH)
    return "\n".join(f"{_render_block(block, style)}\n" for block in blocks)


def render_prose(text: MessageArgument, style: Style) -> str:
    parts = [
        escape_markdown(fragment)
        if isinstance(fragment, str)
        else delimit_math(latex_renderer.render_formula(fragment, style, line_break=" "))
        for fragment in iter_sentence_fragments(text, style.lang)
    ]
    rendered = ""
    for index, part in enumerate(parts, 1):
        rendered += pad_math(part, rendered, "".join(parts[index:]))
    return rendered


def escape_markdown(text: str) -> str:
    """Return `text` with Markdown metacharacters replaced by numeric character references.

    Every parser treats a reference as text, whereas a backslash escape may start a formula.
    """
    return re.sub(r"[\\`*_{}\[\]<>#|$&~^@]", lambda match: f"&#{ord(match[0])};", text)


def render_text_block(
    block: Heading | Sentence | DisplayTable, style: Style, prose_renderer: ProseRenderer
) -> str:
    """Render a block whose markup is the same for GitHub and for pandoc."""
    match block:
        case Heading(text):
            return f"### {prose_renderer(text, style)}"
        case Sentence(text):  # escape a leading list marker
            return re.sub(r"^(\d*)([-+.)=])(?= )", r"\1\\\2", prose_renderer(text, style))
    column_count = max(map(len, (block.header, *block.rows)))
    header, *body = (
        [prose_renderer(cell, style) for cell in row] for row in (block.header, *block.rows)
    )
    rows = (header or [""] * column_count, ["---"] * column_count, *body)
    caption = f"{prose_renderer(block.caption, style)}\n\n" if block.caption else ""
    return caption + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _render_block(block: Block, style: Style) -> str:
    match block:
        case Equations():
            # pandoc does not support the negative space that an overlap needs.
            lines = latex_renderer.render_aligned_lines(block, style, allow_overlap=False)
            return f"$$\n{protect_math(latex_renderer.render_environment('aligned', lines))}\n$$"
        case Quote():
            before, highlighted, after = (
                escape_markdown(escape_unprintable(text)) for text in block.segments
            )
            line = f"<code>{before}{highlighted and f'<mark>{highlighted}</mark>'}{after}</code>"
            note = render_prose(block.note or "", style)
            return f"> {block.line_number or ''} {line} {note}".rstrip()
    return render_text_block(block, style, render_prose)
