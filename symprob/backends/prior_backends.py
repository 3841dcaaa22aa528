"""The backends for a problem in which some parameters have priors."""

from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from symprob.backends import priors
from symprob.backends.assembly import Assembly
from symprob.backends.context import Context
from symprob.backends.finite_backend import FiniteBackend
from symprob.backends.interface import Backend, Selector
from symprob.backends.network_backends import NetworkBackend
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.problems import Network, Problem


class PriorBackend(FiniteBackend):
    """Integrates over the priors. Without a network, it evaluates only terms in the parameters.

    The tables and independences hold only where the parameters are fixed, so it states none.
    """

    def __init__(
        self,
        problem: Problem,
        assembly: Assembly,
        context: Context,
        selector: Selector,
        create_backend: Callable[[Problem, Assembly], Backend],
    ) -> None:
        super().__init__(problem, assembly, context, selector)
        self._assembly, self._create_backend = assembly, create_backend
        self._conditioned_backends: dict[frozenset[terms.Parameter], Backend] = {}

    @cached_property
    def given_parameters(self) -> Backend:
        """The backend in which every parameter with a prior is fixed."""
        return self._fix_parameters(frozenset(p.parameter for p in self.problem.priors))

    def evaluate_claim(self, claim: terms.Claim) -> bool:
        return priors.find_false_comparison(self, claim) is None

    def is_independent(
        self, first: terms.Event, second: terms.Event, given: terms.Event = terms.CERTAIN_EVENT
    ) -> bool:
        return False

    def get_stated_value(self, prob: terms.Prob) -> terms.Expr | None:
        return None

    def is_entry(self, prob: terms.Prob) -> bool:
        return False

    def _reduce_subterm(self, subterm: terms.Term) -> terms.Term | None:
        if not isinstance(subterm, terms.Prob):
            return super()._reduce_subterm(subterm)
        value = priors.compute_probability(self.problem, None, subterm.event, subterm.given)
        return terms.to_expr(value)

    def _evaluate_leaf(self, term: terms.Expr, entries: bool = False) -> terms.Value:
        if isinstance(term, terms.Prob | terms.Measure):
            values, other_conditions = priors.split_condition(self.problem, term.given)
            if values:
                return self._evaluate_at_parameters(replace(term, given=other_conditions), values)
        return super()._evaluate_leaf(term, entries)

    def _fix_parameters(self, parameters: frozenset[terms.Parameter]) -> Backend:
        if parameters not in self._conditioned_backends:
            other_priors = tuple(p for p in self.problem.priors if p.parameter not in parameters)
            problem = replace(self.problem, priors=other_priors)
            self._conditioned_backends[parameters] = self._create_backend(problem, self._assembly)
        return self._conditioned_backends[parameters]

    def _evaluate_at_parameters(
        self, term: terms.Prob | terms.Measure, values: dict[terms.Parameter, terms.Expr]
    ) -> terms.Value:
        """Return the value of `term`, given that the random parameters have `values`."""
        if self.network is None:
            raise priors.create_network_required_error()
        priors.validate_priors(self.problem, self.network)
        backend = self._fix_parameters(frozenset(values))

        def compute_value(subterm: terms.Expr) -> terms.Value:
            formula = terms.to_expr(backend.evaluate_term(terms.substitute_terms(subterm, values)))
            return terms.simplify_value(
                terms.evaluate_expr(terms.substitute_terms(formula, values))
            )

        if compute_value(terms.get_evidence_probability(term.given)) == 0:
            raise Undefined("the condition has probability 0", "Check it against the tables.")
        return compute_value(term)


class PriorNetworkBackend(PriorBackend, NetworkBackend):
    """A network whose tables are formulas in the random parameters."""

    def _compute_probability(
        self, network: Network, event: terms.Event, evidence: terms.Event
    ) -> terms.Value:
        return priors.compute_probability(self.problem, network, event, evidence)

    def _require_defined(self, term: terms.Expr) -> None:
        """Accept `term`: the solver would take the random parameters as fixed."""
