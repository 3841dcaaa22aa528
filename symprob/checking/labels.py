"""Words that name a question: its own label, or the word for what it asks, such as "mean"."""

from collections.abc import Sequence

from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.names.similarity import parse_phrase
from symprob.checking.reading.lexicon import MEASURE_BY_WORD, has_tag
from symprob.checking.reading.markers import parse_label
from symprob.checking.reading.statements import Chain
from symprob.core.problems import GraphQuery
from symprob.core.terms import Measure, get_variables

MAX_LABEL_WORDS = 4  # of a label such as "switch wins" or "the network needs … parameters"


def is_label_of(expected: ExpectedAnswer, chain: Chain) -> bool:
    words = {word.text.lower() for word in chain.label}
    if _has_label(expected, words):
        return True
    query = expected.question.query
    kinds = {MEASURE_BY_WORD.get(word) for word in words} - {None}
    return isinstance(query, Measure | GraphQuery) and kinds == {query.kind}


def describes_query(expected: ExpectedAnswer, chain: Chain) -> bool:
    """Return whether the label of `chain` shares a word with each variable of the query."""
    label_stems = parse_phrase(" ".join(word.text for word in chain.label)).stems
    variables = get_variables(expected.head) if expected.head else ()
    phrases = (parse_phrase(f"{v.name} {v.description}") for v in variables)
    return bool(variables) and all(phrase.stems & label_stems for phrase in phrases)


def is_result_label(chain: Chain) -> bool:
    """Return whether the label of `chain` presents it as a result: "so", "the chance"."""
    is_measure = any(word.text.lower() in MEASURE_BY_WORD for word in chain.label)
    return is_measure or has_tag(chain.label, "PROBABILITY", "ANSWER", "RESULT", "TRUE")


def promote_labelled_chains(
    chains: Sequence[Chain], expected_answers: Sequence[ExpectedAnswer]
) -> None:
    """Change the role of `chains` that name a question without a linking verb.

    `switch wins 2/3` and `8 parameters` become statements.
    """
    for chain in chains:
        if len(chain.sides) > 1 or chain.role not in ("mention", "labelled"):
            continue
        words = {word.text.lower() for word in chain.label}
        is_short = len(chain.label) <= MAX_LABEL_WORDS
        is_unqualified = not has_tag(chain.label, "NOT", "THAN", "OR", "MATH", "CAUSE", "CONTRAST")
        if is_unqualified and (is_short or chain.role == "labelled"):
            if any(_has_label(expected, words) for expected in expected_answers):
                chain.role, chain.is_hypothetical = "bare", False  # "if I switch I win with …"
            elif any(is_label_of(expected, chain) for expected in expected_answers):
                chain.role = "labelled"


def _has_label(expected: ExpectedAnswer, words: set[str]) -> bool:
    label = expected.question.label.lower()
    if not label or parse_label(label):
        return False
    return all(any(word.startswith(label_word) for word in words) for label_word in label.split())
