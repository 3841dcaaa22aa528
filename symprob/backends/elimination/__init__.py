"""Exact inference on a network, by variable elimination. docs/inference.md explains how."""

from symprob.backends.elimination.execution import progress_callback
from symprob.backends.elimination.missing_entries import find_missing_entries, get_entry_symbol
from symprob.backends.elimination.planning import choose_elimination_order
from symprob.backends.elimination.queries import (
    compute_distribution,
    compute_joint,
    compute_probability,
    compute_state_probability,
    find_maximisers,
    prepare_network,
)

__all__ = [
    "choose_elimination_order",
    "compute_distribution",
    "compute_joint",
    "compute_probability",
    "compute_state_probability",
    "find_maximisers",
    "find_missing_entries",
    "get_entry_symbol",
    "prepare_network",
    "progress_callback",
]
