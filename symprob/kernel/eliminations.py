"""Theorems about a `SumProduct`: its equation, its factors' tables, and probabilities."""

from collections.abc import Hashable, Iterable, Sequence
from fractions import Fraction

from symprob.backends import elimination
from symprob.backends.answer_types import MissingEntryError
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.terms import Do, Event, Expr, Prob, Value, VariableRef
from symprob.kernel.factors import Factor, SumProduct, evaluate_product
from symprob.kernel.formatting import factors as factor_formatting
from symprob.kernel.formatting import truncate_list
from symprob.kernel.identities import is_same_term
from symprob.kernel.side_conditions import (
    require_defined,
    require_no_free_variables,
    require_no_intervention,
    require_no_parameter_condition,
    require_states,
)
from symprob.kernel.theorem import Theorem, require, require_side_condition


def prove_sum_product(sum_product: SumProduct, *, expanded: bool = False) -> Theorem:
    """Prove that the query of `sum_product`, or its maximum, equals its current sum of products."""
    query = sum_product.query
    indices = terms.get_free_variables(query)
    maximised = tuple(v for v in indices if v not in sum_product.free_variables)
    left = terms.Binder(maximised, query, "max") if maximised else query
    operands = [factor.expanded_term if expanded else factor.term for factor in sum_product.factors]
    right = terms.create_summation(sum_product.hidden_variables, terms.create_product(operands))
    return Theorem(
        terms.create_equation(left, right),
        "elimination",
        "chain_rule",
        "marginalization",
        "intervention",
        context=sum_product.backend.context,
        definitions=_index_factors_by_name(sum_product.factors),
    )


def describe_sum_product(sum_product: SumProduct) -> Theorem:
    """Return `prove_sum_product` as a message, for a product that is too long for a line."""
    counts = {"factors": len(sum_product.factors), "hidden": len(sum_product.hidden_variables)}
    kind = "long_sum" if sum_product.hidden_variables else "long_product"
    return Theorem(
        create_message(f"elimination.{kind}", head=sum_product.query, **counts),
        "chain_rule",
        "elimination",
        context=sum_product.backend.context,
    )


def prove_barren_variables(sum_product: SumProduct) -> Theorem | None:
    """Prove which tables `sum_product` omits because they sum to 1. Return None if none."""
    require(not sum_product.intermediate_factors, "a variable has already been eliminated")
    graph = sum_product.network.graph
    barren_variables = graph.sort_topologically(
        graph.parents.keys() - sum_product.fixed_variables - sum_product.hidden_variables
    )
    if not barren_variables:
        return None
    message = create_message("elimination.left_out", variables=truncate_list(barren_variables))
    return Theorem(message, "marginalization", context=sum_product.backend.context)


def prove_factor_definition(sum_product: SumProduct, factor: Factor, *, tabulated: bool) -> Theorem:
    """Prove the equation that defines `factor`, with its table if `tabulated`."""
    require(sum_product.has_intermediate_factor(factor), "`sum_product` did not create `factor`")
    claim = terms.create_equation(factor.term, factor.definition)
    definitions = _index_factors_by_name([factor, *factor.operands])
    equation = Theorem(
        claim, "elimination", context=sum_product.backend.context, definitions=definitions
    )
    if not tabulated:
        return equation
    operands, rows = factor.operands, []
    for assignment in sum_product.list_assignments(factor.scope):
        cases, value = factor.extend_assignment(assignment), factor.evaluate_entry(assignment)
        formula = _build_entry_formula(sum_product, operands, cases, factor.operation)
        row = [*(assignment[v] for v in factor.scope), formula, _format_entry(sum_product, value)]
        if factor.operation == "max":
            best_cases = (c for c in cases if terms.is_equal(evaluate_product(operands, c), value))
            row.append(tuple(case[factor.variable] for case in best_cases if factor.variable))
        rows.append(row)
    working_label = create_message("elimination.working")
    header: list[MessageArgument] = [*factor.scope, working_label, factor.term]
    if factor.operation == "max" and factor.variable:
        header.append(create_message("elimination.best", variable=factor.variable))
    return _attach_table(equation, factor_formatting.build_grid(header, rows, len(factor.scope)))


def prove_product_table(sum_product: SumProduct) -> tuple[Theorem, list[Theorem]]:
    """Return the equation of `sum_product` with its table, and a theorem for each cell.

    All hidden variables must have been eliminated.
    """
    require(not sum_product.hidden_variables, "`sum_product` still has hidden variables")
    equation, factors = prove_sum_product(sum_product), list(sum_product.factors)
    left, variables = equation.left, sum_product.free_variables
    cells, rows = [], []
    for assignment in sum_product.list_assignments(variables):
        value = terms.simplify_value(evaluate_product(factors, assignment))
        claim = _create_cell_equation(sum_product, left, assignment, value)
        cells.append(Theorem(claim, "elimination", premises=[equation]))
        formula = _build_entry_formula(sum_product, factors, [assignment], "sum")
        states = (assignment[variable] for variable in variables)
        rows.append([*states, formula, _format_entry(sum_product, value)])
    header: list[MessageArgument] = [*variables, create_message("elimination.working"), left]
    table = factor_formatting.build_grid(header, rows, len(variables))
    return _attach_table(equation, table, cells), cells


