"""Bayesian networks: the laws over their tables, variable elimination and graph questions."""

from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Method, Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Plan
from symprob.derivation.steps import Solution
from symprob.derivation.topic import Topic
lazy from symprob.topics.networks import elimination, graphs, probability
lazy from symprob.topics.networks.formulas import solve_without_numbers
lazy from symprob.topics.networks.values import solve_from_tables


def solve_question(context: DerivationContext, question: Question) -> Solution | None:
    query, backend = question.query, context.backend
    if isinstance(query, DSeparation | GraphQuery):
        return graphs.explain_graph_query(context, question)
    if isinstance(query, terms.Claim) or question.sources:
        return None
    if isinstance(query, Argmax):
        return elimination.derive_argmax(context, question)
    if terms.find_subterms(query, terms.Do):
        return elimination.derive_intervention(context, question)
    if not terms.find_subterms(query, terms.Prob):
        return None
    if not context.problem.has_numbers and (solution := solve_without_numbers(context, question)):
        return solution
    return solve_from_tables(context, question) if isinstance(backend, TableBackend) else None


def plan_term(context: DerivationContext, term: terms.Expr, method: Method | None) -> Plan | None:
    if not isinstance(context.backend, TableBackend):
        return None
    return probability.plan_probabilities(context, term, method)


TOPIC = Topic("networks", solve_question, plan_term)
