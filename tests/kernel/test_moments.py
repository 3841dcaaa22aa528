"""The kernel rules for means, variances, covariances and entropies."""

import pytest

import symprob
from symprob.core.terms import ONE, Measure, Prob, ValueOf, find_subterms, to_expr
from symprob.kernel import Kernel, UnsoundClaimError, moments
from tests.topics.helpers import parse_query

DICE = symprob.parse("var X, Y ~ uniform(1..6)\nindependent X, Y\nlet S = X + Y")
COIN = symprob.parse("prior t ~ uniform(0, 1)\nA -> B\nP(A) = t\nP(B | A) = t; P(B | ~A) = 1/2")
MISSING_ENTRY = symprob.parse("A -> B; P(A) = 1/2; P(B | A) = 1/3")


@pytest.mark.parametrize(
    ("left", "correct", "incorrect"),
    [
        ("E[2X + 1]", "2 E[X] + 1", "2 E[X]"),
        ("Var(3X)", "9 Var(X)", "3 Var(X)"),
        ("Var(S)", "Var(X) + Var(Y) + 2 Cov(X, Y)", "Var(X) + Var(Y)"),
        ("E[X^2]", "Var(X) + E[X]^2", "E[X]^2"),
        ("E[S]", "E[X] + E[Y]", "2 E[X]"),  # holds only for identical means
        ("E[2 abs(X)]", "2 E[abs(X)]", "2 E[X]"),
        ("E[X - 9]", "E[X] - 9", "abs(E[X] - 9)"),
        ("E[X / 2]", "E[X] / 2", "E[X / Y] E[Y] / 2"),
        ("E[sqrt(2) X]", "sqrt(2) E[X]", "sqrt(2 E[X]^2)"),
        ("E[(X + 1)^2]", "E[X^2] + 2 E[X] + 1", "E[X^2] + 1"),
        ("E[2X]", "E[X] / 0.5", "2 E[X] E[X - Y] / (E[X] - E[Y])"),  # 0/0 for these dice
        ("E[2X | S = 4]", "2 E[X | S = 4]", "2 E[X]"),
    ],
)
def test_law_accepts_only_general_identities(left, correct, incorrect):
    actual = moments.prove_law(
        DICE.knowledge, parse_query(DICE, left), parse_query(DICE, correct)
    ).right
    assert actual == parse_query(DICE, correct)
    with pytest.raises(UnsoundClaimError):
        moments.prove_law(DICE.knowledge, parse_query(DICE, left), parse_query(DICE, incorrect))


@pytest.mark.parametrize(
    ("model", "rule", "left", "right"),
    [
        (DICE, moments.prove_independent_product, "E[X Y]", "E[X] E[Y]"),
        (DICE, moments.prove_independent_product, "Cov(X, Y)", "(0)"),
        (DICE, moments.prove_unconditional, "Var(X | Y = 4)", "Var(X)"),
        (DICE, moments.prove_zero_information, "information(X, Y)", "(0)"),
        (DICE, moments.prove_definition, "SD(X)", "sqrt(Var(X))"),
        (DICE, moments.prove_definition, "information(X, S)", "entropy(X) - entropy(X | S)"),
        (COIN, moments.prove_definition, "E[A]", "P(A)"),
        (COIN, moments.prove_definition, "entropy(B | A)", "entropy(B, A) - entropy(A)"),
    ],
)
def test_moment_rule_returns_expected_right_side(model, rule, left, right):
    assert rule(model.knowledge, parse_query(model, left)).right == parse_query(model, right)


def test_definition_of_entropy_treats_comparison_as_one_condition():
    entropy = moments.prove_definition(
        DICE.knowledge, parse_query(DICE, "entropy(X | X > 4)")
    ).right
    actual = find_subterms(entropy, Prob)
    assert actual == [parse_query(DICE, f"P(X = {face} | X > 4)") for face in (5, 6)]
    assert not find_subterms(entropy, Measure)


def test_over_values_returns_mean_and_probabilities():
    mean, probabilities = moments.prove_mean_over_values(
        DICE.knowledge, parse_query(DICE, "E[min(X, 2)]")
    )
    assert sorted(theorem.right.value * 6 for theorem in probabilities) == [1, 5]
    assert DICE.knowledge.evaluate_term(mean.right) * 6 == 11


def test_law_factors_out_only_nonrandom_parameter():
    without_prior = symprob.parse("A -> B; P(A) = t")
    assert moments.prove_law(
        without_prior.knowledge,
        parse_query(without_prior, "E[t A]"),
        parse_query(without_prior, "t E[A]"),
    )
    with pytest.raises(UnsoundClaimError):
        moments.prove_law(COIN.knowledge, parse_query(COIN, "E[t A]"), parse_query(COIN, "t E[A]"))


