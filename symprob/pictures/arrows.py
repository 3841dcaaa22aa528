"""Arrow geometry: each route is straightened around the nodes, and its corners are rounded."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from symprob.pictures import shapes
from symprob.pictures.graph_layout import Edge
from symprob.pictures.shapes import Path, PathSegment, Pen, Point, RoundedRect, Shape

CLEARANCE = 4
ARROWHEAD_LENGTH = 5.5

type ArrowGeometry = tuple[tuple[PathSegment, ...], Point, Point]
"""The path segments up to the last bend, the tip, and the unit direction at the tip."""


def route_arrows(
    outlines: Sequence[RoundedRect], routes: Mapping[Edge, Sequence[Point]]
) -> Iterator[tuple[Edge, ArrowGeometry]]:
    padded_bounds = [
        RoundedRect(outline.centre, outline.size + CLEARANCE * (2 + 2j)).corners
        for outline in outlines
    ]
    for edge, route in routes.items():
        obstacles = [box for index, box in enumerate(padded_bounds) if index not in edge]
        points = _straighten_route(route, obstacles)
        source, target = (outlines[index] for index in edge)
        # Find `tip` first: in a straight route, `points[-2]` is `points[0]`.
        tip = _find_boundary_point(target, points[-2])
        points[0] = _find_boundary_point(source, points[1])
        direction = (tip - points[-2]) / abs(tip - points[-2])
        points[-1] = tip - ARROWHEAD_LENGTH * direction
        yield edge, (((points[0],), *_round_corners(points, obstacles)), tip, direction)


def draw_arrow(geometry: ArrowGeometry, pen: Pen) -> list[Shape]:
    """Return the shaft and the head of the arrow with `geometry`."""
    segments, tip, direction = geometry
    head_vector = direction * (ARROWHEAD_LENGTH + pen.stroke_width)
    shaft = (*segments, (tip - 0.7 * head_vector,))
    arrowhead_vertices = [
        tip - head_vector * (1 + 0.36j),
        tip - 0.8 * head_vector,
        tip - head_vector * (1 - 0.36j),
    ]
    return [
        Path((shaft,), pen),
        shapes.create_polyline([tip, *arrowhead_vertices], Pen(None, pen.stroke, solid=True)),
    ]


def _straighten_route(route: Sequence[Point], obstacles: list[tuple[Point, Point]]) -> list[Point]:
    """Return `route` without the points that can be skipped without crossing `obstacles`."""
    points, index = [route[0]], 0
    while index < len(route) - 1:
        reachable_indices = (
            end_index
            for end_index in range(len(route) - 1, index + 1, -1)
            if _is_segment_clear(route[index], route[end_index], obstacles)
        )
        index = next(reachable_indices, index + 1)
        points.append(route[index])
    return list(dict.fromkeys(points))


def _is_segment_clear(start: Point, end: Point, obstacles: list[tuple[Point, Point]]) -> bool:
    """Return whether the segment from `start` to `end` intersects none of `obstacles`.

    It misses a rectangle that is outside its bounding box, or entirely on one side of its line.
    """
    (left, right), (top, bottom) = sorted((start.real, end.real)), sorted((start.imag, end.imag))
    rotation = (end - start).conjugate()
    for top_left, bottom_right in obstacles:
        if (
            top_left.real < right
            and left < bottom_right.real
            and top_left.imag < bottom
            and top < bottom_right.imag
        ):
            corners = (
                top_left,
                bottom_right,
                complex(top_left.real, bottom_right.imag),
                complex(bottom_right.real, top_left.imag),
            )
            if len({((corner - start) * rotation).imag > 0 for corner in corners}) > 1:
                return False
    return True


def _find_boundary_point(outline: RoundedRect, target: Point) -> Point:
    """Return the point where the ray from the centre of `outline` through `target` crosses it."""
    inside = outline.centre
    outside = inside + (target - inside) / abs(target - inside) * abs(outline.size)
    for _ in range(16):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if outline.contains_point(middle) else (inside, middle)
    return outside


def _round_corners(
    points: list[Point], obstacles: list[tuple[Point, Point]]
) -> Iterator[PathSegment]:
    """Yield, for each corner in `points`, the widest parabola that avoids `obstacles`."""
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        for fraction in (0.5, 0.25, 0.1, 0):
            start, end = (corner + (other - corner) * fraction for other in (before, after))
            steps = (0, 0.25, 0.5, 0.75, 1)
            curve = [(1 - t) ** 2 * start + 2 * t * (1 - t) * corner + t**2 * end for t in steps]
            if all(_is_segment_clear(a, b, obstacles) for a, b in pairwise(curve)):
                break
        yield (start,)
        yield (start + 2 * corner) / 3, (end + 2 * corner) / 3, end
