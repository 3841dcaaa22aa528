"""Readers for a class's submissions, from a directory of files or from a sheet."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from msgspec import Struct, field

from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError
from symprob.core.problems import Question
from symprob.formats.sheets import read_raw_sheet
from symprob.formats.workings import OPAQUE_EXTENSIONS, Document, join_documents, load_working
from symprob.marking import columns, students
from symprob.marking.answer_cells import read_answer_cell

IGNORED_FILE_NAME = re.compile(r"(?i)\..*|~\$.*|.*~|__MACOSX|thumbs\.db|desktop\.ini")
MOODLE_NAME_SUFFIX = re.compile(r"_[0-9]+_assignsubmission_.*")
MAX_FILES_PER_STUDENT = 20  # in one submission directory


class Submission(Struct, frozen=True):
    student: str
    source: Path | tuple[str, ...]  # a file, a directory, or one cell per question
    details: Mapping[str, str] = field(default_factory=dict)  # such as an id, for the marks sheet
    headings: tuple[str, ...] = ()  # of the cells
    line: int | None = None  # of its row in the sheet
    identifiers: Mapping[str, str] = field(default_factory=dict)  # as in `StudentRow`
    review_reason: str | None = None  # if set, it needs manual review regardless of content
    attempt: str = ""  # its number, where the sheet gives one

    def read_working(self) -> Document | str | list[str]:
        """Return one working for all questions, or one per question. Raise `Error` on failure."""
        if self.review_reason:
            raise InputError(self.review_reason)
        if isinstance(self.source, Path):
            paths = _list_submission_files(self.source)
            return join_documents([_load_file(path) for path in paths])
        texts = list(map(_read_cell_text, self.source))
        return texts[0] if len(texts) == 1 else texts


def read_submissions(
    path: Path,
    questions: Sequence[tuple[int, Question]],
    column_selectors: Sequence[str] = (),
    ignored_paths: Collection[Path] = (),
    *,
    problem_questions: Sequence[Question] = (),
    report: students.Reporter = lambda _: None,
) -> list[Submission]:
    """Return the submissions in the directory or sheet at `path`, except `ignored_paths`.

    `questions` are paired with their numbers in the problem, and `column_selectors` are the
    headings of their columns. `problem_questions` includes those that are not being marked.
    """
    if path.is_dir():
        submissions = _read_submission_directory(path, ignored_paths)
    else:
        submissions = _read_class_sheet(
            path, questions, column_selectors, problem_questions, report
        )
    if not submissions:
        raise InputError(f"{path} holds no submissions", "Give a folder of files, or a sheet.")
    return submissions


def _read_submission_directory(
    directory: Path, ignored_paths: Collection[Path]
) -> list[Submission]:
    resolved_paths = {path.resolve() for path in ignored_paths}
    entries = [
        entry for entry in _list_directory(directory) if entry.resolve() not in resolved_paths
    ]
    names = [
        MOODLE_NAME_SUFFIX.sub("", entry.name if entry.is_dir() else entry.stem)
        for entry in entries
    ]
    name_counts = Counter(names)
    submissions = []
    for name, entry in zip(names, entries, strict=True):
        student = name if name_counts[name] == 1 else entry.name
        submissions.append(Submission(_replace_invalid_characters(student), entry))
    return submissions


def _read_class_sheet(
    path: Path,
    questions: columns.NumberedQuestions,
    selectors: Sequence[str],
    problem_questions: Sequence[Question],
    report: students.Reporter,
) -> list[Submission]:
    raw_sheet = read_raw_sheet(path, split_on_spaces=False)
    sheet = raw_sheet.build_sheet(students.find_header_index(raw_sheet))
    if selectors:
        indexes = columns.find_selected_columns(sheet, selectors, len(questions))
    else:
        indexes = columns.find_answer_columns(sheet, questions, problem_questions)
    if sheet.header_line != raw_sheet.sample[0][0]:
        report(f"The header is on line {sheet.header_line}; the lines above it are skipped.")
    headings = tuple(sheet.header[index] for index in indexes)
    report(f"The answers are read from: {'; '.join(map(repr, headings))}.")
    return [
        Submission(
            row.name or f"row {sheet.line_numbers[row.index]}",
            tuple(sheet.columns[index][row.index] for index in indexes),
            row.details,
            headings,
            sheet.line_numbers[row.index],
            row.identifiers,
            row.review_reason,
            row.attempt,
        )
        for row in students.read_students(sheet, indexes, report)
    ]


def _list_directory(directory: Path) -> list[Path]:
    try:
        return sorted(
            entry for entry in directory.iterdir() if not IGNORED_FILE_NAME.fullmatch(entry.name)
        )
    except OSError as error:
        raise InputError(f"cannot read {directory}: {error.strerror}") from None


def _list_submission_files(source: Path) -> list[Path]:
    paths = _list_directory(source) if source.is_dir() and not source.is_symlink() else [source]
    if len(paths) > MAX_FILES_PER_STUDENT:
        raise LimitError(f"it has more than {MAX_FILES_PER_STUDENT} files")
    return paths


def _load_file(path: Path) -> Document:
    # A symlink could expose any of the user's files to a student, and a FIFO could block forever.
    if path.is_symlink() or not path.is_file() or path.suffix.lower() in OPAQUE_EXTENSIONS:
        raise InputError(f"{_replace_invalid_characters(path.name)} is not a text file")
    return load_working(path)


def _read_cell_text(cell: str) -> str:
    if len(cell) > limits.WORKING_BYTES:
        raise _create_size_limit_error()
    return read_answer_cell(cell)


def _create_size_limit_error() -> LimitError:
    return LimitError(f"it is larger than the limit of {limits.WORKING_BYTES:,} bytes")


def _replace_invalid_characters(name: str) -> str:
    """Replace the surrogates (undecodable bytes) in the file name `name` with `?`."""
    return name.encode(errors="replace").decode()
