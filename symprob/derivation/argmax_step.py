"""The final step of an `argmax` derivation."""

from symprob.backends.answer_types import Maximisers
from symprob.core.terms import Expr, get_free_variables, instantiate_term, iter_assignments
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel.maxima import prove_maximisers


def create_argmax_step(context: DerivationContext, term: Expr, maximisers: Maximisers) -> Step:
    """Return the step that selects `maximisers` among the instances of `term`.

    `context` must already hold the value of each instance.
    """
    candidates = (
        context.get_result(instantiate_term(term, assignment))
        for assignment in iter_assignments(get_free_variables(term))
    )
    return Step(
        prove_maximisers(term, filter(None, candidates), maximisers.assignments), "decision"
    )
