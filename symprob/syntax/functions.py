"""Parser for calls: probabilities, moments and numeric functions."""

from collections import deque

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.terms.nodes import MeasureKind
from symprob.syntax import atoms, events, expressions, lookup, names, tree
from symprob.syntax.context import ParseContext
from symprob.syntax.names import FUNCTIONS, MEASURES, PREFIX_FUNCTIONS, PROBABILITY_NAMES
from symprob.syntax.tree import NAME_TYPES, Node, Operand, Tokens
lazy from symprob.learning.features import WordsTable

ARITY_DESCRIPTIONS = {1: "one argument", 2: "two arguments", None: "at least one argument"}


def parse_call(
    context: ParseContext, first: Operand, operands: deque[Operand]
) -> tuple[terms.Expr, Operand] | None:
    """Parse the call that starts at `first`, popping its argument from `operands`.

    Return the term and the last operand of the call, or None if there is no call.
    """
    atom, name = first.atom, names.normalize_name(first.atom.text)
    if first.suffixes or not operands:
        return None
    is_prefix_call = name in PREFIX_FUNCTIONS and operands[0].atom.type != "group"
    if is_prefix_call and not _is_number(context, name):
        factors = atoms.parse_factor(context, operands)
        end = Node("NAME", "", atom.start, factors[-1][1])
        argument = terms.create_product(term for term, _ in factors)
        return _apply_function(name, [argument]), Operand([], end, [])
    group = operands[0].atom
    if group.type != "group" or operands[0].prefixes or group.parts[0].text not in "([{":
        return None
    term = _parse_bracketed_call(context, atom, name, group)
    return None if term is None else (term, operands.popleft())


def parse_probability(context: ParseContext, group: Node) -> terms.Expr:
    if not group.contents:
        message = "these brackets are empty"
        raise context.create_error([group], message, "Name an event, as in P(A).")
    if state_set := lookup.find_state_set(context, [group]):  # P{a, b}
        return terms.Prob(state_set)
    left, right = events.split_conditional(context, group.contents)
    if lookup.find_random_parameter(context, left):  # a density, as in p(θ | A)
        return _parse_measure(context, "posterior" if right else "prior", group)
    given = events.parse_condition(context, right)
    may_be_word = context.scope.word_tables and tree.is_single_node(left, *NAME_TYPES)
    if may_be_word and isinstance(given, terms.Is):
        word_probability = _get_word_probability(context, left[0].text, given)
        if word_probability:
            return word_probability
    return terms.Prob(events.parse_event(context, left), given)


def _get_word_probability(context: ParseContext, word: str, given: terms.Is) -> terms.Expr | None:
    """Return P(`word` | `given`) if `word` is in the vocabulary of a text feature, else None."""
    for table in () if context.scope.find_variable(word) else context.scope.word_tables:
        assert isinstance(table, WordsTable)
        if table.parents == (given.variable,) and word.casefold() in table.vocabulary:
            return table.estimate_word_probability(word.casefold(), given.state)
    return None


def _is_number(context: ParseContext, name: str) -> bool:
    return (
        isinstance(context.local_names.get(name), terms.Expr)
        or context.scope.find_number(name) is not None
    )


def _parse_bracketed_call(
    context: ParseContext, atom: Node, name: str, group: Node
) -> terms.Expr | None:
    is_unambiguous_call = tree.has_type(group.parts, "BAR", "COMMA")
    if not _is_number(context, name) or is_unambiguous_call or name == "P":
        if name in PROBABILITY_NAMES and not _is_product_with_p(context, name, group):
            return parse_probability(context, group)
        if name in MEASURES and not _is_product_with_variable(context, name, group):
            return _parse_measure(context, MEASURES[name], group)
        if name in FUNCTIONS and (name != "C" or is_unambiguous_call):
            return _parse_function(context, atom, name, group)
    if name[-1] == "P" and name[:-1] and _is_coefficient(context, name[:-1]):  # αP(A)
        coefficient = expressions.parse_expression(context, [replace(atom, text=name[:-1])])
        return terms.create_product([coefficient, parse_probability(context, group)])
    if _is_number(context, name) or context.scope.find_variable(name) or name in context.indices:
        return None
    if context.is_lenient:
        return _parse_named_factor(context, name, group)
    if names.segment_name(name, {*context.scope.parameters, *context.scope.constants}):
        return None
    candidates = [*PROBABILITY_NAMES, *MEASURES, *FUNCTIONS]
    hint = "Write P( ) for a probability. A parameter must be declared: param k."
    message = f"there is no function named {atom.text}"
    raise context.create_unknown_name_error(atom, message, candidates, hint)


def _is_product_with_p(context: ParseContext, name: str, group: Node) -> bool:
    """Return whether `name` and `group` are a product such as p(1 − p) in a working."""
    if not context.is_lenient or name != "p":
        return False
    has_number = tree.has_type(group.parts, "NUMBER")
    return has_number and not expressions.has_event_operator(group.contents)


def _is_product_with_variable(context: ParseContext, name: str, group: Node) -> bool:
    """Return whether `name` and `group` are a product such as N(N − 1), where N is a variable."""
    is_repeated = any(node.text == name for node in group.contents)
    return len(name) == 1 and is_repeated and len(group.contents) > 1 and name != "E"


