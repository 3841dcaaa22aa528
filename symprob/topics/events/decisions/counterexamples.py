"""A table of two distributions that satisfy the facts and disagree on a query."""

from collections.abc import Sequence

from symprob.backends.facts.value_range import ExampleDistribution
from symprob.core.messages import create_message
from symprob.core.terms import Claim, Expr, Prob, find_subterms
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step
from symprob.kernel.counterexamples import prove_disagreement

MAX_ROWS = 16


def tabulate_counterexamples(
    context: DerivationContext,
    example_pair: Sequence[ExampleDistribution],
    query: Expr | Claim,
    extra_terms: Sequence[Expr] = (),
) -> Step:
    """Return a step that compares the distributions `example_pair` on `query` and `extra_terms`."""
    first, second = example_pair
    cells = context.backend.solver.get_feasible_set(query, *extra_terms).sample_space
    rows: list[Expr] = [*(p for p in first.parameters if p in context.problem.parameters)]
    note = create_message("open.unlisted") if len(first.entries) > 2 * MAX_ROWS else None
    rows += () if note else first.entries
    if cells and cells.variables:
        cell_indices = list(range(len(cells.assignments)))
        if len(cell_indices) > MAX_ROWS // 2:
            cell_indices = [
                i for i in cell_indices if first.cells[i][1] != 0 or second.cells[i][1] != 0
            ]
            has_omitted_cells = len(cell_indices) < len(cells.assignments)
            note = create_message("open.zeros") if has_omitted_cells else None
        if len(cell_indices) > 2 * MAX_ROWS:
            cell_indices, note = [], create_message("open.unlisted")
        rows += (Prob(cells.build_cell_event(index)) for index in cell_indices)
    if isinstance(query, Expr):
        sides = [query]
    else:
        comparisons = context.backend.solver.list_comparisons(query)
        sides = [side for left, _, right in comparisons for side in (left, right)]
    query_terms = [side for side in sides if side is query or find_subterms(side, Prob)]
    query_terms = [*extra_terms, *query_terms[:MAX_ROWS]]
    rows = list(dict.fromkeys([*rows, *query_terms]))
    return Step(prove_disagreement(context.backend, example_pair, query, rows), "atoms", note)
