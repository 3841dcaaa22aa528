"""Boolean algebra of events: restriction, case splitting, satisfiability and equivalence."""

from collections.abc import Iterator, Sequence

from symprob.core.terms import nodes
from symprob.core.terms.constructors import (
    create_conjunction,
    create_disjunction,
    create_equation,
    get_conjuncts,
    negate_event,
)
from symprob.core.terms.conversion import to_expr
from symprob.core.terms.evaluation import evaluate_event, evaluate_expr
from symprob.core.terms.traversal import (
    Assignment,
    find_subterms,
    get_free_variables,
    get_variables,
    parse_state_number,
    transform_term,
)

CONSTANT_EVENTS = (nodes.CERTAIN_EVENT, nodes.IMPOSSIBLE_EVENT)


def expand_definitions[T: nodes.Term](term: T) -> T:
    """Return `term` with `let` variables replaced by their definitions.

    With `let C = A ∪ B`: P(C) -> P(A ∪ B). A `VariableRef` is not expanded.
    """

    def replace_node(subterm: nodes.Term) -> nodes.Term | None:
        if (
            not isinstance(subterm, nodes.Is | nodes.IsIn | nodes.ValueOf)
            or subterm.variable.definition is None
        ):
            return None
        variable, definition = subterm.variable, expand_definitions(subterm.variable.definition)
        if isinstance(subterm, nodes.IsIn):
            return create_disjunction(
                *(expand_definitions(nodes.Is(variable, state)) for state in subterm.states)
            )
        if isinstance(subterm, nodes.ValueOf):
            if isinstance(definition, nodes.Event):
                return nodes.Indicator(definition)
            return definition
        if isinstance(definition, nodes.Event):
            return definition if subterm.state == nodes.TRUE else negate_event(definition)
        number = parse_state_number(variable, subterm.state)
        assert number is not None, f"state {subterm.state!r} of {variable.name} is not numeric"
        return create_equation(definition, nodes.Number(number))

    return transform_term(term, replace_node)


def get_base_variables(term: nodes.Term) -> tuple[nodes.Variable, ...]:
    """Return the variables that `term` depends on, resolving `let` definitions recursively."""
    base_variables = (
        base
        for variable in get_variables(term)
        for base in (
            (variable,) if variable.definition is None else get_base_variables(variable.definition)
        )
    )
    return tuple(dict.fromkeys(base_variables))


def to_assignment(event: nodes.Event) -> dict[nodes.Variable, str] | None:
    """Return `event` as an assignment: (A, X = a) -> {A: true, X: a}.

    Return None unless it is a consistent conjunction of `Is` nodes without `let` variables.
    """
    assignment: dict[nodes.Variable, str] = {}
    for conjunct in get_conjuncts(event):
        if not isinstance(conjunct, nodes.Is) or conjunct.variable.definition is not None:
            return None
        if assignment.setdefault(conjunct.variable, conjunct.state) != conjunct.state:
            return None
    return assignment


def get_literals_by_variable(
    event: nodes.Event,
) -> dict[nodes.Variable, nodes.Is | nodes.VariableRef] | None:
    """Return each variable's conjunct in `event`, or None as `to_assignment` does.

    Unlike `to_assignment`, accept a `VariableRef` as a conjunct.
    """
    literals: dict[nodes.Variable, nodes.Is | nodes.VariableRef] = {}
    for conjunct in get_conjuncts(event):
        if (
            not isinstance(conjunct, nodes.Is | nodes.VariableRef)
            or conjunct.variable.definition is not None
        ):
            return None
        if literals.setdefault(conjunct.variable, conjunct) != conjunct:
            return None
    return literals


def get_evidence_probability(condition: nodes.Event) -> nodes.Prob:
    """Return the probability that must be positive for `condition` to be defined.

    (B, do(A), Y) -> P(B | do(A)): interventions stay conditions, and free variables are dropped.
    """
    conjuncts = get_conjuncts(condition)
    interventions = [part for part in conjuncts if isinstance(part, nodes.Do)]
    evidence = (
        part
        for part in conjuncts
        if part not in interventions and not get_free_variables(part, is_random_context=True)
    )
    return nodes.Prob(create_conjunction(*evidence), create_conjunction(*interventions))


def to_event(assignment: Assignment) -> nodes.Event:
    return create_conjunction(
        *(nodes.Is(variable, state) for variable, state in assignment.items())
    )


