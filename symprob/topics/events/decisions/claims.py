"""Decision of a claim, from the values of its sides or by a proof for every distribution."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.backends.claims import find_open_instance
from symprob.backends.facts.cells import SampleSpace, to_exclusion
from symprob.backends.facts.expansion import Comparison, expand_claim, is_quantified
from symprob.backends.facts.symbolic_algebra import HomogeneousCellAlgebra
from symprob.backends.independence import is_implied_by_graph
from symprob.backends.undeclared_states import list_variables_without_states
from symprob.core import terms
from symprob.core.diagnostics import InputError, LimitError
from symprob.core.messages import Message, create_message
from symprob.core.problems import Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.laws import describe_independence
from symprob.derivation.steps import Solution, Step
from symprob.kernel import Theorem
from symprob.kernel.bounds import prove_nonnegative, prove_verdict, tabulate_claim
from symprob.topics.events import facts
from symprob.topics.events.decisions.atoms import EquationSystem
from symprob.topics.events.decisions.counterexamples import tabulate_counterexamples
from symprob.topics.events.decisions.hints import iter_misspelling_hints
from symprob.topics.events.decisions.inequalities import derive_bounds
from symprob.topics.events.decisions.subqueries import derive_subquery, get_determined_value
from symprob.topics.events.facts.independence import MAX_DERIVED_PRODUCT_RULES

MAX_COMPARISONS = 12  # comparisons that are proved individually
MAX_CELLS = 16  # per proof by cell expansion
ORDER_OPERATORS: tuple[terms.Operator, ...] = ("=", "<", ">")

type Proof = tuple[list[Step], Message | None]
"""Steps, and a message that explains why they decide a comparison."""


def decide_claim(context: DerivationContext, question: Question) -> Solution:
    query, backend = question.query, context.backend
    assert isinstance(query, terms.Claim)
    if isinstance(query, terms.Independent):
        with suppress(Undetermined, MissingEntryError):
            if solution := facts.decide_independence(context.copy_empty(), question):
                return solution
    try:
        verdict = backend.solver.get_verdict(query)
    except InputError:
        if solution := _decide_without_states(context, question, query):
            return solution
        raise
    if verdict is None:
        step = tabulate_counterexamples(context, backend.solver.find_examples(query), query)
        hints = tuple(iter_misspelling_hints(context.problem))
        return Solution(question, "undetermined", steps=(step,), remarks=hints)
    reason = _find_direct_reason(context, query)
    steps, remark = ([], None) if reason else _build_proof(context, query, verdict)
    steps = steps or [Step(prove_verdict(backend, query, verdict), "verdict", reason)]
    return Solution(question, "solved", verdict, tuple(steps), remarks=(remark,) if remark else ())


def _decide_without_states(
    context: DerivationContext, question: Question, query: terms.Claim
) -> Solution | None:
    """Prove `query` for any number of states, or show that it is undetermined with two."""
    if not (stateless_variables := list_variables_without_states(context.problem)):
        return None
    if step := _prove_by_law(context, query):
        return Solution(question, "solved", True, (step,))
    if (counterexample := find_open_instance(context.backend, query)) is None:
        return None
    backend, instance = counterexample
    examples = backend.solver.find_examples(instance)
    step = tabulate_counterexamples(context.copy_for(backend), examples, instance)
    remark = create_message("claim.two_states", names=stateless_variables)
    return Solution(question, "undetermined", steps=(step,), remarks=(remark,))


def _prove_by_law(context: DerivationContext, query: terms.Claim) -> Step | None:
    """Prove the equation `query` for all states, as an identity or by dropping conditions."""
    if not isinstance(query, terms.Relation) or query.operators != ("=",):
        return None
    first, second = query.terms
    with suppress(InputError, LimitError):  # a side may have no value without states
        if theorem := try_derivation(context, context.kernel.decide_law, first, second):
            return Step(theorem, "identity", create_message("claim.identity"))
    for left, right in ((first, second), (second, first)):
        with suppress(InputError):
            if isinstance(left, terms.Prob) and (
                theorem := try_derivation(context, context.kernel.decide_independence, left, right)
            ):
                return Step(theorem, *describe_independence(context, [theorem]))
    return None


def _find_direct_reason(context: DerivationContext, query: terms.Claim) -> Message | None:
    network = context.backend.network
    if any(fact.claim == query for fact in context.problem.facts):
        return create_message("reason.given")
    if network and is_implied_by_graph(network.graph, query):
        return create_message("claim.graph" if context.problem.is_network else "rule.independence")
    return None


def _build_proof(context: DerivationContext, query: terms.Claim, verdict: bool) -> Proof:
    backend = context.backend
    is_general = is_quantified(query) or bool(terms.find_state_binders(query))
    if verdict and is_general and (step := _prove_by_law(context, query)):
        return [step], None
    if (
        verdict
        and is_quantified(query)
        and terms.count_assignments(terms.get_free_variables(query)) > MAX_DERIVED_PRODUCT_RULES
    ):
        with suppress(Undetermined, MissingEntryError):
            return [Step(tabulate_claim(backend, query), "verdict")], None
    comparisons = [
        (terms.expand_sums(left), operator, terms.expand_sums(right))
        for left, operator, right in backend.solver.list_comparisons(query)
    ]
    if not verdict:  # one comparison that is always false refutes the claim
        false_comparisons = (
            c for c in comparisons if backend.solver.get_verdict(_to_relation(c)) is False
        )
        comparisons = list(islice(false_comparisons, 1))
    if 0 < len(comparisons) <= MAX_COMPARISONS:
        proofs = [_prove_comparison(context, comparison) for comparison in comparisons]
        if all(proofs):
            proof_steps = dict.fromkeys(step for proof in proofs if proof for step in proof[0])
            if verdict and is_quantified(query):
                remark = create_message("claim.every_state", names=terms.get_free_variables(query))
                return list(proof_steps), remark
            return list(proof_steps), proofs[0][1] if len(proofs) == 1 and proofs[0] else None
    with suppress(LimitError):
        if not is_general and (
            steps := try_derivation(context, _express_in_unknowns, context, query, comparisons)
        ):
            return steps, create_message("claim.every_solution" if verdict else "claim.no_solution")
    return [], None


def _express_in_unknowns(
    context: DerivationContext, query: terms.Claim, comparisons: Sequence[Comparison]
) -> list[Step]:
    """Return the facts as equations, and the sides of `comparisons` in the same unknowns."""
    equations = EquationSystem(context, [query])
    sides = [
        side
        for left, _, right in comparisons[:MAX_COMPARISONS]
        for side in (left, right)
        if terms.find_subterms(side, terms.Prob)
    ]
    expansions = map(equations.unknowns.prove_expansion, dict.fromkeys(sides))
    reason = create_message("atoms.in_unknowns")
    return [*equations.steps, *(Step(theorem, "atoms", reason) for theorem in expansions)]


def _prove_comparison(context: DerivationContext, comparison: Comparison) -> Proof | None:
    for strategy in (
        _prove_by_values,
        _prove_by_cells,
        _prove_by_fact,
        _prove_by_zero_side,
        _prove_by_difference,
        _prove_by_bounds,
    ):
        with suppress(LimitError):
            if proof := try_derivation(context, strategy, context, comparison):
                return proof
    return None


def _prove_by_values(context: DerivationContext, comparison: Comparison) -> Proof | None:
    left, _, right = comparison
    first, second = get_determined_value(context, left), get_determined_value(context, right)
    if first is None or second is None:
        return None
    try:
        operator = next(op for op in ORDER_OPERATORS if terms.compare_values(first, op, second))
    except InputError:  # symbolic values cannot be ordered by direct comparison
        return None
    steps = [
        step
        for side in (left, right)
        if _is_quantity(side)
        for step in derive_subquery(context, side)
    ]
    value_relation = terms.Relation(
        (context.format_value(first), context.format_value(second)), (operator,)
    )
    if operator == "=":
        return steps, create_message("claim.equal")
    return steps, create_message("claim.ordered", found=value_relation)


def _prove_by_cells(context: DerivationContext, comparison: Comparison) -> Proof | None:
    """Prove `comparison` by expanding both sides into cells of the joint distribution.

    The expansions must be equal, or differ by a sum of cells or of products of cells.
    """
    left, operator, right = comparison
    larger, smaller = (left, right) if operator in "≥<" else (right, left)
    difference = _subtract_terms(larger, smaller)
    feasible_set = context.backend.solver.get_feasible_set(difference)
    stated_claims = (fact.claim for fact in feasible_set.facts)
    for exclusions in ([], [*filter(to_exclusion, stated_claims)]):
        algebra = _build_cell_algebra(context, _to_relation(comparison), *exclusions)
        prove_law = partial(
            context.kernel.prove_law, premises=[*map(context.kernel.prove_fact, exclusions)]
        )
        reason = create_message("claim.cases_left" if exclusions else "claim.cases")
        cells = algebra.express_in_cells(difference)
        if cells == terms.ZERO:
            laws = [
                prove_law(side, cell_form)
                for side in (left, right)
                if (cell_form := algebra.express_in_cells(side) or side) != side
            ]
            steps = [_create_cell_step(law, reason) for law in laws or [prove_law(left, right)]]
            return steps, create_message("claim.equal")
        if cells is not None and operator not in "=≠":
            theorem = prove_nonnegative(prove_law(difference, cells))
            reason = create_message("claim.nonnegative", reason=reason)
            return [_create_cell_step(theorem, reason)], None
    return None


def _create_cell_step(theorem: Theorem, reason: Message) -> Step:
    """Return the step of an expansion into cells, which is an addition if there are several."""
    return Step(theorem, "addition" if theorem.uses_rule("addition") else "identity", reason)


def _prove_by_zero_side(context: DerivationContext, comparison: Comparison) -> Proof | None:
    """Decide `comparison` if its left side is 0 and its right is a product of positive factors."""
    left, _, right = comparison
    if not isinstance(right, terms.Mul) or get_determined_value(context, left) != 0:
        return None
    positivity_claims = tuple(
        terms.Relation((factor, terms.ZERO), (">",)) for factor in right.factors
    )
    if not all(map(context.backend.solver.get_verdict, positivity_claims)):
        return None
    product = terms.Relation((right, terms.ZERO), (">",))
    remark = create_message("claim.positive", facts=positivity_claims, product=product)
    return derive_subquery(context, left), remark


def _prove_by_difference(context: DerivationContext, comparison: Comparison) -> Proof | None:
    left, operator, right = comparison
    return _prove_by_values(context, (_subtract_terms(left, right), operator, terms.ZERO))


def _prove_by_fact(context: DerivationContext, comparison: Comparison) -> Proof | None:
    """Decide `comparison` if the difference of its sides is a multiple of that of a stated fact."""
    difference = _subtract_terms(comparison[0], comparison[2])
    for fact in context.backend.solver.get_feasible_set(_to_relation(comparison)).facts:
        if set(terms.get_base_variables(fact.claim)) == set(terms.get_base_variables(difference)):
            algebra = _build_cell_algebra(context, _to_relation(comparison))
            for stated_comparison in expand_claim(fact.claim)[:MAX_COMPARISONS]:
                left, operator, right = stated_comparison
                multiple = algebra.express_as_multiple(difference, _subtract_terms(left, right))
                if multiple is not None:
                    theorem = context.kernel.prove_law(difference, multiple)
                    step = Step(theorem, "identity", create_message("claim.identity"))
                    message_key = "claim.zero" if operator == "=" else "claim.stated"
                    return [step], create_message(message_key, fact=_to_relation(stated_comparison))
    return None


def _prove_by_bounds(context: DerivationContext, comparison: Comparison) -> Proof | None:
    left, _, right = comparison
    if not _is_quantity(left):
        term = right
    elif not _is_quantity(right):
        term = left
    else:
        term = terms.create_subtraction(left, right)
    if get_determined_value(context, term) is not None:
        return None
    value_range = context.backend.solver.get_value_range(term)
    if value_range.bounds is None or value_range.values:
        return None
    return derive_bounds(context, term, *value_range.bounds), None


def _build_cell_algebra(
    context: DerivationContext, relation: terms.Relation, *exclusions: terms.Claim
) -> HomogeneousCellAlgebra:
    used_variables = {v for term in (relation, *exclusions) for v in terms.get_base_variables(term)}
    variables = [v for v in context.problem.variables.values() if v in used_variables]
    cells = SampleSpace(variables, exclusions)
    if len(cells.assignments) > MAX_CELLS:
        raise LimitError("there are too many cells to write out")
    return HomogeneousCellAlgebra(cells, context.problem.conventions.numbers)


def _subtract_terms(left: terms.Expr, right: terms.Expr) -> terms.Expr:
    return left if right == terms.ZERO else terms.create_subtraction(left, right)


def _is_quantity(term: terms.Expr) -> bool:
    return bool(
        terms.find_subterms(term, terms.Prob)
        or terms.find_subterms(term, terms.Parameter)
        or terms.find_subterms(term, terms.Measure)
    )


def _to_relation(comparison: Comparison) -> terms.Relation:
    left, operator, right = comparison
    return terms.Relation((left, right), (operator,))
