"""Evaluation of queries against a problem's facts."""

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress

from symprob.backends.answer_types import Undetermined
from symprob.backends.fact_groups import Name, collect_names, group_connected_names
from symprob.backends.facts import value_range
from symprob.backends.facts.cells import SampleSpace, require_declared_states
from symprob.backends.facts.expansion import Comparison
from symprob.backends.facts.feasible_set import FeasibleSet
from symprob.backends.facts.parameterizations import CellAlgebra, NetworkAlgebra
from symprob.backends.facts.sampling import sample_examples
from symprob.backends.facts.unsat_core import create_contradiction, find_unsat_core
from symprob.backends.facts.value_range import ExampleDistribution, ValueRange
from symprob.backends.independence import is_implied_by_graph
from symprob.backends.timeouts import limit_cpu_time
from symprob.core import terms
from symprob.core.diagnostics import Contradiction, InputError, LimitError, Undefined
from symprob.core.notation import render_text
from symprob.core.problems import Fact, Network, Problem
from symprob.core.terms import Claim, Event, Expr, Independent, Measure, Prob, Term, Value, Variable


class _UndeterminedSubterm(Exception):
    """A subterm of an expression has no unique value."""


class FactSolver:
    """An exact solver for general facts, or for a network with additional constraints."""

    def __init__(
        self, problem: Problem, network: Network | None, constraints: Sequence[Fact]
    ) -> None:
        self.problem = problem
        self.network = network
        self.constraints = tuple(constraints)
        self.groups = [] if network else group_connected_names(self.constraints)
        self._feasible_sets: dict[frozenset[Name], FeasibleSet] = {}
        self._value_ranges: dict[Expr, ValueRange] = {}
        self._verdicts: dict[Claim, bool | None] = {}

    @limit_cpu_time()
    def check_consistency(self, checked_groups: Container[frozenset[Name]] = ()) -> None:
        """Raise `Contradiction` if a group not in `checked_groups` is unsatisfiable."""
        if self.network is None:
            _require_moment_states(self.constraints)
            for group in self.groups:
                if group not in checked_groups and not self._is_symbolic_group(group):
                    self._get_feasible_set_for_names(group)
        elif self.constraints or self.problem.parameters:
            self._get_feasible_set_for_names(frozenset())

    @limit_cpu_time()
    def evaluate_expression(self, expr: Expr, *, with_bounds: bool = True) -> Value:
        """Return the value of `expr`: a number, or a formula in the free parameters.

        Raise `Undetermined` if it has none. The error has bounds, which are expensive to compute,
        only if `with_bounds` is true.
        """

        def evaluate_subterm(part: Expr) -> Value:
            if (value := self.get_feasible_set(part).find_unique_value(part)) is None:
                raise _UndeterminedSubterm
            return value

        # Evaluate subterms first: this keeps unrelated facts separate and supports any function.
        with suppress(_UndeterminedSubterm):
            return terms.simplify_value(terms.evaluate_expr(expr, evaluate_subterm))
        with suppress(_UndeterminedSubterm):
            return evaluate_subterm(expr)
        raise self._create_undetermined_error(expr, with_bounds)

    def evaluate_constant(self, expr: Expr) -> Value:
        """Return the value of `expr`. Raise `Undetermined` if it depends on a parameter."""
        if getattr(value := self.evaluate_expression(expr), "free_symbols", None):
            raise self._create_undetermined_error(expr)
        return value

    @limit_cpu_time()
    def evaluate_claim(self, claim: Claim) -> bool:
        """Return True if `claim` holds in every feasible distribution, and False if in none.

        Raise `Undetermined` otherwise.
        """
        if (result := self.get_verdict(claim)) is not None:
            return result
        raise Undetermined(
            f"the facts do not settle whether {render_text(claim)}",
            "State more about these events.",
        )

    def is_possible(self, event: Event) -> bool:
        """Return whether `event` has positive probability in some feasible distribution."""
        try:
            self.get_feasible_set(event).encode_expression(Prob(event, event))
        except Undefined:
            return False
        return True

    def get_value_range(self, expr: Expr) -> ValueRange:
        if expr not in self._value_ranges:
            feasible_set = self.get_feasible_set(expr)
            self._value_ranges[expr] = value_range.compute_value_range(feasible_set, expr)
        return self._value_ranges[expr]

    def get_verdict(self, claim: Claim) -> bool | None:
        if self.network and is_implied_by_graph(self.network.graph, claim):
            return True
        if claim not in self._verdicts:
            # Over a variable without states, the claim or a constraint would hold vacuously.
            constraints = [fact.claim for fact in self.constraints] if self.network else []
            base_variables = (
                variable
                for term in (claim, *constraints)
                for variable in terms.get_base_variables(term)
            )
            require_declared_states(v for v in base_variables if v.kind == "discrete")
            self._verdicts[claim] = (
                None
                if self._sample_examples(claim)
                else value_range.decide_claim(self.get_feasible_set(claim), claim)
            )
        return self._verdicts[claim]

    def list_comparisons(self, claim: Claim) -> list[Comparison]:
        """Return the comparisons that decide `claim`, at the states where it has a value."""
        return value_range.list_defined_comparisons(self.get_feasible_set(claim), claim)

    def find_examples(self, claim: Claim) -> tuple[ExampleDistribution, ExampleDistribution]:
        """Return an example that satisfies the undetermined `claim` and one that violates it."""
        if examples := self._sample_examples(claim):
            return examples
        return value_range.find_claim_examples(self.get_feasible_set(claim), claim)

    def get_feasible_set(self, *queries: Term) -> FeasibleSet:
        """Return the feasible set over the names in `queries` and those connected by facts."""
        if self.network:
            return self._get_feasible_set_for_names(frozenset())
        names = frozenset(name for query in queries for name in collect_names(query))
        connected_groups = (group for group in self.groups if group & names)
        return self._get_feasible_set_for_names(names.union(*connected_groups))

    def _is_symbolic_group(self, group: frozenset[Name]) -> bool:
        """Return whether `group` has only independences, and a variable without states.

        Such a group is used only for formulas and is always satisfiable.
        """
        claims = (f.claim for f in self.constraints if group.issuperset(collect_names(f.claim)))
        has_undeclared_states = any(
            isinstance(name, Variable) and not name.states for name in group
        )
        return has_undeclared_states and all(isinstance(claim, Independent) for claim in claims)

    def _sample_examples(
        self, claim: Claim
    ) -> tuple[ExampleDistribution, ExampleDistribution] | None:
        if self.network and not self.constraints and isinstance(claim, Independent):
            return sample_examples(self.network, claim)
        return None

    def _get_feasible_set_for_names(self, names: frozenset[Name]) -> FeasibleSet:
        if names not in self._feasible_sets:
            facts = [
                fact
                for fact in self.constraints
                if self.network or names.issuperset(collect_names(fact.claim))
            ]
            feasible_set = self._build_feasible_set(facts, names)
            if not feasible_set.is_nonempty:
                raise self._create_contradiction(facts)
            # Another thread may have stored one first.
            self._feasible_sets.setdefault(names, feasible_set)
        return self._feasible_sets[names]

    def _build_feasible_set(self, facts: Sequence[Fact], names: Iterable[Name]) -> FeasibleSet:
        required_names = {*names, *(name for fact in facts for name in collect_names(fact.claim))}
        variables = [v for v in self.problem.variables.values() if v in required_names]
        algebra = (
            NetworkAlgebra(self.network)
            if self.network
            else CellAlgebra(SampleSpace(variables, (fact.claim for fact in facts)))
        )
        for parameter in self.problem.parameters:  # answers use the earlier parameters
            algebra.convert_parameter(parameter)
        return FeasibleSet(algebra, facts)

    def _create_contradiction(self, facts: Sequence[Fact]) -> Contradiction:
        def build_feasible_set(subset: Sequence[Fact], *queries: Term) -> FeasibleSet:
            names = (name for query in queries for name in collect_names(query))
            return self._build_feasible_set(subset, names)

        problem = self.problem
        if self.network and not problem.is_network and not problem.tables:
            # The tables were built from facts, so the error should cite those facts.
            with suppress(LimitError):
                FactSolver(problem, None, problem.facts).check_consistency()
        is_background_feasible = build_feasible_set([]).is_nonempty
        core = find_unsat_core(facts, build_feasible_set) if is_background_feasible else []
        background = "the tables" if self.network else ""
        style = problem.conventions.numbers
        return create_contradiction(core, build_feasible_set, background, style)

    def _create_undetermined_error(self, expr: Expr, with_bounds: bool = True) -> Undetermined:
        bounds = self.get_value_range(expr).bounds if with_bounds else None
        style = self.problem.conventions.numbers
        bounds_text = " and ".join(
            render_text(terms.to_expr(bound, style)) for bound in bounds or ()
        )
        error = Undetermined(
            f"the facts do not determine {render_text(expr)}"
            + (bounds_text and f": it lies between {bounds_text}"),
            "State a further fact; no independence is assumed.",
        )
        error.bounds = bounds
        return error


def _require_moment_states(facts: Iterable[Fact]) -> None:
    """Raise `InputError` if a moment in `facts` sums over a variable without states."""
    for fact in facts:
        moments = terms.find_subterms(fact.claim, Measure)
        for variable in (v for moment in moments for v in terms.get_base_variables(moment)):
            if not variable.states:
                raise InputError(
                    f"a fact about a mean or a variance needs the values of {variable.name}",
                    f"List them, as in: var {variable.name} in 1..6",
                    fact.location,
                )
