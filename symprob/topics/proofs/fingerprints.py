"""A hash of terms that is equal for two terms that are equal by algebra alone."""

import itertools
import random
from collections.abc import Hashable, Mapping

from symprob.backends.explicit import list_indices
from symprob.core import terms
from symprob.core.terms import Add, Binder, Div, Expr, Mul, Neg, Number, Pow, Variable

MODULUS = 2**61 - 1


class Fingerprinter:
    """Evaluates a term modulo a prime, with a random residue for each probability or mean.

    A Σ is a random linear combination of two states, so it does not depend on their number.
    """

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._residues: dict[Hashable, int] = {}
        self._leaves: dict[Expr, tuple[Hashable, list[Variable]]] = {}

    def compute_fingerprint(self, term: Expr, states: Mapping[Variable, int] = frozendict()) -> int:
        match term:
            case Mul(factors):
                result = 1
                for factor in factors:
                    result = result * self.compute_fingerprint(factor, states) % MODULUS
                return result
            case Add(summands):
                return sum(self.compute_fingerprint(s, states) for s in summands) % MODULUS
            case Neg(inner):
                return -self.compute_fingerprint(inner, states) % MODULUS
            case Div(numerator, denominator):
                inverse = _invert_residue(self.compute_fingerprint(denominator, states))
                return self.compute_fingerprint(numerator, states) * inverse % MODULUS
            case Number(value):
                return value.numerator * _invert_residue(value.denominator) % MODULUS
            case Pow(base, Number(exponent)) if exponent.is_integer() and exponent >= 0:
                return pow(self.compute_fingerprint(base, states), int(exponent), MODULUS)
            case Binder(tuple(variables), body, "sum"):
                total = 0
                for choice in itertools.product((1, 2), repeat=len(variables)):
                    summand = self.compute_fingerprint(
                        body, {**states, **dict(zip(variables, choice, strict=True))}
                    )
                    for variable_state in zip(variables, choice, strict=True):
                        summand *= self._get_residue(variable_state)
                    total += summand
                return total % MODULUS
        key, indices = self._get_leaf(term)
        bound_states = tuple(states.get(variable, 0) for variable in indices) if states else ()
        return self._get_residue((key, bound_states) if any(bound_states) else key)

    def get_leaf_key(self, term: Expr) -> Hashable:
        return self._get_leaf(term)[0]

    def _get_leaf(self, term: Expr) -> tuple[Hashable, list[Variable]]:
        if (leaf := self._leaves.get(term)) is None:
            key = self._get_residue(terms.get_canonical_key(term))
            leaf = self._leaves[term] = key, sorted(list_indices(term), key=repr)
        return leaf

    def _get_residue(self, key: Hashable) -> int:
        if key not in self._residues:
            self._residues[key] = self._random.randrange(1, MODULUS)
        return self._residues[key]


def _invert_residue(residue: int) -> int:
    return pow(residue, -1, MODULUS) if residue % MODULUS else 0
