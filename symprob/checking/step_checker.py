"""Checks a chain, one relation at a time."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from typing import cast

from msgspec import Struct, field
from msgspec.structs import replace

from symprob.backends.claims import decide_claim
from symprob.checking.cells import CellLayout
from symprob.checking.diagnosis import ErrorLocator, LocatedError
from symprob.checking.equations import NORMALISER, Equation, ParsedSide
from symprob.checking.reading.statements import Side
from symprob.checking.submission_state import (
    MAX_COMPARED_FORMS,
    Agreement,
    RecordedForm,
    SubmissionState,
    is_quantity,
)
from symprob.checking.term_evaluator import UNDETERMINED_ERRORS, is_symbolic
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.terms import ONE, Expr, Measure, Operator, Parameter, Prob, Value, Vector

EQUALITIES = ("=", "≈", "∝", "or")
MAX_DIAGNOSED_CELLS = 4  # of a formula, whose cells all have the same error


class CheckedStep(Struct):
    """The result of checking one side, in one cell of its table."""

    parsed_side: ParsedSide
    head: Expr  # the quantity that the side is asserted to equal
    previous: Expr
    term: Expr
    agreement: Agreement | None  # None if the step is not checked
    origin: Side | None = None
    errors: Sequence[LocatedError] = ()
    is_form_of_head: bool = True  # whether the side is written as a form of `head`

    @property
    def side(self) -> Side:
        assert self.parsed_side.side
        return self.parsed_side.side

    @property
    def is_circular(self) -> bool:
        """Whether the side gives `head` in terms of itself."""
        subterms = terms.find_subterms(self.term, type(self.head))
        return terms.get_canonical_key(self.head) in map(terms.get_canonical_key, subterms)

    @property
    def is_error(self) -> bool:
        return self.agreement is Agreement.FALSE or self.is_hidden_mistake

    @property
    def is_hidden_mistake(self) -> bool:
        return bool(self.errors) and self.agreement in (Agreement.EXACT, Agreement.ROUNDED)


type ExemptionTest = Callable[[CheckedStep], bool]


class StepChecker(Struct):
    submission: SubmissionState
    _normalisers: dict[Hashable, list[Value]] = field(default_factory=dict)  # α, by condition
    _equations_by_unknown: dict[Hashable, tuple[Expr, Expr, RecordedForm]] = field(
        default_factory=dict
    )

    def check_equation(
        self, equation: Equation, is_exempt: ExemptionTest | None
    ) -> list[CheckedStep]:
        """Check and record each side of `equation`, and return the steps.

        `is_exempt` selects the false steps that are tests or examples, which are not errors.
        """
        sides = equation.sides
        if len(sides) < 2:
            return []
        if not is_symbolic(sides[0].term) and is_quantity(sides[-1].term) and len(sides) == 2:
            sides = [replace(sides[1], relation="="), replace(sides[0], relation=sides[1].relation)]
            sides = sides if sides[1].relation in ("=", "≈") else equation.sides
        layouts = CellLayout.find_layouts([side.term for side in sides], self.submission.evaluator)
        attempts = [
            self._check_chain(head, sides[1:], layout)
            for layout in layouts
            for head in sides[0].terms
        ]
        steps = min(attempts, key=_compute_severity)
        worst_agreement, _ = _compute_severity(steps)
        is_assumption = equation.chain.is_hypothetical and worst_agreement > Agreement.COARSE
        has_alternatives = any(map(self._is_alternative_value, steps))
        if is_assumption or (has_alternatives and not equation.is_final):
            return []
        if has_alternatives:  # a final answer with two values also asserts the wrong one
            steps = [s for s in steps if s.agreement in (Agreement.FALSE, Agreement.CARRIED)]
            for step in steps:
                self._diagnose_step(step, [RecordedForm(step.head)])
        for step in steps:
            self._apply_exemptions(step, equation.is_final, is_exempt)
            step.is_form_of_head &= not equation.is_superseded
        exempt_sides = [step.parsed_side.side for step in steps if step.agreement is None]
        for step in steps:
            if step.agreement is Agreement.CARRIED and step.origin in exempt_sides:
                step.agreement, step.is_form_of_head = None, False
        self._record_steps(steps)
        return steps

    def _check_chain(
        self, head: Expr, sides: Sequence[ParsedSide], layout: CellLayout
    ) -> list[CheckedStep]:
        steps: list[CheckedStep] = []
        histories = [self._get_initial_forms(cell) for cell in layout(head)]
        is_proportional = is_scaled = False
        for side in sides if histories else ():
            is_equality = side.relation in EQUALITIES
            is_proportional = side.relation == "∝" or (is_proportional and is_equality)
            # Students omit α from a side between α⟨…⟩ and the normalised vector.
            is_unscaled = is_scaled and side is not sides[-1] and isinstance(side.term, Vector)
            is_scaled = is_scaled or NORMALISER in terms.iter_subterms(side.term)
            is_unnormalised = is_proportional or is_unscaled
            interpretations = [
                pair
                for term in side.terms
                for pair in self._list_interpretations(head, term, is_unnormalised, layout)
            ]
            best_steps: list[CheckedStep] = []
            for interpretation, is_form_of_head in interpretations:
                pairs = zip(histories, layout(interpretation), strict=True)
                cell_steps = [
                    self._check_step(side, history, cell, is_form_of_head)
                    for history, cell in pairs
                ]
                if not best_steps or _compute_severity(cell_steps) < _compute_severity(best_steps):
                    best_steps = cell_steps
                if _compute_severity(best_steps) <= (Agreement.ROUNDED, 0):
                    break
            for index, (step, history) in enumerate(zip(best_steps, histories, strict=True)):
                if index < MAX_DIAGNOSED_CELLS or not is_symbolic(step.term):
                    self._diagnose_step(step, history)
                if is_equality:
                    agreement = step.agreement or Agreement.EXACT
                    history.append(RecordedForm(step.term, agreement, step.origin))
                else:
                    history[:] = self._get_initial_forms(step.term)
            _keep_common_misconceptions(best_steps)
            first = best_steps[0]
            if is_equality and not first.is_form_of_head and first.agreement is Agreement.EXACT:
                unscaled_term = terms.substitute_terms(side.term, {NORMALISER: ONE})
                self._record_normaliser(first.head, layout(unscaled_term)[0])
            steps += best_steps
        return steps

    def _get_initial_forms(self, head: Expr) -> list[RecordedForm]:
        """Return the initial forms of a chain for `head`, including those of earlier chains."""
        if not is_symbolic(head):
            return [RecordedForm(head)]
        forms = self.submission.forms.get(terms.get_canonical_key(head), [])
        earlier_forms = forms[-MAX_COMPARED_FORMS:]
        return [RecordedForm(head), *earlier_forms, *[RecordedForm(head)] * bool(earlier_forms)]

    def _list_interpretations(
        self, head: Expr, term: Expr, is_proportional: bool, layout: CellLayout
    ) -> list[tuple[Expr, bool]]:
        """Return each reading of `term` as a form of `head`, and whether it is the literal one."""
        parameters = self.submission.evaluator.problem.parameters
        is_scaled = NORMALISER in terms.iter_subterms(term) and NORMALISER not in parameters
        if not (is_scaled or is_proportional) or not isinstance(head, Prob | Measure):
            return [(term, True)]
        unscaled_term = terms.substitute_terms(term, {NORMALISER: ONE})
        normalisers = self._normalisers.get(terms.get_canonical_key(head.given), [])
        is_scalar = not any(terms.find_subterms(unscaled_term, kind) for kind in (Vector, Prob))
        if is_scalar and not normalisers:  # α is unconstrained
            normalisers = self._compute_normaliser(layout(head)[0], layout(unscaled_term)[0])
        forms = [
            *(terms.create_product([terms.to_expr(c), unscaled_term]) for c in normalisers),
            *layout.iter_normalised_forms(head, unscaled_term),
        ]
        is_literal = not is_scaled and terms.find_subterms(term, Vector)
        literal_forms = [(term, True)] if is_literal else []
        return [*literal_forms, *((form, False) for form in forms)] or [(unscaled_term, False)]

    def _compute_normaliser(self, head: Expr, term: Expr) -> list[Value]:
        if (ratio := self.submission.evaluator.try_evaluate(terms.Div(head, term))) is None:
            return []
        priors = self.submission.evaluator.problem.priors
        prior_symbols = {terms.create_symbol(prior.parameter.name) for prior in priors}
        ratio = terms.simplify_value(ratio)
        return [] if prior_symbols & getattr(ratio, "free_symbols", set()) else [ratio]

    def _record_normaliser(self, head: Expr, term: Expr) -> None:
        if isinstance(head, Prob | Measure):
            normalisers = self._normalisers.setdefault(terms.get_canonical_key(head.given), [])
            normalisers += self._compute_normaliser(head, term)

    def _check_step(
        self,
        parsed_side: ParsedSide,
        history: list[RecordedForm],
        term: Expr,
        is_form_of_head: bool,
    ) -> CheckedStep:
        head, previous = history[0].term, history[-1].term
        if parsed_side.relation not in EQUALITIES:
            agreement = self._check_inequality(previous, cast(Operator, parsed_side.relation), term)
            origin, is_form_of_head = parsed_side.side, False
        else:
            best_form = self.submission.match_forms(term, history)
            agreement, origin = best_form.agreement, best_form.origin
            if agreement is Agreement.FALSE and self._has_no_value(head, term):
                agreement = origin = None
            elif agreement is Agreement.FALSE:
                origin = parsed_side.side
        return CheckedStep(
            parsed_side, head, previous, term, agreement, origin, is_form_of_head=is_form_of_head
        )

    def _has_no_value(self, head: Expr, term: Expr) -> bool:
        """Return whether a condition in `head` or `term` is impossible, so the step is vacuous."""
        quantities = (head, *terms.find_subterms(term, Prob), *terms.find_subterms(term, Measure))
        return any(map(self.submission.evaluator.is_undefined, quantities))

    def _check_inequality(self, left: Expr, relation: Operator, right: Expr) -> Agreement | None:
        evaluator = self.submission.evaluator
        if relation in ("≤", "≥"):
            agreement = self.submission.compare_terms(left, right)
            if agreement <= Agreement.ROUNDED:
                return agreement
        with suppress(*UNDETERMINED_ERRORS, InputError, Undefined):
            left_value, right_value = map(evaluator.evaluate_term, (left, right))
            if terms.compare_values(left_value, relation, right_value):
                return Agreement.EXACT
            overrides = self.submission.get_overrides()
            left_value, right_value = (evaluator.evaluate_term(t, overrides) for t in (left, right))
            is_carried = terms.compare_values(left_value, relation, right_value)
            return Agreement.CARRIED if is_carried else Agreement.FALSE
        # The problem's facts may order values that they do not determine.
        with suppress(*UNDETERMINED_ERRORS, InputError, Undefined):
            holds = decide_claim(evaluator.backend, terms.Relation((left, right), (relation,)))
            return Agreement.EXACT if holds else Agreement.FALSE
        is_unsupported_bound = is_quantity(left) and is_symbolic(left) and relation != "≠"
        return Agreement.FALSE if is_unsupported_bound else None

    def _diagnose_step(self, step: CheckedStep, history: list[RecordedForm]) -> None:
        if step.agreement is None or step.parsed_side.relation not in EQUALITIES:
            return
        locator, previous = ErrorLocator(self.submission), history[-1].term
        if step.agreement <= Agreement.ROUNDED:
            hidden_mistake = locator.find_hidden_mistake(previous, step.term)
            step.errors = [hidden_mistake] if hidden_mistake else []
        elif step.agreement is Agreement.FALSE:
            step.errors = locator.find_errors(step.head, previous, step.term)
            if locator.is_coarse_rounding(step.errors, step.parsed_side.relation == "≈"):
                inherited_agreement = min(history[-1].agreement, Agreement.CARRIED)
                step.errors, step.agreement = [], max(Agreement.COARSE, inherited_agreement)
                step.origin = history[-1].origin or step.origin

    def _is_alternative_value(self, step: CheckedStep) -> bool:
        """Return whether `step` gives another value and not another form: x = 1/4 or 3/4."""
        if step.parsed_side.relation != "or":
            return False
        differs = self.submission.compare_terms(step.previous, step.term) > Agreement.COARSE
        return differs or is_quantity(step.term) or "±" in step.side.text

    def _apply_exemptions(
        self, step: CheckedStep, is_final: bool, is_exempt: ExemptionTest | None
    ) -> None:
        """Clear the errors of `step` if it gives an example, or a root of the last equation."""
        is_exempt_mistake = step.is_hidden_mistake and is_exempt and is_exempt(step)
        if is_exempt_mistake and self._is_value_available(step.head):
            step.errors = []
        if step.agreement is not Agreement.FALSE:
            return
        evaluator = self.submission.evaluator
        is_example = isinstance(step.head, Parameter) and not is_final  # "with m = 4"
        if is_example:
            difference = terms.create_subtraction(step.head, step.term)
            is_example = evaluator.evaluate_number(difference) is None
        if is_example or (is_exempt and is_exempt(step)):
            step.agreement, step.errors, step.is_form_of_head = None, [], False
            return
        source_equation = self._equations_by_unknown.get(terms.get_canonical_key(step.head))
        if not source_equation or is_symbolic(step.term):
            return
        value = evaluator.evaluate_number(step.term)
        if value is None or step.parsed_side.relation not in EQUALITIES:
            return
        left, right, form = source_equation
        left, right = (terms.substitute_terms(t, {step.head: step.term}) for t in (left, right))
        if self.submission.compare_terms(right, left) > Agreement.ROUNDED:
            return
        if form.agreement >= Agreement.CARRIED:
            step.agreement, step.errors, step.origin = Agreement.CARRIED, [], form.origin
        elif not is_final:
            step.agreement, step.errors, step.is_form_of_head = None, [], False

    def _is_value_available(self, term: Expr) -> bool:
        has_numbers = self.submission.evaluator.backend.problem.has_numbers
        return self.submission.has_all_values(term) or not has_numbers

    def _record_steps(self, steps: list[CheckedStep]) -> None:
        for step in steps:
            if step.agreement is None or step.parsed_side.relation not in EQUALITIES:
                continue
            form = RecordedForm(step.term, step.agreement, step.origin)
            self.submission.forms.setdefault(terms.get_canonical_key(step.head), []).append(form)
            if step.is_form_of_head and not is_symbolic(step.term):
                self.submission.record_value(step.head, form)
                if is_quantity(step.previous):
                    self.submission.record_value(step.previous, form)
            for error in step.errors if step.agreement is Agreement.FALSE else ():
                if not is_symbolic(error.actual):
                    self.submission.record_value(error.expected, replace(form, term=error.actual))
            parts = () if is_quantity(step.previous) else terms.iter_subterms(step.previous)
            unknowns = [*{part for part in parts if isinstance(part, Prob | Parameter)}]
            if len(unknowns) == 1:
                unknown_key = terms.get_canonical_key(unknowns[0])
                self._equations_by_unknown[unknown_key] = step.previous, step.term, form


def _keep_common_misconceptions(cell_steps: Sequence[CheckedStep]) -> None:
    """Keep only the misconceptions that explain all false `cell_steps`, if there are any."""
    rule_sets = [
        {match.rule for error in step.errors for match in error.matches}
        for step in cell_steps
        if step.errors
    ]
    if len(rule_sets) > 1 and (common_rules := set.intersection(*rule_sets)):
        for step in cell_steps:
            step.errors = [
                replace(error, matches=tuple(m for m in error.matches if m.rule in common_rules))
                for error in step.errors
            ]


def _compute_severity(steps: Sequence[CheckedStep]) -> tuple[Agreement, int]:
    agreements = [step.agreement or Agreement.EXACT for step in steps]
    return max(agreements, default=Agreement.EXACT), agreements.count(Agreement.FALSE)
