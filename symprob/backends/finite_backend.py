"""The backend for general facts, and the logic that all backends over finite domains share."""

from collections.abc import Hashable, Iterable
from functools import cached_property

from symprob.backends.answer_types import Undetermined
from symprob.backends.interface import Backend
from symprob.backends.table_entries import extract_stated_values, iter_table_facts
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.problems import Fact
lazy from symprob.backends.measures import evaluate_measure


class FiniteBackend(Backend):
    """Evaluates a term by the facts solver, over the cells of an arbitrary joint distribution."""

    def get_stated_value(self, prob: terms.Prob) -> terms.Expr | None:
        return self._stated_values.get(terms.get_canonical_key(prob))

    @cached_property
    def _stated_values(self) -> dict[Hashable, terms.Expr]:
        facts = list(self._get_stating_facts())
        for table in self.problem.tables:  # a network expands a `let` parent into other rows
            if any(parent.definition for parent in table.parents):
                facts += iter_table_facts(table)
        return {
            terms.get_canonical_key(stated.prob): stated.value
            for fact in reversed(facts)
            for stated in extract_stated_values(fact)
        }

    def _get_stating_facts(self) -> Iterable[Fact]:
        return self.constraints

    def _is_possible(self, event: terms.Event) -> bool:
        is_unconstrained = not self.constraints and bool(terms.get_literals_by_variable(event))
        return is_unconstrained or self.solver.is_possible(event)

    def _evaluate_term(self, term: terms.Expr, entries: bool, with_bounds: bool) -> terms.Value:
        return self._solve_term(term, with_bounds)

    def _solve_term(self, term: terms.Expr, with_bounds: bool) -> terms.Value:
        reduced = terms.transform_term(terms.expand_sums(term), self._reduce_subterm)
        return self.solver.evaluate_expression(reduced, with_bounds=with_bounds)

    def _reduce_subterm(self, subterm: terms.Term) -> terms.Term | None:
        """Return the value of `subterm` if the solver cannot compute it, or else None."""
        if isinstance(subterm, terms.Do) and not self.problem.is_network:
            raise create_missing_arrows_error()
        if not isinstance(subterm, terms.Measure):
            return None
        try:
            return terms.to_expr(self._evaluate_leaf(subterm))
        except Undetermined:  # E[X] + E[Y] may have a value though neither has
            if subterm.kind not in ("E", "Var", "SD", "Cov"):
                raise
            return subterm

    def _evaluate_leaf(self, term: terms.Expr, entries: bool = False) -> terms.Value:
        if isinstance(term, terms.Parameter):
            return terms.create_symbol(term.name)
        if isinstance(term, terms.Measure):
            return evaluate_measure(self, term)
        raise InputError("this has no value in the problem", "Write it in probabilities.")


def create_missing_arrows_error() -> InputError:
    return InputError("do(...) needs to know what causes what", "Draw the arrows, as in A -> B.")
