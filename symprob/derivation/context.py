"""The state of one question's derivation."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Protocol

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import Message
from symprob.core.problems import Method, Question
from symprob.core.problems.distributions import DistributionTable
from symprob.derivation.steps import Detail, Solution, Step
from symprob.kernel import Kernel, Theorem

type Citations = Mapping[Hashable, Step]
"""The steps that cite the results of earlier questions, by the key of each quantity."""


class Dispatcher(Protocol):
    """Routes a subproblem to the topic that covers it, so that topics never import each other."""

    def solve_question(self, context: DerivationContext, question: Question, /) -> Solution: ...

    def delegate_question(
        self, context: DerivationContext, question: Question, topic_name: str, /
    ) -> Solution: ...

    def derive_term(
        self, context: DerivationContext, term: terms.Expr, method: Method | None, /
    ) -> list[Step] | None: ...


class DerivationContext:
    """The kernel of one problem, and the results that a derivation has proved so far."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        backend: Backend,
        detail: Detail = "brief",
        citations: Citations | None = None,
    ) -> None:
        self.dispatcher = dispatcher
        self.backend, self.detail, self.citations = backend, detail, citations or {}
        self.problem = backend.problem
        self.kernel = Kernel(backend)
        self.results: dict[Hashable, Theorem] = {}

    def copy_empty(self) -> DerivationContext:
        """Return a context with the same citations and no results, for another attempt."""
        return DerivationContext(self.dispatcher, self.backend, self.detail, self.citations)

    def copy_for(self, backend: Backend) -> DerivationContext:
        """Return a context for `backend`, with no citations and no results."""
        return DerivationContext(self.dispatcher, backend, self.detail)

    def solve_question(self, question: Question) -> Solution:
        """Return the solution of a subquestion, which uses the citations but not the results."""
        return self.dispatcher.solve_question(self, question)

    def derive_term(self, term: terms.Expr, method: Method | None = None) -> list[Step] | None:
        """Return short steps for `term`, or each item of a `Vector`, and store the results.

        Return None if no topic has a derivation that is short enough to be a subgoal.
        """
        return self.dispatcher.derive_term(self, term, method)

    def format_value(self, value: terms.Value) -> terms.Expr:
        """Return `value` as a term in the problem's number style: decimals or fractions."""
        return terms.to_expr(terms.simplify_value(value), self.problem.conventions.numbers)

    def store_result(self, theorem: Theorem) -> None:
        """Record the value of the left side of `theorem`, so that it is not derived again."""
        self.results[terms.get_canonical_key(theorem.left)] = theorem

    def get_result(self, term: terms.Expr) -> Theorem | None:
        return self.results.get(terms.get_canonical_key(term))

    def has_result(self, term: terms.Expr) -> bool:
        """Return whether this question or an earlier one has derived `term`."""
        return (key := terms.get_canonical_key(term)) in self.results or key in self.citations

    def cite_result(self, term: terms.Expr) -> list[Step]:
        """Return the step that cites `term` from an earlier question, unless it has a result."""
        step = self.citations.get(terms.get_canonical_key(term))
        if step is None or self.get_result(term):
            return []
        theorem = self.kernel.prove_by_algebra(term, step.theorem.right, [step.theorem])
        self.store_result(theorem)
        return [Step(theorem, step.rule, step.reason)]

    def find_value(self, term: terms.Expr) -> Theorem | None:
        """Return the theorem for the derived or stated value of `term`, or None."""
        if theorem := self.get_result(term):
            return theorem
        if isinstance(term, terms.Prob) and self.backend.get_stated_value(term) is not None:
            return self.kernel.prove_given(term)
        return None

    def accept_value(self, term: terms.Expr) -> Theorem:
        """Store and return the backend's value of `term`, as an unverified theorem."""
        value = self.format_value(self.backend.evaluate_term(term))
        self.store_result(theorem := self.kernel.prove_by_inference(term, value))
        return theorem

    def has_distribution(self, variable: terms.Variable, given: terms.Event) -> bool:
        """Return whether P(`variable` | `given`) has results: all, or one of two."""
        are_derived = [
            self.has_result(terms.Prob(outcome, given)) for outcome in terms.get_outcomes(variable)
        ]
        return any(are_derived) and are_derived.count(False) <= (len(are_derived) == 2)

    def describe_source(self, entries: Iterable[terms.Term]) -> Message | None:
        """Return the reason that names the one distribution that gives all `entries`, or None."""
        tables = (table for table in self.problem.tables if isinstance(table, DistributionTable))
        if not (tables_by_variable := {table.variable: table for table in tables}):
            return None
        sources = [tables_by_variable.get(v) for e in entries for v in terms.get_variables(e)]
        titles = {table.distribution.title if table else None for table in sources}
        if len(titles) != 1 or (table := sources[0]) is None:
            return None
        # A mass such as p or 1/6 reads as given, and needs no name.
        is_formula = terms.find_subterms(table.formulas.build_mass(terms.ZERO), terms.Call)
        return table.distribution.title if is_formula else None
