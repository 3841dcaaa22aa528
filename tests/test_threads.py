"""The Python API under concurrent threads. Each test runs in a subprocess, since z3 can crash."""

import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import symprob

sys.setswitchinterval(1e-5)


def run_in_threads(function, arguments):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, arguments))
"""
SCRIPTS = {
    # 1 - (1 - p)² = k/200, so p = 1 - sqrt(1 - k/200).
    "z3": """
        def solve_problem(k):
            text = f"independent A, B; P(A or B) = {k}/200; P(A) = P(B)"
            return symprob.parse(text).value("P(A)")

        for k, actual in enumerate(run_in_threads(solve_problem, range(1, 161)), 1):
            assert abs(float(actual) - (1 - (1 - k / 200) ** 0.5)) < 1e-12, (k, actual)
    """,
    # The two missing entries of each table are unknowns that the last two facts determine.
    "missing_entries": """
        def solve_problem(k):
            text = f"A{k} -> B{k}; P(A{k}) = 1/2; P(A{k}, B{k}) = {k}/400; P(B{k}) = 1/2"
            return symprob.parse(text).value(f"P(B{k} | ~A{k})")

        for k, actual in enumerate(run_in_threads(solve_problem, range(1, 81)), 1):
            assert actual == 1 - Fraction(k, 200), (k, actual)
    """,
    "shared_model": """
        model = symprob.parse("var X in 1..12; " + "; ".join(
            f"P(X <= {k}) = {k * k}/144" for k in range(1, 12)
        ))
        ranges = [(low, high) for high in range(2, 13) for low in range(1, high)]
        values = run_in_threads(lambda ends: model.value("P(%d < X <= %d)" % ends), ranges)
        assert values == [Fraction(high**2 - low**2, 144) for low, high in ranges], values
    """,
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_concurrent_queries_return_exact_values(name):
    script = PRELUDE + textwrap.dedent(SCRIPTS[name])
    process = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=240
    )
    assert (process.returncode, process.stderr) == (0, "")
