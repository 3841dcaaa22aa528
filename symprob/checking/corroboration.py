"""Tells a false step from a misread one, by whether the working corroborates its reading."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, permutations, product

from symprob.checking import rounding
from symprob.checking.equations import Equation
from symprob.checking.factors import Factor
from symprob.checking.natural_values import NaturalValues
from symprob.checking.parts import QuestionPart
from symprob.checking.step_checker import CheckedStep
from symprob.checking.submission_state import Agreement, is_quantity
from symprob.checking.term_evaluator import is_symbolic
from symprob.core.terms import (
    Expr,
    Number,
    Vector,
    find_subterms,
    get_free_variables,
    iter_subterms,
    substitute_terms,
)

MAX_REPAIRS = 200  # tried for one side
# A word or a line break. A LaTeX command is not a word.
SEPARATOR = re.compile(r"\n|(?<![\\\w])[^\W\d]")


class ReadingCorroborator:
    """Tests the reading of the steps of one working."""

    def __init__(
        self, source: str, parts: Sequence[QuestionPart], natural_values: NaturalValues
    ) -> None:
        self.source, self.natural_values = source, natural_values
        self.evaluator = natural_values.evaluator
        self.steps = [step for part in parts for step in part.steps]
        self.equations = [equation for part in parts for equation in part.equations]
        self.equation_by_side = {s.side: e for e in self.equations for s in e.sides}

    def is_confirmed_error(self, step: CheckedStep) -> bool:
        """Return whether the false `step` is what the student wrote and meant."""
        equation = self.equation_by_side[step.side]
        return (
            self.is_read_whole(equation)
            and self._is_written_relation(step, equation)
            and self._has_confirmed_names(step, equation)
            and self._has_corroborated_sides(step, equation)
            and not self._is_used_correctly(step)
        )

    def is_confirmed_answer(self, step: CheckedStep) -> bool:
        """Return whether the wrong final value in `step` is what the student wrote and meant."""
        equation = self.equation_by_side[step.side]
        if equation.chain.role == "declared":
            return True
        readings = equation.sides[0].readings
        values = [self.evaluator.evaluate_number(reading.term) for reading in readings]
        has_true_reading = len(values) > 1 and self.evaluator.evaluate_number(step.term) in values
        return self.is_read_whole(equation) and not has_true_reading

    def is_read_whole(self, equation: Equation) -> bool:
        """Return False if a fragment of mathematics adjoins `equation` with no word between."""
        return equation not in self._truncated_equations

    @cached_property
    def _truncated_equations(self) -> set[Equation]:
        pairs = ((side, equation) for equation in self.equations for side in equation.chain.sides)
        truncated_equations = set()
        for (left, first), (right, second) in pairwise(sorted(pairs, key=lambda p: p[0].start)):
            if first is not second and not SEPARATOR.search(self.source[left.end : right.start]):
                neighbours = ((first, second), (second, first))
                truncated_equations |= {e for e, other in neighbours if len(other.chain.sides) == 1}
        return truncated_equations

    def _is_written_relation(self, step: CheckedStep, equation: Equation) -> bool:
        """Return whether the student equated the sides of `step`, and they have the same shape."""
        written_terms = [side.term for side in equation.sides if side.side]
        tables = [t for t in written_terms if get_free_variables(t) or find_subterms(t, Vector)]
        if tables and any(not is_symbolic(t) and t not in tables for t in written_terms):
            return False  # `P(X | e) = 0.4` does not say which state it refers to
        if not is_symbolic(step.previous) and not is_symbolic(step.term):
            return not equation.is_partly_unparsed and step.previous in written_terms
        if equation.sides[0].side or step.previous != step.head:
            return True
        # The question implies the left side, so only a contradiction between the others is written.
        values = [
            self.evaluator.evaluate_number(t) for t in written_terms[:2] if not is_symbolic(t)
        ]
        match values:
            case [first, second] if first is not None and second is not None:
                return not rounding.is_near(first, second)
        return False

    def _has_confirmed_names(self, step: CheckedStep, equation: Equation) -> bool:
        """Return whether the names in `step` cannot mean other events."""
        if not is_symbolic(step.previous) and not is_symbolic(step.term):
            return True
        names = {name for side in equation.chain.sides for name in side.own_names}
        has_factors = any(find_subterms(term, Factor) for term in (step.previous, step.term))
        is_literal_value = is_quantity(step.previous) and rounding.is_numeric_literal(step.term)
        if self._has_undefined_names and (names or has_factors or is_literal_value):
            return False  # if some names are unbound, others may be bound incorrectly
        return names <= self._confirmed_names

    @cached_property
    def _has_undefined_names(self) -> bool:
        return any(equation.undefined_names for equation in self.equations)

    @cached_property
    def _confirmed_names(self) -> set[str]:
        """The student's names that occur in a quantity which is given its true value."""
        heads = (
            self.equation_by_side[step.side].sides[0].side
            for step in self.steps
            if step.agreement in (Agreement.EXACT, Agreement.ROUNDED) and not is_symbolic(step.term)
        )
        return {name for head in heads if head for name in head.own_names}

    def _has_corroborated_sides(self, step: CheckedStep, equation: Equation) -> bool:
        """Return whether a known mistake or a second source supports the value of each side.

        A misparsed side has an arbitrary value, which nothing else in the working or the problem
        has.
        """
        is_located = bool(step.errors) and all(
            error.matches or (error.mistakes and error.actual != step.term) for error in step.errors
        )
        return is_located or all(
            self._is_corroborated(term, equation) or self._has_repair(term, other)
            for term, other in permutations((step.previous, step.term))
        )

    def _has_repair(self, term: Expr, other: Expr) -> bool:
        """Return whether `term` equals `other` once one of its decimals is replaced by a given."""
        target = self.evaluator.evaluate_number(other)
        decimals = [n for n in dict.fromkeys(find_subterms(term, Number)) if 0 < n.value < 1]
        givens = [Number(value) for value in self.evaluator.given_numbers if 0 < value < 1]
        if target is None or len(decimals) * len(givens) > MAX_REPAIRS:
            return False
        repairs = (substitute_terms(term, {n: given}) for n, given in product(decimals, givens))
        return any(self.evaluator.evaluate_number(repair) == target for repair in repairs)

    def _is_used_correctly(self, step: CheckedStep) -> bool:
        """Return whether a quantity's false value in `step` is an operand of a true calculation.

        The value is then right in another model of the problem, such as a reduced sample space.
        """
        if not is_quantity(step.head):
            return False
        last_term = self.equation_by_side[step.side].sides[-1].term
        value = self.evaluator.evaluate_number(last_term)
        return (
            value is not None
            and value in self._true_operands
            and not self.natural_values.matches_number(
                rounding.extract_number(last_term) or Number(value)
            )
        )

    @cached_property
    def _true_operands(self) -> set[Fraction | None]:
        return {
            self.evaluator.evaluate_number(subterm)
            for step in self.steps
            if step.agreement in (Agreement.EXACT, Agreement.ROUNDED) and is_symbolic(step.head)
            for subterm in iter_subterms(step.term)
            if isinstance(subterm, Expr) and not is_symbolic(subterm)
        }

    def _is_corroborated(self, term: Expr, equation: Equation) -> bool:
        """Return whether `term` has no arithmetic, a natural value, or another side's value."""
        if rounding.is_numeric_literal(term) or not find_subterms(term, Number):
            return True
        if (value := self.evaluator.evaluate_number(term)) is None:
            return True
        others = (self.evaluator.evaluate_number(s.term) for s in equation.sides if s.term != term)
        is_repeated = any(other is not None and rounding.is_near(other, value) for other in others)
        return is_repeated or self.natural_values.matches_number(Number(value))