def prove_table_by_inference(sum_product: SumProduct) -> tuple[Theorem, list[Theorem]]:
    """Return the same as `prove_product_table`, unverified, for an elimination too long to show."""
    query, context = sum_product.query, sum_product.backend.context
    condition_variables = terms.get_free_variables(query.given)
    event_variables = [v for v in terms.get_free_variables(query) if v not in condition_variables]
    require_states(terms.create_conjunction(*map(VariableRef, terms.get_free_variables(query))))
    constant_event = terms.create_conjunction(*_get_constant_conjuncts(query))
    cells, rows = [], []
    for assignment in terms.iter_assignments(condition_variables):
        given = terms.instantiate_term(query.given, assignment)
        network, observations = sum_product.network.split_interventions(given)
        normalizer = elimination.compute_probability(network, observations)
        event = terms.create_conjunction(constant_event, observations)
        for states, weight in elimination.compute_joint(network, event_variables, event).items():
            if elimination.find_missing_entries(value := terms.simplify_value(weight / normalizer)):
                raise MissingEntryError("a factor needs an entry that the problem does not give")
            cell = {**assignment, **dict(zip(event_variables, states, strict=True))}
            claim = _create_cell_equation(sum_product, query, cell, value)
            cells.append(Theorem(claim, "elimination", context=context, is_verified=False))
            rows.append([*cell.values(), _format_entry(sum_product, value)])
    variables = [*condition_variables, *event_variables]
    table = factor_formatting.build_grid([*variables, query], rows, len(variables))
    return Theorem(create_message("elimination.carried_out"), premises=cells, table=table), cells


def prove_marginal(
    sum_product: SumProduct, prob: Prob, query_equation: Theorem | None = None
) -> Theorem:
    """Prove that `prob` is the sum of the query's cells in which its event holds.

    The cells are instances of the right side of `query_equation`, if it is given.
    """
    query, conjuncts = sum_product.query, terms.get_conjuncts(prob.event)
    if query_equation is not None:
        require(query_equation.sides[0] == query, "`query_equation` is not about the query")
        if prob == query:
            return query_equation
        has_indicator = terms.find_subterms(query_equation.right, terms.Indicator)
        require_side_condition(not has_indicator, "`query_equation` contains an indicator")
    do_events = (part.event for part in terms.get_conjuncts(prob.given) if isinstance(part, Do))
    interventions = terms.to_assignment(terms.create_conjunction(*do_events)) or {}
    given = terms.instantiate_term(query.given, interventions)
    require(is_same_term(prob.given, given), "`prob` and the query have different conditions")
    constants = _get_constant_conjuncts(query)
    require(set(constants) <= set(conjuncts), "`prob.event` lacks a constant conjunct of the query")
    remaining_event = terms.create_conjunction(*(c for c in conjuncts if c not in constants))
    are_fixed = set(terms.get_base_variables(remaining_event)) <= sum_product.fixed_variables
    require(are_fixed, "`prob.event` has a variable that the query does not fix")
    body = terms.instantiate_term(query_equation.right if query_equation else query, interventions)
    indices = [
        v for v in terms.get_free_variables(query) if v not in sum_product.condition_variables
    ]
    literals = terms.get_literals_by_variable(remaining_event)
    if literals is not None and literals.keys() <= set(indices):
        states = {v: part.state for v, part in literals.items() if isinstance(part, terms.Is)}
        summed_variables = (v for v in indices if v not in literals)
        right = terms.create_summation(summed_variables, terms.instantiate_term(body, states))
    else:
        require_no_free_variables(prob)
        cases = (
            assignment
            for assignment in sum_product.list_assignments(indices)
            if terms.evaluate_event(remaining_event, {**assignment, **interventions})
        )
        right = terms.create_addition(terms.instantiate_term(body, case) for case in cases)
    return Theorem(
        terms.create_equation(prob, right),
        "marginalization",
        "elimination",
        context=sum_product.backend.context,
        premises=filter(None, [query_equation]),
    )


def prove_alias(prob: Prob, alias: Prob) -> Theorem:
    """Prove `prob` = `alias`, where `alias` uses defined names for some of the events."""
    require_no_parameter_condition(terms.Add((prob, alias)))
    is_alias = is_same_term(terms.expand_definitions(alias), terms.expand_definitions(prob))
    require(is_alias, "`alias` does not expand to `prob`")
    return Theorem(terms.create_equation(prob, alias), "let")


