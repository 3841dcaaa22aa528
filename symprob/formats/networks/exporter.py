"""Conversion of a network to format-independent names and numbers, with a record of the changes."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Context, Decimal
from fractions import Fraction

from msgspec import Struct, field

from symprob.algebra.values import format_integer
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.problems import ConditionalTable, Network, WeightTable
from symprob.core.terms import Assignment, Expr, Is, Prob, Value, Variable
from symprob.core.terms.conversion import count_decimal_places
from symprob.formats.networks.builder import format_row_name

SIGNIFICANT_DIGITS = 16  # of a rounded value: the precision of other tools' floats
MAX_LISTED_RENAMES = 5

type ValueEvaluator = Callable[[Expr], Value]
"""A function that evaluates a parameter, or a probability that no table states."""


class ExportedNode(Struct, frozen=True, eq=False):
    variable: Variable
    name: str
    states: tuple[str, ...]
    parents: tuple[ExportedNode, ...]
    rows: list[list[Value]]  # the first parent varying slowest


class NetworkExporter(Struct):
    network: Network
    evaluator: ValueEvaluator = terms.evaluate_expr
    renames: dict[str, None] = field(default_factory=dict)
    rounded_count: int = 0
    undefined_row_count: int = 0  # rows whose condition has probability 0

    def build_nodes(
        self, invalid_name_pattern: str, invalid_state_pattern: str
    ) -> list[ExportedNode]:
        """Return the nodes in topological order, with invalid-pattern matches replaced by `_`."""
        graph = self.network.graph
        variables = graph.sort_topologically(graph.parents)
        original_names = [variable.name for variable in variables]
        names = self._sanitize_names(original_names, invalid_name_pattern)
        nodes: dict[Variable, ExportedNode] = {}
        for variable, name in zip(variables, names, strict=True):
            if not variable.states:
                raise InputError(
                    f"{variable.name} has no list of states, so it has no table to write",
                    "Only networks of discrete variables can be converted.",
                )
            states = self._sanitize_names(variable.states, invalid_state_pattern)
            parents = tuple(nodes[parent] for parent in graph.parents[variable])
            rows = list(self._iter_rows(variable))
            nodes[variable] = ExportedNode(variable, name, states, parents, rows)
        return list(nodes.values())

    def format_decimal(self, value: Value) -> str:
        """Return `value` as a decimal, rounded to `SIGNIFICANT_DIGITS` unless it terminates."""
        if isinstance(value, Fraction) and count_decimal_places(value) is not None:
            return format_exact_fraction(value)
        self.rounded_count += 1
        if not isinstance(value, Fraction):
            return format(Decimal(str(value.evalf(SIGNIFICANT_DIGITS))), "f")
        return format(Context(SIGNIFICANT_DIGITS).divide(value.numerator, value.denominator), "f")

    def describe_changes(self) -> list[str]:
        notes = []
        if self.rounded_count:
            notes.append(
                f"Values with no exact decimal were rounded to {SIGNIFICANT_DIGITS} significant "
                f"digits ({self.rounded_count:,} in all)."
            )
        if self.renames:
            renames = ", ".join(list(self.renames)[:MAX_LISTED_RENAMES])
            omitted_count = len(self.renames) - MAX_LISTED_RENAMES
            suffix = f" and {omitted_count:,} more." if omitted_count > 0 else "."
            notes.append(f"Names that the format cannot hold were changed: {renames}{suffix}")
        if self.undefined_row_count:
            notes.append(
                "Rows whose condition cannot happen were written as uniform "
                f"({self.undefined_row_count:,} in all)."
            )
        return notes

    def _sanitize_names(self, names: Iterable[str], invalid_pattern: str) -> tuple[str, ...]:
        """Replace `invalid_pattern` in `names` with `_`, appending `_` until each is unique."""
        sanitized_names = {name: re.sub(invalid_pattern, "_", name) for name in names}
        used_names = {name for name, sanitized in sanitized_names.items() if name == sanitized}
        for name, sanitized in sanitized_names.items():
            if name != sanitized:
                while sanitized in used_names:
                    sanitized += "_"
                used_names.add(sanitized)
                sanitized_names[name] = sanitized
                self.renames[f"{name!r} to {sanitized}"] = None
        return tuple(sanitized_names.values())

    def _iter_rows(self, variable: Variable) -> Iterator[list[Value]]:
        table, parents = self.network.tables[variable], self.network.graph.parents[variable]
        for row_index, assignment in enumerate(terms.iter_assignments(parents)):
            if isinstance(table, WeightTable):
                weights = table.get_row(assignment)
                if total := sum(weights):
                    yield [Fraction(weight, total) for weight in weights]
                    continue
            row = self._evaluate_row(variable, assignment)
            if any(not isinstance(value, Fraction) and value.free_symbols for value in row):
                raise InputError(
                    f"{format_row_name(variable, parents, row_index)} is not a list of numbers",
                    "Give each parameter a value: only numbers can be converted.",
                    table.location,
                )
            yield row

    def _evaluate_row(self, variable: Variable, assignment: Assignment) -> list[Value]:
        table, row = self.network.tables[variable], []
        for state in variable.states:
            cell = {**assignment, variable: state}
            entry = table.get_entry(cell) if isinstance(table, ConditionalTable) else None
            term = entry or Prob(Is(variable, state), terms.to_event(assignment))
            try:
                row.append(terms.evaluate_expr(term, self.evaluator))
            except Undefined:
                self.undefined_row_count += 1
                return [Fraction(1, len(variable.states))] * len(variable.states)
        return row


def format_exact_fraction(value: Fraction) -> str:
    """Return `value` as a decimal if it terminates, else as a fraction: 0.25, 1/3."""
    decimal_count = count_decimal_places(value)
    if decimal_count is None:
        return f"{format_integer(value.numerator)}/{format_integer(value.denominator)}"
    scaled_value = value.numerator * 10**decimal_count // value.denominator
    digits = format_integer(scaled_value).zfill(decimal_count + 1)
    return f"{digits[:-decimal_count]}.{digits[-decimal_count:]}" if decimal_count else digits
