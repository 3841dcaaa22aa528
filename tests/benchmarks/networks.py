"""Time exact inference against pyAgrum, pgmpy and Lea, on the same random questions.

    python -m tests.benchmarks.networks DIRECTORY_OF_BIF_FILES

A question is one state given four observations, which are sampled from the network so that their
probability is positive. Each tool runs in its own process, on one thread, and is measured in CPU
time. One warm-up question is not counted, so that no import is timed. pyAgrum's time is that of
the faster of its two exact engines: once with a new engine for each question, and once with one
engine reused for all, which is faster on large networks.
"""

import argparse
import functools
import itertools
import multiprocessing
import os
import random
import resource
import statistics
import time
import warnings
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import symprob

OBSERVATION_COUNT = 4
MAX_MEMORY_BYTES = 6 * 10**9  # address-space limit of each tool's process
ENGINES = ("VariableElimination", "LazyPropagation")
LEA_NETWORKS = {"child"}  # Lea enumerates, so larger networks are infeasible
# pgmpy's BIF reader does not normalize a row whose sum differs from 1.
TOLERANCE = {"pyAgrum": 1e-9, "pyAgrum reused": 1e-9, "pgmpy": 1e-5, "Lea": 0}


@dataclass
class RunResult:
    load_seconds: float = 0
    seconds: list = field(default_factory=list)
    answers: list = field(default_factory=list)
    megabytes: float = 0


def sample_questions(path, count, rng):
    network = symprob.load(path).knowledge.network
    variables = list(network.tables)
    for _ in range(count):
        target, *observed = rng.sample(variables, OBSERVATION_COUNT + 1)
        assignment = {}
        ancestors = network.graph.get_ancestor_closure(observed)
        for variable in network.graph.sort_topologically(ancestors):
            weights = network.tables[variable].get_row(assignment)
            assignment[variable] = rng.choices(variable.states, weights)[0]
        yield target.name, rng.choice(target.states), {v.name: assignment[v] for v in observed}


def iter_exact_tables(path):
    """Yield each variable with its parents and its rows of fractions, in topological order."""
    network = symprob.load(path).knowledge.network
    for variable in network.graph.sort_topologically(network.tables):
        table, size = network.tables[variable], len(variable.states)
        rows = zip(*[iter(table.weights)] * size, strict=True)
        yield variable, table.parents, [[Fraction(w, sum(row)) for w in row] for row in rows]


