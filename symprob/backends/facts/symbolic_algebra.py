"""The solver's polynomial algebra, with results converted to terms for use in a derivation."""

from collections.abc import Sequence
from fractions import Fraction

from msgspec import Struct

from symprob.backends.facts.algebra import Algebra, Preconditions, Rank, divide_ratios
from symprob.backends.facts.cells import SampleSpace
from symprob.backends.facts.polynomials import Polynomial, Ratio
from symprob.backends.facts.system import ConstraintSystem
from symprob.core import terms
from symprob.core.terms import CERTAIN_EVENT, Div, Expr, Neg, Parameter, Pow, Prob, Relation
from symprob.core.terms.conversion import NumberStyle


class HomogeneousCellAlgebra(Algebra):
    """An algebra that represents each probability as a fraction of the sum of all cells.

    Every numerator is then homogeneous, so two expressions are equal in every distribution if and
    only if they convert to the same ratio.
    """

    def __init__(self, sample_space: SampleSpace, style: NumberStyle) -> None:
        super().__init__()
        self.sample_space, self.style = sample_space, style
        self.preconditions: Preconditions = {}
        for index in range(len(sample_space.assignments)):
            self.add_unknown(Prob(sample_space.build_cell_event(index)), Rank.CELL)

    def convert_probability(self, prob: Prob, preconditions: Preconditions) -> Ratio:
        numerator, denominator = (
            Ratio(Polynomial.from_unknowns(*self.sample_space.get_cell_indices(event)))
            for event in (terms.create_conjunction(prob.event, prob.given), prob.given)
        )
        return divide_ratios(numerator, denominator, Prob(prob.given), ">", preconditions)

    def express_in_cells(self, expr: Expr) -> Expr | None:
        """Return `expr` in terms of cells, or None if that requires a subtraction."""
        ratio = self.to_ratio(expr, self.preconditions)
        has_negative_term = any(coefficient < 0 for coefficient in ratio.numerator.terms.values())
        denominator = self._find_denominator_terms(ratio)
        if has_negative_term or denominator is None or any(map(self.get_rank, ratio.unknowns)):
            return None
        return _build_fraction(self.to_expression(ratio.numerator), denominator)

    def express_as_multiple(self, expr: Expr, base: Expr) -> Expr | None:
        """Return `expr` as `base` times a constant and nonzero probabilities, or None."""
        expr_ratio = self.to_ratio(expr, self.preconditions)
        base_ratio = self.to_ratio(base, self.preconditions)
        if not base_ratio.numerator.terms:
            return None
        multiplier = expr_ratio.numerator.divide_exactly(base_ratio.numerator)
        if multiplier is None or multiplier.unknowns:
            return None
        expr_divisors = self._find_denominator_terms(expr_ratio)
        base_divisors = self._find_denominator_terms(base_ratio)
        if expr_divisors is None or base_divisors is None:
            return None
        factors = [base, *(factor for factor in base_divisors if factor not in expr_divisors)]
        divisors = [factor for factor in expr_divisors if factor not in base_divisors]
        return _build_fraction(self._build_term(multiplier.constant, factors), divisors)

    def to_expression(self, polynomial: Polynomial) -> Expr:
        sorted_terms = sorted(polynomial.terms.items(), key=lambda term: (-len(term[0]), term[0]))
        if sorted_terms and sorted_terms[0][1] < 0:  # 1 − x, not −x + 1
            sorted_terms.sort(key=lambda term: term[1] < 0)
        return terms.create_addition(
            self._build_term(coefficient, self._build_factors(monomial))
            for monomial, coefficient in sorted_terms
        )

    def _build_factors(self, monomial: Sequence[int]) -> list[Expr]:
        powers = (
            (self.unknowns[u].term, monomial.count(u))
            for u in sorted(set(monomial), key=lambda u: (-self.get_rank(u), u))
        )
        return [term if count == 1 else Pow(term, terms.to_expr(count)) for term, count in powers]

    def _build_term(self, coefficient: Fraction, factors: list[Expr]) -> Expr:
        body = terms.create_product(
            [terms.to_expr(abs(coefficient), self.style)] * (abs(coefficient) != 1) + factors
        )
        return Neg(body) if coefficient < 0 else body

    def _find_denominator_terms(self, ratio: Ratio) -> list[Expr] | None:
        """Return the probabilities that `ratio` divides by, or None if it has another divisor."""
        terms_by_polynomial = {
            precondition.polynomial: term
            for precondition, term in self.preconditions.items()
            if precondition.operator == ">"
        }
        if any(factor not in terms_by_polynomial for factor in ratio.denominator_factors):
            return None
        return [
            terms_by_polynomial[factor]
            for factor in ratio.denominator_factors
            if terms_by_polynomial[factor] != Prob(CERTAIN_EVENT)
        ]


class Substitution(Struct, frozen=True):
    solutions: dict[Expr, Expr]  # some unknowns, in terms of the others
    residuals: list[Expr]  # the unsolved equations, each as an expression equal to 0


def solve_by_substitution(
    relations: Sequence[Relation], parameters: Sequence[Parameter], style: NumberStyle
) -> Substitution:
    """Solve `relations` among numbers and parameters for `parameters`, by substitution only."""
    algebra = HomogeneousCellAlgebra(SampleSpace((), ()), style)
    for parameter in parameters:
        algebra.add_unknown(parameter, Rank.CELL)
    stated_conditions = [
        c for relation in relations for c in algebra.convert_claim(relation, algebra.preconditions)
    ]
    system = ConstraintSystem(algebra.get_rank, [*stated_conditions, *algebra.preconditions])
    solutions = {
        algebra.unknowns[u].term: algebra.to_expression(p) for u, p in system.substitutions.items()
    }
    monic = (
        residual.scale_by(1 / residual.terms[max(residual.terms, key=len)])
        for residual in system.equations
    )
    residuals = dict.fromkeys(
        Polynomial((monomial, Fraction(n)) for monomial, n in residual.integer_terms.items())
        for residual in monic
    )
    return Substitution(solutions, [algebra.to_expression(residual) for residual in residuals])


def _build_fraction(numerator: Expr, denominator: Sequence[Expr]) -> Expr:
    return Div(numerator, terms.create_product(denominator)) if denominator else numerator
