"""Measure how many generated fact problems are correct, and how many avoid the `atoms` rule.

Run as `python -m tests.surveys.facts [COUNT [FIRST_SEED]]`.
"""

import statistics
import sys
import time
from collections import Counter, defaultdict

import symprob
from symprob.core.diagnostics import LimitError
from symprob.derivation.steps import flatten_steps
from tests.fact_problems import generate_exercise


def solve_exercise(problem):
    """Solve `problem`, and return its status and the number of steps in its derivation."""
    derivation = symprob.parse(problem.text).derive(problem.question)
    rules = [step.rule for step in flatten_steps(derivation.steps)]
    if derivation.status == "undetermined":
        low, high = derivation.bounds or (0, 1)
        return "undetermined" if low <= problem.expected_value <= high else "wrong", len(rules)
    if derivation.answer != problem.expected_value:
        return "wrong", len(rules)
    return "atoms" if "atoms" in rules else "laws", len(rules)


def main(count=1000, first_seed=0):
    counts_by_size, step_counts, seconds = defaultdict(Counter), [], []
    for seed in range(first_seed, first_seed + count):
        problem, start = generate_exercise(seed), time.process_time()
        try:
            result, step_count = solve_exercise(problem)
        except LimitError:
            result = "limit exceeded"
        seconds.append(time.process_time() - start)
        counts_by_size[problem.event_count][result] += 1
        step_counts += [step_count] if result == "laws" else []
        if result not in ("laws", "undetermined"):
            print(f"seed {seed}, {problem.event_count} events: {result}", flush=True)
    for event_count, counts in sorted(counts_by_size.items()):
        summary = ", ".join(f"{n} {status}" for status, n in counts.most_common())
        print(f"{event_count} events: {summary}")
    small_counts = counts_by_size[2] + counts_by_size[3]
    determined = small_counts["laws"] + small_counts["atoms"]
    fraction = small_counts["laws"] / determined
    print(f"derived in laws, of {determined} determined on 2 or 3 events: {fraction:.1%}")
    print(f"lines: median {statistics.median(step_counts)}, max {max(step_counts)}")
    print(f"seconds: median {statistics.median(seconds):.3f}, max {max(seconds):.2f}")
    return fraction >= 0.95 and not any(counts["wrong"] for counts in counts_by_size.values())


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
