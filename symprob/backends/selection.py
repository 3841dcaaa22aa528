"""Selection of the backend for a problem, and for each term that is asked of it."""

from functools import cached_property, partial

from msgspec.structs import replace

from symprob.backends import connected_components
from symprob.backends.assembly import Assembly, assemble_problem, assemble_without_network
from symprob.backends.context import Context
from symprob.backends.fact_groups import Name, collect_names
from symprob.backends.finite_backend import FiniteBackend
from symprob.backends.interface import Backend
from symprob.backends.network_backends import NetworkBackend, TableBackend
from symprob.backends.timeouts import get_remaining_seconds, limit_cpu_time
from symprob.core import limits, terms
from symprob.core.problems import Problem
lazy from symprob.backends import priors
lazy from symprob.backends.observed_columns import restrict_to_required_columns
lazy from symprob.backends.prior_backends import PriorBackend, PriorNetworkBackend
lazy from symprob.backends.symbolic.assembly import assemble_model, is_symbolic_term
lazy from symprob.backends.symbolic.backend import SymbolicBackend

MIN_TIME_FRACTION = 1 / 8  # of a question's CPU time, however long the consistency check takes


def create_backend(
    problem: Problem, assembly: Assembly | None = None, context: Context | None = None
) -> Backend:
    """Return the backend for `problem`. Raise `Contradiction` if no distribution fits it.

    Pass `context` only if everything that holds in `problem` holds in that context too.
    """
    context = context or Context(problem)
    if problem.has_symbolic_variables:
        model, assumptions = assemble_model(problem, partial(create_backend, context=context))
        return SymbolicBackend(problem, context, _select_by_domain, model, assumptions)
    assembly = assembly or assemble_problem(problem)
    network, constraints = assembly.network, assembly.constraints
    selector = _Selector(problem, context)
    arguments = problem, assembly, context, selector.select_backend
    backend: Backend
    if problem.priors and network:
        priors.reject_constraints(problem, network, constraints)
        backend = PriorNetworkBackend(*arguments, create_backend)
    elif problem.priors:
        backend = PriorBackend(*arguments, create_backend)
    elif network:
        backend = NetworkBackend(*arguments) if constraints else TableBackend(*arguments)
    else:
        backend = FiniteBackend(*arguments)
    if constraints:
        with limit_cpu_time():
            selector.create_components(backend)
            backend.solver.check_consistency(selector.components)
            remaining_fraction = get_remaining_seconds() / limits.SOLVER_SECONDS
            backend.time_fraction = max(remaining_fraction, MIN_TIME_FRACTION)
    return backend


def create_table_backend(backend: Backend) -> Backend:
    """Return the network of `backend` without its constraints, which only weakens the facts."""
    network = backend.get_network()
    facts = tuple(f for f in backend.problem.facts if isinstance(f.claim, terms.Independent))
    problem = replace(backend.problem, facts=facts, tables=tuple(network.tables.values()))
    return create_backend(problem, Assembly(network, ()), backend.context)


class _Selector:
    """Selects among the backends of one problem, and caches them."""

    def __init__(self, problem: Problem, context: Context) -> None:
        self.problem, self.context = problem, context
        self.components: dict[frozenset[Name], Backend] = {}

    def create_components(self, backend: Backend) -> None:
        """Create a backend for each large group of facts that forms a network of its own."""
        networks = connected_components.find_component_networks(self.problem, backend.solver.groups)
        for group, (subproblem, assembly) in networks.items():
            self.components[group] = create_backend(subproblem, assembly, self.context)

    def select_backend(self, backend: Backend, term: terms.Term) -> Backend:
        """Return the backend for `term`, where `backend` is the one for the whole problem."""
        problem, network = self.problem, backend.network
        if network is None:
            return self._select_component(backend, term) if self.components else backend
        if not (problem.is_network or network.tables.keys() >= {*terms.get_base_variables(term)}):
            return self._general_backend.select_for(term)
        if problem.is_learned and not backend.constraints and _has_several_probabilities(term):
            # A record counts if it has the columns of `term`, whatever others it lacks.
            marginal = restrict_to_required_columns(network, [term])
            if marginal is not network:
                return create_backend(problem, Assembly(marginal, ()))
        return backend

    @cached_property
    def _general_backend(self) -> Backend:
        return create_backend(self.problem, assemble_without_network(self.problem), self.context)

    def _select_component(self, backend: Backend, term: terms.Term) -> Backend:
        names = collect_names(term)
        for group, component in self.components.items():
            if names and names <= group:
                return component
        marginal = connected_components.marginalize_components(
            self.problem, backend.solver.groups, self.components, term
        )
        if marginal is None:
            return backend
        return create_backend(marginal, context=self.context).select_for(term)


def _select_by_domain(backend: Backend, term: terms.Term) -> Backend:
    """Return `backend`, a symbolic one, unless all variables of `term` have listed states."""
    assert isinstance(backend, SymbolicBackend)
    is_finite = terms.get_variables(term) or isinstance(term, terms.Parameter)
    if (
        is_finite
        and not is_symbolic_term(term)
        and not terms.find_subterms(term, terms.IntegerRange)
    ):
        return backend.model.finite_backend.select_for(term)
    return backend


def _has_several_probabilities(term: terms.Term) -> bool:
    """Return whether `term` uses several probabilities, which must count the same records."""
    return (
        isinstance(term, terms.Claim)
        or bool(terms.find_subterms(term, terms.Measure))
        or len(terms.find_subterms(term, terms.Prob)) > 1
    )
