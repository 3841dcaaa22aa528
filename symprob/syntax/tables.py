"""Parser for the `table`, `counts` and `noisy_or` statements."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import product

from symprob.core import limits, terms
from symprob.core.diagnostics import InputError, LimitError, SourceLocation
from symprob.core.problems import ExplicitTable, JointTable, NoisyOr, Row, Table
from symprob.core.terms import ZERO, Expr, Is, Variable
from symprob.syntax import comparisons, events, expressions, tree
from symprob.syntax.context import ParseContext
from symprob.syntax.facts import parse_entries
from symprob.syntax.names import BOOLEAN_STATES, PROBABILITY_NAMES
from symprob.syntax.numerals import merge_comma_numerals
from symprob.syntax.probability_checks import (
    check_probability,
    check_total,
    evaluate_constant,
    require_states,
)
from symprob.syntax.tree import NAME_TYPES, Node, Tokens

type States = tuple[str | None, ...]


def parse_heading(context: ParseContext, statement: Node) -> tuple[list[Tokens], list[Tokens]]:
    """Return the names to the left and right of the bar in the heading of `statement`."""
    head = statement.parts[0].parts
    is_call = len(head) == 2 and head[0].text in PROBABILITY_NAMES and head[1].type == "group"
    if is_call and head[1].contents:
        left, right = events.split_conditional(context, head[1].contents)
        return tree.split_at_commas(left), tree.split_at_commas(right)
    if statement.type == "table":
        hint = "Write table P(A | B, C) { … }, or table P(X, Y) { … } for a joint table."
        raise context.create_error(head, "a table starts with the probability that it gives", hint)
    return tree.split_at_commas(context.merge_names(tree.strip_brackets(head))), []


def get_row_labels(context: ParseContext, row: Node) -> list[Tokens]:
    """Return the state labels before the colon of `row`."""
    return tree.split_at_commas(context.merge_names(tree.strip_brackets(row.parts[0].parts)))


def is_wildcard(label: Tokens) -> bool:
    return tree.is_single_node(label, "NAME") and label[0].text == "*"


def parse_table(context: ParseContext, statement: Node) -> Table:
    left, right = parse_heading(context, statement)
    heads = _resolve_variables(context, left)
    parents = _resolve_variables(context, right, allow_defined=True)
    head = statement.parts[0].parts
    if len({*heads, *parents}) < len(heads + parents):
        raise context.create_error(head, "this names a variable twice", "Name each once.")
    if parents and (len(heads) > 1 or statement.type == "counts"):
        hint = "Give each variable its own table, or write a joint table without a bar."
        message = "a table with conditions gives one variable's chances"
        raise context.create_error(head, message, hint)
    if not statement.find_children("row"):
        raise context.create_error(head, "this table has no rows", "Add a row such as true: 0.9.")
    if parents:
        return _parse_conditional_table(context, statement, heads[0], parents)
    return _parse_joint_table(context, statement, heads)


def parse_noisy_or(context: ParseContext, statement: Node) -> NoisyOr:
    causes = statement.find_children("cause")
    names = [statement.parts[:1], *(cause.parts[:1] for cause in causes)]
    effect, *parents = variables = _resolve_variables(context, names)
    seen = set()
    for name, variable in zip(names, variables, strict=True):
        if not variable.is_event:
            hint = "The effect and the causes of a noisy_or are true or false."
            raise context.create_error(name, f"{variable.name} is a variable, not an event", hint)
        if variable in seen:
            message = f"{variable.name} is named twice here"
            raise context.create_error(name, message, "Name it once.")
        seen.add(variable)
    probabilities = tuple(_parse_probability(context, cause.parts[-1].parts) for cause in causes)
    formulas = statement.find_children("formula")
    leak = _parse_probability(context, formulas[0].parts) if formulas else None
    location = context.source.get_location([statement])
    return NoisyOr(effect, tuple(parents), probabilities, leak, location)


def _resolve_variables(
    context: ParseContext, names: Sequence[Tokens], *, allow_defined: bool = False
) -> tuple[Variable, ...]:
    variables = tuple(events.resolve_variable(context, name) for name in names)
    for name, variable in zip(names, variables, strict=True):
        if variable.definition is not None and not allow_defined:
            message = f"{variable.name} is made by let, so it can only be a condition in a table"
            raise context.create_error(name, message, "State facts about it instead.")
        require_states(context, name, [variable])
    return variables


def _parse_probability(context: ParseContext, tokens: Tokens) -> Expr:
    term = expressions.parse_constant_expression(context, tokens)
    check_probability(context, tokens, term)
    return term


def _parse_row_states(context: ParseContext, row: Node, variables: Sequence[Variable]) -> States:
    labels = get_row_labels(context, row)
    if len(labels) != len(variables):
        names = ", ".join(variable.name for variable in variables)
        count = len(variables)
        message = f"this row names {len(labels)} of the states, but the table needs {count}"
        hint = f"Give one each for {names}, with commas."
        raise context.create_error(row.parts[:1], message, hint)
    return tuple(
        None if is_wildcard(label) else _resolve_state(context, variable, label)
        for variable, label in zip(variables, labels, strict=True)
    )


def _resolve_state(context: ParseContext, variable: Variable, label: Tokens) -> str:
    """Return the state of `variable` that `label` names. An event A also accepts a, +a and ¬a."""
    names = [node.text for node in label if node.type in NAME_TYPES]
    is_own_name = len(names) == 1 and context.scope.find_ignoring_case(names[0]) == [variable]
    if variable.is_event and is_own_name and names[0].casefold() not in BOOLEAN_STATES:
        literal = events.parse_event(context, label)
        if isinstance(literal, Is):
            return literal.state
    return comparisons.resolve_state(context, variable, label)


def _process_rows(context: ParseContext, statement: Node, handler: Callable[[Node], None]) -> None:
    """Call `handler` on each row of `statement`, then raise the errors of all rows together."""
    errors = []
    for row in statement.find_children("row"):
        try:
            with context.locate_errors([row]):
                handler(row)
        except InputError as error:
            errors.append(error)
    if errors:
        raise type(errors[0]).from_diagnostics(d for error in errors for d in error.diagnostics)


def _parse_conditional_table(
    context: ParseContext, statement: Node, variable: Variable, parents: tuple[Variable, ...]
) -> ExplicitTable:
    rows: dict[States, Row] = {}
    rows_by_mask: dict[tuple[bool, ...], list[States]] = defaultdict(list)  # True at each *

    def read_row(node: Node) -> None:
        states = _parse_row_states(context, node, parents)
        wildcard_mask = tuple(state is None for state in states)
        overlap_candidates = [
            other
            for key, others in rows_by_mask.items()
            if key != wildcard_mask
            for other in others
        ]
        for other in [states] if states in rows else overlap_candidates:
            if all(a is None or b is None or a == b for a, b in zip(states, other, strict=True)):
                raise _create_overlap_error(context, node, rows[other].location)
        entries = _parse_row_entries(context, node, variable)
        rows[states] = Row(states, entries, context.source.get_location([node]))
        rows_by_mask[wildcard_mask].append(states)

    _process_rows(context, statement, read_row)
    location = context.source.get_location([statement])
    return ExplicitTable(variable, parents, tuple(rows.values()), location)


def _parse_row_entries(
    context: ParseContext, node: Node, variable: Variable
) -> tuple[Expr | None, ...]:
    tokens = node.parts[-1].parts
    if tree.is_single_node(tokens, "group") and tokens[0].find_children("COMMA"):
        tokens = tokens[0].contents
    if variable.is_event:
        is_list = len(tree.split_at_commas(merge_comma_numerals(tokens))) > 1
        if is_list or (len(tokens) == 3 and not _is_decimal_comma(tokens)):
            name = variable.name
            hint = f"Give only the chance that it happens, or declare: var {name} in {{a, b}}."
            message = f"{name} is an event, so its row holds one number"
            raise context.create_error(tokens, message, hint)
        return _parse_probability(context, tokens), None
    entries = parse_entries(context, variable, tokens, "this row")
    probabilities = [
        term and _parse_probability(context, item)
        for term, item in zip(entries, tree.split_at_commas(tokens), strict=True)
    ]
    values = [term and evaluate_constant(context, tokens, term) for term in probabilities]
    check_total(context, tokens, values, f"the row {context.quote_tokens(node.parts[:1])}")
    return tuple(probabilities)


def _is_decimal_comma(tokens: Tokens) -> bool:
    """Return whether the three `tokens` are one number: 0,95 is, but 0,1 and 1,0 may be two."""
    return tokens[1].type != "COMMA" or {tokens[0].text, tokens[2].text} != {"0", "1"}


def _create_overlap_error(
    context: ParseContext, row: Node, other_location: SourceLocation | None
) -> InputError:
    line = f" on line {other_location.line}" if other_location else ""
    message = f"the row {context.quote_tokens(row.parts[:1])} overlaps an earlier row{line}"
    return context.create_error(row.parts[:1], message, "Give each combination of states once.")


def _parse_joint_table(
    context: ParseContext, statement: Node, variables: tuple[Variable, ...]
) -> JointTable:
    cells: dict[tuple[str, ...], Expr] = {}
    locations: dict[tuple[str, ...], SourceLocation] = {}
    head, has_counts = statement.parts[0].parts, statement.type == "counts"

    def read_row(node: Node) -> None:
        tokens = node.parts[-1].parts
        term = _parse_count(context, tokens) if has_counts else _parse_probability(context, tokens)
        for states in _expand_wildcards(variables, _parse_row_states(context, node, variables)):
            if states in cells:
                raise _create_overlap_error(context, node, locations[states])
            cells[states], locations[states] = term, context.source.get_location([node])

    _process_rows(context, statement, read_row)
    values = [evaluate_constant(context, head, term) for term in cells.values()]
    location = context.source.get_location([statement])
    if has_counts:
        value_sum = None if None in values else sum(v for v in values if v is not None)
        if value_sum == 0:
            message = "these counts are all 0"
            raise context.create_error(head, message, "Give at least one that is not.")
        if value_sum is None:
            sample_size = terms.create_addition(cells.values())
        else:
            sample_size = terms.to_expr(value_sum, "decimal")
        return JointTable(variables, cells, sample_size, location)
    omitted = [None] * (len(cells) < terms.count_assignments(variables))
    description = f"the table {context.quote_tokens(head)}"
    value_sum = check_total(context, head, values + omitted, description)
    if omitted and value_sum == 1:  # the omitted cells must be 0
        all_states = _expand_wildcards(variables, (None,) * len(variables))
        cells = {states: cells.get(states, ZERO) for states in all_states}
    return JointTable(variables, cells, None, location)


def _expand_wildcards(variables: Sequence[Variable], states: States) -> Iterator[tuple[str, ...]]:
    choices = [v.states if s is None else (s,) for v, s in zip(variables, states, strict=True)]
    if math.prod(map(len, choices)) > limits.TABLE_CELLS:
        message = f"this table has more than the limit of {limits.TABLE_CELLS:,} cells"
        raise LimitError(message, "Split it into the tables of a network.")
    return product(*choices)


def _parse_count(context: ParseContext, tokens: Tokens) -> Expr:
    term = expressions.parse_constant_expression(context, tokens)
    value = evaluate_constant(context, tokens, term)
    if value is not None and terms.compare_values(value, "<", Fraction(0)):
        raise context.create_error(tokens, "a count cannot be negative", "Check its sign.")
    return term
