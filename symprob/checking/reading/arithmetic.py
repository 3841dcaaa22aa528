"""Evaluates the syntax tree of an arithmetic R or Python expression without executing it."""

import ast
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

type Vector = Sequence[Fraction]
"""As in R, a number is a vector of length 1."""

MAX_BITS = 4_000  # of a numerator or a denominator
MAX_LENGTH = 200  # of a vector; also the largest exponent or factorial


class NotArithmeticError(Exception):
    """The expression has a subexpression that cannot be evaluated without executing code."""


def _require_count(value: Fraction) -> int:
    if value.denominator != 1 or not 0 <= value <= MAX_LENGTH:
        raise NotArithmeticError(f"{value} is not an integer from 0 to {MAX_LENGTH}")
    return value.numerator


def _raise_to_power(base: Fraction, exponent: Fraction) -> Fraction:
    if exponent.denominator != 1:
        return Fraction(math.pow(base, exponent))
    power = base ** _require_count(abs(exponent))
    return power if exponent >= 0 else 1 / power


def _compute_binomial(size: Fraction, count: Fraction) -> Fraction:
    return Fraction(math.comb(_require_count(size), _require_count(count)))


def _compute_binomial_mass(count: Fraction, size: Fraction, probability: Fraction) -> Fraction:
    failure_factor = _raise_to_power(1 - probability, size - count)
    return _compute_binomial(size, count) * _raise_to_power(probability, count) * failure_factor


def _compute_binomial_tail(
    count: Fraction, size: Fraction, probability: Fraction, is_lower_tail: Fraction = Fraction(1)
) -> Fraction:
    counts = map(Fraction, range(_require_count(count) + 1))
    lower_tail = sum((_compute_binomial_mass(k, size, probability) for k in counts), Fraction(0))
    return lower_tail if is_lower_tail else 1 - lower_tail


OPERATORS: Mapping[type, Callable[..., Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _raise_to_power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
ELEMENTWISE_FUNCTIONS: Mapping[str, Callable[..., Fraction]] = {
    "sqrt": lambda x: Fraction(math.sqrt(x)),
    "exp": lambda x: Fraction(math.exp(x)),
    "log": lambda x: Fraction(math.log(x)),
    "abs": abs,
    "float": lambda x: x,
    "round": lambda x, digits=Fraction(0): round(x, _require_count(digits)),
    "factorial": lambda n: Fraction(math.factorial(_require_count(n))),
    "choose": _compute_binomial,
    "comb": _compute_binomial,
    "dbinom": _compute_binomial_mass,
    "pbinom": _compute_binomial_tail,
}
PARAMETERS = {
    "round": ("x", "digits"),
    "dbinom": ("x", "size", "prob"),
    "pbinom": ("q", "size", "prob", "lower_tail"),
}
CONSTANTS: Mapping[str, Vector] = {"TRUE": [Fraction(1)], "FALSE": [Fraction(0)]}


def evaluate_expression(node: ast.expr, variables: Mapping[str, Vector]) -> Vector:
    """Return the value of `node`, or raise `NotArithmeticError`."""
    try:
        result = _evaluate_node(node, variables)
    except (ArithmeticError, ValueError, TypeError, RecursionError) as error:
        raise NotArithmeticError(str(error)) from None
    sizes = (max(abs(value.numerator), value.denominator).bit_length() for value in result)
    if not 0 < len(result) <= MAX_LENGTH or max(sizes) > MAX_BITS:
        raise NotArithmeticError(
            f"expected 1 to {MAX_LENGTH} elements (got {len(result)}) of at most {MAX_BITS} bits"
        )
    return result


def _evaluate_node(node: ast.expr, variables: Mapping[str, Vector]) -> Vector:
    def evaluate_nodes(*nodes: ast.expr) -> list[Vector]:
        return [evaluate_expression(child, variables) for child in nodes]

    match node:
        case ast.Name(name) if name in variables:
            return variables[name]
        case ast.Constant(value) if type(value) in (int, float):
            return [Fraction(repr(value))]
        case ast.BinOp(left, operator_node, right) if type(operator_node) in OPERATORS:
            return _broadcast_arguments(OPERATORS[type(operator_node)], evaluate_nodes(left, right))
        case ast.UnaryOp(operator_node, operand) if type(operator_node) in OPERATORS:
            return _broadcast_arguments(OPERATORS[type(operator_node)], evaluate_nodes(operand))
        case ast.List(elements):
            return [value for vector in evaluate_nodes(*elements) for value in vector]
        case ast.Call(ast.Name(name), positional, keywords):
            function_name = name.rpartition("_")[2]  # without its module, as in np.sqrt
            keyword_nodes = {keyword.arg: keyword.value for keyword in keywords}
            remaining_parameters = PARAMETERS.get(function_name, ())[len(positional) :]
            parameters = remaining_parameters[: len(keyword_nodes)]
            if keyword_nodes.keys() != {*parameters}:
                raise NotArithmeticError(f"{name} has the unknown arguments {[*keyword_nodes]}")
            arguments = evaluate_nodes(*positional, *(keyword_nodes[p] for p in parameters))
            if function_name in ELEMENTWISE_FUNCTIONS:
                return _broadcast_arguments(ELEMENTWISE_FUNCTIONS[function_name], arguments)
            values = [value for vector in arguments for value in vector]
            if function_name in ("c", "array", "sum"):
                return [sum(values, Fraction(0))] if function_name == "sum" else values
    raise NotArithmeticError(f"{type(node).__name__} is not arithmetic")


def _broadcast_arguments(function: Callable[..., Fraction], arguments: Sequence[Vector]) -> Vector:
    """Apply `function` elementwise to `arguments`, repeating each vector of length 1."""
    length = max(map(len, arguments))
    columns = ([*vector] * length if len(vector) == 1 else vector for vector in arguments)
    return list(map(function, *columns, strict=True))
