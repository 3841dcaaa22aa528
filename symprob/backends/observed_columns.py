"""Restriction of an empirical distribution to the columns that a query uses."""

from collections.abc import Iterable

from symprob.core.problems import Network
from symprob.core.terms import Term, get_base_variables
from symprob.learning.tables import EmpiricalTable


def restrict_to_required_columns(network: Network, terms: Iterable[Term]) -> Network:
    """Return the part of `network` that `terms` require, or `network` if it has no records.

    A record with a missing value is then excluded only from queries that use that column.
    """
    records_table = next(
        (t for t in network.tables.values() if isinstance(t, EmpiricalTable)), None
    )
    if records_table is None:
        return network
    required = list(dict.fromkeys(v for term in terms for v in get_base_variables(term)))
    for variable in required:
        required += [p for p in network.tables[variable].parents if p not in required]
    if not required:
        return network
    marginal = records_table.compute_marginal(records_table.select_columns(required))
    other_tables = (network.tables[v] for v in required if v not in marginal.heads)
    return Network.from_tables([marginal, *other_tables])
