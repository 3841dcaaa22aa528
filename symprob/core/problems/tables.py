"""Probability tables: P(variable | parents), or a joint distribution."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import ClassVar

from msgspec import Struct

from symprob.core import terms
from symprob.core.diagnostics import SourceLocation
from symprob.core.terms import ONE, TRUE, ZERO, Assignment, Div, Expr, Prob, Variable


class Table(ABC):
    """P(heads | parents). Only a joint table has more than one head."""

    parents: tuple[Variable, ...]
    location: SourceLocation | None
    is_learned: ClassVar[bool] = False  # from records; a derivation then shows the counts

    @property
    @abstractmethod
    def heads(self) -> tuple[Variable, ...]: ...

    @abstractmethod
    def get_entry(self, assignment: Assignment) -> Expr | None:
        """Return the entry for the heads' and parents' states in `assignment`, unsimplified.

        Return None if the problem does not specify it.
        """

    def is_positive(self) -> bool:
        """Return True only if no entry is 0. False is always a safe result."""
        return False

    def get_entry_term(self, assignment: Assignment) -> Prob:
        """Return the `Prob` term whose value is `get_entry(assignment)`."""
        heads, parents = (
            {v: assignment[v] for v in variables} for variables in (self.heads, self.parents)
        )
        return Prob(terms.to_event(heads), terms.to_event(parents))

    def iter_entries(self) -> Iterator[tuple[Prob, Expr | None]]:
        """Yield each term and entry, the first parent varying slowest and the last head fastest."""
        for assignment in terms.iter_assignments(self.parents + self.heads):
            yield self.get_entry_term(assignment), self.get_entry(assignment)


@dataclass(frozen=True, eq=False)
class ConditionalTable(Table):
    """A conditional probability table for one variable."""

    variable: Variable
    parents: tuple[Variable, ...]

    @property
    def heads(self) -> tuple[Variable, ...]:
        return (self.variable,)


class Row(Struct, frozen=True):
    states: tuple[str | None, ...]  # of the parents; None is `*`
    entries: tuple[Expr | None, ...]  # for each state of the variable; None is not stated
    location: SourceLocation | None = None

    def get_entry(self, index: int) -> Expr | None:
        """Return entry `index`. If it is the only one omitted, return 1 minus the others."""
        if self.entries[index] is not None:
            return self.entries[index]
        stated_entries = [entry for entry in self.entries if entry is not None]
        if len(stated_entries) != len(self.entries) - 1:
            return None
        return terms.create_subtraction(ONE, *stated_entries)


@dataclass(frozen=True, eq=False)
class ExplicitTable(ConditionalTable):
    """A table with explicit rows, which do not overlap and may be incomplete."""

    rows: tuple[Row, ...] = ()
    location: SourceLocation | None = None

    @cached_property
    def _rows_by_states(self) -> dict[tuple[str | None, ...], Row]:
        return {row.states: row for row in self.rows if None not in row.states}

    @cached_property
    def wildcard_rows(self) -> tuple[Row, ...]:
        return tuple(row for row in self.rows if None in row.states)

    def is_positive(self) -> bool:
        entries = (row.get_entry(i) for row in self.rows for i in range(len(row.entries)))
        return all(entry is None or terms.evaluate_expr(entry) != 0 for entry in entries)

    def find_row(self, assignment: Assignment) -> Row | None:
        """Return the row that matches `assignment`, which may omit its `*` parents, or None."""
        states = tuple(assignment.get(parent) for parent in self.parents)
        for row in self.wildcard_rows:
            state_pairs = zip(row.states, states, strict=True)
            if all(row_state in (None, state) for row_state, state in state_pairs):
                return row
        return self._rows_by_states.get(states)

    def get_entry(self, assignment: Assignment) -> Expr | None:
        row = self.find_row(assignment)
        return row.get_entry(self.variable.states.index(assignment[self.variable])) if row else None


@dataclass(frozen=True, eq=False)
class WeightTable(ConditionalTable):
    """A complete table of integer weights. An entry is a weight divided by its row's sum.

    `weights` is flat: the first parent varies slowest and the variable fastest. A row that sums
    to 0 is unknown.
    """

    weights: Sequence[int]
    location: SourceLocation | None = None

    def is_positive(self) -> bool:
        return 0 not in self.weights

    def get_row(self, assignment: Assignment) -> Sequence[int]:
        row_index = 0
        for parent in self.parents:
            row_index = row_index * len(parent.states) + parent.states.index(assignment[parent])
        state_count = len(self.variable.states)
        return self.weights[row_index * state_count : (row_index + 1) * state_count]

    def get_entry(self, assignment: Assignment) -> Expr | None:
        row = self.get_row(assignment)
        weight = row[self.variable.states.index(assignment[self.variable])]
        return terms.to_expr(Fraction(weight, sum(row)), "decimal") if any(row) else None


@dataclass(frozen=True, eq=False)
class NoisyOr(ConditionalTable):
    """An event that each true parent causes independently, with its own probability."""

    probabilities: tuple[Expr, ...]
    leak: Expr | None = None
    location: SourceLocation | None = None

    def get_entry(self, assignment: Assignment) -> Expr:
        causes = zip(self.parents, self.probabilities, strict=True)
        active_probabilities = [
            probability for cause, probability in causes if assignment[cause] == TRUE
        ]
        active_probabilities += [] if self.leak is None else [self.leak]
        if not active_probabilities:
            return ZERO if assignment[self.variable] == TRUE else ONE
        failure_probability = terms.create_product(
            terms.create_subtraction(ONE, probability) for probability in active_probabilities
        )
        if assignment[self.variable] == TRUE:
            return terms.create_subtraction(ONE, failure_probability)
        return failure_probability


@dataclass(frozen=True, eq=False)
class JointTable(Table):
    """A joint distribution with explicit cells.

    With `total`, the cells are counts or weights, and an omitted cell is 0. Otherwise they are
    probabilities, and an omitted cell is unknown unless it is the only one omitted.
    """

    variables: tuple[Variable, ...]
    cells: Mapping[tuple[str, ...], Expr]
    total: Expr | None = None
    location: SourceLocation | None = None
    parents: tuple[Variable, ...] = ()

    @property
    def heads(self) -> tuple[Variable, ...]:
        return self.variables

    def get_entry(self, assignment: Assignment) -> Expr | None:
        cell = self.cells.get(tuple(assignment[variable] for variable in self.variables))
        if self.total is not None:
            return ZERO if cell is None else Div(cell, self.total)
        if cell is None and len(self.cells) + 1 == terms.count_assignments(self.heads):
            return terms.create_subtraction(ONE, *self.cells.values())
        return cell
