"""Derivation of a formula in only the quantities that a question lists after `from`."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from msgspec.structs import replace

from symprob.backends.answer_types import MissingEntryError
from symprob.backends.interface import Backend
from symprob.backends.selection import create_backend
from symprob.backends.table_entries import extract_stated_values
from symprob.core import terms
from symprob.core.diagnostics import Error, InputError, LimitError
from symprob.core.messages import create_message
from symprob.core.notation import render_text
from symprob.core.problems import Fact, Problem, Question
from symprob.core.terms import ONE, ZERO, Add, Div, Expr, Parameter, Prob
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution, Step
from symprob.topics.events.facts.equation_graph import EquationGraph
from symprob.topics.events.facts.proofs import Prover, apply_steps
from symprob.topics.events.facts.scope import QueryScope
from symprob.topics.events.facts.search import (
    SEARCH_ROUNDS,
    generate_unused_symbols,
    get_sample_value,
)
from symprob.topics.events.facts.shortest_paths import (
    PathsByQuantity,
    create_source_path,
    find_shortest_paths,
)
lazy from symprob.topics.events import decisions


def derive_from_sources(context: DerivationContext, question: Question) -> Solution:
    """Derive a formula for the query of `question` in terms of `question.sources`.

    The formula holds for any values of the sources; the problem's values are substituted last.
    """
    query, sources = question.query, question.sources
    assert isinstance(query, Expr)
    all_terms = Add((query, *sources))
    original_backend = context.backend.select_for(all_terms)
    # What follows from fewer facts holds in the original context too.
    weaker_problem = _strip_given_values(original_backend)
    symbolic_backend = create_backend(weaker_problem, context=original_backend.context).select_for(
        all_terms
    )
    context = context.copy_for(symbolic_backend)
    original_context = context.copy_for(original_backend)
    if not terms.get_free_variables(query) and all(
        variable.states for source in sources for variable in terms.get_free_variables(source)
    ):
        sources = tuple(
            terms.instantiate_term(source, assignment)
            for source in sources
            for assignment in terms.iter_assignments(terms.get_free_variables(source))
        )
    for prob in terms.find_subterms(Add(sources), Prob):
        if not terms.get_free_variables(prob) and not context.backend.is_possible(prob.given):
            message = f"{render_text(prob)} has no value, as its condition cannot happen"
            raise InputError(message, "Leave it out of the list after from.")
    steps = _derive_by_laws(context, query, sources)
    steps = steps or _derive_by_equations(context, query, sources)
    value = _try_evaluate(original_context, query)
    if not steps and value is None:
        steps = _derive_with_given_values(context, original_context, query, sources)
        with suppress(LimitError):
            if not steps:
                return decisions.explain_undetermined(original_context, question)
    remarks = []
    if not steps:
        if original_backend.problem.has_numbers:
            remarks.append(create_message("facts.values_aside"))
        return replace(decisions.explain_undetermined(context, question), remarks=tuple(remarks))
    if value is not None:
        remarks.append(create_message("facts.value", result=terms.create_equation(query, value)))
    formula = steps[-1].theorem.right
    return Solution(question, "formula", formula, tuple(steps), remarks=tuple(remarks))


def _try_evaluate(context: DerivationContext, query: Expr) -> Expr | None:
    with suppress(Error):
        if context.problem.has_numbers and not terms.get_free_variables(query):
            return context.format_value(context.backend.evaluate_term(query))
    return None


def _derive_with_given_values(
    context: DerivationContext,
    original_context: DerivationContext,
    query: Expr,
    sources: Sequence[Expr],
) -> list[Step]:
    """Derive `query` from `sources` and the problem's other givens, which appear as numbers."""
    source_keys = set(map(terms.get_canonical_key, sources))
    extra_sources = [
        entry.prob
        for fact in original_context.problem.facts
        for entry in extract_stated_values(fact)
        if terms.get_canonical_key(entry.prob) not in source_keys
    ]
    steps = _derive_by_laws(context, query, [*sources, *extra_sources]) if extra_sources else []
    if not steps:
        return []
    chain = Chain.from_steps(original_context, steps)
    used_keys = set(map(terms.get_canonical_key, terms.find_subterms(chain.right, Prob)))
    premises = [
        original_context.kernel.prove_given(prob)
        for prob in extra_sources
        if terms.get_canonical_key(prob) in used_keys
    ]
    return chain.apply_equations(premises, "given", create_message("reason.given")).steps


def _strip_given_values(backend: Backend) -> Problem:
    problem = backend.problem
    if problem.is_network and backend.network:
        facts = tuple(fact for fact in backend.constraints if not extract_stated_values(fact))
        return replace(problem, facts=facts, tables=(), graph=backend.network.graph, priors=())
    facts = tuple(
        fact
        for fact in problem.facts
        if all(entry.value in (ZERO, ONE) for entry in extract_stated_values(fact))
    )
    return replace(problem, facts=facts, tables=(), priors=())


