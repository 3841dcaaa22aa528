"""A Venn diagram of two or three events, labeled with each determined region probability."""

from cmath import phase, pi, rect
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from math import acos, tan

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.notation.boxes import Box, create_sign
from symprob.core.terms import Do, Event, Is, IsIn, Measure, Prob, Relation, Term, VariableRef
from symprob.pictures import shapes
from symprob.pictures.context import DrawResult, PictureContext, UnsuitablePictureError
from symprob.pictures.shapes import Label, Path, Point, RoundedRect, Shape, Subpath

type Region = tuple[bool, ...]
"""For each circle, whether the region lies in it."""

# In units of the radius: the circle centres, and the label position at each region's widest part.
CIRCLE_CENTRES = {2: (-0.55, 0.55), 3: (-0.52 - 0.3j, 0.52 - 0.3j, 0.6j)}
VALUE_POSITIONS: dict[int, dict[Region, Point]] = {
    2: {(True, False): -1, (True, True): 0, (False, True): 1},
    3: {
        (True, False, False): -0.95 - 0.55j, (False, True, False): 0.95 - 0.55j,
        (False, False, True): 1.05j, (True, True, False): -0.6j, (True, False, True): -0.6 + 0.42j,
        (False, True, True): 0.6 + 0.42j, (True, True, True): 0,
    },
}  # fmt: skip
MAX_VALUE_WIDTHS = {2: 0.8, 3: 0.56}  # in the narrowest region, in units of the radius
MIN_RADIUS = 48


def draw_venn(context: PictureContext) -> DrawResult:
    events = select_events(context)
    event_count = len(events)
    regions = {
        region: _create_region_event(events, region)
        for region in product((True, False), repeat=event_count)
    }
    probabilities = {
        region: context.compute_probability(event) for region, event in regions.items()
    }
    value_labels = {
        region: context.format_number(probability)
        for region, probability in probabilities.items()
        if probability is not None
    }
    max_label_width = max(map(shapes.measure_label_width, value_labels.values()), default=0)
    radius = max(MIN_RADIUS, max_label_width / MAX_VALUE_WIDTHS[event_count])
    centres = [radius * centre for centre in CIRCLE_CENTRES[event_count]]
    circles = [RoundedRect(centre, radius * (2 + 2j), radius) for centre in centres]
    labels = list(_iter_circle_labels(circles, [context.format_label(event) for event in events]))
    top_left, bottom_right = shapes.compute_shape_bounds([*circles, *labels])
    half_width = max(-top_left.real, bottom_right.real) + 18
    top_left = complex(-half_width, top_left.imag - 7)
    bottom_right = complex(half_width, bottom_right.imag + (16 if event_count == 2 else 8))
    shading = {
        region: context.get_shading(event) if terms.is_satisfiable(event) else None
        for region, event in regions.items()
    }
    top_right = complex(bottom_right.real, top_left.imag)
    bottom_left = complex(top_left.real, bottom_right.imag)
    border = shapes.create_polyline([top_left, top_right, bottom_right, bottom_left, top_left])
    primitives: list[Shape] = []
    for pen in (pen for pen in (shapes.CONDITION_PEN, shapes.QUERY_PEN) if pen in shading.values()):
        shaded = {region for region in regions if shading[region] == pen}
        boundary_arcs = [
            arc
            for arc, inner_region, outer_region in _iter_arcs(circles)
            if (inner_region in shaded) != (outer_region in shaded)
        ]
        outer_subpaths = border.subpaths if (False,) * event_count in shaded else ()
        primitives.append(Path((*_join_arcs(boundary_arcs), *outer_subpaths), pen))
    frame = RoundedRect((top_left + bottom_right) / 2, bottom_right - top_left)
    primitives += [frame, *circles, *labels]
    primitives.append(Label(bottom_left + 6 - 10j, create_sign("Ω"), 0))
    for region, value_label in value_labels.items():
        position = VALUE_POSITIONS[event_count].get(region)
        if position is None:  # the region outside every circle
            primitives.append(Label(bottom_right - 6 - 10j, value_label, 1))
        else:
            primitives.append(Label(radius * position, value_label))
    legend = context.build_legend_entries(shading.values())
    return shapes.add_legend(primitives, legend), create_message("picture.venn", events=events)


