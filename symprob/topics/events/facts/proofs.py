"""Conversion of a link to a verified step: its theorem, rule name and displayed reason."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import combinations

from symprob.backends.selection import create_table_backend
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Question
from symprob.core.terms import Add, Exclusive, Expr, Implies, Measure, Mul, Neg, Prob
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.laws import describe_independence
from symprob.derivation.steps import Step
from symprob.kernel import Theorem
from symprob.kernel.equations import EquationKernel
from symprob.topics.events.facts.candidate_rewrites import EQUIVALENCE_RULES
from symprob.topics.events.facts.costs import REGROUPING_COST
from symprob.topics.events.facts.links import Link, Quantity, unwrap_quantities
from symprob.topics.events.facts.moments import expand_moment
from symprob.topics.events.facts.scope import QueryScope
from symprob.topics.events.facts.shortest_paths import DerivationPath

MAX_EXCLUSION_SEARCH_SIZE = 6


def apply_steps(chain: Chain, steps: Sequence[Step]) -> None:
    """Rewrite `chain` with those of `steps` that share one rule, preferring `EQUIVALENCE_RULES`."""
    rule = min((step.rule for step in steps), key=lambda rule: rule not in EQUIVALENCE_RULES)
    selected_steps = [step for step in steps if step.rule == rule]
    theorems = [step.theorem for step in selected_steps]
    reasons = tuple(dict.fromkeys(step.reason for step in selected_steps if step.reason))
    if rule == "independence" and len(reasons) > 2:
        reasons = (create_message("rule.independence"),)
    chain.apply_equations(theorems, rule, create_message("facts.reasons", reasons=reasons))


class Prover:
    def __init__(
        self, context: DerivationContext, scope: QueryScope, free_parameters: Collection[str] = ()
    ) -> None:
        self.context, self.scope, self.kernel = context, scope, context.kernel
        self.equations = EquationKernel(context.kernel, Add(tuple(scope.queries)), free_parameters)

    def prove_link(self, link: Link) -> Step:
        """Return the verified step for `link`, without rearranging it."""
        left, right = unwrap_quantities(link.left), unwrap_quantities(link.right)
        if link.rule == "given":
            theorem = self.equations.prove_stated_comparison(left, link.operator, right)
            is_explicit = any(fact.claim == theorem.claim for fact in self.context.problem.facts)
            is_normalization = (
                right == terms.ONE
                and isinstance(left, Add)
                and not (is_explicit or terms.find_subterms(left, Prob))
            )
            reason = create_message("reason.unit" if is_normalization else "reason.given")
            return Step(theorem, "given", reason)
        if link.rule == "cited":
            return self.context.copy_empty().cite_result(left)[0]
        if isinstance(left, Measure) and (step := expand_moment(self.context.backend, left)):
            return step
        assert isinstance(left, Prob)
        if link.rule == "stated":
            return Step(self.kernel.prove_given(left), "given", create_message("reason.given"))
        if link.rule == "bound":
            return Step(self.equations.prove_bound(left, link.operator, right), link.rule)
        if link.rule == "independence":
            theorem = self.kernel.prove_by_independence(left, right)
            return Step(theorem, *describe_independence(self.context, [theorem]))
        return self._prove_law(link.rule, left, right, link.reason)

    def prove_first_step(self, target: Quantity, path: DerivationPath) -> Step:
        """Return the step for the link of `path`, solved for `target`.

        The step's rule is the name of the law in the rearranged form.
        """
        link, formula = path.link, path.formula
        assert link is not None
        if link.left is target:
            return self.prove_link(link)
        prob, right = target.term, unwrap_quantities(formula)
        if isinstance(prob, Prob) and (rule := _get_rearranged_rule_name(link, right)) != link.rule:
            return self._prove_law(rule, prob, right, None)
        step = self.prove_link(link)
        return Step(
            self.equations.prove_rearrangement(step.theorem, prob, right), step.rule, step.reason
        )

    def derive_from_tables(self, link: Link) -> list[Step]:
        """Return the steps that derive the left side of `link` from the network's tables only."""
        context, prob = self._tables_only_context, unwrap_quantities(link.left)
        if (theorem := context.get_result(prob)) is not None:
            return [Step(theorem, "substitution", create_message("facts.above"))]
        return context.derive_term(prob) or list(context.solve_question(Question(prob)).steps)

    @cached_property
    def _tables_only_context(self) -> DerivationContext:
        return self.context.copy_for(create_table_backend(self.context.backend))

    def prove_by_monotonicity(self, target: Quantity, zero_theorem: Theorem) -> Step:
        prob, superset_prob = target.term, zero_theorem.left
        assert isinstance(prob, Prob) and isinstance(superset_prob, Prob)
        zero_theorem = self.kernel.extend_equation(zero_theorem, terms.ZERO)
        theorem, claims = self._prove_with_exclusions(prob, terms.ZERO, [zero_theorem])
        implication = Implies(prob.event, superset_prob.event)
        reason = create_message("facts.inside", inside=implication, zero=zero_theorem.claim)
        return Step(theorem, "monotonicity", _append_claims(reason, claims))

    def _prove_law(self, rule: str, left: Prob, right: Expr, reason: Message | None) -> Step:
        theorem, claims = self._prove_with_exclusions(left, right)
        if rule == "event_algebra" and claims:
            reason = create_message("facts.since", claims=tuple(map(_describe_claim, claims)))
            return Step(theorem, rule, reason)
        if reason and rule in ("total_probability", "marginalization"):  # names the partition
            return Step(theorem, rule, reason)
        reason = reason or _get_rule_title(rule, left, right, bool(claims))
        return Step(theorem, rule, _append_claims(reason, claims))

    def _prove_with_exclusions(
        self, left: Prob, right: Expr, premises: Sequence[Theorem] = ()
    ) -> tuple[Theorem, Sequence[Exclusive | Implies]]:
        """Prove `left` = `right`; return the theorem and the fewest stated exclusions it needs."""
        exclusions = self.scope.exclusions
        law_variables = set(terms.get_base_variables(terms.create_equation(left, right)))
        related_claims = [
            claim
            for claim in exclusions
            if not law_variables.isdisjoint(terms.get_base_variables(claim))
        ]
        # A law over a large partition has too many cases to verify without assuming the partition.
        large_claims = [
            claim
            for claim in related_claims
            if len(law_variables.intersection(terms.get_base_variables(claim)))
            > MAX_EXCLUSION_SEARCH_SIZE
        ]
        small_claims = [claim for claim in related_claims if claim not in large_claims]
        claim_subsets = (
            (*large_claims, *group)
            for size in (0, 1, 2, 3)
            for group in combinations(small_claims[:MAX_EXCLUSION_SEARCH_SIZE], size)
        )
        for claims in dict.fromkeys((*claim_subsets, tuple(related_claims), tuple(exclusions))):
            assumptions = [*premises, *self.scope.iter_assumptions(claims)]
            if law := try_derivation(
                self.context, self.kernel.decide_law, left, right, assumptions
            ):
                return law, claims
        return self.kernel.prove_law(left, right, assumptions), claims


