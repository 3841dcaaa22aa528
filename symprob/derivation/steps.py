"""Data types for a step-by-step solution."""

from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from symprob.backends.answer_types import Answer
from symprob.core.messages import DisplayTable, Message
from symprob.core.problems import Question
from symprob.core.terms import Value
from symprob.kernel.theorem import Theorem, UnsoundClaimError, iter_proof

type Detail = Literal["answer", "brief", "full"]
type Status = Literal["solved", "formula", "undetermined", "undefined"]


RULE_BY_TITLE = {"multiplication": "chain_rule"}  # where the two differ


class Step(Struct, frozen=True):
    """One displayed line of a derivation.

    The steps of a chain each prove `head = ...` for the same head; the layout omits a left side
    that repeats the previous step's. `substeps` derive an intermediate quantity and are displayed
    after the step.

    `rule` and `reason` are kept only if the theorem uses that rule. A law may degenerate, as the
    addition rule does for P(A ∪ A); the step then has the kernel's name for it, and no reason.
    """

    theorem: Theorem
    rule: str
    reason: Message | None = None  # None if no justification is displayed, as for arithmetic
    substeps: tuple[Step, ...] = ()
    is_continuation: bool = False  # its left side is the previous step's right side

    def __post_init__(self) -> None:
        if not isinstance(self.theorem, Theorem):
            raise UnsoundClaimError(
                f"`theorem` must be a Theorem, not {type(self.theorem).__name__}"
            )
        section, _, title = self.reason.key.partition(".") if self.reason else ("", "", "")
        cites_rule = section != "rule" or self.theorem.uses_rule(RULE_BY_TITLE.get(title, title))
        rule = select_rule(self.theorem, self.rule)
        if rule != self.rule or not cites_rule:
            force_setattr(self, "rule", rule)
            force_setattr(self, "reason", None)


def select_rule(theorem: Theorem, preferred_rule: str) -> str:
    """Return `preferred_rule` if it names the inference of `theorem`, or else a rule that does."""
    if theorem.uses_rule(preferred_rule):
        return preferred_rule
    return next(rule for premise in iter_proof([theorem]) for rule in premise.rules)


class Solution(Struct, frozen=True):
    question: Question
    status: Status
    answer: Answer | None = None
    steps: tuple[Step, ...] = ()
    bounds: tuple[Value, Value] | None = None
    remarks: tuple[Message | DisplayTable, ...] = ()  # displayed after the steps
    bounds_reached: tuple[bool, ...] = (True, True)  # whether each bound is attained
    domain: Message | None = None  # the values of the parameters at which `answer` holds
    conclusion: Theorem | None = None  # that has `answer` as its result; `solve` adds it


def find_unverified_steps(steps: Iterable[Step]) -> set[int]:
    """Return the `id` of each step that introduces a backend's result without a check.

    A later step that only uses that result is verified.
    """
    visited_ids: set[int] = set()
    unverified_ids: set[int] = set()

    def visit_step(step: Step) -> None:
        for substep in step.substeps:
            visit_step(substep)
        new_theorems = list(iter_proof([step.theorem], visited_ids))
        if not all(theorem.is_verified for theorem in (step.theorem, *new_theorems)):
            unverified_ids.add(id(step))

    for step in steps:
        visit_step(step)
    return unverified_ids


def list_theorems(steps: Iterable[Step]) -> list[Theorem]:
    """Return the theorems of `steps`, each after those of its substeps."""
    return [t for step in steps for t in (*list_theorems(step.substeps), step.theorem)]


def flatten_steps(steps: Iterable[Step]) -> Iterator[Step]:
    """Yield `steps` and their substeps in pre-order."""
    for step in steps:
        yield step
        yield from flatten_steps(step.substeps)
