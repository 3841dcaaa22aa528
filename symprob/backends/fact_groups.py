"""Partition of facts into groups that share no name, so that each is solved separately."""

from collections.abc import Iterable, Set

from msgspec.structs import replace

from symprob.core.problems import Fact, Problem
from symprob.core.terms import Parameter, Term, Variable, find_subterms, get_base_variables

type Name = Variable | Parameter


def collect_names(term: Term) -> frozenset[Name]:
    return frozenset((*get_base_variables(term), *find_subterms(term, Parameter)))


def group_connected_names(facts: Iterable[Fact]) -> list[frozenset[Name]]:
    """Return the connected components of the names, where each of `facts` links its names."""
    components: list[frozenset[Name]] = []
    for fact in facts:
        names = collect_names(fact.claim)
        merged = names.union(*(group for group in components if group & names))
        components = [*(group for group in components if not group & names), merged]
    return components


def restrict_problem(problem: Problem, names: Set[Name]) -> Problem:
    """Return `problem` with only the facts and tables over `names`, a union of groups."""
    facts = tuple(fact for fact in problem.facts if collect_names(fact.claim) <= names)
    tables = tuple(table for table in problem.tables if table.heads[0] in names)
    return replace(problem, facts=facts, tables=tables)
