"""Matching of class sheet columns to questions, by heading and never by position."""

import re
import unicodedata
from collections.abc import Mapping, Sequence, Set

from symprob.core.diagnostics import InputError, suggest_name
from symprob.core.problems import Question
from symprob.formats.sheets import Sheet, normalize_heading
from symprob.marking.answer_cells import find_file_reference
from symprob.marking.headings import ANSWER_WORD, Heading, parse_heading, parse_headings

type NumberedQuestions = Sequence[tuple[int, Question]]
"""Questions with their numbers in the problem."""
type ColumnMatches = dict[int, list[int]]
"""The indexes of the columns that match each question number."""

COLUMN_HINT = (
    "Name a column for each question, in order, with --column HEADING, "
    "or one column that holds the working for them all."
)


def find_answer_columns(
    sheet: Sheet, questions: NumberedQuestions, problem_questions: Sequence[Question] = ()
) -> list[int]:
    """Return a column index for each of `questions`, or one index for them all.

    `problem_questions` includes those that are not being marked, whose columns may be present.
    Raise `InputError` unless the headings allow exactly one assignment.
    """
    all_questions = dict(enumerate(problem_questions, 1)) | dict(questions)
    numbers = [number for number, _ in questions]
    labels = {question.label.casefold() for question in all_questions.values()}
    candidates = _find_candidates(sheet, labels)
    text_matches = {
        number: [
            index for index, heading in candidates.items() if _mentions_question(heading, question)
        ]
        for number, question in all_questions.items()
    }
    ordinal_matches = _match_ordinals(candidates, all_questions, numbers)
    # `Working 1` beside `1. P(T)` is a second column for that question.
    has_duplicates = any(len(ordinal_matches.get(number, ())) > 1 for number in numbers)
    indexes = None if has_duplicates else _get_unique_assignment(text_matches, numbers)
    # Where a question has a text match, it must agree with the ordinal match.
    merged_matches = {
        number: sorted({*text_matches[number], *ordinal_matches.get(number, ())})
        for number in all_questions
    }
    if not indexes and ordinal_matches:
        indexes = _get_unique_assignment(merged_matches, numbers)
    if indexes:
        matched_indexes = {index for columns in merged_matches.values() for index in columns}
        unmatched_indexes = sorted(candidates.keys() - matched_indexes)
        _check_unmatched_columns(sheet, unmatched_indexes, min(matched_indexes))
        return indexes
    headings = parse_headings(sheet.header)
    has_identity_column = any(heading.kind in ("name", "identifier") for heading in headings)
    if not has_identity_column and 0 in candidates and not candidates[0].has_answer_word:
        # The first column names the students under an unrecognized heading, such as `Who`.
        del candidates[0]
    if len(candidates) == 1:
        ((index, heading),) = candidates.items()
        mentioned_numbers = {number for number, matches in text_matches.items() if matches}
        is_generic = (
            heading.has_answer_word and heading.ordinal in ("", "1") and not mentioned_numbers
        )
        is_header = any(other.kind != "candidate" for other in headings)  # and not a student's row
        is_only_question = len(all_questions) == 1 and is_header
        if is_generic or mentioned_numbers >= set(numbers) or is_only_question:
            return [index]
    raise _create_assignment_error(sheet, list(candidates), merged_matches, numbers)


def find_selected_columns(sheet: Sheet, selectors: Sequence[str], question_count: int) -> list[int]:
    """Return the column index for each `--column`: a heading, or a part that only one has."""
    if len(selectors) not in (1, question_count):
        message = f"--column is given {len(selectors)} times; questions to mark: {question_count}"
        raise InputError(message, COLUMN_HINT, sheet.get_location())
    return [_find_selected_column(sheet, normalize_heading(selector)) for selector in selectors]


def _find_selected_column(sheet: Sheet, selector: str) -> int:
    indexes = [index for index, text in enumerate(sheet.header) if text == selector]
    if not indexes:
        indexes = [
            index
            for index, heading in enumerate(parse_headings(sheet.header))
            if heading.kind == "candidate" and selector.casefold() in sheet.header[index].casefold()
        ]
    if len(indexes) == 1:
        return indexes[0]
    if indexes:
        message = f"--column {selector!r} matches {_format_headings(sheet, indexes)}"
        hint = "Give more of the heading, or rename one of the columns."
        raise InputError(message, hint, sheet.get_location(column_index=indexes[1]))
    suggestion = suggest_name(selector, sheet.header)
    hint = (
        f"Did you mean {suggestion}?" if suggestion else f"Choose from {', '.join(sheet.header)}."
    )
    raise InputError(f"the sheet has no column {selector}", hint, sheet.get_location())


