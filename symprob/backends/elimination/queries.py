"""The queries that variable elimination supports."""

import operator
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import starmap
from typing import Any

from symprob.backends.elimination.circuits import Wire
from symprob.backends.elimination.max_product import find_most_probable
from symprob.backends.elimination.product import FactorProduct
from symprob.backends.elimination.tables import compile_network
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.problems import Network
from symprob.core.terms import And, Assignment, Event, Expr, Is, Value, Variable, VariableRef

type StatePairs = Sequence[tuple[Variable, str]]


def compute_probability(
    network: Network, event: Event, given: Event = terms.CERTAIN_EVENT
) -> Value:
    """Return P(`event` | `given`) in `network`."""
    parts = (event, *terms.get_conjuncts(given))
    states = [(part.variable, part.state) for part in parts if type(part) is Is]
    if (
        len(states) == len(parts)
        and (result := _compute_with_cached_plan(network, states)) is not None
    ):
        return result
    return _compute_with_new_plan(network, event, given)


def compute_state_probability(network: Network, query: StatePairs, given: StatePairs) -> Value:
    """Return P(`query` | `given`) for (variable, state) pairs.

    This avoids constructing terms, which can take as long as the inference.
    """
    if (
        len(query) == 1
        and (result := _compute_with_cached_plan(network, [*query, *given])) is not None
    ):
        return result
    return _compute_with_new_plan(
        network, *(terms.create_conjunction(*starmap(Is, side)) for side in (query, given))
    )


def _compute_with_new_plan(network: Network, event: Event, given: Event) -> Value:
    if given == terms.CERTAIN_EVENT:  # a conjunction is faster as evidence than as a circuit
        return compute_joint(network, (), event)[()]
    if type(event) is Is and event.variable.definition is None and event.variable.states:
        product = FactorProduct(network, [event.variable], given)
        variable, states = product.circuit.compile_variable(event.variable)
        event_wire = Wire(variable, [state == event.state for state in states])
        if len(states) > 2:  # reduce the result to two sums
            event_wire = product.circuit.materialize_wire(event_wire)
    elif any(
        isinstance(part, Is) and not part.variable.states for part in terms.get_conjuncts(event)
    ):
        if terms.is_equal(denominator := compute_probability(network, given), Fraction(0)):
            raise _create_zero_condition_error()
        return terms.normalize_value(
            compute_probability(network, And((event, given))) / denominator
        )
    else:
        product = FactorProduct(network, terms.get_base_variables(event), given)
        event_wire = product.circuit.compile_event(event)
    if not (weights := product.compute_weights([event_wire], relative=True)):
        raise _create_zero_condition_error()
    return product.divide_weights(weights.get((True,), 0), sum(weights.values()))


def compute_joint(
    network: Network, variables: Sequence[Variable], given: Event = terms.CERTAIN_EVENT
) -> dict[tuple[str, ...], Value]:
    """Return P(states, `given`) for all states of `variables`, the first varying slowest."""
    zeros = {
        tuple(assignment[v] for v in variables): Fraction(0)
        for assignment in terms.iter_assignments(variables)
    }
    product = FactorProduct(network, _get_base_variables(variables), given)
    weights = product.compute_weights(list(map(product.circuit.compile_variable, variables)))
    scale = product.scale
    return {**zeros, **{states: product.divide_weights(w, scale) for states, w in weights.items()}}


def compute_distribution(
    network: Network, expr: Expr, given: Event = terms.CERTAIN_EVENT
) -> dict[Value, Value]:
    """Return P(`expr` = value, `given`) for each possible value, sorted if all are rational."""
    product = FactorProduct(network, terms.get_base_variables(expr), given)
    weights = product.compute_weights([product.circuit.compile_expression(expr)])
    scale = product.scale
    result = {
        terms.normalize_value(value): product.divide_weights(weight, scale)
        for (value,), weight in weights.items()
    }
    return dict(sorted(result.items())) if all(type(v) is Fraction for v in result) else result


def find_maximisers(
    network: Network, variables: Sequence[Variable], given: Event = terms.CERTAIN_EVENT
) -> tuple[Assignment, ...]:
    """Return all most probable assignments of `variables` given `given`, in state order."""
    product = FactorProduct(network, _get_base_variables(variables), given)
    if product.partial_conditions:
        # This raises `Undefined` if `given` divides by zero in a possible outcome.
        compute_joint(network, (), given)
    wires = list(map(product.circuit.compile_variable, variables))
    if not (result := find_most_probable(product, wires)):
        raise _create_zero_condition_error()
    index_getters = [variable.states.index for variable in variables]
    result.sort(key=lambda states: list(map(operator.call, index_getters, states, strict=True)))
    return tuple(dict(zip(variables, states, strict=True)) for states in result)


def _compute_with_cached_plan(network: Network, state_pairs: StatePairs) -> Fraction | None:
    """Return P(first of `state_pairs` | the others), or None if a new plan is required."""
    compiled_network = compile_network(network)
    if compiled_network.cached_plan is None:
        return None
    states: dict[str, Any] = {}
    for variable, label in state_pairs:
        if (name := compiled_network.names.get(variable.name)) is None or name in states:
            return None
        possible_states = compiled_network.states[name]
        states[name] = possible_states.index(label) if label in possible_states else None
    state = states.pop(query_variable := next(iter(states)))
    if None in states.values():
        raise _create_zero_condition_error()
    if (weights := compiled_network.cached_plan.compute_weights(query_variable, states)) is None:
        return None
    if not (total_weight := sum(weights)):
        raise _create_zero_condition_error()
    return Fraction(0 if state is None else weights[state], total_weight)


def prepare_network(network: Network) -> bool:
    """Compile `network` ahead of its queries. Return whether it has a cached plan."""
    return compile_network(network).cached_plan is not None


def _get_base_variables(variables: Iterable[Variable]) -> tuple[Variable, ...]:
    return terms.get_base_variables(And(tuple(map(VariableRef, variables))))


def _create_zero_condition_error() -> Undefined:
    return Undefined("the condition has probability 0", "Check the evidence against the tables.")
