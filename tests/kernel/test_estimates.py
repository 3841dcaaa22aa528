"""The kernel rules for counts, estimates and the most probable class."""

import statistics

import pytest

import symprob
from symprob.core import notation, terms
from symprob.core.messages import create_message
from symprob.core.terms import ONE
from symprob.kernel import Kernel, UnsoundClaimError, estimates
from symprob.kernel.maxima import prove_maximisers
from tests.topics.helpers import parse_query

DICE = symprob.parse("var X, Y ~ uniform(1..6)\nindependent X, Y\nlet S = X + Y")
MIXED_FEATURES = symprob.parse(
    "data {\nK,H,T,count\nx,1,a,1\nx,2,a b,1\nx,6,a,1\ny,2,b,1\ny,4,b,1.5\n}\n"
    "naive_bayes K smoothing 1\ngaussian H\nwords T"
)


def render_claim(theorem):
    return notation.render_text(theorem.claim)


def test_estimate_rules_reject_unsound_claims():
    model = symprob.parse("data {\nA,B\nx,p\ny,q\ny,p\n}")
    table, kernel = model.problem.tables[0], Kernel(model.knowledge)
    questions = [parse_query(model, f"P(A = {state})") for state in "xy"]
    values = [
        kernel.prove_by_inference(q, terms.to_expr(model.knowledge.evaluate_term(q)))
        for q in questions
    ]
    distribution = parse_query(model, "P(A)")
    x, y = ({model.problem.variables["A"]: state} for state in "xy")
    assert prove_maximisers(distribution, values, [y]).claim.key == "data.decision"
    for unsound_call in (
        lambda: estimates.prove_frequency(
            model.knowledge, table, parse_query(model, "P(B = p | A = x, B = q)"), table.heads
        ),
        lambda: estimates.prove_frequency(model.knowledge, table, questions[0], table.heads[1:]),
        lambda: estimates.prove_frequency(model.knowledge, table, distribution, table.heads),
        lambda: estimates.prove_frequency(
            model.knowledge, table, parse_query(model, "P(B = p | do(A = x))"), table.heads
        ),
        lambda: estimates.tabulate_theorems(create_message("data.counts"), (), []),
        lambda: prove_maximisers(distribution, values, [x]),
        lambda: prove_maximisers(distribution, values, [x, y]),
        lambda: prove_maximisers(distribution, values[:1], [x]),
        lambda: prove_maximisers(distribution, values, [y, {}]),
        lambda: prove_maximisers(distribution, values, []),
        lambda: estimates.tabulate_theorems(create_message("data.counts"), (), [("label", ONE)]),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()


def test_largest_accepts_all_tied_cells():
    distribution, kernel = parse_query(DICE, "P(X)"), Kernel(DICE.knowledge)
    assignments = list(terms.iter_assignments(terms.get_free_variables(distribution)))
    values = [
        kernel.prove_given(terms.instantiate_term(distribution, assignment))
        for assignment in assignments
    ]
    assert prove_maximisers(distribution, values, assignments).claim.key == "data.tie"


def test_word_count_matches_records_and_invalid_estimates_are_rejected():
    model = symprob.parse("data {\nK,T\nx,a a b\ny,b\n}\nnaive_bayes K\nwords T")
    kernel, (prior, words) = Kernel(model.knowledge), model.problem.tables
    first, second = (kernel.prove_given(parse_query(model, f"P(K = {label})")) for label in "xy")
    counts = [
        estimates.prove_word_count(model.knowledge, words, w, label)
        for w in ("a", None)
        for label in "xy"
    ]
    assert [count.right.value for count in counts] == [2, 0, 3, 1]
    for unsound_call in (
        lambda: estimates.prove_word_probability(model.knowledge, words, "c", "x"),
        lambda: estimates.append_decimal(first, second),
        lambda: estimates.prove_count(
            model.knowledge, prior.tally, prior.heads, {words.variable: "a"}
        ),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()


def test_sample_moment_and_word_chance_return_unsimplified_estimates():
    _, heights, words = MIXED_FEATURES.problem.tables
    mean = estimates.prove_sample_moment(
        MIXED_FEATURES.knowledge, heights, "E", "x", parse_query(MIXED_FEATURES, "(1 + 2 + 6) / 3")
    )
    assert render_claim(mean) == "E[H | K = x] = (1 + 2 + 6) / 3"
    variance = terms.to_expr(statistics.variance([1, 2, 6]))
    theorem = estimates.prove_sample_moment(MIXED_FEATURES.knowledge, heights, "Var", "x", variance)
    assert theorem.left == parse_query(MIXED_FEATURES, "Var(H | K = x)")
    with pytest.raises(UnsoundClaimError):
        estimates.prove_sample_moment(MIXED_FEATURES.knowledge, heights, "E", "x", variance)
    estimate = estimates.prove_word_probability(MIXED_FEATURES.knowledge, words, "a", "x")
    assert render_claim(estimate) == "P(a | K = x) = (3 + 1) / (4 + 2)"
    bag = estimates.prove_bag_of_words(MIXED_FEATURES.knowledge, words, "a b a", "x")
    assert notation.render_text(bag.right) == "P(a | K = x)² P(b | K = x)"
    assert estimates.append_decimal(estimate, estimate).left == estimate.left
    assert render_claim(estimates.round_to_decimal(estimate)).startswith("P(a | K = x)")


@pytest.mark.parametrize("line", ["(1 + 2 + 6) / 3", "8 / 2.5", "(3 + 1) / (4 + 2) = 4/6"])
def test_derive_shows_estimate_arithmetic(line):
    assert line in str(MIXED_FEATURES.derive('P(K = x | H = 3, T = "a")'))


def test_counted_and_frequency_match_records():
    model = symprob.parse("data {\nA,B,C\nx,p,1\ny,q,1\ny,p,1\ny,p,2\n}")
    (table,), kernel = model.problem.tables, Kernel(model.knowledge)
    a, b, _ = table.heads
    tally = table.records.get_tally(table.heads[:2])
    assignments = [{}, {a: "y"}, {a: "y", b: "p"}, {a: "x", b: "q"}]
    counts = [
        estimates.prove_count(model.knowledge, tally, (a, b), assignment)
        for assignment in assignments
    ]
    assert [count.right.value for count in counts] == [4, 3, 2, 0]
    assert [len(count.left.arguments) for count in counts] == [0, 1, 1, 1]
    marginal_count = estimates.prove_count(
        model.knowledge, table.records.get_tally(table.heads), table.heads, assignments[2]
    )
    assert marginal_count.claim == counts[2].claim
    _, values = estimates.prove_frequency(
        model.knowledge, table, parse_query(model, "P(A = y | B = p, C = 1)"), table.heads
    )
    assert [value.right.value for value in values] == [1, 2]
    prob = parse_query(model, "P(A = y)")
    steps = [
        kernel.prove_by_inference(prob, parse_query(model, text)) for text in ("1 - 1/4", "0.75")
    ]
    grid = estimates.tabulate_theorems(
        create_message("data.counts"), (), [("y", steps[1], kernel.join_equations(*steps))]
    ).table
    actual = grid.rows
    assert actual == (
        ("y", steps[1].right, terms.create_equation(*(step.right for step in steps))),
    )
    with pytest.raises(UnsoundClaimError):
        estimates.tabulate_theorems(create_message("data.counts"), (), [("y", steps[0], ONE)])
