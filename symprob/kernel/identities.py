"""Equality tests for expressions: by algebra alone, or in every distribution.

Both tests assign random 64-bit values to the free quantities, and compare exactly. Two different
rational functions of degree d agree at such a point with probability at most d / 2⁶⁴.
"""

import math
import random
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import compress, product

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.kernel.side_conditions import (
    require_no_intervention,
    require_no_parameter_condition,
    require_states,
)
from symprob.kernel.theorem import require, require_side_condition

Premises = Sequence[tuple[terms.Expr, terms.Expr]]

MAX_CASES = 20_000
_random = random.Random(0)


def generate_random_integer() -> int:
    return _random.getrandbits(64) + 1


def iter_irrational_subterms(term: terms.Term) -> Iterator[terms.Term]:
    """Yield the subterms of `term` that a random point cannot test: √(x²) = x for all x > 0."""
    match term:
        case terms.Pow(base, terms.Number(exponent)) if exponent.denominator == 1:
            yield from iter_irrational_subterms(base)
        case (
            terms.Pow()
            | terms.Call()
            | terms.If()
            | terms.Indicator()
            | terms.Binder(terms.RangeIndex())
            | terms.Binder(operator="max" | "product")
        ):
            yield term
        case terms.Add() | terms.Neg() | terms.Mul() | terms.Div() | terms.Binder():
            for subterm in terms.get_children(term):
                yield from iter_irrational_subterms(subterm)


def is_same_term(first: terms.Term, second: terms.Term) -> bool:
    """Return whether `first` and `second` have the same canonical key."""
    return terms.get_canonical_key(first) == terms.get_canonical_key(second)


def index_premises(premises: Iterable[tuple[terms.Expr, terms.Expr]]) -> dict[Hashable, terms.Expr]:
    """Return the right side of each of `premises`, by the canonical key of its left side."""
    return {terms.get_canonical_key(left): right for left, right in premises}


def apply_premises(term: terms.Expr, premises: Premises) -> terms.Expr:
    """Return `term` with the left side of each of `premises` replaced by its right side."""
    substitutions = index_premises(premises)
    node_types = {type(pattern) for pattern, _ in premises}

    def substitute_subterm(subterm: terms.Term) -> terms.Term | None:
        if type(subterm) not in node_types:
            return None
        return substitutions.get(terms.get_canonical_key(subterm))

    return terms.transform_term(term, substitute_subterm) if substitutions else term


def is_algebraically_equal(left: terms.Expr, right: terms.Expr, premises: Premises) -> bool:
    """Return whether `left` equals `right` when their leaves take the values in `premises`."""
    substitutions = index_premises(premises)
    _require_rational_in_states(terms.create_subtraction(left, right))
    return all(
        _is_algebraically_zero(terms.instantiate_term(difference, assignment), substitutions)
        for difference in _iter_state_choices(terms.create_subtraction(left, right))
        for assignment in terms.iter_assignments(terms.get_free_variables(difference))
    )


def _require_rational_in_states(term: terms.Expr) -> None:
    """Reject an irrational function of the value or state count of a variable without states.

    A few random positive states cannot test it: they satisfy |x| = x and max(Σ_x 1, 3) = 3.
    """
    for subterm in iter_irrational_subterms(term):
        sums = [s for s in terms.find_state_binders(subterm) if s.operator == "sum"]
        variables = [variable for summation in sums for variable in summation.variables]
        indices = get_indices(subterm)  # the X of E[X] is random, and is not an index
        values = terms.find_subterms(subterm, terms.ValueOf)
        variables += [value.variable for value in values if value.variable in indices]
        have_states = all(variable.states or variable.definition for variable in variables)
        require_side_condition(
            have_states, "`term` is an irrational function of a variable without states"
        )


