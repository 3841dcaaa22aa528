"""Handlers for the `event`, `var`, `param`, `prior` and `let` statements."""

from collections.abc import Iterator

from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.terms import (
    Parameter,
    Variable,
    parse_state_number,
)
from symprob.syntax import comparisons, definitions, expressions
from symprob.syntax.context import ParseContext
from symprob.syntax.layout.spans import parse_span
from symprob.syntax.names import normalize_name
from symprob.syntax.problem_builder import ProblemBuilder
from symprob.syntax.scope import PendingDefinitionError
from symprob.syntax.tree import Node, Tokens, get_name, is_single_node, split_tokens


def iter_declarations(statement: Node) -> Iterator[tuple[Node, str, Node | None, Tokens]]:
    """Yield (name, description, operator, formula) for each name that `statement` declares.

    The operator is the next `in` or `~` after the name, or None.
    """
    pending: list[Node] = []
    for index, part in enumerate([*statement.parts, None]):
        if part is not None and part.type == "described":
            pending.append(part)
        elif part is None or part.type in ("IN", "DRAWN"):
            formula = statement.parts[index + 1].parts if part else ()
            for declarator in pending:
                name, *description = declarator.parts
                yield name, "".join(text.text for text in description), part, formula
            pending = []


def declare_variables(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    for name, description, operator, formula in iter_declarations(statement):
        if parse_span(name.text):
            continue
        if statement.type == "event":
            declare_variable(context, name, Variable(get_name(name), description=description))
        elif operator is None or operator.type == "IN":
            count = declare_state_count(context, formula)
            states = parse_states(context, formula) if operator and not count else ()
            variable = Variable(get_name(name), states, "discrete", None, description)
            builder.state_counts |= {variable: count} if count else {}
            declare_variable(context, name, variable)


def declare_parameters(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    for name, _, operator, formula in iter_declarations(statement):
        parameter = Parameter(normalize_name(name.text))
        if parameter.name not in builder.scope.constants:
            builder.scope.parameters[parameter.name] = parameter
            if statement.type == "prior":
                builder.scope.random_parameters.add(parameter.name)
        if statement.type == "prior" and (operator is None or operator.type != "DRAWN"):
            hint = "Write prior theta ~ uniform(0, 1), or ~ beta(2, 2)."
            raise context.create_error([name], f"the prior of {name.text} is not given", hint)
        if statement.type == "param" and operator is not None:
            members = comparisons.parse_members(context, formula)
            builder.parameter_choices[parameter] = tuple(
                expressions.parse_constant_expression(context, member) for member in members
            )


def reserve_let_name(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    """Mark the name of the `let` `statement` as pending, so that it is not declared implicitly."""
    name = statement.parts[0]
    if normalize_name(name.text) in builder.scope.pending_lets:
        raise _create_duplicate_error(context, name)
    _check_name_available(context, name)
    builder.scope.pending_lets.add(normalize_name(name.text))


def resolve_lets(builder: ProblemBuilder) -> None:
    """Process the `let` statements of `builder` in dependency order."""
    scope = builder.scope
    let_by_name = {
        normalize_name(node.parts[0].text): (context, node)
        for context, node in reversed(builder.get_statements("let"))
    }
    for root_name in reversed(let_by_name):
        stack = [root_name] * (root_name in scope.pending_lets)
        while stack:
            context, node = let_by_name[stack[-1]]
            dependency = None
            with builder.errors.collect_errors(context, [node], is_declaration=True):
                dependency = _define_let(context, node, stack)
            if dependency is None:
                scope.pending_lets.discard(stack.pop())
            else:
                stack.append(dependency)


def _define_let(context: ParseContext, statement: Node, stack: list[str]) -> str | None:
    """Define the `let` at the top of `stack`, or return the name of its unresolved dependency."""
    name, _, body = statement.parts
    try:
        definition = definitions.create_definition(context, get_name(name), body.parts)
    except PendingDefinitionError as error:
        if error.name not in stack:
            return error.name
        cycle_text = " → ".join([*stack[stack.index(error.name) :], error.name])
        message = f"{name.text} is defined in terms of itself, in a cycle: {cycle_text}"
        raise context.create_error([name], message, "Define it from other names.") from None
    if isinstance(definition, Variable):
        context.scope.add_variable(definition)
        if definitions.is_difference(context, definition, body.parts):
            context.scope.difference_variables.add(definition)
    else:
        context.scope.constants[normalize_name(name.text)] = definition
    return None


def declare_variable(context: ParseContext, name: Node, variable: Variable) -> None:
    # An identical redeclaration is valid.
    if context.scope.variables.get(variable.name) != variable:
        _check_name_available(context, name)
        context.scope.add_variable(variable)


def _check_name_available(context: ParseContext, name: Node) -> None:
    if not name.text.strip():
        raise context.create_error([name], "a name cannot be empty", "Write it between the quotes.")
    if get_name(name) in context.scope.variables or context.scope.find_number(name.text):
        raise _create_duplicate_error(context, name)


def _create_duplicate_error(context: ParseContext, name: Node) -> Exception:
    message = f"{name.text} is declared twice"
    return context.create_error([name], message, "Rename one, or remove it.")


def declare_state_count(context: ParseContext, tokens: Tokens) -> Parameter | None:
    """Return the a of `1..a` as a parameter, or None if `tokens` are not that or a has a value."""
    if [node.type for node in tokens] != ["NUMBER", "RANGE", "NAME"] or tokens[0].text != "1":
        return None
    name = normalize_name(tokens[2].text)
    if name in context.scope.constants or name in context.scope.variables:
        return None
    return context.scope.parameters.setdefault(name, Parameter(name))


def parse_states(context: ParseContext, tokens: Tokens) -> tuple[str, ...]:
    members = comparisons.parse_members(context, tokens)
    if len(members) > limits.STATES:
        message = f"a variable cannot have more than the limit of {limits.STATES:,} states"
        raise LimitError(message, "Use a shorter range.", context.source.get_location(tokens))
    states = tuple(comparisons.get_label(context, member) for member in members)
    probe, seen = Variable("", states, "discrete"), set()
    for state, member in zip(states, members, strict=True):
        value = parse_state_number(probe, state)
        normalized = normalize_name(state) if is_single_node(member, "NAME") else state
        if (key := normalized if value is None else value) in seen:
            message = f"the state {state} is listed twice"
            raise context.create_error(member, message, "List it once.")
        seen.add(key)
    return states


def parse_distribution_call(context: ParseContext, tokens: Tokens) -> tuple[str, list[Tokens]]:
    """Return the family and arguments of the distribution in `tokens`, as in binomial(10, p)."""
    is_call = tokens[0].type == "NAME" and is_single_node(tokens[1:], "group")
    is_set = is_call and tokens[1].parts[0].text == "{" and tokens[1].find_children("COMMA")
    if not is_call or not tokens[1].contents or is_set:
        hint = "Write its name and its numbers, as in binomial(10, 0.5) or uniform(1..6)."
        message = f"{context.quote_tokens(tokens)} is not a distribution"
        raise context.create_error(tokens, message, hint)
    family = normalize_name(tokens[0].text).lower()
    arguments, _ = split_tokens(tokens[1].contents, ("COMMA", "RANGE"))
    return family, arguments
