"""The role of a value in its clause, from the words before and after it."""

from collections.abc import Sequence

from symprob.checking.reading.lexicon import Grammar, Word, has_tag
from symprob.checking.reading.statements import Role

OPENING = "[RESULT AND OR CONTRAST SOLUTION COLON]*"
LINKING_VERB = "[AUXILIARY MODAL]* (COPULA AUXILIARY? | RELATION | COLON)+ DET?"
# "Answer b:", "so the final answer is", "the required probability ="
DECLARATION = rf"""{OPENING} DET? (FINAL? ANSWER | FINAL PROBABILITY)
    ((AUXILIARY WORD?)? [WORD MATH DET NAME]? {LINKING_VERB})?"""
DECLARED_PREFIX = Grammar(DECLARATION)
# "so it is", "the probability is", "we get", "there is a"
BARE_PREFIX = Grammar(
    rf"""({DECLARATION})? {OPENING}
    ((PRONOUN | DET? PROBABILITY) {LINKING_VERB}
    | [PERSON PRONOUN]? GET PERSON? (PRONOUN | DET)? COLON? | RELATION)?"""
)
BARE_SUFFIX = Grammar("PROBABILITY? ASIDE*")
LABELLED_PREFIX = Grammar(rf".* ({LINKING_VERB} | GET PERSON? DET? | PROBABILITY OF?)")
LABELLED_SUFFIX = Grammar("PROBABILITY .*")
# "21.9% of households rent", "0.3 is the answer"; but not "0.3 is too low"
SUBJECT_SUFFIX = Grammar(
    "(?! [NOT MODAL AUXILIARY]* COPULA | NOT) .+ | COPULA DET [ANSWER PROBABILITY] .*"
)
ARITHMETIC_SUFFIX = Grammar("OPERATOR .+ | POWER .*")  # "0.3 times the prior"
QUOTING_SUFFIX = Grammar("(COPULA [WORD NOT FALSE IMPOSSIBLE] | AUXILIARY? NOT | FALSE) .*")


def is_quoted(prefix: Sequence[Word], suffix: Sequence[Word]) -> bool:
    """Return whether `prefix` and `suffix` quote an equation, as in "x = 2 is rejected"."""
    is_denied = has_tag(prefix[-3:], "FALSE", "NOT") and has_tag(prefix[-1:], "PRONOUN")
    return is_denied or QUOTING_SUFFIX.accepts_words(suffix)


def classify_role(prefix: Sequence[Word], suffix: Sequence[Word], is_equation: bool) -> Role:
    """Return the role of a value or an equation between the words `prefix` and `suffix`."""
    has_bare_suffix = BARE_SUFFIX.accepts_words(suffix)
    if DECLARED_PREFIX.accepts_words(prefix) and not has_tag(suffix[:1], "OR", "COPULA"):
        return "declared"
    has_bare_prefix = BARE_PREFIX.accepts_words(prefix)
    if has_bare_prefix and has_bare_suffix:
        return "bare"
    if is_equation:
        return "labelled"
    is_negated = has_tag(prefix, "PERSON") and has_tag(prefix, "NOT")  # "I do not think it is"
    if is_negated or has_tag(prefix[:1], "CAUSE"):
        return "mention"
    if has_bare_prefix and SUBJECT_SUFFIX.accepts_words(suffix):
        return "labelled"
    has_label = LABELLED_PREFIX.accepts_words(prefix) or LABELLED_SUFFIX.accepts_words(suffix)
    return "labelled" if has_label and not has_tag(prefix[-2:], "NOT", "THAN") else "mention"
