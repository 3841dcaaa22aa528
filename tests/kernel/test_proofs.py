"""The kernel's checks of proofs and counterexamples."""

import pytest

import symprob
from symprob import syntax
from symprob.backends.explicit import ExplicitDistribution
from symprob.core import terms
from symprob.kernel import SideConditionError, UnsoundClaimError, proofs
from symprob.kernel.hypotheses import Hypotheses, Rewrite
from symprob.kernel.refutations import prove_refutation


class ProofHarness:
    def __init__(self, claim, facts=""):
        self.model = symprob.parse(f"event A, B, C\n{facts}\nprove {claim}")
        self.goal = self.model.problem.questions[0].query
        self.hypotheses = Hypotheses(self.model.knowledge, self.goal.list_directions()[0])
        self.kernel = proofs.ProofKernel(self.hypotheses)

    def parse_term(self, text):
        return syntax.parse_readings(text, self.model.problem)[0].term

    def prove_step(self, term, old, new, operator="=", source=None, result=None):
        rewrite = Rewrite(self.parse_term(old), self.parse_term(new), operator, source)
        start = self.parse_term(term)
        end = self.parse_term(result) if result else proofs.apply_rewrite(start, rewrite)
        return self.kernel.prove_step(start, [rewrite], end)

    def prove_law(self, old, new, operator="="):
        return self.prove_step(old, old, new, operator)

    def refute_claim(self, weights):
        variables = [self.model.problem.variables[name] for name in "AB"]
        example = ExplicitDistribution({v: v.states for v in variables}, weights, {})
        return prove_refutation(self.hypotheses, self.goal, example)


@pytest.mark.parametrize(
    ("old", "new", "operator"),
    [
        ("P(A, B)", "P(A) P(B)", "="),
        ("P(A or B)", "P(A) + P(B)", "="),
        ("P(A)", "P(A | B) P(B)", "="),
        ("P(A, C)", "P(A, C) P(C) / P(C)", "="),
        ("P(A, C)", "P(A | C) P(C) + P(A | C) - P(A | C)", "="),
        ("P(A)", "P(A, B)", "≤"),
        ("P(A, B)", "P(A)", "<"),
        ("P(A | B)", "P(A)", "≤"),
        ("P(A)", "1", "≥"),
        ("P(A) - P(B)", "0", "≥"),
    ],
)
def test_prove_step_rejects_a_false_or_unguarded_law(old, new, operator):
    with pytest.raises(UnsoundClaimError):
        ProofHarness("P(A | B) <= 1").prove_law(old, new, operator)


@pytest.mark.parametrize(
    ("term", "expected_operator"),
    [("P(A) + P(B)", "≤"), ("1 - P(B)", "≥"), ("P(A) P(B)", "≤"), ("P(A) / P(B)", "≥")],
)
def test_prove_step_orients_a_bound_by_its_position(term, expected_operator):
    line = ProofHarness("P(A | B) <= 1").prove_step(term, "P(B)", "1", "≤")
    assert line.claim.operators == (expected_operator,)


@pytest.mark.parametrize(
    ("term", "new", "operator"),
    [
        ("(P(A) - P(C)) P(B)", "1", "≤"),
        ("P(B) - P(B)^2", "1", "≤"),
        ("(P(A) - P(C)) / P(B)", "1", "≤"),
        ("P(A) / P(B)", "0", "≥"),
        ("P(A) / P(B)", "P(B, C)", "≥"),
    ],
)
def test_prove_step_rejects_a_bound_of_unknown_direction(term, new, operator):
    with pytest.raises(UnsoundClaimError, match="one direction"):
        ProofHarness("P(A | B) <= 1").prove_step(term, "P(B)", new, operator)


@pytest.mark.parametrize("source", ["independence", "implied_independence", "hypothesis"])
def test_prove_step_rejects_an_unstated_hypothesis(source):
    harness = ProofHarness("A ⊥ B", "A ⊥ C")
    with pytest.raises(UnsoundClaimError, match="not an instance"):
        harness.prove_step("P(A, B)", "P(A, B)", "P(A) P(B)", source=source)


def test_prove_step_rejects_a_result_that_is_not_algebra():
    with pytest.raises(UnsoundClaimError, match="by algebra"):
        ProofHarness("P(A) <= 1").prove_step("P(~A)", "P(~A)", "1 - P(A)", result="P(A) - 1")


@pytest.mark.parametrize(
    ("claim", "message"),
    [("P(A, B) < P(A)", "weaker"), ("P(A, B) >= P(A)", "weaker"), ("P(A, B) <= P(B)", "gap")],
)
def test_prove_claim_rejects_a_chain_for_another_relation(claim, message):
    harness = ProofHarness(claim)
    with pytest.raises(UnsoundClaimError, match=message):
        harness.kernel.prove_claim([[harness.prove_law("P(A, B)", "P(A)", "≤")]])


def test_prove_claim_rejects_a_line_under_other_hypotheses():
    line = ProofHarness("P(A) <= 1").prove_law("P(A)", "1", "≤")
    with pytest.raises(UnsoundClaimError, match="another proof"):
        ProofHarness("P(A) <= 1").kernel.prove_claim([[line]])


def test_prove_equivalence_rejects_a_missing_direction():
    harness = ProofHarness("P(A) <= 1 iff P(B) <= 1")
    side = harness.hypotheses.goal.claim.terms[0]
    line = harness.kernel.prove_step(side, [Rewrite(side, terms.ONE, "≤")], terms.ONE)
    direction = harness.kernel.prove_claim([[line]])
    with pytest.raises(UnsoundClaimError, match="omit a direction"):
        proofs.prove_equivalence(harness.model.knowledge, harness.goal, [direction])


def test_prove_equivalences_rejects_a_multiplier_that_may_be_zero():
    harness = ProofHarness("P(A) P(C) > P(B) P(C)", "P(A) > P(B)")
    relations = [harness.hypotheses.claims[0], harness.goal.claim]
    with pytest.raises(UnsoundClaimError, match="positive"):
        harness.kernel.prove_equivalences(relations, [((), harness.parse_term("P(C)"), False)])


@pytest.mark.parametrize(
    ("facts", "weights", "message"),
    [
        ("", [1, 1, 1, 1], "claim holds"),
        ("", [2, -1, 1, 1], "not a distribution"),
        ("", [0, 0, 0, 0], "not a distribution"),
        ("A ⊥ B", [1, 0, 0, 1], "breaks a hypothesis"),
    ],
)
def test_prove_refutation_rejects_an_invalid_example(facts, weights, message):
    with pytest.raises(UnsoundClaimError, match=message):
        ProofHarness("P(A, B) = P(A) P(B)", facts).refute_claim(weights)


def test_prove_refutation_rejects_an_example_with_an_impossible_condition():
    with pytest.raises(SideConditionError):
        ProofHarness("P(A | B) = P(A)").refute_claim([0, 1, 0, 1])
