"""Proofs of the most probable assignments."""

from collections.abc import Iterable, Sequence

from symprob.backends import answers
from symprob.backends.answer_types import Maximisers
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Argmax
from symprob.core.terms import Assignment, Expr, Prob
from symprob.kernel.formatting import can_list_all, truncate_list
from symprob.kernel.theorem import QueryResult, Theorem, require


def prove_maximisers_by_inference(
    backend: Backend, prob: Prob
) -> tuple[Theorem, Sequence[Assignment]]:
    """Return an unverified theorem on the maximisers of `prob`, and the maximisers."""
    maximisers = answers.find_maximisers(backend, prob).assignments
    result = QueryResult(Argmax(prob), Maximisers(tuple(maximisers)))
    if can_list_all(maximisers[0]):
        cells = truncate_list([terms.instantiate_term(prob, case) for case in maximisers])
        key = "argmax.tie" if len(maximisers) > 1 else "argmax.largest"
        message = create_message(key, best=cells)
    else:  # the answer already lists them
        message = create_message("argmax.found", count=len(maximisers))
    theorem = Theorem(message, "argmax", result=result, context=backend.context, is_verified=False)
    return theorem, maximisers


def prove_maximisers(
    term: Expr, premises: Iterable[Theorem], maximisers: Sequence[Assignment]
) -> Theorem:
    """Prove that exactly `maximisers` maximise `term`, given each cell's value in `premises`."""
    premises = tuple(premises)
    values_by_key = {
        terms.get_canonical_key(left): terms.evaluate_expr(right)
        for left, right in (theorem.sides for theorem in premises)
    }
    cells = [
        (assignment, terms.get_canonical_key(terms.instantiate_term(term, assignment)))
        for assignment in terms.iter_assignments(terms.get_free_variables(term))
    ]
    require(all(key in values_by_key for _, key in cells), "`premises` omit a cell of `term`")
    are_cells = 0 < len(maximisers) == sum(assignment in maximisers for assignment, _ in cells)
    require(are_cells, "`maximisers` must be one or more distinct cells of `term`")
    maximum = values_by_key[terms.get_canonical_key(terms.instantiate_term(term, maximisers[0]))]
    for assignment, key in cells:
        operator: terms.Operator = "=" if assignment in maximisers else "<"
        is_ordered = terms.compare_values(values_by_key[key], operator, maximum)
        require(is_ordered, "`maximisers` are not exactly the largest cells of `term`")
    states = tuple(map(terms.to_event, maximisers))
    answer = Maximisers(tuple(maximisers))
    result = QueryResult(Argmax(term), answer) if isinstance(term, Prob) else None
    message = create_message("data.decision" if len(maximisers) == 1 else "data.tie", states=states)
    return Theorem(message, "decision", "argmax", result=result, premises=premises)
