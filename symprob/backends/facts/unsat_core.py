"""Minimal unsatisfiable subsets of facts, and error messages that explain them."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import combinations

from symprob.backends.facts.feasible_set import FeasibleSet
from symprob.backends.facts.value_range import compute_value_range
from symprob.backends.timeouts import get_remaining_seconds, limit_cpu_time
from symprob.core import terms
from symprob.core.diagnostics import Contradiction, LimitError, Undefined
from symprob.core.notation import render_text
from symprob.core.problems import Fact
from symprob.core.terms import Expr, Relation, Value
from symprob.core.terms.conversion import NumberStyle

MAX_SUBSETS = 300  # per subset size, in the exhaustive search for a smaller core

type FeasibleSetFactory = Callable[..., FeasibleSet]
"""Builds the feasible set of some facts, over their names and those of any additional terms."""


@limit_cpu_time(1 / 2)
def find_unsat_core(facts: Sequence[Fact], build_feasible_set: FeasibleSetFactory) -> list[Fact]:
    """Return a minimal unsatisfiable subset of `facts`; a minimum one if there are few facts."""

    def is_unsatisfiable(subset: Sequence[Fact]) -> bool:
        with suppress(LimitError):
            return get_remaining_seconds() > 0 and not build_feasible_set(subset).is_nonempty
        return False

    core, stride = list(facts), len(facts)
    while stride := stride // 2:
        for start in reversed(range(0, len(core), stride)):
            if is_unsatisfiable(reduced := core[:start] + core[start + stride :]):
                core = reduced
    for size in range(1, len(core)):
        if math.comb(len(facts), size) > MAX_SUBSETS:
            break
        if smaller_core := next(filter(is_unsatisfiable, combinations(facts, size)), None):
            return list(smaller_core)
    return core


def create_contradiction(
    core: Sequence[Fact],
    build_feasible_set: FeasibleSetFactory,
    background: str,
    number_style: NumberStyle,
) -> Contradiction:
    """Return the error for `core`. `background` names what else it conflicts with, or is ""."""
    fact_list = _format_fact_list(core)
    has_multiple_facts = len(set(map(_format_fact_with_line, core))) > 1
    if not core:
        message = f"no values of the parameters make distributions of {background}"
    elif background:
        message = f"{fact_list} cannot hold together with {background}"
    else:
        message = f"{fact_list} {'contradict each other' if has_multiple_facts else 'cannot hold'}"
    # The fact with the most variables is the most likely to be bounded by the others.
    candidates = sorted(core, key=lambda fact: len(terms.get_variables(fact.claim)))[::-1]
    reasons = (
        _explain_conflict(fact, core, build_feasible_set, number_style) for fact in candidates[:4]
    )
    reason = next(filter(None, reasons), "no distribution fits")
    hint = (
        "Correct or remove one of them." if has_multiple_facts else "Check its numbers and events."
    )
    return Contradiction(f"{message}: {reason}", hint, core[-1].location if core else None)


def _format_fact_list(facts: Sequence[Fact]) -> str:
    descriptions = list(dict.fromkeys(map(_format_fact_with_line, facts)))
    return " and ".join(filter(None, [", ".join(descriptions[:-1]), *descriptions[-1:]]))


def _format_fact_with_line(fact: Fact) -> str:
    line_text = f" (line {fact.location.line})" if fact.location and fact.location.line else ""
    return _format_fact(fact) + line_text


def _format_fact(fact: Fact) -> str:
    return f"`{fact.text if fact.text.isprintable() and fact.text else render_text(fact.claim)}`"


def _explain_conflict(
    target_fact: Fact,
    core: Sequence[Fact],
    build_feasible_set: FeasibleSetFactory,
    style: NumberStyle,
) -> str | None:
    """Describe what the other facts of `core` imply for the quantity in `target_fact`."""
    if not isinstance(target_fact.claim, Relation):
        return None
    others = [fact for fact in core if fact is not target_fact]
    prefix = ""
    if others:
        prefix = "given the rest, " if others[1:] else f"given {_format_fact(others[0])}, "
    sides = target_fact.claim.terms
    with suppress(LimitError):
        feasible_set = build_feasible_set(others, target_fact.claim)
        quantities = filter(terms.get_base_variables, sides) if len(sides) == 2 else ()
        for quantity in quantities:
            if len(others) == 1 and terms.get_children(others[0].claim)[0] == quantity == sides[0]:
                return f"no value of {render_text(quantity)} meets both"
            try:
                description = _describe_range(feasible_set, quantity, sides, style)
                if description is not None:
                    return f"{prefix}{render_text(quantity)} {description}"
            except Undefined as error:
                return error.message
    return None


def _describe_range(
    feasible_set: FeasibleSet, quantity: Expr, sides: Sequence[Expr], style: NumberStyle
) -> str | None:
    def format_value(value: Value) -> str:
        return render_text(terms.to_expr(value, style))

    stated_value = feasible_set.find_unique_value(sides[0] if quantity is sides[1] else sides[1])
    if stated_value is None or not _is_numeric(stated_value):
        return None
    if (value := feasible_set.find_unique_value(quantity)) is not None and _is_numeric(value):
        return f"is {format_value(value)}"
    value_range = compute_value_range(feasible_set, quantity)
    if value_range.values:
        return f"is {' or '.join(map(format_value, value_range.values))}"
    if value_range.bounds is None:
        return None
    low, high = value_range.bounds
    if terms.compare_values(stated_value, ">", high):
        return f"is at most {format_value(high)}"
    if terms.compare_values(stated_value, "<", low):
        return f"is at least {format_value(low)}"
    if stated_value in (low, high):
        return None
    return f"lies between {format_value(low)} and {format_value(high)}"


def _is_numeric(value: Value) -> bool:
    return not getattr(value, "free_symbols", None)
