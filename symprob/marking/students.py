"""Detection of the header, the student rows and the summary rows of a class sheet or roster."""

import re
import statistics
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from symprob.formats.sheets import RawSheet, Sheet, is_property_row, normalize_heading
from symprob.learning import aggregates
from symprob.marking.headings import parse_heading, parse_headings

type Reporter = Callable[[str], None]
"""A callback that receives a note about how the input was parsed, such as a skipped row."""

CJK_CHARACTER = r"[\u3400-\u9fff\uac00-\ud7af]"
# Like the names of statistics, these label rows that describe the columns.
DESCRIPTION_WORD = re.compile(r"units?|points|possible|marks|单位|满分")
GIVEN_NAMES = frozenset({"max", "min"})  # which are also statistics
QUALIFIER_WORD = re.compile(r"class|group|grand|standard|dev|of|students|n|mark|scores?|grades?")


class StudentRow(Struct, frozen=True):
    index: int  # in the sheet
    name: str  # empty if no cell names the student
    details: dict[str, str]  # the other identity cells, by heading
    identifiers: dict[str, str]  # the normalized ids and addresses that are present, by heading
    review_reason: str | None = None  # why it may not be a student
    attempt: str = ""  # the cell under `Attempt`


def find_header_index(raw_sheet: RawSheet) -> int | None:
    """Return the index of the most likely header of a student list in `raw_sheet`, or None."""
    best_index, best_rank, max_width = None, (0, False), 0
    for index, (_, row) in enumerate(raw_sheet.sample):
        cells = [normalize_heading(cell) for cell in row if cell.strip()]
        headings = parse_headings(cells)
        identity_count = sum(heading.kind in ("name", "identifier") for heading in headings)
        has_question = any(
            heading.has_answer_word or heading.text != cell
            for heading, cell in zip(headings, cells, strict=True)
            if not cell[:1].isdigit()
        )
        # One cell such as `Student` may be a role in a record, under rows that are as wide.
        is_supported = len(cells) > max_width or identity_count > 1 or has_question
        rank = (len(cells), not is_property_row(row))
        if identity_count and is_supported and rank > best_rank and "@" not in "".join(cells):
            best_index, best_rank = index, rank
            # Only a title such as `Students` or `Name:,Dr Roy` can be superseded by a later row.
            if len(cells) > 1 and not is_property_row(row):
                break
        if not is_property_row(row):
            max_width = max(max_width, len(cells))
    return best_index


def read_students(
    sheet: Sheet, answer_indexes: Collection[int], report: Reporter
) -> Iterator[StudentRow]:
    """Yield each row that may be a student, and `report` every other row."""
    name_indexes, detail_indexes = _find_identity_columns(sheet, answer_indexes)
    kinds = [heading.kind for heading in parse_headings(sheet.header)]
    identifier_indexes = [index for index, kind in enumerate(kinds) if kind == "identifier"]
    rows = list(sheet.iter_rows())
    names = [
        _join_name([(sheet.header[index], row[index]) for index in name_indexes]) for row in rows
    ]
    has_id = [any(re.search(r"\d|@", row[index]) for index in identifier_indexes) for row in rows]
    footer_start = _find_footer_start(names, has_id)
    for row_index, (row, name) in enumerate(zip(rows, names, strict=True)):
        identifiers = {
            sheet.header[index]: normalize_name(row[index])
            for index in identifier_indexes
            if index not in answer_indexes and _is_identifier(sheet.header[index], row[index])
        }
        details = {sheet.header[index]: row[index] for index in detail_indexes}
        if not normalize_name(name):
            name = next((details[key].strip() for key in identifiers if key in details), "")
        kind = _classify_row(sheet, row_index, name, answer_indexes) if name_indexes else "student"
        line = sheet.line_numbers[row_index]
        # The 30 of `Total,30` counts the rows above it, and is no id.
        if kind == "summary" and (not has_id[row_index] or str(row_index) in row):
            content = ", ".join(cell.strip() for cell in row if cell.strip())
            report(f"Line {line} is not a student, and is skipped: {content}")
            continue
        is_uncertain_row = kind == "uncertain" or row_index >= footer_start
        needs_review = kind == "summary" or (is_uncertain_row and not has_id[row_index])
        reason = f"line {line} may not be a student" if needs_review else None
        cells = zip(sheet.header, row, strict=True)
        attempts = (cell for heading, cell in cells if heading.lower() == "attempt")
        yield StudentRow(row_index, name, details, identifiers, reason, next(attempts, ""))


def _find_footer_start(names: Sequence[str], has_id: Sequence[bool]) -> int:
    """Return the index of the first trailing row that may be a class summary."""
    start = len(names)
    # Students may have ids, which the final rows lack.
    if any(has_id) and all(has_id[has_id.index(True) : (end := start - has_id[::-1].index(True))]):
        start = end if has_id.count(True) > 1 else start
    # Rows after the last summary row, such as `% correct`, are part of the footer.
    is_summary = [
        any(map(aggregates.get_named_statistics, set(aggregates.split_label(name)) - GIVEN_NAMES))
        for name in names
    ]
    summary_indexes = [
        index for index, name in enumerate(names) if is_summary[index] and _is_summary_label(name)
    ]
    if summary_indexes and not all(is_summary[: summary_indexes[-1]]):
        start = min(start, summary_indexes[-1])
    while start > 1 and is_summary[start - 1]:
        start -= 1
    return start


