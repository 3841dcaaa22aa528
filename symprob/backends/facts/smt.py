"""The z3 interface for nonlinear conditions: SMT-LIB text as input, Python numbers as output."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

lazy import z3

from symprob.algebra.values import format_integer
from symprob.backends.facts import conditions
from symprob.backends.facts.conditions import AlgebraicNumber, Condition, Point, Real
from symprob.backends.facts.polynomials import Polynomial, Ratio
from symprob.backends.timeouts import get_remaining_seconds
from symprob.backends.z3_context import CONTEXT_LOCK, check_satisfiable, get_context

SMTLIB_OPERATORS = {"=": "=", "≠": "distinct", ">": ">", "≥": ">="}
# No z3 tactic for nonlinear arithmetic is fast on all inputs, so several are tried in order.
# Each entry is (tactic, seed for shuffling the unknowns, fraction of the remaining time).
TACTIC_SCHEDULE = (
    ("qfnra-nlsat", 0, 0.02),
    ("smt", 0, 0.05),
    *(("qfnra-nlsat", seed, 0.03) for seed in range(1, 7)),
    ("smt", 1, 0.25),
    ("qfnra-nlsat", 0, 0.5),
)


def find_point(
    all_of: Sequence[Condition],
    one_of: Sequence[Condition] | None = None,
    fixed_values: Point | None = None,
) -> Point | None:
    """Return a point with `fixed_values` that satisfies `all_of` and one of `one_of`, or None."""
    fixed_values = fixed_values or {}
    unknowns = sorted(conditions.collect_unknowns([*all_of, *(one_of or ())]).union(fixed_values))
    assertions = [
        *map(_format_condition, all_of),
        *(f"(= x{u} {_format_real(v)})" for u, v in fixed_values.items()),
    ]
    if one_of is not None:
        assertions.append(f"(or false {' '.join(map(_format_condition, one_of))})")
    script = _build_script(unknowns, assertions)
    with CONTEXT_LOCK:
        return _solve_script(script)


def evaluate_ratio(ratio: Ratio, point: Point) -> Real:
    """Return the value of `ratio` at `point`, where its denominator must be nonzero."""
    numbers = {unknown: point.get(unknown, Fraction(0)) for unknown in ratio.unknowns}
    if all(isinstance(number, Fraction) for number in numbers.values()):
        numerator = ratio.numerator.evaluate_at(numbers.__getitem__)
        return Fraction(numerator / ratio.denominator.evaluate_at(numbers.__getitem__))
    bindings = " ".join(f"(x{u} {_format_real(number)})" for u, number in numbers.items())
    division = f"(/ {_format_polynomial(ratio.numerator)} {_format_polynomial(ratio.denominator)})"
    quotient = f"(let ({bindings}) {division})"
    with CONTEXT_LOCK:
        return _evaluate_expression(quotient)


# The z3 objects are locals of the next two functions, so they are freed while the lock is held.


def _solve_script(script: str) -> Point | None:
    """Return a model of the SMT-LIB `script`, or None if it is unsatisfiable."""
    context, seconds = get_context(), get_remaining_seconds()
    for tactic, seed, time_fraction in TACTIC_SCHEDULE if seconds > 0 else ():
        shuffle_options = {"seed": seed, "shuffle_vars": True} if seed and tactic != "smt" else {}
        solver = z3.With(z3.Tactic(tactic, context), ctx=context, **shuffle_options).solver()
        is_satisfiable = check_satisfiable(solver, script, seconds * time_fraction)
        if is_satisfiable is not None:
            return _to_point(solver.model()) if is_satisfiable else None
    raise conditions.create_timeout_error()


def _evaluate_expression(expression: str) -> Real:
    """Return the value of a closed SMT-LIB `expression`."""
    (assertion,) = z3.parse_smt2_string(f"(assert (= 0.0 {expression}))", ctx=get_context())
    return _to_real(z3.simplify(assertion.arg(1), max_degree=1024))


def _build_script(unknowns: Iterable[int], assertions: Iterable[str]) -> str:
    declarations = "".join(f"(declare-const x{unknown} Real)" for unknown in unknowns)
    return declarations + "".join(f"(assert {assertion})" for assertion in assertions)


def _format_condition(condition: Condition) -> str:
    operator = SMTLIB_OPERATORS[condition.operator]
    return f"({operator} {_format_polynomial(condition.polynomial)} 0.0)"


def _format_polynomial(polynomial: Polynomial) -> str:
    parts = (
        f"(* {_format_real(coefficient)} x{' x'.join(map(str, monomial))})"
        if monomial
        else _format_real(coefficient)
        for monomial, coefficient in polynomial.terms.items()
    )
    return f"(+ 0.0 {' '.join(parts)})"


def _format_real(number: Real) -> str:
    if isinstance(number, AlgebraicNumber):
        return number.smtlib_text
    magnitude = f"{format_integer(abs(number.numerator))}.0"
    if number.denominator != 1:
        magnitude = f"(/ {magnitude} {format_integer(number.denominator)}.0)"
    return f"(- {magnitude})" if number.numerator < 0 else magnitude


def _to_point(model: Any) -> Point:
    return {
        int(declaration.name()[1:]): _to_real(model[declaration])
        for declaration in model
        if not declaration.arity()
    }


def _to_real(numeral: Any) -> Real:
    if not z3.is_algebraic_value(numeral):
        return _to_fraction(numeral)
    coefficients = tuple(int(_to_fraction(coefficient)) for coefficient in numeral.poly())
    return AlgebraicNumber(coefficients, numeral.index() - 1, numeral.sexpr())


def _to_fraction(numeral: Any) -> Fraction:
    # Through Decimal, since `int` refuses a string of more than 4,300 digits.
    return Fraction(*(int(Decimal(part)) for part in numeral.as_string().split("/")))
