"""The elimination planner, for probabilities, tables of them and arithmetic over them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from symprob.backends.answer_types import Answer
from symprob.backends.answers import compute_answer
from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Question
from symprob.core.terms import Expr, Prob
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Goal, Plan, Planner, derive_goal, try_derivation
from symprob.derivation.steps import Solution, Step
from symprob.kernel import eliminations
from symprob.topics.networks.elimination.cells import evaluate_chain, list_cells
from symprob.topics.networks.elimination.conditionals import ConditionalQuery
from symprob.topics.networks.elimination.evidence import abbreviate_evidence
from symprob.topics.networks.elimination.explainer import EliminationPlan


def solve_by_elimination(
    context: DerivationContext, question: Question, answer: Answer | None = None
) -> Solution:
    return solve_by_planners(context, question, create_planners(context, question), answer)


def create_planners(context: DerivationContext, question: Question) -> list[Planner]:
    """Return the planners that eliminate in the order of `question`. The last always applies."""
    plan = EliminationPlan.from_question(question)
    return [partial(_plan_values, context, plan), partial(_plan_formula, context, plan)]


def solve_by_planners(
    context: DerivationContext,
    question: Question,
    planners: Sequence[Planner],
    answer: Answer | None,
) -> Solution:
    """Derive each probability in `question` by `planners`, then the arithmetic over them.

    `answer` is the backend's, if it has been computed already.
    """
    query = question.query
    assert isinstance(query, Expr)
    if not isinstance(query, Prob):
        planners = [partial(_plan_arithmetic, context, planners), partial(_plan_inference, context)]
    steps = derive_goal(context, Goal(query, planners))
    assert steps is not None, "the last planner always applies"
    if not context.problem.has_numbers:
        return Solution(question, "formula", steps[-1].theorem.right, tuple(steps))
    if answer is None:  # in a large network, the steps are the only run of inference
        result = None if terms.get_free_variables(query) else context.get_result(query)
        value = result and terms.simplify_value(terms.evaluate_expr(result.right))
        answer = compute_answer(context.backend, query) if value is None else value
    return Solution(question, "solved", answer, tuple(steps))


def _plan_values(context: DerivationContext, plan: EliminationPlan, prob: Expr) -> Plan | None:
    backend = context.backend
    assert isinstance(prob, Prob)
    if not context.problem.has_numbers or not isinstance(backend, TableBackend):
        return None
    ancestors = backend.network.graph.get_ancestor_closure(terms.get_base_variables(prob))
    if not all(variable.states for variable in ancestors) or not list_cells(prob):
        return None
    abbreviated, alias_steps = abbreviate_evidence(context, prob)
    steps = ConditionalQuery(context, abbreviated, plan).derive_values()
    for assignment in list_cells(prob) if alias_steps else ():
        if value := context.get_result(cell := terms.instantiate_term(abbreviated, assignment)):
            alias = eliminations.prove_alias(terms.instantiate_term(prob, assignment), cell)
            context.store_result(context.kernel.extend_equation(alias, value.right, [value]))
    if alias_steps and (result := context.get_result(prob)):  # end with the question as asked
        steps[-1] = replace(steps[-1], theorem=result)
    return Plan.from_steps(alias_steps + steps)


def _plan_formula(context: DerivationContext, plan: EliminationPlan, prob: Expr) -> Plan:
    assert isinstance(prob, Prob)
    # A table over a `let` variable is not one product of tables.
    steps = try_derivation(context, ConditionalQuery(context, prob, plan).derive_formula)
    if not steps and not context.problem.has_numbers:
        raise InputError("this table has no one formula", "Ask for one of its cells.")
    if not steps:
        return _plan_inference(context, prob)
    return Plan.from_steps(
        steps + _accept_cells(context, prob) if context.problem.has_numbers else steps
    )


def _plan_inference(context: DerivationContext, term: Expr) -> Plan:
    reason = create_message("elimination.exactly")
    steps = _accept_cells(context, term)
    return Plan.from_steps(
        steps or [Step(Chain.from_term(context, term).theorem, "elimination", reason)]
    )


def _accept_cells(context: DerivationContext, term: Expr) -> list[Step]:
    """Return a step with the backend's value for each defined cell of `term`."""
    steps = []
    for assignment in list_cells(term):
        with suppress(Undefined):
            theorem = context.accept_value(terms.instantiate_term(term, assignment))
            steps.append(Step(theorem, "elimination", create_message("elimination.exactly")))
    return steps


def _plan_arithmetic(context: DerivationContext, planners: Sequence[Planner], query: Expr) -> Plan:
    """Plan `query` from its probabilities. It fails if one needs a missing entry that cancels."""
    expanded = terms.expand_sums(query) if context.problem.has_numbers else query
    probs = terms.find_subterms(expanded, Prob)
    subgoals = (Goal(prob, planners) for prob in probs if not context.find_value(prob))
    return Plan(partial(_conclude_arithmetic, context, query), subgoals)


def _conclude_arithmetic(context: DerivationContext, query: Expr) -> list[Step]:
    if not context.problem.has_numbers:
        formulas = list(filter(None, map(context.get_result, terms.find_subterms(query, Prob))))
        return Chain.from_term(context, query).apply_equations(formulas, "substitution").steps
    steps = []
    for assignment in list_cells(query):
        cell = terms.instantiate_term(query, assignment)
        if all(map(context.find_value, terms.find_subterms(terms.expand_sums(cell), Prob))):
            with suppress(Undefined):
                steps += evaluate_chain(Chain.from_term(context, cell), one_line=bool(assignment))
    return steps
