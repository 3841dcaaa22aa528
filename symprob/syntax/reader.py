"""Entry points for reading a problem. Statement order is free, so there is one pass per type."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from symprob.core import files, limits
from symprob.core.diagnostics import Error, InputError, LimitError, SourceLocation
from symprob.core.problems import Fact, Problem, Question
from symprob.core.terms import Expr, Parameter, get_free_parameters
from symprob.syntax import (
    arrows,
    declarations,
    expansion,
    facts,
    implicit_declarations,
    indexed,
    priors,
    proofs,
    tables,
)
from symprob.syntax.claims import split_clauses
from symprob.syntax.constants import find_constants
from symprob.syntax.context import ParseContext
from symprob.syntax.fast_path import parse_simple_question
from symprob.syntax.loops import bind_indices
from symprob.syntax.names import normalize_name
from symprob.syntax.notation_style import infer_notation_style
from symprob.syntax.parser import InvalidStatement, parse_statements
from symprob.syntax.problem_builder import ProblemBuilder, Statement
from symprob.syntax.questions import is_question, parse_question
from symprob.syntax.scope import Scope
from symprob.syntax.source import Source
from symprob.syntax.tree import Node
lazy from symprob.formats.networks import read_network
lazy from symprob.syntax import distributions
lazy from symprob.syntax.records import learn_from_data

LEARNING_STATEMENTS = ("data", "learn", "naive_bayes", "gaussian", "words")


def load_problem(path: Path, values: Mapping[str, Expr] = frozendict()) -> Problem:
    """Read the problem at `path`: a .prob file, or a network in another tool's format."""
    if expansion.is_network_file(path):
        return read_network(path)
    return read_problem(files.read_text(path), str(path), path.parent, values=values)


def read_problem(
    text: str,
    name: str = "<problem>",
    directory: Path | None = None,
    records: Any = None,
    *,
    values: Mapping[str, Expr] = frozendict(),
) -> Problem:
    """Parse `text` and return its `Problem`.

    Other files are read only from `directory`. `values` maps parameter names to the numbers that
    replace them.
    """
    builder = ProblemBuilder()
    builder.scope.constants = {normalize_name(name): value for name, value in values.items()}
    expansion.expand_statements(builder, _parse_with_includes(builder, text, name, directory))
    _declare_names(builder, records)
    builder.process_statements(arrows.read_arrows, "arrows")
    builder.process_statements(indexed.read_structure, "structure")
    builder.process_statements(_reject_network_name, "network")
    builder.process_statements(_read_table, "table", "counts", "noisy_or")
    builder.process_statements(priors.declare_priors, "prior")
    builder.process_statements(_read_facts_and_questions, "facts", "find", "prove")
    graph = arrows.build_graph(builder)
    builder.errors.raise_errors()
    if not builder.scope.families:
        proofs.require_propositions(builder.general_facts, builder.questions)
    if constants := find_constants(builder):
        return read_problem(text, name, directory, records, values={**values, **constants})
    title_statements = _prefer_main_file(builder.get_statements("title"), name)
    titles = [node.parts[0].text for _, node in title_statements]
    main_questions = [q for q in builder.questions if q.location and q.location.file == name]
    return Problem(
        variables=builder.scope.variables,
        parameters=_collect_parameters(builder),
        constants=builder.scope.constants,
        difference_variables=frozenset(builder.scope.difference_variables),
        facts=tuple(builder.facts),
        general_facts=tuple(builder.general_facts),
        tables=tuple(builder.tables),
        graph=graph,
        families=tuple(builder.scope.families.values()),
        state_counts=builder.state_counts,
        is_network=builder.is_network or bool(builder.get_statements("network")),
        priors=tuple(builder.priors.values()),
        parameter_choices=builder.parameter_choices,
        questions=tuple(main_questions or builder.questions),
        title=titles[0] if titles else "",
        notes=tuple(builder.notes),
        data_summary=builder.data_summary,
        conventions=infer_notation_style(builder),
        file=name,
    )


def _collect_parameters(builder: ProblemBuilder) -> tuple[Parameter, ...]:
    """Return the parameters of the facts, and those that questions introduce: the k of P(X = k)."""
    queried = (p for question in builder.questions for p in get_free_parameters(question.query))
    return tuple(dict.fromkeys((*builder.scope.parameters.values(), *queried)))


def read_choices(
    text: str, name: str, directory: Path | None
) -> Mapping[Parameter, tuple[Expr, ...]]:
    """Return only the `Problem.parameter_choices` of `text`.

    Some problems are valid only after their parameters have values.
    """
    builder = ProblemBuilder()
    statements = _parse_with_includes(builder, text, name, directory)
    statements = [(context, node) for context, node in statements if node.type in ("param", "let")]
    expansion.expand_statements(builder, statements)
    builder.process_statements(declarations.declare_parameters, "param")
    builder.errors.raise_errors()
    return builder.parameter_choices


