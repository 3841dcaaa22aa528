"""Expansion of ellipses, as in `A1, ..., A5` or `X1 X2 + ... + X4 X5`.

The items on the two sides of the ellipsis must differ only in integers, all by one offset. The
items between them have step 1. Dots that end in a letter become a span, a Σ or a Π, and any others
are left to the parser, as a range or an error.
"""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

from symprob.core import limits
from symprob.syntax.grammar import get_keyword_type
from symprob.syntax.layout.spans import Template, collapse_span, find_template
from symprob.syntax.layout.stream import MAX_LOOKAHEAD
from symprob.syntax.names import OPERATOR_LETTERS, SUBSCRIPTS, normalize_name
from symprob.syntax.tree import COMPARISON_TYPES, Node

# The operators that can join items. An item ends at an operator of equal or lower precedence.
PRECEDENCE = {
    "ARROW": 0,
    "COMMA": 1,
    "OR": 2,
    "AND": 3,
    **dict.fromkeys(COMPARISON_TYPES, 4),
    "PLUS": 5,
    "TIMES": 6,
}
OTHER_OPERATORS = {"MINUS", "BUT_NOT", "SLASH"}
SEPARATOR_TYPES = {"_END", "COLON", "BAR", "PERP", "IMPLIES", "IMPLIED", "STRING", "RANGE", "STRAY"}
SERIES_SIGNS = {"PLUS": "Σ", "TIMES": "Π"}
CAUSE_SIZE = 3  # the tokens of X1: p1
INTEGER = re.compile(r"([0-9]{1,9})")


def expand_ellipses(tokens: list[Node]) -> list[Node]:
    """Return `tokens` with each `...` between two identical operators expanded.

    A1, ..., A4 -> A1, A2, A3, A4
    """
    expanded: list[Node] = []
    index = 0
    while index < len(tokens):
        token, items = tokens[index], None
        if token.type == "RANGE" and expanded and len(expanded) < limits.FILE_BYTES:
            before, after = expanded[-MAX_LOOKAHEAD:], tokens[index + 1 : index + MAX_LOOKAHEAD]
            items = _generate_omitted_items(before, after)
            if items is None and (series := _collapse_series(before, after)):
                expanded[-series[1] :], index = series[0], index + 1 + series[2]
                continue
            if items is None and (span := collapse_span(before, after)):
                expanded[-span[1] :], index = [span[0]], index + 1 + span[2]
                continue
        expanded += [token] if items is None else items
        index += 1 if items is None else 2  # skip the operator after the ellipsis too
    return expanded


def _collapse_series(before: list[Node], after: list[Node]) -> tuple[list[Node], int, int] | None:
    """Return the tokens for a sum, product or list of causes that ends at a letter.

    Also return how many tokens of `before` and of `after` they replace.
    """
    operator = before[-1]
    if not after or after[0].type != operator.type:
        return None
    if operator.type == "COMMA" and [token.type for token in after[2:3]] == ["COLON"]:
        size = CAUSE_SIZE
    elif operator.type in SERIES_SIGNS:
        size = _measure_item(before[-2::-1], operator, "CLOSE")
        is_longer = _measure_item(after[1:], operator, "OPEN") > size
        if _has_subtraction(after[1 : size + 1]) or (is_longer and after[size + 1].type != "MINUS"):
            return None
    else:
        return None
    templates: list[Template] = []
    for end in range(len(before) - 1, size - 1, -size - 1):
        template = find_template(before[end - size : end], after[1 : size + 1])
        if template is None or before[end].type != operator.type:
            break
        templates.append(template)
    if not templates or any(int(a.low) != int(b.low) + 1 for a, b in pairwise(templates)):
        return None
    first, before_count = templates[-1], len(templates) * (size + 1)
    if operator.type == "COMMA":
        return first.create_spans(), before_count, size + 1
    if _measure_item(before[-before_count + size - 1 :: -1], operator, "CLOSE") != size:
        return None  # as in 2 P(A1) + P(A2) + ... + P(An)
    return first.create_series(SERIES_SIGNS[operator.type]), before_count, size + 1


