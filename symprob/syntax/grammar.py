"""The grammar, and the parser and token patterns that are built from it on first use."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from lark import Lark
from lark.lexer import Lexer

from symprob.syntax.tree import Node

PACKAGE_DIRECTORY = Path(__file__).parent.parent


class PassThroughLexer(Lexer):
    """A lark lexer that passes through the tokens that `layout` produced."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, tokens: Iterable[Any]) -> Iterator[Any]:  # type: ignore[override]
        return iter(tokens)


def read_grammar() -> str:
    """Return prob.lark, which is inside the package in a wheel and next to it in a checkout."""
    wheel_path, checkout_path = (
        directory / "grammar" / "prob.lark"
        for directory in (PACKAGE_DIRECTORY, PACKAGE_DIRECTORY.parent)
    )
    return (wheel_path if wheel_path.exists() else checkout_path).read_text("utf-8")


@cache
def get_parser() -> Lark:
    """Return the LALR parser.

    Its tables are cached next to this module's bytecode, where only the owner has write access.
    """
    cache_path = Path(cache_from_source(__file__)).with_suffix(".tables")
    with suppress(OSError):  # a read-only install rebuilds the tables in each process
        cache_path.parent.mkdir(exist_ok=True)
    return Lark(
        read_grammar(),
        parser="lalr",
        lexer=PassThroughLexer,
        tree_class=Node.from_rule,
        maybe_placeholders=False,
        cache=str(cache_path),
    )


@cache
def _get_terminal_patterns() -> dict[str, str]:
    by_priority = sorted(get_parser().terminals, key=lambda terminal: -terminal.priority)
    return {terminal.name: terminal.pattern.to_regexp() for terminal in by_priority}


@cache
def get_token_pattern() -> re.Pattern[str]:
    """Return a regex that matches one token in a group named for its type. Keywords are NAME."""
    alternatives = "|".join(
        f"(?P<{kind}>{pattern})" for kind, pattern in _get_terminal_patterns().items()
    )
    word_boundary = "(?!(?<=[A-Za-z])[A-Za-z])"
    return re.compile(
        rf"(?:{alternatives})(?:{word_boundary}|(?<=\^[cC]))|(?P<STRAY>\\[A-Za-z]+|.)"
    )


@cache
def _get_keyword_pattern() -> re.Pattern[str]:
    patterns = _get_terminal_patterns().items()
    groups = (f"(?P<{kind}>{pattern})" for kind, pattern in patterns if "(?i:" in pattern)
    return re.compile("|".join(groups))


def get_keyword_type(word: str) -> str | None:
    """Return the token type of `word` as a keyword, or None if it cannot be one."""
    match = _get_keyword_pattern().fullmatch(word)
    return match and match.lastgroup
