"""Evaluation of every kind of query, without derivation steps."""

from collections.abc import Iterable

from symprob.backends import elimination
from symprob.backends.answer_types import Answer, Maximisers, Undetermined, ValueTable
from symprob.backends.claims import decide_claim
from symprob.backends.interface import Backend, find_inner_measures
from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Proposition, Query
lazy from symprob.backends import priors, structure

MAX_ARGMAX_CANDIDATES = 64  # assignments that `find_dominant_assignment` tests


def compute_answer(backend: Backend, query: Query) -> Answer:
    match query:
        case terms.Prob(terms.Is(), given) if {terms.Is}.issuperset(
            map(type, terms.get_conjuncts(given))
        ):
            return backend.evaluate_term(query)  # fast path: no free variables
        case DSeparation() | GraphQuery():
            return structure.answer_graph_query(backend.select_for(query), query)
        case Argmax(terms.Measure() as density):
            return priors.compute_mode(backend, density)
        case Argmax(terms.Prob() as prob):
            try:
                return find_maximisers(backend, prob)
            except Undetermined:
                if (dominant := find_dominant_assignment(backend, prob)) is None:
                    raise
                return Maximisers((dominant[0],))
        case terms.Parameter():
            return backend.solver.evaluate_constant(query)
        case terms.Expr():
            if terms.get_free_variables(query):
                return compute_table(backend, query)
            return backend.evaluate_term(query)
    assert not isinstance(query, Argmax | Proposition)
    return decide_claim(backend, query)


def list_defined_cells(query: terms.Expr, answer: Answer) -> list[terms.Expr]:
    """Return the cells of `query` that `answer` defines, or `query` if it is scalar."""
    if not isinstance(answer, ValueTable):
        return [query]
    cells = (assignment for assignment, value in answer.cells if value is not None)
    return [terms.instantiate_term(query, assignment) for assignment in cells]


def get_table_variables(term: terms.Expr) -> tuple[terms.Variable, ...]:
    """Return the free variables of `term`, with those in conditions first."""
    free_variables = terms.get_free_variables(term)
    conditions = [
        v
        for prob in terms.find_subterms(term, terms.Prob)
        for v in terms.get_free_variables(prob.given, is_random_context=True)
        if v in free_variables
    ]
    return tuple(dict.fromkeys((*conditions, *free_variables)))


def compute_table(backend: Backend, term: terms.Expr) -> ValueTable:
    """Evaluate `term` at every assignment of its free variables.

    An undefined cell is None. Raise `Undefined` if all cells are undefined.
    """
    find_inner_measures(term)  # rejects E[E[X | Y]], which is a scalar and not a table over Y
    range_variables = get_table_variables(term)
    if without_states := [variable for variable in range_variables if not variable.states]:
        name = without_states[0].name
        raise Undetermined(
            f"the states of {name} are not known", f"Declare: var {name} in {{a, b}}"
        )
    cells: list[tuple[terms.Assignment, terms.Value | None]] = []
    last_error = None
    for assignment in terms.iter_assignments(range_variables):
        try:
            cells.append(
                (assignment, backend.evaluate_term(terms.instantiate_term(term, assignment)))
            )
        except Undefined as error:
            cells.append((assignment, None))
            last_error = error
    if last_error and all(value is None for _, value in cells):
        raise last_error
    return ValueTable(range_variables, tuple(cells))


def find_dominant_assignment(
    backend: Backend, prob: terms.Prob
) -> tuple[terms.Assignment, list[terms.Relation]] | None:
    """Return an assignment that maximises `prob` in every feasible distribution, or None.

    The result includes the inequalities that prove it. The maximum itself may be undetermined.
    """
    if terms.get_free_variables(prob.given, is_random_context=True):
        return None
    solver = backend.select_for(prob).solver
    variables = terms.get_free_variables(prob.event, is_random_context=True)
    entries = [
        (candidate, terms.instantiate_term(prob, candidate))
        for candidate in terms.iter_assignments(variables)
    ]
    for assignment, entry in entries[:MAX_ARGMAX_CANDIDATES]:
        inequalities = [
            terms.Relation((entry, other), (">",)) for _, other in entries if other != entry
        ]
        if all(solver.get_verdict(relation) is True for relation in inequalities):
            return assignment, inequalities
    return None


def find_maximisers(backend: Backend, prob: terms.Prob) -> Maximisers:
    if free_conditions := terms.get_free_variables(prob.given, is_random_context=True):
        name = free_conditions[0].name
        raise InputError(
            f"argmax needs a state for {name}", f"Write {name} = ... in the condition."
        )
    selected = backend.select_for(prob)
    range_variables = terms.get_free_variables(prob.event, is_random_context=True)
    is_bare_query = all(
        isinstance(part, terms.VariableRef) for part in terms.get_conjuncts(prob.event)
    ) and not terms.find_subterms(prob, terms.Do)
    is_joint_query = is_bare_query and len(range_variables) > 1 and backend.problem.is_network
    if is_joint_query and isinstance(selected, TableBackend):
        return Maximisers(
            elimination.find_maximisers(selected.network, range_variables, prob.given)
        )
    return select_maximisers(compute_table(backend, prob).cells)


def select_maximisers(table: Iterable[tuple[terms.Assignment, terms.Value | None]]) -> Maximisers:
    """Return the assignments of the largest defined values in `table`."""
    cells = [(assignment, value) for assignment, value in table if value is not None]
    maximum = cells[0][1]
    for _, value in cells:
        maximum = value if terms.compare_values(value, ">", maximum) else maximum
    maximisers = (
        assignment for assignment, value in cells if terms.compare_values(value, "=", maximum)
    )
    return Maximisers(tuple(maximisers))
