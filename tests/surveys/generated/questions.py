"""Generators of questions about a `Setting`.

Each returns the question's text and a function that computes the expected answer from a setting.
An answer has the type that `Model.value` returns, or is None if it is undefined. A float
approximates an irrational number.
"""

import math
import operator
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from tests.surveys.generated.settings import (
    EVENT_STATES,
    PARAMETER_VALUE,
    get_numeric_value,
    list_rows,
)

METHODS = ["bayes", "definition", "total_probability", "chain_rule", "enumeration", "elimination"]


def sample_names(rng, names, max_count=2):
    return rng.sample(list(names), rng.randint(1, min(max_count, len(names))))


def generate_condition(rng, setting, excluded=()):
    """Return the text (from `|` on) and the predicate of a random condition, which may be empty."""
    others = [name for name in setting.states if name not in excluded]
    if not others or rng.random() < 0.25:
        return "", lambda assignment: True
    is_compound = rng.random() < 0.25
    if is_compound:
        text, in_condition = setting.generate_event(rng, 1)
    else:
        text, in_condition = setting.generate_conjunction(rng, sample_names(rng, others))
    return f" | {text}", in_condition


def generate_method_clause(rng, setting):
    if rng.random() < 0.5:
        return ""
    name, other = rng.choice(METHODS), rng.choice(list(setting.tables or setting.states))
    detail = {"total_probability": f" over {other}", "elimination": f" order {other}"}
    return f" by {name}{detail.get(name, '') * (rng.random() < 0.4)}"


def generate_probability_term(rng, setting):
    names = sample_names(rng, setting.states)
    is_compound = rng.random() < 0.4
    event, in_event = (
        setting.generate_event(rng) if is_compound else setting.generate_conjunction(rng, names)
    )
    given, in_condition = generate_condition(rng, setting, names)
    return f"P({event}{given})", lambda s: s.compute_probability(in_event, in_condition)


def generate_probability(rng, setting):
    text, compute_answer = generate_probability_term(rng, setting)
    return text + generate_method_clause(rng, setting), compute_answer


def combine_answers(operation, *parts):
    def compute_answer(setting):
        values = [part(setting) for part in parts]
        return None if None in values else operation(*values)

    return compute_answer


def generate_arithmetic(rng, setting):
    a, first = generate_probability_term(rng, setting)
    b, second = generate_probability_term(rng, setting)
    text, operation = rng.choice(
        [
            (f"{a} - 2 {b}", lambda x, y: x - 2 * y),
            (f"{a} * (1 - {b})", lambda x, y: x * (1 - y)),
            (f"{a} / {b}", lambda x, y: x / y if y else None),
        ]
    )
    return text, combine_answers(operation, first, second)


def generate_claim(rng, setting):
    a, first = generate_probability_term(rng, setting)
    b, second = generate_probability_term(rng, setting)
    symbol, compare = rng.choice([("<=", operator.le), (">", operator.gt), ("=", operator.eq)])
    return f"{a} {symbol} {b}", combine_answers(compare, first, second)


def create_condition(names, states):
    """Return the predicate that the variables `names` have the tuple `states`."""
    return lambda assignment: tuple(assignment[name] for name in names) == states


def compute_distribution(setting, names, in_condition):
    """Return the distribution of `names` given `in_condition`, or None if that is impossible."""
    weights = Counter()
    for assignment, weight in setting.assignments:
        weights[tuple(assignment[name] for name in names)] += weight * in_condition(assignment)
    total = sum(weights.values())
    if not total:
        return None
    return {row: Fraction(weights[row]) / total for row in list_rows(setting.states, names)}


def generate_table(rng, setting):
    non_events = [name for name, states in setting.states.items() if states != EVENT_STATES]
    if not non_events:
        return generate_probability(rng, setting)
    name, *others = sample_names(rng, non_events)
    if not others or rng.random() < 0.3:
        given, in_condition = generate_condition(rng, setting, [name, *others])
        text = f"P({', '.join([name, *others])}{given}){generate_method_clause(rng, setting)}"
        return text, lambda s: compute_distribution(s, [name, *others], in_condition)

    def compute_answer(s):
        table = {}
        for x in s.states[others[0]]:
            distribution = compute_distribution(s, [name], create_condition(others[:1], (x,)))
            table |= {(x, y): distribution and distribution[y,] for y in s.states[name]}
        return table

    return f"P({name} | {others[0]}){generate_method_clause(rng, setting)}", compute_answer


