"""The proof of an implication as a chain of named laws for each of its relations."""

from collections.abc import Collection, Iterator, Sequence

from symprob.backends.explicit import list_relations
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import Expr, Relation
from symprob.derivation.steps import Step
from symprob.kernel import Theorem
from symprob.kernel.hypotheses import Hypotheses
from symprob.kernel.identities import is_same_term
from symprob.kernel.proofs import ProofKernel
from symprob.topics.proofs.moves import EVENT_RULES, Move, MoveGenerator
from symprob.topics.proofs.search import Meeting, Node, ProofSearch

type Proof = tuple[list[Step], Theorem]
"""The steps to display, and the conclusion."""


def prove_by_chains(
    hypotheses: Hypotheses, banned_laws: Collection[str], *, has_fallback: bool
) -> Proof | None:
    """Return a proof of the goal, or None. The search is shorter if `has_fallback`."""
    kernel, chains = ProofKernel(hypotheses), []
    for relation in list_relations(hypotheses.goal.claim):
        if (meeting := _find_meeting(hypotheses, relation, {*banned_laws}, has_fallback)) is None:
            return None
        chains.append(_build_steps(kernel, meeting))
    conclusion = kernel.prove_claim([[step.theorem for step in chain] for chain in chains])
    return [step for chain in chains for step in chain], conclusion


def _find_meeting(
    hypotheses: Hypotheses, relation: Relation, banned_laws: set[str], has_fallback: bool
) -> Meeting | None:
    """Return a proof of `relation` that does not just cite it as a law, if there is one."""
    generator = MoveGenerator(hypotheses, banned_laws)
    meeting = ProofSearch(generator, relation, has_fallback=has_fallback).find_meeting()
    if meeting is None:
        return None
    moves = [node.move for end in meeting for node in end.list_path() if node.move]
    cited_laws = {move.derived_law for move in moves if move.derived_law}
    cited_laws |= {*EVENT_RULES} if not cited_laws.isdisjoint(EVENT_RULES) else set()
    if not cited_laws or not _is_restatement(moves):
        return meeting
    return _find_meeting(hypotheses, relation, banned_laws | cited_laws, has_fallback) or meeting


def _is_restatement(moves: Sequence[Move]) -> bool:
    """Return whether `moves` are one law, or an implied independence and one other move."""
    implied_count = sum(move.rewrite.source == "implied_independence" for move in moves)
    return len(moves) == 1 or (len(moves) == 2 and implied_count > 0)


def _build_steps(kernel: ProofKernel, meeting: Meeting) -> list[Step]:
    """Return the steps from the left side to the meeting, and from there back to the right side."""
    left, right = meeting
    is_joined = is_same_term(left.term, right.term) and bool(left.parent or right.parent)
    lines: list[tuple[Theorem, str, Message]] = []
    for start, moves, end in _iter_groups(left):
        result = right.term if is_joined and end is left else end.term
        lines.append(_prove_group(kernel, start, moves, result, is_reversed=False))
    if not is_joined:
        theorem = kernel.prove_step(left.term, (), right.term)
        lines.append((theorem, "algebra", create_message("proof.algebra")))
    for start, moves, end in reversed(list(_iter_groups(right))):
        result = left.term if is_joined and end is right and not left.parent else end.term
        lines.append(_prove_group(kernel, start, moves, result, is_reversed=True))
    return [Step(*line, is_continuation=index > 0) for index, line in enumerate(lines)]


def _iter_groups(end: Node) -> Iterator[tuple[Node, list[Move], Node]]:
    """Yield the runs of the path to `end` that apply one rule to several parts of one term."""
    group: list[Node] = []
    for node in (*end.list_path(), None):
        if group and not (node and _is_simultaneous(group[0], node)):
            assert group[0].parent is not None
            yield group[0].parent, [member.move for member in group if member.move], group[-1]
            group = []
        group += [node] if node else []


def _is_simultaneous(first: Node, node: Node) -> bool:
    assert first.parent and first.move and node.move
    is_same_law = (
        first.move.reason.key == node.move.reason.key and first.move.rule == node.move.rule
    )
    is_present = node.move.rewrite.old in terms.iter_subterms(first.parent.term)
    is_nested = node.move.rewrite.old in terms.iter_subterms(first.move.rewrite.old)
    return is_same_law and is_present and not is_nested


def _prove_group(
    kernel: ProofKernel, start: Node, moves: Sequence[Move], result: Expr, *, is_reversed: bool
) -> tuple[Theorem, str, Message]:
    rewrites = [move.rewrite for move in moves]
    theorem = kernel.prove_step(start.term, rewrites, result, is_reversed=is_reversed)
    reasons = tuple(dict.fromkeys(move.reason for move in moves))
    reason = create_message("proof.reasons", reasons=reasons) if reasons[1:] else reasons[0]
    if reasons[0].key == "reason.since":
        claims = dict.fromkeys(rewrite.hypothesis for rewrite in rewrites if rewrite.hypothesis)
        reason = create_message("proof.since", claims=tuple(claims))
    return theorem, moves[0].rule, reason
