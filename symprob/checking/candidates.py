"""The values in a working that may be a final answer, and the data flow between them."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from symprob.checking import rounding
from symprob.checking.equations import Equation
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.labels import is_result_label
from symprob.checking.names.occurrences import PROBABILITY_CALL
from symprob.checking.reading.lexicon import has_tag
from symprob.checking.step_checker import EQUALITIES
from symprob.checking.submission_state import Agreement, SubmissionState, is_quantity
from symprob.checking.term_evaluator import is_symbolic
from symprob.core.terms import Expr, Prob, Vector, find_subterms, iter_subterms, parse_state_number

MATCHED_DIGITS = (2, 3, 4)  # significant digits of an operand rounded from an earlier result


class AnswerCandidates:
    def __init__(self, equations: Sequence[Equation], submission: SubmissionState) -> None:
        self.submission, self.evaluator = submission, submission.evaluator
        # The equations that end in a value and have no quantity of the problem on their left.
        self.value_equations = dict.fromkeys(
            equation
            for equation in equations
            if equation.sides
            and not is_symbolic(equation.sides[-1].term)
            and not _has_quantity_head(equation)
            and all(side is not equation.chain.sides[-1] for side, _ in equation.undefined_names)
            and all(side.relation in EQUALITIES for side in equation.sides[1:])
        )
        self._last_uses = {
            _round_value(operand, MATCHED_DIGITS[-1]): equation.start
            for equation in equations
            for operand in self._find_operands(equation)
        }
        variables = self.evaluator.problem.variables.values()
        states = (
            parse_state_number(v, s) for v in variables if not v.is_event for s in v.states[:100]
        )
        self.givens = self.evaluator.given_numbers | {s for s in states if s is not None}

    def get_value(self, equation: Equation) -> Fraction | None:
        term = equation.sides[-1].term
        return None if isinstance(term, Vector) else self.evaluator.evaluate_number(term)

    def is_calculated(self, equation: Equation) -> bool:
        """Return whether `equation` shows arithmetic, and not only a number or its other forms."""
        is_code = equation.chain.role in ("displayed", "assigned")
        sides = equation.sides
        is_quotient = len(sides) > 1 and not rounding.extract_number(sides[0].term)
        if is_code or is_quotient:
            return True
        return not all(rounding.is_numeric_literal(side.term) for side in sides)

    def is_correct(
        self,
        equation: Equation,
        expected: ExpectedAnswer,
        worst_agreement: Agreement = Agreement.ROUNDED,
    ) -> bool:
        if expected.kind != "value" or expected.head not in expected.cells or not expected.head:
            return False
        head, last = expected.head, equation.sides[-1].term
        terms = [term for term in equation.sides[-1].terms if not find_subterms(term, Vector)]
        terms += last.items[:1] if isinstance(last, Vector) and len(last.items) == 2 else ()
        if any(self.submission.compare_terms(head, term) <= Agreement.ROUNDED for term in terms):
            return True
        value, true_value = self.get_value(equation), self.evaluator.evaluate_number(head)
        return worst_agreement > Agreement.ROUNDED and _is_near(last, value, true_value)

    def is_consumed(self, equation: Equation) -> bool:
        """Return whether a later calculation uses the value of `equation`."""
        if (value := self.get_value(equation)) is None:
            return False
        uses = (self._last_uses.get(_round_value(value, n), -1) for n in MATCHED_DIGITS)
        return max(uses) > equation.start

    def is_explained(self, equation: Equation, expected: ExpectedAnswer) -> bool:
        """Return whether the value of `equation` is a given or a true intermediate value."""
        if (value := self.get_value(equation)) is None or expected.head is None:
            return False
        intermediate_values = self.submission.rewriter.get_intermediate_values(expected.head)
        number = rounding.extract_number(equation.sides[-1].term)
        if value in self.givens or value in intermediate_values or 1 - value in intermediate_values:
            return True
        true_values = (v for x in intermediate_values for v in (x, 1 - x))
        return number is not None and any(rounding.is_rounding_of(number, v) for v in true_values)

    def is_plausible(self, equation: Equation, expected: ExpectedAnswer) -> bool:
        """Return False if `equation` cannot be a probability, such as a count or a year."""
        value = self.get_value(equation)
        if value is None or not isinstance(expected.head, Prob):
            return True
        if value > 1:  # unless it is the answer in percent, the unit of the problem
            return self.is_correct(equation, expected)
        is_subject = (
            has_tag(equation.chain.label, "PROBABILITY") or equation.chain.role != "labelled"
        )
        is_subject = is_subject or "%" in equation.chain.sides[-1].text
        return 0 < value < 1 or (value in (0, 1) and (is_subject or self.is_calculated(equation)))

    def select_results(
        self, equations: Sequence[Equation], expected: ExpectedAnswer
    ) -> list[Equation]:
        """Return the `equations` that are presented as results, whether correct or not."""
        statements = [e for e in equations if e.chain.role not in ("mention", "table")]
        results = [e for e in statements if self._is_result(e, expected)]
        if plausible_results := [e for e in results if self.is_plausible(e, expected)]:
            return plausible_results
        return [e for e in results if e.chain.role != "labelled" or e.has_unbound_head]

    def _is_result(self, equation: Equation, expected: ExpectedAnswer) -> bool:
        chain = equation.chain
        if chain.role != "labelled":
            return not chain.is_hypothetical
        if self.is_calculated(equation):
            return not chain.is_hypothetical and self.get_value(equation) not in self.givens
        is_result = is_result_label(chain) or "%" in chain.sides[-1].text or not chain.label
        if not is_result or equation.has_unbound_head:
            return False
        return not self.is_explained(equation, expected)

    def _find_operands(self, equation: Equation) -> Iterator[Fraction]:
        yield from equation.chain.operands
        for side in equation.sides:
            is_result = side is equation.sides[-1] and rounding.is_numeric_literal(side.term)
            for part in () if is_result else iter_subterms(side.term):
                is_operand = part is not side.term
                if is_operand and isinstance(part, Expr) and rounding.is_numeric_literal(part):
                    yield from filter(None, [self.evaluator.evaluate_number(part)])


def _has_quantity_head(equation: Equation) -> bool:
    first = equation.sides[0]
    if is_symbolic(first.term):
        return is_quantity(first.term)
    # A word's estimate, such as P(cheap | spam), is parsed as its arithmetic: test the text.
    return first.side is not None and PROBABILITY_CALL.match(first.side.text) is not None


def _round_value(value: Fraction, digit_count: int) -> Fraction:
    return rounding.round_to_digits(value, digit_count).value


def _is_near(term: Expr, value: Fraction | None, true_value: Fraction | None) -> bool:
    if value is None or true_value is None:
        return False
    number = rounding.extract_number(term)
    is_coarse = number is not None and rounding.is_coarse_rounding_of(number, true_value)
    return is_coarse or rounding.is_near(value, true_value)
