"""Check the proofs and counterexamples of random claims on three events against enumeration.

Run as `python -m tests.surveys.proofs [COUNT [FIRST_SEED]]`.
"""

import random
import sys
from collections import Counter

from tests.topics.test_proofs import SAMPLERS, check_random_claim


def main(count=1000, first_seed=0):
    outcomes = Counter()
    for seed in range(first_seed, first_seed + count):
        generator = random.Random(seed)
        try:
            solution = check_random_claim(generator, generator.choice(list(SAMPLERS)))
        except Exception as error:
            print(f"seed {seed}: {error!r}")
            outcomes["failed"] += 1
        else:
            is_verified = solution.conclusion and solution.conclusion.is_verified
            outcomes[f"{solution.answer}, {'verified' if is_verified else 'not verified'}"] += 1
    print(dict(outcomes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
