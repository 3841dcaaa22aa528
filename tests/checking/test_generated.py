import random
import re
from contextlib import suppress
from pathlib import Path

import pytest

import symprob
from symprob.checking import Checker
from symprob.core.diagnostics import Error
from symprob.core.notation import Style
from symprob.output import render_solutions
from tests import oracle
from tests.checking import generator

METHODS = ["", " by bayes", " by definition", " by enumeration", " by elimination"]
STYLES = [
    {"format": "text"},
    {"format": "latex"},
    {"format": "markdown", "notation": "logic", "letter": "Pr"},
    {"format": "text", "notation": "bar", "lang": "zh", "width": 60},
    {"format": "latex", "notation": "sets", "lang": "zh", "numbers": "fractions"},
]


@pytest.mark.parametrize("seed", range(12))
def test_check_accepts_valid_working_and_locates_injected_error(seed):
    rng = random.Random(seed)
    exercise = generator.generate_exercise(rng)
    model = symprob.parse(exercise.text)
    checker = Checker(model.knowledge, model.questions())
    for error in (None, None, None, *generator.ERRORS):
        working = generator.generate_working(rng, exercise, error)
        (verdict,) = checker.check(working.text).questions
        assert (verdict.is_correct, verdict.first_error) == (not error, working.error_line), working


def render_derivations(model, derivations, style, **options):
    """Render `derivations` in `style`, one of `STYLES`."""
    solutions = [derivation.solution for derivation in derivations]
    notation = Style(**{option: value for option, value in style.items() if option != "format"})
    return render_solutions(solutions, model.problem, style["format"], notation, **options)


def generate_question(rng):
    network = oracle.generate_random_network(rng)
    first, *others = rng.sample(list(network.states), rng.randint(2, 3))
    event = (
        network.generate_event(rng)[0]
        if rng.random() < 0.3
        else network.generate_outcome(rng, first)[0]
    )
    question = f"P({event} | {network.generate_conjunction(rng, others)[0]}){rng.choice(METHODS)}"
    return symprob.parse(network.text), question


@pytest.mark.parametrize("seed", range(25))
def test_check_accepts_rendered_derivation(seed):
    rng = random.Random(seed)
    model, question = generate_question(rng)
    derivation = model.derive(question, rng.choice(["brief", "full"]))
    text = derivation.render(**STYLES[seed % len(STYLES)])
    assert model.check(question, text).verdict == "correct", text


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("name", ["burglary", "coin-prior", "dice", "tennis"])
def test_check_accepts_solutions_of_examples(name, style):
    model = symprob.load(Path(__file__).parents[2] / "examples" / f"{name}.prob")
    text = render_derivations(model, model.solve(), style)
    assert {question.verdict for question in model.check(None, text).questions} == {"correct"}, text


SIMILAR_QUESTIONS = """
A -> B -> C
P(A) = 1/4; P(B | A) = 0.9; P(B | ~A) = 0.5; P(C | B) = 0.8; P(C | ~B) = 0.1
find argmax P(A, B | C), dsep(A, C), P(A | C), dsep(A, C | B), P(A | C) > P(A), P(A | C)
find parameters, independent(A, C), 1 if P(A) < 1/2 else 0, argmax P(A, B | C)
"""


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("detail", ["answer", "brief"])
def test_check_assigns_answers_to_repeated_and_similar_questions(detail, style):
    model = symprob.parse(SIMILAR_QUESTIONS)
    text = render_derivations(model, model.solve(detail=detail), style, detail=detail)
    assert {question.verdict for question in model.check(None, text).questions} == {"correct"}, text


@pytest.mark.parametrize("seed", range(10))
def test_check_accepts_derivation_with_omitted_steps_and_rounding(seed):
    rng = random.Random(seed)
    exercise = generator.generate_exercise(rng)
    model = symprob.parse(exercise.text)
    *lines, last_line = model.derive().render("text", width=300).splitlines()
    lines = [line for line in lines if not line.lstrip().startswith("=") or rng.random() < 0.5]
    text = re.sub(r"0\.\d{4,}", lambda n: f"{float(n[0]):.4g}", "\n".join([*lines, last_line]))
    assert model.check(None, text).verdict == "correct", text


def test_check_raises_only_symprob_errors_for_mutated_working():
    rng = random.Random(0)
    characters = "()[]{}<>|=≈∝≤,;:.^_/*+-\\&$%!'~αΣ\n"
    fragments = [*characters, "P(", " or ", "let ", "0", "\\frac", "x", "f("]
    for _ in range(6):
        exercise = generator.generate_exercise(rng)
        model = symprob.parse(exercise.text)
        for _ in range(25):
            text = generator.generate_working(rng, exercise).text
            for _ in range(rng.randint(1, 4)):
                index = rng.randrange(len(text))
                text = text[:index] + rng.choice(fragments) + text[index + rng.randint(0, 3) :]
            with suppress(Error):
                assert str(model.check(None, text, hints=True))