def _is_coefficient(context: ParseContext, name: str) -> bool:
    return (
        (context.is_lenient and len(name) == 1)
        or _is_number(context, name)
        or name in context.indices
    )


def _parse_named_factor(context: ParseContext, name: str, group: Node) -> terms.Expr | None:
    """Parse `name` and `group` as a factor such as f₁(a, B), or a density f(θ).

    Return None for a product such as k(1 − p).
    """
    left, right = events.split_at_bar(context, group.contents)
    is_density = name == "f" and tree.is_single_node(left, "NAME")
    if is_density and names.normalize_name(left[0].text) in context.scope.parameters:
        return _parse_measure(context, "posterior" if right else "prior", group)
    arguments = tree.split_at_commas(left)
    if right or not all(_is_event(context, argument) for argument in arguments):
        return None
    parsed_events = tuple(events.parse_event(context, argument) for argument in arguments)
    return terms.NamedQuantity(name, parsed_events)


def _is_event(context: ParseContext, tokens: Tokens) -> bool:
    if tree.is_single_node(tokens, *NAME_TYPES):
        readings = lookup.find_event_readings(context, tokens[0].text)
        return bool(readings) and not _is_number(context, names.normalize_name(tokens[0].text))
    return expressions.has_event_operator(tokens) or events.has_only_events(context, tokens)


def _parse_function(context: ParseContext, atom: Node, name: str, group: Node) -> terms.Expr:
    arity = FUNCTIONS[name][1]
    is_single_argument = arity == 1 and context.is_lenient
    arguments = [group.contents] if is_single_argument else tree.split_at_commas(group.contents)
    if not group.contents or len(arguments) != (arity or len(arguments)):
        expected_text = ARITY_DESCRIPTIONS[arity]
        hint = "Separate arguments with commas, and write decimals with a point."
        raise context.create_error([atom, group], f"{atom.text} takes {expected_text}", hint)
    operands = [expressions.parse_expression(context, argument) for argument in arguments]
    return _apply_function(name, operands)


def _apply_function(name: str, arguments: list[terms.Expr]) -> terms.Expr:
    term = terms.Call(FUNCTIONS[name][0], tuple(arguments))
    return terms.Div(term, terms.Call("log", (terms.to_expr(10),))) if name == "log10" else term


def _parse_measure(context: ParseContext, kind: MeasureKind, group: Node) -> terms.Measure:
    left, right = events.split_at_bar(context, group.contents)
    if kind == "count":
        counted_events = (events.parse_event(context, left),) if left else ()
        return terms.Measure(kind, counted_events, events.parse_event(context, right))
    if kind in ("entropy", "information"):
        return _parse_information_measure(context, kind, group, left, right)
    arguments = [_parse_random_quantity(context, item) for item in tree.split_at_commas(left)]
    _check_argument_count(context, kind, group, arguments, 2 if kind == "Cov" else 1)
    if kind in ("prior", "posterior") and not isinstance(arguments[0], terms.Parameter):
        hint = "Give a parameter a prior, as in prior theta ~ uniform(0, 1), and name it here."
        raise context.create_error(left, f"{context.quote_tokens(left)} is not a parameter", hint)
    return terms.Measure(kind, tuple(arguments), events.parse_condition(context, right))


def _parse_random_quantity(context: ParseContext, tokens: Tokens) -> terms.Expr:
    if tree.is_single_node(tokens, *NAME_TYPES):
        variable = context.scope.find_variable(tokens[0].text)
        if variable is not None and variable.kind == "gaussian":
            return terms.ValueOf(variable)
    return expressions.parse_expression(context, tokens)


def _parse_information_measure(
    context: ParseContext, kind: MeasureKind, group: Node, left: Tokens, right: Tokens
) -> terms.Measure:
    def parse_free_variable(tokens: Tokens) -> terms.VariableRef:
        return terms.VariableRef(
            events.define_anonymous_variable(context, tokens)
            or events.resolve_variable(context, tokens)
        )

    segments = [left] if kind == "entropy" and left else _split_information_arguments(left)
    _check_argument_count(context, kind, group, segments, 1 if kind == "entropy" else 2)
    item_lists = (tree.split_at_commas(tree.strip_brackets(segment)) for segment in segments)
    arguments = [terms.create_conjunction(*map(parse_free_variable, items)) for items in item_lists]
    return terms.Measure(kind, tuple(arguments), events.parse_variable_list(context, right))


def _split_information_arguments(tokens: Tokens) -> list[Tokens]:
    """Split `tokens` into the two arguments of I(X, Y; Z) or information(X, Y)."""
    index = next((index for index, node in enumerate(tokens) if node.text == ";"), None)
    return tree.split_at_commas(tokens) if index is None else [tokens[:index], tokens[index + 1 :]]


def _check_argument_count(
    context: ParseContext,
    kind: str,
    group: Node,
    arguments: list[Tokens] | list[terms.Expr],
    expected_count: int,
) -> None:
    if len(arguments) != expected_count:
        example = f"{kind}(X, Y)" if expected_count == 2 else f"{kind}(X)"
        expected_text = ARITY_DESCRIPTIONS[expected_count]
        raise context.create_error([group], f"{kind} takes {expected_text}", f"Write {example}.")
