"""The count grids displayed at the start of a solution."""

from collections.abc import Sequence

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import Message, MessageArgument, create_message
from symprob.core.terms import Prob, Term, Variable, VariableRef
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Step, flatten_steps
from symprob.kernel import Theorem, create_remark, estimates
from symprob.learning.records import Tally
from symprob.learning.tables import EmpiricalTable, FrequencyTable, to_decimal_expr

MAX_ROWS = 24
MAX_COLUMNS = 12
MAX_GRIDS = 8


def build_count_steps(
    context: DerivationContext, query: Term, steps: Sequence[Step] = ()
) -> tuple[Step, ...]:
    """Return count grids for the learnt tables that `steps` use to derive `query`.

    They are omitted if there are more than `MAX_GRIDS`, unless the detail level is "full".
    """
    network, query_variables = context.backend.network, terms.get_base_variables(query)
    if network is None or not set(query_variables) <= network.tables.keys():
        return ()
    ancestors = network.graph.get_ancestor_closure(query_variables)
    required_variables = network.graph.sort_topologically(ancestors)
    tables = list(dict.fromkeys(network.tables[variable] for variable in required_variables))
    claims = (step.theorem.claim for step in flatten_steps(steps))
    probs = (
        prob
        for claim in claims
        if isinstance(claim, Term)
        for prob in terms.find_subterms(claim, Prob)
    )
    used_heads = {
        terms.get_variables(prob.event) for prob in probs if context.backend.is_entry(prob)
    }
    learnt_tables = [table for table in tables if isinstance(table, FrequencyTable)]
    learnt_tables = [table for table in learnt_tables if table.heads in used_heads] or learnt_tables
    if len(learnt_tables) > MAX_GRIDS and context.detail != "full":
        learnt_tables = []
    grids = [
        step for table in learnt_tables for step in _tabulate_learnt_counts(context.backend, table)
    ]
    for table in context.problem.tables:
        if isinstance(table, EmpiricalTable):
            parents = (parent for other in tables for parent in other.parents)
            grids += tabulate_observed_counts(context.backend, table, [*query_variables, *parents])
    return tuple(grid for grid in grids if grid not in steps)


def tabulate_observed_counts(
    backend: Backend, table: EmpiricalTable, query_variables: Sequence[Variable]
) -> list[Step]:
    scope = table.select_columns(query_variables)
    tally = table.records.get_tally(scope)
    return _build_count_grid(
        backend, create_message("data.counts"), tally, scope, include_totals=True
    )


def _tabulate_learnt_counts(backend: Backend, table: FrequencyTable) -> list[Step]:
    condition = terms.create_conjunction(*map(VariableRef, table.parents))
    caption = create_message("data.counts_for", table=Prob(VariableRef(table.variable), condition))
    if table.smoothing:
        smoothing = to_decimal_expr(table.smoothing)
        caption = create_message("data.smoothed", finding=caption, smoothing=smoothing)
    scope = (*table.parents, table.variable)
    return _build_count_grid(backend, caption, table.tally, scope, include_totals=False)


def append_missing_note(caption: Message, tally: Tally, scope: Sequence[Variable]) -> Message:
    if not tally.skipped_count:
        return caption
    missing_note = describe_missing_records(tally, scope)
    return create_message("data.with_missing", finding=caption, missing=missing_note)


def describe_missing_records(tally: Tally, scope: Sequence[Variable]) -> Message:
    message_key = "data.missing_one" if tally.skipped_count == 1 else "data.missing"
    skipped_count = to_decimal_expr(tally.skipped_count)
    return create_message(message_key, count=skipped_count, variables=tuple(scope))


def _build_count_grid(
    backend: Backend,
    caption: Message,
    tally: Tally,
    scope: tuple[Variable, ...],
    include_totals: bool,
) -> list[Step]:
    """Tabulate `tally`: the last variable of `scope` in columns and the others in rows."""
    if not scope:
        return []
    *row_variables, column_variable = scope
    caption = append_missing_note(caption, tally, scope)
    if (
        terms.count_assignments(row_variables) > MAX_ROWS
        or len(column_variable.states) > MAX_COLUMNS
    ):
        return [Step(create_remark(create_message("data.too_many", finding=caption)), "counts")]

    def count_row(assignment: dict[Variable, str]) -> list[Theorem]:
        cases = [{**assignment, column_variable: state} for state in column_variable.states]
        return [estimates.prove_count(backend, tally, scope, case) for case in (*cases, assignment)]

    rows: list[list[MessageArgument | Theorem]] = [
        [*row_assignment.values(), *count_row(row_assignment)]
        for row_assignment in terms.iter_assignments(row_variables)
    ]
    if include_totals and row_variables:
        padding = [""] * (len(row_variables) - 1)
        rows.append([create_message("data.total"), *padding, *count_row({})])
    header: list[MessageArgument] = [
        *row_variables,
        *terms.get_outcomes(column_variable),
        create_message("data.total"),
    ]
    return [Step(estimates.tabulate_theorems(caption, header, rows, len(row_variables)), "counts")]
