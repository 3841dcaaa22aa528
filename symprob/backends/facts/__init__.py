"""An exact solver for the consequences of arbitrary facts."""

from symprob.backends.facts.solver import FactSolver

__all__ = ["FactSolver"]
