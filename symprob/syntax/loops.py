"""Unrolling of `for` loops, and substitution of indices into names: R[t-1] -> R_2 for t = 3."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.syntax import comparisons, expressions, tree
from symprob.syntax.context import ParseContext
from symprob.syntax.layout.spans import INDEX, OPERATOR_SIGNS, parse_span
from symprob.syntax.names import format_indexed_name, normalize_name
from symprob.syntax.numerals import format_number_label
from symprob.syntax.tree import NAME_TYPES, Node, Tokens

type IndexBindings = Mapping[str, Node]
"""The current value of each loop's index."""


def unroll_loops(
    context: ParseContext, statement: Node, bindings: IndexBindings, max_count: int
) -> Iterator[Node]:
    """Yield the loop-free expansion of `statement`; raise `LimitError` above `max_count`."""
    if statement.type != "for":
        yield bind_indices(context, statement, bindings)
        return
    index, _, iterable, *body = statement.parts
    members = comparisons.parse_members(context, bind_indices(context, iterable, bindings).parts)
    if len(members) * max(len(body), 1) > max_count:
        raise LimitError(
            f"this loop makes more than the limit of {limits.STATEMENTS:,} statements",
            "Use a shorter range.",
            context.source.get_location(iterable.parts),
        )
    for member in members if body else ():
        inner_bindings = {**bindings, index.text: _create_member_atom(context, member)}
        for part in body:
            yield from unroll_loops(context, part, inner_bindings, max_count // len(members))


def bind_indices(context: ParseContext, node: Node, bindings: IndexBindings) -> Node:
    if node.type == "NAME":
        return _bind_name(context, node, bindings) if bindings else node
    if node.type == "indexed":
        return _flatten_indexed_name(context, node, bindings)
    if not node.parts:
        return node
    return Node(node.type, "", node.start, node.end, bind_tokens(context, node.parts, bindings))


def bind_tokens(context: ParseContext, tokens: Tokens, bindings: IndexBindings) -> Tokens:
    bound_tokens: list[Node] = []
    for previous, node in zip([None, *tokens], tokens, strict=False):
        if previous and previous.type == "SUM" and (letter := _find_sum_letter(node)):
            bindings = {letter.text: letter, **bindings}  # it is bound when the sum is parsed
        bound_tokens.append(bind_indices(context, node, bindings))
    has_span = any(node.type == "NAME" and "⟨" in node.text for node in bound_tokens)
    return _expand_spans(bound_tokens) if has_span else bound_tokens


def _find_sum_letter(limit: Node) -> Node | None:
    """Return the i of Σ_i or Σ_{i=1}, given what follows the underscore."""
    letter = next(iter(tree.strip_brackets([limit])), None)
    return letter if letter and letter.type == "NAME" and letter.text in tuple("ijklmnt") else None


def _expand_spans(tokens: Tokens) -> Tokens:
    """Return `tokens` with each span between two numbers written out, or dropped if it is empty."""
    output: list[Node] = []
    skips_comma = False
    for node in tokens:
        span = parse_span(node.text) if node.type == "NAME" else None
        if span is None or not (span.low + span.high).isdecimal():
            output += [] if skips_comma and node.type == "COMMA" else [node]
            skips_comma = False
            continue
        indices = range(int(span.low), int(span.high) + 1)[: limits.STATES + 1]
        operator_type = next(kind for kind, sign in OPERATOR_SIGNS.items() if sign == span.operator)
        for index in indices:
            output += [Node("NAME", f"{span.stem}_{index}", node.start, node.end)]
            output += [Node(operator_type, span.operator, node.start, node.end)]
        skips_comma = not indices
        if indices or (output and output[-1].type == "COMMA"):
            output.pop()
            skips_comma = False
    pairs = pairwise([*output, None])
    return [
        n for n, after in pairs if n and not (n.type == "BAR" and after and after.type == "CLOSE")
    ]


def _create_member_atom(context: ParseContext, member: Tokens) -> Node:
    """Return `member`, an element of a loop's set, as a single operand node."""
    start, end = member[0].start, member[-1].end
    if len(member) == 1:
        return member[0]
    if len(member) == 2 and (member[0].text, member[1].type) == ("-", "NUMBER"):
        return Node("NUMBER", comparisons.get_label(context, member), start, end)
    return tree.enclose_tokens(member)


def _bind_name(context: ParseContext, name: Node, bindings: IndexBindings) -> Node:
    if value := bindings.get(name.text):
        return Node(value.type, value.text, name.start, name.end, value.parts)
    if len(name.text) == 2 and name.text.isalpha() and not bindings.keys().isdisjoint(name.text):
        context.scope.index_compounds.add(name.text)
    if span := parse_span(name.text):
        low, high = (_bind_label(label, bindings) for label in (span.low, span.high))
        return Node("NAME", span._replace(low=low, high=high).format_name(), name.start, name.end)
    if "_" not in name.text:
        return name
    stem, *suffixes = name.text.split("_")
    labels = [_bind_label(suffix, bindings) for suffix in suffixes]
    return Node("NAME", format_indexed_name(stem, labels), name.start, name.end)


def _bind_label(label: str, bindings: IndexBindings) -> str:
    """Return `label`, such as i or i-1, with the value of its letter."""
    if label in bindings:
        return bindings[label].text
    value = bindings.get(label[:1]) if re.fullmatch(INDEX, label) else None
    return str(int(value.text) + int(label[1:])) if value and value.text.isdecimal() else label


def _flatten_indexed_name(context: ParseContext, node: Node, bindings: IndexBindings) -> Node:
    stem, *index_tokens = node.parts
    labels: list[str] = []
    start = 0
    for end, part in enumerate(index_tokens):
        if part.type == "CLOSE":
            in_braces = index_tokens[start].text == "_{"
            items = tree.split_at_commas(index_tokens[start + 1 : end])
            labels += [
                _find_free_index(context, stem.text, item, bindings)
                or _evaluate_index(context, item, bindings, in_braces)
                for item in items
            ]
            start = end + 1
    return Node("NAME", format_indexed_name(stem.text, labels), node.start, node.end)


def _find_free_index(
    context: ParseContext, stem: str, index: Tokens, bindings: IndexBindings
) -> str | None:
    """Return `index`, such as i-1, as text if its letter gets a value later or never."""
    text, scope = "".join(node.text for node in index), context.scope
    if not re.fullmatch(INDEX, text) or text.isdecimal() or text[0] in scope.constants:
        return None
    if value := bindings.get(text[0]):
        return text if value.text == text[0] else None
    return text if stem in scope.families or stem in scope.numbered_names else None


def _evaluate_index(
    context: ParseContext, index: Tokens, bindings: IndexBindings, in_braces: bool
) -> str:
    bound_tokens = bind_tokens(context, index, bindings)
    if tree.is_single_node(bound_tokens, "NUMBER") and bound_tokens[0].text.isdecimal():
        return bound_tokens[0].text
    is_word = (
        tree.is_single_node(bound_tokens, *NAME_TYPES)
        and normalize_name(bound_tokens[0].text) not in context.scope.constants
    )
    if is_word and (in_braces or index[0].text in bindings):
        return bound_tokens[0].text
    if is_word:
        hint = f"Start the line with a loop, as in for {bound_tokens[0].text} in 1..3:"
        raise context.create_error(index, f"the index {bound_tokens[0].text} has no value", hint)
    return format_number_label(expressions.parse_rational(context, bound_tokens))
