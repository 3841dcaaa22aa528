"""A short run of tests/surveys/answers.py, and regression tests for the bugs that it has found."""

from dataclasses import replace
from fractions import Fraction

import pytest

import symprob
from tests.surveys.answers import check_trial
from tests.surveys.generated.trials import KINDS, generate_trial

PRIOR_PROBLEM = "prior p ~ uniform(0, 1); A -> B; P(A) = p; P(B | A) = p; P(B | ~A) = 1/2"
MISSING_CELLS_PROBLEM = "data {\nA, B\nx, u\ny, u\n, v\n, v\n}"
NO_PRIOR = "A -> B; P(B | A) = 0.9; P(B | ~A) = 0.2"


@pytest.mark.parametrize("seed", range(6 * len(KINDS)))
def test_check_trial_accepts_generated_problem_against_enumeration(seed):
    assert check_trial(generate_trial(seed)) != "limit exceeded"


def test_check_trial_rejects_wrong_answer_and_false_step():
    trial = generate_trial(0)
    with pytest.raises(AssertionError):
        check_trial(replace(trial, expected=trial.expected + Fraction(1, 10**20)))
    wrong_joint = [
        (assignment, Fraction(index))
        for index, (assignment, _) in enumerate(trial.setting.assignments)
    ]
    with pytest.raises(AssertionError, match="a step"):
        check_trial(replace(trial, setting=replace(trial.setting, assignments=wrong_joint)))


@pytest.mark.parametrize(
    ("problem", "question", "expected"),
    [
        (PRIOR_PROBLEM, "P(B | do(A))", "1/2"),  # E[p]; observing A would give 2/3
        (PRIOR_PROBLEM, "E[p | B, do(A)]", "2/3"),  # Beta(2, 1): only B is a trial
        (PRIOR_PROBLEM, "argmax posterior(p | ~B, do(A))", "0"),
        (MISSING_CELLS_PROBLEM, "P(A = x, B = u) / P(B = u)", "1/2"),  # both use records 1 and 2
        (MISSING_CELLS_PROBLEM, "P(A = x) by total_probability", "1/2"),
        (NO_PRIOR, "P(A, B) / P(A)", "9/10"),
        (NO_PRIOR, "Var(B | do(A))", "9/100"),
        (f"{NO_PRIOR}; P(B) = 0.55", "P(A, B | do(~B))", "0"),
        (f"{NO_PRIOR}; P(B) = 0.55", "P(A | do(B))", "1/2"),
        (f"{NO_PRIOR}; P(B) = 0.55", "E[A + B | do(B)]", "3/2"),
    ],
)
def test_derive_and_value_match_expected_for_combined_features(problem, question, expected):
    model = symprob.parse(problem)
    derivation = model.derive(question)
    assert derivation.answer == model.value(question) == Fraction(expected)
    assert derivation.steps
