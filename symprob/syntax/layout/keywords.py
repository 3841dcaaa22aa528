"""Contextual keyword recognition. No keyword is reserved, so the adjacent tokens decide."""

import re
from itertools import takewhile

from symprob.syntax.grammar import get_keyword_type
from symprob.syntax.layout.stream import INFIX_KEYWORDS, OPERAND_START_TYPES, TokenStream
from symprob.syntax.names import EMPTY_SET_ALIASES, PROBABILITY_NAMES
from symprob.syntax.tree import Node

STATEMENT_KEYWORDS = {
    *("_TITLE", "_EVENT", "_VAR", "_PARAM", "_PRIOR", "_LET", "_FOR", "_FIND", "_TABLE", "_COUNTS"),
    *("_NOISY_OR", "NETWORK", "_INCLUDE", "_DATA", "LEARN", "_NAIVE_BAYES", "_GAUSSIAN", "_WORDS"),
    "_PROVE",
}
CLAUSE_BOUNDARY_TYPES = (
    "_END",
    "_BLOCK",
    "_FIND",
    "_PROVE",
    "IF",
    "IFF",
    "COMMA",
    "LABEL",
    "ADJECTIVE",
)
# Words that are keywords only in these statements.
OPTION_KEYWORDS = {
    "_LEAK": {"_NOISY_OR"},
    "_SMOOTHING": {"LEARN", "_NAIVE_BAYES"},
    "PRIORS": {"_NAIVE_BAYES"},
    "POPULATION": {"_GAUSSIAN"},
    "PRESENT": {"_WORDS"},
}


def handle_word(stream: TokenStream, token: Node) -> None:
    kind = get_keyword_type(token.text)
    if stream.previous_type == "RELATION" and kind in ("_EVENT", "_VAR"):
        return  # A and B are independent events
    if kind is not None and _is_keyword(stream, kind, token):
        token.type = "ADJECTIVE" if kind == "RELATION" and not _is_after_are(stream) else kind
        stream.statement_type = kind if kind in STATEMENT_KEYWORDS else stream.statement_type
        if kind == "_PROVE":  # the rest is laid out as a question
            stream.statement_type = "_FIND"
            stream.position += stream.next_token.text.lower() == "that"
        if kind == "AND" and not stream.brackets and _is_probability_next(stream):
            token.type = "COMMA"  # P(A) = 0.3 and P(B) = 0.4
    elif token.text in EMPTY_SET_ALIASES and _is_equated_to_intersection(stream):
        token.type = "EMPTY"
    elif stream.previous_type == "_FOR":
        stream.loop_indices.add(token.text)
    elif stream.mode == "working" and _is_big_operator(stream, token):
        stream.output.append(Node(token.text[:3].upper(), "_", token.start, token.start + 4))
        token = Node("NAME", token.text[4:], token.start + 4, token.end)
    stream.output.append(token)


def _is_keyword(stream: TokenStream, kind: str, token: Node) -> bool:
    if kind in STATEMENT_KEYWORDS:
        return _is_statement_start(stream, kind, token)
    if kind in INFIX_KEYWORDS:
        return stream.is_after_operand and stream.next_token.type in OPERAND_START_TYPES
    if kind == "NOT":
        return stream.is_operand_next()
    if stream.brackets:
        return False
    if kind == "RELATION":
        is_clause_start = stream.previous_type in CLAUSE_BOUNDARY_TYPES
        allows_claim = stream.statement_type in ("", "_FIND")
        starts_claim = is_clause_start and allows_claim and stream.is_operand_next()
        return _is_after_are(stream) or starts_claim
    if kind == "ARE":
        return stream.is_after_operand and get_keyword_type(stream.next_token.text) == "RELATION"
    if kind == "CLAUSE":
        return stream.is_after_operand and stream.next_token.type in OPERAND_START_TYPES
    is_after_argument = stream.is_after_operand or stream.previous_type in ("_BLOCK_END", "LEARN")
    return is_after_argument and stream.statement_type in OPTION_KEYWORDS[kind]


def _is_probability_next(stream: TokenStream) -> bool:
    is_call = stream.next_token.text in PROBABILITY_NAMES and stream.token_after_next.type == "OPEN"
    return is_call and stream.mode != "working" and stream.statement_type in ("", "_FIND")


def _is_equated_to_intersection(stream: TokenStream) -> bool:
    is_right_side = stream.previous_type == "EQ" and not stream.brackets
    if not is_right_side or stream.next_token.type in OPERAND_START_TYPES:
        return False
    left = [*takewhile(lambda t: t.type in ("NAME", "AND", "COMPLEMENT"), stream.output[-2:-9:-1])]
    return sum(character.isupper() for token in left for character in token.text) > 1


def _is_after_are(stream: TokenStream) -> bool:
    return stream.previous_type in ("ARE", "RELATION")


def _is_statement_start(stream: TokenStream, kind: str, token: Node) -> bool:
    is_first_token = stream.previous_type in ("_END", "_BLOCK")
    if not is_first_token or stream.statement_type or stream.mode == "working":
        return False
    if kind in ("_FIND", "_PROVE"):
        return stream.next_token.type not in {"ARROW", "COMMA", "EQ", "PERP", "IMPLIES"}
    is_call = stream.next_token.type == "OPEN" and (
        stream.next_token.start == token.end or kind == "_VAR"
    )
    return not is_call and (stream.next_token.type in ("_END", "STRAY") or stream.is_operand_next())


def _is_big_operator(stream: TokenStream, token: Node) -> bool:
    """Return whether `token` is an indexed operator, as in `max_a P(a)` but not `P(max_temp)`."""
    return bool(re.match(r"(max|sum)_\w", token.text)) and stream.is_operand_next()


def handle_string(stream: TokenStream, token: Node) -> None:
    if stream.next_token.type == "COLON" and stream.statement_type == "_FIND":
        stream.position += 1
        token.type = "LABEL"
    stream.output.append(token)
