"""Each notation for an event or a number, compared with an equivalent Python expression."""

import itertools
import random
from fractions import Fraction

import pytest
from msgspec.structs import replace

from symprob.core.diagnostics import Error
from symprob.core.terms import CERTAIN_EVENT, Is, Prob, VariableRef, evaluate_event, evaluate_expr
from symprob.syntax import read_problem, read_questions

EVENTS = read_problem("event A, B, C")
INDEXED_EVENTS = read_problem("event A1, A2")
DICE = read_problem("var X, Y in 1..3; event A")


def parse_query(text, problem):
    (question,) = read_questions(text, problem)
    return question.query


def matches_predicate(event, problem, predicate):
    variables = list(problem.variables.values())
    for states in itertools.product(*(variable.states for variable in variables)):
        values = [int(state) if state.isdecimal() else state == "true" for state in states]
        assignment = dict(zip(variables, states, strict=True))
        if evaluate_event(event, assignment) != bool(predicate(*values)):
            return False
    return True


def expand_notations(table):
    """Return a `(text, predicate)` pair for each notation in `table`; two spaces separate them."""
    return [(text, predicate) for texts, predicate in table for text in texts.split("  ")]


@pytest.mark.parametrize(
    ("text", "predicate"),
    expand_notations([
        (r"AB  A B  A,B  A and B  A AND B  A&B  A∩B  A∧B  A\cap B  a,b  +a,+b  A\,B",
         lambda a, b, c: a and b),
        (r"A or B  A U B  A+B  A∪B  A∨B  A\cup B  A\vee B  A\text{ or }B", lambda a, b, c: a or b),
        (r"~A  ¬A  !A  not A  A'  A’  A^c  A^{c}  A^C  Aᶜ  Ā  \neg A  \bar{A}  \bar A  -a  A-  "
         r"A=F  A=no  A=0  A=否  A!=true  ～Ａ", lambda a, b, c: not a),
        (r"A-B  A−B  A \ B  A\B  (A) \ (B)  A\setminus B  AB'  A\bar{B}  AB̄  AB^c  A & !B",
         lambda a, b, c: a and not b),
        (r"\bar AB  A^cB  A'B  ĀB  ~A B  (~A)B", lambda a, b, c: not a and b),
        (r"\overline{AB}  (AB)'  ~(A B)  Ā∪B̄", lambda a, b, c: not (a and b)),
        (r"A∩B+C  A n B u C  AB∪C  A and B or C  C+AB", lambda a, b, c: (a and b) or c),
        (r"A or B, C  (A+B)C  C\left(A\cup B\right)", lambda a, b, c: (a or b) and c),
        (r"A(B∪C)'  A-B-C  A-(B+C)  AB̄C̄", lambda a, b, c: a and not (b or c)),
        (r"A+B+C=1  1=A+B+C", lambda a, b, c: a + b + c == 1),
        (r"A∪∅  A∩Ω  A''  𝐴", lambda a, b, c: a),
    ]),
)  # fmt: skip
def test_read_questions_parses_event_notation_to_match_predicate(text, predicate):
    prob = parse_query(f"P({text})", EVENTS)
    assert prob.given == CERTAIN_EVENT
    assert matches_predicate(prob.event, EVENTS, predicate)


@pytest.mark.parametrize(
    "text",
    [r"A1'A2", r"Ā1A2", r"Ā₁A₂", r"\bar{A}_1A_2", r"\bar{A}_{1}A_{2}", r"A_1^cA_2", r"A[1]'A[2]"],
)
def test_read_questions_parses_indexed_event_notation_to_match_predicate(text):
    assert matches_predicate(
        parse_query(f"P({text})", INDEXED_EVENTS).event, INDEXED_EVENTS, lambda a, b: b and not a
    )


@pytest.mark.parametrize(
    ("text", "predicate"),
    expand_notations([
        (r"X=2  X==2  X=2.0  X=1+1  2=X  1<X<3  X in {2}  x=2", lambda x, y, a: x == 2),
        (r"X!=2  X≠2  X\ne 2  not X=2  X in {1,3}  X not in {2}  X=1 or X=3",
         lambda x, y, a: x != 2),
        (r"X<=2  X≤2  X\le 2  X in 0..2  X in {0, 1, ..., 2}  2\geq X", lambda x, y, a: x <= 2),
        (r"X=2Y  X/Y=2  X-2Y=0", lambda x, y, a: x == 2 * y),
        (r"|X-Y|=1  abs(X-Y)=1  max(X,Y)-min(X,Y)=1", lambda x, y, a: abs(x - y) == 1),
        (r"X=Y=1  XY=1  (X=1)(Y=1)  \{X=1\}\cap\{Y=1\}", lambda x, y, a: x == y == 1),
        (r"X=7  X in {8,9}  X<-Y", lambda x, y, a: False),
        (r"X+A>3", lambda x, y, a: x + a > 3),
    ]),
)  # fmt: skip
def test_read_questions_parses_comparison_notation_to_match_predicate(text, predicate):
    assert matches_predicate(parse_query(f"P({text})", DICE).event, DICE, predicate)


