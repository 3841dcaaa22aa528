import itertools
from fractions import Fraction

import pytest

from symprob.core import notation
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Method, NotationConventions
from symprob.core.terms import (
    IMPOSSIBLE_EVENT,
    And,
    Exclusive,
    Implies,
    Independent,
    Is,
    Number,
    Parameter,
    Prob,
    VariableRef,
    evaluate_expr,
)
from symprob.syntax import load_problem, read_choices, read_problem, read_questions


def render_facts(text, **options):
    return [notation.render_text(fact.claim) for fact in read_problem(text, **options).facts]


def get_parent_names(problem):
    return {
        child.name: "".join(parent.name for parent in parents)
        for child, parents in problem.graph.parents.items()
    }


def evaluate_entries(table):
    return [entry and evaluate_expr(entry) for _, entry in table.iter_entries()]


@pytest.mark.parametrize(
    ("shorthand", "explicit"),
    [
        ("P(X) = [0.2, 0.8]", "P(X = 1) = 0.2; P(X = 2) = 0.8"),
        ("P(X) = [?, 0.8]", "P(X = 2) = 0.8"),
        ("P(X | A) = uniform", "P(X = 1 | A) = 1/2; P(X = 2 | A) = 1/2"),
        ("P(A | X) = X/6", "P(A | X = 1) = 1/6; P(A | X = 2) = 2/6"),
        ("P(A | X = 2) = X/6", "P(A | X = 2) = 2/6"),
        ("P(A | X) = p if X = 1 else 0.1", "P(A | X = 1) = p; P(A | X = 2) = 0.1"),
        ("P(A | B) = 0.9 if B else 0.1", "P(A | B) = 0.9; P(A | ~B) = 0.1"),
        ("P(A)=0,5, P(B)=0,2.", "P(A) = 0.5; P(B) = 0.2"),
        ("let q = 1 - P(A); P(B) = q/2", "P(B) = (1 - P(A))/2"),
        ("for i in 1..2: P(Y_i | Y[i-1]) = 1/i", "P(Y1 | Y0) = 1/1; P(Y2 | Y1) = 1/2"),
        ("for s in {A, B} { P(s) = 0.1 }", "P(A) = 0.1; P(B) = 0.1"),
        (
            "for i in 1..n: for j in i..n: P(Z[i,j]) = 0\nlet n = 2",
            "P(Z1_1)=0; P(Z1_2)=0; P(Z2_2)=0",
        ),
        ("P(K) = m; P(A) = p; P(B) = mp^2", "P(K) = m; P(A) = p; P(B) = m * p^2"),
        ("P(A) = p(1-p)^2", "P(A) = p * (1-p)^2"),
        ("p(A) = 0.1; p(b | a) = 0.2; event B", "P(A) = 0.1; P(B | A) = 0.2"),
        ("P(BA) = 0.1; P(A) = P(B)", "P(B, A) = 0.1; P(A) = P(B)"),
        ("P(A |\n  B) = 0.1", "P(A | B) = 0.1"),
        ("\ufeffP（A）＝５％；\r\nP(B)\u00a0= 1 – 0.5\r\n", "P(A) = 5%; P(B) = 1 - 0.5"),
    ],
)
def test_read_problem_expands_shorthand_to_explicit_facts(shorthand, explicit):
    assert render_facts(f"var X in 1..2\n{shorthand}") == render_facts(f"var X in 1..2\n{explicit}")
    assert len(render_facts(f"var X in 1..2\n{explicit}")) == explicit.count(";") + 1


