"""Questions in a problem without numbers, whose answers are formulas."""

from contextlib import suppress

from msgspec.structs import replace

from symprob.backends.answer_types import Undetermined
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import Error, Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Question
from symprob.core.terms import Event, Exclusive, Expr, Implies, Is, Prob
from symprob.derivation.cases import is_impossible
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution
from symprob.topics.networks import probability
lazy from symprob.topics.networks import elimination


def solve_without_numbers(context: DerivationContext, question: Question) -> Solution | None:
    """Return a formula for the query, or None if the facts give it a value or rule it out."""
    if any(_is_contradiction(prob.given) for prob in terms.find_subterms(question.query, Prob)):
        raise Undefined("the condition cannot happen", "Check it for a slip in a negation.")
    # A list, so that a question without a formula differs from a method that fails.
    solutions = try_derivation(context, lambda: [_derive_formula(context, question)])
    if solutions is not None:
        return solutions[0]
    default_question = replace(question, method=None)
    solution = try_derivation(context, _derive_formula, context, default_question)
    remarks = (create_message("solve.other_method"),)
    return solution and replace(solution, question=question, remarks=remarks)


def _derive_formula(context: DerivationContext, question: Question) -> Solution | None:
    query, method = question.query, question.method
    assert isinstance(query, Expr)
    if context.problem.is_network:
        if _is_excluded(context.backend, query):
            return None
        use_elimination = method and method.name == "elimination"
        steps = (
            None if use_elimination else probability.derive_probabilities(context, query, method)
        )
        if not steps:
            return elimination.solve_by_elimination(context.copy_empty(), question)
    else:
        if not method and not terms.get_free_variables(query) and _may_have_value(context, query):
            with suppress(Undetermined):
                context.backend.evaluate_term(query)
                return None  # `exclusive A, B` gives P(A, B) a value, though it has no number
            if solution := _derive_from_marginals(context, question):
                return solution
        steps = probability.derive_formula(context, query, method)
    return Solution(question, "formula", steps[-1].theorem.right, tuple(steps)) if steps else None


def _is_contradiction(event: Event) -> bool:
    return not terms.get_free_variables(event, is_random_context=True) and is_impossible(event)


def _is_excluded(backend: Backend, query: Expr) -> bool:
    """Return whether the constraints on a network make `query` 0, whatever its tables hold."""
    if backend.is_constrained and isinstance(query, Prob) and terms.to_assignment(query.event):
        with suppress(Error):
            return query.given == terms.CERTAIN_EVENT and not backend.is_possible(query.event)
    return False


def _may_have_value(context: DerivationContext, query: Expr) -> bool:
    """Return whether facts, or logic alone, may say more about `query` than a general law."""
    events = (
        terms.create_conjunction(event, prob.given)
        for prob in terms.find_subterms(query, Prob)
        for event in (prob.event, terms.negate_event(prob.event))
    )
    return bool(context.problem.facts) or any(map(_is_contradiction, events))


def _derive_from_marginals(context: DerivationContext, question: Question) -> Solution | None:
    """Express the query in P(A), P(B), ..., which often suffice for related events."""
    variables = terms.get_base_variables(question.query)
    are_related = any(isinstance(f.claim, Exclusive | Implies) for f in context.problem.facts)
    if not are_related or len(variables) < 2 or not all(v.is_event for v in variables):
        return None
    sources = tuple(Prob(Is(variable)) for variable in variables)
    solution = context.solve_question(replace(question, sources=sources))
    return replace(solution, question=question) if solution.status == "formula" else None
