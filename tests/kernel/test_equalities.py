"""`Kernel` accepts sound equations and raises `UnsoundClaimError` for unsound ones."""

import pytest

from symprob.core.messages import create_message
from symprob.core.terms import Binder, Exclusive, Implies, Relation, create_equation
from symprob.derivation.steps import Step
from symprob.kernel import Theorem, UnsoundClaimError, create_remark, identities
from tests.kernel.harness import KernelHarness

ALARM = """
B, E -> A -> J, M
P(B) = 0.001; P(E) = 0.002
table P(A | B, E) { T, T: 0.95; T, F: 0.94; F, T: 0.29; F, F: 0.001 }
P(J | A) = 0.9; P(J | ~A) = 0.05; P(M | A) = 0.7; P(M | ~A) = 0.01
"""
SYMMETRIC = "P(A) = 0.5; P(B | A) = 0.8; P(B | ~A) = 0.2"
CERTAIN = "A -> B -> C; P(A) = 1; P(B|A) = 0.5; P(B|~A) = 0.1; P(C|B) = 0.2; P(C|~B) = 0.3"
DIE = "network; var X in 1..3; P(X) = [1/2, 1/2, 0]"
DICE = "var A, B, C, D, F, G ~ uniform(1..6); network; let S = A + B + C + D + F + G"
WILDCARD_ROWS = """
var S in {x, y}; S, A -> B -> C
P(S) = uniform; P(A) = 0.3; P(C | B) = 0.9; P(C | ~B) = 0.2
table P(B | S, A) { x, *: 0.5; y, T: 0.1; y, F: 0.7 }
"""

IMPOSSIBLE_STATE = "var X in 1..2; X -> B; event D; P(X) = [1, 0]; independent X, B"
UNCONNECTED_EVENT = """
var S in {x, y}; event C; P(S) = uniform; P(A | S) = 0.3
table P(B | S, A) { x, *: 0.5; y, T: 0.1; y, F: 0.7 }
"""

