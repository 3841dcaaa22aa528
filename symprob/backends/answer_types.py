"""The result types of queries."""

from collections.abc import Mapping

from msgspec import Struct

from symprob.core.diagnostics import Error, InputError
from symprob.core.terms import Assignment, Expr, Value, Variable


class Undetermined(Error):
    """The facts allow more than one value."""

    bounds: tuple[Value, Value] | None = None


class MissingEntryError(InputError):
    """A table of a network lacks an entry that a query needs."""


class UnsupportedError(InputError):
    """A query that is well formed, but that no backend can evaluate."""


class ValueTable(Struct, frozen=True):
    """A table of values, with the conditions varying slowest. An undefined cell is None."""

    variables: tuple[Variable, ...]
    cells: tuple[tuple[Assignment, Value | None], ...]


class VariableSet(Struct, frozen=True):
    variables: tuple[Variable, ...]


class Maximisers(Struct, frozen=True):
    """The most probable assignments. There are several in a tie."""

    assignments: tuple[Assignment, ...]


class NetworkStructure(Struct, frozen=True):
    """The parents of each variable of a network."""

    parents: Mapping[Variable, tuple[Variable, ...]]


type Answer = Value | bool | Expr | ValueTable | VariableSet | Maximisers | NetworkStructure
"""An `Expr` is a formula in probabilities."""
