"""Proofs of claims by named laws, and counterexamples to false ones."""

from symprob.core.problems import Proposition, Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution
from symprob.derivation.topic import Topic
lazy from symprob.topics.proofs.propositions import decide_proposition


def solve_question(context: DerivationContext, question: Question) -> Solution | None:
    if not isinstance(question.query, Proposition):
        return None
    return decide_proposition(context, question, question.query)


TOPIC = Topic("proofs", solve_question)
