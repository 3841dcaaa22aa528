"""Groups of facts that exceed the general solver's limit but form networks of their own."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from symprob.backends.assembly import Assembly, assemble_problem
from symprob.backends.fact_groups import Name, collect_names, restrict_problem
from symprob.backends.interface import Backend
from symprob.core import limits, terms
from symprob.core.problems import Fact, Problem
from symprob.core.terms import Parameter, Prob, Term

type Group = frozenset[Name]


def find_component_networks(
    problem: Problem, groups: Iterable[Group]
) -> dict[Group, tuple[Problem, Assembly]]:
    large_groups = (group for group in groups if len(group) > limits.NONLINEAR_EVENTS)
    subproblems = {group: restrict_problem(problem, group) for group in large_groups}
    return {
        group: (subproblem, assembly)
        for group, subproblem in subproblems.items()
        if (assembly := assemble_problem(subproblem)).network and not assembly.constraints
    }


def marginalize_components(
    problem: Problem,
    groups: Iterable[Group],
    components: Mapping[Group, Backend],
    term: Term,
) -> Problem | None:
    """Replace each of `components` that `term` uses by its marginal on the variables of `term`.

    Return the reduced `problem`, or None if `term` uses no component or one cannot be reduced.
    """
    referenced = {
        group: component for group, component in components.items() if group & collect_names(term)
    }
    joint_facts: list[Fact] = []
    for group, component in referenced.items():
        query_variables = [v for v in terms.get_base_variables(term) if v in group]
        if len(query_variables) > limits.NONLINEAR_EVENTS or Parameter in map(type, group):
            return None
        cells = (
            Prob(terms.to_event(assignment))
            for assignment in terms.iter_assignments(query_variables)
        )
        joint_facts += (
            Fact(terms.create_equation(cell, terms.to_expr(component.evaluate_term(cell))))
            for cell in cells
        )
    other_groups = (group for group in groups if group not in referenced)
    remainder = restrict_problem(problem, frozenset().union(*other_groups))
    return replace(remainder, facts=(*remainder.facts, *joint_facts)) if referenced else None
