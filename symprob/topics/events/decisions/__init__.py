"""Derivations that use the constraint solver: claims, undetermined queries and the fallback."""

from symprob.topics.events.decisions.atoms import derive_by_atoms
from symprob.topics.events.decisions.claims import decide_claim
from symprob.topics.events.decisions.undetermined import explain_undetermined

__all__ = ["decide_claim", "derive_by_atoms", "explain_undetermined"]
