"""Splits sentences into clauses, and ranks the answers that they contain."""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from msgspec import Struct

from symprob.checking.reading.lexicon import CJK, Grammar, Word, has_tag
from symprob.checking.reading.roles import DECLARATION
from symprob.checking.reading.sentences import CLAUSE_TAGS, MAX_LABEL_LENGTH
from symprob.checking.reading.statements import Sentence

DECLARED_CLAUSE = Grammar(f"{DECLARATION} .*")
SPACE_IN_CHINESE = re.compile(f"(?<=[{CJK}]) (?=[{CJK}])")

type Clause = Sequence[Word]


class Rank(IntEnum):
    INCIDENTAL = 0  # has the form of an answer, but may be an intermediate step
    STATED = 1
    DECLARED = 2  # after `Answer:`


class VerbalAnswer(Struct, frozen=True):
    value: object
    start: int
    rank: Rank = Rank.STATED
    is_specific: bool = False  # it names exactly the variables of the question


def split_clauses(sentence: Sentence, keep_asides: bool = False) -> Iterator[Clause]:
    """Yield the clauses of `sentence`, split at "so", "but", "because" and ";", minus fillers."""
    clause: list[Word] = []
    for word in (*sentence.words, Word("STOP", "", 0)):
        if word.tag in (*CLAUSE_TAGS, "STOP"):
            if 0 < len(clause) <= MAX_LABEL_LENGTH:
                yield clause[:-1] if clause[-1].tag == "COMMA" else clause
            clause = []
        is_dropped = word.tag in ("FILLER", "STOP") or (word.tag == "ASIDE" and not keep_asides)
        if not is_dropped and not (word.tag == "COMMA" and _has_only_conjunctions(clause)):
            clause.append(word)


def _has_only_conjunctions(clause: Clause) -> bool:
    return all(word.tag in CLAUSE_TAGS for word in clause)


def is_hypothetical(clause: Clause) -> bool:
    """Return whether `clause` has a condition: "if …", or "when" with an equation."""
    return has_tag(clause, "IF", "TASK") or (
        has_tag(clause, "WHEN") and has_tag(clause, "RELATION")
    )


def rank_clause(clause: Clause, default: Rank = Rank.STATED) -> Rank:
    return Rank.DECLARED if DECLARED_CLAUSE.accepts_words(clause) else default


def join_words(words: Clause) -> str:
    return SPACE_IN_CHINESE.sub("", " ".join(word.text for word in words))
