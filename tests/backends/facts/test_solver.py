"""The facts solver, compared with known values and with enumeration."""

import itertools
import random
from fractions import Fraction

import pytest
import sympy

from symprob.backends import timeouts
from symprob.backends.answer_types import Undetermined
from symprob.backends.answers import compute_answer
from symprob.backends.selection import create_backend
from symprob.core import limits
from symprob.core.diagnostics import Contradiction, LimitError, Undefined
from symprob.core.terms import Prob, evaluate_expr, get_base_variables, is_equal, to_sympy
from symprob.syntax import read_problem
from tests import oracle
from tests.fact_problems import generate_exercise

a, b, c, p, q = sympy.symbols("a b c p q")
HALF = sympy.Rational(1, 2)


def create_backend_and_query(facts, question):
    problem = read_problem(f"{facts}\nfind {question}")
    return create_backend(problem), problem.questions[0].query


def solve_question(facts, question):
    return compute_answer(*create_backend_and_query(facts, question))


def create_names(count):
    return [f"A{i}" for i in range(1, count + 1)]


@pytest.mark.parametrize(
    ("facts", "question", "expected"),
    [
        ("P(A) = 0.5; P(B) = 0.4; P(A ∪ B) = 0.7", "P(A | ~B)", HALF),
        ("P(S) = 21.6%; P(K | S) = 23 P(K | ~S)", "P(S | K)", Fraction(621, 719)),
        ("independent A, B; P(A) = P(B); P(A ∪ B) = 1/2", "P(A)", 1 - sympy.sqrt(2) / 2),
        ("independent A, B; P(AB) = 1/6; P(A) + P(B) = 5/6", "P(A ∪ B)", Fraction(2, 3)),
        ("event A, B; P(A ∪ B) = 0.7; P(AB) = 0.2", "P(A) + P(B)", Fraction(9, 10)),
        ("event A, B; P(A) <= 0.3; P(AB) >= 0.3", "P(B | A)", 1),
        ("P(A | B) = P(A | ~B) = 0.3", "P(A)", Fraction(3, 10)),
        ("P(A) = a; P(B) = b; P(AB) = c", "P(A ∪ B)", a + b - c),
        ("event B; P(A) = p; P(AB) = P(A'B')", "P(B)", 1 - p),
        ("event B; P(A | B) = p; P(AB) = c", "P(B)", c / p),
        ("independent A, B; P(A) = P(B); P(A ∪ B) = q", "P(A)", 1 - sympy.sqrt(1 - q)),
        ("P(A) = p; P(B) = q; P(A ∪ B) = 0.5; P(A') = 0.8", "P(AB)", q - sympy.Rational(3, 10)),
        ("P(A) = sqrt(2)/2; P(B) = 1/2; P(A ∪ B) = 1", "P(AB)", sympy.sqrt(2) / 2 - HALF),
        ("P(A) = exp(-1); P(B) = 1/2; exclusive A, B", "P(A ∪ B)", sympy.exp(-1) + HALF),
        ("var X in 1..3; P(X) = [a, b, 0.2]; E[X] = 1.7", "a", HALF),
        ("A -> B; P(B | A) = 0.9; P(B | ~A) = 0.1; P(B) = 0.3", "P(A)", Fraction(1, 4)),
        ("network; P(A) = p; P(B) = p; P(A ∪ B) = 5/9", "p", Fraction(1, 3)),
    ],
)
def test_compute_answer_returns_determined_value(facts, question, expected):
    assert is_equal(solve_question(facts, question), to_sympy(expected))


