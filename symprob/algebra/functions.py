"""The language's functions, as sympy's."""

from collections.abc import Sequence
from typing import Any

lazy import sympy

from symprob.algebra.products import MAX_TRIAL_DIVISOR
from symprob.algebra.values import Value, to_sympy

SYMPY_FUNCTIONS = {
    "exp": "exp",
    "log": "log",
    "abs": "Abs",
    "min": "Min",
    "max": "Max",
    "factorial": "factorial",
    "binomial": "binomial",
    "gamma": "gamma",
}
SYMPY_CONSTANTS = {"pi": "pi", "infinity": "oo"}


def apply_function(name: str, arguments: Sequence[Value]) -> Any:
    """Return the sympy value of the function `name` at `arguments`, which may not be real."""
    operands = list(map(to_sympy, arguments))
    if name in SYMPY_CONSTANTS:
        return getattr(sympy, SYMPY_CONSTANTS[name])
    if name == "log2":
        return _compute_log2(*operands)
    if name == "root":
        return sympy.CRootOf(operands[0], operands[1] - 1)
    return getattr(sympy, SYMPY_FUNCTIONS[name])(*operands)


def split_call(value: Any) -> tuple[str, Sequence[Any]] | None:
    """Return the name and arguments that `apply_function` maps to `value`, or None."""
    if value is sympy.E:
        return "exp", [to_sympy(1)]
    if isinstance(value, sympy.CRootOf):
        return "root", [value.expr, to_sympy(value.index + 1)]
    for name, sympy_name in SYMPY_CONSTANTS.items():
        if value is getattr(sympy, sympy_name):
            return name, []
    for name, sympy_name in SYMPY_FUNCTIONS.items():
        if isinstance(value, getattr(sympy, sympy_name)):
            return name, value.args
    return None


def _compute_log2(value: Any) -> Any:
    """Return log₂ of `value`, split over small primes so that equal entropies share one form."""
    is_positive_rational = value.is_Rational and value > 0
    powers = sympy.factorrat(value, limit=MAX_TRIAL_DIVISOR) if is_positive_rational else {value: 1}
    return sympy.Add(*(k * sympy.log(base) / sympy.log(2) for base, k in powers.items()))