SOUND = [
    (ALARM, "prove_law", "P(B | J) == P(J | B) P(B) / P(J)"),
    (ALARM, "prove_law", "P(J) == P(J | A) P(A) + P(J | ~A) P(~A)"),
    (ALARM, "prove_law", "P(B or E | A) == P(B | A) + P(E | A) - P(B, E | A)"),
    (ALARM, "prove_law", "P(B, J) == Σ_e Σ_a P(B, e, a, J)"),
    (ALARM, "prove_law", "P(J) == Σ_a P(J | a) P(a)"),
    (ALARM, "prove_law", "P(B + E + A >= 1) == 1 - P(~B, ~E, ~A)"),
    (ALARM, "prove_by_independence", "P(J | A, B) == P(J | A)"),
    (ALARM, "prove_by_independence", "P(B, E) == P(B) P(E)"),
    (ALARM, "prove_by_independence", "P(B, E, A) == P(B) P(E) P(A | B, E)"),
    (ALARM, "prove_by_independence", "P(J | A, B or E) == P(J | A)"),
    (ALARM, "prove_by_algebra", "0.9 * 0.005 / 0.05425 == 18/217"),
    (ALARM, "prove_by_algebra", "Σ_e Σ_a P(e) P(a | B, e) P(B) == P(B) Σ_e P(e) Σ_a P(a | B, e)"),
    (ALARM, "prove_by_algebra", "sqrt(8) / 4 == 1 / sqrt(2)"),
    (ALARM, "prove_by_inference", "P(B | M) == 32930690/586817249"),
    (CERTAIN, "prove_law", "P(B) == P(B | A) P(A) + P(B | ~A) P(~A)"),  # entries are always defined
    (WILDCARD_ROWS, "prove_by_independence", "P(B | S = x, A) == P(B | S = x)"),
    ("independent A, B, C", "prove_by_independence", "P(A or B, ~C) == P(A or B) P(~C)"),
    ("independent A, B given C", "prove_by_independence", "P(A | B, ~C) == P(A | ~C)"),
    ("pairwise independent A, B, C", "prove_by_independence", "P(A, C) == P(A) P(C)"),
    (ALARM, "prove_law", "P(B)^2 == (1 - P(~B))^2"),
    (ALARM, "prove_law", "P(B + E > 1 | B + E >= 1) == P(B, E) / P(B or E)"),
    ("P(A) = p", "prove_by_algebra", "2^(p + 1) == 2 * 2^p"),
    ("event A; var X", "prove_law", "P(A) == Σ_x P(A | x) P(x)"),
    ("var X in 1..1; event A", "prove_law", "P(X, A) + P(X, ~A) == P(X)"),
    (DICE, "prove_law", "P(A + B + C + D + F + G > 9) == 1 - P(not (A + B + C + D + F + G > 9))"),
    (DICE, "prove_law", "P(S = 9 | A = 1) == P(S = 9, A = 1) / P(A = 1)"),
    ("event A; var X", "prove_by_algebra", "Σ_x (P(A | x) + P(A | x)) == 2 Σ_x P(A | x)"),
    ("var X in 1..3; let S = 2X", "prove_law", "P(S, X > 3) == 0"),
    ("var X, Y", "prove_law", "Σ_x Σ_y P(x, y) == Σ_y P(y)"),
    ("var X; event A", "prove_law", "P(A or X > 1) == P(A) + P(~A, X > 1)"),
    ("var X in 1..3; let S = 2X", "prove_law", "P(S in {2, 4}) == P(X = 1) + P(X = 2)"),
    ("independent A, B; event C", "prove_law", "P(C | A, B) == P(A, B, C) / P(A, B)"),
    (ALARM, "prove_law", "P(J | A) == P(J, A) / (1 - P(~A))"),
    (ALARM, "prove_by_algebra", "1 == P(A) P(A)^(-1)"),
    (CERTAIN, "prove_by_algebra", "1 + P(~A) == P(~A)^0 + P(~A)^1"),
    (
        CERTAIN,
        "prove_by_algebra",
        "P(B) / P(~A) == 2 P(B) / (2 P(~A))",
    ),  # where the left side is defined
    (CERTAIN, "prove_by_independence", "P(B | ~A) == P(B | ~A)"),
    ("A, B -> C; exclusive A, B", "prove_by_independence", "P(A, B, C) == P(A) P(B) P(C | A, B)"),
    (
        "A, B -> C; independent A, B; P(A) = 0",
        "prove_by_independence",
        "P(A, B, C) == P(A) P(B) P(C | A, B)",
    ),
    (CERTAIN, "prove_by_algebra", "1 == (1 + P(B | ~A)) / (1 + P(B | ~A))"),
    (DIE, "prove_law", "Σ_x P(X = 3 | x or X < 2) == 1 - P(X < 3 | X < 2 or X = 3)"),
    ("P(A) < 1/2", "prove_by_algebra", "1 == (1 - P(A)) / (1 - P(A))"),
    ("P(A) = p", "prove_by_algebra", "(p if p + (1 - p) = 1 else 0) == p"),
    (DIE, "prove_law", "P(X > 1 | X) == P(X > 1, X) / (1 - (1 - P(X)))"),  # at its possible states
]
UNSOUND = [
    (SYMMETRIC, "prove_law", "P(A | B) == P(B | A)"),  # holds only for these numbers
    (ALARM, "prove_law", "P(J) == P(J | A) + P(J | ~A)"),
    (ALARM, "prove_law", "P(B or E) == P(B) + P(E)"),
    (ALARM, "prove_law", "P(B, E) == P(B) P(E)"),
    (ALARM, "prove_law", "P(J | ~A) == 1 - P(J | A)"),
    (ALARM, "prove_law", "P(B, J) == Σ_e Σ_a P(B, e, J)"),
    (ALARM, "prove_law", "P(B, J) == Σ_e P(e, J)"),
    (ALARM, "prove_law", "P(B, J) == Σ_e Σ_e P(B, e, J)"),
    (ALARM, "prove_law", "P(B + E >= 1) == P(B + E >= 2)"),
    (ALARM, "prove_law", "P(J | do(A)) == P(J | A)"),
    (ALARM, "prove_law", "max(P(B), 1/10^30) == P(B)"),
    (CERTAIN, "prove_law", "P(C) == P(C | A) P(A) + P(C | ~A) P(~A)"),  # P(¬A) = 0
    (CERTAIN, "prove_law", "P(C) == Σ_a P(C | a) P(a)"),
    (CERTAIN, "prove_law", "P(B | ~A) == P(B, ~A) / P(~A)"),
    (CERTAIN, "prove_by_independence", "P(C | B, ~A) == P(C | B)"),
    (ALARM, "prove_by_independence", "P(B | E, A) == P(B | A)"),  # a collider
    (ALARM, "prove_by_independence", "P(B | E, J) == P(B | J)"),  # and its descendant
    (ALARM, "prove_by_independence", "P(B | E, J or M) == P(B | J or M)"),
    (ALARM, "prove_by_independence", "P(J, M) == P(J) P(M)"),
    (ALARM, "prove_by_independence", "P(J | M, A or B) == P(J | A or B)"),
    (ALARM, "prove_by_independence", "P(J | A) == P(J | A, B)"),
    (ALARM, "prove_by_independence", "P(B, E) == P(B) P(B)"),
    (ALARM, "prove_by_independence", "P(B, E) == 2 P(B) P(E)"),
    (WILDCARD_ROWS, "prove_by_independence", "P(B | S = y, A) == P(B | S = y)"),
    (WILDCARD_ROWS, "prove_by_independence", "P(B | S = x, C) == P(B | S = x)"),
    ("P(A) = 0.5; P(B) = 0.4; P(A B) = 0.2", "prove_by_independence", "P(A, B) == P(A) P(B)"),
    ("pairwise independent A, B, C", "prove_by_independence", "P(A, B, C) == P(A) P(B) P(C)"),
    ("independent A, B given C", "prove_by_independence", "P(A | B) == P(A)"),
    ("independent A, B given C = true", "prove_by_independence", "P(A | B, ~C) == P(A | ~C)"),
    ("event C; independent A, B", "prove_by_independence", "P(A | B, C) == P(A | C)"),
    ("independent A or B, C", "prove_by_independence", "P(A, C) == P(A) P(C)"),
    (ALARM, "prove_by_algebra", "0.9 * 0.005 / 0.05425 == 0.083"),
    (ALARM, "prove_by_algebra", "P(B) == 0.001"),  # true, but not a premise
    (ALARM, "prove_by_algebra", "Σ_e P(e) P(A | B, e) == P(E) Σ_e P(A | B, e)"),
    (ALARM, "prove_by_algebra", "Σ_a P(J | a) Σ_a P(M | a) == Σ_a P(J | a) P(M | a)"),
    (ALARM, "prove_by_algebra", "abs(P(B) - 1/2) == P(B) - 1/2"),
    (ALARM, "prove_by_algebra", "0/0 == 1"),
    (ALARM, "prove_by_inference", "P(B | M) == 0.056"),
    (ALARM, "prove_by_algebra", "((P(B) - 1/2)^2)^0.5 == P(B) - 1/2"),  # holds only for P(B) ≥ 1/2
    (ALARM, "prove_law", "((P(B) - 1)^2)^0.5 == 1 - P(B)"),
    (ALARM, "prove_law", "P(B) / (P(E) - P(E)) == 1"),
    (ALARM, "prove_law", "P(B | E, ~E) == P(B | E, ~E)"),
    (ALARM, "prove_law", "P(B) == Σ_b P(B, b) P(E)"),
    (ALARM, "prove_by_independence", "P(B, E) == P(B)"),
    ("independent A, B; A -> B", "prove_by_independence", "P(B | do(A)) == P(B)"),
    (CERTAIN, "prove_law", "P(B) == P(B) P(~A) / P(~A)"),
    (CERTAIN, "prove_law", "P(C | A + B = 0) == 1 - P(~C | A + B = 0)"),
    (DIE, "prove_law", "P(X = 1 | X + X = 6) == 1 - P(X != 1 | X + X = 6)"),
    ("event A; var X", "prove_by_algebra", "Σ_x P(A) == 3 P(A)"),  # X may have any number of states
    ("event A; var X", "prove_by_algebra", "Σ_x P(A) == 2 P(A)"),
    ("event A; var X", "prove_law", "Σ_x P(A) == 3 P(A)"),
    ("event A; var X", "prove_law", "Σ_{x, a} P(A) == 6 P(A)"),
    ("var X in 1..3; let S = 2X", "prove_law", "P(S, X > 1) == 0"),
    ("var X in 1..3", "prove_law", "P(X, X > 1) == 0"),
    ("var X, Y; event A", "prove_law", "Σ_x P(A) == Σ_y P(A)"),  # the state counts may differ
    ("var X, Y; event A", "prove_by_algebra", "Σ_x P(A) == Σ_y P(A)"),
    ("var X", "prove_by_algebra", "(X - 1) (X - 2) (X - 3) == 0"),
    ("var X; event A", "prove_law", "P(A, X > 1) == 0"),
    ("exclusive A, B; event C", "prove_law", "P(C | A, B) == P(A, B, C) / P(A, B)"),
    (CERTAIN, "prove_law", "1 == P(~A) / (1 - P(A))"),  # would imply 1 = 0
    (CERTAIN, "prove_by_algebra", "1 == P(~A) / P(~A)"),
    (CERTAIN, "prove_by_algebra", "1 == (1 + P(C | ~A)) / (1 + P(C | ~A))"),
    (CERTAIN, "prove_by_algebra", "1 == P(~A) P(~A)^(-1)"),
    (DIE, "prove_by_algebra", "3 == Σ_x ((P(x) + P(x)) / (P(x) + P(x)))"),
    ("P(A) = p; P(A) = 0", "prove_by_algebra", "1 == p / p"),
    ("P(A) = 1/2", "prove_by_algebra", "(1 if P(A) = 1/2 else 0) == 0"),
    (ALARM, "prove_by_algebra", "Σ_a P(a) [A] == [A] Σ_a P(a)"),
    ("P(A) = 1/2", "prove_by_algebra", "[P(A) = 1/2] == 0"),
    (
        f"{CERTAIN}; independent A, B",
        "prove_by_independence",
        "P(B | ~A) == P(B)",
    ),  # 0.1 is not 0.5
    (
        f"{CERTAIN}; independent A, B; event D",
        "prove_by_independence",
        "P(B, D | ~A) == P(B) P(D | ~A, B)",
    ),
    (IMPOSSIBLE_STATE, "prove_by_independence", "P(B, D | X) == P(B) P(D)"),
    ("var X ~ bernoulli(1); event A", "prove_law", "P(A | X = 0) == 1 - P(~A | X = 0)"),
    ("exclusive A, B; independent A, C", "prove_law", "P(C | A, B) == 1 - P(~C | A, B)"),
    (ALARM, "prove_law", "P(B) / (1 - 1) == 1"),
    # C is not in the network.
    (UNCONNECTED_EVENT, "prove_by_independence", "P(B | S = x, C) == P(B | S = x)"),
    (DIE, "prove_by_inference", "P(X) == 1"),
    ("var X in 1..3", "prove_law", "P(X) == P(X = 1)"),  # must hold in every state of X
]


