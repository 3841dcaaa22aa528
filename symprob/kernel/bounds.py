"""Inequalities, and verdicts on claims."""

from collections.abc import Iterable
from fractions import Fraction

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import DisplayTable, create_message
from symprob.core.terms import Expr, Operator, Prob, Relation
from symprob.kernel.equalities import get_impossible_events
from symprob.kernel.formatting import truncate_rows
from symprob.kernel.side_conditions import (
    require_declared,
    require_no_free_variables,
    require_no_priors,
    require_states,
)
from symprob.kernel.theorem import QueryResult, Theorem, require


def prove_bound(
    backend: Backend,
    prob: Prob,
    operator: Operator,
    limit: Expr,
    evaluation_steps: Iterable[Expr] = (),
    premises: Iterable[Theorem] = (),
) -> Theorem:
    """Prove `prob operator limit = ...`, where `limit` adds and subtracts probabilities.

    Both sides are linear in the distribution, so it suffices to check each point mass. Each of
    `evaluation_steps` must have the value of `limit`.
    """
    probs, premises = [prob, *terms.find_subterms(limit, Prob)], tuple(premises)
    require_declared(backend, terms.get_variables(terms.Add(tuple(probs))))
    is_linear = operator in ("≤", "≥") and _is_linear(limit) and _is_linear(prob)
    require(is_linear, f"`prob` {operator} `limit` is not a linear bound with ≤ or ≥")
    impossible_events = [event for theorem in premises for event in get_impossible_events(theorem)]
    events = [*(p.event for p in probs), *impossible_events]
    require_states(terms.And(tuple(events)))
    require_no_free_variables(terms.Add(tuple(probs)))
    for _, truth_values in terms.iter_cases(events):
        weights = dict[Expr, terms.Value](zip(probs, map(Fraction, truth_values), strict=False))
        limit_value = terms.evaluate_expr(limit, weights.__getitem__)
        is_satisfied = terms.compare_values(weights[prob], operator, limit_value)
        is_impossible = any(truth_values[len(probs) :])
        require(is_satisfied or is_impossible, f"`prob` {operator} `limit` has a counterexample")
    evaluation_steps = tuple(evaluation_steps)
    for step in evaluation_steps:
        is_equal = terms.is_equal(backend.evaluate_term(limit), terms.evaluate_expr(step))
        require(is_equal, "one of `evaluation_steps` differs from `limit`")
    equalities = terms.create_equation(limit, *evaluation_steps).operators
    claim = Relation((prob, limit, *evaluation_steps), (operator, *equalities))
    return Theorem(claim, "bounds", "monotonicity", context=backend.context, premises=premises)


def prove_value_range(backend: Backend, term: Expr) -> Theorem:
    """Accept the solver's tightest bounds on `term`, with < for a bound that is not attained."""
    require_no_priors(backend)
    value_range = backend.solver.get_value_range(term)
    require(value_range.bounds, "the solver has no bounds for `term`")
    number_style = backend.problem.conventions.numbers
    low, high = (terms.to_expr(endpoint, number_style) for endpoint in value_range.bounds or ())
    operators: list[Operator] = ["≤" if attained else "<" for attained in value_range.is_attained]
    claim = Relation((low, term, high), tuple(operators))
    return Theorem(claim, "bounds", context=backend.context, is_verified=False)


def prove_nonnegative(identity: Theorem) -> Theorem:
    """Prove a = b ≥ 0 from `identity`, a = b, where b has no subtraction."""
    has_two_sides = isinstance(identity.claim, Relation) and identity.claim.operators == ("=",)
    require(has_two_sides, "`identity` is not an equation with two sides")
    require(_is_subtraction_free(identity.right), "`identity.right` may be negative")
    claim = Relation((identity.left, identity.right, terms.ZERO), ("=", "≥"))
    return Theorem(claim, premises=[identity])


def prove_verdict(backend: Backend, claim: terms.Claim, is_true: bool) -> Theorem:
    """Accept that `claim` holds in every feasible distribution if `is_true`, or else in none."""
    require_no_priors(backend)
    verdict = backend.solver.get_verdict(claim)
    require(verdict is is_true, f"the solver's verdict on `claim` is not {is_true}")
    return Theorem(
        create_message("claim.true" if is_true else "claim.false", claim=claim),
        "verdict",
        result=QueryResult(claim, is_true),
        context=backend.context,
        is_verified=False,
    )


def tabulate_claim(backend: Backend, claim: terms.Claim) -> Theorem:
    """Prove `claim` with a table of its comparisons, whose sides must all have values."""
    require_no_priors(backend)
    require(backend.solver.get_verdict(claim) is True, "the facts do not imply `claim`")

    def attach_value(side: Expr) -> Relation | Expr:
        value = terms.to_expr(backend.evaluate_term(side), backend.problem.conventions.numbers)
        return side if side == value else terms.create_equation(side, value)

    comparisons = backend.solver.list_comparisons(claim)
    rows = [(attach_value(left), attach_value(right)) for left, _, right in comparisons]
    header = create_message("claim.left_side"), create_message("claim.right_side")
    table = DisplayTable(header, truncate_rows(rows))
    return Theorem(
        create_message("claim.every_state", names=terms.get_free_variables(claim)),
        "verdict",
        result=QueryResult(claim, True),
        context=backend.context,
        is_verified=False,
        table=table,
    )


def _is_linear(term: Expr) -> bool:
    match term:
        case terms.Add(summands):
            return all(map(_is_linear, summands))
        case terms.Neg(operand):
            return _is_linear(operand)
        case Prob(_, given):
            return given == terms.CERTAIN_EVENT
    return isinstance(term, terms.Number)


def _is_subtraction_free(term: terms.Term) -> bool:
    if isinstance(term, terms.Add | terms.Mul | terms.Div | terms.Pow):
        return all(map(_is_subtraction_free, terms.get_children(term)))
    return isinstance(term, Prob) or (isinstance(term, terms.Number) and term.value >= 0)
