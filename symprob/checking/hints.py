"""Hints for a student's next step. A hint is always symbolic, so it does not reveal the answer."""

from collections.abc import Iterator
from functools import lru_cache

from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.step_checker import CheckedStep
from symprob.checking.submission_state import Agreement, SubmissionState
from symprob.checking.term_evaluator import TermEvaluator, is_symbolic
from symprob.core import terms
from symprob.core.diagnostics import Error
from symprob.core.messages import Message, create_message
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Question
from symprob.core.terms import Expr, Independent, Measure, NamedQuantity, Prob, Relation
from symprob.derivation.steps import Step
from symprob.topics import SOLVER


class HintGenerator:
    def __init__(self, evaluator: TermEvaluator) -> None:
        self.evaluator = evaluator
        self._get_first_law = lru_cache(200)(self._find_first_law)

    def suggest_correction(
        self, step: CheckedStep, expected: ExpectedAnswer, submission: SubmissionState
    ) -> Message:
        for error in step.errors:
            expected_term = error.matches[0].expected if error.matches else error.expected
            if self.evaluator.is_given(expected_term) and isinstance(expected_term, Prob):
                return create_message("hint.look_up", quantity=expected_term)
            if not is_symbolic(expected_term):
                key = "hint.recompute" if error.basic_mistake else "hint.more_digits"
                return create_message(key)
            if hint := self._suggest_for_quantity(expected_term, expected):
                return hint
        hint = self._suggest_for_quantity(step.head, expected)
        return hint or self.suggest_next_step(expected, submission)

    def suggest_next_step(self, expected: ExpectedAnswer, submission: SubmissionState) -> Message:
        query, head = expected.question.query, expected.head
        match query:
            case DSeparation():
                return create_message("hint.trails")
            case GraphQuery():
                return create_message("hint.graph")
            case Independent():
                return create_message("hint.product_test")
            case Argmax():
                return create_message("hint.compare")
        if head is None or expected.kind in ("undetermined", "undefined"):
            return create_message("hint.what_is_known")
        hint = self._suggest_from_formulas(head, submission, expected)
        return hint or create_message("hint.what_is_known")

    def _suggest_from_formulas(
        self, quantity: Expr, submission: SubmissionState, expected: ExpectedAnswer
    ) -> Message | None:
        """Return a hint for the first dependency of `quantity` with no formula and no value.

        Dependencies are followed through the student's own formulas in `submission`. If a formula
        has no missing quantity, suggest substituting the values. If `expected` is a formula, or
        the dependencies form a cycle, return the hint for `quantity` or the repeated quantity.
        """
        visited_keys = set()
        while (key := terms.get_canonical_key(quantity)) not in visited_keys:
            visited_keys.add(key)
            recorded_forms = submission.forms.get(key, [])
            forms = [form.term for form in recorded_forms if form.agreement <= Agreement.ROUNDED]
            if not forms or expected.kind == "formula":
                return self._suggest_for_quantity(quantity, expected)
            missing_quantity = next(self._iter_missing_quantities(forms[-1], submission), None)
            if missing_quantity is None:
                return create_message("hint.put_in", quantity=quantity)
            quantity = missing_quantity
        return self._suggest_for_quantity(quantity, expected)

    def _iter_missing_quantities(self, form: Expr, submission: SubmissionState) -> Iterator[Expr]:
        for part in (*terms.find_subterms(form, Prob), *terms.find_subterms(form, Measure)):
            if not (
                terms.get_free_variables(part)
                or self.evaluator.is_given(part)
                or terms.get_canonical_key(part) in submission.evaluated_quantities
            ):
                yield part

    def _suggest_for_quantity(self, quantity: Expr, expected: ExpectedAnswer) -> Message | None:
        if not isinstance(quantity, Prob | Measure):
            return None
        if self.evaluator.is_given(quantity):
            return create_message("hint.look_up", quantity=quantity)
        key = terms.get_canonical_key(quantity)
        is_query = expected.head is not None and key == terms.get_canonical_key(expected.head)
        step = self._get_first_law(expected.question if is_query else Question(quantity))
        if step is None or step.reason is None:
            return None
        if expected.kind == "formula":  # the law's formula would reveal the answer
            return create_message("hint.name_law", quantity=quantity, law=step.reason)
        formula = terms.create_equation(step.theorem.left, step.theorem.right)
        return create_message("hint.use_law", quantity=quantity, law=step.reason, formula=formula)

    def _find_first_law(self, question: Question) -> Step | None:
        """Return the first step of the solver's derivation of `question` that is a symbolic law."""
        try:
            steps = SOLVER.solve_questions(self.evaluator.backend, [question])[0].steps
        except Error:
            return None
        laws = (s for s in steps if isinstance(s.theorem.claim, Relation) and s.reason)
        symbolic_laws = (s for s in laws if is_symbolic(s.theorem.right))
        matches = (
            s for s in symbolic_laws if not terms.find_subterms(s.theorem.right, NamedQuantity)
        )
        return next(matches, None)
