"""Misconceptions: invalid rewrite rules for a probability, with the same signature as the laws."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from symprob.checking.term_evaluator import TermEvaluator
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import CERTAIN_EVENT, ONE, ZERO, Difference, Div, Event, Expr, Is, Prob
from symprob.derivation import rules
from symprob.derivation.display_forms import is_complement
from symprob.derivation.rules import Partition, RewriteFunction, Rule

type Predicate = Callable[[TermEvaluator, Prob, Expr], bool]
"""A test on the evaluator, a probability, and the term that the student substituted for it."""
MAX_CONJUNCTS = 4  # with more, not every subset of a conjunction is tried


def _accept_all(*_: object) -> bool:
    return True


def _reject_all(*_: object) -> bool:
    return False


class Misconception(Rule, frozen=True):
    is_plausible: Predicate = _accept_all  # whether a student would make this mistake here
    # Whether the step, when its two sides are equal, is sound rather than a coincidence.
    is_sound: Predicate = _accept_all
    is_searched_nested: Predicate = _reject_all  # whether to search for it within omitted steps

    @property
    def title(self) -> Message:
        return create_message(f"mistake.{self.name}")


MISCONCEPTIONS: list[Misconception] = []
# These two change a number, not a form.
MISREAD_VALUE = Misconception("misread_value", "P(A) = 10 P(A)", lambda *_: iter(()))
EARLY_ROUNDING = Misconception("early_rounding", "P(A) ≈ P(A)", lambda *_: iter(()))


def register_misconception(
    name: str,
    identity: str,
    *,
    is_plausible: Predicate = _accept_all,
    is_sound: Predicate = _accept_all,
    is_searched_nested: Predicate = _reject_all,
) -> Callable[[RewriteFunction], Misconception]:
    def register_rule(rewrite: RewriteFunction) -> Misconception:
        rule = Misconception(name, identity, rewrite, is_plausible, is_sound, is_searched_nested)
        MISCONCEPTIONS.append(rule)
        return rule

    return register_rule


def _has_only_givens(evaluator: TermEvaluator, _: Prob, actual: Expr) -> bool:
    return all(map(evaluator.is_given, terms.find_subterms(actual, Prob)))


def _is_computed(evaluator: TermEvaluator, prob: Prob, _: Expr) -> bool:
    """Return False if `prob` is a given likelihood, which is copied and not computed."""
    return prob.given == CERTAIN_EVENT or not evaluator.is_given(prob)


def _has_given_priors(evaluator: TermEvaluator, prob: Prob, _: Expr) -> bool:
    return evaluator.is_given(Prob(prob.event)) and evaluator.is_given(Prob(prob.given))


def _is_complement_stated(evaluator: TermEvaluator, prob: Prob, actual: Expr) -> bool:
    """Return whether the problem states `actual`, the complement of the likelihood `prob`.

    A false-negative rate is an example.
    """
    stated_value = evaluator.backend.get_stated_value(actual) if isinstance(actual, Prob) else None
    is_stated = stated_value is not None and not is_complement(stated_value)
    return prob.given != CERTAIN_EVENT and is_stated


def _can_average_likelihoods(evaluator: TermEvaluator, prob: Prob, actual: Expr) -> bool:
    return prob.given != CERTAIN_EVENT or _has_only_givens(evaluator, prob, actual)


def _can_assume_independence(evaluator: TermEvaluator, prob: Prob, actual: Expr) -> bool:
    """Return False if `actual` is P(A) for P(A | B) and the dependence of B on A is stated.

    In that case the student has ignored B and has not assumed independence.
    """
    inverse = Prob(prob.given, prob.event)
    is_dependence_stated = evaluator.problem.is_network or evaluator.is_given(inverse)
    return not (isinstance(actual, Prob) and is_dependence_stated)


def _is_condition_irrelevant(
    evaluator: TermEvaluator, event: Event, condition: Event, given: Event
) -> bool:
    """Return whether `event` is unaffected by `condition`.

    That holds if the two are independent given `given`, if the problem gives
    both rows, or if either has probability 0 or 1.
    """
    pairs = (event, condition), (condition, event)
    rows = [Prob(a, terms.create_conjunction(b, given)) for a, b in pairs]
    negated_rows = [
        Prob(a, terms.create_conjunction(terms.negate_event(b), given)) for a, b in pairs
    ]
    has_given_rows = any(
        evaluator.is_given(a) and evaluator.is_given(b)
        for a, b in zip(rows, negated_rows, strict=True)
    )
    is_certain = any(
        evaluator.evaluate_number(Prob(part, given)) in (0, 1) for part in (event, condition)
    )
    return evaluator.backend.is_independent(event, condition, given) or has_given_rows or is_certain


def _can_drop_conditions(evaluator: TermEvaluator, prob: Prob, actual: Expr) -> bool:
    assert isinstance(actual, Prob)
    remaining_conjuncts = terms.get_conjuncts(actual.given)
    dropped_conjuncts = (c for c in terms.get_conjuncts(prob.given) if c not in remaining_conjuncts)
    condition = terms.create_conjunction(*dropped_conjuncts)
    return _is_condition_irrelevant(evaluator, prob.event, condition, actual.given)


def _can_multiply_marginals(evaluator: TermEvaluator, prob: Prob, actual: Expr) -> bool:
    events = [factor.event for factor in terms.find_subterms(actual, Prob)]
    conditions = (terms.create_conjunction(*events[:index]) for index in range(1, len(events)))
    return all(
        _is_condition_irrelevant(evaluator, event, condition, prob.given)
        for event, condition in zip(events[1:], conditions, strict=True)
    )


def _get_event_pair(prob: Prob) -> tuple[Event, ...]:
    """Return the two events that `prob` relates, or () if there are not two."""
    if prob.given != CERTAIN_EVENT:
        return prob.event, prob.given
    parts = max(terms.get_conjuncts(prob.event), terms.get_disjuncts(prob.event), key=len)
    return parts if len(parts) == 2 else ()


def _is_pair_independent(evaluator: TermEvaluator, prob: Prob, _: Expr) -> bool:
    return evaluator.backend.is_independent(*_get_event_pair(prob))


def _is_pair_exclusive(evaluator: TermEvaluator, prob: Prob, _: Expr) -> bool:
    return evaluator.evaluate_number(Prob(terms.create_conjunction(*_get_event_pair(prob)))) == 0


@register_misconception("inverse", "P(A | B) = P(B | A)", is_sound=_has_given_priors)
def invert_conditional(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if prob.given != CERTAIN_EVENT:
        yield Prob(prob.given, prob.event)


@register_misconception("joint", "P(A | B) = P(A, B)")
def confuse_joint_with_conditional(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if prob.given != CERTAIN_EVENT:
        yield Prob(terms.create_conjunction(prob.event, prob.given))
    elif len(parts := terms.get_conjuncts(prob.event)) == 2:
        yield from (Prob(*parts), Prob(*reversed(parts)))


@register_misconception("prior", "P(A | B) = P(A)", is_sound=_can_drop_conditions)
def substitute_prior(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if prob.given != CERTAIN_EVENT:
        yield Prob(prob.event)


@register_misconception(
    "equal_priors",
    "P(A | B) = P(B | A) / (P(B | A) + P(B | ¬A))",
    is_plausible=_can_average_likelihoods,
)
def assume_equal_priors(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    event = prob.event
    cases = (
        terms.get_outcomes(event.variable)
        if isinstance(event, Is)
        else (event, terms.negate_event(event))
    )
    event_partitions = (p for p in partitions if event in p and len(p) > 2)
    if prob.given != CERTAIN_EVENT:
        likelihoods = (Prob(prob.given, case) for case in next(event_partitions, cases))
        yield Div(Prob(prob.given, event), terms.create_addition(likelihoods))
    else:
        for partition in partitions:
            total = terms.create_addition(Prob(event, case) for case in partition)
            yield Div(total, terms.to_expr(len(partition)))


@register_misconception("complement", "P(A) = P(¬A)", is_searched_nested=_is_complement_stated)
def confuse_with_complement(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    yield Prob(terms.negate_event(prob.event), prob.given)


@register_misconception(
    "complement_condition",
    "P(A | ¬B) = 1 - P(A | B)",
    is_sound=_reject_all,
    is_searched_nested=_has_only_givens,
)
def complement_negated_condition(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    conditions = terms.get_conjuncts(prob.given)
    for index, condition in enumerate(conditions):
        negated_conditions = terms.create_conjunction(
            *conditions[:index], terms.negate_event(condition), *conditions[index + 1 :]
        )
        yield terms.create_subtraction(ONE, Prob(prob.event, negated_conditions))


@register_misconception(
    "unweighted_total",
    "P(A) = P(A | B) + P(A | ¬B)",
    is_plausible=_has_only_givens,
    is_searched_nested=_accept_all,
)
def sum_unweighted_cases(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    for partition in partitions:
        yield terms.create_addition(
            Prob(prob.event, terms.create_conjunction(case, prob.given)) for case in partition
        )


@register_misconception("missing_case", "P(A) = P(A | B) P(B)", is_plausible=_has_only_givens)
def omit_case(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    for partition in partitions:
        for remaining_cases in combinations(partition, len(partition) - 1):
            yield from rules.rewrite_by_total_probability.iter_rewrites(prob, [remaining_cases])


@register_misconception(
    "assumed_independence",
    "P(A, B) = P(A) P(B)",
    is_plausible=_can_assume_independence,
    is_sound=_can_multiply_marginals,
    is_searched_nested=_is_computed,
)
def assume_independence(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if len(parts := terms.get_conjuncts(prob.event)) > 1:
        yield terms.create_product(Prob(part, prob.given) for part in parts)
    for index, part in enumerate(parts if 2 < len(parts) <= MAX_CONJUNCTS else ()):
        other_conjuncts = terms.create_conjunction(*parts[:index], *parts[index + 1 :])
        yield terms.create_product([Prob(part, prob.given), Prob(other_conjuncts, prob.given)])
    if len(parts) == len(terms.get_conjuncts(prob.given)) == 1:
        yield Prob(prob.event)


@register_misconception("union_overlap", "P(A ∪ B) = P(A) + P(B)", is_searched_nested=_accept_all)
def ignore_union_overlap(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if len(parts := terms.get_disjuncts(prob.event)) > 1:
        yield terms.create_addition(Prob(part, prob.given) for part in parts)


@register_misconception("dropped_evidence", "P(A | B, C) = P(A | B)", is_sound=_can_drop_conditions)
def drop_evidence(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    parts = terms.get_conjuncts(prob.given)
    sizes = range(len(parts) - 1, 0, -1) if len(parts) <= MAX_CONJUNCTS else (len(parts) - 1, 1)
    for size in sizes:
        for conjuncts in combinations(parts, size):
            yield Prob(prob.event, terms.create_conjunction(*conjuncts))


@register_misconception(
    "swapped_bayes", "P(A | B) = P(B | A) P(B) / P(A)", is_sound=_has_given_priors
)
def swap_bayes_priors(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if prob.given != CERTAIN_EVENT:
        numerator = terms.create_product([Prob(prob.given, prob.event), Prob(prob.given)])
        yield Div(numerator, Prob(prob.event))


@register_misconception(
    "plain_difference",
    "P(A - B) = P(A) - P(B)",
    is_plausible=_has_only_givens,
    is_searched_nested=_accept_all,
)
def subtract_marginals(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if isinstance(event := prob.event, Difference):
        yield terms.create_subtraction(Prob(event.left, prob.given), Prob(event.right, prob.given))


@register_misconception(
    "independent_as_exclusive",
    "P(A, B) = 0 for independent A and B",
    is_plausible=_is_pair_independent,
    is_searched_nested=_accept_all,
)
def treat_independent_as_exclusive(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    if _get_event_pair(prob):
        yield next(ignore_union_overlap.iter_rewrites(prob, partitions), ZERO)


@register_misconception(
    "exclusive_as_independent",
    "P(A, B) = P(A) P(B) for exclusive A and B",
    is_plausible=_is_pair_exclusive,
    is_searched_nested=_is_computed,
)
def treat_exclusive_as_independent(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    if _get_event_pair(prob):
        rule = substitute_prior if prob.given != CERTAIN_EVENT else assume_independence
        yield from rule.iter_rewrites(prob, partitions)
