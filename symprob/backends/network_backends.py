"""The backends for a Bayesian network, which evaluate by variable elimination."""

from collections.abc import Iterable
from fractions import Fraction
from functools import partial

from symprob.backends import elimination, independence
from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.backends.finite_backend import FiniteBackend, create_missing_arrows_error
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.problems import ExplicitTable, Fact, Network
lazy from symprob.core.notation import render_text

MAX_LISTED_ENTRIES = 4  # in an error message


class NetworkBackend(FiniteBackend):
    """Evaluates a term in the tables, and uses the facts solver only if they leave it open."""

    network: Network

    def is_independent(
        self, first: terms.Event, second: terms.Event, given: terms.Event = terms.CERTAIN_EVENT
    ) -> bool:
        return (
            independence.is_d_separated(self.network.graph, first, second, given)
            or independence.is_context_independent(self.network, first, second, given)
            or super().is_independent(first, second, given)
        )

    def get_stated_value(self, prob: terms.Prob) -> terms.Expr | None:
        if (value := super().get_stated_value(prob)) is not None:
            return value
        assignment = terms.to_assignment(terms.And((prob.event, prob.given)))
        if assignment is None or not self.is_entry(prob):
            return None
        return self.network.tables[next(iter(assignment))].get_entry(assignment)

    def is_entry(self, prob: terms.Prob) -> bool:
        heads = terms.get_literals_by_variable(prob.event)
        parents = terms.get_literals_by_variable(prob.given)
        table = self.network.tables.get(next(iter(heads))) if heads else None
        if not heads or parents is None or table is None:
            return False
        if heads.keys() != set(table.heads) or not parents.keys() <= set(table.parents):
            return False
        if len(parents) == len(table.parents):
            return True
        row = {v: part.state for v, part in parents.items() if isinstance(part, terms.Is)}
        return isinstance(table, ExplicitTable) and table.find_row(row) is not None

    def _get_stating_facts(self) -> Iterable[Fact]:
        return self.problem.facts

    def _is_possible(self, event: terms.Event) -> bool:
        is_positive = not self.constraints and self.network.is_positive
        if is_positive and terms.get_literals_by_variable(event):
            return True
        value = elimination.compute_probability(*self.network.split_interventions(event))
        is_settled = isinstance(value, Fraction) or not self.constraints
        if is_settled or terms.find_subterms(event, terms.Do):
            return bool(value != 0)
        return self.solver.is_possible(event)

    def _evaluate_term(self, term: terms.Expr, entries: bool, with_bounds: bool) -> terms.Value:
        try:
            value = terms.evaluate_expr(term, partial(self._evaluate_leaf, entries=entries))
        except Undetermined:
            return self._solve_term(term, with_bounds)
        if isinstance(value := terms.simplify_value(value), Fraction):
            if self.constraints and not entries:
                self._require_defined(term)
            return value
        missing_entries = elimination.find_missing_entries(value)
        try:
            if self.constraints or (missing_entries and not self.problem.is_network):
                return self._solve_term(term, with_bounds)
        except Undetermined:
            if not missing_entries or not self.problem.is_network:
                raise
            missing_entries = list(filter(self._is_open, missing_entries)) or missing_entries
        if missing_entries:
            raise self._create_missing_entry_error(missing_entries)
        return value

    def _evaluate_leaf(self, term: terms.Expr, entries: bool = False) -> terms.Value:
        if not isinstance(term, terms.Prob):
            return super()._evaluate_leaf(term)
        if entries and self.is_entry(term) and (entry := self.get_stated_value(term)) is not None:
            return terms.evaluate_expr(entry)
        network, evidence = self.network.split_interventions(term.given)
        if network is not self.network and not self.problem.is_network:
            raise create_missing_arrows_error()
        return self._compute_probability(network, term.event, evidence)

    def _compute_probability(
        self, network: Network, event: terms.Event, evidence: terms.Event
    ) -> terms.Value:
        return elimination.compute_probability(network, event, evidence)

    def _is_open(self, entry: terms.Prob) -> bool:
        try:
            return self.solver.get_feasible_set(entry).find_unique_value(entry) is None
        except Undefined:  # no fact constrains a row that only an intervention reaches
            return True

    def _require_defined(self, term: terms.Expr) -> None:
        """Raise `Undefined` if the constraints force a condition or a divisor in `term` to 0.

        The tables alone may give a number all the same, since the zero factor cancels.
        """
        term = terms.expand_sums(term)
        for given in dict.fromkeys(prob.given for prob in terms.find_subterms(term, terms.Prob)):
            if given != terms.CERTAIN_EVENT:
                certainty = terms.Prob(terms.CERTAIN_EVENT, given)
                self.solver.get_feasible_set(given).encode_expression(certainty)
        may_divide = any(isinstance(p, terms.Div | terms.Pow) for p in terms.iter_subterms(term))
        if may_divide and not terms.find_subterms(term, terms.Measure):
            self.solver.get_feasible_set(term).encode_expression(term)

    def _create_missing_entry_error(self, entries: list[terms.Prob]) -> MissingEntryError:
        names = [render_text(entry) for entry in entries[:MAX_LISTED_ENTRIES]]
        if self.network.tables[terms.get_base_variables(entries[0].event)[0]].is_learned:
            return MissingEntryError(
                f"no record has {render_text(entries[0].given)}, so {names[0]} is unknown",
                "Add records, or use: learn smoothing 1",
            )
        omitted_count = len(entries) - len(names)
        suffix = f" and {omitted_count} more entries" if omitted_count else ""
        return MissingEntryError(
            f"this question needs {', '.join(names)}{suffix}, which the problem does not give",
            f"Add a line that starts: {names[0]} =",
        )


class TableBackend(NetworkBackend):
    """A network with no constraint and no prior: its tables alone are the distribution."""
