"""Claims over free variables, compared with enumeration of random joint distributions."""

import operator
import random
from fractions import Fraction
from itertools import product

import pytest

import symprob
from tests.oracle import generate_distribution

STATES = {"X": "abc", "Y": "uv", "Z": "st"}
OPERATORS = {"=": operator.eq, "!=": operator.ne, "<=": operator.le, ">": operator.gt}
# Each side is a product of probabilities, each given as its variables and its conditions.
SIDE_PAIRS = [
    ([("XY", "")], [("X", ""), ("Y", "")]),
    ([("XY", "")], [("X", ""), ("Y", "X")]),
    ([("X", "Y")], [("Y", "X")]),
    ([("Z", "XY")], [("Z", "Y")]),
    ([("XZ", "Y")], [("X", "Y"), ("Z", "Y")]),
    ([("XYZ", "")], [("Y", "")]),
    ([("Y", "X")], [("Y", "")]),
]


def create_joint(rng):
    """Return a joint distribution in which Y ⊥ X and Z ⊥ X | Y each hold at random."""
    x_row = generate_distribution(rng, 3, zero_rate=0.3)
    y_rows = [generate_distribution(rng, 2, zero_rate=0.3) for _ in range(rng.choice([1, 3]))] * 3
    z_rows = [generate_distribution(rng, 2) for _ in range(rng.choice([2, 6]))] * 3
    return {
        (x, y, z): x_row[i] * y_rows[i][j] * z_rows[2 * i + j][k]
        for (i, x), (j, y), (k, z) in product(*map(enumerate, STATES.values()))
    }


def compute_side(joint, factors, assignment):
    def compute_marginal(names):
        indices = [list(STATES).index(name) for name in names]
        cells = (p for cell, p in joint.items() if all(cell[i] == assignment[i] for i in indices))
        return sum(cells, Fraction(0))

    value = Fraction(1)
    for names, conditions in factors:
        value *= compute_marginal(names + conditions) / compute_marginal(conditions)
    return value


def enumerate_verdict(joint, left, symbol, right):
    for assignment in joint:
        try:
            values = [compute_side(joint, side, assignment) for side in (left, right)]
        except ZeroDivisionError:  # the claim is vacuous where a condition has probability 0
            continue
        if not OPERATORS[symbol](*values):
            return False
    return True


def format_side(factors):
    return " ".join(
        f"P({', '.join(names)}{' | ' * bool(conditions)}{', '.join(conditions)})"
        for names, conditions in factors
    )


def format_problem(joint, as_table):
    lines = [f"var {name} in {{{', '.join(states)}}}" for name, states in STATES.items()]
    if as_table:
        rows = "; ".join(f"{', '.join(cell)}: {p}" for cell, p in joint.items())
        return "\n".join([*lines, f"table P(X, Y, Z) {{ {rows} }}"])
    return "\n".join([*lines, *(f"P({', '.join(cell)}) = {p}" for cell, p in joint.items())])


@pytest.mark.parametrize("seed", range(12))
def test_value_and_derive_match_enumerated_verdict(seed):
    rng = random.Random(seed)
    joint = create_joint(rng)
    model = symprob.parse(format_problem(joint, as_table=seed % 4 > 0))
    for left, right in SIDE_PAIRS:
        for symbol in ("=", rng.choice(list(OPERATORS))):
            claim = f"{format_side(left)} {symbol} {format_side(right)}"
            expected = enumerate_verdict(joint, left, symbol, right)
            assert model.value(claim) is expected, claim
            assert model.derive(claim).answer is expected, claim


def test_check_accepts_undetermined_for_variables_without_states():
    model = symprob.parse("var A, B; A -> B; find independent(A, B)")
    assert model.check(None, "undetermined").verdict == "correct"
    assert model.check(None, "independent").verdict == "wrong"
