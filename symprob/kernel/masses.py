"""The laws of variables that are given by a mass function, over ranges that are not listed."""

from collections.abc import Sequence

from symprob.backends.symbolic.assumptions import create_membership
from symprob.backends.symbolic.backend import SymbolicBackend
from symprob.backends.symbolic.model import Region
from symprob.core import terms
from symprob.core.terms import (
    CERTAIN_EVENT,
    ONE,
    Event,
    Expr,
    Indicator,
    Measure,
    Prob,
    ValueOf,
    Variable,
)
from symprob.kernel.series import require_moment
from symprob.kernel.side_conditions import require_declared, require_no_intervention
from symprob.kernel.theorem import Theorem, UnsoundClaimError, require, require_side_condition


def prove_mass_function(backend: SymbolicBackend, variable: Variable, point: Region) -> Theorem:
    """Prove the mass of `variable` at `point`, whose values are new symbols, on its support."""
    model = backend.model
    claim = terms.create_equation(
        model.build_mass_term(variable, point),
        model.build_formulas(variable, point).build_mass(point.values[variable]),
    )
    return Theorem(
        claim,
        "mass_function",
        context=backend.context,
        assumptions=_list_claims(model.build_support(variable, point)),
        definitions={value: other for other, value in point.values.items()},
    )


def prove_mass(backend: SymbolicBackend, prob: Prob) -> Theorem:
    """Prove that `prob`, the probability of one value given the parents, equals its formula."""
    if (mass := backend.find_mass(prob)) is None:
        raise UnsoundClaimError("`prob` is not a mass at a point of the support")
    require_side_condition(backend.is_possible(prob.given), "`prob.given` has probability 0")
    return _create_theorem(backend, prob, mass, "named_distribution")


def prove_masses(backend: SymbolicBackend, previous: Theorem) -> Theorem:
    """Extend `previous` by the formula for each mass on its right side, also inside a sum."""

    def replace_mass(subterm: terms.Term, scope: terms.Scope) -> terms.Term | None:
        if not isinstance(subterm, Prob):
            return None
        return backend.enter_scope(scope).find_mass(subterm) or subterm

    left, right = previous.sides
    right = terms.transform_in_scope(right, replace_mass)
    return _create_theorem(backend, left, right, "named_distribution", previous=previous)


def prove_complement(backend: SymbolicBackend, prob: Prob, complement: Event) -> Theorem:
    """Prove `prob` = 1 − P(`complement`), where exactly one of the two events always occurs."""
    require(prob.given == CERTAIN_EVENT, "`prob` is conditional")
    events = (terms.expand_definitions(event) for event in (prob.event, complement))
    is_partition = terms.create_equation(terms.create_addition(map(Indicator, events)), ONE)
    is_negation = complement == terms.negate_event(prob.event)
    require(is_negation or backend.assumptions.can_prove(is_partition), "`complement` is not one")
    return _create_theorem(
        backend, prob, terms.create_subtraction(ONE, Prob(complement)), "complement"
    )


def prove_expansion(
    backend: SymbolicBackend, left: Prob | Measure, regions: Sequence[Region]
) -> Theorem:
    """Prove that a probability or a mean is the sum over `regions` of masses, times the value.

    `regions` must cover each outcome of the event, or of the mean's condition, exactly once.
    """
    require_no_intervention(left)
    require_declared(backend, terms.get_variables(left))
    weight: Expr = ONE
    if isinstance(left, Prob):
        require(left.given == CERTAIN_EVENT, "`left` is conditional")
        event, rules = left.event, ["addition", "total_probability", "independence"]
    else:
        require(left.kind == "E", f"`left.kind` is {left.kind!r}, expected 'E'")
        assert isinstance(left.arguments[0], Expr)
        event, weight, rules = left.given, left.arguments[0], ["expectation"]
    _require_partition(backend, terms.expand_definitions(event), weight, regions)
    right = backend.model.build_sum(regions, weight)
    if isinstance(left, Measure) and event != CERTAIN_EVENT:
        require_side_condition(backend.is_possible(event), "`left.given` has probability 0")
        right = terms.Div(right, Prob(event))
    return _create_theorem(backend, left, right, *rules, *["impossible"] * (not regions))


def _require_partition(
    backend: SymbolicBackend, event: Event, weight: Expr, regions: Sequence[Region]
) -> None:
    model = backend.model
    variables, finite_variables = model.list_ancestors(event, weight)
    assignments = list(model.iter_states(finite_variables))
    used_parameters = {
        *terms.get_free_parameters(terms.Add((Indicator(event), weight))),
        *backend.problem.parameters,
    }
    for region in regions:
        has_variables = list(region.values) == variables and region.states in assignments
        require(has_variables, "a region does not give a value to each ancestor")
        indices = [index.parameter for index in region.scope]
        require(used_parameters.isdisjoint(indices), "the index of a region is already in use")
    for states in assignments:
        general = Region(states, {variable: ValueOf(variable) for variable in variables})
        supports = (model.build_support(variable, general) for variable in variables)
        is_included = Indicator(terms.And((terms.fix_states(event, states), *supports)))
        memberships = (_build_membership(backend, r) for r in regions if r.states == states)
        claim = terms.create_equation(
            terms.create_addition(map(Indicator, memberships)), is_included
        )
        is_partition = backend.assumptions.decide_claim(claim)
        require_side_condition(is_partition is not None, "z3 timed out on `regions`")
        require(bool(is_partition), "`regions` do not cover each outcome of `event` exactly once")


