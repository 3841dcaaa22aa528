"""The type that only the kernel can construct."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from symprob.backends.answer_types import Answer
from symprob.backends.context import Context
from symprob.core.messages import DisplayTable, Message
from symprob.core.problems import Query
from symprob.core.terms import Claim, Expr, NamedQuantity, Parameter, Relation, iter_subterms

# Key prefixes of messages about the derivation itself: its step order and omitted steps.
REMARK_KEY_PREFIXES = (
    "order.",
    "elimination.skipped",
    "elimination.recursion",
    "elimination.wide_",
    "data.too_many",
)

type Definitions = Mapping[Any, object]  # by symbol, or by the name of a factor


class UnsoundClaimError(Exception):
    """Raised when the kernel rejects a claim. In a derivation this is a bug, and is not caught."""


class SideConditionError(UnsoundClaimError):
    """Raised when a law is outside its domain or the kernel's limits, as for a condition of 0.

    The kernel has not judged the claim, so `derivation.executor` may try another plan.
    """


class KernelViolationError(RuntimeError):
    """Raised when a derivation misreports its theorems: a bug, which no strategy may catch."""


class QueryResult(NamedTuple):
    """The structured content of a theorem that answers a query."""

    query: Query
    answer: Answer


@dataclass(frozen=True, slots=True, init=False)
class Theorem:
    """A claim, with the inference that proves it. Equality ignores the inference.

    A claim that is not a formula is displayed as a `Message`, with an optional `table`.
    """

    claim: Claim | Message
    table: DisplayTable | None
    result: QueryResult | None = field(compare=False)
    # The names of the last inference. There are several where textbooks have several.
    rules: tuple[str, ...] = field(compare=False)
    # None if the claim holds in every problem.
    context: Context | None = field(compare=False, repr=False)
    premises: tuple[Theorem, ...] = field(compare=False, repr=False)
    # The theorem that this one extends; a premise whose rules do not name this inference.
    previous: Theorem | None = field(compare=False, repr=False)
    # The stated facts and independences that the last inference uses.
    assumptions: tuple[Claim, ...] = field(compare=False)
    # The meaning of each symbol in `claim` that the proof introduces.
    definitions: Definitions = field(compare=False, repr=False)
    # False if the last inference accepts a backend's result without a check.
    is_verified: bool = field(compare=False)

    def __init__(
        self,
        claim: Claim | Message,
        *rules: str,
        table: DisplayTable | None = None,
        result: QueryResult | None = None,
        context: Context | None = None,
        premises: Iterable[Theorem] = (),
        previous: Theorem | None = None,
        assumptions: Iterable[Claim] = (),
        definitions: Definitions = frozendict(),
        is_verified: bool = True,
    ) -> None:
        caller = sys._getframe(1).f_globals.get("__package__")
        require(caller == __package__, f"only the kernel constructs theorems, not {caller}")
        premises = tuple(premises)
        for premise in (previous, *premises) if previous else premises:
            context = _merge_contexts(context, premise.context)
            definitions = _merge_definitions(definitions, premise.definitions)
        set_field = object.__setattr__
        set_field(self, "claim", claim)
        set_field(self, "table", table)
        set_field(self, "result", result)
        set_field(self, "rules", rules)
        set_field(self, "context", context)
        set_field(self, "premises", premises)
        set_field(self, "previous", previous)
        set_field(self, "assumptions", tuple(assumptions))
        set_field(self, "definitions", _select_mentioned(definitions, claim))
        set_field(self, "is_verified", is_verified)

    @property
    def left(self) -> Expr:
        assert isinstance(self.claim, Relation)
        return self.claim.terms[0]

    @property
    def right(self) -> Expr:
        assert isinstance(self.claim, Relation)
        return self.claim.terms[-1]

    @property
    def is_equation(self) -> bool:
        return isinstance(self.claim, Relation) and set(self.claim.operators) == {"="}

    @property
    def sides(self) -> tuple[Expr, Expr]:
        """The first and last terms. Raises unless `claim` is an equation, to guard premises."""
        require(self.is_equation, "`claim` is not an equation")
        return self.left, self.right

    @property
    def hypotheses(self) -> tuple[Claim, ...]:
        """The stated facts and independences that the whole proof uses."""
        return tuple({c: None for theorem in iter_proof([self]) for c in theorem.assumptions})

    def uses_rule(self, rule: str) -> bool:
        """Return whether `rule` names the last inference, or one that proves its premises."""
        return rule in self.rules or any(rule in t.rules for t in iter_proof(self.premises))


def iter_proof(
    theorems: Iterable[Theorem], visited_ids: set[int] | None = None
) -> Iterator[Theorem]:
    """Yield `theorems` and all that they depend on, once each, skipping `visited_ids`."""
    stack, visited_ids = list(theorems), set() if visited_ids is None else visited_ids
    while stack:
        if id(theorem := stack.pop()) not in visited_ids:
            visited_ids.add(id(theorem))
            yield theorem
            stack += filter(None, (theorem.previous, *theorem.premises))


def _merge_contexts(first: Context | None, second: Context | None) -> Context | None:
    if first and second and first is not second:
        raise KernelViolationError("a premise was proved about another problem")
    return first or second


def _merge_definitions(first: Definitions, second: Definitions) -> Definitions:
    if not first or not second or first is second:
        return first or second
    for symbol in first.keys() & second.keys():
        if first[symbol] != second[symbol]:
            raise KernelViolationError(f"the premises give {symbol} two meanings")
    return {**first, **second}


def _select_mentioned(definitions: Definitions, claim: Claim | Message) -> Definitions:
    """Return the `definitions` of the symbols that occur in `claim`."""
    if not definitions or isinstance(claim, Message):
        return frozendict(definitions)
    names = (
        p.name if isinstance(p, NamedQuantity) else p
        for p in iter_subterms(claim)
        if isinstance(p, NamedQuantity | Parameter)
    )
    return frozendict({name: definitions[name] for name in names if name in definitions})


def require(condition: object, error_message: str) -> None:
    """Raise `UnsoundClaimError` with `error_message` unless `condition` is true."""
    if not condition:
        raise UnsoundClaimError(error_message)


def require_side_condition(condition: object, error_message: str) -> None:
    """Raise `SideConditionError` with `error_message` unless `condition` is true."""
    if not condition:
        raise SideConditionError(error_message)


def create_remark(message: Message) -> Theorem:
    """Return a theorem for `message`, which must make no claim about the problem."""
    is_remark = message.key.startswith(REMARK_KEY_PREFIXES)
    require(is_remark, f"message {message.key!r} requires a proof")
    return Theorem(message, "counts" if message.key.startswith("data.") else "elimination")
