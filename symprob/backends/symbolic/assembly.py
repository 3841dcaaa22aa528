"""The division of a problem into its symbolic variables and the rest, and the checks on both."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from symprob.backends.answer_types import Undetermined, UnsupportedError
from symprob.backends.independence import StatedIndependences
from symprob.backends.interface import Backend
from symprob.backends.symbolic.assumptions import Assumptions
from symprob.backends.symbolic.model import Region, SymbolicModel
from symprob.core import terms
from symprob.core.diagnostics import Contradiction, InputError
from symprob.core.problems import Fact, Graph, Problem
from symprob.core.problems.distributions import DistributionTable, iter_range_conditions
from symprob.core.terms import Event, Independent, Parameter, Relation, Term, ValueOf
lazy from symprob.core.notation import render_text


def is_symbolic_term(term: Term) -> bool:
    return any(variable.is_symbolic for variable in terms.get_base_variables(term))


def assemble_model(
    problem: Problem, create_backend: Callable[[Problem], Backend]
) -> tuple[SymbolicModel, Assumptions]:
    """Return the model of `problem`, and what its statements imply about the parameters."""
    tables = {
        table.variable: table
        for table in problem.tables
        if isinstance(table, DistributionTable) and table.variable.is_symbolic
    }
    for prior in problem.priors:
        message = "a prior cannot be combined with a variable whose values are not listed"
        raise UnsupportedError(message, "Give the parameter a value.", prior.location)
    _check_arrows(problem, tables)
    variables = problem.variables.items()
    finite_variables = {n: v for n, v in variables if not is_symbolic_term(terms.VariableRef(v))}
    edges = problem.graph.parents.items() if problem.graph else ()
    finite_edges = {child: parents for child, parents in edges if child.name in finite_variables}
    finite_problem = replace(
        problem,
        variables=finite_variables,
        facts=tuple(fact for stated in problem.facts for fact in _iter_finite_facts(stated)),
        tables=tuple(table for table in problem.tables if table.heads[0] not in tables),
        graph=Graph(finite_edges) if any(finite_edges.values()) or edges else None,
    )
    model = SymbolicModel(
        tables,
        create_backend(finite_problem),
        problem.is_network,
        StatedIndependences(fact.claim for fact in problem.facts).is_independent,
        frozenset({*problem.variables, *(p.name for p in problem.parameters), *problem.constants}),
    )
    return model, _collect_assumptions(problem, model)


def _check_arrows(problem: Problem, tables: dict[terms.Variable, DistributionTable]) -> None:
    """Raise `InputError` unless the arrows at each symbolic variable are those of its table."""
    edges = problem.graph.parents if problem.graph else {}
    for child in {*edges, *tables} if edges else ():
        parents = set(edges.get(child, ()))
        if child in tables and parents != set(tables[child].parents):
            raise InputError(
                f"the arrows into {child.name} differ from the conditions of its distribution",
                "Draw an arrow from each variable that it depends on, and from no other.",
                tables[child].location,
            )
        if child not in tables and (sources := parents & tables.keys()):
            raise UnsupportedError(
                f"{child.name} has a table, so it cannot depend on {sources.pop().name}",
                f"Give it a named distribution, as in {child.name} | N ~ Bernoulli(1/N).",
            )


def _iter_finite_facts(fact: Fact) -> Iterator[Fact]:
    """Yield what `fact` says about the variables with listed states."""
    claim = fact.claim
    if not is_symbolic_term(claim):
        yield fact
    elif not isinstance(claim, Independent):
        raise UnsupportedError(
            "only independence can be stated about a variable whose values are not listed",
            "State the arguments of its distribution instead.",
            fact.location,
        )
    elif not is_symbolic_term(claim.given):
        members = tuple(member for member in claim.members if not is_symbolic_term(member))
        if len(members) > 1:
            yield replace(fact, claim=replace(claim, members=members))


def _collect_assumptions(problem: Problem, model: SymbolicModel) -> Assumptions:
    claims = (fact.claim for fact in problem.facts)
    conditions: list[Event] = [
        claim for claim in claims if isinstance(claim, Relation) and not terms.get_variables(claim)
    ]
    integers: set[terms.Expr] = set()
    for table in model.tables.values():
        _reject_solved_parameters(table, model.finite_backend)
        for argument_range in table.formulas.argument_ranges:
            if argument_range.is_integer:
                integers.update(terms.get_free_parameters(argument_range.argument))
            conditions += (
                c for c in iter_range_conditions(argument_range) if not terms.get_variables(c)
            )
    symbolic_conditions = filter(terms.get_free_parameters, conditions)
    assumptions = Assumptions(tuple(symbolic_conditions), frozenset(integers))
    if assumptions.conditions and assumptions.can_refute(terms.CERTAIN_EVENT):
        raise Contradiction(
            "no values of the parameters fit both the facts and the distributions",
            "Check the range of each argument.",
            next(iter(model.tables.values())).location,
        )
    for table in model.tables.values():
        _check_arguments(table, model, assumptions)
    return assumptions


def _reject_solved_parameters(table: DistributionTable, finite_backend: Backend) -> None:
    parameters = terms.get_free_parameters(terms.Add(table.distribution.arguments))
    for parameter in parameters if finite_backend.is_constrained else ():
        if not _is_free(parameter, finite_backend):
            raise UnsupportedError(
                f"the facts fix {parameter.name}, which this distribution uses",
                f"Write its value: let {parameter.name} = …",
                table.location,
            )


def _is_free(parameter: Parameter, backend: Backend) -> bool:
    try:
        return bool(backend.evaluate_term(parameter) == terms.create_symbol(parameter.name))
    except Undetermined:
        return False


def _check_arguments(
    table: DistributionTable, model: SymbolicModel, assumptions: Assumptions
) -> None:
    """Raise `InputError` unless the arguments are in range at every value of the ancestors."""
    variables, finite_variables = model.list_ancestors(*map(ValueOf, table.parents))
    for states in model.iter_states(finite_variables):
        general = Region(states, {variable: ValueOf(variable) for variable in variables})
        supports = (model.build_support(variable, general) for variable in variables)
        in_support = assumptions.add_conditions(*supports)
        distribution = table.distribution.fix_states(states)
        for argument_range in distribution.build_formulas().argument_ranges:
            argument = terms.expand_definitions(argument_range.argument)
            is_constant = terms.is_constant(argument)
            if (
                argument_range.is_integer
                and not is_constant
                and not assumptions.is_integer(argument)
            ):
                message = f"{argument_range.description} must be a whole number"
                raise InputError(message, f"Check {render_text(argument)}.", table.location)
            for condition in iter_range_conditions(argument_range):
                if not in_support.can_prove(terms.expand_definitions(condition)):
                    raise InputError(
                        f"{argument_range.description} may be out of range",
                        f"It needs {render_text(condition)} at every value. State it if it holds.",
                        table.location,
                    )
