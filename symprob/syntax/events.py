"""Parser from a sequence of operands and operators to an event."""

from itertools import pairwise

from msgspec.structs import replace

from symprob.core import limits, terms
from symprob.core.problems.problem import create_parameter_condition
from symprob.core.terms import Difference, Do, Event, Is, Variable, VariableRef
from symprob.syntax import comparisons, lookup, tree
from symprob.syntax.context import BRACKETS_HINT, ParseContext
from symprob.syntax.names import FUNCTIONS, OPERATOR_LETTERS, STATISTIC_NAMES
from symprob.syntax.parser import create_nesting_error
from symprob.syntax.tree import Node, Operand, Tokens
lazy from symprob.syntax.definitions import create_definition

SET_OPERATORS = ("AND", "OR", "BUT_NOT")
NEGATION_STYLES = {"OVERLINE": "bar", "NOT": "neg", "SIGN": "neg", "POLARITY": "neg"}
OPERATOR_STYLES = {
    "and": "word",
    "∧": "wedge",
    "\\wedge": "wedge",
    "\\land": "wedge",
    "&": "comma",
    "or": "word",
    "∨": "vee",
    "\\vee": "vee",
    "\\lor": "vee",
    "not": "word",
    "¯": "bar",
    "'": "prime",
    "′": "prime",
}


def split_conditional(context: ParseContext, tokens: Tokens) -> tuple[Tokens, Tokens]:
    """Return the `tokens` before and after the conditioning bar, or a slash used as one."""
    tokens = context.merge_names(tokens)
    bar_indices = [index for index, node in enumerate(tokens) if node.type == "BAR"]
    if not bar_indices:
        slash_indices = [index for index, node in enumerate(tokens) if node.type == "SLASH"]
        bar_indices = [
            index
            for index in slash_indices[: limits.NESTING]
            if _is_conditioning_slash(context, tokens, index)
        ]
    if len(bar_indices) > 1:
        hint = "Separate conditions with commas, as in P(A | B, C). For a union, write A or B."
        message = "there is already a bar before this one"
        raise context.create_error([tokens[bar_indices[1]]], message, hint)
    return (tokens[: bar_indices[0]], tokens[bar_indices[0] + 1 :]) if bar_indices else (tokens, ())


def split_at_bar(context: ParseContext, tokens: Tokens) -> tuple[Tokens, Tokens]:
    """Return the `tokens` before and after the conditioning bar. A slash is always a division."""
    if tree.has_type(tokens, "BAR"):
        return split_conditional(context, tokens)
    return context.merge_names(tokens), ()


def parse_event(context: ParseContext, tokens: Tokens) -> Event:
    """Parse `tokens` as an event; raise `InputError` if it contains an intervention."""
    result = _parse_conjunction(context, tokens)
    if any(isinstance(part, Do) for part in terms.get_conjuncts(result)):
        hint = "Write it right of the bar: P(Y | do(X = x))."
        raise context.create_error(tokens, "do( ) can only be one of the conditions", hint)
    return result


def parse_condition(context: ParseContext, tokens: Tokens) -> Event:
    """Parse `tokens` as a condition, which may include do( ) and parameters with priors."""
    return _parse_conjunction(context, tokens, is_condition=True)


def _parse_conjunction(
    context: ParseContext, tokens: Tokens, *, is_condition: bool = False
) -> Event:
    if not tokens:
        return terms.CERTAIN_EVENT
    parts = [
        create_parameter_condition(parameter)
        if is_condition and (parameter := lookup.find_random_parameter(context, item))
        else lookup.find_parents(context, item)
        or _parse_union(context, _convert_operator_letters(context, item))
        for item in tree.split_at_commas(context.merge_names(tokens))
    ]
    context.style_counts["conjunction", "comma"] += len(parts) - 1
    return context.record_span(terms.create_conjunction(*parts), tokens)


def parse_variable_list(context: ParseContext, tokens: Tokens) -> Event:
    """Parse `tokens` as a list in which a bare event ranges over both states, like a variable."""
    parts: list[Event] = []
    for item in split_list(context.merge_names(tokens)):
        is_name = tree.is_single_node(item, *tree.NAME_TYPES)
        if is_name and (variable := context.scope.find_variable(item[0].text)):
            parts.append(VariableRef(variable))
        elif lookup.find_random_parameter(context, item):
            parts.append(parse_condition(context, item))
        else:
            parts.append(parse_member(context, item))
    return terms.create_conjunction(*parts)


