"""The named distributions, one definition each. Their titles are in the message catalogues.

The mass function and the support define a family, and are trusted. The kernel checks its mean and
variance against them.
"""

from collections.abc import Callable
from fractions import Fraction

from msgspec import Struct

from symprob.core import terms
from symprob.core.terms import INFINITY, ONE, ZERO, Add, Call, Div, Expr, IntegerRange, Mul, Pow

TWO = terms.to_expr(2)


class ArgumentRange(Struct, frozen=True):
    """The values that an argument may take: checked for a number, assumed for a parameter."""

    argument: Expr
    description: str
    low: Expr | None = ZERO
    high: Expr | None = None
    is_integer: bool = False
    excludes_low: bool = False


class Formulas(Struct, frozen=True):
    """One member of a family."""

    argument_ranges: tuple[ArgumentRange, ...]
    support: IntegerRange
    build_mass: Callable[[Expr], Expr]  # P(X = k) for a k in `support`
    mean: Expr
    variance: Expr


class Family(Struct, frozen=True):
    name: str
    usage: str  # an example call, for error messages
    argument_count: int
    # Takes the arguments, and `True` for each of `options` that is given.
    define: Callable[..., Formulas]
    options: tuple[str, ...] = ()  # words that may follow the arguments


FAMILIES: dict[str, Family] = {}
"""Each family under its name and aliases, in lower case and without underscores."""


def register_family(
    name: str, usage: str, *aliases: str
) -> Callable[[Callable[..., Formulas]], Family]:
    """Return a decorator that registers a definition. Its keyword parameters are its options."""

    def register_definition(define: Callable[..., Formulas]) -> Family:
        options = tuple(define.__kwdefaults__ or ())
        family = Family(name, usage, define.__code__.co_argcount, define, options)
        FAMILIES.update(dict.fromkeys((name.replace("_", ""), *aliases), family))
        return family

    return register_definition


@register_family("bernoulli", "bernoulli(0.3)", "ber", "bern")
def define_bernoulli(p: Expr) -> Formulas:
    q = terms.create_subtraction(ONE, p)

    def build_mass(k: Expr) -> Expr:
        if k in (ZERO, ONE):
            return p if k == ONE else q
        return Mul((Pow(p, k), Pow(q, _subtract_counts(ONE, k))))

    return Formulas((_declare_probability(p),), IntegerRange(ZERO, ONE), build_mass, p, Mul((p, q)))


@register_family("binomial", "binomial(10, 0.3)", "b", "bin", "binom")
def define_binomial(n: Expr, p: Expr) -> Formulas:
    q = terms.create_subtraction(ONE, p)
    return Formulas(
        (ArgumentRange(n, "the number of trials", is_integer=True), _declare_probability(p)),
        IntegerRange(ZERO, n),
        lambda k: Mul((Call("binomial", (n, k)), Pow(p, k), Pow(q, _subtract_counts(n, k)))),
        mean=Mul((n, p)),
        variance=Mul((n, p, q)),
    )


@register_family("hypergeometric", "hypergeometric(20, 5, 3), for total, marked and drawn")
def define_hypergeometric(total: Expr, marked: Expr, drawn: Expr) -> Formulas:
    def build_mass(k: Expr) -> Expr:
        unmarked = Call("binomial", (_subtract_counts(total, marked), _subtract_counts(drawn, k)))
        favourable_count = Mul((Call("binomial", (marked, k)), unmarked))
        return Div(favourable_count, Call("binomial", (total, drawn)))

    p = Div(marked, total)
    correction = Div(terms.create_subtraction(total, drawn), terms.create_subtraction(total, ONE))
    variance = Mul((drawn, p, terms.create_subtraction(ONE, p), correction))
    return Formulas(
        (
            ArgumentRange(total, "the total", ONE, is_integer=True),
            ArgumentRange(marked, "the number marked", ZERO, total, is_integer=True),
            ArgumentRange(drawn, "the number drawn", ZERO, total, is_integer=True),
        ),
        # It starts at 0 even if that count is impossible, so P(X = 0) is 0, not an error.
        IntegerRange(ZERO, _evaluate_numbers(Call("min", (marked, drawn)))),
        build_mass,
        mean=Mul((drawn, p)),
        variance=ZERO if total == ONE else variance,
    )


