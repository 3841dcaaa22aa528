"""The input factors of variable elimination.

A variable's name is one character, so a scope is a string. A state is an integer index.
"""

import itertools
import math
import string
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from msgspec import Struct

from symprob.core.terms import Value, to_sympy

LETTERS = string.ascii_letters

type Cells = dict[tuple[int, ...], Any]
"""The nonzero entries, keyed by the states of a scope."""
type Domains = dict[str, Sequence[int]]
"""The remaining states of each restricted variable. A variable with one state is observed."""


class Factor(Struct, eq=False):
    """A table of integers over the denominator `scale`, or sympy values if not `is_rational`."""

    scope: str
    shape: tuple[int, ...]
    entries: Sequence[Any] | Cells  # dense in row-major order, or sparse
    scale: int = 1
    is_rational: bool = True
    # Other representations of `entries`, cached by the modules that compute them.
    array: Any = None
    digits: Any = None
    support: Any = None

    @property
    def cells(self) -> Cells:
        if isinstance(self.entries, dict):
            return self.entries
        keys = itertools.product(*map(range, self.shape))
        return {key: entry for key, entry in zip(keys, self.entries, strict=True) if entry}


def scale_to_integers(values: Sequence[Value]) -> tuple[list[Any], int, bool]:
    """Return the `entries`, `scale` and `is_rational` of a factor with `values`."""
    if not all(type(value) is Fraction for value in values):
        return [to_sympy(value) for value in values], 1, False
    scale = math.lcm(*{value.denominator for value in values})
    return [value.numerator * (scale // value.denominator) for value in values], scale, True


def allocate_variable(sizes: dict[str, int], size: int) -> str:
    """Add a variable with `size` states to `sizes`, and return its name.

    ASCII letters are used first, because numpy's `einsum` accepts them without translation.
    """
    name = LETTERS[len(sizes)] if len(sizes) < len(LETTERS) else chr(128 + len(sizes))
    sizes[name] = size
    return name
