"""Whether an equation follows from others by solving each for one unknown, and substituting."""

from collections.abc import Iterable
from typing import Any

lazy import sympy

from symprob.algebra.values import Value, to_sympy


def follows_by_elimination(premises: Iterable[Value], goal: Value) -> bool:
    """Return whether `goal` is 0 where `premises` are, and no coefficient of an unknown is."""
    solutions: dict[Any, Any] = {}

    def reduce_value(value: Value) -> Any:
        return sympy.numer(sympy.cancel(to_sympy(value).xreplace(solutions)))

    for premise in premises:
        factors = [factor for factor, _ in sympy.factor_list(reduce_value(premise))[1]]
        equation = max(factors, key=sympy.count_ops, default=sympy.S.Zero)
        unknowns = sorted(equation.free_symbols, key=str)
        if unknown := next((u for u in unknowns if sympy.degree(equation, u) == 1), None):
            slope, intercept = equation.as_poly(unknown).all_coeffs()
            solution = {unknown: -intercept / slope}
            solutions = {u: sympy.cancel(v.xreplace(solution)) for u, v in solutions.items()}
            solutions |= solution
    return bool(reduce_value(goal) == 0)
