"""The formula for a probability of a family of any size, in terms of the model's own tables."""

from collections.abc import Iterator

from symprob.backends.answer_types import UnsupportedError
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Argmax, GraphQuery, Proposition, Question
from symprob.core.terms import CERTAIN_EVENT, Binder, Expr, Member, Members, Prob, VariableRef
from symprob.derivation import rules
from symprob.derivation.context import DerivationContext
from symprob.derivation.display_forms import flatten_products
from symprob.derivation.laws import describe_family_law
from symprob.derivation.steps import Solution, Step
from symprob.kernel import proofs
from symprob.kernel.hypotheses import Hypotheses, Rewrite

MAX_STEPS = 12
FORMULA_SOURCES = {  # the laws that lead to a model's tables
    f"family_{law}"
    for law in (
        "marginalization",
        "chain_rule",
        "addition",
        "complement",
        "independence",
        "algebra",
    )
}

type Application = tuple[list[Rewrite], str, Message]
"""Rewrites to apply in order, and the rule and reason of their step."""


def derive_formula(context: DerivationContext, question: Question) -> Solution:
    query = question.query
    is_factorization = query == GraphQuery("factorization")
    term = (
        proofs.build_joint(context.problem)
        if is_factorization
        else getattr(query, "objective", query)
    )
    steps: list[Step] = []
    if isinstance(term, Expr) and not question.sources:
        hypotheses = Hypotheses(context.backend, Proposition(terms.create_equation(term, term)))
        kernel, planner = proofs.ProofKernel(hypotheses), FormulaPlanner(hypotheses, question)
        steps = _derive_steps(kernel, planner, term)
    if not steps or (
        isinstance(query, Argmax) and not isinstance(steps[-1].theorem.right, terms.Div)
    ):
        raise UnsupportedError(
            "no general law gives this for a family of any size",
            "End the family at a number, as in X1, ..., X5, or state a claim with prove.",
        )
    conclusion = kernel.prove_formula(query, [step.theorem for step in steps])
    assert conclusion.result is not None
    is_decision = isinstance(query, Argmax) and isinstance(term, Prob)
    remarks = (
        create_message("indexed.same_denominator", target=getattr(term, "event", "")),
    ) * is_decision
    return Solution(
        question,
        "formula",
        conclusion.result.answer,
        tuple(steps),
        remarks=remarks,
        conclusion=conclusion,
    )


def _derive_steps(kernel: proofs.ProofKernel, planner: FormulaPlanner, term: Expr) -> list[Step]:
    steps: list[Step] = []
    while len(steps) < MAX_STEPS and (applications := planner.plan_step(term)):
        rewrites, result = [rewrite for group, _, _ in applications for rewrite in group], term
        for rewrite in rewrites:
            result = proofs.apply_rewrite(result, rewrite)
        theorem = kernel.prove_step(
            term, rewrites, term := _order_factors(flatten_products(result))
        )
        steps.append(Step(theorem, *applications[0][1:], is_continuation=bool(steps)))
    return steps


def _order_factors[T: terms.Term](term: T) -> T:
    """Return `term` with each Π after the other factors, where it needs no brackets."""

    def order_product(part: terms.Term) -> terms.Term | None:
        if not isinstance(part, terms.Mul):
            return None
        factors = sorted(map(_order_factors, part.factors), key=lambda f: isinstance(f, Binder))
        return terms.Mul(tuple(factors))

    return terms.transform_term(term, order_product)


class FormulaPlanner:
    """Chooses, for each probability, the law that brings it closer to a table of the model."""

    def __init__(self, hypotheses: Hypotheses, question: Question) -> None:
        self.hypotheses, self.families = hypotheses, hypotheses.backend.problem.families
        self.query = getattr(question.query, "objective", question.query)
        self.needs_denominator = not isinstance(question.query, Argmax)

    def plan_step(self, term: Expr) -> list[Application]:
        """Return the applications of the first law that applies to a part of `term`."""
        target = term if self.needs_denominator else getattr(term, "numerator", term)
        parts = (part for part in terms.iter_subterms(target) if isinstance(part, Prob | Binder))
        first_applications = (
            next(self._iter_applications(part), None) for part in dict.fromkeys(parts)
        )
        applications = sorted(
            filter(None, first_applications), key=lambda a: a[1] != "total_probability"
        )
        return [
            application for application in applications if application[1:] == applications[0][1:]
        ]

    def _iter_applications(self, term: Expr) -> Iterator[Application]:
        rewrites = [r for r in self.hypotheses.iter_rewrites(term) if r.operator == "="]
        for rewrite in (
            r for r in rewrites if r.source == "hypothesis" and not terms.find_subterms(r.new, Prob)
        ):
            yield [rewrite], "given", create_message("reason.given")
        if isinstance(term, Prob):
            yield from self._iter_conditioning_laws(term)
        rewrites = [rewrite for rewrite in rewrites if rewrite.source in FORMULA_SOURCES]
        has_chain = any(family.structure == "chain" for family in self.families)
        for rewrite in rewrites[::-1] if has_chain else rewrites:  # a chain's first factor differs
            rule, reason = describe_family_law(rewrite, self.families)
            if rule != "marginalization":
                yield [rewrite], rule, reason
                continue
            parents = {parent for family in self.families for parent in family.parents}
            if terms.has_members(term) or not parents.isdisjoint(terms.get_variables(term)):
                continue  # it belongs to another family's tables
            assert isinstance(term, Prob) and isinstance(rewrite.new, Binder)
            [member] = terms.find_subterms(rewrite.new, Member)
            product = terms.Mul(
                (
                    Prob(term.event, terms.create_conjunction(member, term.given)),
                    Prob(member, term.given),
                )
            )
            [family] = (f for f in self.families if f.prototype == member.prototype)
            reason = create_message("reason.total", over=family.members)
            yield [rewrite, Rewrite(rewrite.new.body, product)], "total_probability", reason

    def _iter_conditioning_laws(self, prob: Prob) -> Iterator[Application]:
        event, given = prob.event, prob.given
        conjuncts = terms.get_conjuncts(event)
        for family in self.families:
            is_cause = isinstance(event, Member) and family.structure == "partition"
            is_class = (
                terms.has_members(given)
                and not terms.has_members(event)
                and {*terms.get_variables(event)} <= {*family.parents}
            )
            is_written = given != CERTAIN_EVENT and self.hypotheses.is_possible(given)
            if (
                is_written
                and prob == self.query
                and (is_class or (is_cause and not terms.has_members(given)))
            ):
                new = rules.expand_bayes(prob, given)
                yield [Rewrite(prob, new)], "bayes", rules.rewrite_by_bayes.title
            if (
                isinstance(event, Members)
                and given == CERTAIN_EVENT
                and family.parents
                and event.prototype == family.prototype
            ):
                partition = [terms.create_conjunction(*map(VariableRef, family.parents))]
                new = next(rules.rewrite_by_total_probability.iter_rewrites(prob, [partition]))
                yield (
                    [Rewrite(prob, new)],
                    "total_probability",
                    create_message("reason.total", over=family.parents),
                )
        if len(conjuncts) > 1 and any(isinstance(part, Members) for part in conjuncts):
            new = next(rules.rewrite_by_chain_rule.iter_rewrites(prob, ()))
            yield [Rewrite(prob, new)], "chain_rule", rules.rewrite_by_chain_rule.title
