"""Derivations of probabilities on random networks, compared with enumeration."""

import random

import pytest

import symprob
from symprob.core.terms import Relation, evaluate_expr
from tests.oracle import generate_random_network
from tests.topics.helpers import assert_steps_round_trip

METHODS = [
    "",
    "bayes",
    "definition",
    "total_probability",
    "chain_rule",
    "enumeration",
    "elimination",
]


def assert_solves(model, question, expected):
    derivation = model.derive(question)
    if expected is None:
        assert derivation.status == "undefined", question
        return
    assert derivation.answer == expected == model.value(question), question
    equations = [s.theorem for s in derivation.steps if isinstance(s.theorem.claim, Relation)]
    assert evaluate_expr(equations[-1].right) == expected, question
    assert_steps_round_trip(model, derivation)


@pytest.mark.parametrize("seed", range(25))
def test_derive_matches_enumeration_for_every_method(seed):
    rng = random.Random(seed)
    network = generate_random_network(rng, size=rng.randint(2, 5), zero_rate=0.3)
    model = symprob.parse(network.text)
    names = rng.sample(list(network.states), rng.randint(1, min(4, len(network.states))))
    split_index = rng.randint(1, min(2, len(names)))
    event, event_holds = network.generate_conjunction(rng, names[:split_index])
    given, given_holds = network.generate_conjunction(rng, names[split_index:])
    question = f"P({event} | {given})" if given else f"P({event})"
    for method in METHODS:
        suffix = f" by {method}" if method else ""
        assert_solves(
            model, question + suffix, network.compute_probability(event_holds, given_holds)
        )


@pytest.mark.parametrize("seed", range(40))
def test_derive_matches_enumeration_for_compound_events(seed):
    rng = random.Random(seed)
    network = generate_random_network(rng, size=rng.randint(2, 4), zero_rate=0.3)
    model = symprob.parse(network.text)
    (event, event_holds), (given, given_holds) = (
        network.generate_event(rng),
        network.generate_event(rng, 1),
    )
    assert_solves(model, f"P({event})", network.compute_probability(event_holds))
    assert_solves(
        model, f"P({event} | {given})", network.compute_probability(event_holds, given_holds)
    )


@pytest.mark.parametrize("seed", range(25))
def test_derive_matches_enumeration_for_tables(seed):
    rng = random.Random(seed)
    network = generate_random_network(rng, size=4, zero_rate=0.3)
    ternary_names = [name for name, states in network.states.items() if len(states) == 3]
    if not ternary_names:
        network = generate_random_network(random.Random(2), size=6)
        ternary_names = [name for name, states in network.states.items() if len(states) == 3]
    target = rng.choice(ternary_names)
    given, given_holds = network.generate_outcome(
        rng, rng.choice([n for n in network.states if n != target])
    )
    expected = {
        (state,): network.compute_probability(
            lambda assignment, s=state: assignment[target] == s, given_holds
        )
        for state in network.states[target]
    }
    model = symprob.parse(network.text)
    for method in ("", " by bayes", " by enumeration"):
        derivation = model.derive(f"P({target} | {given}){method}")
        assert derivation.answer == (None if None in expected.values() else expected)
        assert_steps_round_trip(model, derivation)
