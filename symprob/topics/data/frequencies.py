"""Relative frequencies: each probability is a ratio of two record counts."""

from contextlib import suppress

from msgspec.structs import replace

from symprob.backends.answer_types import Maximisers
from symprob.backends.answers import compute_answer, get_table_variables
from symprob.backends.assembly import Assembly
from symprob.backends.network_backends import TableBackend
from symprob.backends.observed_columns import restrict_to_required_columns
from symprob.backends.selection import create_backend
from symprob.core import terms
from symprob.core.diagnostics import Undefined
from symprob.core.messages import create_message
from symprob.core.problems import Argmax, Method, Network, Question
from symprob.core.terms import And, Do, Expr, Prob, VariableRef
from symprob.derivation.argmax_step import create_argmax_step
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution, Step
from symprob.kernel import estimates
from symprob.learning.tables import EmpiricalTable
from symprob.topics.data import counts


def derive_from_frequencies(context: DerivationContext, question: Question) -> Solution | None:
    query, backend = question.query, context.backend
    term = query.objective if isinstance(query, Argmax) else query
    tables = (table for table in context.problem.tables if isinstance(table, EmpiricalTable))
    table = next(tables, None)
    if (
        table is None
        or not isinstance(term, Expr)
        or not terms.find_subterms(term, Prob)
        or terms.find_subterms(term, Do)
    ):
        return None
    query_variables = terms.get_base_variables(term)
    columns = set(query_variables)
    if not isinstance(backend, TableBackend) or not columns <= set(table.heads):
        return None
    if table not in backend.network.tables.values() and columns != backend.network.tables.keys():
        return None  # a subquery must count the same records as its parent query
    try:
        value = compute_answer(backend, query)
    except Undefined as error:
        if not table.records.get_tally(table.select_columns(columns)).skipped_count:
            raise
        # A skipped record may meet the condition, so the counts are displayed.
        grid = counts.tabulate_observed_counts(backend, table, query_variables)
        remark = create_message("solve.no_value", why=error.message)
        return Solution(question, "undefined", None, tuple(grid), remarks=(remark,))
    method = question.method if term is query else None
    if method and (method_steps := _derive_by_method(context, table, term, method)):
        case_variables = terms.get_base_variables(And(method.over))
        grid = counts.tabulate_observed_counts(backend, table, [*query_variables, *case_variables])
        return Solution(question, "solved", value, (*grid, *method_steps))
    steps = counts.tabulate_observed_counts(backend, table, query_variables)
    free_variables = get_table_variables(term)
    can_display = terms.count_assignments(free_variables) <= counts.MAX_ROWS
    cells = [
        terms.instantiate_term(term, assignment)
        for assignment in terms.iter_assignments(free_variables)
    ]
    for cell in cells if can_display or isinstance(value, Maximisers) else ():
        with suppress(Undefined):
            backend.evaluate_term(cell)
            cell_steps = _derive_expression(context, table, cell, is_brief=bool(free_variables))
            steps += cell_steps if can_display else []
    if isinstance(value, Maximisers):
        steps.append(create_argmax_step(context, term, value))
    remarks = (create_message("solve.unused_method"),) if question.method else ()
    return Solution(question, "solved", value, tuple(steps), remarks=remarks)


def _derive_by_method(
    context: DerivationContext, table: EmpiricalTable, term: Expr, method: Method
) -> list[Step]:
    """Derive `term` by `method`; return no steps if that fails or `table` has missing values.

    The laws only relate counts over the same records.
    """
    network = restrict_to_required_columns(
        Network.from_tables(context.problem.tables), [term, *method.over]
    )
    if table.records.get_tally(tuple(network.tables)).skipped_count:
        return []
    relevant_variables = {
        name: variable
        for name, variable in context.problem.variables.items()
        if network.tables.keys() >= set(terms.get_base_variables(VariableRef(variable)))
    }
    problem = replace(context.problem, variables=relevant_variables)
    # No record is skipped, so this is a marginal of the same distribution.
    marginal = create_backend(problem, Assembly(network, ()), context.backend.context)
    marginal_context = context.copy_for(marginal)
    return try_derivation(marginal_context, marginal_context.derive_term, term, method) or []


def _derive_expression(
    context: DerivationContext, table: EmpiricalTable, term: Expr, is_brief: bool
) -> list[Step]:
    if isinstance(term, Prob):
        return _derive_ratio(context, table, term, term, is_brief)
    chain = Chain.from_term(context, term)
    for prob in terms.find_subterms(terms.expand_sums(term), Prob):
        chain.add_substeps(
            [] if context.get_result(prob) else _derive_ratio(context, table, prob, term, True)
        )
    return chain.complete_steps()


def _derive_ratio(
    context: DerivationContext, table: EmpiricalTable, prob: Prob, query: Expr, is_brief: bool
) -> list[Step]:
    """Derive `prob` as a ratio of counts over the records that are complete for `query`.

    Every probability in `query` must count the same records, or the laws would not hold.
    """
    ratio, values = estimates.prove_frequency(
        context.backend, table, prob, terms.get_base_variables(query)
    )
    reason = create_message("data.frequency")
    chain = (
        Chain.from_term(context, prob)
        .apply_equations([ratio], "frequency", reason)
        .apply_equations(values, "given")
    )
    count_ratio = chain.theorem
    last_theorem = chain.append_result().theorem
    if not is_brief:
        return chain.steps
    if last_theorem is not count_ratio:
        last_theorem = context.kernel.join_equations(count_ratio, last_theorem)
    return [Step(context.kernel.summarize_proof(last_theorem), "frequency", reason)]
