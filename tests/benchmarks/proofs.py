"""Time the acceptance cases that ask for a proof, in a warm process.

python -m tests.benchmarks.proofs
"""

import statistics

from tests.benchmarks.facts import measure_milliseconds
from tests.test_cases import CASES


def main():
    problems = {
        name: case.split("\n--- ")[0] for name, case in CASES.items() if "\nprove " in f"\n{case}"
    }
    times = {name: measure_milliseconds(text, 3) for name, text in problems.items()}
    print("| Problem | ms |\n|---|--:|")
    for name, elapsed in times.items():
        print(f"| {name} | {elapsed:.0f} |")
    print(f"| **median** | **{statistics.median(times.values()):.0f}** |")


if __name__ == "__main__":
    main()
