"""Random exam-style problems: sample a distribution, then state facts that hold in it.

This module does not use symprob. An event is represented by its text and its set of outcomes.
"""

import math
import random
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

NAMES = "ABCD"


@dataclass(frozen=True)
class Exercise:
    text: str  # the facts
    question: str
    expected_value: Fraction
    event_count: int
    weights: dict  # outcome (a tuple of truth values) -> weight


def generate_exercise(seed: int, event_count: int | None = None) -> Exercise:
    rng = random.Random(seed)
    size = event_count or rng.choice([2, 2, 3, 3, 3, 4])
    relations, weights = generate_distribution(rng, size)
    fact_count = rng.randint(size, {2: 3, 3: 7, 4: 9}[size]) - len(relations) * (size == 2)
    quantities = {}
    while len(quantities) < fact_count + 1:
        key, text, value = generate_quantity(rng, size, weights)
        quantities.setdefault(key, (text, value))
    *stated, (question, expected) = rng.sample(list(quantities.values()), fact_count + 1)
    facts = [f"{text} = {value}" for text, value in stated]
    if fact_count > 1 and stated[1][1] and rng.random() < 0.15:
        facts[0] = f"{stated[0][0]} = ({stated[0][1] / stated[1][1]}) * {stated[1][0]}"
        if rng.random() < 0.5:
            del facts[1]
    lines = ["event " + ", ".join(NAMES[:size]), *relations, *facts]
    return Exercise("\n".join(lines) + "\n", question, expected, size, weights)


def generate_distribution(rng, size):
    """Return zero or one relation between `size` events, and outcome weights that satisfy it."""
    outcomes = list(product([True, False], repeat=size))
    weights = {outcome: rng.randint(1, 9) for outcome in outcomes}
    first, second, *others = rng.sample(range(size), size)
    a, b = NAMES[first], NAMES[second]

    def generate_marginal():
        true_weight = rng.randint(1, 9)
        return {True: true_weight, False: 10 - true_weight}

    def restrict_weights(is_allowed):
        return {outcome: weight * is_allowed(outcome) for outcome, weight in weights.items()}

    match rng.choice(["none", "none", "independent", "exclusive", "implies", "third"]):
        case "independent":
            marginals = [generate_marginal() for _ in range(size)]
            weights = {o: math.prod(map(dict.get, marginals, o, strict=True)) for o in outcomes}
            return ["independent " + ", ".join(NAMES[:size])], weights
        case "exclusive":
            return [f"exclusive {a}, {b}"], restrict_weights(lambda o: not (o[first] and o[second]))
        case "implies":
            return [f"{a} implies {b}"], restrict_weights(lambda o: o[second] or not o[first])
        case "third" if size == 3 and rng.random() < 0.5:
            cause, prior = others[0], generate_marginal()
            effect = {
                (i, state): generate_marginal() for i in (first, second) for state in (True, False)
            }
            weights = {
                o: prior[o[cause]] * math.prod(effect[i, o[cause]][o[i]] for i in (first, second))
                for o in outcomes
            }
            return [f"independent {a}, {b} given {NAMES[cause]}"], weights
        case "third" if size > 2:
            partition = "partition " + ", ".join(NAMES[1:size])
            return [partition], restrict_weights(lambda o: sum(o[1:]) == 1)
    return [], weights


def generate_quantity(rng, size, weights):
    """Return a random probability as ((event outcomes, condition outcomes), text, value)."""
    while True:
        text, outcomes = generate_event(rng, size, rng.choice([1, 1, 1, 2, 2, 2, 3]))
        condition, condition_outcomes = "", frozenset(weights)
        if rng.random() < 0.3:
            condition, condition_outcomes = generate_event(rng, size, rng.choice([1, 1, 1, 1, 2]))
        total = sum(weights[outcome] for outcome in condition_outcomes)
        if total and outcomes & condition_outcomes and condition_outcomes - outcomes:
            weight = sum(weights[outcome] for outcome in outcomes & condition_outcomes)
            query = f"P({text}{condition and ' | '}{condition})"
            return (outcomes, condition_outcomes), query, Fraction(weight, total)


def generate_event(rng, size, length):
    indices = sorted(rng.sample(range(size), min(length, size)))
    states = [rng.random() < 0.75 for _ in indices]
    operator, combine = rng.choice([(" ∩ ", all), (" ∩ ", all), (" ∪ ", any)])
    literals = list(zip(indices, states, strict=True))
    text = operator.join("~" * (not state) + NAMES[i] for i, state in literals)
    if operator == " ∩ " and states == [True, False] and rng.random() < 0.5:
        text = " - ".join(NAMES[i] for i in indices)
    outcomes = product([True, False], repeat=size)
    return text, frozenset(
        outcome for outcome in outcomes if combine(outcome[i] == s for i, s in literals)
    )
