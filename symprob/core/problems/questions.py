"""Questions and the query types that they contain."""

from typing import Literal

from msgspec import Struct

from symprob.core.diagnostics import SourceLocation
from symprob.core.terms import Claim, Event, Expr, Measure, Prob, Term, Variable


class Argmax(Term, frozen=True):
    """The most probable states of the free variables left of the bar, or a posterior's mode."""

    objective: Prob | Measure


class DSeparation(Term, frozen=True):
    """`dsep(first, second | given)`."""

    first: tuple[Variable, ...]
    second: tuple[Variable, ...]
    given: tuple[Variable, ...] = ()


GraphKind = Literal[
    "factorization", "parameters", "reorder", "parents", "children", "neighbours", "ancestors",
    "descendants", "nondescendants", "blanket",
]  # fmt: skip


class GraphQuery(Term, frozen=True):
    kind: GraphKind
    variables: tuple[Variable, ...] = ()


class Proposition(Term, frozen=True):
    """`prove claim [if hypothesis]`, or `prove claim iff hypothesis`."""

    claim: Claim
    hypothesis: Claim | None = None
    is_equivalence: bool = False

    def list_directions(self) -> list[Proposition]:
        """Return the implications whose conjunction this is, from left to right first."""
        if not self.is_equivalence:
            return [self]
        assert self.hypothesis is not None
        return [Proposition(self.hypothesis, self.claim), Proposition(self.claim, self.hypothesis)]


Query = Expr | Claim | Argmax | DSeparation | GraphQuery | Proposition
MethodName = Literal[
    "bayes", "definition", "total_probability", "chain_rule", "enumeration", "elimination",
    "factorization",
]  # fmt: skip


class Method(Struct, frozen=True):
    """`by name [over ...]` or `by elimination [order ...]`."""

    name: MethodName
    over: tuple[Event, ...] = ()  # a bare event or variable is a `VariableRef`
    order: tuple[Variable, ...] = ()

    @property
    def is_law(self) -> bool:
        """Whether it names one law, which not every query admits, and not a whole procedure."""
        return self.name in ("bayes", "definition", "total_probability")


class Question(Struct, frozen=True):
    query: Query
    method: Method | None = None
    sources: tuple[Expr, ...] = ()  # after `from`
    label: str = ""
    text: str = ""  # the source text, without `find` and the label
    location: SourceLocation | None = None
