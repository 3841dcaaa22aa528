"""Scores the words of a name against the names, states and descriptions of a problem."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from symprob.checking.reading.lexicon import CJK, TAG_BY_WORD
from symprob.core.terms import Event, Is, Variable, VariableRef, get_complement, get_outcomes

WORD = re.compile(rf"n't|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|-?\d+|[{CJK}]|^[-+]$")
IGNORED_TAGS = ("DET", "PRONOUN", "PERSON", "COPULA", "GET", "AUXILIARY", "OF", "FILLER")
NEGATIONS = frozenset({"no", "not", "non", "n't", "without", *"不未无非没沒無"})
SIGN_WORDS = {"+": "positive", "-": "negative"}
TRUTH_SUFFIX = re.compile(r"(?i)\s*=\s*(?:(?P<true>1|t|true|yes)|0|f|false|no)$")
STEM_LENGTH = 4
FULL_MATCH = 1.0  # every word of one phrase is in the other
INITIAL_MATCH = 0.3


class StemmedPhrase(Struct, frozen=True):
    stems: frozenset[str]
    is_negated: bool
    initials: str


def parse_phrase(text: str) -> StemmedPhrase:
    words = [SIGN_WORDS.get(word, word.lower()) for word in WORD.findall(text.replace("'s", ""))]
    keywords = [w for w in words if w not in NEGATIONS and TAG_BY_WORD.get(w) not in IGNORED_TAGS]
    is_negated = bool(keywords) and sum(word in NEGATIONS for word in words) % 2 == 1
    stems = [word[:STEM_LENGTH] for word in keywords or words]
    return StemmedPhrase(frozenset(stems), is_negated, "".join(stem[0] for stem in stems))


class SimilarityScorer:
    """Scores the events of one problem against a name, from 0 to `FULL_MATCH`."""

    def __init__(self, variables: Iterable[Variable]) -> None:
        self.phrases: dict[Event, list[StemmedPhrase]] = {}
        self.states: list[Is] = []
        for variable in variables:
            event = Is(variable) if variable.is_event else VariableRef(variable)
            self.phrases[event] = [*map(parse_phrase, (variable.name, variable.description))]
            self.states += () if variable.is_event else get_outcomes(variable)
        for state in self.states:
            self.phrases[state] = [parse_phrase(state.state)]
        # A word such as "patient", which describes several events, does not distinguish them.
        descriptions = (phrases[1].stems for phrases in self.phrases.values() if phrases[1:])
        counts = Counter(stem for stems in descriptions for stem in stems)
        self.common_stems = {stem for stem, count in counts.items() if count > 1}

    def score_events(self, name: str, legend: Sequence[str]) -> dict[Event, float]:
        """Return the score of each event that is similar to `name` or to a text in `legend`."""
        scores: dict[Event, float] = {}
        for text in (name, *legend):
            for event, score in self._score_text(text):
                scores[event] = max(score, scores.get(event, 0))
        return scores

    def _score_text(self, text: str) -> Iterable[tuple[Event, float]]:
        subject, _, value = text.partition("=")
        if value:  # Dept = Books
            for state in self.states:
                if state.state.casefold() == value.strip().casefold():
                    score = self._score_event(parse_phrase(subject), VariableRef(state.variable))[0]
                    is_unique = sum(other.state == state.state for other in self.states) == 1
                    yield state, FULL_MATCH if is_unique else max(score, INITIAL_MATCH)
        suffix = TRUTH_SUFFIX.search(text)
        phrase = parse_phrase(text[: suffix.start()] if suffix else text)
        for event in self.phrases:
            score, is_complement = self._score_event(phrase, event)
            is_complement ^= suffix is not None and not suffix["true"]
            if value and not suffix:  # `Test = bad` identifies the variable but not its state
                score = min(score, INITIAL_MATCH) * isinstance(event, Is)
            if score and not (isinstance(event, VariableRef) and (suffix or is_complement)):
                yield get_complement(event) if is_complement else event, score

    def _score_event(self, phrase: StemmedPhrase, event: Event) -> tuple[float, bool]:
        """Return the best score of `phrase` for `event`, and whether it denotes the complement."""
        return max(
            (self._compare_phrases(phrase, other), phrase.is_negated != other.is_negated)
            for other in self.phrases[event]
        )

    def _compare_phrases(self, first: StemmedPhrase, second: StemmedPhrase) -> float:
        if first.stems == second.stems:
            return FULL_MATCH * bool(first.stems)
        first_stems, second_stems = (phrase.stems - self.common_stems for phrase in (first, second))
        shared_stems = [a for a in first_stems if any(_is_same_stem(a, b) for b in second_stems)]
        is_subset = len(shared_stems) == len(first_stems) > 0
        if is_subset and not all(stem.isdecimal() for stem in shared_stems):
            return FULL_MATCH
        if shared_stems:
            return len(shared_stems) / (len(first_stems | second_stems) + 1)
        # S for spam, TU for a trial user; or the teacher's S, and the student's "spam".
        first_text, second_text = ("".join(sorted(phrase.stems)) for phrase in (first, second))
        first_initials = (first.initials, *(stem[0] for stem in first_stems))
        second_initials = (second.initials, *(stem[0] for stem in second_stems))
        is_abbreviation = first_text in second_initials or second_text in first_initials
        return INITIAL_MATCH * bool(is_abbreviation and first_text and second_text)


def _is_same_stem(first: str, second: str) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) < STEM_LENGTH - 1:
        return first == second and not (first.isascii() and first.isalpha())
    return longer.startswith(shorter)
