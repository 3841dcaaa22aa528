"""The product test of independence."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import DisplayTable
from symprob.core.terms import Expr, Independent, Mul, Parameter, Prob, Relation, Value
from symprob.kernel.identities import index_premises
from symprob.kernel.side_conditions import require_states
from symprob.kernel.theorem import Theorem, require


def iter_product_equations(backend: Backend, claim: Independent) -> Iterator[tuple[Prob, Mul]]:
    """Yield the two sides of each equation that `claim` implies, for each possible condition."""
    sizes = range(2, 3 if claim.pairwise else len(claim.members) + 1)
    # Inside P( ), the X of a comparison such as X + Y = 7 is random, not a free variable.
    for assignment in terms.iter_assignments(terms.get_free_variables(Prob(claim.given))):
        given = terms.instantiate_term(Prob(claim.given), assignment).event
        groups = (group for size in sizes for group in combinations(claim.members, size))
        for group in groups if backend.is_possible(given) else ():
            factors = [terms.instantiate_term(Prob(member, given), assignment) for member in group]
            for states in terms.iter_assignments(terms.get_free_variables(Mul(tuple(factors)))):
                instances = tuple(terms.instantiate_term(factor, states) for factor in factors)
                joint_event = terms.create_conjunction(*(factor.event for factor in instances))
                yield Prob(joint_event, given), Mul(instances)


def prove_independence(
    backend: Backend,
    claim: Independent,
    premises: Iterable[Theorem],
    table: DisplayTable | None = None,
) -> Theorem:
    """Prove `claim` from `premises`, whose values must satisfy each of its product equations.

    Each cell of `table` is one side of such an equation, followed by numbers equal to it.
    """
    require_states(claim)
    premises = tuple(premises)
    values_by_key = index_premises(theorem.sides for theorem in premises)
    sides = [
        [_get_side_value(values_by_key, side) for side in equation]
        for equation in iter_product_equations(backend, claim)
    ]
    are_equal = sides and all(terms.is_equal(*pair) for pair in sides)
    require(are_equal, "`claim` has no product equations, or a false one")
    for cell in (cell for row in (table.rows if table else ()) for cell in row):
        assert isinstance(cell, Relation)
        side, *numbers = cell.terms
        for number in numbers:
            is_equal = terms.is_equal(
                _get_side_value(values_by_key, side), terms.evaluate_expr(number)
            )
            require(is_equal, "a cell of `table` differs from the proved value")
    return Theorem(claim, "independence", context=backend.context, premises=premises, table=table)


def prove_comparison(first: Theorem, second: Theorem) -> Theorem:
    """Prove that the left sides of `first` and `second` are equal or unequal, by their values."""
    values = first.sides[1], second.sides[1]
    are_equal = terms.is_equal(*map(terms.evaluate_expr, values))
    is_decided = are_equal or not any(terms.find_subterms(value, Parameter) for value in values)
    require(is_decided, "`first` and `second` may be equal for some parameter values")
    claim = Relation((first.left, second.left), ("=" if are_equal else "≠",))
    return Theorem(claim, "independence", premises=(first, second))


def _get_side_value(values_by_key: dict[Hashable, Expr], side: Expr) -> Value:
    key = terms.get_canonical_key(side)
    require(key in values_by_key, "`values_by_key` has no value for `side`")
    return terms.evaluate_expr(values_by_key[key])
