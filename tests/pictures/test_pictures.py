"""Picture contents, extracted from the shapes and compared with brute-force enumeration."""

import itertools
import math
import random
import re
from fractions import Fraction
from pathlib import Path as FilePath

import pytest

import symprob
from symprob.core.notation import TEXT_RENDERER, Style
from symprob.pictures import network, picture
from symprob.pictures.shapes import (
    CONDITION_PEN,
    HIGHLIGHT_PEN,
    QUERY_PEN,
    Label,
    Path,
    RoundedRect,
)
from tests.oracle import generate_random_network

EXAMPLES = FilePath(__file__).parents[2] / "examples"
SPRINKLER = "C -> S, R -> W"


def draw_problem(text, question=None, kind="auto", **options):
    model = symprob.load(EXAMPLES / text) if text.endswith(".prob") else symprob.parse(text)
    return picture(model.knowledge, question and model.questions(question)[0], kind, **options)


def filter_shapes(drawing, shape_type):
    return [shape for shape in drawing.shapes if isinstance(shape, shape_type)]


def get_label_text(label):
    return TEXT_RENDERER.render_box(label.box).strip()


def find_numeric_labels(drawing):
    return [label for label in filter_shapes(drawing, Label) if get_label_text(label)[0].isdigit()]


def sample_points(subpath):
    """Return closely spaced points along the Bézier segments of `subpath`."""
    points = [subpath[0][0]]
    for segment in subpath[1:]:
        control_points = (points[-1], *segment)
        degree, step_count = len(segment), max(8, int(abs(segment[-1] - points[-1]) / 2))
        points += [
            sum(
                math.comb(degree, k) * t**k * (1 - t) ** (degree - k) * p
                for k, p in enumerate(control_points)
            )
            for t in (step / step_count for step in range(1, step_count + 1))
        ]
    return points


def is_filled(path, point):
    edges = (
        edge for subpath in path.subpaths for edge in itertools.pairwise(sample_points(subpath))
    )
    crossing_count = sum(
        a.real + (b - a).real * (point - a).imag / (b - a).imag > point.real
        for a, b in edges
        if (a.imag > point.imag) != (b.imag > point.imag)
    )
    return crossing_count % 2 == 1


def assert_no_overlap(shapes):
    for (a, b), (c, d) in itertools.combinations([shape.corners for shape in shapes], 2):
        assert b.real <= c.real or d.real <= a.real or b.imag <= c.imag or d.imag <= a.imag


def find_texts_inside(drawing, frame):
    labels = filter_shapes(drawing, Label)
    return [get_label_text(label) for label in labels if frame.contains_point(label.position)]


def find_nodes(drawing):
    frames = [frame for frame in filter_shapes(drawing, RoundedRect) if frame.size.imag > 20]
    return {find_texts_inside(drawing, frame)[0]: frame for frame in frames}


def find_arrows(drawing):
    """Return each arrow's shaft, keyed by the names of its source and target nodes."""
    nodes = find_nodes(drawing)

    def find_node_name(point):
        (name,) = (
            name
            for name, frame in nodes.items()
            if frame.contains_point(point + (frame.centre - point) * 0.02)
        )
        return name

    return {
        (find_node_name(shaft.subpaths[0][0][0]), find_node_name(head.subpaths[0][0][0])): shaft
        for shaft, head in itertools.pairwise(drawing.shapes)
        if isinstance(head, Path) and head.pen.solid
    }


def filter_by_pen(shapes, pen_name):
    return {key for key, shape in shapes.items() if shape.pen == network.PENS[pen_name]}


def assert_valid_layout(drawing, edges):
    nodes, arrows = find_nodes(drawing), find_arrows(drawing)
    assert set(arrows) == edges
    assert_no_overlap(nodes.values())
    assert_no_overlap(filter_shapes(drawing, Label))
    for shaft in arrows.values():
        assert not any(
            frame.contains_point(p)
            for p in sample_points(shaft.subpaths[0])[1:]
            for frame in nodes.values()
        )


@pytest.mark.parametrize("seed", range(40))
def test_picture_draws_every_network_edge_without_crossing_nodes(seed):
    rng = random.Random(seed)
    names = [letter + "x" * rng.choice([0, 0, 5, 16]) for letter in "ABDFGHJKLMQRUV"]
    names, density = rng.sample(names, rng.randint(2, 14)), rng.choice([0.1, 0.25, 0.5])
    edges = {pair for pair in itertools.combinations(names, 2) if rng.random() < density}
    lines = ["network", f"event {', '.join(names)}", *(f"{a} -> {b}" for a, b in sorted(edges))]
    drawing = draw_problem("\n".join(lines), kind="network")
    assert set(find_nodes(drawing)) == set(names)
    assert_valid_layout(drawing, edges)


