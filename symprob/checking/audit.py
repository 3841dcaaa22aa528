"""Finds the claims of a working that the step checker did not verify and nothing accounts for."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from msgspec.structs import replace

from symprob.backends.answer_types import UnsupportedError
from symprob.checking import rounding
from symprob.checking.equations import Equation, ParsedSide
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.names.occurrences import PROBABILITY_CALL
from symprob.checking.natural_values import NaturalValues, ValueSet
from symprob.checking.parts import QuestionPart
from symprob.checking.reading.lexicon import MEASURE_BY_WORD, has_tag
from symprob.checking.reading.statements import Side
from symprob.checking.step_checker import EQUALITIES
from symprob.checking.submission_state import Agreement
from symprob.checking.term_evaluator import is_symbolic
from symprob.core import terms
from symprob.core.terms import Expr, Measure, Number, Prob, Vector
from symprob.formats.workings.mapped_text import MappedText
from symprob.syntax.numerals import parse_numeral

NUMERAL = re.compile(
    r"(?<![\w.])(?:(?P<decimal>\d{0,20}\.\d{1,30}%?|\d{1,20}%)|\d{1,20}/[1-9]\d{0,20})(?![\d/])"
)


class ClaimAuditor:
    """Audits the claims of one working that were not compared with a quantity of the problem.

    A number is accounted for if it is an integer, a natural value of the problem, an operand of a
    calculation that gives a natural value, or the result of the working's own arithmetic on
    accounted-for numbers.
    """

    def __init__(self, parts: Sequence[QuestionPart], natural_values: NaturalValues) -> None:
        self.natural_values, self.evaluator = natural_values, natural_values.evaluator
        self.equations = sorted((e for p in parts for e in p.equations), key=lambda e: e.start)
        self._agreement_by_side: dict[Side | None, Agreement] = {
            step.side: step.agreement
            for part in parts
            for step in part.steps
            if step.agreement is not None and (is_symbolic(step.head) or is_symbolic(step.term))
        }

    def iter_unaccounted_offsets(
        self, part: QuestionPart, expected: ExpectedAnswer
    ) -> Iterator[int]:
        """Yield the offset of each claim in `part` that may be false without having been found."""
        if expected.kind not in ("value", "words"):
            return  # a working with no value to find chooses its own examples
        is_measure = isinstance(expected.head, Measure)
        parsed_offsets: set[int] = set()
        for equation in part.equations:
            yield from (
                s.start for s, e in equation.parse_errors if isinstance(e, UnsupportedError)
            )
            is_claim = self._is_claim(equation, expected)
            if is_claim:
                yield from self._audit_equation(equation, expected)
            if is_claim or equation.chain.is_hypothetical:
                sides = (parsed_side.side for parsed_side in equation.sides if parsed_side.side)
                parsed_offsets.update(offset for side in sides for offset in side.content.offsets)
        for offset, number in () if expected.is_verbal else _iter_mathematical_numerals(part):
            is_possible_value = is_measure or 0 < number.value < 1
            if is_possible_value and offset not in parsed_offsets and not self._is_known(number):
                yield offset

    def _is_claim(self, equation: Equation, expected: ExpectedAnswer) -> bool:
        """Return whether `equation` is asserted, unlike an exercise's number or an example."""
        chain = equation.chain
        # An argument for or against a statement has hypotheses and tables of counterexamples.
        is_example = expected.is_verbal and (chain.is_hypothetical or chain.role == "table")
        if is_example or chain.role == "mention":
            return False
        if not chain.is_hypothetical:  # otherwise an impossible value refutes the hypothesis
            is_named = any(word.text.lower() in MEASURE_BY_WORD for word in chain.label)
            if len(chain.sides) > 1 or (is_named and isinstance(expected.head, Measure)):
                return True
        numbers = (number for side in equation.sides for number in self._list_values(side))
        return any(0 < number.value < 1 for number in numbers)

    def _audit_equation(self, equation: Equation, expected: ExpectedAnswer) -> Iterator[int]:
        # An argument states a formula without numbers in order to test it.
        is_asserted = not expected.is_verbal or any(map(self._list_values, equation.sides))
        if is_asserted and (equation.chain.is_unsatisfiable or self._is_false_hypothesis(equation)):
            yield equation.start
        for parsed_side in equation.sides:
            if parsed_side.side and not self._is_accounted_side(parsed_side):
                yield parsed_side.side.start

    def _is_false_hypothesis(self, equation: Equation) -> bool:
        """Return whether the step checker excused a false value because of the words around it."""
        if not equation.chain.is_hypothetical or len(equation.sides) < 2:
            return False
        first, last = equation.sides[0], equation.sides[-1]
        is_value = isinstance(first.term, Prob) and bool(self._list_values(last))
        return is_value and last.side not in self._agreement_by_side

    def _is_accounted_side(self, parsed_side: ParsedSide) -> bool:
        agreement = self._agreement_by_side.get(parsed_side.side)
        is_literal = rounding.is_numeric_literal(parsed_side.term)
        if agreement is Agreement.EXACT or (agreement is not None and is_literal):
            return True
        if agreement is None:
            numbers = self._list_values(parsed_side)
            return not numbers or any(map(self._is_known, numbers))
        # The tolerance for one rounded operand may hide an error in another.
        return all(map(self._is_known, terms.find_subterms(parsed_side.term, Number)))

    def _list_values(self, parsed_side: ParsedSide) -> list[Number]:
        """Return the value of each reading of `parsed_side` that is a number or arithmetic."""
        return [*filter(None, map(self._evaluate_arithmetic, parsed_side.terms))]

    def _evaluate_arithmetic(self, term: Expr) -> Number | None:
        if number := rounding.extract_number(term):
            return number
        if isinstance(term, Vector) or is_symbolic(term):
            return None
        return None if (value := self.evaluator.evaluate_number(term)) is None else Number(value)

    def _is_known(self, number: Number, working_values: ValueSet | None = None) -> bool:
        """Return whether `number` is accounted for, by default given the whole working's values."""
        readings = [number]
        if number.value > 1:  # a percentage without its sign, or 1 + odds
            readings += rounding.convert_to_percent(number), replace(number, value=number.value % 1)
        return (
            number.value.denominator == 1
            or any(map(self.natural_values.matches_number, readings))
            or any(map((working_values or self._working_values).matches_number, readings))
        )

    @cached_property
    def _working_values(self) -> ValueSet:
        """The values that the working uses to derive a natural one, or derives from known ones."""
        values = ValueSet()
        for parsed_side in (side for equation in self.equations for side in equation.sides):
            is_exact = self._agreement_by_side.get(parsed_side.side) is Agreement.EXACT
            is_value = parsed_side.side in self._agreement_by_side
            for term in parsed_side.terms:
                number = self._evaluate_arithmetic(term)
                is_natural = number is not None and self.natural_values.matches_number(number)
                if is_exact or is_natural or (is_value and rounding.is_numeric_literal(term)):
                    self._add_subterms(term, values)
        for equation in self.equations:
            for term in (term for side in equation.sides for term in side.terms):
                operands = _find_operands(term, equation)
                if operands and all(self._is_known(operand, values) for operand in operands):
                    self._add_subterms(term, values)
        return values

    def _add_subterms(self, term: Expr, values: ValueSet) -> None:
        for subterm in terms.iter_subterms(term):
            if isinstance(subterm, Expr) and (number := self._evaluate_arithmetic(subterm)):
                values.add_value(number.value)