@pytest.mark.parametrize(("problem", "method", "claim"), SOUND)
def test_kernel_accepts_sound_equation(problem, method, claim):
    harness = KernelHarness(problem)
    actual = harness.prove_claim(method, claim).claim
    assert actual == create_equation(*map(harness.parse_term, claim.split(" == ")))


@pytest.mark.parametrize(("problem", "method", "claim"), UNSOUND)
def test_kernel_rejects_unsound_equation(problem, method, claim):
    with pytest.raises(UnsoundClaimError):
        KernelHarness(problem).prove_claim(method, claim)


def test_given_requires_stated_entry():
    harness = KernelHarness(ALARM)
    assert harness.prove_given("P(A | E, ~B)").right == harness.parse_term("0.29")
    for text in ("P(A | B)", "P(B | A)", "P(J | A, B)", "P(J)"):
        with pytest.raises(UnsoundClaimError):
            harness.prove_given(text)


def test_fact_requires_stated_claim():
    harness = KernelHarness("P(A) = P(B) = 0.2; P(C) < 0.5; exclusive A, B")
    a, b, c, half = map(harness.parse_term, ("P(A)", "P(B)", "P(C)", "0.5"))
    assert harness.kernel.prove_fact(create_equation(b, a)).left == b
    assert harness.kernel.prove_fact(create_equation(harness.parse_term("0.2"), b, a)).right == a
    for claim in (create_equation(a, c), create_equation(c, half), Relation((a, b), ("<",))):
        with pytest.raises(UnsoundClaimError):
            harness.kernel.prove_fact(claim)
    with pytest.raises(UnsoundClaimError):
        harness.kernel.prove_fact(Exclusive((harness.get_event("A"), harness.get_event("C"))))


