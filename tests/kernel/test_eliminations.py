"""The kernel rules for variable elimination."""

import pytest

import symprob
from symprob.core.terms import CERTAIN_EVENT, ZERO, Is, Prob
from symprob.kernel import Kernel, UnsoundClaimError, eliminations
from symprob.kernel.factors import SumProduct
from symprob.topics.networks.elimination import recursions
from tests.topics.helpers import BURGLARY, parse_query


def test_kernel_rejects_unsound_elimination_steps():
    backend = BURGLARY.knowledge
    b, e, a = (BURGLARY.problem.variables[name] for name in "BEA")

    def create_sum_product():
        return SumProduct(backend, parse_query(BURGLARY, "argmax P(B, E, J = true)").objective)

    maximised = create_sum_product()
    factors = [
        maximised.eliminate_variable(a),
        maximised.eliminate_variable(b, "max"),
        maximised.eliminate_variable(e, "max"),
    ]
    certain_model = symprob.parse("A -> B; P(A) = 1; P(B | A) = 0.5; P(B | ~A) = 0.5")
    for unsound_call in [
        lambda: SumProduct(backend, parse_query(BURGLARY, "P(B | J)")),  # J's table does not cancel
        lambda: SumProduct(certain_model.knowledge, parse_query(certain_model, "P(B | ~A)")),
        lambda: create_sum_product().eliminate_variable(b),
        lambda: create_sum_product().eliminate_variable(b, "max"),  # before A is summed out
        lambda: eliminations.prove_product_table(create_sum_product()),
        lambda: eliminations.prove_factor_definition(
            create_sum_product(), factors[0], tabulated=True
        ),
        lambda: eliminations.prove_marginal(create_sum_product(), parse_query(BURGLARY, "P(B)")),
        lambda: eliminations.prove_marginal(create_sum_product(), parse_query(BURGLARY, "P(M, J)")),
        lambda: eliminations.prove_marginal(
            create_sum_product(), parse_query(BURGLARY, "P(B, J | E)")
        ),
        lambda: eliminations.prove_alias(
            parse_query(BURGLARY, "P(B | J)"), parse_query(BURGLARY, "P(B | M)")
        ),
        lambda: eliminations.prove_conditional_definition(
            certain_model.knowledge, parse_query(certain_model, "P(B | ~A)"), CERTAIN_EVENT, None
        ),
        lambda: eliminations.prove_traceback(maximised, {b: "true", e: "true"}),
        lambda: recursions.summarize_recursion(factors),
    ]:
        with pytest.raises(UnsoundClaimError):
            unsound_call()


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("P(A or B) = 1/2", "P(A)"),
        ("prior p ~ beta(1, 1); A -> B; P(A) = p", "P(A)"),
        ("P(A) = 1/2; P(B | A) = 1/3; P(B | ~A) = 1/4", "P(B | do(A))"),
        ("A -> B", "P(A | B)"),
        ("A -> B", "P(B | A or B)"),
        ("A -> B -> C", "P(C | do(B), A, ~A)"),
        ("A -> B -> C", "P(B | do(A), C)"),
        ("A -> B -> C; P(B) = 0.5", "P(C | do(B), A)"),
        ("A -> B; P(A) = 0.5; P(B | A) = 1", "P(A | do(A), ~B)"),
        ("var X in 1..2; X -> B", "P(B | X)"),
        ("var X in 1..2; X -> B", "P(X, X = 1 | X = 2)"),
        ("A -> B; P(A) = 1", "P(B | ~A)"),
    ],
)
def test_sum_product_rejects_query_that_is_not_product_of_tables(text, question):
    model = symprob.parse(text)
    with pytest.raises(UnsoundClaimError):
        SumProduct(model.knowledge, parse_query(model, question))


def test_kernel_rejects_conclusions_unsupported_by_elimination():
    backend, kernel = BURGLARY.knowledge, Kernel(BURGLARY.knowledge)
    b, e, a = (BURGLARY.problem.variables[name] for name in "BEA")
    alarm, union, intervention, impossible, impossible_condition = (
        parse_query(BURGLARY, f"P({text})")
        for text in ("A", "B or E", "J | do(A)", "B, ~B", "J | B, ~B")
    )
    sum_product, compound = SumProduct(backend, alarm), SumProduct(backend, union)
    sum_product.eliminate_variable(b)
    zero = kernel.prove_law(impossible, ZERO)
    for unsound_call in [
        lambda: eliminations.prove_barren_variables(sum_product),
        lambda: eliminations.prove_marginal(sum_product, alarm, zero),
        lambda: eliminations.prove_marginal(sum_product, parse_query(BURGLARY, "P(A, E)")),
        lambda: eliminations.prove_marginal(
            compound, alarm, eliminations.prove_sum_product(compound)
        ),
        lambda: eliminations.prove_conditional_definition(
            backend, intervention, CERTAIN_EVENT, None
        ),
        lambda: eliminations.prove_conditional_definition(backend, alarm, intervention.given, None),
        lambda: eliminations.prove_conditional_definition(
            backend, impossible_condition, CERTAIN_EVENT, zero
        ),
        lambda: eliminations.prove_conditional_definition(
            backend, impossible_condition, CERTAIN_EVENT, kernel.prove_given(Prob(Is(e)))
        ),
        lambda: sum_product.eliminate_variable(e) and sum_product.eliminate_variable(a, "max"),
    ]:
        with pytest.raises(UnsoundClaimError):
            unsound_call()


def test_share_selects_only_valid_cells():
    model = symprob.parse("var X, Y in 1..2; X -> Y -> A")
    backend = model.knowledge
    table = SumProduct(backend, parse_query(model, "P(X, Y)"))
    actual = eliminations.prove_marginal(table, parse_query(model, "P(X = 1, Y)")).right
    assert actual == parse_query(model, "P(X = 1, Y)")
    assert eliminations.prove_marginal(table, table.query).right == table.query
    intervention = SumProduct(backend, parse_query(model, "P(Y | do(X))"))
    cell = "P(Y = 1 | do(X = 2))"
    actual = eliminations.prove_marginal(intervention, parse_query(model, cell)).right
    assert actual == parse_query(model, cell)
    cells = eliminations.prove_marginal(table, parse_query(model, "P(X = 1 or Y = 1)")).right
    assert len(cells.terms) == 3
    compound = SumProduct(backend, parse_query(model, "P(X, A or Y = 1)"))
    for unsound_call in (
        lambda: eliminations.prove_marginal(table, parse_query(model, "P(X, Y != 1)")),
        lambda: eliminations.prove_marginal(
            compound,
            parse_query(model, "P(X = 1, A or Y = 1)"),
            eliminations.prove_sum_product(compound),
        ),
        lambda: eliminations.prove_conditional_definition(
            backend, parse_query(model, "P(A | do(Y), X)"), CERTAIN_EVENT, None
        ),
    ):
        with pytest.raises(UnsoundClaimError):
            unsound_call()


def test_conditioned_rejects_impossible_comparison():
    model = symprob.parse("var X in 1..2; X -> A; P(X) = [1, 0]; P(A | X) = 1/2")
    with pytest.raises(UnsoundClaimError):
        eliminations.prove_conditional_definition(
            model.knowledge, parse_query(model, "P(A | X > 1)"), CERTAIN_EVENT, None
        )
