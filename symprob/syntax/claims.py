"""Parser for claims, the comparisons and event relations in facts and true/false questions."""

from itertools import pairwise

from symprob.core import terms
from symprob.core.terms import Claim, Event, Exclusive, Implies, Independent
from symprob.syntax import comparisons, events, expressions, tree
from symprob.syntax.context import ParseContext
from symprob.syntax.names import PROBABILITY_NAMES, SAMPLE_SPACE
from symprob.syntax.numerals import merge_comma_numerals
from symprob.syntax.tree import COMPARISON_TYPES, Tokens

RELATION_TYPES = ("ADJECTIVE", "ARE", "PERP", "IMPLIES", "IMPLIED")
RELATION_NAMES = ("independent", "exclusive", "disjoint", "partition")


def split_clauses(tokens: Tokens) -> list[Tokens]:
    """Split `tokens` at the commas between facts or questions, but not at those within a list."""
    segments, commas = tree.split_tokens(merge_comma_numerals(tokens), ("COMMA",))
    if not tree.has_type(tokens, "CLAUSE", *RELATION_TYPES):
        return segments
    groups = [list(segments[0])]
    group_summary = segments[0]  # the last group, without its operator-free list members
    for comma, segment in zip(commas, segments[1:], strict=True):
        if _is_list_continuation(group_summary, segment):
            groups[-1] += [comma, *segment]
            if tree.has_type(segment, "CLAUSE", *RELATION_TYPES):
                group_summary = [*group_summary, *segment]
        else:
            groups.append(list(segment))
            group_summary = segment
    return list(groups)


def has_call(tokens: Tokens) -> bool:
    return any(name.type == "NAME" and group.type == "group" for name, group in pairwise(tokens))


def has_probability(tokens: Tokens) -> bool:
    return any(
        name.text in PROBABILITY_NAMES and group.type == "group" for name, group in pairwise(tokens)
    )


def is_event_relation(tokens: Tokens) -> bool:
    """Return whether the operators in `tokens` relate events rather than numbers."""
    if tree.has_type(tree.strip_brackets(tokens), *RELATION_TYPES):
        return True
    segments, operators = tree.split_comparison(tokens)
    has_constant_event = any(
        tree.is_single_node(side, "EMPTY") or [node.text for node in side] == [SAMPLE_SPACE]
        for side in segments
    )
    return (
        bool(operators)
        and (has_constant_event or any(map(expressions.has_event_operator, segments)))
        and not has_probability(tokens)
    )


def parse_claims(context: ParseContext, tokens: Tokens) -> list[Claim]:
    """Return the claims in `tokens`, or [] if it is only an expression."""
    if tree.has_type(inner := tree.strip_brackets(tokens), *RELATION_TYPES):
        tokens = inner
    if tree.has_type(tokens, "ADJECTIVE", "ARE"):
        return [_parse_named_relation(context, tokens)]
    if tree.has_type(tokens, "PERP"):
        return [_parse_independence_operator(context, tokens)]
    if tree.has_type(tokens, "IMPLIES", "IMPLIED"):
        segments, operators = tree.split_tokens(tokens, ("IMPLIES", "IMPLIED"))
        pairs = pairwise(_parse_definite_event(context, segment) for segment in segments)
        return [
            Implies(*(pair if operator.type == "IMPLIES" else pair[::-1]))
            for operator, pair in zip(operators, pairs, strict=True)
        ]
    segments, operators = tree.split_comparison(tokens)
    if not operators:
        return []
    if is_event_relation(tokens) or all(events.has_only_events(context, side) for side in segments):
        return _parse_event_equality(context, tokens)
    sides = [expressions.parse_expression(context, segment) for segment in segments]
    return [comparisons.create_relation(context, sides, operators)]


def _is_list_continuation(group: Tokens, segment: Tokens) -> bool:
    """Return whether `segment` belongs to the list at the end of `group`."""
    if tree.has_type(segment, "LABEL", "ADJECTIVE", "QUERY"):
        return False
    if group[0].type == "LABEL":
        group = group[1:]
    clauses = [node.text.lower() for node in group if node.type == "CLAUSE"]
    if clauses:
        return clauses[-1] == "from" or (clauses[-1] != "by" and not has_call(segment))
    if has_probability(segment) or has_probability(group):
        return False
    if tree.has_type(group, *RELATION_TYPES):
        in_brackets = group[0].type == "ADJECTIVE" and _is_bracketed(group)
        is_closed = (
            in_brackets
            or tree.has_type(group, "IMPLIES", "IMPLIED")
            or tree.has_type(segment, *RELATION_TYPES)
        )
        return not is_closed and not is_event_relation(segment)
    # Bare names belong to the relation in a later segment: A, B are independent.
    is_graph_query = group[0].text.lower() in ("factorization", "parameters")
    is_complete = tree.has_type(group, *COMPARISON_TYPES) or has_call(group) or is_graph_query
    return not is_complete and not has_call(segment)


