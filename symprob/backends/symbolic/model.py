"""The symbolic variables of a problem, and the sums of their masses that a query expands to."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import product

from msgspec import Struct

from symprob.backends.answer_types import MissingEntryError
from symprob.backends.interface import Backend
from symprob.backends.symbolic.assumptions import Assumptions, create_membership
from symprob.backends.symbolic.constraints import MAX_CASES, Constraint, split_event
from symprob.backends.symbolic.regions import RegionSolver
from symprob.core import terms
from symprob.core.diagnostics import LimitError
from symprob.core.problems.distributions import DistributionTable
from symprob.core.problems.families import Formulas
from symprob.core.terms import Assignment, Event, Expr, Prob, ValueOf, Variable, VariableRef


class Region(Struct, frozen=True):
    """Outcomes in which the finite variables have `states`, and the symbolic ones `values`.

    `values` may use the indices of `scope`, each of which is the value of one variable.
    """

    states: Assignment
    values: Mapping[Variable, Expr]
    scope: terms.Scope = ()

    def list_points(self, max_count: int) -> list[Region]:
        """Return a region for each point if this is one short numeric range, or else this one."""
        domain = self.scope[0].domain if len(self.scope) == 1 else None
        integers = terms.list_integers(domain) if isinstance(domain, terms.IntegerRange) else None
        if integers is None or len(integers) > max_count:
            return [self]
        points = ({self.scope[0].parameter: terms.to_expr(i)} for i in integers)
        return [
            Region(self.states, {v: _substitute_index(e, point) for v, e in self.values.items()})
            for point in points
        ]


class SymbolicModel(Struct, frozen=True):
    tables: Mapping[Variable, DistributionTable]  # parents before children
    finite_backend: Backend  # for the variables with listed states
    is_network: bool
    is_stated_independent: Callable[[Event, Event, Event], bool]
    used_names: frozenset[str]

    def list_ancestors(self, *operands: terms.Term) -> tuple[list[Variable], list[Variable]]:
        """Return the symbolic and the finite variables that `operands` depend on."""
        variables = list(
            dict.fromkeys(v for term in operands for v in terms.get_base_variables(term))
        )
        for variable in variables:
            if variable.is_symbolic:
                variables += [p for p in self.tables[variable].parents if p not in variables]
        symbolic_variables = [variable for variable in self.tables if variable in variables]
        return symbolic_variables, [v for v in variables if not v.is_symbolic]

    def can_factorize(
        self, variables: Sequence[Variable], finite_variables: Sequence[Variable]
    ) -> bool:
        """Return whether each of `variables`, given its parents, is independent of earlier ones."""
        for index, variable in enumerate(variables):
            parents = self.tables[variable].parents
            others = [v for v in (*finite_variables, *variables[:index]) if v not in parents]
            sides = (
                terms.create_conjunction(*map(VariableRef, s))
                for s in ([variable], others, parents)
            )
            if others and not self.is_network and not self.is_stated_independent(*sides):
                return False
        return True

    def build_formulas(self, variable: Variable, region: Region) -> Formulas:
        distribution = self.tables[variable].distribution.fix_states(region.states)
        return distribution.build_formulas(region.values)

    def build_support(self, variable: Variable, region: Region) -> Event:
        """Return the condition that `variable` has a positive mass at its value in `region`."""
        formulas, value = self.build_formulas(variable, region), region.values[variable]
        # In a degenerate case such as Poisson(0), only the term with 0⁰ remains.
        zero_exponents = (
            terms.create_equation(power.exponent, terms.ZERO)
            for power in terms.find_subterms(formulas.build_mass(value), terms.Pow)
            if _is_zero(power.base)
        )
        return terms.create_conjunction(create_membership(value, formulas.support), *zero_exponents)

    def build_mass_term(self, variable: Variable, region: Region) -> Prob:
        """Return P(`variable` = its value | its parents = their values)."""
        event, *conditions = (
            terms.create_equation(ValueOf(v), region.values[v])
            if v.is_symbolic
            else terms.Is(v, region.states[v])
            for v in (variable, *self.tables[variable].parents)
        )
        return Prob(event, terms.create_conjunction(*conditions))

    def match_mass_term(self, prob: Prob) -> tuple[Variable, Region] | None:
        """Return the arguments for which `build_mass_term` gives `prob`, or None."""
        head = _match_values(prob.event)
        if head is None or head.states or len(head.values) != 1:
            return None
        [variable] = head.values
        if (parents := self.match_parents(variable, prob.given)) is None:
            return None
        return variable, Region(parents.states, {**parents.values, **head.values})

    def match_parents(self, variable: Variable, given: Event) -> Region | None:
        """Return the values in `given` if it fixes exactly the parents of `variable`, or None."""
        table, region = self.tables.get(variable), _match_values(given)
        if table is None or region is None:
            return None
        return region if {*region.states, *region.values} == set(table.parents) else None

    def iter_states(self, finite_variables: Sequence[Variable]) -> Iterator[Assignment]:
        """Yield the assignments of `finite_variables` that are possible."""
        if math.prod(len(variable.states) for variable in finite_variables) > MAX_CASES:
            names = ", ".join(variable.name for variable in finite_variables)
            message = f"{names} have more than the limit of {MAX_CASES} joint states for this sum"
            raise LimitError(message, "Give them fewer states.")
        assignments = terms.iter_assignments(finite_variables)
        return (a for a in assignments if self.finite_backend.is_possible(terms.to_event(a)))

    def find_regions(self, event: Event, weight: Expr, assumptions: Assumptions) -> list[Region]:
        """Return disjoint regions that cover the outcomes of `event` that have positive mass.

        They give a value to each ancestor of `event` and `weight`.
        """
        variables, finite_variables = self.list_ancestors(event, weight)
        # A hidden variable is summed out first, unless it is the parent of an averaged one.
        observed = set(terms.get_base_variables(event)) if weight == terms.ONE else set()
        unknowns = [ValueOf(v) for v in sorted(variables, key=lambda v: v not in observed)]
        solver = RegionSolver(assumptions, self._choose_indices(unknowns, assumptions))
        regions = []
        for states in self.iter_states(finite_variables):
            general = Region(states, {variable: ValueOf(variable) for variable in variables})
            support = terms.And(tuple(self.build_support(v, general) for v in variables))
            event_cases = split_event(terms.fix_states(terms.expand_definitions(event), states))
            for event_case, support_case in product(event_cases, split_event(support)):
                bounds = (Constraint(c.form, c.is_equation, is_generic=True) for c in support_case)
                for values, scope in solver.iter_solutions([*event_case, *bounds], unknowns):
                    terms_by_variable = {v: values[ValueOf(v)].to_expr() for v in variables}
                    regions.append(Region(states, terms_by_variable, scope))
        return regions

    def build_sum(self, regions: Sequence[Region], weight: Expr) -> Expr:
        """Return the sum over `regions` of `weight` times the masses, children first."""
        summands = []
        for region in regions:
            if not self.can_factorize(list(region.values), list(region.states)):
                raise _create_dependence_error([*region.states, *region.values])
            values = {ValueOf(variable): value for variable, value in region.values.items()}
            value = terms.fix_states(terms.expand_definitions(weight), region.states)
            factors = [terms.substitute_terms(value, values)] * (weight != terms.ONE)
            has_parents = any(self.tables[variable].parents for variable in region.values)
            variables = list(region.values)[:: -1 if has_parents else 1]
            factors += (self.build_mass_term(variable, region) for variable in variables)
            summand = terms.create_product(factors)
            for index in reversed(region.scope):
                summand = terms.Binder(index, summand)
            if region.states:
                factors = [summand, Prob(terms.to_event(region.states))]
                summand = terms.create_product(factors[:: -1 if region.scope else 1])
            summands.append(summand)
        return terms.create_addition(summands)

    def choose_index(self, variable: Variable, used_names: Collection[str]) -> terms.Parameter:
        """Return a letter for the value of `variable`: n for N, and otherwise k."""
        letter = variable.name.lower()
        return terms.create_fresh_parameter(used_names, letter * (letter in ("m", "n")) + "kmin")

    def _choose_indices(
        self, unknowns: Sequence[ValueOf], assumptions: Assumptions
    ) -> dict[Expr, terms.Parameter]:
        used_names = {*self.used_names, *(getattr(p, "name", "") for p in assumptions.integers)}
        indices: dict[Expr, terms.Parameter] = {}
        for unknown in unknowns:
            indices[unknown] = self.choose_index(unknown.variable, used_names)
            used_names.add(indices[unknown].name)
        return indices


def _match_values(event: Event) -> Region | None:
    """Return `event` as one point, or None unless each conjunct fixes another variable."""
    states, values = {}, {}
    for conjunct in (conjuncts := terms.get_conjuncts(event)):
        match conjunct:
            case terms.Is(variable, state) if variable.definition is None:
                states[variable] = state
            case terms.Relation((ValueOf(variable), value), ("=",)) if variable.is_symbolic:
                values[variable] = value
    has_variable = any(terms.get_variables(value) for value in values.values())
    is_point = len(states) + len(values) == len(conjuncts) and not has_variable
    return Region(states, values) if is_point else None


def _substitute_index(value: Expr, point: Mapping[terms.Parameter, Expr]) -> Expr:
    return terms.to_expr(terms.evaluate_expr(terms.substitute_terms(value, point)))


def _is_zero(term: Expr) -> bool:
    return terms.is_constant(term) and terms.evaluate_expr(term) == 0


def _create_dependence_error(variables: Sequence[Variable]) -> MissingEntryError:
    names = ", ".join(variable.name for variable in variables)
    return MissingEntryError(
        f"this needs the joint distribution of {names}, which the problem does not give",
        "State which are independent, as in independent X, Y. None is assumed.",
    )
