"""The number of free parameters as a formula, where sizes or numbers of states are letters."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from symprob.backends import structure
from symprob.backends.answer_types import UnsupportedError
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.problems import NoisyOr, Problem
from symprob.core.problems.indexed import IndexedFamily, shift_index
from symprob.core.terms import ONE, Event, Expr, Independent, Prob, Variable, VariableRef

INDEX = terms.Parameter("i")


class TableCount(Struct, frozen=True):
    table: Prob
    count: Expr  # of all the tables of this form
    indices: terms.IntegerRange | None = None  # of the members that have such a table
    is_noisy_or: bool = False


def is_network(problem: Problem) -> bool:
    return problem.is_network or any(family.has_arrows for family in problem.families)


def count_parameters(backend: Backend, variables: Iterable[Variable]) -> list[TableCount]:
    """Return the count for the table of each of `variables`, or of all tables if there are none."""
    problem = backend.problem
    if not is_network(problem):
        return [_count_joint(problem, list(variables))]
    counts = [
        _count_table(backend, v)
        for v in variables or problem.variables.values()
        if not v.definition
    ]
    families = () if variables else problem.families
    return [
        *counts,
        *(count for family in families for count in _iter_family_counts(problem, family)),
    ]


def _count_joint(problem: Problem, variables: list[Variable]) -> TableCount:
    if (
        variables
        or problem.facts
        or problem.general_facts
        or any(f.structure for f in problem.families)
    ):
        raise UnsupportedError("parameters cannot be counted from these facts", "Draw the arrows.")
    variables = [v for v in problem.variables.values() if not v.definition]
    size = terms.create_product_without_ones(
        [*(_count_states(problem, v) for v in variables), *_iter_powers(problem, problem.families)]
    )
    joint = terms.create_conjunction(
        *map(VariableRef, variables), *(f.members for f in problem.families)
    )
    return TableCount(Prob(joint), terms.create_subtraction(size, ONE))


def _count_table(backend: Backend, variable: Variable) -> TableCount:
    problem, network = (
        backend.problem,
        backend.get_network() if backend.problem.is_network else None,
    )
    parents = problem.graph.parents.get(variable, ()) if problem.graph else ()
    families = [family for family in problem.families if variable in family.children]
    given = terms.create_conjunction(*map(VariableRef, parents), *(f.members for f in families))
    for family, effect in ((f, e) for f in families for e in f.noisy_effects):
        if effect.variable == variable:
            if parents or len(families) > 1:
                message = f"{variable.name} has a parent that is not a cause in its noisy_or"
                raise UnsupportedError(message, "Remove that arrow.")
            count = shift_index(family.size, effect.has_leak)
            return TableCount(Prob(VariableRef(variable), given), count, is_noisy_or=True)
    table = network.tables.get(variable) if network else None
    if network and table and not families and all(v.states for v in (variable, *parents)):
        count = terms.to_expr(structure.count_own_parameters(network, table, backend.constraints))
        return TableCount(
            Prob(VariableRef(variable), given), count, is_noisy_or=isinstance(table, NoisyOr)
        )
    rows = [_count_rows(problem, variable, parents), *_iter_powers(problem, families)]
    return TableCount(
        Prob(VariableRef(variable), given),
        terms.create_product_without_ones([*rows, _count_free(problem, variable)]),
    )


def _count_rows(problem: Problem, variable: Variable, parents: tuple[Variable, ...]) -> Expr:
    """Return the distinct rows of a table, where some parents do not matter in a stated context."""
    dropped_by_context: list[tuple[terms.Assignment, set[Variable]]] = []
    for claim in (f.claim for f in problem.facts if isinstance(f.claim, Independent)):
        if VariableRef(variable) in claim.members or terms.Is(variable) in claim.members:
            dropped_by_context.append(_read_context(claim, variable, parents))
    context_variables = list(dict.fromkeys(v for context, _ in dropped_by_context for v in context))
    if any(dropped.intersection(context_variables) for _, dropped in dropped_by_context):
        raise _create_context_error(variable)
    counts = []
    for states in terms.iter_assignments(context_variables):
        matches = (d for context, d in dropped_by_context if context.items() <= states.items())
        ignored = {*context_variables}.union(*matches)
        counts.append(
            terms.create_product_without_ones(
                _count_states(problem, p) for p in parents if p not in ignored
            )
        )
    return terms.create_addition(sorted(counts, key=terms.is_constant))


def _read_context(
    claim: Independent, variable: Variable, parents: tuple[Variable, ...]
) -> tuple[terms.Assignment, set[Variable]]:
    """Return the states in which `claim` holds, and the parents that it makes irrelevant there."""
    dropped = {v for member in claim.members for v in terms.get_variables(member)} - {variable}
    literals = terms.get_literals_by_variable(claim.given)
    are_whole = all(
        isinstance(p, VariableRef) or _is_event(p)
        for m in claim.members
        for p in terms.get_conjuncts(m)
    )
    if (
        literals is None
        or len(claim.members) != 2
        or not are_whole
        or {*literals, *dropped} != {*parents}
    ):
        raise _create_context_error(variable)
    return {v: part.state for v, part in literals.items() if isinstance(part, terms.Is)}, dropped


def _is_event(part: Event) -> bool:
    return isinstance(part, terms.Is) and part.variable.is_event


def _create_context_error(variable: Variable) -> UnsupportedError:
    return UnsupportedError(
        f"the rows of the table of {variable.name} cannot be counted in letters",
        "Give the variables their states, or name every parent in each independence.",
    )


def _iter_family_counts(problem: Problem, family: IndexedFamily) -> Iterator[TableCount]:
    if family.structure == "network" or not family.has_arrows:
        message = f"the count depends on the arrows among the members of {family.prototype.name}"
        raise UnsupportedError(message, "Draw them, as in X1 -> ... -> Xn.")
    given = terms.create_conjunction(*map(VariableRef, family.parents))
    row = [
        *(_count_states(problem, p) for p in family.parents),
        _count_free(problem, family.prototype),
    ]
    if family.structure != "chain":
        indices = terms.IntegerRange(ONE, family.size)
        yield TableCount(
            Prob(family.get_member(INDEX), given),
            terms.create_product_without_ones([family.size, *row]),
            indices,
        )
        return
    yield TableCount(Prob(family.get_member(ONE), given), terms.create_product_without_ones(row))
    previous = terms.create_conjunction(family.get_member(shift_index(INDEX, -1)), given)
    factors = [shift_index(family.size, -1), _count_states(problem, family.prototype), *row]
    indices = terms.IntegerRange(terms.to_expr(2), family.size)
    yield TableCount(
        Prob(family.get_member(INDEX), previous),
        terms.create_product_without_ones(factors),
        indices,
    )


def _count_states(problem: Problem, variable: Variable) -> Expr:
    if variable.states:
        return terms.to_expr(len(variable.states))
    return problem.state_counts.get(variable) or terms.Parameter(f"|{variable.name}|")


def _count_free(problem: Problem, variable: Variable) -> Expr:
    return shift_index(_count_states(problem, variable), -1)


def _iter_powers(problem: Problem, families: Iterable[IndexedFamily]) -> Iterator[Expr]:
    return (terms.Pow(_count_states(problem, family.prototype), family.size) for family in families)