def select_events(context: PictureContext) -> tuple[Event, ...]:
    """Return the atomic events of the query, plus the problem's events if there are fewer than two.

    Raise `UnsuitablePictureError` unless that gives two or three events.
    """
    query_events = list(dict.fromkeys(_iter_atomic_events(context.query))) if context.query else []
    declared_variables = context.backend.problem.variables.values()
    declared_events: list[Event] = [
        Is(variable)
        for variable in declared_variables
        if variable.is_event and variable.definition is None
    ]
    events = [event for event in declared_events if event in query_events]
    events += [event for event in query_events if event not in declared_events]
    if len(query_events) < 2 and len({*declared_events, *query_events}) <= 3:
        events = list(dict.fromkeys(declared_events + query_events))
    if len(events) not in CIRCLE_CENTRES:
        event_count = len(events or declared_events)
        raise UnsuitablePictureError(
            f"a Venn diagram shows two or three events, and here there are {event_count}",
            "Ask a question about two or three, such as P(A or B).",
        )
    return tuple(events)


def _create_region_event(events: Sequence[Event], region: Region) -> Event:
    """Return the intersection of `events`, each negated unless `region` is inside its circle."""
    literals = (
        event if is_inside else terms.negate_event(event)
        for event, is_inside in zip(events, region, strict=True)
    )
    return terms.create_conjunction(*literals)


def _iter_atomic_events(term: Term) -> Iterator[Event]:
    has_probability = any(
        isinstance(subterm, Prob | Measure) for subterm in terms.iter_subterms(term)
    )
    if isinstance(term, Is | VariableRef) and term.variable.is_event:
        definition = term.variable.definition
        yield from [Is(term.variable)] if definition is None else _iter_atomic_events(definition)
    elif isinstance(term, Is | IsIn | Relation) and not has_probability:
        variables = terms.get_base_variables(term)
        if variables and all(variable.states for variable in variables):
            yield term
    elif not isinstance(term, Do):
        yield from (
            event for subterm in terms.get_children(term) for event in _iter_atomic_events(subterm)
        )


def _iter_circle_labels(circles: Sequence[RoundedRect], names: Sequence[Box]) -> Iterator[Label]:
    """Yield a label outside each of `circles`; the top two extend away from each other."""
    for circle, name, side in zip(circles, names, (-1, 1, 0), strict=False):
        if side:
            shift = max(shapes.measure_label_width(name) / 2 - circle.radius * 0.4, 0)
            position = circle.centre + side * shift
            yield Label(position - (circle.radius + 9) * 1j, name)
        else:
            yield Label(circle.centre + (circle.radius + 10) * 1j, name)


def _iter_arcs(circles: Sequence[RoundedRect]) -> Iterator[tuple[list[Point], Region, Region]]:
    """Yield each arc between two intersections, with the regions inside and outside it."""
    for circle in circles:
        centre_offsets = [other.centre - circle.centre for other in circles if other is not circle]
        angles = sorted(
            (phase(offset) + side * acos(abs(offset) / 2 / circle.radius)) % (2 * pi)
            for offset in centre_offsets
            for side in (-1, 1)
        )
        for start, end in pairwise([*angles, angles[0] + 2 * pi]):
            test_points = (
                circle.centre + rect(circle.radius + step, (start + end) / 2) for step in (-1, 1)
            )
            inside, outside = (
                tuple(other.contains_point(point) for other in circles) for point in test_points
            )
            yield _approximate_arc(circle, start, end), inside, outside


def _approximate_arc(circle: RoundedRect, start_angle: float, end_angle: float) -> list[Point]:
    """Return the end and control points of three cubic Bézier curves along an arc of `circle`."""
    step = (end_angle - start_angle) / 3
    control_offset = 4j / 3 * tan(step / 4)
    radius_vectors = [rect(circle.radius, start_angle + step * n) for n in range(4)]
    points = [
        p
        for a, b in pairwise(radius_vectors)
        for p in (a * (1 + control_offset), b * (1 - control_offset), b)
    ]
    return [circle.centre + point for point in (radius_vectors[0], *points)]


def _join_arcs(arcs: list[list[Point]]) -> Iterator[Subpath]:
    """Yield closed subpaths made by joining `arcs` end to end. This consumes `arcs`.

    Under the even-odd rule, every joining order fills the same area.
    """
    while arcs:
        loop = arcs.pop()
        while abs(loop[0] - loop[-1]) > 1e-6:
            arc = min(arcs, key=lambda a: min(abs(a[0] - loop[-1]), abs(a[-1] - loop[-1])))
            arcs.remove(arc)
            loop += (arc if abs(arc[0] - loop[-1]) < 1e-6 else arc[::-1])[1:]
        yield ((loop[0],), *(tuple(loop[n : n + 3]) for n in range(1, len(loop), 3)))
