import random
from collections import Counter

from tests.surveys.fuzz_networks import parse_mutated_sample


def test_read_network_parses_or_rejects_fuzzed_file():
    rng = random.Random(1)
    outcomes = Counter(parse_mutated_sample(rng) for _ in range(1500))
    assert outcomes["read"] > 50 and outcomes["refused"] > 50
