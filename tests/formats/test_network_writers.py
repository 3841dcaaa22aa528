"""A serialized network parses to the same network, or a note reports the difference."""

import random
from fractions import Fraction

import pytest

import symprob
from symprob.core.problems import Network, WeightTable
from symprob.core.terms import Variable
from symprob.formats.networks import read_network_bytes
from symprob.formats.networks.writers import serialize_network
from tests import oracle

EXTENSIONS = [".prob", ".bif", ".xml"]
SPECIAL_NAMES = [
    "Heart rate",
    ">=7.5",
    'a"b\\',
    "患病",
    "<b>&",
    "x,y",
    "x y",
    "x_y",
    "in",
    "Y_1",
    "1.0",
]
SPECIAL_NAMES += ["a//b", "table", "#1", "P", "(0;5]", "50%", "theta", "*", "{", "01", "network"]


def parse_serialized(serialized, extension):
    if extension == ".prob":
        return symprob.parse(serialized.text).knowledge.network
    return Network.from_tables(
        read_network_bytes(serialized.text.encode(), "copy" + extension).tables
    )


def serialize_problem(text, extension):
    backend = symprob.parse(text).knowledge
    return serialize_network(backend.network, extension, "a title", backend.evaluate_term)


def compute_joint_by_name(network):
    return {
        frozenset((variable.name, state) for variable, state in assignment.items()): probability
        for assignment, probability in oracle.iter_joint(network)
    }


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_serialize_network_round_trips_random_networks(extension):
    rng = random.Random(5)
    for _ in range(15):
        generated = oracle.generate_random_network(rng)
        serialized = serialize_problem(generated.text, extension)
        assert serialized.notes == []
        expected = {frozenset(assignment.items()): p for assignment, p in generated.assignments}
        assert compute_joint_by_name(parse_serialized(serialized, extension)) == expected


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_serialize_network_keeps_special_names_or_notes_change(extension):
    rng = random.Random(6)
    for _ in range(60):
        cause, effect = (
            Variable(name, tuple(rng.sample(SPECIAL_NAMES, 2)), "discrete")
            for name in rng.sample(SPECIAL_NAMES, 2)
        )
        tables = [WeightTable(cause, (), [1, 3]), WeightTable(effect, (cause,), [1, 4, 1, 1])]
        serialized = serialize_network(network := Network.from_tables(tables), extension)
        before, after = (
            compute_joint_by_name(network),
            compute_joint_by_name(parse_serialized(serialized, extension)),
        )
        assert list(after.values()) == list(before.values())
        assert (after != before) == bool(serialized.notes)
        assert extension == ".bif" or not serialized.notes


def test_serialize_network_rounds_repeating_decimal_in_bif_but_not_in_prob():
    assert "P(A) = 1/7" in serialize_problem("network; P(A) = 1/7", ".prob").text
    serialized = serialize_problem("network; P(A) = 1/7", ".bif")
    assert "0.1428571428571429, 0.8571428571428571" in serialized.text
    assert "rounded" in serialized.notes[0]


def test_serialize_network_converts_joint_table_and_noisy_or_to_conditional_tables():
    text = "counts X, Y { a, u: 1; a, v: 3; b, u: 2; b, v: 2 }"
    assert "(a) 0.25, 0.75;" in serialize_problem(text, ".bif").text
    text = "noisy_or F { A: 0.4, B: 0.8 } leak 0.5; P(A) = 0.1; P(B) = 0.2"
    assert "(true, true) 0.94, 0.06;" in serialize_problem(text, ".bif").text


def test_serialize_network_writes_entry_implied_by_facts():
    serialized = serialize_problem("A -> B; P(A) = 0.5; P(B | A) = 0.8; P(B) = 0.5", ".prob")
    assert symprob.parse(serialized.text).value("P(B | ~A)") == Fraction(1, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [("network; P(A) = p", "not a list of numbers"), ("A -> B; P(A) = 0.5", "does not give")],
)
def test_serialize_network_rejects_symbolic_or_missing_entry(text, message):
    with pytest.raises(symprob.Error, match=message):
        serialize_problem(text, ".bif")
