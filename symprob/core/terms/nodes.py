"""Immutable syntax trees for events and expressions, which preserve display order and form."""

from fractions import Fraction
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

TRUE, FALSE = "true", "false"


class Term(Struct, frozen=True, cache_hash=True):
    """Base class of all nodes. Equality is structural."""


class Event(Term, frozen=True):
    """Base class of Boolean-valued terms."""


class Expr(Term, frozen=True):
    """Base class of numeric terms."""


class IntegerRange(Term, frozen=True):
    """The integers from `low` to `high`. A bound may have parameters, or be ±`INFINITY`."""

    low: Expr
    high: Expr


class RealInterval(Term, frozen=True):
    low: Expr
    high: Expr


type Labels = tuple[str, ...]
type Domain = Labels | IntegerRange | RealInterval


class Variable(Struct, frozen=True):
    """A random variable. One of kind "event" has the states true and false.

    `domain` has no labels for a discrete variable that occurs only in formulas, and for a gaussian
    or words feature, whose `Is.state` is the observed number or text.
    """

    name: str  # `Y[1]`, `Y_1` and `Y₁` are all "Y1"; `theta` is "θ"
    domain: Domain = (TRUE, FALSE)
    kind: Literal["event", "discrete", "gaussian", "words"] = "event"
    definition: Event | Expr | None = None  # from `let`
    description: str = ""  # display only: ignored by equality and hashing

    def __eq__(self, other: object) -> bool:
        if type(other) is not Variable or self.name != other.name:
            return False
        return self is other or astuple(self)[:-1] == astuple(other)[:-1]

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    @property
    def states(self) -> Labels:
        """The labels of `domain`. A range has none, since its values cannot be listed."""
        return self.domain if type(self.domain) is tuple else ()

    @property
    def is_symbolic(self) -> bool:
        """Whether `domain` is a range. Events about such a variable are `Relation`s."""
        return type(self.domain) is not tuple

    @property
    def is_event(self) -> bool:
        return self.kind == "event"


# Events


class Is(Event, frozen=True):
    """`X = a`. The event A is `Is(A, TRUE)`, and ¬A is always `Is(A, FALSE)`."""

    variable: Variable
    state: str = TRUE


class VariableRef(Event, frozen=True):
    """A variable without a fixed state: bound by the nearest `Binder` over it, otherwise free."""

    variable: Variable


class IsIn(Event, frozen=True):
    """The event that the state of `variable` is one of `states`."""

    variable: Variable
    states: tuple[str, ...]


class Not(Event, frozen=True):
    event: Event


class And(Event, frozen=True):
    operands: tuple[Event, ...]


class Or(Event, frozen=True):
    operands: tuple[Event, ...]


class Difference(Event, frozen=True):
    """The set difference A − B."""

    left: Event
    right: Event


class Do(Event, frozen=True):
    """An intervention. Valid only in the condition of a probability."""

    event: Is | VariableRef


class Member(Event, frozen=True):
    """X_i of a family of any size. `prototype` has the family's name, and each member's states."""

    prototype: Variable
    index: Expr


class Members(Event, frozen=True):
    """The intersection X_low, …, X_high, which may be empty; or the union of those events."""

    prototype: Variable
    low: Expr
    high: Expr
    is_union: bool = False


class Parents(Event, frozen=True):
    """π(X_i): the earlier members that `member` depends on, in an unspecified network."""

    member: Member


Operator = Literal["=", "≠", "<", "≤", ">", "≥"]


class Relation(Event, frozen=True):
    """A chain of comparisons: the event `1 < X ≤ 3`, or the fact `P(A) = P(B) = 1/4`."""

    terms: tuple[Expr, ...]
    operators: tuple[Operator, ...]


CERTAIN_EVENT: Event = And(())
IMPOSSIBLE_EVENT: Event = Or(())


# Expressions


