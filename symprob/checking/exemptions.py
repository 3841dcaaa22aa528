"""False steps that are exempt from being errors, because they test a claim or give an example."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.misconceptions import assume_independence, drop_evidence, substitute_prior
from symprob.checking.parts import QuestionPart
from symprob.checking.step_checker import EQUALITIES, CheckedStep
from symprob.checking.submission_state import SubmissionState
from symprob.checking.term_evaluator import is_symbolic
from symprob.checking.verbal_answers import read_verbal_answers
from symprob.core import terms
from symprob.core.problems import DSeparation
from symprob.core.terms import Event, Expr, Independent, Prob, Relation

INDEPENDENCE_RULES = (assume_independence, substitute_prior, drop_evidence)
MAX_TESTED_STATES = 6  # of each variable


def create_exemption_test(
    expected: ExpectedAnswer, part: QuestionPart, submission: SubmissionState
) -> Callable[[CheckedStep], bool]:
    """Return a predicate for whether a false or unjustified step in `part` asserts nothing."""
    query = expected.question.query
    if isinstance(query, Independent | DSeparation):
        return partial(_is_independence_test, query, submission)
    if isinstance(query, Relation) and expected.answer is True:
        # A formula is a step of the argument here, and only a value can be an example.
        return lambda step: not is_symbolic(step.term) and _is_example(submission, step)
    if isinstance(query, Relation):
        return lambda step: _is_claim(query, step) or _is_example(submission, step)
    if not isinstance(query, Expr) and expected.kind != "formula":
        return partial(_is_example, submission)
    has_no_value = expected.kind in ("undetermined", "undefined")
    if has_no_value and read_verbal_answers(expected, part.sentences, ()):
        return lambda s: s.parsed_side.relation in EQUALITIES and _is_example(submission, s)
    return lambda _: False


def _is_example(submission: SubmissionState, step: CheckedStep) -> bool:
    """Return whether `step.head - step.term` has no numeric value.

    The difference may be undetermined, symbolic, undefined or invalid.
    """
    difference = terms.create_subtraction(step.head, step.term)
    return submission.evaluator.evaluate_number(difference) is None


def _is_claim(claim: Relation, step: CheckedStep) -> bool:
    step_keys = {terms.get_canonical_key(step.previous), terms.get_canonical_key(step.term)}
    return step_keys <= set(map(terms.get_canonical_key, claim.terms))


def _is_independence_test(
    query: Independent | DSeparation, submission: SubmissionState, step: CheckedStep
) -> bool:
    """Return whether `step` states P(A, B) = P(A) P(B) or P(A | B) = P(A), in any form."""
    sides = (step.previous, step.term), (step.term, step.previous), (step.head, step.term)
    for left, right in sides:
        if not isinstance(left, Prob):
            continue
        forms = (form for rule in INDEPENDENCE_RULES for form in rule.iter_rewrites(left, ()))
        if any(_matches_form(submission, form, right) for form in forms):
            return True
    if not is_symbolic(step.term) and isinstance(query, Independent):
        pairs = _list_equal_pairs(query)
        if any(
            _matches_form(submission, first, left) and _matches_form(submission, second, right)
            for first, second in pairs
            for left, right in sides[:2]
        ):
            return True
    # In a graph without numbers a factorization is true or false, and a value is an example.
    is_factorization = is_symbolic(step.term) and step.parsed_side.relation in EQUALITIES
    is_checkable = is_factorization and submission.evaluator.problem.is_network
    return not is_checkable and _is_example(submission, step)


def _matches_form(submission: SubmissionState, form: Expr, term: Expr) -> bool:
    if is_symbolic(term):
        return terms.get_canonical_key(form) == terms.get_canonical_key(term)
    has_value = submission.evaluator.try_evaluate(form) is not None
    return has_value and submission.is_consistent(form, term)


def _list_equal_pairs(query: Independent) -> list[tuple[Expr, Expr]]:
    """Return the pairs of quantities that are equal if `query` holds."""
    if len(query.members) != 2:
        return []
    pairs: list[tuple[Expr, Expr]] = []
    for first, second in product(*map(_list_tested_events, query.members)):
        marginals = Prob(first, query.given), Prob(second, query.given)
        joint = Prob(terms.create_conjunction(first, second), query.given)
        pairs.append((joint, terms.create_product(marginals)))
        pairs.append((Prob(first, terms.create_conjunction(second, query.given)), marginals[0]))
        pairs.append((Prob(second, terms.create_conjunction(first, query.given)), marginals[1]))
    return pairs


def _list_tested_events(member: Event) -> Sequence[Event]:
    """Return the outcomes of the only variable of `member`, or else `member` itself."""
    variables = terms.get_variables(member)
    return terms.get_outcomes(variables[0])[:MAX_TESTED_STATES] if len(variables) == 1 else [member]
