"""A bar chart of a posterior distribution, with the prior beside each bar."""

from msgspec.structs import replace

from symprob.backends.answers import compute_table, get_table_variables
from symprob.backends.structure import count_joint_states
from symprob.core import terms
from symprob.core.diagnostics import LimitError
from symprob.core.messages import create_message
from symprob.core.notation import render_text
from symprob.core.terms import CERTAIN_EVENT, Prob, VariableRef
from symprob.output.answers import is_number
from symprob.pictures import shapes
from symprob.pictures.context import DrawResult, PictureContext, UnsuitablePictureError
from symprob.pictures.shapes import SMALL_FONT_SIZE, Label, Pen, RoundedRect, Shape

MAX_BAR_LENGTH = 170
POSTERIOR_PEN, PRIOR_PEN = Pen("blue", "blue"), Pen("grey", "grey", 0.4)
QUERY_BAR_PEN = Pen("blue", "blue", solid=True)


def draw_bar_chart(context: PictureContext, max_bars: int) -> DrawResult:
    prob = _get_distribution_term(context)
    if count_joint_states(get_table_variables(prob)) > max_bars:
        raise LimitError(f"this would take more than {max_bars} bars", "Ask about fewer states.")
    cells = [
        (assignment, value)
        for assignment, value in compute_table(context.backend, prob).cells
        if value is not None
    ]
    if not all(is_number(value) for _, value in cells):
        raise UnsuitablePictureError(
            f"{render_text(prob, context.style)} is a formula, so it has no bars",
            "Give the parameters values.",
        )
    is_table = bool(terms.get_free_variables(prob.given))
    shows_prior = context.given != CERTAIN_EVENT and not is_table
    prior_events = (terms.instantiate_term(prob.event, assignment) for assignment, _ in cells)
    priors = list(map(context.compute_probability, prior_events)) if shows_prior else []
    prior_values = [value for value in priors if value is not None and is_number(value)]
    if len(prior_values) != len(cells):
        prior_values = []
    scale = MAX_BAR_LENGTH / (max(map(float, [*prior_values, *(value for _, value in cells)])) or 1)
    row_height = 28 if prior_values else 16
    primitives: list[Shape] = []
    for row_index, (assignment, value) in enumerate(cells):
        cell = terms.instantiate_term(prob, assignment)
        is_queried = context.event is not None and terms.is_implication_valid(
            cell.event, context.event
        )
        bars = [(value, QUERY_BAR_PEN if is_queried else POSTERIOR_PEN)]
        if prior_values:
            bars.append((prior_values[row_index], PRIOR_PEN))
        row_label = context.format_label(cell if is_table else cell.event)
        primitives.append(Label(complex(-6, row_height * row_index), row_label, 1))
        for bar_index, (bar_value, pen) in enumerate(bars):
            start = 1j * (row_height * row_index + 11 * bar_index - 5.5 * bool(prior_values))
            length = float(bar_value) * scale
            primitives.append(RoundedRect(start + length / 2, length + 10j, pen=pen))
            value_label = context.format_number(bar_value)
            primitives.append(Label(start + length + 4, value_label, 0, SMALL_FONT_SIZE))
    axis_ends = [-0.5j * row_height, 1j * row_height * (len(cells) - 0.5)]
    primitives.append(shapes.create_polyline(axis_ends))
    legend_terms = [(POSTERIOR_PEN, prob)]
    if prior_values:
        interventions = terms.create_conjunction(*context.interventions)
        legend_terms.append((PRIOR_PEN, replace(prob, given=interventions)))
    legend = [(pen, context.format_label(term)) for pen, term in legend_terms]
    return shapes.add_legend(primitives, legend), create_message("picture.bars", table=prob)


def _get_distribution_term(context: PictureContext) -> Prob:
    """Return the queried table, or else the distribution of the query's only variable."""
    target_term = context.target_term
    if isinstance(target_term, Prob) and terms.get_free_variables(target_term):
        return target_term
    if target_term:
        variables = terms.get_variables(replace(target_term, given=CERTAIN_EVENT))
        if len(variables) == 1:
            return Prob(VariableRef(variables[0]), target_term.given)
    raise UnsuitablePictureError(
        "a posterior needs a question about one variable, or a table",
        "Ask one such as P(Box | W).",
    )
