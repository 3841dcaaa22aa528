"""Compilation of a network's tables to factors, each on first use."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from symprob.backends.elimination import pruning
from symprob.backends.elimination.factors import (
    Domains,
    Factor,
    allocate_variable,
    scale_to_integers,
)
from symprob.backends.elimination.missing_entries import get_entry_symbol
from symprob.core.problems import ExplicitTable, JointTable, Network, NoisyOr, Table, WeightTable
from symprob.core.terms import Assignment, Value, evaluate_expr, iter_assignments, normalize_value
lazy from symprob.backends.elimination.cached_plan import CachedEliminationPlan
lazy from symprob.backends.elimination.dense import remove_impossible_states

MAX_SMALL_NETWORK_WEIGHTS = 1_000  # up to this, inference is faster than importing numpy


class JointEntries(NamedTuple):
    """The cells of a joint table, with their entries in the representation of a factor."""

    cells: list[tuple[str, ...]]
    entries: list[Any]
    scale: int
    is_rational: bool


class CompiledNetwork:
    """A network whose variables have the one-character names that factors use."""

    def __init__(self, network: Network) -> None:
        self.sizes: dict[str, int] = {}
        self.names = {v.name: allocate_variable(self.sizes, len(v.states)) for v in network.tables}
        self.tables = dict(zip(self.sizes, network.tables.values(), strict=True))
        self.states: dict[str, Sequence[str]] = {
            self.names[variable.name]: variable.states for variable in network.tables
        }
        self.parents = {
            variable: "".join([self.names[parent.name] for parent in table.parents])
            for variable, table in self.tables.items()
        }
        self.factors: dict[str, list[Factor]] = {}  # cache of query-independent factors
        self.has_records = any(
            isinstance(t, JointTable) and t.is_learned for t in self.tables.values()
        )
        self._joint_entries: dict[JointTable, JointEntries] = {}
        self.cached_plan: CachedEliminationPlan | None = None
        has_only_weights = all(isinstance(table, WeightTable) for table in self.tables.values())
        if has_only_weights and self.is_large and (factors := self._compile_all_tables(network)):
            self.cached_plan = CachedEliminationPlan.from_tables(factors, self.sizes)

    @cached_property
    def is_large(self) -> bool:
        """Whether to import numpy: for an imported network, or many learned weights."""
        tables = [table for table in self.tables.values() if isinstance(table, WeightTable)]
        weight_count = sum(len(table.weights) for table in tables)
        return weight_count > MAX_SMALL_NETWORK_WEIGHTS or WeightTable in map(type, tables)

    def _compile_all_tables(self, network: Network) -> list[Factor]:
        """Return all tables in topological order, without their impossible states.

        Return [] if an entry is not rational.
        """
        table_factors = {variable: self.compile_table(variable)[0] for variable in self.tables}
        if not all(factor.is_rational for factor in table_factors.values()):
            return []
        domains: Domains = {}
        order = [self.names[v.name] for v in network.graph.sort_topologically(network.tables)]
        for variable in order:
            factor = remove_impossible_states(table_factors[variable], domains)
            self.factors[variable], self.parents[variable] = [factor], factor.scope[:-1]
            pruning.compute_support(factor)
        for variable, kept_states in domains.items():
            self.states[variable] = [self.states[variable][state] for state in kept_states]
            self.sizes[variable] = len(kept_states)
        return [self.factors[variable][0] for variable in order]

    def compile_table(self, variable: str) -> list[Factor]:
        table, scope = self.tables[variable], self.parents[variable] + variable
        if isinstance(table, NoisyOr):
            factors = self._compile_noisy_or(table, scope)
        elif isinstance(table, ExplicitTable) and table.wildcard_rows and _is_complete(table):
            factors = self._compile_wildcard_table(table, scope)
        elif isinstance(table, WeightTable) and (weights := _to_common_denominator(table)):
            factors = [Factor(scope, self._get_shape(scope), *weights)]
        else:
            values = [
                value
                for given in iter_assignments(table.parents)
                for value in _evaluate_row(table, given)
            ]
            factors = [self._build_factor(scope, values)]
        self.factors[variable] = factors
        return factors

    def build_likelihood_factor(self, feature: str, observation: str) -> Factor:
        """Return the likelihood of `observation` for each state of the parents of `feature`."""
        table = self.tables[feature]
        values = []
        for given in iter_assignments(table.parents):
            entry = table.get_entry(assignment := {**given, table.heads[0]: observation})
            values.append(
                get_entry_symbol(table.get_entry_term(assignment))
                if entry is None
                else evaluate_expr(entry)
            )
        return self._build_factor(self.parents[feature], values)

    def get_joint_entries(self, table: JointTable) -> JointEntries:
        if table not in self._joint_entries:
            if table.total is None:
                cells = [tuple(assignment.values()) for assignment in iter_assignments(table.heads)]
                values = _evaluate_row(table, {})
            else:
                cells, total = list(table.cells), evaluate_expr(table.total)
                frequencies = {
                    count: normalize_value(evaluate_expr(count) / total)
                    for count in {*table.cells.values()}
                }
                values = [frequencies[count] for count in table.cells.values()]
            self._joint_entries[table] = JointEntries(cells, *scale_to_integers(values))
        return self._joint_entries[table]

    def _compile_noisy_or(self, table: NoisyOr, scope: str) -> list[Factor]:
        """Return `table` as a chain of partial ORs, with one factor for each cause."""
        causes, effect = scope[:-1], scope[-1]
        chain = [*(allocate_variable(self.sizes, 2) for _ in causes), effect]
        one, zero = Fraction(1), Fraction(0)
        leak = zero if table.leak is None else evaluate_expr(table.leak)
        factors = [self._build_factor(chain[0], [leak, 1 - leak])]
        for index, probability in enumerate(map(evaluate_expr, table.probabilities)):
            step_scope = chain[index] + causes[index] + chain[index + 1]
            values = [one, zero, one, zero, probability, 1 - probability, zero, one]
            factors.append(self._build_factor(step_scope, values))
        return factors

    def _compile_wildcard_table(self, table: ExplicitTable, scope: str) -> list[Factor]:
        """Return factors for `table` with an auxiliary row variable, so no `*` is expanded."""
        row_variable = allocate_variable(self.sizes, len(table.rows))
        states = range(len(table.variable.states))
        entries = (row.get_entry(state) for row in table.rows for state in states)
        values = [evaluate_expr(entry) for entry in entries if entry]
        factors = [self._build_factor(row_variable + scope[-1], values)]
        for index, parent in enumerate(table.parents):
            matches = [row.states[index] in (None, s) for row in table.rows for s in parent.states]
            indicators = list(map(Fraction, matches))
            factors.append(self._build_factor(row_variable + scope[index], indicators))
        return factors

    def _get_shape(self, scope: str) -> tuple[int, ...]:
        return tuple([self.sizes[variable] for variable in scope])

    def _build_factor(self, scope: str, values: Sequence[Value]) -> Factor:
        return Factor(scope, self._get_shape(scope), *scale_to_integers(values))


_COMPILED_NETWORKS: WeakKeyDictionary[Network, CompiledNetwork] = WeakKeyDictionary()


def compile_network(network: Network) -> CompiledNetwork:
    if (compiled_network := _COMPILED_NETWORKS.get(network)) is None:
        compiled_network = _COMPILED_NETWORKS[network] = CompiledNetwork(network)
    return compiled_network


def _to_common_denominator(table: WeightTable) -> tuple[Sequence[int], int] | None:
    """Return the smallest weights that give all rows of `table` the same sum, and that sum.

    Return None if a row sums to 0.
    """
    rows = list(zip(*[iter(table.weights)] * len(table.variable.states), strict=True))
    if 0 in (sums := list(map(sum, rows))):
        return None
    total = math.lcm(*{row_sum // math.gcd(*row) for row, row_sum in zip(rows, sums, strict=True)})
    if set(sums) == {total}:
        return table.weights, total
    weights = [w * total // row_sum for row, row_sum in zip(rows, sums, strict=True) for w in row]
    return weights, total


def _is_complete(table: ExplicitTable) -> bool:
    sizes = [len(parent.states) for parent in table.parents]
    covered_rows = sum(
        math.prod(size for size, state in zip(sizes, row.states, strict=True) if state is None)
        for row in table.rows
        if row.entries.count(None) < 2
    )
    return covered_rows == math.prod(sizes)


def _evaluate_row(table: Table, given: Assignment) -> list[Value]:
    """Return the row of `table` for `given`. The last missing entry is 1 minus the others."""
    cells = [{**given, **heads} for heads in iter_assignments(table.heads)]
    entries = [table.get_entry(assignment) for assignment in cells]
    row: list[Value] = [Fraction(0) if entry is None else evaluate_expr(entry) for entry in entries]
    missing_indices = [index for index, entry in enumerate(entries) if entry is None]
    for index in missing_indices[:-1]:
        row[index] = get_entry_symbol(table.get_entry_term(cells[index]))
    if missing_indices:
        row[missing_indices[-1]] = normalize_value(1 - sum(row))
    return row
