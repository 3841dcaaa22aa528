"""Sparse polynomial rings, in which sympy multiplies faster than with expression trees."""

from collections.abc import Iterable
from typing import Any

import sympy
from sympy.polys.rings import PolyRing


def create_ring(atoms: Iterable[Any]) -> tuple[Any, dict[Any, Any]]:
    """Return a polynomial ring over ℚ, and its generator for each of `atoms`, in a fixed order."""
    sorted_atoms = sorted(atoms, key=sympy.default_sort_key)
    # The atoms stay opaque, or sympy would read exp(-9/10) as a ninth power.
    ring = PolyRing(sympy.symbols(f"x:{len(sorted_atoms)}"), sympy.QQ)
    return ring, dict(zip(sorted_atoms, ring.gens, strict=True))
