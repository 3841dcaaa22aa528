"""The one loop that turns plans into steps: cite a result, or derive subgoals and conclude."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from symprob.backends.answer_types import MissingEntryError, Undetermined, UnsupportedError
from symprob.core.terms import Expr
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel import SideConditionError

type Planner = Callable[[Expr], Plan | None]
"""Returns a plan for a term, or None if it does not apply or the steps would be too long."""


class Goal(Struct, frozen=True):
    """A term to derive, by the first of `planners` whose plan succeeds."""

    term: Expr
    planners: Sequence[Planner]
    can_cite: bool = True  # False if the planner tracks its own results


def concatenate_steps(derivations: Iterable[list[Step]]) -> list[Step]:
    return [step for steps in derivations for step in steps]


class Plan(Struct, frozen=True):
    """What remains of a derivation once its planner has applied the laws."""

    # Runs after the subgoals. It returns the term's own steps, or None to abandon the plan.
    conclude: Callable[[], list[Step] | None]
    subgoals: Iterable[Goal] = ()  # consumed one at a time, so a generator sees earlier results
    # The subgoals' steps are displayed under the last step of this chain, or else come first.
    parent: Chain | None = None
    # Selects the steps to display, from those of each subgoal.
    arrange: Callable[[list[list[Step]]], list[Step]] = concatenate_steps

    @classmethod
    def from_steps(cls, steps: list[Step]) -> Plan:
        """Return the plan of a derivation that is already complete."""
        return cls(lambda: steps)

    @classmethod
    def from_chain(cls, chain: Chain, subgoals: Iterable[Goal] = ()) -> Plan:
        """Return the plan that derives `subgoals` under `chain`, and substitutes their values."""
        return cls(chain.complete_steps, subgoals, chain)


def derive_goal(context: DerivationContext, goal: Goal) -> list[Step] | None:
    """Return the steps that give `goal.term` its value, which `context` then holds.

    Return None if no planner applies. An error of the last one is left to the enclosing goal.
    """
    if goal.can_cite and context.has_result(goal.term):
        return context.cite_result(goal.term)
    *planners, last_planner = goal.planners
    for planner in planners:
        if (
            steps := try_derivation(context, _run_planner, context, planner, goal.term)
        ) is not None:
            return steps
    return _run_planner(context, last_planner, goal.term)


def execute_plan(context: DerivationContext, plan: Plan) -> list[Step] | None:
    """Derive the subgoals of `plan` and conclude it. Return None if a part does not apply."""
    derivations = []
    for subgoal in plan.subgoals:
        if (steps := derive_goal(context, subgoal)) is None:
            return None
        derivations.append(steps)
    substeps = plan.arrange(derivations)
    if plan.parent:
        plan.parent.add_substeps(substeps)
    if (steps := plan.conclude()) is None:
        return None
    return steps if plan.parent else [*substeps, *steps]


def try_derivation[T, *Ts](
    context: DerivationContext, derive: Callable[[*Ts], T | None], *arguments: *Ts
) -> T | None:
    """Return `derive(*arguments)`, or None if it needs a quantity that has no single value.

    After None, `context` has only its earlier results. A claim that the kernel finds false is a
    bug in `derive`, and is not caught.
    """
    result_count = len(context.results)
    try:
        result = derive(*arguments)
    except SideConditionError, MissingEntryError, Undetermined, UnsupportedError:
        result = None
    while result is None and len(context.results) > result_count:
        context.results.popitem()
    return result


def _run_planner(context: DerivationContext, planner: Planner, term: Expr) -> list[Step] | None:
    plan = planner(term)
    return None if plan is None else execute_plan(context, plan)
