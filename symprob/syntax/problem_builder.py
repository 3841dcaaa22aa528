"""The mutable state from which a `Problem` is built."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct, field

from symprob.core.diagnostics import SourceLocation
from symprob.core.messages import DisplayTable, Message
from symprob.core.problems import Fact, Graph, Prior, Question, Table
from symprob.core.terms import Expr, Parameter, Variable
from symprob.syntax.context import ParseContext
from symprob.syntax.error_collector import ErrorCollector
from symprob.syntax.scope import Scope
from symprob.syntax.tree import Node

type Statement = tuple[ParseContext, Node]


class ProblemBuilder(Struct):
    scope: Scope = field(default_factory=Scope)
    errors: ErrorCollector = field(default_factory=ErrorCollector)
    style_counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    question_style_counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # fallback
    statements: list[Statement] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    general_facts: list[Fact] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    # child -> parent -> source location of the arrow
    arrows: dict[Variable, dict[Variable, SourceLocation | None]] = field(default_factory=dict)
    is_network: bool = False
    state_counts: dict[Variable, Expr] = field(default_factory=dict)
    priors: dict[Parameter, Prior] = field(default_factory=dict)
    parameter_choices: dict[Parameter, tuple[Expr, ...]] = field(default_factory=dict)
    questions: list[Question] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    data_summary: tuple[Message | DisplayTable, ...] = ()
    included_paths: set[Path] = field(default_factory=set)

    def get_statements(self, *kinds: str) -> list[Statement]:
        return [(context, node) for context, node in self.statements if node.type in kinds]

    def process_statements(
        self, handler: Callable[[ProblemBuilder, ParseContext, Node], None], *kinds: str
    ) -> None:
        """Call `handler` on each statement whose type is in `kinds`, and collect the errors."""
        for context, node in self.get_statements(*kinds):
            if (context.source, node.start) not in self.errors.failed_offsets:
                is_declaration = node.type in DECLARATION_TYPES
                with self.errors.collect_errors(context, [node], is_declaration=is_declaration):
                    handler(self, context, node)

    def add_arrows(
        self, child: Variable, parents: tuple[Variable, ...], location: SourceLocation | None
    ) -> None:
        """Add an arrow from each of `parents` to `child`, declared at `location`."""
        for parent in parents:
            self.arrows.setdefault(parent, {})
        incoming = self.arrows.setdefault(child, {})
        for parent in parents:
            incoming.setdefault(parent, location)
        self.is_network = True

    def merge_network(
        self, tables: Iterable[Table], arrows: Graph | None, notes: Iterable[Message]
    ) -> None:
        """Add the `tables`, `arrows` and `notes` of an imported or learned network."""
        self.tables += tables
        self.notes += notes
        for child, parents in arrows.parents.items() if arrows else ():
            self.add_arrows(child, parents, None)


DECLARATION_TYPES = ("event", "var", "param", "prior", "let", "for", "arrows", "table", "counts")
