"""The planner for means, variances and entropies: one law, then its side quantities."""

from collections import Counter
from collections.abc import Hashable, Sequence
from functools import partial

from symprob.backends.interface import find_inner_measures
from symprob.backends.network_backends import TableBackend
from symprob.backends.priors import split_condition
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.terms import Add, Call, Do, Expr, Measure, Mul, Parameter, Prob, Vector
from symprob.derivation.chain import Chain, join_steps, rewrite_term
from symprob.derivation.citations import collect_results
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import (
    Goal,
    Plan,
    Planner,
    concatenate_steps,
    derive_goal,
    try_derivation,
)
from symprob.derivation.steps import Step, flatten_steps
from symprob.kernel import Theorem, estimates, moments
from symprob.topics.distributions.moment_laws import LawSelector
from symprob.topics.distributions.posteriors import PosteriorPlanner
lazy from symprob.backends.symbolic.backend import SymbolicBackend
lazy from symprob.topics.distributions.masses import MassPlanner

MAX_SUBSTEPS = 14  # for the probabilities of one sum; with more they are listed in a table
MAX_SIMILAR_SUBGOALS = 3  # of one kind and value; with more, only the first is displayed
LOGARITHM_SIZE = 20  # in nodes: a natural logarithm reads worse than the bits that it replaces