@pytest.mark.parametrize(
    "text",
    [
        r"P(A|B∪C)",
        r"P(A/B∪C)",
        r"p(A∣B+C)",
        r"Pr[A given B or C]",
        r"P{A\mid B\cup C}",
        r"P（A｜B∪C）",
        r"\mathbb{P}\left(A \middle| B \cup C\right)",
        r"\Pr\bigl(A\,|\,B∪C\bigr)",
        r"find P(A|B∪C).",
    ],
)
def test_read_questions_splits_conditional_into_event_and_condition(text):
    prob = parse_query(text, EVENTS)
    assert matches_predicate(prob.event, EVENTS, lambda a, b, c: a)
    assert matches_predicate(prob.given, EVENTS, lambda a, b, c: b or c)


def test_read_questions_parses_slash_next_to_comparison_as_conditioning_bar():
    assert parse_query("P(X=1/Y=2)", DICE) == parse_query("P(X=1 | Y=2)", DICE)
    assert parse_query("P(A/X=2)", DICE) == parse_query("P(A | X=2)", DICE)


@pytest.mark.parametrize(
    "text",
    [
        r"0.25",
        r".25",
        r"25%",
        r"25 %",
        r"25\%",
        r"250‰",
        r"1/4",
        r"¼",
        r"2.5e-1",
        r"2.5 × 10^-1",
        r"2.5\times10^{-1}",
        r"25·10⁻²",
        r"\frac{1}{4}",
        r"\dfrac{1}{4}",
        r"0,25",
        r"0{,}25",
        r"０．２５",
        r"0.5²",
        r"2^-2",
        r"2**-2",
        r"1/2^2",
        r"2^-2^1",
        r"-2^2+4.25",
        r"3!/4!",
        r"C(4,1)/16",
        r"\binom{4}{3}/16",
        r"1/2/2",
        r"1÷4",
        r"1/2*1/2",
        r"0.5(0.5)",
        r"1−0.75",
        r"sqrt(1/16)",
        r"\frac14",
        r"0.5 x 0.5",
        r"0.5x0.5",
        r"2.5 x 10^-1",
        r"25 percent",
        r"\mathbf{0.25}",
        r"C_4^3/C_{16}^1",
        r"√4/8",
        r"min(1, 0.25)",
        r"|0.5-0.75|",
        r"1 if 2<1 else 0.25",
        r"log2(2)/4",
        r"Σ_{i=1}^{2} i/12",
    ],
)
def test_read_problem_parses_each_notation_of_one_quarter(text):
    (fact,) = read_problem(f"P(A) = {text}").facts
    assert evaluate_expr(fact.claim.terms[1]) == Fraction(1, 4)


@pytest.mark.parametrize(
    ("text", "style", "decimal_places"),
    [("0.080", "decimal", 3), ("8.0%", "percent", 3), ("8.3 × 10^-4", "decimal", 5)],
)
def test_read_questions_keeps_number_style_and_decimal_places(text, style, decimal_places):
    number = parse_query(text, EVENTS)
    assert (number.style, number.decimal_places) == (style, decimal_places)


def test_read_questions_matches_python_operator_precedence():
    rng = random.Random(2)

    def generate_formula(depth):
        if depth == 0:
            return rng.choice(["{0}(2)", "{0}(3)", "{0}(7)", "-{0}(5)", "{0}(2)**-{0}(2)"])
        left, right = generate_formula(depth - 1), generate_formula(rng.randrange(depth))
        return rng.choice(["{}", "({})"]).format(left + rng.choice("+-*/") + right)

    for _ in range(300):
        text = generate_formula(rng.randrange(1, 5))
        try:
            expected = eval(text.format("Fraction"))
        except ZeroDivisionError:
            continue
        assert evaluate_expr(parse_query(text.format(""), EVENTS)) == expected, text


def test_read_questions_resolves_names_by_precedence():
    problem = read_problem("var Box in {a, r}; var Rain in {no, yes}; event A, Wet, B, AB")
    box, rain, a, wet, _, ab = problem.variables.values()
    for text, event in {
        "A": Is(a), "a": Is(box, "a"), "rain": Is(rain, "yes"), "~rain": Is(rain, "no"),
        "Rain": VariableRef(rain), "WET": Is(wet), "AB": Is(ab), "box": VariableRef(box),
        "Box = R": Is(box, "r"),
    }.items():  # fmt: skip
        assert parse_query(f"P({text})", problem) == Prob(event), text


def test_read_questions_parses_quoted_names_and_states_like_unquoted():
    problem = read_problem('var "light-on" in {"<5", "12+", "Asy/Patch", "State 1"}; event "N_1"')
    light, n = problem.variables.values()
    for state in light.states:
        for text in (f"P(light-on = {state} | N_1)", f'P("light-on" = "{state}" | N1)'):
            assert parse_query(text, problem) == Prob(Is(light, state), Is(n))


def test_read_questions_returns_same_result_from_fast_path_and_grammar():
    problem = read_problem('var X, Y_1, "a b" in {a, X, 1, "x,y", "<=5", in, 07}; event A, not, N')
    names = ["X", "Y1", "Y_1", '"a b"', "A", "not", "N", '"X"', "x", "Q"]
    states = ["", "", "=a", " = X", '="X"', "=1", '="x,y"', '="<=5"', "=in", "=07", "=N", "=true"]
    rng = random.Random(3)

    def parse_or_get_error(text):
        try:
            return [replace(q, location=None) for q in read_questions(text, problem)]
        except Error as error:
            return error.message

    for _ in range(600):
        items = [rng.choice(names) + rng.choice(states) for _ in range(rng.randint(1, 3))]
        text = f"P({rng.choice([', ', ' | ']).join(items)})"
        assert parse_or_get_error(text) == parse_or_get_error("find " + text), text
