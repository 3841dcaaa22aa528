"""The value of a term in an enumerated joint distribution. It uses only symprob's node classes."""

import itertools
import math
import operator
from collections import Counter
from fractions import Fraction

from symprob.core.terms import nodes

MAX_INDEX = 50  # an infinite sum stops here
TOLERANCE = 1e-7  # for a comparison of floats
ORDERINGS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}
TRUTH_VALUES = {"true": 1, "false": 0}
REDUCERS = {"sum": sum, "product": math.prod, "max": max}
FUNCTIONS = {
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "log2": math.log2,
    "abs": abs,
    "min": min,
    "max": max,
    "pi": lambda: math.pi,
    "infinity": lambda: MAX_INDEX,
    "factorial": lambda n: Fraction(math.factorial(int(n))),
    "binomial": lambda n, k: Fraction(math.comb(int(n), int(k)) if k >= 0 else 0),
}


class NotEvaluable(Exception):
    """A term has no value in the enumerated joint, such as a factor or an unknown."""


def iter_nodes(node):
    yield node
    if isinstance(node, nodes.Variable):
        children = [node.definition] if node.definition else []
    elif isinstance(node, nodes.Term):
        children = [getattr(node, field) for field in node.__struct_fields__]
    else:
        children = node if isinstance(node, tuple) else []
    for child in children:
        yield from iter_nodes(child)


def compare_values(left, comparator, right):
    is_exact = not isinstance(left, float) and not isinstance(right, float)
    tolerance = 0 if is_exact else TOLERANCE * max(abs(left), abs(right), TOLERANCE**0.5)
    is_equal = left == right if is_exact else abs(left - right) <= tolerance
    if comparator in ("=", "≠"):
        return is_equal == (comparator == "=")
    return ORDERINGS[comparator](0 if is_equal else left - right, 0)


