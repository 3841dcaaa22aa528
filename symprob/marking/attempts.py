"""Merging of class sheet rows that belong, or may belong, to one student."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from symprob.marking.marker import MarkedSubmission, Marker
from symprob.marking.students import Reporter, get_name_key
from symprob.marking.submissions import Submission

type Outcome = tuple[MarkedSubmission, str | bytes]
"""The marks of a submission and its feedback page."""


def merge_attempts(
    marker: Marker, outcomes: Sequence[Outcome], keep_best: bool, report: Reporter
) -> Iterator[Outcome]:
    """Yield one of `outcomes` per student. Repeated attempts need manual review unless `keep_best`.

    Rows that may be different students, such as rows that share only a name, are all yielded.
    """
    for group in _group_rows([result.submission for result, _ in outcomes]):
        attempts = [outcomes[index] for index in group]
        if len(attempts) == 1:
            yield attempts[0]
            continue
        results = [result for result, _ in attempts]
        submissions = [result.submission for result in results]
        totals = [result.total for result in results if result.total is not None]
        description = ", ".join(map(_describe_attempt, results))
        is_consistent = not any(
            _has_conflicting_identity(*pair) for pair in combinations(submissions, 2)
        )
        is_numbered = len({row.attempt for row in submissions}) == len(submissions)
        has_identifiers = all(row.identifiers for row in submissions)
        is_one_student = is_consistent and (has_identifiers or is_numbered)
        if keep_best and is_consistent and len(totals) == len(attempts):
            report(f"{submissions[0].student} gets the best of: {description}.")
            yield attempts[totals.index(max(totals))]
        elif is_one_student:
            yield marker.flag_for_review(submissions[0], f"{len(attempts)} attempts: {description}")
        else:
            for submission in submissions:
                yield marker.flag_for_review(submission, f"these may be one student: {description}")


def _group_rows(submissions: Sequence[Submission]) -> list[list[int]]:
    """Group the indexes of `submissions` that share an id, or a name and no conflicting id."""
    groups = [{index} for index in range(len(submissions))]
    indexes_by_key: dict[tuple[str, str], list[int]] = {}
    for index, submission in enumerate(submissions):
        if submission.line is None or submission.review_reason:
            continue
        name_key = ("", get_name_key(submission.student))
        for key in (name_key, *submission.identifiers.items()):
            for other_index in indexes_by_key.setdefault(key, []):
                is_linked = key != name_key or not _has_conflicting_identity(
                    submission, submissions[other_index]
                )
                if is_linked and groups[other_index] is not groups[index]:
                    union = groups[other_index] | groups[index]
                    for member in union:
                        groups[member] = union
            indexes_by_key[key].append(index)
    return [sorted(group) for index, group in enumerate(groups) if index == min(group)]


def _has_conflicting_identity(first: Submission, second: Submission) -> bool:
    """Return whether `first` and `second` differ in name, or in the value of an identifier."""
    return get_name_key(first.student) != get_name_key(second.student) or any(
        second.identifiers.get(heading, value) != value
        for heading, value in first.identifiers.items()
    )


def _describe_attempt(result: MarkedSubmission) -> str:
    summary = "has no mark" if result.total is None else f"earns {result.total:g}"
    return f"line {result.submission.line} {summary}"
