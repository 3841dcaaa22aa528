"""The kernel enforces the side conditions without which valid steps would prove a false claim."""

from fractions import Fraction

import pytest
from msgspec.structs import replace

from symprob.backends.facts.value_range import ExampleDistribution
from symprob.core import terms
from symprob.core.messages import DisplayTable
from symprob.core.terms import CERTAIN_EVENT, ONE, ZERO, Div, Mul, Parameter, Pow, create_integral
from symprob.kernel import UnsoundClaimError, bounds, densities, eliminations, products
from symprob.kernel.counterexamples import prove_disagreement
from symprob.kernel.equations import EquationKernel
from symprob.kernel.factors import SumProduct
from symprob.kernel.graphs import GraphKernel
from symprob.kernel.noisy_or import prove_effects_absent
from symprob.topics.events.decisions.unknowns import Unknowns
from tests.kernel.harness import KernelHarness

CERTAIN = "A -> B; P(A) = 1; P(B | A) = 0.5; P(B | ~A) = 0.1"
IMPOSSIBLE_STATE = "var X in 1..2; X -> A; P(X) = [1, 0]; P(A | X) = 1/2"
COIN = "prior t ~ uniform(0, 1); network; P(A) = t"


def assert_unsound(*calls):
    for call in calls:
        with pytest.raises(UnsoundClaimError):
            call()


def test_law_rejects_zero_for_entry_with_impossible_condition():
    harness = KernelHarness(CERTAIN)
    zero_theorem = harness.prove_claim("prove_by_inference", "P(B, ~A) == 0")
    assert_unsound(lambda: harness.prove_claim("prove_law", "P(B | ~A) == 0", [zero_theorem]))


def test_law_with_premise_rejects_impossible_condition_state():
    harness = KernelHarness(IMPOSSIBLE_STATE)
    zero_theorem = harness.prove_claim("prove_by_inference", "P(A, X = 2) == 0")
    assert_unsound(lambda: harness.prove_claim("prove_law", "P(A, X = 2 | X) == 0", [zero_theorem]))


def test_extend_rejects_cancelling_zero_denominator():
    harness = KernelHarness(IMPOSSIBLE_STATE)
    law = harness.prove_claim("prove_law", "1 == P(A, X) / (P(X) P(A | X))")
    values = [
        harness.prove_given("P(X = 1)"),
        harness.prove_claim("prove_by_inference", "P(A, X = 2) == 0"),
    ]
    values.append(
        harness.prove_claim("prove_by_independence", "P(A, X = 1) == P(X = 1) P(A | X = 1)")
    )
    assert_unsound(
        lambda: harness.kernel.extend_equation(law, harness.parse_term("2 - X"), values)
    )  # 1 = 0 at X = 2
    assert harness.kernel.extend_equation(law, harness.parse_term("P(A, X) / P(X) / P(A | X)"))


def test_law_rejects_negative_power_of_zero():
    harness = KernelHarness(CERTAIN)
    zero = harness.parse_term("P(~A)")
    assert_unsound(lambda: harness.kernel.prove_law(ONE, Mul((zero, Pow(zero, terms.to_expr(-1))))))


def test_law_rejects_intervention_or_table_as_zero_premise():
    harness = KernelHarness(
        "var X in 1..2; X -> A -> B; P(X) = uniform; P(A | X) = 0; P(B | A) = 0"
    )
    intervention = harness.prove_claim("prove_by_inference", "P(B | do(A)) == 0")
    entries = [harness.prove_given(f"P(A | X = {state})") for state in "12"]
    table = harness.prove_claim("prove_by_algebra", "P(A | X) == 0", entries)
    for premise in (intervention, table):
        assert_unsound(
            lambda premise=premise: harness.prove_claim("prove_law", "P(A, B) == 0", [premise])
        )


def test_kernel_rejects_dropping_parameter_from_condition():
    harness = KernelHarness(COIN)
    marginal = harness.parse_term("P(A)")  # 1/2, whereas P(A | t) = t
    likelihood = densities.create_likelihood_term(marginal.event, harness.model.problem.priors)
    assert_unsound(
        lambda: harness.kernel.prove_law(likelihood, marginal),
        lambda: eliminations.prove_alias(likelihood, marginal),
    )


def test_follows_rejects_likelihood_as_constant_of_integral():
    harness, t = KernelHarness(COIN), Parameter("t")
    likelihood = densities.create_likelihood_term(
        harness.get_event("A"), harness.model.problem.priors
    )
    assert harness.kernel.prove_by_algebra(
        create_integral(t, ZERO, ONE, t), Div(ONE, terms.to_expr(2))
    )
    assert_unsound(
        lambda: harness.kernel.prove_by_algebra(
            create_integral(t, ZERO, ONE, likelihood), likelihood
        )
    )


def test_fact_based_rules_reject_problem_with_prior():
    harness = KernelHarness(COIN)
    backend, prob, t = harness.backend, harness.parse_term("P(A)"), Parameter("t")
    pair = [ExampleDistribution((), {}, {t: Fraction(value)}) for value in (0, 1)]
    assert_unsound(
        lambda: bounds.prove_verdict(backend, terms.create_equation(prob, t), True),
        lambda: bounds.prove_value_range(backend, prob),
        lambda: prove_disagreement(backend, pair, prob, ()),
        lambda: Unknowns(backend, [prob]),
        lambda: EquationKernel(harness.kernel, prob),
    )


