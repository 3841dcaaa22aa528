"""Candidate formulas in the parameters. sympy generates them, and z3 must verify them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from symprob.algebra.roots import eliminate_unknowns
from symprob.backends.facts.polynomials import Polynomial, Ratio
from symprob.core.terms import Value, create_symbol, simplify_value, to_sympy

MAX_TERMS = 150  # in all equations together, because `sympy.cancel` has no timeout


def generate_candidate_formulas(
    target: Ratio,
    equations: Sequence[Polynomial],
    get_parameter_value: Callable[[int], Value | None],
) -> Iterator[Value]:
    """Yield candidate formulas for `target` by solving `equations`.

    The unknowns for which `get_parameter_value` returns None are eliminated.
    """
    if sum(len(p.terms) for p in (target.numerator, target.denominator, *equations)) > MAX_TERMS:
        return
    auxiliary_symbols = set()

    def convert_unknown(index: int) -> Any:
        if (value := get_parameter_value(index)) is None:
            auxiliary_symbols.add(value := create_symbol(f'"{index}"'))
        return to_sympy(value)

    numerator, denominator, *residuals = (
        p.evaluate_at(convert_unknown, to_sympy)
        for p in (target.numerator, target.denominator, *equations)
    )
    formulas = eliminate_unknowns(numerator / denominator, residuals, auxiliary_symbols)
    yield from map(simplify_value, formulas)
