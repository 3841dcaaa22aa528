"""Derivations for noisy-OR nodes, one cause at a time, without building the node's table."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from symprob.backends.answer_types import Answer
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import NoisyOr, Question
from symprob.core.terms import FALSE, TRUE, Assignment, Expr, Mul, Pow, Prob, Variable
from symprob.derivation import rules
from symprob.derivation.chain import Chain, rewrite_term
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Goal, Plan, Planner
from symprob.derivation.laws import apply_rule, describe_independence
from symprob.derivation.steps import Solution, Step
from symprob.kernel import Theorem
from symprob.kernel.noisy_or import has_independent_causes, prove_effects_absent
from symprob.topics.networks import probability
from symprob.topics.networks.elimination import queries
from symprob.topics.networks.elimination.cells import evaluate_chain, list_cells
from symprob.topics.networks.elimination.explainer import MAX_ARGUMENTS
from symprob.topics.networks.probability import forward

MAX_QUANTITIES = 24  # derived per query, excluding the probabilities of single causes


def derive_noisy_or(
    context: DerivationContext, question: Question, value: Answer | None = None
) -> Solution:
    planners: list[Planner] = [
        _NoisyOrPlanner(context).plan_table,
        partial(probability.plan_probabilities, context),
        *queries.create_planners(context, question),
    ]
    return queries.solve_by_planners(context, question, planners, value)


class _NoisyOrPlanner:
    def __init__(self, context: DerivationContext) -> None:
        self.context, self.network = context, context.backend.get_network()
        self.remaining_quantity_count = MAX_QUANTITIES

    def plan_table(self, table: Expr) -> Plan | None:
        cells = [terms.instantiate_term(table, assignment) for assignment in list_cells(table)]
        return Plan(list, (Goal(cell, [self._plan_prob]) for cell in cells)) if cells else None

    def _plan_prob(self, prob: Expr) -> Plan | None:
        context = self.context
        assert isinstance(prob, Prob)
        effects = self._find_noisy_or_ancestors(terms.get_base_variables(prob))
        event, given = terms.to_assignment(prob.event), terms.to_assignment(prob.given)
        if not effects:
            return probability.plan_probabilities(context, prob)
        self.remaining_quantity_count -= 1
        if not event or given is None or event.keys() & given or self.remaining_quantity_count < 0:
            return None
        chain = Chain.from_term(context, prob)
        if (simplified_prob := forward.drop_independent_conditions(context, prob)) != prob:
            theorem = context.kernel.prove_by_independence(prob, simplified_prob)
            chain.apply_equations([theorem], *describe_independence(context, [theorem]))
        elif set(event.values()) == {FALSE} and self._is_forward_query(given, event, effects):
            can_factorize = has_independent_causes(self.network.graph, event, given)
            return self._plan_absent_effects(prob) if can_factorize else None
        else:
            self._apply_next_rule(chain, prob, event, given, effects)
        if not chain.steps:
            return None
        return Plan(partial(evaluate_chain, chain), self._iter_subgoals(chain.right), chain)

    def _apply_next_rule(
        self, chain: Chain, prob: Prob, event: Assignment, given: Assignment, effects: set[Variable]
    ) -> None:
        """Append one rule application that reduces `prob` towards absent `effects`, if any."""
        prove_law, graph = self.context.kernel.prove_law, self.network.graph
        if self._is_forward_query(given, event, effects):
            present_effect = next(effect for effect, state in event.items() if state == TRUE)
            if len(event) == 1:
                apply_rule(chain, prob, rules.rewrite_by_complement)
                return
            other_effects = {
                effect: state for effect, state in event.items() if effect != present_effect
            }
            superset = Prob(terms.to_event(other_effects), prob.given)
            excluded_prob = Prob(terms.to_event({**event, present_effect: FALSE}), prob.given)
            right = terms.create_subtraction(superset, excluded_prob)
            chain.apply_equations(
                [prove_law(prob, right)], "difference", rules.rewrite_by_difference.title
            )
            return
        descendants = graph.get_descendant_closure(effects)
        evidence = {variable: state for variable, state in given.items() if variable in descendants}
        if evidence and graph.get_descendant_closure(evidence).isdisjoint(event):
            right = rules.expand_bayes(prob, terms.to_event(evidence))
            chain.apply_equations([prove_law(prob, right)], "bayes", rules.rewrite_by_bayes.title)
        elif hidden := graph.sort_topologically(effects - event.keys() - given.keys()):
            reason = create_message("reason.total", over=hidden[0])
            partition = terms.get_outcomes(hidden[0])
            apply_rule(chain, prob, rules.rewrite_by_total_probability, partition, reason=reason)

    def _plan_absent_effects(self, prob: Prob) -> Plan:
        law = prove_effects_absent(self.context.backend, prob)
        causes = terms.find_subterms(law.right, Prob)
        reason = create_message("noisy_or.independent" if causes else "noisy_or.present")
        if len(causes) <= MAX_ARGUMENTS:
            chain = Chain.from_steps(self.context, [Step(law, "noisy_or", reason)])
            return Plan.from_chain(chain, self._iter_subgoals(law.right))
        return Plan(partial(self._collect_factors, law, reason), self._iter_subgoals(law.right))

    def _collect_factors(self, law: Theorem, reason: Message) -> list[Step]:
        """Return the steps from the long product in `law` to its value, equal factors merged."""
        causes = terms.find_subterms(law.right, Prob)
        values = list(filter(None, map(self.context.find_value, causes)))
        product = rewrite_term(law.right, values)
        factor_counts = Counter(product.factors if isinstance(product, Mul) else [product])
        powers = (
            factor if count == 1 else Pow(factor, terms.to_expr(count))
            for factor, count in factor_counts.items()
        )
        chain = Chain(self.context, law)
        chain.append_step(terms.create_product(powers), "noisy_or", reason, [law, *values])
        return chain.append_result().steps

    def _iter_subgoals(self, term: Expr) -> Iterator[Goal]:
        for prob in terms.find_subterms(term, Prob):
            variables = terms.get_base_variables(prob.event)
            has_effect = not self._find_noisy_or_ancestors(variables).isdisjoint(variables)
            if has_effect or not self.context.find_value(prob):
                yield Goal(prob, [self._plan_prob])

    def _find_noisy_or_ancestors(self, variables: tuple[Variable, ...]) -> set[Variable]:
        ancestors = self.network.graph.get_ancestor_closure(variables)
        return {v for v in ancestors if isinstance(self.network.tables[v], NoisyOr)}

    def _is_forward_query(
        self, given: Assignment, event: Assignment, effects: set[Variable]
    ) -> bool:
        """Return whether `event` has only `effects`, and `given` has no descendant of `event`."""
        graph = self.network.graph
        return event.keys() <= effects and graph.get_descendant_closure(event).isdisjoint(given)
