"""Conversion of source text to one parse tree, or one syntax error, per statement."""

import unicodedata
from collections.abc import Iterator
from typing import Any, cast

from lark import UnexpectedToken
from msgspec import Struct

from symprob.core import limits
from symprob.core.diagnostics import Error, LimitError, SourceLocation, suggest_name
from symprob.syntax.grammar import get_parser
from symprob.syntax.layout import split_statements
from symprob.syntax.layout.brackets import CLOSING_BRACKETS
from symprob.syntax.layout.cases import rewrite_cases
from symprob.syntax.layout.keywords import STATEMENT_KEYWORDS
from symprob.syntax.layout.prose import normalize_prose
from symprob.syntax.layout.stream import ParseMode
from symprob.syntax.scanner import scan_tokens
from symprob.syntax.source import Source
from symprob.syntax.tree import NAME_TYPES, Node

STATEMENT_EXAMPLES = {
    "_TITLE": 'title "The burglar alarm"',
    "_EVENT": 'event D "has the disease", T',
    "_VAR": "var Box in {a, b, c}, or var X in 1..6",
    "_PARAM": "param p, q",
    "_PRIOR": "prior theta ~ beta(2, 2)",
    "_LET": "let S = X + Y",
    "_FOR": "for i in 1..3: P(A[i]) = 0.5",
    "_PROVE": "prove P(A | B) P(B) = P(B | A) P(A)",
    "_TABLE": "table P(A | B) { true: 0.9; false: 0.2 }",
    "_COUNTS": "counts X, Y { a, b: 5; a, c: 7 }",
    "_NOISY_OR": "noisy_or Fever { Cold: 0.4, Flu: 0.8 } leak 0.1",
    "NETWORK": "network, or network X1, ..., Xn",
    "_INCLUDE": 'include "alarm.bif"',
    "_DATA": 'data "tennis.csv", or data { CSV lines }',
    "LEARN": "learn smoothing 1",
    "_NAIVE_BAYES": "naive_bayes Play smoothing 1",
    "_GAUSSIAN": "gaussian Height, Weight",
    "_WORDS": "words Text",
}
UNEXPECTED_TOKEN_HINTS = {
    "%": "A percent sign follows a number, as in 5%. A comment starts with #.",
    ".": 'Write a decimal as 0.5, and a name with a full stop in quotes: "a.b".',
    "≈": "Facts are exact: write =.",
}


class InvalidStatement(Struct, frozen=True):
    """The tokens of a statement that does not parse, with its syntax error."""

    error: Error
    tokens: list[Node]


def parse_statements(
    source: Source, mode: ParseMode = "problem"
) -> Iterator[Node | InvalidStatement]:
    source_tokens = scan_tokens(source)
    if "cases}" in source.normalized_text:
        source_tokens = rewrite_cases(source_tokens)
    if mode != "working":
        source_tokens = list(normalize_prose(source_tokens, source))
    for tokens in split_statements(source_tokens, mode):
        try:
            node = _build_tree(tokens)
        except UnexpectedToken as error:
            syntax_error = _create_syntax_error(source, tokens, cast(Node, error.token))
            yield InvalidStatement(syntax_error, tokens)
        else:
            node.start, node.end = tokens[0].start, tokens[-2].end
            yield node


def _build_tree(tokens: list[Node]) -> Node:
    interactive_parser = get_parser().parse_interactive()
    for token in tokens:
        interactive_parser.feed_token(cast(Any, token))
    return cast(Node, interactive_parser.feed_eof())  # type: ignore[no-untyped-call]


def create_nesting_error(location: SourceLocation | None) -> LimitError:
    return LimitError(
        f"this is nested deeper than the limit of {limits.NESTING} levels",
        "Use fewer brackets and operators inside one another.",
        location,
    )


def suggest_keyword(word: str) -> str | None:
    keywords = [kind.strip("_").lower() for kind in sorted(STATEMENT_KEYWORDS)]
    return suggest_name(word, [*keywords, "independent", "exclusive", "partition"])


def _create_syntax_error(source: Source, tokens: list[Node], token: Node) -> Error:
    if token.type not in ("STRAY", "TOO_DEEP", "UNOPENED"):
        token = next((t for t in tokens if t.type == "UNCLOSED"), token)
    token_text = source.quote_tokens([token])
    match token.type:
        case "TOO_DEEP":
            return create_nesting_error(source.get_location([token]))
        case "UNCLOSED":
            hint = f"Add the {CLOSING_BRACKETS.get(token.text, '}')} that matches it."
            return source.create_error([token], f"this bracket {token_text} is never closed", hint)
        case "UNOPENED":
            hint = "Remove it, or add the bracket that opens it."
            return source.create_error([token], f"this bracket {token_text} closes nothing", hint)
        case "STRAY":
            return source.create_error([token], *_describe_unexpected_token(token.text))
    return _create_unexpected_token_error(source, tokens, token)


def _describe_unexpected_token(text: str) -> tuple[str, str]:
    if text in '"“”„‘「':
        return "this quotation mark is never closed", "End the text with one, on the same line."
    if text[0] == "\\":
        return f"the LaTeX command {text} is not known here", "Use the plain sign or name."
    display_name = text if text.isprintable() else unicodedata.name(text, f"U+{ord(text):04X}")
    hint = UNEXPECTED_TOKEN_HINTS.get(text, "Remove it, or put the name that holds it in quotes.")
    return f"the character {display_name} has no meaning here", hint


def _create_unexpected_token_error(source: Source, tokens: list[Node], token: Node) -> Error:
    preceding = tokens[: tokens.index(token)]
    statement_keyword = next((t for t in reversed(preceding) if t.type in STATEMENT_KEYWORDS), None)
    first_name = preceding[0].text if preceding and preceding[0].type == "NAME" else None
    hint = "Add what is missing, or remove the sign."
    if statement_keyword is not None and statement_keyword.type in STATEMENT_EXAMPLES:
        hint = f"Write it like this: {STATEMENT_EXAMPLES[statement_keyword.type]}"
    elif token.type == "RANGE":
        hint = "Dots count in ones between two items of one form, as in A1 B1 ∪ ... ∪ A5 B5."
    elif token.type == "COMPLEMENT":
        hint = 'Put names and text in double quotes: "like this".'
    elif token.type == "SLASH" and (not preceding or preceding[-1].type == "SLASH"):
        hint = "A comment starts with #."
    elif first_name is not None and (suggestion := suggest_keyword(first_name)):
        hint = f"Did you mean to start with {suggestion}?"
    token_text = source.quote_tokens([token])
    if not preceding:
        return source.create_error([token], f"a statement cannot start with {token_text}", hint)
    previous_text = source.quote_tokens(preceding[-1:])
    if token.type in ("_END", "CLOSE"):
        message = f"something is missing after {previous_text}"
        return source.create_error(preceding[-1:], message, hint)
    if token.type in NAME_TYPES and preceding[-1].type in NAME_TYPES:
        message = f"a comma or a keyword is missing before {token_text}"
        return source.create_error([token], message, hint)
    return source.create_error([token], f"`{token_text}` cannot follow `{previous_text}`", hint)