def test_read_problem_parses_event_relations_to_claims():
    a, b, c = read_problem("event A, B, C").variables.values()
    pair = (Is(a), Is(b))
    for texts, expected in [
        ("independent A, B; A ⊥ B; A and B are independent", Independent(pair)),
        (
            "independent A, B given C; A ⊥ B | C; independent(A, B | C)",
            Independent(pair, VariableRef(c)),
        ),
        ("independent A, B given C = true", Independent(pair, Is(c))),
        ("pairwise independent A, B, C", Independent((*pair, Is(c)), pairwise=True)),
        ("independent A and B, C", Independent((And(pair), Is(c)))),
        ("A, B and C are mutually exclusive; exclusive A, B, C", Exclusive((*pair, Is(c)))),
        ("partition A, B", Exclusive(pair, partition=True)),
        ("A implies B; A ⊂ B; B ⊃ A", Implies(*pair)),
        ("AB = ∅", Implies(And(pair), IMPOSSIBLE_EVENT)),
    ]:
        actual = [fact.claim for fact in read_problem(f"event A, B, C; {texts}").facts]
        assert actual == [expected] * (texts.count(";") + 1)


def test_read_problem_accepts_keywords_as_names():
    problem = read_problem("Network -> Data, Find; Table -> Data; var Way in {in, out, and}")
    assert get_parent_names(problem) == {
        "Network": "",
        "Data": "NetworkTable",
        "Find": "Network",
        "Table": "",
    }
    assert problem.variables["Way"].states == ("in", "out", "and")


def test_read_problem_connects_every_pair_of_lists_joined_by_arrow():
    diamond = read_problem("R -> T, D -> S <- Z")
    assert get_parent_names(diamond) == {"R": "", "T": "R", "D": "R", "S": "TDZ", "Z": ""}
    assert read_problem("NETWORK").is_network
    assert not read_problem("P(A | B) = 0.1").is_network


def test_read_problem_returns_expected_entries_for_table_statements():
    conditional, joint, counts, noisy_or = read_problem("""
        var G in 1..2
        table P(G | W, A) {
          sun, *: 0.1, 0.9
          rain, ~a: 1, 0
        }
        table P(X, Y) { -1, T: 1/4; 1, F: 3/4 }
        counts K { x: 1; y: 3 }
        noisy_or F { C: 0.5, D: 0.5 } leak 0.2
    """).tables
    tenth, quarter = Fraction(1, 10), Fraction(1, 4)
    assert evaluate_entries(conditional) == [tenth, 9 * tenth, tenth, 9 * tenth, None, None, 1, 0]
    assert evaluate_entries(joint) == [quarter, 0, 0, 3 * quarter]
    assert evaluate_entries(counts) == [quarter, 3 * quarter]
    assert evaluate_entries(noisy_or)[::2] == [8 * tenth, 6 * tenth, 6 * tenth, 2 * tenth]


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("X + Y", lambda x, y: x + y),
        ("X - X", lambda x, y: 0),
        ("XY/2", lambda x, y: Fraction(x * y, 2)),
        ("max(X, Y) - min(X, Y)", lambda x, y: abs(x - y)),
        ("X^2 if X > Y else -1", lambda x, y: x * x if x > y else -1),
        ("(X = 1) + (Y = 1)", lambda x, y: (x == 1) + (y == 1)),
        ("2T; let T = X/3", lambda x, y: Fraction(2 * x, 3)),
    ],
)
def test_read_problem_infers_states_of_let_variable(text, function):
    states = read_problem(f"let S = {text}; var X, Y in 1..4").variables["S"].states
    expected = {function(x, y) for x, y in itertools.product(range(1, 5), repeat=2)}
    assert list(map(Fraction, states)) == sorted(expected)


def test_read_problem_does_not_enumerate_let_over_twenty_dice():
    dice = " + ".join(f"X{i}" for i in range(1, 21))
    problem = read_problem(f"for i in 1..20: var X[i] in 1..6\nlet S = {dice}")
    assert problem.variables["S"].states == tuple(map(str, range(20, 121)))


def test_read_choices_lists_values_and_read_problem_substitutes_them():
    text = "param theta in {0.1, 1/5}, n in 2..3\nfor i in 1..n: P(A[i]) = theta"
    choices = read_choices(text, "variants.prob", None)
    assert {p.name: list(map(evaluate_expr, values)) for p, values in choices.items()} == {
        "θ": [Fraction(1, 10), Fraction(1, 5)],
        "n": [2, 3],
    }
    problem = read_problem(text, values={"n": Number(Fraction(2))})
    assert (list(problem.variables), problem.parameters) == (["A1", "A2"], (Parameter("θ"),))


