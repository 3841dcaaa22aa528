"""SVG renderer. The output has no script, style sheet or id, so it can be embedded in any page."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from symprob.core.notation.boxes import Box, BreakPoint, LayoutBox, TextBox
from symprob.pictures.shapes import Label, PathSegment, Pen, Point, RoundedRect, Shape, flatten_box

COLORS = {"plain": "currentColor", "grey": "#808080", "blue": "#2b74d9", "red": "#d9482b"}
ANCHORS = {0: "start", 0.5: "middle", 1: "end"}
# None of these fonts is wider than TeX's, whose metrics are used to measure labels.
FONTS = "'Times New Roman', 'Liberation Serif', 'Nimbus Roman', 'Latin Modern Roman', Times, serif"
SYMBOL_FONTS = "'Cambria Math', 'STIX Two Math', 'Latin Modern Math', 'DejaVu Serif', serif"
SET_OPERATOR_PATTERN = re.compile("[∩∪∧∨∈] ")
PIXELS_PER_POINT = 5 / 3  # matches the default font size of a web page
BASELINE_SHIFTS = {"subscript": "-25%", "power": "50%"}


def render_svg(primitives: Sequence[Shape], size: Point, description: str) -> str:
    width, height = size.real * PIXELS_PER_POINT, size.imag * PIXELS_PER_POINT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_format_point(size)}"'
        f' width="{width:.0f}" height="{height:.0f}" role="img"'
        f' font-family="{FONTS}" fill="currentColor" fill-rule="evenodd" stroke-linejoin="round"'
        ' overflow="visible">',  # prevents clipping a label in a font wider than FONTS
        f"<title>{escape(description)}</title>",
        *map(_render_shape, primitives),
    ]
    return "\n  ".join(lines) + "\n</svg>\n"


def _render_shape(shape: Shape) -> str:
    if isinstance(shape, Label):
        return _render_label(shape)
    if isinstance(shape, RoundedRect):
        position = _format_attribute_pair("x", "y", shape.corners[0])
        size = _format_attribute_pair("width", "height", shape.size)
        return f'<rect {position} {size} rx="{shape.radius:g}" {_format_pen(shape.pen)}/>'
    subpaths = (
        f"M{_format_point(start[0])}" + "".join(map(_format_segment, segments))
        for start, *segments in shape.subpaths
    )
    return f'<path d="{"".join(subpaths)}" {_format_pen(shape.pen)}/>'


def _render_label(label: Label) -> str:
    # Browsers split a long overline at each font change, so it is flattened to ¬( ).
    content = "".join(_render_spans(flatten_box(label.box)))
    if label.align == 0:
        # resvg switches the font of an entire text chunk for one missing glyph; `y` ends the chunk.
        y = f"{label.baseline.imag:.1f}"
        content = SET_OPERATOR_PATTERN.sub(
            rf'<tspan y="{y} {y}" font-family="{SYMBOL_FONTS}">\g<0></tspan>', content
        )
    position_attributes = _format_attribute_pair("x", "y", label.baseline)
    font_attributes = f'font-size="{label.font_size}" text-anchor="{ANCHORS[label.align]}"'
    return f"<text {position_attributes} {font_attributes}>{content}</text>"


def _render_spans(box: Box) -> Iterator[str]:
    match box:
        case TextBox("name", text) if text.isascii() or (len(text) == 1 and text < "\u0400"):
            yield f'<tspan font-style="italic">{escape(text)}</tspan>'
        case TextBox(_, text):
            yield escape(text)
        case BreakPoint(separator):
            yield from _render_spans(separator)
        case LayoutBox("bar", (inner,)):
            # The hair space keeps adjacent overlines from merging.
            yield f'<tspan text-decoration="overline">{"".join(_render_spans(inner))}</tspan>\u200a'
        case LayoutBox("power", (base, TextBox("sign", "′"))):
            yield from (*_render_spans(base), "′")
        case LayoutBox("subscript" | "power" as shape, (base, script)):
            yield from _render_spans(base)
            script_markup = "".join(_render_spans(script))
            shift = BASELINE_SHIFTS[shape]
            yield f'<tspan baseline-shift="{shift}" font-size="70%">{script_markup}</tspan>'
        case LayoutBox(_, parts):
            yield from _render_spans(parts)
        case _:
            yield from (span for part in box for span in _render_spans(part))


def _format_pen(pen: Pen) -> str:
    fill = (
        f'fill="{COLORS[pen.fill]}" fill-opacity="{pen.fill_percent / 100}"'
        if pen.fill
        else 'fill="none"'
    )
    stroke = (
        f' stroke="{COLORS[pen.stroke]}" stroke-width="{pen.stroke_width:g}"' if pen.stroke else ""
    )
    return fill + stroke + ' stroke-dasharray="3 2"' * pen.dashed


def _format_segment(segment: PathSegment) -> str:
    return ("L" if len(segment) == 1 else "C") + " ".join(map(_format_point, segment))


def _format_attribute_pair(x_name: str, y_name: str, point: Point) -> str:
    return f'{x_name}="{point.real:.1f}" {y_name}="{point.imag:.1f}"'


def _format_point(point: Point) -> str:
    return f"{point.real:.1f} {point.imag:.1f}"
