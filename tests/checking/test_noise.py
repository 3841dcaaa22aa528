"""Text around an answer may make it `unreadable`, but never reverses its verdict."""

import random

import pytest

import symprob
from symprob.checking import Checker
from tests.checking import generator

PROSE = [
    "I worked on this with my study group.",
    "Sorry, this is 2 days late!",
    "Homework 3, due 2026-10-14",
    "We use the formula from page 57 of the notes.",
    "This is smaller than I expected.",
    "If the events were independent, this would be easier.",
    "It is not obvious, but the rule still holds.",
    "I am about 95% sure of this.",
    "下面用全概率公式计算。",
]
MARKER_STYLES = [("(a) ", "(b) "), ("1. ", "2. "), ("Part a\n", "Part b\n")]


def insert_prose(rng, text):
    """Insert sentences before lines that do not continue a chain, or at the end."""
    lines = text.rstrip("\n").split("\n")
    for sentence in rng.sample(PROSE, rng.randint(1, 3)):
        starts = [i for i, line in enumerate(lines) if not line.lstrip().startswith(("=", "≈"))]
        lines.insert(rng.choice([*starts, len(lines)]), sentence)
    return "\n".join(lines)


def format_question(exercise):
    values = [f"{float(value):.0%}" for value in exercise.givens.values()]
    return (
        f"In a survey the rates are {', '.join(values[:-1])} and {values[-1]}. "
        f"What is P({exercise.steps[-1][0]})?"
    )


def generate_answers(rng, exercise, model):
    """Yield (text, is_correct) for correct and wrong answers, with and without working."""
    yield generator.generate_working(rng, exercise, None).text, True
    yield generator.generate_working(rng, exercise, rng.choice(generator.ERRORS)).text, False
    value = float(model.value(f"P({exercise.steps[-1][0]})"))
    template = rng.choice(["{}", "Answer: {}", "So the probability is {}."])
    yield template.format(f"{value:.4g}"), True
    yield template.format(f"{value * rng.uniform(0.5, 0.9):.4g}"), False


def assert_not_reversed(verdict, is_correct, text):
    forbidden = {"wrong", "close", "flawed", "incomplete"} if is_correct else {"correct"}
    assert verdict not in forbidden, text


@pytest.mark.parametrize("seed", range(30))
def test_check_verdict_is_not_reversed_by_prose_or_copied_question(seed):
    rng = random.Random(seed)
    exercise = generator.generate_exercise(rng)
    model = symprob.parse(exercise.text)
    checker = Checker(model.knowledge, model.questions())
    for answer, is_correct in generate_answers(rng, exercise, model):
        assert checker.check(answer).questions[0].is_correct == is_correct, answer
        with_prose, question = insert_prose(rng, answer), format_question(exercise)
        for text in (with_prose, f"{question}\n{answer}", f"{question}\n{with_prose}"):
            assert_not_reversed(checker.check(text).questions[0].verdict, is_correct, text)


@pytest.mark.parametrize("seed", range(30))
def test_check_verdict_is_not_reversed_by_answer_to_other_part(seed):
    rng = random.Random(seed)
    exercise = generator.generate_exercise(rng)
    other_query, query = f"P({exercise.steps[0][0]})", f"P({exercise.steps[-1][0]})"
    model = symprob.parse(f"{exercise.facts}\n(a) find {query}\n(b) find {other_query}")
    for answer, _ in generate_answers(rng, exercise, model):
        is_correct = symprob.parse(exercise.text).check(None, answer).verdict == "correct"
        # The other part may give its own value, or the value that is correct for part (a).
        other_value = float(model.value(rng.choice([other_query, query])))
        first_marker, second_marker = rng.choice(MARKER_STYLES)
        text = f"{first_marker}{answer.strip()}\n{second_marker}{other_value:.4g}"
        for question in (None, query):
            verdict = model.check(question, text).questions[0].verdict
            assert_not_reversed(verdict, is_correct, text)


@pytest.mark.parametrize("seed", range(30))
def test_check_verdict_is_not_correct_beside_false_value_with_unbound_names(seed):
    rng = random.Random(seed)
    exercise = generator.generate_exercise(rng)
    model = symprob.parse(exercise.text)
    working = generator.generate_working(rng, exercise, None).text
    quantity = rng.choice(["P(kite)", "P(kite | wind)", "P(kite, wind)", "The chance of a kite"])
    assert model.check(None, working).verdict == "correct"
    text = f"{quantity} = {rng.uniform(0.1, 0.9):.7f}\n{working}"
    assert model.check(None, text).verdict == "unreadable", text
