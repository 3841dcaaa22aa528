"""The moves that bring a term closer to plain intersections and means of products.

Two sides that are equal by the laws of events or of moments alone have one such form.
"""

from collections.abc import Iterable

from symprob.core import terms
from symprob.core.terms import Expr, Prob
from symprob.topics.proofs.moves import Move, MoveGenerator, count_negations

RULE_ORDER = (
    *("given", "definition", "variance", "covariance", "algebra", "linearity", "tower"),
    *("complement", "difference", "distribution", "addition", "independence"),
)


def select_reductions(generator: MoveGenerator, parts: Iterable[Expr]) -> list[Move]:
    """Return a move for each of `parts` that the first applicable rule reduces."""
    moves = [
        m for part in dict.fromkeys(parts) for m in generator.list_moves(part) if _is_reduction(m)
    ]
    rule = min((move.rule for move in moves), key=RULE_ORDER.index, default=None)
    first_moves = {move.rewrite.old: move for move in reversed(moves) if move.rule == rule}
    return list(reversed(first_moves.values()))


def _is_reduction(move: Move) -> bool:
    old, new = move.rewrite.old, move.rewrite.new
    if move.rewrite.operator != "=" or move.rule not in RULE_ORDER:
        return False
    probs = terms.find_subterms(new, Prob)
    match move.rule:
        case "given" | "independence":
            return all(
                terms.count_subterms(prob) < terms.count_subterms(old) for prob in probs
            ) and (move.rule == "independence" or isinstance(new, Prob) or terms.is_constant(new))
        case "complement" | "difference":
            return all(count_negations(prob) < count_negations(old) for prob in probs)
        case "addition":
            return isinstance(old, Prob) and isinstance(old.event, terms.Or)
    return True
