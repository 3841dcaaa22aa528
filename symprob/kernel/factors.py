"""A probability as a sum of products of a network's tables, with variable elimination."""

import math
from collections.abc import Iterable, Iterator, KeysView, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from typing import Literal

from symprob.backends.answer_types import MissingEntryError
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.problems import Network, Table
from symprob.core.terms.evaluation import apply_function
from symprob.kernel.side_conditions import (
    require_no_intervention,
    require_no_priors,
    require_states,
)
from symprob.kernel.theorem import (
    SideConditionError,
    require,
    require_side_condition,
)

Operation = Literal["sum", "max"]


@dataclass(frozen=True, eq=False)
class Factor:
    """A function of the variables in `scope`.

    It is a table, an event's indicator, or the product of `operands` with `variable` summed or
    maximised out.
    """

    term: terms.Expr
    scope: tuple[terms.Variable, ...]
    source: Table | terms.Event | None = None
    operands: tuple[Factor, ...] = ()
    variable: terms.Variable | None = None
    operation: Operation = "sum"
    _entry_cache: dict[tuple[str, ...], terms.Value] = field(default_factory=dict, init=False)

    @property
    def definition(self) -> terms.Expr:
        assert self.variable is not None
        product = terms.create_product(operand.term for operand in self.operands)
        return terms.Binder((self.variable,), product, self.operation)

    @property
    def expanded_term(self) -> terms.Expr:
        """The factor in terms of the network's tables only."""
        if self.variable is None:
            return self.term
        product = terms.create_product(operand.expanded_term for operand in self.operands)
        return terms.Binder((self.variable,), product, self.operation)

    @property
    def size(self) -> int:
        return terms.count_assignments(self.scope)

    def evaluate_entry(self, assignment: terms.Assignment) -> terms.Value:
        """Return the entry at `assignment`, which must include the evidence."""
        states = tuple(assignment[variable] for variable in self.scope)
        if states not in self._entry_cache:
            self._entry_cache[states] = self._compute_entry(assignment)
        return self._entry_cache[states]

    def extend_assignment(self, assignment: terms.Assignment) -> list[terms.Assignment]:
        """Return `assignment` extended with each state of the eliminated variable."""
        assert self.variable is not None
        require_states(terms.VariableRef(self.variable))
        return [{**assignment, self.variable: state} for state in self.variable.states]

    def _compute_entry(self, assignment: terms.Assignment) -> terms.Value:
        if isinstance(self.source, terms.Event):
            return Fraction(terms.evaluate_event(self.source, assignment))
        if self.source is not None:
            if (entry := self.source.get_entry(assignment)) is None:
                raise MissingEntryError("a factor needs an entry that the problem does not give")
            return terms.evaluate_expr(entry)
        cases = self.extend_assignment(assignment)
        products = [evaluate_product(self.operands, case) for case in cases]
        return terms.simplify_value(
            sum(products) if self.operation == "sum" else apply_function("max", products)
        )


def evaluate_product(factors: Iterable[Factor], assignment: terms.Assignment) -> terms.Value:
    return math.prod((factor.evaluate_entry(assignment) for factor in factors), start=Fraction(1))


