"""The revised simplex method in integer arithmetic, for linear conditions.

z3 can decide these too, but its optimiser stalls on the 1,024 cells of ten events. These problems
have few rows and many columns, which suits the revised method.
"""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from heapq import nlargest
from operator import mul
from typing import NamedTuple

from symprob.backends.facts.conditions import Condition, collect_unknowns, create_timeout_error
from symprob.backends.facts.polynomials import UNIT_POLYNOMIAL, Polynomial
from symprob.backends.timeouts import get_remaining_seconds, limit_cpu_time

MAX_PRICING_CANDIDATES = 100

type Vertex = dict[int, Fraction]


class Unbounded(Exception):
    """The objective has no maximum."""


def find_point(conditions: Sequence[Condition]) -> Vertex | None:
    """Return a point that satisfies `conditions`, maximising the strict ones' slack, or None."""
    slack_index = 1 + max(collect_unknowns(conditions), default=0)
    slack = Polynomial.from_unknowns(slack_index)
    non_strict = [c for c in conditions if c.operator in "=≥"]
    strict = [Condition(c.polynomial - slack, "≥") for c in conditions if c.operator == ">"]
    if strict:
        slack_bound = Condition(UNIT_POLYNOMIAL - slack, "≥")
        point = maximise_objective([*non_strict, *strict, slack_bound], slack)
    else:
        point = maximise_objective(non_strict, Polynomial())
    if point is None or (strict and point.pop(slack_index) <= 0):
        return None
    for disequality in (c for c in conditions if c.operator == "≠"):
        if disequality.polynomial.evaluate_at(lambda unknown: point.get(unknown, 0)) == 0:
            others = [c for c in conditions if c is not disequality]
            sides = (disequality.polynomial, disequality.polynomial.scale_by(Fraction(-1)))
            points = (find_point([*others, Condition(side, ">")]) for side in sides)
            return next((candidate for candidate in points if candidate is not None), None)
    return point


def maximise_objective(conditions: Sequence[Condition], objective: Polynomial) -> Vertex | None:
    """Return a vertex that maximises `objective` under the = and ≥ `conditions`.

    Return None if they are infeasible. Raise `Unbounded` if there is no maximum.
    """
    unknowns = sorted(collect_unknowns(conditions) | objective.unknowns)
    sign_conditions = {
        c for c in conditions if c.operator == "≥" and _is_positive_linear_monomial(c.polynomial)
    }
    nonnegative = collect_unknowns(sign_conditions)
    entries: dict[int, dict[int, int]] = defaultdict(dict)
    slacks, right_sides = [], []
    for row, condition in enumerate(c for c in conditions if c not in sign_conditions):
        row_sign = -1 if condition.polynomial.constant > 0 else 1  # right sides are not negative
        integer_terms = condition.polynomial.integer_terms
        right_sides.append(abs(integer_terms.get((), 0)))
        for unknown in condition.polynomial.unknowns:
            entries[unknown][row] = row_sign * integer_terms[unknown,]
        slacks += [_Column((row,), (-row_sign,), 0)] * (condition.operator == "≥")
    # An unknown of either sign is the difference of two that are not negative.
    signed_unknowns = [
        (u, sign) for u in unknowns for sign in ((1,) if u in nonnegative else (1, -1))
    ]
    objective_coefficients = objective.integer_terms
    columns = [
        _Column(
            (*entries[u],),
            (*(sign * n for n in entries[u].values()),),
            sign * objective_coefficients.get((u,), 0),
        )
        for u, sign in signed_unknowns
    ]
    if (basic_values := _Tableau([*columns, *slacks], right_sides).find_optimum()) is None:
        return None
    point = dict.fromkeys(unknowns, Fraction(0))
    for index, (unknown, sign) in enumerate(signed_unknowns):
        if index in basic_values:
            point[unknown] += sign * basic_values[index]
    return point


