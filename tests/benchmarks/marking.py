"""Time `symprob mark` on 1,000 distinct five-line workings, relative to importing sympy.

Run as `python -m tests.benchmarks.marking [COUNT]`.
"""

import csv
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from tests.checking import generator


def write_submissions(directory, count):
    rng = random.Random(0)
    exercise = generator.generate_two_causes(rng)
    workings = {}
    while len(workings) < count:  # most have an error, since few distinct ones are correct
        text = generator.generate_working(rng, exercise, rng.choice([None, *generator.ERRORS])).text
        if text.count("\n") == 5:
            workings[text] = None
    (directory / "problem.prob").write_text(exercise.text)
    (directory / "class").mkdir()
    for index, text in enumerate(workings):
        (directory / "class" / f"student-{index:04}.txt").write_text(text)


def measure_command(*command):
    """Run `command`, and return its wall-clock seconds, CPU seconds and process tree's peak MB."""
    start, before, peak = time.perf_counter(), psutil.Process().cpu_times(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                process_tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in process_tree))
            time.sleep(0.02)
    if process.returncode:
        sys.exit(f"{command[0]} failed with exit status {process.returncode}")
    after = psutil.Process().cpu_times()
    cpu_seconds = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return time.perf_counter() - start, cpu_seconds, peak / 1e6


def main(count=1000):
    with tempfile.TemporaryDirectory() as name:
        write_submissions(directory := Path(name), count)
        import_runs = (measure_command(sys.executable, "-c", "import sympy") for _ in range(5))
        import_wall, import_cpu, _ = min(import_runs)
        program = Path(sys.executable).with_name("symprob")
        arguments = directory / "problem.prob", directory / "class", "-o", directory / "out"
        wall_seconds, cpu_seconds, megabytes = measure_command(program, "mark", *arguments)
        with (directory / "out" / "marks.csv").open(encoding="utf-8-sig") as marks:
            print(dict(Counter(row["Q1 verdict"] for row in csv.DictReader(marks))))
    print(f"import sympy      {import_wall:6.2f} s  {import_cpu:6.2f} s CPU")
    times = f"{wall_seconds:6.2f} s  {cpu_seconds:6.2f} s CPU"
    print(f"{count:,} workings    {times}  {megabytes:.0f} MB")
    wall_ratio, cpu_ratio = wall_seconds / import_wall, cpu_seconds / import_cpu
    print(f"{wall_ratio:.1f} imports in wall-clock time, {cpu_ratio:.1f} in CPU time")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
