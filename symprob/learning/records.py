"""Records from a sheet: one per row, with an optional `count` column, or a two-way table."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from fractions import Fraction
from itertools import repeat
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from symprob.core.diagnostics import InputError
from symprob.core.messages import Message
from symprob.core.terms import Variable
from symprob.formats.sheets import WEIGHT_HEADING, Sheet
from symprob.learning import aggregates, cells, columns
from symprob.learning.columns import Column
from symprob.learning.plan import LearningPlan
from symprob.learning.summary_rows import SummaryRowDetector
from symprob.learning.weight_columns import check_probability_sum, check_weight_columns

type Count = int | Fraction
GRID_CORNER = re.compile(r"([^\\]+?)\s*[\\＼]\s*([^\\]+)")
MAX_GRID_ROWS = 8  # a sheet with more uniquely labelled rows is read as records


class Tally(Struct, frozen=True):
    counts: Mapping[tuple[Any, ...], Count]  # by parsed cell values; a 0 may be omitted
    skipped_count: Count  # the records that lack one of the values


class Records(Struct, frozen=True, eq=False):
    columns: Mapping[Variable, Column]
    weights: Sequence[Count] | None
    _tallies: dict[tuple[Variable, ...], Tally] = field(default_factory=dict)

    def get_tally(self, variables: tuple[Variable, ...]) -> Tally:
        """Return the count of each state combination of `variables`.

        Records that lack a value for one of `variables` are skipped. The result is cached.
        """
        if variables not in self._tallies:
            self._tallies[variables] = self._compute_tally([self.columns[v] for v in variables])
        return self._tallies[variables]

    def _compute_tally(self, selected_columns: Sequence[Column]) -> Tally:
        row_count = len(next(iter(self.columns.values())).cells)
        rows = (
            zip(*(column.cells for column in selected_columns), strict=True)
            if selected_columns
            else repeat((), row_count)
        )
        raw_counts: dict[tuple[str, ...], Count] = {}
        if self.weights is None:
            raw_counts.update(Counter(rows))
        else:
            for row, weight in zip(rows, self.weights, strict=True):
                raw_counts[row] = raw_counts.get(row, 0) + weight
        counts: dict[tuple[Any, ...], Count] = {}
        skipped_count: Count = 0
        for row, count in raw_counts.items():
            states = tuple(
                [c.values_by_text.get(text) for c, text in zip(selected_columns, row, strict=True)]
            )
            if None in states:
                skipped_count += count
            elif count:
                counts[states] = counts.get(states, 0) + count
        return Tally(counts, skipped_count)


def extract_records(
    sheet: Sheet, plan: LearningPlan
) -> tuple[Sheet, Sequence[Count] | None, list[Message]]:
    """Return `sheet` without summaries, each record's weight if they differ, and notes on both."""
    states = {
        cells.get_key(state)
        for variable in plan.declared_variables.values()
        for state in variable.states
    }
    if GRID_CORNER.fullmatch(sheet.header[0]) and len(sheet.header) > 1:
        records, counts = _unpivot_grid(sheet, states)
        texts = [text for column in sheet.columns[1:] for text in column]
        return records, counts, list(check_probability_sum(sheet, counts, texts))
    keys = [cells.get_key(heading) for heading in sheet.header]
    index = keys.index(WEIGHT_HEADING) if WEIGHT_HEADING in keys and len(keys) > 1 else None
    if index is None:
        record_count, notes = SummaryRowDetector(sheet, states, None).count_records()
        records = _truncate_sheet(sheet, record_count)
        _reject_ambiguous_grid(records, plan)
        return records, None, [*notes, *check_weight_columns(records, plan)]
    weights = _parse_counts(sheet, index)
    record_count, notes = SummaryRowDetector(sheet, states, index).count_records()
    if record_count < len(weights):
        _check_total(sheet, weights, record_count, index)
    records = _truncate_sheet(_drop_column(sheet, index), record_count)
    _reject_totals(records, states)
    notes += check_probability_sum(sheet, weights[:record_count], sheet.columns[index])
    return records, weights[:record_count], notes


def _truncate_sheet(sheet: Sheet, row_count: int) -> Sheet:
    if row_count == len(sheet.line_numbers):
        return sheet
    truncated = tuple(column[:row_count] for column in sheet.columns)
    return replace(sheet, columns=truncated, line_numbers=sheet.line_numbers[:row_count])


def _reject_ambiguous_grid(sheet: Sheet, plan: LearningPlan) -> None:
    """Raise `InputError` if `sheet` may be either records or a two-way table.

    A two-way table whose corner names only one variable has the same shape as a few records.
    """
    first_column, other_indices = sheet.columns[0], range(1, len(sheet.header))
    if not (
        1 < len(first_column) <= MAX_GRID_ROWS
        and len(other_indices) > 1
        and len(set(first_column)) == len(first_column)
    ):
        return
    is_mentioned = any(
        cells.get_key(name) in plan.mentioned_keys for name in (sheet.header[0], *first_column)
    )
    if (
        is_mentioned
        and not _is_numeric(sheet, 0)
        and all(_is_numeric(sheet, index) for index in other_indices)
    ):
        raise InputError(
            "this has two readings: a two-way table of counts, or one record in each row",
            "Name both variables in the corner, as in Rows \\ Columns, or add a column count.",
            sheet.get_location(column_index=0),
            readings=("a two-way table of counts", "one record in each row"),
        )


