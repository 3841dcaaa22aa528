"""The mapping from segments of a working to questions."""

from bisect import bisect_right
from collections.abc import Sequence

from msgspec import Struct, field

from symprob.checking.equations import Equation
from symprob.checking.reading import Working
from symprob.checking.reading.statements import Sentence, Table
from symprob.checking.step_checker import CheckedStep
from symprob.core.messages import Message

type Boundary = tuple[int, int | None]
"""An offset, and the index of the question that is answered from there on, if any."""


class ReviewFlag(Struct, frozen=True):
    """The reason why a question needs manual review, and the offset that caused it."""

    offset: int
    reason: Message


class QuestionPart(Struct):
    """The segments of a working that answer one question."""

    index: int
    segmentation: Segmentation
    equations: list[Equation] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    opaque_offsets: list[int] = field(default_factory=list)
    steps: list[CheckedStep] = field(default_factory=list)
    answer_start: int = 0  # end of the preamble, in which only a named value is an answer
    review_flag: ReviewFlag | None = None

    def contains_offset(self, offset: int) -> bool:
        return self.segmentation.get_question_index(offset) == self.index

    @property
    def is_blank(self) -> bool:
        return not (self.equations or self.sentences or self.tables or self.opaque_offsets)


class Segmentation:
    """A working split into segments. Text before the first boundary joins the first segment."""

    def __init__(
        self,
        boundaries: Sequence[Boundary],
        review_flags: Sequence[tuple[int, ReviewFlag]] = (),
        *,
        is_inferred: bool = False,
    ) -> None:
        sorted_boundaries = sorted(boundaries, key=lambda boundary: boundary[0])
        self.offsets = [offset for offset, _ in sorted_boundaries]
        self.question_indices = [question_index for _, question_index in sorted_boundaries]
        self.review_flags = dict(review_flags)
        self.is_inferred = is_inferred  # whether questions are told apart by their answers

    def get_question_index(self, offset: int) -> int | None:
        return self.question_indices[max(0, bisect_right(self.offsets, offset) - 1)]

    def create_parts(
        self, working: Working, equations: Sequence[Equation], question_count: int
    ) -> list[QuestionPart]:
        """Distribute `working` and `equations` over `question_count` parts and return them."""
        parts = {
            index: QuestionPart(index, self, review_flag=self.review_flags.get(index))
            for index in range(question_count)
        }
        unassigned_part = QuestionPart(question_count, self)

        def get_part(offset: int) -> QuestionPart:
            question_index = self.get_question_index(offset)
            return unassigned_part if question_index is None else parts[question_index]

        get_part(0).answer_start = self.offsets[0]
        for equation in equations:
            get_part(equation.start).equations.append(equation)
        for sentence in working.sentences:
            first, last = (bisect_right(self.offsets, offset) for offset in sentence.span)
            # A sentence can span several parts: "A and B are independent, A and C are not".
            offsets = (sentence.start, *self.offsets[first:last])
            question_indices = (get_part(offset).index for offset in offsets)
            for question_index in dict.fromkeys(question_indices):
                parts.get(question_index, unassigned_part).sentences.append(sentence)
        for table in working.tables:
            get_part(table.start).tables.append(table)
        for offset in working.opaque_offsets:
            get_part(offset).opaque_offsets.append(offset)
        return list(parts.values())
