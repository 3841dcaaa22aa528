"""Expansion of claims and moments to comparisons and arithmetic on probabilities."""

import math
from collections.abc import Iterator
from itertools import combinations, product

from symprob.backends.facts.cells import (
    MAX_CELLS,
    create_event_limit_error,
    require_declared_states,
)
from symprob.core import terms

type Comparison = tuple[terms.Expr, terms.Operator, terms.Expr]


def expand_claim(claim: terms.Claim) -> list[Comparison]:
    """Return comparisons of probabilities whose conjunction is equivalent to `claim`.

    A ⊥ B -> P(A, B) = P(A) P(B)
    """
    match claim:
        case terms.Independent():
            return list(_iter_product_equations(claim))
        case terms.Implies(premise, conclusion):
            excluded = (
                premise
                if conclusion == terms.IMPOSSIBLE_EVENT
                else terms.create_conjunction(premise, terms.negate_event(conclusion))
            )
            return [(terms.Prob(excluded), "=", terms.ZERO)]
        case terms.Exclusive(members, partition):
            union = terms.Prob(terms.create_disjunction(*members))
            disjointness: list[Comparison] = [
                (union, "=", terms.create_addition(map(terms.Prob, members)))
            ]
            if len(members) <= 3:  # the number of pairs is quadratic
                disjointness = [
                    (terms.Prob(terms.create_conjunction(*pair)), "=", terms.ZERO)
                    for pair in combinations(members, 2)
                ]
            return [*disjointness, (union, "=", terms.ONE)] if partition else disjointness
    if is_quantified(claim):
        require_declared_states(terms.get_free_variables(claim))
        instances = (
            terms.instantiate_term(claim, assignment)
            for assignment in terms.iter_assignments(terms.get_free_variables(claim))
        )
        return [comparison for instance in instances for comparison in _split_chain(instance)]
    return _split_chain(claim)


def is_quantified(claim: terms.Claim) -> bool:
    """Return whether `claim` is a comparison quantified over the states of free variables."""
    return isinstance(claim, terms.Relation) and bool(terms.get_free_variables(claim))


def _split_chain(claim: terms.Relation) -> list[Comparison]:
    if set(claim.operators) == {"="}:
        # P(A | B) = P(A | C) = 1/2 is linear only when each is compared with the number.
        return [(term, "=", claim.terms[-1]) for term in claim.terms[:-1]]
    return terms.get_comparisons(claim)


def expand_moment(measure: terms.Measure) -> terms.Expr | None:
    """Expand an E, Var, SD or Cov `measure` in probabilities. Return None for other kinds."""
    arguments = [argument for argument in measure.arguments if isinstance(argument, terms.Expr)]

    def expand_mean(*factors: terms.Expr) -> terms.Expr:
        quantity = terms.create_product(factors)
        values = (
            (assignment, terms.evaluate_expr(quantity, assignment=assignment))
            for assignment in terms.iter_assignments(terms.get_base_variables(quantity))
        )
        return terms.create_addition(
            terms.Mul((terms.to_expr(value), terms.Prob(terms.to_event(assignment), measure.given)))
            for assignment, value in values
            if value
        )

    if measure.kind == "E":
        return expand_mean(*arguments)
    if measure.kind not in ("Var", "SD", "Cov"):
        return None
    first, second = arguments[0], arguments[-1]
    covariance = terms.create_subtraction(
        expand_mean(first, second), terms.Mul((expand_mean(first), expand_mean(second)))
    )
    return terms.Call("sqrt", (covariance,)) if measure.kind == "SD" else covariance


def _iter_product_equations(claim: terms.Independent) -> Iterator[Comparison]:
    """Yield the product rule for each subset of `claim.members`, splitting off its last one."""
    sizes = range(2, 3 if claim.pairwise else len(claim.members) + 1)
    if sum(math.comb(len(claim.members), size) for size in sizes) > MAX_CELLS:
        raise create_event_limit_error(terms.get_base_variables(claim))
    given_variables = terms.get_free_variables(claim.given, is_random_context=True)
    for assignment in terms.iter_assignments(given_variables):
        instance = terms.instantiate_term(claim.given, assignment, is_random_context=True)
        conditions = terms.get_conjuncts(instance)
        given = terms.create_conjunction(*filter(terms.get_base_variables, conditions))
        # A condition on a parameter alone may have probability 0, so it remains a condition.
        parameter_condition = terms.create_conjunction(
            *(part for part in conditions if not terms.get_base_variables(part))
        )
        members = [
            _expand_member(terms.instantiate_term(member, assignment, is_random_context=True))
            for member in claim.members
        ]
        groups = (group for size in sizes for group in combinations(members, size))
        for *others, last in (events for group in groups for events in product(*group)):
            joint, *marginals = (
                terms.Prob(terms.create_conjunction(*events, given), parameter_condition)
                for events in ((*others, last), others, (last,))
            )
            left: terms.Expr = joint
            if given != terms.CERTAIN_EVENT:
                left = terms.Mul((joint, terms.Prob(given, parameter_condition)))
            yield left, "=", terms.Mul(tuple(marginals))


def _expand_member(member: terms.Event) -> list[terms.Event]:
    """Return the events that `member` ranges over. A variable's last state is redundant."""
    variables = terms.get_free_variables(member, is_random_context=True)
    events = [
        terms.instantiate_term(member, assignment, is_random_context=True)
        for assignment in terms.iter_assignments(variables)
    ]
    is_bare = all(isinstance(part, terms.VariableRef) for part in terms.get_conjuncts(member))
    return events[:-1] if is_bare else events
