"""Time parsing, deriving and rendering each example in a warm process.

python -m tests.benchmarks.textbook
"""

import statistics
import time
from pathlib import Path

import symprob

EXAMPLES_DIRECTORY = Path(__file__).parents[2] / "examples"
RUN_COUNT = 21


def measure_milliseconds(path):
    """Return the wall-clock time per question to load `path` and render it as text and LaTeX."""
    start = time.perf_counter()
    derivations = symprob.load(path).solve()
    for derivation in derivations:
        derivation.render("text")
        derivation.render("latex")
    return 1000 * (time.perf_counter() - start) / len(derivations)


def main():
    medians = {}
    print("| Example | ms per question |\n|---|--:|")
    for path in sorted(EXAMPLES_DIRECTORY.glob("*.prob")):
        measure_milliseconds(path)
        medians[path.name] = statistics.median(measure_milliseconds(path) for _ in range(RUN_COUNT))
        print(f"| {path.name} | {medians[path.name]:.1f} |")
    print(f"| **median** | **{statistics.median(medians.values()):.1f}** |")


if __name__ == "__main__":
    main()
