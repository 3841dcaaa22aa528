"""Fuzz the network readers: `python -m tests.surveys.fuzz_networks [COUNT] [SEED]`.

Each mutated file must parse to a valid network, or raise an error with a location and a hint.
"""

import random
import re
import sys
import time
from collections import Counter

from symprob.core.diagnostics import Error
from symprob.core.problems import Network
from symprob.formats.networks import read_network_bytes
from tests.formats.test_network_readers import SAMPLES

FRAGMENTS = [
    *'{}()[];,|"%/*\\=<>&#\n\0-.e0é患٣²',
    *["/*", "//", "1e999999999", "1e-400", "9" * 5000, "999999999", "nan", "inf", "-1", "table"],
    *["default", "property", "node", "class", "potential", "&amp;", "<!--", "]]>", "(" * 2000],
]


def mutate_file(rng, text):
    tokens = re.findall(r"\s+|[\w.]+|.", text)
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        index, other_index = rng.randrange(len(tokens)), rng.randrange(len(tokens))
        fragment, span = rng.choice(FRAGMENTS), "".join(tokens[other_index : other_index + 30])
        replacements = ["", tokens[other_index], fragment, tokens[index] + fragment, span]
        tokens[index] = rng.choice(replacements)
    content = "".join(tokens).encode()
    return content[: rng.randrange(len(content))] if rng.random() < 0.05 else content


def parse_mutated_sample(rng):
    """Parse one mutated sample file, check the result, and return "read" or "refused"."""
    name = rng.choice(list(SAMPLES))
    content = mutate_file(rng, SAMPLES[name])
    try:
        problem = read_network_bytes(content, name)
    except Error as error:
        assert error.place and error.hint and str(error), content
        return "refused"
    assert Network.from_tables(problem.tables).graph.find_cycle() is None, content
    for table in problem.tables:
        assert len(table.weights) == len(list(table.iter_entries())), content
        assert min(table.weights) >= 0, content
    return "read"


def main(count=100_000, seed=0):
    rng, outcomes, max_seconds = random.Random(seed), Counter(), 0.0
    for _ in range(count):
        start = time.process_time()
        outcomes[parse_mutated_sample(rng)] += 1
        max_seconds = max(max_seconds, time.process_time() - start)
    print(f"{count:,} files: {dict(outcomes)}; the slowest took {max_seconds:.2f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
