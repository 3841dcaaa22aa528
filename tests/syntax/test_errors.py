import pytest

from symprob.core.diagnostics import InputError, LimitError
from symprob.syntax import load_problem, read_problem


def collect_diagnostics(text):
    with pytest.raises(InputError) as error_info:
        read_problem(text)
    return error_info.value.diagnostics


@pytest.mark.parametrize(
    ("text", "expected_span", "expected_message"),
    [
        ("event A; find 1/2 P(A)", "1/2 P(A)", "(1/2) P(A) or 1/(2 P(A))"),
        ("event A; find P(A)/P(A)P(A)", "P(A)/P(A)P(A)", "two readings"),
        ("P(A) = m; P(B) = p; P(C) = 1/mp", "1/mp", "(1/m) p or 1/(mp)"),
        ("find 1 1/2", "1 1/2", "1 + 1/2 or 1 × 1/2"),
        ("P(A) = 1/1,000", "1,000", "1.000 or 1000"),
        ("P(A) = 0.3 P(B) = 0.2", "P(A) = 0.3 P(B) = 0.2", "two facts"),
        ("event A, B; find P(~AB)", "~AB", "(~A)B or ~(AB)"),
        ("P(A - B ∪ C) = 0", "A - B ∪ C", "(A - B) ∪ C or A - (B ∪ C)"),
        (r"P(A\ B) = 0", r"A\ B", "two readings"),
        ("event H; find P(HH)", "HH", "H1 H2"),
        ("event A, B, C, AB, BC; find P(ABC)", "ABC", "two readings"),
        ("var H, G in {win, lose}; find P(win)", "win", "H = win or G = win"),
        ("var X, Y in {Y, N}; find P(X = Y)", "X = Y", "quotes"),
        ("P(Rain) = 0.2; find P(Rian)", "Rian", "Did you mean Rain?"),
        ("var W in {sun, rain}; find P(W = snu)", "snu", "Did you mean sun?"),
        ("P(W = sunny) = 0.2", "sunny", "var W in"),
        ("P(Heart Disease) = 0.2", "Heart", "quotes"),
        ("P(A) = 0.3 roughly", "roughly", "remark goes after #"),
        ("P(A) = 0.3 (last year)", "last", "remark goes after #"),
        ("P(A) = 0.3; P(B) = twice P(A)", "twice", "param twice"),
        ("P(only A) = 0.2", "only", "A and not B"),
        ("P(A but not B) = 0.2", "but", "A and not B"),
        ("P(Smoker) = 0.2; P(C | non-smoker) = 0.1", "non", "and not"),
        ("P(A) = 0.2; find P(exactly A)", "exactly", "Count the events"),
        ("P(A) = 0.2; P(B | Ac) = 0.1", "Ac", "Write not A"),
        ("P(A) = 0.2; P(B | notA) = 0.1", "notA", "Write not A"),
        ("event A, B; P(AnB) = 0.1", "AnB", "Write A and B"),
        ("(2) P(B) = 0.4", "(2)", "a label or a factor"),
        ("var X in 1..6; find P(X in [2, 4])", "[2, 4]", "2..4"),
        ("var Prize in {100, 2,500}", "{100, 2,500}", "inside numbers"),
        ("counts Sex { m: 4; f: 5; Total: 9 }", "Total", "Leave totals out"),
        ("counts Sex, A { m, yes: 4; M, no: 5 }", "M", "the same as m"),
        ("P(A I B) = 0.2", "I", "named I"),
        ("var X in 1..3; P(x) = x/6", "P(x) = x/6", "Write X"),
        ("var X in 1..3; for x in 1..3: P(X = x) = kx", "kx", "write k x"),
        ("for i in 1..2: P(Ai) = 0.5", "Ai", "A[i]"),
        ("var X in 1..3; find E(X - 2)^2", "E(X - 2)^2", "E[(X - 2)^2]"),
        ("var X, Y in 1..3; find P(X=2 Y=3)", "X=2 Y=3", "two events"),
        ("var X in 1..3; find P(X <= x)", "X <= x", "with itself"),
        ("var X in 1..3; P(X) = kX", "P(X) = kX", "X on its own"),
        (r"P(\text{no rain}) = 0.3", r"\text{no rain}", "and not"),
        ("independent A, B and C", "B and C", "two members"),
        ("If C, A and B are independent", "If", "named If"),
        ("Given C, A and B are independent", "Given", "named Given"),
        ("P(A) = 0·35", "0·35", "0.35"),
        ("event A; find P(A) [3]", "[3]", "a remark"),
        ("P(A) = C_2^5 / 32", "C_2^5", "C(2, 5) or C(5, 2)"),
        ("P(A) = A_5^2 / 100", "A_5", "To count"),
        ("P(A) = perm(5,2) / 100", "perm", "no function"),
        ("X -> Y; find P(Y | ~do(X))", "~", "do(not A)"),
        ("event A, B; find P(A), given that P(B) = 0.1", "given", "every question"),
        ("If P(A) = 0.1, find P(A)\nFind P(~A)", "If", "every question"),
        ("A -> C, B -> C", "->", "Separate arrows"),
        ("P(A) = 0.1(6)", "0.1(6)", "recurring"),
        ("A and B are exclusive and exhaustive", "and", "End the sentence"),
        ("A and B are not independent", "A and B are not independent", "P(AB) !="),
        ("var X ~ uniform(0, 1)", "uniform(0, 1)", "uniform(0..1)"),
        ("var X in 1..2; find P(~X)", "~X", "X = 1"),
        ("var X in {a, b}; find E[X]", "X", "not numbers"),
        ("var X in 1..3; P(A) = X/7", "X/7", "no value"),
        ("var X in 1..3; P(X = k) = k/6", "k", "for k in"),
        ("P(A) = 95", "95", "95% or 0.95"),
        ("P(A) = O.5", "O.5", "not a number"),
        ("P(A) = 1/0", "1/0", "zero"),
        ("P(A) = [0.5, 0.5]", "[0.5, 0.5]", "var A in"),
        ("var X in 1..3; P(X) = [0.33, 0.33, 0.33]", "[0.33, 0.33, 0.33]", "0.99"),
        ("var X in 1..3; P(X) = [0.5, 0.5]", "0.5, 0.5", "3 states"),
        ("var X in 1..3; P(X) = X/7", "P(X) = X/7", "6/7"),
        ("var X in 1..2; table P(X | A) { T: 0.5, 0.6 }", "0.5, 0.6", "row T sums to 1.1"),
        ("table P(A | B) { T: 0.5, 0.5 }", "0.5, 0.5", "one number"),
        ("table P(A | B) { T: 0.3; *: 0.2 }", "*", "overlaps"),
        ("table P(A, B) { T, T: 0.7; F, F: 0.7 }", "P(A, B)", "1.4"),
        ("counts A { T: -1; F: 2 }", "-1", "negative"),
        ("A -> B -> C\nC -> A", "->", "cycle"),
        ("let A = B or C; let B = A and C", "B", "A → B → A"),
        ("event A; var A in 1..2", "A", "twice"),
        ("var X in {1, 1.0}", "1.0", "twice"),
        ("P(Y[i]) = 0.2", "i", "for i in"),
        ("event A; fnid P(A)", "fnid P(A)", "find?"),
        ("event A; find P(A) by bays", "bays", "bayes?"),
        ("event A; find A", "A", "P(A)"),
        ("event A; find P(do(A))", "do(A)", "conditions"),
        ("var X in {2, 4, ..., 8}", "4, ..., 8", "in ones"),
        ("var X ~ uniform{1, 5}", "uniform{1, 5}", "uniform(1..6)"),
        ("P(A) = P(B); P(AUB) = 0.7", "AUB", "A or B"),
        ("table P(A | B) {}", "P(A | B)", "no rows"),
        ("event A B", "B", "comma"),
        ("Q(A) = 0.3", "Q", "no function"),
        ("P(A | B | C) = 0.3", "|", "commas"),
        ("P（A｜（B）＝0.3", "（", "never closed"),
        ("P(A)) = 0.3", ")", "closes nothing"),
        ("table P(A | B) {\nT: 0.1\nfind P(A)", "{", "never closed"),
        ("P(A) = 0.3 +", "+", "missing"),
        ('title "Open', '"', "never closed"),
        ("P(A) = 0.3 @", "@", "no meaning"),
        ('include "a.prob"', '"a.prob"', "cannot be read"),
        ("learn", "learn", "no data"),
    ],
)
def test_read_problem_reports_span_and_explanation(text, expected_span, expected_message):
    (diagnostic,) = collect_diagnostics(text)
    location = diagnostic.place
    line = text.split("\n")[location.line - 1]
    assert line[location.column - 1 :][: location.length] == expected_span
    assert expected_message in f"{diagnostic.message} {diagnostic.hint}"


