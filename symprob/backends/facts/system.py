"""Polynomial constraints, reduced by substitution, and the search for their solutions."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

from symprob.backends.facts import simplex, smt
from symprob.backends.facts.conditions import Condition, Point, Real, collect_unknowns
from symprob.backends.facts.polynomials import UNIT_POLYNOMIAL, Polynomial, Ratio
from symprob.backends.timeouts import limit_cpu_time
from symprob.core.diagnostics import LimitError

MAX_SUBSTITUTION_TERMS = 200  # for longer equations, the simplex method is faster
DETAIL_TIME_FRACTION = 1 / 8  # of the remaining time, for optional details of an answer
AUXILIARY_UNKNOWN = -1  # an index that no unknown of a problem has

type RankFunction = Callable[[int], int]
"""An equation is solved only for one of its unknowns of least rank."""


class ConstraintSystem:
    def __init__(
        self,
        get_rank: RankFunction,
        conditions: Iterable[Condition],
        base: ConstraintSystem | None = None,
    ) -> None:
        self.get_rank = get_rank
        self.substitutions: dict[int, Polynomial] = dict(base.substitutions) if base else {}
        self.conditions: list[Condition] = [*(base.conditions if base else ()), *conditions]
        while self._solve_equations():
            pass

    def with_conditions(self, conditions: Sequence[Condition]) -> ConstraintSystem:
        return ConstraintSystem(self.get_rank, conditions, self) if conditions else self

    @property
    def equations(self) -> list[Polynomial]:
        return [condition.polynomial for condition in self.conditions if condition.operator == "="]

    @property
    def is_refuted(self) -> bool:
        return any(condition.truth_value is False for condition in self.conditions)

    @cached_property
    def is_linear(self) -> bool:
        return all(condition.polynomial.degree <= 1 for condition in self.conditions)

    @cached_property
    def unknowns(self) -> set[int]:
        return collect_unknowns(self.conditions)

    @cached_property
    def feasible_point(self) -> Point | None:
        """A solution, or None if the system is unsatisfiable."""
        return None if self.is_refuted else find_feasible_point(self.conditions)

    def find_point(
        self,
        conditions: Sequence[Condition] = (),
        one_of: Sequence[Condition] | None = None,
        fixed_values: Point | None = None,
    ) -> Point | None:
        """Return a solution that also satisfies `conditions` and one of `one_of`, or None."""
        required = self._reduce_conditions(conditions)
        options = [option.substitute_unknowns(self.substitutions) for option in one_of or ()]
        has_disjunction = one_of is not None and not any(option.truth_value for option in options)
        options = [option for option in options if has_disjunction and option.truth_value is None]
        if has_disjunction and not options:
            return None
        if any(condition.truth_value is False for condition in required):
            return None
        if not (required or options or fixed_values):
            return self.feasible_point
        return find_feasible_point(self.conditions + required, options or None, fixed_values)

    def find_interior_point(
        self, conditions: Sequence[Condition], one_of: Sequence[Condition] | None = None
    ) -> Point | None:
        """Like `find_point`, but prefer a solution with no zero probability, as less degenerate."""
        strict_conditions = [
            Condition(c.polynomial, ">") for c in self.conditions if c.operator == "≥"
        ]
        with suppress(LimitError), limit_cpu_time(DETAIL_TIME_FRACTION):
            if len(strict_conditions) <= MAX_SUBSTITUTION_TERMS // 2 and (
                point := self.find_point([*conditions, *strict_conditions], one_of)
            ):
                return point
        return self.find_point(conditions, one_of)

    def evaluate_ratio(self, target: Ratio, point: Point) -> Real:
        return smt.evaluate_ratio(target.substitute_unknowns(self.substitutions), point)

    def find_differing_point(
        self,
        target: Ratio,
        values: Sequence[Real],
        conditions: Sequence[Condition],
    ) -> Point | None:
        """Return a solution that satisfies `conditions` with `target` not in `values`, or None."""
        target = target.substitute_unknowns(self.substitutions)
        fixed_values: dict[int, Real] = {}
        disequalities = []
        for value in values:
            if isinstance(value, Fraction):
                number = Polynomial.from_constant(value)
            else:
                auxiliary = AUXILIARY_UNKNOWN - len(fixed_values)
                number = Polynomial.from_unknowns(auxiliary)
                fixed_values[auxiliary] = value
            disequalities.append(Condition(target.numerator - number * target.denominator, "≠"))
        return self.find_point([*conditions, *disequalities], None, fixed_values)

    def compute_supremum(self, target: Ratio, conditions: Sequence[Condition]) -> Fraction | None:
        """Return the supremum of `target` under `conditions`, or None if it is unbounded.

        `target` must be a linear ratio with a positive denominator. This uses the Charnes-Cooper
        transformation: with t = 1/denominator, the ratio is linear in t × unknown.
        """

        def homogenize_polynomial(polynomial: Polynomial) -> Polynomial:
            return Polynomial(
                (monomial or (AUXILIARY_UNKNOWN,), coefficient)
                for monomial, coefficient in polynomial.terms.items()
            )

        reduced = self._reduce_conditions(conditions)
        closure = [
            Condition(homogenize_polynomial(c.polynomial), "=" if c.operator == "=" else "≥")
            for c in [*self.conditions, *reduced, Condition(UNIT_POLYNOMIAL, "≥")]
            if c.operator != "≠"
        ]
        closure.append(Condition(homogenize_polynomial(target.denominator) - UNIT_POLYNOMIAL, "="))
        objective = homogenize_polynomial(target.numerator)
        try:
            vertex = simplex.maximise_objective(closure, objective)
        except simplex.Unbounded:
            return None
        assert vertex is not None
        return Fraction(objective.evaluate_at(vertex.__getitem__))

    @cached_property
    def tightened_system(self) -> ConstraintSystem:
        """An equivalent system in which each ≥ that holds only with equality is an equation."""
        tight = [condition.polynomial for condition in self.conditions if condition.operator == "≥"]
        point = self.feasible_point
        while point is not None:
            tight = [p for p in tight if smt.evaluate_ratio(Ratio(p), point) == 0]
            total_slack = Polynomial(term for p in tight for term in p.terms.items())
            point = self.find_point([Condition(total_slack, ">")])
        return self.with_conditions([Condition(p, "=") for p in tight])

    def substitute_unique_roots(self) -> ConstraintSystem:
        """Return an equivalent system with each unknown that has a unique rational root solved."""
        for equation in self.equations:
            if len(equation.unknowns) != 1 or self.is_refuted:
                continue
            univariate = [c for c in self.conditions if c.polynomial.unknowns == equation.unknowns]
            (unknown,) = equation.unknowns
            root = (find_feasible_point(univariate) or {}).get(unknown)
            if isinstance(root, Fraction):
                difference = Polynomial.from_unknowns(unknown) - Polynomial.from_constant(root)
                if find_feasible_point([*univariate, Condition(difference, "≠")]) is None:
                    solved_system = self.with_conditions([Condition(difference, "=")])
                    return solved_system.substitute_unique_roots()
        return self

    def _reduce_conditions(self, conditions: Iterable[Condition]) -> list[Condition]:
        reduced = (condition.substitute_unknowns(self.substitutions) for condition in conditions)
        return list(dict.fromkeys(condition for condition in reduced if not condition.truth_value))

    def _solve_equations(self) -> bool:
        """Solve the linear equations, or else one nonlinear one. Return whether any was solved."""
        self.conditions = self._reduce_conditions(self.conditions)
        if self.is_refuted:
            return False
        nonzero = [c.polynomial for c in self.conditions if c.operator in (">", "≠")]
        equations = [_remove_nonzero_factors(nonzero, equation) for equation in self.equations]
        equations.sort(key=lambda equation: len(equation.terms))
        self.conditions = [c for c in self.conditions if c.operator != "="]
        self.conditions += [Condition(equation, "=") for equation in equations]
        solved = [self._solve_equation(equation) for equation in equations if equation.degree == 1]
        return any(solved) or any(self._solve_equation(e) for e in equations if e.degree > 1)

    def _solve_equation(self, equation: Polynomial) -> bool:
        equation = equation.substitute_unknowns(self.substitutions)
        if not equation.unknowns or len(equation.terms) > MAX_SUBSTITUTION_TERMS:
            return False
        min_rank = min(map(self.get_rank, equation.unknowns))
        occurrence_counts = Counter(unknown for monomial in equation.terms for unknown in monomial)
        isolated_unknowns = [
            u for u in occurrence_counts if occurrence_counts[u] == 1 and (u,) in equation.terms
        ]
        unknown = max((u for u in isolated_unknowns if self.get_rank(u) == min_rank), default=None)
        if unknown is None:
            return False
        scaled_equation = equation.scale_by(-1 / equation.terms[unknown,])
        solution = {unknown: Polynomial.from_unknowns(unknown) + scaled_equation}
        for other, value in self.substitutions.items():
            if unknown in value.unknowns:
                self.substitutions[other] = value.substitute_unknowns(solution)
        self.substitutions.update(solution)
        return True


def find_feasible_point(
    conditions: Sequence[Condition],
    one_of: Sequence[Condition] | None = None,
    fixed_values: Point | None = None,
) -> Point | None:
    """Return a point that satisfies all `conditions` and one of `one_of`, or None."""
    if fixed_values or any(c.polynomial.degree > 1 for c in [*conditions, *(one_of or ())]):
        return smt.find_point(conditions, one_of, fixed_values)
    choices = [[]] if one_of is None else [[option] for option in one_of]
    points = (simplex.find_point([*conditions, *choice]) for choice in choices)
    return next((point for point in points if point is not None), None)


def _remove_nonzero_factors(factors: Iterable[Polynomial], equation: Polynomial) -> Polynomial:
    """Divide `equation` by the nonzero `factors`, which often makes a conditional fact linear."""
    for factor in factors:
        while equation.degree > 1 and (quotient := equation.divide_exactly(factor)) is not None:
            equation = quotient
    return equation
