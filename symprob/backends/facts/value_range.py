"""The range of values that a quantity or claim takes over the feasible distributions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product

from msgspec import Struct

from symprob.backends.facts.algebra import Preconditions, Rank
from symprob.backends.facts.conditions import Condition, Point, collect_unknowns, to_exact_value
from symprob.backends.facts.expansion import Comparison, expand_claim, is_quantified
from symprob.backends.facts.feasible_set import FeasibleSet, QueryContext
from symprob.backends.facts.polynomials import Polynomial, Ratio
from symprob.backends.facts.system import (
    DETAIL_TIME_FRACTION,
    ConstraintSystem,
    find_feasible_point,
)
from symprob.backends.timeouts import limit_cpu_time
from symprob.core import limits, terms
from symprob.core.diagnostics import LimitError, Undefined
from symprob.core.terms import Add, Assignment, Claim, Expr, Measure, Parameter, Prob, Value
from symprob.core.terms.evaluation import divide_values


class ExampleDistribution(Struct, frozen=True):
    """A feasible distribution, given by its cells or by the network's missing entries."""

    cells: Sequence[tuple[Assignment, Value]]
    entries: Mapping[Prob, Value]
    parameters: Mapping[Parameter, Value]


class ValueRange(Struct, frozen=True):
    examples: tuple[ExampleDistribution, ExampleDistribution]
    bounds: tuple[Value, Value] | None = None
    is_attained: tuple[bool, ...] = (True, True)  # whether each bound is itself a possible value
    values: tuple[Value, ...] = ()  # all possible values, if there are few


def compute_value_range(feasible_set: FeasibleSet, expr: Expr) -> ValueRange:
    """Return the range of `expr`, which must have more than one value in `feasible_set`."""
    context, target = feasible_set.encode_expression(expr)
    if not feasible_set.is_exact(context) and (
        examples := _find_examples_by_perturbation(feasible_set, expr)
    ):
        return ValueRange(examples)
    feasible_set.require_exact(context)
    system = context.system
    if points := feasible_set.enumerate_value_points(context, target):
        values = [to_exact_value(system.evaluate_ratio(target, point)) for point in points]
        ranks = [
            sum(terms.compare_values(other, "<", value) for other in values) for value in values
        ]
        order = sorted(range(len(values)), key=ranks.__getitem__)
        sorted_values = tuple(values[index] for index in order)
        examples = _build_example_pair(feasible_set, context, points[order[0]], points[order[-1]])
        return ValueRange(examples, (sorted_values[0], sorted_values[-1]), values=sorted_values)
    bounds = _compute_bounds(context, target)
    equations = (Condition((target - Ratio.from_constant(b)).numerator, "=") for b in bounds or ())
    bound_points = [system.find_point([*context.preconditions, equation]) for equation in equations]
    if feasible_set.find_unique_value(expr) is None and (
        parameters := _get_parameter_unknowns(feasible_set, context)
    ):
        pair = _find_points_with_equal_parameters(parameters, context, target)
    else:
        pair = _find_differing_points(context, target, bound_points)
    examples = _build_example_pair(feasible_set, context, *pair)
    return ValueRange(examples, bounds, tuple(point is not None for point in bound_points))


def decide_claim(feasible_set: FeasibleSet, claim: Claim) -> bool | None:
    """Return True if `claim` holds in all of `feasible_set`, False if in none, or else None."""
    context, conditions = _encode_claim(feasible_set, claim)
    negations = [condition.to_negation() for condition in conditions]
    if context.system.find_point(context.preconditions, negations) is None:
        return True
    if context.system.find_point([*context.preconditions, *conditions]) is None:
        return False
    feasible_set.require_exact(context)
    return None


def find_claim_examples(
    feasible_set: FeasibleSet, claim: Claim
) -> tuple[ExampleDistribution, ExampleDistribution]:
    """Return an example that satisfies the undetermined `claim` and one that violates it."""
    context, conditions = _encode_claim(feasible_set, claim)
    satisfying_point = context.system.find_interior_point([*context.preconditions, *conditions])
    negations = [condition.to_negation() for condition in conditions]
    violating_point = context.system.find_interior_point(context.preconditions, negations)
    assert satisfying_point is not None and violating_point is not None
    return _build_example_pair(feasible_set, context, satisfying_point, violating_point)


def list_defined_comparisons(feasible_set: FeasibleSet, claim: Claim) -> list[Comparison]:
    """Return the comparisons of `claim`, omitting the states at which it is undefined."""
    comparisons = expand_claim(claim)
    if not is_quantified(claim):
        return comparisons
    defined, errors = [], []
    for left, operator, right in comparisons:
        try:
            feasible_set.encode_expression(Add((left, right)))
        except Undefined as error:
            errors.append(error)
        else:
            defined.append((left, operator, right))
    if not defined:
        raise errors[0]
    return defined