class MeasurePlanner:
    def __init__(self, context: DerivationContext) -> None:
        self.context, self.backend = context, context.backend
        self.posteriors = PosteriorPlanner(context)
        self.masses = None
        if context.problem.has_symbolic_variables:
            assert isinstance(self.backend, SymbolicBackend)
            self.masses = MassPlanner(context, self.backend, self.create_goal)
        self._probability_results: list[Theorem] = []

    def derive_term(self, term: Expr) -> list[Step]:
        steps = derive_goal(self.context, self.create_goal(term))
        assert steps is not None, "the last planner always applies"
        return steps

    def create_goal(self, term: Expr) -> Goal:
        planners: list[Planner] = [self._plan_term]
        if self.masses and not find_inner_measures(term):
            planners = self.masses.list_planners(term) or [*planners, self.masses.plan_sum]
        return Goal(term, [*planners, self._plan_inference])

    def accept_value(self, term: Expr, reason_key: str = "measures.all_cases") -> Step:
        """Return one step, for a sum too long to write or a value whose terms are not known."""
        reason = create_message("measures.by_facts" if self.backend.is_constrained else reason_key)
        return Step(self.context.accept_value(term), "inference", reason)

    def _plan_inference(self, term: Expr) -> Plan:
        return Plan.from_steps([self.accept_value(term)])

    def _plan_term(self, term: Expr) -> Plan | None:
        context = self.context
        if isinstance(term, Prob | Measure) and split_condition(context.problem, term.given)[0]:
            return Plan.from_steps([self.accept_value(term, "measures.at_parameter")])
        chain = Chain.from_term(context, term)
        if inner_measures := find_inner_measures(term):
            self._substitute_inner_measures(chain, inner_measures)
        elif self.posteriors.can_plan(term):
            return self.posteriors.plan_term(term)
        if not self._apply_laws(chain):
            return None
        right = terms.expand_sums(chain.right)
        chain.add_substeps(self._derive_probabilities(terms.find_subterms(right, Prob), term))
        measures = terms.find_subterms(right, Measure)
        omitted: list[Measure] = []
        return Plan(
            partial(self._conclude_chain, chain, omitted),
            map(self.create_goal, measures),
            chain,
            partial(self._omit_similar, measures, omitted),
        )

    def _substitute_inner_measures(self, chain: Chain, measures: Sequence[Measure]) -> None:
        """Append the step P(X > E[X]) = P(X > 1), after the derivations of `measures`."""
        chain.add_substeps(
            step for m in measures for step in self._condense_steps(self.derive_term(m))
        )
        results = list(filter(None, map(self.context.get_result, measures)))
        theorem = moments.prove_nested_substitution(chain.head, results)
        chain.append_step(theorem.right, "substitution", None, [theorem])

    def _apply_laws(self, chain: Chain) -> bool:
        """Rewrite `chain` until it is not a single measure. Return False if that is too long."""
        while isinstance(term := chain.right, Measure) and not self.context.has_result(term):
            has_new_condition = term.given != getattr(chain.head, "given", term.given)
            if has_new_condition or self.posteriors.can_plan(term):
                break  # as a subgoal, its result is stored
            if self.masses and self.masses.try_tower(chain, term):
                continue
            if (law := LawSelector(self.context, term).select_law()) is None:
                return bool(self.masses and chain.steps)  # as a subgoal, it is a series
            chain.append_step(law.theorem.right, law.rule, law.reason, [law.theorem])
            chain.add_substeps(self._tabulate_results(law.probability_theorems))
        return True

    def _omit_similar(
        self, measures: Sequence[Measure], omitted: list[Measure], derivations: list[list[Step]]
    ) -> list[Step]:
        """Return the `derivations` of `measures` to display, and add the others to `omitted`."""
        shapes = [
            (measure.kind, *(step.theorem.right for step in steps[-2:])) if steps else None
            for measure, steps in zip(measures, derivations, strict=True)
        ]
        counts, displayed_steps = Counter(filter(None, shapes)), []
        displayed_shapes: set[Hashable] = set()
        for measure, steps, shape in zip(measures, derivations, shapes, strict=True):
            is_common = shape is not None and counts[shape] > MAX_SIMILAR_SUBGOALS
            if is_common and shape in displayed_shapes and self.context.detail != "full":
                omitted.append(measure)
            else:
                displayed_steps += self._condense_steps(steps)
            displayed_shapes.add(shape)
        return displayed_steps

    def _conclude_chain(self, chain: Chain, omitted: list[Measure]) -> list[Step]:
        context, head = self.context, chain.head
        if omitted:
            right = terms.expand_sums(chain.right)
            results = list(
                filter(None, map(context.get_result, terms.find_subterms(right, Measure)))
            )
            reason = create_message("measures.each_alike")
            collected = _collect_summands(rewrite_term(right, results))
            chain.append_step(collected, "substitution", reason, results)
        value = terms.evaluate_expr(chain.substitute_values().right)
        if not self._is_final_value(head, value):
            steps = self._derive_from_facts(context.copy_empty(), [head])
            return steps or [*chain.steps, self.accept_value(head)]
        is_formula = terms.find_subterms(chain.right, Parameter)
        if (
            is_formula
            and _count_nodes(chain.right) <= _count_nodes(context.format_value(value)) + 1
        ):
            context.store_result(chain.theorem)  # p (1 − p) gains nothing as p − p²
            return chain.steps
        return chain.append_result().steps

    def _is_final_value(self, term: Expr, value: terms.Value) -> bool:
        """Return False if the facts fix a parameter that `value`, a formula for `term`, has."""
        backend = self.backend
        return not backend.is_constrained or terms.is_equal(value, backend.evaluate_term(term))

    # The probabilities in a sum

    def _derive_probabilities(self, probs: Sequence[Prob], head: Expr) -> list[Step]:
        is_mean = isinstance(head, Measure) and head.kind == "E" and not find_inner_measures(head)
        if is_mean and all(map(self.context.find_value, probs)):
            return []  # a parameter in them is substituted once, after the sum is taken
        if not (unknown_probs := [prob for prob in probs if not self._is_given(prob)]):
            return []
        if self.masses:
            return concatenate_steps(map(self.derive_term, unknown_probs))
        if not self.context.problem.priors:
            steps = try_derivation(self.context, self._derive_by_other_topics, unknown_probs)
            if steps is not None:
                return steps
        elif len(unknown_probs) <= MAX_SIMILAR_SUBGOALS or self.context.detail == "full":
            return concatenate_steps(map(self.derive_term, unknown_probs))
        steps = list(map(self.accept_value, unknown_probs))
        if len(steps) <= MAX_SIMILAR_SUBGOALS:
            return steps
        return self._tabulate_results([step.theorem for step in steps])

    def _is_given(self, prob: Prob) -> bool:
        theorem = self.context.find_value(prob)
        return theorem is not None and self._is_final_value(
            prob, terms.evaluate_expr(theorem.right)
        )

    def _derive_by_other_topics(self, probs: Sequence[Prob]) -> list[Step] | None:
        """Return the steps for `probs` if they are few, and store their results."""
        if any(terms.find_subterms(prob, Do) for prob in probs):
            return None
        subcontext = self.context.copy_empty()
        for theorem in self._probability_results:
            subcontext.store_result(theorem)
        if isinstance(self.backend, TableBackend):
            steps = self._derive_from_tables(subcontext, probs)
        else:
            steps = self._derive_from_facts(subcontext, probs, max_step_count=MAX_SUBSTEPS)
        if steps is not None:
            self._probability_results += filter(None, map(subcontext.get_result, probs))
        return steps

    def _derive_from_tables(
        self, subcontext: DerivationContext, probs: Sequence[Prob]
    ) -> list[Step] | None:
        steps: list[Step] = []
        for prob in probs:
            if (prob_steps := subcontext.derive_term(prob)) is None:
                return None
            steps += self._condense_steps(prob_steps)
            if self._exceeds_limit(steps, MAX_SUBSTEPS):
                return None
        self._copy_results(subcontext, probs)
        return steps

    def _derive_from_facts(
        self,
        subcontext: DerivationContext,
        queries: Sequence[Expr],
        max_step_count: int | None = None,
    ) -> list[Step] | None:
        """Derive `queries` together, since they may share unknowns and equations."""
        context, steps = self.context, subcontext.derive_term(Vector(tuple(queries)))
        if steps is None or (max_step_count and self._exceeds_limit(steps, max_step_count)):
            return None
        self._copy_results(subcontext, queries)
        # Each search of the facts starts empty, so later ones cite what this one found.
        citations = collect_results(self.backend, steps, create_message("facts.above"), queries[-1])
        context.citations = {**citations, **context.citations}
        return steps

    def _copy_results(self, subcontext: DerivationContext, queries: Sequence[Expr]) -> None:
        for theorem in filter(None, map(subcontext.get_result, queries)):
            self.context.store_result(theorem)

    def _exceeds_limit(self, steps: Sequence[Step], max_step_count: int) -> bool:
        return self.context.detail != "full" and len(list(flatten_steps(steps))) > max_step_count

    # Display

    def _tabulate_results(self, theorems: Sequence[Theorem]) -> list[Step]:
        if not theorems:
            return []
        for theorem in theorems:
            self.context.store_result(theorem)
        caption, rows = create_message("measures.distribution"), [(t.left, t) for t in theorems]
        return [Step(estimates.tabulate_theorems(caption, (), rows), "distribution")]

    def _condense_steps(self, steps: list[Step]) -> list[Step]:
        """Return a short derivation as `a = numbers = value`, under the name of its law."""
        is_short = len(steps) == 2 or (len(steps) == 3 and isinstance(steps[0].theorem.left, Prob))
        if not is_short or self.context.detail == "full" or any(step.substeps for step in steps):
            return steps
        return [join_steps(self.context, steps[-2], steps[-1], label=steps[0])]


def _collect_summands(term: Expr) -> Expr:
    """Return 7/2 + 7/2 + ... + 7/2 as 20 × 7/2."""
    if isinstance(term, Add) and len(set(term.terms)) == 1:
        return Mul((terms.to_expr(len(term.terms)), term.terms[0]))
    return term


def _count_nodes(term: Expr) -> int:
    subterms = terms.iter_subterms(term)
    return sum(
        LOGARITHM_SIZE if isinstance(s, Call) and s.function == "log" else 1 for s in subterms
    )
