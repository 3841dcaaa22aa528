"""Steps for one variable elimination, abbreviated to the display limits."""

from collections.abc import Collection, Iterator, Sequence
from itertools import count, groupby

from msgspec import Struct, field

from symprob.backends.elimination import choose_elimination_order
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import NoisyOr, Question
from symprob.core.terms import Do, Event, Indicator, Prob, Variable
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel import Theorem, create_remark, eliminations
from symprob.kernel.factors import Factor, Operation, SumProduct
from symprob.kernel.formatting import truncate_list
from symprob.topics.networks.elimination import recursions

MAX_STEPS = {"answer": 0, "brief": 12, "full": 60}  # eliminations displayed in full
MAX_ROWS = {"answer": 0, "brief": 72, "full": 600}  # total table rows per elimination
MAX_FACTORS = 16  # per product
MAX_ARGUMENTS = 8  # per displayed factor
MAX_TABULATED_ENTRIES = 256  # a larger noisy-OR or event factor is never tabulated
LEADING_STEP_COUNT, TRAILING_STEP_COUNT = 3, 1  # steps displayed at each end of an outline


class EliminationPlan(Struct, frozen=True):
    """State shared by all eliminations in one solution."""

    order: Sequence[Variable] = ()  # the requested order, possibly partial
    factor_indices: Iterator[int] = field(default_factory=lambda: count(1))

    @classmethod
    def from_question(cls, question: Question) -> EliminationPlan:
        return cls(question.method.order if question.method else ())


class EliminationExplainer:
    """Builds the steps that reduce `head` from a sum of products to the remaining factors."""

    def __init__(
        self, context: DerivationContext, head: Prob, plan: EliminationPlan, *, is_numeric: bool
    ) -> None:
        self.context, self.order, self.is_numeric = context, plan.order, is_numeric
        self.sum_product = SumProduct(context.backend, head, plan.factor_indices)
        reason = _get_initial_reason(self.sum_product)
        self.steps = [self.create_equation_step("chain_rule", reason)]
        if theorem := eliminations.prove_barren_variables(self.sum_product):
            self.steps.append(Step(theorem, "marginalization"))
        self._tabulated: set[Factor] = set()

    @property
    def is_fully_tabulated(self) -> bool:
        """Whether every factor was displayed as a table."""
        return (
            self.is_numeric
            and not self.sum_product.hidden_variables
            and len(self._tabulated) == len(self.sum_product.intermediate_factors)
        )

    def create_equation_step(self, rule: str, reason: Message | None) -> Step:
        if _can_display_product(self.sum_product.factors):
            return Step(eliminations.prove_sum_product(self.sum_product), rule, reason)
        return Step(eliminations.describe_sum_product(self.sum_product), rule)

    def eliminate_variables(self, max_variables: Collection[Variable] = ()) -> None:
        """Sum out the hidden variables, then maximise over `max_variables`.

        In each stage, the variables in `self.order` are eliminated first.
        """
        sum_product, order = self.sum_product, self.order
        has_numeric_sum = self.is_numeric and sum_product.hidden_variables
        if has_numeric_sum and (theorem := _explain_large_factors(sum_product)):
            self.steps.append(Step(theorem, "elimination"))
            return
        stages: list[tuple[Collection[Variable], Operation]]
        stages = [(list(sum_product.hidden_variables), "sum"), (max_variables, "max")]
        for variables, operation in stages:
            requested_order = dict.fromkeys(variable for variable in order if variable in variables)
            for variable in requested_order:
                sum_product.eliminate_variable(variable, operation)
            remaining_variables = [v for v in variables if v not in requested_order]
            scopes = [factor.scope for factor in sum_product.factors]
            for variable in choose_elimination_order(scopes, remaining_variables):
                sum_product.eliminate_variable(variable, operation)
        if len(sum_product.intermediate_factors) > 1 or order:
            self.steps.append(Step(_describe_order(sum_product, order), "elimination"))
        self.steps += self._iter_factor_steps(list(sum_product.intermediate_factors))

    def evaluate_cells(self) -> list[Theorem]:
        """Append the table of the head and return a theorem for the value of each cell."""
        sum_product = self.sum_product
        if self.is_fully_tabulated and _can_display_product(sum_product.factors):
            table, cells = eliminations.prove_product_table(sum_product)
            if sum_product.intermediate_factors:
                reason = create_message("elimination.remaining")
                self.steps.append(Step(table, "elimination", reason))
            else:
                self.steps[0] = Step(table, "elimination", self.steps[0].reason)
        else:
            table, cells = eliminations.prove_table_by_inference(sum_product)
            self.append_final_product()
            value_step = Step(cells[0], "elimination", create_message("elimination.exactly"))
            self.steps.append(
                Step(table, "elimination") if sum_product.free_variables else value_step
            )
        return cells

    def append_final_product(self) -> None:
        if self.sum_product.intermediate_factors and _can_display_product(self.sum_product.factors):
            reason = create_message("elimination.remaining")
            self.steps.append(self.create_equation_step("elimination", reason))

    def _iter_factor_steps(self, derived_factors: list[Factor]) -> Iterator[Step]:
        skipped_factors: list[Factor] = []
        for group, is_recursion in self._group_factors(derived_factors):
            can_display = len(group) == 1 and _can_display_product([*group[0].operands, *group])
            if not (is_recursion or can_display):
                skipped_factors += group
                continue
            if skipped_factors:
                yield Step(recursions.summarize_skipped_steps(skipped_factors), "elimination")
                skipped_factors = []
            if is_recursion:
                yield Step(recursions.summarize_recursion(group), "elimination")
            else:
                yield self._create_factor_step(group[0])
        if skipped_factors:
            yield Step(recursions.summarize_skipped_steps(skipped_factors), "elimination")

    def _group_factors(self, derived_factors: list[Factor]) -> list[tuple[list[Factor], bool]]:
        """Split `derived_factors` into (group, is_recursion) pairs, one per displayed step."""

        def create_singleton_groups(factors: list[Factor]) -> list[tuple[list[Factor], bool]]:
            return [([factor], False) for factor in factors]

        outline_step_count = LEADING_STEP_COUNT + 1 + TRAILING_STEP_COUNT
        if len(derived_factors) <= max(MAX_STEPS[self.context.detail], outline_step_count):
            return create_singleton_groups(derived_factors)
        groups = []
        for _, group in groupby(
            derived_factors, lambda factor: recursions.generalize_equation(factor) or factor
        ):
            factor_group = list(group)
            if len(factor_group) > LEADING_STEP_COUNT and recursions.is_factor_chain(factor_group):
                groups += [
                    *create_singleton_groups(factor_group[:1]),
                    (factor_group[1:-1], True),
                    *create_singleton_groups(factor_group[-1:]),
                ]
            else:
                groups += create_singleton_groups(factor_group)
            if len(groups) > MAX_STEPS["brief"]:
                middle_factors = derived_factors[LEADING_STEP_COUNT:-TRAILING_STEP_COUNT]
                return [
                    *create_singleton_groups(derived_factors[:LEADING_STEP_COUNT]),
                    (middle_factors, False),
                    *create_singleton_groups(derived_factors[-TRAILING_STEP_COUNT:]),
                ]
        return groups

    def _create_factor_step(self, factor: Factor) -> Step:
        are_inputs_tabulated = all(
            part.variable is None or part in self._tabulated for part in factor.operands
        )
        used_row_count = sum(other.size for other in self._tabulated)
        is_within_limit = used_row_count + factor.size <= MAX_ROWS[self.context.detail]
        is_tabulated = self.is_numeric and are_inputs_tabulated and is_within_limit
        if is_tabulated:
            self._tabulated.add(factor)
        theorem = eliminations.prove_factor_definition(
            self.sum_product, factor, tabulated=is_tabulated
        )
        assert factor.variable is not None
        reason = create_message(f"elimination.{factor.operation}", variable=factor.variable)
        return Step(theorem, "elimination", reason)


