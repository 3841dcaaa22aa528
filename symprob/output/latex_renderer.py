"""LaTeX renderer. The output is a fragment for a document that loads amsmath and amssymb."""

from collections.abc import Callable, Iterator, Sequence

from symprob.core.messages import DisplayTable, MessageArgument
from symprob.core.notation import Style
from symprob.core.notation.composition import compose_box, iter_sentence_fragments
from symprob.core.notation.latex_renderer import (
    INLINE_LATEX_RENDERER,
    LATEX_RENDERER,
    LATEX_SYMBOLS,
    get_math_character_pattern,
)
from symprob.core.notation.line_breaking import Line, split_formula
from symprob.core.notation.names import escape_unprintable
from symprob.output import equation_layout, table_layout
from symprob.output.blocks import Block, Equations, Heading, Quote, Sentence

DEFAULT_WIDTH = 65  # digits per line of an `article`, at any font size and with ctex
MAX_UNBROKEN_LINES = 18  # a longer derivation allows page breaks
PARAGRAPH_END = "\n\\par}"
MAX_TABLE_LINES = 30  # an `array` cannot break across pages, so a longer table is split


def render_blocks(blocks: Sequence[Block], style: Style) -> str:
    parts: list[str] = []
    for part in (part for block in blocks for part in _render_block(block, style)):
        if parts and parts[-1].endswith(PARAGRAPH_END) and not part.endswith(PARAGRAPH_END):
            # Merge a display into the preceding paragraph, to avoid a gap or page break before it.
            parts[-1] = f"{parts[-1].removesuffix(PARAGRAPH_END)}\n{part}{PARAGRAPH_END}"
        else:
            parts.append(part)
    return "".join(f"{part}\n" for part in parts)


def render_prose(text: MessageArgument, style: Style) -> str:
    """Render `text` for LaTeX text mode, with its formulas inline."""
    return render_inline(text, style, escape_latex, r"\(%s\)").replace(r"\) (", r"\)~(")


def escape_latex(text: str) -> str:
    """Escape `text` for LaTeX text mode.

    Special characters, and those missing from TeX's text fonts, are typeset as math symbols.
    """
    pattern = get_math_character_pattern(text)
    escaped = pattern.sub(lambda match: rf"\({LATEX_SYMBOLS[match[0]]}\)", text)
    return escaped.replace("--", "-{}-")


def render_inline(
    text: MessageArgument, style: Style, escape_text: Callable[[str], str], math_template: str
) -> str:
    """Render `text`, passing strings to `escape_text` and formulas to `math_template % formula`."""
    return "".join(
        escape_text(fragment)
        if isinstance(fragment, str)
        else math_template % render_formula(fragment, style)
        for fragment in iter_sentence_fragments(text, style.lang)
    )


def render_aligned_lines(
    block: Equations, style: Style, *, allow_overlap: bool = True
) -> list[str]:
    """Return the lines of an `align*` or `aligned` environment for `block`."""
    layout = equation_layout.layout_equations(
        block.rows, style.width or DEFAULT_WIDTH, LATEX_RENDERER, style, allow_overlap=allow_overlap
    )
    reason_width = max(
        (equation_layout.REASON_GAP + line.reason.end for line in layout.lines if line.reason.box),
        default=0,
    )
    lines = []
    for line in layout.lines:
        right = _render_indented_line(line.right)
        # Negative space lets a long line overlap the reason column instead of shifting it.
        overflow = min(line.right.end - layout.right_width, reason_width)
        if allow_overlap and overflow > 0:
            right += " " + _render_hspace(-overflow)
        reason = f" && {_render_indented_line(line.reason)}" if line.reason.box else ""
        lines.append(f"{LATEX_RENDERER.render_box(line.left.box)} &{right}{reason}".strip())
    return lines


def render_environment(name: str, lines: Sequence[str], options: str = "") -> str:
    return f"\\begin{{{name}}}{options}\n  " + " \\\\\n  ".join(lines) + f"\n\\end{{{name}}}"


