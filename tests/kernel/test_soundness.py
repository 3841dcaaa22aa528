"""False or misnamed lines that the kernel must reject. Each has a true twin that it accepts."""

import json
from fractions import Fraction

import pytest
from msgspec.structs import replace

import symprob
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems.families import FAMILIES
from symprob.core.terms import Is, Prob, Variable
from symprob.derivation.chain import Chain
from symprob.derivation.steps import Step, list_theorems
from symprob.kernel import Kernel, UnsoundClaimError, estimates, moments
from symprob.kernel.conclusions import conclude_query
from symprob.kernel.equations import EquationKernel
from symprob.kernel.factors import SumProduct
from symprob.kernel.theorem import KernelViolationError
from symprob.topics import SOLVER
from tests.kernel.harness import KernelHarness

SCREENING = "P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05"


@pytest.mark.parametrize(
    ("query", "field", "expected"), [("E[X]", "mean", 5), ("Var(X)", "variance", Fraction(5, 2))]
)
def test_named_rejects_mistyped_family_formula(monkeypatch, query, field, expected):
    problem = "var X ~ binomial(10, 1/2)"
    harness = KernelHarness(problem)
    theorem = moments.prove_distribution_moment(harness.backend, harness.parse_term(query))
    assert terms.evaluate_expr(theorem.right) == expected

    family = FAMILIES["binomial"]

    def define_mistyped(*arguments):
        return replace(family.define(*arguments), **{field: terms.to_expr(20)})

    monkeypatch.setitem(FAMILIES, "binomial", replace(family, define=define_mistyped))
    harness = KernelHarness(problem)
    with pytest.raises(UnsoundClaimError, match="binomial has another"):
        moments.prove_distribution_moment(harness.backend, harness.parse_term(query))


@pytest.mark.parametrize(
    ("problem", "question", "false_answer"),
    [
        (SCREENING, "P(D | T)", Fraction(7)),
        (SCREENING, "P(D | T) > 0.5", True),
        (SCREENING, "independent(D, T)", True),
        ("A -> B -> C", "dsep(A, C | B)", False),
    ],
)
def test_conclude_query_rejects_answer_that_steps_refute(problem, question, false_answer):
    model = symprob.parse(problem)
    solution = model.derive(question).solution
    query, lines = solution.question.query, list_theorems(solution.steps)
    assert solution.conclusion.is_verified
    assert solution.conclusion.result == (query, solution.answer)
    with pytest.raises(KernelViolationError, match="the steps give"):
        conclude_query(model.knowledge, query, false_answer, lines)


def test_conclude_query_does_not_verify_answer_under_other_derivation():
    model = symprob.parse(SCREENING)
    lines = list_theorems(model.derive("P(T)").steps)
    (question,) = model.questions("P(D | T)")
    assert not conclude_query(model.knowledge, question.query, Fraction(7), lines).is_verified


@pytest.mark.parametrize(
    "caption", [terms.create_equation(terms.ZERO, terms.ONE), create_message("claim.true")]
)
def test_tabulated_rejects_caption_that_claims(caption):
    rows = [("D", KernelHarness(SCREENING).prove_given("P(D)"))]
    assert estimates.tabulate_theorems(create_message("data.counts"), (), rows).table
    with pytest.raises(UnsoundClaimError, match="not the caption"):
        estimates.tabulate_theorems(caption, (), rows)


def test_law_rejects_variable_with_other_states():
    def sum_states(variable):
        return terms.create_addition(Prob(Is(variable, state)) for state in variable.states)

    harness = KernelHarness("var X in 1..6")
    harness.kernel.prove_law(sum_states(harness.model.problem.variables["X"]), terms.ONE)
    with pytest.raises(UnsoundClaimError, match="variable X differs"):
        harness.kernel.prove_law(sum_states(Variable("X", ("1", "2"), "discrete")), terms.ONE)


def test_follows_rejects_premise_from_other_context():
    harness = KernelHarness("network; prior p ~ uniform(0, 1); P(A) = p; P(B) = p")
    joint, product = map(harness.parse_term, ("P(A, B)", "P(A) P(B)"))
    conditional_kernel = Kernel(harness.backend.given_parameters)
    premise = conditional_kernel.prove_by_independence(joint, product)
    conditional_kernel.prove_by_algebra(joint, product, [premise])
    with pytest.raises(KernelViolationError, match="another problem"):
        harness.kernel.prove_by_algebra(joint, product, [premise])


def test_follows_rejects_symbol_with_two_definitions():
    harness = KernelHarness("P(A, B) = 0.1")
    first, second = map(harness.parse_term, ("P(A)", "P(B)"))
    symbol = terms.Parameter("x")
    premises = [
        EquationKernel(harness.kernel, prob).define_unknown(prob, symbol)
        for prob in (first, second)
    ]
    harness.kernel.prove_by_algebra(first, symbol, premises[:1])
    with pytest.raises(KernelViolationError, match="two meanings"):
        harness.kernel.prove_by_algebra(first, second, premises)


