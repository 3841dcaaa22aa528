"""Elimination, argmax, do and noisy-OR on random networks, compared with enumeration."""

import itertools
import math
import random
import re
from fractions import Fraction

import pytest

import symprob
from symprob.core.terms import NamedQuantity, Prob, evaluate_expr, find_subterms, get_free_variables
from symprob.derivation.steps import flatten_steps
from tests import oracle


def generate_networks(seed, count, size=5, zeros=0.15):
    rng = random.Random(seed)
    for _ in range(count):
        network = oracle.generate_random_network(rng, size, zeros)
        yield rng, network, symprob.parse(network.text)


def format_probability(event, *given):
    return f"P({event} | {', '.join(filter(None, given))})" if any(given) else f"P({event})"


def derive_and_verify(model, question):
    """Return the derivation of `question`, asserting each step about a single probability."""
    derivation = model.derive(question)
    assert str(derivation) and (derivation.steps or derivation.status == "undefined")
    for step in flatten_steps(derivation.steps):
        terms = getattr(step.theorem.claim, "terms", None)
        if (
            terms
            and isinstance(terms[0], Prob)
            and not get_free_variables(terms[0])
            and not find_subterms(terms[-1], NamedQuantity)
        ):
            right = evaluate_expr(
                terms[-1], lambda t: model.knowledge.evaluate_term(t, entries=True)
            )
            assert model.knowledge.evaluate_term(terms[0], entries=True) == right, question
    return derivation


def test_derive_matches_enumeration_in_any_elimination_order():
    for rng, network, model in generate_networks(1, 40):
        names = rng.sample(list(network.states), 5)
        event, event_holds = network.generate_conjunction(rng, names[: rng.randint(1, 2)])
        given, given_holds = network.generate_conjunction(rng, names[2 : rng.randint(2, 4)])
        order = ", ".join(rng.sample(names, rng.randint(1, 5)))
        question = f"{format_probability(event, given)} by elimination order {order}"
        actual = derive_and_verify(model, question).answer
        assert actual == network.compute_probability(event_holds, given_holds), question


def test_derive_by_elimination_matches_enumeration_for_compound_events():
    for rng, network, model in generate_networks(2, 40, size=6):
        (event, event_holds), (given, given_holds) = (
            network.generate_event(rng, 3),
            network.generate_event(rng, 2),
        )
        question = f"{format_probability(event, given)} by elimination"
        actual = derive_and_verify(model, question).answer
        assert actual == network.compute_probability(event_holds, given_holds), question


def test_derive_by_elimination_matches_enumeration_for_tables():
    for rng, network, model in generate_networks(3, 40):
        targets = [name for name, states in network.states.items() if states[0] == "1"][:2]
        if not targets:
            continue
        given, given_holds = network.generate_outcome(
            rng, rng.choice([n for n in network.states if n not in targets])
        )
        table = derive_and_verify(
            model, f"{format_probability(targets[-1], *targets[:-1], given)} by elimination"
        ).answer
        for states in itertools.product("123", repeat=len(targets)):
            cell = dict(zip(targets, states, strict=True))
            expected = network.compute_probability(
                lambda w, cell=cell, name=targets[-1]: w[name] == cell[name],
                lambda w, cell=cell, conditions=targets[:-1], given_holds=given_holds: (
                    given_holds(w) and all(w[n] == cell[n] for n in conditions)
                ),
            )
            assert (table and table[states]) == expected


def test_derive_finds_every_most_probable_assignment():
    tie_count = 0
    for rng, network, model in generate_networks(4, 50, zeros=0.1):
        names = rng.sample(list(network.states), 5)
        targets = names[: rng.randint(1, 3)]
        given, given_holds = network.generate_conjunction(rng, names[3 : rng.randint(3, 5)])
        scores = {}
        for assignment, weight in network.assignments:
            states = tuple(assignment[name] for name in targets)
            scores[states] = scores.get(states, 0) + weight * given_holds(assignment)
        max_score = max(scores.values())
        question = f"argmax {format_probability(', '.join(targets), given)}"
        actual = derive_and_verify(model, question).answer or []
        expected = {states for states, score in scores.items() if score == max_score > 0}
        assert {tuple(assignment[name] for name in targets) for assignment in actual} == expected
        tie_count += len(expected) > 1
    assert tie_count


