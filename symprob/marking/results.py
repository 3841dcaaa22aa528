"""Writer for a class's results: the marks sheet, the feedback pages and the summary."""

import os
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import get_args

from symprob.checking.report import VerdictName
from symprob.core import notation
from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.notation import Style
from symprob.formats import sheet_writer
from symprob.marking.marker import MarkedSubmission
from symprob.marking.output import OutputDirectory
from symprob.marking.pages import compile_page, render_page
from symprob.output import FILE_FORMATS
from symprob.output.blocks import Block, Sentence

MAX_FILE_NAME_LENGTH = 60  # in characters, so that a file name fits in 255 bytes
WINDOWS_RESERVED_NAME = re.compile(r"(?i)con|prn|aux|nul|(?:com|lpt)\d")  # device names
MAX_LISTED_MISTAKES = 10
type Cell = str | int | float


class ResultWriter:
    """A writer to `output_path`: a directory, or a marks sheet with a sibling results directory.

    A file whose content would change is first backed up in the first unused `earlier-N`.
    """

    def __init__(self, output_path: Path, labels: Sequence[str], format: str, style: Style) -> None:
        is_sheet = output_path.suffix.lower() in sheet_writer.SHEET_EXTENSIONS
        self.directory = (
            output_path.with_name(f"{output_path.stem}-results") if is_sheet else output_path
        )
        self.sheet_path = output_path if is_sheet else output_path / "marks.csv"
        self.labels, self.format, self.style = labels, format, style
        self.marked_submissions: list[MarkedSubmission] = []
        self._page_paths: dict[str, Path] = {}  # by casefolded name: file systems may ignore case
        self.output_directory = OutputDirectory(self.directory)

    def add_submission(self, result: MarkedSubmission, feedback: str | bytes) -> None:
        stem = _sanitize_file_name(result.submission.student)
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        name = next(name for name in names if name.casefold() not in self._page_paths)
        path = self.directory / "feedback" / f"{name}{FILE_FORMATS[self.format][0]}"
        self._page_paths[name.casefold()] = path
        self.output_directory.write_files({path: feedback})
        self.marked_submissions.append(result)

    def write_reports(self) -> None:
        """Write the marks sheet, then the summary, so that a compilation failure loses no marks."""
        sheet = sheet_writer.serialize_sheet(self.sheet_path, self._iter_sheet_rows())
        self.output_directory.write_files({self.sheet_path: sheet})
        format = "text" if self.format == "json" else self.format
        blocks = build_summary_blocks(self.marked_submissions, self.labels)
        summary = render_page(create_message("marking.summary"), blocks, format, self.style)
        path = self.directory / f"summary{FILE_FORMATS[format][0]}"
        self.output_directory.write_files({path: compile_page(summary, format)})

    def _iter_sheet_rows(self) -> Iterator[list[Cell]]:
        detail_headings = list(self.marked_submissions[0].submission.details)
        column_names = ("mark", "verdict", "first error", "mistakes")
        question_headings = [
            f"{label} {column_name}" for label in self.labels for column_name in column_names
        ]
        yield [
            "student",
            *detail_headings,
            "total",
            "out of",
            *question_headings,
            "for a person",
            "feedback",
        ]
        for result, path in zip(self.marked_submissions, self._page_paths.values(), strict=True):
            score_cells: list[Cell] = [
                cell
                for score in result.scores
                for cell in (
                    _convert_mark_to_cell(score.mark),
                    score.verdict,
                    score.first_error or "",
                    " ".join(score.mistakes),
                )
            ]
            yield [
                result.submission.student,
                *result.submission.details.values(),
                _convert_mark_to_cell(result.total),
                len(self.labels),
                *(score_cells or [""] * len(question_headings)),
                notation.render_text(_get_review_reason(result), self.style),
                path.relative_to(self.sheet_path.parent).as_posix(),
            ]


def build_summary_blocks(
    marked_submissions: Sequence[MarkedSubmission], labels: Sequence[str]
) -> list[Block]:
    """Return blocks with verdict counts per question, frequent mistakes and pending reviews."""
    needing_review = [result for result in marked_submissions if result.total is None]
    score_rows = [result.scores for result in marked_submissions if result.scores]
    verdicts = get_args(VerdictName)
    verdict_counts = [
        Counter(scores[index].verdict for scores in score_rows) for index in range(len(labels))
    ]
    counts_message = create_message(
        "marking.counts", count=len(marked_submissions), aside=len(needing_review)
    )
    verdict_header = (
        create_message("marking.question"),
        *(create_message(f"verdict_name.{name}") for name in verdicts),
    )
    verdict_rows: tuple[tuple[MessageArgument, ...], ...] = tuple(
        (label, *(counts[name] for name in verdicts))
        for label, counts in zip(labels, verdict_counts, strict=True)
    )
    blocks: list[Block] = [Sentence(counts_message), DisplayTable(verdict_header, verdict_rows)]
    mistake_counts = Counter(
        (label, mistake)
        for scores in score_rows
        for label, score in zip(labels, scores, strict=True)
        for mistake in score.mistakes
    )
    mistake_rows = tuple(
        (create_message(f"mistake.{mistake}"), mistake, label, student_count)
        for (label, mistake), student_count in mistake_counts.most_common(MAX_LISTED_MISTAKES)
    )
    mistake_header = (
        create_message("marking.mistake"),
        create_message("marking.code"),
        create_message("marking.question"),
        create_message("marking.students"),
    )
    if mistake_rows:
        caption = create_message("marking.mistakes")
        blocks.append(DisplayTable(mistake_header, mistake_rows, caption))
    else:
        blocks.append(Sentence(create_message("marking.no_mistakes")))
    if needing_review:
        reasons = tuple(
            (result.submission.student, _get_review_reason(result)) for result in needing_review
        )
        review_header = (create_message("marking.student"), create_message("marking.why"))
        blocks.append(DisplayTable(review_header, reasons, create_message("marking.for_a_person")))
    return [*blocks, Sentence(create_message("marking.rule"))]


def _get_review_reason(result: MarkedSubmission) -> MessageArgument:
    unreadable_lines = [score.first_error or 1 for score in result.scores if score.mark is None]
    if unreadable_lines:
        return create_message("marking.unread_line", line=unreadable_lines[0])
    return result.review_reason or ""


def _convert_mark_to_cell(mark: float | None) -> Cell:
    return "" if mark is None else int(mark) if mark.is_integer() else mark


def _sanitize_file_name(student: str) -> str:
    """Return `student` as a portable file name of word characters and hyphens."""
    encoded = unicodedata.normalize("NFKC", student).encode(sys.getfilesystemencoding(), "replace")
    name = re.sub(r"\W+", "-", os.fsdecode(encoded))[:MAX_FILE_NAME_LENGTH].strip("-")
    if not name or WINDOWS_RESERVED_NAME.fullmatch(name):
        return f"student-{name}".strip("-")
    return name