def _get_rearranged_rule_name(link: Link, right: Expr) -> str:
    has_subtraction = isinstance(right, Add) and any(isinstance(term, Neg) for term in right.terms)
    if link.rule == "definition" and isinstance(right, Mul):
        return "chain_rule"
    if link.rule == "difference" and not has_subtraction:
        return "marginalization"
    if link.cost == REGROUPING_COST and has_subtraction:
        return "difference"
    has_intersection = any(
        len(terms.get_conjuncts(prob.event)) > 1
        for prob in terms.find_subterms(unwrap_quantities(link.right), Prob)
    )
    is_disjoint_sum = (
        link.rule in ("marginalization", "addition")
        and not terms.find_subterms(link.right, Neg)
        and has_intersection
    )
    return "difference" if is_disjoint_sum else link.rule


def _get_rule_title(rule: str, left: Prob, right: Expr, has_assumptions: bool) -> Message:
    if rule == "event_algebra":
        if right in (terms.ZERO, terms.ONE):
            message_key = "reason.impossible" if right == terms.ZERO else "reason.certain"
            key_suffix = "" if left.given == terms.CERTAIN_EVENT else "_given"
            return create_message(message_key + key_suffix)
        return create_message("facts.same_event")
    if rule == "addition" and not has_assumptions and not terms.find_subterms(right, Neg):
        return create_message("reason.exclusive")
    if rule == "chain_rule":
        return create_message("rule.multiplication")
    return create_message(f"rule.{rule}")


def _append_claims(reason: Message, claims: Sequence[Exclusive | Implies]) -> Message:
    if not claims:
        return reason
    return create_message("facts.with", reason=reason, claims=tuple(map(_describe_claim, claims)))


def _describe_claim(claim: Exclusive | Implies) -> Message | Implies:
    if isinstance(claim, Implies):
        return claim
    message_key = "facts.partition" if claim.partition else "facts.exclusive"
    return create_message(message_key, events=claim.members)
