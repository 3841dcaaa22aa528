"""The value of a term in one distribution whose outcomes are listed, at any states of its indices.

Unlike in a problem, a variable needs no declared states, and a mean may contain a conditional one.
"""

import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from symprob.backends.answer_types import UnsupportedError
from symprob.backends.facts.expansion import expand_claim
from symprob.core import terms
from symprob.core.terms import Assignment, Binder, Claim, Expr, Measure, Prob, Relation, Variable
from symprob.core.terms.evaluation import divide_values

MAX_EXPONENT = 12

type States = Mapping[Variable, Sequence[str]]


def list_relations(claim: Claim) -> list[Relation]:
    """Return comparisons of two terms whose conjunction, at all states, is `claim`.

    Those of an independence are conditional, and are vacuous where the condition is impossible.
    """
    if isinstance(claim, terms.Independent):
        sizes = range(2, 3 if claim.pairwise else len(claim.members) + 1)
        groups = (g for size in sizes for g in itertools.combinations(claim.members, size))
        return [
            terms.create_equation(
                Prob(terms.create_conjunction(*group), claim.given),
                terms.Mul(tuple(Prob(member, claim.given) for member in group)),
            )
            for group in groups
        ]
    comparisons = (
        terms.get_comparisons(claim) if isinstance(claim, Relation) else expand_claim(claim)
    )
    return [Relation((left, right), (operator,)) for left, operator, right in comparisons]


def list_indices(term: terms.Term) -> list[Variable]:
    """Return the free variables of `term`. The Y of E[E[X | Y]] is random, and is not one."""

    def drop_arguments(subterm: terms.Term) -> terms.Term | None:
        return Prob(subterm.given) if isinstance(subterm, Measure) else None

    return list(terms.get_free_variables(terms.transform_term(term, drop_arguments)))


def list_cells(states: States) -> list[Assignment]:
    return [dict(zip(states, row, strict=True)) for row in itertools.product(*states.values())]


class ExplicitDistribution:
    """`weights` has a number for each of `list_cells(states)`. They need not sum to 1."""

    def __init__(
        self, states: States, weights: Iterable[Any], parameters: Mapping[terms.Parameter, Fraction]
    ) -> None:
        self.states, self.parameters = states, parameters
        self.cells = list(zip(list_cells(states), weights, strict=True))
        self._values: dict[Hashable, Any] = {}

    def iter_assignments(self, variables: Iterable[Variable]) -> Iterator[Assignment]:
        return iter(list_cells({v: self.states.get(v, v.states) for v in variables}))

    def evaluate_term(self, term: Expr, assignment: Assignment = frozendict()) -> Any:
        """Return the value of `term`. Raise `Undefined` if it divides by 0."""
        match term:
            case terms.Parameter():
                return self.convert_number(self.parameters[term])
            case terms.Number() | terms.ValueOf() | terms.Indicator():
                return self.convert_number(terms.evaluate_expr(term, assignment=assignment))
            case terms.Add(operands):
                return sum(self.evaluate_term(operand, assignment) for operand in operands)
            case terms.Mul(operands):
                return math.prod(self.evaluate_term(operand, assignment) for operand in operands)
            case terms.Neg(operand):
                return -self.evaluate_term(operand, assignment)
            case terms.Div(numerator, denominator):
                sides = (self.evaluate_term(side, assignment) for side in (numerator, denominator))
                return self.divide_values(*sides)
            case terms.Pow(base, terms.Number(exponent)) if exponent in range(MAX_EXPONENT + 1):
                return self.evaluate_term(base, assignment) ** int(exponent)
            case Binder(tuple(variables), body, "sum"):
                assignments = self.iter_assignments(variables)
                return sum(self.evaluate_term(body, {**assignment, **a}) for a in assignments)
            case Prob() | Measure("E" | "Var" | "Cov") if not terms.find_subterms(term, terms.Do):
                return self._evaluate_quantity(term, assignment)
        raise UnsupportedError(
            "a proof can use only P, E, Var and Cov, with sums, products and whole powers",
            "Ask for the claim with find instead.",
        )

    def convert_number(self, value: Fraction) -> Any:
        return value

    def divide_values(self, numerator: Any, denominator: Any) -> Any:
        return divide_values(Fraction(numerator), Fraction(denominator))

    def weight_value(self, weight: Any, term: Expr, assignment: Assignment) -> Any:
        """Return `weight` times the value of `term`, which may be undefined if `weight` is 0."""
        return weight and weight * self.evaluate_term(term, assignment)

    def _evaluate_quantity(self, term: Prob | Measure, assignment: Assignment) -> Any:
        given = terms.instantiate_term(term.given, assignment, is_random_context=True)
        if isinstance(term, Prob):
            event = terms.instantiate_term(term.event, assignment, is_random_context=True)
            joint = terms.create_conjunction(given, event)
            return self.divide_values(self._sum_weights(joint), self._sum_weights(given))
        first, second = term.arguments[0], term.arguments[-1]
        assert isinstance(first, Expr) and isinstance(second, Expr)
        if term.kind == "E":
            return self._compute_mean(first, given)
        product_of_means = self._compute_mean(first, given) * self._compute_mean(second, given)
        return self._compute_mean(terms.Mul((first, second)), given) - product_of_means

    def _sum_weights(self, event: terms.Event) -> Any:
        if event not in self._values:
            self._values[event] = sum(w for c, w in self.cells if terms.evaluate_event(event, c))
        return self._values[event]

    def _compute_mean(self, quantity: Expr, given: terms.Event) -> Any:
        if (key := (quantity, given)) not in self._values:
            cells = ((c, w) for c, w in self.cells if terms.evaluate_event(given, c))
            total = sum(self.weight_value(weight, quantity, cell) for cell, weight in cells)
            self._values[key] = self.divide_values(total, self._sum_weights(given))
        return self._values[key]
