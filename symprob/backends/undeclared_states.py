"""Two-state instances of a problem whose variables may have any number of states."""

from collections.abc import Mapping

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.problems import Graph, Problem
from symprob.core.terms import Binder, Claim, Term, Variable, VariableRef


def list_variables_without_states(problem: Problem) -> tuple[Variable, ...]:
    """Return the discrete variables of `problem` that were declared without states."""
    return tuple(v for v in problem.variables.values() if v.kind == "discrete" and not v.states)


def assign_two_states(problem: Problem, claim: Claim) -> tuple[Problem, Claim] | None:
    """Return `problem` and `claim` with two states for each variable that has none.

    Return None if there is no such variable, or if one is used other than as a bare variable.
    """
    replacements = {
        variable: replace(variable, domain=tuple(f"{variable.name.lower()}{i}" for i in (1, 2)))
        for variable in list_variables_without_states(problem)
    }
    instance = _replace_variables(claim, replacements)
    facts = tuple(
        replace(f, claim=_replace_variables(f.claim, replacements)) for f in problem.facts
    )
    definitions = (v.definition for v in problem.variables.values() if v.definition is not None)
    problem_terms = (instance, *(fact.claim for fact in facts), *definitions)
    remaining = {variable for term in problem_terms for variable in terms.get_variables(term)}
    remaining.update(v for table in problem.tables for v in table.heads + table.parents)
    if not replacements or not remaining.isdisjoint(replacements):
        return None
    variables = {name: replacements.get(v, v) for name, v in problem.variables.items()}
    graph = problem.graph and Graph(
        {
            variables[child.name]: tuple(variables[parent.name] for parent in parents)
            for child, parents in problem.graph.parents.items()
        }
    )
    return replace(problem, variables=variables, facts=facts, graph=graph), instance


def _replace_variables[T: Term](term: T, replacements: Mapping[Variable, Variable]) -> T:
    def replace_part(part: Term) -> Term | None:
        if isinstance(part, Binder) and part.variables:
            indices = tuple(replacements.get(v, v) for v in part.variables)
            return Binder(indices, terms.transform_term(part.body, replace_part), part.operator)
        if isinstance(part, VariableRef):
            return VariableRef(replacements.get(part.variable, part.variable))
        return None

    return terms.transform_term(term, replace_part)
