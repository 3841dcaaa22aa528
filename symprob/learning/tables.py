"""Learned tables that retain their source counts."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from symprob.core import limits
from symprob.core.diagnostics import LimitError, SourceLocation, Undefined
from symprob.core.problems import JointTable, WeightTable
from symprob.core.terms import Add, Assignment, Div, Expr, Mul, Variable, count_assignments, to_expr
from symprob.learning.records import Count, Records, Tally


def to_decimal_expr(count: Count) -> Expr:
    return to_expr(count, "decimal")


def estimate_probability(
    count: Count, total: Count, smoothing: Fraction, outcome_count: int
) -> Expr | None:
    """Return `count / total` with additive `smoothing`, unreduced so that the counts show.

    Return None if `total` and `smoothing` are both 0.
    """
    if not smoothing:
        return Div(to_decimal_expr(count), to_decimal_expr(total)) if total else None
    pseudocount_total = (
        to_decimal_expr(outcome_count)
        if smoothing == 1
        else Mul((to_decimal_expr(outcome_count), to_decimal_expr(smoothing)))
    )
    return Div(
        Add((to_decimal_expr(count), to_decimal_expr(smoothing))),
        Add((to_decimal_expr(total), pseudocount_total)),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class FrequencyTable(WeightTable):
    is_learned = True

    records: Records
    smoothing: Fraction
    is_feature: bool = False  # of a naive Bayes classifier

    @classmethod
    def from_records(
        cls,
        records: Records,
        variable: Variable,
        parents: tuple[Variable, ...],
        smoothing: Fraction,
        location: SourceLocation | None,
    ) -> FrequencyTable:
        scope = (*parents, variable)
        if (cell_count := count_assignments(scope)) > limits.TABLE_CELLS:
            raise LimitError(
                f"the table of {variable.name} would be over the limit of "
                f"{limits.TABLE_CELLS:,} entries",
                "Give it fewer parents, or group their states.",
                location,
            )
        tally = records.get_tally(scope)
        scale = math.lcm(smoothing.denominator, *(c.denominator for c in tally.counts.values()))
        weights = [int(smoothing * scale)] * cell_count
        state_indices = [{state: index for index, state in enumerate(v.states)} for v in scope]
        for states, count in tally.counts.items():
            index = 0
            for index_by_state, state in zip(state_indices, states, strict=True):
                index = index * len(index_by_state) + index_by_state[state]
            weights[index] += int(count * scale)
        return cls(variable, parents, weights, location, records=records, smoothing=smoothing)

    @property
    def tally(self) -> Tally:
        return self.records.get_tally((*self.parents, self.variable))

    def get_row_counts(self, assignment: Assignment) -> list[Count]:
        """Return the count of each state, given the parents' states in `assignment`."""
        parent_states = [assignment[parent] for parent in self.parents]
        return [self.tally.counts.get((*parent_states, state), 0) for state in self.variable.states]

    def get_entry(self, assignment: Assignment) -> Expr | None:
        row = self.get_row_counts(assignment)
        count = row[self.variable.states.index(assignment[self.variable])]
        return estimate_probability(count, sum(row), self.smoothing, len(row))


@dataclass(frozen=True, eq=False)
class UniformPriorTable(WeightTable):
    """A uniform distribution over the classes, independent of the records."""

    def get_entry(self, assignment: Assignment) -> Expr:
        return to_expr(Fraction(1, len(self.weights)))


class EmpiricalTable(JointTable):
    """The empirical joint distribution. It may be very large, so use `compute_marginal`."""

    is_learned = True
    records: Records

    def __init__(self, records: Records, location: SourceLocation | None) -> None:
        vars(self).update(records=records, variables=tuple(records.columns), location=location)

    def select_columns(self, variables: Collection[Variable]) -> tuple[Variable, ...]:
        """Return the `variables` that are columns, in the sheet's order."""
        return tuple(head for head in self.heads if head in variables)

    def compute_marginal(self, variables: tuple[Variable, ...]) -> JointTable:
        """Return the joint table of `variables`, from the records that have all of them."""
        counts = self.records.get_tally(variables).counts
        if not counts:
            names = ", ".join(variable.name for variable in variables)
            raise Undefined(f"no record has a value for all of {names}", "Fill in some cells.")
        cells = {states: to_decimal_expr(count) for states, count in counts.items()}
        return JointTable(variables, cells, to_decimal_expr(sum(counts.values())), self.location)

    @cached_property
    def cells(self) -> Mapping[tuple[str, ...], Expr]:
        return self.compute_marginal(self.variables).cells

    @cached_property
    def total(self) -> Expr:
        return to_decimal_expr(sum(self.records.get_tally(self.variables).counts.values()))
