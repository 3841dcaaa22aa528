"""Linear constraints on integers, and the conversion of an event to disjoint sets of them."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice, product

from msgspec import Struct
from msgspec.structs import replace

from symprob.backends.answer_types import UnsupportedError
from symprob.backends.linear import to_linear_form
from symprob.core import terms
from symprob.core.diagnostics import LimitError
from symprob.core.terms import Event, Expr, Operator, Relation
lazy from symprob.core.notation import render_text

MAX_CASES = 64  # disjoint sets of constraints for one event


class Affine(Struct, frozen=True):
    """An integer plus integer multiples of variables and parameters."""

    weights: frozendict[Expr, int] = frozendict()
    constant: int = 0

    def __add__(self, other: Affine) -> Affine:
        atoms = {**self.weights, **other.weights}
        sums = {atom: self.weights.get(atom, 0) + other.weights.get(atom, 0) for atom in atoms}
        weights = frozendict({atom: weight for atom, weight in sums.items() if weight})
        return Affine(weights, self.constant + other.constant)

    def __mul__(self, factor: int) -> Affine:
        weights = frozendict({atom: w * factor for atom, w in self.weights.items() if factor})
        return Affine(weights, self.constant * factor)

    def __sub__(self, other: Affine) -> Affine:
        return self + other * -1

    @classmethod
    def from_atom(cls, atom: Expr) -> Affine:
        return cls(frozendict({atom: 1}))

    def substitute_atoms(self, values: Mapping[Expr, Affine]) -> Affine:
        parts = (values.get(atom, Affine.from_atom(atom)) * w for atom, w in self.weights.items())
        return sum(parts, Affine(constant=self.constant))

    def to_expr(self) -> Expr:
        """Return the form as a term, with the added parts before the subtracted ones."""
        parts = [
            (w, atom if abs(w) == 1 else terms.Mul((terms.to_expr(abs(w)), atom)))
            for atom, w in self.weights.items()
        ]
        if not parts:
            return terms.to_expr(self.constant)
        parts += [(self.constant, terms.to_expr(abs(self.constant)))] * bool(self.constant)
        parts.sort(key=lambda part: part[0] < 0)
        return terms.create_addition(part if w > 0 else terms.Neg(part) for w, part in parts)


class Constraint(Struct, frozen=True):
    """The condition `form` ≥ 0, or `form` = 0."""

    form: Affine
    is_equation: bool = False
    # Whether it may be assumed of the parameters: its failure leaves only a degenerate case.
    is_generic: bool = False

    def reduce_weights(self) -> Constraint:
        """Return the constraint with coprime weights: 2k − 3 ≥ 0 is k − 2 ≥ 0."""
        divisor = math.gcd(*self.form.weights.values()) or 1
        constant, remainder = divmod(self.form.constant, divisor)
        weights = frozendict({atom: w // divisor for atom, w in self.form.weights.items()})
        is_false = self.is_equation and remainder
        return replace(self, form=Affine(constant=-1) if is_false else Affine(weights, constant))

    def to_relation(self) -> Relation:
        """Return the constraint with each term on the side where it is added: k ≥ m + 1."""
        weights = frozendict({atom: w for atom, w in self.form.weights.items() if w > 0})
        left = Affine(weights, 0 if weights else self.form.constant)
        operator: Operator = "=" if self.is_equation else "≥"
        return Relation((left.to_expr(), (left - self.form).to_expr()), (operator,))


def split_event(event: Event) -> list[list[Constraint]]:
    """Return disjoint conjunctions of constraints whose union is `event`."""
    cases = list(islice(_iter_cases(event, is_negated=False), MAX_CASES + 1))
    if len(cases) > MAX_CASES:
        raise LimitError(
            f"this event has more than the limit of {MAX_CASES} cases", "Ask for its parts."
        )
    return cases


def _iter_cases(event: Event, *, is_negated: bool) -> Iterator[list[Constraint]]:
    match event:
        case terms.Not(inner):
            yield from _iter_cases(inner, is_negated=not is_negated)
        case terms.Difference(left, right):
            yield from _iter_cases(terms.And((left, terms.Not(right))), is_negated=is_negated)
        case terms.Or(operands):
            negations = terms.And(tuple(map(terms.Not, operands)))
            yield from _iter_cases(negations, is_negated=not is_negated)
        case terms.And(operands) if is_negated:  # by the first operand that fails
            for index, operand in enumerate(operands):
                case_event = terms.And((*operands[:index], terms.Not(operand)))
                yield from _iter_cases(case_event, is_negated=False)
        case terms.And(operands):
            for cases in product(*map(split_event, operands)):
                yield [constraint for case in cases for constraint in case]
        case Relation((left, right), (operator,)):
            operator = terms.NEGATED_OPERATORS[operator] if is_negated else operator
            yield from _iter_comparison_cases(left, operator, right)
        case Relation():
            links = (Relation((a, b), (o,)) for a, o, b in terms.get_comparisons(event))
            yield from _iter_cases(terms.And(tuple(links)), is_negated=is_negated)
        case _:
            raise _create_nonlinear_error(event)


def _iter_comparison_cases(
    left: Expr, operator: Operator, right: Expr
) -> Iterator[list[Constraint]]:
    if operator == "≠":
        yield from _iter_comparison_cases(left, "<", right)
        yield from _iter_comparison_cases(left, ">", right)
        return
    larger, smaller = (right, left) if operator in "<≤" else (left, right)
    difference = terms.create_subtraction(larger, smaller)
    form = to_linear_form(difference, terms.get_free_parameters(difference))
    if not all(isinstance(atom, terms.ValueOf | terms.Parameter) for atom in form.weights):
        raise _create_nonlinear_error(Relation((left, right), (operator,)))
    ratios = list(form.weights.values())
    if not all(isinstance(ratio, Fraction) for ratio in ratios):
        raise _create_nonlinear_error(Relation((left, right), (operator,)))
    # Scale the weights to coprime integers. The constant can then be rounded.
    scale = Fraction(
        math.lcm(*(r.denominator for r in ratios)), math.gcd(*(r.numerator for r in ratios)) or 1
    )
    weights = frozendict({atom: int(w * scale) for atom, w in form.weights.items()})
    constant = form.constant * scale
    floor = int(constant // 1)
    is_integer = terms.is_equal(constant, Fraction(floor))
    if operator != "=":
        yield [Constraint(Affine(weights, floor - (is_integer and operator in "<>")))]
    elif is_integer:
        yield [Constraint(Affine(weights, floor), is_equation=True)]


def _create_nonlinear_error(event: Event) -> UnsupportedError:
    return UnsupportedError(
        f"the values that satisfy {render_text(event)} cannot be worked out",
        "Compare a sum of multiples of the variables with a number, as in 2X + Y <= 5.",
    )
