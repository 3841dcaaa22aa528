"""Segments a working by question at its markers, where the computed values agree with them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from symprob.checking.answer_locator import AnswerLocator
from symprob.checking.parts import Boundary, ReviewFlag, Segmentation
from symprob.checking.reading.markers import Marker, parse_label
from symprob.core.messages import create_message

type QuestionGroup = Sequence[int]
"""The indices of the questions under one label: `(c) find X; find Y` is one part with two."""
type Segment = tuple[int, QuestionGroup]
"""A start offset, and the questions that are answered from there to the next segment."""


class Segmenter:
    def __init__(self, locator: AnswerLocator) -> None:
        self.locator, self.working = locator, locator.working
        self.labels: list[Marker | None] = []
        self.groups: list[list[int]] = []
        for index, expected in enumerate(locator.expected_answers):
            label = parse_label(expected.question.label)
            if not expected.question.label and self.labels and self.labels[-1]:
                self.groups[-1].append(index)
            else:
                self.labels.append(label)
                self.groups.append([index])
        self.uses_markers = False  # whether `segment_working` found a consistent set of markers

    def segment_working(self) -> Segmentation:
        all_questions = list(range(len(self.locator.expected_answers)))
        candidates = list(filter(self._is_consistent, self._generate_segmentations()))
        self.uses_markers = bool(candidates)
        segments = max(candidates, key=self._score_segments) if candidates else [(0, all_questions)]
        boundaries: list[Boundary] = []
        flags: list[tuple[int, ReviewFlag]] = []
        may_answer = create_message("feedback.may_answer")
        unmarked_questions = set(all_questions).difference(*(group for _, group in segments))
        for (start, group), end in zip(segments, self._get_ends(segments), strict=True):
            if not group and unmarked_questions:  # the student's (e) may be the teacher's (d)
                locations = (a for a in self.locator.locations if start <= a.start < end)
                group = sorted(unmarked_questions & {q for a in locations for q in a.questions})
                unmarked_questions -= {*group}
                flags = [(q, flag) for q, flag in flags if q not in group]
                if not group:
                    flags += ((q, ReviewFlag(start, may_answer)) for q in unmarked_questions)
            if len(group) > 1:
                boundaries += self.locator.split_segment(range(start, end), group, flags)
            else:
                boundaries.append((start, group[0] if group else None))
        # A flagged question may be answered under a second (a), after the copied questions.
        answered = self._find_answered_questions(segments)
        flags = [(q, flag) for q, flag in flags if q not in answered or flag.reason != may_answer]
        for marker in self.working.markers:  # `Answer b:` applies at any position
            if marker.shape == "answer" and (group := self._find_group(marker)):
                line_end = self.locator.find_line_end(marker.start)
                next_question_index = Segmentation(boundaries).get_question_index(line_end)
                boundaries += [(line_end, next_question_index), (marker.start, group[0])]
                flags = [(q, flag) for q, flag in flags if q != group[0]]
        misplaced_flags = self._flag_misplaced_answers(Segmentation(boundaries))
        is_inferred = any(len(questions) > 1 for _, questions in segments)
        return Segmentation(boundaries, [*misplaced_flags, *flags], is_inferred=is_inferred)

    def _flag_misplaced_answers(
        self, segmentation: Segmentation
    ) -> Iterator[tuple[int, ReviewFlag]]:
        """Yield a flag for each question with no segment whose value is stated elsewhere."""
        question_indices = set(segmentation.question_indices)
        for location in self.locator.locations:
            is_misplaced = segmentation.get_question_index(location.start) not in location.questions
            is_bare_value = location.has_value and not (location.is_named or location.is_calculated)
            if is_misplaced and is_bare_value:
                flag = ReviewFlag(location.start, create_message("feedback.unassigned"))
                yield from ((q, flag) for q in location.questions if q not in question_indices)

    def _generate_segmentations(self) -> Iterator[list[Segment]]:
        """Yield the segments for each marker style, and for each sequence in any style."""
        markers = [marker for marker in self.working.markers if marker.shape != "answer"]
        selections = [[m for m in markers if m.style == s] for s in {m.style: 0 for m in markers}]
        selections += [[m for m in markers if m.sequence == s] for s in ("letter", "number")]
        sequences = {label.sequence for label in self.labels if label}
        selections += [[m for m in markers if m.sequence in sequences]] * (len(sequences) > 1)
        # A copy of the exercise may list the parts before the answers number them again.
        selections += [run for s in selections if len(run := _get_last_run(s)) < len(s)]
        named_segments = list(self._find_named_labels())
        for selected_markers in [*filter(None, selections), []]:
            indices = sorted({marker.index for marker in selected_markers})
            ranks = {index: rank for rank, index in enumerate(indices)}
            is_complete = len(indices) == len(self.groups) > 1
            segments = [
                (m.start, self._find_group(m, ranks if is_complete else None))
                for m in selected_markers
            ]
            segments = sorted({**dict(segments), **dict(named_segments)}.items())
            if len(self.groups) == 1 and not self.labels[0]:
                segments = self._select_only_part(selected_markers)
            if any(group for _, group in segments):
                yield self._add_unmarked_questions(self._add_first_segment(segments))

    def _find_group(self, marker: Marker, ranks: Mapping[int, int] | None = None) -> QuestionGroup:
        comparable_labels = [
            label for label in self.labels if label and label.sequence == marker.sequence
        ]
        for label, group in zip(self.labels, self.groups, strict=True):
            if label in comparable_labels and label and label.index == marker.index:
                return group
        index = ranks[marker.index] if ranks else marker.index
        is_positional = not comparable_labels or self.labels[index : index + 1] == [None]
        return self.groups[index] if is_positional and index < len(self.groups) else []

    def _find_named_labels(self) -> Iterator[Segment]:
        """Yield the lines that start with a label in words, such as `switch:`."""
        for group, marker in zip(self.groups, self.labels, strict=True):
            if (label := self.locator.expected_answers[group[0]].question.label) and not marker:
                pattern = re.compile(rf"(?i)(?:answer )?{re.escape(label)}\s*(?:[:.)]|$)")
                sentences = (s for s in self.working.sentences if pattern.match(s.content.text))
                yield from ((sentence.start, group) for sentence in sentences)

    def _select_only_part(self, markers: Sequence[Marker]) -> list[Segment]:
        """Return a segment per lettered marker, assigning the only question where computed."""
        if len(markers) < 2 or markers[0].sequence != "letter":
            return []
        segmentation = Segmentation([(marker.start, index) for index, marker in enumerate(markers)])
        locations = (a for a in self.locator.locations if a.is_named or a.is_calculated)
        question_indices = {
            segmentation.get_question_index(a.start)
            for a in locations
            if a.start >= markers[0].start
        }
        return [(m.start, self.groups[0] * (i in question_indices)) for i, m in enumerate(markers)]

    def _add_first_segment(self, segments: list[Segment]) -> list[Segment]:
        """Return `segments` with one prepended for the first question if it has no marker."""
        first = self.groups[0]
        if any(group == first for _, group in segments):
            return segments
        is_before = any(equation.start < segments[0][0] for equation in self.locator.equations)
        return [(0, first)] * is_before + segments

    def _add_unmarked_questions(self, segments: list[Segment]) -> list[Segment]:
        """Return `segments` with the last one extended to later questions that it answers."""
        covered_questions = {question for _, group in segments for question in group}
        index = max(index for index, (_, group) in enumerate(segments) if group)
        start, group = segments[index]
        later_questions = range(max(covered_questions) + 1, len(self.locator.expected_answers))
        extended_segments = segments.copy()
        extended_segments[index] = start, [*group, *later_questions]
        answered_count = len(self._find_answered_questions(segments))
        is_better = len(self._find_answered_questions(extended_segments)) > answered_count
        return extended_segments if is_better else segments

    def _get_ends(self, segments: Sequence[Segment]) -> list[int]:
        return [*(start for start, _ in segments[1:]), len(self.working.source) + 1]

    def _find_answered_questions(self, segments: Sequence[Segment]) -> set[int]:
        """Return the questions that are clearly answered within their own `segments`."""
        segmentation = Segmentation([(start, index) for index, (start, _) in enumerate(segments)])
        return {
            question
            for location in self.locator.locations
            if location.is_answer
            for question in location.questions
            if question in segments[segmentation.get_question_index(location.start) or 0][1]
        }

    def _is_consistent(self, segments: Sequence[Segment]) -> bool:
        """Return False if the markers of `segments` number steps, or parts of another problem."""
        answered_questions = self._find_answered_questions(segments)
        unmatched_locations = [
            a for a in self.locator.locations if answered_questions.isdisjoint(a.questions)
        ]
        covered_questions = {question for _, group in segments for question in group}
        question_count = len(self.locator.expected_answers)
        is_one_to_one = len(covered_questions) == question_count and all(g for _, g in segments)
        is_lettered = all(label and label.sequence == "letter" for label in self.labels)
        starts = {m.start for m in self.working.markers if m.sequence == "letter"}
        if is_one_to_one and is_lettered and len(segments) > 1 and starts >= dict(segments).keys():
            return True  # the working has exactly the problem's own letters
        if any(location.is_named and location.has_value for location in unmatched_locations):
            # A later part may be computed as an intermediate value, then answered under its marker.
            return is_one_to_one and len(answered_questions) >= max(1, question_count - 1)
        value_locations = [location for location in unmatched_locations if location.has_value]
        is_labelled = any(self.labels) and len(self.groups) > 1
        is_mostly_matched = is_labelled and len(answered_questions) > len(value_locations)
        return is_one_to_one or not value_locations or is_mostly_matched

    def _score_segments(self, segments: Sequence[Segment]) -> tuple[int, ...]:
        covered_questions = {question for _, group in segments for question in group}
        duplicate_count = sum(len(group) for _, group in segments) - len(covered_questions)
        answered_count = len(self._find_answered_questions(segments))
        group_count = len({tuple(group) for _, group in segments if group})
        return answered_count, len(covered_questions), group_count, -duplicate_count


def _get_last_run(markers: list[Marker]) -> list[Marker]:
    """Return the longest suffix of `markers` whose indices increase."""
    restarts = (i for i in range(1, len(markers)) if markers[i].index <= markers[i - 1].index)
    return markers[max(restarts, default=0) :]
