"""Parser for comparison events: `X = a`, `X in {a, b}`, `1 < X <= 3`, `X + Y = 6`."""

import re
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise

from msgspec.structs import replace

from symprob.core import limits, terms
from symprob.core.diagnostics import InputError, LimitError
from symprob.core.terms import Event, Expr, Is, IsIn, Operator, Relation, Variable, VariableRef
from symprob.syntax import events, expressions, tree
from symprob.syntax.context import ParseContext, UnknownNameError
from symprob.syntax.names import CONSTANTS, normalize_name
from symprob.syntax.numerals import format_number_label, get_list_tokens
from symprob.syntax.tree import ELLIPSIS, NAME_TYPES, Node, Tokens

OPERATORS: dict[str, Operator] = {"EQ": "=", "NE": "≠", "LT": "<", "LE": "≤", "GT": ">", "GE": "≥"}


def parse_comparison(context: ParseContext, tokens: Tokens) -> Event:
    segments, operators = tree.split_comparison(tokens)
    if not operators or not all(segments):
        message = "this is not an event"
        raise context.create_error(tokens, message, "Put brackets around an if and its else.")
    if _has_symbolic_variable(context, tokens):
        return _parse_symbolic_comparison(context, tokens)
    if len(operators) == 1 and operators[0].type in ("IN", "NOT_IN"):
        membership = _parse_membership(context, *segments)
        return membership if operators[0].type == "IN" else terms.negate_event(membership)
    if len(operators) == 1 and operators[0].type in ("EQ", "NE"):
        equality = _parse_state_equation(context, *segments)
        if equality is not None:
            return equality if operators[0].type == "EQ" else terms.negate_event(equality)
    is_equation = all(operator.type == "EQ" for operator in operators)
    if is_equation and (shared_state := _parse_shared_state(context, segments)):
        return shared_state
    if not context.is_lenient:
        _reject_likely_typos(context, tokens, segments)
    is_equality = all(operator.type in ("EQ", "NE") for operator in operators)
    subjects = [_find_subject(context, segment) for segment in segments]
    if is_equality and all(subjects) and not any(is_numeric(v) for v in subjects if v):
        return _compare_labels(context, tokens, [v for v in subjects if v], operators)
    sides = [_parse_side(context, segment) for segment in segments]
    return create_relation(context, sides, operators)


def _has_symbolic_variable(context: ParseContext, tokens: Tokens) -> bool:
    if not context.scope.has_symbolic_variables:
        return False
    variables = [_find_subject(context, tree.split_comparison(tokens)[0][0])]
    variables += (context.scope.find_variable(name) for name in _iter_names(tokens))
    return any(variable and variable.is_symbolic for variable in variables)


def _iter_names(tokens: Tokens) -> Iterator[str]:
    leaves = (leaf for node in tokens for leaf in node.iter_nodes() if leaf.type == "NAME")
    return (normalize_name(leaf.text) for leaf in leaves)


def _parse_symbolic_comparison(context: ParseContext, tokens: Tokens) -> Event:
    """Parse a comparison of a variable whose values are not listed. A new letter is a parameter."""
    scope, (segments, operators) = context.scope, tree.split_comparison(tokens)
    names = list(_iter_names(tokens))
    if not any(map(scope.find_variable, names)):  # the x of P(x = 3) is X
        names = list(_iter_names([node for segment in segments[1:] for node in segment]))
    new_parameters = {
        name: terms.Parameter(name)
        for name in names
        if len(name) == 1 and name.islower() and name not in CONSTANTS
        if not scope.find_variable(name) and not _is_number(context, name)
    }
    context = replace(context, local_names={**context.local_names, **new_parameters})

    def parse_side(segment: Tokens) -> Expr:
        is_local = tree.is_single_node(segment, "NAME") and _is_number(context, segment[0].text)
        return (expressions.parse_expression if is_local else _parse_side)(context, segment)

    if len(operators) > 1 or operators[0].type not in ("IN", "NOT_IN"):
        return create_relation(context, list(map(parse_side, segments)), operators)
    value, members = parse_side(segments[0]), map(parse_side, parse_members(context, segments[1]))
    membership = terms.create_disjunction(*(terms.create_equation(value, m) for m in members))
    return membership if operators[0].type == "IN" else terms.negate_event(membership)


