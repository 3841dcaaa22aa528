"""The named series, and the matching of a sum to them.

The records are trusted. The kernel checks that a sum is the instance that is claimed.
"""

from collections.abc import Callable, Collection
from fractions import Fraction

from msgspec import Struct
from msgspec.structs import replace

from symprob.algebra import series
from symprob.backends.answer_types import UnsupportedError
from symprob.backends.symbolic.assumptions import Assumptions
from symprob.core import limits, terms
from symprob.core.terms import (
    INFINITY,
    ONE,
    Add,
    Call,
    Div,
    Event,
    Expr,
    Mul,
    Neg,
    Parameter,
    Pow,
    RangeIndex,
    Relation,
    Value,
)
from symprob.core.terms.conversion import NumberStyle
lazy from symprob.core.notation import render_text

MAX_OMITTED_TERMS = 200  # at the start of a series, which are subtracted from its total
VARIABLE = Parameter('"x"')  # no parameter's name has quotes


class Series(Struct, frozen=True):
    """Σ over j from 0 to `last` of c_j x^j. A second argument `a` may shape c_j."""

    name: str
    build_term: Callable[[Expr, Expr, Expr, Expr], Expr]  # (x, a, last, j)
    build_total: Callable[[Expr, Expr, Expr], Expr]  # (x, a, last)
    build_condition: Callable[[Expr, Expr, Expr], Event]


def _require_small(x: Expr) -> Event:
    return Relation((Neg(ONE), x, ONE), ("<", "<"))


def _require_infinite(last: Expr, condition: Event = terms.CERTAIN_EVENT) -> Event:
    return condition if last == INFINITY else terms.IMPOSSIBLE_EVENT


def _require_finite(last: Expr, condition: Event = terms.CERTAIN_EVENT) -> Event:
    return terms.IMPOSSIBLE_EVENT if last == INFINITY else condition


EXPONENTIAL = Series(
    "exponential",
    lambda x, a, last, j: Div(Pow(x, j), Call("factorial", (j,))),
    lambda x, a, last: Call("exp", (x,)),
    lambda x, a, last: _require_infinite(last),
)
GEOMETRIC = Series(
    "geometric",
    lambda x, a, last, j: Pow(x, j),
    lambda x, a, last: Div(ONE, terms.create_subtraction(ONE, x)),
    lambda x, a, last: _require_infinite(last, _require_small(x)),
)
FINITE_GEOMETRIC = Series(
    "geometric",
    lambda x, a, last, j: Pow(x, j),
    lambda x, a, last: Div(
        terms.create_subtraction(ONE, Pow(x, _add_integer(last))), terms.create_subtraction(ONE, x)
    ),
    lambda x, a, last: _require_finite(last, Relation((x, ONE), ("≠",))),
)
BINOMIAL = Series(
    "binomial",
    lambda x, a, last, j: Mul(
        (Call("binomial", (last, j)), Pow(x, j), Pow(a, terms.create_subtraction(last, j)))
    ),
    lambda x, a, last: Pow(Add((x, a)), last),
    lambda x, a, last: _require_finite(last),
)
NEGATIVE_BINOMIAL = Series(
    "negative_binomial",
    lambda x, a, last, j: Mul((Call("binomial", (Add((j, _add_integer(a, -1))), j)), Pow(x, j))),
    lambda x, a, last: Div(ONE, Pow(terms.create_subtraction(ONE, x), a)),
    lambda x, a, last: _require_infinite(last, _require_small(x)),
)
POWERS = Series(  # with a polynomial weight, sympy gives its total
    "powers",
    lambda x, a, last, j: ONE,
    lambda x, a, last: _add_integer(last),
    lambda x, a, last: _require_finite(last),
)
NAMED_SERIES = (EXPONENTIAL, GEOMETRIC, FINITE_GEOMETRIC, BINOMIAL, NEGATIVE_BINOMIAL, POWERS)


class SeriesInstance(Struct, frozen=True):
    """A sum over k as `factor` × Σ `weight`(j) × term(j), where k = `start` + j.

    The index j runs from `first` to `last`.
    """

    series: Series
    x: Expr
    a: Expr
    start: Expr
    index: Parameter
    first: int
    last: Expr
    weight: Expr  # a polynomial in `index`
    factor: Expr = ONE

    @property
    def term(self) -> Expr:
        term = self.series.build_term(self.x, self.a, self.last, self.index)
        return terms.create_product_without_ones((self.weight, term))

    @property
    def condition(self) -> Event:
        """The condition under which `build_total` equals `build_sum`."""
        condition = self.series.build_condition(self.x, self.a, self.last)
        if self.last == INFINITY:
            return condition
        is_range = Relation((terms.to_expr(self.first - 1), self.last), ("≤",))
        return terms.And((condition, is_range))

    def build_sum(self) -> Expr:
        first = terms.to_expr(self.first)
        series_sum = terms.create_range_sum(self.index, first, self.last, self.term)
        return terms.create_product_without_ones((self.factor, series_sum))

    def build_total(self) -> Expr:
        omitted_terms = (
            terms.substitute_terms(self.term, {self.index: terms.to_expr(j)})
            for j in range(self.first)
        )
        omitted_values = map(terms.evaluate_expr, omitted_terms)
        subtrahends = [terms.to_expr(value) for value in omitted_values if value != 0]
        total = terms.create_subtraction(self._build_full_total(), *subtrahends)
        return terms.create_product_without_ones((self.factor, total))

    def _build_full_total(self) -> Expr:
        if self.weight == ONE:
            return self.series.build_total(self.x, self.a, self.last)
        weight, index = terms.evaluate_expr(self.weight), terms.evaluate_expr(self.index)
        if self.series is POWERS:
            return terms.to_expr(
                series.sum_polynomial(weight, index, terms.evaluate_expr(self.last))
            )
        x = terms.evaluate_expr(VARIABLE)
        total = terms.evaluate_expr(self.series.build_total(VARIABLE, self.a, self.last))
        weighted_total = series.weight_power_series(total, x, weight, index)
        value = series.shift_index(weighted_total, x, terms.evaluate_expr(self.x))
        if not series.is_finite(value):
            raise UnsupportedError("this series is degenerate", "Check the arguments.")
        return terms.to_expr(terms.simplify_value(value))