class SumProduct:
    """The invariant `query` = Σ over `hidden_variables` of the product of `factors`.

    The tables of the conditions of `query` must cancel: each condition is an intervention, or an
    observation whose parents are all conditions too. Tables of variables that are not ancestors
    of `query` sum to 1, and are omitted. Only `eliminate_variable` changes the state.
    """

    def __init__(
        self, backend: Backend, query: terms.Prob, factor_ids: Iterator[int] | None = None
    ) -> None:
        require(backend.network is not None, "`backend` has no network")
        require_no_priors(backend)
        if not backend.problem.is_network:  # the edges are not causal
            require_no_intervention(query)
        self._backend, self._network, self._query = backend, backend.get_network(), query
        self._condition_literals = self._find_condition_literals(query.given)
        self._fixed_literals = dict(self._condition_literals)
        conjuncts = terms.get_conjuncts(terms.expand_definitions(query.event))
        compound_events = [part for part in conjuncts if not self._try_fix_variable(part)]
        has_index = any(terms.find_subterms(part, terms.VariableRef) for part in compound_events)
        require_side_condition(
            not has_index, "a free variable of `query` must be a node that occurs once"
        )
        self._evidence = {
            v: part.state for v, part in self._fixed_literals.items() if isinstance(part, terms.Is)
        }
        tables = self._find_ancestor_tables(terms.get_base_variables(query.event))
        residual_events = terms.get_conjuncts(
            terms.restrict_event(terms.create_conjunction(*compound_events), self._evidence)
        )
        self._factors = dict.fromkeys(map(self._create_table_factor, tables))
        self._factors.update(dict.fromkeys(map(self._create_indicator_factor, residual_events)))
        self._hidden_variables = dict.fromkeys(
            v for t in tables for v in t.heads if v not in self._fixed_literals
        )
        self._free_variables = list(terms.get_free_variables(query))
        self._intermediate_factors: list[Factor] = []
        self._factor_ids = factor_ids or count(1)  # unique within a solution
        self._factors_by_variable: dict[terms.Variable, list[Factor]] = {}
        for factor in self._factors:
            self._index_factor(factor)

    @property
    def backend(self) -> Backend:
        return self._backend

    @property
    def network(self) -> Network:
        return self._network

    @property
    def query(self) -> terms.Prob:
        return self._query

    @property
    def factors(self) -> KeysView[Factor]:
        return self._factors.keys()

    @property
    def hidden_variables(self) -> KeysView[terms.Variable]:
        return self._hidden_variables.keys()

    @property
    def free_variables(self) -> tuple[terms.Variable, ...]:
        return tuple(self._free_variables)

    @property
    def intermediate_factors(self) -> tuple[Factor, ...]:
        return tuple(self._intermediate_factors)

    @property
    def condition_variables(self) -> KeysView[terms.Variable]:
        return self._condition_literals.keys()

    @property
    def fixed_variables(self) -> KeysView[terms.Variable]:
        return self._fixed_literals.keys()

    @property
    def evidence(self) -> terms.Assignment:
        return frozendict(self._evidence)

    def eliminate_variable(self, variable: terms.Variable, operation: Operation = "sum") -> Factor:
        """Replace the factors that contain `variable` by one that does not, and return it."""
        if operation == "sum":
            require(variable in self._hidden_variables, f"variable {variable.name!r} is not hidden")
            del self._hidden_variables[variable]
        else:
            require(not self._hidden_variables, f"a sum remains before max over {variable.name!r}")
            require(variable in self._free_variables, f"variable {variable.name!r} is not free")
            self._free_variables.remove(variable)
        operands = tuple(f for f in self._factors_by_variable.pop(variable) if f in self._factors)
        scope = self._build_scope(v for part in operands for v in part.scope if v != variable)
        arguments = tuple(map(terms.VariableRef, scope))
        name = terms.NamedQuantity(f"f{next(self._factor_ids)}", arguments)
        factor = Factor(name, scope, None, operands, variable, operation)
        for part in operands:
            del self._factors[part]
        self._factors[factor] = None
        self._intermediate_factors.append(factor)
        self._index_factor(factor)
        return factor

    def has_intermediate_factor(self, factor: Factor) -> bool:
        return factor in self._intermediate_factors

    def list_assignments(self, variables: Sequence[terms.Variable]) -> list[terms.Assignment]:
        require_states(terms.create_conjunction(*map(terms.VariableRef, variables)))
        return [{**case, **self._evidence} for case in terms.iter_assignments(variables)]

    def _find_condition_literals(
        self, given: terms.Event
    ) -> dict[terms.Variable, terms.Is | terms.VariableRef]:
        parts = terms.get_conjuncts(given)
        interventions = [part.event for part in parts if isinstance(part, terms.Do)]
        observations = terms.create_conjunction(*(p for p in parts if not isinstance(p, terms.Do)))
        condition = terms.create_conjunction(*interventions, observations)
        if (literals := terms.get_literals_by_variable(condition)) is None:
            raise SideConditionError("`given` is not a conjunction of literals")
        for variable, part in literals.items():
            table = self._network.tables[variable]
            family = table.heads if part in interventions else table.heads + table.parents
            is_complete = all(member in literals for member in family)
            require_side_condition(
                is_complete, f"`given` omits a variable in the table of {variable.name!r}"
            )
        if observations != terms.CERTAIN_EVENT:
            has_index = terms.find_subterms(given, terms.VariableRef)
            require_side_condition(
                not has_index, "`given` has both an observation and a free variable"
            )
            is_constrained = interventions and self._backend.is_constrained
            require_side_condition(
                not is_constrained, "`given` mixes `do` and observations under constraints"
            )
            require_side_condition(self._backend.is_possible(given), "`given` has probability 0")
        return literals

    def _try_fix_variable(self, part: terms.Event) -> bool:
        if (
            not isinstance(part, terms.Is | terms.VariableRef)
            or part.variable.definition is not None
        ):
            return False
        return self._fixed_literals.setdefault(part.variable, part) == part

    def _find_ancestor_tables(self, variables: Iterable[terms.Variable]) -> list[Table]:
        visited: set[terms.Variable] = set()
        stack, tables = list(variables), self._network.tables
        while stack:
            variable = stack.pop()
            if variable not in visited and variable not in self._condition_literals:
                visited.add(variable)
                stack += tables[variable].heads + tables[variable].parents
        ancestors = self._network.graph.sort_topologically(visited)
        return list(dict.fromkeys(tables[variable] for variable in ancestors))

    def _create_table_factor(self, table: Table) -> Factor:
        literals = self._fixed_literals
        heads, parents = (
            terms.create_conjunction(*(literals.get(v) or terms.VariableRef(v) for v in side))
            for side in (table.heads, table.parents)
        )
        scope = self._build_scope(table.parents + table.heads)
        return Factor(terms.Prob(heads, parents), scope, table)

    def _create_indicator_factor(self, event: terms.Event) -> Factor:
        scope = self._build_scope(terms.get_base_variables(event))
        indicator = terms.instantiate_term(terms.Indicator(event), self._evidence)
        return Factor(indicator, scope, event)

    def _build_scope(self, variables: Iterable[terms.Variable]) -> tuple[terms.Variable, ...]:
        unobserved = {variable for variable in variables if variable not in self._evidence}
        return tuple(self._network.graph.sort_topologically(unobserved))

    def _index_factor(self, factor: Factor) -> None:
        for variable in factor.scope:
            self._factors_by_variable.setdefault(variable, []).append(factor)
