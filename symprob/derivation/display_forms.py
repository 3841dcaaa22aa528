"""Rewritings that only make a line of numbers easier to read. The kernel checks the result."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from symprob.core import terms
from symprob.core.terms import Add, Div, Expr, Mul, Neg, Number, Parameter, Term
from symprob.derivation.context import DerivationContext

# In a line with more complements, values or formulas than these, a given 1 − 0.94 is written 0.06.
MAX_COMPLEMENTS, MAX_VALUES, MAX_FORMULAS = 2, 6, 2
MAX_DIGITS = 12  # of a number that reads better than the powers and factorials that give it
MAX_REPEATED_NUMBERS = 3  # a longer run of one factor is written as a power


def format_substitution(
    context: DerivationContext,
    before: Expr,
    after: Expr,
    stated_values: Sequence[Expr],
    value_count: int,
) -> Expr:
    """Return `after`, which is `before` with `value_count` values substituted, for display.

    `stated_values` are those of the values that are still in the problem's own form.
    """
    if context.problem.has_counts:
        after = _merge_fractions(after)
    complements = list(filter(is_complement, stated_values))
    after = terms.substitute_terms(
        after, {v: simplified for v in complements if (simplified := _simplify_complement(v))}
    )
    formula_count = sum(
        isinstance(v, Mul) and bool(terms.find_subterms(v, terms.Call)) for v in stated_values
    )
    has_many_formulas = formula_count > MAX_FORMULAS and terms.find_subterms(before, Mul)
    if value_count > MAX_VALUES or has_many_formulas or len(complements) > MAX_COMPLEMENTS:
        numbers = {
            value: context.format_value(terms.evaluate_expr(value))
            for value in stated_values
            if isinstance(value, Add | Mul) and not terms.find_subterms(value, Parameter)
        }
        after = terms.substitute_terms(after, numbers)
    if value_count > 1:
        ratios = {v: _evaluate_ratio_sides(v) for v in stated_values if isinstance(v, Div)}
        after = terms.substitute_terms(after, ratios)
    return _collect_powers(after)


def flatten_products(term: Expr) -> Expr:
    """Return `term` with nested `Mul` nodes merged: a(bc) -> abc."""

    def flatten_node(subterm: Term) -> Term | None:
        if not isinstance(subterm, Mul):
            return None
        return terms.create_product(map(flatten_products, subterm.factors))

    return terms.transform_term(term, flatten_node)


def is_complement(value: Expr) -> bool:
    """Return whether `value` has the form 1 − a − b."""
    if not isinstance(value, Add):
        return False
    return value.terms[0] == terms.ONE and all(isinstance(term, Neg) for term in value.terms[1:])


def has_long_number(term: Expr) -> bool:
    ratios = (number.value.as_integer_ratio() for number in terms.find_subterms(term, Number))
    return any(abs(integer) >= 10**MAX_DIGITS for ratio in ratios for integer in ratio)


def is_restatement(term: Expr, value: Expr) -> bool:
    """Return whether a step from `term` to `value` would show nothing new."""

    def split_fraction(subterm: Term) -> Term | None:
        match subterm:
            case Number(number, "fraction") if number.denominator > 1:
                return Div(*map(terms.to_expr, number.as_integer_ratio()))
        return None

    if terms.find_subterms(value, Parameter):
        old_leaves, new_leaves = _count_leaves(term), _count_leaves(value)
        if old_leaves == new_leaves or old_leaves.total() < new_leaves.total():
            return True
    old, new = (terms.transform_term(side, split_fraction) for side in (term, value))
    return terms.get_canonical_key(old) == terms.get_canonical_key(new)


def _simplify_complement(complement: Expr) -> Expr | None:
    """Return 1 − (1 − b) as b, and 1 − 0 as 1, or else None."""
    match complement:
        case Add((_, Neg(Add((Number(1), Neg(inner)))))):
            return inner
        case Add((_, Neg(Number(0 | 1)))):
            return terms.to_expr(terms.evaluate_expr(complement))
    return None


def _merge_fractions(term: Expr) -> Expr:
    """Return a/n + b/n as (a + b)/n."""
    summands = term.terms if isinstance(term, Add) else ()
    fractions = [summand for summand in summands if isinstance(summand, Div)]
    if len(summands) == len(fractions) > 1 and len({f.denominator for f in fractions}) == 1:
        return Div(terms.create_addition(f.numerator for f in fractions), fractions[0].denominator)
    return term


def _evaluate_ratio_sides(entry: Div) -> Expr:
    """Return (4 − 1)/4 as 3/4."""
    sides = entry.numerator, entry.denominator
    subterms = (subterm for side in sides for subterm in terms.iter_subterms(side))
    if not all(isinstance(subterm, Number | Add | Neg) for subterm in subterms):
        return entry
    numerator, denominator = (
        terms.to_expr(terms.evaluate_expr(s), "decimal") if terms.find_subterms(s, Add) else s
        for s in sides
    )
    return numerator if denominator == terms.ONE else Div(numerator, denominator)


def _collect_powers(term: Expr) -> Expr:
    """Return `term` with each long run of one factor as a power."""

    def collect_node(subterm: Term) -> Term | None:
        if not isinstance(subterm, Mul):
            return None
        factors: list[Expr] = []
        for factor, group in groupby(map(_collect_powers, subterm.factors)):
            repeats = list(group)
            max_count = MAX_REPEATED_NUMBERS if isinstance(factor, Number | Div | Add) else 1
            power = terms.Pow(factor, terms.to_expr(len(repeats)))
            factors += [power] if len(repeats) > max_count else repeats
        return Mul(tuple(factors)) if len(factors) > 1 else factors[0]

    return terms.transform_term(term, collect_node)


def _count_leaves(term: Expr) -> Counter[object]:
    leaves = (s for s in terms.iter_subterms(term) if not isinstance(s, Add | Mul | Neg))
    return Counter(abs(leaf.value) if isinstance(leaf, Number) else leaf for leaf in leaves)
