"""Finds text that may be a student's real answer, other than the one that was graded."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from symprob.checking import rounding
from symprob.checking.audit import iter_numerals
from symprob.checking.equations import Equation
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.grading import FinalAnswer, Grade
from symprob.checking.names.occurrences import PROBABILITY_CALL
from symprob.checking.parts import QuestionPart, ReviewFlag
from symprob.checking.step_checker import CheckedStep
from symprob.checking.submission_state import is_quantity
from symprob.checking.term_evaluator import TermEvaluator
from symprob.core.messages import create_message
from symprob.core.terms import Add, Number, Prob, Vector, find_subterms

CALL_OR_OPERATOR = re.compile(r"\w\(|[*/^]")
STATED_PROBABILITY = re.compile(r"[)}\]][\s&]{0,9}[=≈]\s{0,9}(?:\\\w?frac|\.?\d)")


class RivalFinder:
    """Searches one working for rivals: text that was not read, and numbers with no other role."""

    def __init__(
        self, source: str, parts: Sequence[QuestionPart], evaluator: TermEvaluator
    ) -> None:
        self.source, self.parts, self.evaluator = source, parts, evaluator

    def iter_rivals(
        self, part: QuestionPart, expected: ExpectedAnswer, final: FinalAnswer
    ) -> Iterator[ReviewFlag]:
        """Yield a flag for each rival of `final`, the answer that was graded in `part`."""
        is_missing = final.grade is Grade.MISSING
        answer_offset = -1 if is_missing or final.offset is None else final.offset
        flags = (f for f in _iter_unread(part, expected, final) if f.offset > answer_offset)
        yield from sorted(flags, key=lambda flag: flag.offset)
        is_declared = any(e.is_final and e.chain.role == "declared" for e in part.equations)
        if is_missing:
            yield from (
                ReviewFlag(o, create_message("feedback.may_answer")) for o in self._lost_offsets
            )
            offsets = self._iter_possible_answers(part, expected)
        elif final.step is None or is_declared:
            return
        elif final.grade is Grade.CORRECT:
            offsets = self._iter_uses_of_given(part, final.step)
        else:
            offsets = self._iter_right_values(part, expected, final.step)
        yield from (ReviewFlag(offset, create_message("feedback.unplaced")) for offset in offsets)

    def _iter_uses_of_given(self, part: QuestionPart, final_step: CheckedStep) -> Iterator[int]:
        """Yield the offsets of later calculations that use the answer, if that is a given."""
        if not self.evaluator.is_given(final_step.head):
            return
        value = self.evaluator.evaluate_number(final_step.term)
        for step in part.steps:
            sides = step.previous, step.term
            operands = (number.value for number in find_subterms(Add(sides), Number))
            is_later = step.side.start > final_step.side.start and step.head != final_step.head
            is_calculation = not all(
                is_quantity(t) or rounding.is_numeric_literal(t) for t in sides
            )
            if is_later and is_calculation and any(operand == value for operand in operands):
                yield step.side.start

    def _iter_right_values(
        self, part: QuestionPart, expected: ExpectedAnswer, final_step: CheckedStep
    ) -> Iterator[int]:
        """Yield the offsets of the right value, unless it is a step or another part's value."""
        chain = next(e.chain for e in part.equations if final_step.parsed_side in e.sides)
        explained_offsets = {
            offset
            for step in part.steps
            if step.agreement is not None and step.side.start < chain.sides[-1].end
            if step.side.start < chain.start or _is_explained(step)
            for offset in step.side.content.offsets
        }
        for other_part, numbers in zip(self.parts, self._numbers_by_part, strict=True):
            # In another part, a value that a step checked has a role there.
            skipped = explained_offsets if other_part.index == part.index else self._checked_offsets
            for offset, number in numbers:
                is_new = number.value not in self.evaluator.given_numbers
                if is_new and offset not in skipped and _is_answer(number, expected):
                    yield offset

    def _iter_possible_answers(self, part: QuestionPart, expected: ExpectedAnswer) -> Iterator[int]:
        """Yield the offsets of the text that may answer `part`, in which no answer was found.

        That is the right value, or a new one that no step checked. Other parts are searched too
        for the right value as a result, and for any value if `part` is blank. If a formula is
        expected, or a value with parameters, it is any formula that no step checked.
        """
        for equation in part.equations if expected.kind == "formula" else ():
            for side in equation.chain.sides:
                is_formula = len(PROBABILITY_CALL.findall(side.text)) > 1
                if is_formula and side.start not in self._checked_offsets:
                    yield side.start
        has_parameters = any(
            v.free_symbols for v in expected.cells.values() if not isinstance(v, Fraction)
        )
        for sentence in part.sentences if has_parameters else ():
            for match in (
                () if sentence.is_question else CALL_OR_OPERATOR.finditer(sentence.content.text)
            ):
                if (offset := sentence.content.offsets[match.start()]) not in self._checked_offsets:
                    yield offset
        for other_part, numbers in zip(self.parts, self._numbers_by_part, strict=True):
            is_own = other_part.index == part.index
            for offset, number in numbers if expected.kind == "value" else ():
                is_new = number.value not in self.evaluator.given_numbers
                is_in_range = 0 < number.value < 1 or not isinstance(expected.head, Prob)
                is_unchecked = is_new and is_in_range and offset not in self._checked_offsets
                is_result = is_new and offset not in self._operand_offsets
                is_right = (is_own or is_result) and _is_answer(number, expected)
                if is_right or (is_unchecked and (is_own or part.is_blank)):
                    yield offset

    @cached_property
    def _lost_offsets(self) -> list[int]:
        """The offsets of the values in the source that the format's reader did not return."""
        texts = [sentence.content for part in self.parts for sentence in part.sentences]
        tables = (table for part in self.parts for table in part.tables)
        texts += (cell for table in tables for row in (table.header, *table.rows) for cell in row)
        read_offsets = {offset for text in texts for offset in text.offsets}
        return [
            match.end() - 1
            for match in STATED_PROBABILITY.finditer(self.source)
            if read_offsets.isdisjoint(range(*match.span()))
            and any(part.contains_offset(match.start()) for part in self.parts)
        ]

    @cached_property
    def _numbers_by_part(self) -> list[list[tuple[int, Number]]]:
        return [list(self._iter_numbers(part)) for part in self.parts]

    def _iter_numbers(self, part: QuestionPart) -> Iterator[tuple[int, Number]]:
        """Yield the offset and the value of each numeral in `part`, and of each result of code."""
        texts = [sentence.content for sentence in part.sentences if not sentence.is_question]
        texts += (cell for table in part.tables for row in table.rows for cell in row)
        numerals = (numeral for text in texts for numeral in iter_numerals(text))
        yield from (numeral for numeral in numerals if part.contains_offset(numeral[0]))
        for equation in part.equations:
            if equation.sides and equation.chain.role in ("assigned", "displayed"):
                term = equation.sides[-1].term
                if (value := self.evaluator.evaluate_number(term)) is not None:
                    yield equation.start, rounding.extract_number(term) or Number(value)

    @cached_property
    def _checked_offsets(self) -> set[int]:
        steps = (step for part in self.parts for step in part.steps)
        sides = {step.side for step in steps if step.agreement is not None}
        equations = (e for part in self.parts for e in part.equations)
        heads = [e.sides[0].side for e in equations if any(s.side in sides for s in e.sides)]
        return {o for side in (*sides, *filter(None, heads)) for o in side.content.offsets}

    @cached_property
    def _operand_offsets(self) -> set[int]:
        steps = (step for part in self.parts for step in part.steps)
        calculations = (step for step in steps if not rounding.is_numeric_literal(step.term))
        return {offset for step in calculations for offset in step.side.content.offsets}


