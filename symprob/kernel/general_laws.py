"""The laws that a proof may use, which hold for any number of states and where terms are undefined.

A conditional quantity whose condition is impossible is taken to have an arbitrary value. A rewrite
is sound if each such quantity that it introduces is multiplied by 0 whenever that happens.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from symprob.backends.explicit import ExplicitDistribution, list_indices
from symprob.core import terms
from symprob.core.terms import Add, Binder, Div, Expr, Measure, Mul, Neg, Number, Prob
from symprob.kernel.family_laws import abstract_members
from symprob.kernel.hypotheses import Conjuncts, Hypotheses, Rewrite, get_conjunct_keys
from symprob.kernel.identities import generate_random_integer, is_equal_in_every_distribution
from symprob.kernel.law_names import get_law_names
from symprob.kernel.theorem import require, require_side_condition

MAX_CELLS = 5_000  # of the distribution on which a law of moments is tested
MOMENT_RULES = {
    "E": ("expectation", "linearity", "tower", "algebra"),
    "Var": ("variance",),
    "Cov": ("covariance",),
}


def require_law(hypotheses: Hypotheses, rewrite: Rewrite) -> tuple[str, ...]:
    """Reject `rewrite` unless it holds in every distribution. Return its names."""
    old, new = rewrite.old, rewrite.new
    require(is_guarded(hypotheses, old, new), "`rewrite.new` may be undefined")
    if rewrite.operator != "=":
        require(_is_bound(rewrite), "`rewrite` is not a bound that always holds")
        return ("monotonicity",)
    require(is_identity(old, new), "`rewrite` is not an identity")
    if isinstance(old, Measure):
        return MOMENT_RULES[old.kind]
    return *get_law_names(old, new), *["marginalization"] * isinstance(old, Binder)


def is_identity(left: Expr, right: Expr) -> bool:
    """Return whether `left` equals `right` in every distribution that gives both a value.

    A polynomial of degree d in means is 0 if it is 0 on all distributions with d outcomes.
    """
    left, right = abstract_members(terms.create_equation(left, right)).terms
    difference = terms.create_subtraction(left, right)
    if not terms.find_subterms(difference, Measure):
        return is_equal_in_every_distribution(left, right)
    state_count = max(2, _count_degree(difference) + 1)
    states = {
        variable: variable.states or [str(generate_random_integer()) for _ in range(state_count)]
        for variable in terms.get_base_variables(difference)
    }
    cell_count = math.prod(map(len, states.values()))
    require_side_condition(cell_count <= MAX_CELLS, f"the law needs {cell_count} cells")
    weights = (generate_random_integer() for _ in range(cell_count))
    parameters = terms.get_free_parameters(difference)
    values = {parameter: Fraction(generate_random_integer()) for parameter in parameters}
    distribution = ExplicitDistribution(states, weights, values)
    assignments = distribution.iter_assignments(list_indices(difference))
    return all(distribution.evaluate_term(difference, a) == 0 for a in assignments)


def _count_degree(term: terms.Term) -> int:
    """Return a bound on the number of means and sums that are multiplied together in `term`."""
    degrees = list(map(_count_degree, terms.get_children(term)))
    match term:
        case Add():
            has_quotient = terms.find_subterms(term, Div)
            return sum(degrees) if has_quotient else max(degrees, default=0)
        case terms.Pow(_, Number(exponent)):
            return degrees[0] * math.ceil(abs(exponent))
        case Measure(kind):
            return 1 + sum(degrees) if kind == "E" else 2 + 2 * sum(degrees)
    return sum(degrees) + isinstance(term, Binder)


def _is_bound(rewrite: Rewrite) -> bool:
    old, new, operator = rewrite.old, rewrite.new, rewrite.operator
    if new == terms.ZERO and operator == "≥":
        return is_nonnegative(old)
    if not isinstance(old, Prob) or operator not in ("≤", "≥"):
        return False
    if not isinstance(new, Prob):
        return new == terms.ONE and operator == "≤"
    smaller, larger = (old, new) if operator == "≤" else (new, old)
    return old.given == new.given and _is_subset(smaller.event, larger.event)


def _is_subset(smaller: terms.Event, larger: terms.Event) -> bool:
    is_weakening = get_conjunct_keys(larger) <= get_conjunct_keys(smaller)
    return is_weakening or {*terms.get_disjuncts(smaller)} <= {*terms.get_disjuncts(larger)}


def is_nonnegative(term: terms.Term) -> bool:
    match term:
        case Number(value):
            return value >= 0
        case Prob() | Measure("Var"):
            return True
        case terms.Pow(_, Number(exponent)) if exponent % 2 == 0:
            return True
        case Measure("E", (quantity,)) | Binder(tuple(), quantity, "sum"):
            return is_nonnegative(quantity)
        case Add() | Mul() | Div():
            return all(map(is_nonnegative, terms.get_children(term)))
    return False


def is_positive(hypotheses: Hypotheses, term: Expr) -> bool:
    match term:
        case Number(value):
            return value > 0
        case Prob(event, given):
            return hypotheses.is_possible(event, given)
        case Mul(factors):
            return all(is_positive(hypotheses, factor) for factor in factors)
    return False


def find_monotonicity(
    hypotheses: Hypotheses, term: Expr, rewrite: Rewrite
) -> tuple[int, bool] | None:
    """Return 1 or −1 as `term` rises or falls with `rewrite.old`, and whether strictly; or None."""
    if term == (part := rewrite.old):
        return 1, True
    children = [child for child in terms.get_children(term) if isinstance(child, Expr)]
    inner = [child for child in children if part in terms.iter_subterms(child)]
    if len(inner) != 1 or (result := find_monotonicity(hypotheses, inner[0], rewrite)) is None:
        return None
    (sign, is_strict), others = result, [child for child in children if child is not inner[0]]
    match term:
        case Add() | Binder(tuple(), _, "sum"):
            return sign, is_strict
        case Binder(terms.RangeIndex(), _, "sum"):
            return sign, False  # its range may be empty
        case Neg():
            return -sign, is_strict
        case Div(numerator, denominator) if numerator is inner[0] and is_nonnegative(denominator):
            return sign, is_strict
        case Div(numerator, denominator) if denominator is inner[0] and is_nonnegative(numerator):
            divisors = denominator, terms.substitute_terms(denominator, {part: rewrite.new})
            if all(is_positive(hypotheses, divisor) for divisor in divisors):
                return -sign, is_strict and is_positive(hypotheses, numerator)
        case Mul() if all(map(is_nonnegative, others)):
            return sign, is_strict and all(is_positive(hypotheses, other) for other in others)
    return None


def is_guarded(hypotheses: Hypotheses, old: Expr, new: Expr) -> bool:
    """Return whether `new` has a value wherever `old` has one, under the side conditions."""
    local_variables = terms.get_free_variables(hypotheses.local_event, is_random_context=True)
    other_states = [
        variable
        for subterm in terms.iter_subterms(new)
        if isinstance(subterm, Binder | terms.Is)
        for variable in (subterm.variables if isinstance(subterm, Binder) else [subterm.variable])
    ]
    if not {*local_variables}.isdisjoint(other_states):
        return False  # the condition of an independence is assumed at the current states only
    quantities = (s for s in terms.iter_subterms(old) if isinstance(s, Prob | Measure))
    return _is_defined(hypotheses, new, [get_conjunct_keys(q.given) for q in quantities])


def _is_defined(hypotheses: Hypotheses, term: Expr, known_events: Sequence[Conjuncts]) -> bool:
    """Return whether `term` has a value, given that each of `known_events` is possible."""
    match term:
        case Prob(_, given) | Measure(_, _, given):
            keys = get_conjunct_keys(given)
            return any(keys <= known for known in known_events) or hypotheses.is_possible(given)
        case Div(numerator, denominator):
            is_nonzero = is_positive(hypotheses, denominator)
            return is_nonzero and _is_defined(hypotheses, numerator, known_events)
        case Mul(factors):
            known, remaining = list(known_events), list(factors)
            while factor := next((f for f in remaining if _is_defined(hypotheses, f, known)), None):
                remaining.remove(factor)
                if isinstance(factor, Prob):  # where it is 0, the other factors do not matter
                    known.append(get_conjunct_keys(factor.event, factor.given))
            return not remaining
    children = (child for child in terms.get_children(term) if isinstance(child, Expr))
    return all(_is_defined(hypotheses, child, known_events) for child in children)
