"""Context-free tokenizer. `layout` then reclassifies tokens by their neighbours."""

import re
import unicodedata
from collections.abc import Iterator

from symprob.syntax.grammar import get_token_pattern
from symprob.syntax.names import GREEK_LETTERS
from symprob.syntax.source import Source
from symprob.syntax.tree import Node

_NAMED_COMMANDS = {"Pr", "log", "ln", "exp", "min", "max", "arg", "argmax"}
_LATEX_MARKUP = re.compile(r"\\[a-z]+ ?\{([^{}]*)\}|\\(\W|_)|\\([A-Za-z]+)|[{}]")
_BIG_SET = re.compile(
    r"\{([a-z]) ?= ?(?P<low>\d+)\}\^\{?(?P<high>(?<=\{)\w+|\w)\}? *(?P<stem>[^\W\d_]+)_\{?\1\}?$"
)
_DECIMAL = re.compile(r"\d+(\.\d+)?%?")
# An overline negates a capital or a single letter. Elsewhere it is a diacritic, as in Māori.
_OVERLINED = re.compile(r"(?:^[a-z]|[A-Z])([\u0304\u0305])(?![a-z])(?:_?[\d₀-₉][\u0304\u0305]?)*")


def scan_tokens(source: Source) -> list[Node]:
    tokens: list[Node] = []
    for match in get_token_pattern().finditer(source.normalized_text):
        kind = match.lastgroup
        if kind == "SPACE":
            continue
        assert kind is not None
        token = Node(kind, match[0], *match.span())
        if kind == "NAME":
            _append_name(token, tokens)
            continue
        if kind == "BIG_SET":
            tokens += _expand_big_set(token)
            continue
        if kind == "NUMBER" and tokens and tokens[-1].type == "FRAC" and len(token.text) == 2:
            if token.text.isdecimal():  # \frac12
                tokens.append(Node(kind, token.text[0], token.start, token.start + 1))
                token = Node(kind, token.text[1], token.start + 1, token.end)
        elif kind == "STRING":
            token.text = _unquote_string(source.get_text([token]))
        elif kind == "STRAY" and (name := _resolve_command(token.text[1:])):
            token.type, token.text = "NAME", name
        tokens.append(token)
    return tokens


def _expand_big_set(token: Node) -> list[Node]:
    """Return the tokens of (A_1 ∪ ... ∪ A_n) for ⋃_{i=1}^{n} A_i."""
    if (match := _BIG_SET.search(token.text)) is None:  # its index is not the member's
        return [Node("STRAY", token.text, token.start, token.end)]
    operator = ("OR", "∪") if token.text.startswith(("⋃", "\\bigcup")) else ("AND", "∩")
    first, last = (("NAME", f"{match['stem']}_{match[bound]}") for bound in ("low", "high"))
    parts = ("OPEN", "("), first, operator, ("RANGE", "..."), operator, last, ("CLOSE", ")")
    return [Node(kind, text, token.start, token.end) for kind, text in parts]


def _unquote_string(raw_text: str) -> str:
    if raw_text[0] == "\\":
        return _strip_latex(raw_text)[1:-1]
    return re.sub(r'\\(["\\])', r"\1", raw_text[1:-1])


def _strip_latex(latex: str) -> str:
    r"""Return the text that `latex` displays: \text{a}\_\text{b} -> a_b."""
    return _LATEX_MARKUP.sub(lambda m: m[1] or m[2] or _resolve_command(m[3] or "") or "", latex)


def _resolve_command(command: str) -> str | None:
    if command in _NAMED_COMMANDS:
        return command
    symbol = GREEK_LETTERS.get(command.lower())
    return symbol.upper() if symbol and command[0].isupper() else symbol


def _append_name(token: Node, tokens: list[Node]) -> None:
    if "\\" in token.text:
        words = _strip_latex(token.text).split()
        kinds = ("NUMBER" if _DECIMAL.fullmatch(word) else "NAME" for word in words)
        tokens += [Node(k, w, token.start, token.end) for k, w in zip(kinds, words, strict=True)]
    elif token.text[0] == "_" and tokens and tokens[-1].type == "NAME":  # \theta_1
        tokens[-1].text += token.text
        tokens[-1].end = token.end
    elif token.text.isascii():
        tokens.append(token)
    else:
        tokens += _split_overlined_name(token)


def _split_overlined_name(token: Node) -> Iterator[Node]:
    """Yield the name `token` with its overlines as complement tokens: ĀB̄ -> A'B'."""
    text, offset = unicodedata.normalize("NFD", token.text), 0
    segments = []
    for match in _OVERLINED.finditer(text):
        name = text[offset : match.end()].replace(match[1], "")
        segments += [("NAME", name), ("COMPLEMENT", "¯")]
        offset = match.end()
    for kind, segment in [*segments, ("NAME", text[offset:])]:
        if segment:
            yield Node(kind, unicodedata.normalize("NFC", segment), token.start, token.end)
