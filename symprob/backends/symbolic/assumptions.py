"""Conditions on parameters and indices, and their consequences, decided by z3."""

import math
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct
lazy import z3

from symprob.algebra.values import format_integer
from symprob.backends.z3_context import CONTEXT_LOCK, check_satisfiable, get_context
from symprob.core import terms
from symprob.core.terms import INFINITY, Event, Expr, IntegerRange, Relation, Term

TIMEOUT_SECONDS = 2  # of one query; z3 decides those of textbook problems in milliseconds
IRRATIONAL_SCALE = 10**30  # an irrational constant is known to z3 within 1 / this
MAX_EXPANDED_EXPONENT = 8
SMTLIB_OPERATORS = {"=": "=", "≠": "distinct", "<": "<", "≤": "<=", ">": ">", "≥": ">="}


class Assumptions(Struct, frozen=True):
    conditions: tuple[Event, ...] = ()
    integers: frozenset[Expr] = frozenset()  # parameters; a variable is always an integer

    def add_conditions(
        self, *conditions: Event, integers: frozenset[Expr] = frozenset()
    ) -> Assumptions:
        return Assumptions((*self.conditions, *conditions), self.integers | integers)

    def enter_scope(self, scope: terms.Scope) -> Assumptions:
        """Return the assumptions inside sums over the indices of `scope`."""
        conditions = (create_membership(index.parameter, index.domain) for index in scope)
        return self.add_conditions(*conditions, integers=frozenset(i.parameter for i in scope))

    def can_prove(self, claim: Event) -> bool:
        """Return True only if `claim` holds at all values that satisfy the conditions."""
        return self.decide_claim(claim) is True

    def can_refute(self, claim: Event) -> bool:
        """Return True only if no values satisfy both the conditions and `claim`."""
        return self._check_satisfiable(claim) is False

    def decide_claim(self, claim: Event) -> bool | None:
        """Return whether the conditions imply `claim`, or None if z3 cannot tell in time."""
        if terms.is_constant(claim):
            return terms.evaluate_event(claim, {})
        has_counterexample = self._check_satisfiable(terms.Not(claim))
        return None if has_counterexample is None else not has_counterexample

    def is_integer(self, term: Term) -> bool:
        """Return True only if `term` is built from integers by +, − and ×."""
        match term:
            case terms.Add() | terms.Mul() | terms.Neg() | terms.Call("min" | "max"):
                return all(map(self.is_integer, terms.get_children(term)))
            case terms.Number(value):
                return value.is_integer()
            case terms.ValueOf(variable):
                return variable.is_symbolic and variable.definition is None
        return term in self.integers

    def _check_satisfiable(self, claim: Event) -> bool | None:
        encoder = _Encoder(self.integers)
        assertions = list(map(encoder.encode_term, (*self.conditions, claim)))
        script = "".join([*encoder.declarations, *(f"(assert {a})" for a in assertions)])
        with CONTEXT_LOCK:
            return _check_script(script)


def create_membership(value: Expr, domain: IntegerRange | terms.RealInterval) -> Event:
    """Return the condition that `value` is between the finite bounds of `domain`."""
    bounds = [(domain.low, value), (value, domain.high)]
    finite_bounds = (pair for pair in bounds if not {INFINITY, terms.Neg(INFINITY)} & {*pair})
    return terms.create_conjunction(*(Relation(pair, ("≤",)) for pair in finite_bounds))


@lru_cache(maxsize=4096)
def _check_script(script: str) -> bool | None:
    """The caller must hold `CONTEXT_LOCK`, under which the solver is freed."""
    solver = z3.SimpleSolver(ctx=get_context())
    return check_satisfiable(solver, script, TIMEOUT_SECONDS)


class _Encoder:
    """Converts terms to SMT-LIB. A term outside polynomial arithmetic becomes a free real."""

    def __init__(self, integers: frozenset[Expr]) -> None:
        self.integers = integers
        self.declarations: list[str] = []
        self._symbols: dict[Term, str] = {}

    def encode_term(self, term: Term) -> str:
        match term:
            case terms.Number(value):
                return _format_number(value)
            case terms.And(operands) | terms.Or(operands):
                head = "and true" if isinstance(term, terms.And) else "or false"
                return self._encode_call(head, *operands)
            case terms.Not(event):
                return self._encode_call("not", event)
            case terms.Difference(left, right):
                return self._encode_call("and", left, terms.Not(right))
            case Relation():
                comparisons = terms.get_comparisons(term)
                parts = (self._encode_call(SMTLIB_OPERATORS[o], a, b) for a, o, b in comparisons)
                return f"(and true {' '.join(parts)})"
            case terms.Indicator(event):
                return self._encode_call("ite", event, terms.ONE, terms.ZERO)
            case terms.Add(operands) | terms.Mul(operands):
                return self._encode_call("+ 0" if isinstance(term, terms.Add) else "* 1", *operands)
            case terms.Neg(inner):
                return self._encode_call("-", inner)
            case terms.Div(numerator, denominator):
                return self._encode_call("/", numerator, denominator)
            case terms.Pow(base, terms.Number(n)) if n in range(MAX_EXPANDED_EXPONENT + 1):
                return self.encode_term(terms.Mul((base,) * int(n)))
            case terms.Call("min", (first, second)):
                return self._encode_call("ite", Relation((first, second), ("<",)), first, second)
        assert isinstance(term, Expr), f"cannot encode event {term!r}"
        if term not in self._symbols:
            self._symbols[term] = self._declare_symbol(term)
        return self._symbols[term]

    def _encode_call(self, head: str, *operands: Term) -> str:
        return f"({head} {' '.join(map(self.encode_term, operands))})"

    def _declare_symbol(self, term: Expr) -> str:
        name = f"x{len(self._symbols)}"
        if term in self.integers or isinstance(term, terms.ValueOf):
            self.declarations.append(f"(declare-const {name} Int)")
            return name
        self.declarations.append(f"(declare-const {name} Real)")
        if terms.is_constant(term):
            value = terms.evaluate_expr(term)
            if isinstance(value, Fraction):
                return _format_number(value)
            floor = math.floor(value * IRRATIONAL_SCALE)
            low, high = (
                _format_number(Fraction(int(n), IRRATIONAL_SCALE)) for n in (floor, floor + 1)
            )
            self.declarations.append(f"(assert (<= {low} {name} {high}))")
        return name


def _format_number(value: Fraction) -> str:
    """An integer keeps its sort: z3 is slow on integer problems that are stated in reals."""
    text = format_integer(abs(value.numerator))
    if not value.is_integer():
        text = f"(/ {text} {format_integer(value.denominator)})"
    return f"(- {text})" if value < 0 else text
