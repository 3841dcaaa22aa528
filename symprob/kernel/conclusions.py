"""Verification of a solution's answer against the theorems of its steps."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property

from symprob.algebra.values import compare_at_point
from symprob.backends.answer_types import Answer, Maximisers, ValueTable
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import InputError, LimitError, Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Argmax, Query
from symprob.core.terms import Claim, Expr, Operator, Relation, Value
from symprob.kernel.identities import (
    apply_premises,
    generate_random_integer,
    is_algebraically_equal,
    is_same_term,
)
from symprob.kernel.products import iter_product_equations
from symprob.kernel.side_conditions import require_defined
from symprob.kernel.theorem import (
    KernelViolationError,
    QueryResult,
    Theorem,
    UnsoundClaimError,
    iter_proof,
)
lazy from symprob.backends.facts.expansion import expand_claim, is_quantified

type Comparison = tuple[Expr, Operator, Expr]

# The signs of `left − right` that each operator allows.
SIGNS_BY_OPERATOR: dict[Operator, set[int]] = {
    "=": {0},
    "≠": {-1, 1},
    "<": {-1},
    "≤": {-1, 0},
    ">": {1},
    "≥": {0, 1},
}

UNEVALUATED_TYPES = (terms.Prob, terms.Measure, terms.NamedQuantity)


def conclude_query(
    backend: Backend, query: Query, expected: Answer, theorems: Sequence[Theorem]
) -> Theorem:
    """Return the theorem that answers `query`, given the `theorems` of its derivation in order.

    `expected` is the backend's answer. Raise `KernelViolationError` if `theorems` give another.
    If they give none, the result has `expected` and is not verified.
    """
    return Theorem(
        create_message("solve.concluded"),
        result=QueryResult(query, expected),  # in the backend's normal form
        context=backend.context,
        premises=_select_closed(theorems),
        is_verified=_is_proved(backend, QueryResult(query, expected), theorems),
    )


def confirm_result(backend: Backend, theorem: Theorem, theorems: Sequence[Theorem]) -> Theorem:
    """Return `theorem`, a backend's result, as a verified one if `theorems` prove the same."""
    if theorem.result is None or not _is_proved(backend, theorem.result, theorems):
        return theorem
    premises, result = _select_closed(theorems), theorem.result
    return Theorem(
        theorem.claim, *theorem.rules, result=result, context=backend.context, premises=premises
    )


def _select_closed(theorems: Sequence[Theorem]) -> list[Theorem]:
    """Return the `theorems` without local symbols, which different subqueries may reuse."""
    return [theorem for theorem in theorems if not theorem.definitions]


def _is_proved(backend: Backend, result: QueryResult, theorems: Sequence[Theorem]) -> bool:
    if any(theorem.context not in (None, backend.context) for theorem in theorems):
        raise KernelViolationError("a step was proved about another problem")
    actual = _AnswerReader(backend, theorems).read_answer(*result) if theorems else None
    is_same = None if actual is None else _compare_answers(actual, result.answer)
    if actual is None or is_same is not False:
        return bool(is_same)
    if backend.is_constrained and _has_symbols(actual):
        return False  # the facts may fix the symbols at values where the two agree
    raise KernelViolationError(f"the steps give {actual}, but the answer is {result.answer}")


def _has_symbols(answer: Answer) -> bool:
    values = (value for _, value in answer.cells) if isinstance(answer, ValueTable) else [answer]
    return any(getattr(value, "free_symbols", None) for value in values)


