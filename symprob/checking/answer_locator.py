"""Locates the lines that clearly answer a question, and splits a segment at them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from msgspec import Struct

from symprob.checking import rounding
from symprob.checking.candidates import AnswerCandidates
from symprob.checking.equations import Equation
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.labels import is_label_of
from symprob.checking.parts import Boundary, ReviewFlag
from symprob.checking.reading import Working
from symprob.checking.submission_state import Agreement, SubmissionState
from symprob.checking.term_evaluator import is_symbolic
from symprob.checking.verbal_answers import read_verbal_answers, select_answers
from symprob.checking.verbal_answers.clauses import Rank
from symprob.core.messages import create_message


class AnswerLocation(Struct, frozen=True):
    """The offsets of a line that names or answers one of `questions`."""

    start: int
    end: int
    questions: Sequence[int]  # the indices of the questions that the line may answer
    is_named: bool = False  # by its left side or its label, and not only by its value or form
    has_value: bool = False
    is_calculated: bool = False

    @property
    def is_answer(self) -> bool:
        """Whether it gives a value or an answer in words, and does not only name the question."""
        return self.has_value or not self.is_named


class AnswerLocator:
    def __init__(
        self,
        working: Working,
        equations: Sequence[Equation],
        expected_answers: Sequence[ExpectedAnswer],
        submission: SubmissionState,
    ) -> None:
        self.working, self.all_equations = working, equations
        self.expected_answers = expected_answers
        self.equations = [e for e in equations if e.sides and e.chain.role != "mention"]
        self.candidates = AnswerCandidates(self.equations, submission)
        locations = [*filter(None, map(self._create_location, self.equations))]
        self.locations = sorted([*locations, *self._locate_verbal_answers()], key=lambda a: a.start)

    def find_line_end(self, offset: int) -> int:
        source = self.working.source
        return source.find("\n", offset) + 1 or len(source) + 1

    def _create_location(self, equation: Equation) -> AnswerLocation | None:
        has_value = not is_symbolic(equation.sides[-1].term)
        is_calculated = self.candidates.is_calculated(equation)
        span = equation.start, equation.chain.sides[-1].end
        indexed_answers = list(enumerate(self.expected_answers))
        named_indices = [
            i
            for i, expected in indexed_answers
            if expected.find_quantity(equation.sides[0].terms) is not None
        ]
        is_table = equation.chain.role == "table"
        is_candidate = equation in self.candidates.value_equations and not is_table
        if not named_indices and is_candidate:
            labelled_indices = [
                i for i, expected in indexed_answers if is_label_of(expected, equation.chain)
            ]
            named_indices = labelled_indices if len(labelled_indices) == 1 else []
        if named_indices:
            kind = self.expected_answers[named_indices[0]].kind
            has_value = has_value or (kind == "formula" and len(equation.sides) > 1)
            return AnswerLocation(*span, named_indices, True, has_value, is_calculated)
        if len(equation.sides) == 1 and not has_value:
            formula_indices = [
                i
                for i, expected in indexed_answers
                if expected.kind == "formula" and self._is_equal(expected, equation)
            ]
            if not formula_indices:
                return None
            return AnswerLocation(*span, formula_indices, has_value=True, is_calculated=True)
        correct_indices = [
            i
            for i, expected in indexed_answers
            if is_candidate and self.candidates.is_correct(equation, expected)
        ]
        if not correct_indices:
            return None
        return AnswerLocation(*span, correct_indices, has_value=True, is_calculated=is_calculated)

    def _is_equal(self, expected: ExpectedAnswer, equation: Equation) -> bool:
        if expected.head is None:
            return False
        agreement = self.candidates.submission.compare_terms(expected.head, equation.sides[0].term)
        return agreement is Agreement.EXACT

    def _locate_verbal_answers(self) -> Iterator[AnswerLocation]:
        sentences, tables = self.working.sentences, self.working.tables
        matches_by_start: dict[int, list[tuple[int, bool]]] = {}
        for index, expected in enumerate(self.expected_answers):
            if expected.is_verbal or expected.kind in ("undetermined", "undefined"):
                verbal_answers = read_verbal_answers(expected, sentences, tables)
                for answer in select_answers(verbal_answers, Rank.STATED):
                    matches = matches_by_start.setdefault(answer.start, [])
                    matches.append((index, answer.is_specific))
        for start, matches in matches_by_start.items():
            specific_indices = [index for index, is_specific in matches if is_specific]
            indices = specific_indices or [index for index, _ in matches]
            yield AnswerLocation(start, start + 1, indices)

    def split_segment(
        self, segment: range, questions: Sequence[int], review_flags: list[tuple[int, ReviewFlag]]
    ) -> list[Boundary]:
        """Return the boundaries that split `segment` among `questions`.

        Append to `review_flags` where the split is ambiguous.
        """
        assignments = self._assign_locations(segment, questions)
        review_flags += self._flag_ambiguous_assignments(assignments, questions)
        remaining = self._assign_remaining_values(segment, questions, assignments, review_flags)
        assignments = sorted([*assignments, *remaining], key=lambda assignment: assignment[0].start)
        queries = [expected.question.query for expected in self.expected_answers]
        answered_queries = {queries[q] for location, q in assignments if location.is_answer}
        for question in {q for q in questions if queries[q] not in answered_queries}:
            earlier_offsets = [a.start for a, q in assignments if q < question and a.is_answer]
            start = min(earlier_offsets, default=segment.start)
            if (offset := self._find_unparsed(range(start, segment.stop), question)) is not None:
                flag = ReviewFlag(offset, create_message("feedback.may_answer"))
                review_flags.append((question, flag))
        first_question = assignments[0][1] if assignments else questions[0]
        boundaries: list[Boundary] = [(segment.start, first_question)]
        for (previous, _), (location, question) in pairwise(assignments):
            line_start = self.working.source.rfind("\n", 0, location.start) + 1
            if line_start < previous.end:
                offset = self._find_clause_start(previous.end, location.start)
            else:  # an auxiliary calculation belongs to an unfinished chain, or else to the next
                is_unfinished = previous.is_named and not previous.has_value
                offset = line_start if is_unfinished else self.find_line_end(previous.end - 1)
            boundaries.append((offset, question))
        return boundaries

    def _flag_ambiguous_assignments(
        self, assignments: Sequence[tuple[AnswerLocation, int]], questions: Sequence[int]
    ) -> Iterator[tuple[int, ReviewFlag]]:
        """Yield a flag for each of `questions` whose answer may belong to another question."""
        message = create_message("feedback.unassigned")
        value_matches = [
            (a, q) for a, q in assignments if a.has_value and not (a.is_named or a.is_calculated)
        ]
        order = list(dict.fromkeys(question for _, question in value_matches))
        if order != sorted(order):  # bare values, each correct for another question
            yield from ((q, ReviewFlag(a.start, message)) for a, q in value_matches)
        ambiguous_locations = [
            a for a, _ in assignments if not a.has_value and not a.is_named and a.questions[1:]
        ]
        ambiguous_questions = {
            q for a in ambiguous_locations for q in a.questions if q in questions
        }
        if len(ambiguous_questions) > 1:
            line_ends = {self.find_line_end(a.start) for a in ambiguous_locations}
            if len(line_ends) != len(ambiguous_questions):
                flag = ReviewFlag(ambiguous_locations[0].start, message)
                yield from ((question, flag) for question in ambiguous_questions)

    def _find_unparsed(self, segment: range, question: int) -> int | None:
        """Return the last offset in `segment` of unparsed text that may answer `question`."""
        offsets = [*self.working.opaque_offsets]
        offsets += (e.start for e in self.all_equations if e.is_partly_unparsed)
        offsets += (table.start for table in self.working.tables)
        if self.expected_answers[question].is_verbal:
            offsets += (s.start for s in self.working.sentences if s.is_prose)
        else:
            assigned_offsets = {location.start for location in self.locations}
            offsets += (
                e.start
                for e in self.all_equations
                if e.chain.role != "table"
                and e.start not in assigned_offsets
                and self._is_new_value(e)
            )
        return max((offset for offset in offsets if offset in segment), default=None)

    def _is_new_value(self, equation: Equation) -> bool:
        value = self.candidates.get_value(equation) if len(equation.sides) == 1 else None
        return value is not None and value.denominator > 1 and value not in self.candidates.givens

    def _find_clause_start(self, min_offset: int, offset: int) -> int:
        punctuation = re.search(r"[.,;。，；]\s", self.working.source[min_offset:offset])
        return min_offset + punctuation.end() if punctuation else offset

    def _assign_locations(
        self, segment: range, questions: Sequence[int]
    ) -> list[tuple[AnswerLocation, int]]:
        """Pair each location in `segment` with the first of its `questions` still unanswered."""
        assignments: list[tuple[AnswerLocation, int]] = []
        answer_counts: Counter[int] = Counter()
        locations = [location for location in self.locations if location.start in segment]
        named_questions = {q for a in locations if a.is_named and a.has_value for q in a.questions}
        for location in locations:
            matches = [q for q in location.questions if q in questions]
            is_repeated = bool(assignments) and assignments[-1][1] in matches
            if location.has_value and not location.is_named and not is_repeated:
                matches = [q for q in matches if q not in named_questions]
            if not matches:
                continue
            pending_questions = [
                q for q in matches if answer_counts[q] < max(1, len(self.expected_answers[q].cells))
            ]
            question = (pending_questions or matches)[0]
            if is_repeated:
                previous, previous_question = assignments[-1]
                is_same_line = location.start < self.find_line_end(previous.start)
                if is_same_line or not pending_questions:
                    question = previous_question
            assignments.append((location, question))
            answer_counts[question] += location.is_answer
        return assignments

    def _assign_remaining_values(
        self,
        segment: range,
        questions: Sequence[int],
        assignments: Sequence[tuple[AnswerLocation, int]],
        review_flags: list[tuple[int, ReviewFlag]],
    ) -> Iterator[tuple[AnswerLocation, int]]:
        """Yield the values missing from `assignments`, paired in order with open `questions`."""
        answer_offsets = {q: a.start for a, q in assignments if a.is_answer}
        assigned_offsets = {location.start for location, _ in assignments}
        unassigned_equations = [
            equation
            for equation in self.candidates.value_equations
            if equation.start in segment and equation.start not in assigned_offsets
        ]
        gaps: dict[tuple[int, int], list[int]] = {}
        for question in questions:
            if question not in answer_offsets and not self.expected_answers[question].is_verbal:
                low = max((o for q, o in answer_offsets.items() if q < question), default=-1)
                later_offsets = (o for q, o in answer_offsets.items() if q > question and o > low)
                high = min(later_offsets, default=segment.stop)
                gaps.setdefault((low, high), []).append(question)
        for (low, high), pending_questions in gaps.items():
            expected = self.expected_answers[pending_questions[0]]
            assigned_values = {
                self.candidates.get_value(e) for e in self.equations if e.start in assigned_offsets
            }
            stated_results = [
                e
                for e in self.candidates.select_results(unassigned_equations, expected)
                if low < e.start < high and self.candidates.get_value(e) not in assigned_values
            ]
            distinct_results = self._drop_duplicates(stated_results)
            results = [e for e in distinct_results if not self.candidates.is_consumed(e)]
            if len(distinct_results) == len(pending_questions):
                results = distinct_results
            if len(pending_questions) > 1 and results and len(results) != len(pending_questions):
                flag = ReviewFlag(results[0].start, create_message("feedback.unassigned"))
                review_flags += ((question, flag) for question in pending_questions)
            for equation, question in zip(results[::-1], pending_questions[::-1], strict=False):
                end = equation.chain.sides[-1].end
                yield AnswerLocation(equation.start, end, [], has_value=True), question

    def _drop_duplicates(self, equations: Sequence[Equation]) -> list[Equation]:
        """Return `equations` with only the last of adjacent ones that agree to two digits."""
        exact_values = (self.candidates.get_value(e) or Fraction(0) for e in equations)
        values = [rounding.round_to_digits(value, 2).value for value in exact_values]
        triples = zip(equations, values, [*values[1:], None], strict=False)
        return [equation for equation, value, following in triples if value != following]
