"""Diagrams of a problem. Each kind is laid out once as `shapes`, then rendered as TikZ or SVG."""

from collections.abc import Collection
from contextlib import suppress
from typing import Literal, get_args

from msgspec import Struct

from symprob.backends.interface import Backend
from symprob.core import limits
from symprob.core.diagnostics import Error, InputError
from symprob.core.notation import DEFAULT_STYLE, Style, render_text
from symprob.core.problems import DSeparation, GraphQuery, JointTable, Question
from symprob.core.terms import (
    CERTAIN_EVENT,
    Exclusive,
    Measure,
    Prob,
    find_subterms,
    get_base_variables,
    get_free_variables,
)
from symprob.pictures import (
    bar_chart,
    density_plot,
    network,
    svg_renderer,
    tikz_renderer,
    tree,
    venn,
)
from symprob.pictures.context import PictureContext
from symprob.pictures.shapes import (
    MARGIN,
    Point,
    Shape,
    compute_fit_scale,
    compute_shape_bounds,
    translate_shapes,
)
from symprob.pictures.tikz_renderer import PREAMBLE as TIKZ_PREAMBLE

__all__ = ["KINDS", "TIKZ_PREAMBLE", "Kind", "Picture", "picture"]

Kind = Literal["auto", "network", "tree", "venn", "posterior"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# Size limits for kind="auto". A larger picture must be requested explicitly.
MAX_AUTO_LEAVES, MAX_AUTO_BARS = 12, 21
MIN_LEGIBLE_SCALE = 0.65  # fraction of the full size


class Picture(Struct, frozen=True):
    kind: Kind
    shapes: tuple[Shape, ...]
    size: Point  # width and height, in points
    description: str

    def svg(self) -> str:
        return svg_renderer.render_svg(self.shapes, self.size, self.description)

    def tikz(self) -> str:
        """Return a `tikzpicture`, scaled down if necessary to fit the page of an `article`."""
        return tikz_renderer.render_tikz(self.shapes, self.size)

    _repr_svg_ = svg


def picture(
    backend: Backend,
    question: Question | None = None,
    kind: Kind = "auto",
    *,
    tables: bool = False,
    style: Style = DEFAULT_STYLE,
    excluded_kinds: Collection[Kind] = (),
) -> Picture | None:
    """Draw the problem with `question` highlighted.

    Return None if the selected kind is in `excluded_kinds`, or if `kind` is "auto" and no kind is
    suitable. Raise `InputError` if `kind` is unknown.

    >>> import symprob
    >>> model = symprob.parse("network; A -> B -> C; find dsep(A, C | B)")
    >>> diagram = picture(model.knowledge, model.questions()[0])
    >>> diagram.kind
    'network'
    >>> diagram.svg().startswith("<svg")
    True
    >>> picture(model.knowledge, model.questions()[0], excluded_kinds=["network"]) is None
    True
    """
    if kind not in KINDS:
        raise InputError(f"there is no picture {kind!r}", f"Choose from {', '.join(KINDS)}.")
    if backend.problem.families:
        return None
    context = PictureContext(
        backend, question.query if question else None, style.bind_problem(backend.problem)
    )
    if kind != "auto":
        if kind in excluded_kinds:
            return None
        return _draw_picture(context, kind, tables, use_auto_limits=False)
    for candidate in _rank_kinds(context, tables):
        if candidate in excluded_kinds:
            break
        with suppress(Error):
            result = _draw_picture(context, candidate, tables, use_auto_limits=True)
            if compute_fit_scale(result.size) >= MIN_LEGIBLE_SCALE:
                return result
    return None


def _draw_picture(
    context: PictureContext, kind: Kind, show_tables: bool, use_auto_limits: bool
) -> Picture:
    if kind == "network":
        shapes, description = network.draw_network(context, show_tables)
    elif kind == "tree":
        max_leaves = MAX_AUTO_LEAVES if use_auto_limits else limits.PICTURE_ROWS
        shapes, description = tree.draw_tree(context, max_leaves)
    elif kind == "venn":
        shapes, description = venn.draw_venn(context)
    elif prior := density_plot.find_parameter_prior(context):
        shapes, description = density_plot.draw_density_plot(context, prior)
    else:
        max_bars = MAX_AUTO_BARS if use_auto_limits else limits.PICTURE_ROWS
        shapes, description = bar_chart.draw_bar_chart(context, max_bars)
    top_left, bottom_right = compute_shape_bounds(shapes)
    margin = complex(MARGIN, MARGIN)
    translated_shapes = tuple(translate_shapes(shapes, margin - top_left))
    size = bottom_right - top_left + 2 * margin
    return Picture(kind, translated_shapes, size, render_text(description, context.style))


def _rank_kinds(context: PictureContext, show_tables: bool) -> list[Kind]:
    """Return the picture kinds suitable for `context`, in order of preference."""
    backend, target_term = context.backend, context.target_term
    problem, bayes_net = backend.problem, backend.network
    has_joint_table = any(isinstance(table, JointTable) for table in problem.tables)
    is_sequential = (
        bayes_net is not None and any(bayes_net.graph.parents.values()) and not has_joint_table
    )
    network_kinds: list[Kind] = ["network"] if problem.is_network and is_sequential else []
    if isinstance(context.query, DSeparation | GraphQuery) or context.interventions or show_tables:
        return ["network"]
    if problem.priors:
        return ["posterior"]
    if not backend.problem.has_numbers:
        return network_kinds or ["venn"] * (context.event is not None)
    is_table = isinstance(target_term, Measure) or (
        isinstance(target_term, Prob) and bool(get_free_variables(target_term))
    )
    posterior_kinds: list[Kind] = ["posterior"] if is_table else []
    if network_kinds and bayes_net and len(bayes_net.tables) > 2:
        return network_kinds + posterior_kinds
    if posterior_kinds:
        return posterior_kinds + network_kinds
    claims = [fact.claim for fact in problem.facts]
    has_conditionals = any(
        prob.given != CERTAIN_EVENT for claim in claims for prob in find_subterms(claim, Prob)
    )
    has_exclusion = any(isinstance(claim, Exclusive) for claim in claims)
    if is_sequential or (has_conditionals and has_exclusion):
        return ["tree", *network_kinds, "venn"]
    query_variables = (
        get_base_variables(context.query) if context.query else problem.variables.values()
    )
    if all(variable.is_event for variable in query_variables):
        return ["venn"]
    return ["tree", "posterior"] if len(query_variables) > 1 else ["posterior"]
