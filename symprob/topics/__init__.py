"""The areas of probability, one package each. They meet only through `derivation`."""

from symprob.core.problems import Problem, Proposition, Query
from symprob.derivation.solver import Solver
from symprob.topics import data, distributions, events, general, networks, proofs

# The first topic that covers a question solves it. Each imports its planners lazily.
SOLVER = Solver(
    (proofs.TOPIC, general.TOPIC, data.TOPIC, distributions.TOPIC, networks.TOPIC, events.TOPIC)
)


def needs_derivation(problem: Problem, query: Query) -> bool:
    """Return whether only a derivation can answer `query`, and no backend alone."""
    return isinstance(query, Proposition) or general.is_general(problem, query)