@pytest.mark.parametrize(
    ("facts", "question", "bounds"),
    [
        ("P(A) = 0.3; P(B) = 0.7", "P(A | B)", ("0", "3/7")),
        ("P(D) = 0.01; P(T | D) = 0.9", "P(D | T)", ("1/111", "1")),
        ("P(A) > 0.8; P(B) = 0.7", "P(AB)", ("1/2", "7/10")),
        ("independent A, B; P(A) = 0.3", "P(A ∪ B)", ("3/10", "1")),
        ("independent A, B; P(AB) = 1/6; P(A) + P(B) = 5/6", "P(A)", ("1/3", "1/2")),
        ("var X in 1..3; P(X) = [a, b, 0.2]", "a", ("0", "4/5")),
        (
            "; ".join(f"P({n}) = 0.95" for n in create_names(10)),
            f"P({', '.join(create_names(10))})",
            ("1/2", "19/20"),
        ),
    ],
)
def test_compute_answer_reports_tight_bounds(facts, question, bounds):
    with pytest.raises(Undetermined) as raised:
        solve_question(facts, question)
    assert raised.value.bounds == tuple(map(Fraction, bounds))


def test_compute_answer_returns_exact_root_of_quintic():
    facts = "network; " + "; ".join(f"P({name}) = p" for name in create_names(5))
    root = solve_question(f"{facts}; P({', '.join(create_names(5))}) + P(A1) = 1/2", "p")
    assert sympy.minimal_polynomial(root, p) == 2 * p**5 + 2 * p - 1


def test_compute_answer_raises_undefined_for_zero_condition():
    with pytest.raises(Undefined, match="= 0"):
        solve_question("event A, B; P(A) = 0.4; P(A ∪ B) = 0.4", "P(A | B, ~A)")


def test_compute_answer_handles_partition_of_twenty_events():
    facts = [f"P({n}) = 1/20; P(B | {n}) = {i}/20" for i, n in enumerate(create_names(20), 1)]
    text = f"partition {', '.join(create_names(20))}; {'; '.join(facts)}"
    assert solve_question(text, "P(B)") == Fraction(21, 40)


def test_compute_answer_excludes_unrelated_facts_from_event_limit():
    facts = "; ".join(f"P({name}) = 0.1" for name in create_names(40))
    assert solve_question(facts, "P(~A7)") == Fraction(9, 10)
    with pytest.raises(LimitError, match=f"{limits.LINEAR_EVENTS} events"):
        solve_question(facts, f"P({', '.join(create_names(40))})")


def test_compute_answer_raises_limit_error_on_solver_timeout(monkeypatch):
    monkeypatch.setattr("symprob.backends.facts.smt.check_satisfiable", lambda *_: None)
    monkeypatch.setattr(limits, "SOLVER_SECONDS", 1e-9)
    for facts in ("P(A) = 0.3; P(B) = 0.7", "independent A, B; P(A ∪ B) = 0.7"):
        with pytest.raises(LimitError, match="gave up"):
            solve_question(facts, "P(AB)")


