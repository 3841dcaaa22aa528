"""Polynomial conditions on real unknowns, and the points that satisfy them."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from symprob.algebra.roots import get_real_root
from symprob.backends.facts.polynomials import Polynomial
from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.terms import Value

type ConditionOperator = Literal["=", "≠", ">", "≥"]
COMPARISON_FUNCTIONS = {"=": operator.eq, "≠": operator.ne, ">": operator.gt, "≥": operator.ge}


class Condition(Struct, frozen=True):
    """The comparison `polynomial operator 0`."""

    polynomial: Polynomial
    operator: ConditionOperator

    @property
    def truth_value(self) -> bool | None:
        """The truth value, or None if `polynomial` has unknowns."""
        if self.polynomial.unknowns:
            return None
        return bool(COMPARISON_FUNCTIONS[self.operator](self.polynomial.constant, 0))

    def to_negation(self) -> Condition:
        if self.operator in ("=", "≠"):
            return Condition(self.polynomial, "≠" if self.operator == "=" else "=")
        negated = self.polynomial.scale_by(Fraction(-1))
        return Condition(negated, "≥" if self.operator == ">" else ">")

    def substitute_unknowns(self, values: Mapping[int, Polynomial]) -> Condition:
        return Condition(self.polynomial.substitute_unknowns(values), self.operator)


def collect_unknowns(conditions: Iterable[Condition]) -> set[int]:
    return set().union(*(condition.polynomial.unknowns for condition in conditions))


def create_timeout_error() -> LimitError:
    return LimitError(
        f"the solver gave up on these facts: its limit is {limits.SOLVER_SECONDS} seconds",
        "State more of the probabilities as numbers, or write the problem as a network.",
    )


@dataclass(frozen=True, slots=True)
class AlgebraicNumber:
    """An irrational number: the `index`-th smallest real root of a polynomial, from 0."""

    coefficients: tuple[int, ...]  # in ascending order of degree
    index: int
    smtlib_text: str = field(compare=False)


type Real = Fraction | AlgebraicNumber
type Point = Mapping[int, Real]
"""A value for each unknown. An omitted unknown is unconstrained and defaults to 0."""


def to_exact_value(number: Real) -> Value:
    """Convert `number` to a value, in real radicals where sympy finds them."""
    if isinstance(number, Fraction):
        return number
    return get_real_root(number.coefficients, number.index)
