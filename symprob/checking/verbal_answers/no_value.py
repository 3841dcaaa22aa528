"""The answers "undetermined" and "undefined", and bounds in words."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from symprob.checking.reading.lexicon import Grammar, has_tag
from symprob.checking.reading.statements import Sentence
from symprob.checking.verbal_answers.clauses import Clause, VerbalAnswer, rank_clause, split_clauses
from symprob.syntax.numerals import parse_numeral

CANNOT = "(MODAL NOT | NOT MODAL | IMPOSSIBLE | NO WORD AUXILIARY)"
OBJECT = "([MATH NAME PRONOUN OF IF COMMA] .* | DET [ANSWER PROBABILITY] .*)"
UNDETERMINED = Grammar(
    f"""[^IF]* (
        {CANNOT} [AUXILIARY COPULA]* (OF [^DETERMINE]*)? DETERMINE {OBJECT}?
        | {CANNOT} AUXILIARY? GET {OBJECT}
        | COPULA NOT DETERMINE {OBJECT}?
        | INFORMATION AUXILIARY NOT DETERMINE {OBJECT}?
        | (NOT [GET GIVEN WORD]? ENOUGH | INSUFFICIENT) (WORD? INFORMATION .*)?
        | (COPULA | COLON) UNDETERMINED .*
    ) | [RESULT MATH]* UNDETERMINED"""
)
UNDEFINED = Grammar(
    """([^IF NOT]* [COPULA COLON MATH RESULT COMMA])? UNDEFINED [OF COMMA]? [^OR]*
    | [^IF]* NOT DEFINED"""
)
BOUND = r"(\d{0,20}\.?\d{1,20}%?|\d{1,20}/[1-9]\d{0,20})"
INTERVAL = re.compile(
    rf"(?i)(?:between|from) {BOUND} (?:and|to) {BOUND}(?![\d/])|(?:∈|\bin|^) ?\[{BOUND}, ?{BOUND}\]"
    rf"|[在于] ?{BOUND} ?[与和到] ?{BOUND} ?之间"
)


def read_no_value(sentences: Sequence[Sentence]) -> Iterator[VerbalAnswer]:
    """Yield "undetermined", "undefined" or a pair of bounds wherever `sentences` state one."""
    for sentence in sentences:
        for clause in split_clauses(sentence):
            if value := classify_no_value(clause):
                yield VerbalAnswer(value, clause[0].start, rank_clause(clause))
        if interval := INTERVAL.search(sentence.content.text):
            bounds = sorted(_parse_bound(bound) for bound in interval.groups() if bound)
            yield VerbalAnswer(tuple(bounds), sentence.start, rank_clause(sentence.words))


def classify_no_value(clause: Clause) -> str | None:
    if any(word.text in ("I", "我") and word.tag == "PERSON" for word in clause):
        return None  # "I cannot tell" is about the student, not the problem
    if UNDEFINED.accepts_words(clause):
        return "undefined"
    is_undetermined = UNDETERMINED.accepts_words(clause) and not has_tag(clause[:1], "CONTRAST")
    return "undetermined" if is_undetermined else None


def _parse_bound(text: str) -> Fraction:
    return Fraction(text) if "/" in text else parse_numeral(text).value
