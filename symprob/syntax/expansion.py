"""Expansion of includes and loops into one flat list of statements."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from symprob.core import files, limits
from symprob.core.diagnostics import Error, InputError, LimitError
from symprob.syntax import expressions, indexed, loops
from symprob.syntax.context import ParseContext
from symprob.syntax.names import normalize_name
from symprob.syntax.parser import InvalidStatement, parse_statements
from symprob.syntax.problem_builder import ProblemBuilder, Statement
from symprob.syntax.source import Source
from symprob.syntax.tree import NAME_TYPES, Node
lazy from symprob.formats.networks import NETWORK_EXTENSIONS, read_network


def iter_statements(
    builder: ProblemBuilder, source: Source, include_stack: tuple[Path, ...] = ()
) -> Iterator[Statement]:
    """Yield the statements of `source`, with each included .prob file expanded inline."""
    context = ParseContext(builder.scope, source, style_counts=builder.style_counts)
    for node in parse_statements(source):
        if isinstance(node, InvalidStatement):
            builder.errors.add_error(node.error, node.tokens)
            builder.errors.has_missing_names |= node.tokens[0].type in ("_INCLUDE", "_DATA")
        elif node.type != "include":
            yield context, node
        else:
            try:
                with context.locate_errors([node]):
                    included = _read_include(builder, context, node, include_stack)
            except Error as error:
                builder.errors.has_missing_names = True
                builder.errors.add_error(error)
            else:
                yield from included


def resolve_path(context: ParseContext, name: Node) -> Path:
    if context.source.directory is None:
        hint = "Paste its contents into the problem, or load the problem from a file."
        raise context.create_error([name], "other files cannot be read from here", hint)
    return context.source.directory / name.text.replace("\\", "/")


def is_network_file(path: Path) -> bool:
    if path.suffix.lower() == ".prob":  # avoids the lazy import in the usual case
        return False
    return path.name.lower().endswith(tuple(NETWORK_EXTENSIONS))


def expand_statements(builder: ProblemBuilder, statements: list[Statement]) -> None:
    lets = [(context, node) for context, node in statements if node.type == "let"]
    _resolve_constant_lets(builder, lets)
    indexed.declare_families(builder, statements)
    for context, node in statements:
        with builder.errors.collect_errors(context, [node], is_declaration=True):
            remaining_count = limits.STATEMENTS - len(builder.statements)
            if remaining_count <= 0:
                message = f"the problem has more than the limit of {limits.STATEMENTS:,} statements"
                raise LimitError(message, "Leave some out.")
            for expanded in loops.unroll_loops(context, node, {}, remaining_count):
                if expanded.type == "include":
                    message = "include cannot be repeated"
                    raise context.create_error([expanded], message, "Move it out of for.")
                builder.statements += ((context, s) for s in _expand_free_index(context, expanded))


def _expand_free_index(context: ParseContext, statement: Node) -> Iterator[Node]:
    """Yield `statement` for each member that a free index, as in P(Y_i | U), may denote."""
    if context.scope.families and indexed.is_family_statement(statement):
        yield Node("structure", statement.type, statement.start, statement.end, [statement])
    elif (free_index := indexed.find_free_index(context, statement)) is None:
        yield statement
    else:
        letter, values = free_index
        for value in values:
            bound = loops.bind_indices(context, statement, {letter: value})
            yield from _expand_free_index(context, bound)


def _resolve_constant_lets(builder: ProblemBuilder, lets: list[Statement]) -> None:
    """Resolve the constant `lets`, such as `let n = 5`, early: ranges and indices may use them."""
    constants = builder.scope.constants
    for context, node in [*lets, *reversed(lets)]:
        name, _, body = node.parts
        references = (normalize_name(n.text) for n in body.iter_nodes() if n.type in NAME_TYPES)
        if name.type in NAME_TYPES and all(reference in constants for reference in references):
            # A let that fails here is retried with the other lets, which reports the error.
            with suppress(InputError), context.locate_errors([node]):
                if (key := normalize_name(name.text)) not in constants:
                    constants[key] = expressions.parse_constant_expression(context, body.parts)
                    node.type = "constant"


def _read_include(
    builder: ProblemBuilder, context: ParseContext, node: Node, include_stack: tuple[Path, ...]
) -> list[Statement]:
    path = resolve_path(context, node.parts[0])
    if is_network_file(path):
        _merge_network(builder, context, node, path)
        return []
    text = files.read_text(path)
    if (resolved_path := path.resolve()) in include_stack:
        cycle = (*include_stack[include_stack.index(resolved_path) :], resolved_path)
        names = [file.name for file in cycle]
        message = f"these files include each other in a cycle: {' → '.join(names)}"
        raise context.create_error([node], message, "Remove one of the includes.")
    if len(include_stack) > limits.INCLUDE_DEPTH:
        message = f"files are included more than the limit of {limits.INCLUDE_DEPTH} deep"
        raise LimitError(message, "Include them all from one file.")
    if resolved_path in builder.included_paths:  # already included through another file
        return []
    builder.included_paths.add(resolved_path)
    source = Source(text, str(path), path.parent)
    return list(iter_statements(builder, source, (*include_stack, resolved_path)))


def _merge_network(builder: ProblemBuilder, context: ParseContext, node: Node, path: Path) -> None:
    network = read_network(path)
    for variable in network.variables.values():
        if variable.name in builder.scope.variables:
            message = f"{variable.name} is in two of the included networks"
            raise context.create_error([node], message, "Include only one of them.")
        builder.scope.add_variable(variable)
    builder.merge_network(network.tables, network.graph, network.notes)
    builder.is_network = True
    builder.style_counts["numbers", "decimal"] += len(network.tables)
