"""Questions about variables that are given by a mass function: its statement, and the domain."""

from collections.abc import Iterator
from itertools import permutations

from msgspec.structs import replace

from symprob.backends.answer_types import UnsupportedError
from symprob.backends.symbolic.backend import SymbolicBackend
from symprob.backends.symbolic.model import Region
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Question
from symprob.core.terms import Expr, Relation, Variable
from symprob.derivation.citations import get_statement_key
from symprob.derivation.context import DerivationContext
from symprob.derivation.steps import Solution, Step
from symprob.kernel.masses import prove_mass_function
from symprob.topics.distributions.questions import derive_measure


def solve_symbolic_question(context: DerivationContext, question: Question) -> Solution:
    query, backend = question.query, context.backend
    assert isinstance(backend, SymbolicBackend)
    if question.sources or not isinstance(query, Expr | Relation):
        raise UnsupportedError(
            "this cannot be asked of a variable whose values are not listed",
            "Ask for a probability, a mean or a variance.",
        )
    restricted = backend.restrict_domain(query.terms if isinstance(query, Relation) else [query])
    inner_context = context.copy_for(restricted)
    inner_context.citations = context.citations
    if (solution := derive_measure(inner_context, question)) is None:
        raise UnsupportedError("this depends on a parameter", "Give the parameter a value.")
    statements = (
        step
        for step in _iter_statements(restricted, query)
        if get_statement_key(step) not in context.citations and step.theorem.left != query
    )
    domain = _describe_domain(backend, restricted)
    return replace(solution, steps=(*statements, *solution.steps), domain=domain)


def _iter_statements(backend: SymbolicBackend, query: terms.Term) -> Iterator[Step]:
    """Yield the mass function of each variable that `query` depends on: books differ on them."""
    model = backend.model
    for variable in model.list_ancestors(query)[0]:
        table = model.tables[variable]
        if not all(parent.is_symbolic for parent in table.parents):
            continue  # it has a formula for each state, which the steps display
        used_names = {
            p.name for p in terms.get_free_parameters(terms.Add(table.distribution.arguments))
        }
        used_names.update(backend.problem.variables)
        values: dict[Variable, Expr] = {}
        for member in (*table.parents, variable):
            values[member] = index = model.choose_index(member, used_names)
            used_names.add(index.name)
        point = Region({}, values)
        support = model.build_formulas(variable, point).support
        is_infinite = support.high == terms.INFINITY
        reason = create_message(
            "masses.infinite_range" if is_infinite else "masses.finite_range",
            family=table.distribution.title,
            first=terms.create_equation(index, support.low),
            second=terms.to_expr(terms.evaluate_expr(support.low) + 1),
            last=support.high,
        )
        yield Step(prove_mass_function(backend, variable, point), "mass_function", reason)


def _describe_domain(original: SymbolicBackend, restricted: SymbolicBackend) -> Message | None:
    """Return what `restricted` assumes beyond the problem's statements, or None."""
    conditions = list(restricted.domain)
    for condition in restricted.domain:
        others = [other for other in conditions if other is not condition]
        assumptions = replace(
            restricted.assumptions, conditions=(*original.assumptions.conditions, *others)
        )
        conditions = others if assumptions.can_prove(condition) else conditions
    conditions = _chain_conditions(conditions)
    new_integers = restricted.assumptions.integers - original.assumptions.integers
    names = tuple(sorted(new_integers, key=repr))
    if not names:
        return (
            create_message("domain.conditions", conditions=tuple(conditions))
            if conditions
            else None
        )
    message_key = "domain.integer_conditions" if conditions else "domain.integers"
    return create_message(message_key, names=names, conditions=tuple(conditions))


def _chain_conditions(conditions: list[Relation]) -> list[Relation]:
    """Return `conditions` with k ≥ 0 and n ≥ k as 0 ≤ k ≤ n."""
    for lower, upper in permutations(conditions, 2):
        if lower.operators == upper.operators == ("≥",) and lower.terms[0] == upper.terms[1]:
            chain = Relation((lower.terms[1], *upper.terms[::-1]), ("≤", "≤"))
            return [chain, *(c for c in conditions if c not in (lower, upper))]
    return conditions
