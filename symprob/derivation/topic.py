"""The record by which a topic takes part in solving."""

from collections.abc import Callable

from msgspec import Struct

from symprob.core.problems import Method, Question
from symprob.core.terms import Expr
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Plan
from symprob.derivation.steps import Solution

type QuestionSolver = Callable[[DerivationContext, Question], Solution | None]
type TermPlanner = Callable[[DerivationContext, Expr, Method | None], Plan | None]


class Topic(Struct, frozen=True):
    """The entry points of one area of probability. Each returns None where it does not apply."""

    name: str
    solve_question: QuestionSolver
    plan_term: TermPlanner | None = None  # for the subgoals of other topics
    explain_undetermined: QuestionSolver | None = None
