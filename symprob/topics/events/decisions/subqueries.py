"""Values and derivations of the intermediate quantities that a verdict depends on."""

from contextlib import suppress

from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.core.problems import Question
from symprob.core.terms import Expr, Value
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step


def get_determined_value(context: DerivationContext, term: Expr) -> Value | None:
    """Return the value of `term`, or None if the facts do not determine it."""
    with suppress(Undetermined, MissingEntryError):
        return context.backend.evaluate_term(term)
    return None


def derive_subquery(context: DerivationContext, term: Expr) -> list[Step]:
    """Return the steps that derive `term`, which must be determined, by any strategy."""
    return list(context.solve_question(Question(term)).steps)