def test_read_problem_reports_independent_errors_in_line_order():
    text = "find P(Z)\nP(A) = 0.3 +\nP(B) = 95\ntable P(C | B) {\nT: 2\nF: 3\n}\nP(C = 0.1"
    assert [diagnostic.place.line for diagnostic in collect_diagnostics(text)] == [1, 2, 3, 5, 6, 8]


@pytest.mark.parametrize(
    "text",
    [
        "var W in {sun, rain\nP(W = sun) = 0.1\nP(W) = [0.1, 0.9]\nfind P(rain)",
        'data "missing.csv"\nnaive_bayes Play\nfind P(Play = no)',
        "let S = 1 +\nfind P(S = 2)",
        "for i in 1..100: P(A[i]) = 1 + i",
    ],
)
def test_read_problem_reports_single_error_once(text):
    assert len(collect_diagnostics(text)) == 1


@pytest.mark.parametrize(
    "text",
    [
        "P(A) = " + "(" * 60 + "0.5" + ")" * 60,
        "P(A) = " + "√" * 3000 + "0.5",
        "P(A) = 1" + "^1" * 3000,
        "P(A) = 1" + "/1" * 3000,
        "P(" + "~" * 3000 + "A) = 0.5",
        "P(A) = 1/9^(9^9)",
        "P(A) = 1e-999999999",
        "P(A) = 0." + "1" * 200_000,
        "for i in 1..10^9: P(A[i]) = 0.5",
        "for i in 1..1000: for j in 1..1000: P(A[i,j]) = 0.5",
        "var X in 1..20000",
        "var X, Y in 1..999; P(A | X, Y) = 0.5",
        "var X, Y in 1..5000; let S = XY",
        "let a0 = p\nfor i in 1..60: let a[i] = a[i-1] + a[i-1] + a[i-1]",
        "find " + "".join(f"Σ_{{{index}=1}}^{{40}} " for index in "ijklmn") + "i",
    ],
    ids=lambda text: text[:24],
)
def test_read_problem_rejects_input_over_limit(text):
    with pytest.raises(LimitError, match="limit"):
        read_problem(text)


def test_read_problem_accepts_long_flat_input():
    names = [f"A{i}" for i in range(2000)]
    problem = read_problem(
        f"independent {', '.join(names)}\nP({' or '.join(names)}) = 0" + "+0" * 2000
    )
    independence, union = (fact.claim for fact in problem.facts)
    assert len(independence.members) == len(union.terms[0].event.operands) == 2000


def test_load_problem_rejects_deep_and_cyclic_includes(tmp_path):
    for number in range(20):
        (tmp_path / f"{number}.prob").write_text(f'include "{number + 1}.prob"')
    with pytest.raises(LimitError):
        load_problem(tmp_path / "0.prob")
    (tmp_path / "2.prob").write_text('include "0.prob"')
    with pytest.raises(InputError, match=r"0\.prob → 1\.prob → 2\.prob → 0\.prob"):
        load_problem(tmp_path / "0.prob")
