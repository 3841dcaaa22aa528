"""Workings of random textbook problems, computed without symprob, with or without one error."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

ERRORS = ("symbol", "operator", "misread", "arithmetic")
QUANTITY = re.compile(r"\[([^\]]+)\]")
OPERATOR = re.compile(r"[-+*/]")
DECIMAL = re.compile(r"0\.\d+")


@dataclass
class Exercise:
    facts: str
    givens: dict  # the argument of P( ) -> its value
    steps: list  # (quantity, a formula in [quantities]); the last is the question

    @property
    def text(self):
        return f"{self.facts}\nfind P({self.steps[-1][0]})\n"


@dataclass
class Working:
    text: str
    error_line: int | None = None


def generate_exercise(rng):
    generators = [
        generate_two_causes,
        generate_three_causes,
        generate_union,
        generate_chain,
        generate_two_tests,
    ]
    return rng.choice(generators)(rng)


def generate_two_causes(rng):
    prior, sensitivity, false_positive_rate = (generate_probability(rng) for _ in range(3))
    givens = {"D": prior, "T|D": sensitivity, "T|~D": false_positive_rate}
    steps = [("T", "[T|D]*[D] + [T|~D]*[~D]"), ("D|T", "[T|D]*[D] / [T]")]
    return Exercise(format_givens(givens), givens | {"~D": 1 - prior}, steps)


def generate_three_causes(rng):
    low, high = sorted(rng.sample(range(5, 100, 5), 2))
    percentages = zip("123", (low, high - low, 100 - high), strict=True)
    givens = {f"B{i}": Fraction(percentage, 100) for i, percentage in percentages}
    givens |= {f"A|B{i}": generate_probability(rng) for i in "123"}
    steps = [("A", " + ".join(f"[A|B{i}]*[B{i}]" for i in "123")), ("B2|A", "[A|B2]*[B2] / [A]")]
    return Exercise("partition B1, B2, B3\n" + format_givens(givens), givens, steps)


def generate_union(rng):
    both, only_a, only_b = (Fraction(rng.randint(5, 30), 100) for _ in range(3))
    givens = {"A": both + only_a, "B": both + only_b, "A∪B": both + only_a + only_b}
    steps = [("A,B", "[A] + [B] - [A∪B]"), ("A,~B", "[A] - [A,B]"), ("A|~B", "[A,~B] / [~B]")]
    return Exercise(format_givens(givens), givens | {"~B": 1 - givens["B"]}, steps)


def generate_chain(rng):
    givens = {name: generate_probability(rng) for name in ("A", "B|A", "B|~A", "C|B", "C|~B")}
    steps = [("B", "[B|A]*[A] + [B|~A]*[~A]"), ("~B", "1 - [B]"), ("C", "[C|B]*[B] + [C|~B]*[~B]")]
    facts = "A -> B -> C\n" + format_givens(givens)
    return Exercise(facts, givens | {"~A": 1 - givens["A"]}, steps)


def generate_two_tests(rng):
    givens = {name: generate_probability(rng) for name in ("D", "S|D", "S|~D", "T|D", "T|~D")}
    steps = [
        ("D,S,T", "[D]*[S|D]*[T|D]"),
        ("~D,S,T", "[~D]*[S|~D]*[T|~D]"),
        ("D|S,T", "[D,S,T] / ([D,S,T] + [~D,S,T])"),
    ]
    facts = "D -> S, T\n" + format_givens(givens)
    return Exercise(facts, givens | {"~D": 1 - givens["D"]}, steps)


def generate_probability(rng):
    return Fraction(rng.randint(5, 95), 100)


def format_givens(givens):
    return "; ".join(f"P({name}) = {float(value)}" for name, value in givens.items())


def format_rounded(value, digits):
    """Format `value` to `digits` significant digits, without trailing zeros if it is exact."""
    text = format(Decimal(f"{float(value):#.{digits}g}"), "f")
    return text.rstrip("0").rstrip(".") if Fraction(text) == value and "." in text else text


def evaluate_arithmetic(expression):
    return eval(re.sub(r"\d[\d.]*", r"Fraction('\g<0>')", expression))


def generate_working(rng, exercise, error=None):
    """Return a working of `exercise` with randomly omitted sides and rounded results.

    `error`, one of `ERRORS`, changes the value of one side. Later steps use the changed value
    with probability 0.8, and otherwise the correct one.
    """
    while True:
        try:
            if candidate := _try_generate_working(rng, exercise, error):
                return candidate
        except ZeroDivisionError:
            continue


def _try_generate_working(rng, exercise, error):
    """Return a working, or None if the injected `error` does not change a result detectably."""
    values = {name: format_rounded(value, 6) for name, value in exercise.givens.items()}
    digits, error_step = rng.choice([3, 4, 6]), rng.randrange(len(exercise.steps))
    lines, error_line = [], None
    for step_index, (name, formula) in enumerate(exercise.steps):
        step_error = error if step_index == error_step else None
        if "(" not in formula and "-" not in formula:
            formula = " + ".join(rng.sample(terms := formula.split(" + "), len(terms)))
        expected = evaluate_arithmetic(QUANTITY.sub(lambda m: values[m[1]], formula))
        if step_error == "symbol":
            formula = _replace_match(rng, QUANTITY, formula, lambda _: f"[{rng.choice([*values])}]")
        elif step_error == "operator":
            formula = _replace_match(rng, OPERATOR, formula, lambda _: rng.choice("+-*/"))
        numbers = QUANTITY.sub(lambda m: values[m[1]], formula)
        if step_error == "misread":
            numbers = _replace_match(rng, DECIMAL, numbers, lambda n: _mutate_digits(rng, n))
        result = format_rounded(evaluate_arithmetic(numbers), digits)
        result = _mutate_digits(rng, result) if step_error == "arithmetic" else result
        if step_error and not _is_detectably_wrong(result, expected):
            return None
        # Each side is keyed by the kind of error that it can contain.
        symbols = QUANTITY.sub(r"P(\1)", formula)
        sides = {"symbol": symbols, "misread": numbers, "arithmetic": result}
        error_side = "symbol" if step_error == "operator" else step_error
        required_sides = ("arithmetic", error_side)
        included_sides = [kind for kind in sides if kind in required_sides or rng.random() < 0.75]
        lines += ["Next, by the usual rule:"] * (rng.random() < 0.2)
        lines.append(f"P({name})")
        for kind in included_sides:
            lines += ["     "] * (kind != included_sides[0] and rng.random() < 0.6)
            lines[-1] += f" = {sides[kind]}"
            error_line = len(lines) if kind == error_side else error_line
        values[name] = result if rng.random() < 0.8 else format_rounded(expected, digits)
    return Working("\n".join(lines) + "\n", error_line)


def _replace_match(rng, pattern, text, transform):
    """Return `text` with `transform` applied to one random match of `pattern`."""
    match = rng.choice(list(pattern.finditer(text)))
    return text[: match.start()] + transform(match[0]) + text[match.end() :]


def _mutate_digits(rng, number):
    """Return `number` with one digit replaced, two digits transposed, or a zero inserted."""
    index = rng.choice([index for index, digit in enumerate(number) if digit.isdigit()])
    pair = number[index : index + 2]
    return rng.choice(
        [
            number[:index] + rng.choice("0123456789") + number[index + 1 :],
            number[:index] + (pair[::-1] if pair.isdigit() else pair) + number[index + 2 :],
            number.replace(".", ".0"),
        ]
    )


def _is_detectably_wrong(result, expected):
    """Return whether `result` is positive and over one last-digit unit from `expected`."""
    unit = Fraction(1, 10 ** len(result.partition(".")[2]))
    return Fraction(result) > 0 and abs(Fraction(result) - expected) > unit