def _reject_likely_typos(context: ParseContext, tokens: Tokens, segments: list[Tokens]) -> None:
    for middle in segments[1:-1] if _find_subject(context, segments[0]) else ():  # X = 2 Y = 3
        if [n.type for n in middle] == ["NUMBER", "NAME"] and middle[0].end < middle[1].start:
            hint = f"Put a comma or × after {middle[0].text}."
            end = middle[0].end
            rewrites = [context.replace_span(tokens, end, end, text) for text in (",", " ×")]
            readings = "two events", "one chain of comparisons"
            context.choose_reading(tokens, *readings, hint=hint, rewrites=rewrites)
    for left, right in pairwise(segments):  # X <= x
        variable = _find_subject(context, left) if left[0].text != right[0].text else None
        if variable and variable == _find_subject(context, right):
            hint = f"For each value in turn, write a loop: for {right[0].text} in 1..6: find …"
            raise context.create_error(tokens, f"this compares {variable.name} with itself", hint)


def create_relation(context: ParseContext, sides: list[Expr], operators: Tokens) -> Relation:
    for operator in operators:
        if operator.type not in OPERATORS:
            hint = "Write it alone inside P( ), as in P(X in {a, b})."
            message = f"{operator.text} cannot stand in this comparison"
            raise context.create_error([operator], message, hint)
    return Relation(tuple(sides), tuple(OPERATORS[operator.type] for operator in operators))


def get_label(context: ParseContext, tokens: Tokens) -> str:
    """Return the source text of the state label in `tokens`."""
    if len(tokens) == 1 and not tokens[0].parts:
        return tokens[0].text
    if len(tokens) == 2 and tokens[0].type == "SIGN" and not tokens[1].parts:
        return tokens[0].text + tokens[1].text
    if len(tokens) > 1 and tokens[0].start == tokens[-1].start:  # the words of one \text{...}
        return " ".join(node.text for node in tokens)
    return " ".join(context.source.normalized_text[tokens[0].start : tokens[-1].end].split())


def resolve_state(context: ParseContext, variable: Variable, tokens: Tokens) -> str:
    matched_state = _find_state(context, variable, tokens)
    if matched_state is None:
        raise _create_unknown_state_error(context, variable, tokens)
    return matched_state


def parse_members(context: ParseContext, tokens: Tokens) -> list[Tokens]:
    """Return the members of the set or range in `tokens`: `{a, b}`, `1..6` or `{0, 2..4}`."""
    is_group = tree.is_single_node(tokens, "group")
    if is_group and tokens[0].parts[0].text in "{[" and tokens[0].contents:
        items = tree.split_at_commas(get_list_tokens(tokens[0]))
        if all(map(_is_numeric_member, items)):
            _reject_ambiguous_numbers(context, tokens[0], items)
        for previous, item in pairwise(items):
            if len(item) > 2 and item[-2].text == ELLIPSIS:
                first = expressions.parse_rational(context, previous)
                second = expressions.parse_rational(context, item[:-2])
                if second - first != 1:
                    message = "dots count up in ones only"
                    raise context.create_error(item, message, "List all the members.")
        return [member for item in items for member in _expand_range(context, item)]
    if not tree.has_type(tokens, "RANGE"):
        hint = "Write a set such as {a, b, c}, or a range such as 1..6."
        message = f"{context.quote_tokens(tokens)} is not a set or a range"
        raise context.create_error(tokens, message, hint)
    return _expand_range(context, tokens)


def _is_numeric_member(tokens: Tokens) -> bool:
    return tokens[-1].type == "NUMBER" and not tree.has_type(tokens, "RANGE", *NAME_TYPES)


