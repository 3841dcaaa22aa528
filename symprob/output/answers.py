"""The final answer to a question, without its derivation."""

from fractions import Fraction

from symprob.backends.answer_types import Maximisers, NetworkStructure, ValueTable, VariableSet
from symprob.core import terms
from symprob.core.messages import DisplayTable, Message, MessageArgument, create_message
from symprob.core.notation import Style
from symprob.core.notation.numbers import WithDecimal
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Proposition
from symprob.derivation.steps import Solution, Step
from symprob.output.blocks import Block, Equations, Row, Sentence


def describe_query(query: terms.Term) -> MessageArgument:
    """Return `query` unchanged if it is an expression, otherwise a message that describes it."""
    match query:
        case terms.Expr():
            return query
        case Proposition():
            return create_message("topic.prove", claim=query)
        case GraphQuery("parameters", operand) if operand:
            return create_message("indexed.table_parameters", of=operand)
        case GraphQuery(kind, operand):
            return create_message(f"topic.{kind}", of=operand)
        case Argmax(operand):
            return create_message("topic.argmax", of=operand)
        case DSeparation(first, second, given):
            message = create_message("topic.separated", first=first, second=second)
            return _append_condition("topic", message, given)
        case terms.Independent(members, condition, pairwise=False):
            message = create_message("topic.independent", members=_format_members(members))
            return _append_condition("topic", message, condition)
    return create_message("topic.whether", claim=query)


def build_answer_block(solution: Solution, style: Style) -> Block:
    """Return the answer of `solution` as a table, a sentence or an equation."""
    query, answer = solution.question.query, solution.answer
    if isinstance(answer, ValueTable):
        return _build_answer_table(query, answer, style)
    if isinstance(answer, NetworkStructure):
        rows = tuple(
            (child, parents or create_message("answer.none"))
            for child, parents in answer.parents.items()
        )
        header = (create_message("answer.variable"), create_message("answer.parents_of"))
        return DisplayTable(header, rows)
    if answer is None:
        return Sentence(_describe_missing_answer(solution, style), "answer")
    if isinstance(answer, bool):
        return Sentence(_describe_boolean_answer(query, answer), "answer")
    if isinstance(answer, VariableSet):
        members = answer.variables or create_message("answer.none")
        message = create_message("answer.is", topic=describe_query(query), value=members)
        return Sentence(message, "answer")
    if isinstance(answer, Maximisers):
        best_assignments = tuple(map(terms.to_event, answer.assignments))
        message_key = "answer.tie" if len(best_assignments) > 1 else "answer.most_probable"
        return Sentence(create_message(message_key, worlds=best_assignments), "answer")
    value = answer if isinstance(answer, terms.Expr) else to_display_expr(answer, style)
    match query:
        case GraphQuery():
            message = create_message("answer.is", topic=describe_query(query), value=value)
            return Sentence(message, "answer")
        case Argmax(terms.Prob(target)):
            return Sentence(
                create_message("indexed.decision", target=target, score=value), "answer"
            )
        case Argmax(terms.Measure(arguments=(terms.Expr() as parameter,))):
            message = create_message("answer.mode", value=terms.create_equation(parameter, value))
            return Sentence(message, "answer")
    assert isinstance(query, terms.Expr), f"query {query!r} has the non-Boolean answer {answer!r}"
    return Equations((Row(terms.create_equation(query, value), is_answer=True),))


def to_display_expr(value: terms.Value, style: Style) -> terms.Expr:
    """Return `value` as an exact expression, with a decimal approximation if it is numeric."""
    exact_expr = terms.to_expr(value, style.source_conventions.numbers)
    return WithDecimal(exact_expr, value) if is_number(value) else exact_expr


def is_number(value: terms.Value) -> bool:
    return isinstance(value, Fraction) or not value.free_symbols


def get_state_label(variable: terms.Variable, state: str) -> MessageArgument:
    return create_message(f"answer.{state}") if variable.is_event else state


def _build_answer_table(query: terms.Term, answer: ValueTable, style: Style) -> DisplayTable:
    rows = tuple(
        (
            *(get_state_label(variable, assignment[variable]) for variable in answer.variables),
            create_message("answer.no_cell") if value is None else to_display_expr(value, style),
        )
        for assignment, value in answer.cells
    )
    return DisplayTable((*answer.variables, query), rows, label_column_count=len(answer.variables))


def _describe_missing_answer(solution: Solution, style: Style) -> Message:
    query = solution.question.query
    if solution.status == "undefined":
        return create_message("answer.undefined", asked=query)
    if isinstance(query, Proposition):
        return create_message("proof.not_found")
    if solution.question.sources:
        return create_message("answer.not_from", asked=query, sources=solution.question.sources)
    if solution.bounds and isinstance(query, terms.Expr):
        low, high = (
            terms.to_expr(bound, style.source_conventions.numbers) for bound in solution.bounds
        )
        operators: list[terms.Operator] = [
            "≤" if is_attained else "<" for is_attained in solution.bounds_reached
        ]
        bounds = terms.Relation((low, query, high), tuple(operators))
        return create_message("answer.between", asked=query, bounds=bounds)
    message_key = "answer.undetermined" if isinstance(query, terms.Expr | Argmax) else "answer.open"
    return create_message(message_key, asked=query)


def _describe_boolean_answer(query: terms.Term, is_true: bool) -> Message:
    key_prefix = "answer." if is_true else "answer.not_"
    match query:
        case Proposition():
            return create_message("proof.proved" if is_true else "proof.refuted", claim=query)
        case DSeparation(first, second, given):
            message = create_message(key_prefix + "separated", first=first, second=second)
            return _append_condition("answer", message, given)
        case terms.Independent(members, condition, pairwise=False):
            message = create_message(key_prefix + "independent", members=_format_members(members))
            return _append_condition("answer", message, condition)
    return create_message(key_prefix + "holds", claim=query)


def _format_members(members: tuple[terms.Event, ...]) -> tuple[MessageArgument, ...]:
    """Return `members` with each compound event delimited.

    Otherwise an "and" or a comma inside a member would be read as a list separator.
    """
    return tuple(
        create_message("answer.member", event=member)
        if isinstance(member, terms.And | terms.Or)
        else member
        for member in members
    )


def _append_condition(section: str, sentence: Message, given: MessageArgument) -> Message:
    key_suffix = "outright" if given in ((), terms.CERTAIN_EVENT) else "given"
    return create_message(f"{section}.{key_suffix}", sentence=sentence, given=given)


def describe_step(step: Step, is_verified: bool) -> Message | None:
    """Return the reason to display for `step`, which says so if it rests on a backend alone."""
    if is_verified:
        return step.reason
    if step.reason is None:
        return create_message("layout.computed")
    return create_message("layout.computed_because", reason=step.reason)


def list_remarks(solution: Solution) -> list[Message | DisplayTable]:
    """Return the remarks of `solution`, and one more if its steps do not prove its answer."""
    is_unproved = solution.conclusion is not None and not solution.conclusion.is_verified
    return [*solution.remarks, *[create_message("layout.computed_answer")] * is_unproved]