def test_law_requires_premise_that_excludes_outcomes():
    harness = KernelHarness("exclusive A, B; C implies A; P(D) = 1; P(F) = 0; P(A) = 0.3")
    a, b, c = map(harness.get_event, "ABC")
    premises = {
        "P(A or B) == P(A) + P(B)": harness.kernel.prove_fact(Exclusive((a, b))),
        "P(A, C) == P(C)": harness.kernel.prove_fact(Implies(c, a)),
        "P(A, D) == P(A)": harness.prove_given("P(D)"),
        "P(A or F) == P(A)": harness.prove_given("P(F)"),
    }
    for claim, premise in premises.items():
        harness.prove_claim("prove_law", claim, [premise])
        with pytest.raises(UnsoundClaimError):
            harness.prove_claim(
                "prove_law", claim, [t for t in premises.values() if t is not premise]
            )
    with pytest.raises(UnsoundClaimError):  # exclusive, but not declared a partition
        harness.prove_claim("prove_law", "P(A) + P(B) == 1", premises.values())
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_law", "P(A) == 1", [harness.prove_given("P(A)")])


def test_extend_and_joined_reject_mismatched_premises():
    harness = KernelHarness(ALARM)
    premises = [harness.prove_given("P(B)"), harness.prove_given("P(E)")]
    product = harness.prove_claim("prove_by_independence", "P(B, E) == P(B) P(E)")
    theorem = harness.kernel.extend_equation(product, harness.parse_term("0.001 * 0.002"), premises)
    assert theorem.left == harness.parse_term("P(B, E)")
    with pytest.raises(UnsoundClaimError):
        harness.kernel.extend_equation(product, harness.parse_term("0.001 * 0.001"), premises)
    with pytest.raises(UnsoundClaimError):
        harness.kernel.join_equations(product, premises[0])


