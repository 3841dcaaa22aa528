"""Rewrites informal notation for numbers and operators in the problem language."""

import re
import unicodedata
from collections.abc import Collection
from decimal import Context, Decimal
from fractions import Fraction

from symprob.checking import rounding
from symprob.checking.reading.number_words import rewrite_number_words
from symprob.formats.workings.document import THIN_SPACE
from symprob.formats.workings.mapped_text import MappedText, Replacement
from symprob.syntax.numerals import parse_numeral
from symprob.syntax.source import NORMALIZATION_TABLE

FORMAT_CHARACTERS = [chr(n) for n in range(0x2000, 0x2070) if unicodedata.category(chr(n)) == "Cf"]
# Each character maps to one character. 、, 。 and — are excluded, since they delimit clauses.
TRANSLATION_TABLE = {
    code: text
    for code, text in NORMALIZATION_TABLE.items()
    if chr(code) not in "、。—" and len(text) == 1
}
TRANSLATION_TABLE |= str.maketrans(
    dict.fromkeys(("\xa0", "\u202f", "\u3000", "\ufeff", *FORMAT_CHARACTERS), THIN_SPACE)
    | {"∗": "*", "⋅": "·", "∙": "·", "∣": "|", "∼": "~", "‘": "'", "⋯": "…", "ℙ": "P"}
)
FLOAT_DIGITS = 10  # significant digits of a double that are accurate even after 1 - 0.9999
MAX_TYPED_DIGITS = 14  # a longer decimal is a pasted double
SPACE = f"[ {THIN_SPACE}]"
ELLIPSIS = r"(?:\.{3}|…)(?![ …]?\d|…)"
NUMERIC_LITERAL = r"\d{0,20}\.?\d{1,20} ?%?|\d{1,20}/[1-9]\d{0,20}"
CLAUSE_END = r"(?=\s*(?:$|[,;。]|\.(?!\d)))"


def normalize_characters(line: MappedText) -> MappedText:
    return MappedText(line.text.translate(TRANSLATION_TABLE), line.offsets)


def normalize_notation(
    line: MappedText, labels: Collection[str], is_x_variable: bool
) -> MappedText:
    """Return `line` in the problem language. `labels` are its names and states, in lower case."""
    line = rewrite_number_words(line, labels)
    for pattern, replacement in REWRITES:
        line = line.substitute(pattern, replacement)
    return line if is_x_variable else line.substitute(LETTER_X, r"\1×")


def _round_float(match: re.Match[str]) -> str:
    """Round the float in `match` to `FLOAT_DIGITS` digits: 0.30000000000000004 -> 0.3."""
    number = Decimal(match[0])
    if len(number.as_tuple().digits) <= MAX_TYPED_DIGITS:
        return match[0]
    return f"{number.normalize(Context(prec=FLOAT_DIGITS)):f}"


def _rewrite_restatement(match: re.Match[str]) -> str:
    """Rewrite `1/4 (0.25)` as an equation. `0.9 (0.005)` remains a product."""
    first, second = match["first"], match["second"]
    if "/" in second:
        first, second = second, first
    if "/" in second or first == second:
        return match[0]
    value = Fraction(first) if "/" in first else parse_numeral(first).value
    is_percentage = match["second"].endswith("%")
    is_restated = rounding.is_rounding_of(parse_numeral(second), value) or is_percentage
    return f"{match['first']} = {match['second']}" if is_restated else match[0]


