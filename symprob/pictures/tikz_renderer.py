"""TikZ renderer. The output is a `tikzpicture` that needs no TikZ library."""

from collections.abc import Sequence

from symprob.core.notation.latex_renderer import INLINE_LATEX_RENDERER
from symprob.pictures import shapes
from symprob.pictures.shapes import Label, Pen, Point, RoundedRect, Shape, Subpath

PREAMBLE = r"\usepackage{amsmath,amssymb,tikz}"
# The font size is fixed, so that a picture does not depend on the document's font size.
OPTIONS = (
    "x=1pt, y=-1pt, line join=round, even odd rule, inner sep=0pt, "
    r"font=\normalfont\fontsize{10}{12}\selectfont"
)
COLORS = {"plain": "black", "grey": "gray", "blue": "blue!65!green", "red": "red!65!brown"}
ANCHORS = {0: "base west", 0.5: "base", 1: "base east"}


def render_tikz(primitives: Sequence[Shape], size: Point) -> str:
    # Scale the coordinates here, since TeX cannot hold a length over 16,384 points.
    scale = shapes.compute_fit_scale(size)
    lines = [
        rf"\begin{{tikzpicture}}[{OPTIONS}]",
        rf"\useasboundingbox (0,0) rectangle {_format_point(size * scale)};",
        *(_render_shape(shape, scale) for shape in primitives),
    ]
    return "\n  ".join(lines) + "\n\\end{tikzpicture}\n"


def _render_shape(shape: Shape, scale: float) -> str:
    if isinstance(shape, Label):
        options = f"anchor={ANCHORS[shape.align]}, scale={scale * shape.font_size / 10:.3g}"
        text = INLINE_LATEX_RENDERER.render_box(shape.box)
        return rf"\node[{options}] at {_format_point(shape.baseline * scale)} {{${text}$}};"
    options = _format_pen(shape.pen, scale)
    if not isinstance(shape, RoundedRect):
        outline = " ".join(_format_subpath(subpath, scale) for subpath in shape.subpaths)
    elif shape.size == shape.radius * (2 + 2j):
        centre = _format_point(shape.centre * scale)
        outline = f"{centre} circle[radius={shape.radius * scale:.2f}pt]"
    else:
        options += f", rounded corners={shape.radius * scale:.2f}pt" * bool(shape.radius)
        outline = " rectangle ".join(_format_point(corner * scale) for corner in shape.corners)
    return rf"\path[{options}] {outline};"


def _format_pen(pen: Pen, scale: float) -> str:
    options: list[str] = []
    if pen.stroke:
        options.append(f"draw={COLORS[pen.stroke]}, line width={pen.stroke_width * scale:.2f}pt")
    if pen.fill:
        options.append(f"fill={COLORS[pen.fill]}!{pen.fill_percent}")
    return ", ".join(options + ["densely dashed"] * pen.dashed)


def _format_subpath(subpath: Subpath, scale: float) -> str:
    segment_templates = (
        " -- {}" if len(segment) == 1 else " .. controls {} and {} .. {}" for segment in subpath[1:]
    )
    return "".join(["{}", *segment_templates]).format(
        *(_format_point(point * scale) for segment in subpath for point in segment)
    )


def _format_point(point: Point) -> str:
    return f"({round(point.real, 2):g},{round(point.imag, 2):g})"