def _reject_ambiguous_numbers(context: ParseContext, group: Node, items: list[Tokens]) -> None:
    if context.is_lenient:
        return
    if len(items) == 2 and group.parts[0].text == "[":
        low, high = map(context.quote_tokens, items)
        hint = f"Write {{{low}, {high}}}, or {low}..{high} for the whole numbers between."
        rewrites = f"{{{low}, {high}}}", f"{low}..{high}"
        context.choose_reading([group], "two values", "an interval", hint=hint, rewrites=rewrites)
    comma_spacings = {
        context.source.normalized_text[comma.end].isspace()
        for comma in group.find_children("COMMA")
    }
    if len(comma_spacings) > 1 and re.search(r"\d,\d{3}\b", context.source.get_text([group])):
        hint = "Put a space after each comma, and write numbers without one: 1000, 0.5."
        text = context.source.get_text([group])
        rewrites = re.sub(r",\s*", ", ", text), re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
        readings = "each comma separates", "some are inside numbers"
        context.choose_reading([group], *readings, hint=hint, rewrites=rewrites)


def is_numeric(variable: Variable) -> bool:
    return all(terms.parse_state_number(variable, state) is not None for state in variable.states)


def reject_feature(context: ParseContext, tokens: Tokens, variable: Variable) -> None:
    if variable.kind in ("gaussian", "words"):
        hint = f"Give the value that was observed: {variable.name} = …"
        raise context.create_error(tokens, f"{variable.name} is a {variable.kind} feature", hint)


def _expand_range(context: ParseContext, tokens: Tokens) -> list[Tokens]:
    bounds, _ = tree.split_tokens(tokens, ("RANGE",))
    if len(bounds) == 1:
        return [tokens]
    values = [expressions.parse_rational(context, bound) for bound in bounds]
    if len(values) != 2 or any(v.denominator != 1 for v in values) or values[0] > values[1]:
        hint = "Write two whole numbers with the smaller first, as in 1..6."
        raise context.create_error(tokens, f"{context.quote_tokens(tokens)} is not a range", hint)
    if values[1] - values[0] >= limits.STATEMENTS:
        message = f"this range is longer than the limit of {limits.STATEMENTS:,}"
        raise LimitError(message, "Use a shorter one.", context.source.get_location(tokens))
    numbers = range(int(values[0]), int(values[1]) + 1)
    start, end = tokens[0].start, tokens[-1].end
    return [[Node("NUMBER", format_number_label(Fraction(n)), start, end)] for n in numbers]


def _find_subject(context: ParseContext, tokens: Tokens) -> Variable | None:
    """Return the variable that `tokens` names, or None if it is not a single variable name."""
    if not tree.is_single_node(tokens, *NAME_TYPES):
        return None
    name = tokens[0].text
    local_value = context.local_names.get(normalize_name(name))
    if isinstance(local_value, Is) and local_value == Is(local_value.variable):
        return local_value.variable
    if (exact_match := context.scope.find_variable(name)) or context.scope.find_number(name):
        return exact_match
    case_matches = context.scope.find_ignoring_case(name)
    if len(case_matches) == 1 and normalize_name(name) not in context.indices:
        return case_matches[0]
    return None


def _parse_state_equation(context: ParseContext, left: Tokens, right: Tokens) -> Event | None:
    """Parse `left` = `right` as `X = a`; return None if `right` is a variable or arithmetic."""
    variable = _find_subject(context, left)
    if variable is None:
        sides = left, right
        if not context.is_lenient and all(_is_undefined_name(context, side) for side in sides):
            name, hint = left[0].text, f"Declare it: var {left[0].text} in {{{right[0].text}, …}}."
            message = f"the problem has no variable named {name}"
            raise context.create_unknown_name_error(left[0], message, context.scope.variables, hint)
        return None
    if variable.kind == "gaussian":
        return Is(variable, format_number_label(expressions.parse_rational(context, right)))
    if variable.kind == "words":
        return Is(variable, get_label(context, right))
    name = right[0].text if tree.is_single_node(right, "NAME") else ""
    if context.indices.get(normalize_name(name)) == variable:
        return VariableRef(variable)
    if _is_state_letter(context, variable, name):
        return VariableRef(variable)
    matched_state = _find_state(context, variable, right)
    other_variable = context.scope.find_variable(name)
    if matched_state is not None and other_variable not in (None, variable):
        readings = f'the state "{name}"', f"the same state as {name}"
        hint = f"Put the state in quotes, or turn it round: {name} = {variable.name}."
        # An event whose states the facts write as 0 and 1 has no state called Y.
        is_valid_state_name = matched_state == name or (
            variable.is_event and variable not in context.scope.zero_one_events
        )
        rewrites = f'{variable.name} = "{name}"', f"{name} = {variable.name}"
        span = [*left, *right]
        if not is_valid_state_name:
            return None
        if context.choose_reading(span, *readings, hint=hint, rewrites=rewrites):
            return None
    if matched_state is not None:
        return Is(variable, matched_state)
    return None if other_variable else _resolve_non_state(context, variable, right, name)


