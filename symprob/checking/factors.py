"""A factor that the working defines, such as f₁(B, A) = Σ_e P(e) P(A | B, e)."""

from msgspec import Struct

from symprob.core import terms
from symprob.core.terms import Assignment, Expr, Indicator, Is, NamedQuantity, Term, VariableRef


class FactorBody(Struct, frozen=True, eq=False):
    """A factor's definition. Not a `Term`, so a factor stays one leaf at any nesting depth."""

    term: Expr


# A placeholder: `Factor.body` follows a field with a default, so it needs one too.
NO_BODY = FactorBody(terms.ONE)


class Factor(NamedQuantity, frozen=True):
    body: FactorBody = NO_BODY

    @property
    def states(self) -> Assignment:
        return {a.variable: a.state for a in self.arguments if isinstance(a, Is)}

    @property
    def definition(self) -> Expr:
        return terms.instantiate_term(self.body.term, self.states)


def generalize_body(name: NamedQuantity, definition: Expr) -> FactorBody:
    """Return `definition` with each event argument of `name` ranging over its states.

    In f(B) = P(B) P(A | B), the event B stands for either of its states.
    """
    event_arguments = [a for a in name.arguments if isinstance(a, Is) and a.variable.is_event]

    def generalize_event(part: Term) -> Term | None:
        if isinstance(part, Is) and part in event_arguments:
            return VariableRef(part.variable) if part == Is(part.variable) else part
        return part if isinstance(part, Indicator) else None

    return FactorBody(terms.transform_term(definition, generalize_event))


def apply_factor(name: NamedQuantity, body: FactorBody) -> Factor | None:
    """Return the factor `name`, or None if its arguments leave a variable of `body` unbound."""
    bound_variables = {a.variable for a in name.arguments if isinstance(a, Is | VariableRef)}
    if not bound_variables.issuperset(terms.get_free_variables(body.term)):
        return None
    return Factor(name.name, name.arguments, body)


def expand_factors(term: Expr) -> Expr:
    def expand_factor(part: Term) -> Term | None:
        return expand_factors(part.definition) if isinstance(part, Factor) else None

    return terms.transform_term(term, expand_factor)
