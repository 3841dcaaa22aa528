"""The simplex method, compared with z3 on the same conditions."""

import random
from fractions import Fraction

import pytest

from symprob.backends.facts import simplex, smt
from symprob.backends.facts.conditions import Condition
from symprob.backends.facts.polynomials import UNIT_POLYNOMIAL, Polynomial


def generate_linear_polynomial(rng, unknown_count):
    """Return a sparse polynomial with small coefficients, so that degeneracy is common."""
    monomials = [(), *((unknown,) for unknown in range(unknown_count))]
    coefficients = [0, 0, 0, 1, 1, -1, -1, 2, Fraction(-1, 2)]
    return Polynomial((monomial, Fraction(rng.choice(coefficients))) for monomial in monomials)


def generate_linear_program(rng, operators):
    unknown_count = rng.randint(1, 6)
    nonnegativity = [
        Condition(Polynomial.from_unknowns(u), "≥")
        for u in range(unknown_count)
        if rng.random() < 0.8
    ]
    constraints = [
        Condition(generate_linear_polynomial(rng, unknown_count), rng.choice(operators))
        for _ in range(rng.randint(0, 5))
    ]
    return nonnegativity + constraints, generate_linear_polynomial(rng, unknown_count)


def satisfies_conditions(point, conditions):
    values = {unknown: Polynomial.from_constant(point.get(unknown, 0)) for unknown in range(6)}
    return all(condition.substitute_unknowns(values).truth_value for condition in conditions)


@pytest.mark.parametrize("seed", range(4))
def test_find_point_matches_z3_on_feasibility(seed):
    rng = random.Random(seed)
    for _ in range(40):
        conditions, _ = generate_linear_program(rng, "==≥≥>≠")
        point = simplex.find_point(conditions)
        if point is None:
            assert smt.find_point(conditions) is None
        else:
            assert satisfies_conditions(point, conditions)


@pytest.mark.parametrize("seed", range(4))
def test_maximise_objective_returns_optimum(seed):
    rng = random.Random(seed)
    for _ in range(40):
        conditions, objective = generate_linear_program(rng, "=≥≥")
        try:
            point = simplex.maximise_objective(conditions, objective)
        except simplex.Unbounded:
            is_large = Condition(objective - UNIT_POLYNOMIAL.scale_by(10**9), ">")
            assert smt.find_point([*conditions, is_large])
            continue
        if point is None:
            assert smt.find_point(conditions) is None
        else:
            optimum = Polynomial.from_constant(objective.evaluate_at(point.get))
            improvement = Condition(objective - optimum, ">")
            assert satisfies_conditions(point, conditions)
            assert smt.find_point([*conditions, improvement]) is None
