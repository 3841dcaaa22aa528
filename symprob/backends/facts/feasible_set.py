"""The set of distributions that satisfy some facts, and the values that they all share."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction

from msgspec import Struct

from symprob.backends.facts.algebra import Preconditions, Rank, create_zero_divisor_error
from symprob.backends.facts.cells import create_event_limit_error
from symprob.backends.facts.conditions import Condition, Point, collect_unknowns, to_exact_value
from symprob.backends.facts.formulas import generate_candidate_formulas
from symprob.backends.facts.parameterizations import CellAlgebra, NetworkAlgebra
from symprob.backends.facts.polynomials import Polynomial, Ratio
from symprob.backends.facts.system import DETAIL_TIME_FRACTION, ConstraintSystem
from symprob.backends.timeouts import limit_cpu_time
from symprob.core import limits, terms
from symprob.core.diagnostics import LimitError, Undefined
from symprob.core.notation import render_text
from symprob.core.problems import Fact
from symprob.core.terms import Expr, Parameter, Value

MAX_LISTED_VALUES = 4  # a quantity with more values is reported by its bounds


class QueryContext(Struct, frozen=True):
    """The facts and the preconditions of one query. `point` satisfies both."""

    system: ConstraintSystem
    preconditions: Sequence[Condition]
    point: Point
    unknowns: Sequence[int]


class FeasibleSet:
    def __init__(self, algebra: CellAlgebra | NetworkAlgebra, facts: Sequence[Fact]) -> None:
        self.algebra = algebra
        self.sample_space = algebra.sample_space if isinstance(algebra, CellAlgebra) else None
        self.facts = facts
        preconditions: Preconditions = {}
        try:
            stated_conditions = [
                c for fact in facts for c in algebra.convert_claim(fact.claim, preconditions)
            ]
        except Undefined:  # a fact conditions on an impossible event
            stated_conditions = [Condition(Polynomial(), ">")]
        conditions = [*stated_conditions, *preconditions, *algebra.build_axioms()]
        self.unknowns = algebra.collect_dependencies(collect_unknowns(conditions))
        self.system = ConstraintSystem(
            algebra.get_rank, [*conditions, *self.algebra.get_defining_conditions(self.unknowns)]
        ).substitute_unique_roots()
        self._values: dict[Expr, Value | None] = {}
        self._contexts: dict[Hashable, QueryContext] = {}
        exceeds_nonlinear_limit = len(self.system.unknowns) > 2**limits.NONLINEAR_EVENTS
        if exceeds_nonlinear_limit and not self.system.is_linear and self.sample_space:
            raise create_event_limit_error(self.sample_space.variables, linear=False)

    @property
    def is_nonempty(self) -> bool:
        return self.system.feasible_point is not None

    def get_context(
        self, query_unknowns: Iterable[int], preconditions: Preconditions
    ) -> QueryContext:
        """Return the context for `query_unknowns` and `preconditions`.

        Raise `Undefined` if no feasible distribution satisfies `preconditions`.
        """
        new_unknowns = self.algebra.collect_dependencies(
            [*query_unknowns, *collect_unknowns(preconditions)], set(self.unknowns)
        )
        if (cache_key := (*new_unknowns, *preconditions)) not in self._contexts:
            self._contexts[cache_key] = self._build_context(new_unknowns, preconditions)
        return self._contexts[cache_key]

    def _build_context(
        self, new_unknowns: Sequence[int], preconditions: Preconditions
    ) -> QueryContext:
        system = self.system.with_conditions(self.algebra.get_defining_conditions(new_unknowns))
        if (point := system.find_point(list(preconditions))) is not None:
            return QueryContext(system, list(preconditions), point, [*self.unknowns, *new_unknowns])
        for precondition, divisor in preconditions.items():
            if system.feasible_point is not None and system.find_point([precondition]) is None:
                raise create_zero_divisor_error(divisor)
        raise Undefined("no distribution that fits the facts gives this a real value")

    def encode_expression(self, expr: Expr) -> tuple[QueryContext, Ratio]:
        preconditions: Preconditions = {}
        target = self.algebra.to_ratio(expr, preconditions)
        context = self.get_context(target.unknowns, preconditions)
        return context, target.substitute_unknowns(context.system.substitutions)

    def find_unique_value(self, expr: Expr) -> Value | None:
        """Return `expr` as a number or a formula in the free parameters, or None if neither."""
        if expr not in self._values:
            self._values[expr] = self._solve_for_target(*self.encode_expression(expr))
        return self._values[expr]

    def enumerate_value_points(self, context: QueryContext, target: Ratio) -> list[Point] | None:
        """Return one point per value of `target`, or None if there are over `MAX_LISTED_VALUES`.

        Also return None if the system is linear or the search times out.
        """
        system, points = context.system, [context.point]
        with suppress(LimitError), limit_cpu_time(2 * DETAIL_TIME_FRACTION):
            while len(points) <= MAX_LISTED_VALUES and not system.is_linear:
                values = [system.evaluate_ratio(target, point) for point in points]
                next_point = system.find_differing_point(target, values, context.preconditions)
                if next_point is None:
                    return points
                points.append(next_point)
        return None

    def is_exact(self, context: QueryContext) -> bool:
        return all(self.algebra.unknowns[index].is_exact for index in context.unknowns)

    def require_exact(self, context: QueryContext) -> None:
        """Raise `LimitError` if an unknown of `context` is only approximated.

        Two points with different values would then not prove that a quantity is undetermined.
        """
        for unknown in map(self.algebra.unknowns.__getitem__, context.unknowns):
            if not unknown.is_exact:
                term_text = render_text(unknown.term)
                raise LimitError(
                    f"the solver gave up: it cannot reason about {term_text} exactly",
                    "State the probabilities that the question needs directly.",
                )

    def _solve_for_target(self, context: QueryContext, target: Ratio) -> Value | None:
        if self.algebra.has_min_rank(Rank.FUNCTION, target):
            return self._build_formula(target)
        if (constant := _find_constant_value(context, target)) is not None:
            return constant
        if not any(self.algebra.get_rank(u) >= Rank.PARAMETER for u in context.unknowns):
            return None
        if context.system.equations and self.enumerate_value_points(context, target):
            return None  # a parameter with two possible values is not free
        if self.algebra.has_min_rank(Rank.PARAMETER, target):
            return self._build_formula(target)
        system = context.system.tightened_system
        target = target.substitute_unknowns(system.substitutions)
        if self.algebra.has_min_rank(Rank.PARAMETER, target):
            return self._build_formula(target)
        # sympy rewrites (1/2)^k as 2^-k, which would be another unknown, so it gets placeholders.
        placeholders = {
            Parameter(f'"function {index}"'): unknown.term
            for index in context.unknowns
            if (unknown := self.algebra.unknowns[index]).rank == Rank.FUNCTION
            and not unknown.is_exact
        }
        symbols = {
            self.algebra.unknown_indices[term]: terms.create_symbol(p.name)
            for p, term in placeholders.items()
        }

        def get_parameter_value(index: int) -> Value | None:
            return symbols[index] if index in symbols else self._evaluate_unknown(index)

        for formula in generate_candidate_formulas(target, system.equations, get_parameter_value):
            candidate = terms.substitute_terms(terms.to_expr(formula), placeholders)
            if self._verify_formula(context, target, candidate):
                if not placeholders:
                    return formula
                value = terms.evaluate_expr(candidate, self._evaluate_parameter)
                return terms.simplify_value(value)
        return None

    def _build_formula(self, target: Ratio) -> Value:
        if not target.unknowns:
            return target.numerator.constant
        numerator, denominator = (
            p.evaluate_at(self._evaluate_unknown, Fraction)
            for p in (target.numerator, target.denominator)
        )
        return terms.simplify_value(numerator / denominator)

    def _evaluate_unknown(self, index: int) -> Value | None:
        """Return unknown `index` in terms of the free parameters, or None if its rank is lower."""
        unknown = self.algebra.unknowns[index]
        if unknown.rank < Rank.PARAMETER:
            return None
        return terms.evaluate_expr(unknown.term, self._evaluate_parameter)

    def _evaluate_parameter(self, parameter: Expr) -> Value:
        if not isinstance(parameter, Parameter):  # a probability inside a function, as in an SD
            if (value := self.find_unique_value(parameter)) is None:
                message = "the solver cannot take this function of an undetermined probability"
                raise LimitError(message, "Ask for the quantity inside it.")
            return value
        context, target = self.encode_expression(parameter)
        if (constant := _find_constant_value(context, target)) is not None:
            return constant
        is_solved = self.algebra.unknown_indices[parameter] in context.system.substitutions
        if is_solved and all(self.algebra.get_rank(u) == Rank.PARAMETER for u in target.unknowns):
            return self._build_formula(target)
        return terms.create_symbol(parameter.name)

    def _verify_formula(self, context: QueryContext, target: Ratio, formula: Expr) -> bool:
        """Return whether `target` equals `formula` wherever `formula` is defined."""
        preconditions: Preconditions = dict.fromkeys(context.preconditions, terms.to_expr(1))
        try:
            candidate = self.algebra.to_ratio(formula, preconditions)
            joint_context = self.get_context(
                [*context.unknowns, *candidate.unknowns], preconditions
            )
        except Undefined:
            return False
        counterexample = joint_context.system.find_differing_point(
            target - candidate, [Fraction(0)], joint_context.preconditions
        )
        return counterexample is None


def _find_constant_value(context: QueryContext, target: Ratio) -> Value | None:
    """Return the value of `target` if it is the same at every point of `context`, or None."""
    value = context.system.evaluate_ratio(target, context.point)
    differing_point = context.system.find_differing_point(target, [value], context.preconditions)
    return to_exact_value(value) if differing_point is None else None
