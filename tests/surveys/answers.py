"""Compare generated problems over every feature with enumeration of their joint distribution.

Run as `python -m tests.surveys.answers [COUNT [FIRST_SEED]]`. `Model.value` and the derivation
must give the expected answer, every step must hold in the enumerated joint, and the solution must
render. Rendering is the slowest part, so each problem uses one format and language here;
tests/test_generated.py renders each of its problems in all of them.
"""

import math
import signal
import sys
import traceback
from collections import Counter, defaultdict
from contextlib import suppress
from fractions import Fraction

import symprob
from symprob.backends.answer_types import Undetermined
from symprob.core import terms
from symprob.core.diagnostics import InputError, LimitError, Undefined
from symprob.derivation.steps import flatten_steps
from symprob.output import FORMATS
from tests.surveys.generated.settings import PARAMETER_VALUE
from tests.surveys.generated.trials import KINDS, generate_trial
from tests.term_oracle import NotEvaluable, TermOracle, compare_values

RENDER_OPTIONS = [(format, language) for format in FORMATS for language in ("en", "zh")]
CPU_TIMEOUT_SECONDS = 10  # per problem; a timeout counts as a failure
# Errors that an underdetermined problem may raise instead of having the status "undetermined".
INCOMPLETE_MESSAGES = ("does not give", "no record has", "depends on a parameter", "has no value")


def check_trial(trial, render_options=RENDER_OPTIONS):
    """Solve `trial` and return its status. Raise an exception if a check fails."""
    model = symprob.parse(trial.setting.text)
    try:
        derivation = model.derive(trial.question, trial.detail)
    except LimitError:
        return "limit exceeded"
    except InputError as error:
        assert trial.is_ambiguous, error.message
        assert any(message in error.message for message in INCOMPLETE_MESSAGES), error.message
        return "rejected as incomplete"
    for format, language in render_options:
        assert derivation.render(format, lang=language)
    status, expected = derivation.status, trial.expected
    try:
        value = model.value(trial.question)
        assert value == derivation.answer or matches_expected(value, expected), (
            f"value is {value}, derive is {derivation.answer}"
        )
    except (Undefined, Undetermined) as error:
        assert status == type(error).__name__.lower(), f"value is {error!r}, derive is {status}"
    if expected is None and trial.is_ambiguous:
        # The condition is impossible in this distribution, but not in all that satisfy the text.
        return status
    setting = trial.setting
    oracle = TermOracle(
        lambda states: (setting.intervene(states) if states else setting).assignments
    )
    bindings = dict.fromkeys(() if setting.prior else model.problem.parameters, PARAMETER_VALUE)
    for step in flatten_steps(derivation.steps) if setting.assignments else ():
        if isinstance(step.theorem.claim, terms.Relation):
            oracle.check_relation(step.theorem.claim, bindings)
    if status == "undetermined":
        assert trial.is_ambiguous, f"got undetermined, expected {expected}"
        low, high = derivation.bounds or (-math.inf, math.inf)
        if isinstance(expected, Fraction | float):
            low, high = substitute_parameter(low), substitute_parameter(high)
            assert low - 1e-9 <= expected <= high + 1e-9, f"{expected} is outside [{low}, {high}]"
    elif status == "formula":
        with suppress(NotEvaluable):
            assert (
                expected is None
                or oracle.evaluate_term(derivation.solution.answer, bindings) == expected
            )
    else:
        actual = derivation.answer
        assert matches_expected(actual, expected, trial.is_ambiguous), (
            f"got {actual}, expected {expected}"
        )
        assert derivation.steps, "the derivation has no steps"
    if status == "solved" and isinstance(expected, Fraction | float):
        theorems = (step.theorem for step in derivation.steps)
        equations = [theorem for theorem in theorems if isinstance(theorem.claim, terms.Relation)]
        bindings = dict.fromkeys(model.problem.parameters, PARAMETER_VALUE)
        final_value = TermOracle().evaluate_term(equations[-1].right, bindings)
        assert compare_values(final_value, "=", expected), f"the last step gives {final_value}"
    return status


def substitute_parameter(value):
    if not hasattr(value, "subs"):
        return value
    return value.subs("p", PARAMETER_VALUE)


def matches_expected(actual, expected, is_ambiguous=False):
    if actual is None or expected is None:
        return actual is expected or (is_ambiguous and expected is None)
    if isinstance(expected, dict):
        return list(actual) == list(expected) and all(
            matches_expected(actual[cell], expected[cell], is_ambiguous) for cell in expected
        )
    if isinstance(expected, list):
        return len(actual) == len(expected) and all(item in actual for item in expected)
    if isinstance(expected, bool):
        return actual is expected
    value = substitute_parameter(actual)
    if isinstance(expected, Fraction) and value.is_Rational:
        return value == expected
    return math.isclose(value.evalf(30), expected, rel_tol=1e-9, abs_tol=1e-12)


def raise_timeout(*_):
    raise TimeoutError(f"exceeded {CPU_TIMEOUT_SECONDS} s of CPU time")


def format_counts(counts):
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def main(count=10_000, first_seed=0):
    signal.signal(signal.SIGPROF, raise_timeout)
    counts_by_kind, question_counts = defaultdict(Counter), Counter()
    for seed in range(first_seed, first_seed + count):
        trial = generate_trial(seed)
        signal.setitimer(signal.ITIMER_PROF, CPU_TIMEOUT_SECONDS)
        try:
            result = check_trial(trial, [RENDER_OPTIONS[seed // len(KINDS) % len(RENDER_OPTIONS)]])
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            function_names = [frame.name for frame in frames if "/symprob/" in frame.filename]
            result = "FAILED"
            description = f"{error!r:.200} in {' > '.join(function_names[-4:]) or 'the survey'}"
            print(f"seed {seed}, {trial.kind}: {trial.question}: {description}", flush=True)
        counts_by_kind[trial.kind][result] += 1
        question_counts[trial.question_kind] += 1
    for kind, counts in counts_by_kind.items():
        print(f"{kind}: {counts.total()}: {format_counts(counts)}")
    print(f"questions: {format_counts(question_counts)}")
    failure_count = sum(counts["FAILED"] for counts in counts_by_kind.values())
    print(f"{count} problems, {failure_count} failures")
    return not failure_count


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