def _find_operands(term: Expr, equation: Equation) -> list[Number]:
    """Return the numbers that `term`, a side of `equation`, is calculated from."""
    if equation.chain.role in ("assigned", "displayed"):
        return [Number(operand) for operand in equation.chain.operands]
    # Unevaluated arithmetic that is stated as something's value is itself a result.
    is_lone = len(equation.sides) == 1 and equation.sides[0].relation in EQUALITIES
    is_result = is_lone or (rounding.is_numeric_literal(term) and term is equation.sides[-1].term)
    return [] if is_result or isinstance(term, Number) else list(terms.find_subterms(term, Number))


def _iter_mathematical_numerals(part: QuestionPart) -> Iterator[tuple[int, Number]]:
    """Yield the numerals in the tables of `part`, and in its sentences that have a formula."""
    texts = [cell for table in part.tables for row in table.rows for cell in row]
    texts += (
        sentence.content
        for sentence in part.sentences
        if not sentence.is_question
        if has_tag(sentence.words, "RELATION")
        or not has_tag(sentence.words, "WORD")
        or PROBABILITY_CALL.search(sentence.content.text)
    )
    numerals = (numeral for text in texts for numeral in iter_numerals(text))
    return (numeral for numeral in numerals if part.contains_offset(numeral[0]))


def iter_numerals(text: MappedText) -> Iterator[tuple[int, Number]]:
    """Yield the source offset and the value of each decimal, percentage and fraction in `text`."""
    for match in NUMERAL.finditer(text.text):
        is_decimal = match["decimal"] is not None
        number = parse_numeral(match[0]) if is_decimal else Number(Fraction(match[0]))
        yield text.offsets[match.start()], number
