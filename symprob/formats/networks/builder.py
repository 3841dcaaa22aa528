"""The builder that every network reader fills, and that validates the result as a `Problem`."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice, product
from pathlib import PurePath

from msgspec import Struct, field

from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError, SourceLocation, suggest_name
from symprob.core.messages import create_message
from symprob.core.problems import Graph, Network, Problem, WeightTable
from symprob.core.terms import Variable, count_assignments, iter_assignments

PROBABILITY_LITERAL = re.compile(
    r"(?:\+?(?:\d++\.?\d*+|\.\d++)|-0\.?0*+)(?:[eE][-+]?\d{1,9})?", re.ASCII
)
INVERSE_SUM_TOLERANCE = 100_000  # a row sum may be off by 1e-5, as in single precision


def create_unsupported_error(description: str, location: SourceLocation) -> InputError:
    return InputError(
        f"{description}, which symprob cannot represent",
        "Only Bayesian networks of discrete chance nodes with full tables can be read.",
        location,
    )


def create_node_kind_error(name: str, kind: str, location: SourceLocation) -> InputError:
    qualifier = " of an influence diagram" if kind in ("decision", "utility") else ""
    return create_unsupported_error(f"{name} is a {kind} node{qualifier}", location)


def format_row_name(variable: Variable, parents: Sequence[Variable], row_index: int) -> str:
    """Return the name of row `row_index` in the table of `variable`, such as `P(A | B = b)`."""
    assignment = next(islice(iter_assignments(parents), row_index, None))
    conditions = ", ".join(f"{parent.name} = {state}" for parent, state in assignment.items())
    return f"P({variable.name} | {conditions})" if conditions else f"P({variable.name})"


class NetworkBuilder(Struct):
    """An accumulator for the variables and tables of one network file."""

    file_name: str
    allows_unnormalized_rows: bool = False  # if True, a row may have any sum
    title: str = ""
    variables: dict[str, Variable] = field(default_factory=dict)
    locations: dict[Variable, SourceLocation] = field(default_factory=dict)
    tables: dict[Variable, WeightTable] = field(default_factory=dict)
    rescaled_row_count: int = 0  # rows that did not sum to exactly 1

    def declare_variable(
        self, name: str, states: Sequence[str], location: SourceLocation, description: str = ""
    ) -> None:
        if not name:
            raise InputError("this variable has no name", "Give it one.", location)
        if name in self.variables:
            raise InputError(f"{name} is declared twice", "Rename or remove one.", location)
        if not states or not all(states):
            raise InputError(f"the states of {name} have no names", "List them.", location)
        if len(states) > limits.STATES:
            raise LimitError(
                f"{name} has more than the limit of {limits.STATES:,} states",
                "Merge some.",
                location,
            )
        if len(set(states)) < len(states):
            [(duplicate_state, _)] = Counter(states).most_common(1)
            raise InputError(
                f"{name} has the state {duplicate_state} twice", "Rename one.", location
            )
        description = "" if description == name else description
        variable = Variable(name, tuple(states), "discrete", None, description)
        self.variables[name], self.locations[variable] = variable, location

    def resolve_family(
        self, names: Sequence[str], location: SourceLocation
    ) -> tuple[Variable, tuple[Variable, ...]]:
        """Return the variable `names[0]` and its parents `names[1:]`.

        Raise `InputError` for an unknown or repeated name or a second table, and `LimitError` if
        the table would be too large.
        """
        if not names:
            raise InputError(
                "this table names no variable", "Name the one that it is for.", location
            )
        for name in names:
            if name not in self.variables:
                hint = "Declare it, with its states."
                if suggestion := suggest_name(name, self.variables):
                    hint = f"Did you mean {suggestion}?"
                raise InputError(f"there is no variable named {name!r}", hint, location)
        variable, *parents = members = [self.variables[name] for name in names]
        if len(set(members)) < len(members):
            raise InputError(
                f"the table of {variable.name} names a variable twice", "Remove one.", location
            )
        if variable in self.tables:
            raise InputError(f"{variable.name} has two tables", "Remove one.", location)
        if count_assignments(members) > limits.TABLE_CELLS:
            raise LimitError(
                f"the table of {variable.name} has more than the limit of "
                f"{limits.TABLE_CELLS:,} entries",
                "Give it fewer parents or states.",
                location,
            )
        return variable, tuple(parents)

    def add_table(
        self, names: Sequence[str], numbers: Sequence[str], location: SourceLocation
    ) -> None:
        """Add the table of `names[0]`, whose own state varies fastest in `numbers`."""
        variable, parents = self.resolve_family(names, location)
        cell_count = count_assignments((variable, *parents))
        check_number_count(numbers, cell_count, f"the table of {variable.name}", location)
        weights, denominator = _parse_integer_weights(numbers, location)
        state_count = len(variable.states)
        row_sums = map(sum, zip(*[iter(weights)] * state_count, strict=True))
        for row_index, total in enumerate(row_sums):
            if total == denominator:
                continue
            is_close = (
                self.allows_unnormalized_rows
                or abs(total - denominator) * INVERSE_SUM_TOLERANCE <= denominator
            )
            start = row_index * state_count
            if not (is_close or _is_rounded_row(numbers[start : start + state_count])):
                row_name = format_row_name(variable, parents, row_index)
                raise InputError(
                    f"{row_name} sums to {Decimal(total) / denominator:.9g}, not 1",
                    "Correct that row. Rounding to the digits that it has cannot explain this sum.",
                    location,
                )
            self.rescaled_row_count += total > 0
        self.tables[variable] = WeightTable(variable, parents, weights, location)

    def require_symmetric_tables(self, hint: str) -> None:
        """Reject a file from aGrUM if the order in which parents vary changes any table."""
        for variable, table in self.tables.items():
            if _depends_on_parent_order(table):
                raise InputError(
                    f"the parent order in the table of {variable.name} is ambiguous: aGrUM may "
                    "have written it with the first parent varying fastest, and the format "
                    "specifies the last",
                    f"In pyAgrum, save the network as BIF, XMLBIF (.bifxml) or NET. {hint}",
                    table.location,
                )

    def build_problem(self) -> Problem:
        """Return the `Problem`. Raise `InputError` for no variables, a missing table or a cycle."""
        if not self.variables:
            raise InputError(
                "this file declares no variables",
                "Check that it holds a network.",
                SourceLocation(self.file_name),
            )
        for variable, location in self.locations.items():
            if variable not in self.tables:
                raise InputError(
                    f"{variable.name} has no table", "The file may have been cut short.", location
                )
        tables = tuple(self.tables[variable] for variable in self.locations)
        graph = Network.from_tables(tables).graph
        if cycle := graph.find_cycle():
            raise InputError(
                f"the arrows make a cycle: {' -> '.join(node.name for node in cycle)}",
                "Remove or reverse one of them.",
                self.tables[cycle[0]].location,
            )
        connected_parents = {
            v: parents for v, parents in graph.parents.items() if parents or graph.children[v]
        }
        note = create_message(
            "imported.rescaled", file=PurePath(self.file_name).name, rows=self.rescaled_row_count
        )
        return Problem(
            self.variables,
            tables=tables,
            graph=Graph(connected_parents) if connected_parents else None,
            is_network=True,
            title="" if self.title == "unknown" else self.title,  # bnlearn's default title
            notes=(note,) if self.rescaled_row_count else (),
            file=self.file_name,
        )


def check_number_count(
    numbers: Sequence[str], expected_count: int, description: str, location: SourceLocation
) -> None:
    if len(numbers) != expected_count:
        raise InputError(
            f"{description} needs {expected_count:,} numbers, but has {len(numbers):,}",
            "Check the states and the parents, and that decimals are written with a point.",
            location,
        )


def _is_rounded_row(numbers: Sequence[str]) -> bool:
    """Return whether a distribution exists that rounds to `numbers`.

    Each is rounded at its own last digit. Writers drop trailing zeros, so an entry with a single
    significant digit, such as the 0.5 in `0.5, 0.46`, has the precision of the row's longest.
    """
    entries = [Decimal(number) for number in numbers]
    components = [entry.as_tuple() for entry in entries]
    min_exponent = min(int(parts.exponent) for parts in components)
    total = sum(entries)
    max_error = sum(
        Decimal("0.5").scaleb(int(parts.exponent) if len(parts.digits) > 1 else min_exponent)
        for entry, parts in zip(entries, components, strict=True)
        if entry or total < 1  # a zero cannot have been rounded up
    )
    return min_exponent < 0 < total and 1 - max_error < total < 1 + max_error


def _depends_on_parent_order(table: WeightTable) -> bool:
    """Return whether any row differs when the first parent varies fastest, instead of the last."""
    state_count = len(table.variable.states)
    reversed_parents = table.parents[::-1]
    assignments = product(*(parent.states for parent in reversed_parents))
    return any(
        table.get_row(dict(zip(reversed_parents, states, strict=True)))
        != table.weights[index * state_count : (index + 1) * state_count]
        for index, states in enumerate(assignments)
    )


def _parse_integer_weights(
    numbers: Sequence[str], location: SourceLocation
) -> tuple[list[int], int]:
    """Return the numerators of `numbers` over their least common denominator, and that denominator.

    ["0.25", "0.5"] -> ([1, 2], 4)
    """
    ratios = {}
    # Every weight is scaled to the longest number, so a large table has a lower digit limit.
    max_digits = min(limits.DIGITS, limits.FILE_BYTES * 20 // len(numbers))
    for text in dict.fromkeys(numbers):
        if not PROBABILITY_LITERAL.fullmatch(text):
            raise InputError(
                f"{text[:30]!r} in this table is not a probability",
                "Write a decimal such as 0.25 or 2.5e-1, and end each row properly.",
                location,
            )
        if len(text) + abs((number := Decimal(text)).adjusted()) > max_digits:
            raise LimitError(
                f"a number in this table has more than {max_digits:,} digits", "Round it.", location
            )
        ratios[text] = number.as_integer_ratio()
    common_denominator = math.lcm(*{denominator for _, denominator in ratios.values()})
    weights = {
        text: numerator * (common_denominator // denominator)
        for text, (numerator, denominator) in ratios.items()
    }
    return [weights[text] for text in numbers], common_denominator