def parse_member(context: ParseContext, tokens: Tokens) -> Event:
    """Parse `tokens` as one member of an independence, where `{Y, W}` is a set of variables."""
    if not tree.is_braced(tokens):
        return parse_event(context, tokens)
    state_set = lookup.find_state_set(context, tokens)
    return state_set or parse_variable_list(context, tokens[0].contents)


def split_list(tokens: Tokens) -> list[Tokens]:
    """Split `tokens` at commas and at the word `and`: `A, B and C` -> [A, B, C]."""
    normalized = [
        Node("COMMA", ",", n.start, n.end) if n.type == "AND" and n.text.isalpha() else n
        for n in tokens
    ]
    return tree.split_at_commas(normalized)


def resolve_variable(context: ParseContext, tokens: Tokens) -> Variable:
    """Return the event or variable that `tokens` names; raise `InputError` if there is none."""
    tokens = context.merge_names(tokens)
    if not tree.is_single_node(tokens, *tree.NAME_TYPES):
        hint = "Write one name, with no state or sign. A name of several words goes in quotes."
        raise context.create_error(tokens, f"{context.quote_tokens(tokens)} is not a name", hint)
    matches = context.scope.find_ignoring_case(tokens[0].text)
    if not matches:
        raise lookup.create_unknown_event_error(context, tokens[0])
    if len(matches) == 1:
        return matches[0]
    return matches[context.choose_reading(tokens, *(variable.name for variable in matches))]


def _is_conditioning_slash(context: ParseContext, tokens: Tokens, slash_index: int) -> bool:
    """Return whether the slash at `slash_index` in `tokens` is a conditioning bar.

    It is a division only inside a comparison, and only if neither side is an event.
    """
    separator_types = ("COMMA", *SET_OPERATORS)
    before = tree.split_tokens(tokens[:slash_index], separator_types)[0][-1]
    after = tree.split_tokens(tokens[slash_index + 1 :], separator_types)[0][0]
    non_comparisons = [
        side for side in (before, after) if not tree.has_type(side, *tree.COMPARISON_TYPES)
    ]
    return len(non_comparisons) != 1 or has_only_events(context, non_comparisons[0])


def has_only_events(context: ParseContext, tokens: Tokens) -> bool:
    """Return whether every name in `tokens` is an event or a state."""
    nodes = [inner for node in tokens for inner in node.iter_nodes()]
    if any(a.text in STATISTIC_NAMES and b.type == "group" for a, b in pairwise(nodes)):
        return False
    leaves = [node for node in nodes if node.type in (*tree.NAME_TYPES, "NUMBER")]
    for leaf in leaves:
        readings = [] if leaf.type == "NUMBER" else lookup.find_event_readings(context, leaf.text)
        variable = context.scope.find_variable(leaf.text)
        is_number = not variable and context.scope.find_number(leaf.text)
        if not readings or isinstance(readings[0][0], VariableRef) or is_number:
            return False
    return bool(leaves)


def _convert_operator_letters(context: ParseContext, tokens: Tokens) -> Tokens:
    """Return `tokens` with undefined letters between events as operators: A U B -> A ∪ B."""
    nodes = list(tokens)
    for index, node in enumerate(tokens[1:-1], 1):
        is_operator_letter = node.type == "NAME" and node.text in OPERATOR_LETTERS
        if not is_operator_letter or tree.has_type(tokens, *tree.COMPARISON_TYPES):
            continue
        previous, following = tokens[index - 1], tokens[index + 1]
        is_infix = (
            previous.type in (*tree.NAME_TYPES, "group", *tree.SUFFIX_TYPES)
            and following.type in (*tree.NAME_TYPES, "group", *tree.PREFIX_TYPES)
            and nodes[index - 1] is previous
        )
        if is_infix and not lookup.find_event_readings(context, node.text):
            nodes[index] = replace(node, type=OPERATOR_LETTERS[node.text])
    return nodes


