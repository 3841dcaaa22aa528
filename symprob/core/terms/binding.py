"""Bound indices: their scope, and substitution that never captures one."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from symprob.core.terms.nodes import Binder, Parameter, RangeIndex, RealInterval, Term
from symprob.core.terms.traversal import find_subterms, get_children, get_variables, transform_term

type Scope = tuple[RangeIndex, ...]
"""The range indices around a subterm, outermost first."""


def find_state_binders(term: Term) -> list[Binder]:
    """Return the binders in `term` that are over the states of variables."""
    return [binder for binder in find_subterms(term, Binder) if binder.variables]


def find_range_indices(term: Term) -> list[RangeIndex]:
    return find_subterms(term, RangeIndex)


def is_integral(term: Term) -> bool:
    index = term.index if isinstance(term, Binder) else None
    return isinstance(index, RangeIndex) and isinstance(index.domain, RealInterval)


def get_free_parameters(term: Term) -> tuple[Parameter, ...]:
    """Return the parameters of `term` that no binder in it binds."""

    def iter_parameters(subterm: Term) -> Iterator[Parameter]:
        match subterm:
            case Parameter():
                yield subterm
            case Binder(RangeIndex(index, domain), body):
                yield from iter_parameters(domain)
                yield from (parameter for parameter in iter_parameters(body) if parameter != index)
            case _:
                for child in get_children(subterm):
                    yield from iter_parameters(child)

    return tuple(dict.fromkeys(iter_parameters(term)))


def is_constant(term: Term) -> bool:
    """Return whether `term` has no variable and no free parameter."""
    return not get_variables(term) and not get_free_parameters(term)


def create_fresh_parameter(used_names: Collection[str], letters: str = "kjimn") -> Parameter:
    """Return the first of `letters` that is not in `used_names`, numbered if they all are."""
    numbered_names = (f"{letters[0]}{number}" for number in itertools.count(1))
    return Parameter(
        next(n for n in itertools.chain(letters, numbered_names) if n not in used_names)
    )


def substitute_terms[T: Term](term: T, replacements: Mapping[Any, Term]) -> T:
    """Return `term` with each free occurrence of a key of `replacements` replaced.

    An index that a replacement mentions is renamed: (Σ_k k n) with {n: k} -> Σ_j j k.
    """

    def replace_node(subterm: Term) -> Term | None:
        if (replacement := replacements.get(subterm)) is not None or type(subterm) is not Binder:
            return replacement
        if not isinstance(subterm.index, RangeIndex):
            return None
        index, body = subterm.index.parameter, subterm.body
        inner = {
            old: new for old, new in replacements.items() if index not in get_free_parameters(old)
        }
        mentioned = {p for new in inner.values() for p in get_free_parameters(new)}
        if index in mentioned:
            used_names = {p.name for p in (*mentioned, *find_subterms(body, Parameter))}
            renamed = create_fresh_parameter(used_names)
            index, body = renamed, substitute_terms(body, {index: renamed})
        domain = substitute_terms(subterm.index.domain, replacements)
        return Binder(RangeIndex(index, domain), substitute_terms(body, inner), subterm.operator)

    return transform_term(term, replace_node)


def transform_in_scope[T: Term](
    term: T, replace_node: Callable[[Term, Scope], Term | None], scope: Scope = ()
) -> T:
    """Like `transform_term`, but also pass `replace_node` the ranges around each subterm."""

    def visit_node(subterm: Term) -> Term | None:
        if (replacement := replace_node(subterm, scope)) is not None:
            return replacement
        if isinstance(subterm, Binder) and isinstance(subterm.index, RangeIndex):
            body = transform_in_scope(subterm.body, replace_node, (*scope, subterm.index))
            return Binder(subterm.index, body, subterm.operator)
        return None

    return transform_term(term, visit_node)