def read_questions(text: str, problem: Problem, name: str = "<question>") -> tuple[Question, ...]:
    """Parse `text` as one or more questions about `problem`, with or without `find`."""
    scope = Scope.from_problem(problem)
    if (
        not problem.general_facts
        and not problem.families
        and (simple_question := parse_simple_question(text, scope, name))
    ):
        return (simple_question,)
    builder = ProblemBuilder(scope)
    context = ParseContext(scope, _create_source(text, name))
    for node in parse_statements(context.source, "questions"):
        if isinstance(node, InvalidStatement):
            builder.errors.add_error(node.error)
            continue
        if node.type == "prove":  # it may declare names, which the cached scope must not keep
            context = replace(context, scope=Scope.from_problem(replace(problem)))
        with builder.errors.collect_errors(context, [node]):
            _read_facts_and_questions(builder, context, bind_indices(context, node, {}))
    builder.errors.raise_errors()
    if not builder.questions:
        raise InputError(
            "no question was asked", "Ask one, such as P(A | B).", SourceLocation(name)
        )
    if not problem.families:
        proofs.require_propositions(problem.general_facts, builder.questions)
    return tuple(builder.questions)


def _parse_with_includes(
    builder: ProblemBuilder, text: str, name: str, directory: Path | None
) -> list[Statement]:
    include_stack = () if directory is None else ((directory / Path(name).name).resolve(),)
    source = _create_source(text, name, directory)
    return list(expansion.iter_statements(builder, source, include_stack))


def _create_source(text: str, name: str, directory: Path | None = None) -> Source:
    if len(text) > limits.FILE_BYTES:
        message = f"this text is longer than the limit of {limits.FILE_BYTES:,} characters"
        raise LimitError(message, "Split it, or leave part out.", SourceLocation(name))
    return Source(text, name, directory)


def _prefer_main_file(statements: list[Statement], name: str) -> list[Statement]:
    matches = [(context, node) for context, node in statements if context.source.name == name]
    return matches or statements


def _declare_names(builder: ProblemBuilder, records: Any) -> None:
    """Populate `builder.scope`: declared names, then data columns, then undeclared names."""
    builder.process_statements(declarations.declare_parameters, "param", "prior")
    builder.process_statements(declarations.declare_variables, "event", "var")
    implicit_declarations.declare_from_distributions(builder)
    builder.process_statements(_declare_distributions, "var")
    if records is not None or builder.get_statements(*LEARNING_STATEMENTS):
        try:
            learn_from_data(builder, records)
        except Error as error:
            builder.errors.has_missing_names = True
            builder.errors.add_error(error)
    builder.process_statements(declarations.reserve_let_name, "let")
    implicit_declarations.declare_from_network(builder)
    implicit_declarations.declare_from_facts(builder)
    declarations.resolve_lets(builder)


def _reject_network_name(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    if len(statement.parts) > 1:
        hint = "Write network alone on its line, or network X1, ..., Xn."
        raise context.create_error(statement.parts[1:], "a name cannot follow network", hint)


def _declare_distributions(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    if statement.find_children("DRAWN"):
        distributions.declare_distributions(builder, context, statement)


def _read_table(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    if statement.type == "noisy_or":
        builder.tables.append(table := tables.parse_noisy_or(context, statement))
        builder.add_arrows(table.variable, table.parents, table.location)
    else:
        builder.tables.append(tables.parse_table(context, statement))


def _read_facts_and_questions(
    builder: ProblemBuilder, context: ParseContext, statement: Node
) -> None:
    if statement.type == "prove":
        question_context = replace(context, style_counts=builder.question_style_counts)
        builder.questions.append(proofs.parse_proposition(question_context, statement.parts))
        return
    for tokens in split_clauses(statement.parts):
        with builder.errors.collect_errors(context, tokens):
            if statement.type == "find" or is_question(tokens):
                # A question's notation is only a fallback for that of the facts.
                question_context = replace(context, style_counts=builder.question_style_counts)
                builder.questions.append(parse_question(question_context, tokens))
                continue
            location, text = context.source.get_location(tokens), context.source.get_text(tokens)
            if priors.truncate_prior(builder, context, tokens):
                continue
            claims = facts.parse_facts(context, tokens)
            if facts.is_general(claims[0]):
                builder.general_facts += [Fact(claim, location, text) for claim in claims]
            elif table := facts.build_joint_table(claims, location):
                builder.tables.append(table)
            else:
                builder.facts += [Fact(claim, location, text) for claim in claims]
            facts.check_fact_count(len(builder.facts))
