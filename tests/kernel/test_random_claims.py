"""Every random claim that the kernel accepts holds in the enumerated joint distribution."""

import random
from contextlib import suppress

from symprob.kernel import UnsoundClaimError
from tests import oracle
from tests.kernel.harness import KernelHarness


def generate_claims(rng, network):
    """Yield (kernel method, claim text, left value, right value); None means undefined."""
    (a, first), (b, second), (c, third) = (
        network.generate_event(rng, rng.choice([0, 0, 1])) for _ in "abc"
    )
    probability = network.compute_probability

    def conjoin_predicates(one, other):
        return lambda assignment: one(assignment) and other(assignment)

    given_both = probability(first, conjoin_predicates(second, third))
    given_one = probability(first, third)
    yield "prove_by_independence", f"P({a} | ({b}), ({c})) == P({a} | {c})", given_both, given_one
    yield "prove_law", f"P({a} | ({b}), ({c})) == P({a} | {c})", given_both, given_one
    ratio = f"P(({a}), ({c})) / (1 - P(not ({c})))"
    yield "prove_law", f"P({a} | {c}) == {ratio}", given_one, given_one
    yield "prove_by_algebra", f"1 == P({c}) / P({c})", 1, probability(third, third)


def test_kernel_accepts_only_true_and_defined_claims():
    accepted_count = claim_count = 0
    for seed in range(40):
        rng = random.Random(seed)
        network = oracle.generate_random_network(rng, zero_rate=0.4)
        harness = KernelHarness(network.text)
        for method, text, left, right in (
            claim for _ in range(3) for claim in generate_claims(rng, network)
        ):
            claim_count += 1
            with suppress(UnsoundClaimError):
                theorem = harness.prove_claim(method, text)
                accepted_count += 1
                is_entry = left is None and harness.backend.is_entry(theorem.left)
                assert is_entry or left == right is not None, (network.text, text)
    assert claim_count / 4 < accepted_count < claim_count * 3 / 4
