"""The check that a distribution fits the hypotheses of a proposition and breaks its claim."""

from fractions import Fraction

from symprob.backends.context import Context
from symprob.backends.explicit import ExplicitDistribution, list_indices, list_relations
from symprob.backends.family_instances import FamilyInstance
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.messages import DisplayTable, Message, create_message
from symprob.core.problems import Proposition
from symprob.core.terms import Assignment, Claim, Expr, Measure, Prob, Relation
from symprob.kernel.hypotheses import Hypotheses
from symprob.kernel.theorem import (
    QueryResult,
    SideConditionError,
    Theorem,
    require,
    require_side_condition,
)


def prove_refutation(
    hypotheses: Hypotheses, proposition: Proposition, example: ExplicitDistribution
) -> tuple[list[Theorem], Theorem]:
    """Return the lines that display `example` and work both sides, and the conclusion."""
    goal, constraints = hypotheses.goal, hypotheses.list_constraints()
    require(goal in proposition.list_directions(), "the goal is not a part of `proposition`")
    weights = [weight for _, weight in example.cells]
    require(min(weights) >= 0 < sum(weights), "`example` is not a distribution")
    has_states = all(tuple(s) == v.states or not v.states for v, s in example.states.items())
    require(has_states, "`example` has other states than the problem")
    require(
        not any(_find_failure(example, c) for c in constraints), "`example` breaks a hypothesis"
    )
    failure = _find_failure(example, goal.claim)
    require(failure, "the claim holds in `example`")
    assert failure is not None
    relation, assignment = failure
    context = Context(hypotheses.backend.problem)  # the lines hold in the example only
    lines = [Theorem(_describe_example(example), "counterexample", table=_tabulate_cells(example))]
    if constraints:
        lines.append(Theorem(create_message("proof.fits", claims=tuple(constraints)), "given"))
    sides = tuple(_instantiate_term(side, assignment) for side in relation.terms)
    for side, general_side in zip(sides, relation.terms, strict=True):
        forms = _list_forms(example, general_side, assignment)
        if forms != [side] and not isinstance(side, terms.Number):
            lines.append(Theorem(terms.create_equation(side, *forms), "cells", context=context))
    negation = Relation(sides, (terms.NEGATED_OPERATORS[relation.operators[0]],))
    lines.append(Theorem(negation, "comparison", context=context))
    message, result = create_message("solve.concluded"), QueryResult(proposition, False)
    return lines, Theorem(message, result=result, context=hypotheses.backend.context)


def _find_failure(
    example: ExplicitDistribution, claim: Claim
) -> tuple[Relation, Assignment] | None:
    """Return the first instance of `claim` that fails. All written terms must have values."""
    failures = []
    for relation in list_relations(claim):
        for assignment in example.iter_assignments(list_indices(relation)):
            try:
                left, right = (example.evaluate_term(side, assignment) for side in relation.terms)
            except Undefined:
                if isinstance(claim, terms.Independent):
                    continue
                raise SideConditionError("a written term is undefined in `example`") from None
            if not terms.compare_values(Fraction(left), relation.operators[0], Fraction(right)):
                failures.append((relation, assignment))
    return next(iter(failures), None)


def _describe_example(example: ExplicitDistribution) -> Message:
    values = tuple(
        terms.create_equation(p, terms.to_expr(v)) for p, v in example.parameters.items()
    )
    return create_message("proof.example_with" if values else "proof.example", parameters=values)


def _tabulate_cells(example: ExplicitDistribution) -> DisplayTable:
    total = sum(weight for _, weight in example.cells)
    rows = tuple(
        (terms.to_event(cell), terms.to_expr(Fraction(weight, total)))
        for cell, weight in example.cells
        if weight
    )
    return DisplayTable(
        (create_message("proof.outcome"), create_message("proof.probability")), rows
    )


def _instantiate_term(term: Expr, assignment: Assignment) -> Expr:
    """Return `term` at `assignment`, which does not reach a conditional mean inside another."""

    def instantiate_part(part: terms.Term) -> terms.Term | None:
        if isinstance(part, Measure):
            given = terms.instantiate_term(part.given, assignment, is_random_context=True)
            return Measure(part.kind, part.arguments, given)
        is_leaf = isinstance(part, Prob | terms.Binder | terms.ValueOf)
        return terms.instantiate_term(part, assignment) if is_leaf else None

    return terms.transform_term(term, instantiate_part)


def _list_forms(example: ExplicitDistribution, term: Expr, assignment: Assignment) -> list[Expr]:
    """Return `term` with the example's numbers put in, and then its value."""

    def substitute_value(part: terms.Term) -> terms.Term | None:
        if not isinstance(part, Prob | Measure | terms.Binder | terms.Parameter | terms.ValueOf):
            return None
        return terms.to_expr(example.evaluate_term(part, assignment))

    form = term
    if isinstance(term, Prob) and term.given != terms.CERTAIN_EVENT:
        form = terms.Div(Prob(terms.create_conjunction(term.event, term.given)), Prob(term.given))
    value = terms.to_expr(Fraction(example.evaluate_term(term, assignment)))
    return list(dict.fromkeys([terms.transform_term(form, substitute_value), value]))


def prove_general_refutation(
    backend: Backend, proposition: Proposition, instance: FamilyInstance, refutation: Theorem
) -> tuple[Theorem, Theorem]:
    """Return the sentence that fixes the size, and that `proposition` is false as `instance` is."""
    results = [QueryResult(other, False) for other in instance.list_instances(proposition)]
    is_instance = instance.general_problem is backend.problem and refutation.result in results
    require(is_instance, "`refutation` is not about an instance of `proposition`")
    has_noisy_or = any(family.noisy_effects for family in backend.problem.families)
    require_side_condition(not has_noisy_or, "`instance` does not keep the form of a noisy-OR")
    sizes = tuple(terms.create_equation(*item) for item in instance.sizes.items())
    message, result = create_message("solve.concluded"), QueryResult(proposition, False)
    conclusion = Theorem(message, result=result, context=backend.context)
    return Theorem(create_message("indexed.take_size", size=sizes), "counterexample"), conclusion
