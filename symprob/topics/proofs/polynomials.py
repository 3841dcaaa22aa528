"""Terms multiplied out, with each probability, mean or variable as a factor."""

from collections import Counter
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import product

from symprob.backends.explicit import MAX_EXPONENT
from symprob.core import terms
from symprob.core.terms import Add, Div, Expr, Mul, Neg, Number, Pow

type Monomial = tuple[Fraction, tuple[Expr, ...]]
"""A coefficient and factors, where a power is a repeated factor."""


def list_monomials(term: Expr) -> list[Monomial]:
    """Return the terms of `term` multiplied out, with like terms collected."""
    monomials: dict[object, Monomial] = {}
    for coefficient, factors in _iter_monomials(term):
        key = frozenset(Counter(map(terms.get_canonical_key, factors)).items())
        total, first_factors = monomials.get(key, (Fraction(0), factors))
        monomials[key] = total + coefficient, first_factors
    return [monomial for monomial in monomials.values() if monomial[0]]


def _iter_monomials(term: Expr) -> Iterator[Monomial]:
    match term:
        case Number(value):
            yield value, ()
        case Add(operands):
            yield from (monomial for operand in operands for monomial in _iter_monomials(operand))
        case Neg(operand):
            yield from (
                (-coefficient, factors) for coefficient, factors in _iter_monomials(operand)
            )
        case Div(numerator, Number(divisor)) if divisor:
            yield from ((c / divisor, factors) for c, factors in _iter_monomials(numerator))
        case Pow(base, Number(exponent)) if exponent in range(MAX_EXPONENT + 1):
            yield from _iter_monomials(Mul((base,) * int(exponent)))
        case Mul(operands) if operands:
            pairs = product(list_monomials(Mul(operands[:-1])), list_monomials(operands[-1]))
            yield from ((a * b, (*first, *second)) for (a, first), (b, second) in pairs)
        case Mul():
            yield Fraction(1), ()
        case _:
            yield Fraction(1), (term,)


def create_power_product(factors: Iterable[Expr]) -> Expr:
    powers = Counter(factors).items()
    return terms.create_product(f if n == 1 else Pow(f, terms.to_expr(n)) for f, n in powers)


def create_polynomial(monomials: Iterable[Monomial]) -> Expr:
    summands = []
    for coefficient, factors in monomials:
        numbers = [terms.to_expr(abs(coefficient))] * (abs(coefficient) != 1 or not factors)
        summand = create_power_product([*numbers, *factors])
        summands.append(summand if coefficient > 0 else Neg(summand))
    return terms.create_addition(summands)