class _AnswerReader:
    def __init__(self, backend: Backend, theorems: Sequence[Theorem]) -> None:
        self.backend, self.theorems = backend, theorems

    def read_answer(self, query: Query, expected: Answer) -> Answer | None:
        """Return the answer that the theorems prove, of the same type as `expected`, or None."""
        for theorem in reversed(self.theorems):
            if theorem.result and theorem.result.query == query:
                return theorem.result.answer
        if isinstance(query, Claim):
            return self._decide_claim(query)
        if isinstance(query, Argmax) and isinstance(expected, Maximisers):
            return self._find_maximisers(query.objective, expected)
        if isinstance(query, Argmax) and isinstance(query.objective, terms.Measure):
            query = terms.NamedQuantity("mode", query.objective.arguments)
        if isinstance(expected, Expr):
            return self._read_formula(query)
        if not isinstance(query, Expr):
            return None
        if isinstance(expected, ValueTable):
            return self._read_table(query, expected)
        return self._read_last_value(query)

    def _read_formula(self, query: Query) -> Expr | None:
        last_theorem = self.theorems[-1]
        if not last_theorem.is_equation:
            return None
        if not isinstance(query, Expr):  # a factorization is a formula for the joint distribution
            nodes = self.backend.network.tables if self.backend.network else ()
            query = terms.Prob(terms.create_conjunction(*map(terms.VariableRef, nodes)))
        return last_theorem.right if is_same_term(last_theorem.left, query) else None

    def _read_last_value(self, query: Expr) -> Value | None:
        equations = (theorem for theorem in reversed(self.theorems) if theorem.is_equation)
        last_equation = next(equations, None)
        if last_equation is None or not is_same_term(last_equation.left, query):
            return None
        value = last_equation.right
        return terms.evaluate_expr(value) if is_evaluated(value) else None

    def _read_table(self, query: Expr, expected: ValueTable) -> ValueTable | None:
        """Return the table of `query`, undefined where `expected` is, or None."""
        cells = []
        for assignment, expected_value in expected.cells:
            value = self._find_value(terms.instantiate_term(query, assignment))
            if value is None and expected_value is not None:
                return None
            cells.append((assignment, None if expected_value is None else value))
        return ValueTable(expected.variables, tuple(cells))

    @cached_property
    def _values(self) -> dict[Hashable, Expr]:
        """The evaluated right side of each equation in the proof, by the key of its left side."""
        equations = (theorem for theorem in iter_proof(self.theorems) if theorem.is_equation)
        return {
            terms.get_canonical_key(equation.left): equation.right
            for equation in equations
            if is_evaluated(equation.right) and not self._has_unknown(equation)
        }

    def _has_unknown(self, equation: Theorem) -> bool:
        """Return whether the right side has a symbol that is still to be solved for."""
        symbols = terms.find_subterms(equation.right, terms.Parameter)
        return any(s in equation.definitions or s in self._left_sides for s in symbols)

    @cached_property
    def _left_sides(self) -> set[Expr]:
        return {theorem.left for theorem in iter_proof(self.theorems) if theorem.is_equation}

    def _find_maximisers(self, prob: Expr, expected: Maximisers) -> Maximisers | None:
        """Return the largest cells of `prob`, if the theorems give every cell a number."""
        variables = terms.get_free_variables(prob)
        if terms.count_assignments(variables) > len(self._values):
            return None
        cells = [
            (assignment, self._find_value(terms.instantiate_term(prob, assignment)))
            for assignment in terms.iter_assignments(variables)
        ]
        if not cells or not all(isinstance(value, Fraction) for _, value in cells):
            return None
        maximum = max(value for _, value in cells if value is not None)
        maximisers = [assignment for assignment, value in cells if value == maximum]
        actual_states, expected_states = (
            Counter(frozenset(a.items()) for a in group)
            for group in (maximisers, expected.assignments)
        )
        return expected if actual_states == expected_states else Maximisers(tuple(maximisers))

    def _find_value(self, term: Expr) -> Value | None:
        def substitute_value(subterm: terms.Term) -> terms.Term | None:
            if not isinstance(subterm, Expr):
                return subterm
            return self._values.get(terms.get_canonical_key(subterm))

        evaluated = terms.transform_term(term, substitute_value)
        with suppress(Undefined, InputError):
            return terms.evaluate_expr(evaluated) if is_evaluated(evaluated) else None
        return None

    def _decide_claim(self, claim: Claim) -> bool | None:
        if any(theorem.claim == claim for theorem in self.theorems):
            return True
        for comparisons in _iter_expansions(self.backend, claim):
            verdicts = [
                verdict
                for comparison in comparisons
                if (verdict := self._decide_comparison(comparison)) is not False
                or not self._is_vacuous(claim, comparison)
            ]
            if False in verdicts or (verdicts and None not in verdicts):
                return False not in verdicts
        return None

    def _is_vacuous(self, claim: Claim, comparison: Comparison) -> bool:
        """Return whether `comparison` is an instance of `claim` at a state where it is undefined.

        A table entry has a value under an impossible condition, but it refutes nothing.
        """
        if not is_quantified(claim):
            return False
        try:
            require_defined(self.backend, comparison[0], comparison[2], allow_entries=False)
        except UnsoundClaimError:
            return True
        return False

    def _decide_comparison(self, comparison: Comparison) -> bool | None:
        left, operator, right = comparison
        difference = terms.create_subtraction(left, right)
        signs, allowed_signs = {-1, 0, 1}, SIGNS_BY_OPERATOR[operator]
        for known_signs in self._iter_signs(difference):
            signs &= known_signs
            if signs <= allowed_signs or signs.isdisjoint(allowed_signs):
                return signs <= allowed_signs
        return None

    def _iter_signs(self, difference: Expr) -> Iterator[set[int]]:
        """Yield sets that contain the sign of `difference`: from its value, then each theorem."""
        if (value := self._find_value(difference)) is not None:
            with suppress(InputError):  # a formula in parameters may have any sign
                operators: tuple[Operator, ...] = ("=", "<", ">")
                yield next(
                    SIGNS_BY_OPERATOR[o]
                    for o in operators
                    if terms.compare_values(value, o, Fraction(0))
                )
        equations = [t.sides for t in _select_closed(self.theorems) if t.is_equation]
        if _is_zero(apply_premises(difference, equations)):
            yield SIGNS_BY_OPERATOR["="]
        for theorem in reversed(self.theorems):
            for left, operator, right in _iter_consequences(theorem.claim):
                signs, known = SIGNS_BY_OPERATOR[operator], terms.create_subtraction(left, right)
                yield _shift_signs(signs, terms.create_subtraction(difference, known))
                yield _shift_signs({-sign for sign in signs}, terms.Add((difference, known)))


