"""Derivation of values that the facts determine."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product

from symprob.backends.answers import compute_answer, list_defined_cells
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Method, Question
from symprob.core.terms import Do, Expr, Prob, VariableRef
from symprob.derivation import rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Plan, try_derivation
from symprob.derivation.steps import Solution, Step, flatten_steps
from symprob.kernel import Theorem
from symprob.topics.events.facts.candidate_rewrites import get_summation_events
from symprob.topics.events.facts.equation_graph import EquationGraph
from symprob.topics.events.facts.scope import QueryScope
from symprob.topics.events.facts.search import iter_plans
from symprob.topics.events.facts.solving import PlanSolver
from symprob.topics.events.facts.unknowns import DerivationPlan
from symprob.topics.events.facts.value_planner import ValuePlanner

MAX_CELLS = 24  # per table; each cell is derived separately
MAX_PLANS = 3  # plans submitted to the kernel before the search fails


type DerivedValues = tuple[list[Step], list[Theorem]]
"""Steps, and the theorem that gives each query its value."""


def derive_from_facts(context: DerivationContext, question: Question) -> Solution | None:
    """Return the shortest derivation of `question` by named rules, or None if none is found."""
    query, method = question.query, question.method
    assert isinstance(query, Expr)
    value = compute_answer(context.backend, query)
    query_terms = list_defined_cells(query, value)
    if len(query_terms) > MAX_CELLS or (method and method.name == "enumeration"):
        return None
    if method and (
        steps := try_derivation(context, _derive_by_method, context, query_terms, method)
    ):
        return Solution(question, "solved", value, tuple(steps))
    if (
        result := complete_chains(context, [Chain.from_term(context, term) for term in query_terms])
    ) is None:
        return None
    steps = result[0]
    is_method_unused = method and method.name not in {step.rule for step in flatten_steps(steps)}
    remarks = (create_message("solve.unused_method"),) if is_method_unused else ()
    return Solution(question, "solved", value, tuple(steps), remarks=remarks)


def complete_chains(context: DerivationContext, chains: Sequence[Chain]) -> DerivedValues | None:
    """Extend each of `chains` to its value.

    Return all the steps and the last theorem of each chain, or None if no plan succeeds.
    """
    answers = [context.backend.evaluate_term(chain.head) for chain in chains]
    scope = QueryScope(context.backend, [chain.right for chain in chains])
    if any(terms.find_subterms(prob, Do) for prob in scope.explicit_probs):
        return None  # the rules assume a single distribution
    graph = EquationGraph(scope, (step.theorem for step in context.citations.values()))
    for plan in islice(iter_plans(graph, answers), MAX_PLANS):
        if result := try_derivation(context, _follow_plan, context, plan, chains, answers):
            return result
    return None


def plan_from_facts(context: DerivationContext, term: Expr) -> Plan | None:
    """Plan `term`, or all items of a `Vector` together, since they may share equations."""
    queries = term.items if isinstance(term, terms.Vector) else (term,)
    if (result := complete_chains(context, [Chain.from_term(context, q) for q in queries])) is None:
        return None
    steps, theorems = result
    for theorem in theorems:
        context.store_result(theorem)
    return Plan.from_steps(steps)


def _follow_plan(
    context: DerivationContext,
    plan: DerivationPlan,
    chains: Sequence[Chain],
    answers: Sequence[terms.Value],
) -> DerivedValues | None:
    """Extend copies of `chains` by `plan`. The search is numeric, so it may miss `answers`."""
    copies = (
        Chain.from_steps(context, c.steps) if c.steps else Chain.from_term(context, c.right)
        for c in chains
    )
    with suppress(Undefined):  # the plan divides by a quantity that is 0 at a root
        solver = PlanSolver(ValuePlanner(context, plan))
        theorems = [solver.complete_chain(chain) for chain in copies]
        values = (terms.evaluate_expr(theorem.right) for theorem in theorems)
        if all(map(terms.is_equal, values, answers, strict=True)):
            return solver.steps, theorems
    return None


def _derive_by_method(
    context: DerivationContext, query_terms: Sequence[Expr], method: Method
) -> list[Step] | None:
    chains = list(filter(None, (_start_chain(context, term, method) for term in query_terms)))
    with suppress(Undefined):
        if len(chains) == len(query_terms) and (result := complete_chains(context, chains)):
            return result[0]
    return None


def _start_chain(context: DerivationContext, term: Expr, method: Method) -> Chain | None:
    """Return a chain whose first step applies the rule of `method` to `term`, or None."""
    rule = rules.RULES.get(method.name)
    if rule is None or not isinstance(term, Prob):
        return None
    partitions, reason = [], rule.title
    if rule is rules.rewrite_by_total_probability:
        if not (partition := _select_partition(context, term, method)):
            return None
        partitions = [partition]
        reason = create_message("reason.total", over=get_summation_events(partition))
    if (right := rule.apply_to(term, *partitions)) is None:
        return None
    scope = QueryScope(context.backend, [right])
    law = context.kernel.decide_law(term, right, scope.iter_assumptions(scope.exclusions))
    if law is None:
        return None
    return Chain.from_term(context, term).apply_equations([law], rule.name, reason)


def _select_partition(context: DerivationContext, prob: Prob, method: Method) -> rules.Partition:
    scope = QueryScope(context.backend, [prob])
    events = [
        terms.get_outcomes(event.variable)[0] if isinstance(event, VariableRef) else event
        for event in method.over
    ]
    if not events:
        events = [partition[0] for partition in scope.iter_partitions(prob)][:1]
    if not events:
        return []
    cases = scope.find_partition(events[0])
    partitions = [cases] if set(events) <= set(cases) else map(scope.find_partition, events)
    return [terms.create_conjunction(*parts) for parts in product(*partitions)]
