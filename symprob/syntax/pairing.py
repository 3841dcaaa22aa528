"""Comparisons such as `P(X) = P(Y)`, whose sides range over different variables.

The states of X and Y may be paired, which compares two distributions, or taken in every
combination.
"""

from itertools import pairwise

from symprob.core import terms
from symprob.core.terms import Prob, Relation, Variable, VariableRef
from symprob.syntax.context import ParseContext
from symprob.syntax.tree import Tokens


def pair_variables(claim: Relation) -> dict[Variable, Variable]:
    """Map each bare variable on a later side of `claim` to its counterpart on the first side.

    Variables are matched by index. The result is empty unless the sides are distributions under
    one condition, of different variables with the same states.
    """
    probs = [term for term in claim.terms if isinstance(term, Prob)]
    if len(probs) < len(claim.terms) or len({prob.given for prob in probs}) > 1:
        return {}
    conjuncts = (part for prob in probs for part in terms.get_conjuncts(prob.event))
    if not all(isinstance(part, VariableRef) for part in conjuncts):
        return {}
    heads = [terms.get_free_variables(prob.event) for prob in probs]
    all_variables = [
        *(variable for head in heads for variable in head),
        *terms.get_free_variables(probs[0].given),
    ]
    shapes = {tuple(frozenset(variable.states) for variable in head) for head in heads}
    if len(shapes) > 1 or len(set(all_variables)) < len(all_variables):
        return {}
    return {other: first for head in heads[1:] for other, first in zip(head, heads[0], strict=True)}


def has_unshared_variables(claim: Relation) -> bool:
    """Return whether two adjacent sides of `claim` each have a free variable the other lacks."""
    sides = (set(terms.get_free_variables(term)) for term in claim.terms)
    return any(left - right and right - left for left, right in pairwise(sides))


def reject_unpaired_variables(context: ParseContext, tokens: Tokens, claim: Relation) -> None:
    """Raise the ambiguity error for `claim`, whose sides range over different variables."""
    names = ", ".join(variable.name for variable in terms.get_free_variables(claim))
    readings = f"the states of {names} are paired", "it holds at every combination of their states"
    hint = "Name the states with a loop, as in for s in {a, b}: P(X = s) = P(Y = s)."
    context.choose_reading(tokens, *readings, hint=hint)
