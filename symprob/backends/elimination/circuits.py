"""Events and arithmetic as small deterministic variables: partial sums, partial disjunctions.

Each operation maps two variables to a third, so no factor spans all the variables of a term.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple

from symprob.backends.elimination.factors import Factor, allocate_variable
from symprob.core import limits, terms
from symprob.core.diagnostics import LimitError, Undefined
from symprob.core.terms.evaluation import (
    ORDERING_OPERATORS,
    apply_function,
    compare_values_strictly,
    compute_power,
    divide_values,
)

RATIONAL_COMPARISONS = {**ORDERING_OPERATORS, "=": operator.eq, "≠": operator.ne}


class Wire(NamedTuple):
    """A function of at most one variable. Where it is undefined, its value is the error."""

    variable: str
    values: Sequence[Any]

    @property
    def is_partial(self) -> bool:
        return Undefined in map(type, self.values)


class Circuit:
    def __init__(
        self, get_input_wire: Callable[[terms.Variable], Wire], sizes: dict[str, int]
    ) -> None:
        self.get_input_wire, self.sizes = get_input_wire, sizes
        self.factors: list[Factor] = []  # in each, the last variable is a function of the others
        self._definition_wires: dict[terms.Variable, Wire] = {}

    def compile_variable(self, variable: terms.Variable) -> Wire:
        if variable.definition is None:
            return self.get_input_wire(variable)
        if isinstance(variable.definition, terms.Event):
            return self._apply_function(
                lambda is_true: terms.TRUE if is_true else terms.FALSE,
                self._compile_definition(variable),
            )
        labels = {terms.parse_state_number(variable, state): state for state in variable.states}
        return self._apply_function(labels.get, self._compile_definition(variable))

    def compile_event(self, event: terms.Event) -> Wire:
        match event:
            case terms.Is(variable, state) if isinstance(variable.definition, terms.Expr):
                number = terms.parse_state_number(variable, state)
                return self._apply_function(
                    lambda value: value == number, self._compile_definition(variable)
                )
            case terms.Is(variable, state):
                return self._apply_function(state.__eq__, self.compile_variable(variable))
            case terms.IsIn(variable, states):
                wire = self.compile_variable(variable)
                return self._apply_function(set(states).__contains__, wire)
            case terms.Not(inner):
                return self._apply_function(operator.not_, self.compile_event(inner))
            case terms.Difference(left, right):
                return self.compile_event(terms.And((left, terms.Not(right))))
            case terms.And(parts):
                return self._compile_connective(False, map(self.compile_event, parts))
            case terms.Or(parts):
                return self._compile_connective(True, map(self.compile_event, parts))
        assert isinstance(event, terms.Relation), (
            f"event has free variables or is unsupported: {event!r}"
        )
        wires = (self._compile_comparison(*part) for part in terms.get_comparisons(event))
        return self._compile_connective(False, wires)

    def compile_expression(self, term: terms.Expr) -> Wire:
        match term:
            case terms.ValueOf(variable) if variable.definition is not None:
                return self._apply_function(operator.pos, self._compile_definition(variable))
            case terms.ValueOf(variable):
                numbers = {
                    s: _narrow_to_int(terms.evaluate_expr(term, assignment={variable: s}))
                    for s in variable.states
                }
                return self._apply_function(numbers.get, self.get_input_wire(variable))
            case terms.Indicator(event):
                return self._apply_function(int, self.compile_event(event))
            case terms.Neg(inner):
                return self._apply_function(operator.neg, self.compile_expression(inner))
            case terms.Add(parts) | terms.Mul(parts):
                operation = operator.add if isinstance(term, terms.Add) else operator.mul
                operands = map(self.compile_expression, parts)
                return reduce(partial(self._apply_function, operation), operands)
            case terms.Div(left, right) | terms.Pow(left, right):
                value_function = divide_values if isinstance(term, terms.Div) else compute_power
                wires = [self.compile_expression(left), self.compile_expression(right)]
                return self._apply_function(_wrap_value_function(value_function), *wires)
            case terms.Call(function, arguments) if arguments:
                exact_operation = _wrap_value_function(
                    lambda *values: apply_function(function, list(values))
                )
                wires = [self.compile_expression(argument) for argument in arguments]
                if function in ("min", "max"):
                    return reduce(partial(self._apply_function, exact_operation), wires)
                return self._apply_function(exact_operation, *wires)
            case terms.If(condition, then, otherwise):
                wires = [
                    self.compile_event(condition),
                    self.compile_expression(then),
                    self.compile_expression(otherwise),
                ]
                return self._combine_wires(_select_branch, wires)
        return Wire("", [_narrow_to_int(terms.evaluate_expr(term))])

    def materialize_wire(self, wire: Wire) -> Wire:
        """Return a wire equivalent to `wire` whose variable has one state per distinct value."""
        if wire.variable and len(set(wire.values)) == len(wire.values):
            return wire
        return self._add_gate(wire.variable, wire.values)

    def _compile_definition(self, variable: terms.Variable) -> Wire:
        if variable not in self._definition_wires:
            definition = variable.definition
            assert definition is not None
            wire = (
                self.compile_event(definition)
                if isinstance(definition, terms.Event)
                else self.compile_expression(definition)
            )
            self._definition_wires[variable] = wire
        return self._definition_wires[variable]

    def _compile_comparison(
        self, left: terms.Expr, relation: terms.Operator, right: terms.Expr
    ) -> Wire:
        # A comparison of two variables may compare their labels.
        if isinstance(left, terms.ValueOf) and isinstance(right, terms.ValueOf):
            comparison = terms.Relation((left, right), (relation,))
            operand_variables = terms.get_variables(comparison)
            return self._apply_function(
                lambda *states: terms.evaluate_event(
                    comparison, dict(zip(operand_variables, states, strict=True))
                ),
                *map(self.compile_variable, operand_variables),
            )

        def compare_operands(first: Any, second: Any) -> bool:
            if isinstance(first, int | Fraction) and isinstance(second, int | Fraction):
                return bool(RATIONAL_COMPARISONS[relation](first, second))
            return compare_values_strictly(
                terms.normalize_value(first), relation, terms.normalize_value(second)
            )

        return self._apply_function(
            compare_operands, self.compile_expression(left), self.compile_expression(right)
        )

    def _compile_connective(self, absorbing_value: bool, wires: Iterable[Wire]) -> Wire:
        """Return the AND of `wires` if `absorbing_value` is False, or their OR if it is True.

        An operand equal to `absorbing_value` determines the result even if others are undefined.
        """

        def combine_operands(first: Any, second: Any) -> Any:
            return second if first is (not absorbing_value) or second is absorbing_value else first

        identity = Wire("", [not absorbing_value])
        return reduce(
            lambda first, second: self._combine_wires(combine_operands, [first, second]),
            wires,
            identity,
        )

    def _apply_function(self, function: Callable[..., Any], *wires: Wire) -> Wire:
        """Apply `function` to `wires`, storing any `Undefined` error as a value.

        Division by zero is therefore raised only for a state with nonzero probability.
        """

        def call_guarded(*values: Any) -> Any:
            for value in values:
                if type(value) is Undefined:
                    return value
            try:
                return function(*values)
            except Undefined as error:
                return error

        return self._combine_wires(call_guarded, wires)

    def _combine_wires(self, function: Callable[..., Any], wires: Sequence[Wire]) -> Wire:
        inputs = "".join(dict.fromkeys(wire.variable for wire in wires))
        shape = [self.sizes[variable] for variable in inputs]
        if (cell_count := math.prod(shape)) > limits.TABLE_CELLS:
            raise LimitError(
                f"one operation here has more than the limit of {limits.TABLE_CELLS:,} cases",
                "Use fewer variables, or fewer states.",
            )
        columns = []
        for variable, values in wires:
            stride = math.prod(shape[inputs.index(variable) + 1 :]) if variable else cell_count
            column = (
                [value for value in values for _ in range(stride)] if stride > 1 else list(values)
            )
            columns.append(column * (cell_count // len(column)))
        results = list(map(function, *columns, strict=True))
        if len(inputs) > 1:
            return self._add_gate(inputs, results)
        return Wire(inputs, results)

    def _add_gate(self, inputs: str, results: Sequence[Any]) -> Wire:
        states = {value: (state,) for state, value in enumerate(dict.fromkeys(results))}
        shape = [self.sizes[variable] for variable in inputs]
        output = allocate_variable(self.sizes, len(states))
        input_states = itertools.product(*map(range, shape))
        keys = map(operator.add, input_states, map(states.get, results), strict=True)
        self.factors.append(Factor(inputs + output, (*shape, len(states)), dict.fromkeys(keys, 1)))
        return Wire(output, list(states))


def _select_branch(condition: Any, then: Any, otherwise: Any) -> Any:
    return condition if isinstance(condition, Undefined) else then if condition else otherwise


def _wrap_value_function(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *values: _narrow_to_int(function(*map(terms.normalize_value, values)))


def _narrow_to_int(value: Any) -> Any:
    """Return `value` as an `int` if it is integral. Those add and hash faster than fractions."""
    return value.numerator if isinstance(value, Fraction) and value.denominator == 1 else value
