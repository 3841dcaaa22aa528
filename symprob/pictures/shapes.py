"""Drawing primitives for every picture. Lengths are in points, and y increases downward."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from symprob.core.notation.boxes import Box, LayoutBox, TextBox, create_sign
from symprob.core.notation.latex_renderer import INLINE_LATEX_RENDERER
from symprob.core.notation.line_breaking import break_lines

type Point = complex  # x + yi; complex arithmetic provides translation, scaling and rotation
type Color = Literal["plain", "grey", "blue", "red"]

PAGE_WIDTH, PAGE_HEIGHT = 340, 520  # the text area of an `article`, minus a caption
NORMAL_FONT_SIZE, SMALL_FONT_SIZE = 10, 9  # in points
MARGIN = 2
INLINE_LAYOUT_SHAPES = ("power", "subscript", "bar", "bare")  # supported in a line of SVG text


class Pen(Struct, frozen=True):
    stroke: Color | None = "plain"
    fill: Color | None = None  # a light tint, unless `solid`
    stroke_width: float = 0.6
    dashed: bool = False
    solid: bool = False

    @property
    def fill_percent(self) -> int:
        """The fill intensity in percent. Grey is lighter, to stay distinct in a photocopy."""
        return 100 if self.solid else 18 if self.fill == "grey" else 32


DEFAULT_PEN = Pen()
GRID_PEN = Pen("grey", stroke_width=0.4)
HIGHLIGHT_PEN = Pen("blue", stroke_width=1.4)
CONDITION_PEN = Pen(None, "grey")
QUERY_PEN = Pen(None, "blue")


class RoundedRect(Struct, frozen=True):
    """A rectangle with rounded corners; a circle if `radius` is half of both sides."""

    centre: Point
    size: Point
    radius: float = 0
    pen: Pen = DEFAULT_PEN

    @property
    def corners(self) -> tuple[Point, Point]:
        return self.centre - self.size / 2, self.centre + self.size / 2

    def contains_point(self, point: Point) -> bool:
        offset, half = point - self.centre, self.size / 2
        x = max(abs(offset.real) - half.real + self.radius, 0)
        y = max(abs(offset.imag) - half.imag + self.radius, 0)
        return abs(complex(x, y)) <= self.radius


type PathSegment = tuple[Point, ...]
"""The end point of a line, or the two control points and end point of a cubic Bézier curve."""
type Subpath = tuple[PathSegment, ...]
"""Connected segments. The first element holds only the start point."""


class Path(Struct, frozen=True):
    subpaths: tuple[Subpath, ...]  # filled by the even-odd rule
    pen: Pen = DEFAULT_PEN

    @property
    def corners(self) -> tuple[Point, Point]:
        return compute_point_bounds(
            point for subpath in self.subpaths for segment in subpath for point in segment
        )


class Label(Struct, frozen=True):
    position: Point  # vertically centered on the text line
    box: Box
    align: float = 0.5  # fraction of the width that lies left of `position`: 0, 0.5 or 1
    font_size: int = NORMAL_FONT_SIZE

    @property
    def baseline(self) -> Point:
        return self.position + 0.3j * self.font_size

    @property
    def corners(self) -> tuple[Point, Point]:
        label_width = measure_label_width(self.box, self.font_size)
        top_left = self.position - complex(self.align * label_width, self.font_size / 2)
        return top_left, top_left + complex(label_width, self.font_size)


type Shape = RoundedRect | Path | Label


def flatten_box(box: Box, preserved_shapes: tuple[str, ...] = INLINE_LAYOUT_SHAPES) -> Box:
    """Return `box` as a single line: fractions use a slash, and brackets have their normal size.

    A `LayoutBox` whose shape is in `preserved_shapes` is kept.
    """
    if isinstance(box, tuple):
        return tuple(flatten_box(part, preserved_shapes) for part in box)
    if isinstance(box, LayoutBox) and box.shape in preserved_shapes:
        parts = tuple(flatten_box(part, preserved_shapes) for part in box.parts)
        return LayoutBox(box.shape, parts, box.linear)
    if isinstance(box, LayoutBox):
        return flatten_box(box.linear, preserved_shapes)
    return create_sign(box.text) if isinstance(box, TextBox) and box.kind == "tall" else box


def measure_label_width(box: Box, font_size: int = NORMAL_FONT_SIZE) -> float:
    return INLINE_LATEX_RENDERER.measure_width(flatten_box(box)) * font_size / 2


def create_polyline(points: Iterable[Point], pen: Pen = DEFAULT_PEN) -> Path:
    return Path((tuple((point,) for point in points),), pen)


def compute_point_bounds(points: Iterable[Point]) -> tuple[Point, Point]:
    """Return the top-left and bottom-right corners of the bounding box of `points`."""
    xs, ys = zip(*((point.real, point.imag) for point in points), strict=True)
    return complex(min(xs), min(ys)), complex(max(xs), max(ys))


def compute_shape_bounds(shapes: Iterable[Shape]) -> tuple[Point, Point]:
    return compute_point_bounds(corner for shape in shapes for corner in shape.corners)


def translate_shapes(shapes: Iterable[Shape], offset: Point) -> Iterator[Shape]:
    for shape in shapes:
        match shape:
            case RoundedRect():
                yield replace(shape, centre=shape.centre + offset)
            case Label():
                yield replace(shape, position=shape.position + offset)
            case Path(subpaths, pen):
                shifted = (
                    tuple(tuple(point + offset for point in segment) for segment in subpath)
                    for subpath in subpaths
                )
                yield Path(tuple(shifted), pen)


def compute_fit_scale(size: Point) -> float:
    """Return the scale factor, at most 1, at which `size` fits on a page."""
    return min(1, PAGE_WIDTH / size.real, PAGE_HEIGHT / size.imag)


def add_legend(shapes: Sequence[Shape], entries: Sequence[tuple[Pen, Box]]) -> list[Shape]:
    """Return `shapes` with a legend of `entries` below them.

    The sample of a pen is a swatch if it has a fill, otherwise a line.
    """
    top_left, bottom_right = compute_shape_bounds(shapes)
    rows: list[list[Shape]] = []
    x, max_width = 0.0, min(max(bottom_right.real - top_left.real, 220), PAGE_WIDTH - 2 * MARGIN)
    for pen, box in entries:
        if not rows or x + 20 + measure_label_width(box, SMALL_FONT_SIZE) > max_width:
            rows.append([])
            x = 0
        first_line, *other_lines = break_lines(
            box, (PAGE_WIDTH - 30) * 2 / SMALL_FONT_SIZE, INLINE_LATEX_RENDERER, hanging_indent=0
        )
        sample = (
            RoundedRect(x + 9, 12 + 8j, 2, pen) if pen.fill else create_polyline([x, x + 15], pen)
        )
        rows[-1] += [sample, Label(x + 20, first_line.box, 0, SMALL_FONT_SIZE)]
        rows += ([Label(20, other_line.box, 0, SMALL_FONT_SIZE)] for other_line in other_lines)
        x += 34 + measure_label_width(box, SMALL_FONT_SIZE)
    legend_width = max((compute_shape_bounds(row)[1].real for row in rows), default=0)
    left = (top_left.real + bottom_right.real - legend_width) / 2
    translated_rows = (
        translate_shapes(row, complex(left, bottom_right.imag + 16 + 14 * index))
        for index, row in enumerate(rows)
    )
    return [*shapes, *(shape for row in translated_rows for shape in row)]
