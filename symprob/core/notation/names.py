"""Boxes for user-defined names and states, quoted where necessary so that they reparse."""

import json
import re
import unicodedata
from functools import lru_cache

from symprob.core.notation import boxes
from symprob.core.notation.boxes import Box, BreakPoint, LayoutBox, TextBox
from symprob.core.notation.style import Style

KEYWORDS = frozenset({
    "and", "or", "not", "given", "in", "if", "else", "by", "from", "over", "order", "implies",
    "true", "false", "are", "ω",
})  # fmt: skip
GREEK_LETTER_NAMES = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
        re.findall(
            r"\w+",
            """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho
            sigma tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi
            Psi Omega""",
        ),
        strict=True,
    )
)
# The parser converts these names to Greek letters.
GREEK_ALIASES = frozenset({*GREEK_LETTER_NAMES.values(), "epsilon", "omicron", "phi"})
MAX_UNBROKEN_LENGTH = 40  # a longer quoted string may wrap at its spaces
NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
INDEXED_NAME = re.compile(r"([^\W_]+)\[([a-z])(?:([-+])([0-9]+))?\]")  # X[t+1], in a recursion
NUMBERED_NAME = re.compile(r"(.*[^\W\d_])([0-9]+(?:_[0-9]+)*)")


def escape_unprintable(text: str) -> str:
    """Return `text` with terminal control characters and those invalid in XML escaped."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else ascii(c)[1:-1] for c in text)


@lru_cache(maxsize=4096)
def compose_name(text: str) -> Box:
    """Return the box for the name `text`. Trailing digits become a subscript: Y1 -> Y₁."""
    if indexed_match := INDEXED_NAME.fullmatch(text):
        stem, index_name, operator, digits = indexed_match.groups()
        offset: Box = ()
        if operator:
            offset = (boxes.create_sign(operator.replace("-", "−")), TextBox("digits", digits))
        subscript = (TextBox("name", index_name), offset)
        return LayoutBox("subscript", (TextBox("name", stem), subscript), TextBox("name", text))
    if is_state_count(text):
        inner, bar = compose_name(text[1:-1]), boxes.create_sign("|")
        return LayoutBox("abs", (inner,), (bar, inner, bar))
    if not _is_valid_unquoted(text):
        return _compose_quoted(TextBox("name", escape_unprintable(text)))
    if numbered_match := NUMBERED_NAME.fullmatch(text):
        stem, digits = numbered_match.groups()
        parts = (TextBox("name", stem), TextBox("digits", digits.replace("_", ",")))
        return LayoutBox("subscript", parts, TextBox("name", text))
    return TextBox("name", text)


def compose_state(text: str, style: Style) -> Box:
    if NUMERAL.fullmatch(text) and len(text) < 30:
        return TextBox("digits", text.replace("-", "−"))
    text_box = TextBox("name" if len(text) == 1 else "words", escape_unprintable(text))
    if _is_valid_unquoted(text) and text not in style.names:
        return text_box
    return _compose_quoted(text_box)


def choose_index_name(text: str, style: Style, used_names: frozenset[str]) -> str:
    """Return the Σ index for the variable `text`: its lowercase form, unless that is ambiguous."""
    lowercase_name = text.lower()
    is_used = (
        lowercase_name in style.names
        or lowercase_name in style.states
        or lowercase_name in used_names
    )
    if is_used or not _is_valid_unquoted(lowercase_name.partition("[")[0]):
        return text
    return lowercase_name


def is_state_count(name: str) -> bool:
    """Return whether `name` is |A|, the number of states of a variable."""
    return len(name) > 2 and name[0] == name[-1] == "|"


def is_single_letter(text: str) -> bool:
    """Return whether `text` is one letter with optional digits, so that it can be juxtaposed."""
    stem = text.rstrip("0123456789")
    return len(stem) == 1 and ((stem.isascii() and stem.isalpha()) or stem in GREEK_LETTER_NAMES)


def _is_valid_unquoted(text: str) -> bool:
    return (
        text.isidentifier()
        and text.lower() not in KEYWORDS
        and text.rstrip("0123456789") not in GREEK_ALIASES
        and not re.search(r"^_|_$|[^\W\d]_[0-9]|[Σᶜ·]", text)
        and unicodedata.is_normalized("NFKC", text)
        and "\u0304" not in unicodedata.normalize("NFD", text)  # a bar would negate it
    )


def _compose_quoted(text_box: TextBox) -> Box:
    """Return `text_box` in quotes. Typeset output omits them for plain words, using the font."""
    with_quotes = (TextBox("words", "“"), text_box, TextBox("words", "”"))
    text = json.dumps(text_box.text, ensure_ascii=False)
    words = text.split(" ") if len(text) > MAX_UNBROKEN_LENGTH else [text]
    linear = boxes.join_boxes(
        BreakPoint(TextBox("words", " ")), (TextBox("words", word) for word in words)
    )
    is_plain_text = re.fullmatch(r"\w[\w ]*", text_box.text)
    return boxes.create_alternative(text_box if is_plain_text else with_quotes, linear)
