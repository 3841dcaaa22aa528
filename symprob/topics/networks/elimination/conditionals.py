"""One conditional probability by variable elimination, in numbers or as a formula."""

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.terms import Prob, VariableRef
from symprob.derivation import rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel import Theorem, eliminations
from symprob.kernel.factors import SumProduct
from symprob.kernel.formatting.factors import is_long_value
from symprob.topics.networks.elimination.cells import MAX_CELLS, evaluate_chain, list_cells
from symprob.topics.networks.elimination.evidence import get_fixed_conditions
from symprob.topics.networks.elimination.explainer import EliminationExplainer, EliminationPlan

MAX_NAMED_CELLS = 6  # in a sum that names each
MAX_NESTED_SUMS = 8  # in a formula with every factor expanded


class ConditionalQuery:
    """P(event | fixed, evidence) = P(event, evidence | fixed) / P(evidence | fixed).

    If the event has few variables, one elimination gives a table over them, and both
    probabilities are sums of its cells. Otherwise each has an elimination of its own.
    """

    def __init__(self, context: DerivationContext, prob: Prob, plan: EliminationPlan) -> None:
        self.context, self.prob, self.plan = context, prob, plan
        self.fixed = get_fixed_conditions(context.backend.get_network(), prob.given)
        self.numerator, self.denominator = eliminations.split_conditional(prob, self.fixed)
        self.is_ratio = self.denominator.event != terms.CERTAIN_EVENT
        self.sides = [self.numerator, self.denominator][: 1 + self.is_ratio]
        self.targets = self._select_targets()

    def derive_values(self) -> list[Step]:
        context, steps = self.context, []
        for target in self.targets:
            explainer = self._eliminate_variables(target, is_numeric=True)
            for theorem in explainer.evaluate_cells():
                context.store_result(theorem)
            steps += explainer.steps
        sum_product = explainer.sum_product
        is_table = target == self.prob and terms.get_free_variables(target)
        if is_table and len(sum_product.factors) == 1:  # the answer's table follows
            steps[-1] = replace(steps[-1], theorem=eliminations.prove_sum_product(sum_product))
        cell_steps: list[Step] = []
        for assignment in list_cells(self.prob):
            cell = terms.instantiate_term(self.prob, assignment)
            fixed = terms.instantiate_term(self.fixed, assignment)
            numerator, denominator = eliminations.split_conditional(cell, fixed)
            if not self.is_ratio:
                sum_steps = self._sum_cells(sum_product, numerator)
                cell_steps += sum_steps or self._restate_answer(numerator, steps[-1])
                continue
            steps += self._sum_cells(sum_product, denominator)
            evidence = context.get_result(denominator)
            if evidence and terms.evaluate_expr(evidence.right) != 0:
                steps += self._sum_cells(sum_product, numerator)
                ratio = eliminations.prove_conditional_definition(
                    context.backend, cell, fixed, evidence
                )
                ratio_steps = evaluate_chain(Chain(context, ratio), one_line=bool(assignment))
                cell_steps += _omit_long_values(ratio_steps) if assignment else ratio_steps
        if not self.is_ratio:
            return steps + cell_steps
        return [self._create_ratio_step(steps, context.get_result(self.denominator)), *cell_steps]

    def derive_formula(self) -> list[Step]:
        steps, formulas = [], []
        for target in self.targets:
            explainer = self._eliminate_variables(target, is_numeric=False)
            explainer.append_final_product()
            steps += explainer.steps
            sum_product = explainer.sum_product
            can_expand = len(sum_product.intermediate_factors) <= MAX_NESTED_SUMS
            equation = eliminations.prove_sum_product(sum_product, expanded=can_expand)
            sides = self.sides if len(self.targets) == 1 else [target]
            formulas += [eliminations.prove_marginal(sum_product, s, equation) for s in sides]
        reason = create_message("elimination.written_out")
        if self.is_ratio:
            chain = Chain.from_steps(self.context, [self._create_ratio_step(steps, None)])
            steps = chain.apply_equations(formulas, "elimination", reason).steps
        elif steps[-1].theorem.claim != formulas[0].claim:
            steps.append(Step(formulas[0], "elimination", reason))
        if not self.context.problem.has_numbers:
            self.context.store_result(steps[-1].theorem)
        return steps

    def _select_targets(self) -> list[Prob]:
        """Return the probabilities that each get an elimination."""
        if not self.is_ratio and terms.get_literals_by_variable(self.prob.event) is not None:
            return [self.numerator]
        evidence = terms.get_conjuncts(self.denominator.event)
        observed = [e for e in evidence if terms.to_assignment(terms.expand_definitions(e))]
        conditions = terms.get_base_variables(terms.create_conjunction(*observed, self.fixed))
        variables = [
            v for v in terms.get_base_variables(self.numerator.event) if v not in conditions
        ]
        has_defined_index = any(v.definition for v in terms.get_free_variables(self.prob))
        if terms.count_assignments(variables) > MAX_CELLS and not has_defined_index:
            return self.sides
        return [Prob(terms.create_conjunction(*map(VariableRef, variables), *observed), self.fixed)]

    def _eliminate_variables(self, target: Prob, *, is_numeric: bool) -> EliminationExplainer:
        explainer = EliminationExplainer(self.context, target, self.plan, is_numeric=is_numeric)
        explainer.eliminate_variables()
        return explainer

    def _sum_cells(self, sum_product: SumProduct, prob: Prob) -> list[Step]:
        if self.context.get_result(prob):
            return []
        theorem = eliminations.prove_marginal(sum_product, prob)
        is_normaliser = (
            self.is_ratio
            and terms.get_canonical_key(prob.event) != terms.get_canonical_key(self.numerator.event)
            and terms.get_literals_by_variable(prob.event) is not None
        )
        reason = create_message("elimination.normaliser" if is_normaliser else "elimination.cells")
        step = Step(theorem, "marginalization", reason)
        if len(terms.find_subterms(theorem.right, Prob)) <= MAX_NAMED_CELLS:
            steps = evaluate_chain(Chain.from_steps(self.context, [step]), one_line=True)
            return steps[:1] + _omit_long_values(steps[1:]) if self.is_ratio else steps
        steps = evaluate_chain(Chain(self.context, theorem), one_line=True)
        return [Step(value_step.theorem, step.rule, reason) for value_step in steps]

    def _restate_answer(self, prob: Prob, last_step: Step) -> list[Step]:
        """Return a step for a scalar answer that has so far been displayed only in a table."""
        theorem = self.context.get_result(prob)
        is_displayed = terms.get_free_variables(self.prob) or last_step.theorem.table is None
        return [Step(theorem, "elimination")] if theorem and not is_displayed else []

    def _create_ratio_step(self, substeps: list[Step], denominator: Theorem | None) -> Step:
        theorem = eliminations.prove_conditional_definition(
            self.context.backend, self.prob, self.fixed, denominator
        )
        return Step(theorem, "definition", rules.rewrite_by_definition.title, tuple(substeps))


def _omit_long_values(steps: list[Step]) -> list[Step]:
    return [step for step in steps if not is_long_value(terms.evaluate_expr(step.theorem.right))]
