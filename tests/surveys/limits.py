"""Solve inputs over each limit, and large ones within the limits, in 1 GB and 10 s of CPU time.

python -m tests.surveys.limits [NAME ...]
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from symprob.core import limits

SYMPROB = Path(sys.executable).with_name("symprob")


def join_names(count, separator=", "):
    return separator.join(f"A{i}" for i in range(1, count + 1))


def create_grid_problem(side):
    """Return a square lattice network, whose largest factor has about 2^`side` entries."""
    cells = list(itertools.product(range(side), repeat=2))
    lines = [f"N{i}x{j} -> N{i + 1}x{j}, N{i}x{j + 1}" for i, j in cells]
    for i, j in itertools.product(range(side + 1), repeat=2):
        parents = [f"N{a}x{b}" for a, b in ((i - 1, j), (i, j - 1)) if (a, b) in cells]
        if parents or (i, j) == (0, 0):
            given = " | " + ", ".join(parents) if parents else ""
            rows = itertools.product("TF", repeat=len(parents))
            body = "; ".join(f"{', '.join(row)}: 0.{k + 2}" for k, row in enumerate(rows))
            lines.append(f"table P(N{i}x{j}{given}) {{ {body} }}" if parents else "P(N0x0) = 0.5")
    return "\n".join([*lines, f"find P(N{side - 1}x{side - 1})"])


def create_chain_problem(length):
    step = "P(X[t] | X[t-1]) = 0.7; P(X[t] | ~X[t-1]) = 0.3"
    return f"network\nP(X0) = 0.5\nfor t in 1..{length} {{ {step} }}\nfind P(X0 | X{length})"


OVER_LIMIT = {
    "file size": lambda: "#" * (limits.FILE_BYTES + 1),
    "nested brackets": lambda: f"P(A) = {'(' * 5000}0.5{')' * 5000}",
    "nested negations": lambda: f"P({'~(' * 5000}A{')' * 5000}) = 0.5",
    "nested lets": lambda: "P(A0) = 0.5\nfor i in 1..3000: let A[i] = ~A[i-1]\nfind P(A3000)",
    "doubling lets": lambda: (
        "event B; P(A0) = 0.5\nfor i in 1..45: let A[i] = (A[i-1] B) or (~A[i-1] ~B)\nfind P(A45)"
    ),
    "tower": lambda: "P(A) = 1/9^9^9^9",
    "exponent": lambda: "P(A) = 1e-999999999",
    "digits": lambda: f"P(A) = 0.{'3' * (limits.DIGITS * 10)}",
    "factorial": lambda: "P(A) = 1/(10^7)!",
    "product of powers": lambda: f"P(A) = 1/({' * '.join(['9^99999'] * 300)})",
    "power of a formula": lambda: "P(A) = (p + q + r)^100000\nfind P(~A)",
    "for range": lambda: "for i in 1..10^9: P(A[i]) = 0.5",
    "nested for": lambda: "for i in 1..9999: for j in 1..9999: P(A[10000i + j]) = 0.5",
    "states": lambda: "var X in 1..10^9",
    "binomial": lambda: "var X ~ binomial(10^7, 0.3)\nfind E[X]",
    "formula table": lambda: "var X, Y, Z in 1..1000\nP(Z | X, Y) = 1/1000",
    "table of answers": lambda: (
        "var X, Y, Z ~ uniform(1..1000); independent X, Y, Z\nfind P(X, Y, Z)"
    ),
    "include cycle": lambda: 'include "problem.prob"',
    "linear facts": lambda: f"P({join_names(30, ' or ')}) = 0.9; P(A1) = 0.5\nfind P(A2 | A3)",
    "nonlinear facts": lambda: (
        f"pairwise independent {join_names(12)}\nP({join_names(12, ' or ')}) = 0.9\nfind P(A1)"
    ),
    "factor size": lambda: create_grid_problem(40),
}
WITHIN_LIMITS = {
    "10,000 digits": lambda: "P(A) = (2/3)^21000\nfind P(~A)",
    "10^-5000": lambda: "P(A) = 1e-5000; P(B | A) = 0.5; P(B | ~A) = 0.25\nfind P(A | B)",
    "chain of 5,000": lambda: create_chain_problem(5000),
    "lattice of 144": lambda: create_grid_problem(12),
    "union of 1,000": lambda: (
        f"network\nfor i in 1..1000: P(A[i]) = 0.001\nfind P({join_names(1000, ' or ')})"
    ),
    "300 independent": lambda: (
        f"independent {join_names(300)}\nfor i in 1..300: P(A[i]) = 0.01\n"
        f"find P({join_names(300, ' or ')})"
    ),
    "100 dice": lambda: (
        f"network; var {join_names(100)} ~ uniform(1..6)\nlet S = {join_names(100, ' + ')}\n"
        "find P(S = 350), E[S], Var(S)"
    ),
    "binomial of 1,000": lambda: "var X ~ binomial(1000, 0.3)\nfind P(X <= 300), E[X]",
    "1,000 states": lambda: "var K ~ uniform(1..1000)\nP(A | K) = K/1000\nfind P(A), P(K | A)",
    "partition of 100": lambda: (
        f"partition {join_names(100)}\nfor i in 1..100 {{ P(A[i]) = 1/100; P(B | A[i]) = i/100 }}\n"
        "find P(A1 | B)"
    ),
    "10 events": lambda: f"for i in 1..10: P(A[i]) = 0.3\nfind P({join_names(10, ' or ')})",
    "500 questions": lambda: (
        "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05\n" + "find P(D | T)\n" * 500
    ),
}


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def run_solve(text):
    """Run `symprob solve` on `text`, and return its exit status, CPU seconds and stderr."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "problem.prob").write_text(text, "utf-8")
        before = os.times()
        command = [SYMPROB, "solve", "problem.prob"]
        process = subprocess.run(
            command, cwd=directory, capture_output=True, text=True, preexec_fn=set_resource_limits
        )
        after = os.times()
    return process.returncode, sum(after[2:4]) - sum(before[2:4]), process.stderr


def is_limit_error(status, stderr):
    is_internal_error = "fault in symprob" in stderr
    return status == 2 and ("limit" in stderr or "cycle" in stderr) and not is_internal_error


def main():
    failure_count = 0
    for name, create_text in {**OVER_LIMIT, **WITHIN_LIMITS}.items():
        if sys.argv[1:] and name not in sys.argv[1:]:
            continue
        status, seconds, stderr = run_solve(create_text())
        passed = is_limit_error(status, stderr) if name in OVER_LIMIT else status == 0
        failure_count += not passed
        message = stderr.partition("\n")[0].rpartition("error: ")[2][:110]
        label = "ok  " if passed else "FAIL"
        print(f"{label} {name:20} {seconds:5.2f} s  exit {status}  {message}")
    sys.exit(bool(failure_count))


if __name__ == "__main__":
    main()
