"""Derivations for `argmax`: each state's probability for one variable, max-product for several."""

from symprob.backends.answer_types import Maximisers
from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.messages import DisplayTable, Message, create_message
from symprob.core.problems import Argmax, Question
from symprob.core.terms import CERTAIN_EVENT, Assignment, Prob
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution, Step, list_theorems
from symprob.kernel import eliminations
from symprob.kernel.conclusions import confirm_result
from symprob.kernel.maxima import prove_maximisers_by_inference
from symprob.topics.networks.elimination.evidence import abbreviate_evidence, get_fixed_conditions
from symprob.topics.networks.elimination.explainer import EliminationExplainer, EliminationPlan


def derive_argmax(context: DerivationContext, question: Question) -> Solution:
    assert isinstance(question.query, Argmax) and isinstance(question.query.objective, Prob)
    prob = question.query.objective
    argmax_theorem, maximisers = prove_maximisers_by_inference(context.backend, prob)
    method, steps = question.method, None
    remarks: tuple[Message | DisplayTable, ...] = ()
    if _can_use_max_product(context, prob) and (not method or method.name == "elimination"):
        plan = EliminationPlan.from_question(question)
        steps = try_derivation(context, _derive_max_product, context, prob, plan, maximisers[0])
    if not steps:
        scores = context.solve_question(Question(prob, method))
        steps, remarks = list(scores.steps), scores.remarks
    steps.append(
        Step(confirm_result(context.backend, argmax_theorem, list_theorems(steps)), "argmax")
    )
    answer = Maximisers(tuple(maximisers))
    return Solution(question, "solved", answer, tuple(steps), remarks=remarks)


def _can_use_max_product(context: DerivationContext, prob: Prob) -> bool:
    backend, query_variables = context.backend, terms.get_free_variables(prob)
    is_complete_network = backend.problem.is_network and isinstance(backend, TableBackend)
    event_variables = set(terms.get_literals_by_variable(prob.event) or ())
    unobserved_variables = event_variables.difference(terms.get_base_variables(prob.given))
    return (
        is_complete_network
        and len(query_variables) > 1
        and unobserved_variables.issuperset(query_variables)
    )


def _derive_max_product(
    context: DerivationContext, prob: Prob, plan: EliminationPlan, best_assignment: Assignment
) -> list[Step]:
    prob, steps = abbreviate_evidence(context, prob)
    fixed_conditions = get_fixed_conditions(context.backend.get_network(), prob.given)
    joint, evidence = eliminations.split_conditional(prob, fixed_conditions)
    explainer = EliminationExplainer(context, joint, plan, is_numeric=True)
    sum_product = explainer.sum_product
    explainer.eliminate_variables(terms.get_free_variables(joint))
    if evidence.event != CERTAIN_EVENT:
        theorem = eliminations.prove_conditional_definition(
            context.backend, prob, fixed_conditions, None
        )
        steps.append(Step(theorem, "definition", create_message("argmax.same_denominator")))
    steps += explainer.steps
    if explainer.is_fully_tabulated and not sum_product.free_variables:
        table, _ = eliminations.prove_product_table(sum_product)
        steps.append(Step(table, "elimination", create_message("elimination.remaining")))
        steps.append(Step(eliminations.prove_traceback(sum_product, best_assignment), "argmax"))
    return steps
