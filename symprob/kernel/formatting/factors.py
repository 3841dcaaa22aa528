"""Formatting of a factor's table: rounding of entries and selection of columns."""

from collections.abc import Sequence
from fractions import Fraction

from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.notation.numbers import round_significant
from symprob.core.terms import Number, Value, iter_subterms, to_expr
from symprob.core.terms.conversion import NumberStyle

MAX_CELL_OPERANDS = 12  # per table cell
MAX_EXACT_DENOMINATOR = 10**14  # a fraction with a larger denominator is displayed rounded
MAX_FORMULA_NODES = 40  # symbols, numbers and operators
ROUNDED_DIGITS = 6


def is_long_value(value: Value) -> bool:
    if isinstance(value, Fraction):
        return value.denominator > MAX_EXACT_DENOMINATOR
    return sum(1 for _ in iter_subterms(to_expr(value))) > MAX_FORMULA_NODES


def can_display_operands(operands: Sequence[Value]) -> bool:
    """Return whether an entry has 2 to `MAX_CELL_OPERANDS` `operands`, none of them long."""
    return 1 < len(operands) <= MAX_CELL_OPERANDS and not any(map(is_long_value, operands))


def format_entry(value: Value, style: NumberStyle) -> MessageArgument:
    if not isinstance(value, Fraction) or not is_long_value(value):
        return to_expr(value, style)
    rounded_value = round_significant(value, ROUNDED_DIGITS)
    decimal_places = ROUNDED_DIGITS - 1 - rounded_value.adjusted()
    number = Number(Fraction(rounded_value), "decimal", decimal_places)
    return create_message("elimination.about", value=number)


def build_grid(
    header: list[MessageArgument],
    rows: Sequence[Sequence[MessageArgument | None]],
    label_column_count: int,
) -> DisplayTable:
    """Build a grid from `header` and `rows`, omitting each column that contains None."""
    column_indices = [i for i in range(len(header)) if all(row[i] is not None for row in rows)]
    cells = tuple(
        tuple(cell for i in column_indices if (cell := row[i]) is not None) for row in rows
    )
    visible_header = tuple(header[i] for i in column_indices)
    return DisplayTable(visible_header, cells, label_column_count=label_column_count)
