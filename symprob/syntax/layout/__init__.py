"""The pass that splits tokens into statements and assigns context-dependent token types."""

from collections.abc import Iterator

from symprob.syntax.layout import brackets, keywords, operators
from symprob.syntax.layout.ellipses import expand_ellipses
from symprob.syntax.layout.stream import ParseMode, TokenStream
from symprob.syntax.tree import Node

HANDLERS = {
    "NAME": keywords.handle_word,
    "STRING": keywords.handle_string,
    "NOT": operators.handle_negation,
    "INFINITY": operators.handle_infinity,
    "BAR": operators.handle_bar,
    "COLON": brackets.handle_colon,
    "BUT_NOT": operators.handle_backslash,
    "ARROW": operators.handle_arrow,
    "RANGE": operators.handle_ellipsis,
    "PLUS": operators.handle_arithmetic_operator,
    "MINUS": operators.handle_arithmetic_operator,
    "TIMES": operators.handle_arithmetic_operator,
    "LT": operators.handle_less_than,
    "LE": operators.handle_inequality,
    "GT": operators.handle_inequality,
    "GE": operators.handle_inequality,
    "OPEN": brackets.open_bracket,
    "INDEX": brackets.open_bracket,
    "CLOSE": brackets.close_bracket,
    "COMMA": operators.handle_punctuation,
    "STRAY": operators.handle_punctuation,
    "_END": brackets.handle_terminator,
}


def split_statements(tokens: list[Node], mode: ParseMode) -> Iterator[list[Node]]:
    """Yield the `tokens` of each statement. An error becomes a token that no rule accepts."""
    stream = TokenStream(expand_ellipses(tokens), mode)
    while (token := stream.next_token).type != "EOF":
        stream.position += 1
        is_first = not stream.output and token.type != "_END"
        if mode == "questions" and is_first and token.text.lower() not in ("find", "prove"):
            stream.emit_token(token, "_FIND")
            stream.statement_type = "_FIND"
        if handler := HANDLERS.get(token.type):
            handler(stream, token)
        else:
            stream.output.append(token)
        if stream.output and stream.output[-1].type == "_END" and not stream.blocks:
            yield stream.output
            stream.output = []
    if stream.blocks:
        stream.emit_token(stream.blocks[-1][0], "UNCLOSED")
        yield stream.output
