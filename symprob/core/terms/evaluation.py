"""Exact evaluation of expressions and events under an assignment."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Any

from symprob.algebra import functions, values
from symprob.algebra.values import Value
from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError, Undefined
from symprob.core.terms import nodes
from symprob.core.terms.binding import is_constant, substitute_terms
from symprob.core.terms.constructors import get_comparisons
from symprob.core.terms.traversal import Assignment, instantiate_term, parse_state_number
lazy from symprob.algebra import integrals

type LeafEvaluator = Callable[[nodes.Expr], Value]
"""A callback that returns the value of a `Parameter`, `Prob`, `Measure` or `NamedQuantity`."""

ORDERING_OPERATORS: dict[nodes.Operator, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
}
RATIONAL_FUNCTIONS: dict[str, Callable[[list[Value]], Value]] = {
    "min": min,
    "max": max,
    "abs": lambda arguments: abs(arguments[0]),
}
EMPTY_ASSIGNMENT: Assignment = {}
SYMBOLIC_FACTOR_DIGITS = 100  # an expanded product has a term for each of its factors
MAX_RESULT_BITS = 7 * limits.DIGITS  # of a sum or product: about 2 * `limits.DIGITS` digits


def evaluate_parameter(term: nodes.Expr) -> Value:
    if isinstance(term, nodes.Parameter):
        return values.create_symbol(term.name)
    raise InputError("a number is needed here", "Write it with numbers and parameters only.")


def count_assignments(variables: Iterable[nodes.Variable]) -> int:
    return math.prod(len(variable.states) for variable in variables)


def iter_assignments(variables: Iterable[nodes.Variable]) -> Iterator[dict[nodes.Variable, str]]:
    """Yield every assignment of `variables`, the first variable varying slowest.

    Raise `LimitError` if there are more than `limits.TABLE_CELLS`.
    """
    variable_tuple = tuple(variables)
    if count_assignments(variable_tuple) > limits.TABLE_CELLS:
        raise LimitError(
            f"these variables have more than the limit of {limits.TABLE_CELLS:,} joint states",
            "Fix the states of some of them.",
        )
    for states in itertools.product(*(variable.states for variable in variable_tuple)):
        yield dict(zip(variable_tuple, states, strict=True))


def evaluate_expr(
    term: nodes.Expr,
    evaluate_leaf: LeafEvaluator = evaluate_parameter,
    assignment: Assignment = EMPTY_ASSIGNMENT,
) -> Value:
    """Return the exact value of `term` with its free variables set by `assignment`."""
    match term:
        case nodes.Number(value):
            return value
        case nodes.Add(terms):
            operands = (evaluate_expr(addend, evaluate_leaf, assignment) for addend in terms)
            return _reduce_values(operator.add, operands)
        case nodes.Mul(factors):
            operands = (evaluate_expr(factor, evaluate_leaf, assignment) for factor in factors)
            return _reduce_values(operator.mul, operands)
        case nodes.Neg(inner):
            return -evaluate_expr(inner, evaluate_leaf, assignment)
        case nodes.Div(numerator, denominator):
            return divide_values(
                evaluate_expr(numerator, evaluate_leaf, assignment),
                evaluate_expr(denominator, evaluate_leaf, assignment),
            )
        case nodes.Pow(base, exponent):
            return compute_power(
                evaluate_expr(base, evaluate_leaf, assignment),
                evaluate_expr(exponent, evaluate_leaf, assignment),
            )
        case nodes.Call(function, arguments):
            return apply_function(
                function, [evaluate_expr(a, evaluate_leaf, assignment) for a in arguments]
            )
        case nodes.ValueOf(variable):
            return _evaluate_variable(variable, evaluate_leaf, assignment)
        case nodes.Indicator(event):
            return Fraction(evaluate_event(event, assignment, evaluate_leaf))
        case nodes.If(condition, then, otherwise):
            branch = then if evaluate_event(condition, assignment, evaluate_leaf) else otherwise
            return evaluate_expr(branch, evaluate_leaf, assignment)
        case nodes.Binder():
            return _evaluate_binder(term, evaluate_leaf, assignment)
    return evaluate_leaf(instantiate_term(term, assignment))


def evaluate_event(
    event: nodes.Event, assignment: Assignment, evaluate_leaf: LeafEvaluator = evaluate_parameter
) -> bool:
    """Return whether `event` is true under `assignment`, which must cover its base variables."""
    match event:
        case nodes.Is(variable, state):
            return _resolve_state(variable, assignment) == state
        case nodes.IsIn(variable, states):
            return _resolve_state(variable, assignment) in states
        case nodes.VariableRef():
            return True
        case nodes.And(operands):
            return all(evaluate_event(operand, assignment, evaluate_leaf) for operand in operands)
        case nodes.Or(operands):
            return any(evaluate_event(operand, assignment, evaluate_leaf) for operand in operands)
        case nodes.Not(inner):
            return not evaluate_event(inner, assignment, evaluate_leaf)
        case nodes.Do(inner):
            return evaluate_event(inner, assignment, evaluate_leaf)
        case nodes.Difference(left, right):
            is_in_left = evaluate_event(left, assignment, evaluate_leaf)
            return is_in_left and not evaluate_event(right, assignment, evaluate_leaf)
    assert isinstance(event, nodes.Relation), f"cannot evaluate event {event!r}"
    return all(
        _evaluate_comparison(*comparison, evaluate_leaf, assignment)
        for comparison in get_comparisons(event)
    )


def compare_values(left: Value, comparator: nodes.Operator, right: Value) -> bool:
    are_equal = values.is_equal(left, right)
    if comparator in ("=", "≠"):
        return are_equal == (comparator == "=")
    difference = values.normalize_value(left - right)
    if not isinstance(difference, Fraction) and not are_equal:
        _require_constant(difference)
        difference = difference.evalf(30, maxn=2000)
    return bool(ORDERING_OPERATORS[comparator](0 if are_equal else difference, 0))


def compare_values_strictly(left: Value, comparator: nodes.Operator, right: Value) -> bool:
    """Compare like `compare_values`, but reject a parameter in `=` and `≠` too.

    Raise `InputError` if `left - right` depends on a parameter.
    """
    if not (type(left) is type(right) is Fraction or values.is_equal(left, right)):
        # A parameter p is not known to differ from 1/2, so p ≠ 1/2 cannot be decided.
        _require_constant(values.normalize_value(left - right))
    return compare_values(left, comparator, right)


def _require_constant(difference: Value) -> None:
    if not isinstance(difference, Fraction) and difference.free_symbols:
        raise InputError("this comparison depends on a parameter", "Give the parameter a value.")


def divide_values(numerator: Value, denominator: Value) -> Value:
    if values.is_equal(denominator, Fraction(0)):
        raise Undefined("this divides by zero", "Check the denominator.")
    return _reduce_values(operator.truediv, iter((numerator, denominator)))


def compute_power(base: Value, exponent: Value) -> Value:
    if isinstance(exponent, Fraction):
        _check_digit_limit(abs(exponent) * _count_digits(base))
        if exponent < 0:
            return divide_values(Fraction(1), compute_power(base, -exponent))
        if exponent.denominator == 1:
            return values.normalize_value(base**exponent.numerator)
    else:  # simplification moves the numbers of the exponent into the base
        _check_digit_limit(values.get_max_constant(exponent) * _count_digits(base))
    return _require_real(values.to_sympy(base) ** values.to_sympy(exponent))


def _count_digits(base: Value) -> Fraction:
    """Return the size of a power of `base`, for each unit of the exponent."""
    if isinstance(base, Fraction):
        return Fraction(math.log10(max(abs(base.numerator), base.denominator)))
    return Fraction(SYMBOLIC_FACTOR_DIGITS)


def apply_function(function: nodes.Function, arguments: list[Value]) -> Value:
    are_rational = all(isinstance(argument, Fraction) for argument in arguments)
    if are_rational and function in RATIONAL_FUNCTIONS:
        return RATIONAL_FUNCTIONS[function](arguments)
    if are_rational and function in ("factorial", "binomial", "gamma"):
        max_magnitude = max(map(abs, arguments))
        digits_per_factor = 1 if function == "binomial" else int(max_magnitude).bit_length() // 3
        _check_digit_limit(max_magnitude * digits_per_factor)
        if function != "gamma" and all(argument.denominator == 1 for argument in arguments):
            return _compute_factorial_or_binomial([int(argument) for argument in arguments])
    elif function in ("factorial", "binomial"):  # simplification expands (k + m)! to m factors
        offsets = (values.get_max_constant(a) for a in arguments if not isinstance(a, Fraction))
        _check_digit_limit(max(offsets) * SYMBOLIC_FACTOR_DIGITS)
    if function == "sqrt":
        return compute_power(arguments[0], Fraction(1, 2))
    value = functions.apply_function(function, arguments)
    return (
        values.normalize_value(value) if function in ("root", "infinity") else _require_real(value)
    )


def _reduce_values(operation: Callable[[Any, Any], Any], operands: Iterator[Value]) -> Value:
    result = next(operands)
    for value in operands:
        result = operation(result, value)
        if (
            type(result) is Fraction
            and (result.numerator | result.denominator).bit_length() > MAX_RESULT_BITS
        ):
            _check_digit_limit(Fraction(MAX_RESULT_BITS))
    return values.normalize_value(result)


def _compute_factorial_or_binomial(integers: list[int]) -> Fraction:
    if integers[0] < 0:
        raise Undefined("a negative number of things cannot be arranged or chosen from")
    if len(integers) == 1:
        return Fraction(math.factorial(integers[0]))
    return Fraction(math.comb(*integers) if integers[1] >= 0 else 0)


def _check_digit_limit(digit_count: Fraction) -> None:
    if digit_count > limits.DIGITS:
        raise LimitError(
            f"this number is too large: the limit is {limits.DIGITS:,} digits",
            "Check the exponent.",
        )


def _require_real(value: Any) -> Value:
    if not value.free_symbols and not value.is_real:
        raise Undefined("this is not a real number", "Check the root or the logarithm.")
    return values.normalize_value(value)


def _resolve_state(variable: nodes.Variable, assignment: Assignment) -> str:
    if variable in assignment:
        return assignment[variable]
    if variable.definition is None:
        name = variable.name
        raise InputError(
            f"{name} stands where a number is needed", f"Write P({name}) for its chance."
        )
    if isinstance(variable.definition, nodes.Event):
        return nodes.TRUE if evaluate_event(variable.definition, assignment) else nodes.FALSE
    value = evaluate_expr(variable.definition, assignment=assignment)
    return next(state for state in variable.states if parse_state_number(variable, state) == value)


def _evaluate_variable(
    variable: nodes.Variable, evaluate_leaf: LeafEvaluator, assignment: Assignment
) -> Value:
    if variable not in assignment and isinstance(variable.definition, nodes.Expr):
        return evaluate_expr(variable.definition, evaluate_leaf, assignment)
    if variable not in assignment and variable.definition is None:
        return evaluate_leaf(nodes.ValueOf(variable))
    number = parse_state_number(variable, state := _resolve_state(variable, assignment))
    if number is None:
        raise InputError(
            f"{variable.name} is used as a number, but its state {state} is not one",
            f"Compare it with a state, as in {variable.name} = {state}.",
        )
    return number


def _evaluate_comparison(
    left: nodes.Expr,
    comparator: nodes.Operator,
    right: nodes.Expr,
    evaluate_leaf: LeafEvaluator,
    assignment: Assignment,
) -> bool:
    if (
        isinstance(left, nodes.ValueOf)
        and isinstance(right, nodes.ValueOf)
        and comparator in ("=", "≠")
    ):
        labels = [
            (side.variable, _resolve_state(side.variable, assignment)) for side in (left, right)
        ]
        if any(parse_state_number(*label) is None for label in labels):
            return (labels[0][1] == labels[1][1]) == (comparator == "=")
    return compare_values_strictly(
        evaluate_expr(left, evaluate_leaf, assignment),
        comparator,
        evaluate_expr(right, evaluate_leaf, assignment),
    )


def _evaluate_binder(
    term: nodes.Binder, evaluate_leaf: LeafEvaluator, assignment: Assignment
) -> Value:
    """Return the value of `term`. One over a range that cannot be listed is a leaf."""
    if isinstance(term.index, tuple):
        _require_states(term.index)
        assignments = ({**assignment, **states} for states in iter_assignments(term.index))
        operands = [evaluate_expr(term.body, evaluate_leaf, a) for a in assignments]
    elif isinstance(term.index.domain, nodes.RealInterval):
        return _evaluate_integral(term.index, term.body, evaluate_leaf, assignment)
    elif (integers := list_integers(term.index.domain)) is not None:
        parameter = term.index.parameter
        bodies = (
            substitute_terms(term.body, {parameter: nodes.Number(Fraction(i))}) for i in integers
        )
        operands = [evaluate_expr(body, evaluate_leaf, assignment) for body in bodies]
    else:
        return evaluate_leaf(instantiate_term(term, assignment))
    if term.operator == "max":
        return apply_function("max", operands)
    operation, identity = (operator.add, 0) if term.operator == "sum" else (operator.mul, 1)
    return _reduce_values(operation, iter(operands or [Fraction(identity)]))


def list_integers(domain: nodes.IntegerRange) -> range | None:
    """Return the members of `domain`, or None unless it has numeric bounds and few enough."""
    if not is_constant(domain) or domain.high == nodes.INFINITY:
        return None
    bounds = [evaluate_expr(bound) for bound in (domain.low, domain.high)]
    if not all(isinstance(bound, Fraction) for bound in bounds):
        return None
    low, high = math.ceil(bounds[0]), math.floor(bounds[1])
    return range(low, high + 1) if high - low < limits.STATES else None


def is_listable(index: nodes.RangeIndex) -> bool:
    return isinstance(index.domain, nodes.IntegerRange) and list_integers(index.domain) is not None


def _require_states(variables: Iterable[nodes.Variable]) -> None:
    for variable in variables:
        if not variable.states:
            raise InputError(
                f"the states of {variable.name} are not known",
                f"Declare them: var {variable.name} in {{a, b}}.",
            )


def _evaluate_integral(
    index: nodes.RangeIndex, body: nodes.Expr, evaluate_leaf: LeafEvaluator, assignment: Assignment
) -> Value:
    symbol = values.create_symbol(index.parameter.name)

    def evaluate_body_leaf(leaf: nodes.Expr) -> Value:
        return symbol if leaf == index.parameter else evaluate_leaf(leaf)

    bounds = index.domain.low, index.domain.high
    low, high = (evaluate_expr(bound, evaluate_leaf, assignment) for bound in bounds)
    integrand = evaluate_expr(body, evaluate_body_leaf, assignment)
    return compute_integral(integrand, index.parameter, low, high)


def compute_integral(
    integrand: Value, parameter: nodes.Parameter, low: Value, high: Value
) -> Value:
    """Return the integral of `integrand` over `parameter`, from `low` to `high`."""
    value = integrals.integrate_value(integrand, values.create_symbol(parameter.name), low, high)
    if value is None:
        raise InputError(
            f"the integral over {parameter.name} has no finite closed form",
            f"Write the probabilities as polynomials in {parameter.name}.",
        )
    if not isinstance(value, Fraction) and value.is_infinite:
        raise Undefined("this integral is infinite")
    return value
