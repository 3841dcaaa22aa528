"""The kernel's laws for variables whose values are not listed."""

from fractions import Fraction

import pytest
from msgspec.structs import replace

from symprob.backends.symbolic import series
from symprob.backends.symbolic.model import Region
from symprob.core import terms
from symprob.core.problems.distributions import Distribution
from symprob.core.problems.families import FAMILIES
from symprob.core.terms import INFINITY, ONE, ZERO, IntegerRange, Parameter, RangeIndex, to_expr
from symprob.kernel import Kernel, SideConditionError, UnsoundClaimError, masses
from symprob.kernel.series import prove_series, require_moment
from tests.kernel.harness import KernelHarness

GEOMETRIC = "X ~ Geometric(1/3)"
THINNING = "N ~ Poisson(2); X | N ~ Bin(N, 1/4)"
J, K = Parameter("j"), Parameter("k")


def parse_query(problem, text):
    """Return the backend under the domain of the term `text`, and that term."""
    harness = KernelHarness(problem)
    term = harness.model.questions(text)[0].query
    return harness.backend.restrict_domain([term]), term


def create_range(parameter, low, high=None):
    return RangeIndex(parameter, IntegerRange(to_expr(low), to_expr(high) if high else INFINITY))


def expand_tail(problem=GEOMETRIC, text="P(X > 2)"):
    """Return a backend, and the theorem that `text` is a sum of formulas."""
    backend, prob = parse_query(problem, text)
    expansion = masses.prove_expansion(backend, prob, backend.find_regions(prob.event))
    return backend, masses.prove_masses(backend, expansion)


@pytest.mark.parametrize("text", ["P(X = 0)", "P(X = 5/2)", "P(X > 1)", "P(X = 2 | X > 1)"])
def test_prove_mass_rejects_other_probability(text):
    with pytest.raises(UnsoundClaimError, match="not a mass"):
        masses.prove_mass(*parse_query(GEOMETRIC, text))


@pytest.mark.parametrize("text", ["P(X = 1)", "P(X = 3 | N = 2)", "P(N = 1 | X = 1)"])
def test_prove_mass_rejects_conditions_other_than_parents(text):
    with pytest.raises(UnsoundClaimError, match="not a mass"):
        masses.prove_mass(*parse_query(THINNING, text))


def test_prove_mass_rejects_impossible_parent():
    with pytest.raises(SideConditionError):
        masses.prove_mass(*parse_query("N ~ Geometric(1/2); X | N ~ Bin(N, 1/4)", "P(X=0|N=0)"))


@pytest.mark.parametrize(
    ("text", "complement_text", "message"),
    [("P(X > 2)", "P(X < 2)", "is not one"), ("P(X > 2 | X > 1)", "P(X <= 2)", "is conditional")],
)
def test_prove_complement_rejects_false_claim(text, complement_text, message):
    backend, prob = parse_query(GEOMETRIC, text)
    with pytest.raises(UnsoundClaimError, match=message):
        masses.prove_complement(backend, prob, parse_query(GEOMETRIC, complement_text)[1].event)


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([(K, [create_range(K, 4)])], "exactly once"),
        ([(K, [create_range(K, 2)])], "exactly once"),
        ([(K, [create_range(K, 3)]), (to_expr(3), [])], "exactly once"),
        ([(K, [create_range(K, 3), create_range(J, 0, 1)])], "not a new name"),
        ([(K, [create_range(K, 3), create_range(K, 3)])], "not a new name"),
        ([(K, [create_range(K, 3)]), (terms.Div(ONE, to_expr(2)), [])], "may not be an integer"),
        ([(K, [RangeIndex(K, terms.RealInterval(to_expr(3), INFINITY))])], "not an integer"),
        ([(Parameter("p"), [create_range(Parameter("p"), 3)])], "already in use"),
    ],
)
def test_prove_expansion_rejects_wrong_regions(points, message):
    backend, prob = parse_query("X ~ Geometric(p)", "P(X > 2)")
    variable = backend.problem.variables["X"]
    masses.prove_expansion(backend, prob, [Region({}, {variable: K}, (create_range(K, 3),))])
    regions = [Region({}, {variable: value}, tuple(scope)) for value, scope in points]
    with pytest.raises(UnsoundClaimError, match=message):
        masses.prove_expansion(backend, prob, regions)


def test_prove_expansion_rejects_region_without_parent():
    backend, prob = parse_query(THINNING, "P(X = 1)")
    with pytest.raises(UnsoundClaimError, match="each ancestor"):
        masses.prove_expansion(backend, prob, [Region({}, {backend.problem.variables["X"]: ONE})])