def match_series(
    index: RangeIndex,
    body: Expr,
    assumptions: Assumptions,
    used_names: Collection[str],
    style: NumberStyle,
) -> list[SeriesInstance]:
    """Return instances that add up to the sum of `body` over `index`, and that converge.

    Their index has none of `used_names`. Raise `UnsupportedError` if there are none.
    """
    new_index = terms.create_fresh_parameter({*used_names, index.parameter.name}, "jimlt")
    # Raises `LimitError` for a term that is too large, which sympy would try to compute.
    terms.evaluate_expr(
        terms.substitute_terms(body, {index.parameter: Add((new_index, index.domain.low))})
    )
    summands = series.list_summands(terms.evaluate_expr(body))
    instances = [_match_summand(index, summand, new_index, style) for summand in summands]
    if None in instances:
        raise UnsupportedError(
            f"no closed form was found for {render_text(terms.Binder(index, body))}",
            f"Give the parameters numbers, or ask for at most {limits.STATES:,} values.",
        )
    for instance in filter(None, instances):
        if assumptions.can_refute(instance.condition):
            raise UnsupportedError(
                f"{render_text(terms.Binder(index, body))} does not converge",
                "Check the quantity: its mean is not finite.",
            )
        if not assumptions.can_prove(instance.condition):
            raise UnsupportedError(
                f"{render_text(terms.Binder(index, body))} may not converge",
                f"It does if {render_text(instance.condition)}. State that if it holds.",
            )
    matches = list(filter(None, instances))
    return [_shorten_factor(matches[0], index, body)] if len(matches) == 1 else matches


def _shorten_factor(instance: SeriesInstance, index: RangeIndex, body: Expr) -> SeriesInstance:
    """Return `instance` with its first term, such as 0.875³ × 0.125, as the factor if shorter."""
    if instance.series not in (GEOMETRIC, FINITE_GEOMETRIC) or instance.weight != ONE:
        return instance

    def evaluate_exponent(term: terms.Term) -> terms.Term | None:
        if not isinstance(term, Pow):
            return None
        return Pow(term.base, terms.to_expr(terms.evaluate_expr(term.exponent)))

    first_term = terms.substitute_terms(body, {index.parameter: instance.start})
    first_term = terms.transform_term(first_term, evaluate_exponent)
    factor = min(first_term, instance.factor, key=lambda term: len(render_text(term)))
    return replace(instance, factor=factor)


def _match_summand(
    index: RangeIndex, summand: Value, new_index: Parameter, style: NumberStyle
) -> SeriesInstance | None:
    k, low = terms.evaluate_expr(index.parameter), terms.evaluate_expr(index.domain.low)
    if (ratio := series.find_term_ratio(summand, k, low)) is None:
        return None
    start = low if ratio.start is None else ratio.start
    first = terms.simplify_value(low - start)
    if first not in range(MAX_OMITTED_TERMS):
        return None
    last = terms.simplify_value(terms.evaluate_expr(index.domain.high) - start)
    is_infinite = index.domain.high == INFINITY
    x, a = ratio.intercept, Fraction(1)
    if ratio.start is None:
        match = GEOMETRIC if is_infinite else POWERS if x == 1 else FINITE_GEOMETRIC
    elif ratio.slope == 0 and is_infinite:
        match = EXPONENTIAL
    elif is_infinite:
        match, x, a = NEGATIVE_BINOMIAL, ratio.slope, ratio.intercept / ratio.slope
    elif terms.is_equal(ratio.slope * last, -ratio.intercept):
        match, (x, a) = BINOMIAL, series.split_fraction(-ratio.slope)
    else:
        return None
    j = index.parameter if start == 0 else new_index
    shifted = start + terms.evaluate_expr(j)
    x_term, a_term, start_term, weight = (
        terms.to_expr(terms.simplify_value(value), style)
        for value in (x, a, start, series.shift_index(ratio.polynomial, k, shifted))
    )
    last_term = INFINITY if is_infinite else terms.to_expr(last)
    instance = SeriesInstance(match, x_term, a_term, start_term, j, int(first), last_term, weight)
    term = terms.evaluate_expr(instance.term)
    factor = series.divide_products(series.shift_index(summand, k, shifted), term)
    if not series.is_finite(factor) or j in terms.get_free_parameters(terms.to_expr(factor, style)):
        return None
    return replace(instance, factor=terms.to_expr(factor, style))


def _add_integer(term: Expr, amount: int = 1) -> Expr:
    return terms.to_expr(terms.evaluate_expr(term) + amount)
