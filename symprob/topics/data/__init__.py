"""Tables that are learnt from records: counts, relative frequencies and naive Bayes."""

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution
from symprob.derivation.topic import Topic
lazy from symprob.topics.data.counts import build_count_steps
lazy from symprob.topics.data.frequencies import derive_from_frequencies
lazy from symprob.topics.data.naive_bayes import derive_by_naive_bayes


def solve_question(context: DerivationContext, question: Question) -> Solution | None:
    """Solve `question` from the counts, or put the counts before another topic's solution."""
    query, problem = question.query, context.problem
    if (
        not problem.is_learned
        or problem.has_symbolic_variables
        or isinstance(query, DSeparation | GraphQuery)
    ):
        return None
    has_measure = terms.find_subterms(query, terms.Measure)
    if isinstance(query, terms.Expr | Argmax) and not has_measure and not question.sources:
        for derive in (derive_by_naive_bayes, derive_from_frequencies):
            if solution := derive(context, question):
                return solution
    solution = context.dispatcher.delegate_question(context, question, TOPIC.name)
    steps = solution.steps
    if steps and steps[0].reason in {step.reason for step in context.citations.values()}:
        return solution  # it cites a question that displayed the counts
    return replace(solution, steps=(*build_count_steps(context, query, steps), *steps))


TOPIC = Topic("data", solve_question)
