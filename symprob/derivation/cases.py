"""Bounded case analysis of compound events."""

from itertools import islice

from symprob.core import terms
from symprob.core.problems import Problem
from symprob.core.terms import And, Assignment, Event, Not

MAX_SEARCHED_CASES = 300


def split_into_cases(event: Event) -> tuple[list[Assignment], list[Assignment]] | None:
    """Return the disjoint assignments in which `event` is true, and those in which it is false.

    Return None if there are more than `MAX_SEARCHED_CASES`.
    """
    evaluated_cases = list(islice(terms.iter_cases([event]), MAX_SEARCHED_CASES + 1))
    if len(evaluated_cases) > MAX_SEARCHED_CASES:
        return None
    true_cases = [assignment for assignment, (is_true,) in evaluated_cases if is_true]
    false_cases = [assignment for assignment, (is_true,) in evaluated_cases if not is_true]
    return true_cases, false_cases


def is_impossible(event: Event) -> bool:
    """Return whether a bounded case analysis shows that `event` is unsatisfiable."""
    case_split = None if terms.get_literals_by_variable(event) else split_into_cases(event)
    return case_split is not None and not case_split[0]


def simplify_event(event: Event) -> Event:
    """Return `event` without the conjuncts that the others imply: A ∩ (A ∪ B) -> A."""
    case_split = None if terms.get_literals_by_variable(event) else split_into_cases(event)
    if case_split is None:
        return event
    if not all(case_split):
        return terms.CERTAIN_EVENT if case_split[0] else terms.IMPOSSIBLE_EVENT
    if len(case_split[0]) == 1 and isinstance(event, And):
        return terms.to_event(case_split[0][0])
    parts = list(terms.get_conjuncts(event))
    for part in terms.get_conjuncts(event):
        other_parts = [other for other in parts if other != part]
        if other_parts and is_impossible(And((*other_parts, Not(part)))):
            parts = other_parts
    return terms.create_conjunction(*parts)


def list_partitions(problem: Problem) -> list[tuple[terms.Event, ...]]:
    claims = (fact.claim for fact in problem.facts)
    return [c.members for c in claims if isinstance(c, terms.Exclusive) and c.partition]
