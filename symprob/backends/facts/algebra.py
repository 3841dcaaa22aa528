"""Conversion of expressions and claims to polynomials in indexed unknowns."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from fractions import Fraction

from msgspec import Struct, field

from symprob.backends.facts.conditions import Condition, ConditionOperator, collect_unknowns
from symprob.backends.facts.expansion import expand_claim, expand_moment
from symprob.backends.facts.polynomials import (
    UNIT_POLYNOMIAL,
    Polynomial,
    Ratio,
    create_term_limit_error,
)
from symprob.core import limits, terms
from symprob.core.diagnostics import Undefined
from symprob.core.notation import render_text
from symprob.core.terms.evaluation import EMPTY_ASSIGNMENT

CONDITION_OPERATORS: dict[terms.Operator, ConditionOperator] = {
    "=": "=",
    "≠": "≠",
    ">": ">",
    "≥": "≥",
    "<": ">",
    "≤": "≥",
}
# Threads that share a model share its `Algebra`, and converting a term may add unknowns to it.
_UNKNOWNS_LOCK = threading.RLock()


class Rank(IntEnum):
    """The order in which unknowns are eliminated. Answers are expressed in the higher ranks."""

    CELL = 0
    QUANTITY = 1
    PARAMETER = 2
    FUNCTION = 3  # of parameters and numbers only: √2, exp(−λ)


class Unknown(Struct):
    term: terms.Expr
    rank: Rank
    conditions: list[Condition] = field(default_factory=list)  # implied by its definition
    is_exact: bool = True  # whether `conditions` define it completely; False for exp(−λ)


type Preconditions = dict[Condition, terms.Expr]
"""The conditions for an expression to be defined, each mapped to the term that must be nonzero."""


class Algebra(ABC):
    """Converts terms to ratios of polynomials. A subclass defines how probabilities convert."""

    def __init__(self) -> None:
        self.unknowns: list[Unknown] = []
        self.unknown_indices: dict[terms.Expr, int] = {}

    @abstractmethod
    def convert_probability(self, prob: terms.Prob, preconditions: Preconditions) -> Ratio: ...

    def get_rank(self, index: int) -> Rank:
        return self.unknowns[index].rank

    def add_unknown(self, term: terms.Expr, rank: Rank) -> Unknown:
        self.unknown_indices[term] = len(self.unknowns)
        self.unknowns.append(Unknown(term, rank))
        return self.unknowns[-1]

    def get_unknown_ratio(self, term: terms.Expr) -> Ratio:
        return Ratio(Polynomial.from_unknowns(self.unknown_indices[term]))

    def convert_parameter(self, parameter: terms.Parameter) -> Ratio:
        if parameter not in self.unknown_indices:
            self.add_unknown(parameter, Rank.PARAMETER)
        return self.get_unknown_ratio(parameter)

    def collect_dependencies(
        self, indices: Iterable[int], excluded: Collection[int] = ()
    ) -> list[int]:
        """Return `indices` and the unknowns that their definitions depend on, except `excluded`."""
        visited: set[int] = set()
        stack = list(indices)
        while stack:
            if (index := stack.pop()) not in visited and index not in excluded:
                visited.add(index)
                stack += collect_unknowns(self.unknowns[index].conditions)
        return sorted(visited)

    def get_defining_conditions(self, indices: Iterable[int]) -> list[Condition]:
        return [condition for index in indices for condition in self.unknowns[index].conditions]

    def has_min_rank(self, rank: Rank, *ratios: Ratio) -> bool:
        """Return whether every unknown in `ratios` has at least `rank`."""
        return all(self.get_rank(unknown) >= rank for ratio in ratios for unknown in ratio.unknowns)

    def convert_claim(self, claim: terms.Claim, preconditions: Preconditions) -> list[Condition]:
        return [
            self.convert_comparison(
                self.to_ratio(left, preconditions),
                operator,
                self.to_ratio(right, preconditions),
                preconditions,
            )
            for left, operator, right in expand_claim(claim)
        ]

    def convert_comparison(
        self, left: Ratio, operator: terms.Operator, right: Ratio, preconditions: Preconditions
    ) -> Condition:
        difference = right - left if operator in "<≤" else left - right
        if operator in "=≠":
            return Condition(difference.numerator, CONDITION_OPERATORS[operator])
        unsigned = (
            factor
            for factor in difference.denominator_factors
            if Condition(factor, ">") not in preconditions
        )
        polynomial = math.prod(unsigned, start=difference.numerator)
        return Condition(polynomial, CONDITION_OPERATORS[operator])

    def to_ratio(
        self,
        term: terms.Expr,
        preconditions: Preconditions,
        assignment: terms.Assignment = EMPTY_ASSIGNMENT,
    ) -> Ratio:
        with _UNKNOWNS_LOCK:
            return self._convert_term(term, preconditions, assignment)

    def _convert_term(
        self, term: terms.Expr, preconditions: Preconditions, assignment: terms.Assignment
    ) -> Ratio:
        def convert_subterm(part: terms.Expr) -> Ratio:
            return self.to_ratio(part, preconditions, assignment)

        match term:
            case terms.Number(value):
                return Ratio.from_constant(value)
            case terms.Parameter():
                return self.convert_parameter(term)
            case terms.Prob():
                prob = terms.instantiate_term(term, assignment)
                return self.convert_probability(prob, preconditions)
            case terms.Add(summands):
                return sum(map(convert_subterm, summands), Ratio.from_constant(0))
            case terms.Neg(negated):
                return -convert_subterm(negated)
            case terms.Mul(factors):
                return math.prod(map(convert_subterm, factors), start=Ratio(UNIT_POLYNOMIAL))
            case terms.Div(numerator, denominator):
                dividend, divisor = convert_subterm(numerator), convert_subterm(denominator)
                return divide_ratios(dividend, divisor, denominator, "≠", preconditions)
            case terms.Binder(tuple(sum_variables), body, "sum"):
                parts = (
                    self.to_ratio(body, preconditions, {**assignment, **sum_assignment})
                    for sum_assignment in terms.iter_assignments(sum_variables)
                )
                return sum(parts, Ratio.from_constant(0))
            case terms.If(condition, then, otherwise) if _is_constant_term(condition):
                branch = then if terms.evaluate_event(condition, assignment) else otherwise
                return convert_subterm(branch)
            case terms.Measure() if (expansion := expand_moment(term)) is not None:
                return convert_subterm(expansion)
            case _ if (constant := _evaluate_rational(term, assignment)) is not None:
                return Ratio.from_constant(constant)
            case terms.Pow(base, exponent) if not (ratio := convert_subterm(exponent)).unknowns:
                base = terms.instantiate_term(base, assignment)
                return self._convert_power(base, ratio.numerator.constant, preconditions)
            case terms.Call("sqrt", (base,)):
                base = terms.instantiate_term(base, assignment)
                return self._convert_power(base, Fraction(1, 2), preconditions)
        return self._convert_function(terms.instantiate_term(term, assignment), preconditions)

    def _convert_power(
        self, base: terms.Expr, exponent: Fraction, preconditions: Preconditions
    ) -> Ratio:
        ratio = self.to_ratio(base, preconditions)
        if exponent.denominator > 1:
            root = terms.Pow(base, terms.Number(Fraction(1, exponent.denominator)))
            if root not in self.unknown_indices:
                unknown = self._add_function_unknown(root, [ratio])
                power = _raise_to_power(self.get_unknown_ratio(root), exponent.denominator)
                unknown.conditions.append(Condition((power - ratio).numerator, "="))
                unknown.conditions.append(Condition(self.get_unknown_ratio(root).numerator, "≥"))
            ratio = self.get_unknown_ratio(root)
        power = _raise_to_power(ratio, abs(exponent.numerator))
        if exponent >= 0:
            return power
        return divide_ratios(Ratio(UNIT_POLYNOMIAL), power, base, "≠", preconditions)

    def _convert_function(self, term: terms.Expr, preconditions: Preconditions) -> Ratio:
        """Return an auxiliary unknown that represents the non-polynomial `term`."""
        if isinstance(term, terms.Call) and term.function in ("min", "max", "abs"):
            operands = [self.to_ratio(argument, preconditions) for argument in term.arguments]
            operands += [-operands[0]] * (term.function == "abs")
            if term not in self.unknown_indices:
                unknown = self._add_function_unknown(term, operands)
                result = self.get_unknown_ratio(term)
                operator: terms.Operator = "≤" if term.function == "min" else "≥"
                difference_product = math.prod(
                    ((result - operand).numerator for operand in operands), start=UNIT_POLYNOMIAL
                )
                unknown.conditions += [
                    self.convert_comparison(result, operator, operand, preconditions)
                    for operand in operands
                ]
                unknown.conditions.append(Condition(difference_product, "="))
        elif term not in self.unknown_indices:
            parameters = (
                part for part in terms.iter_subterms(term) if isinstance(part, terms.Parameter)
            )
            arguments = [self.convert_parameter(parameter) for parameter in parameters]
            unknown = self._add_function_unknown(term, arguments)
            unknown.is_exact = False
            if _has_probability(term):
                unknown.rank = Rank.QUANTITY
            elif _is_constant_term(term):
                unknown.conditions += _build_enclosure(self.get_unknown_ratio(term).numerator, term)
        return self.get_unknown_ratio(term)

    def _add_function_unknown(self, term: terms.Expr, arguments: Sequence[Ratio]) -> Unknown:
        has_only_parameters = self.has_min_rank(Rank.PARAMETER, *arguments)
        return self.add_unknown(term, Rank.FUNCTION if has_only_parameters else Rank.QUANTITY)


def divide_ratios(
    numerator: Ratio,
    denominator: Ratio,
    divisor: terms.Expr,
    operator: ConditionOperator,
    preconditions: Preconditions,
) -> Ratio:
    """Return `numerator` / `denominator`, and add `denominator` ≠ 0 to `preconditions`.

    `divisor` is the term that `denominator` represents.
    """
    if not denominator.numerator.terms:
        raise create_zero_divisor_error(divisor)
    condition = Condition(
        denominator.numerator, "≠" if denominator.denominator_factors else operator
    )
    preconditions.setdefault(condition, divisor)
    return numerator / denominator


def create_zero_divisor_error(divisor: terms.Expr) -> Undefined:
    text = render_text(divisor)
    if isinstance(divisor, terms.Prob):
        return Undefined(
            f"the facts make {text} = 0, so nothing can be conditioned on it or divided by it",
            "Check the condition against the facts.",
        )
    return Undefined(f"this divides by {text}, which is 0", "Check the denominator.")


def _has_probability(term: terms.Term) -> bool:
    """Return whether `term` contains a `Prob` or a `Measure`."""
    return any(isinstance(part, terms.Prob | terms.Measure) for part in terms.iter_subterms(term))


def _is_constant_term(term: terms.Term) -> bool:
    return not any(
        isinstance(part, terms.Parameter | terms.Prob | terms.Measure)
        for part in terms.iter_subterms(term)
    )


def _evaluate_rational(term: terms.Expr, assignment: terms.Assignment) -> Fraction | None:
    """Return the value of a constant `term`, or of an integral, if it is rational, or else None."""
    is_evaluable_integral = terms.is_integral(term) and not _has_probability(term)
    if not (is_evaluable_integral or _is_constant_term(term)):
        return None
    value = terms.evaluate_expr(term, assignment=assignment)
    return value if isinstance(value, Fraction) else None


def _raise_to_power(ratio: Ratio, exponent: int) -> Ratio:
    if exponent**2 > limits.POLYNOMIAL_TERMS:
        raise create_term_limit_error()
    return Ratio(
        math.prod([ratio.numerator] * exponent, start=UNIT_POLYNOMIAL),
        ratio.denominator_factors * exponent,
    )


def _build_enclosure(unknown: Polynomial, constant: terms.Expr) -> list[Condition]:
    """Return conditions that bound `unknown` by rationals close to `constant`, e.g. exp(−2)."""
    approximation = Fraction(str(terms.to_sympy(terms.evaluate_expr(constant)).evalf(40)))
    error = unknown - Polynomial.from_constant(approximation)
    tolerance = Polynomial.from_constant(abs(approximation) / 10**30)
    return [Condition(tolerance - error, "≥"), Condition(tolerance + error, "≥")]
