"""The laws of means, variances and covariances, where a mean may contain a conditional one."""

from collections.abc import Iterator

from symprob.backends.explicit import list_indices
from symprob.core import terms
from symprob.core.terms import Event, Expr, Measure, Mul, Pow, Prob, VariableRef
from symprob.kernel.hypotheses import get_conjunct_keys
from symprob.topics.proofs.polynomials import (
    Monomial,
    create_polynomial,
    create_power_product,
    list_monomials,
)

type Law = tuple[Expr, str, str, bool]
"""The other side, the rule, the message key of its reason, and whether it follows from others."""


def iter_moment_laws(measure: Measure) -> Iterator[Law]:
    first, second, given = measure.arguments[0], measure.arguments[-1], measure.given
    if not isinstance(first, Expr) or not isinstance(second, Expr):
        return
    if measure.kind == "E":
        yield from _iter_mean_laws(first, given)
    elif measure.kind in ("Var", "Cov"):
        rule = "variance" if measure.kind == "Var" else "covariance"
        means = [_create_mean(side, given) for side in (first, second)]
        shortcut = terms.create_subtraction(
            _create_mean(_multiply_pair(first, second), given), _multiply_pair(*means)
        )
        yield shortcut, rule, f"measures.{rule}", True
        deviations = map(terms.create_subtraction, (first, second), means, strict=True)
        yield _create_mean(_multiply_pair(*deviations), given), rule, f"proof.{rule}", False


def _iter_mean_laws(quantity: Expr, given: Event) -> Iterator[Law]:
    monomials = list_monomials(quantity)
    expanded = create_polynomial(monomials)
    if terms.get_canonical_key(expanded) != terms.get_canonical_key(quantity):
        yield _create_mean(expanded, given), "algebra", "proof.expansion", False
        return
    linear_form = create_polynomial(_move_constants(monomial, given) for monomial in monomials)
    if linear_form != _create_mean(expanded, given):
        yield linear_form, "linearity", "measures.linearity", False
        return
    if (
        isinstance(quantity, Measure)
        and quantity.kind == "E"
        and _is_refinement(quantity.given, given)
    ):
        yield Measure("E", quantity.arguments, given), "tower", "proof.tower", True
    variables = list_indices(quantity)
    if {*variables}.isdisjoint(terms.get_variables(given)):
        mass = Prob(terms.create_conjunction(*map(VariableRef, variables)), given)
        summation = terms.create_summation(variables, terms.create_product([quantity, mass]))
        yield summation, "expectation", "measures.mean", False


def _move_constants(monomial: Monomial, given: Event) -> Monomial:
    """Return the mean of `monomial`, with the factors that `given` determines outside it."""
    coefficient, factors = monomial
    known = {part.variable for part in terms.get_conjuncts(given) if isinstance(part, VariableRef)}
    constants = [factor for factor in factors if known.issuperset(list_indices(factor))]
    random_factors = [factor for factor in factors if factor not in constants]
    means = [_create_mean(create_power_product(random_factors), given)] * bool(random_factors)
    return coefficient, (*constants, *means)


def _is_refinement(inner: Event, outer: Event) -> bool:
    """Return whether `inner` is the condition `outer` with further whole variables."""
    inner_keys, outer_keys = get_conjunct_keys(inner), get_conjunct_keys(outer)
    are_variables = all(isinstance(key, VariableRef) for key in inner_keys - outer_keys)
    return outer_keys <= inner_keys and are_variables


def _create_mean(quantity: Expr, given: Event) -> Measure:
    return Measure("E", (quantity,), given)


def _multiply_pair(first: Expr, second: Expr) -> Expr:
    return Pow(first, terms.to_expr(2)) if first == second else Mul((first, second))
