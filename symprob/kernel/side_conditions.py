"""The side conditions that the proofs share. Most false steps are valid laws that violate one."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from symprob.backends.answer_types import Undetermined
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.terms import Binder, Div, Event, Expr, Measure, Parameter, Pow, Prob, Term
from symprob.kernel.theorem import (
    SideConditionError,
    require,
    require_side_condition,
)

BoundVariables = tuple[terms.Variable, ...]
"""The indices of the sums that enclose a term."""


def require_value(value: Expr, expected: terms.Value, description: str) -> None:
    """Reject `value` unless it evaluates to `expected`, which `description` names."""
    require(terms.is_equal(expected, terms.evaluate_expr(value)), f"`value` is not {description}")


def require_no_priors(backend: Backend) -> None:
    require_side_condition(
        not backend.problem.priors, "the problem has priors, so its facts are conditional"
    )


def require_declared(backend: Backend, variables: Iterable[terms.Variable]) -> None:
    """Reject any of `variables` that differs from the declared variable of the same name."""
    for variable in variables:
        declared = backend.context.problem.variables.get(variable.name, variable)
        is_same = (declared.domain, declared.definition) == (variable.domain, variable.definition)
        require(is_same, f"variable {variable.name} differs from the one that is declared")


def require_no_capture(
    backend: Backend, sides: Iterable[Expr], premises: Sequence[tuple[Expr, Expr]]
) -> None:
    """Reject `premises` about a parameter that a range in `sides` or in them binds.

    p = q does not give ∫ p q dp = ∫ p² dp. An equation in a parameter with a prior holds for
    all its values, so it may be used under the integral.
    """
    if not premises:
        return
    premise_terms = terms.Add(tuple(side for premise in premises for side in premise))
    indices = terms.find_range_indices(terms.Add((*sides, premise_terms)))
    random_parameters = {prior.parameter for prior in backend.problem.priors}
    bound_parameters = {index.parameter for index in indices} - random_parameters
    captured = bound_parameters and bound_parameters & set(terms.get_free_parameters(premise_terms))
    require(not captured, "a premise is about the index of a sum or an integral")


def require_no_intervention(*operands: Term) -> None:
    has_intervention = any(terms.find_subterms(term, terms.Do) for term in operands)
    require_side_condition(not has_intervention, "one of `operands` contains an intervention")


def require_no_free_variables(term: Term) -> None:
    require_side_condition(not terms.get_free_variables(term), "`term` has free variables")


def require_states(term: Term) -> None:
    """Reject a variable without states in `term`: a check of each state would pass vacuously."""
    have_states = all(variable.states for variable in terms.get_base_variables(term))
    require_side_condition(have_states, "a variable in `term` has no declared states")


def require_no_parameter_condition(term: Term) -> None:
    """Reject the θ of P(A | θ) in `term`: it aliases the certain event and must not be expanded."""
    has_parameter = any(v.definition == terms.CERTAIN_EVENT for v in terms.get_variables(term))
    require_side_condition(not has_parameter, "`term` is conditioned on a parameter")


def require_defined(backend: Backend, *expressions: Expr, allow_entries: bool = True) -> None:
    """Reject an impossible condition or zero divisor in `expressions`, unless it has a free index.

    With `allow_entries`, a table entry keeps its value under an impossible condition. That is
    sound for an equation that holds for all positive tables, since it also holds in the limit.
    """
    occurrences = (pair for term in expressions for pair in _iter_partial_terms(term, ()))
    for subterm, bound_variables in occurrences:
        if not isinstance(subterm, Prob):
            for divisor in _get_symbolic_divisors(subterm):
                _require_nonzero(backend, divisor, bound_variables)
        elif subterm.given == terms.CERTAIN_EVENT:
            continue
        elif not (allow_entries and backend.is_entry(subterm)):
            _require_possible(backend, subterm.given, bound_variables)


def require_no_new_zero_divisor(
    backend: Backend, term: Expr, existing_divisors: Iterable[Expr]
) -> None:
    """Reject a zero divisor in `term` outside `existing_divisors`: algebra reduces x / x to 1."""
    if occurrences := [
        (d, bound_variables)
        for subterm, bound_variables in _iter_partial_terms(term, ())
        for d in _get_symbolic_divisors(subterm)
    ]:
        existing_keys = set(map(terms.get_canonical_key, existing_divisors))
        for divisor, bound_variables in occurrences:
            if terms.get_canonical_key(divisor) not in existing_keys:
                _require_nonzero(backend, divisor, bound_variables)


def iter_divisors(*expressions: Expr) -> Iterator[Expr]:
    for term in expressions:
        for subterm, _ in _iter_partial_terms(term, ()):
            yield from _get_symbolic_divisors(subterm)


def _iter_partial_terms(
    term: Term, bound_variables: BoundVariables
) -> Iterator[tuple[Prob | Div | Pow, BoundVariables]]:
    """Yield each subterm of `term` that may be undefined, with the variables bound around it."""
    if isinstance(term, Prob | Div | Pow):
        yield term, bound_variables
    if isinstance(term, Binder):
        bound_variables += term.variables
    if not isinstance(term, Prob):
        for subterm in terms.get_children(term):
            yield from _iter_partial_terms(subterm, bound_variables)


def _get_symbolic_divisors(subterm: Expr) -> list[Expr]:
    """Return the non-numeric divisors of `subterm`. A numeric zero raises on evaluation."""
    match subterm:
        case Div(_, denominator) | Pow(denominator, terms.Neg()):
            pass
        case Pow(denominator, terms.Number(exponent)) if exponent < 0:
            pass
        case _:
            return []
    factors = denominator.factors if isinstance(denominator, terms.Mul) else (denominator,)
    return [factor for factor in factors if _has_subterm(factor, Prob, Measure, Parameter)]


def _has_subterm(term: Term, *node_types: type[Expr]) -> bool:
    return any(terms.find_subterms(term, node_type) for node_type in node_types)


def _require_possible(backend: Backend, event: Event, bound_variables: BoundVariables) -> None:
    free_variables = terms.get_free_variables(event, is_random_context=True)
    if not set(free_variables) <= set(bound_variables):
        return
    if _is_unconstrained(backend) and terms.get_literals_by_variable(event):
        return
    assignments = terms.iter_assignments(free_variables)
    instances = (terms.instantiate_term(event, a, is_random_context=True) for a in assignments)
    require_side_condition(
        all(map(backend.is_possible, instances)), "the condition `event` has probability 0"
    )


def _require_nonzero(backend: Backend, divisor: Expr, bound_variables: BoundVariables) -> None:
    if isinstance(divisor, Prob):
        event = terms.create_conjunction(divisor.event, divisor.given)
        _require_possible(backend, event, bound_variables)
        return
    # A formula in free parameters is 0 only identically, which the algebra check detects.
    if not backend.is_constrained and not _has_subterm(divisor, Prob, Measure):
        return
    free_variables = terms.get_free_variables(divisor)
    if _is_unconstrained(backend) and _is_positive_form(divisor):
        return
    if set(free_variables) <= set(bound_variables):
        for assignment in terms.iter_assignments(free_variables):
            instance = terms.instantiate_term(divisor, assignment)
            require_side_condition(not _is_zero(backend, instance), "`divisor` equals 0")


def _is_positive_form(term: Term) -> bool:
    """Return whether `term` is positive in every distribution that has no impossible assignment."""
    if isinstance(term, Prob):
        joint_event = terms.create_conjunction(term.event, term.given)
        return bool(terms.get_literals_by_variable(joint_event))
    if isinstance(term, terms.Add | terms.Mul | Div) or (
        isinstance(term, Binder) and term.variables
    ):
        return all(map(_is_positive_form, terms.get_children(term)))
    return isinstance(term, terms.Number) and term.value > 0


def _is_zero(backend: Backend, term: Expr) -> bool:
    try:
        return terms.is_equal(backend.evaluate_term(term, entries=True), Fraction(0))
    except Undetermined, InputError:  # a term without a unique value is not always 0
        return False
    except Undefined as error:
        raise SideConditionError(error.message) from None


def _is_unconstrained(backend: Backend) -> bool:
    """Return whether the facts allow every assignment, without calling a solver."""
    facts = backend.problem.facts
    return not backend.problem.has_numbers and all(
        isinstance(f.claim, terms.Independent) for f in facts
    )
