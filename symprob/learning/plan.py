"""The specification of what to learn from a problem's records, and the result."""

from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Literal

from msgspec import Struct, field

from symprob.core.diagnostics import SourceLocation
from symprob.core.messages import DisplayTable, Message
from symprob.core.problems import Graph, Table
from symprob.core.terms import Variable

type ClassPrior = Literal["counted", "smoothed", "equal"]


class Feature(Struct, frozen=True):
    """`gaussian X`, `gaussian X population`, `words X` or `words X present`."""

    kind: Literal["gaussian", "population", "words", "present"]
    location: SourceLocation | None = None


class LearningPlan(Struct, frozen=True):
    method: Literal["observe", "learn", "naive_bayes"] = "observe"
    target: str = ""  # the class of `naive_bayes`
    smoothing: Fraction = Fraction(0)
    prior: ClassPrior = "counted"  # `including prior` is "smoothed"; `equal priors` is "equal"
    features: Mapping[str, Feature] = field(default_factory=dict)
    declared_variables: Mapping[str, Variable] = field(default_factory=dict)  # by `event` and `var`
    parents: Mapping[str, tuple[str, ...]] | None = None  # the edges; None without a network
    names_with_tables: Collection[str] = ()  # variables whose tables the problem states
    mentioned_keys: Collection[str] = ()  # `cells.get_key` of each word in the problem
    normalize_name: Callable[[str], str] = str  # heading to variable name: Y_1 -> Y1
    location: SourceLocation | None = None  # of `learn` or `naive_bayes`, else of `data`


class LearningResult(Struct, frozen=True):
    variables: Mapping[str, Variable]  # one for each column
    tables: tuple[Table, ...]
    graph: Graph | None  # of the learned tables; None for the method "observe"
    notes: tuple[Message, ...] = ()
    data_summary: tuple[Message | DisplayTable, ...] = ()