def _is_bracketed(tokens: Tokens) -> bool:
    """Return whether `tokens` is a call: `independent(A, B)`, not `independent (A or B), C`."""
    operand_tokens = [node for node in tokens if node.type != "ADJECTIVE"]
    return (
        tree.is_single_node(operand_tokens, "group")
        and tree.has_type(operand_tokens[0].parts, "COMMA")
        and not tree.is_braced(operand_tokens)
    )


def _parse_named_relation(context: ParseContext, tokens: Tokens) -> Claim:
    words = [node.text.lower() for node in tokens if node.type in ("ADJECTIVE", "RELATION")]
    if words[-1] not in RELATION_NAMES or any(word in RELATION_NAMES for word in words[:-1]):
        hint = "Write independent, pairwise independent, exclusive or partition."
        message = f"{' '.join(words)} is not a relation between events"
        raise context.create_error(tokens, message, hint)
    for word, next_token in pairwise(tokens):
        if word.type == "RELATION" and next_token.type not in ("RELATION", "BAR"):
            hint = f"End the sentence at {word.text}, and state each other fact on its own."
            message = f"{next_token.text} cannot follow {word.text}"
            raise context.create_error([next_token], message, hint)
    operand_tokens: Tokens = [
        node for node in tokens if node.type not in ("ADJECTIVE", "ARE", "RELATION")
    ]
    member_tokens, given = _split_condition(context, tree.strip_brackets(operand_tokens))
    # Among commas, `and` makes a compound event, except in the sentence: A, B and C are ...
    if tree.has_type(member_tokens, "COMMA") and not tree.has_type(tokens, "ARE"):
        members = tree.split_at_commas(member_tokens)
    else:
        members = events.split_list(member_tokens)
    has_conjunction = any(node.type == "AND" and node.text in ("and", "&") for node in members[-1])
    if has_conjunction and len(members) > 1 and not _is_bracketed(tokens):
        hint = "Put a comma in place of and, or brackets around the two."
        conjuncts, _ = tree.split_tokens(members[-1], ("AND",))
        parts_text = ", ".join(map(context.source.get_text, conjuncts))
        rewrites = parts_text, f"({context.source.get_text(members[-1])})"
        readings = "two members of the list", "one event"
        context.choose_reading(members[-1], *readings, hint=hint, rewrites=rewrites)
    if len(members) < 2:
        hint = f"Separate them with commas, as in {words[-1]} A, B."
        raise context.create_error(tokens, f"{words[-1]} needs at least two events", hint)
    if words[-1] == "independent":
        parts = tuple(events.parse_member(context, member) for member in members)
        return Independent(parts, given, "pairwise" in words)
    if given != terms.CERTAIN_EVENT:
        hint = "Put the condition into each event, as in exclusive AC, BC."
        raise context.create_error(tokens, f"{words[-1]} takes no condition", hint)
    parts = tuple(_parse_definite_event(context, member) for member in members)
    return Exclusive(parts, words[-1] == "partition")


def _parse_independence_operator(context: ParseContext, tokens: Tokens) -> Independent:
    member_tokens, given = _split_condition(context, tokens)
    sides = tree.split_tokens(member_tokens, ("PERP",))[0]
    if len(sides) != 2:
        hint = "For several at once, write independent A, B, C or pairwise independent A, B, C."
        message = "⊥ stands once, between two sides and before any bar"
        raise context.create_error(tokens, message, hint)
    return Independent(tuple(_parse_independence_side(context, side) for side in sides), given)


def _parse_independence_side(context: ParseContext, tokens: Tokens) -> Event:
    """Parse `tokens` as one side of ⊥. A list denotes the joint variable of its members."""
    inner = tree.strip_brackets(tokens)
    if not tree.has_type(inner, "COMMA"):
        return events.parse_event(context, inner)
    return events.parse_variable_list(context, tokens if tree.is_braced(tokens) else inner)


def _split_condition(context: ParseContext, tokens: Tokens) -> tuple[Tokens, Event]:
    member_tokens, condition = events.split_at_bar(context, tokens)
    return member_tokens, events.parse_variable_list(context, condition)


def _parse_definite_event(context: ParseContext, tokens: Tokens) -> Event:
    return events.require_definite_event(context, events.parse_event(context, tokens), tokens)


def _parse_event_equality(context: ParseContext, tokens: Tokens) -> list[Claim]:
    segments, operators = tree.split_comparison(tokens)
    if any(operator.type != "EQ" for operator in operators):
        hint = "Compare their probabilities, as in P(A) < P(B), or write A implies B."
        raise context.create_error(tokens, "events cannot be compared by size", hint)
    result: list[Claim] = []
    for left, right in pairwise(_parse_definite_event(context, segment) for segment in segments):
        implications = (Implies(left, right), Implies(right, left))
        result += [
            claim
            for claim in implications
            if claim.premise != terms.IMPOSSIBLE_EVENT and claim.conclusion != terms.CERTAIN_EVENT
        ]
    return result or [Implies(terms.IMPOSSIBLE_EVENT, terms.IMPOSSIBLE_EVENT)]
