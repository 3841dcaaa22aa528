"""Time exam problems stated as facts, and linear facts over 4 to 12 events, in a warm process.

python -m tests.benchmarks.facts
"""

import re
import statistics
import time
from contextlib import suppress
from pathlib import Path

import symprob
from symprob.core.diagnostics import InputError

CASES_PATH = Path(__file__).parents[1] / "cases" / "acceptance_facts.cases"


def measure_milliseconds(text, run_count):
    """Return the median CPU time to parse, solve and render `text`, with a new model per run."""
    times = []
    for _ in range(1 + run_count):
        start = time.process_time()
        with suppress(InputError):
            for derivation in symprob.parse(text).solve():
                derivation.render("text")
        times.append(1000 * (time.process_time() - start))
    return statistics.median(times[1:])


def create_union_problem(count):
    """Return a query for the union of `count` events, given only marginals and adjacent pairs."""
    facts = f"for i in 1..{count}: P(A[i]) = 0.2\nfor i in 2..{count}: P(A[i-1], A[i]) = 0.05"
    return f"{facts}\nfind P({' or '.join(f'A{i}' for i in range(1, count + 1))})"


def main():
    _, *parts = re.split(r"^=== (\S+).*\n", CASES_PATH.read_text("utf-8"), flags=re.M)
    times = {}
    print("| Problem | ms |\n|---|--:|")
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        times[name] = measure_milliseconds(text, 5)
        print(f"| {name} | {times[name]:.0f} |")
    print(f"| **median** | **{statistics.median(times.values()):.0f}** |")
    print(f"| **slowest** | **{max(times.values()):.0f}** |")
    for count in (4, 8, 10, 12):
        elapsed = measure_milliseconds(create_union_problem(count), 1)
        print(f"| bounds on a union of {count} events | {elapsed:.0f} |")


if __name__ == "__main__":
    main()