def _render_indented_line(line: Line) -> str:
    indent = f"{_render_hspace(line.indent)}{{}} " if line.indent else ""
    return indent + LATEX_RENDERER.render_box(line.box)


def _render_hspace(digit_count: float) -> str:
    em_count = round(digit_count / 2)  # older versions of pandoc accept only integers
    return rf"\hspace{{{em_count}em}}" if em_count else ""


def render_formula(
    formula: MessageArgument, style: Style, line_break: str = r"\allowbreak "
) -> str:
    """Render `formula` as inline math, with `line_break` at its break points if it is long.

    TeX does not break at a comma or inside a fraction by itself.
    """
    segments = split_formula(
        compose_box(formula, style), DEFAULT_WIDTH / 2, 0.8 * DEFAULT_WIDTH, INLINE_LATEX_RENDERER
    )
    return line_break.join(map(INLINE_LATEX_RENDERER.render_box, segments)).strip()


def _render_block(block: Block, style: Style) -> Iterator[str]:
    match block:
        case Heading(text):
            title = render_inline(text, style, escape_latex, r"{\normalfont\(%s\)}")
            yield _render_paragraph(
                rf"\par\addvspace{{\bigskipamount}}{{\bfseries {title}}}\nopagebreak"
            )
        case Sentence(text, depth=depth):
            indent = r"\leftskip=2em\relax " if depth else ""
            yield _render_paragraph(indent + render_prose(text, style))
        case Equations():
            lines = render_aligned_lines(block, style)
            display = render_environment("align*", lines)
            is_long = len(lines) > MAX_UNBROKEN_LINES
            yield f"{{\\allowdisplaybreaks\n{display}}}" if is_long else display
        case DisplayTable():
            yield from _render_table(block, style)
        case Quote():
            before, highlighted, after = (
                escape_latex(escape_unprintable(text)) for text in block.segments
            )
            bold = highlighted and rf"\textbf{{\textrm{{{highlighted}}}}}"
            note = (
                rf"\quad\hspace*{{\fill}}\emph{{{render_prose(block.note, style)}}}"
                if block.note
                else ""
            )
            number = rf"\hangindent=2em\makebox[2em][l]{{{block.line_number or ''}}}"
            yield _render_paragraph(rf"{number}\texttt{{{before}{bold}{after}}}{note}")


def _render_paragraph(text: str) -> str:
    """Return `text` as a ragged-right paragraph; lines with many formulas justify poorly."""
    return rf"{{\raggedright {text}{PARAGRAPH_END}"


def _render_table(table: DisplayTable, style: Style) -> Iterator[str]:
    if table.caption:
        yield _render_paragraph(render_prose(table.caption, style))
    width = style.width or DEFAULT_WIDTH
    for panel in table_layout.layout_table(table, width, INLINE_LATEX_RENDERER, style):
        yield from _render_arrays(panel)


def _render_arrays(panel: table_layout.TablePanel) -> Iterator[str]:
    def render_row(cells: tuple[Line, ...]) -> str:
        line = " & ".join(INLINE_LATEX_RENDERER.render_box(cell.box) for cell in cells)
        return "{}" * line.startswith("[") + line  # else the preceding \\ parses an option

    header, body = list(map(render_row, panel.header)), list(map(render_row, panel.body))
    label_columns = "l" * panel.label_column_count
    value_columns = "l" * len(panel.column_widths[panel.label_column_count :])
    alignment = "|".join(filter(None, (label_columns, value_columns)))
    for start in range(0, len(body) or 1, MAX_TABLE_LINES):
        first_row, *other_rows = body[start : start + MAX_TABLE_LINES] or [""]
        lines = [*header, r"\hline " * bool(header) + first_row, *other_rows]
        array = render_environment("array", lines, f"{{{alignment}}}")
        yield render_environment("equation*", [rf"\def\arraystretch{{1.3}}{array}"])
