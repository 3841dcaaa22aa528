"""Linear forms: a constant plus a weighted sum of random terms."""

from collections.abc import Collection, Iterable
from fractions import Fraction

from msgspec import Struct

from symprob.core import terms
from symprob.core.terms.evaluation import divide_values


class LinearForm(Struct, frozen=True):
    weights: dict[terms.Expr, terms.Value]  # all nonzero
    constant: terms.Value = Fraction(0)

    def scale_by(self, factor: terms.Value) -> LinearForm:
        weights = {
            part: terms.normalize_value(w * factor)
            for part, w in self.weights.items()
            if factor != 0
        }
        return LinearForm(weights, terms.normalize_value(self.constant * factor))

    def is_single_term(self, term: terms.Expr) -> bool:
        return self.weights == {term: 1} and self.constant == 0


def to_linear_form(
    term: terms.Expr, random_parameters: Collection[terms.Parameter] = ()
) -> LinearForm:
    """Return `term` as a linear form: 2(X + 1) − Y -> 2 + 2X − Y.

    `random_parameters` are those with a prior. A `let` variable is expanded if it is a sum.
    """

    def is_random(part: terms.Expr) -> bool:
        return bool(terms.get_variables(part)) or any(
            p in random_parameters for p in terms.find_subterms(part, terms.Parameter)
        )

    if not is_random(term):
        return LinearForm({}, terms.evaluate_expr(term))
    match term:
        case terms.Add(parts):
            return _add_forms(to_linear_form(part, random_parameters) for part in parts)
        case terms.Neg(inner):
            return to_linear_form(inner, random_parameters).scale_by(Fraction(-1))
        case terms.Div(numerator, denominator) if not is_random(denominator):
            reciprocal = divide_values(Fraction(1), terms.evaluate_expr(denominator))
            return to_linear_form(numerator, random_parameters).scale_by(reciprocal)
        case terms.Mul(factors) if not all(map(is_random, factors)):
            constant_factors = (factor for factor in factors if not is_random(factor))
            constant = terms.evaluate_expr(terms.create_product(constant_factors))
            random_product = terms.create_product(filter(is_random, factors))
            return to_linear_form(random_product, random_parameters).scale_by(constant)
        case terms.ValueOf(variable) if isinstance(definition := variable.definition, terms.Expr):
            expanded = to_linear_form(definition, random_parameters)
            is_always_expanded = isinstance(definition, terms.Mul | terms.ValueOf | terms.Indicator)
            if is_always_expanded or not expanded.is_single_term(definition):
                return expanded
    return LinearForm({term: Fraction(1)})


def _add_forms(forms: Iterable[LinearForm]) -> LinearForm:
    weights: dict[terms.Expr, terms.Value] = {}
    constant: terms.Value = Fraction(0)
    for form in forms:
        constant += form.constant
        for term, weight in form.weights.items():
            weights[term] = terms.normalize_value(weights.get(term, Fraction(0)) + weight)
    return LinearForm(
        {term: w for term, w in weights.items() if w != 0}, terms.normalize_value(constant)
    )


def build_joint_event(*operands: terms.Term) -> terms.Event:
    """Return the conjunction of the base variables of `operands`, as a side of an independence."""
    variables = (variable for term in operands for variable in terms.get_base_variables(term))
    return terms.create_conjunction(*map(terms.VariableRef, variables))
