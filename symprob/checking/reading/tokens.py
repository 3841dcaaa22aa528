"""Tokenizes one line into mathematics, words, relations and punctuation."""

import re
from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple, cast

from symprob.checking.reading.lexicon import CJK, TAG_BY_WORD
from symprob.formats.workings.document import PICTURE
from symprob.syntax.names import normalize_name

type TokenKind = Literal[
    "number",
    "symbol",  # a name, or a bracketed expression
    "operator",
    "open",  # `tokenize_line` merges "open" to "close" into one "symbol" or "aside"
    "close",
    "word",
    "aside",  # prose in brackets
    "relation",  # a key of `RELATION_BY_LEXEME`
    "stop",  # punctuation that ends a clause
    "gap",  # a tab, or several spaces
]
MATH_KINDS = ("number", "symbol", "operator")


class Token(NamedTuple):
    kind: TokenKind
    text: str
    start: int  # in the line
    end: int


LEXEMES_BY_RELATION = {
    "=": ["==", ":=", "=", "≡"],
    "≈": [*"≈≃≅≒≐", "~=", "=~", "~"],
    "∝": ["∝"],
    "≤": ["<=", "≤", "⩽"],
    "≥": [">=", "≥", "⩾"],
    "≠": ["≠"],
    "<": ["<"],
    ">": [">"],
    "or": ["or", "或者", "或"],
}
RELATION_BY_LEXEME = {
    lexeme: relation for relation, lexemes in LEXEMES_BY_RELATION.items() for lexeme in lexemes
}
LETTER = rf"[^\W\d_{CJK}²³¹⁰-⁹Σᶜ]"
TOKEN = re.compile(
    rf"""(?P<space>\s+)
    | (?P<stop>//|=+>|<=>|[;:。、⇒⟹⇔∴∵—?#]|,(?!\d)|(?<!\d),|\.(?![.\d])
        |(?<![\d)])(?<!\b[a-z])!(?!\w))
    | (?P<relation>[=:~<>]=|=~|[=≡≈≃≅≒≐∝≤⩽≥⩾≠<>]|~(?=[ ]?\.?\d))
    | (?P<open>[(\[{{⟨])
    | (?P<close>[)\]}}⟩])
    | (?P<number>(?:\d+(?:[.,]\d+)*|\.\d+)(?:[eE][-+]?\d+)?%?)
    | (?P<operator>[-+±×·*/÷^]|if\b(?>\\\w+|(?![A-Za-z]{{3}}).){{1,99}}\belse\b)
    | (?P<word>[a-z]\.[a-z]\.?|Q\.E\.D\.?|\.\.+|[…✓✔✗∈“”"{PICTURE}]|[{CJK}]+|d-[a-z]{{3,}}
        |\\(?!frac|binom|sqrt|bar|overline|max|hat)[A-Za-z]+)
    | (?P<name>{LETTER}{{2,}}(?:['-]{LETTER}{{2,}}|'[stdm]\b|_\w+)+|I'\w+|{LETTER}+\d*)
    | (?P<symbol>\\[A-Za-z]+|_\w+|⊥̸|.)""",
    re.VERBOSE,
)
FUNCTION = re.compile(
    "[Pp]r(?:ob)?|Var|var|SD|sd|Cov|sqrt|exp|log|ln|abs|min|max|pi|count|entropy|information|prior"
    "|posterior|alpha|Beta|choose"
)
CONSTANTS = ("pi", "alpha", "log")  # mathematics even without a bracket after them
ARITHMETIC = re.compile(r"\d ?[-+*/×]")
NEXT_WORD = re.compile(r"(?: [A-Za-z]{2,}\b(?![(\[])|'[a-z])")
VECTOR_TAIL = re.compile(r"[^<>=,]*,[^<>=]*>\s*(?:$|[=≈])")
NEXT_NUMBER = re.compile(r" \d")
NEXT_BRACKET = re.compile(r"\d*(?:[(\[_]|(?<=[Pp]r|ob) \()")