def test_follows_rejects_inequality_as_premise():
    harness = KernelHarness("P(A) < 0.5")
    bound = harness.kernel.prove_fact(harness.model.problem.facts[0].claim)
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_by_algebra", "P(A) == 0.5", [bound])


def test_instance_rejects_impossible_condition():
    harness = KernelHarness("var X, Y in 1..2; P(X) = [1, 0]; X -> Y; P(Y | X) = 1 if X = Y else 0")
    law = harness.prove_claim("prove_law", "P(X | Y) == P(X, Y) / P(Y)")
    x, y = (harness.model.problem.variables[name] for name in "XY")
    assert harness.kernel.prove_instance(law, {x: "1", y: "1"}).left == harness.parse_term(
        "P(X=1 | Y=1)"
    )
    for assignment in ({x: "1", y: "2"}, {x: "3", y: "1"}):
        with pytest.raises(UnsoundClaimError):
            harness.kernel.prove_instance(law, assignment)


def test_follows_rejects_summed_law_with_impossible_condition():
    harness = KernelHarness(
        "var X, Y in 1..2; P(X) = [1, 0]; X -> Y -> C; P(Y | X) = 1/2; P(C | Y) = Y/4"
    )
    law = harness.prove_claim("prove_law", "P(X, C) == P(X) P(C | X)")
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_by_algebra", "Σ_x P(x, C) == Σ_x P(x) P(C | x)", [law])


def test_theorem_and_step_reject_unproved_claim():
    claim = create_equation(*map(KernelHarness(ALARM).parse_term, ("P(B)", "1")))
    with pytest.raises(UnsoundClaimError):
        Theorem(claim)
    with pytest.raises(UnsoundClaimError):
        Step(claim, "given")


def test_remark_rejects_message_with_claim():
    assert create_remark(create_message("order.chosen", order=())).claim.key == "order.chosen"
    claim = create_equation(*map(KernelHarness(ALARM).parse_term, ("P(B)", "1")))
    with pytest.raises(UnsoundClaimError):
        create_remark(create_message("claim.true", claim=claim))


def test_law_checks_forty_events_without_enumeration():
    names = [f"A{i}" for i in range(1, 41)]
    harness = KernelHarness(f"event {', '.join(names)}")
    negations = ", ".join(f"~{name}" for name in names)
    harness.prove_claim("prove_law", f"P({' or '.join(names)}) == 1 - P({negations})")
    hidden = ", ".join(name.lower() for name in names[1:])
    harness.prove_claim("prove_law", f"P(A1) == Σ_{{{hidden}}} P(A1, {hidden})")
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_law", f"P({' or '.join(names[1:])}) == 1 - P({negations})")


