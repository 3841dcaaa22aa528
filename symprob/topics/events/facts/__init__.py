"""Derivations from arbitrary facts, using the named laws of probability.

An `EquationGraph` links the problem's probabilities by facts and rule applications. The search
finds the lowest-cost paths through it, introducing unknowns where necessary, and the kernel
verifies each step as it is written.
"""

from symprob.topics.events.facts.independence import decide_independence
from symprob.topics.events.facts.values import derive_from_facts, plan_from_facts

__all__ = ["decide_independence", "derive_from_facts", "plan_from_facts"]