def _is_algebraically_zero(
    difference: terms.Expr, substitutions: dict[Hashable, terms.Expr]
) -> bool:
    values: dict[Hashable, terms.Value] = {}
    expanded_keys: set[Hashable] = set()
    irrational_subterms = [
        subterm
        for term in (difference, *substitutions.values())
        for subterm in iter_irrational_subterms(term)
    ]
    has_integral = any(
        terms.is_integral(s) for part in irrational_subterms for s in terms.iter_subterms(part)
    )

    def evaluate_leaf(term: terms.Expr) -> terms.Value:
        key = terms.get_canonical_key(term)
        if key in values:
            return values[key]
        if key in substitutions:
            require(key not in expanded_keys, "`substitutions` contains a cycle")
            expanded_keys.add(key)
            return values.setdefault(key, terms.evaluate_expr(substitutions[key], evaluate_leaf))
        is_parameter = isinstance(term, terms.Parameter)
        require(is_parameter or not has_integral, "`term` may depend on the integration variable")
        if not irrational_subterms:
            return values.setdefault(key, Fraction(generate_random_integer()))
        symbol_name = term.name if isinstance(term, terms.Parameter) else f"#{len(values)}"
        return values.setdefault(key, terms.create_symbol(symbol_name))

    try:
        return terms.is_equal(terms.evaluate_expr(difference, evaluate_leaf), Fraction(0))
    except Undefined, InputError:  # or a branch depends on an unknown value
        return False


def is_equal_in_every_distribution(
    left: terms.Expr, right: terms.Expr, impossible_events: Sequence[terms.Event] = ()
) -> bool:
    """Return whether `left` equals `right` whenever `impossible_events` have probability 0."""
    require_no_intervention(left, right)
    is_rational = not any(iter_irrational_subterms(terms.create_subtraction(left, right)))
    require_side_condition(is_rational, "`left` and `right` must be rational functions")
    return all(
        _is_zero_in_every_distribution(instance, impossible_events)
        for difference in _iter_state_choices(terms.create_subtraction(left, right))
        for instance in _iter_instances(terms.expand_sums(difference), impossible_events)
    )


def _iter_instances(
    term: terms.Expr, impossible_events: Sequence[terms.Event]
) -> Iterator[terms.Expr]:
    free_variables = terms.get_free_variables(term)
    if not free_variables:
        yield term
        return
    # If no subterm distinguishes a variable's states, checking one state suffices.
    subterms = (p for root in (term, *impossible_events) for p in terms.iter_subterms(root))
    distinguished: set[terms.Variable] = set()
    for subterm in subterms:
        if isinstance(subterm, terms.Is | terms.IsIn | terms.ValueOf):
            distinguished.update(terms.get_base_variables(subterm))
    for variable in free_variables:
        if variable.definition:
            distinguished.update((variable, *terms.get_base_variables(terms.VariableRef(variable))))
    require_side_condition(all(v.states for v in free_variables), "a variable has no states")
    first_states = {v: v.states[0] for v in free_variables if v not in distinguished}
    for assignment in terms.iter_assignments(v for v in free_variables if v in distinguished):
        yield terms.instantiate_term(term, {**first_states, **assignment})


def _is_zero_in_every_distribution(
    difference: terms.Expr, impossible_events: Sequence[terms.Event]
) -> bool:
    placeholders: dict[terms.Event, terms.Event] = {}

    def replace_with_placeholder(subterm: terms.Term) -> terms.Term | None:
        is_compound = isinstance(subterm, terms.Is | terms.IsIn) and not _is_atomic(subterm)
        if isinstance(subterm, terms.Event) and (
            is_compound or isinstance(subterm, terms.Relation)
        ):
            placeholder = terms.Is(terms.Variable(f"#{len(placeholders)}"))
            return placeholders.setdefault(subterm, placeholder)
        return None

    # If the law holds with a placeholder for each comparison, none has to be expanded.
    abstracted_arguments = (
        terms.transform_term(difference, replace_with_placeholder),
        [terms.transform_term(event, replace_with_placeholder) for event in impossible_events],
    )
    if placeholders:
        if _is_zero_in_random_distribution(*abstracted_arguments):
            return True
        require_states(terms.And(tuple(placeholders)))
        require_no_parameter_condition(difference)
    return _is_zero_in_random_distribution(difference, impossible_events)


def _is_atomic(event: terms.Is | terms.IsIn) -> bool:
    return event.variable.definition is None and bool(event.variable.states)


def _is_zero_in_random_distribution(
    difference: terms.Expr, impossible_events: Sequence[terms.Event]
) -> bool:
    probs = terms.find_subterms(difference, terms.Prob)
    required_events = [event for p in probs for event in (p.given, terms.And((p.given, p.event)))]
    weights = _generate_event_weights(
        dict.fromkeys([terms.CERTAIN_EVENT, *required_events]), impossible_events
    )
    leaf_values: dict[terms.Expr, terms.Value] = {}

    def evaluate_leaf(term: terms.Expr) -> terms.Value:
        if not isinstance(term, terms.Prob):
            return leaf_values.setdefault(term, Fraction(generate_random_integer()))
        require_side_condition(weights[term.given], "`term.given` has probability 0")
        return Fraction(weights[terms.And((term.given, term.event))], weights[term.given])

    try:
        return bool(terms.evaluate_expr(difference, evaluate_leaf) == 0)
    except Undefined:
        return False


