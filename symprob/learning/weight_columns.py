"""Columns of a data sheet that may hold weights, although they are not headed `count`."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from symprob.core.diagnostics import InputError
from symprob.core.messages import Message, create_message
from symprob.formats.sheets import Sheet
from symprob.learning import aggregates, cells
from symprob.learning.plan import LearningPlan

COUNT_LIKE_HEADING = re.compile(
    r"counts|[nf]|(rel\w*\.?)?freq\w*|number|(number|no\.?)of.+|percent\w*|%"
    r"|p(r|rob|robability)?(\(.+\))?|f\(.\)|频[数率]|人数|数量|概率"
)


def check_weight_columns(sheet: Sheet, plan: LearningPlan) -> Iterator[Message]:
    """Raise `InputError` for a frequency table, whose rows would each count only once.

    Such a table has one row for each combination of labels, and numbers that the problem does not
    name. Yield a note for a column that is only possibly a weight.
    """
    row_count = len(sheet.line_numbers)
    keys = [cells.get_key(heading) for heading in sheet.header]
    count_like_indices = {i for i, key in enumerate(keys) if COUNT_LIKE_HEADING.fullmatch(key)}
    distinct_texts = [set(column) for column in sheet.columns]
    candidates = [
        index
        for index, key in enumerate(keys)
        if key
        and key not in plan.mentioned_keys
        and _has_weight_values(distinct_texts[index], index in count_like_indices)
        and (index > 0 or index in count_like_indices or not _is_row_index(sheet.columns[0]))
    ]
    # In a table of two or more variables, their labels recur. Measurements and names do not.
    high_cardinality_indices = {
        index for index, texts in enumerate(distinct_texts) if 2 * len(texts) > row_count + 1
    }
    per_record_indices = {
        index
        for index in high_cardinality_indices
        if len(distinct_texts[index]) == row_count > 2
        or aggregates.parse_number(sheet.columns[index][0]) is not None
    }
    for index in sorted(candidates, key=lambda index: (index not in count_like_indices, -index)):
        other_indices = [i for i in range(len(keys)) if i != index]
        label_indices = [
            i
            for i in other_indices
            if keys[i]
            and not (i in candidates and i in high_cardinality_indices | count_like_indices)
        ] or other_indices[:1]
        if not label_indices:
            continue
        has_count_like_heading = index in count_like_indices
        if (
            len(label_indices) > 1
            and not has_count_like_heading
            and per_record_indices.intersection(label_indices)
        ):
            continue
        is_dense = math.prod(len(distinct_texts[i]) for i in label_indices) <= 2 * row_count
        if not (is_dense or has_count_like_heading or len(candidates) == 1):
            continue
        combinations = set(zip(*(sheet.columns[i] for i in label_indices), strict=True))
        has_unique_rows = len(combinations) == row_count > 1
        is_table = (
            has_count_like_heading
            or len(label_indices) > 1
            or _is_queried_list(sheet, label_indices[0], plan)
        )
        if has_unique_rows and is_table and (is_dense or has_count_like_heading):
            raise InputError(
                f"{sheet.header[index]} has two readings: each row's weight, or a variable",
                "Name the column count if it holds weights. "
                f"If it is a variable, declare it: var {_quote_name(sheet.header[index])}.",
                sheet.get_location(column_index=index),
                readings=("each row's weight", "a variable"),
            )
        if has_count_like_heading or has_unique_rows:
            yield create_message("data.possible_weights", name=sheet.header[index])
            return


def check_probability_sum(
    sheet: Sheet, weights: Sequence[int | Fraction], texts: Sequence[str]
) -> Iterator[Message]:
    """Raise `InputError` if `weights`, parsed from `texts`, are probabilities with a sum ≠ 1."""
    total = Fraction(sum(weights))
    if total == 1 or max(weights) > 1 or all(weight.denominator == 1 for weight in weights):
        return
    errors = list(map(aggregates.get_rounding_error, texts))
    # With one decimal place, rounding would explain almost any mistake.
    tolerance = len(weights) * min((error for error in errors if error), default=0)
    formatted_total = str(total) if "/" in "".join(texts) else cells.format_number(total)
    if abs(total - 1) > tolerance or tolerance >= Fraction(len(weights), 20):
        raise InputError(
            f"these probabilities sum to {formatted_total}, not 1",
            "Correct the one that is wrong. If they are relative weights, scale them to integers.",
            sheet.get_location(),
        )
    yield create_message("data.rescaled", total=formatted_total)


def _has_weight_values(texts: set[str], has_count_like_heading: bool) -> bool:
    """Return whether `texts` are all non-negative numbers, and not an indicator's 0 and 1."""
    values = {}
    for text in texts:
        if not cells.is_blank(text) and cells.get_key(text) not in cells.MISSING_VALUE_MARKERS:
            if (value := aggregates.parse_number(text)) is None or value < 0:
                return False
            values[text] = value
    return bool(values) and (has_count_like_heading or not set(values.values()) <= {0, 1})


def _is_row_index(column: Sequence[str]) -> bool:
    return all(text.strip() == str(number) for number, text in enumerate(column, 1))


def _is_queried_list(sheet: Sheet, index: int, plan: LearningPlan) -> bool:
    """Return whether the problem asks about column `index`, and it may list a variable's states."""
    column = sheet.columns[index]
    texts = (sheet.header[index], *column)
    if not any(cells.get_key(text) in plan.mentioned_keys for text in texts):
        return False
    numbers = [number for text in column if (number := aggregates.parse_number(text)) is not None]
    directions = {first < second for first, second in pairwise(numbers)}
    return len(directions) < 2  # a table lists numeric states in order


def _quote_name(heading: str) -> str:
    return heading if heading.isidentifier() else f'"{heading}"'