def _can_display_product(factors: Collection[Factor]) -> bool:
    return len(factors) <= MAX_FACTORS and all(len(f.scope) <= MAX_ARGUMENTS for f in factors)


def _explain_large_factors(sum_product: SumProduct) -> Theorem | None:
    """Return a remark if `sum_product` has a large noisy-OR or compound event factor.

    Inference processes such a factor one variable at a time and never builds its table.
    """
    large_factors = [f for f in sum_product.factors if f.size > MAX_TABULATED_ENTRIES]
    effects = [f.source.variable for f in large_factors if isinstance(f.source, NoisyOr)]
    if effects:
        return create_remark(
            create_message("elimination.wide_noisy_or", effects=truncate_list(effects))
        )
    is_event = any(isinstance(factor.source, Event) for factor in large_factors)
    return create_remark(create_message("elimination.wide_event")) if is_event else None


def _describe_order(sum_product: SumProduct, requested_order: Sequence[Variable]) -> Theorem:
    """Return a remark that gives the elimination order and its relation to `requested_order`."""
    order = [factor.variable for factor in sum_product.intermediate_factors if factor.variable]
    if set(order) <= set(requested_order):
        message_key = "order.given"
    elif set(order).isdisjoint(requested_order):
        message_key = "order.chosen"
    else:
        message_key = "order.completed"
    message = create_message(message_key, order=truncate_list(order))
    if unused_variables := [variable for variable in requested_order if variable not in order]:
        names = truncate_list(unused_variables)
        message = create_message("order.unused", finding=message, variables=names)
    return create_remark(message)


def _get_initial_reason(sum_product: SumProduct) -> Message:
    if [factor.term for factor in sum_product.factors] == [sum_product.query]:
        return create_message("reason.entry")
    has_intervention = terms.find_subterms(sum_product.query, Do)
    reason = create_message(
        "intervention.truncated" if has_intervention else "reason.network_chain_rule"
    )
    if 0 < len(free_variables := terms.get_free_variables(sum_product.query)) <= MAX_ARGUMENTS:
        reason = create_message("elimination.each_state", reason=reason, variables=free_variables)
    if any(isinstance(factor.term, Indicator) for factor in sum_product.factors):
        reason = create_message("elimination.indicator", reason=reason)
    return reason