class Number(Expr, frozen=True):
    """An exact rational. The input `3/6` is a `Div` of two numbers, so it displays unreduced."""

    value: Fraction
    style: Literal["decimal", "percent", "fraction"] = "fraction"
    # As in the source text: 3 for both 0.080 and 8.0%. None for a computed number.
    decimal_places: int | None = None

    # Equality and hashing ignore `style` and `decimal_places`.
    def __eq__(self, other: object) -> bool:
        return type(other) is Number and self.value == other.value

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.value.as_integer_ratio())


class Parameter(Expr, frozen=True):
    name: str


class Prob(Expr, frozen=True):
    event: Event
    given: Event = CERTAIN_EVENT


class ValueOf(Expr, frozen=True):
    """The numeric value of a variable. Outside `P( )` and `E[ ]` it binds like `VariableRef`."""

    variable: Variable


class Indicator(Expr, frozen=True):
    """The indicator of `event`: 1 if it occurs, otherwise 0."""

    event: Event


class Add(Expr, frozen=True):
    """`a − b` is `Add((a, Neg(b)))`."""

    terms: tuple[Expr, ...]


class Neg(Expr, frozen=True):
    term: Expr


class Mul(Expr, frozen=True):
    factors: tuple[Expr, ...]


class Div(Expr, frozen=True):
    numerator: Expr
    denominator: Expr


class Pow(Expr, frozen=True):
    base: Expr
    exponent: Expr


Function = Literal[
    "sqrt", "exp", "log", "log2", "abs", "min", "max", "factorial", "binomial", "gamma", "pi",
    "infinity",
    "root",  # root(polynomial, k): its k-th smallest real root (1-based), if not a radical
]  # fmt: skip


class Call(Expr, frozen=True):
    function: Function
    arguments: tuple[Expr, ...] = ()


class If(Expr, frozen=True):
    condition: Event
    then: Expr
    otherwise: Expr


INFINITY = Call("infinity")


class RangeIndex(Term, frozen=True):
    """A bound `parameter` that runs over `domain`."""

    parameter: Parameter
    domain: IntegerRange | RealInterval


class Binder(Expr, frozen=True):
    """Σ, Π or max of `body`, over the states of variables or a range. Σ over reals is ∫."""

    index: tuple[Variable, ...] | RangeIndex
    body: Expr
    operator: Literal["sum", "product", "max"] = "sum"

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that `index` binds. A range binds none."""
        return self.index if isinstance(self.index, tuple) else ()


MeasureKind = Literal[
    "E", "Var", "SD", "Cov",  # of arithmetic in `ValueOf`s, `Indicator`s and `Parameter`s
    "entropy", "information",  # of `VariableRef`s, or `And`s of them
    "prior", "posterior",  # the density of a `Parameter`
    "count",  # the records in which an event holds; all of them without an argument
]  # fmt: skip


class Measure(Expr, frozen=True):
    """A quantity of the model other than a probability."""

    kind: MeasureKind
    arguments: tuple[Term, ...]
    given: Event = CERTAIN_EVENT


class NamedQuantity(Expr, frozen=True):
    """An auxiliary quantity named by a derivation, such as the factor f₁(a, B) or the mean μ."""

    name: str
    arguments: tuple[Term, ...] = ()


class Vector(Expr, frozen=True):
    """A distribution as an explicit vector: ⟨0.284, 0.716⟩."""

    items: tuple[Expr, ...]


# Claims about events


class Independent(Term, frozen=True):
    """An independence claim. A whole variable in `members` or `given` is a `VariableRef`."""

    members: tuple[Event, ...]
    given: Event = CERTAIN_EVENT
    pairwise: bool = False


class Exclusive(Term, frozen=True):
    """A claim that `members` are mutually exclusive, and also exhaustive if `partition`."""

    members: tuple[Event, ...]
    partition: bool = False


class Implies(Term, frozen=True):
    """`premise ⊂ conclusion`. `AB = ∅` is `Implies(AB, IMPOSSIBLE_EVENT)`."""

    premise: Event
    conclusion: Event


Claim = Relation | Independent | Exclusive | Implies
