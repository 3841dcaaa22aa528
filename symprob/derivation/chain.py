"""A chain of equalities `head = ... = ... = value`, each checked as it is appended."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.derivation import display_forms
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel import Theorem
from symprob.kernel.identities import apply_premises


class Chain:
    def __init__(self, context: DerivationContext, start: Theorem) -> None:
        self.context = context
        self.theorem = start  # head = the latest right side
        self.steps: list[Step] = []

    @classmethod
    def from_term(cls, context: DerivationContext, head: terms.Expr) -> Chain:
        return cls(context, context.kernel.prove_by_algebra(head, head))

    @classmethod
    def from_steps(cls, context: DerivationContext, steps: Sequence[Step]) -> Chain:
        """Return a chain that starts with `steps`, and continues from the last."""
        chain = cls(context, steps[-1].theorem)
        chain.steps += steps
        return chain

    @property
    def head(self) -> terms.Expr:
        return self.theorem.left

    @property
    def right(self) -> terms.Expr:
        return self.theorem.right

    def append_step(
        self,
        right: terms.Expr,
        rule: str,
        reason: Message | None = None,
        premises: Iterable[Theorem] = (),
    ) -> Chain:
        """Append the step `= right`, which must follow by algebra from `premises`."""
        theorem = self.context.kernel.extend_equation(self.theorem, right, premises)
        return self.append_theorem(theorem, rule, reason)

    def append_theorem(self, theorem: Theorem, rule: str, reason: Message | None = None) -> Chain:
        """Append a step for `theorem`, which a kernel rule has proved about the same head."""
        assert theorem.left == self.head, "`theorem` is about another term"
        self.theorem = theorem
        self.steps.append(Step(theorem, rule, reason))
        return self

    def apply_equations(
        self, equations: Sequence[Theorem], rule: str, reason: Message | None = None
    ) -> Chain:
        """Append a step that replaces the left side of each of `equations` by its right side."""
        return self.append_step(rewrite_term(self.right, equations), rule, reason, equations)

    def add_substeps(self, steps: Iterable[Step]) -> Chain:
        """Display `steps` under the latest step, or before the first if there is none yet."""
        if self.steps and (last := self.steps[-1]).theorem is self.theorem:
            self.steps[-1] = replace(last, substeps=(*last.substeps, *steps))
        else:
            self.steps += steps
        return self

    def substitute_values(self) -> Chain:
        """Append a step with each Σ expanded, and each quantity that has a value replaced by it."""
        context = self.context
        values: dict[terms.Term, Theorem] = {}

        def replace_quantity(subterm: terms.Term) -> terms.Term | None:
            if not isinstance(subterm, terms.Prob | terms.Measure | terms.NamedQuantity):
                return None
            if theorem := values.get(subterm) or context.find_value(subterm):
                values[subterm] = theorem
            return theorem.right if theorem else subterm

        right = terms.transform_term(terms.expand_sums(self.right), replace_quantity)
        if not values:
            return self
        stated_values = [t.right for t in values.values() if not context.get_result(t.left)]
        right = display_forms.format_substitution(
            context, self.right, right, stated_values, len(values)
        )
        if len(stated_values) < len(values):
            return self.append_step(right, "substitution", None, values.values())
        has_complement = any(map(display_forms.is_complement, stated_values))
        reason_key = "reason.given_complement" if has_complement else "reason.given"
        reason = context.describe_source(values) or create_message(
            "data.from_counts" if context.problem.is_learned else reason_key
        )
        return self.append_step(right, "given", reason, values.values())

    def append_result(self, value: terms.Value | None = None) -> Chain:
        """Append `value`, by default that of the right side, and store it as the head's result."""
        value = terms.evaluate_expr(self.right) if value is None else value
        result = self.context.format_value(value)
        is_unreadable = (
            self.context.problem.has_symbolic_variables and display_forms.has_long_number(result)
        )
        if not is_unreadable and not display_forms.is_restatement(self.right, result):
            self.append_step(result, "arithmetic")
        self.context.store_result(self.theorem)
        return self

    def complete_steps(self) -> list[Step]:
        """Substitute the known values, append the result, and return all steps."""
        return self.substitute_values().append_result().steps


def rewrite_term(term: terms.Expr, equations: Sequence[Theorem]) -> terms.Expr:
    """Return `term` with the left side of each of `equations` replaced by its right side."""
    premises = [theorem.sides for theorem in equations]
    return display_forms.flatten_products(apply_premises(term, premises))


def join_steps(
    context: DerivationContext, first: Step, last: Step, label: Step | None = None
) -> Step:
    """Return a = b and a = c as one step a = b = c, named as `label`, by default `first`."""
    theorem, label = context.kernel.join_equations(first.theorem, last.theorem), label or first
    return Step(theorem, label.rule, label.reason)