def define_anonymous_variable(context: ParseContext, tokens: Tokens) -> Variable | None:
    """Return a variable for the arithmetic in `tokens`, as if `let` had defined it.

    Return None unless `tokens` is arithmetic in numeric variables, such as X + Y.
    """
    is_call = tokens[0].text in FUNCTIONS and tree.is_single_node(tokens[1:], "group")
    if not (is_call or tree.has_type(tokens, "PLUS", "MINUS", "TIMES", "power", "SUPERSCRIPT")):
        return None
    if tree.has_type(tokens, *tree.COMPARISON_TYPES, *SET_OPERATORS, *NEGATION_STYLES):
        return None
    leaves = [leaf for node in tokens for leaf in node.iter_nodes() if leaf.type in tree.NAME_TYPES]
    names = [leaf.text for leaf in leaves if leaf.text not in FUNCTIONS]
    variables = [context.scope.find_variable(name) for name in names]
    if not names or not all(v and not v.is_event and comparisons.is_numeric(v) for v in variables):
        return None
    definition = create_definition(context, None, tokens)
    return definition if isinstance(definition, Variable) else None


def _parse_union(context: ParseContext, tokens: Tokens) -> Event:
    if not context.is_lenient and (variable := define_anonymous_variable(context, tokens)):
        return VariableRef(variable)
    segments, operators = _split_union(tokens)
    parts = [_parse_intersection(context, segment) for segment in segments]
    if not operators:
        return parts[0]
    parts = [
        require_definite_event(context, part, segment)
        for part, segment in zip(parts, segments, strict=True)
    ]
    is_difference = [operator.type in ("MINUS", "BUT_NOT") for operator in operators]
    for operator, segment in zip(operators, segments, strict=False):
        # A backslash before a space is also LaTeX's spacing command.
        if context.source.normalized_text[segment[-1].end : operator.end + 1] == "\\ ":
            juxtaposed = [node for node in tokens if node is not operator]
            readings = "a difference, as A - B", "an intersection, as AB"
            rewrites = [
                context.replace_span(tokens, operator.start, operator.end, text)
                for text in (" -", " and")
            ]
            if context.choose_reading(tokens, *readings, rewrites=rewrites):
                return _parse_union(context, juxtaposed)
        may_be_state = operator.type in ("PLUS", "MINUS")
        if may_be_state and (signed_tokens := _choose_signed_events(context, tokens, operator)):
            return _parse_union(context, signed_tokens)
        if operator.type in ("OR", "PLUS"):
            style = OPERATOR_STYLES.get(operator.text.lower(), "cup")
            context.style_counts["disjunction", style] += 1
    if any(is_difference) and not all(is_difference):
        first, last = operators[0], operators[-1]
        head, tail = tokens[: tokens.index(last)], tokens[tokens.index(first) + 1 :]
        readings = (
            f"({context.quote_tokens(head)}) {last.text} {context.quote_tokens(segments[-1])}",
            f"{context.quote_tokens(segments[0])} {first.text} ({context.quote_tokens(tail)})",
        )
        if context.choose_reading(tokens, *readings, hint=BRACKETS_HINT):
            parts, is_difference = [parts[0], _parse_union(context, tail)], is_difference[:1]
    if not any(is_difference):
        return context.record_span(terms.create_disjunction(*parts), tokens)
    result = parts[0]
    for part, is_subtracted in zip(parts[1:], is_difference, strict=True):
        if is_subtracted:
            result = Difference(result, part)
        else:
            result = terms.create_disjunction(result, part)
    return context.record_span(result, tokens)


