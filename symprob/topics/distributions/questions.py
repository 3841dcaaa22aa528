"""Dispatch for questions that contain a measure or depend on a prior."""

from contextlib import suppress

from symprob.backends import priors
from symprob.backends.answer_types import Answer, Maximisers, Undetermined, ValueTable
from symprob.backends.answers import compute_answer, compute_table, list_defined_cells
from symprob.core.diagnostics import Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Argmax, Question
from symprob.core.terms import Claim, Expr, Measure, Number, find_subterms
from symprob.derivation.argmax_step import create_argmax_step
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution, Step, list_theorems
from symprob.kernel import moments
from symprob.kernel.conclusions import confirm_result
from symprob.topics.distributions.measures import MeasurePlanner
lazy from symprob.backends.facts.expansion import expand_claim

MAX_CELLS = 24  # per table; each cell is derived separately
MAX_COMPARISONS = 2  # per true claim; both sides of each are derived


def derive_measure(context: DerivationContext, question: Question) -> Solution | None:
    """Solve `question`, or return None for a claim whose sides are undetermined."""
    try:
        return _build_solution(context, question)
    except Undetermined:
        kinds = {term.kind for term in find_subterms(question.query, Measure)}
        if context.problem.priors or not kinds <= {"E", "Var", "SD", "Cov"}:
            remark = create_message("measures.left_open")
            return Solution(question, "undetermined", remarks=(remark,))
        if not isinstance(question.query, Claim):
            raise  # the facts solver can bound a moment, and show why
    return None  # it may hold for all their values


def _build_solution(context: DerivationContext, question: Question) -> Solution:
    query, planner = question.query, MeasurePlanner(context)
    value: Answer
    if isinstance(query, Claim):
        value, steps = _decide_claim(planner, query)
    elif isinstance(query, Argmax) and isinstance(query.objective, Measure):
        value = compute_answer(context.backend, query)
        steps = planner.derive_term(query.objective)
        steps += planner.posteriors.derive_mode(query.objective)
    elif isinstance(query, Argmax):
        value = compute_answer(context.backend, query)
        assert isinstance(value, Maximisers)
        table = compute_table(context.backend, query.objective)
        steps = _derive_cells(planner, query.objective, table)
        steps.append(create_argmax_step(context, query.objective, value))
    else:
        assert isinstance(query, Expr)
        value = compute_answer(context.backend, query)
        steps = (
            _derive_cells(planner, query, value)
            if isinstance(value, ValueTable)
            else _derive_term(planner, query)
        )
    remarks = list(planner.posteriors.remarks)
    if question.method:
        remarks.append(create_message("solve.unused_method"))
    return Solution(question, "solved", value, tuple(steps), remarks=tuple(remarks))


def _derive_term(planner: MeasurePlanner, term: Expr) -> list[Step]:
    steps = planner.derive_term(term)
    if steps or (theorem := planner.context.get_result(term)) is None:
        return steps
    return [Step(theorem, "arithmetic")]


def _derive_cells(planner: MeasurePlanner, term: Expr, table: ValueTable) -> list[Step]:
    cells = list_defined_cells(term, table)
    if len(cells) > MAX_CELLS:
        return list(map(planner.accept_value, cells))
    return [step for cell in cells for step in _derive_term(planner, cell)]


def _decide_claim(planner: MeasurePlanner, claim: Claim) -> tuple[bool, list[Step]]:
    false_comparison = priors.find_false_comparison(planner.backend, claim)
    comparisons = [false_comparison] if false_comparison else expand_claim(claim)[:MAX_COMPARISONS]
    sides = [side for a, _, b in comparisons for side in (a, b) if not isinstance(side, Number)]
    steps: list[Step] = []
    for side in dict.fromkeys(sides):
        with suppress(Undefined):  # at a state that the claim does not cover
            planner.backend.evaluate_term(side)
            steps += _derive_term(planner, side)
    backend = planner.backend
    verdict = confirm_result(backend, moments.prove_verdict(backend, claim), list_theorems(steps))
    steps.append(Step(verdict, "comparison", create_message("measures.compared")))
    return not false_comparison, steps