def _build_membership(backend: SymbolicBackend, region: Region) -> Event:
    """Return the condition that the variables' values are a term of the sum over `region`."""
    variable_by_index = {value: ValueOf(variable) for variable, value in region.values.items()}
    conditions: list[Event] = []
    for depth, index in enumerate(region.scope):
        outer = backend.assumptions.enter_scope(region.scope[:depth])
        inner_indices = {inner.parameter for inner in region.scope[depth + 1 :]}
        is_nested = inner_indices.isdisjoint(terms.find_subterms(index, terms.Parameter))
        is_value = index.parameter in variable_by_index and index.parameter not in outer.integers
        require(is_nested and is_value, "an index is not a new name for the value of a variable")
        require(isinstance(index.domain, terms.IntegerRange), "an index is not an integer")
        conditions.append(create_membership(index.parameter, index.domain))
    inner = backend.assumptions.enter_scope(region.scope)
    require(all(map(inner.is_integer, region.values.values())), "a value may not be an integer")
    conditions += (terms.create_equation(ValueOf(v), value) for v, value in region.values.items())
    replacements = {index.parameter: variable_by_index[index.parameter] for index in region.scope}
    return terms.substitute_terms(terms.And(tuple(conditions)), replacements)


def find_conditional_moment(backend: SymbolicBackend, measure: Measure) -> Expr | None:
    """Return the formula for `measure` if it is E or Var of a variable, given its parents."""
    quantity = measure.arguments[0]
    if measure.kind not in ("E", "Var") or not isinstance(quantity, ValueOf):
        return None
    point = backend.model.match_parents(quantity.variable, measure.given)
    if point is None or measure.given == CERTAIN_EVENT or not backend.is_possible(measure.given):
        return None
    formulas = backend.model.build_formulas(quantity.variable, point)
    return formulas.mean if measure.kind == "E" else formulas.variance


def prove_conditional_moment(backend: SymbolicBackend, measure: Measure) -> Theorem:
    if (formula := find_conditional_moment(backend, measure)) is None:
        raise UnsoundClaimError("`measure` is not E or Var of a variable, given its parents")
    [variable] = terms.get_variables(measure.arguments[0])
    require_moment(backend.model.tables[variable].distribution, measure.kind)
    return _create_theorem(backend, measure, formula, "named_distribution")


def find_tower_variable(backend: SymbolicBackend, mean: Measure) -> Variable | None:
    """Return X if `mean` is E[h X] or E[h X²], where h is a function of the parents of X."""
    quantity = mean.arguments[0]
    if mean.kind != "E" or mean.given != CERTAIN_EVENT or not isinstance(quantity, Expr):
        return None
    for variable in terms.get_variables(quantity):
        table = backend.model.tables.get(variable)
        power, cofactor = _split_power(quantity, variable)
        if (
            table
            and table.parents
            and power
            and {*terms.get_variables(cofactor)} <= {*table.parents}
        ):
            return variable
    return None


def prove_tower(backend: SymbolicBackend, mean: Measure) -> tuple[Theorem, Theorem]:
    """Prove E[h X] = E[h E[X | parents]], and then put in the formula for the inner mean."""
    if (variable := find_tower_variable(backend, mean)) is None:
        raise UnsoundClaimError("`mean` is not of a variable times a function of its parents")
    table, quantity = backend.model.tables[variable], mean.arguments[0]
    assert isinstance(quantity, Expr)
    power, cofactor = _split_power(quantity, variable)
    assert power is not None
    inner_mean = Measure(
        "E", (power,), terms.create_conjunction(*map(terms.VariableRef, table.parents))
    )
    formula = table.formulas.mean
    require_moment(table.distribution, "E")
    if isinstance(power, terms.Pow):
        require_moment(table.distribution, "Var")
        formula = terms.Add((table.formulas.variance, terms.Pow(formula, power.exponent)))
    nested, substituted = (
        Measure("E", (terms.create_product([cofactor] * (cofactor != ONE) + [factor]),))
        for factor in (inner_mean, formula)
    )
    tower = _create_theorem(backend, mean, nested, "tower")
    return tower, _create_theorem(backend, nested, substituted, "named_distribution")


def _split_power(quantity: Expr, variable: Variable) -> tuple[Expr | None, Expr]:
    """Return the factor X or X² of `quantity`, or None, and the product of the other factors."""
    factors = list(quantity.factors if isinstance(quantity, terms.Mul) else [quantity])
    for power in (ValueOf(variable), terms.Pow(ValueOf(variable), terms.to_expr(2))):
        if power in factors:
            factors.remove(power)
            return power, terms.create_product(factors)
    return None, quantity


def _list_claims(event: Event) -> list[terms.Relation]:
    return terms.find_subterms(event, terms.Relation)


def _create_theorem(
    backend: SymbolicBackend, left: Expr, right: Expr, *rules: str, previous: Theorem | None = None
) -> Theorem:
    claim, context = terms.create_equation(left, right), backend.context
    return Theorem(claim, *rules, context=context, previous=previous, assumptions=backend.domain)
