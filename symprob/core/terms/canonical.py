"""Canonical keys, which are equal for terms that differ only in order and grouping."""

from collections import Counter
from collections.abc import Hashable, Iterable

from symprob.core.terms import nodes
from symprob.core.terms.binding import find_range_indices, substitute_terms
from symprob.core.terms.constructors import create_addition, get_conjuncts, get_disjuncts
from symprob.core.terms.evaluation import iter_assignments
from symprob.core.terms.traversal import (
    LEAF_TYPES,
    get_free_variables,
    instantiate_term,
    iter_subterms,
    transform_term,
)


def get_canonical_key(term: nodes.Term) -> Hashable:
    """Return a key for `term` that is invariant under reordering and regrouping.

    `P(A, B)` and `P(B, A)` share a key, as do `Σ_x a f(x)` and `a Σ_x f(x)`.
    """
    if type(term) in LEAF_TYPES:
        return term
    match term:
        case nodes.Prob(event, given):
            return "P", get_canonical_key(event), get_canonical_key(given)
        case nodes.And() | nodes.Or():
            get_operands = get_conjuncts if isinstance(term, nodes.And) else get_disjuncts
            operand_keys = frozenset(map(get_canonical_key, get_operands(term)))
            if len(operand_keys) == 1:
                return next(iter(operand_keys))
            return type(term).__name__, operand_keys
        case nodes.Not(inner) | nodes.Neg(inner):
            return type(term).__name__, get_canonical_key(inner)
        case nodes.Measure(kind, arguments, given):
            return kind, tuple(map(get_canonical_key, arguments)), get_canonical_key(given)
        case nodes.Add(terms):
            return nodes.Add, _get_multiset_key(terms)
        case nodes.Div(numerator, denominator):
            return nodes.Div, get_canonical_key(numerator), get_canonical_key(denominator)
        case nodes.Binder(nodes.RangeIndex(index, nodes.IntegerRange() as domain), body, operator):
            placeholder = nodes.Parameter(f'"{len(find_range_indices(body))}"')
            return operator, domain, get_canonical_key(substitute_terms(body, {index: placeholder}))
        case nodes.Mul() | nodes.Binder(tuple(), _, "sum"):
            bound_variables, factors = _hoist_sums(term)
            if not bound_variables or not _has_variable_capture(bound_variables, term):
                return nodes.Mul, frozenset(bound_variables), _get_multiset_key(factors)
    return term


def expand_sums(term: nodes.Expr) -> nodes.Expr:
    """Return `term` with each Σ over known states expanded: Σ_X f(X) -> f(a) + f(b)."""

    def replace_node(subterm: nodes.Term) -> nodes.Term | None:
        if isinstance(subterm, nodes.Prob):
            return subterm
        if (
            not isinstance(subterm, nodes.Binder)
            or subterm.operator != "sum"
            or not subterm.variables
        ):
            return None
        if not all(variable.states for variable in subterm.variables):
            return subterm
        return create_addition(
            expand_sums(instantiate_term(subterm.body, assignment))
            for assignment in iter_assignments(subterm.variables)
        )

    return transform_term(term, replace_node)


def _get_multiset_key(terms: Iterable[nodes.Expr]) -> Hashable:
    return frozenset(Counter(map(get_canonical_key, terms)).items())


def _has_variable_capture(bound_variables: list[nodes.Variable], term: nodes.Expr) -> bool:
    """Return whether hoisting the sums over `bound_variables` may change `term`.

    It may if a variable is bound twice or also free, or if `term` has an `Indicator` or an `If`.
    """
    variables = [*bound_variables, *get_free_variables(term)]
    has_conditional = any(
        isinstance(subterm, nodes.Indicator | nodes.If) for subterm in iter_subterms(term)
    )
    return has_conditional or len(set(variables)) < len(variables)


def _hoist_sums(term: nodes.Expr) -> tuple[list[nodes.Variable], list[nodes.Expr]]:
    """Return the bound variables and the factors of `term`: a Σ_x b c -> [x], [a, b, c]."""
    bound_variables: list[nodes.Variable] = []
    factors: list[nodes.Expr] = []
    stack = [term]
    while stack:
        match subterm := stack.pop():
            case nodes.Mul(inner_factors):
                stack += inner_factors
            case nodes.Binder(tuple(sum_variables), body, "sum"):
                bound_variables += sum_variables
                stack.append(body)
            case _:
                factors.append(subterm)
    return bound_variables, factors
