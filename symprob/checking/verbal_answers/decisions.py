"""Yes or no: the answer to a claim, such as that two events are independent."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from symprob.checking.reading.lexicon import Grammar, has_tag
from symprob.checking.reading.roles import DECLARATION, OPENING
from symprob.checking.reading.statements import Sentence
from symprob.checking.verbal_answers import clauses
from symprob.checking.verbal_answers.clauses import Clause, VerbalAnswer
from symprob.checking.verbal_answers.no_value import classify_no_value
from symprob.core import terms
from symprob.core.problems import DSeparation
from symprob.core.terms import And, Exclusive, Independent, Number, Prob, Relation, Term

type Decision = bool | str  # or "undetermined"

VERB = "(?P<verb> [MODAL AUXILIARY COPULA NOT NECESSARILY]*)"
# The subject may contain a negation only as in "is not equal to", or before a comma.
SUBJECT = "(?P<subject> (.* COMMA)? ([^NOT] | NOT [COPULA MATH DET] (?! PRONOUN))*?)"
PREDICATION = Grammar(
    f"""{SUBJECT} {VERB} DET? (?P<predicate> [INDEPENDENT DEPENDENT SEPARATE EXCLUSIVE])
    (?P<tail> ([^COLON COPULA OR] [^OR]*)?)"""
)
YES_NO_ANSWER = Grammar(
    f"""({DECLARATION} | {OPENING} | (?P<label> [^WORD]* [COLON RELATION]))
    (?P<answer> YES [^OR]* | [NO TRUE FALSE] ([COMMA COLON PRONOUN] [^OR]*)? | NOT? [COPULA YES]
        | NOT | FINAL)"""
)
EVALUATION = Grammar(
    f"""(.* COMMA)? {OPENING}
    (?P<claim> PRONOUN | DET? CLAIM | INDEPENDENT | [MATH NAME RELATION COMMA GIVEN]*)
    {VERB} (?P<truth> [TRUE FALSE]) (PRONOUN (?P<content> .+))?"""
)
INFERRED_SYMBOLS = Grammar("(?P<result> RESULT)? [MATH NAME COMMA GIVEN]+")
OTHER_SUBJECT = ""  # the decision of a clause that calls something else true or false
DECISION_BY_LETTER = {"t": True, "y": True, "f": False, "n": False, "×": False}
INDEPENDENCE_TAGS = ("INDEPENDENT", "DEPENDENT", "SEPARATE")


def read_decisions(sentences: Sequence[Sentence], query: Term) -> Iterator[VerbalAnswer]:
    """Yield each yes, no or "undetermined" in `sentences` that answers `query`."""
    tags = _get_predicate_tags(query)
    if isinstance(query, DSeparation):
        query_names = {v.name for v in (*query.first, *query.second, *query.given)}
    else:
        query_names = {variable.name for variable in terms.get_variables(query)}
    # "Are they disjoint? No. Are they independent? Yes." answers two questions.
    has_matching_question = any(_is_matching_question(s, tags) for s in sentences)
    is_after_other_question = False
    for sentence in sentences:
        if sentence.is_question:
            has_predicate = has_tag(sentence.words, *INDEPENDENCE_TAGS, "EXCLUSIVE")
            is_other = has_predicate and not _is_matching_question(sentence, tags)
            is_ambiguous = tags == INDEPENDENCE_TAGS and _has_ambiguous_polarity(sentence)
            is_after_other_question = (is_other and has_matching_question) or is_ambiguous
            continue
        full_clauses = clauses.split_clauses(sentence)
        for clause in chain.from_iterable(map(_split_predications, full_clauses)):
            decisions = list(_read_statements(clause, tags))
            names = _find_names(clause)
            if tags == INDEPENDENCE_TAGS and not names <= query_names:
                decisions = []
            if not (is_after_other_question or sentence.is_output):
                decisions += _read_yes_no(clause, len(sentence.words) <= 2)
            for decision in decisions:
                if isinstance(query, DSeparation) and decision == "undetermined":
                    decision = False  # "not necessarily independent" means not d-separated
                rank = clauses.rank_clause(clause)
                yield VerbalAnswer(decision, clause[0].start, rank, names == query_names)


def _split_predications(clause: Clause) -> Iterator[Clause]:
    """Yield `clause` split at the comma between each two predicates.

    "A and B are independent, A and C are not independent" gives two clauses.
    """
    predicate_indices = [i for i, word in enumerate(clause) if word.tag in INDEPENDENCE_TAGS]
    start = 0
    for first, second in () if clauses.is_hypothetical(clause) else pairwise(predicate_indices):
        comma_indices = (index for index in range(first, second) if clause[index].tag == "COMMA")
        if comma_index := next(comma_indices, None):
            yield clause[start:comma_index]
            start = comma_index + 1
    yield clause[start:]


def _get_predicate_tags(query: Term) -> Sequence[str]:
    """Return the tags of the adjectives that answer `query`."""
    match query:
        case Independent() | DSeparation():
            return INDEPENDENCE_TAGS
        case Exclusive() | Relation((Prob(And()), Number(0)), ("=",)):
            return ("EXCLUSIVE",)
    return ()


def _is_matching_question(sentence: Sentence, tags: Sequence[str]) -> bool:
    return sentence.is_question and has_tag(sentence.words, *tags)


def _has_ambiguous_polarity(question: Sentence) -> bool:
    """Return whether yes to `question` may mean dependent: "Does rain tell you about traffic?"."""
    text, words = question.content.text, question.words
    is_about_independence = has_tag(words, "INDEPENDENT", "SEPARATE") or "⊥" in text
    is_direct = (is_about_independence or has_tag(words, "RELATION")) and not has_tag(words, "NOT")
    return text.endswith("?") and has_tag(words, "WORD", "DEPENDENT") and not is_direct


def _find_names(clause: Clause) -> set[str]:
    """Return the variables that `clause` is about, which are not those of its formulas."""
    names = {word.text for word in clause if word.tag == "NAME"}
    claims = (word.text for word in clause if word.tag == "MATH" and "⊥" in word.text)
    return names.union(*(re.findall(r"\b[A-Z]\w*", claim.replace("_", "")) for claim in claims))


def _read_yes_no(clause: Clause, is_alone: bool) -> Iterator[Decision]:
    if is_alone and len(clause) == 1 and clause[0].text.lower() in DECISION_BY_LETTER:
        yield DECISION_BY_LETTER[clause[0].text.lower()]
    elif groups := YES_NO_ANSWER.match_words(clause):
        label, answer = groups["label"], groups["answer"]
        if has_tag(label, "DEPENDENT", "NOT"):
            return
        is_about_claim = has_tag(label, "INDEPENDENT", "ANSWER") or "⊥" in clauses.join_words(label)
        # "is" is not an answer, and 对 before another word is a preposition.
        if answer[-1].tag == "COPULA" and answer[-1].text.isascii():
            return
        if answer[0].text == "对" and answer[1:] and not has_tag(answer[1:2], "COMMA", "OF"):
            return
        if not label or is_about_claim or has_tag(label[:-1], "RELATION"):
            yield (answer[0].tag in ("NO", "FALSE", "NOT")) == ("⊥̸" in clauses.join_words(label))


def _read_statements(clause: Clause, tags: Sequence[str]) -> Iterator[Decision]:
    if classify_no_value(clause) == "undetermined":
        # "P(AB) is not determined" does not answer whether P(AB) ≥ 0.3.
        if not has_tag(clause, "MATH", "NAME") or has_tag(clause, "RELATION", "IF"):
            yield "undetermined"
    elif not clauses.is_hypothetical(clause):
        decision = _read_evaluation(clause, tags)
        if decision is None:
            decision = _read_predication(clause, tags)
        if decision is None and tags and (groups := INFERRED_SYMBOLS.match_words(clause)):
            # `A ⊥ B` alone may be the question, copied.
            decision = _read_symbols(clause)
            decision = decision if groups["result"] or decision is False else None
        if decision not in (None, OTHER_SUBJECT):
            yield decision


def _read_evaluation(clause: Clause, tags: Sequence[str]) -> Decision | None:
    """Return the decision of a `clause` that calls a claim true or false, or None.

    The forms are "the statement is false", "it is true that CLAIM" and "CLAIM does not hold".
    """
    if not (groups := EVALUATION.match_words(clause)):
        return None
    claim = groups["content"] or groups["claim"]
    claim_decision: Decision | None = True
    if tags == INDEPENDENCE_TAGS and (groups["content"] or has_tag(claim, "MATH", "NAME")):
        claim_decision = _read_symbols(claim)
        if claim_decision is None:
            claim_decision = _read_predication(claim, tags)
    elif not claim or (groups["content"] and not has_tag(claim, "MATH", "NAME")):
        claim_decision = None
    decision = _apply_verb(groups["verb"], groups["truth"][0].tag == "TRUE")
    if not isinstance(claim_decision, bool) or decision is None:
        return OTHER_SUBJECT
    return decision if isinstance(decision, str) else decision == claim_decision


def _read_predication(clause: Clause, tags: Sequence[str]) -> Decision | None:
    if not (groups := PREDICATION.match_words(clause)):
        return None
    predicate, subject, verb = groups["predicate"][0], groups["subject"], groups["verb"]
    if predicate.tag not in tags or has_tag(groups["tail"], "WHEN"):
        return None
    if not predicate.text.isascii() and has_tag(groups["tail"][:1], "WORD"):
        return None  # 独立性 is a noun
    is_elliptical = not subject or subject[-1].tag in ("COMMA", "COLON", "RESULT", "CONTRAST")
    needs_copula = predicate.text.isascii() and predicate.tag != "SEPARATE"
    if needs_copula and not has_tag(verb, "COPULA"):
        is_complete = len(groups["tail"]) <= 1 or has_tag(groups["tail"][:1], "COMMA", "GIVEN")
        if not (is_elliptical and is_complete):
            return None
    return _apply_verb(verb, predicate.tag != "DEPENDENT")


def _read_symbols(claim: Clause) -> bool | None:
    text = clauses.join_words(claim)
    return "⊥̸" not in text if "⊥" in text else None


def _apply_verb(verb: Clause, value: bool) -> Decision | None:
    """Return `value` as modified by `verb`: "is not" negates it, and "may be" gives None."""
    is_negated = sum(word.tag == "NOT" for word in verb) % 2 == 1
    if is_negated and has_tag(verb, "NECESSARILY"):
        return "undetermined"
    return None if has_tag(verb, "MODAL") and not is_negated else value != is_negated
