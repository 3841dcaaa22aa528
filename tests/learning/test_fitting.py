"""Probabilities and tables estimated from `data` blocks."""

import itertools
import math
import random
from fractions import Fraction

import pytest
import sympy

import symprob
from symprob.core.diagnostics import InputError
from tests.learning.helpers import parse_rows
from tests.topics.helpers import list_rules


def test_derive_matches_mitchell_tennis_example():
    tennis = symprob.load("examples/tennis.prob")
    day = "Outlook = sunny, Temp = cool, Humidity = high, Wind = strong"
    derivation = tennis.derive(f"P(Play = no | {day})")
    assert round(float(derivation.answer), 3) == 0.795
    assert list_rules(derivation)[:2] == ["counts", "estimate"]
    assert "bayes" in list_rules(derivation)
    assert "9/14 × 2/9 × 3/9 × 3/9 × 3/9" in str(derivation)
    assert tennis.derive(f"argmax P(Play | {day})").answer == [{"Play": "no"}]


def test_derive_matches_wikipedia_gaussian_naive_bayes_example():
    people = parse_rows(
        "Sex;Height;Weight;Foot / m;6;180;12 / m;5,92;190;11 / m;5,58;170;12 / m;5,92;165;10"
        " / f;5;100;6 / f;5,5;150;8 / f;5,42;130;7 / f;5,75;150;9",
        "naive_bayes Sex\ngaussian Height, Weight, Foot",
    )
    for sex, expected in (("m", 6.1984e-9), ("f", 5.3778e-4)):
        derivation = people.derive(f"P(Sex = {sex}, Height = 6, Weight = 130, Foot = 8)")
        assert float(derivation.answer) == pytest.approx(expected, rel=1e-3)
        assert derivation.answer.has(sympy.exp) and "is a density" in str(derivation)


def test_derive_explains_zero_score():
    learned = parse_rows("A,B,Y / x,p,1 / y,q,0", "naive_bayes Y")
    assert "smoothing 1" in str(learned.derive("P(Y = 1 | A = x)"))
    assert learned.derive("P(Y = 1 | A = x, B = q)").status == "undefined"


def test_derive_reports_zero_variance_feature():
    learned = parse_rows("H,Y / 1,u / 1,u / 4,v / 7,v", "naive_bayes Y\ngaussian H")
    assert "do not vary" in str(learned.derive("P(Y = u | H = 1)"))


def test_parse_excludes_missing_value_only_from_its_counts():
    rows = "A,B,Y / x,p,1 / x,,1 / y,q,1 / y,q,0 / x,p,0"
    learned = parse_rows(rows, "naive_bayes Y")
    values = [learned.value(f"P({e})") for e in ("Y = 1", "A = x | Y = 1", "B = p | Y = 1")]
    assert values == [Fraction(3, 5), Fraction(2, 3), Fraction(1, 2)]
    assert "1 record has no value for B" in str(learned.derive("P(Y = 1 | B = p)"))
    frequencies = [parse_rows(rows).derive(f"P({e})").answer for e in ("A = x", "A = x, B = p")]
    assert frequencies == [Fraction(3, 5), Fraction(2, 4)]


def test_derive_ignores_missing_values_in_unrelated_column():
    records = parse_rows("A,B,C / 0,0,u / 0,1, / 1,0, / 1,1,v")
    assert records.derive("independent(A, B)").answer is True
    assert records.derive("Cov(A, B)").answer == records.value("Cov(A, B)") == 0


@pytest.mark.parametrize(
    "rows",
    [
        r"Rain \ Late,yes,no / yes,6,14 / no,8,72",
        r"Rain\Late,yes,no,Total / yes,6,14,20 / no,8,72,80 / Total,14,86,100",
        "Rain,Late,Count / yes,yes,6 / yes,no,14 / no,yes,8 / no,no,72 / Total,,100",
        "Rain;Late;count / yes;yes;0,06 / YES; no ;0,14 / no;Yes.;0,08 / no;no;0,72",
        "Rain,Late,count / yes,yes,6% / yes,no,14% / no,yes,8% / no,no,72%",
    ],
)
def test_parse_reads_counts_in_every_layout(rows):
    derivation = parse_rows(rows).derive("P(Rain = yes, Late = yes)")
    assert derivation.answer == Fraction(6, 100)
    assert len(derivation.solution.steps[0].theorem.table.rows) == 3


@pytest.mark.parametrize(
    ("rows", "statements", "expected_message", "line"),
    [
        (r"R\L,a,b,Total / x,6,14,21", "", "add up to 20", 3),
        ("A,count / x,1 / y,-2", "", "negative", 4),
        ("A,count / x,1 / y,", "", "count is missing", 4),
        ('A,count / x,"1,200" / y,950', "", "two readings", 3),
        ("A;count / x;1.200 / y;950", "", "two readings", 3),
        ("H,Y / 1,u / tall,u", "naive_bayes Y\ngaussian H", "not a number", 4),
        ("A / x / z", "var A in {x, y}", "not a state", 4),
        ("A,A / x,y", "", "two columns", 2),
        ("Play,B / x,y", "naive_bayes Paly", "no column named Paly", 5),
        ("A,B / x,y", "learn", "no network", 5),
        ("A,B / 1,y", "gaussian A", "not a feature", 5),
    ],
)
def test_parse_rejects_invalid_records_with_line_number(rows, statements, expected_message, line):
    with pytest.raises(InputError, match=expected_message) as raised:
        parse_rows(rows, statements)
    assert raised.value.place.line == line


