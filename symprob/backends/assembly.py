"""Conversion of a problem to a Bayesian network, if it declares one or its facts imply one."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from symprob.backends import independence, table_entries
from symprob.backends.elimination import compute_probability
from symprob.backends.table_entries import StatedValue, TableBuilder
from symprob.core import limits, terms
from symprob.core.diagnostics import Diagnostic, InputError, SourceLocation
from symprob.core.problems import ExplicitTable, Fact, Graph, JointTable, Network, Problem, Table
from symprob.core.terms import Event, Independent, Is, Prob, Relation, Variable, VariableRef

type ParentMap = dict[Variable, tuple[Variable, ...]]


class Assembly(Struct, frozen=True):
    """A network and constraints. A feasible distribution of the network satisfies them all."""

    network: Network | None
    constraints: tuple[Fact, ...]


def assemble_problem(problem: Problem) -> Assembly:
    parents = _infer_parents(problem)
    graph = Graph(
        {
            child: _expand_defined_variables(child_parents)
            for child, child_parents in parents.items()
            if not child.definition
        }
    )
    cycle = graph.find_cycle()
    if problem.is_network:
        if cycle:
            raise _create_cycle_error(problem, cycle)
        return _fill_tables(problem, parents)
    if cycle or not parents or not _has_markov_property(problem, graph):
        return assemble_without_network(problem)
    assembly = _fill_tables(problem, parents)
    return _add_positivity_constraints(problem, assembly) or assemble_without_network(problem)


def assemble_without_network(problem: Problem) -> Assembly:
    """Return `problem` as constraints on an arbitrary joint distribution, with no network."""
    entry_facts = (
        fact for table in problem.tables for fact in table_entries.iter_table_facts(table)
    )
    return Assembly(None, (*problem.facts, *entry_facts))


def _expand_defined_variables(variables: tuple[Variable, ...]) -> tuple[Variable, ...]:
    if not any(variable.definition for variable in variables):
        return variables
    return terms.get_base_variables(terms.create_conjunction(*map(VariableRef, variables)))


def _iter_conditioning_variables(
    problem: Problem,
) -> Iterator[tuple[Variable, tuple[Variable, ...], SourceLocation | None]]:
    """Yield (variable, conditions, location) for each table and single-variable fact."""
    for table in problem.tables:
        yield from ((head, table.parents, table.location) for head in table.heads)
    for fact in problem.facts:
        stated_probs = [[stated.prob] for stated in table_entries.extract_stated_values(fact)]
        for probs in stated_probs or [terms.find_subterms(fact.claim, Prob)]:
            event_variables = {
                variable for prob in probs for variable in terms.get_variables(prob.event)
            }
            if len(event_variables) == 1 and (child := event_variables.pop()).definition is None:
                conditions = (
                    v for prob in probs for v in terms.get_variables(prob.given) if v != child
                )
                yield child, tuple(conditions), fact.location


def _infer_parents(problem: Problem) -> ParentMap:
    declared = list(problem.variables.values())
    if not problem.is_network:  # an unreferenced variable must not be treated as independent
        referenced = {v for fact in problem.facts for v in terms.get_base_variables(fact.claim)}
        referenced.update(
            v
            for table in problem.tables
            for v in _expand_defined_variables(table.parents) + table.heads
        )
        declared = [variable for variable in declared if variable in referenced]
    parents: ParentMap = {variable: () for variable in declared if variable.definition is None}
    arrows = problem.graph.parents if problem.graph and problem.is_network else {}
    parents |= {child: sources for child, sources in arrows.items() if child.definition is None}
    missing_arrows: dict[Variable, Diagnostic] = {}
    for child, conditions, location in _iter_conditioning_variables(problem):
        if not arrows:
            parents[child] = tuple(dict.fromkeys(parents.get(child, ()) + conditions))
        elif conditions and child not in arrows:
            arrow = f"{', '.join(v.name for v in dict.fromkeys(conditions))} -> {child.name}"
            message = f"this gives {child.name} a condition, but {child.name} is in no arrow"
            diagnostic = Diagnostic(message, f"Add the arrow: {arrow}", location)
            missing_arrows.setdefault(child, diagnostic)
    if missing_arrows:
        raise InputError.from_diagnostics(missing_arrows.values())
    return parents


def _create_cycle_error(problem: Problem, cycle: list[Variable]) -> InputError:
    locations = (
        location
        for child, conditions, location in _iter_conditioning_variables(problem)
        if child == cycle[1] and cycle[0] in conditions
    )
    return InputError(
        f"the conditions make a cycle: {' -> '.join(variable.name for variable in cycle)}",
        "Draw the arrows (A -> B); a fact that goes against them is then a constraint.",
        next(locations, None),
    )


def _fill_tables(problem: Problem, parents: ParentMap) -> Assembly:
    """Build the tables from the facts that are table entries. Other facts become constraints."""
    tables: dict[Variable, Table] = {}
    facts = list(problem.facts)
    for table in problem.tables:
        matches_graph = all(
            head not in tables and set(parents.get(head, ())) == set(table.parents)
            for head in table.heads
        )
        # Other facts may supply the rows that a stated table omits.
        is_extended = isinstance(table, ExplicitTable) and _has_additional_entries(problem, table)
        if (
            matches_graph
            and not is_extended
            and _expand_defined_variables(table.parents) == table.parents
        ):
            tables.update(dict.fromkeys(table.heads, table))
        else:
            facts += table_entries.iter_table_facts(table)
    builders = {
        v: TableBuilder(v, _expand_defined_variables(child_parents))
        for v, child_parents in parents.items()
        if v not in tables
    }
    constraints: list[Fact] = []
    for fact in facts:
        stated_values = table_entries.extract_stated_values(fact)
        constraints += [
            stated_value.to_fact()
            for stated_value in stated_values
            if not _add_entry(stated_value, builders, parents)
        ]
        constraints += [] if stated_values else [fact]
    tables.update({variable: builder.build_table() for variable, builder in builders.items()})
    network = Network({variable: tables[variable] for variable in parents})
    constraints = [
        f for f in constraints if not independence.is_implied_by_graph(network.graph, f.claim)
    ]
    for table in dict.fromkeys(tables.values()):
        constraints += table_entries.iter_normalization_constraints(table)
    return Assembly(network, tuple(constraints))


def _has_additional_entries(problem: Problem, table: ExplicitTable) -> bool:
    return not table_entries.is_complete(table) and any(
        stated_value.outcome and stated_value.outcome.variable == table.variable
        for fact in problem.facts
        for stated_value in table_entries.extract_stated_values(fact)
    )


def _add_entry(
    stated_value: StatedValue, builders: dict[Variable, TableBuilder], parents: ParentMap
) -> bool:
    outcome, parts = stated_value.outcome, terms.get_conjuncts(stated_value.prob.given)
    if outcome is None or outcome.variable not in builders:
        return False
    builder = builders[outcome.variable]
    states = {part.variable: part.state for part in parts if isinstance(part, Is)}
    if len(states) != len(parts) or states.keys() != set(parents[outcome.variable]):
        return False
    rows = [states]
    if builder.parents != parents[outcome.variable]:  # a `let` parent expands to many rows
        rows = [
            assignment
            for assignment in terms.iter_assignments(builder.parents)
            if terms.evaluate_event(stated_value.prob.given, assignment)
        ]
    accepted = [
        builder.add_entry(tuple(r[p] for p in builder.parents), outcome.state, stated_value)
        for r in rows
    ]
    return all(accepted)


def _has_markov_property(problem: Problem, graph: Graph) -> bool:
    """Return whether the stated independences imply that the joint factorises over `graph`."""
    independences = independence.StatedIndependences(fact.claim for fact in problem.facts)
    blocks = {v: t.heads for t in problem.tables if isinstance(t, JointTable) for v in t.heads}
    predecessors: dict[Variable, None] = {}

    def can_append(variable: Variable) -> bool:
        block, parents = blocks.get(variable, (variable,)), graph.parents[variable]
        non_parents = [v for v in predecessors if v not in parents]
        if any(parent not in predecessors for parent in parents):
            return False
        sides = (
            terms.create_conjunction(*map(VariableRef, side))
            for side in (block, non_parents, parents)
        )
        return not non_parents or independences.is_independent(*sides)

    while remaining := [variable for variable in graph.parents if variable not in predecessors]:
        next_variable = next(filter(can_append, remaining), None)
        if next_variable is None:
            return False
        predecessors.update(dict.fromkeys(blocks.get(next_variable, (next_variable,))))
    return True


def _add_positivity_constraints(problem: Problem, assembly: Assembly) -> Assembly | None:
    """Add P(B) > 0 for each stated P(A | B), as implied outside a declared network.

    Return None if `problem` must be solved without the network of `assembly`.
    """
    network = assembly.network
    assert network is not None
    has_independences = any(isinstance(fact.claim, Independent) for fact in problem.facts)
    exceeds_event_limit = has_independences and len(network.tables) > limits.NONLINEAR_EVENTS
    # The general solver gives tight bounds; a network with missing entries does not.
    tables = set(network.tables.values())
    if not exceeds_event_limit and not all(map(table_entries.is_complete, tables)):
        return None
    fact_counts = Counter(fact.location for fact in problem.facts)
    conditions: dict[Event, Fact] = {
        stated_value.prob.given: fact
        for fact in problem.facts
        for stated_value in table_entries.extract_stated_values(fact)
        # A statement that expands to several facts is a table. Its rows do not imply P(B) > 0.
        if stated_value.prob.given != terms.CERTAIN_EVENT and fact_counts[fact.location] == 1
    }
    if not network.is_positive and any(compute_probability(network, c) == 0 for c in conditions):
        return None
    if not assembly.constraints:
        return assembly
    positivity_facts = (
        Fact(Relation((Prob(condition), terms.ZERO), (">",)), fact.location, fact.text)
        for condition, fact in conditions.items()
    )
    return Assembly(network, (*assembly.constraints, *positivity_facts))