def _find_examples_by_perturbation(
    feasible_set: FeasibleSet, expr: Expr
) -> tuple[ExampleDistribution, ExampleDistribution] | None:
    """Return two examples with different values of `expr`, or None.

    The solver does not support exp or log, so vary each probability and evaluate `expr` directly.
    """
    leaves: list[Expr] = [*terms.find_subterms(expr, Prob), *terms.find_subterms(expr, Parameter)]
    context = feasible_set.encode_expression(terms.create_addition(leaves))[0]
    system = context.system
    ratios = {leaf: feasible_set.encode_expression(leaf)[1] for leaf in leaves}
    inexact = {u for u in context.unknowns if not feasible_set.algebra.unknowns[u].is_exact}
    are_constants = all(feasible_set.algebra.get_rank(u) == Rank.FUNCTION for u in inexact)
    if terms.find_subterms(expr, Measure) or not are_constants:
        return None
    if (
        inexact & system.substitutions.keys()
        or _get_parameter_unknowns(feasible_set, context) - inexact
    ):
        return None  # the facts themselves are equations in such a function

    def evaluate_at(point: Point) -> Value:
        evaluate_polynomial = partial(_evaluate_at_point, feasible_set, context, point)
        for condition in (*system.conditions, *context.preconditions):
            value = evaluate_polynomial(condition.polynomial)
            if not terms.compare_values(value, condition.operator, Fraction()):
                raise Undefined("this point fits only the rounded constants")
        return terms.evaluate_expr(
            expr,
            lambda leaf: divide_values(
                evaluate_polynomial(ratios[leaf].numerator),
                evaluate_polynomial(ratios[leaf].denominator),
            ),
        )

    # Rounded constants give simple examples, which are then verified with the exact constants.
    rounded = {
        u: Polynomial.from_constant(
            Fraction(f"{float(terms.evaluate_expr(feasible_set.algebra.unknowns[u].term)):.2g}")
        )
        for u in inexact
    }
    conditions = [
        c.substitute_unknowns(system.substitutions)
        for c in (*system.conditions, *context.preconditions)
    ]
    rounded_conditions = [
        c.substitute_unknowns(rounded) for c in conditions if c.polynomial.unknowns - inexact
    ]
    rounded_system = ConstraintSystem(
        system.get_rank, [c for c in rounded_conditions if c.operator != "="]
    )
    equations = [c for c in rounded_conditions if c.operator == "="]
    first_point = rounded_system.find_interior_point(equations)
    for ratio in (ratio.substitute_unknowns(rounded) for ratio in ratios.values()):
        value = rounded_system.evaluate_ratio(ratio, first_point) if first_point else None
        if first_point and isinstance(value, Fraction):
            disequality = Condition((ratio - Ratio.from_constant(value)).numerator, "≠")
            second_point = rounded_system.find_interior_point([*equations, disequality])
            with suppress(Undefined):
                if second_point and terms.compare_values(
                    evaluate_at(first_point), "≠", evaluate_at(second_point)
                ):
                    return _build_example_pair(feasible_set, context, first_point, second_point)
    return None


def _evaluate_at_point(
    feasible_set: FeasibleSet, context: QueryContext, point: Point, polynomial: Polynomial
) -> Value:
    """Evaluate `polynomial` at `point`, using the exact value of constants such as exp(−2)."""

    def evaluate_unknown(index: int) -> Value:
        unknown = feasible_set.algebra.unknowns[index]
        if unknown.is_exact:
            return to_exact_value(point.get(index, Fraction(0)))
        return terms.evaluate_expr(unknown.term)

    substituted = polynomial.substitute_unknowns(context.system.substitutions)
    if all(feasible_set.algebra.unknowns[index].is_exact for index in substituted.unknowns):
        return to_exact_value(context.system.evaluate_ratio(Ratio(substituted), point))
    return terms.simplify_value(substituted.evaluate_at(evaluate_unknown))


def _encode_claim(feasible_set: FeasibleSet, claim: Claim) -> tuple[QueryContext, list[Condition]]:
    preconditions: Preconditions = {}
    algebra = feasible_set.algebra
    conditions = [
        algebra.convert_comparison(
            algebra.to_ratio(left, preconditions),
            operator,
            algebra.to_ratio(right, preconditions),
            preconditions,
        )
        for left, operator, right in list_defined_comparisons(feasible_set, claim)
    ]
    return feasible_set.get_context(collect_unknowns(conditions), preconditions), conditions


def _compute_bounds(context: QueryContext, target: Ratio) -> tuple[Fraction, Fraction] | None:
    system = context.system
    preconditions = [c.substitute_unknowns(system.substitutions) for c in context.preconditions]
    has_linear_preconditions = all(c.polynomial.degree <= 1 for c in preconditions)
    if not (system.is_linear and target.is_linear and has_linear_preconditions):
        with suppress(LimitError), limit_cpu_time(DETAIL_TIME_FRACTION):
            return _find_corner_bounds(system, preconditions, target)
        return None
    denominator = to_exact_value(system.evaluate_ratio(Ratio(target.denominator), context.point))
    if terms.compare_values(denominator, "<", Fraction(0)):
        target = Ratio((-target).numerator, (target.denominator.scale_by(Fraction(-1)),))
    nonpositive_denominator = Condition(target.denominator, ">").to_negation()
    if system.find_point([*preconditions, nonpositive_denominator]) is not None:
        return None
    low = system.compute_supremum(-target, preconditions)
    high = system.compute_supremum(target, preconditions)
    return None if low is None or high is None else (-low, high)


