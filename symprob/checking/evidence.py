"""The evidence that each verdict needs. Without it, the question is flagged for manual review.

| Verdict | The answer | The other lines |
|---|---|---|
| `correct` | is right and has no rival | are all verified or accounted for |
| `flawed` | is right and has no rival | include a confirmed error |
| `wrong`, `close` | is read reliably and has no rival | |
| `wrong` | is missing and has no rival | include a confirmed error |
| `incomplete` | is missing and has no rival | are all verified or accounted for |

A rival is text that may be the student's real answer, and would get another grade.
"""

from collections.abc import Sequence

from symprob.checking.audit import ClaimAuditor
from symprob.checking.corroboration import ReadingCorroborator
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.grading import FinalAnswer, Grade
from symprob.checking.natural_values import NaturalValues
from symprob.checking.parts import QuestionPart, ReviewFlag
from symprob.checking.rivals import RivalFinder
from symprob.checking.submission_state import Agreement
from symprob.core.messages import create_message


class EvidenceChecker:
    """Checks the evidence for the verdicts on one working."""

    def __init__(
        self, source: str, parts: Sequence[QuestionPart], natural_values: NaturalValues
    ) -> None:
        self.is_multipart = len(parts) > 1
        self.rival_finder = RivalFinder(source, parts, natural_values.evaluator)
        self.corroborator = ReadingCorroborator(source, parts, natural_values)
        self.auditor = ClaimAuditor(parts, natural_values)

    def find_review_flag(
        self, part: QuestionPart, expected: ExpectedAnswer, final: FinalAnswer
    ) -> ReviewFlag | None:
        """Return a flag for the first evidence that the verdict on `part` lacks, or None."""
        if flag := next(self.rival_finder.iter_rivals(part, expected, final), None):
            return flag
        if final.grade in (Grade.WRONG, Grade.CLOSE):
            if final.step is None or self.corroborator.is_confirmed_answer(final.step):
                return None
            return ReviewFlag(final.step.side.start, create_message("feedback.may_be_misread"))
        if false_steps := [s for s in part.steps if s.is_error or s.agreement is Agreement.CARRIED]:
            # An error in the preamble belongs to no one question.
            start = part.answer_start * self.is_multipart
            errors = (step for step in false_steps if step.is_error and step.side.start >= start)
            if any(map(self.corroborator.is_confirmed_error, errors)):
                return None
            return ReviewFlag(false_steps[0].side.start, create_message("feedback.may_be_misread"))
        offset = next(self.auditor.iter_unaccounted_offsets(part, expected), None)
        return None if offset is None else ReviewFlag(offset, create_message("feedback.unverified"))
