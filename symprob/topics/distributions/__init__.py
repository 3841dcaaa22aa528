"""Numeric random variables: named distributions, moments, entropy and priors."""

from symprob.core import terms
from symprob.core.problems import (
    DSeparation,
    GraphQuery,
    Question,
)
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution
from symprob.derivation.topic import Topic
lazy from symprob.topics.distributions.questions import derive_measure
lazy from symprob.topics.distributions.symbolic_questions import solve_symbolic_question


def solve_question(context: DerivationContext, question: Question) -> Solution | None:
    if context.problem.has_symbolic_variables:
        return solve_symbolic_question(context, question)
    query = question.query
    has_measure = terms.find_subterms(query, terms.Measure) or context.problem.priors
    if isinstance(query, DSeparation | GraphQuery) or not has_measure:
        return None
    return derive_measure(context, question)


TOPIC = Topic("distributions", solve_question)
