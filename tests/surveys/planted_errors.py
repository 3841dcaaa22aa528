"""Measure how often `check` locates one injected error, and how often it rejects valid working.

Run as `python -m tests.surveys.planted_errors [COUNT [SEED]]`.
"""

import random
import re
import sys
from collections import Counter

import symprob
from symprob.checking import Checker
from tests import oracle
from tests.checking import generator

WORKINGS_PER_PROBLEM = 8
LEADING_DIGIT = re.compile(r"(?<![\d-])0\.0*([1-9])(?!\d*em)")


def check_generated_workings(count, rng):
    error_verdicts, valid_verdicts, located_count = Counter(), Counter(), 0
    for index in range(count):
        if index % WORKINGS_PER_PROBLEM == 0:
            exercise = generator.generate_exercise(rng)
            model = symprob.parse(exercise.text)
            checker = Checker(model.knowledge, model.questions())
        for error in (generator.ERRORS[index % len(generator.ERRORS)], None):
            working = generator.generate_working(rng, exercise, error)
            (verdict,) = checker.check(working.text).questions
            (error_verdicts if error else valid_verdicts)[verdict.verdict] += 1
            is_same_line = verdict.first_error == working.error_line
            is_expected = is_same_line and verdict.is_correct != bool(error)
            located_count += bool(error) and is_expected
            if not is_expected:
                heading = f"--- {error} on line {working.error_line}:"
                print(heading, verdict.verdict, verdict.first_error)
                print(exercise.text + working.text)
    print(f"{count:,} workings with one error: {dict(error_verdicts.most_common())}")
    rate = located_count / count
    print(f"called correct: {error_verdicts['correct']}; line found: {located_count} ({rate:.1%})")
    print(f"{count:,} valid workings: {dict(valid_verdicts.most_common())}")
    return error_verdicts["correct"] == 0 and located_count >= 0.99 * count


def check_mutated_derivations(count, rng):
    """Check the text or LaTeX solutions of random networks, each with one digit changed."""
    verdicts, located_count = Counter(), 0
    while verdicts.total() < count:
        network = oracle.generate_random_network(rng, zero_rate=0)
        first, *others = rng.sample(list(network.states), rng.randint(2, 3))
        event, _ = network.generate_outcome(rng, first)
        given, _ = network.generate_conjunction(rng, others)
        question = f"P({event} | {given})"
        model = symprob.parse(network.text)
        checker = Checker(model.knowledge, model.questions(question))
        text = model.derive(question).render(rng.choice(["text", "latex"]), width=400)
        digits = list(LEADING_DIGIT.finditer(text))
        for digit in rng.sample(digits, min(len(digits), WORKINGS_PER_PROBLEM // 2)):
            replacement = rng.choice([d for d in "123456789" if d != digit[1]])
            mutated = text[: digit.start(1)] + replacement + text[digit.end(1) :]
            (verdict,) = checker.check(mutated).questions
            verdicts[verdict.verdict] += 1
            if verdict.first_error == (line := text.count("\n", 0, digit.start()) + 1):
                located_count += 1
            else:
                print(f"--- line {line}:", verdict.verdict, verdict.first_error, f"\n{mutated}")
    print(f"{verdicts.total():,} of our derivations with one error: {dict(verdicts.most_common())}")
    rate = located_count / verdicts.total()
    print(f"called correct: {verdicts['correct']}; line found: {rate:.1%}")
    return verdicts["correct"] == 0 and located_count >= 0.99 * verdicts.total()


def main(count=1200, seed=0):
    rng = random.Random(seed)
    return all([check_generated_workings(count, rng), check_mutated_derivations(count // 2, rng)])


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