def _generate_omitted_items(before: list[Node], after: list[Node]) -> list[Node] | None:
    """Return the items between `before` and `after`, each followed by the operator.

    Return None if the sequence is ambiguous.
    """
    operator = before[-1]
    kind = _get_operator_kind(operator)
    if kind not in PRECEDENCE or not after or _get_operator_kind(after[0]) != kind:
        return None
    preceding, following = before[-2::-1], after[1:]  # both ordered away from the ellipsis
    sizes = [
        _measure_item(preceding, operator, "CLOSE"),
        _measure_item(following, operator, "OPEN"),
    ]
    size = min(sizes)
    # The longer item may continue with an operator, as in `var X1, ..., X5 in {a, b}`.
    for side, side_size in zip((preceding, following), sizes, strict=True):
        if side_size > size and not _is_operator(side[size], is_infix=side is following):
            return None
    if kind == "PLUS" and _has_subtraction(preceding[: sizes[0]]):
        return None  # in X1 - X2 + ... + X5, the signs may alternate
    first, last = preceding[:size][::-1], following[:size]
    offset = _find_offset(first, last)
    if not offset or abs(offset) * size > limits.STATEMENTS:
        return None
    step = 1 if offset > 0 else -1
    if size < len(preceding) and _get_operator_kind(preceding[size]) == kind:
        previous_item = preceding[size + 1 : 2 * size + 1][::-1]
        is_in_sequence = _split_integers(previous_item)[0] == _split_integers(first)[0]
        if is_in_sequence and _find_offset(previous_item, first) != step:
            return None  # the step of A1, A3, ..., A9 is not 1
    return [
        _shift_token(token, shift, last_token)
        for shift in range(step, offset, step)
        for token, last_token in zip([*first, operator], [*last, operator], strict=True)
    ]


def _get_kind(token: Node) -> str:
    """Return the keyword type of `token` if it has one, otherwise its token type."""
    return (token.type == "NAME" and get_keyword_type(token.text)) or token.type


def _get_operator_kind(token: Node) -> str:
    return OPERATOR_LETTERS.get(token.text) or _get_kind(token)


def _is_operator(token: Node, *, is_infix: bool) -> bool:
    kind = _get_kind(token)
    return kind in PRECEDENCE or kind in OTHER_OPERATORS or (is_infix and kind == "NOT")


def _has_subtraction(item: Sequence[Node]) -> bool:
    """Return whether `item` has a minus sign outside brackets."""
    depths = accumulate((t.type in ("OPEN", "INDEX")) - (t.type == "CLOSE") for t in item)
    return any(t.type == "MINUS" and depth == 0 for t, depth in zip(item, depths, strict=True))


def _measure_item(tokens: Sequence[Node], operator: Node, opening_type: str) -> int:
    """Return the length of the first item of `tokens` in a list joined by `operator`.

    A bracket of type `opening_type` increases the nesting depth.
    """
    level, depth = PRECEDENCE[_get_operator_kind(operator)], 0
    for index, token in enumerate(tokens):
        kind = "OPEN" if token.type == "INDEX" else _get_kind(token)
        if kind in ("OPEN", "CLOSE"):
            depth += 1 if kind == opening_type else -1
        is_keyword = token.type == "NAME" and kind not in ("NAME", "NOT", *PRECEDENCE)
        # Between events + is a union, so it has lower precedence than `and`.
        is_and_in_union = kind == "AND" and operator.type == "PLUS"
        has_lower_precedence = PRECEDENCE.get(kind, level + 1) <= level and not is_and_in_union
        ends_item = (
            is_keyword
            or has_lower_precedence
            or kind in SEPARATOR_TYPES
            or token.text == operator.text
        )
        if depth < 0 or (depth == 0 and ends_item):
            return index
    return len(tokens)


def _split_integers(item: Sequence[Node]) -> tuple[list[list[str]], list[int]]:
    """Return the text of `item` around its indices and integer literals, and those integers."""
    token_fragments = [_split_token(token) for token in item]
    texts = [fragments[::2] for fragments in token_fragments]
    integers = [int(digits) for fragments in token_fragments for digits in fragments[1::2]]
    return texts, integers


def _split_token(token: Node) -> list[str]:
    if token.type == "NAME" or (token.type == "NUMBER" and token.text.isdecimal()):
        return INTEGER.split(normalize_name(token.text))
    return [token.text]


def _find_offset(first: Sequence[Node], last: Sequence[Node]) -> int | None:
    """Return the common nonzero difference of the integers in `first` and `last`, or None."""
    (shape, starts), (last_shape, ends) = _split_integers(first), _split_integers(last)
    if shape != last_shape or not any(token.type == "NAME" for token in first):
        return None
    offsets = {end - start for start, end in zip(starts, ends, strict=True)} - {0}
    return offsets.pop() if len(offsets) == 1 else None


def _shift_token(token: Node, shift: int, last: Node) -> Node:
    """Copy `token`, adding `shift` to each integer that is different in `last`."""
    ends = iter(_split_token(last)[1::2])

    def shift_integer(match: re.Match[str]) -> str:
        number = int(match[0])
        width = len(match[0]) if match[0].startswith("0") else 1
        return match[0] if number == int(next(ends)) else f"{number + shift:0{width}}"

    text = token.text
    if len(_split_token(token)) > 1:
        text = INTEGER.sub(shift_integer, text.translate(SUBSCRIPTS))
    return Node(token.type, text, token.start, token.end)
