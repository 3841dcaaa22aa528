"""Expansion of a moment that occurs in a fact."""

from symprob.backends.interface import Backend, find_inner_measures
from symprob.backends.measures import find_named_table, is_possible
from symprob.core.messages import create_message
from symprob.core.terms import (
    Expr,
    Measure,
    Pow,
    create_product,
    create_subtraction,
    get_free_variables,
    to_expr,
)
from symprob.derivation.steps import Step
from symprob.kernel import moments

TWO = to_expr(2)


def expand_moment(backend: Backend, measure: Measure) -> Step | None:
    """Return one step that rewrites `measure` towards probabilities, or None.

    For example, Var(X) -> E(X²) − E(X)².
    """
    quantities = [argument for argument in measure.arguments if isinstance(argument, Expr)]
    if (
        measure.kind not in ("E", "Var", "SD", "Cov")
        or not quantities
        or find_inner_measures(measure)
    ):
        return None

    def create_mean(quantity: Expr) -> Expr:
        return Measure("E", (quantity,), measure.given)

    if get_free_variables(measure) or not is_possible(backend, measure.given):
        return None
    if measure.kind in ("E", "Var") and find_named_table(backend, quantities[0], measure.given):
        theorem = moments.prove_distribution_moment(backend, measure)
        return Step(theorem, "named_distribution", create_message("facts.named"))
    if measure.kind == "E":
        theorem = moments.prove_definition(backend, measure)
        return Step(theorem, "expectation", create_message("measures.mean"))
    if measure.kind == "SD":
        return Step(moments.prove_definition(backend, measure), "sd", create_message("measures.sd"))
    if measure.kind == "Cov":
        means = create_product(map(create_mean, quantities))
        rule, right = (
            "covariance",
            create_subtraction(create_mean(create_product(quantities)), means),
        )
    else:
        squared_mean = Pow(create_mean(quantities[0]), TWO)
        rule, right = (
            "variance",
            create_subtraction(create_mean(Pow(quantities[0], TWO)), squared_mean),
        )
    return Step(
        moments.prove_law(backend, measure, right), rule, create_message(f"measures.{rule}")
    )
