"""Token handlers for brackets, blocks and statement terminators."""

from itertools import takewhile

from symprob.core import limits
from symprob.syntax.layout.stream import TokenStream
from symprob.syntax.tree import Node

BLOCK_STATEMENTS = {"_FOR", "_TABLE", "_COUNTS", "_NOISY_OR"}
BOUNDARY_TYPES = ("OPEN", "CLOSE", "_END")  # delimit the tokens directly inside brackets
CONTINUATION_TYPES = ("CLOSE", "PLUS", "MINUS", "COMMA")  # continue a bracket after a newline
CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}", "_{": "}", "⟨": "⟩", "<": ">", "|": "|"}
LATEX_BRACKETS = {
    "\\{": "{",
    "\\langle": "⟨",
    "\\lvert": "|",
    "\\}": "}",
    "\\rangle": "⟩",
    "\\rvert": "|",
}
# After these, `[` opens an argument, as in E[X], unless it holds only numbers and loop indices.
SQUARE_BRACKET_FUNCTIONS = {"P", "p", "Pr", "E", "Var", "var", "SD", "Cov", "H", "I", "exp", "log"}


def open_bracket(stream: TokenStream, token: Node) -> None:
    token.text = LATEX_BRACKETS.get(token.text, token.text)
    if token.text == "{" and _can_open_block(stream) and stream.output[-1].text not in ("P", "Pr"):
        _open_block(stream, token)
        return
    # Skip LaTeX's empty group.
    if stream.mode == "working" and token.text + stream.next_token.text == "{}":
        stream.position += 1
        return
    token.type = "INDEX" if _is_index(stream, token) else "OPEN"
    stream.brackets.append(token)
    stream.output.append(token)
    _check_depth(stream, token)


def _is_index(stream: TokenStream, token: Node) -> bool:
    if token.text != "[" or not stream.is_adjacent_to_previous(token):
        return token.text == "_{"
    if stream.previous_type == "CLOSE":
        return stream.output[-1] is stream.index_end
    if stream.previous_type != "NAME":
        return False
    contents = list(takewhile(lambda t: t.type not in BOUNDARY_TYPES, stream.peek_tokens()))
    if any(t.type == "NUMBER" and not t.text.isdecimal() for t in contents):
        return False
    if stream.mode == "working" or stream.output[-1].text in SQUARE_BRACKET_FUNCTIONS:
        names = (t for t in contents if t.type in ("NAME", "STRING", "OVERLINE"))
        is_closed = stream.find_next_type(*BOUNDARY_TYPES) == "CLOSE"
        return is_closed and all(t.text in stream.loop_indices for t in names)
    return True


def close_bracket(stream: TokenStream, token: Node) -> None:
    token.text = LATEX_BRACKETS.get(token.text, token.text)
    if stream.brackets and CLOSING_BRACKETS[stream.brackets[-1].text] == token.text:
        token.type = "CLOSE"
        stream.index_end = token if stream.brackets.pop().type == "INDEX" else None
        stream.output.append(token)
    elif token.text == "}" and _is_in_braced_block(stream):
        _end_line(stream, token)
        _close_block(stream, token)
    elif stream.brackets:
        stream.emit_token(stream.brackets.pop(), "UNCLOSED")
    else:
        stream.emit_token(token, "UNOPENED")


def _can_open_block(stream: TokenStream) -> bool:
    in_heading = stream.statement_type in BLOCK_STATEMENTS and not _is_in_row_block(stream)
    return in_heading and not stream.brackets and stream.is_after_operand


def _is_in_braced_block(stream: TokenStream) -> bool:
    return any(opener.text == "{" for opener, _ in stream.blocks[-limits.NESTING :])


def _is_in_row_block(stream: TokenStream) -> bool:
    return bool(stream.blocks) and stream.blocks[-1][1] != "_FOR"


def handle_colon(stream: TokenStream, token: Node) -> None:
    if stream.statement_type == "_FOR" and _can_open_block(stream):
        _open_block(stream, token)
    else:
        stream.output.append(token)


def _open_block(stream: TokenStream, token: Node) -> None:
    stream.emit_token(token, "_BLOCK")
    stream.blocks.append((token, stream.statement_type))
    stream.statement_type = "" if stream.statement_type == "_FOR" else stream.statement_type
    _check_depth(stream, token)


def _close_block(stream: TokenStream, token: Node) -> None:
    stream.statement_type = stream.blocks.pop()[1]
    stream.emit_token(token, "_BLOCK_END")


def _check_depth(stream: TokenStream, token: Node) -> None:
    if len(stream.brackets) + len(stream.blocks) > limits.NESTING:
        stream.emit_token(token, "TOO_DEEP")


def handle_terminator(stream: TokenStream, token: Node) -> None:
    if token.text == ";" and stream.brackets and _is_bracket_closed_ahead(stream):
        stream.emit_token(token, "COMMA")  # I(X; Y) and [0,2; 0,3; 0,5]
    elif token.text == ";":
        end_statement(stream, token)
    elif not _is_statement_continued(stream):
        _end_line(stream, token)


def _is_bracket_closed_ahead(stream: TokenStream) -> bool:
    boundary_types = (
        t.type for t in stream.peek_tokens() if t.type in BOUNDARY_TYPES and t.text != ";"
    )
    return next(boundary_types, None) == "CLOSE"


def _is_statement_continued(stream: TokenStream) -> bool:
    """Return whether the current statement of `stream` continues on the next line."""
    if stream.next_token.type == "EOF":
        return False
    if stream.brackets:
        return not stream.is_after_operand or stream.next_token.type in CONTINUATION_TYPES
    return stream.mode == "working" or (stream.next_token.text == "{" and _can_open_block(stream))


def _end_line(stream: TokenStream, token: Node) -> None:
    end_statement(stream, token)
    while stream.blocks and stream.blocks[-1][0].text == ":":
        _close_block(stream, token)
        end_statement(stream, token)


def end_statement(stream: TokenStream, token: Node) -> None:
    if stream.brackets:
        stream.emit_token(stream.brackets[-1], "UNCLOSED")
        stream.brackets.clear()
    if stream.previous_type not in ("_END", "_BLOCK"):
        stream.emit_token(token, "_END")
    stream.statement_type = stream.statement_type if _is_in_row_block(stream) else ""