@pytest.mark.parametrize("method", ["", " by elimination"])
def test_derive_matches_network_with_replaced_table_for_intervention(method):
    for rng, network, model in generate_networks(5, 40):
        name = rng.choice(list(network.states))
        action, is_set = network.generate_outcome(rng, name)
        point_mass = [str(int(is_set({name: state}))) for state in network.states[name]]
        row = point_mass[0] if len(point_mass) == 2 else f"[{', '.join(point_mass)}]"
        table = f"P({name}) = {row}"
        mutilated = symprob.parse(re.sub(rf"(?m)^(table )?P\({name}\b.*", table, network.text))
        event = network.generate_event(rng, rng.choice([0, 0, 2]))[0]
        given = network.generate_conjunction(
            rng, rng.sample(list(network.states), rng.randint(0, 2))
        )[0]
        [observational] = mutilated.questions(format_probability(event, given))
        joint = oracle.iter_joint(mutilated.knowledge.network)
        question = format_probability(event, f"do({action})", given) + method
        expected = oracle.compute_probability(
            joint, observational.query.event, observational.query.given
        )
        assert derive_and_verify(model, question).answer == expected, question


def generate_noisy_or_network(rng):
    """Return a network with causes A, B, C (sometimes A -> B), noisy-ORs F, G, and F -> H."""

    def sample_probability():
        return Fraction(rng.randint(1, 10), 10)

    prior = {cause: Fraction(rng.randint(1, 9), 10) for cause in "ABC"}
    b_given_a = sample_probability() if rng.random() < 0.3 else None
    strengths = {
        effect: {cause: sample_probability() for cause in rng.sample("ABC", rng.randint(2, 3))}
        for effect in "FG"
    }
    leaks = {effect: rng.choice([0, Fraction(1, 10)]) for effect in "FG"}
    lines = [f"P(A) = {prior['A']}; P(C) = {prior['C']}; F -> H; P(H | F) = 0.9; P(H | ~F) = 0.2"]
    lines += (
        [f"P(B) = {prior['B']}"]
        if b_given_a is None
        else [f"A -> B; P(B | A) = {b_given_a}; P(B | ~A) = {prior['B']}"]
    )
    for effect, causes in strengths.items():
        cause_list = ", ".join(f"{cause}: {strength}" for cause, strength in causes.items())
        lines.append(f"noisy_or {effect} {{ {cause_list} }}" + " leak 0.1" * bool(leaks[effect]))
    joint = []
    for values in itertools.product([True, False], repeat=6):
        assignment = dict(zip("ABCFGH", values, strict=True))
        p_true = {**prior, "H": Fraction(9 if assignment["F"] else 2, 10)}
        p_true["B"] = b_given_a if b_given_a and assignment["A"] else p_true["B"]
        for effect, causes in strengths.items():
            inhibited = math.prod(1 - q for cause, q in causes.items() if assignment[cause])
            p_true[effect] = 1 - (1 - leaks[effect]) * inhibited
        weight = math.prod(p_true[v] if assignment[v] else 1 - p_true[v] for v in assignment)
        joint.append(({name: str(assignment[name]).lower() for name in assignment}, weight))
    return oracle.RandomNetwork("\n".join(lines), dict.fromkeys("ABCFGH", ("true", "false")), joint)


def test_derive_matches_enumeration_for_noisy_or():
    rng, noisy_or_count = random.Random(6), 0
    for _ in range(60):
        network = generate_noisy_or_network(rng)
        names = rng.sample("ABCFGH", 6)
        event, event_holds = network.generate_conjunction(rng, names[: rng.choice([1, 1, 2])])
        given, given_holds = network.generate_conjunction(rng, names[2 : rng.randint(2, 4)])
        question = format_probability(event, given)
        derivation = derive_and_verify(symprob.parse(network.text), question)
        expected = network.compute_probability(event_holds, given_holds)
        assert derivation.answer == expected, (network.text, question)
        noisy_or_count += any(step.rule == "noisy_or" for step in flatten_steps(derivation.steps))
    assert noisy_or_count > 20
