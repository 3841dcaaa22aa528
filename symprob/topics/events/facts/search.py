"""Search for a derivation plan: rules only if possible, otherwise with the fewest unknowns."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple

from msgspec.structs import replace

from symprob.core.diagnostics import Undefined
from symprob.core.problems import Problem
from symprob.core.terms import Parameter, Prob, Value, find_subterms, to_expr
from symprob.topics.events.facts.costs import EQUATION_COST, UNKNOWN_COST, compute_naming_penalty
from symprob.topics.events.facts.equation_graph import EquationGraph
from symprob.topics.events.facts.links import Link, Quantity
from symprob.topics.events.facts.shortest_paths import create_source_path, find_shortest_paths
from symprob.topics.events.facts.unknowns import (
    DerivationPlan,
    QuantityEstimates,
    compute_derivation_cost,
    find_equations,
    solve_unknowns,
)


class SearchRound(NamedTuple):
    depth: int  # expansion depth of the equation graph
    unknown_count: int  # unknowns to introduce
    candidate_count: int  # candidates to try for each unknown
    forward_only: bool  # independence only multiplies, which keeps equations free of fractions
    acceptable_cost: float  # a plan of at most this cost ends the search


SEARCH_ROUNDS = (
    SearchRound(0, 0, 0, False, 6),
    SearchRound(2, 0, 0, False, 14),
    SearchRound(3, 0, 0, False, 14),
    SearchRound(3, 1, 8, True, 24),
    SearchRound(3, 2, 3, True, math.inf),
    SearchRound(3, 1, 8, False, math.inf),
    SearchRound(5, 0, 0, False, math.inf),
    SearchRound(5, 1, 12, False, math.inf),
    SearchRound(5, 2, 6, False, math.inf),
    SearchRound(5, 3, 4, False, math.inf),
)
MAX_PLANS_PER_ROUND = 3  # plans whose equations are solved exactly


def get_sample_value(index: int) -> float:
    """Return a number in (0, 1) that has no simple relation to those of other `index` values."""
    return 0.15 + 0.3 * (math.e * math.log(index + 2) % 1)


def iter_plans(graph: EquationGraph, answers: Sequence[Value]) -> Iterator[DerivationPlan]:
    """Yield plans that derive the values `answers` for the goals of `graph`, cheapest first."""
    free_parameters = frozenset(
        p.name for answer in answers for p in find_subterms(to_expr(answer), Parameter)
    )
    parameters = {graph.intern_quantity(p): p for p in graph.scope.backend.problem.parameters}
    if not free_parameters <= {parameter.name for parameter in parameters.values()}:
        return  # the answer is a polynomial root, expressed in a symbol that is not a parameter
    seeds = {}
    for index, (quantity, parameter) in enumerate(parameters.items()):
        value, is_unknown = get_sample_value(index), parameter.name not in free_parameters
        seeds[quantity] = create_source_path(quantity, value, is_unknown=is_unknown)
    solved_plans: list[DerivationPlan] = []
    base_plans: dict[tuple[int, bool], DerivationPlan] = {}
    for depth, unknown_count, candidate_count, forward_only, acceptable_cost in SEARCH_ROUNDS:
        graph.expand_to_depth(depth)
        if (depth, forward_only) not in base_plans:
            paths = find_shortest_paths(graph, {}, seeds, forward_only)
            base_plan = DerivationPlan(graph, paths, parameters, free_parameters)
            base_plans[depth, forward_only] = base_plan
        cost_limit = min(map(_compute_plan_cost, solved_plans), default=math.inf)
        candidates = _iter_plans_with_unknowns(
            base_plans[depth, forward_only], unknown_count, candidate_count, forward_only
        )
        for plan in _select_cheapest_plans(candidates, answers, cost_limit):
            with suppress(Undefined):
                if solve_unknowns(plan, answers):
                    solved_plans.append(plan)
        if solved_plans and min(map(_compute_plan_cost, solved_plans)) <= acceptable_cost:
            yield from sorted(solved_plans, key=_compute_plan_cost)
            solved_plans.clear()


def _compute_plan_cost(plan: DerivationPlan, *extra_links: Link) -> int:
    links = [*extra_links, *(stage.link for stage in plan.stages)]
    unknown_probs = (unknown.term for unknown in plan.symbols if isinstance(unknown.term, Prob))
    naming_cost = sum(
        UNKNOWN_COST + compute_naming_penalty(plan.graph.scope, prob) for prob in unknown_probs
    )
    derivation_cost = compute_derivation_cost(plan, plan.goal_quantities, links)
    return derivation_cost + naming_cost + EQUATION_COST * len(links)


def _iter_plans_with_unknowns(
    base_plan: DerivationPlan, unknown_count: int, candidate_count: int, forward_only: bool
) -> Iterator[DerivationPlan]:
    """Yield the extensions of `base_plan` that reach the goals with `unknown_count` unknowns."""

    def extend_plan(
        plan: DerivationPlan, candidates: list[Quantity], remaining_count: int
    ) -> Iterator[DerivationPlan]:
        if not remaining_count:
            if all(quantity in plan.paths for quantity in plan.goal_quantities):
                yield replace(plan, stages=[])
            return
        unreached = [quantity for quantity in candidates if quantity not in plan.paths]
        for i, unknown in enumerate(unreached[:candidate_count]):
            seed = create_source_path(unknown, get_sample_value(len(plan.symbols)), is_unknown=True)
            symbols = {**plan.symbols, unknown: unused_symbols[unknown_count - remaining_count]}
            paths = find_shortest_paths(plan.graph, plan.paths, {unknown: seed}, forward_only)
            extended_plan = replace(plan, paths=paths, symbols=symbols)
            yield from extend_plan(extended_plan, unreached[i + 1 :], remaining_count - 1)

    scope = base_plan.graph.scope
    unused_symbols = list(
        islice(generate_unused_symbols(scope.backend.problem, "xyz"), unknown_count)
    )
    penalties = {
        quantity: compute_naming_penalty(scope, quantity.term)
        for quantity in base_plan.graph.quantities_by_key.values()
        if unknown_count and quantity not in base_plan.paths and isinstance(quantity.term, Prob)
    }
    return extend_plan(base_plan, sorted(penalties, key=penalties.__getitem__), unknown_count)


def _select_cheapest_plans(
    candidates: Iterable[DerivationPlan], answers: Sequence[Value], cost_limit: float
) -> list[DerivationPlan]:
    """Return up to `MAX_PLANS_PER_ROUND` of the cheapest `candidates` below `cost_limit`.

    A candidate must either produce `answers` already or have an equation to solve.
    """
    scored_plans: list[tuple[int, DerivationPlan]] = []
    for plan in candidates:
        estimates = QuantityEstimates(plan, {})
        if estimates.matches_answers(answers):
            scored_plans.append((_compute_plan_cost(plan), plan))
        elif links := find_equations(estimates):
            scored_plans.append((_compute_plan_cost(plan, links[0]), plan))
    scored_plans.sort(key=lambda pair: pair[0])
    return [plan for cost, plan in scored_plans[:MAX_PLANS_PER_ROUND] if cost < cost_limit]


def generate_unused_symbols(problem: Problem, alphabet: str) -> Iterator[Parameter]:
    """Yield symbols built from `alphabet` whose names `problem` does not use."""
    used_names = {*(parameter.name for parameter in problem.parameters), *problem.variables}
    names = (letter + str(n or "") for n in count() for letter in alphabet)
    return (Parameter(name) for name in names if name not in used_names)