@pytest.mark.parametrize("seed", range(10))
def test_picture_routes_network_arrows_around_tables(seed):
    text = generate_random_network(random.Random(seed), 7).text
    heads = re.findall(r"table P\((\w) \| (.*?)\)", text)
    edges = {(parent, child) for child, parents in heads for parent in parents.split(", ")}
    assert_valid_layout(draw_problem(text, kind="network", tables=True), edges)


def test_picture_draws_network_table_inside_its_node():
    drawing = draw_problem("burglary.prob", tables=True)
    texts = find_texts_inside(drawing, find_nodes(drawing)["J"])
    assert texts == ["J", "A", "P(J | A)", "true", "0.9", "false", "0.05"]


def test_picture_draws_hidden_markov_model_in_two_rows():
    drawing = draw_problem("for t in 1..4: X[t-1] -> X[t] -> E[t]")
    rows = {(name[0], frame.centre.imag) for name, frame in find_nodes(drawing).items()}
    assert len(rows) == 2


def test_picture_highlights_evidence_target_and_intervention_in_network():
    drawing = draw_problem("sprinkler.prob", "P(W | do(S), ~C)")
    nodes = find_nodes(drawing)
    assert filter_by_pen(nodes, "asked") == {"W"}
    assert filter_by_pen(nodes, "set") == {"S"}
    assert filter_by_pen(nodes, "observed") == {"C"}
    assert filter_by_pen(find_arrows(drawing), "cut") == {("C", "S")}


def test_picture_highlights_trail_as_open_or_blocked():
    connected = find_arrows(draw_problem(SPRINKLER, "dsep(S, R | C, W)"))
    assert filter_by_pen(connected, "open") == {("S", "W"), ("R", "W")}
    separated = find_arrows(draw_problem(SPRINKLER, "dsep(S, R | C)"))
    assert filter_by_pen(separated, "blocked") == set(separated)


@pytest.mark.parametrize("seed", range(25))
def test_picture_draws_tree_whose_leaves_sum_to_one_and_shading_matches_query(seed):
    rng = random.Random(seed)
    generated = generate_random_network(rng, 3)
    (event, event_holds), (given, given_holds) = (
        generated.generate_event(rng),
        generated.generate_outcome(rng, "D"),
    )
    drawing = draw_problem(generated.text, f"P({event} | {given})", "tree")
    labels = filter_shapes(drawing, Label)
    assert_no_overlap(labels)
    endpoints = [path.subpaths[0][-1][0] for path in filter_shapes(drawing, Path)]
    leaf_endpoints = [
        end for end in endpoints if end.real == max(point.real for point in endpoints)
    ]

    def get_leaf_value(y):
        rightmost = max(
            (label for label in labels if abs(label.position.imag - y) < 0.1),
            key=lambda label: label.position.real,
        )
        return Fraction(get_label_text(rightmost).lstrip("= "))

    def sum_shaded_leaves(pen):
        return sum(
            get_leaf_value(frame.centre.imag)
            for frame in filter_shapes(drawing, RoundedRect)
            if frame.pen == pen and frame.size.imag > 10
        )

    assert sum(get_leaf_value(end.imag) for end in leaf_endpoints) == 1
    assert sum_shaded_leaves(QUERY_PEN) == generated.compute_probability(
        lambda assignment: event_holds(assignment) and given_holds(assignment)
    )
    shaded_total = sum_shaded_leaves(QUERY_PEN) + sum_shaded_leaves(CONDITION_PEN)
    assert shaded_total == generated.compute_probability(given_holds)


def test_picture_keeps_unreduced_fractions_and_drops_impossible_tree_branches():
    labels = filter_shapes(draw_problem("three-boxes.prob", "P(W)"), Label)
    assert "= 1/3 × 3/6" in map(get_label_text, labels)
    assert "with 4 leaves" in draw_problem("monty-hall.prob", "stay").description


@pytest.mark.parametrize("seed", range(20))
def test_picture_draws_venn_regions_with_expected_value_and_shading(seed):
    rng = random.Random(seed)
    names = "ABD"[: 2 + seed % 2]
    cells = list(itertools.product((True, False), repeat=len(names)))
    counts = dict(zip(cells, rng.sample(range(1, 60), len(cells)), strict=True))
    selected_cells = rng.sample(cells, rng.randint(1, len(cells) - 1))
    events = {
        cell: " and ".join(
            "not " * (not is_true) + name for name, is_true in zip(names, cell, strict=True)
        )
        for cell in cells
    }
    facts = [
        f"P({events[cell]}) = {count}/{sum(counts.values())}" for cell, count in counts.items()
    ]
    question = "P(" + " or ".join(f"({events[cell]})" for cell in selected_cells) + ")"
    drawing = draw_problem("\n".join([f"event {', '.join(names)}", *facts]), question, "venn")
    circles = [frame for frame in filter_shapes(drawing, RoundedRect) if frame.radius > 20]
    (shading,) = (path for path in filter_shapes(drawing, Path) if path.pen == QUERY_PEN)
    values = find_numeric_labels(drawing)
    assert len(values) == len(cells)
    for label in values:
        low, high = label.corners
        corners = (low, high, complex(low.real, high.imag), complex(high.real, low.imag))
        (cell,) = {tuple(circle.contains_point(corner) for circle in circles) for corner in corners}
        assert Fraction(get_label_text(label)) == Fraction(counts[cell], sum(counts.values()))
        assert is_filled(shading, label.position) == (cell in selected_cells)


