"""Selects the final value in a question's working, or flags the question for manual review."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

from symprob.backends.answer_types import ValueTable
from symprob.checking.candidates import AnswerCandidates
from symprob.checking.equations import Equation, ParsedSide
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.heads import assign_row_heads, generalize_cell, move_head_first
from symprob.checking.labels import describes_query, is_label_of, is_result_label
from symprob.checking.misconceptions import confuse_with_complement
from symprob.checking.parts import QuestionPart, ReviewFlag
from symprob.checking.reading.lexicon import Grammar, has_tag
from symprob.checking.reading.statements import Sentence
from symprob.checking.submission_state import Agreement, SubmissionState
from symprob.checking.term_evaluator import is_symbolic
from symprob.checking.verbal_answers import read_verbal_answers
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.terms import Expr, Number, Parameter, Prob, Vector

CONFLICTING_KEY, UNASSIGNED_VALUE_KEY = "feedback.conflicting", "feedback.unplaced"
ANAPHORA = Grammar(".* PRONOUN MODAL? COPULA")  # "on second thoughts it is"
INFINITIVE_RESULT = Grammar(".* AUXILIARY GET DET?")  # "divide by it to get"
PERCENT = re.compile(r"(?i)%|per ?cent|百分")


def mark_final_answer(
    part: QuestionPart, expected: ExpectedAnswer, submission: SubmissionState
) -> None:
    """Mark the equation in `part` that answers `expected`, or set `part.review_flag`.

    The question's quantity becomes the first side of that equation.
    """
    if expected.head is not None:
        _FinalAnswerSelector(part, expected, expected.head, submission).mark_answer()


class _FinalAnswerSelector:
    def __init__(
        self, part: QuestionPart, expected: ExpectedAnswer, head: Expr, submission: SubmissionState
    ) -> None:
        self.part, self.expected, self.head, self.submission = part, expected, head, submission
        self.equations = [equation for equation in part.equations if equation.sides]
        statements = [equation for equation in self.equations if equation.chain.role != "mention"]
        for equation in statements if expected.kind == "formula" else ():
            generalize_cell(equation, head)
        self.named_equations = {e: None for e in statements if move_head_first(e, expected)}
        self.candidates = AnswerCandidates(self.equations, submission)
        self.unnamed_equations = [
            e for e in self.candidates.value_equations if e not in self.named_equations
        ]
        # Prose up to the last question sentence that is followed by text is a copy of the exercise.
        self.question_starts = sorted(s.start for s in part.sentences if s.is_question)
        last_start = max([0, *(e.start for e in statements), *(s.start for s in part.sentences)])
        questions = (s for s in part.sentences if s.is_question and s.content.end <= last_start)
        self.prose_start = max((s.content.end - 1 for s in questions), default=-1)

    def mark_answer(self) -> None:
        if isinstance(self.expected.answer, ValueTable):
            values = [e for e in self.unnamed_equations if not self._is_listed_in_prose(e)]
            if assign_row_heads(values, self.named_equations, self.expected):
                return
        value_equations = [e for e in self.named_equations if _ends_in_value(e)]
        claims = [e for e in value_equations if not e.chain.is_hypothetical]
        if self.expected.kind == "value":  # "if the test is positive then P(D | T) = 0.9"
            claims = claims or value_equations[-1:]
        statements = self._select_statements()
        if self.expected.kind in ("undetermined", "undefined") and self._has_verbal_answer():
            statements = [equation for equation in statements if len(equation.chain.sides) == 1]
        equations = sorted([*claims, *statements], key=lambda equation: equation.start)
        declarations = [
            e for e in equations if e.chain.role == "declared" and not self._is_first_step(e)
        ]
        final: Equation | None
        if declarations:
            final = self._select_declared_answer(declarations, [*claims, *statements])
        elif claims:
            final = self._select_named_answer(claims[-1], statements)
        else:
            final = self._select_unnamed_answer(statements) or self._select_formula()
        if final is None:
            return
        if self._is_one_cell(final):
            if not self.candidates.is_calculated(final):
                self._flag_conflicts([final], UNASSIGNED_VALUE_KEY)
            return
        if self._has_conflicting_alternatives(final):
            self._flag_conflicts([final])
        if self._is_correct(final):
            self._flag_unsupported_answer(final)
            # "A common mistake is to say P(A | B) = 0.4" is not an error beside a correct answer.
            for equation in claims:
                is_quoted = equation.chain.role == "labelled" and _is_statement(equation)
                equation.chain.is_hypothetical |= is_quoted
        if final not in self.named_equations:
            final.sides.insert(0, ParsedSide("=", (self.head,)))
        final.is_final, final.chain.is_hypothetical = True, False
        for equation in self.named_equations:
            equation.is_superseded = equation.start > final.start and bool(declarations)

    def _is_listed_in_prose(self, equation: Equation) -> bool:
        """Return whether `equation` is a given in a list, as in "the values are 0.2, 0.4"."""
        sentence = self._find_sentence(equation.start)
        is_prose = sentence is not None and has_tag(sentence.words, "WORD")
        return is_prose and not equation.chain.label and self._is_given(equation)

    def _has_conflicting_alternatives(self, equation: Equation) -> bool:
        """Return whether `equation` has a correct and a wrong value, as in `0.5 or 0.083`."""
        pairs = (pair for pair in pairwise(equation.sides) if pair[1].relation == "or")
        alternatives = (side.term for pair in pairs for side in pair)
        agreements = (self.submission.compare_terms(self.head, term) for term in alternatives)
        return len({agreement <= Agreement.ROUNDED for agreement in agreements}) > 1

    def _flag_unsupported_answer(self, final: Equation) -> None:
        """Flag the part for review if `final` may not be the student's intended answer.

        A `final` stated in words is always flagged. Otherwise, unless the part has a correct
        calculation, flag an unrelated label or a competing value. The caller tests that `final`
        is correct.
        """
        if final.chain.verbal_side:
            self._flag_conflicts([final], "feedback.in_words")
        others = (e for e in self.equations if not (e in self.named_equations and _is_statement(e)))
        if any(self.candidates.is_calculated(e) and self._is_correct(e) for e in others):
            return
        sentence = self._find_sentence(final.start)
        span = range(sentence.start, sentence.content.end) if sentence else range(0)
        is_named = final in self.named_equations or final.chain.role == "declared"
        if not is_named and final.chain.role == "labelled" and not self._is_about_question(final):
            self._flag_conflicts([final], UNASSIGNED_VALUE_KEY)
        other_equations = (
            e
            for e in self.unnamed_equations
            if e.start in span or (not is_named and e.start > self.prose_start)
        )
        self._flag_conflicts([e for e in other_equations if self._is_competing_value(e)])

    def _is_about_question(self, equation: Equation) -> bool:
        """Return whether the label of `equation` presents it as a result or a proportion."""
        chain = equation.chain
        is_proportion = "%" in chain.sides[-1].text or equation.has_unbound_head
        has_no_subject = (
            not has_tag(chain.label, "WORD")
            or has_tag(chain.label[-1:], "RELATION", "COLON")
            or INFINITIVE_RESULT.accepts_words(chain.label)
        )
        if is_proportion or has_no_subject:
            return True
        is_named = is_label_of(self.expected, chain) or describes_query(self.expected, chain)
        return is_named or is_result_label(chain)

    def _is_competing_value(self, equation: Equation) -> bool:
        """Return whether `equation` is a possible answer with no other role in the working."""
        candidates = self.candidates
        if equation.chain.role == "table" or not isinstance(self.head, Prob):
            return False
        is_known = self._is_correct(equation, Agreement.COARSE) or candidates.is_consumed(equation)
        is_known = is_known or candidates.is_explained(equation, self.expected)
        is_number = not candidates.is_calculated(equation) and not equation.has_unbound_head
        return is_number and not is_known and candidates.is_plausible(equation, self.expected)

    def _find_sentence(self, offset: int) -> Sentence | None:
        index = bisect_right(self.part.sentences, offset, key=lambda sentence: sentence.start)
        return self.part.sentences[index - 1] if index else None

    def _has_verbal_answer(self) -> bool:
        return bool(read_verbal_answers(self.expected, self.part.sentences, ()))

    def _select_statements(self) -> list[Equation]:
        """Return the unnamed values, without those of a copied question or another quantity."""
        statements = [
            equation
            for equation in self.unnamed_equations
            if equation.chain.role not in ("mention", "table")
            and equation.start >= self.part.answer_start
            and not self._is_parameter_value(equation)
            and (not is_symbolic(equation.sides[0].term) or self._is_form_of_head(equation))
        ]
        return [equation for equation in statements if not self._is_copied(equation)]

    def _is_parameter_value(self, equation: Equation) -> bool:
        """Return whether `equation` gives a value to a parameter, as `p = 0` does."""
        is_parameter = isinstance(equation.sides[0].term, Parameter) and len(equation.sides) > 1
        return is_parameter and is_symbolic(self.head)

    def _is_copied(self, equation: Equation) -> bool:
        is_prose = equation.chain.role == "labelled" and not self.candidates.is_calculated(equation)
        is_new = self._is_correct(equation) and not self._is_given(equation)
        return is_prose and equation.start < self.prose_start and not is_new

    def _is_form_of_head(self, equation: Equation) -> bool:
        left = equation.sides[0].term
        is_written = any(
            terms.get_canonical_key(left) == terms.get_canonical_key(side.term)
            for e in self.named_equations
            for side in e.sides
        )
        return is_written or self.submission.compare_terms(self.head, left) is Agreement.EXACT

    def _is_first_step(self, equation: Equation) -> bool:
        """Return whether `Answer:` only heads a working, of which `equation` is the first line."""
        is_line = self.candidates.is_calculated(equation) and equation not in self.named_equations
        return is_line and self.candidates.is_consumed(equation) and not self._is_correct(equation)

    def _is_correct(
        self, equation: Equation, worst_agreement: Agreement = Agreement.ROUNDED
    ) -> bool:
        return self.candidates.is_correct(equation, self.expected, worst_agreement)

    def _select_declared_answer(
        self, declarations: Sequence[Equation], other_equations: Sequence[Equation]
    ) -> Equation:
        final = next((e for e in reversed(declarations) if self._is_correct(e)), declarations[-1])
        if self._is_correct(final):
            conflicts = [e for e in declarations if not self._is_correct(e, Agreement.COARSE)]
            line_end = final.chain.sides[-1].end
            conflicts += [e for e in other_equations if self._is_alternative(e, line_end)]
        else:
            later_equations = (e for e in other_equations if e.start > final.start)
            conflicts = [
                e
                for e in later_equations
                if self._is_correct(e) and self.candidates.is_calculated(e)
            ]
        self._flag_conflicts(conflicts)
        return final

    def _is_alternative(self, equation: Equation, offset: int) -> bool:
        """Return whether `equation` is another bare value in the sentence that has `offset`."""
        sentence = self._find_sentence(offset - 1)
        is_within = sentence is not None and offset <= equation.start < sentence.content.end
        return is_within and self._is_bare_conflict(equation)

    def _select_named_answer(self, final: Equation, statements: Sequence[Equation]) -> Equation:
        later_equations = [e for e in statements if e.start > final.start]
        if self._is_correct(final):
            others = (e for e in later_equations if not self._is_under_other_question(e, final))
            conflicts = [e for e in others if self._is_bare_conflict(e)]
        elif self._is_correct(final, Agreement.COARSE):
            return next(filter(self._is_correct, later_equations), final)
        else:
            is_unfinished = self.candidates.is_consumed(final) or not final.ends_in_number
            corrections = [e for e in later_equations if self._is_correct(e)]
            calculations = [e for e in corrections if self.candidates.is_calculated(e)]
            if calculations and is_unfinished:
                return calculations[-1]
            conflicts = [e for e in corrections if e in calculations or e.chain.role != "labelled"]
        self._flag_conflicts(conflicts)
        return final

    def _select_unnamed_answer(self, statements: Sequence[Equation]) -> Equation | None:
        plausible_equations = [
            e for e in statements if self.candidates.is_plausible(e, self.expected)
        ]
        correct_equations = [
            e for e in plausible_equations if self._is_correct(e) and not self._is_repeated_given(e)
        ]
        if correct_equations:
            return self._select_correct_answer(correct_equations, plausible_equations)
        if mislabelled := self._find_mislabelled():
            return mislabelled
        stated_results = self.candidates.select_results(statements, self.expected)
        results = [e for e in stated_results if not self.candidates.is_consumed(e)]
        final = next(reversed(results or stated_results), None)
        others = (e for e in self.unnamed_equations if e is not final)
        self._flag_conflicts([e for e in others if self._can_improve_grade(e, final)])
        final = final or self._find_other_quantity()
        if final is None and self.expected.kind == "value":
            mentions = (e for e in self.unnamed_equations if e.chain.role in ("mention", "table"))
            later_values = (e for e in (*statements, *mentions) if e.start > self.prose_start)
            unassigned_values = [e for e in later_values if self._can_be_answer(e)]
            self._flag_conflicts(unassigned_values, UNASSIGNED_VALUE_KEY)
        elif final is not None and self._is_percentage(final):
            self._flag_conflicts([final], UNASSIGNED_VALUE_KEY)
        return final

    def _select_correct_answer(
        self, correct_equations: Sequence[Equation], statements: Sequence[Equation]
    ) -> Equation:
        candidates = self.candidates
        calculations = [e for e in correct_equations if candidates.is_calculated(e)]
        final, last = (calculations or correct_equations)[-1], correct_equations[-1]
        close_equations = (e for e in statements if self._is_correct(e, Agreement.COARSE))
        has_calculation = any(map(candidates.is_calculated, close_equations))
        conflicts = []
        for equation in statements:
            if self._is_correct(equation, Agreement.COARSE) or candidates.is_consumed(equation):
                continue
            if self._is_under_other_question(equation, last):
                continue
            is_later = equation.start > last.start
            is_result = bool(candidates.select_results([equation], self.expected))
            is_unexplained = is_result and not candidates.is_explained(equation, self.expected)
            if not has_calculation:
                # "So the probability is 0.054" may be a step, but a value on its own is a guess.
                is_step = not is_later and equation.chain.label and not self._is_given(equation)
                is_conflict = is_unexplained or (self._is_bare_conflict(equation) and not is_step)
                is_conflict |= is_later and ANAPHORA.accepts_words(equation.chain.label)
            elif candidates.is_calculated(equation):
                # The correct value may be an operand of a wrong result; but 1 is a sum check.
                is_derived = candidates.is_consumed(last) and candidates.get_value(equation) != 1
                is_unlabelled_result = is_unexplained and not equation.chain.label
                is_conflict = is_later and (is_derived or is_unlabelled_result)
            else:
                is_conflict = is_later and (self._is_bare_conflict(equation))
            conflicts += [equation] * is_conflict
        self._flag_conflicts(conflicts)
        return final

    def _is_under_other_question(self, equation: Equation, answer: Equation) -> bool:
        """Return whether a copied question lies between `equation` and `answer`."""
        first, second = (bisect_left(self.question_starts, e.start) for e in (equation, answer))
        return first != second

    def _select_formula(self) -> Equation | None:
        if self.expected.kind != "formula" or any(e.sides[1:] for e in self.named_equations):
            return None
        formulas = [e for e in self.equations if e.chain.role != "mention" and len(e.sides) == 1]
        return formulas[-1] if formulas and formulas[-1] not in self.named_equations else None

    def _find_mislabelled(self) -> Equation | None:
        """Return the last calculation if it has the correct result under a wrong left side."""
        value_equations = [e for e in self.equations if _ends_in_value(e)]
        for equation in value_equations[-1:]:
            left, right = equation.sides[0].term, equation.sides[-1].term
            is_false = (
                isinstance(left, Prob)
                and self.submission.compare_terms(left, right) is Agreement.FALSE
            )
            if is_false and self._is_correct(equation) and not self._is_repeated_given(equation):
                return equation
        return None

    def _find_other_quantity(self) -> Equation | None:
        """Return the last equation if it computes another quantity instead of the query.

        An intermediate quantity of a solution is only a step, unless it matches a misconception.
        """
        value_equations = [e for e in self.equations if _ends_in_value(e)]
        if self.named_equations or not value_equations or self.expected.kind != "value":
            return None
        last, rewriter = value_equations[-1], self.submission.rewriter
        left = last.sides[0].term
        if not isinstance(left, Prob) or not isinstance(self.head, Prob):
            return None
        evaluator = self.submission.evaluator
        if terms.get_free_variables(self.head) or evaluator.is_given(left):
            return None
        if last.chain.is_hypothetical or self._is_correct(last):
            return None
        mistake_keys = (
            terms.get_canonical_key(match.result)
            for match in rewriter.get_misconceptions(self.head)
            if match.rule is not confuse_with_complement
        )
        is_step = evaluator.evaluate_number(left) in rewriter.get_intermediate_values(self.head)
        return last if not is_step or terms.get_canonical_key(left) in mistake_keys else None

    def _is_given(self, equation: Equation) -> bool:
        return self.candidates.get_value(equation) in self.candidates.givens

    def _is_repeated_given(self, equation: Equation) -> bool:
        """Return whether `equation` is prose that states a given equal to the answer."""
        chain = equation.chain
        is_prose = chain.role == "labelled" and not self.candidates.is_calculated(equation)
        is_given = self._is_given(equation)
        return is_prose and is_given and not is_result_label(chain)

    def _is_bare_conflict(self, equation: Equation) -> bool:
        is_bare = equation.chain.role == "bare" and not self.candidates.is_calculated(equation)
        if not is_bare or self._is_correct(equation, Agreement.COARSE):
            return False
        return self.candidates.is_plausible(equation, self.expected)

    def _can_improve_grade(self, equation: Equation, final: Equation | None) -> bool:
        """Return whether `equation` would get a better grade than `final` as the answer."""
        if self._is_given(equation):
            return False
        if final is not None and self._is_correct(final, Agreement.COARSE):
            return self._is_correct(equation)
        is_result = equation.chain.role != "mention" and not self.candidates.is_consumed(equation)
        return self._is_correct(equation, Agreement.COARSE if is_result else Agreement.ROUNDED)

    def _can_be_answer(self, equation: Equation) -> bool:
        is_given = self._is_given(equation)
        is_result = is_result_label(equation.chain) or equation.has_unbound_head
        is_result = is_result and equation.chain.role == "labelled"
        if self.candidates.is_consumed(equation):
            return False
        is_candidate = is_result or not is_given or self._is_correct(equation)
        return is_candidate and self.candidates.is_plausible(equation, self.expected)

    def _is_percentage(self, equation: Equation) -> bool:
        """Return whether `equation` is the answer in percent, with the unit implied."""
        value = self.candidates.get_value(equation)
        if not value:
            return False
        proportion = Number(value / 100, "decimal", 4)
        if self.submission.compare_terms(self.head, proportion) > Agreement.ROUNDED:
            return False
        has_unit = any(PERCENT.search(sentence.content.text) for sentence in self.part.sentences)
        return has_unit or equation.chain.role in ("displayed", "assigned")

    def _flag_conflicts(
        self, conflicts: Sequence[Equation], message_key: str = CONFLICTING_KEY
    ) -> None:
        if conflicts and self.part.review_flag is None:
            self.part.review_flag = ReviewFlag(conflicts[-1].start, create_message(message_key))

    def _is_one_cell(self, equation: Equation) -> bool:
        """Return whether `equation` is correct for some cells of a table but not for all."""
        last = equation.sides[-1].term
        if terms.find_subterms(last, Vector) or equation in self.named_equations:
            return False
        agreements = (self.submission.compare_terms(cell, last) for cell in self.expected.cells)
        return len({agreement <= Agreement.ROUNDED for agreement in agreements}) > 1


def _ends_in_value(equation: Equation) -> bool:
    """Return whether `equation` has several sides, of which the last is not symbolic."""
    return len(equation.sides) > 1 and not is_symbolic(equation.sides[-1].term)


def _is_statement(equation: Equation) -> bool:
    """Return whether `equation` only states a value, as `P(A) = 0.3` does."""
    return len(equation.sides) == 2 and equation.ends_in_number
