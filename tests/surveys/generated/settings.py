"""Generators of random distributions, each as `.prob` text with its enumerated joint."""

import itertools
import math
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, partial

from tests.fact_problems import NAMES, generate_exercise
from tests.oracle import RandomNetwork, generate_distribution, get_table_entry

EVENT_STATES = ("true", "false")
DEFAULT_DOMAINS = (EVENT_STATES,) * 3 + (("1", "2", "3"), ("1", "2"), ("u", "v", "x"))
# A generic value of p, at which zeros and ties do not occur by coincidence.
PARAMETER_VALUE = Fraction(37, 101)


@dataclass
class Setting(RandomNetwork):
    """A distribution that questions are asked about."""

    tables: dict = field(default_factory=dict)  # name -> (parents, {row: distribution})
    lets: dict = field(default_factory=dict)  # name -> its state, as a function of an assignment
    prior: dict = field(default_factory=dict)  # value of p -> (weight, evaluated tables)
    density: Fraction = 1  # of the prior, at PARAMETER_VALUE
    is_ambiguous: bool = False  # other distributions also satisfy the text
    alternative: Setting | None = None  # one of them, differing in every free entry

    def generate_outcome(self, rng, name):
        states = self.states[name]
        if not states[0].isdigit() or rng.random() < 0.7:
            return super().generate_outcome(rng, name)
        a, b = rng.choice(states), rng.choice(states)
        other = rng.choice([n for n in self.states if self.states[n][0].isdigit()])
        choices = [
            (f"{name} <= {a}", lambda row: int(row[name]) <= int(a)),
            (f"{name} != {a}", lambda row: row[name] != a),
            (f"{name} in {{{a}, {b}}}", lambda row: row[name] in (a, b)),
            (f"{name} + {other} > 3", lambda row: int(row[name]) + int(row[other]) > 3),
            (f"{name} = {other}", lambda row: row[name] == row[other]),
        ]
        return rng.choice(choices)

    def intervene(self, interventions):
        """Return a copy whose joint is the truncated product under `interventions`."""
        assignments = []
        names = list(self.tables)
        prior = self.prior or {PARAMETER_VALUE: (Fraction(1), self.tables)}
        domains = [[interventions[n]] if n in interventions else self.states[n] for n in names]
        for p, (weight, tables) in prior.items():
            for combination in itertools.product(*domains):
                assignment = dict(zip(names, combination, strict=True))
                probability = math.prod(
                    get_table_entry(table, self.states[name], assignment, name)
                    for name, table in tables.items()
                    if name not in interventions
                )
                assignments.append(({**assignment, "p": p}, weight * probability))
        return replace(self, assignments=assignments).evaluate_lets(self.lets)

    def evaluate_lets(self, lets):
        assignments = []
        for assignment, weight in self.assignments:
            let_states = {name: get_state(assignment) for name, get_state in lets.items()}
            assignments.append((assignment | let_states, weight))
        return replace(self, assignments=assignments, lets=lets)

    @property
    def numeric_names(self):
        return [
            name
            for name, states in self.states.items()
            if not states[0].isalpha() or states == EVENT_STATES
        ]


def get_numeric_value(assignment, name):
    return int({"true": 1, "false": 0}.get(assignment[name], assignment[name]))


def add_lets(rng, setting):
    """Return `setting` with a `let` for an event and, given two numeric variables, for a sum."""
    text, predicate = setting.generate_event(rng, 1)
    lets, states = {"W": lambda row: EVENT_STATES[not predicate(row)]}, {"W": EVENT_STATES}
    lines = f"let W = {text}\n"
    if len(setting.numeric_names) > 1:
        a, b = rng.sample(setting.numeric_names, 2)
        lets["S"] = lambda row: str(get_numeric_value(row, a) + get_numeric_value(row, b))
        pairs = itertools.product(setting.states[a], setting.states[b])
        states["S"] = tuple(sorted({lets["S"]({a: x, b: y}) for x, y in pairs}, key=int))
        lines += f"let S = {a} + {b}\n"

    def extend_setting(original):
        extended = replace(original, text=original.text + lines, states=original.states | states)
        return extended.evaluate_lets(lets)

    alternative = setting.alternative and extend_setting(setting.alternative)
    return replace(extend_setting(setting), alternative=alternative)


