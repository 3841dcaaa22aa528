"""Generate a trial from a seed: a setting, a question about it and the expected answer."""

import random
import re
from dataclasses import dataclass, replace

from tests.surveys.generated import questions
from tests.surveys.generated.features import generate_classification
from tests.surveys.generated.settings import SETTING_GENERATORS, Setting, add_lets

KINDS = [*SETTING_GENERATORS, "normal and words"]


@dataclass(frozen=True)
class Trial:
    kind: str
    question_kind: str
    setting: Setting
    question: str
    expected: object
    is_ambiguous: bool = False  # whether the text may leave the answer undetermined
    detail: str = "brief"


def generate_trial(seed):
    rng, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    detail = rng.choice(["answer", "brief", "brief", "full"])
    if kind not in SETTING_GENERATORS:
        text, question, expected = generate_classification(rng)
        return Trial(kind, "probability", Setting(text, {}, []), question, expected, detail=detail)
    setting = SETTING_GENERATORS[kind](rng)
    if rng.random() < 0.2 and kind != "records with blanks":
        setting = add_lets(rng, setting)
    generate_question = rng.choice(questions.list_question_generators(kind, setting))
    question, compute_answer = generate_question(rng, setting)
    if kind == "records with blanks":  # a record counts if it has every column in the question
        used_columns = set(re.findall(r"\w+", question.split(" by ")[0])) & setting.states.keys()
        complete_records = [
            (record, weight)
            for record, weight in setting.assignments
            if all(record[name] for name in used_columns)
        ]
        setting = replace(setting, assignments=complete_records)
    expected = compute_answer(setting)
    comparisons = (questions.generate_claim, questions.generate_independence)
    is_comparison = generate_question in comparisons or "argmax" in question
    is_ambiguous = setting.is_ambiguous or (is_comparison and kind == "parameters")
    alternative = setting.alternative
    if alternative and not is_comparison and compute_answer(alternative) == expected:
        is_ambiguous = False
    question_kind = generate_question.__name__.removeprefix("generate_")
    return Trial(kind, question_kind, setting, question, expected, is_ambiguous, detail)