def _find_corner_bounds(
    system: ConstraintSystem, preconditions: Sequence[Condition], target: Ratio
) -> tuple[Fraction, Fraction] | None:
    """Return the extremes of a nonlinear `target` if they are at corners of its unknowns' box.

    The linear conditions give the box. z3 verifies that each extreme is attained and is a bound.
    """
    if len(target.unknowns) > limits.NONLINEAR_EVENTS:
        return None
    linear_conditions = [
        c for c in (*system.conditions, *preconditions) if c.polynomial.degree <= 1
    ]
    relaxed, intervals = ConstraintSystem(system.get_rank, linear_conditions), {}
    for unknown in target.unknowns:
        coordinate = Ratio(
            Polynomial.from_unknowns(unknown).substitute_unknowns(relaxed.substitutions)
        )
        lower = relaxed.compute_supremum(-coordinate, ())
        upper = relaxed.compute_supremum(coordinate, ())
        if lower is None or upper is None:
            return None
        intervals[unknown] = -lower, upper
    corners = (
        dict(zip(intervals, endpoints, strict=True)) for endpoints in product(*intervals.values())
    )
    values = [
        Fraction(target.numerator.evaluate_at(corner.__getitem__) / denominator)
        for corner in corners
        if (denominator := target.denominator.evaluate_at(corner.__getitem__))
    ]
    if not values:
        return None
    low, high = min(values), max(values)
    for excess in (Ratio.from_constant(low) - target, target - Ratio.from_constant(high)):
        if system.find_point([*preconditions, Condition(excess.numerator, "=")]) is None:
            return None
        positive_excess = Condition(excess.numerator * excess.denominator, ">")
        if system.find_point([*preconditions, positive_excess]) is not None:
            return None
    return low, high


def _find_differing_points(
    context: QueryContext, target: Ratio, bound_points: list[Point | None]
) -> Sequence[Point]:
    """Return two points with different values of `target`, at its bounds where attained."""
    system = context.system
    points = [point for point in bound_points if point is not None] or [context.point]
    if len(points) == 1:
        value = system.evaluate_ratio(target, points[0])
        other = system.find_differing_point(target, [value], context.preconditions)
        assert other is not None
        points.append(other)
    return points


def _get_parameter_unknowns(feasible_set: FeasibleSet, context: QueryContext) -> set[int]:
    return {u for u in context.unknowns if feasible_set.algebra.get_rank(u) >= Rank.PARAMETER}


def _find_points_with_equal_parameters(
    parameters: set[int], context: QueryContext, target: Ratio
) -> Sequence[Point]:
    """Return two points that agree on `parameters` but have different values of `target`."""
    system, index_offset = context.system, max(context.unknowns) + 1
    copies = {
        u: Polynomial.from_unknowns(u + index_offset)
        for u in context.unknowns
        if u not in parameters
    }
    preconditions = (c.substitute_unknowns(system.substitutions) for c in context.preconditions)
    conditions = [*system.conditions, *preconditions]
    copied_conditions = [condition.substitute_unknowns(copies) for condition in conditions]
    disequality = Condition((target - target.substitute_unknowns(copies)).numerator, "≠")
    point = find_feasible_point([*conditions, *copied_conditions, disequality])
    if point is None:
        raise LimitError(
            "the solver gave up: the parameters fix this, but it found no formula in them",
            "Give the parameters numbers.",
        )
    return point, {**point, **{u: point.get(u + index_offset, Fraction(0)) for u in copies}}


def _build_example_pair(
    feasible_set: FeasibleSet, context: QueryContext, first_point: Point, second_point: Point
) -> tuple[ExampleDistribution, ExampleDistribution]:
    first_example = _build_example(feasible_set, context, first_point)
    return first_example, _build_example(feasible_set, context, second_point)


def _build_example(
    feasible_set: FeasibleSet, context: QueryContext, point: Point
) -> ExampleDistribution:
    def evaluate_unknown(unknown: int) -> Value:
        return _evaluate_at_point(feasible_set, context, point, Polynomial.from_unknowns(unknown))

    unknown_terms = {u: feasible_set.algebra.unknowns[u].term for u in sorted(context.unknowns)}
    parameters = {
        term: evaluate_unknown(u)
        for u, term in unknown_terms.items()
        if isinstance(term, Parameter)
    }
    if feasible_set.sample_space:
        cells = [
            (assignment, evaluate_unknown(u))
            for u, assignment in enumerate(feasible_set.sample_space.assignments)
        ]
        return ExampleDistribution(cells, {}, parameters)
    entries = {
        term: evaluate_unknown(u) for u, term in unknown_terms.items() if isinstance(term, Prob)
    }
    return ExampleDistribution((), entries, parameters)