def format_declarations(states):
    return "".join(
        f"event {name}\n" if values == EVENT_STATES else f"var {name} in {{{', '.join(values)}}}\n"
        for name, values in states.items()
    )


def generate_states(rng, size, domains=DEFAULT_DOMAINS):
    return {name: rng.choice(domains) for name in "ABDFG"[:size]}


def generate_parents(rng, states):
    names = list(states)
    return {n: rng.sample(names[:i], rng.randint(i == 1, min(i, 2))) for i, n in enumerate(names)}


def format_arrows(parents):
    arrows = (f"{', '.join(sources)} -> {name}\n" for name, sources in parents.items() if sources)
    return "network\n" + "".join(arrows)


def list_rows(states, names):
    return list(itertools.product(*(states[name] for name in names)))


# Networks. A table entry is a number or a key of FORMULAS.

FORMULAS = {
    "p": lambda p: p,
    "1 - p": lambda p: 1 - p,
    "p/2": lambda p: p / 2,
    "p^2": lambda p: p * p,
}


def evaluate_tables(tables, p):
    """Return `tables` with every formula evaluated at the parameter value `p`."""

    def evaluate_row(row):
        return row(p) if callable(row) else row

    return {
        name: (parents, {key: evaluate_row(row) for key, row in rows.items()})
        for name, (parents, rows) in tables.items()
    }


def format_entry(name, state, parents, row):
    given = ", ".join(f"{parent} = {s}" for parent, s in zip(parents, row, strict=True))
    return f"P({name} = {state}{given and ' | '}{given})"


def generate_numeric_table(rng, name, states, parents, zero_rate):
    """Return the lines and the rows of a table: one fact per entry, or a block that may use `*`."""
    size = len(states[name])
    rows = {row: generate_distribution(rng, size, zero_rate) for row in list_rows(states, parents)}
    if not parents or rng.random() < 0.5:
        convert = rng.choice([str, float])
        lines = [
            f"{format_entry(name, state, parents, row)} = {convert(probability)}"
            for row, probabilities in rows.items()
            for state, probability in zip(states[name][:-1], probabilities, strict=False)
        ]
        return lines, rows
    written_rows, first_row = dict(rows), next(iter(rows))
    if rng.random() < 0.5:
        for row in (row for row in rows if row[:-1] == first_row[:-1]):
            rows[row] = written_rows[*first_row[:-1], "*"] = rows[first_row]
            del written_rows[row]
    width = 1 if states[name] == EVENT_STATES else None
    body = "; ".join(
        f"{', '.join(row)}: {', '.join(map(str, distribution[:width]))}"
        for row, distribution in written_rows.items()
    )
    return [f"table P({name} | {', '.join(parents)}) {{ {body} }}"], rows


def generate_noisy_or_table(rng, name, states, parents):
    strengths = {parent: Fraction(rng.randint(1, 10), 10) for parent in parents}
    leak = Fraction(rng.choice([0, 0, 1, 3]), 10)
    rows = {}
    for row in list_rows(states, parents):
        active = (parent for parent, state in zip(parents, row, strict=True) if state == "true")
        absent = (1 - leak) * math.prod(1 - strengths[parent] for parent in active)
        rows[row] = [1 - absent, absent]
    causes = ", ".join(f"{cause}: {float(strength)}" for cause, strength in strengths.items())
    return [f"noisy_or {name} {{ {causes} }}" + f" leak {float(leak)}" * bool(leak)], rows


