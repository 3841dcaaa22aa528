"""Traversal and substitution of terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, cast

from msgspec.structs import astuple

from symprob.core.terms import nodes

type Assignment = Mapping[nodes.Variable, str]
"""A mapping from variables to their states. It may be partial."""

# Hot path of verification and layout: dispatch uses type lookups instead of `match`.
LEAF_TYPES = frozenset(
    {nodes.Is, nodes.VariableRef, nodes.IsIn, nodes.ValueOf, nodes.Number, nodes.Parameter}
)
OPERAND_FIELDS: dict[type, str] = {
    nodes.And: "operands",
    nodes.Or: "operands",
    nodes.Add: "terms",
    nodes.Mul: "factors",
}


def get_children(term: nodes.Term) -> Sequence[nodes.Term]:
    node_type = type(term)
    if node_type in LEAF_TYPES:
        return ()
    if node_type in OPERAND_FIELDS:
        return cast("Sequence[nodes.Term]", getattr(term, OPERAND_FIELDS[node_type]))
    if type(term) is nodes.Prob:
        return term.event, term.given
    items = (
        item for field in astuple(term) for item in (field if type(field) is tuple else (field,))
    )
    return [item for item in items if isinstance(item, nodes.Term)]


def iter_subterms(term: nodes.Term) -> Iterator[nodes.Term]:
    """Yield `term` and all of its subterms in pre-order."""
    stack = [term]
    while stack:
        yield (current := stack.pop())
        if type(current) not in LEAF_TYPES:
            stack += get_children(current)[::-1]


def find_subterms[T: nodes.Term](term: nodes.Term, node_type: type[T]) -> list[T]:
    """Return the distinct subterms of `term` that are of `node_type`, in pre-order."""
    matches = [subterm for subterm in iter_subterms(term) if isinstance(subterm, node_type)]
    return list(dict.fromkeys(matches))


def transform_term[T: nodes.Term](
    term: T, replace_node: Callable[[nodes.Term], nodes.Term | None]
) -> T:
    """Return a copy of `term` with subterms replaced by `replace_node(subterm)`.

    A result of None keeps the subterm and visits its children. A replacement is not visited.
    """

    def visit_node(item: Any) -> Any:
        node_type = type(item)
        if node_type is tuple:
            return tuple(map(visit_node, item))
        if not isinstance(item, nodes.Term):
            return item
        if (replacement := replace_node(item)) is not None:
            return replacement
        if node_type in LEAF_TYPES:
            return item
        if node_type in OPERAND_FIELDS:
            return node_type(tuple(map(visit_node, getattr(item, OPERAND_FIELDS[node_type]))))
        return node_type(*map(visit_node, astuple(item)))

    return cast(T, visit_node(term))


def count_subterms(term: nodes.Term) -> int:
    return sum(1 for _ in iter_subterms(term))


def has_members(term: nodes.Term) -> bool:
    """Return whether `term` mentions a family of any size."""
    return any(isinstance(s, nodes.Member | nodes.Members) for s in iter_subterms(term))


def get_variables(term: nodes.Term) -> tuple[nodes.Variable, ...]:
    """Return the variables in `term`, without expanding `let` (see `expand_definitions`)."""
    occurrences = [
        subterm.variable
        for subterm in iter_subterms(term)
        if isinstance(subterm, (nodes.Is, nodes.VariableRef, nodes.IsIn, nodes.ValueOf))
    ]
    return tuple(dict.fromkeys(occurrences))


def get_free_variables(
    term: nodes.Term, *, is_random_context: bool = False
) -> tuple[nodes.Variable, ...]:
    """Return the free variables of `term`, over whose states its value is a table.

    With `is_random_context`, as inside `P( )` or `E[ ]`, a `ValueOf` is a random variable and
    is not free.
    """
    free_variables: dict[nodes.Variable, None] = {}

    def visit_node(
        subterm: nodes.Term, bound_variables: tuple[nodes.Variable, ...], is_random_context: bool
    ) -> None:
        if type(subterm) is nodes.VariableRef or (
            type(subterm) is nodes.ValueOf and not is_random_context
        ):
            if subterm.variable not in bound_variables:
                free_variables[subterm.variable] = None
        elif type(subterm) is nodes.Binder and subterm.variables:
            visit_node(subterm.body, bound_variables + subterm.variables, is_random_context)
        elif not (type(subterm) is nodes.Measure and subterm.kind in ("entropy", "information")):
            is_random_context = is_random_context or type(subterm) in (nodes.Prob, nodes.Measure)
            for child in get_children(subterm):
                visit_node(child, bound_variables, is_random_context)

    visit_node(term, (), is_random_context)
    return tuple(free_variables)


def instantiate_term[T: nodes.Term](
    term: T, assignment: Assignment, *, is_random_context: bool = False
) -> T:
    """Return `term` with its free variables set to their states in `assignment`.

    P(X | Y) with {X: a} -> P(X = a | Y)
    """

    def replace_node(subterm: nodes.Term) -> nodes.Term | None:
        if type(subterm) in (nodes.Is, nodes.Number):
            return subterm
        match subterm:
            case nodes.VariableRef(variable) if variable in assignment:
                return nodes.Is(variable, assignment[variable])
            case nodes.ValueOf(variable) if variable in assignment and not is_random_context:
                number = parse_state_number(variable, assignment[variable])
                return None if number is None else nodes.Number(number, "decimal")
            case nodes.Measure(kind="entropy" | "information"):
                return subterm
            case nodes.Prob() | nodes.Measure() if not is_random_context:
                return instantiate_term(subterm, assignment, is_random_context=True)
            case nodes.Binder(tuple(bound_variables), body, operator):
                outer_assignment = {
                    variable: state
                    for variable, state in assignment.items()
                    if variable not in bound_variables
                }
                body = instantiate_term(body, outer_assignment, is_random_context=is_random_context)
                return nodes.Binder(bound_variables, body, operator)
        return None

    return transform_term(term, replace_node) if assignment else term


def parse_state_number(variable: nodes.Variable, state: str) -> Fraction | None:
    """Return the numeric value of `state`, or None if it is a non-numeric label."""
    if variable.is_event:
        return Fraction(state == nodes.TRUE)
    if not state.lstrip("+-").replace(".", "", 1).replace("/", "", 1).isdecimal():
        return None
    try:
        return Fraction(state)
    except ValueError, ZeroDivisionError:
        return None
