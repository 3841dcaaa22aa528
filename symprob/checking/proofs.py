"""The verdict on a student's proof."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import cast

from symprob.backends.interface import Backend
from symprob.checking.equations import MATH_PATTERN
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.line_reporter import LineReporter
from symprob.checking.parts import QuestionPart
from symprob.checking.proof_steps import Judgment, StepJudge
from symprob.checking.reading.statements import Chain, Side
from symprob.checking.report import Line, LineStatus, Verdict, VerdictName
from symprob.core import terms
from symprob.core.diagnostics import Error
from symprob.core.messages import create_message
from symprob.core.problems import Proposition
from symprob.core.terms import Expr, Operator, Relation
from symprob.kernel.proofs import SIGNS, combine_operators
from symprob.syntax import Reading

type ParseSide = Callable[[str], tuple[Reading, ...] | Error]

STATUSES: dict[Judgment, LineStatus] = {
    "holds": "holds",
    "false": "false",
    "circular": "unjustified",
    "restated": "skipped",
    "unknown": "unreadable",
}
ERRORS = ("false", "circular")
EQUIVALENCE = re.compile(
    r"⇔|⟺|<=>|\biff\b|Leftrightarrow|(?i:equivalent|if and only if)|等价|当且仅当"
)


class ProofChecker:
    def __init__(self, backend: Backend, parse_side: ParseSide, reporter: LineReporter) -> None:
        self.backend, self.parse_side, self.reporter = backend, parse_side, reporter

    def check_proof(
        self, expected: ExpectedAnswer, part: QuestionPart, chains: Sequence[Chain]
    ) -> Verdict:
        """Return the verdict on the `chains` of `part`. Only a proof of a true claim is marked."""
        proposition = expected.question.query
        assert isinstance(proposition, Proposition)
        if part.is_blank:
            return Verdict(
                expected.question, "incomplete", remarks=(create_message("feedback.blank"),)
            )
        judge = StepJudge(self.backend, proposition.list_directions()[0])
        is_markable = expected.answer is True and not proposition.is_equivalence
        judgments = [j for chain in chains if is_markable for j in self._judge_chain(judge, chain)]
        name = (
            _decide_verdict(judge, part, chains, [j for _, j in judgments])
            if is_markable
            else "unreadable"
        )
        name = "unreadable" if part.review_flag else name
        lines = self.reporter.merge_line_reports([self._report_side(*j) for j in judgments], part)
        kinds = ("unknown", *ERRORS) if name == "unreadable" else ERRORS
        sides = (side for side, judgment in judgments if judgment in kinds)
        return Verdict(
            expected.question,
            name,
            next((self.reporter.get_line_number(side.start) for side in sides), None),
            lines=tuple(lines),
            step_count=sum(judgment == "holds" for _, judgment in judgments),
        )

    def _judge_chain(self, judge: StepJudge, chain: Chain) -> Iterator[tuple[Side, Judgment]]:
        if chain.is_hypothetical or chain.role == "mention" or len(chain.sides) < 2:
            return
        sides = [self._parse_term(side) for side in chain.sides]
        overall: Operator | None = "="  # the relation of the first side to the latest
        for side, (left, right) in zip(chain.sides[1:], pairwise(sides), strict=True):
            operator = cast(Operator, side.relation)
            if left is None or right is None or operator not in SIGNS:
                overall = None
                if any(MATH_PATTERN.search(other.text) for other in chain.sides):
                    yield side, "unknown"
                continue
            step = Relation((left, right), (operator,))
            if isinstance(left, terms.Prob) and right == terms.ZERO and operator in ">≠":
                continue  # a side condition
            try:
                judgment = judge.judge_step(step)
            except Error:
                judgment = "unknown"
            overall = (
                overall and combine_operators(overall, operator) if judgment == "holds" else None
            )
            judge.has_error |= judgment in ERRORS
            if judgment == "holds":
                judge.lemmas.append(step)
            if overall and sides[0] is not None and sides[0] is not left:
                judge.lemmas.append(Relation((sides[0], right), (overall,)))
            yield side, judgment

    def _parse_term(self, side: Side) -> Expr | None:
        """Return the term that `side` is, or None unless it has one reading in the known names."""
        readings = self.parse_side(side.text)
        if isinstance(readings, Error) or len(readings) > 1:
            return None
        is_known = {*terms.get_free_parameters(readings[0].term)} <= {
            *self.backend.problem.parameters
        }
        return readings[0].term if is_known else None

    def _report_side(self, side: Side, judgment: Judgment) -> Line:
        if judgment in ("holds", "restated"):
            return Line(self.reporter.get_line_number(side.start), "", STATUSES[judgment])
        remarks = (create_message(f"proof_feedback.{judgment}"),)
        return self.reporter.create_line(STATUSES[judgment], (side.start, side.end), remarks)


def _decide_verdict(
    judge: StepJudge, part: QuestionPart, chains: Sequence[Chain], judgments: Sequence[Judgment]
) -> VerdictName:
    first_doubt = next((j for j in judgments if j in ("unknown", *ERRORS)), None)
    is_complete = judge.is_complete()
    if first_doubt == "unknown" or part.opaque_offsets:
        return "unreadable"
    if first_doubt is None and is_complete:
        return "correct"
    # Under a supposition, as in a proof by contradiction, or backwards, such a line may be valid.
    text = " ".join(sentence.content.text for sentence in part.sentences)
    is_indirect = any(chain.is_hypothetical for chain in chains) or EQUIVALENCE.search(text)
    if first_doubt is not None:
        if is_indirect or (first_doubt == "circular" and is_complete):
            return "unreadable"
        return "flawed" if is_complete else "wrong"
    has_argument = any(sentence.is_prose for sentence in part.sentences)
    return (
        "unreadable"
        if has_argument or (judge.lemmas and judge.is_nearly_complete())
        else "incomplete"
    )