def _iter_expansions(backend: Backend, claim: Claim) -> Iterator[Sequence[Comparison]]:
    """Yield lists of comparisons that are equivalent to `claim`: in variables, then in states."""
    if isinstance(claim, Relation):
        yield list(terms.get_comparisons(claim))
    elif isinstance(claim, terms.Independent) and len(claim.members) == 2:
        joint = terms.Prob(terms.create_conjunction(*claim.members), claim.given)
        factors = tuple(terms.Prob(member, claim.given) for member in claim.members)
        yield [(joint, "=", terms.Mul(factors))]
    with suppress(InputError, LimitError):  # a variable may have no states, or too many
        yield expand_claim(claim)
        if isinstance(claim, terms.Independent):
            yield [(left, "=", right) for left, right in iter_product_equations(backend, claim)]


def _iter_consequences(claim: object) -> Iterator[Comparison]:
    """Yield the comparisons in a chain, and that of its ends: a = b ≥ 0 also gives a ≥ 0."""
    if isinstance(claim, Relation):
        yield from terms.get_comparisons(claim)
        if len(claim.terms) > 2 and len(operators := set(claim.operators) - {"="}) <= 1:
            operator = operators.pop() if operators else claim.operators[0]
            if operator != "≠" or claim.operators.count("≠") == 1:
                yield claim.terms[0], operator, claim.terms[-1]


def _shift_signs(signs: set[int], offset: Expr) -> set[int]:
    """Return the possible signs of x + `offset`, where x has one of `signs`.

    They are all possible unless `offset` is a constant, on the same side of 0 as x.
    """
    if _is_zero(offset):
        return signs
    with suppress(Undefined, InputError, LimitError):  # a random exponent exceeds the digit limit
        value = terms.evaluate_expr(offset, cache(lambda _: Fraction(generate_random_integer())))
        is_rational = isinstance(value, Fraction)
        if is_rational and _is_zero(terms.create_subtraction(offset, terms.to_expr(value))):
            sign = 1 if value > 0 else -1
            return {sign} if -sign not in signs else {-1, 0, 1}
    return {-1, 0, 1}


def _is_zero(term: Expr) -> bool:
    with suppress(UnsoundClaimError, LimitError):
        return is_algebraically_equal(term, terms.ZERO, ())
    return False


def is_evaluated(term: Expr) -> bool:
    """Return whether `term` has only numbers, parameters and finite sums of them left."""
    has_leaf = any(isinstance(subterm, UNEVALUATED_TYPES) for subterm in terms.iter_subterms(term))
    return not has_leaf and all(map(terms.is_listable, terms.find_range_indices(term)))


def _compare_answers(actual: Answer | None, expected: Answer | None) -> bool | None:
    """Return whether `actual` equals `expected`, or None if that cannot be decided."""
    if actual == expected:
        return True
    if isinstance(actual, ValueTable) and isinstance(expected, ValueTable):
        pairs = zip(actual.cells, expected.cells, strict=True)
        verdicts = [_compare_answers(first, second) for (_, first), (_, second) in pairs]
        return False if False in verdicts else all(verdicts) or None
    if isinstance(actual, Expr) and isinstance(expected, Expr):
        return is_same_term(actual, expected)
    if not all(isinstance(a, Fraction) or hasattr(a, "free_symbols") for a in (actual, expected)):
        return False
    return terms.is_equal(actual, expected) or compare_at_point(
        actual, expected, lambda: Fraction(generate_random_integer(), 2**64)
    )
