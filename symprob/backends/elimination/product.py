"""A query as a product of factors for the relevant tables, the evidence and the events."""

import math
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Any

from symprob.backends.elimination import joint_tables, pruning, sparse, summation
from symprob.backends.elimination.circuits import Circuit, Wire
from symprob.backends.elimination.factors import Cells, Domains, Factor, allocate_variable
from symprob.backends.elimination.planning import Plan
from symprob.backends.elimination.tables import compile_network
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.problems import JointTable, Network
from symprob.core.terms import Event, Is, Value, Variable, VariableRef
lazy from symprob.backends.elimination.polynomials import PolynomialArithmetic
lazy from symprob.backends.observed_columns import restrict_to_required_columns

UNIT_FACTOR, ZERO_FACTOR = Factor("", (), [1]), Factor("", (), {})


class FactorProduct:
    def __init__(self, network: Network, query_variables: Sequence[Variable], given: Event) -> None:
        """Collect the factors for `query_variables`, which are nodes of `network`, and `given`."""
        if (compiled_network := compile_network(network)).has_records:
            query_terms = [*map(VariableRef, query_variables), given]
            compiled_network = compile_network(restrict_to_required_columns(network, query_terms))
        self.compiled_network = compiled_network
        self.factors: list[Factor] = []
        self.domains: Domains = {}
        self.polynomials: PolynomialArithmetic | None = None
        self._head_wires: dict[str, Wire] = {}
        self._evidence: dict[str, str] = {}
        names = compiled_network.names
        required_names = [names[variable.name] for variable in query_variables]
        conditions = []
        for part in terms.get_conjuncts(given):
            if type(part) is Is and part.variable.definition is None:
                self._add_evidence(part.variable, part.state)
            else:
                conditions.append(part)
                required_names += [names[v.name] for v in terms.get_base_variables(part)]
        joint_heads = self._collect_factors([*required_names, *self._evidence])
        self.sizes = compiled_network.sizes.copy()
        self.circuit = Circuit(self._get_input_wire, self.sizes)
        for table, heads in joint_heads.items():
            self._add_joint_table(table, heads)
        self.partial_conditions: list[Wire] = []  # conditions that are undefined in some states
        for condition in conditions:
            self._add_condition(self.circuit.compile_event(condition))

    def compute_weights(
        self, wires: Sequence[Wire], *, relative: bool = False
    ) -> dict[tuple[Any, ...], Any]:
        """Return the weight of each tuple of values of `wires`, jointly with the evidence.

        A weight is a probability times `scale`, or times an unspecified constant if `relative`.
        """
        output_wires = [*wires, *self.partial_conditions]
        plan, factors = self.build_plan({w.variable for w in output_wires if w.variable}, relative)
        plan.merge_results()
        if all(factor.is_rational for factor in factors):
            scope, cells = summation.sum_integer_factors(
                plan, factors, self.domains, self.compiled_network.is_large
            )
        else:
            scope, (cells,) = plan.scopes[-1], self.execute_sparse_plan(plan, factors)
        wire_values = [self._read_wire(wire, scope, cells) for wire in output_wires]
        weights: dict[tuple[Any, ...], Any] = {}
        for cell, *values in zip(cells.values(), *wire_values, strict=True):
            key = tuple(values[: len(wires)])
            weights[key] = weights.get(key, 0) + cell
        return weights

    def build_plan(
        self, kept_variables: Collection[str], relative: bool
    ) -> tuple[Plan, list[Factor]]:
        """Return a plan that sums out all but `kept_variables`, and the factors that it uses."""
        factors, domains = self.factors + self.circuit.factors, self.domains
        factors_by_variable: pruning.FactorsByVariable = {}
        for factor in factors:
            for variable in factor.scope:
                factors_by_variable.setdefault(variable, []).append(factor)
        for variable, variable_factors in factors_by_variable.items():
            if (size := self.sizes[variable]) == 1:
                domains[variable] = (0,)
            elif (
                len(variable_factors) == 1
                and variable not in kept_variables
                and variable not in domains
            ):
                # A variable is only ever summed out of a product, so it needs a second factor.
                variable_factors.append(Factor(variable, (size,), [1] * size))
                factors.append(variable_factors[1])
        if not pruning.propagate_domains(factors, factors_by_variable, domains):
            factors = [ZERO_FACTOR]
        elif relative:
            factors = pruning.select_requisite_factors(
                factors, factors_by_variable, domains, kept_variables
            )
        factors = factors or [UNIT_FACTOR]
        scopes = {factor: factor.scope for factor in factors}
        for variable, states in domains.items():
            self.sizes[variable] = len(states)
            for factor in factors_by_variable.get(variable, ()) if len(states) == 1 else ():
                if factor in scopes:
                    scopes[factor] = scopes[factor].replace(variable, "")
        plan = Plan(list(scopes.values()), self.sizes, kept_variables)
        return plan.eliminate_variables(self.sizes), list(scopes)

    def execute_sparse_plan(self, plan: Plan, factors: Sequence[Factor]) -> list[Cells]:
        """Execute `plan` on sparse `factors`, using polynomials if an entry is not rational."""
        loaded = [sparse.load_cells(factor, self.domains) for factor in factors]
        if all(factor.is_rational for factor in factors):
            return summation.sum_generic_factors(plan, factors, loaded, sparse.contract_factors)
        ring = self.polynomials = PolynomialArithmetic(loaded)
        converted = list(map(ring.convert_cells, loaded))
        results = summation.sum_generic_factors(plan, factors, converted, ring.contract_factors)
        return [
            {k: cell for k, cell in cells.items() if not ring.is_zero(cell)} for cells in results
        ]

    def divide_weights(self, numerator: Any, denominator: Any) -> Value:
        if self.polynomials:
            return self.polynomials.divide_polynomials(numerator, denominator)
        return Fraction(numerator, denominator)

    @property
    def scale(self) -> int:
        return math.prod(factor.scale for factor in self.factors)

    def _add_evidence(self, variable: Variable, state: str) -> None:
        name = self.compiled_network.names[variable.name]
        if self._evidence.setdefault(name, state) != state:
            self.factors.append(ZERO_FACTOR)
        if state in (possible_states := self.compiled_network.states[name]):
            self.domains[name] = (possible_states.index(state),)
        elif possible_states:
            self.factors.append(ZERO_FACTOR)

    def _collect_factors(self, required_names: list[str]) -> dict[JointTable, list[str]]:
        """Add the factors of `required_names` and their ancestors. Other tables sum to 1.

        Return the required heads of each joint table, whose factors the caller adds.
        """
        compiled_network, visited = self.compiled_network, set(required_names)
        heads: dict[JointTable, list[str]] = {}
        for variable in (queue := list(dict.fromkeys(required_names))):
            if factors := compiled_network.factors.get(variable):
                self.factors += factors
            elif isinstance(table := compiled_network.tables[variable], JointTable):
                heads.setdefault(table, []).append(variable)
            elif compiled_network.sizes[variable]:
                self.factors += compiled_network.compile_table(variable)
            elif variable in self._evidence:
                observation = self._evidence[variable]
                self.factors.append(compiled_network.build_likelihood_factor(variable, observation))
            else:
                raise _create_unobserved_error(table.heads[0])
            for parent in compiled_network.parents[variable]:
                if parent not in visited:
                    visited.add(parent)
                    queue.append(parent)
        return heads

    def _add_joint_table(self, table: JointTable, heads: list[str]) -> None:
        joint_entries = self.compiled_network.get_joint_entries(table)
        names = self.compiled_network.names
        head_indices = {names[head.name]: index for index, head in enumerate(table.heads)}
        observed = {
            head_indices[head]: self._evidence[head] for head in heads if head in self._evidence
        }
        columns = [head_indices[head] for head in heads]
        cells = joint_tables.compute_marginal(joint_entries, columns, observed)
        cell_variable, entries = allocate_variable(self.sizes, len(cells)), list(cells.values())
        parents = set("".join(factor.scope for factor in self.factors))
        scale, is_rational = joint_entries.scale, joint_entries.is_rational
        self.factors.append(Factor(cell_variable, (len(cells),), entries, scale, is_rational))
        for head, column in zip(heads, zip(*cells, strict=True), strict=True):
            self._head_wires[head] = Wire(cell_variable, column)
            if head in parents:
                states = table.heads[head_indices[head]].states
                head_factor = joint_tables.build_head_factor(cell_variable + head, column, states)
                self.factors.append(head_factor)

    def _add_condition(self, condition: Wire) -> None:
        if condition.is_partial:
            self.partial_conditions.append(condition)
        scope = condition.variable
        allowed = [int(value is not False) for value in condition.values]
        self.factors.append(Factor(scope, (len(allowed),) * len(scope), allowed))

    def _get_input_wire(self, variable: Variable) -> Wire:
        if not variable.states:
            raise _create_unobserved_error(variable)
        name = self.compiled_network.names[variable.name]
        return self._head_wires.get(name) or Wire(name, self.compiled_network.states[name])

    def _read_wire(self, wire: Wire, scope: str, cells: Cells) -> list[Any]:
        variable, values = wire
        if variable and variable in scope:
            axis = scope.index(variable)
            cell_values = [values[key[axis]] for key in cells]
        else:
            (state,) = self.domains.get(variable, (0,)) if cells else (0,)
            cell_values = [values[state]] * len(cells)
        for value in cell_values:
            if type(value) is Undefined:
                raise value
        return cell_values


def _create_unobserved_error(feature: Variable) -> InputError:
    return InputError(
        f"{feature.name} has no states to sum over or compare",
        f"Give it one observed value, as a condition: {feature.name} = ...",
    )