def generate_formula_table(rng, name, states, parents):
    """Return the lines and the rows of a binary table whose first row, at least, depends on p."""
    lines, rows = [], {}
    for row in list_rows(states, parents):
        text = rng.choice([*FORMULAS] + ["1/4", "0.6", "1", "0"] * bool(rows))
        formula = FORMULAS.get(text) or (lambda _, text=text: Fraction(text))
        rows[row] = lambda p, formula=formula: [formula(p), 1 - formula(p)]
        lines.append(f"{format_entry(name, states[name][0], parents, row)} = {text}")
    return lines, rows


def generate_named_distribution(rng, parametric):
    """Return the text, the states and the probabilities of a named distribution."""
    n, constant = rng.randint(1, 3), Fraction(rng.randint(0, 4), 4)

    def compute_binomial(p):
        p = p if parametric else constant
        return [math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in range(n + 1)]

    argument = "p" if parametric else constant
    success_count, draw_count = rng.randint(1, 4), rng.randint(1, 3)
    samples = itertools.combinations(range(5), draw_count)
    counts = [sum(item < success_count for item in sample) for sample in samples]
    frequencies = [Fraction(counts.count(k), len(counts)) for k in range(max(counts) + 1)]
    binomial_text = f"binomial({n}, {argument})" if n > 1 else f"bernoulli({argument})"
    choices = [
        (binomial_text, range(n + 1), compute_binomial),
        (f"uniform(1..{n + 1})", range(1, n + 2), [Fraction(1, n + 1)] * (n + 1)),
        (f"hypergeometric(5, {success_count}, {draw_count})", range(len(frequencies)), frequencies),
    ]
    text, values, probabilities = rng.choice(choices[: 1 if parametric else 3])
    return text, tuple(map(str, values)), probabilities


def generate_network_parts(rng, zero_rate=0.25, noisy=False, named=False, parametric=False):
    """Return the states, the tables and the source lines of a random network."""
    size = rng.randint(2, 3 if parametric else 4) + noisy
    states = generate_states(rng, size, [EVENT_STATES]) if noisy else generate_states(rng, size)
    parents, lines, tables = generate_parents(rng, states), [], {}
    states["A"] = EVENT_STATES if parametric else states["A"]
    declared = dict(states)
    for name, sources in parents.items():
        if named and not sources:
            text, states[name], probabilities = generate_named_distribution(rng, parametric)
            del declared[name]
            table_lines, rows = [f"var {name} ~ {text}"], {(): probabilities}
        elif noisy and sources and rng.random() < 0.8:
            table_lines, rows = generate_noisy_or_table(rng, name, states, sources)
        elif parametric and len(states[name]) == 2:
            table_lines, rows = generate_formula_table(rng, name, states, sources)
        else:
            table_lines, rows = generate_numeric_table(rng, name, states, sources, zero_rate)
        lines += table_lines
        tables[name] = sources, rows
    return states, tables, [format_declarations(declared) + format_arrows(parents), *lines]


def build_setting(states, tables, lines, **fields):
    text = "\n".join(lines) + "\n"
    numeric_tables = evaluate_tables(tables, PARAMETER_VALUE)
    return Setting(text, states, [], numeric_tables, **fields).intervene({})


def generate_network(rng, **options):
    return build_setting(*generate_network_parts(rng, **options))


def generate_graph(rng):
    states, tables, lines = generate_network_parts(rng, zero_rate=0)
    return build_setting(states, tables, lines[:1])


def generate_incomplete_network(rng):
    """Return a network whose text omits one row, with an alternative that differs in that row."""
    while True:
        states, tables, lines = generate_network_parts(rng)
        name = rng.choice(list(states))
        parents, rows = tables[name]
        row = rng.choice(list(rows))
        omitted_entries = tuple(format_entry(name, state, parents, row) for state in states[name])
        remaining_lines = [line for line in lines if not line.startswith(omitted_entries)]
        if 1 < len(remaining_lines) < len(lines):
            break

    def complete_network():
        weights = [rng.randint(1, 997) for _ in states[name]]
        probabilities = [Fraction(weight, sum(weights)) for weight in weights]
        table = parents, {**rows, row: probabilities}
        return build_setting(states, {**tables, name: table}, remaining_lines)

    return replace(complete_network(), alternative=complete_network(), is_ambiguous=True)