def test_law_rejects_claim_above_case_limit(monkeypatch):
    harness, claim = KernelHarness("event A, B"), "P(A or B) == P(A) + P(B) - P(A, B)"
    monkeypatch.setattr(identities, "MAX_CASES", 4)
    harness.prove_claim("prove_law", claim)
    monkeypatch.setattr(identities, "MAX_CASES", 3)
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_law", claim)


def test_kernel_rejects_maximum_as_sum_or_single_term():
    harness = KernelHarness("event A, B")
    total = harness.parse_term("Σ_a P(B, a)")
    maximum = Binder(total.variables, total.body, "max")
    for method in (harness.kernel.prove_law, harness.kernel.prove_by_algebra):
        for other in ("P(B)", "P(B, A)", "P(B, ~A)"):
            with pytest.raises(UnsoundClaimError):
                method(harness.parse_term(other), maximum)


def test_law_uses_partition_and_exclusive_premises():
    harness = KernelHarness("partition A, B, C; exclusive A and D, F; exclusive F, G")
    partition, compound, pair = (
        harness.kernel.prove_fact(f.claim) for f in harness.model.problem.facts
    )
    for claim, premise in [
        ("P(A) + P(B) + P(C) == 1", partition),
        ("P(~A) == P(B or C)", partition),
        ("P(D) == Σ_f P(D, f | A or B or C)", partition),
        ("P(A, D, F) == 0", compound),
        ("P(F, ~G) == P(F)", pair),
    ]:
        harness.prove_claim("prove_law", claim, [premise])
    harness.prove_claim("prove_law", "P(A, B) + P(F, G) == 0", [partition, pair])
    for claim in ("P(A) + P(B) == 1", "P(C) == 0", "P(F or G) == 1", "P(G) == 0", "P(A, F) == 0"):
        for premises in ([partition], [compound], [pair], [pair, partition]):
            with pytest.raises(UnsoundClaimError):
                harness.prove_claim("prove_law", claim, premises)


def test_follows_rejects_circular_premises():
    harness = KernelHarness("event A")
    forward, backward = (
        harness.prove_claim("prove_law", c) for c in ("P(A) == 1 - P(~A)", "P(~A) == 1 - P(A)")
    )
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_by_algebra", "P(A) == 1/2", [forward, backward])


def test_fact_rejects_conditional_entry_under_prior():
    harness = KernelHarness("prior p ~ uniform(0, 1); network; P(A) = p")
    with pytest.raises(UnsoundClaimError):
        harness.kernel.prove_fact(
            create_equation(harness.parse_term("P(A)"), harness.parse_term("p"))
        )


def test_kernel_checks_sum_over_thirty_variables_without_expansion():
    names = [f"A{i}" for i in range(1, 31)]
    harness = KernelHarness(f"event B, {', '.join(names)}")
    indices = ", ".join(name.lower() for name in names)
    joint = f"{{{indices}}} P(B, {indices})"
    harness.prove_claim("prove_law", f"P(B) == Σ_{joint}")
    harness.prove_claim("prove_by_algebra", f"Σ_{joint} P(B) == P(B) Σ_{joint}")
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_law", "P(B) == max_a1 P(B, a1)")


def test_law_treats_comparison_as_atomic_event():
    dice = [f"X{i}" for i in range(1, 21)]
    harness = KernelHarness(f"var {', '.join(dice)} in 1..6; let S = {' + '.join(dice)}")
    for event in ("S = 70", "S in {70, 71}", f"{' + '.join(dice)} > 70"):
        harness.prove_claim("prove_law", f"P(not ({event})) == 1 - P({event})")


@pytest.mark.parametrize(
    ("problem", "claim", "given"),
    [
        ("P(A) = abs(p - 1/2)", "P(A) == p - 1/2", "P(A)"),
        ("P(A) = abs(p - 1/2)", "p - 1/2 == P(A)", "P(A)"),
        ("P(A) = p; P(B) = abs(p - 1/2)", "P(B) + 1 == p + 1/2", "P(B)"),
        ("P(A) = p; P(B) = abs(p - 1/2)", "abs(P(A) - 1/2) + 1 == p + 1/2", "P(A)"),
    ],
)
def test_follows_rejects_claim_that_holds_on_one_branch_of_abs(problem, claim, given):
    harness = KernelHarness(problem)
    premise = harness.prove_given(given)
    with pytest.raises(UnsoundClaimError):
        harness.prove_claim("prove_by_algebra", claim, [premise])