@register_family("uniform", "uniform(1..6)", "u", "unif")
def define_uniform(low: Expr, high: Expr) -> Formulas:
    size = high if low == ONE else _evaluate_numbers(Add((high, terms.Neg(low), ONE)))
    return Formulas(
        (
            ArgumentRange(low, "the start of the range", None, is_integer=True),
            ArgumentRange(high, "the end of the range", low, is_integer=True),
        ),
        IntegerRange(low, high),
        lambda _: _evaluate_numbers(Div(ONE, size)),
        mean=Div(Add((low, high)), TWO),
        variance=Div(terms.create_subtraction(Pow(size, TWO), ONE), terms.to_expr(12)),
    )


@register_family("geometric", "Geometric(0.3), or Geometric(0.3, failures)", "geo", "geom")
def define_geometric(p: Expr, *, failures: bool = False) -> Formulas:
    """The trials up to and including the first success, or the `failures` before it."""
    q, first = _complement_probability(p), ZERO if failures else ONE
    return Formulas(
        (_declare_probability(p, excludes_zero=True),),
        IntegerRange(first, INFINITY),
        lambda k: Mul((Pow(q, _subtract_counts(k, first)), p)),
        mean=Div(q if failures else ONE, p),
        variance=Div(q, Pow(p, TWO)),
    )


@register_family("negative_binomial", "NegativeBinomial(3, 0.5)", "negbin", "nbin", "nb")
def define_negative_binomial(r: Expr, p: Expr, *, failures: bool = False) -> Formulas:
    """The trials up to and including success number `r`, or the `failures` before it."""
    q, first = _complement_probability(p), ZERO if failures else r
    earlier_successes = _subtract_counts(r, ONE)

    def build_mass(k: Expr) -> Expr:
        earlier_trials = Add((k, earlier_successes)) if failures else _subtract_counts(k, ONE)
        orders = Call("binomial", (_evaluate_numbers(earlier_trials), earlier_successes))
        return Mul((orders, Pow(p, r), Pow(q, _subtract_counts(k, first))))

    return Formulas(
        (
            ArgumentRange(r, "the number of successes", ONE, is_integer=True),
            _declare_probability(p, excludes_zero=True),
        ),
        IntegerRange(first, INFINITY),
        build_mass,
        mean=Div(Mul((r, q)) if failures else r, p),
        variance=Div(Mul((r, q)), Pow(p, TWO)),
    )


@register_family("poisson", "Poisson(2.5)", "poi", "pois", "po")
def define_poisson(rate: Expr) -> Formulas:
    decay = Call("exp", (terms.Neg(rate),))
    return Formulas(
        (ArgumentRange(rate, "the mean"),),
        IntegerRange(ZERO, INFINITY),
        lambda k: Div(Mul((decay, Pow(rate, k))), Call("factorial", (k,))),
        mean=rate,
        variance=rate,
    )


def _declare_probability(p: Expr, *, excludes_zero: bool = False) -> ArgumentRange:
    return ArgumentRange(p, "a chance", ZERO, ONE, excludes_low=excludes_zero)


def _complement_probability(p: Expr) -> Expr:
    """Return 1 − `p`, as a number in the notation of `p` if that is one."""
    if isinstance(p, terms.Number):
        return terms.to_expr(1 - p.value, "fraction" if p.style == "fraction" else "decimal")
    return _evaluate_numbers(terms.create_subtraction(ONE, p))


def _subtract_counts(minuend: Expr, subtrahend: Expr) -> Expr:
    if subtrahend == ZERO:
        return minuend
    return _evaluate_numbers(terms.create_subtraction(minuend, subtrahend))


def _evaluate_numbers(term: Expr) -> Expr:
    """Return `term` as one number, unless it has a parameter or a variable."""
    if not terms.is_constant(term):
        return term
    value = terms.evaluate_expr(term)
    return terms.to_expr(value) if isinstance(value, Fraction) else term
