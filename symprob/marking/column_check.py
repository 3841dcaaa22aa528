"""Validation of inferred answer columns against the resulting marks, before any is written.

Headings can mislead: `Q1` may contain grades, an honor pledge, or another question's answers.
"""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

from msgspec.structs import replace

from symprob.core.diagnostics import InputError, SourceLocation
from symprob.formats.sheets import SAMPLE_ROW_COUNT
from symprob.marking.headings import parse_heading
from symprob.marking.marker import MarkedSubmission, Marker

CONFIRM_COLUMNS_HINT = (
    "If the columns are right, confirm them: give --column HEADING for each question, in order."
)


def check_inferred_columns(
    marker: Marker, results: Sequence[MarkedSubmission], labels: Sequence[str], path: Path
) -> None:
    """Raise `InputError` if a column of the sheet at `path` seems not to answer its question."""
    scored_results = [result for result in results if result.scores and result.submission.headings]
    if not scored_results:
        return
    headings = scored_results[0].submission.headings
    if mismatch := _find_permuted_column(marker, scored_results[:SAMPLE_ROW_COUNT]):
        column_index, question_index = mismatch
        raise InputError(
            f"the column {headings[column_index]!r} answers {labels[question_index]} "
            f"more often than it answers {labels[column_index]}",
            CONFIRM_COLUMNS_HINT,
            SourceLocation(str(path)),
        )
    is_shared = len(headings) < len(labels)
    for index, label in enumerate(labels):
        scores = [result.scores[index] for result in scored_results]
        zero_count = sum(score.mark == 0 for score in scores)
        # One wrong answer is not enough to reject a column headed `Q1` or `Answer`.
        heading = parse_heading(headings[0 if is_shared else index])
        is_explicit = not is_shared and (heading.ordinal or heading.has_answer_word)
        is_suspect = zero_count > (1 if is_explicit else 0)
        if is_suspect and not any(score.mark or score.mistakes for score in scores):
            raise InputError(
                f"the column {headings[0 if is_shared else index]!r} may not hold the answers to "
                f"{label}: no student earns any credit or makes a known mistake",
                CONFIRM_COLUMNS_HINT,
                SourceLocation(str(path)),
            )


def _find_permuted_column(
    marker: Marker, scored_results: Sequence[MarkedSubmission]
) -> tuple[int, int] | None:
    """Return the index of a column, and of another question that it answers better."""
    column_count = len(scored_results[0].submission.headings)
    correct_counts = [
        _count_correct_answers(scored_results, index) for index in range(column_count)
    ]
    # A permutation moves at least two columns, and a column that most get right has not moved.
    suspect_indexes = [
        index for index, count in enumerate(correct_counts) if 2 * count <= len(scored_results)
    ]
    if len(suspect_indexes) < 2:
        return None
    shifts = sorted(
        {(source - target) % column_count for source, target in permutations(suspect_indexes, 2)}
    )
    rotated_submissions = [
        replace(result.submission, source=cells[shift:] + cells[:shift])
        for shift in shifts
        for result in scored_results
        if isinstance(cells := result.submission.source, tuple)
    ]
    outcomes = replace(marker, format="json").mark_submissions(rotated_submissions)
    results = [result for result, _ in outcomes]
    for shift_index, shift in enumerate(shifts):
        batch = results[shift_index * len(scored_results) : (shift_index + 1) * len(scored_results)]
        for question_index in suspect_indexes:
            column_index = (question_index + shift) % column_count
            baseline_count = max(correct_counts[question_index], correct_counts[column_index])
            if _count_correct_answers(batch, question_index) > baseline_count:
                return column_index, question_index
    return None


def _count_correct_answers(results: Sequence[MarkedSubmission], index: int) -> int:
    return sum(result.scores[index].verdict == "correct" for result in results if result.scores)