def generate_constrained_network(rng):
    """Return a network with a missing row or a parameter, and a fact that may determine it."""
    if rng.random() < 0.6:
        setting = generate_incomplete_network(rng)
    else:
        setting = generate_network(rng, parametric=True)
    text, predicate = setting.generate_conjunction(
        rng, rng.sample(list(setting.states), rng.randint(1, 2))
    )
    fact = f"P({text}) = {setting.compute_probability(predicate)}\n"
    return replace(setting, text=setting.text + fact, alternative=None, is_ambiguous=True)


@cache
def compute_quadrature(degree=16):
    """Return {point: weight} on [0, 1] that integrates polynomials up to `degree` exactly."""
    points = [Fraction(i + 1, degree + 2) for i in range(degree + 1)]
    weights = {}
    for point in points:
        basis = [Fraction(1)]  # coefficients of the Lagrange polynomial, by ascending degree
        for other in (other for other in points if other != point):
            pairs = zip([0, *basis], [*basis, 0], strict=True)
            basis = [(lower - other * current) / (point - other) for lower, current in pairs]
        weights[point] = sum(coefficient / (power + 1) for power, coefficient in enumerate(basis))
    return weights


def generate_network_with_prior(rng):
    """Return a network whose parameter is a variable, with the quadrature points as its states."""
    states, tables, lines = generate_network_parts(rng, parametric=True, named=rng.random() < 0.3)
    a, b, low, high = rng.randint(1, 3), rng.randint(1, 3), 0, 1
    family = f"beta({a}, {b})"
    if rng.random() < 0.3:
        a, b, low, high = 1, 1, Fraction(rng.randint(0, 1), 4), Fraction(rng.randint(2, 4), 4)
        family = f"uniform({low}, {high})"

    def compute_beta_kernel(p):
        return p ** (a - 1) * (1 - p) ** (b - 1)

    points = {low + (high - low) * x: (high - low) * w for x, w in compute_quadrature().items()}
    prior = {p: (w * compute_beta_kernel(p), evaluate_tables(tables, p)) for p, w in points.items()}
    density = compute_beta_kernel(PARAMETER_VALUE) / sum(weight for weight, _ in prior.values())
    lines = [f"prior p ~ {family}", *lines]
    return build_setting(states, tables, lines, prior=prior, density=density)


# Joint tables, general facts and records


def generate_joint_table(rng):
    states = generate_states(rng, rng.randint(2, 3))
    rows = list_rows(states, states)
    counts = {row: rng.choice([0, *range(1, 6)]) + (row == rows[0]) for row in rows}
    total, names = sum(counts.values()), ", ".join(states)
    header, unit = rng.choice([(f"counts {names}", 1), (f"table P({names})", total)])
    cells = (f"{', '.join(r)}: {Fraction(n, unit)}" for r, n in counts.items() if n or unit > 1)
    assignments = [(dict(zip(states, row, strict=True)), Fraction(n)) for row, n in counts.items()]
    text = f"{format_declarations(states)}{header} {{ {'; '.join(cells)} }}\n"
    return Setting(text, states, assignments)


def generate_general_facts(rng):
    facts = generate_exercise(rng.getrandbits(32), rng.choice([2, 2, 3]))
    names = NAMES[: facts.event_count]
    assignments = []
    for outcome, weight in facts.weights.items():
        states = (EVENT_STATES[not is_true] for is_true in outcome)
        assignments.append((dict(zip(names, states, strict=True)), Fraction(weight)))
    return Setting(facts.text, dict.fromkeys(names, EVENT_STATES), assignments, is_ambiguous=True)


