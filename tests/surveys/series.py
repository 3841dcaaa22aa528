"""Compare generated problems on unbounded variables with sums over a truncated joint distribution.

Run as `python -m tests.surveys.series [COUNT [FIRST_SEED]]`. The answer and every step must hold
at the values of the parameters. The masses here are written from their definitions.
"""

import math
import random
import sys
from collections import Counter
from fractions import Fraction

import sympy

import symprob
from symprob.backends.answer_types import UnsupportedError
from symprob.core.terms import nodes
from symprob.derivation.steps import flatten_steps
from tests.term_oracle import MAX_INDEX, TermOracle, compare_values

CHANCES = [Fraction(3, 5), Fraction(2, 3), Fraction(3, 4), Fraction(4, 5)]
RATES = [Fraction(1, 2), Fraction(1), Fraction(3, 2), Fraction(7, 3)]
COUNTS = [Fraction(2), Fraction(3), Fraction(4)]
FAMILIES = {  # the choices for each argument, and the mass at k
    "Poisson({})": ([RATES], lambda k, r: math.exp(-r) * r**k / math.factorial(k)),
    "Geometric({})": ([CHANCES], lambda k, p: (k > 0) * (1 - p) ** (k - 1) * p),
    "Geometric({}, failures)": ([CHANCES], lambda k, p: (1 - p) ** k * p),
    "Bin({}, {})": (
        [COUNTS, CHANCES],
        lambda k, n, p: math.comb(int(n), k) * p**k * (1 - p) ** (n - k),
    ),
    "NegativeBinomial({}, {})": (
        [COUNTS, CHANCES],
        lambda k, r, p: k and math.comb(k - 1, int(r) - 1) * p**r * (1 - p) ** (k - r),
    ),
}
QUANTITIES = ["X", "Y", "X + Y", "Y - X", "2 * X + 1", "X * Y", "X * (X - 1)", "(1/2)^Y", "X^2"]
COMPARED_QUANTITIES = ["X", "X", "Y", "Y", "X + Y", "Y - X"]
COMPARATORS = ["==", "==", "<", "<=", ">", ">=", "!="]


class ProblemGenerator:
    def __init__(self, seed):
        self.rng, self.parameters = random.Random(seed), {}

    def generate_argument(self, choices):
        """Return a value among `choices`, and its text: a number or a new parameter."""
        value = self.rng.choice(choices)
        if self.rng.random() < 0.7:
            return value, str(value)
        name = "abcd"[len(self.parameters)]
        self.parameters[name] = value
        return value, name

    def generate_distribution(self):
        template, (choices, compute_mass) = self.rng.choice(list(FAMILIES.items()))
        values, texts = zip(*map(self.generate_argument, choices), strict=True)
        masses = [float(compute_mass(k, *values)) for k in range(MAX_INDEX + 1)]
        return template.format(*texts), masses

    def generate_problem(self):
        """Return the text of a problem on X and Y, and the rows of its joint distribution."""
        y_text, y_masses = self.generate_distribution()
        if self.rng.random() < 0.5:
            x_text, x_masses = self.generate_distribution()
            text = f"Y ~ {y_text}; X ~ {x_text}; independent X, Y"
            masses_by_y = [x_masses] * len(y_masses)
        else:
            p, p_text = self.generate_argument(CHANCES)
            text = f"Y ~ {y_text}; X | Y ~ Bin(Y, {p_text})"
            compute_mass = FAMILIES["Bin({}, {})"][1]
            masses_by_y = [
                [compute_mass(x, y, float(p)) for x in range(y + 1)] for y in range(MAX_INDEX + 1)
            ]
        rows = [
            ({"X": x, "Y": y}, y_mass * x_mass)
            for y, y_mass in enumerate(y_masses)
            for x, x_mass in enumerate(masses_by_y[y])
            if y_mass * x_mass
        ]
        return text, rows

    def generate_event(self):
        """Return an event in Python's syntax."""
        if self.rng.random() < 0.15:
            connective = self.rng.choice(["and", "or"])
            return f"({self.generate_event()} {connective} {self.generate_event()})"
        left, comparator = self.rng.choice(COMPARED_QUANTITIES), self.rng.choice(COMPARATORS)
        return f"{left} {comparator} {self.rng.randint(0, 4)}"

    def generate_question(self, rows):
        """Return a question and its expected value, which is None if it is undefined."""
        condition = self.generate_event() if self.rng.random() < 0.4 else "True"
        kind = self.rng.choice(["P", "P", "P", "E", "E", "Var"])
        argument = self.generate_event() if kind == "P" else self.rng.choice(QUANTITIES)
        question = f"{kind}({argument} | {condition})".replace(" | True", "").replace("==", "=")
        condition_code, argument_code = (
            compile(source.replace("^", "**"), "", "eval") for source in (condition, argument)
        )
        samples = [(eval(argument_code, {}, r), w) for r, w in rows if eval(condition_code, {}, r)]
        if not (total := sum(weight for _, weight in samples)):
            return question, None
        mean = sum(value * weight for value, weight in samples) / total
        variance = sum((value - mean) ** 2 * weight for value, weight in samples) / total
        return question, variance if kind == "Var" else mean


def check_seed(seed):
    """Solve the problem of `seed` and return its status. Raise `AssertionError` if it is wrong."""
    generator = ProblemGenerator(seed)
    text, rows = generator.generate_problem()
    question, expected = generator.generate_question(rows)
    try:
        derivation = symprob.parse(text).derive(question)
    except UnsupportedError:
        return "refused"
    values, description = generator.parameters, f"{text}; find {question}"
    bindings = {nodes.Parameter(name): value for name, value in values.items()}
    oracle = TermOracle(lambda _: rows)
    theorems = [step.theorem for step in flatten_steps(derivation.steps)]
    domain = derivation.solution.domain
    relations = dict(domain.arguments)["conditions"] if domain else ()
    if not all(oracle.evaluate_event(relation, bindings) for relation in relations):
        return "outside the domain"
    if derivation.status == "undefined":
        assert expected is None, description
        return "undefined"
    actual = sympy.sympify(derivation.answer).subs(values).evalf(30)
    if expected is None and not actual.is_finite:
        return "outside the domain"
    assert expected is not None, description
    assert compare_values(float(actual), "=", float(expected)), f"{description}: {actual}"
    equations = (theorem.claim for theorem in theorems if theorem.is_equation)
    assert sum(oracle.check_relation(equation, bindings) for equation in equations), description
    return "solved"


def main(count=1_000, first_seed=0):
    counts = Counter()
    for seed in range(first_seed, first_seed + count):
        try:
            counts[check_seed(seed)] += 1
        except Exception as error:
            counts["FAILED"] += 1
            print(f"seed {seed}: {error!r:.250}", flush=True)
    print(dict(counts))
    return not counts["FAILED"]


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