def generate_argmax(rng, setting):
    names = sample_names(rng, setting.states, 3)
    given, in_condition = generate_condition(rng, setting, names)

    def compute_answer(s):
        distribution = compute_distribution(s, names, in_condition)
        if distribution is None:
            return None
        maximum = max(distribution.values())
        best_rows = [row for row, value in distribution.items() if value == maximum]
        return [dict(zip(names, row, strict=True)) for row in best_rows]

    return f"argmax P({', '.join(names)}{given})", compute_answer


def generate_independence(rng, setting):
    a, b, *given = rng.sample(list(setting.states), min(rng.randint(2, 3), len(setting.states)))

    def compute_answer(s):
        for row in list_rows(s.states, given):
            joint = compute_distribution(s, [a, b], create_condition(given, row)) or {}
            for (x, y), probability in joint.items():
                marginal = sum(joint[x, other] for other in s.states[b])
                if probability != marginal * sum(joint[other, y] for other in s.states[a]):
                    return False
        return True

    return f"independent({a}, {b}{''.join(f' | {name}' for name in given)})", compute_answer


def generate_quantity(rng, setting):
    names = setting.numeric_names + ["p"] * 2 * bool(setting.prior)
    a, b = rng.choice(names), rng.choice(names)
    text, evaluate = rng.choice(
        [
            (a, lambda x, y: x),
            (a, lambda x, y: x),
            (f"2 * {a} - {b} + 1", lambda x, y: 2 * x - y + 1),
            (f"{a} * {b}", operator.mul),
            (f"({a} - 1)^2", lambda x, y: (x - 1) ** 2),
            *[(f"max({a}, {b})", max)] * ("p" not in (a, b)),
        ]
    )
    b = b if b in text else a  # a record may lack a column that `text` does not use

    def get_operand(row, name):
        return row[name] if name == "p" else get_numeric_value(row, name)

    return text, lambda row: evaluate(get_operand(row, a), get_operand(row, b))


def generate_moment(rng, setting):
    if not setting.numeric_names:
        return generate_entropy(rng, setting)
    kind = rng.choice(["E", "E", "Var", "SD", "Cov"])
    given, in_condition = generate_condition(rng, setting)
    (a, x), (b, y) = generate_quantity(rng, setting), generate_quantity(rng, setting)
    y = y if kind == "Cov" else x

    def compute_answer(s):
        matches = [(row, weight) for row, weight in s.assignments if in_condition(row)]
        if not (total := sum(weight for _, weight in matches)):
            return None
        ex, ey, exy = (
            Fraction(sum(f(row) * weight for row, weight in matches)) / total
            for f in (x, y, lambda row: x(row) * y(row))
        )
        return ex if kind == "E" else math.sqrt(exy - ex * ey) if kind == "SD" else exy - ex * ey

    return f"{kind}({a}{f', {b}' * (kind == 'Cov')}{given})", compute_answer


def generate_entropy(rng, setting):
    a, b = rng.sample(list(setting.states), 2)
    text, signs = rng.choice(
        [
            (f"entropy({a})", {(a,): 1}),
            (f"entropy({a} | {b})", {(a, b): 1, (b,): -1}),
            (f"information({a}, {b})", {(a,): 1, (b,): 1, (a, b): -1}),
        ]
    )

    def compute_entropy(s, names):
        distribution = compute_distribution(s, names, lambda _: True)
        return -sum(p * math.log2(p) for p in distribution.values() if p)

    return text, lambda s: sum(sign * compute_entropy(s, names) for names, sign in signs.items())


