"""The count of a model's free parameters as a formula."""

from symprob.backends import parameter_counts
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.problems import GraphQuery
from symprob.kernel.theorem import QueryResult, Theorem, require


def prove_parameter_formula(backend: Backend, query: GraphQuery) -> Theorem:
    require(query.kind == "parameters", f"`query.kind` is {query.kind!r}, expected 'parameters'")
    counts = parameter_counts.count_parameters(backend, query.variables)
    rows = tuple((_describe_table(count), count.count) for count in counts)
    total = terms.simplify_value(
        terms.evaluate_expr(terms.create_addition(c.count for c in counts))
    )
    table = DisplayTable((create_message("indexed.table"), create_message("indexed.count")), rows)
    key = "counted" if parameter_counts.is_network(backend.problem) else "counted_joint"
    if any(count.is_noisy_or for count in counts):
        key = "counted_noisy"
    message, result = create_message(f"indexed.{key}"), QueryResult(query, total)
    return Theorem(message, "parameters", table=table, result=result, context=backend.context)


def _describe_table(count: parameter_counts.TableCount) -> MessageArgument:
    if count.is_noisy_or:
        return create_message("indexed.noisy_table", term=count.table)
    if count.indices is None:
        return count.table
    bounds = count.indices.low, parameter_counts.INDEX, count.indices.high
    return create_message(
        "indexed.each", term=count.table, range=terms.Relation(bounds, ("≤", "≤"))
    )
