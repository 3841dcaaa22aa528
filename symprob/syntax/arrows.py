"""Parser for the arrows of a network."""

from collections.abc import Iterator
from itertools import pairwise

from symprob.core import limits
from symprob.core.diagnostics import InputError, LimitError
from symprob.core.problems import Graph
from symprob.core.terms import Variable, get_variables
from symprob.syntax import events
from symprob.syntax.context import ParseContext
from symprob.syntax.problem_builder import ProblemBuilder
from symprob.syntax.tree import Node, Tokens, split_at_commas, strip_brackets


def iter_arrows(statement: Node) -> Iterator[tuple[Tokens, Tokens, Node]]:
    """Yield (tail names, head names, arrow token) for each arrow in `statement`."""
    for index in range(1, len(statement.parts), 2):
        left, arrow, right = statement.parts[index - 1 : index + 2]
        is_reversed = arrow.text[0] in "<←" or "left" in arrow.text
        tails, heads = (right, left) if is_reversed else (left, right)
        yield strip_brackets(tails.parts), strip_brackets(heads.parts), arrow


def read_arrows(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    for tails, heads, arrow in iter_arrows(statement):
        parents, children = _resolve_nodes(context, tails), _resolve_nodes(context, heads)
        if len(parents) * len(children) > limits.STATEMENTS:
            message = f"this draws more than the limit of {limits.STATEMENTS:,} arrows"
            raise LimitError(message, "Use shorter lists.")
        for child in children:
            if child.definition and not {*parents} <= {*get_variables(child.definition)}:
                message = f"{child.name} is made by let, so its parents are the names in that"
                raise context.create_error(heads, message, "Remove this arrow, or the let.")
            builder.add_arrows(child, parents, context.source.get_location([arrow]))


def build_graph(builder: ProblemBuilder) -> Graph | None:
    if not builder.arrows:
        return None
    arrows = Graph({child: tuple(parents) for child, parents in builder.arrows.items()})
    if cycle := arrows.find_cycle():
        locations = [builder.arrows[child][parent] for parent, child in pairwise(cycle)]
        last_location = max(
            locations,
            key=lambda location: (location.line or 0, location.column or 0) if location else (0, 0),
        )
        names = [node.name for node in cycle]
        cycle_text = " → ".join(names if len(names) < 20 else [*names[:9], "…", *names[-9:]])
        hint = "Remove one of these arrows, or turn it round."
        if len(names) == 2:  # A -> C, B -> C
            hint = "A comma lists names. Separate arrows with ; instead."
        message = f"the arrows form a cycle: {cycle_text}"
        builder.errors.add_error(InputError(message, hint, last_location))
    return arrows


def _resolve_nodes(context: ParseContext, tokens: Tokens) -> tuple[Variable, ...]:
    names = split_at_commas(context.merge_names(tokens))
    return tuple(events.resolve_variable(context, name) for name in names)
