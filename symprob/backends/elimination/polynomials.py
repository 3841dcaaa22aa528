"""Non-rational entries as polynomials, which sympy multiplies faster than expression trees."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from typing import Any

from symprob.algebra.rings import create_ring
from symprob.algebra.values import cancel_fraction
from symprob.backends.elimination import sparse
from symprob.backends.elimination.factors import Cells
from symprob.backends.elimination.planning import Plan, Step
from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.terms import Value, is_equal, normalize_value


class PolynomialArithmetic:
    """Arithmetic in a ring with a generator for each parameter, missing entry, root or density."""

    def __init__(self, factors: Iterable[Cells]) -> None:
        cells = {cell for factor in factors for cell in factor.values()}
        atoms = {atom for cell in cells if not isinstance(cell, int) for atom in _iter_atoms(cell)}
        self.ring, self.generators = create_ring(atoms)
        self.atoms = list(self.generators)
        self.to_polynomial = cache(self._build_polynomial)

    def convert_cells(self, cells: Cells) -> Cells:
        return {key: self.to_polynomial(cell) for key, cell in cells.items()}

    def contract_factors(self, plan: Plan, step: Step, first: Cells, second: Cells) -> Cells:
        _check_term_count(_get_max_term_count(first) * _get_max_term_count(second))
        result = sparse.contract_factors(plan, step, first, second)
        # Each term stores an exponent for every atom.
        _check_term_count(_get_max_term_count(result) * len(self.atoms))
        return result

    def remove_common_factor(self, cells: Sequence[Any]) -> list[Value]:
        """Return the values of `cells`, divided by their GCD if all quotients are constants."""
        divisor = reduce(lambda first, second: first.gcd(second), cells, self.ring.zero)
        quotients = [cell.exquo(divisor) for cell in cells]
        if all(quotient.is_ground for quotient in quotients):  # so they all have one sign
            return [abs(self.to_value(quotient)) for quotient in quotients]
        return [self.to_value(cell) for cell in cells]

    def is_zero(self, cell: Any) -> bool:
        if len(cell) < 2 or all(atom.is_Symbol for atom in self.atoms):
            return not cell
        return is_equal(self.to_value(cell), normalize_value(0))

    def divide_polynomials(self, numerator: Any, denominator: Any) -> Value:
        numerator, denominator = self.ring(numerator), self.ring(denominator)
        if denominator.is_ground:
            return self.to_value(numerator / denominator.LC)
        numerator, denominator = numerator.cancel(denominator)
        return self._cancel_reciprocals(self.to_value(numerator) / self.to_value(denominator))

    def to_value(self, cell: Any) -> Value:
        return self._cancel_reciprocals(cell.as_expr(*self.atoms))

    def _cancel_reciprocals(self, value: Any) -> Value:
        """Cancel m with 1/m in `value`. The ring treats them as unrelated generators."""
        value = normalize_value(value)
        has_symbolic_power = any(atom.is_Pow and atom.free_symbols for atom in self.atoms)
        return cancel_fraction(value) if has_symbolic_power else value

    def _build_polynomial(self, value: Any) -> Any:
        if isinstance(value, int) or value.is_Rational:
            return self.ring(value)
        if value in self.generators:
            return self.generators[value]
        if value.is_Pow:
            return self.to_polynomial(value.base) ** int(value.exp)
        return (sum if value.is_Add else math.prod)(map(self.to_polynomial, value.args))


def _get_max_term_count(cells: Cells) -> int:
    return max(map(len, cells.values()), default=0)


def _check_term_count(term_count: int) -> None:
    if term_count > limits.POLYNOMIAL_TERMS:
        raise LimitError(
            f"the formula for this is too long: the limit is {limits.POLYNOMIAL_TERMS:,} terms, "
            "and fewer with many parameters",
            "Give numbers to more of the parameters and table entries.",
        )


def _iter_atoms(value: Any) -> Iterator[Any]:
    if value.is_Add or value.is_Mul:
        for part in value.args:
            yield from _iter_atoms(part)
    elif value.is_Pow and value.exp.is_Integer and value.exp > 0:
        yield from _iter_atoms(value.base)
    elif not value.is_Rational:
        yield value