def _iter_unread(
    part: QuestionPart, expected: ExpectedAnswer, final: FinalAnswer
) -> Iterator[ReviewFlag]:
    """Yield a flag for each piece of `part` that was not read, and may hold an answer."""
    is_missing = final.grade is Grade.MISSING
    is_named = any(
        e.is_final and (e.sides[0].side or e.chain.role == "declared") for e in part.equations
    )
    # A wrong value that is not named as the answer may be an intermediate step of unread text.
    is_settled = not is_missing and (final.grade is Grade.CORRECT or is_named or not final.step)
    for equation in part.equations:
        if not is_settled or _has_unread_answer(equation, expected):
            yield from _iter_unread_sides(equation, is_last=equation is part.equations[-1])
    if not is_settled:
        yield from (ReviewFlag(o, create_message("feedback.opaque")) for o in part.opaque_offsets)
    if not is_missing:
        return
    for equation in part.equations:
        is_unread = equation.is_partly_unparsed and equation.undefined_names
        if is_unread and equation.start >= part.answer_start:
            yield ReviewFlag(equation.start, create_message("feedback.may_answer"))
    inferred_sides = (s for e in part.equations[-1:] for s in e.chain.sides if s.is_inferred)
    yield from (ReviewFlag(s.start, create_message("feedback.inferred")) for s in inferred_sides)
    # Words such as "impossible" may state the value 0 or 1.
    if not part.steps and any(value in (0, 1) for value in expected.cells.values()):
        prose = [s for s in part.sentences if s.is_prose and s.start >= part.answer_start]
        yield from (ReviewFlag(s.start, create_message("feedback.no_answer_read")) for s in prose)


def _has_unread_answer(equation: Equation, expected: ExpectedAnswer) -> bool:
    """Return whether `equation` presents an answer to `expected` in a side that was not parsed."""
    is_named = bool(equation.sides) and expected.find_quantity(equation.sides[0].terms) is not None
    last = equation.chain.sides[-1]
    has_unparsed_end = any(side is last for side, _ in equation.parse_errors)
    return has_unparsed_end and (is_named or equation.chain.role == "declared")


def _iter_unread_sides(equation: Equation, is_last: bool) -> Iterator[ReviewFlag]:
    chain = equation.chain
    for side, _ in equation.parse_errors:
        yield ReviewFlag(side.start, create_message("feedback.may_answer"))
    if not is_last or chain.is_hypothetical or chain.role == "mention":
        return
    if chain.verbal_side:
        yield ReviewFlag(chain.verbal_side.start, create_message("feedback.in_words"))
    for side, name in equation.undefined_names:
        if side is chain.sides[-1]:
            yield ReviewFlag(side.start, create_message("feedback.unknown", name=name))


def _is_answer(number: Number, expected: ExpectedAnswer) -> bool:
    """Return whether `number` equals the only cell of `expected`, exactly or rounded."""
    if len(expected.cells) != 1:
        return False
    value = rounding.approximate_value(*expected.cells.values())
    if value is None or number.value == value:
        return value is not None
    return number.style != "fraction" and rounding.is_rounding_of(number, value)


def _is_explained(step: CheckedStep) -> bool:
    """Return whether the side of `step` is a literal value, or a known mistake."""
    term = step.parsed_side.term
    is_value = rounding.is_numeric_literal(term) or isinstance(term, Vector)
    return is_value or any(error.mistakes for error in step.errors)
