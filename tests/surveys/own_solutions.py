"""Verify that `check` accepts every solution that `solve` prints for the examples and test cases.

Run as `python -m tests.surveys.own_solutions [SEED]`. The seed selects the styles and the methods.
"""

import random
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import symprob
from symprob.checking import Checker
from symprob.core.notation import Style
from symprob.core.notation.style import NOTATIONS
from symprob.core.problems import Proposition
from symprob.core.terms import Prob
from symprob.output import render_solutions
from symprob.topics import SOLVER
from tests.test_cases import CASES

METHODS = ["bayes", "definition", "total_probability", "chain_rule", "enumeration", "elimination"]


def iter_models(directory):
    for path in sorted(Path(__file__).parents[2].glob("examples/*.prob")):
        yield path.name, symprob.load(path)
    for name, case in CASES.items():
        problem, *parts = case.split("\n--- ")
        for header, _, text in (part.partition("\n") for part in parts):
            if "#=" not in header:
                (directory / header).write_text(text, "utf-8")
        if "#!" not in problem:
            yield name, symprob.parse(problem, folder=directory)


def iter_question_sets(model, rng):
    """Yield (questions, detail): at each detail level, with duplicates, and each by a method."""
    questions = model.problem.questions
    if any(isinstance(question.query, Proposition) for question in questions):
        yield questions, "brief"  # its answer alone is no proof
        return
    yield from ((questions, detail) for detail in ("answer", "brief", "full"))
    yield (*questions, *rng.sample(questions, min(2, len(questions)))), "answer"
    for question in (q for q in questions if isinstance(q.query, Prob)):
        with suppress(symprob.Error):  # the method may not apply to the question
            by_method = model.questions(f"{question.text} by {rng.choice(METHODS)}")
            SOLVER.solve_questions(model.knowledge, by_method, "answer")
            yield by_method, rng.choice(["brief", "full"])


def main(seed=0):
    rng, verdicts = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as directory:
        for name, model in iter_models(Path(directory)):
            for questions, detail in iter_question_sets(model, rng):
                format, language = rng.choice(["text", "latex"]), rng.choice(["en", "zh"])
                style = Style(rng.choice([*NOTATIONS]), lang=language, width=rng.choice([None, 80]))
                solutions = SOLVER.solve_questions(model.knowledge, questions, detail)
                text = render_solutions(solutions, model.problem, format, style, detail)
                try:
                    checker = Checker(model.knowledge, questions)
                except symprob.InputError as error:
                    verdicts["rejected"] += 1
                    print(name, error.message)
                    continue
                for result in checker.check(text).questions:
                    verdicts[result.verdict] += 1
                    if not result.is_correct:
                        print(name, result.question.text, detail, format, style, result.verdict)
    print(f"{verdicts.total():,} of our own solutions: {dict(verdicts.most_common())}")
    return set(verdicts) == {"correct"}


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
