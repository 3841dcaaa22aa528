"""Time each feature through the API, the CLI and the web server, at its typical size and 10× that.

    python -m tests.benchmarks.everything [PART_OF_A_NAME ...]

Every run has a newly generated input. A result is the median CPU time of all the processes
involved. The API and the server are warm, and the CLI is cold. The server is timed from request to
response, with a resolution of 10 ms; `tests.benchmarks.page` adds the browser's layout.
"""

import base64
import compileall
import math
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import psutil

import symprob
from tests.benchmarks.textbook import EXAMPLES_DIRECTORY
from tests.benchmarks.workloads import FEATURES, PROBLEM_FILE
from tests.web.harness import start_server

RUN_COUNT = 3
BUDGET_MILLISECONDS = 700  # no further run starts once the runs total this
SYMPROB = Path(sys.executable).with_name("symprob")


def get_child_cpu_seconds():
    """Return the CPU seconds of all descendant processes, terminated or running."""
    terminated = resource.getrusage(resource.RUSAGE_CHILDREN)
    running = sum(sum(child.cpu_times()[:4]) for child in psutil.Process().children(recursive=True))
    return terminated.ru_utime + terminated.ru_stime + running


def measure_milliseconds(action):
    child_start, own_start = get_child_cpu_seconds(), time.process_time()
    action()
    return 1000 * (time.process_time() - own_start + get_child_cpu_seconds() - child_start)


def run_command(*arguments):
    subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)


def run_in_python(feature, _files):
    feature.run_api()


def run_in_cli(feature, _files):
    run_command(SYMPROB, *feature.command.split())


def run_in_server(client, feature, files):
    attachments = [[name, base64.b64encode(text.encode()).decode()] for name, text in files.items()]
    request = {
        "text": files[PROBLEM_FILE],
        "working": files.get("working.txt", ""),
        "files": attachments,
    }
    job, _, format = feature.job.partition(" ")
    client.post(job, json={**request, "format": format or "html"}).raise_for_status()


def measure_feature(runner, feature, size, rng):
    files = feature.generate_files(rng, size)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for name, text in files.items():
            Path(name).write_text(text, "utf-8")
        return measure_milliseconds(lambda: runner(feature, files))


def iter_timings(runner, feature, rng):
    """Yield the formatted median time of `feature` at its typical size and at 10× that."""
    if runner is not run_in_cli:
        measure_feature(runner, feature, feature.size, rng)  # warm-up, for lazy imports
    for size in (feature.size, 10 * feature.size):
        try:
            times = []
            while len(times) < RUN_COUNT and sum(times) < BUDGET_MILLISECONDS:
                times.append(measure_feature(runner, feature, size, rng))
            yield f"{median(times):,.0f}"
        except symprob.Error, subprocess.CalledProcessError, httpx.HTTPStatusError:
            yield "FAILED"


def report_features(is_selected, client):
    print("| Feature, ms | Usual size | Python | 10× | Command | 10× | Page | 10× |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    rng = random.Random()
    for feature in FEATURES:
        if is_selected(feature.name) and ("pdf" not in feature.command or shutil.which("pdflatex")):
            row = [feature.name, f"{feature.size:,} {feature.unit}"]
            row += iter_timings(run_in_python, feature, rng) if feature.run_api else "––"
            row += iter_timings(run_in_cli, feature, rng)
            run_request = partial(run_in_server, client)
            row += iter_timings(run_request, feature, rng) if feature.job else "––"
            print("|", " | ".join(row), "|", flush=True)


def report_cold_starts():
    baseline = 'python -c "import sympy"'
    commands = {
        baseline: (sys.executable, "-c", "import sympy"),
        "symprob --help": (SYMPROB, "--help"),
    }
    for path in sorted(EXAMPLES_DIRECTORY.glob("*.prob")):
        commands[f"symprob solve {path.name}"] = (SYMPROB, "solve", path)
    best = dict.fromkeys(commands, math.inf)
    for _ in range(RUN_COUNT):
        for name, command in commands.items():
            best[name] = min(best[name], measure_milliseconds(partial(run_command, *command)))
    print("\n| Cold start, best of three | ms | × the import |\n|---|--:|--:|")
    for name, milliseconds in best.items():
        print(f"| `{name}` | {milliseconds:.0f} | {milliseconds / best[baseline]:.2f} |")


def main(*patterns):
    def is_selected(name):
        return not patterns or any(pattern.lower() in name.lower() for pattern in patterns)

    compileall.compile_dir(Path(symprob.__file__).parent, quiet=1)  # as an installer does
    with (
        start_server() as server,
        httpx.Client(base_url=server.url, timeout=None, trust_env=False) as client,
    ):
        # Wait until the server's workers have finished starting.
        while measure_milliseconds(partial(time.sleep, 0.3)) > 5:
            pass
        report_features(is_selected, client)
    if is_selected("cold start"):
        report_cold_starts()


if __name__ == "__main__":
    main(*sys.argv[1:])