class TermOracle:
    """Evaluates terms with `bindings`: a parameter's value, or the state of a free variable.

    `get_rows` maps interventions, as {name: state}, to a list of ({name: state}, probability).
    """

    def __init__(self, get_rows=None):
        self.get_rows, self._marginals, self._cache = get_rows, {}, {}

    def evaluate_term(self, term, bindings, row=None):
        """Return the value of `term`. Inside P( ) or E[ ], `row` is the outcome."""

        def evaluate_operand(operand):
            return self.evaluate_term(operand, bindings, row)

        match term:
            case nodes.Number(value):
                return value
            case nodes.Parameter() if term in bindings:
                return bindings[term]
            case nodes.Add(operands):
                return sum(map(evaluate_operand, operands))
            case nodes.Mul(operands):
                return math.prod(map(evaluate_operand, operands))
            case nodes.Neg(operand):
                return -evaluate_operand(operand)
            case nodes.Div(numerator, denominator):
                return Fraction(1) * evaluate_operand(numerator) / evaluate_operand(denominator)
            case nodes.Pow(base, exponent):
                return (Fraction(1) * evaluate_operand(base)) ** evaluate_operand(exponent)
            case nodes.Call(function, arguments) if function in FUNCTIONS:
                return FUNCTIONS[function](*map(evaluate_operand, arguments))
            case nodes.ValueOf(variable):
                state = self._get_state(variable, bindings, row)
                return Fraction(TRUTH_VALUES.get(state, state)) if isinstance(state, str) else state
            case nodes.Indicator(event):
                return Fraction(self.evaluate_event(event, bindings, row))
            case nodes.If(condition, then, otherwise):
                is_true = self.evaluate_event(condition, bindings, row)
                return evaluate_operand(then if is_true else otherwise)
            case nodes.Binder(index, body, name):
                scopes = self._iter_scopes(index, bindings)
                return REDUCERS[name](self.evaluate_term(body, scope, row) for scope in scopes)
            case nodes.Prob() | nodes.Measure("E" | "Var" | "SD" | "Cov"):
                key = term, *(bindings.get(n) for n in iter_nodes(term) if n in bindings)
                if key not in self._cache:
                    self._cache[key] = self._compute_quantity(term, bindings)
                return self._cache[key]
        raise NotEvaluable

    def evaluate_event(self, event, bindings, row=None):
        def evaluate_operand(operand):
            return self.evaluate_event(operand, bindings, row)

        match event:
            case nodes.Is(variable, state):
                return self._is_in_state(variable, state, bindings, row)
            case nodes.IsIn(variable, states):
                return any(self._is_in_state(variable, state, bindings, row) for state in states)
            case nodes.VariableRef(variable) if variable in bindings:
                return self._is_in_state(variable, bindings[variable], bindings, row)
            case nodes.And(operands):
                return all(map(evaluate_operand, operands))
            case nodes.Or(operands):
                return any(map(evaluate_operand, operands))
            case nodes.Not(operand):
                return not evaluate_operand(operand)
            case nodes.Do(operand):
                return evaluate_operand(operand)
            case nodes.Difference(left, right):
                return evaluate_operand(left) and not evaluate_operand(right)
            case nodes.Relation(operands, comparators):
                values = [self.evaluate_term(operand, bindings, row) for operand in operands]
                return all(map(compare_values, values[:-1], comparators, values[1:], strict=True))
        raise NotEvaluable

    def _is_in_state(self, variable, state, bindings, row):
        actual = self._get_state(variable, bindings, row)
        return actual == (state if isinstance(actual, str) else Fraction(state))

    def _get_state(self, variable, bindings, row):
        if row is None and variable in bindings:
            return bindings[variable]
        if isinstance(variable.definition, nodes.Event):
            return str(self.evaluate_event(variable.definition, bindings, row)).lower()
        if variable.definition is not None:
            return self.evaluate_term(variable.definition, bindings, row)
        if row is None:
            raise NotEvaluable
        return row[variable.name]

    def _iter_scopes(self, index, bindings):
        if isinstance(index, tuple):
            for states in itertools.product(*(variable.states for variable in index)):
                yield bindings | dict(zip(index, states, strict=True))
            return
        if isinstance(index.domain, nodes.RealInterval):
            raise NotEvaluable
        low, high = (self.evaluate_term(b, bindings) for b in (index.domain.low, index.domain.high))
        for value in range(int(low), int(high) + 1):
            yield bindings | {index.parameter: value}

    def _compute_quantity(self, term, bindings):
        rows = [
            (row, weight)
            for row, weight in self._get_marginal(term, bindings)
            if self.evaluate_event(term.given, bindings, row)
        ]
        if not (total := sum(weight for _, weight in rows)):
            raise NotEvaluable

        def compute_mean(*factors):
            product = nodes.Mul(factors)
            return sum(w * self.evaluate_term(product, bindings, row) for row, w in rows) / total

        if isinstance(term, nodes.Prob):
            return compute_mean(nodes.Indicator(term.event))
        first, second = term.arguments[0], term.arguments[-1]
        if term.kind == "E":
            return compute_mean(first)
        covariance = compute_mean(first, second) - compute_mean(first) * compute_mean(second)
        return math.sqrt(covariance) if term.kind == "SD" else covariance

    def _get_marginal(self, term, bindings):
        events = (node.event for node in iter_nodes(term) if isinstance(node, nodes.Do))
        interventions = {
            e.variable.name: getattr(e, "state", None) or bindings[e.variable] for e in events
        }
        variables = (node for node in iter_nodes(term) if isinstance(node, nodes.Variable))
        names = sorted({variable.name for variable in variables if variable.definition is None})
        if (key := (*names, *interventions.items())) not in self._marginals:
            marginal = Counter()
            for row, weight in self.get_rows(interventions):
                if not row.keys() >= set(names):
                    raise NotEvaluable
                marginal[tuple(row[name] for name in names)] += weight
            self._marginals[key] = [
                (dict(zip(names, states, strict=True)), w) for states, w in marginal.items()
            ]
        return self._marginals[key]

    def check_relation(self, relation, bindings):
        """Assert `relation` at each state of its free variables. Return the comparisons made."""
        comparison_count = 0
        for left, comparator, right in zip(
            relation.terms, relation.operators, relation.terms[1:], strict=False
        ):
            variables = tuple(dict.fromkeys(_iter_free_variables((left, right))))
            for scope in self._iter_scopes(variables, bindings):
                try:
                    values = [self.evaluate_term(side, scope) for side in (left, right)]
                except NotEvaluable:
                    continue
                assert compare_values(values[0], comparator, values[1]), (
                    f"a step has sides {values}"
                )
                comparison_count += 1
        return comparison_count


def _iter_free_variables(node, is_random=False):
    match node:
        case nodes.VariableRef(variable):
            yield variable
        case nodes.ValueOf(variable):
            yield from () if is_random else [variable]
        case nodes.Binder(tuple(variables), body):
            yield from (v for v in _iter_free_variables(body, is_random) if v not in variables)
        case nodes.Term():
            is_random = is_random or isinstance(node, nodes.Prob | nodes.Measure)
            children = tuple(getattr(node, field) for field in node.__struct_fields__)
            yield from _iter_free_variables(children, is_random)
        case tuple():
            for child in node:
                yield from _iter_free_variables(child, is_random)