def _derive_by_laws(context: DerivationContext, query: Expr, sources: Sequence[Expr]) -> list[Step]:
    scope = QueryScope(context.backend, [query], sources)
    graph, prover = EquationGraph(scope), Prover(context, scope)
    source_quantities = [
        graph.intern_quantity(source) for source in sources if isinstance(source, Prob)
    ]
    seeds = {
        quantity: create_source_path(quantity, get_sample_value(i), is_unknown=False)
        for i, quantity in enumerate(source_quantities)
    }
    for depth in dict.fromkeys(search_round.depth for search_round in SEARCH_ROUNDS):
        graph.expand_to_depth(depth)
        paths = find_shortest_paths(graph, {}, seeds)
        has_paths = all(graph.intern_quantity(p) in paths for p in terms.find_subterms(query, Prob))
        if has_paths and (
            steps := try_derivation(context, _follow_paths, prover, graph, paths, query)
        ):
            return steps
    return []


def _follow_paths(
    prover: Prover, graph: EquationGraph, paths: PathsByQuantity, query: Expr
) -> list[Step] | None:
    """Rewrite `query` along `paths` until only their sources remain, if each link is a law."""
    chain = Chain.from_term(prover.context, query)
    while pending_quantities := [
        quantity
        for prob in terms.find_subterms(chain.right, Prob)
        if paths[quantity := graph.intern_quantity(prob)].link
    ]:
        if any(link.zero_quantity for q in pending_quantities if (link := paths[q].link)):
            return None  # monotonicity needs the value of another quantity
        apply_steps(chain, [prover.prove_first_step(q, paths[q]) for q in pending_quantities])
    return _cancel_common_terms(chain).steps


def _cancel_common_terms(chain: Chain) -> Chain:
    """Append a cancellation step to `chain` if it reduces the number of probabilities."""
    probs = terms.find_subterms(chain.right, Prob)
    if not chain.steps:
        return chain.append_step(chain.right, "given", create_message("reason.given"))
    if terms.find_state_binders(chain.right) or _count_probs(chain.right) == len(probs):
        return chain
    symbols = {prob: Parameter(f"p{i:03}") for i, prob in enumerate(probs)}
    formula = terms.to_sympy(terms.evaluate_expr(terms.substitute_terms(chain.right, symbols)))
    numerator, denominator = formula.cancel().as_numer_denom()
    sample_point = dict.fromkeys(denominator.free_symbols, terms.to_sympy(Fraction(1, 3)))
    if denominator.subs(sample_point) < 0:
        numerator, denominator = -numerator, -denominator
    cancelled_form = terms.to_expr(numerator)
    if denominator != 1:
        cancelled_form = Div(cancelled_form, terms.to_expr(denominator))
    probs_by_symbol = {symbol: prob for prob, symbol in symbols.items()}
    simplified_right = terms.substitute_terms(cancelled_form, probs_by_symbol)
    if _count_probs(simplified_right) < _count_probs(chain.right):
        return chain.append_step(simplified_right, "arithmetic")
    return chain


def _count_probs(term: Expr) -> int:
    return sum(isinstance(part, Prob) for part in terms.iter_subterms(term))


def _derive_by_equations(
    context: DerivationContext, query: Expr, sources: Sequence[Expr]
) -> list[Step]:
    """Replace each of `sources` with a symbol, solve for `query`, and substitute back."""
    if any(map(terms.get_free_variables, (query, *sources))):
        return []
    problem = context.problem
    symbols = generate_unused_symbols(problem, "abcdefgh")
    sources_by_symbol = dict(zip(symbols, sources, strict=False))
    claims = [terms.create_equation(source, symbol) for symbol, source in sources_by_symbol.items()]
    facts = (*problem.facts, *map(Fact, claims))
    parameters = (*problem.parameters, *sources_by_symbol)
    # The new facts only define the new symbols, so the context is the same.
    extended_problem = replace(problem, facts=facts, parameters=parameters)
    symbolic_context = context.copy_for(
        create_backend(extended_problem, context=context.backend.context)
    )
    try:
        solution = symbolic_context.solve_question(Question(query))
    except MissingEntryError:
        return []
    if solution.status != "solved":
        return []
    definitions = [symbolic_context.kernel.prove_fact(claim) for claim in claims]
    last_theorem = solution.steps[-1].theorem
    right = terms.substitute_terms(last_theorem.right, sources_by_symbol)
    formula = symbolic_context.kernel.extend_equation(last_theorem, right, definitions)
    reason = create_message("facts.letter")
    definition_steps = [Step(definition, "unknown", reason) for definition in definitions]
    return [*definition_steps, *solution.steps, Step(formula, "substitution")]
