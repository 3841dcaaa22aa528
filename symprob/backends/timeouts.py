"""A CPU time limit shared by all solver calls for one query."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from symprob.core import limits

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


def get_remaining_seconds() -> float:
    deadline = _deadline.get()
    return limits.SOLVER_SECONDS if deadline is None else deadline - time.thread_time()


@contextmanager
def limit_cpu_time(fraction: float = 1) -> Iterator[None]:
    """Set the deadline to `fraction` of the remaining CPU time within the block."""
    token = _deadline.set(time.thread_time() + fraction * get_remaining_seconds())
    try:
        yield
    finally:
        _deadline.reset(token)
