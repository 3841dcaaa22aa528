"""Polynomials and rational functions over ℚ, so that simple problems do not import sympy."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any

from msgspec import Struct

from symprob.core import limits
from symprob.core.diagnostics import LimitError

type Monomial = tuple[int, ...]
"""The indices of the unknowns in a product, ascending; a power repeats its unknown."""
type Terms = Collection[tuple[Monomial, Fraction]]


class Polynomial:
    def __init__(self, terms: Iterable[tuple[Monomial, Fraction]] = ()) -> None:
        coefficients: dict[Monomial, Fraction] = {}
        for monomial, coefficient in terms:
            if monomial in coefficients:
                coefficients[monomial] += coefficient
            else:
                coefficients[monomial] = coefficient
        self.terms = {
            monomial: coefficient for monomial, coefficient in coefficients.items() if coefficient
        }

    @classmethod
    def from_constant(cls, value: Fraction | int) -> Polynomial:
        return cls([((), Fraction(value))])

    @classmethod
    def from_unknowns(cls, *unknowns: int) -> Polynomial:
        """Return the sum of `unknowns`, each with coefficient 1."""
        one = Fraction(1)
        return cls(((unknown,), one) for unknown in unknowns)

    @cached_property
    def unknowns(self) -> frozenset[int]:
        return frozenset(unknown for monomial in self.terms for unknown in monomial)

    @cached_property
    def degree(self) -> int:
        return max(map(len, self.terms), default=0)

    @property
    def constant(self) -> Fraction:
        return self.terms.get((), Fraction(0))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.unknowns)

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial([*self.terms.items(), *other.terms.items()])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other.scale_by(Fraction(-1))

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial(_multiply_terms(self.terms.items(), other.terms.items()))

    def scale_by(self, factor: Fraction) -> Polynomial:
        return Polynomial(
            (monomial, coefficient * factor) for monomial, coefficient in self.terms.items()
        )

    @cached_property
    def integer_terms(self) -> dict[Monomial, int]:
        """The terms, multiplied by the least common multiple of their denominators."""
        multiplier = math.lcm(*(coefficient.denominator for coefficient in self.terms.values()))
        return {
            monomial: coefficient.numerator * multiplier // coefficient.denominator
            for monomial, coefficient in self.terms.items()
        }

    def substitute_unknowns(self, values: Mapping[int, Polynomial]) -> Polynomial:
        if values.keys().isdisjoint(self.unknowns):
            return self
        terms: list[tuple[Monomial, Fraction]] = []
        for monomial, coefficient in self.terms.items():
            product = [(tuple(u for u in monomial if u not in values), coefficient)]
            for value in (values[u] for u in monomial if u in values):
                if len(product) > 1:  # combine like terms to avoid exponential growth
                    product = [*Polynomial(product).terms.items()]
                product = _multiply_terms(product, value.terms.items())
            terms += product
        return Polynomial(terms)

    def evaluate_at(
        self,
        get_value: Callable[[int], Any],
        convert_coefficient: Callable[[Fraction], Any] = Fraction,
    ) -> Any:
        """Evaluate in the arithmetic of the results of `get_value` and `convert_coefficient`."""
        parts = (
            math.prod(map(get_value, monomial), start=convert_coefficient(coefficient))
            for monomial, coefficient in self.terms.items()
        )
        return sum(parts, convert_coefficient(Fraction(0)))

    def divide_exactly(self, divisor: Polynomial) -> Polynomial | None:
        """Return the quotient by `divisor`, or None if the remainder is nonzero."""
        if self.terms and not divisor.unknowns <= self.unknowns:
            return None
        quotient, remainder = Polynomial(), self
        divisor_leading = max(divisor.terms, key=_get_monomial_key)
        while remainder.terms:
            remainder_leading = max(remainder.terms, key=_get_monomial_key)
            if Counter(divisor_leading) - Counter(remainder_leading):
                return None
            monomial = tuple((Counter(remainder_leading) - Counter(divisor_leading)).elements())
            coefficient = remainder.terms[remainder_leading] / divisor.terms[divisor_leading]
            quotient_term = Polynomial([(monomial, coefficient)])
            quotient, remainder = quotient + quotient_term, remainder - quotient_term * divisor
        return quotient


def _multiply_terms(first: Terms, second: Terms) -> list[tuple[Monomial, Fraction]]:
    if len(first) * len(second) > limits.POLYNOMIAL_TERMS:
        raise create_term_limit_error()
    return [
        (tuple(sorted(monomial + other_monomial)), coefficient * other_coefficient)
        for monomial, coefficient in first
        for other_monomial, other_coefficient in second
    ]


def create_term_limit_error() -> LimitError:
    return LimitError(
        f"multiplied out, these facts pass the limit of {limits.POLYNOMIAL_TERMS:,} terms",
        "Check the exponents, or state more of the probabilities as numbers.",
    )


def _get_monomial_key(monomial: Monomial) -> tuple[int, Monomial]:
    return len(monomial), monomial[::-1]


UNIT_POLYNOMIAL = Polynomial.from_constant(1)


class Ratio(Struct, frozen=True, dict=True):
    """A rational function. The denominator is stored factored, which simplifies cancellation."""

    numerator: Polynomial
    denominator_factors: tuple[Polynomial, ...] = ()

    @classmethod
    def from_constant(cls, value: Fraction | int) -> Ratio:
        return cls(Polynomial.from_constant(value))

    @classmethod
    def from_factors(cls, numerator: Polynomial, factors: Iterable[Polynomial]) -> Ratio:
        """Return `numerator` over the product of `factors`, cancelling those that divide it."""
        remaining_factors = []
        for factor in factors:
            if not factor.terms:
                raise ZeroDivisionError("a factor of the denominator is the zero polynomial")
            if (quotient := numerator.divide_exactly(factor)) is None:
                remaining_factors.append(factor)
            else:
                numerator = quotient
        return cls(numerator, tuple(remaining_factors))

    @cached_property
    def denominator(self) -> Polynomial:
        return math.prod(self.denominator_factors, start=UNIT_POLYNOMIAL)

    @property
    def unknowns(self) -> frozenset[int]:
        return self.numerator.unknowns | self.denominator.unknowns

    @property
    def is_linear(self) -> bool:
        return self.numerator.degree <= 1 and self.denominator.degree <= 1

    def __add__(self, other: Ratio) -> Ratio:
        left_factors = Counter(self.denominator_factors)
        right_factors = Counter(other.denominator_factors)
        left = math.prod((right_factors - left_factors).elements(), start=self.numerator)
        right = math.prod((left_factors - right_factors).elements(), start=other.numerator)
        return Ratio.from_factors(left + right, (left_factors | right_factors).elements())

    def __neg__(self) -> Ratio:
        return Ratio(self.numerator.scale_by(Fraction(-1)), self.denominator_factors)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio.from_factors(
            self.numerator * other.numerator, self.denominator_factors + other.denominator_factors
        )

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio.from_factors(
            self.numerator * other.denominator, (*self.denominator_factors, other.numerator)
        )

    def substitute_unknowns(self, values: Mapping[int, Polynomial]) -> Ratio:
        factors = (factor.substitute_unknowns(values) for factor in self.denominator_factors)
        return Ratio.from_factors(self.numerator.substitute_unknowns(values), factors)