def restrict_event(event: nodes.Event, assignment: Assignment) -> nodes.Event:
    """Return `event` simplified under the partial `assignment`: (A, B) with {A: true} -> B.

    `event` must have its definitions expanded. Once its truth value is determined, the result is
    `CERTAIN_EVENT` or `IMPOSSIBLE_EVENT`.
    """
    match event:
        case nodes.Is(variable, state):
            if variable not in assignment:
                return event
            return _to_constant_event(assignment[variable] == state)
        case nodes.IsIn(variable, states):
            if variable not in assignment:
                return event
            return _to_constant_event(assignment[variable] in states)
        case nodes.And(operands):
            restricted_operands = [restrict_event(operand, assignment) for operand in operands]
            if nodes.IMPOSSIBLE_EVENT in restricted_operands:
                return nodes.IMPOSSIBLE_EVENT
            return create_conjunction(*restricted_operands)
        case nodes.Or(operands):
            restricted_operands = [restrict_event(operand, assignment) for operand in operands]
            if nodes.CERTAIN_EVENT in restricted_operands:
                return nodes.CERTAIN_EVENT
            return create_disjunction(*restricted_operands)
        case nodes.Not(inner):
            restricted_inner = restrict_event(inner, assignment)
            if restricted_inner in CONSTANT_EVENTS:
                return _to_constant_event(restricted_inner == nodes.IMPOSSIBLE_EVENT)
            return negate_event(restricted_inner)
        case nodes.Difference(first, second):
            return restrict_event(nodes.And((first, nodes.Not(second))), assignment)
        case nodes.Relation() if all(variable in assignment for variable in get_variables(event)):
            return _to_constant_event(evaluate_event(event, assignment))
    assert not isinstance(event, nodes.VariableRef | nodes.Do), (
        f"event {event!r} is not instantiated"
    )
    return event


def fix_states[T: nodes.Term](term: T, assignment: Assignment) -> T:
    """Return `term` with each subterm that `assignment` determines replaced by its value."""

    def replace_node(subterm: nodes.Term) -> nodes.Term | None:
        if isinstance(subterm, nodes.If):
            condition = fix_states(subterm.condition, assignment)
            if condition in CONSTANT_EVENTS:
                is_true = condition == nodes.CERTAIN_EVENT
                return fix_states(subterm.then if is_true else subterm.otherwise, assignment)
        variables = get_base_variables(subterm)
        if not variables or not assignment.keys() >= set(variables):
            return None
        if isinstance(subterm, nodes.Expr):
            return to_expr(evaluate_expr(subterm, assignment=assignment), "decimal")
        if isinstance(subterm, nodes.Event) and not find_subterms(subterm, nodes.Parameter):
            return _to_constant_event(evaluate_event(subterm, assignment))
        return None

    return transform_term(term, replace_node) if assignment else term


def iter_cases(
    events: Sequence[nodes.Event], impossible: nodes.Event = nodes.IMPOSSIBLE_EVENT
) -> Iterator[tuple[Assignment, tuple[bool, ...]]]:
    """Yield disjoint partial assignments that decide `events`, each with their truth values.

    Outcomes in `impossible` are skipped. Splitting stops once every event is decided, so a long
    intersection or union yields one case per operand, not one per cell of the joint.
    """
    expanded = _abstract_comparisons(expand_definitions(nodes.And((impossible, *events))))
    stack: list[tuple[Assignment, list[nodes.Event]]] = [({}, list(expanded.operands))]
    while stack:
        assignment, residual_events = stack.pop()
        residual_events = [restrict_event(event, assignment) for event in residual_events]
        if residual_events[0] == nodes.CERTAIN_EVENT:
            continue
        undecided = next((event for event in residual_events if event not in CONSTANT_EVENTS), None)
        if undecided is None:
            yield assignment, tuple(event == nodes.CERTAIN_EVENT for event in residual_events[1:])
        else:
            pivot = next(
                variable for variable in get_variables(undecided) if variable not in assignment
            )
            stack += [
                ({**assignment, pivot: state}, residual_events) for state in reversed(pivot.states)
            ]


def _abstract_comparisons(conjunction: nodes.And) -> nodes.And:
    """Return `conjunction` with a new event for each comparison of values that cannot be listed."""
    events: dict[nodes.Term, nodes.Event] = {}

    def replace_comparison(term: nodes.Term) -> nodes.Term | None:
        if isinstance(term, nodes.Relation) and any(not v.states for v in get_variables(term)):
            return events.setdefault(term, nodes.Is(nodes.Variable(f'"{len(events)}"')))
        return None

    return transform_term(conjunction, replace_comparison)


def is_satisfiable(event: nodes.Event) -> bool:
    return to_assignment(event) is not None or any(is_true for _, (is_true,) in iter_cases([event]))


def is_implication_valid(premise: nodes.Event, conclusion: nodes.Event) -> bool:
    """Return whether `premise` logically entails `conclusion`."""
    return not is_satisfiable(nodes.And((premise, nodes.Not(conclusion))))


def is_equivalent(first: nodes.Event, second: nodes.Event) -> bool:
    return first == second or all(a == b for _, (a, b) in iter_cases([first, second]))


def _to_constant_event(value: bool) -> nodes.Event:
    return nodes.CERTAIN_EVENT if value else nodes.IMPOSSIBLE_EVENT
