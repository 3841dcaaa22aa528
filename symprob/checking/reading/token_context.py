"""Resolves the kind of an ambiguous token from its neighbours, such as a dash or a minus."""

import re
from collections.abc import Sequence
from itertools import islice

from symprob.checking.reading.lexicon import TAG_BY_WORD
from symprob.checking.reading.tokens import MATH_KINDS, RELATION_BY_LEXEME, Token

EQUATION_NUMBER = re.compile(r"\((?:\d\d?|\*+|[ivx]+)\)")


def resolve_context(tokens: Sequence[Token]) -> list[Token]:
    """Return `tokens` with the kinds that their neighbours imply, without insignificant ones."""
    boundary = Token("stop", "", 0, 0)
    triples = zip([boundary, *tokens], tokens, [*tokens[1:], boundary], strict=False)
    tokens = [
        token
        for previous, token, next_token in triples
        if not _is_approximator(previous, token, next_token)
    ]
    padded, result = [boundary, *tokens, boundary], []
    triples = zip(padded, tokens, padded[2:], strict=False)
    for index, (previous, token, next_token) in enumerate(triples):
        kinds = {previous.kind, next_token.kind}
        if token.kind == "gap":
            is_spacing = token.text == "  " and previous.kind != "number" and kinds <= {*MATH_KINDS}
            if is_spacing or kinds & {"operator", "relation", "stop"} or kinds == {"word"}:
                continue
            token = token._replace(kind="stop")
        elif (
            previous.kind == "gap"
            and next_token.kind == "stop"
            and EQUATION_NUMBER.fullmatch(token.text)
        ):
            token = token._replace(kind="aside")
        elif RELATION_BY_LEXEME.get(token.text) == "or" and kinds <= {"number", "symbol"}:
            token = token._replace(kind="relation")
        elif token.text == "→" and ("number" in kinds or previous.text.endswith(")")):
            token = token._replace(kind="stop", text="⇒")
        elif is_copula(token) and previous.text[-1:] in (")", "]") and next_token.kind == "number":
            following = (t for t in islice(padded, index + 2, None) if t.kind not in MATH_KINDS)
            if previous.kind == "symbol" and next(following).kind != "word":
                token = token._replace(kind="relation", text="=")
        elif (
            token.text == "-"
            and token.end < next_token.start
            and "word" in kinds
            and "=" not in (previous.text, next_token.text)
            and previous.text != "1"
        ):
            token = token._replace(kind="stop", text="—")
        result.append(token)
    return result


def _is_approximator(previous: Token, token: Token, next_token: Token) -> bool:
    """Return whether `token` only qualifies a value, as in `is ≈ 0.3` and `about 0.3`."""
    if token.text in ("~", "≈"):
        return previous.kind == "relation" or is_copula(previous)
    is_filler = TAG_BY_WORD.get(token.text.lower()) == "FILLER" or token.text.lower() == "about"
    return is_filler and next_token.kind == "number"


def is_copula(token: Token) -> bool:
    return token.text == ":" or TAG_BY_WORD.get(token.text.removeprefix("约")) == "COPULA"