def generate_intervention(rng, setting):
    """Generate a question about a distribution, conditioned on `do` of some variables."""
    names = sample_names(rng, setting.tables)
    interventions = {name: rng.choice(setting.states[name]) for name in names}
    generators = [generate_probability] * 3 + [generate_table, generate_argmax, generate_moment]
    text, compute_answer = rng.choice(generators)(rng, setting)
    if text.startswith(("entropy", "information")):
        return text, compute_answer
    end = text.rindex(")")
    do_terms = ", ".join(f"do({name} = {state})" for name, state in interventions.items())
    text = f"{text[:end]}{',' if '|' in text else ' |'} {do_terms}{text[end:]}"
    return text, lambda s: compute_answer(s.intervene(interventions))


def generate_posterior(rng, setting):
    """Generate a posterior density query, whose answer is the density at `PARAMETER_VALUE`."""
    given, in_condition = setting.generate_conjunction(rng, sample_names(rng, setting.states, 3))

    def compute_answer(s):
        evidence = s.compute_probability(in_condition)
        likelihood = replace(s, prior={}).intervene({}).compute_probability(in_condition)
        return likelihood * s.density / evidence if evidence else None

    return f"posterior(p | {given})", compute_answer


def compute_closure(start, get_neighbours):
    visited, stack = set(), list(start)
    while stack:
        if (node := stack.pop()) not in visited:
            visited.add(node)
            stack += get_neighbours(node)
    return visited


def is_d_separated(parents, a, b, given):
    """Test d-separation by Lauritzen's criterion: separation in the moralized ancestral graph."""
    families = [{name, *parents[name]} for name in compute_closure([a, b, *given], parents.get)]

    def get_neighbours(node):
        return set().union(*(family for family in families if node in family)) - {*given}

    return b not in compute_closure([a], get_neighbours)


def generate_graph_query(rng, setting):
    parents = {name: set(sources) for name, (sources, _) in setting.tables.items()}
    children = {name: {n for n in parents if name in parents[n]} for name in parents}
    a, b, *given = order = rng.sample(list(parents), rng.randint(2, len(parents)))
    if rng.random() < 0.5:
        text = f"dsep({a}, {b}{' | ' * bool(given)}{', '.join(given)})"
        return text, lambda s: is_d_separated(parents, a, b, given)
    if rng.random() < 0.4:
        required_parents = {}
        for index, name in enumerate(order):
            earlier = order[:index]
            required_parents[name] = [
                x for x in earlier if not is_d_separated(parents, name, x, {*earlier} - {x})
            ]
        return f"reorder({', '.join(order)})", lambda s: required_parents
    descendants = compute_closure([a], children.get)
    node_sets = {
        "ancestors": compute_closure([a], parents.get),
        "descendants": descendants,
        "nondescendants": parents.keys() - descendants,
        "neighbours": parents[a] | children[a],
        "blanket": parents[a].union(children[a], *map(parents.get, children[a])),
    }
    kind = rng.choice(list(node_sets))
    return f"{kind}({a})", lambda s: sorted(node_sets[kind] - {a})


def generate_formula_query(rng, setting):
    """Generate a `from` query whose answer is Bayes' rule in the three given quantities."""
    a, b = rng.sample(list(setting.states), 2)
    (cause, has_cause), (effect, has_effect) = (
        setting.generate_outcome(rng, name) for name in (a, b)
    )
    sources = f"P({cause}), P({effect} | {cause}), P({effect} | not ({cause}))"
    return f"P({cause} | {effect}) from {sources}", lambda s: s.compute_probability(
        has_cause, has_effect
    )


def generate_parameter_query(rng, setting):
    return "p", lambda s: PARAMETER_VALUE


def list_question_generators(kind, setting):
    """Return the generators that apply to `setting`, repeated in proportion to their frequency."""
    if kind == "no numbers":
        return [generate_probability, generate_probability, generate_graph_query]
    generators = [generate_probability] * 3
    generators += [generate_table, generate_argmax, generate_moment, generate_entropy]
    generators += [generate_independence, generate_arithmetic, generate_claim]
    if setting.tables:
        generators += [generate_intervention, generate_intervention]
    if setting.tables and not setting.prior:  # the oracle's graph has no node for a parameter
        generators += [generate_graph_query]
    if kind == "general facts":
        generators += [generate_formula_query]
    if kind == "constraints" and "p" in setting.text:
        generators += [generate_parameter_query] * 3
    if setting.prior:
        generators += [generate_posterior] * 2
    return generators