def test_parse_keeps_case_of_declared_states_and_counts_them_in_smoothing():
    learned = parse_rows(
        "G,Y / AA,u / Aa,u / AA,v", "var G in {AA, Aa, aa}\nnaive_bayes Y smoothing 1"
    )
    assert learned.value("P(G = aa | Y = u)") == Fraction(0 + 1, 2 + 3)


def test_value_rejects_query_that_needs_table_row_without_records():
    learned = parse_rows("A,B,C / 0,0,0 / 1,1,1 / 1,0,0", "A, B -> C\nlearn")
    assert learned.value("P(C = 1 | A = 1)") == Fraction(1, 3)
    with pytest.raises(InputError, match="A = 0, B = 1"):
        learned.value("P(C = 1)")


@pytest.mark.parametrize("seed", range(8))
def test_derive_matches_counting_on_learned_network(seed):
    rng = random.Random(seed)
    rows = [dict(zip("ABCD", [s] * 4, strict=True)) for s in "uv"]
    rows += [{n: rng.choice(["u", "v", "u", "v", ""]) for n in "ABCD"} for _ in range(25)]
    parents, k = {"A": "", "B": "A", "C": "A", "D": "BC"}, Fraction(rng.randint(1, 4), 2)

    def estimate_entry(name, assignment):
        matching = [
            r for r in rows if r[name] and all(r[p] == assignment[p] for p in parents[name])
        ]
        return (sum(r[name] == assignment[name] for r in matching) + k) / (len(matching) + 2 * k)

    assignments = [dict(zip("ABCD", s, strict=True)) for s in itertools.product("uv", repeat=4)]
    x, y = rng.sample("ABCD", 2)
    given = [(w, math.prod(estimate_entry(n, w) for n in w)) for w in assignments if w[y] == "v"]
    expected = sum(p for w, p in given if w[x] == "u") / sum(p for _, p in given)
    learned = symprob.parse(f"A -> B, C -> D\nlearn smoothing {float(k)}", data=rows)
    derivation = learned.derive(f"P({x} = u | {y} = v)")
    assert derivation.answer == expected and list_rules(derivation)[0] == "counts"


@pytest.mark.parametrize(
    "rows",
    ["Play / yes / Y / no", "Sky, Play / a, yes  # twice / # a remark / C#, yes / b, no"],
)
def test_parse_adds_no_states_for_initials_and_comments(rows):
    assert parse_rows(rows).value("P(Play = yes)") == Fraction(2, 3)


@pytest.mark.parametrize(
    ("rows", "expected_message"),
    [
        ("Sky, Play, Freq / sun, no, 10 / rain, yes, 5 / sun, yes, 30", "Name the column count"),
        ("P(X=x), X / 0.2, 1 / 0.8, 2", "Name the column count"),
        ("Sex, Smoker, Other / male, 30, 70 / female, 10, 40", "two-way table"),
        ("Sex, Ill, count / m, yes, 3 / m, no, 7 / m, Total, 10 / f, no, 1", "among the counts"),
        ("X, P / 1, 0.2 / 2, 0.8", "Name the column count"),
        ("Sky, Play / sun, no / Sky, Play / rain, yes", "repeats the header"),
    ],
)
def test_parse_rejects_rows_that_may_not_be_records(rows, expected_message):
    with pytest.raises(InputError, match=expected_message):
        parse_rows(rows, "find P(male)")


def test_parse_detects_margin_by_name_and_sums():
    margins = r"Sex \ Ill, yes, no, All / m, 30, 70, 100 / f, 10, 40, 50 / All, 40, 110, 150"
    states = r"Sex \ Done, None, Some, All / m, 1, 2, 3 / f, 1, 1, 1"
    assert parse_rows(margins).value("P(m)") == parse_rows(states).value("P(m)") == Fraction(2, 3)


def test_parse_reads_count_like_column_among_records_as_variable():
    assert parse_rows("Sky, n / sun, 1 / sun, 2 / rain, 1").value("P(n = 1)") == Fraction(2, 3)


def test_parse_does_not_read_declared_or_queried_name_as_total_or_weight():
    grid = r"Sex \ Did, none, some, all / m, 2, 3, 5 / f, 1, 4, 5"
    assert parse_rows(grid, "var Did in {none, some, all}").value("P(none)") == Fraction(3, 20)
    losses = parse_rows("Loss, count / total, 3 / none, 7", "var Loss in {none, total}")
    assert losses.value("P(total)") == Fraction(3, 10)
    assert parse_rows("X, F / 1, 0 / 2, 4", "find E[F]").value() == 2
    assert parse_rows("Pupil, X, Y / a, 1, 2 / b, 3, 4").value("E[X]") == 2


def test_derive_handles_extreme_gaussian_likelihood_ratio():
    learned = parse_rows("W, C / 90, a / 85, a / 20, b / 25, b", "naive_bayes C; gaussian W")
    assert learned.derive("P(b | W = 80)").answer.equals(1 / (1 + sympy.exp(130)))
