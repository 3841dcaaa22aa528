"""Conversion of a worked solution to blocks, shared by every output format."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby

from msgspec.structs import replace

from symprob.backends.answer_types import Maximisers
from symprob.core import notation, terms
from symprob.core.messages import Message, MessageArgument, create_message
from symprob.core.notation import Style
from symprob.core.notation.numbers import WithDecimal
from symprob.core.problems import Proposition, Question
from symprob.derivation.steps import Detail, Solution, Step, find_unverified_steps
from symprob.kernel.conclusions import is_evaluated
from symprob.output import answers
from symprob.output.blocks import Block, Equations, Heading, Row, Sentence


def layout_solutions(
    solutions: Sequence[Solution], style: Style, detail: Detail = "brief"
) -> list[Block]:
    blocks: list[Block] = []
    for number, solution in enumerate(solutions, 1):
        if solution.question.label or (len(solutions) > 1 and detail != "answer"):
            blocks.append(build_heading(solution.question, number))
        blocks += layout_solution(solution, style, detail)
    return blocks


def build_heading(question: Question, number: int) -> Heading:
    topic = answers.describe_query(question.query)
    if question.method:
        method = create_message(f"layout.{question.method.name}")
        if isinstance(question.query, Proposition):  # its topic is a whole sentence
            topic = create_message("ask.by", task=topic, method=method)
        else:
            topic = create_message("layout.by", asked=topic, method=method)
    if question.sources:
        topic = create_message("layout.from", asked=topic, sources=question.sources)
    return Heading(add_question_label(topic, question.label, number))


def add_question_label(question_text: MessageArgument, label: str, number: int) -> Message:
    """Return `question_text` prefixed with `label`, or with `number` if `label` is empty."""
    if not label:
        return create_message("layout.numbered", number=number, asked=question_text)
    message_key = "layout.lettered" if label.endswith(tuple(").:）：")) else "layout.labelled"
    return create_message(message_key, label=label, asked=question_text)


def layout_solution(solution: Solution, style: Style, detail: Detail = "brief") -> list[Block]:
    """Return the blocks for the steps, remarks and answer of `solution`.

    The answer block is omitted if the last row already states the answer.
    """
    domain = [Sentence(create_message("domain.holds", domain=d)) for d in [solution.domain] if d]
    if detail == "answer":
        return [answers.build_answer_block(solution, style), *domain]
    lines = _chain_rows(
        list(_iter_step_lines(solution.steps, 0, find_unverified_steps(solution.steps))),
        solution,
        style,
    )
    ends_with_answer = bool(lines) and isinstance(lines[-1], Row) and lines[-1].is_answer
    blocks: list[Block] = []
    for are_rows, grouped_lines in groupby(lines, lambda line: isinstance(line, Row)):
        group = list(grouped_lines)
        if are_rows:
            blocks.append(Equations(tuple(row for row in group if isinstance(row, Row))))
        else:
            blocks += (block for block in group if not isinstance(block, Row))
    blocks += (
        Sentence(remark) if isinstance(remark, Message) else remark
        for remark in answers.list_remarks(solution)
    )
    if not ends_with_answer:
        blocks.append(answers.build_answer_block(solution, style))
    return [*blocks, *domain]


def _iter_step_lines(
    steps: Sequence[Step], depth: int, unverified_ids: set[int]
) -> Iterator[Row | Block]:
    for step in steps:
        claim, reason = (
            step.theorem.claim,
            answers.describe_step(step, id(step) not in unverified_ids),
        )
        if not isinstance(claim, Message):
            yield Row(claim, reason, depth, step.is_continuation)
        elif reason:
            message = create_message("layout.because", claim=claim, reason=reason)
            yield Sentence(message, depth=depth)
        else:
            yield Sentence(claim, depth=depth)
        if step.theorem.table:
            yield step.theorem.table
        yield from _iter_step_lines(step.substeps, depth + 1, unverified_ids)


def _chain_rows(lines: list[Row | Block], solution: Solution, style: Style) -> list[Row | Block]:
    """Return `lines` with repeated left sides omitted and decimal approximations appended.

    Before: `x = a + b`, `x = 1/3`. After: `x = a + b`, `= 1/3 ≈ 0.3333`.
    """
    chained_lines: list[Row | Block] = []
    for line in lines:
        previous = chained_lines[-1] if chained_lines else None
        if isinstance(line, Row) and isinstance(previous, Row):
            is_continuation = line.is_continuation or _is_same_chain(previous, line)
            line = replace(line, is_continuation=is_continuation)
            if (
                line.is_continuation
                and not line.reason
                and _is_duplicate_row(previous, line, style)
            ):
                continue
        chained_lines.append(line)
    for index, line in enumerate(chained_lines):
        next_line = chained_lines[index + 1] if index + 1 < len(chained_lines) else None
        if isinstance(line, Row) and not (isinstance(next_line, Row) and next_line.is_continuation):
            chained_lines[index] = _finalize_row(line, solution, is_last=next_line is None)
    return chained_lines


def _is_same_chain(previous_row: Row, row: Row) -> bool:
    first, second = previous_row.claim, row.claim
    return (
        isinstance(first, terms.Relation)
        and isinstance(second, terms.Relation)
        and previous_row.depth == row.depth
        and first.terms[0] == second.terms[0]
        # x = 1 − 2x does not start a chain.
        and first.terms[0] not in terms.iter_subterms(first.terms[-1])
        and {*first.operators, *second.operators} == {"="}
    )


def _is_duplicate_row(previous_row: Row, row: Row, style: Style) -> bool:
    """Return whether `row` and `previous_row` render identically in `style`.

    With a forced number format, `= 1/2` and `= 0.5` can produce the same text.
    """
    if style.numbers == "auto":
        return False
    return notation.render_text(previous_row.claim, style) == notation.render_text(row.claim, style)


def _finalize_row(row: Row, solution: Solution, *, is_last: bool) -> Row:
    """Return `row`, the last of its chain, with `is_answer` set and a decimal where needed."""
    claim = row.claim
    if not isinstance(claim, terms.Relation) or set(claim.operators) != {"="}:
        return row
    *leading_terms, right = claim.terms
    is_answer = is_last and _is_answer_equation(claim, solution)
    if not _is_evaluated(right) or terms.get_free_parameters(right):
        return replace(row, is_answer=is_answer)
    is_argmax = isinstance(solution.answer, Maximisers)
    is_argmax_candidate = is_argmax and isinstance(leading_terms[0], terms.Prob)
    has_call = terms.find_subterms(right, terms.Call)
    if is_answer or is_argmax_candidate or has_call:
        value = terms.evaluate_expr(right)
        if is_answer or isinstance(right, terms.Number) or not isinstance(value, Fraction):
            claim = replace(claim, terms=(*leading_terms, WithDecimal(right, value)))
    return replace(row, claim=claim, is_answer=is_answer)


def _is_evaluated(term: terms.Expr) -> bool:
    variables = terms.find_subterms(term, terms.ValueOf)
    if variables or terms.find_state_binders(term):
        return False
    return is_evaluated(term) and not terms.find_subterms(term, terms.Vector)


def _is_answer_equation(claim: terms.Relation, solution: Solution) -> bool:
    query, answer = solution.question.query, solution.answer
    if isinstance(answer, terms.Expr):
        return claim.terms[-1] == answer
    if solution.status != "solved" or not isinstance(query, terms.Expr):
        return False
    is_value = isinstance(answer, Fraction) or hasattr(answer, "free_symbols")

    return (
        is_value
        and _is_evaluated(claim.terms[-1])
        and terms.get_canonical_key(claim.terms[0]) == terms.get_canonical_key(query)
    )
