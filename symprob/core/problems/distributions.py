"""The table of a variable that has a named distribution, and the checks of its arguments."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from symprob.core import limits, terms
from symprob.core.diagnostics import InputError, LimitError, SourceLocation
from symprob.core.messages import Message, create_message
from symprob.core.problems.families import ArgumentRange, Family, Formulas
from symprob.core.problems.tables import ConditionalTable, ExplicitTable, Row
from symprob.core.terms import INFINITY, Assignment, Expr, IntegerRange, Relation, Variable


class Distribution(Struct, frozen=True):
    """A family with its arguments, which may use parameters and other variables."""

    family: Family
    arguments: tuple[Expr, ...]
    options: tuple[str, ...] = ()

    @property
    def title(self) -> Message:
        return create_message(f"distribution.{self.family.name}")

    def build_formulas(self, values: Mapping[Variable, Expr] = frozendict()) -> Formulas:
        """Return the formulas where the variables in the arguments have `values`."""
        replacements = {terms.ValueOf(variable): value for variable, value in values.items()}
        arguments = (terms.substitute_terms(a, replacements) for a in self.arguments)
        return self.family.define(*arguments, **dict.fromkeys(self.options, True))

    def fix_states(self, assignment: Assignment) -> Distribution:
        """Return the distribution where the variables with listed states have `assignment`."""
        arguments = (terms.fix_states(argument, assignment) for argument in self.arguments)
        return replace(self, arguments=tuple(arguments))


@dataclass(frozen=True, eq=False)
class DistributionTable(ConditionalTable):
    """P(variable | parents) as a formula. Only a symbolic variable's table has parents."""

    distribution: Distribution
    location: SourceLocation | None = None

    @cached_property
    def formulas(self) -> Formulas:
        return self.distribution.build_formulas()

    def get_entry(self, assignment: Assignment) -> Expr:
        return self.formulas.build_mass(terms.to_expr(int(assignment[self.variable])))


def create_distribution_table(
    variable: Variable,
    parents: tuple[Variable, ...],
    distribution: Distribution,
    location: SourceLocation | None = None,
) -> ConditionalTable:
    """Return the table of `variable` | `parents` ~ `distribution`, and give its head a domain.

    The head has listed states if they are finitely many numbers, and is symbolic otherwise.
    """
    finite_parents = [parent for parent in parents if not parent.is_symbolic]
    rows: dict[tuple[str, ...], Formulas] = {}
    for assignment in terms.iter_assignments(finite_parents):
        rows[tuple(assignment.values())] = _validate_arguments(distribution.fix_states(assignment))
    bounds = [bound for row in rows.values() for bound in (row.support.low, row.support.high)]
    if len(finite_parents) < len(parents) or not all(isinstance(b, terms.Number) for b in bounds):
        domain = _get_enclosing_range(distribution.build_formulas().support)
        return DistributionTable(replace(variable, domain=domain), parents, distribution, location)
    supports = {states: _list_support(variable, row, len(rows)) for states, row in rows.items()}
    values = sorted({value for support in supports.values() for value in support})
    variable = replace(variable, domain=tuple(map(str, values)))
    if not parents:
        return DistributionTable(variable, (), distribution, location)
    table_rows = []
    for states, row in rows.items():
        masses = (
            row.build_mass(terms.to_expr(k)) if k in supports[states] else terms.ZERO
            for k in values
        )
        table_rows.append(Row(states, tuple(masses), location))
    return ExplicitTable(variable, parents, tuple(table_rows), location)


def iter_range_conditions(argument_range: ArgumentRange) -> Iterator[Relation]:
    argument, low, high = argument_range.argument, argument_range.low, argument_range.high
    if low is not None:
        yield Relation((argument, low), (">" if argument_range.excludes_low else "≥",))
    if high is not None:
        yield Relation((argument, high), ("≤",))


def _validate_arguments(distribution: Distribution) -> Formulas:
    """Return the formulas of `distribution`. Raise `InputError` for a number out of range."""
    for argument_range in distribution.build_formulas().argument_ranges:
        argument, description = argument_range.argument, argument_range.description
        is_integer = not terms.is_constant(argument) or _to_integer(argument) is not None
        if argument_range.is_integer and not is_integer:
            raise InputError(f"{description} must be a whole number", "Check the arguments.")
        for condition in iter_range_conditions(argument_range):
            if terms.is_constant(condition) and not terms.evaluate_event(condition, {}):
                raise _create_range_error(argument_range, condition)
    ranges = distribution.build_formulas().argument_ranges
    counts = {r.argument: _to_integer(r.argument) for r in ranges if r.is_integer}
    arguments = (counts.get(argument) or argument for argument in distribution.arguments)
    return replace(distribution, arguments=tuple(arguments)).build_formulas()


def _to_integer(term: Expr) -> Expr | None:
    value = terms.evaluate_expr(term) if terms.is_constant(term) else None
    return terms.to_expr(value) if isinstance(value, Fraction) and value.is_integer() else None


def _create_range_error(argument_range: ArgumentRange, condition: Relation) -> InputError:
    description, [operator] = argument_range.description, condition.operators
    if not argument_range.is_integer and argument_range.high == terms.ONE and operator != ">":
        return InputError(f"{description} must lie between 0 and 1", "Write 30% or 0.3, not 30.")
    comparison = {"≥": "at least", ">": "above", "≤": "at most"}[operator]
    bound = terms.evaluate_expr(condition.terms[1])
    return InputError(
        f"{description} must be {comparison} {bound}", "Check the order of the arguments."
    )


def _get_enclosing_range(support: IntegerRange) -> IntegerRange:
    """Return a range that includes `support` at every value of the variables in its bounds."""
    low = terms.Neg(INFINITY) if terms.get_variables(support.low) else support.low
    return IntegerRange(low, INFINITY if terms.get_variables(support.high) else support.high)


def _list_support(variable: Variable, formulas: Formulas, row_count: int) -> Sequence[int]:
    values = terms.list_integers(formulas.support)
    if values is None or len(values) * row_count > limits.STATES:
        raise LimitError(
            f"{variable.name} would have more than the limit of {limits.STATES:,} states",
            "Use a smaller range.",
        )
    return values
