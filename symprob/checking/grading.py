"""Grades a question's final answer, and combines the grade with its errors into a verdict."""

from collections.abc import Sequence
from enum import IntEnum
from fractions import Fraction
from functools import partial

from msgspec import Struct

from symprob.backends.answer_types import Maximisers, NetworkStructure, VariableSet
from symprob.checking import rounding
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.parts import QuestionPart, ReviewFlag
from symprob.checking.report import Options, VerdictName
from symprob.checking.rewriter import Rewriter
from symprob.checking.step_checker import CheckedStep
from symprob.checking.submission_state import Agreement
from symprob.checking.term_evaluator import is_same_value, is_symbolic
from symprob.checking.verbal_answers import VerbalAnswer, read_verbal_answers, select_answers
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.terms import And, Expr, Number, Prob, Value

ERROR_FREE_AGREEMENTS = (Agreement.EXACT, Agreement.ROUNDED, Agreement.COARSE)


class Grade(IntEnum):
    CORRECT = 0
    CLOSE = 1
    MISSING = 2
    WRONG = 3


class FinalAnswer(Struct, frozen=True):
    grade: Grade
    offset: int | None = None  # in the working
    step: CheckedStep | None = None
    is_imprecise: bool = False  # correct except for the required precision
    review_flag: ReviewFlag | None = None
    verbal_answer: object = None  # the parsed value of an answer in words


def decide_verdict(final: FinalAnswer, has_error: bool, is_explained: bool) -> VerdictName:
    if final.grade is Grade.CORRECT:
        return "flawed" if has_error else "correct"
    if final.grade is Grade.MISSING:
        return "wrong" if has_error else "incomplete"
    return "close" if final.grade is Grade.CLOSE and not is_explained else "wrong"