@pytest.mark.parametrize("method", ["prove_law", "prove_by_algebra"])
@pytest.mark.parametrize("roots", [{"X": (2, 3)}, {"X": (2, 3, 4, 5)}, {"X": (2,), "Y": (2,)}])
def test_kernel_rejects_identity_of_few_state_counts(method, roots):
    harness = KernelHarness("var X; var Y")
    factors = [
        terms.create_subtraction(terms.Binder((variable,), terms.ONE), terms.to_expr(root))
        for name, variable in harness.model.problem.variables.items()
        for root in roots.get(name, ())
    ]
    prove = getattr(harness.kernel, method)
    product = terms.create_product(factors)
    prove(terms.create_subtraction(product, product), terms.ZERO)
    with pytest.raises(UnsoundClaimError):
        prove(product, terms.ZERO)


def test_follows_rejects_premise_about_integration_variable():
    harness = KernelHarness("P(A) = p; P(B) = q; p = q")
    p, q = terms.Parameter("p"), terms.Parameter("q")
    premise = harness.kernel.prove_fact(terms.create_equation(q, p))
    harness.kernel.prove_by_algebra(terms.Mul((p, q)), terms.Mul((p, p)), [premise])
    left, right = (
        terms.create_integral(p, terms.ZERO, terms.ONE, terms.Mul((p, s))) for s in (q, p)
    )
    with pytest.raises(UnsoundClaimError, match="index of a sum or an integral"):
        harness.kernel.prove_by_algebra(left, right, [premise])


@pytest.mark.parametrize(
    "name", ["factors", "hidden_variables", "free_variables", "intermediate_factors", "query"]
)
def test_sum_product_state_is_read_only(name):
    harness = KernelHarness("A -> B; P(A) = 0.3; P(B | A) = 0.5; P(B | ~A) = 0.1")
    sum_product = SumProduct(harness.backend, harness.parse_term("P(A, B)"))
    assert not hasattr(getattr(sum_product, name), "pop")
    with pytest.raises(AttributeError):
        setattr(sum_product, name, ())


@pytest.mark.parametrize(
    ("rule", "title", "expected_rule", "keeps_reason"),
    [
        ("complement", "complement", "complement", True),
        ("bayes", "bayes", "identity", False),
        ("complement", "bayes", "complement", False),
    ],
)
def test_step_drops_name_of_other_rule(rule, title, expected_rule, keeps_reason):
    theorem = KernelHarness(SCREENING).prove_claim("prove_law", "P(~D) == 1 - P(D)")
    step = Step(theorem, rule, create_message(f"rule.{title}"))
    assert (step.rule, step.reason is not None) == (expected_rule, keeps_reason)


def test_derive_substitutes_observed_state_into_indicator():
    model = symprob.parse(
        "network; var A ~ uniform(0..2); var D ~ uniform(1..2); let S = A + D\n"
        "A -> B, F; P(B | A) = (A + 1)/4; P(F | A) = (A + 1)/5"
    )
    text = model.derive("argmax P(B, F | S = 3, A = 2)").render(width=200)
    assert "2 + d = 3" in text
    assert "A + d" not in text


def test_chain_does_not_display_name_of_other_rule():
    harness = KernelHarness(SCREENING)
    theorem = harness.prove_claim("prove_law", "P(~D) == 1 - P(D)")
    chain = Chain.from_term(SOLVER.create_context(harness.backend), theorem.left)
    (step,) = chain.apply_equations([theorem], "bayes", create_message("rule.bayes")).steps
    assert (step.rule, step.reason) == ("substitution", None)


def test_derive_cites_each_independence_that_step_uses():
    model = symprob.parse(
        "I, D -> G; I -> S; P(I) = 0.3; P(D) = 0.4; P(S | I) = 0.8; P(S | ~I) = 0.05\n"
        "P(G | I, D) = 0.5; P(G | I, ~D) = 0.9; P(G | ~I, D) = 0.05; P(G | ~I, ~D) = 0.3"
    )
    derivation = model.derive("P(G, S | D)")
    assert "S ⊥ {D, G} | I; I ⊥ D" in derivation.render(width=200)
    hypotheses = derivation.solution.conclusion.hypotheses
    assert {terms.get_variables(claim.members[0])[0].name for claim in hypotheses} == {"S", "I"}


@pytest.mark.parametrize("output_format", ["text", "latex", "markdown", "html", "mathml", "json"])
def test_render_marks_only_unverified_steps(output_format):
    bounded = symprob.parse("P(A) = 0.3; P(B) = 0.6").derive("P(A, B)")
    derived = symprob.parse(SCREENING).derive("P(D | T)")
    assert bounded.render(output_format).replace("\xa0", " ").count("computed directly") == 1
    assert "computed" not in derived.render(output_format)


def test_json_reports_verified_for_each_step():
    derivation = symprob.parse("P(A) = 0.3; P(B) = 0.6").derive("P(A, B)")
    steps = json.loads(derivation.json())["results"][0]["steps"]
    assert [(step["rule"], step["verified"]) for step in steps] == [
        ("bounds", True),
        ("bounds", False),
        ("atoms", True),
    ]