@pytest.mark.parametrize("text", ["P(X = 2 | X > 1)", "Var(X)", "E[X | X = 0]"])
def test_prove_expansion_rejects_other_quantity(text):
    backend, term = parse_query(GEOMETRIC, text)
    event = term.event if isinstance(term, terms.Prob) else term.given
    with pytest.raises(UnsoundClaimError):
        masses.prove_expansion(backend, term, backend.find_regions(event))


def test_prove_expansion_rejects_variable_of_another_problem():
    _, prob = parse_query("X ~ Poisson(1)", "P(X = 0)")
    with pytest.raises(UnsoundClaimError):
        masses.prove_expansion(parse_query(GEOMETRIC, "P(X = 1)")[0], prob, [])


@pytest.mark.parametrize("text", ["E[N]", "E[X | N > 1]", "E[X^3]", "Var(X)", "E[X * Y]"])
def test_prove_tower_rejects_other_mean(text):
    with pytest.raises(UnsoundClaimError):
        masses.prove_tower(*parse_query(f"{THINNING}; Y ~ Poisson(1); independent Y, X, N", text))


@pytest.mark.parametrize("text", ["E[X]", "E[X | N > 1]", "SD(X | N = 1)", "E[X | N = -1]", "E[N]"])
def test_prove_conditional_moment_rejects_other_measure(text):
    with pytest.raises(UnsoundClaimError):
        masses.prove_conditional_moment(*parse_query(THINNING, text))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"factor": ONE}, "other terms"),
        ({"x": terms.Div(ONE, to_expr(2))}, "other terms"),
        ({"start": to_expr(2)}, "another range"),
        ({"start": to_expr(4), "first": -1}, "another range"),
        ({"last": to_expr(9), "series": series.FINITE_GEOMETRIC}, "another range"),
        ({"x": to_expr(2)}, "may not converge"),
        ({"factor": J}, "captured"),
        ({"factor": K}, "captured"),
        ({"weight": terms.Pow(to_expr(2), J)}, "not a polynomial"),
        ({"series": replace(series.GEOMETRIC, build_total=lambda *_: ZERO)}, "not known"),
    ],
)
def test_prove_series_rejects_wrong_instance(changes, message):
    backend, theorem = expand_tail()
    binder = theorem.right
    [instance] = backend.match_series(binder.index, binder.body)
    closed = prove_series(backend, theorem, {binder: [instance]})[1]
    assert terms.evaluate_expr(closed.right) == terms.evaluate_expr(to_expr(4)) / 9
    with pytest.raises(UnsoundClaimError, match=message):
        prove_series(backend, theorem, {binder: [replace(instance, **changes)]})


def test_prove_series_rejects_shorter_finite_range():
    backend, theorem = expand_tail(text="P(X <= 9)")
    [instance] = backend.match_series(theorem.right.index, theorem.right.body)
    with pytest.raises(UnsoundClaimError, match="another range"):
        prove_series(backend, theorem, {theorem.right: [replace(instance, last=to_expr(7))]})


@pytest.mark.parametrize(("kind", "field"), [("E", "mean"), ("Var", "variance")])
@pytest.mark.parametrize("name", ["poisson", "geometric", "negativebinomial", "binomial"])
def test_require_moment_rejects_mistyped_formula(name, kind, field):
    family = FAMILIES[name]
    require_moment(Distribution(family, ()), kind)
    mistyped = replace(family, define=lambda *a: replace(family.define(*a), **{field: ONE}))
    with pytest.raises(UnsoundClaimError, match="has another"):
        require_moment(Distribution(mistyped, ()), kind)


@pytest.mark.parametrize(
    ("name", "text"),
    [("tower", "E[X]"), ("tower", "E[X^2]"), ("conditional_moment", "Var(X | N = 2)")],
)
def test_nested_moment_rejects_mistyped_formula(monkeypatch, name, text):
    family, field = FAMILIES["bin"], "mean" if text == "E[X]" else "variance"
    mistyped = replace(family, define=lambda *a: replace(family.define(*a), **{field: ONE}))
    monkeypatch.setitem(FAMILIES, "bin", mistyped)
    with pytest.raises(UnsoundClaimError, match="has another"):
        getattr(masses, f"prove_{name}")(*parse_query(THINNING, text))


def test_prove_series_rejects_product():
    backend, theorem = expand_tail()
    [instance] = backend.match_series(theorem.right.index, theorem.right.body)
    product = replace(theorem.right, operator="product")
    identity = Kernel(backend).prove_by_algebra(product, product)
    with pytest.raises(UnsoundClaimError, match="not a sum"):
        prove_series(backend, identity, {product: [instance]})


def test_prove_expansion_rejects_fractional_value_of_one_variable():
    backend, prob = parse_query(THINNING, "P(X > N)")
    n, x = backend.problem.variables.values()
    with pytest.raises(UnsoundClaimError, match="may not be an integer"):
        masses.prove_expansion(backend, prob, [Region({}, {n: ONE, x: to_expr(Fraction(1, 2))})])
