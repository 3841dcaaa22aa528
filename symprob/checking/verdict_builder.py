"""Builds the verdict on one question from its line reports and its final answer."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from symprob.checking.evidence import EvidenceChecker
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.grading import FinalAnswer, FinalAnswerGrader, Grade, decide_verdict
from symprob.checking.hints import HintGenerator
from symprob.checking.line_reporter import LineReporter
from symprob.checking.names import Binding
from symprob.checking.parts import QuestionPart, ReviewFlag
from symprob.checking.report import ERROR_STATUSES, Options, Verdict, VerdictName
from symprob.checking.step_checker import EQUALITIES, CheckedStep
from symprob.checking.submission_state import Agreement
from symprob.checking.term_evaluator import is_symbolic
from symprob.core.messages import Message, create_message
from symprob.derivation.steps import Solution

MAX_MISTAKES = 3


class VerdictBuilder:
    def __init__(
        self,
        reporter: LineReporter,
        options: Options,
        hint_generator: HintGenerator,
        bindings: Sequence[Binding],
        evidence: EvidenceChecker,
    ) -> None:
        self.bindings = tuple((binding.name, binding.event) for binding in bindings)
        self.evidence = evidence
        self.reporter, self.options, self.hint_generator = reporter, options, hint_generator
        self.submission, self.evaluator = reporter.submission, reporter.evaluator

    def build_verdicts(
        self, questions: Sequence[tuple[ExpectedAnswer, QuestionPart]]
    ) -> Iterator[Verdict]:
        """Yield the verdict on each of `questions`.

        If one needs manual review, the text may be divided wrongly among them. So each whose
        part is empty, or whose answer is wrong and does not name its quantity, needs review too.
        """
        grades = [self._grade_part(expected, part) for expected, part in questions]
        offset = next(
            (flag.offset for final, flag in grades if flag and not _is_located(final, flag)), None
        )
        for (expected, part), (final, flag) in zip(questions, grades, strict=True):
            if flag is None and offset is not None and _depends_on_position(part, final):
                own_offset = offset if final.offset is None else final.offset
                flag = ReviewFlag(own_offset, create_message("feedback.unassigned"))
            yield self._build_verdict(expected, part, final, flag)

    def _grade_part(
        self, expected: ExpectedAnswer, part: QuestionPart
    ) -> tuple[FinalAnswer, ReviewFlag | None]:
        final = FinalAnswerGrader(self.submission.rewriter, expected, self.options).grade_part(part)
        review_flag = (
            part.review_flag
            or final.review_flag
            or self.evidence.find_review_flag(part, expected, final)
        )
        return final, review_flag

    def _build_verdict(
        self,
        expected: ExpectedAnswer,
        part: QuestionPart,
        final: FinalAnswer,
        review_flag: ReviewFlag | None,
    ) -> Verdict:
        steps = part.steps
        lines = self.reporter.report_lines(expected, part, final, review_flag)
        error_lines = [line for line in lines if line.status in ERROR_STATUSES]
        origins = (s.origin for s in steps if s.agreement is Agreement.CARRIED and s.origin)
        origin_line_numbers = [self.reporter.get_line_number(origin.start) for origin in origins]
        # An inherited error originates in the working of another question.
        is_inherited = bool(origin_line_numbers) and not error_lines
        reported_lines = error_lines or [line for line in lines if line.mistakes]
        mistakes = tuple(dict.fromkeys(name for line in reported_lines for name in line.mistakes))
        has_error = bool(error_lines or origin_line_numbers)
        name = decide_verdict(final, has_error, is_explained=bool(mistakes) or is_inherited)
        line_numbers = [*(line.number for line in reported_lines), *origin_line_numbers]
        first_error = min(line_numbers, default=None)
        if review_flag:
            name, mistakes = "unreadable", ()
            first_error = self.reporter.get_line_number(review_flag.offset)
        hint = self._select_hint(name, steps, expected) if self.options.hints else None
        lines = [replace(line, hint=hint) if line.number == first_error else line for line in lines]
        return Verdict(
            expected.question,
            name,
            first_error,
            mistakes[:MAX_MISTAKES],
            tuple(lines),
            tuple(self._iter_remarks(name, final, part, is_inherited)),
            None if self.options.hints else _create_solution(expected),
            hint,
            sum(self._is_valid_step(step, is_error_free=not error_lines) for step in steps),
            self.bindings * (not part.is_blank),
        )

    def _is_valid_step(self, step: CheckedStep, is_error_free: bool) -> bool:
        if step.agreement is None or step.errors or not is_symbolic(step.previous):
            return False
        if step.parsed_side.relation not in EQUALITIES or step.is_circular:
            return False
        value = None if is_symbolic(step.term) else self.evaluator.evaluate_number(step.term)
        is_vacuous = value in (0, 1)
        is_new = not (self.evaluator.is_given(step.previous) or is_vacuous)
        worst_agreement = Agreement.CARRIED if is_error_free else Agreement.COARSE
        return is_new and step.agreement <= worst_agreement

    def _iter_remarks(
        self, name: VerdictName, final: FinalAnswer, part: QuestionPart, is_inherited: bool
    ) -> Iterator[Message]:
        if name == "close" and final.is_imprecise:
            digits = 0 if self.options.exact else self.options.digits or 0
            key = "feedback.needs_digits" if digits else "feedback.needs_exact"
            yield create_message(key, digits=digits)
        elif name == "incomplete" and part.is_blank and not part.steps:
            yield create_message("feedback.blank")
        elif name == "wrong" and is_inherited:
            yield create_message("feedback.inherited")

    def _select_hint(
        self, name: VerdictName, steps: list[CheckedStep], expected: ExpectedAnswer
    ) -> Message | None:
        if name in ("correct", "unreadable"):
            return None
        wrong_steps = [step for step in steps if step.is_error]
        is_imprecise = not wrong_steps and any(step.agreement for step in steps)
        if name == "close" or (name == "wrong" and is_imprecise):
            is_inherited = any(step.agreement is Agreement.CARRIED for step in steps)
            return create_message("hint.mend_earlier" if is_inherited else "hint.more_digits")
        if wrong_steps and expected.kind != "undetermined":
            return self.hint_generator.suggest_correction(wrong_steps[0], expected, self.submission)
        return self.hint_generator.suggest_next_step(expected, self.submission)


def _is_located(final: FinalAnswer, flag: ReviewFlag) -> bool:
    """Return whether `flag` doubts only a line beside the right answer `final`."""
    is_about_line = flag.reason.key in ("feedback.unverified", "feedback.may_be_misread")
    return final.grade is Grade.CORRECT and is_about_line


def _depends_on_position(part: QuestionPart, final: FinalAnswer) -> bool:
    """Return whether `part` loses marks only by which text was assigned to it."""
    if final.grade is Grade.MISSING:
        return not part.steps
    is_named = any(e.is_final and e.sides[0].side for e in part.equations)
    return final.grade is not Grade.CORRECT and not is_named


def _create_solution(expected: ExpectedAnswer) -> Solution:
    """Return the answer of `expected` as a `Solution` without steps."""
    if expected.kind in ("undetermined", "undefined"):
        return Solution(expected.question, expected.kind, bounds=expected.bounds)
    return Solution(
        expected.question, "formula" if expected.kind == "formula" else "solved", expected.answer
    )