class FinalAnswerGrader:
    """Finds the final answer among one question's lines, and grades it."""

    def __init__(self, rewriter: Rewriter, expected: ExpectedAnswer, options: Options) -> None:
        self.rewriter, self.evaluator = rewriter, rewriter.evaluator
        self.expected, self.options = expected, options

    def grade_part(self, part: QuestionPart) -> FinalAnswer:
        expected = self.expected
        verbal_answers = read_verbal_answers(expected, part.sentences, part.tables)
        answers = select_answers(a for a in verbal_answers if part.contains_offset(a.start))
        if expected.is_verbal:
            return self._grade_verbal_answers(answers, part)
        head_steps = [step for step in part.steps if step.is_form_of_head]
        if expected.kind == "formula":
            final = self._grade_formula(head_steps)
        elif expected.kind == "value":
            results = [self._grade_cell(*cell, head_steps) for cell in expected.cells.items()]
            final = max(results, key=lambda result: result.grade)
        else:
            return self._grade_no_value(part, answers)
        no_value_answers = [answer for answer in answers if isinstance(answer.value, str)]
        if final.grade is Grade.MISSING and no_value_answers:
            return FinalAnswer(Grade.WRONG, no_value_answers[-1].start)
        return final

    def _select_value_steps(
        self, quantity: Expr, steps: Sequence[CheckedStep]
    ) -> list[CheckedStep]:
        quantity_key = terms.get_canonical_key(quantity)
        return [
            step
            for step in steps
            if step.is_form_of_head
            and not is_symbolic(step.term)
            and terms.get_canonical_key(step.head) == quantity_key
        ]

    def _grade_cell(
        self, quantity: Expr, value: Value, steps: Sequence[CheckedStep]
    ) -> FinalAnswer:
        """Grade the last value of `quantity` in `steps` against `value`.

        An earlier simplified value is used if the last one only rounds it: 18/217 ≈ 0.08.
        """
        best = FinalAnswer(Grade.MISSING)
        for step in reversed(self._select_value_steps(quantity, steps)):
            is_simplified = rounding.is_numeric_literal(step.term) or (
                not any(number.decimal_places for number in terms.find_subterms(step.term, Number))
                and not isinstance(value, Fraction)
            )
            result = self._grade_step(step, value)
            if best.step is None or (is_simplified and result.grade is Grade.CORRECT):
                best = result
            if best.grade is Grade.CORRECT or step.agreement not in ERROR_FREE_AGREEMENTS:
                break
        return best

    def _grade_step(self, step: CheckedStep, value: Value) -> FinalAnswer:
        create_result = partial(FinalAnswer, offset=step.side.start, step=step)
        if (actual_value := self.evaluator.try_evaluate(step.term)) is None:
            return create_result(Grade.WRONG)
        if is_same_value(actual_value, value):
            return create_result(Grade.CORRECT)
        actual, expected = map(rounding.approximate_value, (actual_value, value))
        if actual is None or expected is None or self.expected.is_count:
            return create_result(Grade.WRONG)
        number = rounding.extract_number(step.term)
        is_one_digit = number is not None and rounding.count_significant_digits(number) == 1
        is_near = rounding.is_near(actual, expected)
        is_correct = is_near and step.agreement in (Agreement.EXACT, Agreement.ROUNDED)
        is_correct = is_correct or bool(number and rounding.is_rounding_of(number, expected))
        if is_one_digit and self._is_misconception_value(step):
            is_correct = False  # 0.03 for 0.0298 is the mistake that gives 0.03, not a dropped zero
        if digits := self.options.digits:
            is_rounded = bool(number and rounding.is_rounding_of(number, expected, digits))
            is_precise = is_rounded or rounding.is_equal_to_digits(actual, expected, digits)
        else:
            is_precise = is_correct
        if is_precise and not self.options.exact:
            return create_result(Grade.CORRECT)
        is_coarse = number and rounding.is_coarse_rounding_of(number, expected)
        is_close = is_correct or is_near or (is_coarse and step.agreement is not Agreement.CARRIED)
        return create_result(Grade.CLOSE if is_close else Grade.WRONG, is_imprecise=is_correct)

    def _is_misconception_value(self, step: CheckedStep) -> bool:
        if not isinstance(step.head, Prob) or step.previous != step.head:
            return False
        value = self.evaluator.evaluate_number(step.term)
        return any(
            self.evaluator.evaluate_number(match.result) == value
            for match in self.rewriter.get_misconceptions(step.head)
        )

    def _grade_formula(self, steps: Sequence[CheckedStep]) -> FinalAnswer:
        """Grade the last form of the query in `steps` that expands to the permitted terms."""
        assert self.expected.head
        quantity_key = terms.get_canonical_key(self.expected.head)
        final = FinalAnswer(Grade.MISSING)
        exact_steps = (
            step
            for step in steps
            if step.agreement is Agreement.EXACT
            and terms.get_canonical_key(step.head) != quantity_key
        )
        expanded_keys = {
            terms.get_canonical_key(step.head)
            for step in exact_steps
            if all(map(self._is_allowed, terms.find_subterms(step.term, Prob)))
        }
        for step in (step for step in steps if self._is_about_head(step) and not step.is_circular):
            if final.grade is Grade.WRONG and final.offset == step.side.start:
                continue  # another cell of the same side is false
            if step.agreement is not None and step.agreement > Agreement.ROUNDED:
                final = FinalAnswer(Grade.WRONG, step.side.start, step)
            elif all(
                terms.get_canonical_key(p) in expanded_keys or self._is_allowed(p)
                for p in terms.find_subterms(step.term, Prob)
            ):
                final = FinalAnswer(Grade.CORRECT, step.side.start, step)
        return final

    def _is_about_head(self, step: CheckedStep) -> bool:
        """Return whether `step` is about the query, or is one cell of a side for all its cells."""
        head = self.expected.head
        assert head
        if isinstance(step.head, Prob) and terms.get_free_variables(step.parsed_side.term):
            states = terms.to_assignment(And((step.head.event, step.head.given))) or {}
            head = terms.instantiate_term(head, states)
        return terms.get_canonical_key(step.head) == terms.get_canonical_key(head)

    def _is_allowed(self, prob: Prob) -> bool:
        backend, expected_formula = self.evaluator.backend, self.expected.answer
        assert isinstance(expected_formula, Expr)
        sources = self.expected.question.sources
        expected_probs = terms.find_subterms(expected_formula, Prob)
        allowed_keys = map(terms.get_canonical_key, (*sources, *expected_probs))
        if terms.get_canonical_key(prob) in allowed_keys:
            return True
        if sources:
            complement = Prob(terms.negate_event(prob.event), prob.given)
            return terms.get_canonical_key(complement) in map(terms.get_canonical_key, sources)
        if backend.problem.is_network and all(map(backend.is_entry, expected_probs)):
            return backend.is_entry(prob)
        return True

    def _grade_no_value(self, part: QuestionPart, answers: Sequence[VerbalAnswer]) -> FinalAnswer:
        """Grade `part` when the expected answer is "undetermined" or "undefined"."""
        expected = self.expected
        assert expected.head
        values = self._select_value_steps(expected.head, part.steps)
        statements = [answer for answer in answers if isinstance(answer.value, str)]
        intervals = [(a.start, a.value) for a in answers if isinstance(a.value, tuple)]
        intervals += self._find_interval(part.steps)
        if not statements and values and not intervals:
            return FinalAnswer(Grade.WRONG, values[-1].side.start, values[-1])
        for equation in (e for e in part.equations if e.is_final and len(e.chain.sides) == 1):
            is_number = self.evaluator.evaluate_number(equation.sides[-1].term) is not None
            if is_number and equation.chain.role in ("bare", "declared"):
                return _flag_answer(equation.start, "feedback.conflicting")
        interval_results = [
            FinalAnswer(self._grade_interval(*bounds), start) for start, bounds in intervals[-1:]
        ]
        if not statements or (interval_results and interval_results[0].grade is Grade.WRONG):
            return interval_results[0] if interval_results else FinalAnswer(Grade.MISSING)
        # "It cannot be found" is also true of a quantity that has no value.
        is_correct = any(answer.value in (expected.kind, "undetermined") for answer in statements)
        return FinalAnswer(Grade.CORRECT if is_correct else Grade.WRONG, statements[-1].start)

    def _find_interval(
        self, steps: Sequence[CheckedStep]
    ) -> list[tuple[int, tuple[Fraction, Fraction]]]:
        """Return the offset and values of the last bounds in `steps`, as in `0 ≤ P(AB) ≤ 0.3`."""
        assert self.expected.head
        quantity_key, bounds = terms.get_canonical_key(self.expected.head), {}
        for step in (step for step in steps if step.parsed_side.relation in "<≤>≥"):
            is_left = terms.get_canonical_key(step.previous) == quantity_key
            value = self.evaluator.evaluate_number(step.term if is_left else step.previous)
            is_bound = is_left or terms.get_canonical_key(step.term) == quantity_key
            if value is not None and is_bound:
                bounds[is_left == (step.parsed_side.relation in "<≤")] = value
                start = step.side.start
        return [(start, (bounds[False], bounds[True]))] if len(bounds) == 2 else []

    def _grade_interval(self, low: Fraction, high: Fraction) -> Grade:
        """Grade `low` and `high`: correct if tight, wrong if they exclude a possible value."""
        bounds = [rounding.approximate_value(bound) for bound in self.expected.bounds or ()]
        if not bounds or bounds[0] is None or bounds[1] is None:
            return Grade.MISSING if self.expected.kind == "undetermined" else Grade.WRONG
        is_tight = rounding.is_near(low, bounds[0]), rounding.is_near(high, bounds[1])
        if not (is_tight[0] or low < bounds[0]) or not (is_tight[1] or high > bounds[1]):
            return Grade.WRONG
        return Grade.CORRECT if all(is_tight) else Grade.MISSING

    def _grade_verbal_answers(
        self, answers: Sequence[VerbalAnswer], part: QuestionPart
    ) -> FinalAnswer:
        """Grade `answers`, which must agree. Flag other prose in `part` for manual review."""
        results = [
            FinalAnswer(self._grade_verbal_value(a.value), a.start, verbal_answer=a.value)
            for a in answers
        ]
        if len({final.grade for final in results}) > 1:
            return _flag_answer(answers[-1].start, "feedback.conflicting")
        if results:
            return results[-1]
        offsets = [s.start for s in part.sentences if s.is_prose and s.start >= part.answer_start]
        if offsets:
            return _flag_answer(offsets[-1], "feedback.no_answer_read")
        return FinalAnswer(Grade.MISSING)

    def _grade_verbal_value(self, actual: object) -> Grade:
        answer = self.expected.answer
        expected: object = self.expected.kind if answer is None else answer
        match answer:
            case VariableSet(members):
                expected = frozenset(members)
            case NetworkStructure(parents_by_child):
                expected = {child: set(parents) for child, parents in parents_by_child.items()}
            case Maximisers(maximisers) if isinstance(actual, list):
                if all(states in maximisers for states in actual):
                    is_complete = all(states in actual for states in maximisers)
                    return Grade.CORRECT if is_complete else Grade.MISSING
        return Grade.CORRECT if actual == expected else Grade.WRONG


def _flag_answer(offset: int, message_key: str) -> FinalAnswer:
    """Return a missing answer that is flagged for manual review at `offset`."""
    return FinalAnswer(Grade.MISSING, review_flag=ReviewFlag(offset, create_message(message_key)))
