"""The solution of questions: each goes to the first topic that covers it."""

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from symprob.backends.answer_types import Undetermined
from symprob.backends.answers import compute_answer
from symprob.backends.interface import Backend
from symprob.backends.timeouts import limit_cpu_time
from symprob.core import terms
from symprob.core.diagnostics import Error, Undefined
from symprob.core.messages import create_message
from symprob.core.problems import JointTable, Method, Question
from symprob.core.terms import Div, Expr, Measure, Prob
from symprob.derivation.citations import collect_citations, restrict_citations, select_citations
from symprob.derivation.context import Citations, DerivationContext
from symprob.derivation.executor import Goal, Plan, derive_goal
from symprob.derivation.steps import Detail, Solution, Step, list_theorems
from symprob.derivation.topic import Topic
from symprob.kernel.conclusions import conclude_query


class Solver(Struct, frozen=True):
    topics: Sequence[Topic]  # in order of precedence

    def solve_questions(
        self, backend: Backend, questions: Iterable[Question], detail: Detail = "brief"
    ) -> list[Solution]:
        """Solve `questions` in order; later ones cite earlier ones. One error lists all errors."""
        solutions: list[Solution] = []
        errors: list[Error] = []
        citations: dict[Hashable, Step] = {}
        # Where values may be missing, each question counts the records that have its own columns.
        tables = backend.problem.tables
        can_cite = not any(t.is_learned and isinstance(t, JointTable) for t in tables)
        for question in questions:
            if solutions and can_cite:
                citations = collect_citations(backend, solutions[-1], len(solutions)) | citations
            context = self.create_context(backend, detail, select_citations(citations, question))
            try:
                solutions.append(context.solve_question(question))
            except Error as error:
                errors.append(error)
        if errors:
            raise type(errors[0]).from_diagnostics(d for error in errors for d in error.diagnostics)
        return solutions

    def create_context(
        self, backend: Backend, detail: Detail = "brief", citations: Citations | None = None
    ) -> DerivationContext:
        return DerivationContext(self, backend, detail, citations)

    def solve_question(self, parent: DerivationContext, question: Question) -> Solution:
        """Solve `question` in a new context, which has the citations of `parent`."""
        with limit_cpu_time(parent.backend.time_fraction):
            try:
                backend = parent.backend.select_for(question.query)
                citations = parent.citations
                if parent.problem.has_symbolic_variables:
                    citations = restrict_citations(citations, backend.problem)
                context = self.create_context(backend, parent.detail, citations)
                return self._explain_question(context, question)
            except Error as error:
                raise error.set_default_location(question.location) from None

    def delegate_question(
        self, context: DerivationContext, question: Question, topic_name: str | None = None
    ) -> Solution:
        """Return the solution of the first topic that covers `question`, except `topic_name`."""
        topics = (topic for topic in self.topics if topic.name != topic_name)
        solutions = (topic.solve_question(context.copy_empty(), question) for topic in topics)
        return next(filter(None, solutions))

    def derive_term(
        self, context: DerivationContext, term: Expr, method: Method | None
    ) -> list[Step] | None:
        return derive_goal(context, Goal(term, [partial(self._plan_term, context, method)]))

    def _plan_term(
        self, context: DerivationContext, method: Method | None, term: Expr
    ) -> Plan | None:
        plans = (topic.plan_term(context, term, method) for topic in self.topics if topic.plan_term)
        return next(filter(None, plans), None)

    def _explain_question(self, context: DerivationContext, question: Question) -> Solution:
        try:
            return _add_conclusion(context.backend, self.delegate_question(context, question))
        except Undefined as error:
            return _explain_undefined(context, question, error)
        except Undetermined:
            explainers = filter(None, (topic.explain_undetermined for topic in self.topics))
            return next(filter(None, (explain(context, question) for explain in explainers)))


def _add_conclusion(backend: Backend, solution: Solution) -> Solution:
    """Return `solution` with the theorem of its answer, which its steps must agree with."""
    if solution.answer is None or solution.conclusion:
        return solution
    query, theorems = solution.question.query, list_theorems(solution.steps)
    return replace(solution, conclusion=conclude_query(backend, query, solution.answer, theorems))


def _explain_undefined(
    context: DerivationContext, question: Question, error: Undefined
) -> Solution:
    """Return a solution that derives the condition or divisor that is 0, if there is one."""
    quantities: list[Prob | Measure] = [
        *terms.find_subterms(question.query, Prob),
        *terms.find_subterms(question.query, Measure),
    ]
    for evidence in (terms.get_evidence_probability(quantity.given) for quantity in quantities):
        if evidence.event != terms.CERTAIN_EVENT and (steps := _derive_zero(context, evidence)):
            remark = create_message("solve.undefined", condition=evidence.event)
            return Solution(question, "undefined", None, steps, remarks=(remark,))
    divisors = (ratio.denominator for ratio in terms.find_subterms(question.query, Div))
    derivations = (_derive_zero(context, d) for d in divisors if terms.find_subterms(d, Prob))
    remark = create_message("solve.no_value", why=error.message)
    return Solution(
        question, "undefined", None, next(filter(None, derivations), ()), remarks=(remark,)
    )


def _derive_zero(context: DerivationContext, term: Expr) -> tuple[Step, ...]:
    """Return the steps that derive `term` if its value is 0, and none otherwise."""
    with suppress(Error):
        if compute_answer(context.backend, term) == 0:
            return context.solve_question(Question(term)).steps
    return ()