def _choose_signed_events(context: ParseContext, tokens: Tokens, operator: Node) -> Tokens | None:
    """Return `tokens` with `operator` as a state sign, as in `+a +b` or `D+ T+`.

    Return None unless that reading is selected.
    """
    index = tokens.index(operator)
    before, after = tokens[index - 1], tokens[index + 1]
    is_adjacent_left, is_adjacent_right = before.end == operator.start, operator.end == after.start
    is_prefix = is_adjacent_right and (tree.has_type(tokens, "SIGN") or not is_adjacent_left)
    is_suffix = is_adjacent_left and (tree.has_type(tokens, "POLARITY") or not is_adjacent_right)
    if not (is_prefix or is_suffix):
        return None
    readings = f"{operator.text} joins two events", f"{operator.text} is a state"
    infix_text = " or " if operator.type == "PLUS" else " \\ "
    comma_text = f", {operator.text}" if is_prefix else f"{operator.text}, "
    rewrites = [
        context.replace_span(tokens, before.end, after.start, text)
        for text in (infix_text, comma_text)
    ]
    hint = "Put a comma or a sign between the events."
    # An earlier sign of the same kind, as in `+a +b`, leaves one reading.
    is_certain = is_prefix and not is_adjacent_left and tree.has_type(tokens, "SIGN")
    if not is_certain and not context.choose_reading(
        tokens, *readings, hint=hint, rewrites=rewrites
    ):
        return None
    sign_token = replace(operator, type="SIGN" if is_prefix else "POLARITY")
    return [*tokens[:index], sign_token, *tokens[index + 1 :]]


def _split_union(tokens: Tokens) -> tuple[list[Tokens], list[Node]]:
    """Split `tokens` at `or`, `but not`, and each + or − outside a comparison."""
    segments, operators = tree.split_tokens(tokens, SET_OPERATORS)
    separators = {operator for operator in operators if operator.type != "AND"}
    for segment in segments:
        if not tree.has_type(segment, *tree.COMPARISON_TYPES):
            separators.update(node for node in segment if node.type in ("PLUS", "MINUS"))
    union_operands: list[list[Node]] = [[]]
    for node in tokens:
        if node in separators:
            union_operands.append([])
        else:
            union_operands[-1].append(node)
    return list(union_operands), [node for node in tokens if node in separators]


def _parse_intersection(context: ParseContext, tokens: Tokens) -> Event:
    segments, operators = tree.split_tokens(tokens, ("AND",))
    for operator in operators:
        context.style_counts["conjunction", OPERATOR_STYLES.get(operator.text.lower(), "cap")] += 1
    parts = (_parse_segment(context, segment) for segment in segments)
    return context.record_span(terms.create_conjunction(*parts), tokens)


def _parse_segment(context: ParseContext, tokens: Tokens) -> Event:
    if tree.has_type(tokens, *tree.COMPARISON_TYPES):
        negation_count = next(index for index, node in enumerate(tokens) if node.type != "NOT")
        inner = tokens[negation_count:]
        comparison = context.record_span(comparisons.parse_comparison(context, inner), inner)
        return _apply_negations(context, comparison, tokens[:negation_count], tokens)
    operands, parts = tree.group_operands(tokens), []
    while operands:
        operand = operands.pop(0)
        if operand.atom.text == "do" and operands and operands[0].atom.type == "group":
            if operators := [*operand.prefixes, *operands[0].suffixes]:
                hint = "Negate the event inside it: do(not A)."
                raise context.create_error(operators[:1], "do( ) cannot be negated", hint)
            parts += _parse_intervention(context, operands.pop(0).atom)
        else:
            parts += _parse_operand(context, operand)
    match parts:
        # A variable followed by the name of one of its states, as in Age <=30.
        case [VariableRef(variable), Is(owner) as state] if owner == variable:
            return state
    context.style_counts["conjunction", "juxtaposed"] += len(parts) - 1
    return terms.create_conjunction(*parts)


def _parse_intervention(context: ParseContext, group: Node) -> list[Event]:
    parts = terms.get_conjuncts(parse_event(context, group.contents))
    assignments = [
        p for p in parts if isinstance(p, Is | VariableRef) and p.variable.definition is None
    ]
    if not parts or len(assignments) < len(parts):
        hint = "Give each variable of the network one state, as in do(X = x)."
        raise context.create_error([group], "this is not something that can be set", hint)
    return [Do(part) for part in assignments]


