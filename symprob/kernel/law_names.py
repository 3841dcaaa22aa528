"""The textbook names of an identity in probabilities, from its form."""

from symprob.core import terms
from symprob.core.terms import Add, Binder, Div, Expr, Mul, Neg, Number, Prob


def get_law_names(left: Expr, right: Expr) -> tuple[str, ...]:
    """Return the rules that may be cited for the true identity `left` = `right`.

    P(A | B) = P(B | A) P(A) / P(B) -> bayes; P(¬A) = 1 − P(A) -> complement.
    """
    if isinstance(left, Mul) and isinstance(right, Mul) and len(left.factors) == len(right.factors):
        pairs = zip(left.factors, right.factors, strict=True)
        names = [name for pair in pairs if pair[0] != pair[1] for name in get_law_names(*pair)]
    else:
        names = [*_get_expansion_names(left, right), *_get_expansion_names(right, left)]
    return tuple(dict.fromkeys(("identity", *names)))


def _get_expansion_names(compact: Expr, expanded: Expr) -> tuple[str, ...]:
    """Return the rules that rewrite a term like `compact` to one like `expanded`."""
    match expanded:
        case Number():
            return _get_constant_names(compact, expanded)
        case Prob() if isinstance(compact, Prob):
            return "event_algebra", "de_morgan", "distribution", "let"
        case Div(Mul()):
            return ("bayes",)
        case Div():
            return "definition", "bayes"  # as books also call it once the joint is known
        case Mul():
            return ("chain_rule",)
        case Add((Number(1), Neg(), *_)):
            return "complement", *_get_de_morgan_names(compact, expanded)
        case Add(summands) if any(isinstance(summand, Neg) for summand in summands):
            return "addition", "difference"
        case Add() | Binder(tuple()) if terms.find_subterms(expanded, Mul):
            return ("total_probability",)
        case Add() | Binder(tuple()):
            return "marginalization", "total_probability", "addition"
    return ()


def _get_constant_names(compact: Expr, value: Number) -> tuple[str, ...]:
    if not isinstance(compact, Prob):
        return ("complement",) if value == terms.ONE else ()
    if value.value:
        return "event_algebra", "certain"
    return "event_algebra", "impossible", "monotonicity"


def _get_de_morgan_names(compact: Expr, expanded: Expr) -> tuple[str, ...]:
    """Return De Morgan's law if a union is on one side and an intersection on the other."""
    both_sides = Add((compact, expanded))
    node_types = set(map(type, terms.iter_subterms(both_sides)))
    return ("de_morgan",) if {terms.Or, terms.And} <= node_types else ()
