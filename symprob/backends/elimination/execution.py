"""Execution of a plan in any arithmetic."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

from symprob.backends.elimination.planning import Plan, Step

type ContractFunction = Callable[[Step, Any, Any], Any]
"""Computes a step's result from its two operands."""

progress_callback: ContextVar[Callable[[float, float], None] | None] = ContextVar(
    "progress", default=None
)
"""Called with the completed and the total amount of work of an elimination."""


def execute_plan(
    plan: Plan,
    factors: Sequence[Any],
    contract: ContractFunction,
    run_index: int = 0,
    run_count: int = 1,
) -> list[Any]:
    """Execute `plan` on `factors` with `contract`, and return its results.

    `run_index` and `run_count` scale the progress reported for a plan that runs several times.
    """
    operands, report_progress = list(factors), progress_callback.get()
    completed_pairs = run_index * plan.pair_count
    for step in plan.steps:
        first, second, _, pair_count = step
        operands.append(contract(step, operands[first], operands[second]))
        operands[first] = operands[second] = None
        if report_progress:
            completed_pairs += pair_count
            report_progress(completed_pairs / (run_count * plan.pair_count), 1.0)
    return [operands[result] for result in plan.results]
