"""Hints about facts that an undetermined problem may have omitted or misspelt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import combinations, permutations

from msgspec.structs import replace

from symprob.backends.assembly import assemble_problem
from symprob.backends.facts.cells import SampleSpace
from symprob.backends.facts.sufficient_facts import find_sufficient_probabilities
from symprob.backends.selection import create_backend
from symprob.core import terms
from symprob.core.diagnostics import Error, LimitError
from symprob.core.messages import Message, create_message
from symprob.core.problems import Fact, Problem
from symprob.core.terms import Event, Exclusive, Expr, Independent, Is, Prob, Value, VariableRef
from symprob.derivation.context import DerivationContext

MAX_CELLS = 64  # with more cells, the search for an additional fact is slow and rarely useful
MAX_CANDIDATES = 40


def collect_hints(context: DerivationContext, term: Expr) -> list[Message]:
    hints = [*iter_misspelling_hints(context.problem), *_iter_concatenation_hints(context.problem)]
    for suggest_hint in (_suggest_assumption, _suggest_additional_facts):
        with suppress(LimitError):
            if hint := suggest_hint(context, term):
                hints.append(hint)
    return hints


def iter_misspelling_hints(problem: Problem) -> Iterator[Message]:
    """Yield a hint for each name used once in `problem` that resembles another name or a state."""
    usage_counts = Counter(
        variable.name for fact in problem.facts for variable in terms.get_variables(fact.claim)
    )
    categorical_variables = (v for v in problem.variables.values() if not v.is_event)
    states = {state.casefold(): Is(v, state) for v in categorical_variables for state in v.states}
    reported_names = set()
    for name in reversed(usage_counts):
        stem = name.rstrip("0123456789")
        other_names = [
            other
            for other in problem.variables
            # Numbered names, and names such as Ill and NotIll, differ on purpose.
            if other.rstrip("0123456789") != stem and abs(len(other) - len(name)) <= 2
        ]
        closest_name = next(iter(get_close_matches(name, other_names, 1, cutoff=0.75)), None)
        if usage_counts[name] != 1:
            continue
        variable = problem.variables[name]
        if len(stem) > 2 and closest_name and closest_name not in reported_names:
            reported_names.add(name)
            closest_variable = problem.variables[closest_name]
            yield create_message("open.misspelt", name=variable, close=closest_variable)
        elif variable.is_event and len(name) > 2:
            for state in get_close_matches(name.casefold(), states, 1, cutoff=0.75):
                yield create_message("open.misspelt", name=variable, close=states[state])


def _iter_concatenation_hints(problem: Problem) -> Iterator[Message]:
    """Yield a hint for each name such as AB that is one event because `problem` has no B."""
    for name, variable in problem.variables.items():
        undefined_names = [letter for letter in name if letter not in problem.variables]
        if name.isupper() and name.isalpha() and len(undefined_names) == 1 < len(name) <= 3:
            yield create_message("open.unsplit", name=variable, absent=undefined_names[0])


def _suggest_assumption(context: DerivationContext, term: Expr) -> Message | None:
    """Return a hint if assuming a partition, a network or independence would determine `term`."""
    problem, feasible_set = context.problem, context.backend.solver.get_feasible_set(term)
    if (
        problem.is_network
        or feasible_set.sample_space is None
        or len(feasible_set.sample_space.variables) < 2
    ):
        return None
    conditional_probs = [
        prob
        for fact in feasible_set.facts
        for prob in terms.find_subterms(fact.claim, Prob)
        if prob.given != terms.CERTAIN_EVENT
    ]
    causes = tuple(dict.fromkeys(prob.given for prob in conditional_probs))
    if len(causes) > 1 and all(isinstance(c, Is) and c == Is(c.variable) for c in causes):
        facts = (*problem.facts, Fact(Exclusive(causes, partition=True)))
        value = _try_evaluate(replace(problem, facts=facts), term, tables_only=False)
        if value is not None:
            equation = terms.create_equation(term, context.format_value(value))
            return create_message("open.partition", names=causes, result=equation)
    if conditional_probs:
        value = _try_evaluate(replace(problem, is_network=True), term, tables_only=True)
        if value is not None:
            equation = terms.create_equation(term, context.format_value(value))
            return create_message("open.network", result=equation)
    term_variables = terms.get_base_variables(term)
    variables = term_variables if len(term_variables) > 1 else feasible_set.sample_space.variables
    # A stated P(T | D) indicates that T and D are not intended to be independent.
    if any(len({*terms.get_base_variables(p)} & {*variables}) > 1 for p in conditional_probs):
        return None
    assumption = Independent(tuple(Is(v) if v.is_event else VariableRef(v) for v in variables))
    if len(variables) <= 3 and context.backend.solver.get_verdict(assumption) is not None:
        return None
    facts = (*problem.facts, Fact(assumption))
    value = _try_evaluate(replace(problem, facts=facts), term, tables_only=len(variables) > 3)
    if value is None:
        return None
    equation = terms.create_equation(term, context.format_value(value))
    return create_message("open.independent", names=variables, result=equation)


def _try_evaluate(problem: Problem, term: Expr, *, tables_only: bool) -> Value | None:
    with suppress(Error):
        assembly = assemble_problem(problem)
        if not (tables_only and assembly.constraints):
            return create_backend(problem, assembly).evaluate_term(term)
    return None


def _suggest_additional_facts(context: DerivationContext, term: Expr) -> Message | None:
    feasible_set = context.backend.solver.get_feasible_set(term)
    if feasible_set.sample_space is None:
        entries = (
            feasible_set.algebra.unknowns[unknown].term
            for unknown in feasible_set.encode_expression(term)[1].unknowns
        )
        candidates = [entry for entry in entries if isinstance(entry, Prob)]
    elif len(feasible_set.sample_space.assignments) <= MAX_CELLS:
        candidate_probs = _iter_candidate_probs(feasible_set.sample_space, feasible_set.facts)
        candidates = list(dict.fromkeys(candidate_probs))
    else:
        return None
    equivalent_keys = {terms.get_canonical_key(term)}
    if isinstance(term, Prob):
        complement = Prob(terms.negate_event(term.event), term.given)
        equivalent_keys.add(terms.get_canonical_key(complement))
    candidates = [p for p in candidates if terms.get_canonical_key(p) not in equivalent_keys]
    match find_sufficient_probabilities(feasible_set, term, candidates[:MAX_CANDIDATES]):
        case []:
            return None
        case [probs]:
            return create_message("open.all_of", probs=tuple(probs))
        case alternatives:
            return create_message("open.one_of", probs=tuple(prob for (prob,) in alternatives))


def _iter_candidate_probs(cells: SampleSpace, facts: Sequence[Fact]) -> Iterator[Prob]:
    """Yield probabilities that could be added to `facts`, the most commonly stated first."""
    for stated_prob in (prob for fact in facts for prob in terms.find_subterms(fact.claim, Prob)):
        if isinstance(stated_prob.event, Is) and stated_prob.given != terms.CERTAIN_EVENT:
            # Yield the rows of the table that `stated_prob` belongs to.
            for assignment in terms.iter_assignments(terms.get_base_variables(stated_prob.given)):
                if cells.get_cell_indices(row := terms.to_event(assignment)):
                    yield Prob(stated_prob.event, row)
    atomic_events: list[Event] = [
        event for v in cells.variables for event in terms.get_outcomes(v)[:-1]
    ]
    yield from map(Prob, atomic_events)
    pairs = [
        (a, b)
        for a, b in combinations(atomic_events, 2)
        if terms.get_base_variables(a) != terms.get_base_variables(b)
    ]
    yield from (Prob(terms.create_conjunction(*pair)) for pair in pairs)
    yield from (Prob(terms.create_disjunction(*pair)) for pair in pairs)
    yield from (Prob(a, b) for pair in pairs for a, b in permutations(pair))
    triples = combinations(atomic_events, 3)
    yield from (Prob(terms.create_conjunction(*triple)) for triple in triples)
