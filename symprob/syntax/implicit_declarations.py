"""Implicit declaration of undeclared names: those in tables and arrows first, then in facts."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress

from symprob.core.terms import Parameter, Variable
from symprob.syntax import declarations, tree
from symprob.syntax.arrows import iter_arrows
from symprob.syntax.atoms import NON_NUMERIC_WORD_HINTS
from symprob.syntax.claims import is_event_relation, split_clauses
from symprob.syntax.comparisons import is_numeric
from symprob.syntax.context import ParseContext
from symprob.syntax.expressions import has_event_operator
from symprob.syntax.name_usage import LabelCollector, NameUsage
from symprob.syntax.names import (
    MEASURES,
    SAMPLE_SPACE,
    STATISTIC_NAMES,
    normalize_name,
    segment_name,
)
from symprob.syntax.problem_builder import ProblemBuilder
from symprob.syntax.questions import is_question
from symprob.syntax.scope import PendingDefinitionError, Scope
from symprob.syntax.tree import NAME_TYPES, Node, Tokens
lazy from symprob.syntax import distributions

MOMENT_NAMES = {name for name, kind in MEASURES.items() if kind in ("E", "Var", "SD", "Cov")}


def declare_from_distributions(builder: ProblemBuilder) -> None:
    """Declare the parameters in `var X ~ binomial(10, p)` and `prior θ ~ beta(a, b)`."""
    usage, declared_names = NameUsage(is_p_numeric=True), set()
    for context, statement in builder.get_statements("var", "prior"):
        for name, _, operator, formula in declarations.iter_declarations(statement):
            declared_names.add(normalize_name(name.text))
            if operator is not None and operator.type == "DRAWN":
                with builder.errors.collect_errors(context, formula):
                    if statement.type == "prior":
                        usage.scan_expression(context, formula[1:])
                        continue
                    for argument in distributions.split_arguments(context, formula)[1]:
                        usage.scan_expression(context, argument)
    undeclared_names = [name for name in usage.numbers if name not in declared_names]
    _declare_parameters(builder.scope, undeclared_names)


def declare_from_network(builder: ProblemBuilder) -> None:
    scope, labels, names = builder.scope, LabelCollector(), []
    structures = [(context, node.parts[0]) for context, node in builder.get_statements("structure")]
    family_arrows = [(c, node) for c, node in structures if node.type in ("arrows", "noisy_or")]
    statements = builder.get_statements("table", "counts", "arrows", "noisy_or")
    for context, statement in (*statements, *family_arrows):
        if statement.type == "arrows":
            endpoints = [endpoint for *pair, _ in iter_arrows(statement) for endpoint in pair]
            for endpoint in endpoints:
                for item in tree.split_at_commas(context.merge_names(endpoint)):
                    if tree.is_single_node(item, *NAME_TYPES) and not scope.find_members(
                        item[0].text
                    ):
                        names.append(tree.get_name(item[0]))
        elif statement.type == "noisy_or":
            causes = [cause.parts[0] for cause in statement.find_children("cause")]
            names += (
                tree.get_name(n)
                for n in (*causes, statement.parts[0])
                if not scope.find_members(n.text)
            )
        else:
            with builder.errors.collect_errors(context, [statement], is_declaration=True):
                labels.scan_table(context, statement)
    for variable in labels.build_variables():
        is_let = normalize_name(variable.name) in builder.scope.pending_lets
        if not is_let and not builder.scope.find_ignoring_case(variable.name):
            builder.scope.add_variable(variable)
    _declare_events(
        scope,
        [*names, *labels.states_by_name],
        lambda name: scope.find_ignoring_case(name) or scope.find_state_owners(name),
    )
    zero_one_variables = (
        scope.variables.get(name)
        for name, states in labels.states_by_name.items()
        if {"0", "1"} <= {*states}
    )
    scope.zero_one_events.update(
        variable for variable in zero_one_variables if variable and variable.is_event
    )


def declare_from_facts(builder: ProblemBuilder) -> None:
    scope = builder.scope
    is_declared = "p" in {*scope.parameters, *scope.constants, *scope.pending_lets}
    usage = _collect_usage(builder, NameUsage(is_p_numeric=is_declared))
    if "p" in usage.numbers and not is_declared:
        usage = _collect_usage(builder, NameUsage(is_p_numeric=True))
    numeric_names = {n for n, v in scope.variables.items() if not v.is_event and is_numeric(v)}
    # Exclude products of numeric variables, as in P(XY = 0).
    names = [name for name in usage.events if not segment_name(name, numeric_names)]
    names += _find_queried_components(builder, names)
    _declare_events(
        scope, names, lambda name: scope.find_readings(name) or scope.suggest_compound(name)
    )
    events = {name for name, variable in scope.variables.items() if variable.is_event}
    let_leaves = (
        leaf
        for _, statement in builder.get_statements("let")
        for leaf in statement.parts[-1].iter_nodes()
    )
    let_names = {tree.get_name(leaf) for leaf in let_leaves if leaf.type == "NAME"}
    # In `let C = AB` or `let C = north`, the name is an event, as it would be inside P( ).
    named_events = {
        name for name in let_names if segment_name(name, events) or scope.find_state_owners(name)
    }
    if named_events:
        fact_usage = _collect_usage(builder, NameUsage(usage.is_p_numeric), include_lets=False)
        named_events -= set(fact_usage.numbers)
    _declare_parameters(scope, [name for name in usage.numbers if name not in named_events])


def declare_from_claims(context: ParseContext, claims: Iterable[Tokens]) -> None:
    """Declare each new name in `claims`: a variable inside E, Var or Cov, and else an event."""
    scope, usage = context.scope, NameUsage()
    for tokens in claims:
        usage.scan_fact(context, tokens)
        for name in _iter_moment_names(tokens):
            is_known = (
                name in scope.parameters or name in scope.constants or scope.find_readings(name)
            )
            letters = list(name) if name.isalpha() and name.isupper() else [name]  # E[XY]
            for letter in () if is_known else letters:
                if letter[0].isupper() and not scope.find_variable(letter):
                    scope.add_variable(Variable(letter, (), "discrete"))
    names = [name for name in usage.events if not name[0].islower() or len(name) > 2]
    _declare_events(scope, names, lambda n: scope.find_readings(n) or scope.suggest_compound(n))


def _iter_moment_names(tokens: Tokens, *, is_inside: bool = False) -> Iterator[str]:
    for previous, node, following in zip(
        [None, *tokens], tokens, [*tokens[1:], None], strict=False
    ):
        if node.parts:
            is_moment = previous is not None and previous.text in MOMENT_NAMES
            yield from _iter_moment_names(node.parts, is_inside=is_inside or is_moment)
        elif is_inside and node.type == "NAME":
            is_call = node.text in STATISTIC_NAMES and following and following.type == "group"
            yield from () if is_call else [normalize_name(node.text)]


def _find_queried_components(builder: ProblemBuilder, names: list[str]) -> list[str]:
    """Return the components of the compound `names`, using the events in the questions.

    Given P(A) and P(AB), a question about B implies that AB is an intersection.
    """
    query_usage = NameUsage()

    def scan_statement(_: ProblemBuilder, context: ParseContext, statement: Node) -> None:
        for tokens in split_clauses(statement.parts):
            if statement.type == "find" or is_question(tokens):
                if is_event_relation(tokens):
                    query_usage.scan_fact(context, tokens)
                else:
                    query_usage.scan_expression(context, tokens)

    undeclared = [n for n in names if n[1:2].isupper() or n[1:2].isdecimal()]
    if undeclared := [name for name in undeclared if name not in builder.scope.variables]:
        builder.process_statements(scan_statement, "facts", "find")
    event_names = {
        *names,
        *query_usage.events,
        *(n for n, v in builder.scope.variables.items() if v.is_event),
    }
    segmentations = (
        segmentation
        for name in undeclared
        for segmentation in segment_name(name, event_names)
        if len(set(segmentation)) == len(segmentation)
    )
    return [part for segmentation in segmentations for part in segmentation]


def _collect_usage(
    builder: ProblemBuilder, usage: NameUsage, *, include_lets: bool = True
) -> NameUsage:
    def scan_statement(_: ProblemBuilder, context: ParseContext, statement: Node) -> None:
        if statement.type == "facts":
            for tokens in split_clauses(statement.parts):
                if not is_question(tokens):
                    usage.scan_fact(context, tokens)
        elif statement.type == "let":
            body = tree.strip_brackets(statement.parts[-1].parts)
            (usage.scan_event if has_event_operator(body) else usage.scan_expression)(context, body)
        else:
            leak = statement.find_children("formula") if statement.type == "noisy_or" else []
            values = [line.parts[-1] for line in statement.find_children("row", "cause")]
            for value in values + leak:
                usage.scan_expression(context, value.parts)

    kinds = ["facts", "table", "counts", "noisy_or", *["let"] * include_lets]
    builder.process_statements(scan_statement, *kinds)
    return usage


def _declare_events(scope: Scope, names: Collection[str], lookup: Callable[[str], object]) -> None:
    """Declare an event for each of `names` that `lookup` misses, shorter and capitalized first."""
    reserved_names = {SAMPLE_SPACE, "+", "-", "*", *scope.parameters, *scope.constants}
    added_names = set()
    for name in sorted(names, key=lambda name: (len(name), not name[:1].isupper())):
        with suppress(PendingDefinitionError):
            if name not in reserved_names and not lookup(name):
                scope.add_variable(Variable(name))
                added_names.add(name)
    for name in dict.fromkeys(names):  # restore source order
        if name in added_names:
            scope.variables[name] = scope.variables.pop(name)


def _declare_parameters(scope: Scope, names: Iterable[str]) -> None:
    """Declare a parameter for each of `names` that is undefined and not a product such as `mp`."""
    numbers = {*scope.pending_lets, *scope.constants, *scope.parameters}
    numbers.update(name for name, variable in scope.variables.items() if not variable.is_event)
    for name in sorted(names, key=len):
        is_known = name in numbers or scope.find_variable(name) or name.lower() == "uniform"
        if is_known or segment_name(name, numbers) or scope.find_bare_moment(name):
            continue
        if not (name in scope.index_compounds or name.lower() in NON_NUMERIC_WORD_HINTS):
            scope.parameters[name] = Parameter(name)
            scope.implicit_parameters.add(name)
            numbers.add(name)
