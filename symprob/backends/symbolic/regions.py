"""The integer points that satisfy linear constraints, as nested ranges to sum over."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from msgspec import Struct

from symprob.backends.answer_types import UnsupportedError
from symprob.backends.symbolic.assumptions import Assumptions
from symprob.backends.symbolic.constraints import Affine, Constraint, split_event
from symprob.core import terms
from symprob.core.terms import INFINITY, Expr, IntegerRange, Parameter, RangeIndex, Relation
lazy from symprob.core.notation import render_text

type Solution = tuple[dict[Expr, Affine], terms.Scope]
"""The value of each unknown, in terms of the indices of the nested ranges."""


class MissingAssumptionError(UnsupportedError):
    """The regions depend on whether `condition`, on the parameters, holds."""

    condition: Relation
    is_generic: bool  # as in `Constraint`


class RegionSolver(Struct, frozen=True):
    assumptions: Assumptions
    indices: Mapping[Expr, Parameter]  # for each unknown, should it need a range

    def iter_solutions(
        self, constraints: Sequence[Constraint], unknowns: Sequence[Expr]
    ) -> Iterator[Solution]:
        """Yield disjoint solutions that cover `constraints`. The last unknown is the innermost."""
        constraints = [constraint.reduce_weights() for constraint in constraints]
        if any(_is_false(constraint) for constraint in constraints):
            return
        constraints = list(dict.fromkeys(c for c in constraints if c.form.weights))
        if not unknowns:
            if self._are_satisfied(constraints):
                yield {}, ()
            return
        for unknown, equation in product(unknowns[::-1], constraints):
            if equation.is_equation and abs(equation.form.weights.get(unknown, 0)) == 1:
                yield from self._iter_substitutions(constraints, unknowns, unknown, equation)
                return
        yield from self._iter_ranges(constraints, unknowns)

    def _iter_substitutions(
        self,
        constraints: Sequence[Constraint],
        unknowns: Sequence[Expr],
        unknown: Expr,
        equation: Constraint,
    ) -> Iterator[Solution]:
        value = _solve_for(unknown, equation)
        reduced = [
            Constraint(c.form.substitute_atoms({unknown: value}), c.is_equation, c.is_generic)
            for c in constraints
        ]
        for values, scope in self.iter_solutions(reduced, [u for u in unknowns if u != unknown]):
            yield {**values, unknown: value.substitute_atoms(values)}, scope

    def _iter_ranges(
        self, constraints: Sequence[Constraint], unknowns: Sequence[Expr]
    ) -> Iterator[Solution]:
        """Yield a solution for each choice of the greatest lower and least upper bound."""
        *outer_unknowns, unknown = unknowns
        bounds: dict[int, list[Constraint]] = {0: [], 1: [], -1: []}  # by the weight of `unknown`
        # The first bound is assumed to be the tightest: the event's, and else one that varies.
        for constraint in sorted(constraints, key=lambda c: (c.is_generic, -len(c.form.weights))):
            if (weight := constraint.form.weights.get(unknown, 0)) not in bounds:
                raise UnsupportedError(
                    f"the values that satisfy {render_text(constraint.to_relation())} have gaps",
                    "Ask for a range of the variable itself.",
                )
            bounds[weight].append(constraint)
        upper_bounds: Sequence[Constraint | None] = bounds[-1]
        for lower, upper in product(bounds[1], upper_bounds or [None]):
            conditions = [*bounds[0], *_iter_dominance(lower, bounds[1])]
            if upper:
                conditions += _iter_dominance(upper, bounds[-1])
                conditions.append(Constraint(lower.form + upper.form, is_generic=True))
            for values, scope in self.iter_solutions(conditions, outer_unknowns):
                low = _solve_for(unknown, lower).substitute_atoms(values)
                high = _solve_for(unknown, upper).substitute_atoms(values) if upper else None
                if low == high:
                    yield {**values, unknown: low}, scope
                    continue
                domain = IntegerRange(low.to_expr(), high.to_expr() if high else INFINITY)
                index = RangeIndex(self.indices[unknown], domain)
                yield {**values, unknown: Affine.from_atom(index.parameter)}, (*scope, index)

    def _are_satisfied(self, constraints: Sequence[Constraint]) -> bool:
        """Return whether the assumptions imply `constraints`, if they do not contradict them."""
        open_constraints = [
            c for c in constraints if not self.assumptions.can_prove(c.to_relation())
        ]
        if not open_constraints:
            return True
        if self.assumptions.can_refute(terms.And(tuple(c.to_relation() for c in constraints))):
            return False
        constraint = min(open_constraints, key=lambda constraint: constraint.is_generic)
        text = render_text(constraint.to_relation())
        error = MissingAssumptionError(
            f"the answer depends on whether {text}", f"State it, or its opposite, as a fact: {text}"
        )
        error.condition, error.is_generic = constraint.to_relation(), constraint.is_generic
        raise error


def split_range(
    index: RangeIndex, condition: Relation, assumptions: Assumptions
) -> tuple[RangeIndex, RangeIndex]:
    """Return the two parts of the range of `index`, on each of which `condition` is constant."""
    [[constraint]], domain = split_event(condition), index.domain
    weight = constraint.form.weights[index.parameter]
    message = f"the term of this sum depends on whether {render_text(condition)}"
    error = UnsupportedError(message, "Split the sum.")
    if constraint.is_equation or abs(weight) != 1:
        raise error
    start = _solve_for(index.parameter, constraint) + Affine(constant=int(weight < 0))
    end = (start - Affine(constant=1)).to_expr()
    # Both parts must be ranges: an assumption to make them so may leave only a degenerate case.
    bounds = (domain.low, start.to_expr()), (end, domain.high)
    if not all(
        INFINITY in pair or assumptions.can_prove(Relation(pair, ("≤",))) for pair in bounds
    ):
        raise error
    ranges = IntegerRange(domain.low, end), IntegerRange(start.to_expr(), domain.high)
    return RangeIndex(index.parameter, ranges[0]), RangeIndex(index.parameter, ranges[1])


def _is_false(constraint: Constraint) -> bool:
    form = constraint.form
    return not form.weights and (
        form.constant < 0 or (constraint.is_equation and form.constant > 0)
    )


def _solve_for(unknown: Expr, constraint: Constraint) -> Affine:
    """Return the value of `unknown` at which `constraint` is tight. Its weight must be ±1."""
    return Affine.from_atom(unknown) - constraint.form * constraint.form.weights[unknown]


def _iter_dominance(bound: Constraint, bounds: Sequence[Constraint]) -> Iterator[Constraint]:
    """Yield the conditions that `bound` is the first of the tightest among `bounds`."""
    position = bounds.index(bound)
    for index, other in enumerate(bounds):
        slack = other.form - bound.form - Affine(constant=int(index < position))
        yield Constraint(slack, is_generic=bound.is_generic or other.is_generic)
