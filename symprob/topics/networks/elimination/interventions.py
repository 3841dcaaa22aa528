"""Derivations for `do(...)`: the mutilated graph, the truncated product and its evaluation."""

from functools import partial

from msgspec.structs import replace

from symprob.backends.answers import compute_answer
from symprob.backends.finite_backend import create_missing_arrows_error
from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.messages import create_message
from symprob.core.problems import Question
from symprob.core.terms import CERTAIN_EVENT, And, Do, Event, Expr, Prob, Variable, VariableRef
from symprob.derivation import rules
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import Goal, Plan
from symprob.derivation.steps import Solution, Step
from symprob.kernel import eliminations
from symprob.kernel.factors import SumProduct
from symprob.kernel.graphs import GraphKernel
from symprob.topics.networks.elimination import queries
from symprob.topics.networks.elimination.cells import evaluate_chain, list_cells
from symprob.topics.networks.elimination.evidence import get_fixed_conditions
from symprob.topics.networks.elimination.explainer import MAX_FACTORS
from symprob.topics.networks.probability import forward


def derive_intervention(context: DerivationContext, question: Question) -> Solution:
    backend, method = context.backend, question.method
    planners = queries.create_planners(context, question)
    if not (method and method.name == "elimination"):
        planners.insert(0, partial(_plan_expanded_sums, context))
    value = compute_answer(backend, question.query) if backend.problem.has_numbers else None
    if not backend.problem.is_network:
        raise create_missing_arrows_error()
    displayed_interventions = {
        _get_intervened_variables(step.theorem.left) for step in context.citations.values()
    }

    def plan_prob(prob: Expr) -> Plan:
        assert isinstance(prob, Prob)
        interventions = terms.create_conjunction(
            *(part for part in terms.get_conjuncts(prob.given) if isinstance(part, Do))
        )
        steps, intervened_variables = [], _get_intervened_variables(prob)
        if interventions != CERTAIN_EVENT and intervened_variables not in displayed_interventions:
            steps = _explain_graph_surgery(context, interventions)
        displayed_interventions.add(intervened_variables)
        return Plan(list, [Goal(prob, planners)], arrange=lambda parts: steps + parts[0])

    solution = queries.solve_by_planners(context, question, [plan_prob], value)
    if method and method.name not in ("elimination", "enumeration", "chain_rule"):
        return replace(solution, remarks=(create_message("solve.unused_method"),))
    return solution


def _get_intervened_variables(term: Expr) -> frozenset[Variable]:
    """Return the variables that `term` intervenes on.

    The mutilated graph does not depend on their states, so it is displayed once per set.
    """
    return frozenset(part.event.variable for part in terms.find_subterms(term, Do))


def _explain_graph_surgery(context: DerivationContext, interventions: Event) -> list[Step]:
    network = context.backend.get_network()
    intervened_variables = terms.get_base_variables(interventions)
    if defined_variables := [v for v in terms.get_variables(interventions) if v.definition]:
        hint = "Intervene on the variables that it is made from."
        raise InputError(f"{defined_variables[0].name} is not a node of the network", hint)
    steps = [
        Step(
            GraphKernel(context.backend).prove_removed_edges(intervened_variables),
            "intervention",
        )
    ]
    other_variables = [
        v for v in network.graph.sort_topologically(network.tables) if v not in intervened_variables
    ]
    if 1 < len(other_variables) <= MAX_FACTORS:
        joint_event = terms.create_conjunction(*map(VariableRef, other_variables))
        theorem = eliminations.prove_sum_product(
            SumProduct(context.backend, Prob(joint_event, interventions))
        )
        steps.append(Step(theorem, "intervention", create_message("intervention.product")))
    return steps


def _plan_expanded_sums(context: DerivationContext, prob: Expr) -> Plan | None:
    assert isinstance(prob, Prob)
    steps = _derive_by_expanded_sums(context, prob)
    return Plan.from_steps(steps) if steps else None


def _derive_by_expanded_sums(context: DerivationContext, prob: Prob) -> list[Step] | None:
    """Return steps that derive `prob` with expanded sums, or None if they would be too long."""
    backend = context.backend
    fixed_conditions = get_fixed_conditions(backend.get_network(), prob.given)
    numerator, denominator = eliminations.split_conditional(prob, fixed_conditions)
    fixed_variables = terms.get_base_variables(fixed_conditions)
    joint_event = And((numerator.event, *map(VariableRef, fixed_variables)))
    literals = terms.get_literals_by_variable(joint_event) or ()
    if not isinstance(backend, TableBackend) or len(literals) != len(
        terms.get_conjuncts(joint_event)
    ):
        return None
    has_denominator = denominator.event != CERTAIN_EVENT
    if backend.problem.has_numbers and terms.get_free_variables(prob) and has_denominator:
        return None
    sums = [
        _derive_sum(context, part)
        for part in (numerator, denominator)
        if part.event != CERTAIN_EVENT
    ]
    if not all(sums):
        return None
    if not has_denominator:
        return sums[0]
    theorem = eliminations.prove_conditional_definition(backend, prob, fixed_conditions, None)
    step = Step(theorem, "definition", rules.rewrite_by_definition.title, (*sums[0], *sums[1]))
    chain = Chain.from_steps(context, [step])
    if backend.problem.has_numbers:
        return evaluate_chain(chain)
    sum_theorems = [sum_steps[-1].theorem for sum_steps in sums]
    context.store_result(chain.apply_equations(sum_theorems, "substitution").theorem)
    return chain.steps


def _derive_sum(context: DerivationContext, prob: Prob) -> list[Step]:
    sum_product = SumProduct(context.backend, prob)
    reason = create_message(
        "intervention.summed" if sum_product.hidden_variables else "intervention.truncated"
    )
    if len(sum_product.factors) > MAX_FACTORS:
        return []
    for variable in reversed(
        list(sum_product.hidden_variables)
    ):  # hoists each factor out of the inner sums
        sum_product.eliminate_variable(variable)
    theorem = eliminations.prove_sum_product(sum_product, expanded=True)
    if not terms.find_subterms(prob, Do):
        reason = create_message("reason.network_chain_rule")
    chain = Chain.from_steps(context, [Step(theorem, "chain_rule", reason)])
    if not context.problem.has_numbers:
        context.store_result(theorem)
        return chain.steps
    if not 0 < forward.count_operands(theorem.right) <= forward.MAX_OPERANDS:
        return []
    cells = [
        Chain(context, context.kernel.prove_instance(theorem, assignment))
        for assignment in list_cells(prob)
        if assignment
    ]
    right_sides = [cell.right for cell in cells or [chain]]
    if not all(
        context.find_value(entry)
        for right_side in right_sides
        for entry in terms.find_subterms(terms.expand_sums(right_side), Prob)
    ):
        return []
    if not cells:
        return chain.complete_steps()
    return chain.steps + [step for cell in cells for step in evaluate_chain(cell, one_line=True)]
