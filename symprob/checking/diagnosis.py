"""Locates the wrong subterms of a false side, and the mistakes that would produce them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations

from msgspec import Struct

from symprob.backends.table_entries import extract_stated_values
from symprob.checking import rounding
from symprob.checking.rewriter import COMMON_LAWS, MisconceptionMatch
from symprob.checking.submission_state import Agreement, SubmissionState
from symprob.checking.term_evaluator import is_symbolic
from symprob.core import terms
from symprob.core.terms import Add, Div, Expr, Is, Mul, Neg, Number, Parameter, Prob, Relation

MAX_OPERANDS = 40  # of a sum or a product whose operands are matched individually
type OperandGroup = tuple[list[Expr], list[Expr], Callable[[Iterable[Expr]], Expr]]
"""The operands of two sums or products, and the function that joins operands."""


class LocatedError(Struct, frozen=True):
    """A subterm `actual` that was written in place of `expected`."""

    expected: Expr
    actual: Expr
    matches: tuple[MisconceptionMatch, ...] = ()
    basic_mistake: str | None = None  # "misread_value" or "arithmetic"

    @property
    def mistakes(self) -> tuple[str, ...]:
        return (*(match.rule.name for match in self.matches), *filter(None, [self.basic_mistake]))


class ErrorLocator:
    def __init__(self, submission: SubmissionState) -> None:
        self.submission = submission
        self.rewriter, self.evaluator = submission.rewriter, submission.evaluator

    def find_errors(self, head: Expr, previous: Expr, actual: Expr) -> list[LocatedError]:
        """Return the errors that make `actual` differ from `previous`, the last form of `head`."""
        if previous == head and isinstance(head, Number | Parameter):
            # No calculation is shown, so it is not an arithmetic error.
            return [LocatedError(head, actual)]
        errors, matched_count = self._locate_errors(previous, actual, try_rewrites=True)
        if not is_symbolic(previous) or errors[0].matches or (matched_count and errors[0].mistakes):
            return list(dict.fromkeys(errors))
        matches = self._match_direct_misconceptions(head, actual)
        if matched_count and not matches:
            return list(dict.fromkeys(errors))
        number, value = rounding.extract_number(actual), self.evaluator.evaluate_number(previous)
        # With this many candidates, one would often match a nearly correct number by coincidence.
        if not matches and not (number and value and rounding.is_misrounding_of(number, value)):
            nested_matches = [
                *self.rewriter.get_nested_misconceptions(previous),
                *self.rewriter.get_nested_misconceptions(head),
            ]
            matches = self._select_matches(nested_matches, actual)
            matches = matches or self._match_numeric_mistake(head, actual)
        if matches:
            return [LocatedError(previous, actual, matches)]
        # If every value in a law is rounded too coarsely, no operand agrees.
        for form in self._select_likely_forms(previous):
            form_errors, _ = self._compare_operands(form, actual, try_rewrites=False)
            if len(form_errors) > 1 and self.is_coarse_rounding(form_errors, is_approximate=False):
                return form_errors
        return errors

    def _match_numeric_mistake(self, head: Expr, actual: Expr) -> tuple[MisconceptionMatch, ...]:
        """Return the miscopied or early-rounded value that turns `head` into `actual`.

        Applies only if `actual` is a numeric literal that is not close to the true value.
        """
        value = self.evaluator.evaluate_number(actual)
        true_value = self.evaluator.evaluate_number(head)
        is_literal_prob = rounding.is_numeric_literal(actual) and isinstance(head, Prob)
        if not (is_literal_prob and value and true_value):
            return ()
        if rounding.is_equal_to_digits(value, true_value, 1) or rounding.is_near(value, true_value):
            return ()
        number = rounding.extract_number(actual)
        has_enough_digits = (
            number is not None
            and rounding.count_significant_digits(number) > rounding.MIN_ROUNDED_DIGITS
        )
        for result, match in self.rewriter.get_numeric_mistakes(head):
            is_rounded = number and has_enough_digits and rounding.is_rounding_of(number, result)
            if result == value or is_rounded:
                return (match,)
        return ()

    def is_coarse_rounding(self, errors: Sequence[LocatedError], is_approximate: bool) -> bool:
        """Return whether all `errors` are only excessive rounding.

        A given counts as rounded only if `is_approximate`, that is, after ≈.
        """

        def is_coarse_error(error: LocatedError) -> bool:
            number = rounding.extract_number(error.actual)
            value = self.evaluator.evaluate_number(error.expected)
            if error.matches or value is None:
                return False
            if self.evaluator.is_given(error.expected) and not is_approximate:
                return False
            if number:  # 0.009 ≈ 0.01 is rounded to a decimal place, not to a significant digit
                half_unit = rounding.get_last_digit_unit(number) / 2
                is_rounded_to_decimals = is_approximate and abs(number.value - value) <= half_unit
                return is_rounded_to_decimals or rounding.is_coarse_rounding_of(number, value)
            actual = self.evaluator.evaluate_number(error.actual) if is_approximate else None
            if actual is None:
                return False
            is_literal = rounding.is_numeric_literal(error.actual)
            if is_literal and rounding.is_equal_to_digits(actual, value, 1):
                return True  # a simple fraction, as in ≈ 2/3
            return rounding.is_near(actual, value)

        return all(map(is_coarse_error, errors))

    def find_hidden_mistake(self, previous: Expr, actual: Expr) -> LocatedError | None:
        """Return the misconception if `previous` equals `actual` only by coincidence."""
        if not is_symbolic(actual) or not is_symbolic(previous):
            return None
        if self.evaluator.is_given(previous) and self.evaluator.is_given(actual):
            return None  # the equality of two givens needs no justification
        matches_by_form = self.rewriter.get_misconceptions_by_form(previous)
        match = matches_by_form.get(terms.get_canonical_key(actual))
        if match is None or match.rule.is_sound(self.evaluator, match.expected, match.actual):
            return None
        if self._is_relation_established(match):
            return None
        if self.evaluator.is_identity(match.expected, match.actual):
            return None
        facts = self.evaluator.problem.facts
        if any(isinstance(f.claim, Relation) and not extract_stated_values(f) for f in facts):
            return None  # the problem may itself state that the two are equal
        return LocatedError(match.expected, match.actual, (match,))

    def _is_relation_established(self, match: MisconceptionMatch) -> bool:
        """Return whether the student has already computed how the events of `match` relate."""
        base_variables = set(terms.get_base_variables(match.expected))
        quantities = self.submission.evaluated_quantities.values()
        evaluated_probs = [q for q in quantities if isinstance(q, Prob)]
        derived_probs = [
            q
            for q in evaluated_probs
            if not self.evaluator.is_given(q) and set(terms.get_base_variables(q)) <= base_variables
        ]
        joint_probs = [
            q
            for q in evaluated_probs
            if q.given == terms.CERTAIN_EVENT and set(terms.get_base_variables(q)) == base_variables
        ]
        conditionals = (Prob(Is(a), Is(b)) for a, b in permutations(base_variables, 2))
        keys = map(terms.get_canonical_key, conditionals)
        form_terms = (form.term for key in keys for form in self.submission.forms.get(key, []))
        is_compared = len(base_variables) == 2 and any(map(self.evaluator.is_given, form_terms))
        return bool(derived_probs or joint_probs or is_compared)

    def _locate_errors(
        self, expected: Expr, actual: Expr, try_rewrites: bool
    ) -> tuple[list[LocatedError], int]:
        """Return the smallest subterms where `actual` differs from `expected`.

        The second result is the number of other subterms that agree.
        """
        matches = self._match_direct_misconceptions(expected, actual)
        basic_mistake = self._classify_basic_mistake(expected, actual, matches)
        best = [LocatedError(expected, actual, matches, basic_mistake)], 0
        if matches or (rounding.is_numeric_literal(actual) and isinstance(expected, Prob)):
            return best
        likely_forms = self._select_likely_forms(expected) if try_rewrites else []
        for form in (expected, *likely_forms):
            is_original = form is expected
            errors, matched_count = self._compare_operands(
                form, actual, try_rewrites and is_original
            )
            if is_original:
                is_plausible = matched_count > 0
            else:
                is_plausible = matched_count >= len(set(errors)) and _has_same_signs(errors)
            if not errors or not is_plausible:
                continue
            if _score_errors(errors, matched_count) > _score_errors(*best):
                best = errors, matched_count
        return best

    def _select_likely_forms(self, term: Expr) -> list[Expr]:
        forms = self.rewriter.get_forms(term)
        return [
            form
            for law, form in forms
            if law in COMMON_LAWS or self.submission.has_all_values(form)
        ]

    def _compare_operands(
        self, expected: Expr, actual: Expr, try_rewrites: bool
    ) -> tuple[list[LocatedError], int]:
        if isinstance(expected, Neg) and isinstance(actual, Neg):
            errors, matched_count = self._locate_errors(expected.term, actual.term, try_rewrites)
            return errors, matched_count + 1
        errors, matched_count = [], 0
        for lefts, rights, join in _group_operands(expected, actual):
            for left in list(lefts):
                counterparts = (r for r in rights if self.submission.is_consistent(left, r))
                counterpart = next(counterparts, None)
                if counterpart is not None:
                    lefts.remove(left)
                    rights.remove(counterpart)
                    matched_count += 1
            if not lefts and not rights:
                continue
            if self.submission.is_consistent(join(lefts), join(rights)):
                matched_count += 1
            elif len(lefts) == len(rights):
                orders = permutations(rights) if len(rights) == 2 else [tuple(rights)]
                attempts = [
                    [
                        self._locate_errors(*pair, try_rewrites)
                        for pair in zip(lefts, order, strict=True)
                    ]
                    for order in orders
                ]
                best_attempt = max(attempts, key=lambda pairs: sum(count for _, count in pairs))
                errors += [error for located_errors, _ in best_attempt for error in located_errors]
                matched_count += sum(count for _, count in best_attempt)
            elif not lefts or not rights:
                return [], 0  # an operand is missing or extra: the error is the entire term
            elif (join(lefts), join(rights)) != (expected, actual):
                new_errors, count = self._locate_errors(join(lefts), join(rights), try_rewrites)
                errors, matched_count = errors + new_errors, matched_count + count
        return errors, matched_count

    def _match_direct_misconceptions(
        self, expected: Expr, actual: Expr
    ) -> tuple[MisconceptionMatch, ...]:
        if not isinstance(expected, Prob):
            return ()
        return self._select_matches(self.rewriter.get_misconceptions(expected), actual)

    def _select_matches(
        self, matches: Iterable[MisconceptionMatch], actual: Expr
    ) -> tuple[MisconceptionMatch, ...]:
        """Return the `matches` whose result is `actual`.

        Equal form takes precedence over equal value, and equal value over equality after
        rounding.
        """
        matches_by_rank: dict[int, dict[str, MisconceptionMatch]] = {}
        actual_key, is_formula = terms.get_canonical_key(actual), is_symbolic(actual)
        for match in matches:
            if is_formula and terms.get_canonical_key(match.result) == actual_key:
                rank = 0
            elif not self.submission.is_consistent(match.result, actual):
                continue
            elif is_formula and not self.evaluator.is_identity(match.result, actual):
                continue  # a formula must match as an identity, not only in value
            else:
                is_exact = self.submission.compare_terms(match.result, actual) is Agreement.EXACT
                rank = 1 if is_exact else 2
            matches_by_rank.setdefault(rank, {}).setdefault(match.rule.name, match)
        return tuple(matches_by_rank[min(matches_by_rank)].values()) if matches_by_rank else ()

    def _classify_basic_mistake(
        self, expected: Expr, actual: Expr, matches: Sequence[MisconceptionMatch]
    ) -> str | None:
        if is_symbolic(actual):
            return None
        number, value = rounding.extract_number(actual), self.evaluator.evaluate_number(expected)
        if self.evaluator.is_given(expected):
            return None if matches and not number else "misread_value"
        if matches:
            return None
        if number and value and rounding.is_misrounding_of(number, value):
            return None
        is_evaluated = terms.get_canonical_key(expected) in self.submission.evaluated_quantities
        if is_evaluated and rounding.is_numeric_literal(actual):
            return "misread_value"
        # A parameter on only one side, as in 2p = 5/9, makes an equation to solve.
        has_parameters = {bool(terms.find_subterms(t, Parameter)) for t in (expected, actual)}
        is_equation = len(has_parameters) > 1
        return None if is_symbolic(expected) or is_equation else "arithmetic"


def _has_same_signs(errors: Sequence[LocatedError]) -> bool:
    return all(isinstance(e.expected, Neg) == isinstance(e.actual, Neg) for e in errors)


def _score_errors(errors: Sequence[LocatedError], matched_count: int) -> tuple[bool, int, int]:
    """Return a sort key that prefers a named mistake for every error, then `matched_count`."""
    is_explained = all(error.mistakes for error in errors) and matched_count > 0
    return is_explained, matched_count, -len(set(errors))


def _group_operands(expected: Expr, actual: Expr) -> list[OperandGroup]:
    groups: list[OperandGroup]
    if isinstance(expected, Add) and isinstance(actual, Add):
        groups = [(_flatten_sum(expected), _flatten_sum(actual), terms.create_addition)]
    elif isinstance(expected, Mul | Div) and isinstance(actual, Mul | Div):
        expected_factors = _split_fraction(expected, is_top_level=True)
        actual_factors = _split_fraction(actual, is_top_level=True)
        pairs = zip(expected_factors, actual_factors, strict=True)
        groups = [(left, right, terms.create_product) for left, right in pairs]
    else:
        return []
    is_within_limit = all(len(left) + len(right) <= MAX_OPERANDS for left, right, _ in groups)
    return groups if is_within_limit else []


def _flatten_sum(term: Expr) -> list[Expr]:
    if not isinstance(term, Add):
        return [term]
    return [summand for part in term.terms for summand in _flatten_sum(part)]


def _split_fraction(term: Expr, is_top_level: bool = False) -> tuple[list[Expr], list[Expr]]:
    """Return the factors of the numerator and of the denominator of `term`.

    A fraction of integers is one factor unless `is_top_level`.
    """
    if isinstance(term, Mul):
        factor_lists = [_split_fraction(factor) for factor in term.factors]
        numerator = [factor for factors, _ in factor_lists for factor in factors]
        denominator = [factor for _, factors in factor_lists for factor in factors]
        return numerator, denominator
    if isinstance(term, Div) and (is_top_level or not rounding.is_numeric_literal(term)):
        (a, b), (c, d) = _split_fraction(term.numerator), _split_fraction(term.denominator)
        return a + d, b + c
    return [term], []