class _Column(NamedTuple):
    rows: tuple[int, ...]
    coefficients: tuple[int, ...]
    objective_coefficient: int

    def compute_dot_product(self, vector: Sequence[int]) -> int:
        components = map(vector.__getitem__, self.rows)
        return int(sum(map(mul, components, self.coefficients, strict=True)))


class _Tableau:
    """A tableau for maximising c · x subject to Ax = b and x ≥ 0.

    Row i is row i of B⁻¹ followed by that of B⁻¹b, all times `scale`, for the basis B. The initial
    basis consists of artificial columns, represented by None.
    """

    def __init__(self, columns: Sequence[_Column], right_sides: Sequence[int]) -> None:
        self.columns = columns
        self.rows = [
            [int(i == j) for j in range(len(right_sides))] + [b] for i, b in enumerate(right_sides)
        ]
        self.basis: list[int | None] = [None] * len(right_sides)
        self.scale = 1

    @limit_cpu_time()
    def find_optimum(self) -> dict[int, Fraction] | None:
        zero_objective = dict.fromkeys(range(len(self.columns)), 0)
        reduced_costs = self._run_phase(zero_objective, artificial_coefficient=-1)
        if any(row[-1] for row, j in zip(self.rows, self.basis, strict=True) if j is None):
            return None
        # A column with a negative phase-1 reduced cost is 0 in every feasible solution.
        objective = {
            j: self.columns[j].objective_coefficient for j in reduced_costs if not reduced_costs[j]
        }
        self._run_phase(objective, artificial_coefficient=0)
        basic = zip(self.basis, self.rows, strict=True)
        return {j: Fraction(row[-1], self.scale) for j, row in basic if j is not None}

    def _run_phase(
        self, objective_coefficients: dict[int, int], artificial_coefficient: int
    ) -> dict[int, int]:
        """Pivot until no column has a positive reduced cost, and return the reduced costs."""
        candidates: list[int] = []
        while get_remaining_seconds() > 0:
            basic_coefficients = [
                artificial_coefficient if j is None else objective_coefficients[j]
                for j in self.basis
            ]
            dual_values = [
                sum(map(mul, basic_coefficients, column, strict=True))
                for column in zip(*self.rows, strict=True)
            ]
            # Partial pricing: pricing all columns dominates the cost, so try `candidates` first.
            for column_indices in (candidates, objective_coefficients):
                reduced_costs = {
                    j: objective_coefficients[j] * self.scale
                    - self.columns[j].compute_dot_product(dual_values)
                    for j in column_indices
                }
                improving = (j for j in reduced_costs if reduced_costs[j] > 0)
                candidates = nlargest(MAX_PRICING_CANDIDATES, improving, reduced_costs.__getitem__)
                if candidates:
                    break
            else:
                return reduced_costs
            self._pivot_on_column(candidates[0])
        raise create_timeout_error()

    def _pivot_on_column(self, entering: int) -> None:
        direction = [self.columns[entering].compute_dot_product(row) for row in self.rows]
        leaving = [i for i, coefficient in enumerate(direction) if coefficient > 0]
        if not leaving:
            raise Unbounded
        for column_index in range(-1, len(direction)):  # the lexicographic rule prevents cycling
            ratios = {i: Fraction(self.rows[i][column_index], direction[i]) for i in leaving}
            min_ratio = min(ratios.values())
            if len(leaving := [i for i in leaving if ratios[i] == min_ratio]) == 1:
                break
        pivot_row, pivot_value = self.rows[leaving[0]], direction[leaving[0]]
        self.rows = [
            row
            if row is pivot_row
            else [
                (a * pivot_value - b * coefficient) // self.scale
                for a, b in zip(row, pivot_row, strict=True)
            ]
            for row, coefficient in zip(self.rows, direction, strict=True)
        ]
        self.basis[leaving[0]], self.scale = entering, pivot_value


def _is_positive_linear_monomial(polynomial: Polynomial) -> bool:
    """Return whether `polynomial` is a positive multiple of one unknown."""
    return len(polynomial.terms) == 1 == polynomial.degree and max(polynomial.terms.values()) > 0
