"""The immutable data model of a problem: facts, tables, graph and questions."""

from symprob.core.problems.graph import Graph
from symprob.core.problems.network import Network
from symprob.core.problems.problem import Fact, NotationConventions, Prior, Problem
from symprob.core.problems.questions import (
    Argmax,
    DSeparation,
    GraphQuery,
    Method,
    Proposition,
    Query,
    Question,
)
from symprob.core.problems.tables import (
    ConditionalTable,
    ExplicitTable,
    JointTable,
    NoisyOr,
    Row,
    Table,
    WeightTable,
)

__all__ = [
    "Argmax",
    "ConditionalTable",
    "DSeparation",
    "ExplicitTable",
    "Fact",
    "Graph",
    "GraphQuery",
    "JointTable",
    "Method",
    "Network",
    "NoisyOr",
    "NotationConventions",
    "Prior",
    "Problem",
    "Proposition",
    "Query",
    "Question",
    "Row",
    "Table",
    "WeightTable",
]