def test_read_problem_parses_label_method_query_and_sources_of_find():
    problem = read_problem("""A -> B -> C; let h = 1/2
        find "a": P(A) by Bayes' rule, P(C) by elimination order B, A, dsep({A, B}, C | B)
        P(A | B) = ?
        find argmax P(A | C), parameters, blanket(B), P(A) from P(B), P(C)""")
    a, b, c = problem.variables.values()
    first, second, *middle, last = problem.questions
    assert (first.label, first.method, first.text) == ("a", Method("bayes"), "P(A) by Bayes' rule")
    assert second.method == Method("elimination", order=(b, a))
    assert [question.query for question in middle] == [
        DSeparation((a, b), (c,), (b,)),
        Prob(Is(a), Is(b)),
        Argmax(Prob(VariableRef(a), Is(c))),
        GraphQuery("parameters"),
        GraphQuery("blanket", (b,)),
    ]
    assert last.sources == (Prob(Is(b)), Prob(Is(c)))
    assert [evaluate_expr(q.query) for q in read_questions("h; find 2h", problem)] == [0.5, 1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(A, B) = 0.1; P(~A) = 0.2", NotationConventions("comma", "cup", "neg", "decimal")),
        (
            r"P(A\bar{B}) = 1/9; P(B) = 1/2",
            NotationConventions("juxtaposed", "cup", "bar", "fraction"),
        ),
        ("P(A ∪ B^c) = 50%", NotationConventions("cap", "cup", "complement", "decimal")),
        ("P(A and not B) = 0.1", NotationConventions("word", "word", "word", "decimal")),
        ("P(A ∨ B') = 1/3", NotationConventions("wedge", "vee", "prime", "fraction")),
    ],
)
def test_read_problem_detects_notation_conventions(text, expected):
    assert read_problem(text).conventions == expected


def test_read_problem_does_not_normalize_title_and_descriptions():
    problem = read_problem('title "The “big” test，二"; event D “has #1”, "a \\"b\\""')
    assert problem.title == "The “big” test，二"
    assert [(v.name, v.description) for v in problem.variables.values()] == [
        ("D", "has #1"),
        ('a "b"', ""),
    ]


def test_load_problem_includes_network_but_not_title_or_questions(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "model.prob").write_text('title "Old"; include "a.bif"; find P(A)')
    (tmp_path / "parts" / "a.bif").write_text(
        "network n {}\nvariable A { type discrete [ 2 ] { x, y }; }\n"
        "probability ( A ) { table 0.25, 0.75; }\n"
    )
    (tmp_path / "main.prob").write_text(
        'title "New"; A -> B; find P(B); include "parts/model.prob"'
    )
    problem = load_problem(tmp_path / "main.prob")
    assert (problem.title, [q.text for q in problem.questions]) == ("New", ["P(B)"])
    assert get_parent_names(problem) == {"A": "", "B": "A"}
    assert evaluate_entries(problem.tables[0]) == [0.25, 0.75]


def test_read_problem_returns_same_tables_for_inline_data_and_records_argument():
    inline = read_problem(
        "var X in {a, b}\ndata {\n X,Y\n a,u\n b,u\n a,v\n a,u\n}\n"
        "naive_bayes Y; find P(X = A | u), P(a)"
    )
    records = [{"X": x, "Y": y} for x, y in ("au", "bu", "av", "au")]
    from_records = read_problem("Y -> X; learn", records=records)
    for problem in (inline, from_records):
        prior = next(table for table in problem.tables if not table.parents)
        assert (problem.is_network, get_parent_names(problem)) == (True, {"X": "Y", "Y": ""})
        assert evaluate_entries(prior) == [0.75, 0.25]


def test_read_problem_treats_states_in_counts_as_case_sensitive():
    problem = read_problem("counts G { AA: 5; Aa: 3; aa: 2 }")
    assert problem.variables["G"].states == ("AA", "Aa", "aa")
