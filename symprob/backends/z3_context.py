"""The z3 context that all solver calls share."""

import threading
from functools import cache
from typing import Any

lazy import z3

CONTEXT_LOCK = threading.Lock()  # a z3 context must not be used by two threads at once


@cache
def get_context() -> Any:
    """Return the z3 context. The caller must hold `CONTEXT_LOCK`."""
    context = z3.Context()
    # The garbage collector may finalize a z3 object in any thread, without the lock.
    z3.Z3_enable_concurrent_dec_ref(context.ref())
    return context


def check_satisfiable(solver: Any, script: str, timeout_seconds: float) -> bool | None:
    """Return whether the SMT-LIB `script` has a model, or None if `solver` cannot tell."""
    solver.set("timeout", max(1, int(timeout_seconds * 1000)))
    solver.from_string(script)
    if (result := solver.check()) != z3.unknown:
        return bool(result == z3.sat)
    if "keyboard" in solver.reason_unknown():  # z3 catches Ctrl-C itself
        raise KeyboardInterrupt
    return None
