"""The forms and values that a student has written so far, and comparison of new sides with them."""

from collections import Counter, deque
from collections.abc import Hashable, Mapping, Sequence
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from symprob.checking import rounding
from symprob.checking.factors import Factor
from symprob.checking.reading.statements import Side
from symprob.checking.rewriter import Rewriter
from symprob.checking.term_evaluator import CACHE_SIZE, UNDETERMINED_ERRORS, is_same_value
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.terms import Expr, Measure, Parameter, Prob, Term, Value

MAX_COMPARED_FORMS = 8  # earlier forms of a quantity that a new one is compared with
MAX_RESULTS = 100  # earlier exact results that a decimal may be a rounding of


class Agreement(IntEnum):
    """How closely two terms agree, from best to worst."""

    EXACT = 0
    ROUNDED = 1
    COARSE = 2  # rounded to one significant digit, or truncated to two
    CARRIED = 3  # follows from an earlier error
    FALSE = 4


class RecordedForm(Struct, frozen=True):
    """A term that was written as equal to a quantity, and its agreement with that quantity."""

    term: Expr
    agreement: Agreement = Agreement.EXACT
    origin: Side | None = None  # where the agreement became coarse or false


class InexactValue(Struct, frozen=True):
    """The student's value for `quantity`, which differs from the true value."""

    quantity: Expr
    value: Value
    agreement: Agreement
    origin: Side | None


