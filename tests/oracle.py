"""Reference probabilities by enumeration of the joint distribution, independent of the backends."""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction

from symprob.core.terms.nodes import CERTAIN_EVENT
from tests.term_oracle import TermOracle


def iter_joint(network, bindings=frozendict()):
    """Yield each full assignment of the variables of `network` with its probability."""
    variables = list(network.tables)
    tables = set(network.tables.values())
    for states in itertools.product(*(variable.states for variable in variables)):
        assignment = dict(zip(variables, states, strict=True))
        entries = (table.get_entry(assignment) for table in tables)
        yield (
            assignment,
            math.prod(TermOracle().evaluate_term(entry, bindings) for entry in entries),
        )


def compute_probability(weighted_assignments, event, given=CERTAIN_EVENT):
    """Return P(`event` | `given`) over (assignment, weight) pairs, or None if P(`given`) = 0."""
    evaluate_event = TermOracle().evaluate_event
    matches = [(row, weight) for row, weight in weighted_assignments if evaluate_event(given, row)]
    total = sum(weight for _, weight in matches)
    if not total:
        return None
    return sum(weight for row, weight in matches if evaluate_event(event, row)) / total


@dataclass
class RandomNetwork:
    """A network as `.prob` text, with a joint distribution computed without symprob."""

    text: str
    states: dict  # name -> its states; an event's are "true" and "false"
    assignments: list  # ({name: state}, probability)

    def compute_probability(self, event, given=lambda assignment: True):
        """Return P(`event` | `given`) for two predicates on an assignment, or None if undefined."""
        matches = [
            (assignment, weight) for assignment, weight in self.assignments if given(assignment)
        ]
        total = sum(weight for _, weight in matches)
        if not total:
            return None
        return sum(weight for assignment, weight in matches if event(assignment)) / total

    def generate_outcome(self, rng, name):
        """Return a random state of the variable `name`, as text and as a predicate."""
        state = rng.choice(self.states[name])
        text = {"true": name, "false": f"~{name}"}.get(state, f"{name} = {state}")
        return text, lambda assignment: assignment[name] == state

    def generate_conjunction(self, rng, names):
        outcomes = [self.generate_outcome(rng, name) for name in names]
        joined = ", ".join(text for text, _ in outcomes)
        return joined, lambda assignment: all(predicate(assignment) for _, predicate in outcomes)

    def generate_event(self, rng, depth=2):
        """Return a random event nested at most `depth` deep, as text and as a predicate."""
        if depth == 0 or rng.random() < 0.3:
            return self.generate_outcome(rng, rng.choice(list(self.states)))
        left, in_left = self.generate_event(rng, depth - 1)
        right, in_right = self.generate_event(rng, depth - 1)
        choices = [
            (f"({left}) and ({right})", lambda row: in_left(row) and in_right(row)),
            (f"({left}) or ({right})", lambda row: in_left(row) or in_right(row)),
            (f"({left}) \\ ({right})", lambda row: in_left(row) and not in_right(row)),
            (f"not ({left})", lambda row: not in_left(row)),
        ]
        return rng.choice(choices)


def generate_distribution(rng, size, zero_rate=0.15):
    """Return `size` tenths that sum to 1. With probability `zeros`, they may include 0 and 1."""
    if rng.random() < zero_rate:
        boundaries = sorted(rng.choice([0, 10, rng.randint(0, 10)]) for _ in range(size - 1))
    else:
        boundaries = sorted(rng.sample(range(1, 10), size - 1))
    return [Fraction(high - low, 10) for low, high in itertools.pairwise([0, *boundaries, 10])]


def get_table_entry(table, states, assignment, name):
    """Return the entry at `assignment` of the (parents, rows) `table` of the variable `name`."""
    parents, rows = table
    distribution = rows[tuple(assignment[parent] for parent in parents)]
    return distribution[states.index(assignment[name])]


def generate_random_network(rng, size=4, zero_rate=0.15) -> RandomNetwork:
    names = list("ABDFGHJKLM"[:size])
    states = {n: ("true", "false") if rng.random() < 0.7 else ("1", "2", "3") for n in names}
    lines, tables = ["network"], {}
    for index, name in enumerate(names):
        parents = sorted(rng.sample(names[:index], rng.randint(0, min(index, 2))))
        is_event = states[name][0] == "true"
        lines.append(f"event {name}" if is_event else f"var {name} in 1..3")
        rows = itertools.product(*(states[parent] for parent in parents))
        table = {row: generate_distribution(rng, len(states[name]), zero_rate) for row in rows}
        tables[name] = parents, table
        width = 1 if is_event else 3
        row_texts = {
            row: ", ".join(str(float(p)) for p in distribution[:width])
            for row, distribution in table.items()
        }
        if parents:
            body = "; ".join(f"{', '.join(row)}: {values}" for row, values in row_texts.items())
            lines.append(f"table P({name} | {', '.join(parents)}) {{ {body} }}")
        else:
            lines.append(f"P({name}) = {row_texts[()] if is_event else f'[{row_texts[()]}]'}")
    assignments = []
    for combination in itertools.product(*states.values()):
        assignment = dict(zip(names, combination, strict=True))
        factors = (get_table_entry(tables[name], states[name], assignment, name) for name in names)
        assignments.append((assignment, math.prod(factors)))
    return RandomNetwork("\n".join(lines) + "\n", states, assignments)
