"""Textbook variable elimination, and the query types that are derived with it."""

from symprob.topics.networks.elimination.interventions import derive_intervention
from symprob.topics.networks.elimination.maxima import derive_argmax
from symprob.topics.networks.elimination.noisy_or import derive_noisy_or
from symprob.topics.networks.elimination.queries import solve_by_elimination

__all__ = ["derive_argmax", "derive_intervention", "derive_noisy_or", "solve_by_elimination"]