_REWRITES: list[tuple[str, Replacement]] = [
    (r"[\U0001F300-\U0001FAFF✅❌□∎]|\*\*(?=\s*$)|^\s*\*\*", ""),
    (r"\b(?:\d\d?([/.-])\d\d?\1(?:20\d\d)|20[1-9]\d([/.-])\d\d?\2\d\d?)\b", "date"),
    # Numbers
    (rf"(?<![\w.,^])\d{{1,3}}(?:{SPACE}\d{{3}})+(?![\d/])", lambda m: "".join(m[0].split())),
    # The range of an index, as in k = 0, 1, …, gives it no value.
    (r"(?<![a-zA-Z])[a-z] ?= ?(?:[\w+ ]{1,9}[,，] ?){1,4}\{?(?:…|\.{3})\}?(?:[,，] ?\w+)?", ""),
    (r"(?<![\w.])\d{1,20}\.\d{12,30}(?![\d.eE])", _round_float),
    (r"(?<=\d) (?=[eE][-+]\d)", ""),
    (r"(?<=\d)\.(?=[*/)]| [*/] \d)", ""),
    (rf"(?<=\d){SPACE}+(?=%)", ""),
    (rf"(\.\d*(\d)\2){ELLIPSIS}", r"\1\2"),
    (rf"(?<=\d){ELLIPSIS}", ""),
    (r"(\d\.\d*)\\(?:overline|bar|dot) ?\{(\d{1,6})\}", r"\1\2\2\2\2"),
    (r"(\.\d*)(\d) (?:recurring|repeating)", r"\1\2\2\2\2"),
    (r"(?<=\d) 1/3%", ".333%"),
    (r"(?<=\d) 2/3%", ".667%"),
    (r"(?<=\d) ?± ?0?\.00+\d\b", ""),  # a tolerance
    (
        rf"(?<![\w.)/*×·^+-])(?<![-/*×·^+] )(?P<first>{NUMERIC_LITERAL})"
        rf" \((?P<second>{NUMERIC_LITERAL})\){CLAUSE_END}",
        _rewrite_restatement,
    ),
    # Operators and relations
    (r"= ?\\?\{(?: ?\(\w+(?:, ?\w+)+\),?)+ ?\\?\}", ""),  # a set of outcomes, before its count
    (r"~ ?([|,∩∪∧∨]) ?~", r"\1"),  # LaTeX spacing, since no negation precedes a connective
    (r" -{2,3} (?=[A-Za-z]{2,}\b(?!\())", " — "),
    (r"(?i)\b(?:negative|minus) (?=\d*\.?\d+\s*(?:$|[.,]\B))", "-"),
    (r"(?<=[\d%)]) times (?=\d|P\()", " × "),
    (r"(?<=%) of (?=\d)", " × "),
    (r"(?<=\))\.(?=(?:Pr?)?\()", "·"),  # P(A).P(B)
    (r"(?<=[\d)]) [/÷] (\d+/\d+)(?![\d.^])", r"/(\1)"),  # 1/3 / 1/2
    (r"\\not\s*=|=/=|!=", "≠"),
    (r"⊥(?:\s*⊥)+|⫫|⟂|_\|\|?_", "⊥"),
    (r"\\not\s*⊥|⊥\u0338", "⊥̸"),
    (r"\bsum_", "∑_"),
    (rf"\{{{THIN_SPACE}\}}", "_"),  # an underlined space
    (r"d-(?=分离)", ""),
    (r"(?<=[∑Σ]_\{)(\w+)'(\}.*)", lambda m: m[1] + m[2].replace(f"{m[1]}'", m[1])),
    (r"<-+(?![\d.])", "←"),
    (r"(?<![\d)])\s?-+>|(?<=[\d)] )-+>", "→"),
    (r"(?<=[)\d]) ?= ?\d[\d.,/*×·%]*+(?: : \d[\d.,/*×·%]*+|:\d[\d.,/*×·%]*+)+", ""),  # odds
    (r"(?<=_\{)([\w, ]+?) ?∈ ?\{+(?i:t\w*, ?f\w*|\+?\w, ?[-¬~] ?\w)\}+?(?=\}(?!\}))", r"\1"),
    (r"(?<![\w.])\d[\d.]*:\d[\d.]*", "odds"),
    (r"θ ?\|[^=~]{1,40}~(?= ?Beta)", ""),
    (
        rf"(?<=[\d)]){SPACE}*(?:\.{{4,}}|-{{3,}}>?(?= ?\(?\w\)?$))",
        "\t",
    ),  # a leader before the number of an equation
]
REWRITES = [(re.compile(pattern), replacement) for pattern, replacement in _REWRITES]
# The letter x as the multiplication operator; never the start of a name such as X1.
LETTER_X = re.compile(r"(?<=[\d)%])(?:( +)[xX](?= +(?:\.?\d|P?\())|[xX](?=\d*\.\d|P?\(|\d+/))")
UNKNOWN_X = re.compile(r"\bx ?[=^²]|= ?x\b(?! ?\d)|_\{?x\b")
