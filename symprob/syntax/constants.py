"""Classification of an undeclared `e` or `π` as the mathematical constant or a parameter."""

from collections.abc import Iterator
from fractions import Fraction

from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.terms import Expr, Measure, Parameter, Prob, Relation
from symprob.syntax.names import CONSTANTS
from symprob.syntax.problem_builder import ProblemBuilder


def find_constants(builder: ProblemBuilder) -> dict[str, Expr]:
    """Return the values of the undeclared parameters of `builder` that are constants.

    Such a name is the constant if the problem states probabilities in that name alone, and they
    are all between 0 and 1: `1/e` is a number, while `1 - e` can only be a formula.
    """
    constants: dict[str, Expr] = {}
    for name in builder.scope.implicit_parameters & CONSTANTS.keys():
        parameter, value = Parameter(name), CONSTANTS[name]
        probabilities = [
            term
            for term in _iter_probabilities(builder)
            if terms.find_subterms(term, Parameter) == [parameter]
        ]
        instances = (terms.substitute_terms(term, {parameter: value}) for term in probabilities)
        if probabilities and all(map(_is_probability, instances)):
            constants[name] = value
    return constants


def _iter_probabilities(builder: ProblemBuilder) -> Iterator[Expr]:
    """Yield the table entries of `builder`, and the terms that it compares with a probability."""
    for table in builder.tables:
        yield from (entry for _, entry in table.iter_entries() if entry is not None)
    for claim in (fact.claim for fact in builder.facts):
        if isinstance(claim, Relation) and Prob in map(type, claim.terms):
            for term in claim.terms:
                if not terms.find_subterms(term, Prob) and not terms.find_subterms(term, Measure):
                    yield term


def _is_probability(term: Expr) -> bool:
    try:
        value = terms.evaluate_expr(term)
    except Undefined:
        return False
    is_non_negative = terms.compare_values(value, "≥", Fraction(0))
    return is_non_negative and terms.compare_values(value, "≤", Fraction(1))