def split_conditional(prob: Prob, retained_conditions: Event) -> tuple[Prob, Prob]:
    """Return the numerator and denominator of `prob`, both given `retained_conditions`."""
    conditions, retained = terms.get_conjuncts(prob.given), terms.get_conjuncts(retained_conditions)
    observations = terms.create_conjunction(*(part for part in conditions if part not in retained))
    joint_event = terms.create_conjunction(prob.event, observations)
    return Prob(joint_event, retained_conditions), Prob(observations, retained_conditions)


def prove_conditional_definition(
    backend: Backend, prob: Prob, retained_conditions: Event, denominator_value: Theorem | None
) -> Theorem:
    """Prove the definition of conditional probability for `prob`, also under an intervention.

    `denominator_value` gives the value of the denominator, if it is known.
    """
    numerator, denominator = split_conditional(prob, retained_conditions)
    is_subset = set(terms.get_conjuncts(retained_conditions)) <= set(
        terms.get_conjuncts(prob.given)
    )
    require(is_subset, "`retained_conditions` is not a subset of `prob.given`")
    require_no_intervention(denominator.event)
    if denominator_value is not None:
        left, value = denominator_value.sides
        require(is_same_term(left, denominator), "`denominator_value` is not about the denominator")
        is_zero = terms.is_equal(terms.evaluate_expr(value), Fraction(0))
        require_side_condition(not is_zero, "`denominator_value` is 0")
    elif backend.problem.has_numbers or backend.problem.facts:
        require_defined(backend, prob, allow_entries=False)
    return Theorem(
        terms.create_equation(prob, terms.Div(numerator, denominator)),
        "definition",
        context=backend.context,
        premises=filter(None, [denominator_value]),
    )


def prove_traceback(sum_product: SumProduct, best_assignment: terms.Assignment) -> Theorem:
    """Prove that each maximised variable has a maximising state in `best_assignment`."""
    assignment, rows = {**best_assignment, **sum_product.evidence}, []
    for factor in reversed(sum_product.intermediate_factors):
        if factor.operation == "max" and factor.variable:
            product = evaluate_product(factor.operands, assignment)
            maximum = factor.evaluate_entry(assignment)
            is_maximal = terms.is_equal(product, maximum)
            is_decided = is_maximal or terms.is_constant(terms.to_expr(maximum))
            require_side_condition(is_decided, "the maximum depends on a parameter")
            require(is_maximal, f"`best_assignment` is not maximal at {factor.variable.name!r}")
            entry = terms.instantiate_term(factor.term, assignment)
            rows.append((entry, factor.variable, best_assignment[factor.variable]))
    header = tuple(map(create_message, ("argmax.entry", "argmax.variable", "argmax.state")))
    return Theorem(
        create_message("argmax.traced"),
        "argmax",
        context=sum_product.backend.context,
        table=DisplayTable(header, tuple(rows)),
    )


def _get_constant_conjuncts(query: Prob) -> list[Event]:
    return [part for part in terms.get_conjuncts(query.event) if not isinstance(part, VariableRef)]


def _create_cell_equation(
    sum_product: SumProduct, term: Expr, assignment: terms.Assignment, value: Value
) -> terms.Relation:
    cell = terms.instantiate_term(term, assignment)
    return terms.create_equation(cell, _to_exact_expr(sum_product, value))


def _to_exact_expr(sum_product: SumProduct, value: Value) -> Expr:
    return terms.to_expr(value, sum_product.backend.problem.conventions.numbers)


def _format_entry(sum_product: SumProduct, value: Value) -> MessageArgument:
    return factor_formatting.format_entry(value, sum_product.backend.problem.conventions.numbers)


def _build_entry_formula(
    sum_product: SumProduct,
    factors: Sequence[Factor],
    cases: Sequence[terms.Assignment],
    operation: str,
) -> Expr | None:
    """Return the sum or maximum of products for one entry, or None if it cannot be displayed."""
    values = [[factor.evaluate_entry(case) for factor in factors] for case in cases]
    if not factor_formatting.can_display_operands([value for row in values for value in row]):
        return None
    products = [terms.create_product(_to_exact_expr(sum_product, v) for v in row) for row in values]
    if operation == "sum":
        return terms.create_addition(products)
    return terms.Call("max", tuple(products))


def _index_factors_by_name(factors: Iterable[Factor]) -> dict[Hashable, Factor]:
    """Return those of `factors` that an elimination introduced, by name."""
    return {f.term.name: f for f in factors if isinstance(f.term, terms.NamedQuantity)}


def _attach_table(equation: Theorem, table: DisplayTable, cells: Sequence[Theorem] = ()) -> Theorem:
    """Return `equation` with `table`, or extended by its one value if it has no variables."""
    claim, premises = equation.claim, [equation, *cells]
    assert isinstance(claim, terms.Relation)
    numbers = [cell for cell in table.rows[0] if isinstance(cell, Expr)]
    if table.label_column_count or not numbers:
        return Theorem(claim, premises=premises, table=table)
    chain = terms.create_equation(*dict.fromkeys([*claim.terms, *numbers]))
    return Theorem(chain, premises=premises)
