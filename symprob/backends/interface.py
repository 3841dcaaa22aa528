"""The interface through which everything else evaluates a problem's terms."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property

from symprob.backends import independence
from symprob.backends.assembly import Assembly
from symprob.backends.context import Context
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.problems import Fact, Network, Problem
lazy from symprob.backends.facts import FactSolver

type Selector = Callable[[Backend, terms.Term], Backend]
"""Returns the backend to use for a term, in place of the one that was asked."""


class Backend(ABC):
    """Exact evaluation over the distributions that fit a problem.

    `selection.create_backend` constructs one. A backend accepts any term of its problem, and
    forwards those that another backend is selected for.
    """

    # The share of a question's CPU time that remains after the consistency check.
    time_fraction = 1.0

    def __init__(
        self, problem: Problem, assembly: Assembly, context: Context, selector: Selector
    ) -> None:
        self.problem, self.context = problem, context
        self.network: Network | None = assembly.network
        self.constraints: tuple[Fact, ...] = assembly.constraints
        self._selector = selector
        self._is_possible_by_key: dict[Hashable, bool] = {}

    def select_for(self, term: terms.Term) -> Backend:
        """Return the backend that evaluates `term`, which is often this one."""
        return self._selector(self, term)

    def assume_domain(self, expressions: Sequence[terms.Expr]) -> Backend:
        """Return the backend whose formulas hold where those for `expressions` do, as at k ≥ 0."""
        return self

    def evaluate_term(
        self, term: terms.Expr, *, entries: bool = False, with_bounds: bool = True
    ) -> terms.Value:
        """Return the exact value of `term`, which must have no free variable.

        With `entries`, a table entry keeps its value even if its condition is impossible, as it
        does inside the sums of a derivation. Raise `Undetermined` if the facts allow several
        values, with bounds only if `with_bounds`, and `Undefined` if `term` has none.
        """
        backend = self.select_for(term)
        if inner_measures := find_inner_measures(term):
            values = {m: terms.to_expr(backend.evaluate_term(m)) for m in inner_measures}
            term = terms.substitute_terms(term, values)
        return backend._evaluate_term(term, entries, with_bounds)

    def evaluate_claim(self, claim: terms.Claim) -> bool:
        """Return whether `claim` holds in every distribution that fits, or in none.

        Raise `Undetermined` if it holds in only some.
        """
        return self.select_for(claim).solver.evaluate_claim(claim)

    def is_possible(self, event: terms.Event) -> bool:
        """Return False if the facts force the probability of `event` to 0."""
        backend, key = self.select_for(event), terms.get_canonical_key(event)
        cache = backend._is_possible_by_key
        if key not in cache:
            cache[key] = event == terms.CERTAIN_EVENT or backend._is_possible(event)
        return cache[key]

    def is_independent(
        self, first: terms.Event, second: terms.Event, given: terms.Event = terms.CERTAIN_EVENT
    ) -> bool:
        """Return whether the graph or a statement implies `first` ⊥ `second` | `given`."""
        return self.independences.is_independent(first, second, given)

    def get_stated_value(self, prob: terms.Prob) -> terms.Expr | None:
        """Return the value that the problem gives for exactly `prob`, as written, or None."""
        return None

    def is_entry(self, prob: terms.Prob) -> bool:
        """Return whether `prob` is an entry of one of the network's tables, stated or not."""
        return False

    def compute_mean(self, quantity: terms.Expr, given: terms.Event) -> terms.Value | None:
        """Return E[`quantity` | `given`], or None if it must be expanded over listed states."""
        return None

    def get_network(self) -> Network:
        """Return the network, for a caller that was selected because there is one."""
        assert self.network is not None, f"{type(self).__name__} has no network"
        return self.network

    @property
    def facts(self) -> tuple[Fact, ...]:
        """The stated facts, and those that tables imply, such as that a row sums to 1."""
        return *self.problem.facts, *self.constraints

    @property
    def is_constrained(self) -> bool:
        """Whether some fact is not a table entry, and so may fix a parameter or an entry."""
        return bool(self.constraints)

    @cached_property
    def independences(self) -> independence.StatedIndependences:
        return independence.StatedIndependences(fact.claim for fact in self.problem.facts)

    @cached_property
    def solver(self) -> FactSolver:
        """The solver for the bounds, verdicts and examples that the facts allow."""
        return FactSolver(self.problem, self.network, self.constraints)

    @abstractmethod
    def _evaluate_term(self, term: terms.Expr, entries: bool, with_bounds: bool) -> terms.Value: ...

    @abstractmethod
    def _is_possible(self, event: terms.Event) -> bool: ...


def find_inner_measures(term: terms.Expr) -> list[terms.Measure]:
    """Return the measures that are constants inside P( ) or E[ ], as in P(X > E[X]).

    Raise `InputError` if one has a free variable.
    """
    if not (measures := terms.find_subterms(term, terms.Measure)):
        return []
    inner_measures = [
        measure
        for outer in (*terms.find_subterms(term, terms.Prob), *measures)
        for child in terms.get_children(outer)
        for measure in terms.find_subterms(child, terms.Measure)
    ]
    for variable in (v for measure in inner_measures for v in terms.get_free_variables(measure)):
        raise InputError(
            f"a mean inside another must be one number, but this one depends on {variable.name}",
            f"Ask for it alone, to get a table over {variable.name}.",
        )
    return inner_measures
