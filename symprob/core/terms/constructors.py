"""Smart constructors, which simplify empty sums, nested conjunctions and double negation."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import pairwise
from typing import TypeGuard

from symprob.core.terms import nodes

ZERO, ONE = nodes.Number(Fraction(0)), nodes.Number(Fraction(1))
NEGATED_OPERATORS: dict[nodes.Operator, nodes.Operator] = {
    "=": "≠",
    "≠": "=",
    "<": "≥",
    "≤": ">",
    ">": "≤",
    "≥": "<",
}


def get_conjuncts(event: nodes.Event) -> tuple[nodes.Event, ...]:
    if type(event) is not nodes.And:
        return (event,)
    if nodes.And not in map(type, event.operands):
        return event.operands
    return tuple(leaf for operand in event.operands for leaf in get_conjuncts(operand))


def get_disjuncts(event: nodes.Event) -> tuple[nodes.Event, ...]:
    if isinstance(event, nodes.Or):
        return tuple(leaf for operand in event.operands for leaf in get_disjuncts(operand))
    return (event,)


def create_conjunction(*events: nodes.Event) -> nodes.Event:
    operands = tuple(dict.fromkeys(get_conjuncts(nodes.And(events))))
    return operands[0] if len(operands) == 1 else nodes.And(operands)


def create_disjunction(*events: nodes.Event) -> nodes.Event:
    operands = tuple(dict.fromkeys(get_disjuncts(nodes.Or(events))))
    return operands[0] if len(operands) == 1 else nodes.Or(operands)


def negate_event(event: nodes.Event) -> nodes.Event:
    if isinstance(event, nodes.Is) and event.variable.is_event:
        return nodes.Is(event.variable, nodes.FALSE if event.state == nodes.TRUE else nodes.TRUE)
    return event.event if isinstance(event, nodes.Not) else nodes.Not(event)


def get_complement(event: nodes.Event) -> nodes.Event:
    """Return the negation of `event`. If X has only the states a and b, X = a -> X = b."""
    if isinstance(event, nodes.Is) and len(states := event.variable.states) == 2:
        return nodes.Is(event.variable, states[states[0] == event.state])
    return negate_event(event)


def get_outcomes(variable: nodes.Variable) -> tuple[nodes.Is, ...]:
    return tuple(nodes.Is(variable, state) for state in variable.states)


def create_addition(terms: Iterable[nodes.Expr]) -> nodes.Expr:
    operands = tuple(terms)
    return nodes.Add(operands) if len(operands) > 1 else operands[0] if operands else ZERO


def create_product_without_ones(factors: Iterable[nodes.Expr]) -> nodes.Expr:
    return create_product(factor for factor in factors if factor != ONE)


def create_product(factors: Iterable[nodes.Expr]) -> nodes.Expr:
    operands = tuple(
        factor
        for operand in factors
        for factor in (operand.factors if isinstance(operand, nodes.Mul) else [operand])
    )
    return nodes.Mul(operands) if len(operands) > 1 else operands[0] if operands else ONE


def create_subtraction(minuend: nodes.Expr, *subtrahends: nodes.Expr) -> nodes.Expr:
    return create_addition([minuend, *map(nodes.Neg, subtrahends)])


def create_summation(variables: Iterable[nodes.Variable], body: nodes.Expr) -> nodes.Expr:
    bound_variables = tuple(variables)
    return nodes.Binder(bound_variables, body) if bound_variables else body


def create_integral(
    parameter: nodes.Parameter, low: nodes.Expr, high: nodes.Expr, body: nodes.Expr
) -> nodes.Binder:
    return nodes.Binder(nodes.RangeIndex(parameter, nodes.RealInterval(low, high)), body)


def create_range_sum(
    parameter: nodes.Parameter, low: nodes.Expr, high: nodes.Expr, body: nodes.Expr
) -> nodes.Binder:
    return nodes.Binder(nodes.RangeIndex(parameter, nodes.IntegerRange(low, high)), body)


def create_equation(*terms: nodes.Expr) -> nodes.Relation:
    operator: nodes.Operator = "="
    return nodes.Relation(terms, (operator,) * (len(terms) - 1))


def is_equation(term: object) -> TypeGuard[nodes.Relation]:
    """Return whether `term` is a chain of equalities: a = b, or a = b = c."""
    return isinstance(term, nodes.Relation) and set(term.operators) == {"="}


def get_comparisons(
    relation: nodes.Relation,
) -> list[tuple[nodes.Expr, nodes.Operator, nodes.Expr]]:
    """Return the binary comparisons in `relation`: `a < b = c` -> `a < b`, `b = c`."""
    pairs = zip(pairwise(relation.terms), relation.operators, strict=True)
    return [(left, operator, right) for (left, right), operator in pairs]
