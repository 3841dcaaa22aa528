"""A plot of the posterior and prior densities of a parameter."""

from collections.abc import Iterator
from fractions import Fraction
from math import floor, log10

from symprob.backends import priors
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Prior
from symprob.core.terms import CERTAIN_EVENT, Expr, Measure, Parameter, Value
from symprob.pictures import shapes
from symprob.pictures.context import DrawResult, PictureContext, UnsuitablePictureError
from symprob.pictures.shapes import HIGHLIGHT_PEN, QUERY_PEN, SMALL_FONT_SIZE, Label, Pen, Shape

PLOT_WIDTH, PLOT_HEIGHT = 250, 130
SAMPLE_COUNT = 200
PRIOR_PEN = Pen("grey", stroke_width=1, dashed=True)


def find_parameter_prior(context: PictureContext) -> Prior | None:
    """Return the prior of the queried parameter, else the problem's only prior, else None."""
    all_priors = context.backend.problem.priors
    query_parameters = terms.find_subterms(context.query, Parameter) if context.query else []
    queried_priors = [prior for prior in all_priors if prior.parameter in query_parameters]
    candidates = queried_priors or all_priors
    return candidates[0] if len(candidates) == 1 else None


def draw_density_plot(context: PictureContext, prior: Prior) -> DrawResult:
    parameter = prior.parameter
    measures = {HIGHLIGHT_PEN: Measure("prior", (parameter,))}
    densities = {HIGHLIGHT_PEN: terms.evaluate_expr(priors.build_density(prior))}
    if context.given != CERTAIN_EVENT:
        measures = {
            PRIOR_PEN: measures[HIGHLIGHT_PEN],
            HIGHLIGHT_PEN: Measure("posterior", (parameter,), context.given),
        }
        densities = {
            PRIOR_PEN: densities[HIGHLIGHT_PEN],
            HIGHLIGHT_PEN: context.backend.evaluate_term(measures[HIGHLIGHT_PEN]),
        }
    support_bounds = [terms.evaluate_expr(bound) for bound in priors.get_support(prior)]
    if any(
        terms.to_sympy(value).free_symbols - {terms.create_symbol(parameter.name)}
        for value in (*support_bounds, *densities.values())
    ):
        raise UnsuitablePictureError(
            "this density depends on another parameter", "Give that one a value."
        )
    low, high = map(float, support_bounds)
    heights = {
        pen: _sample_density(density, parameter, low, high) for pen, density in densities.items()
    }
    # A density may diverge at a bound, so the y range ignores three samples at each end.
    y_max = 1.15 * max(max(ys[3:-3]) for ys in heights.values())
    curves = {
        pen: [
            complex(PLOT_WIDTH * n / SAMPLE_COUNT, -PLOT_HEIGHT * y / y_max)
            for n, y in enumerate(ys)
            if y <= y_max
        ]
        for pen, ys in heights.items()
    }
    main_curve = curves[HIGHLIGHT_PEN]
    primitives: list[Shape] = [
        shapes.create_polyline([main_curve[0].real, *main_curve, main_curve[-1].real], QUERY_PEN)
    ]
    primitives += [shapes.create_polyline(points, pen) for pen, points in curves.items()]
    primitives += [
        shapes.create_polyline([-1j * PLOT_HEIGHT, 0, PLOT_WIDTH]),
        Label(PLOT_WIDTH + 8, context.format_label(parameter), 0),
    ]
    for tick in _generate_ticks(low, high):
        tick_x = PLOT_WIDTH * (float(tick) - low) / (high - low)
        tick_label = context.format_label(terms.to_expr(tick, "decimal"))
        primitives += [
            shapes.create_polyline([tick_x, tick_x + 3j]),
            Label(tick_x + 10j, tick_label, font_size=SMALL_FONT_SIZE),
        ]
    for tick in _generate_ticks(0, y_max):
        tick_position = -1j * PLOT_HEIGHT * float(tick) / y_max
        tick_label = context.format_label(terms.to_expr(tick, "decimal"))
        primitives += [
            shapes.create_polyline([tick_position, tick_position - 3]),
            Label(tick_position - 6, tick_label, 1, SMALL_FONT_SIZE),
        ]
    legend = [(pen, context.format_label(term)) for pen, term in measures.items()]
    description = create_message("picture.curve", densities=tuple(measures.values()))
    return shapes.add_legend(primitives, legend), description


def _sample_density(density: Value, parameter: Parameter, low: float, high: float) -> list[float]:
    """Return `density` at evenly spaced points from just above `low` to just below `high`."""
    fractions = (min(max(n / SAMPLE_COUNT, 1e-9), 1 - 1e-9) for n in range(SAMPLE_COUNT + 1))
    points = [low + (high - low) * fraction for fraction in fractions]
    sympy_density, x = terms.to_sympy(density), terms.create_symbol(parameter.name)
    if sympy_density.is_polynomial(x):  # `Fraction` arithmetic is many times faster than sympy
        formula = terms.to_expr(density)
        return [_evaluate_density(formula, Fraction(point)) for point in points]
    return [float(sympy_density.evalf(8, subs={x: point})) for point in points]


def _evaluate_density(formula: Expr, point: Fraction) -> float:
    return float(terms.evaluate_expr(formula, lambda _: point))


def _generate_ticks(low: float, high: float) -> Iterator[Fraction]:
    """Yield at most seven round tick values between `low` and `high`."""
    unit = Fraction(10) ** floor(log10((high - low) / 6))
    step = next(unit * n for n in (1, 2, 5, 10) if (high - low) / (unit * n) <= 6)
    first_index = -floor(-low / step + 1e-9)
    return (step * n for n in range(first_index, floor(high / step + 1e-9) + 1))
