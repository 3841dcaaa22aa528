"""States of variables, as the label of a value or as the answer to an `argmax`."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from symprob.checking.reading.lexicon import Grammar, has_tag
from symprob.checking.reading.roles import DECLARATION, OPENING
from symprob.checking.reading.statements import Sentence
from symprob.checking.verbal_answers import clauses
from symprob.checking.verbal_answers.clauses import Clause, Rank, VerbalAnswer
from symprob.core.terms import FALSE, TRUE, Assignment, Variable
from symprob.syntax.names import BOOLEAN_STATES, normalize_name

NEUTRAL_PREFIX = Grammar(f"({DECLARATION} | {OPENING}) (PRONOUN COPULA)? DET?")
SUPERLATIVE_PREFIX = Grammar("(.* COMMA)? [^NOT THAN MORE]* MOST [^NOT THAN MORE OR]*")
SUPERLATIVE_SUFFIX = Grammar("WORD? [COPULA AUXILIARY] DET? [MOST MORE] .*")
NOUN_SUFFIX = Grammar("[WORD MOST]? (COMMA NOT .*)?")  # "the right box", "no, not yes"
NEGATED_NAME = re.compile(
    r"\s*(?P<prefix>[¬~!+-]|not |no |非|不|\\(?:bar|overline))?\s*\{?(?P<name>[^\Wᶜ]+)\}?"
    r"(?P<suffix>'|ᶜ|\^\{?c\}?|\u0304)?\s*"
)
STATE_BY_SYMBOL = {"真": TRUE, "假": FALSE, "+": TRUE, "-": FALSE}
TIE_SEPARATOR = re.compile(r";| or |或")
LIST_SEPARATOR = re.compile(r"[,∩∧]| and |和|且")


def parse_state(variable: Variable, label: str) -> str | None:
    """Return the state of `variable` that all of `label` denotes: `rain`, `Sky = rain`, `¬b`."""
    label = label.strip(" \"'“”") if label.count("'") != 1 else label.strip()
    name, equals, value = label.partition("=")
    if equals:
        return parse_state(variable, value) if _is_name(variable, name) else None
    key = _normalize_label(label)
    if not variable.is_event:
        matches = [state for state in variable.states if _normalize_label(state) == key]
        return label if label in matches else matches[0] if matches else None
    match = NEGATED_NAME.fullmatch(unicodedata.normalize("NFD", label))
    if match and _is_name(variable, match["name"]):
        return FALSE if match["prefix"] not in (None, "+") or match["suffix"] else TRUE
    return BOOLEAN_STATES.get(key) or STATE_BY_SYMBOL.get(key)


def parse_assignment(text: str, variables: Sequence[Variable]) -> Assignment | None:
    """Return a state for each of `variables`, or None unless all of `text` lists them."""
    text = re.sub(r"_\{(\w+)\}", r"\1", text).strip()
    text = text[1:-1] if text[:1] in "(<⟨[" and text[-1:] in ")>⟩]" else text
    labels = LIST_SEPARATOR.split(text) if len(variables) > 1 else [text]
    if len(labels) != len(variables):  # concatenated, as in ĀB
        names = "|".join(re.escape(v.name) for v in sorted(variables, key=lambda v: -len(v.name)))
        label_pattern = rf"(?:¬|\\(?:bar|overline) ?\{{?)?\s*(?:{names})\}}?(?:\u0304|\s*=\s*\S+)?"
        decomposed = unicodedata.normalize("NFD", text)
        unmatched_text = re.sub(label_pattern, "", decomposed).strip()
        labels = [] if unmatched_text else re.findall(label_pattern, decomposed)
    if len(labels) != len(variables):
        return None
    assignment = {v: parse_state(v, label) for v, label in zip(variables, labels, strict=True)}
    if not all(assignment.values()):  # named, in another order
        named_labels = [label for label in labels if label.strip().casefold() not in BOOLEAN_STATES]
        assignment = {
            v: next(filter(None, (parse_state(v, label) for label in named_labels)), None)
            for v in variables
        }
    if not all(assignment.values()):
        return None
    return {variable: state for variable, state in assignment.items() if state}


def read_maximizers(
    sentences: Sequence[Sentence], variables: Sequence[Variable]
) -> Iterator[VerbalAnswer]:
    """Yield the assignments of `variables` that each clause calls the best; several in a tie."""
    for sentence in sentences:
        for clause in clauses.split_clauses(_join_ties(sentence), keep_asides=True):
            if has_tag(clause[:1], "CAUSE", "CONTRAST"):  # the main clause follows a comma
                clause = list(dropwhile(lambda word: word.tag != "COMMA", clause))[1:]
            if not clauses.is_hypothetical(clause):
                yield from _read_clause(clause, variables)


def _join_ties(sentence: Sentence) -> Sentence:
    """Return `sentence` retagged so that `Most probable, in a tie: a; b` is one clause."""
    if not re.search(r"(?i)\btie|并列", sentence.content.text):
        return sentence
    words = [w._replace(tag="WORD") if w.text in (";", ",") else w for w in sentence.words]
    return Sentence(sentence.content, words)


def _read_clause(clause: Clause, variables: Sequence[Variable]) -> Iterator[VerbalAnswer]:
    for start in range(len(clause)):
        prefix = clause[:start]
        is_superlative = SUPERLATIVE_PREFIX.accepts_words(prefix)
        if not is_superlative and not NEUTRAL_PREFIX.accepts_words(prefix):
            continue
        for end in range(len(clause), start, -1):
            is_compared = SUPERLATIVE_SUFFIX.accepts_words(clause[end:])
            if not is_compared and not NOUN_SUFFIX.accepts_words(clause[end:]):
                continue
            if end < len(clause) and not (prefix or is_compared):
                continue  # "No idea"
            options = TIE_SEPARATOR.split(clauses.join_words(clause[start:end]))
            assignments = [parse_assignment(option, variables) for option in options]
            if all(assignments):
                rank = Rank.STATED if prefix or is_compared else Rank.INCIDENTAL
                yield VerbalAnswer(assignments, clause[0].start, clauses.rank_clause(clause, rank))
                return


def _normalize_label(label: str) -> str:
    return normalize_name("".join(label.split()).casefold())


def _is_name(variable: Variable, text: str) -> bool:
    name = re.sub(r"[\s{}]|\\hat", "", unicodedata.normalize("NFC", text))
    return normalize_name(name).casefold() == variable.name.casefold()
