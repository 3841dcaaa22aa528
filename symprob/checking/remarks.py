"""Feedback messages that describe an error in terms of the problem."""

from collections.abc import Iterator

from symprob.checking import rounding
from symprob.checking.diagnosis import LocatedError
from symprob.checking.rewriter import MisconceptionMatch
from symprob.checking.term_evaluator import TermEvaluator, is_symbolic
from symprob.core.messages import Message, create_message
from symprob.core.terms import Expr, get_canonical_key, to_expr
from symprob.core.terms.conversion import count_decimal_places

MAX_DECIMAL_PLACES = 8  # a longer value is rounded in a message


def iter_error_remarks(
    evaluator: TermEvaluator, error: LocatedError, query: Expr | None, reveal_values: bool
) -> Iterator[Message]:
    """Yield the messages for `error`. They may include a true value if `reveal_values`."""
    if len(error.matches) > 1:
        yield create_message("feedback.several")
    seen_messages: set[Message] = set()
    for match in error.matches:
        if (message := _describe_substitution(error, match, query)) not in seen_messages:
            seen_messages.add(message)
            yield message
        yield create_message(f"misconception.{match.rule.name}")
    # A count has no name: its left side is the answer itself.
    is_count = error.expected == query and rounding.is_numeric_literal(query)
    if error.basic_mistake or not (error.matches or is_count):
        is_given = evaluator.is_given(error.expected) and error.expected != query
        yield _describe_difference(evaluator, error, reveal_values or is_given)


def iter_coincidence_remarks(error: LocatedError) -> Iterator[Message]:
    yield create_message("feedback.coincidence", meant=error.expected, taken=error.actual)
    yield create_message(f"misconception.{error.matches[0].rule.name}")


def _describe_substitution(
    error: LocatedError, match: MisconceptionMatch, query: Expr | None
) -> Message:
    arguments = {"typed": error.actual, "meant": match.expected, "taken": match.actual}
    if match.result != match.actual and not is_symbolic(error.actual):
        return create_message("feedback.comes_of", **arguments)
    if is_symbolic(error.actual) or not is_symbolic(match.actual):
        return create_message("feedback.taken_as", **arguments)
    is_query = query is not None and get_canonical_key(query) == get_canonical_key(match.expected)
    return create_message("feedback.not_asked" if is_query else "feedback.not_needed", **arguments)


def _describe_difference(
    evaluator: TermEvaluator, error: LocatedError, reveal_values: bool
) -> Message:
    arguments = {"typed": error.actual, "meant": error.expected}
    if (value := evaluator.try_evaluate(error.expected)) is None:
        return create_message("feedback.does_not_follow", **arguments)
    if (
        not reveal_values
        or is_symbolic(error.actual)
        or rounding.is_numeric_literal(error.expected)
    ):
        return create_message("feedback.not_equal", **arguments)
    style = evaluator.problem.conventions.numbers
    number = rounding.approximate_value(value)
    if number is not None and (number != value or style == "decimal" or number.denominator > 10**6):
        decimal_places = count_decimal_places(number)
        if decimal_places is None or decimal_places > MAX_DECIMAL_PLACES:
            rounded = rounding.round_to_digits(number)
            return create_message("feedback.is_about", value=rounded, **arguments)
    return create_message("feedback.is", value=to_expr(value, style), **arguments)
