"""Reports the status, mistakes and remarks of each source line of a working."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from typing import get_args

from symprob.checking import graph_errors, remarks, rounding
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.grading import FinalAnswer, Grade
from symprob.checking.parts import QuestionPart, ReviewFlag
from symprob.checking.report import Line, LineStatus
from symprob.checking.step_checker import EQUALITIES, CheckedStep
from symprob.checking.submission_state import Agreement, SubmissionState
from symprob.core.diagnostics import LimitError
from symprob.core.messages import Message, create_message
from symprob.core.problems import DSeparation
from symprob.core.terms import get_canonical_key

MAX_REMARKS = 8  # on one line
SEVERITY_ORDER = get_args(LineStatus)
STATUS_BY_AGREEMENT: dict[Agreement | None, LineStatus] = {
    None: "skipped",
    Agreement.EXACT: "holds",
    Agreement.ROUNDED: "rounded",
    Agreement.COARSE: "rounded",
    Agreement.CARRIED: "follows",
    Agreement.FALSE: "false",
}


class LineReporter:
    def __init__(self, working: str, submission: SubmissionState, reveal_values: bool) -> None:
        self.reveal_values = reveal_values
        self.submission, self.evaluator = submission, submission.evaluator
        self.line_texts = working.split("\n")
        self.line_offsets = [line.start() for line in re.finditer("^", working, re.MULTILINE)]

    def report_lines(
        self,
        expected: ExpectedAnswer,
        part: QuestionPart,
        final: FinalAnswer,
        review_flag: ReviewFlag | None,
    ) -> list[Line]:
        line_reports = list(self._report_unparsed(part))
        line_reports += (line for step in part.steps for line in self._report_step(step, expected))
        line_reports += self._report_trails(expected, part)
        if review_flag:
            line_number = self.get_line_number(review_flag.offset)
            line_reports.append(Line(line_number, "", "unreadable", remarks=(review_flag.reason,)))
        else:
            line_reports += self._report_final_answer(expected, final, part.steps)
        return self.merge_line_reports(line_reports, part)

    def _report_step(self, step: CheckedStep, expected: ExpectedAnswer) -> Iterator[Line]:
        if step.is_hidden_mistake:
            error = step.errors[0]
            span = step.parsed_side.find_span(error.actual)
            messages = tuple(remarks.iter_coincidence_remarks(error))
            yield self.create_line("unjustified", span, messages, error.mistakes)
        elif step.agreement is Agreement.FALSE:
            for error in step.errors:
                span = step.parsed_side.find_span(error.actual)
                error_remarks = remarks.iter_error_remarks(
                    self.evaluator, error, expected.head, self.reveal_values
                )
                yield self.create_line("false", span, tuple(error_remarks), error.mistakes)
            if not step.errors:
                is_equality = step.parsed_side.relation in EQUALITIES
                messages = () if is_equality else (create_message("feedback.untrue"),)
                yield self.create_line("false", (step.side.start, step.side.end), messages)
        else:
            law = self._identify_law(step)
            first, last = map(self.get_line_number, (step.side.start, step.side.end - 1))
            for line_number in range(first, last + 1):
                yield Line(line_number, "", STATUS_BY_AGREEMENT[step.agreement], law)

    def _identify_law(self, step: CheckedStep) -> str | None:
        """Return the name of the law that `step` applies, if it is a true equality."""
        is_true = step.agreement in (Agreement.EXACT, Agreement.ROUNDED)
        if is_true and step.parsed_side.relation in EQUALITIES:
            with suppress(LimitError):  # the line holds, whether or not its law can be named
                return self.submission.rewriter.identify_law(step.previous, step.term)
        return None

    def _report_unparsed(self, part: QuestionPart) -> Iterator[Line]:
        for equation in part.equations:
            chain = equation.chain
            if len(chain.sides) == 1 and chain.role in ("mention", "labelled"):
                continue  # a fragment of prose, which claims nothing
            for side, error in equation.parse_errors:
                explanation = " ".join(filter(None, (error.message.rstrip(".") + ".", error.hint)))
                messages = (create_message("feedback.unread", why=explanation),)
                yield self.create_line("unreadable", (side.start, side.end), messages)
            for side, name in equation.undefined_names if len(chain.sides) > 1 else ():
                messages = (create_message("feedback.unknown", name=name),)
                yield self.create_line("skipped", (side.start, side.end), messages)
            if len(equation.sides) == 1 and len(chain.sides) > 1 and not equation.undefined_names:
                yield Line(self.get_line_number(equation.start), "", "holds")  # a definition

    def _report_trails(self, expected: ExpectedAnswer, part: QuestionPart) -> Iterator[Line]:
        query, network = expected.question.query, self.evaluator.backend.network
        if not isinstance(query, DSeparation) or network is None:
            return
        for trail in graph_errors.check_trails(part.sentences, query, network.graph):
            if trail.is_correct:
                yield Line(self.get_line_number(trail.span[0]), "", "holds")
            else:
                status_key = "feedback.trail_open" if trail.is_open else "feedback.trail_blocked"
                keys = (status_key, *(f"misconception.{name}" for name in trail.mistakes))
                messages = tuple(map(create_message, keys))
                yield self.create_line("false", trail.span, messages, trail.mistakes)

    def _report_final_answer(
        self, expected: ExpectedAnswer, final: FinalAnswer, steps: list[CheckedStep]
    ) -> list[Line]:
        """Return the line reports that depend on the grade of `final`."""
        if final.offset is None:
            return []
        line_number, is_wrong = self.get_line_number(final.offset), final.grade is Grade.WRONG
        if final.verbal_answer is not None and is_wrong and self.evaluator.backend.network:
            graph = self.evaluator.backend.network.graph
            mistakes = graph_errors.find_graph_mistakes(expected, final.verbal_answer, graph)
            messages = tuple(create_message(f"misconception.{name}") for name in mistakes)
            return [Line(line_number, "", "false", None, mistakes, messages)]
        if expected.is_count and is_wrong:
            return [Line(line_number, "", "false")]
        if final.step is None or final.step.agreement is None:
            status: LineStatus = "false" if is_wrong else "holds"
            return [Line(line_number, "", status)]
        if not is_wrong or final.step.agreement > Agreement.COARSE:
            return []
        side = final.step.origin or self._find_first_deviation(final.step, steps).side
        messages = (create_message("misconception.early_rounding"),)
        return [self.create_line("rounded", (side.start, side.end), messages, ("early_rounding",))]

    def _find_first_deviation(
        self, final_step: CheckedStep, steps: list[CheckedStep]
    ) -> CheckedStep:
        true_value = self.evaluator.evaluate_number(final_step.head)
        head_key = get_canonical_key(final_step.head)
        for step in (step for step in steps if get_canonical_key(step.head) == head_key):
            value = self.evaluator.evaluate_number(step.term)
            if value is None or true_value is None:
                continue
            if not rounding.is_near(value, true_value):
                return step
        return final_step

    def merge_line_reports(self, line_reports: list[Line], part: QuestionPart) -> list[Line]:
        """Return one `Line` per non-blank line of `part`, with the worst of its `line_reports`."""
        reports_by_line: dict[int, list[Line]] = {}
        source_lines = zip(self.line_offsets, self.line_texts, strict=True)
        for line_number, (start, text) in enumerate(source_lines, 1):
            if text.strip() and part.contains_offset(start + len(text) - 1):
                reports_by_line[line_number] = [Line(line_number, "", "skipped")]
        for line in line_reports:
            reports_by_line.setdefault(line.number, []).append(line)
        return [self._merge_lines(n, lines) for n, lines in sorted(reports_by_line.items())]

    def _merge_lines(self, line_number: int, lines: list[Line]) -> Line:
        """Combine `lines`, the reports for `line_number`, under their most severe status."""
        status = max((line.status for line in lines), key=SEVERITY_ORDER.index)
        reported_lines = [line for line in lines if line.status == status or line.mistakes]
        laws = [line.law for line in lines if line.law]
        law = laws[0] if laws and status in ("holds", "rounded") else None
        mistakes = tuple(dict.fromkeys(name for line in reported_lines for name in line.mistakes))
        messages = tuple(dict.fromkeys(m for line in reported_lines for m in line.remarks))
        span = next((line.span for line in reported_lines if line.span), None)
        text = self.line_texts[line_number - 1]
        return Line(line_number, text, status, law, mistakes, messages[:MAX_REMARKS], span)

    def create_line(
        self,
        status: LineStatus,
        span: tuple[int, int],
        messages: tuple[Message, ...],
        mistakes: tuple[str, ...] = (),
    ) -> Line:
        line_number = self.get_line_number(span[0])
        start, text = self.line_offsets[line_number - 1], self.line_texts[line_number - 1]
        column_span = span[0] - start, min(span[1] - start, len(text))
        return Line(line_number, "", status, None, mistakes, messages, column_span)

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self.line_offsets, offset)
