"""One-sentence summaries of consecutive eliminations: a recurrence, or a list of variables."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.kernel.factors import Factor
from symprob.kernel.formatting import truncate_list
from symprob.kernel.theorem import Theorem, create_remark, require

INDEXED_NAME_PATTERN = re.compile(r"(\w*[^\W\d_])_?([0-9]{1,9})")


def _parse_index(term: terms.Variable | terms.NamedQuantity | None) -> int | None:
    name_match = INDEXED_NAME_PATTERN.fullmatch(term.name) if term else None
    return int(name_match[2]) if name_match else None


def generalize_equation(factor: Factor) -> terms.Relation | None:
    """Return the equation of `factor` with indices relative to t and k: X3 -> X[t], X2 -> X[t-1].

    Return None unless `factor` is built from exactly one derived factor, of an adjacent time step.
    """
    assert isinstance(factor.term, terms.NamedQuantity) and factor.variable
    time_index, factor_index = _parse_index(factor.variable), _parse_index(factor.term)
    derived_inputs = [part for part in factor.operands if part.variable]
    if (
        time_index is None
        or len(derived_inputs) != 1
        or _parse_index(derived_inputs[0].variable) not in (time_index - 1, time_index + 1)
    ):
        return None

    def format_relative_name(name: str, index_symbol: str, origin: int | None) -> str:
        name_match = INDEXED_NAME_PATTERN.fullmatch(name)
        if not name_match or origin is None or abs(offset := int(name_match[2]) - origin) > 2:
            return name
        offset_text = f"{offset:+}" if offset else ""
        return f"{name_match[1]}[{index_symbol}{offset_text}]"

    def generalize_variable(variable: terms.Variable) -> terms.Variable:
        return replace(variable, name=format_relative_name(variable.name, "t", time_index))

    def generalize_node(part: terms.Term) -> terms.Term | None:
        match part:
            case terms.Is(variable) | terms.VariableRef(variable) if (
                generalize_variable(variable) != variable
            ):
                return terms.VariableRef(generalize_variable(variable))
            case terms.NamedQuantity(name, arguments):
                relative_name = format_relative_name(name, "k", factor_index)
                return terms.NamedQuantity(relative_name, tuple(map(generalize_term, arguments)))
            case terms.Binder(tuple(sum_variables), body, operator):
                variables = tuple(map(generalize_variable, sum_variables))
                return terms.Binder(variables, generalize_term(body), operator)
        return None

    def generalize_term[T: terms.Term](term: T) -> T:
        return terms.transform_term(term, generalize_node)

    return generalize_term(terms.create_equation(factor.term, factor.definition))


def is_factor_chain(factors: Sequence[Factor]) -> bool:
    return all(earlier in later.operands for earlier, later in pairwise(factors))


def summarize_recursion(factors: Sequence[Factor]) -> Theorem:
    """Return a remark that states the recurrence shared by `factors`.

    Raise `UnsoundClaimError` unless one equation builds each factor from the previous one.
    """
    recurrence = generalize_equation(factors[0])
    is_recurrence = is_factor_chain(factors) and all(
        generalize_equation(factor) == recurrence for factor in factors
    )
    require(
        recurrence is not None and is_recurrence,
        f"the {len(factors)} factors do not share one recurrence",
    )
    assert recurrence is not None
    endpoints = factors[0], factors[-1]
    indices = (terms.to_expr(_parse_index(factor.variable) or 0) for factor in endpoints)
    first, last = (terms.create_equation(terms.Parameter("t"), index) for index in indices)
    has_evidence = any(terms.find_subterms(part.term, terms.Is) for part in factors[0].operands)
    names = [
        terms.NamedQuantity(factor.term.name)
        for factor in endpoints
        if isinstance(factor.term, terms.NamedQuantity)
    ]
    message_key = "elimination.recursion_observed" if has_evidence else "elimination.recursion"
    message = create_message(
        message_key, step=recurrence, first=first, last=last, start=names[0], end=names[1]
    )
    return create_remark(message)


def summarize_skipped_steps(factors: Sequence[Factor]) -> Theorem:
    variables = truncate_list([factor.variable for factor in factors if factor.variable])
    if max_size := max(factor.size for factor in factors):
        size = terms.to_expr(max_size)
        return create_remark(
            create_message("elimination.skipped_sized", variables=variables, size=size)
        )
    return create_remark(create_message("elimination.skipped", variables=variables))