def _find_candidates(sheet: Sheet, labels: Set[str]) -> dict[int, Heading]:
    """Return the columns that may hold answers, with any prompt column folded into its heading."""
    headings = parse_headings(sheet.header)
    candidates = {
        index: heading
        for index, heading in enumerate(headings)
        if heading.kind == "candidate" or sheet.header[index].casefold() in labels
    }
    # Moodle and Blackboard repeat the prompt in every row of `Question 1`, beside `Response 1`.
    for index, heading in list(candidates.items()):
        prompts = {cell.strip() for cell in sheet.columns[index]} - {"", "-"}
        sibling = candidates.get(index + 1)
        is_pair = sibling and sibling.has_answer_word and sibling.ordinal == heading.ordinal
        if is_pair and re.fullmatch(r"(?i)question \d+", sheet.header[index]) and len(prompts) < 2:
            del candidates[index]
            prompt = parse_heading("".join(prompts))
            if prompt.kind in ("name", "identifier", "version"):
                del candidates[index + 1]
            else:
                candidates[index + 1] = Heading("candidate", prompt.text, heading.ordinal, True)
    return candidates


def _tokenize_text(text: str) -> str:
    """Return the words and symbols of `text`, each with one space on either side."""
    text = unicodedata.normalize("NFKC", text).replace(r"\mid", "|")
    text = text.translate(str.maketrans("∣¬", "|~"))
    return f" {' '.join(re.findall(r'[A-Za-z0-9]+|[^\s_]', text))} "


def _mentions_question(heading: Heading, question: Question) -> bool:
    """Return whether `heading` contains the text or the label of `question`."""
    text, label = _tokenize_text(heading.text), parse_heading(question.label)
    if label.text and _tokenize_text(label.text).casefold() in text.casefold():
        return True
    # `P(T) = 0.05` states a value, whereas `P(T) = ?` asks for it.
    return bool(re.search(re.escape(_tokenize_text(question.text)) + r"(?!= [\w(])", text))


def _match_ordinals(
    candidates: Mapping[int, Heading], all_questions: Mapping[int, Question], numbers: Sequence[int]
) -> ColumnMatches:
    """Match by the numbering under which columns and questions correspond one to one, if any."""
    ordinals = {heading.ordinal for heading in candidates.values()} - {""}
    by_label = {
        number: parse_heading(question.label).ordinal for number, question in all_questions.items()
    }
    by_number = {number: str(number) for number in all_questions}
    by_letter = {number: chr(ord("a") + number - 1) for number in all_questions}
    for numbering in (by_label, by_number, by_letter):
        if ordinals in (set(numbering.values()), {numbering[number] for number in numbers}):
            return {
                number: [
                    index
                    for index, heading in candidates.items()
                    if ordinal and heading.ordinal == ordinal
                ]
                for number, ordinal in numbering.items()
            }
    return {}


def _get_unique_assignment(matches: ColumnMatches, numbers: Sequence[int]) -> list[int] | None:
    """Return the column of each of `numbers`, if each has one that no other question matches."""
    indexes = [index for columns in matches.values() for index in columns]
    is_unique = all(
        len(matches[number]) == 1 and indexes.count(matches[number][0]) == 1 for number in numbers
    )
    return [matches[number][0] for number in numbers] if is_unique else None


def _check_unmatched_columns(
    sheet: Sheet, indexes: Sequence[int], first_matched_index: int
) -> None:
    """Raise `InputError` if one of the columns `indexes` may contain part of a student's work.

    An honor pledge column has no numbers or files, and an id column precedes `first_matched_index`.
    """
    for index in indexes:
        content = "\n".join(sheet.columns[index])
        has_numbers = index > first_matched_index and re.search(r"\d", content)
        has_answer_word = re.search(rf"(?i)\b(?:{ANSWER_WORD})\b", sheet.header[index])
        has_files = any(map(find_file_reference, sheet.columns[index]))
        if content.strip() and (has_numbers or has_answer_word or has_files):
            raise InputError(
                "cannot tell which columns hold the answers: "
                f"{_format_headings(sheet, [index])} may hold some, but matches no question",
                COLUMN_HINT,
                sheet.get_location(column_index=index),
            )


def _create_assignment_error(
    sheet: Sheet, candidates: Sequence[int], matches: ColumnMatches, numbers: Sequence[int]
) -> InputError:
    location = sheet.get_location()
    if not candidates:
        return InputError(
            "this sheet holds no answers: its headings name only students, times and grades",
            "Export the responses, not the grades. If a column does hold answers, name it with "
            "--column HEADING.",
            location,
        )
    number = next((number for number in numbers if len(matches[number]) != 1), numbers[0])
    if len(matches[number]) > 1:
        cause = f"question {number} matches {_format_headings(sheet, matches[number])}"
    else:
        cause = f"no heading of {_format_headings(sheet, candidates)} identifies question {number}"
    return InputError(f"cannot tell which columns hold the answers: {cause}", COLUMN_HINT, location)


def _format_headings(sheet: Sheet, indexes: Sequence[int]) -> str:
    return ", ".join(repr(sheet.header[index] or "(no heading)") for index in indexes)
