"""Textbook derivations of probabilities in a network with known tables."""

from symprob.topics.networks.probability.formulas import derive_formula
from symprob.topics.networks.probability.planner import derive_probabilities, plan_probabilities

__all__ = ["derive_formula", "derive_probabilities", "plan_probabilities"]