def _is_state_letter(context: ParseContext, variable: Variable, name: str) -> bool:
    """Return whether `name` stands for any state of `variable`. Only one letter may."""
    if context.state_letters is None or variable.domain or variable in context.indices.values():
        return False
    is_letter = len(name) == 1 and name.islower() and not _is_number(context, name)
    is_shared = any(v != variable and n == name for v, n in context.state_letters.items())
    return is_letter and not is_shared and context.state_letters.setdefault(variable, name) == name


def _is_undefined_name(context: ParseContext, tokens: Tokens) -> bool:
    is_number = _is_number(context, tokens[0].text)
    is_name = tree.is_single_node(tokens, *NAME_TYPES)
    return is_name and not is_number and not _find_subject(context, tokens)


def _is_number(context: ParseContext, name: str) -> bool:
    """Return whether `name` is a parameter, a constant, an index or a local name."""
    if context.scope.find_number(name):
        return True
    return normalize_name(name) in {*context.indices, *context.local_names}


def _resolve_non_state(
    context: ParseContext, variable: Variable, right: Tokens, name: str
) -> Event | None:
    is_number = _is_number(context, name)
    if name and not is_number and context.scope.find_ignoring_case(name) == [variable]:
        return VariableRef(variable)  # X = x
    is_label = tree.is_single_node(right, *NAME_TYPES) and not is_number
    if is_label or not is_numeric(variable) or not variable.states:
        raise _create_unknown_state_error(context, variable, right)
    if isinstance(context.scope.find_number(name), terms.Parameter) and not context.is_lenient:
        hint = f"Use a loop (for {name} in …), or write a formula in {variable.name} itself."
        message = f"{name} is a parameter, not a state of {variable.name}"
        raise context.create_error(right, message, hint)
    if variable.is_event and tree.is_single_node(right, "NUMBER"):
        raise _create_unknown_state_error(context, variable, right)
    return None


def _find_state(context: ParseContext, variable: Variable, tokens: Tokens) -> str | None:
    matched_state = context.scope.find_state(variable, text := get_label(context, tokens))
    if variable.is_event and text in ("0", "1"):
        expressions.reject_numeric_difference(context, tokens, variable)
        context.style_counts["negation", "zero"] += 1
        context.scope.zero_one_events.add(variable)
    leaves = [leaf for node in tokens for leaf in node.iter_nodes() if leaf.type in NAME_TYPES]
    constants = context.scope.constants
    if matched_state is None and all(normalize_name(leaf.text) in constants for leaf in leaves):
        try:
            return context.scope.find_state(variable, expressions.parse_rational(context, tokens))
        except InputError:  # not arithmetic, so it can only be a label
            return None
    return matched_state


def _parse_shared_state(context: ParseContext, segments: list[Tokens]) -> Event | None:
    """Parse `segments` as a chain that ends in a state, as in `X = Y = heads`, or return None."""
    subjects = [_find_subject(context, segment) for segment in segments[:-1]]
    last = segments[-1]
    if not all(subjects) or _find_subject(context, last):
        return None
    if not tree.is_single_node(last, *NAME_TYPES):
        return None
    if context.scope.find_number(last[0].text) or len(subjects) == 1:
        return None
    conjuncts = (Is(v, resolve_state(context, v, last)) for v in subjects if v)
    return terms.create_conjunction(*conjuncts)


