"""Validation of stated probabilities and distributions."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from symprob.core import terms
from symprob.core.terms import Expr, Measure, Number, Parameter, Prob, Value, Variable
from symprob.syntax.context import ParseContext
from symprob.syntax.numerals import format_number_label
from symprob.syntax.tree import Tokens

ZERO, ONE = Fraction(0), Fraction(1)
ROUNDING_TOLERANCE = Fraction(2, 100)


def evaluate_constant(context: ParseContext, tokens: Tokens, term: Expr) -> Value | None:
    """Return the value of `term`, or None if it depends on parameters or probabilities."""
    if isinstance(term, Number):
        return term.value
    if any(isinstance(part, Parameter | Prob | Measure) for part in terms.iter_subterms(term)):
        return None
    with context.locate_errors(tokens):
        return terms.evaluate_expr(term)


def check_probability(
    context: ParseContext, tokens: Tokens, term: Expr, message_suffix: str = ""
) -> Value | None:
    value = evaluate_constant(context, tokens, term)
    if value is None:
        return None
    if terms.compare_values(value, "≥", ZERO) and terms.compare_values(value, "≤", ONE):
        return value
    hint = "Check the number."
    if isinstance(term, Number) and term.style != "percent" and 1 < value <= 100:
        hint = f"For a percentage, write {format_value(value)}% or {format_value(value / 100)}."
    message = f"a probability lies between 0 and 1, but this is {format_value(value)}"
    raise context.create_error(tokens, message + message_suffix, hint)


def check_total(
    context: ParseContext, tokens: Tokens, values: Sequence[Value | None], description: str
) -> Value:
    """Return the sum of the probabilities in `values`, where None is an unknown entry.

    Raise `InputError` if the sum exceeds 1, or if it is not 1 although every entry is known.
    """
    total = sum((value for value in values if value is not None), ZERO)
    is_complete = all(value is not None for value in values)
    if not terms.compare_values(total, "=" if is_complete else "≤", ONE):
        may_be_rounded = isinstance(total, Fraction) and abs(total - 1) <= ROUNDING_TOLERANCE
        hint = "Check each number."
        if may_be_rounded:
            hint = "Check each number, and write a rounded one exactly, as in 1/3."
        verb = "sums to" if is_complete else "already sums to"
        message = f"{description} {verb} {format_value(total)}, but must sum to 1"
        raise context.create_error(tokens, message, hint)
    return total


def require_states(context: ParseContext, tokens: Tokens, variables: Iterable[Variable]) -> None:
    for variable in variables:
        if variable.is_symbolic:
            message = f"the values of {variable.name} cannot be listed, as this needs"
            hint = f"Compare it with a number or a letter, as in P({variable.name} = k)."
            raise context.create_error(tokens, message, hint)
        if not variable.states:
            hint = f"Declare them: var {variable.name} in {{a, b}}."
            message = f"the states of {variable.name} are not declared"
            raise context.create_error(tokens, message, hint)


def format_value(value: Value) -> str:
    text = format_number_label(value) if isinstance(value, Fraction) else str(value)
    return text if len(text) <= 60 else f"{text[:30]}… ({len(text):,} characters)"