def tokenize_line(text: str, number_names: Collection[str]) -> list[Token]:
    """Return the top-level tokens of `text`. A bracket is one symbol, or an aside if it has words.

    A name of several letters is a word unless it is in `number_names`.
    """
    tokens: list[Token] = []
    call_stack: list[bool] = []  # for each open bracket, whether a function's name precedes it
    bracket_start, has_words, previous = 0, False, Token("stop", "", 0, 0)
    for token in _scan_line(text, number_names):
        if token.kind == "open":
            if not call_stack:  # the bracket of mode(θ) or odds(D) belongs to its word
                is_attached = previous.kind == "word" and previous.end == token.start
                bracket_start, has_words = token.start, is_attached and previous.text.isascii()
            call_stack.append(previous.kind == "symbol" and previous.text != r"\frac")
        elif not call_stack:
            tokens.append(token._replace(kind="symbol") if token.kind == "close" else token)
        elif token.kind == "close":
            call_stack.pop()
            if not call_stack:
                kind: TokenKind = "aside" if has_words else "symbol"
                bracket_text = text[bracket_start : token.end]
                tokens.append(Token(kind, bracket_text, bracket_start, token.end))
        elif not any(call_stack):
            has_words = has_words or token.kind in ("word", "relation")
        previous = token
    if call_stack:
        is_parenthetical = has_words and not ARITHMETIC.search(text, bracket_start)
        kind = "aside" if is_parenthetical else "symbol"
        tokens.append(Token(kind, text[bracket_start:], bracket_start, len(text)))
    return tokens


def _scan_line(text: str, number_names: Collection[str]) -> Iterator[Token]:
    is_after_operand = is_in_vector = False
    for match in TOKEN.finditer(text):
        assert match.lastgroup
        kind, lexeme = match.lastgroup, match[0]
        if kind == "space":
            if "\t" in lexeme or "  " in lexeme:
                yield Token("gap", lexeme, *match.span())
            continue
        if kind == "name":
            kind = "symbol" if _is_math_name(lexeme, text, match.end(), number_names) else "word"
        elif lexeme == "<" and _is_vector_start(text, match.end(), is_after_operand):
            kind, is_in_vector = "open", True
        elif lexeme == ">" and is_in_vector:
            kind, is_in_vector = "close", False
        is_after_operand = kind in ("number", "symbol", "close") and lexeme not in ("α", "alpha")
        yield Token(cast("TokenKind", kind), lexeme, *match.span())


def _is_vector_start(text: str, offset: int, is_after_operand: bool) -> bool:
    """Return whether the < before `offset` in `text` is a bracket, as in `α P(B) <0.2, 0.8>`."""
    if VECTOR_TAIL.match(text, offset):
        return True
    is_after_operator = text[max(0, offset - 4) : offset - 1].rstrip()[-1:] in ("*", "×", "·")
    return not is_after_operand and (is_after_operator or text.find(">", offset) >= 0)


def _is_math_name(name: str, text: str, end: int, number_names: Collection[str]) -> bool:
    if name in ("a", "A", "I") and (NEXT_WORD.match(text, end) or NEXT_NUMBER.match(text, end)):
        return False
    base_name = name.rstrip("_0123456789₀₁₂₃₄₅₆₇₈₉")
    if len(base_name) == 1 or normalize_name(name) in number_names:
        return True
    function, subscript, _ = base_name.partition("_")  # max_a
    is_called = bool(subscript) or NEXT_BRACKET.match(text, end) is not None
    if FUNCTION.fullmatch(function):
        return is_called or (base_name in CONSTANTS and not NEXT_WORD.match(text, end))
    if name in TAG_BY_WORD or name in ("up", "us", "am"):
        return False
    if name[0] == "d" and normalize_name(name[1:]) in number_names:  # dθ
        return True
    factors = base_name.removesuffix("P") if is_called else base_name
    return all(factor in number_names or factor == "α" for factor in factors)