@pytest.mark.parametrize(
    ("model", "rule", "text"),
    [
        (DICE, moments.prove_independent_product, "E[X S]"),
        (DICE, moments.prove_independent_product, "E[X]"),
        (DICE, moments.prove_independent_product, "Var(X Y)"),
        (DICE, moments.prove_independent_product, "Cov(X, Y | S = 4)"),
        (DICE, moments.prove_independent_product, "Cov(X, Y | X > 6)"),
        (DICE, moments.prove_unconditional, "E[X | S = 4]"),
        (DICE, moments.prove_unconditional, "E[X | Y > 6]"),
        (DICE, moments.prove_unconditional, "entropy(X | Y = 2)"),
        (DICE, moments.prove_zero_information, "information(X, S)"),
        (DICE, moments.prove_zero_information, "information(X, Y | X > 6)"),
        (DICE, moments.prove_zero_information, "Cov(X, Y)"),
        (DICE, moments.prove_distribution_moment, "E[X | X > 2]"),
        (DICE, moments.prove_distribution_moment, "SD(X)"),
        (DICE, moments.prove_definition, "E[X | X > 6]"),
        (DICE, moments.prove_definition, "SD(X | X > 6)"),
        (DICE, moments.prove_definition, "E[X | Y]"),
        (symprob.parse("var X"), moments.prove_definition, "entropy(X)"),
        (DICE, moments.prove_mean_over_values, "Var(X)"),
        (DICE, moments.prove_mean_over_values, "E[X | Y]"),
        (DICE, moments.prove_mean_over_values, "E[X | X > 6]"),
        (DICE, lambda _, left: moments.prove_symmetry(left), "entropy(X)"),
        (DICE, lambda backend, left: moments.prove_law(backend, left, left), "E[X | X > 6]"),
        (DICE, lambda backend, left: moments.prove_law(backend, left, left), "E[X | Y]"),
        (DICE, lambda backend, left: moments.prove_law(backend, left, left), "SD(X)"),
        (COIN, moments.prove_definition, "E[t]"),
        (COIN, moments.prove_mean_over_values, "E[A]"),
        (MISSING_ENTRY, moments.prove_mean_over_values, "E[B]"),
        (MISSING_ENTRY, moments.prove_mean_over_values, "E[A + 2B]"),
        (symprob.parse("A -> B; P(A) = p; P(A) = 2 P(~A)"), moments.prove_mean_over_values, "E[A]"),
    ],
)
def test_moment_rule_rejects_query_without_premise(model, rule, text):
    with pytest.raises(UnsoundClaimError):
        rule(model.knowledge, parse_query(model, text))


@pytest.mark.parametrize(
    ("claim", "operator"), [("E[X] = 7/2", "="), ("E[X] < 7/2", "≥"), ("E[X] = 3", "≠")]
)
def test_verdict_returns_claim_or_negation(claim, operator):
    assert moments.prove_verdict(DICE.knowledge, parse_query(DICE, claim)).claim.operators == (
        operator,
    )


@pytest.mark.parametrize("text", ["Var(S | S > 4)", "Var(X + 2Y)"])
def test_independent_sum_rejects_condition_or_wrong_terms(text):
    parts = [(ONE, ValueOf(DICE.problem.variables[name])) for name in "XY"]
    with pytest.raises(UnsoundClaimError):
        moments.prove_independent_sum(DICE.knowledge, parse_query(DICE, text), parts)


def test_independent_sum_requires_constant_weights():
    model = symprob.parse("var X, Y, Z ~ uniform(1..6); independent X, Y, Z")
    x, y, z = (ValueOf(model.problem.variables[name]) for name in "XYZ")
    left = parse_query(model, "Var(X + 2Y)")
    theorem = moments.prove_independent_sum(model.knowledge, left, [(ONE, x), (to_expr(2), y)])
    assert theorem.right == parse_query(model, "Var(X) + 2^2 Var(Y)")
    with pytest.raises(UnsoundClaimError):
        moments.prove_independent_sum(
            model.knowledge, parse_query(model, "Var(X + Z Y)"), [(ONE, x), (z, y)]
        )


def test_inside_substitutes_only_scalar_measure():
    mean = Kernel(DICE.knowledge).prove_by_inference(
        parse_query(DICE, "E[X]"), parse_query(DICE, "7/2")
    )
    inside = moments.prove_nested_substitution(parse_query(DICE, "P(X > E[X])"), [mean])
    assert inside.right == parse_query(DICE, "P(X > 7/2)")
    kernel, table = Kernel(DICE.knowledge), parse_query(DICE, "E[X | Y]")
    constant = kernel.extend_equation(
        moments.prove_unconditional(DICE.knowledge, table), mean.right, [mean]
    )
    for other in (constant, kernel.prove_by_algebra(mean.left, mean.left)):
        with pytest.raises(UnsoundClaimError):
            moments.prove_nested_substitution(table, [mean, other])


def test_inside_rejects_substituting_probability():
    entry = Kernel(DICE.knowledge).prove_given(parse_query(DICE, "P(X = 1)"))
    mean = Kernel(DICE.knowledge).prove_by_inference(
        parse_query(DICE, "E[X]"), parse_query(DICE, "7/2")
    )
    with pytest.raises(UnsoundClaimError):
        moments.prove_nested_substitution(parse_query(DICE, "P(X > E[X])"), [mean, entry])
