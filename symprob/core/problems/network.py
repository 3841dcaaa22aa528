"""A Bayesian network: a distribution as a product of tables."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from msgspec import Struct

from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.problems.graph import Graph
from symprob.core.problems.tables import ExplicitTable, Row, Table
from symprob.core.terms import ONE, ZERO, Assignment, Do, Event, Is, Variable


class Network(Struct, frozen=True, eq=False, dict=True, weakref=True):
    tables: Mapping[Variable, Table]  # the heads of a joint table all map to it

    @classmethod
    def from_tables(cls, tables: Iterable[Table]) -> Network:
        return cls({head: table for table in tables for head in table.heads})

    @cached_property
    def graph(self) -> Graph:
        """The DAG. A joint table implies no independence, so its heads are fully connected."""
        return Graph(
            {
                variable: table.parents + table.heads[: table.heads.index(variable)]
                for variable, table in self.tables.items()
            }
        )

    @cached_property
    def is_positive(self) -> bool:
        """True when no entry can be 0, so that every combination of states is possible."""
        return all(table.is_positive() for table in self.tables.values())

    def split_interventions(self, condition: Event) -> tuple[Network, Event]:
        """Return the network after the `Do` nodes in `condition`, and the remaining evidence."""
        conjuncts = terms.get_conjuncts(condition)
        intervened_outcomes = [
            conjunct.event
            for conjunct in conjuncts
            if isinstance(conjunct, Do) and isinstance(conjunct.event, Is)
        ]
        if not intervened_outcomes:
            return self, condition
        intervention = {outcome.variable: outcome.state for outcome in intervened_outcomes}
        if len(intervention) < len(set(intervened_outcomes)):
            raise Undefined("one variable cannot be set to two states at once")
        evidence = (conjunct for conjunct in conjuncts if not isinstance(conjunct, Do))
        return self.apply_intervention(intervention), terms.create_conjunction(*evidence)

    def apply_intervention(self, intervention: Assignment) -> Network:
        """Return a network in which each variable of `intervention` is a constant root."""
        for variable in intervention:
            if variable.definition or len(self.tables[variable].heads) > 1:
                raise InputError(
                    f"{variable.name} has no table of its own, so do(...) cannot set it",
                    "Set a variable that has arrows and a table.",
                )
        tables = dict(self.tables)
        for variable, state in intervention.items():
            entries = tuple(ONE if other == state else ZERO for other in variable.states)
            tables[variable] = ExplicitTable(variable, (), (Row((), entries),))
        return Network(tables)