def test_limit_cpu_time_shares_deadline_between_solver_calls(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(timeouts.time, "thread_time", lambda: now[0])
    with timeouts.limit_cpu_time():
        now[0] = limits.SOLVER_SECONDS - 2
        with timeouts.limit_cpu_time(1 / 2):
            assert timeouts.get_remaining_seconds() == 1
        now[0] = limits.SOLVER_SECONDS
        with pytest.raises(LimitError, match="gave up"):
            solve_question("independent A, B; P(A ∪ B) = 0.7", "P(AB)")


def test_compute_answer_raises_limit_error_for_non_algebraic_facts():
    with pytest.raises(LimitError, match="gave up"):
        solve_question("P(A) = exp(-x); P(A) = 0.5", "x")


@pytest.mark.parametrize(
    ("facts", "expected_texts", "unexpected_text"),
    [
        (
            "P(A) = 0.3\nP(C) = 0.5\nP(AB) = 0.4\nP(B) = 0.6",
            ["line 1", "line 3", "at most 0.3"],
            "0.6",
        ),
        ("P(A) = 0.6\nP(B) = 0.5\nP(AC) = 0.1\nexclusive A, B\nP(C) = 0.2", ["line 4"], "line 3"),
        ("P(B) = 0\nP(A) = 0.5\nP(A | B) = 0.5", ["line 1", "line 3", "P(B) = 0"], "line 2"),
        ("P(A) = 0.5\nP(B | A) = 0.2\nP(B | ~A) = 0.4\nP(B) = 0.9", ["line 2", "line 4"], "tables"),
    ],
)
def test_knowledge_error_names_only_conflicting_facts(facts, expected_texts, unexpected_text):
    with pytest.raises(Contradiction) as raised:
        create_backend(read_problem(facts))
    assert all(text in raised.value.message for text in expected_texts)
    assert unexpected_text not in raised.value.message


@pytest.mark.parametrize("seed", range(60))
def test_solver_value_and_range_match_generating_distribution(seed):
    problem = generate_exercise(seed)
    backend, query = create_backend_and_query(problem.text, problem.question)
    try:
        assert backend.evaluate_term(query) == problem.expected_value
    except Undetermined:
        value_range = backend.select_for(query).solver.get_value_range(query)
        low, high = value_range.bounds or (0, 1)
        assert low <= problem.expected_value <= high
        values = [
            oracle.compute_probability(e.cells, query.event, query.given)
            for e in value_range.examples
        ]
        assert not is_equal(*values)
        assert all(
            satisfies_facts(example.cells, backend.problem) for example in value_range.examples
        )


def satisfies_facts(cells, problem):
    """Return whether `cells` satisfy each numeric fact of `problem` over their variables."""

    def evaluate_prob(prob):
        return oracle.compute_probability(cells, prob.event, prob.given)

    relations = (f.claim for f in problem.facts if hasattr(f.claim, "terms"))
    return all(
        is_equal(*(evaluate_expr(side, evaluate_prob) for side in relation.terms))
        for relation in relations
        if isinstance(relation.terms[0], Prob)
        and set(get_base_variables(relation)) <= set(cells[0][0])
    )


# For facts in multiples of 1/10 about two events, every polytope vertex is in multiples of 1/20.
GRID = [
    (*weights, 20 - sum(weights))
    for weights in itertools.product(range(21), repeat=3)
    if sum(weights) <= 20
]
EVENTS = {
    "A": (0, 1), "B": (0, 2), "AB": (0,), "A ∪ B": (0, 1, 2), "A - B": (1,), "~A, ~B": (3,),
    "AB' ∪ A'B": (1, 2), "~B": (1, 3),
}  # fmt: skip


def find_feasible_points(stated_facts):
    return [
        weights
        for weights in GRID
        if all(sum(weights[i] for i in EVENTS[e]) == 2 * n for e, n in stated_facts)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_compute_answer_bounds_and_unsat_core_match_grid_search(seed):
    rng = random.Random(seed)
    stated_facts = [
        (e, rng.randint(1, 8)) for e in rng.sample(sorted(EVENTS), rng.choice([1, 2, 2, 4]))
    ]
    facts = "\n".join(
        [*(f"P({event}) = 0.{tenths}" for event, tenths in stated_facts), "event A, B"]
    )
    event, given = rng.sample(sorted(EVENTS), 2)
    if not (feasible_points := find_feasible_points(stated_facts)):
        with pytest.raises(Contradiction) as raised:
            create_backend(read_problem(facts))
        core = [
            fact for i, fact in enumerate(stated_facts, 1) if f"(line {i})" in raised.value.message
        ]
        assert not find_feasible_points(core)
        assert all(map(find_feasible_points, itertools.combinations(stated_facts, len(core) - 1)))
        return
    values = {
        Fraction(sum(weights[i] for i in EVENTS[given] if i in EVENTS[event]), total)
        for weights in feasible_points
        if (total := sum(weights[i] for i in EVENTS[given]))
    }
    try:
        assert values == {solve_question(facts, f"P({event} | {given})")}
    except Undetermined as error:
        assert error.bounds == (min(values), max(values))
    except Undefined:
        assert not values
