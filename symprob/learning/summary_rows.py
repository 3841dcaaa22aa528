"""Detection of rows that summarize other rows of a data sheet, and are not records.

There are two kinds of evidence: a label that names a statistic or is anomalous in its column, and
numbers that equal that statistic of other rows.
"""

import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import cached_property

from symprob.core.diagnostics import InputError
from symprob.core.messages import Message, create_message
from symprob.formats.sheets import Sheet
from symprob.learning import aggregates, cells
from symprob.learning.aggregates import Statistic


class SummaryRowDetector:
    """A detector of the summary rows in `sheet`.

    `declared_states` are never summary labels. `weight_index` is the index of the `count` column.
    """

    def __init__(self, sheet: Sheet, declared_states: Set[str], weight_index: int | None) -> None:
        self._sheet, self._declared_states = sheet, declared_states
        self._weight_index = weight_index
        self._cell_counts = list(map(Counter, sheet.columns))

    def count_records(self) -> tuple[int, list[Message]]:
        """Return how many rows precede the final summaries, and notes for the solution.

        Raise `InputError` for a row that may be either a record or a summary.
        """
        lines = self._sheet.line_numbers
        count = len(lines)
        while count > 1 and self._is_certain_summary(count - 1):
            count -= 1
        notes = [create_message("data.summary_skipped", line=line) for line in lines[count:]]
        if (row_index := next(self._iter_ambiguous_rows(count), None)) is not None:
            raise self._create_error(row_index)
        return count, [*notes, *self._check_unrecognized_labels(count)]

    def _check_unrecognized_labels(self, record_count: int) -> Iterator[Message]:
        """Test the first and final rows arithmetically, regardless of their labels.

        Raise `InputError` for a likely summary, and yield a note for a possible one.
        """
        candidates: list[Statistic] = [sum]
        if self._weight_index is None:
            candidates.append(statistics.fmean)

        def is_summary(row_index: int, row_indices: range) -> bool:
            return self._has_unique_row_label(row_index) and self._is_equal_to_statistic(
                row_index, candidates, row_indices
            )

        is_unlabelled = not self._get_labels(0) and self._has_anomalous_label(0)
        if is_unlabelled and is_summary(0, range(1, record_count)):
            raise self._create_error(0)
        for start in range(max(record_count - len(candidates), 1), record_count):
            row_indices = range(start)
            if not all(is_summary(index, row_indices) for index in range(start, record_count)):
                continue
            # Two numbers often sum to a third by chance, and so do counts and probabilities.
            is_long_sum = (
                self._weight_index is None
                and len(row_indices) > 2
                and self._get_labels(start)
                and self._is_equal_to_statistic(start, [sum], row_indices)
            )
            if is_long_sum or self._has_anomalous_label(start):
                raise self._create_error(start)
            yield create_message("data.possible_summary", line=self._sheet.line_numbers[start])
            return

    @cached_property
    def _numeric_indices(self) -> list[int]:
        """The indices of the mostly numeric columns, or only of the weight column if present."""
        if self._weight_index is not None:
            return [self._weight_index]
        return [index for index in range(len(self._cell_counts)) if self._is_mostly_numeric(index)]

    def _is_mostly_numeric(self, column_index: int) -> bool:
        counts = self._cell_counts[column_index]
        numbers = [aggregates.parse_number(cell) for cell in counts if not cells.is_blank(cell)]
        return 2 * numbers.count(None) <= len(numbers) > 0

    def _get_labels(self, row_index: int) -> dict[int, str]:
        """Return the cells of a row that are neither blank nor numbers, by column index."""
        row = (column[row_index] for column in self._sheet.columns)
        return {
            index: cell
            for index, cell in enumerate(row)
            if cells.get_key(cell) not in cells.MISSING_VALUE_MARKERS
            and not cells.is_blank(cell)
            and aggregates.parse_number(cell) is None
        }

    def _get_statistics(self, label: str) -> list[Statistic]:
        if cells.get_key(label) in self._declared_states:
            return []
        return aggregates.get_named_statistics(label)

    @cached_property
    def _summary_labels(self) -> list[set[str]]:
        """For each column, its cells that contain the name of a statistic."""
        return [set(filter(self._get_statistics, counts)) for counts in self._cell_counts]

    @cached_property
    def _first_summary_index(self) -> int:
        """The start of the final run of rows that each have a summary's label."""
        index = len(self._sheet.line_numbers)
        while index > 1 and self._has_summary_label(index - 1):
            index -= 1
        return index

    def _has_summary_label(self, row_index: int) -> bool:
        pairs = zip(self._sheet.columns, self._summary_labels, strict=True)
        return any(column[row_index] in labels for column, labels in pairs)

    def _is_certain_summary(self, row_index: int) -> bool:
        """Return whether the row is a `Total`, or a summary whose numbers confirm it."""
        labels = self._get_labels(row_index)
        if not labels or not all(map(self._get_statistics, labels.values())):
            return False
        if any(self._cell_counts[index][label] > 1 for index, label in labels.items()):
            return False
        is_last = row_index == len(self._sheet.line_numbers) - 1
        if all(map(cells.is_total, labels.values())):
            return is_last or self._weight_index is None
        # `All` and `Average` may be states of a frequency table, and `Max` a name.
        named_statistics = {s for label in labels.values() for s in self._get_statistics(label)}
        statistic: Statistic
        if self._weight_index is None:
            statistic, is_plausible = statistics.fmean, True
        else:  # the corner of a table's margins has the label in each of several columns
            statistic, is_plausible = sum, is_last and len(labels) > 1
        return (
            is_plausible
            and statistic in named_statistics
            and self._is_equal_to_statistic(
                row_index, [statistic], range(self._first_summary_index)
            )
        )

    def _iter_ambiguous_rows(self, record_count: int) -> Iterator[int]:
        for column_index, labels in enumerate(self._summary_labels):
            column = self._sheet.columns[column_index]
            # A margin may be labelled by leaving a cell of the frequency table blank.
            blanks = filter(cells.is_blank, self._cell_counts[column_index])
            labels = {
                label
                for label in labels
                if label in (column[0], column[record_count - 1])
                or self._is_subtotal_label(column_index, label)
            }
            for label in sorted({*labels, *(blanks if self._weight_index is not None else ())}):
                first_index = column.index(label)
                if first_index < record_count and self._may_label_summary(column_index, label):
                    yield first_index

    def _is_subtotal_label(self, column_index: int, label: str) -> bool:
        """Return whether `label` is only keywords, or keywords and a group: `North Total`."""
        group = " ".join(word for word in label.split() if not self._get_statistics(word))
        return not aggregates.split_label(group) or group in self._cell_counts[column_index]

    def _may_label_summary(self, column_index: int, label: str) -> bool:
        """Return whether the rows that have `label` may be summaries."""
        column = self._sheet.columns[column_index]
        named_statistics = self._get_statistics(label) or [sum]
        is_weighted = self._weight_index is not None
        first_index = column.index(label)
        has_number = any(
            re.search(r"\d", other[first_index])
            for other in self._sheet.columns
            if other is not column
        )
        if not has_number or (is_weighted and cells.is_total(label)):
            return False  # `extract_records` rejects a `Total` among the weights
        # A stale summary fails the arithmetic test, so an unambiguous label suffices.
        is_only_keywords = (
            len(aggregates.split_label(label)) == len(self._get_statistics(label)) > 0
        )
        if is_only_keywords and self._cell_counts[column_index][label] == 1:
            may_be_state = (
                sum not in named_statistics if is_weighted else named_statistics in ([max], [min])
            )
            is_final = first_index >= self._first_summary_index
            if cells.is_total(label) or self._is_mostly_numeric(column_index):
                return True
            if is_final and not may_be_state:
                return True
        if sum in named_statistics and not is_weighted:
            named_statistics.append(statistics.fmean)  # `All students` may label either
        return (sum in named_statistics or not is_weighted) and all(
            any(
                self._is_equal_to_statistic(index, named_statistics, row_indices, any)
                for row_indices in self._iter_peer_groups(index)
            )
            for index, cell in enumerate(column)
            if cell == label
        )

    def _iter_peer_groups(self, row_index: int) -> Iterator[Sequence[int]]:
        """Yield each set of rows that this row may summarize: its group, its block, and all."""
        columns = self._sheet.columns
        other_indices = [
            index
            for index in range(len(self._sheet.line_numbers))
            if index != row_index and not self._has_summary_label(index)
        ]
        key_columns = [
            column
            for index, column in enumerate(columns)
            if index not in self._numeric_indices
            and column[row_index] not in self._summary_labels[index]
            and not cells.is_blank(column[row_index])
        ]
        yield [
            i
            for i in other_indices
            if all(column[i] == column[row_index] for column in key_columns)
        ]
        start = row_index
        while start and not self._has_summary_label(start - 1):
            start -= 1
        yield range(start, row_index)
        yield other_indices

    def _is_equal_to_statistic(
        self,
        row_index: int,
        candidates: Sequence[Statistic],
        row_indices: Sequence[int],
        quantifier: Callable[[Iterable[bool]], bool] = all,
    ) -> bool:
        """Return whether `quantifier` of the row's numbers are a statistic over `row_indices`."""
        columns = [self._sheet.columns[index] for index in self._numeric_indices]
        columns = [c for c in columns if aggregates.parse_number(c[row_index]) is not None]
        return bool(columns) and quantifier(
            aggregates.is_aggregate(column[row_index], candidates, [column[i] for i in row_indices])
            for column in columns
        )

    def _has_anomalous_label(self, row_index: int) -> bool:
        """Return whether the row lacks labels, or has one that cannot be a state of its column."""
        labels = self._get_labels(row_index)
        for index, counts in enumerate(self._cell_counts):
            cell = self._sheet.columns[index][row_index]
            do_other_values_repeat = len(counts) > 2 and list(counts.values()).count(1) == 1
            lacks_label = not labels or (self._weight_index is not None and counts[cell] == 1)
            if cells.is_blank(cell) and lacks_label and self._sheet.header[index]:
                return True
            if counts[cell] > 1 or cells.get_key(cell) in self._declared_states:
                continue
            if index in labels and (do_other_values_repeat or self._is_mostly_numeric(index)):
                return True
        return False

    def _has_unique_row_label(self, row_index: int) -> bool:
        """Return whether the row shares none of its labels with another row."""
        labels = self._get_labels(row_index).items()
        return all(self._cell_counts[index][label] == 1 for index, label in labels)

    def _create_error(self, row_index: int) -> InputError:
        return InputError(
            "this row has two readings: a summary of other rows, or a record",
            "Delete it if it is a summary. If it is a record, declare its variable's states, as in "
            "var Rating in {good, average}, or give it another label.",
            self._sheet.get_location(row_index),
            readings=("a summary of other rows", "a record"),
        )
