"""A parsed problem, with every name resolved and every `for` loop unrolled."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from msgspec import Struct, field

from symprob.core import terms
from symprob.core.diagnostics import SourceLocation
from symprob.core.messages import DisplayTable, Message
from symprob.core.problems.graph import Graph
from symprob.core.problems.indexed import IndexedFamily
from symprob.core.problems.questions import Question
from symprob.core.problems.tables import JointTable, Table
from symprob.core.terms import CERTAIN_EVENT, Claim, Event, Expr, Is, Parameter, Variable
from symprob.core.terms.conversion import NumberStyle


class Fact(Struct, frozen=True):
    """A stated claim. Only an `Independent` holds a `VariableRef`; other facts are expanded."""

    claim: Claim
    location: SourceLocation | None = None
    text: str = ""  # the source text of the statement


class Prior(Struct, frozen=True):
    parameter: Parameter
    family: Literal["uniform", "beta"]
    arguments: tuple[Expr, Expr]
    location: SourceLocation | None = None


def create_parameter_condition(parameter: Parameter) -> Event:
    """Return the θ of P(A | θ): a certain event, which keeps `parameter` from being integrated."""
    return Is(Variable(parameter.name, definition=CERTAIN_EVENT))


def create_parameter_node(parameter: Parameter) -> Variable:
    """Return the node that represents `parameter`, which has a prior, in graph queries."""
    return Variable(parameter.name, (), "discrete")


class NotationConventions(Struct, frozen=True):
    """The operator and number notation that predominates in a problem's source."""

    conjunction: Literal["comma", "cap", "wedge", "juxtaposed", "word"] = "comma"
    disjunction: Literal["cup", "vee", "word"] = "cup"
    negation: Literal["neg", "bar", "complement", "prime", "word", "zero"] = "neg"  # zero: A = 0
    numbers: NumberStyle = "decimal"


class Problem(Struct, frozen=True, eq=False, weakref=True, dict=True):
    variables: Mapping[str, Variable] = field(default_factory=dict)
    parameters: tuple[Parameter, ...] = ()
    facts: tuple[Fact, ...] = ()
    # Facts on variables without states, such as P(X, Y) > 0, which only a proof can use.
    general_facts: tuple[Fact, ...] = ()
    # From `table`, `counts`, `noisy_or`, `var X ~ ...`, data and other tools' files.
    tables: tuple[Table, ...] = ()
    # The stated and implied edges, over the variables that have one. None if there are none.
    graph: Graph | None = None
    families: tuple[IndexedFamily, ...] = ()
    # From `var A in 1..a`. Such a variable has no listed states.
    state_counts: Mapping[Variable, Expr] = field(default_factory=dict)
    is_network: bool = False
    priors: tuple[Prior, ...] = ()
    # `param p in {0.1, 0.2}`: the values that exercise variants draw from.
    parameter_choices: Mapping[Parameter, tuple[Expr, ...]] = field(default_factory=dict)
    # Named numbers and probability expressions, already substituted into `facts`.
    constants: Mapping[str, Expr] = field(default_factory=dict)
    # Events such as `let D = A - B`, which are ambiguous when used as numbers.
    difference_variables: frozenset[Variable] = frozenset()
    questions: tuple[Question, ...] = ()
    title: str = ""
    notes: tuple[Message, ...] = ()
    # A small data set and its learning method, displayed instead of the learned tables.
    data_summary: tuple[Message | DisplayTable, ...] = ()
    conventions: NotationConventions = NotationConventions()
    file: str = "<problem>"

    @cached_property
    def has_numbers(self) -> bool:
        """Whether a table or a fact has a number. If none has, an answer is a formula."""
        subterms = (subterm for fact in self.facts for subterm in terms.iter_subterms(fact.claim))
        return bool(self.tables) or any(isinstance(s, terms.Prob | terms.Number) for s in subterms)

    @cached_property
    def has_counts(self) -> bool:
        """Whether a joint table holds counts, so that a probability is a ratio of them."""
        return any(isinstance(t, JointTable) and t.total is not None for t in self.tables)

    @cached_property
    def has_symbolic_variables(self) -> bool:
        return any(variable.is_symbolic for variable in self.variables.values())

    @cached_property
    def is_learned(self) -> bool:
        """Whether a table is estimated from records."""
        return any(table.is_learned for table in self.tables)