def generate_common_cause_facts(rng):
    """Return a cause and its effects, stated with `independent` instead of arrows."""
    states = generate_states(rng, rng.randint(2, 3), [EVENT_STATES])
    states["A"] = rng.choice([EVENT_STATES, ("u", "v", "x")])
    lines, tables = [format_declarations(states)], {}
    for name in states:
        parents = ["A"] * (name != "A")
        table_lines, rows = generate_numeric_table(rng, name, states, parents, 0.2 * bool(parents))
        lines, tables[name] = lines + table_lines, (parents, rows)
    setting = build_setting(states, tables, lines + ["independent B, D given A"] * ("D" in states))
    return replace(setting, tables={})


def generate_records(rng, missing_rate):
    """Return the states, random records and their text. An empty cell is a missing value."""
    states = generate_states(rng, 3, [("1", "2"), ("1", "2", "3"), ("u", "v")])

    def generate_cell(index, values):
        return "" if index > 1 and rng.random() < missing_rate else rng.choice(values)

    records = [
        {name: generate_cell(index, values) for name, values in states.items()}
        for index in range(rng.randint(5, 14))
    ]
    lines = [", ".join(row) for row in (states, *(record.values() for record in records))]
    return states, records, format_declarations(states) + "data {\n" + "\n".join(lines) + "\n}\n"


def generate_empirical_distribution(rng, missing_rate=0):
    states, rows, text = generate_records(rng, missing_rate)
    return Setting(text, states, [(row, Fraction(1)) for row in rows])


def generate_learned_network(rng, naive=False):
    states, rows, text = generate_records(rng, rng.choice([0, 0.15]))
    pseudocount = rng.choice([0, 1, Fraction(1, 2)])
    smooths_roots = not naive or (pseudocount and rng.random() < 0.5)
    smoothing = f" smoothing {float(pseudocount)}" * bool(pseudocount)
    if naive:
        parents = {name: ["A"] * (name != "A") for name in states}
        text += f"naive_bayes A{smoothing}{' including prior' * bool(smooths_roots)}"
    else:
        parents = generate_parents(rng, states)
        text += f"{format_arrows(parents)}learn{smoothing}"
    unobserved_rows = []

    def estimate_row(name, row):
        matches = (record for record in rows if tuple(record[n] for n in parents[name]) == row)
        observed = [record[name] for record in matches]
        increment = pseudocount if row or smooths_roots else 0
        counts = [observed.count(state) + increment for state in states[name]]
        if not any(counts):
            unobserved_rows.append(row)
            counts = [rng.randint(1, 997) for _ in counts]
        return [Fraction(count) / sum(counts) for count in counts]

    def fit_network():
        tables = {
            name: (sources, {row: estimate_row(name, row) for row in list_rows(states, sources)})
            for name, sources in parents.items()
        }
        return build_setting(states, tables, [text])

    setting = fit_network()
    if not unobserved_rows:
        return setting
    return replace(setting, alternative=fit_network(), is_ambiguous=True)


SETTING_GENERATORS = {
    "network": generate_network,
    "noisy-OR": partial(generate_network, noisy=True),
    "named distributions": partial(generate_network, named=True),
    "parameters": lambda rng: generate_network(rng, parametric=True, named=rng.random() < 0.2),
    "missing entries": generate_incomplete_network,
    "constraints": generate_constrained_network,
    "no numbers": generate_graph,
    "priors": generate_network_with_prior,
    "joint table": generate_joint_table,
    "general facts": generate_general_facts,
    "facts without arrows": generate_common_cause_facts,
    "records": generate_empirical_distribution,
    "records with blanks": partial(generate_empirical_distribution, missing_rate=0.2),
    "learn": generate_learned_network,
    "naive Bayes": partial(generate_learned_network, naive=True),
}