def _generate_event_weights(
    events: Iterable[terms.Event], impossible_events: Sequence[terms.Event]
) -> dict[terms.Event, int]:
    """Return the weight of each of `events`, from a random weight for each distinct case."""
    # Fewest variables first, to reduce the case count.
    sorted_events = sorted(events, key=lambda event: len(terms.get_base_variables(event)))
    weights = dict.fromkeys(sorted_events, 0)
    cases = terms.iter_cases(sorted_events, terms.Or(tuple(impossible_events)))
    for case_index, (_, truth_values) in enumerate(cases):
        require_side_condition(case_index < MAX_CASES, f"`events` have more than {MAX_CASES} cases")
        case_weight = generate_random_integer()
        for event in compress(sorted_events, truth_values):
            weights[event] += case_weight
    return weights


def get_indices(term: terms.Term) -> list[terms.Variable]:
    """Return the index variables of `term`: those that a Σ binds, then the free ones."""
    bound_variables = (v for s in terms.find_state_binders(term) for v in s.variables)
    return list(dict.fromkeys((*bound_variables, *terms.get_free_variables(term))))


def _iter_state_choices(term: terms.Expr) -> Iterator[terms.Expr]:
    """Yield `term` with enough choices of states for the variables that have none.

    An expression of degree d in the sums over a variable is a polynomial of degree d in its number
    of states, so d + 1 sizes decide it. The sizes of different variables vary independently.
    """
    stateless_variables = [variable for variable in get_indices(term) if not variable.states]
    sizes = [range(2, 3 + max(_count_degrees(term, variable))) for variable in stateless_variables]
    case_count = math.prod(size.stop * (size.stop - 1) // 2 - 1 for size in sizes)
    require_side_condition(
        case_count <= MAX_CASES, f"`case_count` is {case_count}, above {MAX_CASES}"
    )
    for counts in product(*sizes):
        states = dict(zip(stateless_variables, map(_generate_random_states, counts), strict=True))
        yield fill_missing_states(term, states) if stateless_variables else term


def _count_degrees(term: terms.Term, variable: terms.Variable) -> tuple[int, int]:
    """Return bounds on the degree, in sums over `variable`, of the numerator and denominator."""
    degrees = [_count_degrees(subterm, variable) for subterm in terms.get_children(term)]
    numerator, denominator = (sum(pair[side] for pair in degrees) for side in (0, 1))
    match term:
        case terms.Add():
            return max((n + denominator - d for n, d in degrees), default=0), denominator
        case terms.Div():
            return degrees[0][0] + degrees[1][1], degrees[0][1] + degrees[1][0]
        case terms.Pow(_, terms.Number(exponent)) if exponent.denominator == 1:
            pair = numerator * abs(exponent.numerator), denominator * abs(exponent.numerator)
            return pair if exponent > 0 else pair[::-1]
        case terms.Binder(tuple(variables)) if variable in variables:
            return numerator + 1, denominator
    return numerator, denominator


def _generate_random_states(count: int) -> tuple[str, ...]:
    return tuple(str(generate_random_integer()) for _ in range(count))


def fill_missing_states(
    term: terms.Expr, states: Mapping[terms.Variable, tuple[str, ...]] = {}
) -> terms.Expr:
    """Return `term` with `states` (by default three) for each variable that has none."""

    def fill_variable(variable: terms.Variable) -> terms.Variable:
        return replace(variable, domain=variable.domain or states.get(variable, ("1", "2", "3")))

    def fill_subterm(subterm: terms.Term) -> terms.Term | None:
        match subterm:
            case terms.VariableRef(variable) | terms.ValueOf(variable):
                return type(subterm)(fill_variable(variable))
            case terms.Binder(tuple(variables), body, operator):
                indices = tuple(map(fill_variable, variables))
                return terms.Binder(indices, fill_missing_states(body, states), operator)
        return None

    return terms.transform_term(term, fill_subterm)
