"""Page content as the Markdown that pandoc converts to DOCX with native Word equations."""

import re
from base64 import b64encode
from collections.abc import Iterator, Sequence

from symprob.core.messages import MessageArgument
from symprob.core.notation import Style
from symprob.core.notation.names import escape_unprintable
from symprob.documents import converters
from symprob.documents.markup import ContentRenderer, render_markdown_image
from symprob.output import latex_renderer, markdown_renderer
from symprob.output.blocks import Block, Equations, Quote
from symprob.pictures import Picture

MAX_MATRIX_ROWS = 12  # a matrix cannot break across pages
ZERO_WIDTH_TEXT = "\\text{\u200b}"
BRACKET_PATTERN = re.compile(r"(?:\\bigg?[lr])?([()])")
ESCAPED_SYMBOL_PATTERN = re.compile(r"\{\\[&_#]\}")


def _render_blocks(blocks: Sequence[Block], style: Style) -> str:
    rendered = "\n".join(part for block in blocks for part in _render_block(block, style))
    # LibreOffice would parse these symbols as operators.
    return ESCAPED_SYMBOL_PATTERN.sub(r"\\text\g<0>", rendered)


def _render_prose(text: MessageArgument, style: Style) -> str:
    """Render `text` without GitHub's math escaping, since pandoc reads formulas verbatim."""
    rendered = latex_renderer.render_inline(text, style, markdown_renderer.escape_markdown, "$%s$")
    return rendered.replace(r"\allowbreak", "")


def _render_quote(quote: Quote, style: Style) -> str:
    """Render `quote` with Word character styles, since pandoc does not convert HTML tags."""
    escaped = (
        markdown_renderer.escape_markdown(escape_unprintable(text)) for text in quote.segments
    )
    before, highlighted, after = (  # pandoc would trim a span's own spaces
        text and f'[{text.replace(" ", "&#32;")}]{{custom-style="Verbatim Char"}}'
        for text in escaped
    )
    line = f"{before}{highlighted and f'[{highlighted}]{{.mark}}'}{after}"
    return f"> {quote.line_number or ''} {line} {_render_prose(quote.note or '', style)}".rstrip()


def _render_block(block: Block, style: Style) -> Iterator[str]:
    """Yield the Markdown for `block`.

    Equations become a matrix: in Word's aligned equations, an & in a name acts as a tab stop.
    """
    if isinstance(block, Quote):
        yield f"{_render_quote(block, style)}\n"
        return
    if not isinstance(block, Equations):
        yield f"{markdown_renderer.render_text_block(block, style, _render_prose)}\n"
        return
    rows = [
        " & ".join(map(_sanitize_cell, [*re.split(r"(?<!\\)&&?", line), ""][:3]))
        for line in latex_renderer.render_aligned_lines(block, style, allow_overlap=False)
    ]
    for start in range(0, len(rows), MAX_MATRIX_ROWS):
        matrix_rows = rows[start : start + MAX_MATRIX_ROWS]
        matrix = latex_renderer.render_environment("array", matrix_rows, "{rll}")
        yield f"$$\n{matrix}\n$$\n"


def _sanitize_cell(latex: str) -> str:
    """Return `latex` with a zero-width prefix, and with unmatched parentheses as text.

    LibreOffice rejects a cell that is empty, starts with an operator, or has an unmatched bracket.
    """
    unmatched: list[re.Match[str]] = []
    masked_latex = re.sub(r"\\text(it)?\{[^}]*", lambda match: " " * len(match[0]), latex)
    for bracket in BRACKET_PATTERN.finditer(masked_latex):
        if bracket[1] == ")" and unmatched and unmatched[-1][1] == "(":
            unmatched.pop()
        else:
            unmatched.append(bracket)
    for bracket in reversed(unmatched):
        latex = rf"{latex[: bracket.start()]}\text{{{bracket[1]}}}{latex[bracket.end() :]}"
    return ZERO_WIDTH_TEXT + latex


def _render_picture(picture: Picture) -> str:
    data_url = f"data:image/png;base64,{b64encode(converters.render_png(picture)).decode()}"
    return f"{render_markdown_image(picture, data_url)}{{width={picture.size.real:.0f}pt}}\n"


DOCX_RENDERER = ContentRenderer(_render_prose, _render_blocks, _render_picture, "\n")
