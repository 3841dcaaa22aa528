"""Families of events or variables whose number is a parameter, as in X1, ..., Xn."""

from typing import Literal

from msgspec import Struct

from symprob.core import terms
from symprob.core.terms import Expr, Member, Members, Parameter, Variable

type Structure = Literal["exclusive", "partition", "independent", "chain", "network"]


class NoisyEffect(Struct, frozen=True):
    """A noisy-OR whose causes are the members of a family, each with its own parameter."""

    variable: Variable
    has_leak: bool


class IndexedFamily(Struct, frozen=True):
    """Members 1 to `size`. With `parents`, an independence or a chain holds given them."""

    prototype: Variable
    size: Parameter
    structure: Structure | None = None
    parents: tuple[Variable, ...] = ()  # of every member
    children: tuple[Variable, ...] = ()
    has_arrows: bool = False
    noisy_effects: tuple[NoisyEffect, ...] = ()  # among `children`

    @property
    def members(self) -> Members:
        return Members(self.prototype, terms.ONE, self.size)

    def get_member(self, index: Expr) -> Member:
        return Member(self.prototype, index)


def shift_index(index: Expr, offset: int) -> Expr:
    """Return `index` + `offset` in normal form: a number, a letter, or a letter ± a number."""
    letters = terms.get_free_parameters(index)
    constant = terms.evaluate_expr(
        terms.substitute_terms(index, dict.fromkeys(letters, terms.ZERO))
    )
    total = constant + offset
    number = terms.to_expr(abs(total) if letters else total)
    if not letters or not total:
        return letters[0] if letters else number
    return terms.Add((letters[0], number if total > 0 else terms.Neg(number)))
