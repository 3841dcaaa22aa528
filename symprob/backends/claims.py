"""Verdicts on claims, including those about variables without states."""

from contextlib import suppress

from symprob.backends import independence
from symprob.backends.interface import Backend
from symprob.backends.selection import create_backend
from symprob.backends.undeclared_states import assign_two_states
from symprob.core.diagnostics import Contradiction, InputError
from symprob.core.terms import Claim, Independent


def decide_claim(backend: Backend, claim: Claim) -> bool:
    """Return `backend.evaluate_claim(claim)`, without the states of a variable if possible."""
    try:
        return backend.evaluate_claim(claim)
    except InputError:  # it may need the states of a variable that has none
        if isinstance(claim, Independent) and all(
            backend.is_independent(*pair, claim.given) for pair in independence.list_pairs(claim)
        ):
            return True
        if backend.problem.priors or (instance := find_open_instance(backend, claim)) is None:
            raise
    return instance[0].evaluate_claim(instance[1])


def find_open_instance(backend: Backend, claim: Claim) -> tuple[Backend, Claim] | None:
    """Give two states to the variables that have none, if `claim` is then undetermined.

    It is then undetermined in general. A verdict for two states would prove nothing.
    """
    if (instance := assign_two_states(backend.problem, claim)) is None:
        return None
    problem, claim = instance
    with suppress(Contradiction):
        backend = create_backend(problem).select_for(claim)
        return (backend, claim) if backend.solver.get_verdict(claim) is None else None
    return None
