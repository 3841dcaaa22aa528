"""Mutation testing of the kernel and the rules.

Run as `python -m tests.surveys.mutants [MODULE ...]`, on a system that can fork. The package is
copied to a temporary directory and imported once. Each mutant is patched into one child process,
which runs the tests that cover the mutated line until one fails.
"""

import ast
import copy
import gc
import os
import re
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol

ROOT = Path(__file__).parents[2]
TEST_DIRECTORIES = ["kernel", "derivation", "topics", "learning"]
TEST_BUDGET_SECONDS = 1  # per mutant, fastest tests first; it survives if they all pass
CPU_TIMEOUT_SECONDS = 10  # a mutant that exceeds this counts as killed
OPERATOR_SWAPS = {
    ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE,
    ast.GtE: ast.Gt, ast.In: ast.NotIn, ast.NotIn: ast.In, ast.Is: ast.IsNot, ast.IsNot: ast.Is,
    ast.And: ast.Or, ast.Or: ast.And,
}  # fmt: skip
NAME_SWAPS = {"all": "any", "any": "all", "ONE": "ZERO", "ZERO": "ONE"}


def is_check(function_name):
    """Return whether `function_name` names a function that is called only to raise an error."""
    return bool(re.fullmatch(r"_?require\w*|prove_(by_algebra|law|by_independence)", function_name))


def iter_mutations(node):
    """Yield the kind and the replacement node of each mutation of `node`."""
    match node:
        case ast.Expr(ast.Call(ast.Name(name) | ast.Attribute(_, name))) if is_check(name):
            yield "dropped check", ast.Pass()
        case ast.Compare(left, operators, comparators):
            for index, operator in enumerate(operators):
                swapped = list(operators)
                swapped[index] = OPERATOR_SWAPS[type(operator)]()
                yield "comparison", ast.Compare(left, swapped, comparators)
        case ast.BoolOp(operator, values):
            yield "logic", ast.BoolOp(OPERATOR_SWAPS[type(operator)](), values)
        case ast.UnaryOp(ast.Not(), operand):
            yield "logic", operand
        case ast.Name("all" | "any" as name):
            yield "logic", ast.Name(NAME_SWAPS[name], ast.Load())
        case ast.Name("ONE" | "ZERO" as name):
            yield "constant", ast.Name(NAME_SWAPS[name], ast.Load())
        case ast.Attribute(module, "ONE" | "ZERO" as name):
            yield "constant", ast.Attribute(module, NAME_SWAPS[name], ast.Load())
        case ast.Constant(bool(value)):
            yield "constant", ast.Constant(not value)
        case ast.Constant(int(value)):
            yield "constant", ast.Constant(value + 1)


def iter_mutants(path):
    """Yield (kind, node, replacement, mutated function's code) for each mutant of the file `path`.

    An `assert` and the `strict` argument of `zip` only restate invariants, so they are not mutated.
    """
    tree = ast.parse(path.read_text(encoding="utf-8"))
    definitions = (
        n for top in tree.body for n in (top.body if isinstance(top, ast.ClassDef) else [top])
    )
    for function in (node for node in definitions if isinstance(node, ast.FunctionDef)):
        excluded = (n for n in ast.walk(function) if isinstance(n, ast.Assert | ast.arguments))
        skipped = {part for node in excluded for part in ast.walk(node)}
        skipped.update(n.value for n in ast.walk(function) if getattr(n, "arg", "") == "strict")
        for node in (node for statement in function.body for node in ast.walk(statement)):
            for kind, replacement in () if node in skipped else iter_mutations(node):
                mutant = copy.deepcopy(function, {id(node): ast.copy_location(replacement, node)})
                module = ast.fix_missing_locations(ast.Module([mutant], []))
                constants = compile(module, str(path), "exec").co_consts
                code_objects = (value for value in constants if isinstance(value, CodeType))
                code = next(value for value in code_objects if value.co_name == mutant.name)
                yield kind, node, replacement, code


class MutationPlugin:
    """A pytest plugin that replaces the test loop with mutation testing."""

    def __init__(self, paths):
        self.paths = {str(path): path for path in paths}
        self.covering_tests = defaultdict(set)  # (file, line) -> tests
        self.counts = defaultdict(Counter)

    def pytest_runtestloop(self, session):
        seconds = {test: self.trace_test(test) for test in session.items}
        functions = {
            (f.__code__.co_filename, f.__code__.co_firstlineno, f.__name__): f
            for f in gc.get_objects()
            if type(f) is FunctionType
        }
        gc.freeze()
        for file, path in self.paths.items():
            for kind, node, replacement, code in iter_mutants(path):
                tests = sorted(self.covering_tests[file, node.lineno], key=seconds.get)
                # A lazily imported module that no test covers has no function objects.
                key = file, code.co_firstlineno, code.co_name
                killed = bool(tests) and is_killed(functions[key], code, tests)
                self.counts[path.stem][killed] += 1
                self.counts[f"all: {kind}"][killed] += 1
                if not killed:
                    change = f"{ast.unparse(node):.70} -> {ast.unparse(replacement):.70}"
                    print(f"{path.name}:{node.lineno}: {change}", flush=True)
        return True

    def trace_test(self, test):
        """Run `test`, record the lines that it covers, and return its CPU seconds."""

        def trace_line(frame, *_):
            self.covering_tests[frame.f_code.co_filename, frame.f_lineno].add(test)
            return trace_line

        def trace_call(frame, *_):
            return trace_line if frame.f_code.co_filename in self.paths else None

        start = time.process_time()
        sys.settrace(trace_call)
        passed = run_test(test)
        sys.settrace(None)
        if not passed:
            pytest.exit(f"{test.nodeid} fails without any mutant")
        return time.process_time() - start


def run_test(test):
    return all(report.passed for report in runtestprotocol(test, log=False))


def is_killed(function, code, tests):
    if child_pid := os.fork():
        return os.waitpid(child_pid, 0)[1] != 0
    signal.setitimer(signal.ITIMER_PROF, CPU_TIMEOUT_SECONDS)
    function.__code__ = code
    for value in function.__globals__.values():
        getattr(value, "cache_clear", bool)()
    os._exit(any(not run_test(test) for test in tests if time.process_time() < TEST_BUDGET_SECONDS))


def list_source_paths(package_directory):
    kernel_paths = sorted(package_directory.glob("kernel/*.py"))
    return [*kernel_paths, package_directory / "derivation" / "rules.py"]


def main(*modules):
    with tempfile.TemporaryDirectory() as directory:
        for part in ("symprob", "grammar"):
            shutil.copytree(ROOT / part, Path(directory, part))
        sys.path.insert(0, directory)
        paths = list_source_paths(Path(directory, "symprob"))
        plugin = MutationPlugin(path for path in paths if path.stem in modules or not modules)
        test_paths = [str(ROOT / "tests" / name) for name in TEST_DIRECTORIES]
        options = ["-qs", "--tb=no", "-p", "no:cacheprovider", "-o", "pythonpath="]
        status = pytest.main([*options, *test_paths], [plugin])
    for name, counts in sorted(plugin.counts.items()):
        print(f"{name}: {counts[True]} of {counts.total()} killed")
    counts_by_kind = (counts for name, counts in plugin.counts.items() if name.startswith("all"))
    totals = sum(counts_by_kind, Counter())
    print(f"{totals[True]} of {totals.total()} mutants killed")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