def _is_numeric(sheet: Sheet, column_index: int) -> bool:
    keys = {cells.get_key(text) for text in sheet.columns[column_index]}
    return bool(cells.list_numeric_interpretations(keys, sheet.separator))


def _drop_column(sheet: Sheet, column_index: int) -> Sheet:
    return replace(
        sheet,
        header=sheet.header[:column_index] + sheet.header[column_index + 1 :],
        columns=sheet.columns[:column_index] + sheet.columns[column_index + 1 :],
    )


def _parse_counts(sheet: Sheet, column_index: int) -> list[Count]:
    values = columns.parse_numbers(sheet, column_index)
    for text in dict.fromkeys(sheet.columns[column_index]):
        if text not in values or values[text] < 0:
            raise InputError(
                "a count cannot be negative" if text in values else "this count is missing",
                "Write how many there are, 0 for none.",
                columns.locate_cell(sheet, column_index, text),
            )
    counts_by_text = {text: int(v) if v.denominator == 1 else v for text, v in values.items()}
    return [counts_by_text[text] for text in sheet.columns[column_index]]


def _check_total(sheet: Sheet, counts: Sequence[Count], row_index: int, column_index: int) -> None:
    if (total := Fraction(sum(counts[:-1]))) != counts[-1]:
        stated_total = cells.normalize_label(sheet.columns[column_index][row_index])
        raise InputError(
            f"this total is {stated_total}, but its counts add up to {cells.format_number(total)}",
            "Correct the count that is wrong, or leave the totals out.",
            sheet.get_location(row_index, column_index),
        )


def _unpivot_grid(sheet: Sheet, states: Set[str]) -> tuple[Sheet, list[Count]]:
    r"""Return one record and count per cell of `sheet`, whose corner is `Rows \ Columns`."""
    corner = GRID_CORNER.fullmatch(sheet.header[0])
    assert corner
    grid = [_parse_counts(sheet, column_index) for column_index in range(1, len(sheet.header))]
    row_count = len(sheet.line_numbers) - _is_margin(sheet.columns[0][-1], grid, states)
    column_count = len(grid) - _is_margin(sheet.header[-1], zip(*grid, strict=True), states)
    for row_index in range(len(sheet.line_numbers) if column_count < len(grid) else 0):
        _check_total(sheet, [counts[row_index] for counts in grid], row_index, len(grid))
    for column_index in range(len(grid) if row_count < len(sheet.line_numbers) else 0):
        _check_total(sheet, grid[column_index], row_count, column_index + 1)
    inner_grid = [counts[:row_count] for counts in grid[:column_count]]
    _reject_unlabelled_margins(sheet, inner_grid, states)
    cell_indices = [(row, column) for row in range(row_count) for column in range(column_count)]
    labels = (
        [sheet.columns[0][row] for row, _ in cell_indices],
        [sheet.header[column + 1] for _, column in cell_indices],
    )
    lines = [sheet.line_numbers[row] for row, _ in cell_indices]
    records = replace(sheet, header=corner.groups(), columns=labels, line_numbers=lines)
    _reject_totals(records, states)
    return records, [grid[column][row] for row, column in cell_indices]


def _reject_unlabelled_margins(sheet: Sheet, grid: Sequence[list[Count]], states: Set[str]) -> None:
    """Raise `InputError` if the last row or column of `grid` may be a margin under another name."""
    rows = list(zip(*grid, strict=True))
    margins = (
        ("row", sheet.columns[0][len(rows) - 1], grid, sheet.get_location(len(rows) - 1, 0)),
        ("column", sheet.header[len(grid)], rows, sheet.get_location(column_index=len(grid))),
    )
    for axis, label, vectors, location in margins:
        if cells.get_key(label) in states or aggregates.parse_number(label) is not None:
            continue
        is_named = cells.is_blank(label) or aggregates.get_named_statistics(label)
        has_evidence = is_named or (len(vectors) > 1 and len(vectors[0]) > 2)
        if has_evidence and any(
            all(
                aggregates.is_aggregate(str(last), [statistic], list(map(str, preceding)))
                for *preceding, last in vectors
            )
            for statistic in aggregates.get_named_statistics(label) or [sum]
        ):
            raise InputError(
                f"this {axis} has two readings: a summary of the others, or a state",
                "Label it Total or delete it. If it is a state, declare the variable's states.",
                location,
                readings=(f"a summary of the other {axis}s", "a state"),
            )


def _is_margin(label: str, vectors: Iterable[Sequence[Count]], states: Set[str]) -> bool:
    is_sum = all(sum(counts[:-1]) == counts[-1] for counts in vectors)
    return (
        cells.is_total(label, include_margin_labels=is_sum) and cells.get_key(label) not in states
    )


def _reject_totals(sheet: Sheet, states: Set[str]) -> None:
    """Raise `InputError` for a total among the records, which would be counted twice."""
    for column_index, column in enumerate(sheet.columns):
        for text in dict.fromkeys(column):
            if cells.is_total(text) and cells.get_key(text) not in states:
                hint = "Leave it out, or put one row of totals last. If it is a state, declare it."
                location = columns.locate_cell(sheet, column_index, text)
                raise InputError("this total stands among the counts", hint, location)
