"""The laws of probability as a registry of rewrite rules.

Strategies select among the rewrites, the checker searches them to name a student's step, and the
manual lists the identities. Rules are untrusted: the kernel verifies every application.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from msgspec import Struct

from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import And, Div, Event, Expr, Is, Neg, Not, Or, Prob, VariableRef

type Partition = Sequence[Event]
"""Exclusive, exhaustive events, such as (B, ¬B). One `VariableRef` represents all its states."""
type RewriteFunction = Callable[[Prob, Sequence[Partition]], Iterator[Expr]]


class Rule(Struct, frozen=True):
    name: str
    identity: str  # in textbook notation
    iter_rewrites: RewriteFunction  # yields equivalent expressions, the standard form first

    @property
    def title(self) -> Message:
        return create_message(f"rule.{self.name}")

    def apply_to(self, prob: Prob, *partitions: Partition) -> Expr | None:
        """Return the first rewrite of `prob` over `partitions`, or None if there is none."""
        return next(self.iter_rewrites(prob, partitions), None)


RULES: dict[str, Rule] = {}


def register_rule(name: str, identity: str) -> Callable[[RewriteFunction], Rule]:
    """Return a decorator that adds a rewrite function and its `identity` to `RULES` as `name`."""

    def register_function(rewrite_function: RewriteFunction) -> Rule:
        RULES[name] = Rule(name, identity, rewrite_function)
        return RULES[name]

    return register_function


def sum_over_partition(partition: Partition, create_term: Callable[[Event], Expr]) -> Expr:
    """Return the sum of `create_term(case)` over the cases of `partition`.

    The result is a Σ if the cases are the states of variables.
    """
    free_variables = [
        part.variable for part in terms.get_conjuncts(partition[0]) if isinstance(part, VariableRef)
    ]
    body = terms.create_addition(map(create_term, partition))
    return terms.create_summation(free_variables, body)


def expand_bayes(prob: Prob, evidence: Event) -> Expr:
    """Apply Bayes' rule to `evidence`, a subset of the conditions of `prob`.

    With `evidence` B: P(A | B, C) -> P(B | A, C) P(A | C) / P(B | C).
    """
    evidence_parts = terms.get_conjuncts(evidence)
    other_conditions = terms.create_conjunction(
        *(part for part in terms.get_conjuncts(prob.given) if part not in evidence_parts)
    )
    likelihood = Prob(evidence, terms.create_conjunction(prob.event, other_conditions))
    return Div(
        terms.create_product([likelihood, Prob(prob.event, other_conditions)]),
        Prob(evidence, other_conditions),
    )


def iter_evidence_splits(prob: Prob) -> Iterator[tuple[Event, Event]]:
    """Yield (evidence, other conditions) pairs for the condition of `prob`.

    The full condition is yielded first, then each conjunct.
    """
    if prob.given != terms.CERTAIN_EVENT:
        yield prob.given, terms.CERTAIN_EVENT
    parts = terms.get_conjuncts(prob.given)
    for evidence in parts if len(parts) > 1 else ():
        yield evidence, terms.create_conjunction(*(part for part in parts if part != evidence))


def expand_negated_conjuncts(prob: Prob) -> Expr | None:
    """Apply the difference rule to each negated event in `prob`.

    P(A, ¬B, ¬C) -> P(A) − P(A, B) − P(A, C) + P(A, B, C). Return None unless `prob` has two or
    three negated events and at least one other conjunct.
    """
    parts = terms.get_conjuncts(prob.event)
    excluded_events = [
        terms.negate_event(p)
        for p in parts
        if isinstance(p, Is) and p.variable.is_event and p.state == terms.FALSE
    ]
    other_conjuncts = [part for part in parts if terms.negate_event(part) not in excluded_events]
    if not other_conjuncts or not 2 <= len(excluded_events) <= 3:
        return None
    signed_terms = []
    for size in range(len(excluded_events) + 1):
        for group in combinations(excluded_events, size):
            term = Prob(terms.create_conjunction(*other_conjuncts, *group), prob.given)
            signed_terms.append(Neg(term) if size % 2 else term)
    return terms.create_addition(signed_terms)


@register_rule("definition", "P(A | B) = P(A, B) / P(B)")
def rewrite_by_definition(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    for evidence, other_conditions in iter_evidence_splits(prob):
        yield Div(
            Prob(terms.create_conjunction(prob.event, evidence), other_conditions),
            Prob(evidence, other_conditions),
        )


@register_rule("bayes", "P(A | B) = P(B | A) P(A) / P(B)")
def rewrite_by_bayes(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    return (expand_bayes(prob, evidence) for evidence, _ in iter_evidence_splits(prob))


@register_rule("total_probability", "P(A) = P(A | B) P(B) + P(A | ¬B) P(¬B)")
def rewrite_by_total_probability(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    def create_weighted_term(case: Event) -> Expr:
        likelihood = Prob(prob.event, terms.create_conjunction(case, prob.given))
        return terms.create_product([likelihood, Prob(case, prob.given)])

    return (sum_over_partition(partition, create_weighted_term) for partition in partitions)


@register_rule("marginalization", "P(A) = P(A, B) + P(A, ¬B)")
def rewrite_by_marginalization(prob: Prob, partitions: Sequence[Partition]) -> Iterator[Expr]:
    def create_joint_term(case: Event) -> Expr:
        return Prob(terms.create_conjunction(case, prob.event), prob.given)

    return (sum_over_partition(partition, create_joint_term) for partition in partitions)


@register_rule("chain_rule", "P(A, B, C) = P(A) P(B | A) P(C | A, B)")
def rewrite_by_chain_rule(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    parts = terms.get_conjuncts(prob.event)
    for order in (parts, parts[::-1]) if len(parts) > 1 else ():
        yield terms.create_product(
            Prob(part, terms.create_conjunction(*order[:i], prob.given))
            for i, part in enumerate(order)
        )


@register_rule("complement", "P(¬A) = 1 - P(A)")
def rewrite_by_complement(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    if not any(isinstance(part, VariableRef) for part in terms.get_conjuncts(prob.event)):
        yield terms.create_subtraction(terms.ONE, Prob(terms.negate_event(prob.event), prob.given))


@register_rule("addition", "P(A ∪ B) = P(A) + P(B) - P(A, B)")
def rewrite_by_addition(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    """Yield the inclusion-exclusion expansion of `prob`, a union of two to five events."""
    parts = terms.get_disjuncts(prob.event)
    if 1 < len(parts) <= 5:
        groups = (g for size in range(len(parts)) for g in combinations(parts, size + 1))
        joints = (
            (len(group), Prob(terms.create_conjunction(*group), prob.given)) for group in groups
        )
        yield terms.create_addition(joint if size % 2 else Neg(joint) for size, joint in joints)


@register_rule("difference", "P(A - B) = P(A) - P(A, B)")
def rewrite_by_difference(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    event = prob.event
    parts = (
        (event.left, terms.negate_event(event.right))
        if isinstance(event, terms.Difference)
        else terms.get_conjuncts(event)
    )
    for index in reversed(range(len(parts))) if len(parts) > 1 else ():
        other_conjuncts = terms.create_conjunction(*parts[:index], *parts[index + 1 :])
        excluded_event = terms.create_conjunction(other_conjuncts, terms.negate_event(parts[index]))
        yield terms.create_subtraction(
            Prob(other_conjuncts, prob.given), Prob(excluded_event, prob.given)
        )
    if right := expand_negated_conjuncts(prob):
        yield right


@register_rule("de_morgan", "P(¬A, ¬B) = P(¬(A ∪ B))")
def rewrite_by_de_morgan(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    match prob.event:
        case Not(And(parts)):
            yield Prob(terms.create_disjunction(*map(terms.negate_event, parts)), prob.given)
        case Not(Or(parts)):
            yield Prob(terms.create_conjunction(*map(terms.negate_event, parts)), prob.given)
        case And(parts) if parts:
            yield Prob(Not(terms.create_disjunction(*map(terms.negate_event, parts))), prob.given)
        case Or(parts) if parts:
            yield Prob(Not(terms.create_conjunction(*map(terms.negate_event, parts))), prob.given)


@register_rule("distribution", "P(A, B ∪ C) = P((A, B) ∪ (A, C))")
def rewrite_by_distribution(prob: Prob, _: Sequence[Partition]) -> Iterator[Expr]:
    parts = terms.get_conjuncts(prob.event)
    for index, union in enumerate(parts if len(parts) > 1 else ()):
        if isinstance(union, Or):
            intersections = (
                terms.create_conjunction(*parts[:index], member, *parts[index + 1 :])
                for member in union.operands
            )
            yield Prob(terms.create_disjunction(*intersections), prob.given)
