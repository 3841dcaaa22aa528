"""The check that a sum is an instance of a named series, and of a family's moments by it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache

from symprob.algebra import series
from symprob.backends.answer_types import UnsupportedError
from symprob.backends.symbolic.assumptions import Assumptions
from symprob.backends.symbolic.backend import SymbolicBackend
from symprob.backends.symbolic.series import NAMED_SERIES, SeriesInstance, match_series
from symprob.core import terms
from symprob.core.problems.distributions import Distribution, iter_range_conditions
from symprob.core.problems.families import Family
from symprob.core.terms import INFINITY, Binder, Expr, Parameter, RangeIndex, Value
from symprob.kernel.theorem import SideConditionError, Theorem, require

type Certificates = Mapping[Binder, Sequence[SeriesInstance]]


def prove_series(
    backend: SymbolicBackend, previous: Theorem, certificates: Certificates
) -> tuple[Theorem, Theorem]:
    """Extend `previous` twice: each sum in `certificates` as named series, then as their totals."""

    def replace_sums(is_closed: bool) -> Theorem:
        def replace_sum(subterm: terms.Term, scope: terms.Scope) -> terms.Term | None:
            if not isinstance(subterm, Binder) or (instances := certificates.get(subterm)) is None:
                return None
            if not is_closed:
                _require_instances(subterm, instances, backend.assumptions.enter_scope(scope))
            forms = (i.build_total() if is_closed else i.build_sum() for i in instances)
            return terms.create_addition(forms)

        left, right = previous.sides
        claim = terms.create_equation(left, terms.transform_in_scope(right, replace_sum))
        rules = ["series"] if is_closed else ["reindexing", "factoring"]
        return Theorem(
            claim, *rules, context=backend.context, previous=previous, assumptions=backend.domain
        )

    return replace_sums(is_closed=False), replace_sums(is_closed=True)


def _require_instances(
    binder: Binder, instances: Sequence[SeriesInstance], assumptions: Assumptions
) -> None:
    """Reject `instances` unless they converge, and add up to `binder` term by term."""
    index = binder.index
    is_sum = (
        binder.operator == "sum" and isinstance(index, RangeIndex) and not terms.is_integral(binder)
    )
    require(is_sum, "`binder` is not a sum over integers")
    assert isinstance(index, RangeIndex)
    k, low, high = map(terms.evaluate_expr, (index.parameter, index.domain.low, index.domain.high))
    total: Value = Fraction(0)
    for instance in instances:
        j, start = terms.evaluate_expr(instance.index), terms.evaluate_expr(instance.start)
        require(instance.series in NAMED_SERIES, f"series {instance.series.name!r} is not known")
        constants = terms.Add(
            (instance.factor, instance.x, instance.a, instance.start, instance.last)
        )
        are_constant = {instance.index, index.parameter}.isdisjoint(
            terms.get_free_parameters(constants)
        )
        is_new = instance.index not in terms.get_free_parameters(binder)
        require(are_constant and is_new, f"the index {instance.index.name} is captured")
        is_polynomial = terms.to_sympy(terms.evaluate_expr(instance.weight)).is_polynomial(j)
        require(is_polynomial, "`instance.weight` is not a polynomial in the index")
        has_same_start = instance.first >= 0 and terms.is_equal(start + instance.first, low)
        if INFINITY in (instance.last, index.domain.high):
            has_same_end = instance.last == index.domain.high
        else:
            has_same_end = terms.is_equal(start + terms.evaluate_expr(instance.last), high)
        require(has_same_start and has_same_end, "`instance` has another range than `binder`")
        require(assumptions.can_prove(instance.condition), "`instance` may not converge")
        term = terms.evaluate_expr(terms.Mul((instance.factor, instance.term)))
        total += series.shift_index(term, j, k - start)
    require(terms.is_equal(total, terms.evaluate_expr(binder.body)), "`instances` have other terms")


def require_moment(distribution: Distribution, kind: str) -> None:
    """Reject the formula for the mean or variance of `distribution` unless its masses give it."""
    _require_family_moment(distribution.family, distribution.options, kind)


@cache
def _require_family_moment(family: Family, options: tuple[str, ...], kind: str) -> None:
    parameters = tuple(Parameter(f"a{number}") for number in range(family.argument_count))
    formulas = Distribution(family, parameters, options).build_formulas()
    ranges = formulas.argument_ranges
    assumptions = Assumptions(
        tuple(condition for bounds in ranges for condition in iter_range_conditions(bounds)),
        frozenset(bounds.argument for bounds in ranges if bounds.is_integer),
    )
    index = RangeIndex(Parameter("k"), formulas.support)

    def compute_moment(power: int) -> Value:
        weight: Expr = terms.Pow(index.parameter, terms.to_expr(power))
        body = terms.Mul((weight, formulas.build_mass(index.parameter)))
        try:
            instances = match_series(index, body, assumptions, (), "fraction")
        except UnsupportedError as error:
            raise SideConditionError(error.message) from None
        _require_instances(Binder(index, body), instances, assumptions)
        return terms.evaluate_expr(terms.create_addition(i.build_total() for i in instances))

    expected = compute_moment(1) if kind == "E" else compute_moment(2) - compute_moment(1) ** 2
    formula = formulas.mean if kind == "E" else formulas.variance
    require(
        terms.is_equal(terms.evaluate_expr(formula), expected), f"{family.name} has another {kind}"
    )