def test_picture_omits_value_of_undetermined_venn_region():
    drawing = draw_problem("P(A) = 0.5; P(A, B) = 0.1", "P(A or B)")
    assert list(map(get_label_text, find_numeric_labels(drawing))) == ["0.1", "0.4"]


def test_picture_draws_bar_lengths_proportional_to_values():
    drawing = draw_problem("three-boxes.prob", "P(Box | W)")
    likelihoods = [Fraction(1, 5), Fraction(3, 6), Fraction(5, 8)]
    expected = [
        v for likelihood in likelihoods for v in (likelihood / sum(likelihoods), Fraction(1, 3))
    ]
    assert [Fraction(get_label_text(label)) for label in find_numeric_labels(drawing)] == expected
    lengths = [frame.size.real for frame in filter_shapes(drawing, RoundedRect)[:6]]
    assert [n / lengths[0] for n in lengths] == pytest.approx([v / expected[0] for v in expected])


def test_picture_draws_density_curve_that_matches_posterior_on_axis_scale():
    drawing = draw_problem("coin-prior.prob", "1")
    curve = next(path for path in filter_shapes(drawing, Path) if path.pen == HIGHLIGHT_PEN)
    points = [point for (point,) in curve.subpaths[0]]
    unit_tick = next(
        label
        for label in filter_shapes(drawing, Label)
        if get_label_text(label) == "1" and label.align == 1
    )
    for point in points:
        x = (point - points[0]).real / (points[-1] - points[0]).real
        height = (point - points[0]).imag / (unit_tick.position - points[0]).imag
        assert height == pytest.approx(60 * x**3 * (1 - x) ** 2, abs=1e-5)  # Beta(4, 3)


@pytest.mark.parametrize(
    ("text", "question", "expected"),
    [
        ("burglary.prob", "1", "network"),
        ("screening.prob", "1", "tree"),
        ("two-events.prob", "1", "venn"),
        ("dice.prob", "E[S]", "posterior"),
        ("coin-prior.prob", "3", "posterior"),
        ("laws.prob", "P(X, Y, Z)", None),
        ("P(A) = 0.3", "P(~A)", None),
        ("var X ~ binomial(100, 1/2)", "P(X > 60)", None),
        ("for i in 1..60: A -> B[i]", None, None),
    ],
)
def test_picture_selects_expected_kind_for_auto(text, question, expected):
    drawing = draw_problem(text, question)
    assert (drawing and drawing.kind) == expected


@pytest.mark.parametrize(
    ("text", "question", "kind", "message"),
    [
        ("two-events.prob", None, "network", "no network"),
        ("P(A) = 0.5; P(B) = 0.4", "P(A or B)", "tree", r"needs P\(B \| A\)"),
        ("burglary.prob", None, "venn", "there are 5"),
        ("burglary.prob", "P(B, E)", "posterior", "one variable"),
        ("multiple-choice.prob", "1", "posterior", "is a formula"),
        ("var X ~ uniform(1..100)", None, "tree", "more than 40 leaves"),
        ("for i in 1..300: A -> B[i]", None, "network", "301 nodes"),
        ("A -> B", None, "pie", "no picture 'pie'"),
    ],
)
def test_picture_rejects_unsupported_kind_with_reason(text, question, kind, message):
    with pytest.raises(symprob.Error, match=message):
        draw_problem(text, question, kind)


def test_picture_applies_style_options_to_labels():
    style = Style(notation="sets", letter="Pr", digits=2, lang="zh")
    drawing = draw_problem("burglary.prob", "P(B | J, ~M)", "posterior", style=style)
    assert {"Pr(B | J ∩ Mᶜ)", "≈ 0.0051"} <= set(map(get_label_text, filter_shapes(drawing, Label)))
    assert "条形图" in drawing.description


def test_picture_draws_partition_as_one_tree_level():
    facts = "partition B1, B2, B3; P(B1) = 0.25; P(B2) = 0.35\n"
    drawing = draw_problem(
        facts + "P(A | B1) = 0.05; P(A | B2) = 0.04; P(A | B3) = 0.02", "P(A | ~B2)"
    )
    bands = [frame for frame in filter_shapes(drawing, RoundedRect) if frame.pen == QUERY_PEN]
    highlighted = [
        get_label_text(label)
        for label in filter_shapes(drawing, Label)
        if any(band.contains_point(label.position) for band in bands)
    ]
    assert highlighted == [
        "P(B1, A)",
        "= 0.25 × 0.05",
        "= 0.0125",
        "P(B3, A)",
        "= 0.4 × 0.02",
        "= 0.008",
    ]