def _compare_labels(
    context: ParseContext, tokens: Tokens, variables: list[Variable], operators: Tokens
) -> Event:
    for variable in variables:
        reject_feature(context, tokens, variable)
    labels = [set(map(normalize_name, variable.states)) for variable in variables]
    if not set.intersection(*labels):
        names = " and ".join(variable.name for variable in variables)
        hint = "Compare each with one of its own states."
        raise context.create_error(tokens, f"{names} have no state in common", hint)
    raw_labels = {state for variable in variables for state in variable.states}
    if len(raw_labels) > len(set.union(*labels)):  # one state has two forms, as a_0 and a0
        equalities = (_equate_states(*pair) for pair in pairwise(variables))
        conjuncts = (
            equality if operator.type == "EQ" else terms.negate_event(equality)
            for equality, operator in zip(equalities, operators, strict=True)
        )
        return terms.create_conjunction(*conjuncts)
    return create_relation(context, [terms.ValueOf(variable) for variable in variables], operators)


def _equate_states(first: Variable, second: Variable) -> Event:
    """Return the event that `first` and `second` have the same state, up to normalization."""
    counterparts = {normalize_name(state): state for state in second.states}
    shared_states = (state for state in first.states if normalize_name(state) in counterparts)
    disjuncts = (
        terms.create_conjunction(Is(first, state), Is(second, counterparts[normalize_name(state)]))
        for state in shared_states
    )
    return terms.create_disjunction(*disjuncts)


def _parse_side(context: ParseContext, tokens: Tokens) -> Expr:
    variable = _find_subject(context, tokens)
    is_unresolved = variable is None and tree.is_single_node(tokens, *NAME_TYPES)
    if is_unresolved and context.is_lenient and not _is_number(context, tokens[0].text):
        variable = events.resolve_variable(context, tokens)
    if variable is not None:
        return expressions.create_variable_value(context, tokens, variable)
    return expressions.parse_expression(context, tokens)


def _parse_membership(context: ParseContext, left: Tokens, right: Tokens) -> Event:
    variable, items = _find_subject(context, left), parse_members(context, right)
    if variable is None:
        value = expressions.parse_expression(context, left)
        members = (expressions.parse_expression(context, item) for item in items)
        equations = (terms.create_equation(value, member) for member in members)
        return terms.create_disjunction(*equations)
    reject_feature(context, left, variable)
    if variable.states and not variable.is_event and is_numeric(variable):
        # A number outside the variable's states is not an error, as in X in 0..10.
        items = [
            item
            for item in items
            if not tree.is_single_node(item, "NUMBER") or _find_state(context, variable, item)
        ]
    states = tuple(dict.fromkeys(resolve_state(context, variable, member) for member in items))
    return IsIn(variable, states) if states else terms.Not(IsIn(variable, variable.states))


def _create_unknown_state_error(
    context: ParseContext, variable: Variable, tokens: Tokens
) -> UnknownNameError:
    text, name = get_label(context, tokens), variable.name
    node = Node("NAME", text, tokens[0].start, tokens[-1].end)
    if variable.is_event or not variable.states:
        kind = "is an event, true or false, so" if variable.is_event else "has no states, so"
        hint = f"Declare its states: var {name} in {{{text}, …}}."
        message = f"{name} {kind} it cannot be {text}"
        return context.create_unknown_name_error(node, message, (), hint)
    states_text = ", ".join(variable.states[:12]) + ", …" * (len(variable.states) > 12)
    message = f"{text} is not a state of {name}, whose states are {states_text}"
    if tokens[0].type == "NOT":
        hint = f"Write {name} != {get_label(context, tokens[1:])}."
        return context.create_unknown_name_error(node, message, (), hint)
    hint = "Use one of these, or declare it too."
    return context.create_unknown_name_error(node, message, variable.states, hint)