def _parse_operand(context: ParseContext, operand: Operand) -> list[Event]:
    atom, prefixes, suffixes = operand.atom, operand.prefixes, operand.suffixes
    is_argument = tree.has_type(prefixes[-1:], "OVERLINE")  # braces delimit a LaTeX argument
    outcome_set = None if is_argument else parse_outcome_set(context, atom)
    parts = [outcome_set] if outcome_set else list(_parse_atom(context, atom))
    parts[-1] = _apply_negations(context, parts[-1], suffixes, operand.tokens)
    negations = (prefix for prefix in prefixes if prefix.type != "OVERLINE" and prefix.text != "+")
    if len(parts) > 1 and any(negations):
        operator = prefixes[0].text + " " * prefixes[0].text[-1].isalpha()
        names = lookup.get_variable_names(parts)
        readings = f"({operator}{names[0]}){''.join(names[1:])}", f"{operator}({atom.text})"
        if context.choose_reading(operand.tokens, *readings, hint=BRACKETS_HINT):
            parts = [terms.create_conjunction(*parts)]
    parts[0] = _apply_negations(context, parts[0], prefixes, operand.tokens)
    return parts


def parse_outcome_set(context: ParseContext, atom: Node) -> Event | None:
    """Parse `atom`, a set of outcomes `{a, b}`, as their union; return None if it is not one."""
    if state_set := lookup.find_state_set(context, [atom]):
        return state_set
    if not tree.is_braced([atom]):
        return None
    members = tree.split_at_commas(context.merge_names(atom.contents))
    if len(members) < 2 or not all(tree.is_single_node(m, *tree.NAME_TYPES) for m in members):
        return None
    parts = (part for member in members for part in lookup.resolve_events(context, member[0]))
    if any(isinstance(part, VariableRef) for part in parts):
        return None  # a list of variables
    readings = [f"({word.join(map(context.quote_tokens, members))})" for word in (" and ", " or ")]
    if not context.choose_reading([atom], *readings):
        return None
    return terms.create_disjunction(*(parse_event(context, member) for member in members))


def _apply_negations(
    context: ParseContext, inner: Event, operators: Tokens, tokens: Tokens
) -> Event:
    if len(operators) > limits.NESTING:
        raise create_nesting_error(context.source.get_location(tokens))
    for operator in operators:
        if operator.type not in (*NEGATION_STYLES, "COMPLEMENT"):
            hint = "Write A' or A^c for a complement, and A and B for an intersection."
            message = f"{context.quote_tokens([operator])} does not apply to an event"
            raise context.create_error([operator], message, hint)
        inner = require_definite_event(context, inner, tokens)
        if operator.text != "+":
            default_style = NEGATION_STYLES.get(operator.type, "complement")
            style = OPERATOR_STYLES.get(operator.text.lower(), default_style)
            context.style_counts["negation", style] += 1
            is_compound = tree.has_type(tokens, *tree.COMPARISON_TYPES, "group")
            inner = terms.negate_event(inner) if is_compound else terms.get_complement(inner)
    return context.record_span(inner, tokens)


def require_definite_event(context: ParseContext, part: Event, tokens: Tokens) -> Event:
    """Return `part`; raise `InputError` if it has do( ) or, in strict mode, a bare variable."""
    if terms.find_subterms(part, Do):
        message = "do( ) cannot be negated or be one alternative"
        raise context.create_error(tokens, message, "Set one state.")
    if context.is_lenient:
        return part
    for variable in terms.get_free_variables(part, is_random_context=True):
        if variable not in context.indices.values():
            example_state = (*variable.states, "a")[0]
            hint = f"Say which state you mean, as in {variable.name} = {example_state}."
            raise context.create_error(tokens, f"{variable.name} is a variable, not an event", hint)
    return part


def _parse_atom(context: ParseContext, atom: Node) -> tuple[Event, ...]:
    if atom.type == "group" and atom.contents and not tree.has_type(atom.contents, "BAR"):
        return (parse_event(context, atom.contents),)
    if atom.type == "EMPTY":
        return (terms.IMPOSSIBLE_EVENT,)
    if atom.type not in tree.NAME_TYPES:
        raise context.create_error([atom], *_describe_non_event(context, atom))
    return lookup.resolve_events(context, atom)


def _describe_non_event(context: ParseContext, atom: Node) -> tuple[str, str]:
    text = context.quote_tokens([atom])
    if atom.type == "BAR" or tree.has_type(atom.parts, "BAR"):
        return f"a bar cannot stand here, in {text}", "Write one bar, directly inside P( )."
    if atom.type == "TIMES":
        return "events cannot be multiplied", "Write A and B, or AB, for an intersection."
    return f"{text} is not an event", "Name an event, or compare a variable, as in X = 1."