def test_kernel_rejects_enumerating_variable_without_states():
    harness = KernelHarness("var X; X -> A; event B, C; P(B) = P(C) = 1/2")
    backend = harness.backend
    table, summed = (SumProduct(backend, harness.parse_term(text)) for text in ("P(X)", "P(A)"))
    factor = summed.eliminate_variable(harness.model.problem.variables["X"])
    rules = ["P(B, C)", "P(B, ~C)", "P(~B, C)", "P(~B, ~C)", "P(B) P(C)"]
    values = [harness.prove_claim("prove_by_inference", f"{rule} == 1/4") for rule in rules]
    (claim,) = (question.query for question in harness.model.questions("independent(B, C, X)"))
    assert_unsound(
        lambda: eliminations.prove_marginal(table, harness.parse_term("P(X > 1)")),
        lambda: eliminations.prove_table_by_inference(table),
        lambda: eliminations.prove_factor_definition(summed, factor, tabulated=True),
        lambda: products.prove_independence(backend, claim, values),
    )


def test_bound_rejects_positive_claim_for_possibly_zero_probability():
    harness = KernelHarness("var X; P(A) = 0; event B, C")
    for query, prob in [("P(B | A)", "P(A)"), ("P(B | C)", "P(C, X > 1)")]:
        equations = EquationKernel(harness.kernel, harness.parse_term(query))
        with pytest.raises(UnsoundClaimError):
            equations.prove_bound(harness.parse_term(prob), ">", ZERO)


def test_named_rejects_table():
    harness = KernelHarness(IMPOSSIBLE_STATE)
    assert_unsound(
        lambda: EquationKernel(harness.kernel, ONE).define_unknown(
            harness.parse_term("P(X)"), Parameter("x")
        )
    )


def test_disagreement_rejects_undeclared_state_and_intervention():
    harness = KernelHarness("event A, B; P(A) < 1/2")
    prob, with_intervention = harness.parse_term("P(A)"), harness.parse_term("P(A) + P(A | do(~A))")
    first, second = harness.backend.solver.get_value_range(prob).examples
    a, b = (harness.get_event(name).variable for name in "AB")
    invalid = replace(first, cells=[({a: "maybe", b: "true"}, Fraction(1))])
    assert_unsound(
        lambda: prove_disagreement(harness.backend, (invalid, second), prob, ()),
        lambda: prove_disagreement(harness.backend, (first, second), with_intervention, ()),
    )


def test_disagreement_rejects_example_that_contradicts_table():
    harness = KernelHarness("A -> B; P(A) = 1/2")
    for prob in map(harness.parse_term, ("P(A)", "P(A, B)")):
        pair = [ExampleDistribution((), {prob: Fraction(value)}, {}) for value in ("1/2", "1/4")]
        with pytest.raises(UnsoundClaimError):
            prove_disagreement(harness.backend, pair, prob, ())


def test_independent_rejects_wrong_number_in_grid():
    harness = KernelHarness("P(A) = P(B) = 1/2; P(A, B) = 1/4")
    (claim,) = (question.query for question in harness.model.questions("independent(A, B)"))
    values = [
        harness.prove_claim("prove_by_inference", f"{side} == 1/4")
        for side in ("P(A, B)", "P(A) P(B)")
    ]

    def prove_with_grid(numbers):
        cell = terms.create_equation(values[1].left, harness.parse_term(numbers), values[1].right)
        return products.prove_independence(
            harness.backend, claim, values, DisplayTable((), ((cell,),))
        )

    assert prove_with_grid("1/2 * 1/2").claim == claim
    assert_unsound(lambda: prove_with_grid("1/2 * 1/3"))


def test_conditioned_rejects_impossible_condition():
    for text in ("exclusive A, B; event C", "A, B -> C; exclusive A, B", f"{CERTAIN}; A -> C"):
        harness = KernelHarness(text)
        prob = harness.parse_term("P(C | ~A)" if CERTAIN in text else "P(C | A, B)")
        with pytest.raises(UnsoundClaimError):
            eliminations.prove_conditional_definition(harness.backend, prob, CERTAIN_EVENT, None)


def test_conditioned_can_keep_entire_condition():
    harness = KernelHarness(CERTAIN)
    prob = harness.parse_term("P(B | A)")
    ratio = eliminations.prove_conditional_definition(harness.backend, prob, prob.given, None).right
    assert harness.backend.evaluate_term(ratio) == Fraction(1, 2)


def test_inferred_returns_table_with_label_column_per_variable():
    harness = KernelHarness(IMPOSSIBLE_STATE)
    table, _ = eliminations.prove_table_by_inference(
        SumProduct(harness.backend, harness.parse_term("P(X)"))
    )
    assert (table.table.rows, table.table.label_column_count) == ((("1", ONE), ("2", ZERO)), 1)


def test_multiplied_out_returns_table_with_probability_as_header():
    harness = KernelHarness(IMPOSSIBLE_STATE)
    head = harness.parse_term("P(X, A)")
    table, _ = eliminations.prove_product_table(SumProduct(harness.backend, head))
    assert (table.table.header[-1], table.table.rows[0][-1].value) == (head, Fraction(1, 2))


def test_trail_rejects_observed_endpoint():
    harness = KernelHarness("A -> B")
    kernel = GraphKernel(harness.backend)
    endpoints = [harness.get_event(n).variable for n in "AB"]
    assert_unsound(
        lambda: kernel.prove_trail(endpoints, endpoints[:1], True),
        lambda: kernel.prove_trail(endpoints, endpoints[1:], True),
    )


def test_all_absent_rejects_event_outside_network():
    harness = KernelHarness("noisy_or F { A: 0.4 }; P(A) = 1/2")
    other = KernelHarness("event F, A, C")
    actual = prove_effects_absent(harness.backend, harness.parse_term("P(~F | A)")).right
    assert actual == harness.parse_term("1 - 0.4")
    assert_unsound(lambda: prove_effects_absent(harness.backend, other.parse_term("P(~F | C)")))
