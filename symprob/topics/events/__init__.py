"""Events under arbitrary facts: values by the laws, claims, bounds and counterexamples."""

from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.problems import (
    Method,
    Question,
)
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Plan
from symprob.derivation.steps import Solution
from symprob.derivation.topic import Topic
lazy from symprob.topics.events import decisions, facts, sources


def solve_question(context: DerivationContext, question: Question) -> Solution:
    """Solve any question about values. This topic assumes no structure, so it is the last."""
    if isinstance(question.query, terms.Claim):
        return decisions.decide_claim(context, question)
    if question.sources:
        return sources.derive_from_sources(context, question)
    solution = facts.derive_from_facts(context, question)
    return solution or decisions.derive_by_atoms(context.copy_empty(), question)


def plan_term(context: DerivationContext, term: terms.Expr, method: Method | None) -> Plan | None:
    if method or isinstance(context.backend, TableBackend):
        return None
    return facts.plan_from_facts(context, term)


def explain_undetermined(context: DerivationContext, question: Question) -> Solution:
    return decisions.explain_undetermined(context, question)


TOPIC = Topic("events", solve_question, plan_term, explain_undetermined)
