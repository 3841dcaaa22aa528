"""General laws: formulas for families of any size, and parameter counts in letters."""

from symprob.core.problems import GraphQuery, Problem, Query, Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution, Step
from symprob.derivation.topic import Topic
lazy from symprob.kernel.parameter_counts import prove_parameter_formula
lazy from symprob.topics.general.formulas import derive_formula


def solve_question(context: DerivationContext, question: Question) -> Solution | None:
    query = question.query
    if not is_general(context.problem, query):
        return None
    if not isinstance(query, GraphQuery) or query.kind != "parameters":
        return derive_formula(context, question)
    theorem = prove_parameter_formula(context.backend, query)
    assert theorem.result is not None
    steps = (Step(theorem, "parameters"),)
    return Solution(question, "solved", theorem.result.answer, steps, conclusion=theorem)


def is_general(problem: Problem, query: Query) -> bool:
    """Return whether `problem` has a family, or `query` is a count that a network cannot give."""
    if problem.families or not isinstance(query, GraphQuery) or query.kind != "parameters":
        return bool(problem.families)
    has_letters = not all(v.domain for v in problem.variables.values() if v.kind == "discrete")
    is_joint = not (problem.is_network or problem.facts or problem.tables)
    return has_letters or is_joint or bool(query.variables)


TOPIC = Topic("general", solve_question)
