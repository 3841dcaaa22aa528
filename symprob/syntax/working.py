"""Lenient parser that returns every reading of one side of a line of working."""

from collections.abc import Mapping

from msgspec import Struct

from symprob.core.diagnostics import InputError
from symprob.core.problems import Problem
from symprob.core.terms import Event, Expr, Term
from symprob.syntax import definitions, expressions
from symprob.syntax.context import ChoicePath, ParseContext, check_term_limits
from symprob.syntax.loops import bind_indices
from symprob.syntax.names import normalize_name
from symprob.syntax.parser import InvalidStatement, parse_statements
from symprob.syntax.scope import Scope
from symprob.syntax.source import Source
from symprob.syntax.tree import Node

MAX_READINGS = 16
type LocalNames = Mapping[str, Event | Expr]
NO_NAMES: LocalNames = frozendict()


class Reading(Struct, frozen=True):
    term: Expr
    spans: tuple[tuple[Term, int, int], ...] = ()

    def find_span(self, part: Term) -> tuple[int, int] | None:
        """Return the source offsets of `part`, else of the first equal subterm, else None."""
        spans = [(start, end) for term, start, end in self.spans if term is part]
        spans = spans or [(start, end) for term, start, end in self.spans if term == part]
        return spans[0] if spans else None


def parse_readings(
    text: str, problem: Problem, names: LocalNames = NO_NAMES
) -> tuple[Reading, ...]:
    """Return the readings of `text`, most likely first. `names` shadow the names in `problem`."""
    context, node = _parse_single_statement(text, problem, names, "facts")
    reading_by_term: dict[Expr, Reading] = {}
    errors = []
    queue: list[tuple[int, ...]] = [()]
    for choices in queue:
        context.choice_path = choice_path = ChoicePath(choices)
        try:
            with context.locate_errors([node]):
                tokens = bind_indices(context, node, {}).parts
                term = check_term_limits(expressions.parse_expression(context, tokens))
            reading_by_term.setdefault(term, Reading(term, tuple(choice_path.spans)))
        except InputError as error:
            errors.append(error)
        for choice_index in range(len(choices), len(choice_path.branch_counts)):
            prefix = (*choices, *[0] * (choice_index - len(choices)))
            branch_count = choice_path.branch_counts[choice_index]
            queue += [(*prefix, choice) for choice in range(1, branch_count)]
        del queue[MAX_READINGS:]
    if not reading_by_term:
        raise errors[0]
    return tuple(reading_by_term.values())


def parse_let(
    text: str, problem: Problem, names: LocalNames = NO_NAMES
) -> tuple[str, Event | Expr]:
    """Parse `text`, a line such as `let Pos = T`, and return the name and its definition."""
    context, node = _parse_single_statement(text, problem, names, "let")
    context.choice_path = ChoicePath()
    with context.locate_errors([node]):
        name, _, body = bind_indices(context, node, {}).parts
        definition = definitions.parse_definition(context, body.parts)
        return normalize_name(name.text), check_term_limits(definition)


def _parse_single_statement(
    text: str, problem: Problem, names: LocalNames, kind: str
) -> tuple[ParseContext, Node]:
    source = Source(text, "<working>")
    statements = list(parse_statements(source, "working" if kind == "facts" else "problem"))
    for statement in statements:
        if isinstance(statement, InvalidStatement):
            raise statement.error
    nodes = [statement for statement in statements if not isinstance(statement, InvalidStatement)]
    if [node.type for node in nodes] != [kind]:
        example = "let Pos = T" if kind == "let" else "P(A | B) P(B)"
        raise InputError("this is not one piece of mathematics", f"Write it like {example}.")
    local_names = {normalize_name(name): value for name, value in names.items()}
    return ParseContext(Scope.from_problem(problem), source, local_names=local_names), nodes[0]
