"""Token handlers for overloaded operators, such as `|`, `<`, `!` and `-`."""

from symprob.syntax.layout import brackets
from symprob.syntax.layout.stream import TokenStream
from symprob.syntax.names import STATISTIC_NAMES
from symprob.syntax.tree import COMPARISON_TYPES, ELLIPSIS, Node

ITEM_END_TYPES = {"COMMA", "CLOSE", "BAR", "COLON"}


def handle_arithmetic_operator(stream: TokenStream, token: Node) -> None:
    """Classify `token`, a `+`, `-` or `*`, as an operator, a state ({+, -}) or a suffix (A+)."""
    if stream.next_token.type in ITEM_END_TYPES and not stream.is_after_operand:
        token.type = "NAME"
    elif token.type != "TIMES" and not stream.is_after_operand:
        token.type = "SIGN"
    elif token.type != "TIMES" and stream.next_token.type in (*ITEM_END_TYPES, "AND", "OR"):
        token.type = "POLARITY" if stream.is_adjacent_to_previous(token) else token.type
    stream.output.append(token)


def handle_negation(stream: TokenStream, token: Node) -> None:
    if token.text == "!" and stream.is_after_operand and stream.is_adjacent_to_previous(token):
        token.type = "FACTORIAL"
    elif stream.statement_type in ("_VAR", "_PRIOR") and stream.is_after_operand:
        token.type = "DRAWN"
    stream.output.append(token)


def handle_infinity(stream: TokenStream, token: Node) -> None:
    """Accept `token` only as an upper limit: ^∞ or ^{∞}."""
    previous_types = [previous.type for previous in stream.output[-2:]]
    if stream.previous_type != "CARET" and previous_types != ["CARET", "OPEN"]:
        token.type = "STRAY"
    stream.output.append(token)


def handle_inequality(stream: TokenStream, token: Node) -> None:
    """Classify `token` as an inequality, the start of a state such as <5, or a vector bracket."""
    next_token = stream.next_token
    in_vector = bool(stream.brackets) and stream.brackets[-1].text == "<"
    allows_state_label = stream.mode != "working" or (
        stream.brackets and stream.previous_type in COMPARISON_TYPES
    )
    if token.text == ">" and in_vector:
        brackets.close_bracket(stream, token)
    elif stream.is_after_operand:
        stream.output.append(token)
    elif allows_state_label and next_token.type == "NUMBER" and (stream.brackets or stream.blocks):
        label = Node("NAME", token.text + next_token.text, token.start, next_token.end)
        stream.output.append(label)
        stream.position += 1
    elif token.text == "<":
        brackets.open_bracket(stream, token)
    else:
        stream.output.append(token)


def handle_less_than(stream: TokenStream, token: Node) -> None:
    may_open_vector = stream.mode == "working" and not stream.brackets and stream.is_after_operand
    if may_open_vector and stream.find_next_type("LT", "GT") == "GT":  # α<0.2, 0.3>
        brackets.open_bracket(stream, token)
    else:
        handle_inequality(stream, token)


def handle_bar(stream: TokenStream, token: Node) -> None:
    """Classify `token`, a `|`, as a conditioning bar or an absolute value bracket."""
    if stream.is_after_operand and stream.brackets and stream.brackets[-1].text == "|":
        brackets.close_bracket(stream, Node("CLOSE", "|", token.start, token.end))
    elif not stream.is_after_operand and _has_closing_bar(stream):
        brackets.open_bracket(stream, Node("OPEN", "|", token.start, token.end))
    else:
        stream.output.append(token)


def _has_closing_bar(stream: TokenStream) -> bool:
    return stream.previous_type != "BAR" and stream.find_next_type("BAR", "_END") == "BAR"


def handle_arrow(stream: TokenStream, token: Node) -> None:
    if stream.brackets and token.text == "<-":  # P(X<-Y)
        stream.output.append(Node("LT", "<", token.start, token.start + 1))
        token = Node("SIGN", "-", token.start + 1, token.end)
    stream.output.append(token)


def handle_ellipsis(stream: TokenStream, token: Node) -> None:
    """Emit the ellipsis `token` as a range: `2, ..., 6` -> `2..6`.

    In a working, drop it after a final number: `0.0829...` -> `0.0829`.
    """
    is_after_final_number = stream.previous_type == "NUMBER" and stream.next_token.type == "_END"
    if stream.mode == "working" and is_after_final_number:
        return
    if stream.previous_type == "COMMA" and stream.next_token.type == "COMMA":
        token = Node("RANGE", ELLIPSIS, stream.output.pop().start, stream.next_token.end)
        stream.position += 1
    stream.output.append(token)


def handle_backslash(stream: TokenStream, token: Node) -> None:
    """Emit `token` as a set difference between two events; drop it elsewhere as a LaTeX space."""
    is_infix = stream.is_after_operand and stream.is_operand_next()
    numeric_neighbours = {"NUMBER", "FRAC", "SUM"} & {stream.previous_type, stream.next_token.type}
    is_call = stream.next_token.text in STATISTIC_NAMES and stream.token_after_next.type == "OPEN"
    is_difference = is_infix and not is_call and (stream.brackets or not numeric_neighbours)
    if token.text != "\\" or is_difference:
        stream.output.append(token)


def handle_punctuation(stream: TokenStream, token: Node) -> None:
    """Emit the comma or period `token`, end the statement at it, or drop it if it is redundant."""
    if stream.brackets or token.text not in ",.":
        stream.output.append(token)
    elif stream.mode != "working" and _is_sentence_next(stream, token):
        brackets.end_statement(stream, token)
    elif stream.next_token.type != "_END" and not _is_condition_next(stream):
        stream.output.append(token)


def _is_sentence_next(stream: TokenStream, token: Node) -> bool:
    """Return whether a statement starts after `token`: `P(A) = 0.3. P(B) = 0.2, find P(AB)`."""
    if stream.statement_type not in ("", "_FIND") or not stream.is_after_operand:
        return False
    if stream.next_token.text.lower() == "find":
        query_token = stream.token_after_next
        return query_token.text in STATISTIC_NAMES or query_token.type == "STRING"
    is_period = token.text == "." and stream.previous_type in ("NUMBER", "RELATION")
    is_separated = token.end < stream.next_token.start or stream.next_token.text in STATISTIC_NAMES
    return is_period and stream.next_token.type == "NAME" and is_separated


def _is_condition_next(stream: TokenStream) -> bool:
    """Return whether a `given` clause is next in `stream`: `independent A, B, given C`."""
    is_given = stream.next_token.text == "given" and stream.statement_type in ("", "_FIND")
    return is_given and stream.token_after_next.type in ("NAME", "STRING", "NOT")
