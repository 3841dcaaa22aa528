"""The input of every picture kind: the problem, the query to highlight and the label style."""

from collections.abc import Collection
from fractions import Fraction
from functools import cached_property

from msgspec import Struct

from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.backends.elimination import find_missing_entries
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.messages import Message, create_message
from symprob.core.notation import Style, render_text
from symprob.core.notation.boxes import Box, create_sign
from symprob.core.notation.composition import Displayable, compose_box
from symprob.core.notation.numbers import compose_decimal, round_significant
from symprob.core.problems import Argmax, Query
from symprob.core.terms import Div, Do, Event, Expr, Independent, Measure, Number, Prob, Term, Value
from symprob.output.answers import is_number
from symprob.pictures import shapes
from symprob.pictures.shapes import CONDITION_PEN, INLINE_LAYOUT_SHAPES, QUERY_PEN, Pen, Shape

type DrawResult = tuple[list[Shape], Message]
"""A picture's shapes, and its description."""

MAX_EXACT_LENGTH = 10  # characters; a longer value is rounded


class UnsuitablePictureError(InputError):
    """The requested picture kind cannot be drawn for the problem."""


class PictureContext(Struct, frozen=True, dict=True):
    backend: Backend
    query: Query | None
    style: Style

    @cached_property
    def target_term(self) -> Prob | Measure | Independent | None:
        """The only probability, measure or independence term in `query`; None unless unique."""
        query = self.query.objective if isinstance(self.query, Argmax) else self.query
        subterms = terms.iter_subterms(query) if query else ()
        candidates = {
            subterm for subterm in subterms if isinstance(subterm, Prob | Measure | Independent)
        }
        return candidates.pop() if len(candidates) == 1 else None

    @cached_property
    def event(self) -> Event | None:
        """The event whose probability is queried; None if the target has free variables."""
        target_term = self.target_term
        if isinstance(target_term, Prob) and not terms.get_free_variables(target_term):
            return target_term.event
        return None

    @cached_property
    def given(self) -> Event:
        """The condition of `target_term`, excluding interventions and parts with free variables."""
        parts = terms.get_conjuncts(self.target_term.given) if self.target_term else ()
        evidence = (
            part for part in parts if not (isinstance(part, Do) or terms.get_free_variables(part))
        )
        return terms.create_conjunction(*evidence)

    @cached_property
    def interventions(self) -> tuple[Do, ...]:
        return tuple(terms.find_subterms(self.target_term.given, Do)) if self.target_term else ()

    def get_shading(self, outcome: Event) -> Pen | None:
        """Return the fill for `outcome`: `QUERY_PEN`, `CONDITION_PEN` or None.

        `QUERY_PEN` means that it entails both `event` and `given`; `CONDITION_PEN`, only `given`.
        """
        if not terms.is_implication_valid(outcome, self.given):
            return None
        if self.event is not None and terms.is_implication_valid(outcome, self.event):
            return QUERY_PEN
        return None if self.given == terms.CERTAIN_EVENT else CONDITION_PEN

    def build_legend_entries(self, used_pens: Collection[Pen | None]) -> list[tuple[Pen, Box]]:
        """Return legend entries for `used_pens`. The condition includes the queried outcomes."""
        captions: dict[Pen, Displayable] = {CONDITION_PEN: self.given}
        if self.event is not None:
            condition_caption = (
                create_message("picture.rest", given=self.given)
                if QUERY_PEN in used_pens
                else self.given
            )
            joint_event = (
                self.event
                if terms.is_implication_valid(self.event, self.given)
                else terms.create_conjunction(self.event, self.given)
            )
            captions = {QUERY_PEN: joint_event, CONDITION_PEN: condition_caption}
        return [
            (pen, self.format_label(caption))
            for pen, caption in captions.items()
            if pen in used_pens
        ]

    def compute_probability(self, event: Event, given: Event = terms.CERTAIN_EVENT) -> Value | None:
        """Return P(`event` | `given`) under `interventions`, or None if it has no value."""
        if terms.get_free_variables(terms.create_conjunction(*self.interventions)):
            return None
        try:
            condition = terms.create_conjunction(*self.interventions, given)
            value = self.backend.evaluate_term(Prob(event, condition))
        except Undetermined, Undefined, MissingEntryError:
            return None
        return value if isinstance(value, Fraction) or not find_missing_entries(value) else None

    def to_exact_expr(self, value: Value, prob: Prob | None = None) -> Expr:
        """Return `value` as stated for `prob`, or else in the problem's number format."""
        stated_expr = (
            self.backend.get_stated_value(prob) if prob and not self.interventions else None
        )
        if isinstance(stated_expr, Div) and all(
            isinstance(operand, Number) for operand in terms.get_children(stated_expr)
        ):
            return stated_expr
        # A stated percentage is converted, to match its complement 1 − p, which is a decimal.
        if isinstance(stated_expr, Number) and stated_expr.style != "percent":
            return stated_expr
        return terms.to_expr(value, self.style.source_conventions.numbers)

    def is_short(self, term: Term) -> bool:
        return len(render_text(term, self.style)) <= max(MAX_EXACT_LENGTH, self.style.digits + 2)

    def format_number(
        self, value: Value, prob: Prob | None = None, with_equals: bool = False
    ) -> Box:
        """Return `value` in exact form if that is short, otherwise rounded and prefixed with ≈."""
        exact_expr = self.to_exact_expr(value, prob)
        if self.is_short(exact_expr) or not is_number(value):
            return (create_sign("= " * with_equals), self.format_label(exact_expr))
        rounded_value = round_significant(value, self.style.digits)
        relation = "= " * with_equals if Fraction(rounded_value) == value else "≈ "
        return (create_sign(relation), compose_decimal(rounded_value, self.style)[0])

    def format_label(self, content: Displayable) -> Box:
        preserved_shapes = (*INLINE_LAYOUT_SHAPES, "overline")
        return shapes.flatten_box(compose_box(content, self.style), preserved_shapes)