class SubmissionState:
    def __init__(self, rewriter: Rewriter) -> None:
        self.rewriter, self.evaluator = rewriter, rewriter.evaluator
        self.forms: dict[Hashable, list[RecordedForm]] = {}  # of each quantity
        self.evaluated_quantities: dict[Hashable, Expr] = {}  # those with a recorded value
        self._inexact_by_key: dict[Hashable, InexactValue] = {}
        self._inexact_by_value: dict[Value, dict[Hashable, InexactValue]] = {}
        self._exact_results: deque[Fraction] = deque(maxlen=MAX_RESULTS)  # most recent last
        self._agreement_counts: Counter[Agreement] = Counter()  # of inexact values

    def record_value(self, quantity: Expr, form: RecordedForm) -> None:
        """Record the value of `form` as the student's value for `quantity`."""
        key = terms.get_canonical_key(quantity)
        if is_quantity(quantity):
            self.evaluated_quantities[key] = quantity
        if (value := self.evaluator.try_evaluate(form.term)) is None:
            return
        if previous := self._inexact_by_key.pop(key, None):
            del self._inexact_by_value[previous.value][key]
            self._agreement_counts[previous.agreement] -= 1
        if form.agreement > Agreement.EXACT:
            agreement = min(form.agreement, Agreement.CARRIED)
            inexact = InexactValue(quantity, value, agreement, form.origin)
            self._inexact_by_key[key] = inexact
            self._inexact_by_value.setdefault(value, {})[key] = inexact
            self._agreement_counts[inexact.agreement] += 1
        elif isinstance(value, Fraction):
            self._exact_results.append(value)

    def has_all_values(self, term: Expr) -> bool:
        """Return whether every probability in `term` is given or already evaluated."""
        return all(
            self.evaluator.is_given(p) or terms.get_canonical_key(p) in self.evaluated_quantities
            for p in terms.find_subterms(term, Prob)
        )

    def get_overrides(
        self, worst_agreement: Agreement = Agreement.CARRIED
    ) -> dict[Hashable, Value]:
        """Return the student's inexact values by quantity key, up to `worst_agreement`."""
        inexact_values = ((key, self._inexact_by_key.get(key)) for key in self.evaluated_quantities)
        return {
            key: inexact.value
            for key, inexact in inexact_values
            if inexact and inexact.agreement <= worst_agreement
        }

    def match_forms(self, term: Expr, recorded_forms: Sequence[RecordedForm]) -> RecordedForm:
        """Return `term` with its best agreement with any of `recorded_forms`.

        True values are tried first, then the student's inexact values.
        """
        head = recorded_forms[0].term
        best = RecordedForm(term, Agreement.FALSE)
        recent_forms = [*reversed(recorded_forms[1:][-MAX_COMPARED_FORMS:]), recorded_forms[0]]
        for recorded in recent_forms:
            if (inherited := min(recorded.agreement, Agreement.CARRIED)) < best.agreement:
                agreement = max(inherited, self.compare_terms(recorded.term, term, head))
                if agreement < best.agreement:
                    best = RecordedForm(term, agreement, recorded.origin)
            if best.agreement <= Agreement.ROUNDED:
                return best
        forms = self.rewriter.get_forms(head) if self._inexact_by_key else []
        derived_forms = [RecordedForm(form) for _, form in forms if self.has_all_values(form)]
        for level in sorted(+self._agreement_counts):
            for recorded in (*recent_forms, *derived_forms) if level < best.agreement else ():
                agreement = max(level, min(recorded.agreement, Agreement.CARRIED))
                if agreement >= best.agreement:
                    continue
                if carried_value := self._find_carried_value(recorded.term, term, level):
                    best = RecordedForm(term, agreement, recorded.origin or carried_value.origin)
        return best

    def is_consistent(self, left: Expr, right: Expr) -> bool:
        """Return whether `left` equals `right`, allowing for rounding and carried errors."""
        if self.compare_terms(left, right) <= Agreement.ROUNDED:
            return True
        if not self._inexact_by_key:
            return False
        return self._find_carried_value(left, right, Agreement.CARRIED) is not None

    def compare_terms(
        self,
        left: Expr,
        right: Expr,
        head: Expr | None = None,
        overrides: Mapping[Hashable, Value] | None = None,
    ) -> Agreement:
        """Return whether `right` is `left` exactly, correctly rounded, or neither."""
        try:
            try:
                first = self.evaluator.evaluate_term(left, overrides)
                second = self.evaluator.evaluate_term(right, overrides)
            except UNDETERMINED_ERRORS:
                is_exact = not overrides and self.evaluator.is_always_equal(left, right)
                return Agreement.EXACT if is_exact else Agreement.FALSE
        except Undefined, InputError:
            return Agreement.FALSE
        if is_same_value(first, second):
            return Agreement.EXACT
        target, actual = rounding.approximate_value(first), rounding.approximate_value(second)
        if target is None or actual is None:
            return Agreement.FALSE
        if number := rounding.extract_number(right):
            is_rounded = rounding.is_rounding_of(number, target)
        elif number := rounding.extract_number(left):  # 0.083 = 18/217
            is_rounded = rounding.is_rounding_of(number, actual)
        elif rounding.is_beyond_rounding(right, actual, target):
            is_rounded = False
        else:
            is_rounded = self._is_within_rounding(target, right, (left, head or left), overrides)
        return Agreement.ROUNDED if is_rounded else Agreement.FALSE

    def _is_within_rounding(
        self,
        target: Fraction,
        term: Expr,
        sources: Sequence[Expr],
        overrides: Mapping[Hashable, Value] | None,
    ) -> bool:
        def evaluate_number(perturbed_term: Expr) -> Fraction:
            value = self.evaluator.evaluate_term(perturbed_term, overrides)
            return rounding.approximate_value(value) or Fraction(0)

        exact_values = self.evaluator.given_numbers.union(
            self._exact_results, *map(self.rewriter.get_intermediate_values, sources)
        )
        try:
            low, high = rounding.compute_value_range(term, evaluate_number, exact_values)
        except Undefined:
            return False
        return low <= target <= high

    def _find_carried_value(
        self, left: Expr, right: Expr, worst_agreement: Agreement
    ) -> InexactValue | None:
        """Return the worst inexact value that makes `left` and `right` agree, or None.

        The inexact values are either substituted for their quantities, or replaced in `right` by
        their quantities.
        """
        keys = (*_find_quantity_keys(left), *_find_quantity_keys(right))
        referenced_values = map(self._inexact_by_key.get, keys)
        used_values = [v for v in referenced_values if v and v.agreement <= worst_agreement]
        if used_values:
            overrides = self.get_overrides(worst_agreement)
            if self.compare_terms(left, right, overrides=overrides) <= Agreement.ROUNDED:
                return max(used_values, key=lambda inexact: inexact.agreement)
        used_values = []

        def restore_quantity(part: Term) -> Term | None:
            if not isinstance(part, Expr) or not rounding.is_numeric_literal(part):
                return None
            candidates = self._inexact_by_value.get(self.evaluator.evaluate_number(part), {})
            matches = (v for v in reversed(candidates.values()) if v.agreement <= worst_agreement)
            if (inexact := next(matches, None)) is None:
                return None
            used_values.append(inexact)
            return inexact.quantity

        restored_term = terms.transform_term(right, restore_quantity)
        if used_values and self.compare_terms(left, restored_term) <= Agreement.ROUNDED:
            return max(used_values, key=lambda inexact: inexact.agreement)
        return None


@lru_cache(CACHE_SIZE)
def _find_quantity_keys(term: Expr) -> tuple[Hashable, ...]:
    return tuple(
        terms.get_canonical_key(part) for part in terms.iter_subterms(term) if is_quantity(part)
    )


def is_quantity(term: Term) -> bool:
    """Return whether `term` is a single quantity that can be evaluated."""
    return isinstance(term, Prob | Measure | Parameter | Factor)
