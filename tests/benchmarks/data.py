"""Time naive Bayes learning from a large CSV file plus one query, against pgmpy.

Each tool is timed as a whole process, from its start to the printed answer.
Run as `python -m tests.benchmarks.data [RECORDS]`.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

FEATURES = [f"F{number}" for number in range(1, 20)]
EVIDENCE = {name: f"s{index % 4}" for index, name in enumerate(FEATURES)}
PGMPY_SCRIPT = """
import json, sys
import pandas
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

records, evidence = pandas.read_csv(sys.argv[1]), json.loads(sys.argv[2])
model = DiscreteBayesianNetwork([("Class", name) for name in evidence])
model.fit(records)
posterior = VariableElimination(model).query(["Class"], evidence, show_progress=False)
print(posterior.get_value(Class="a"))
"""


def write_problem(directory, record_count):
    rng = random.Random(record_count)
    states = ["s0", "s1", "s2", "s3"]
    weights = {c: [[rng.randint(2, 5) for _ in states] for _ in FEATURES] for c in "abc"}
    with (directory / "records.csv").open("w") as file:
        print(*FEATURES, "Class", sep=",", file=file)
        for _ in range(record_count // 1000):
            label = rng.choice("abc")
            columns = [rng.choices(states, row, k=1000) for row in weights[label]]
            file.writelines(f"{','.join(row)},{label}\n" for row in zip(*columns, strict=True))
    evidence = ", ".join(f"{name} = {state}" for name, state in EVIDENCE.items())
    text = f'data "records.csv"\nnaive_bayes Class\nfind P(Class = a | {evidence})\n'
    (directory / "problem.prob").write_text(text)


def measure_command(*command):
    """Run `command`, and return its output, wall-clock seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed with wait status {status}")
    wall_seconds = time.perf_counter() - start
    return output, wall_seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_symprob(directory):
    program = Path(sys.executable).with_name("symprob")
    problem_path = directory / "problem.prob"
    output, *cost = measure_command(program, "solve", problem_path, "--format", "json")
    return float(Fraction(json.loads(output)["results"][0]["answer"])), *cost


def measure_pgmpy(directory):
    arguments = directory / "records.csv", json.dumps(EVIDENCE)
    output, *cost = measure_command(sys.executable, "-c", PGMPY_SCRIPT, *arguments)
    return float(output), *cost


def report_best_run(name, measure, directory, run_count):
    results = (measure(directory) for _ in range(run_count))
    answer, wall_seconds, cpu_seconds, megabytes = min(results, key=lambda result: result[2])
    times = f"{wall_seconds:6.2f} s  {cpu_seconds:6.2f} s CPU"
    print(f"{name:28} {times}  {megabytes:5.0f} MB  {answer:.9f}")
    return answer, cpu_seconds


def main(record_count=100_000):
    with tempfile.TemporaryDirectory() as name:
        write_problem(directory := Path(name), record_count)
        size = f"{record_count:,} records"
        answer, seconds = report_best_run(f"symprob, {size}", measure_symprob, directory, 3)
        pgmpy_answer, pgmpy_seconds = report_best_run(f"pgmpy, {size}", measure_pgmpy, directory, 3)
        write_problem(directory, 10 * record_count)
        size = f"{10 * record_count:,} records"
        _, tenfold_seconds = report_best_run(f"symprob, {size}", measure_symprob, directory, 1)
    if abs(answer - pgmpy_answer) > 1e-9:
        sys.exit(f"symprob gives {answer}, but pgmpy gives {pgmpy_answer}")
    print(f"{pgmpy_seconds / seconds:.1f} times as fast as pgmpy, in CPU time")
    print(f"ten times the records cost {tenfold_seconds / seconds:.1f} times as much")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