def normalize_name(name: str) -> str:
    """Return `name` casefolded, with single spaces as separators: `Ann_LEE` -> `ann lee`."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


def get_name_key(name: str) -> str:
    """Return a key that is equal for `Ann Lee` and `Lee, Ann`, and for `王 小明` and `王小明`."""
    words = re.sub(rf"(?<={CJK_CHARACTER}) (?={CJK_CHARACTER})", "", normalize_name(name)).split()
    # The order of numbers is significant: `group 1 2` is not `group 2 1`.
    return " ".join(sorted(words, key=lambda word: "" if word.isdigit() else word))


def _find_identity_columns(
    sheet: Sheet, answer_indexes: Collection[int]
) -> tuple[list[int], list[int]]:
    """Return the indexes of the columns that make up the name, and of the other details."""
    headings = enumerate(parse_headings(sheet.header))
    kinds = {index: heading.kind for index, heading in headings if index not in answer_indexes}
    name_indexes = [index for index, kind in kinds.items() if kind == "name"]
    detail_indexes = [index for index, kind in kinds.items() if kind in ("identifier", "version")]
    if not name_indexes:
        name_indexes = [index for index in detail_indexes if kinds[index] == "identifier"][:1]
    if not name_indexes:  # headings in another language: `Nom,Prénom`
        end = min(answer_indexes, default=len(sheet.header))
        candidate_indexes = [index for index, kind in kinds.items() if kind == "candidate"]
        leading_indexes = [index for index in candidate_indexes if index < end]
        name_indexes = leading_indexes or candidate_indexes[:1]
    return name_indexes, [index for index in detail_indexes if index not in name_indexes]


def _join_name(cells: Sequence[tuple[str, str]]) -> str:
    """Join the `(heading, text)` pairs, leaving out a text that another one contains."""
    non_empty_cells = [(heading, " ".join(text.split())) for heading, text in cells if text.strip()]
    full_names = [text for heading, text in non_empty_cells if "full" in heading.casefold()]
    texts = full_names or [text for _, text in non_empty_cells]
    word_sets = [set(normalize_name(text).split()) for text in texts]
    return " ".join(
        text
        for index, text in enumerate(texts)
        if not any(word_sets[index] < other_words for other_words in word_sets)
        and not (len(word_sets[index]) > 1 and word_sets[index] in word_sets[:index])
    )


def _is_identifier(heading: str, cell: str) -> bool:
    """Return whether `cell` is an id, and not a placeholder like `anonymous` in an email column."""
    return "@" in cell if "mail" in heading.casefold() else bool(normalize_name(cell))


def _classify_row(
    sheet: Sheet, row_index: int, name: str, answer_indexes: Collection[int]
) -> Literal["student", "summary", "uncertain"]:
    """Classify row `row_index` as a student, a summary or units row, or uncertain.

    The decision uses the row's labels, and whether its answers aggregate their columns.
    """
    row = [column[row_index] for column in sheet.columns]
    labels = [
        cell for index, cell in enumerate(row) if index not in answer_indexes and cell.strip()
    ]
    candidate_statistics = aggregates.get_named_statistics(name) or [sum, statistics.fmean]
    is_last = row_index == len(sheet.line_numbers) - 1
    is_aggregate = is_last and _is_last_row_aggregate(sheet, answer_indexes, candidate_statistics)
    if not name:
        is_units = row_index == 0 and not re.search(r"\d", "".join(row))
        if is_units or is_aggregate or any(map(_is_summary_label, labels)):
            return "summary"
        return "student" if labels else "uncertain"
    if _is_summary_label(name):
        if normalize_name(name) not in GIVEN_NAMES:
            return "summary"
        neighbours = [index for index in (row_index - 1, row_index + 1) if index >= 0]
        is_aggregate |= any(
            _is_summary_label(cell)
            for index, column in enumerate(sheet.columns)
            if index not in answer_indexes
            for neighbour in neighbours
            for cell in column[neighbour : neighbour + 1]
        )
    is_remark = re.fullmatch(r"[(\[].*[)\]]", name) or parse_heading(name).kind == "name"
    is_subheader = row_index == 0 and (is_remark or _has_text_above_numbers(sheet, answer_indexes))
    return "uncertain" if is_aggregate or is_subheader else "student"


def _has_text_above_numbers(sheet: Sheet, answer_indexes: Collection[int]) -> bool:
    """Return whether each answer column starts with words alone, and has numbers below them."""
    return bool(answer_indexes) and all(
        re.fullmatch(r"\D*[^\s\d-]\D*", first_cell)
        and any(re.search(r"\d", cell) for cell in other_cells)
        for first_cell, *other_cells in (sheet.columns[index] for index in answer_indexes)
    )


def _is_last_row_aggregate(
    sheet: Sheet,
    answer_indexes: Collection[int],
    candidate_statistics: Sequence[aggregates.Statistic],
) -> bool:
    """Return whether each answer in the last row is a statistic of its column, and unique in it."""
    columns = [sheet.columns[index] for index in answer_indexes]
    return bool(columns) and all(
        aggregates.parse_number(last_cell) not in map(aggregates.parse_number, other_cells)
        and aggregates.is_aggregate(last_cell, candidate_statistics, other_cells)
        for *other_cells, last_cell in columns
    )


def _is_summary_label(label: str) -> bool:
    """Return whether every word of `label` belongs to a summary: `Class average`, `Units`."""
    words = [word for word in aggregates.split_label(label) if not QUALIFIER_WORD.fullmatch(word)]
    return bool(words) and all(
        aggregates.get_named_statistics(word) or DESCRIPTION_WORD.fullmatch(word) for word in words
    )
