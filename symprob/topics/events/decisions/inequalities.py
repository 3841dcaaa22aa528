"""Bounds on a probability, derived from named inequalities such as Boole's and Bonferroni's."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations, product

from symprob.backends.facts.cells import SampleSpace, to_exclusion
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import And, Event, Expr, Is, Neg, Operator, Or, Parameter, Prob, Value
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Step
from symprob.kernel.bounds import prove_bound, prove_value_range
from symprob.topics.events.decisions.subqueries import derive_subquery, get_determined_value

MAX_KNOWN_PROBS = 10  # known probabilities combined in the search for an inequality

type SignedProbs = list[tuple[int, Prob]]
"""(coefficient, probability) pairs, where each coefficient is 1 or −1."""


def derive_bounds(context: DerivationContext, term: Expr, low: Value, high: Value) -> list[Step]:
    """Return steps that end in `low ≤ term ≤ high`."""
    steps: list[Step] = []
    reason = create_message("bounds.extremes")
    cells = context.backend.solver.get_feasible_set(term).sample_space
    if (
        isinstance(term, Prob)
        and cells
        and isinstance(low, Fraction)
        and isinstance(high, Fraction)
    ):
        # With a known condition, bounds on P(A | B) are bounds on P(AB).
        condition_probability = get_determined_value(context, Prob(term.given))
        if isinstance(condition_probability, Fraction):
            joint = Prob(terms.create_conjunction(term.event, term.given))
            search = _InequalitySearch(context, cells, joint)
            lower_steps = search.derive_bound("≥", low * condition_probability)
            upper_steps = search.derive_bound("≤", high * condition_probability)
            steps = [*(lower_steps or ()), *(upper_steps or ())]
            if lower_steps is not None and upper_steps is not None:
                reason = create_message("bounds.together" if steps else "bounds.any")
            if steps and term.given != terms.CERTAIN_EVENT:
                number = context.format_value(condition_probability)
                equation = terms.create_equation(Prob(term.given), number)
                reason = create_message("bounds.divided", condition=equation)
    facts = context.backend.solver.get_feasible_set(term).facts
    if any(terms.find_subterms(fact.claim, Parameter) for fact in facts):
        reason = create_message("bounds.parameters")
    return [*steps, Step(prove_value_range(context.backend, term), "bounds", reason)]


class _InequalitySearch:
    def __init__(self, context: DerivationContext, cells: SampleSpace, prob: Prob) -> None:
        self.context, self.cells, self.prob = context, cells, prob
        facts = context.backend.solver.get_feasible_set(prob).facts
        self.exclusions = [
            context.kernel.prove_fact(f.claim) for f in facts if to_exclusion(f.claim)
        ]
        events: list[Event] = [Is(v) for v in cells.variables if v.is_event]
        for stated_prob in (p for fact in facts for p in terms.find_subterms(fact.claim, Prob)):
            joint_event = terms.create_conjunction(stated_prob.event, stated_prob.given)
            events += [stated_prob.given, joint_event]
        distinct_probs = {cells.get_cell_indices(event): Prob(event) for event in reversed(events)}
        values = {
            p: get_determined_value(context, p)
            for p in reversed(distinct_probs.values())
            if p.event != terms.CERTAIN_EVENT
        }
        self.values = {p: value for p, value in values.items() if isinstance(value, Fraction)}
        self._derived_probs: set[Prob] = set()

    def derive_bound(self, operator: Operator, limit: Fraction) -> list[Step] | None:
        """Return the steps that prove `self.prob operator limit`, or None if none are found.

        The list is empty for the trivial bounds ≥ 0 and ≤ 1.
        """
        if limit == (operator == "≤"):
            return []
        for combination in self._iter_combinations():
            constant = limit - sum(coefficient * self.values[p] for coefficient, p in combination)
            is_integer = constant.denominator == 1
            if is_integer and self._is_valid_bound(operator, combination, int(constant)):
                arguments = operator, combination, int(constant), limit
                if step := try_derivation(self.context, self._create_bound_step, *arguments):
                    return [step]
        return None

    def _iter_combinations(self) -> Iterator[SignedProbs]:
        probs = list(self.values)
        for term_count in (1, 2, 3):
            for selected_probs in combinations(probs[:MAX_KNOWN_PROBS], term_count):
                for signs in product((1, -1), repeat=term_count):
                    yield list(zip(signs, selected_probs, strict=True))
        if isinstance(self.prob.event, And | Or):  # Boole and Bonferroni, for any number of events
            parts = [self.cells.get_cell_indices(part) for part in self.prob.event.operands]
            yield [(1, p) for p in probs if self.cells.get_cell_indices(p.event) in parts]

    def _is_valid_bound(self, operator: Operator, combination: SignedProbs, constant: int) -> bool:
        event_cells = self.cells.get_cell_indices(self.prob.event)
        parts = [
            (coefficient, self.cells.get_cell_indices(p.event)) for coefficient, p in combination
        ]
        differences = (
            constant
            + sum(coefficient for coefficient, term_cells in parts if cell in term_cells)
            - (cell in event_cells)
            for cell in range(len(self.cells.assignments))
        )
        return all(
            difference >= 0 if operator == "≤" else difference <= 0 for difference in differences
        )

    def _create_bound_step(
        self, operator: Operator, combination: SignedProbs, constant: int, value: Value
    ) -> Step:
        context = self.context
        signed_terms = [*combination, *[(constant, terms.to_expr(abs(constant)))] * (constant != 0)]
        signed_terms.sort(
            key=lambda part: (part[0] < 0, isinstance(part[1], Prob) == (part[0] > 0))
        )
        limit = terms.create_addition(
            term if coefficient > 0 else Neg(term) for coefficient, term in signed_terms
        )
        stated_values = {p: context.backend.get_stated_value(p) for _, p in combination}
        values = {p: v or context.format_value(self.values[p]) for p, v in stated_values.items()}
        numbers = terms.substitute_terms(limit, values)
        evaluation_forms = (
            [numbers, context.format_value(value)] if len(signed_terms) > 1 else [numbers]
        )
        theorem = prove_bound(
            context.backend, self.prob, operator, limit, evaluation_forms, self.exclusions
        )
        unstated_probs = [
            p for p, v in stated_values.items() if v is None and p not in self._derived_probs
        ]
        self._derived_probs.update(unstated_probs)
        substeps = tuple(step for prob in unstated_probs for step in derive_subquery(context, prob))
        reason = self._get_inequality_name(operator, combination, constant)
        return Step(theorem, "bounds", reason, substeps)

    def _get_inequality_name(
        self, operator: Operator, combination: SignedProbs, constant: int
    ) -> Message:
        is_sum = all(coefficient > 0 for coefficient, _ in combination)
        if len(combination) == 1:
            return create_message("rule.monotonicity" if is_sum else "bounds.complement")
        if is_sum and operator == "≤" and constant == 0:
            return create_message("bounds.boole")
        if is_sum and operator == "≥" and constant == 1 - len(combination):
            return create_message("bounds.bonferroni")
        return create_message("bounds.additivity")