def time_call(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def load_symprob(path):
    import numpy  # noqa: F401  (as pgmpy's import does before its loading is timed)

    model, load_seconds = time_call(symprob.load, path)

    def prepare_query(target, state, evidence):
        given = ", ".join(f'"{name}" = "{value}"' for name, value in evidence.items())
        return functools.partial(model.value, f'P("{target}" = "{state}" | {given})')

    return load_seconds, prepare_query


def load_pyagrum(engine_name, is_reused, path):
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    network = pyagrum.BayesNet()  # its BIF reader rounds to single precision and rejects some files
    for variable, parents, rows in iter_exact_tables(path):
        network.add(pyagrum.LabelizedVariable(variable.name, "", list(variable.states)))
        for parent in reversed(parents):
            network.addArc(parent.name, variable.name)
        network.cpt(variable.name).fillWith([float(p) for row in rows for p in row])
    engine_class = getattr(pyagrum, engine_name)
    shared_engine = engine_class(network)

    def run_query(target, index, evidence):
        engine = shared_engine if is_reused else engine_class(network)
        engine.setEvidence(evidence)
        engine.setTargets({target})
        engine.makeInference()
        return engine.posterior(target)[index]

    def prepare_query(target, state, evidence):
        return functools.partial(run_query, target, network.variable(target).index(state), evidence)

    return 0, prepare_query


def load_pgmpy(path):
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    network, load_seconds = time_call(lambda: BIFReader(str(path)).get_model())
    engine = VariableElimination(network)

    def run_query(target, state, evidence):
        return engine.query([target], evidence, show_progress=False).get_value(**{target: state})

    return load_seconds, lambda *question: functools.partial(run_query, *question)


def load_lea(path):
    import lea

    nodes = {}
    for variable, parents, rows in iter_exact_tables(path):
        distributions = [lea.pmf(dict(zip(variable.states, row, strict=True))) for row in rows]
        parent_states = itertools.product(*(parent.states for parent in parents))
        cases = dict(zip(parent_states, distributions, strict=True))
        given = [nodes[parent.name] for parent in parents]
        nodes[variable.name] = lea.joint(*given).switch(cases) if parents else distributions[0]

    def run_query(target, state, evidence):
        return nodes[target].given(*(nodes[v] == value for v, value in evidence.items())).p(state)

    return 0, lambda *question: functools.partial(run_query, *question)


def run_tool(tool, path, questions, budget):
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    warnings.simplefilter("ignore", FutureWarning)
    load_seconds, prepare_query = tool(path)
    run = RunResult(load_seconds)
    warm_up, *calls = [prepare_query(*question) for question in questions]
    warm_up()
    for call in calls:
        if sum(run.seconds) > budget:
            break
        answer, seconds = time_call(call)
        run.answers.append(Fraction(answer))
        run.seconds.append(seconds)
    run.megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    return run


def run_in_subprocess(tool, path, questions, budget):
    """Return the result of `run_tool` in a new process, or None if it exceeds memory or time."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            pending = pool.apply_async(run_tool, (tool, path, questions, budget))
            return pending.get(120 + 4 * budget)
        except MemoryError, multiprocessing.TimeoutError:
            return None


def compare_tools(path, questions, baselines, budget):
    """Return symprob's run and its speedup over each baseline, on the questions both finished."""
    symprob_run = run_in_subprocess(load_symprob, path, questions, float(10 * budget))
    tools = {
        "pyAgrum": [functools.partial(load_pyagrum, engine, False) for engine in ENGINES],
        "pyAgrum reused": [functools.partial(load_pyagrum, engine, True) for engine in ENGINES],
        "pgmpy": [load_pgmpy],
        "Lea": [load_lea] if path.stem in LEA_NETWORKS else [],
    }
    ratios = {}
    for name in baselines:
        runs = (run_in_subprocess(tool, path, questions, budget) for tool in tools[name])
        for run in filter(None, runs):
            answers = zip(questions[1:], symprob_run.answers, run.answers, strict=False)
            for question, actual, expected in answers:
                assert abs(actual - expected) <= TOLERANCE[name], (name, path.name, question)
            ratio = sum(run.seconds) / sum(symprob_run.seconds[: len(run.seconds)])
            ratios[name] = min(ratio, ratios.get(name, ratio))
            if run.load_seconds:
                ratios["load"] = run.load_seconds / symprob_run.load_seconds
    return symprob_run, ratios


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("--questions", type=int, default=100, help="for each network")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--rivals", nargs="*", choices=TOLERANCE, default=list(TOLERANCE))
    parser.add_argument("--seconds", type=float, default=15, help="per baseline and network")
    options = parser.parse_args()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    rng, columns, rows = random.Random(options.seed), [*TOLERANCE, "load"], []

    def print_row(name, ratios, *measurements):
        cells = [f"{ratios[c]:,.2f}×" if c in ratios else "" for c in columns]
        print("|", " | ".join([name, *cells, *measurements]), "|", flush=True)

    print(f"{options.questions} questions for each network, seed {options.seed}.\n")
    headers = ["Network", *(f"vs {name}" for name in TOLERANCE), "Loading vs pgmpy"]
    print("|", " | ".join([*headers, "ms a question", "Peak MB"]), "|")
    print("|---" + "|--:" * (len(headers) + 1) + "|")
    for path in sorted(options.directory.glob("*.bif")):
        questions = list(sample_questions(path, options.questions + 1, rng))
        symprob_run, ratios = compare_tools(path, questions, options.rivals, options.seconds)
        milliseconds = statistics.mean(symprob_run.seconds) * 1000
        print_row(path.stem, ratios, f"{milliseconds:.2f}", f"{symprob_run.megabytes:.0f}")
        rows.append(ratios)
    means = {}
    for column in columns:
        if values := [row[column] for row in rows if column in row]:
            means[column] = statistics.geometric_mean(values)
    print_row("**Geometric mean**", means, "", "")


if __name__ == "__main__":
    main()
