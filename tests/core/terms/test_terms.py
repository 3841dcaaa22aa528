import itertools
import random
from fractions import Fraction

import pytest
import sympy

from symprob import InputError, LimitError, Undefined
from symprob.core.terms import (
    And,
    Binder,
    Call,
    Difference,
    Div,
    Indicator,
    Is,
    IsIn,
    Mul,
    Not,
    Number,
    Or,
    Pow,
    Prob,
    Variable,
    VariableRef,
    evaluate_event,
    evaluate_expr,
    get_canonical_key,
    get_free_variables,
    instantiate_term,
    is_equal,
    iter_cases,
    simplify_value,
    to_expr,
)
from symprob.core.terms.conversion import count_decimal_places

A, B = Variable("A"), Variable("B")
X = Variable("X", ("1", "2", "3"), "discrete")
p, q = sympy.symbols("p q")


def generate_event(rng, depth=3):
    if depth == 0:
        return rng.choice([Is(A), Is(B, "false"), Is(X, "2"), IsIn(X, ("1", "2"))])
    first, second = (generate_event(rng, rng.randrange(depth)) for _ in range(2))
    return rng.choice(
        [And((first, second)), Or((first, second)), Not(first), Difference(first, second)]
    )


@pytest.mark.parametrize("seed", range(30))
def test_iter_cases_covers_each_possible_assignment_once(seed):
    rng = random.Random(seed)
    *events, impossible = (generate_event(rng) for _ in range(3))
    cases = list(iter_cases(events, impossible))
    for states in itertools.product(A.states, B.states, X.states):
        assignment = dict(zip((A, B, X), states, strict=True))
        matches = [
            truth_values for case, truth_values in cases if case.items() <= assignment.items()
        ]
        expected = tuple(evaluate_event(event, assignment) for event in events)
        assert matches == ([] if evaluate_event(impossible, assignment) else [expected])


def test_get_free_variables_and_instantiate_term_skip_sum_index():
    body = Prob(VariableRef(X), VariableRef(A))
    ratio = Div(body, Binder((X,), body))
    assert get_free_variables(ratio) == (X, A)
    assert instantiate_term(ratio, {X: "2"}) == Div(
        Prob(Is(X, "2"), VariableRef(A)), Binder((X,), body)
    )


def test_get_canonical_key_ignores_operand_order_but_not_sum_scope():
    a_and_b, b_and_a = And((Is(A), Is(B))), And((Is(B), Is(A)))
    assert get_canonical_key(Prob(a_and_b)) == get_canonical_key(Prob(b_and_a))
    constant, indexed = Prob(Is(A)), Prob(VariableRef(X))
    assert get_canonical_key(Binder((X,), Mul((constant, indexed)))) == get_canonical_key(
        Mul((constant, Binder((X,), indexed)))
    )
    assert get_canonical_key(Binder((X,), Mul((indexed, indexed)))) != get_canonical_key(
        Mul((indexed, Binder((X,), indexed)))
    )


@pytest.mark.parametrize(
    "value",
    [
        1 - p,
        (p - q) / (1 - q),
        -((p - 1) ** 3) * q / 4,
        p * q / (p * q - p + 1),
        1 - sympy.sqrt(2) / 2,
        sympy.exp(-sympy.Rational(1, 2)) / sympy.sqrt(2 * sympy.pi),
        sympy.log(3) / sympy.log(2) - sympy.Rational(2, 3),
        sympy.CRootOf(p**5 - 3 * p + 1, 1),
    ],
)
def test_simplify_value_and_to_expr_preserve_value(value):
    actual = evaluate_expr(to_expr(simplify_value(value), "decimal"))
    assert abs((actual - value).subs({p: sympy.Rational(2, 7), q: 3}).evalf(40)) < 1e-30


def test_is_equal_distinguishes_close_values():
    assert is_equal(sympy.sqrt(3 + 2 * sympy.sqrt(2)), 1 + sympy.sqrt(2))
    assert not is_equal(sympy.sqrt(2) + sympy.Rational(1, 10**60), sympy.sqrt(2))
    assert not is_equal(sympy.exp(-500), Fraction(0))


def test_count_decimal_places_requires_terminating_decimal():
    for twos, fives in itertools.product(range(0, 90, 7), repeat=2):
        assert count_decimal_places(Fraction(1, 2**twos * 5**fives)) == max(twos, fives)
        assert count_decimal_places(Fraction(1, 3 * 2**twos * 5**fives)) is None


def test_evaluate_expr_rejects_event_outside_probability():
    with pytest.raises(InputError, match="B stands"):
        evaluate_expr(Binder((A,), Indicator(And((VariableRef(A), Is(B))))))


def test_evaluate_expr_rejects_huge_and_undefined_values():
    large = Pow(to_expr(9), to_expr(99_999))
    for term in (Pow(large, large), Mul((large,) * 300), Call("factorial", (large,))):
        with pytest.raises(LimitError):
            evaluate_expr(term)
    for term in (Div(to_expr(1), to_expr(0)), Call("sqrt", (to_expr(-1),))):
        with pytest.raises(Undefined):
            evaluate_expr(term)


def test_term_equality_ignores_description_and_number_style():
    described = Is(Variable("A", description="it rains"))
    assert {described} == {Is(Variable("A"))} and described != Is(Variable("A", ("x", "y")))
    half, percentage = Number(Fraction(1, 2)), Number(Fraction(1, 2), "percent", 2)
    assert {Mul((half, half))} == {Mul((percentage, half))} and (half != percentage) is False
