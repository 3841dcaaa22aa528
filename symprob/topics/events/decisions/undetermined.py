"""Explanation of an undetermined query: its bounds, two examples and the facts that it needs."""

from msgspec.structs import replace

from symprob.backends.answer_types import Maximisers
from symprob.backends.answers import find_dominant_assignment, get_table_variables
from symprob.backends.facts import FactSolver
from symprob.backends.facts.value_range import compute_value_range
from symprob.core import terms
from symprob.core.diagnostics import LimitError, Undefined
from symprob.core.messages import DisplayTable, Message, MessageArgument, create_message
from symprob.core.problems import Argmax, Fact, Question
from symprob.core.terms import Claim, Expr, Measure, Parameter, Prob, VariableRef
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution, Step
from symprob.kernel.bounds import prove_verdict
from symprob.topics.events.decisions.atoms import derive_by_atoms
from symprob.topics.events.decisions.claims import decide_claim
from symprob.topics.events.decisions.counterexamples import tabulate_counterexamples
from symprob.topics.events.decisions.hints import collect_hints
from symprob.topics.events.decisions.inequalities import derive_bounds
from symprob.topics.events.decisions.subqueries import get_determined_value

MAX_ROWS = 64  # table entries for which bounds are computed


def explain_undetermined(context: DerivationContext, question: Question) -> Solution:
    query = question.query
    if isinstance(query, Claim):
        return decide_claim(context, question)
    if isinstance(query, Argmax):
        argmax_solution = _solve_by_dominance(context, question, query.objective)
        if argmax_solution:
            return argmax_solution
    term = query.objective if isinstance(query, Argmax) else query
    assert isinstance(term, Expr)
    if stateless_variables := [v for v in terms.get_base_variables(term) if not v.states]:
        remark = create_message("open.no_states", names=tuple(stateless_variables))
        return Solution(question, "undetermined", remarks=(remark,))
    if question.sources:
        return _explain_insufficient_sources(context, question, term)
    measures = (
        m for m in terms.find_subterms(term, Measure) if m.kind in ("entropy", "information")
    )
    if measure := next(measures, None):
        table = Prob(terms.create_conjunction(*map(VariableRef, terms.get_base_variables(measure))))
        solution = _explain_table(context, question, table)
        remark = create_message("open.needs_table", quantity=measure, table=table)
        return replace(solution, remarks=(remark, *solution.remarks))
    if terms.get_free_variables(term):
        return _explain_table(context, question, term)
    if not isinstance(term, Parameter) and get_determined_value(context, term) is not None:
        # `term` is determined although its subterms are not.
        return derive_by_atoms(context, question)
    return _explain_quantity(context, question, term)


def _explain_quantity(context: DerivationContext, question: Question, term: Expr) -> Solution:
    value_range = context.backend.solver.get_value_range(term)
    steps = []
    if value_range.bounds and not value_range.values:
        steps = derive_bounds(context, term, *value_range.bounds)
    steps.append(tabulate_counterexamples(context, value_range.examples, term))
    remarks = collect_hints(context, term)
    if value_range.values:
        values = tuple(map(context.format_value, value_range.values))
        remarks = [create_message("open.values", quantity=term, values=values)]
    return Solution(
        question,
        "undetermined",
        steps=tuple(steps),
        bounds=value_range.bounds,
        remarks=tuple(remarks),
        bounds_reached=value_range.is_attained,
    )


def _explain_table(context: DerivationContext, question: Question, term: Expr) -> Solution:
    """Return a table of the values or bounds of the entries of `term`, possibly truncated.

    The table stops early once it has an undetermined entry and at least `MAX_ROWS` rows. Two
    example distributions are included for the first undetermined entry.
    """
    rows: list[tuple[MessageArgument, ...]] = []
    undetermined_entries = []
    for assignment in terms.iter_assignments(get_table_variables(term)):
        entry = terms.instantiate_term(term, assignment)
        try:
            value = get_determined_value(context, entry)
        except Undefined:
            rows.append((entry, create_message("open.no_value")))
            continue
        if value is None:
            undetermined_entries.append(entry)
            rows.append((entry, _describe_range(context, entry)))
        else:
            rows.append((entry, context.format_value(value)))
        if undetermined_entries and len(rows) >= MAX_ROWS:
            break
    first_entry = undetermined_entries[0]
    examples = context.backend.solver.get_value_range(first_entry).examples
    step = tabulate_counterexamples(context, examples, first_entry)
    grid = DisplayTable(("", create_message("open.value")), tuple(rows))
    remarks: tuple[Message | DisplayTable, ...] = (grid, *collect_hints(context, first_entry))
    return Solution(question, "undetermined", steps=(step,), remarks=remarks)


def _describe_range(context: DerivationContext, term: Expr) -> Message:
    value_range = context.backend.solver.get_value_range(term)
    if value_range.values:
        return create_message(
            "open.among", values=tuple(map(context.format_value, value_range.values))
        )
    if value_range.bounds is None:
        return create_message("open.unknown")
    low, high = map(context.format_value, value_range.bounds)
    return create_message("open.between", low=low, high=high)


def _solve_by_dominance(
    context: DerivationContext, question: Question, objective: Prob | Measure
) -> Solution | None:
    """Return the assignment that maximises `objective` in every distribution, if one exists."""
    if not isinstance(objective, Prob):
        return None
    if (dominance := find_dominant_assignment(context.backend, objective)) is None:
        return None
    assignment, claims = dominance
    steps = tuple(Step(prove_verdict(context.backend, claim, True), "verdict") for claim in claims)
    return Solution(question, "solved", Maximisers((assignment,)), steps)


def _explain_insufficient_sources(
    context: DerivationContext, question: Question, term: Expr
) -> Solution:
    """Return two distributions that agree on `question.sources` and differ on `term`.

    Each source is constrained to equal a new parameter. Raise `LimitError` if the sources
    determine `term`.
    """
    backend, sources = context.backend, question.sources
    entries = [
        terms.instantiate_term(source, assignment)
        for source in sources
        for assignment in terms.iter_assignments(terms.get_free_variables(source))
    ]
    source_facts = [
        Fact(terms.create_equation(entry, Parameter(f'"source {i}"')))
        for i, entry in enumerate(entries)
    ]
    solver = FactSolver(context.problem, backend.network, [*backend.constraints, *source_facts])
    for assignment in terms.iter_assignments(terms.get_free_variables(term)):
        entry = terms.instantiate_term(term, assignment)
        feasible_set = solver.get_feasible_set(entry, *entries)
        if feasible_set.find_unique_value(entry) is None:
            example_pair = compute_value_range(feasible_set, entry).examples
            step = tabulate_counterexamples(context, example_pair, entry, entries)
            return Solution(question, "undetermined", steps=(step,))
    raise LimitError(
        "the facts and these quantities determine this, but no formula in them was found",
        "Ask for its value, without `from`.",
    )
