"""The definition of a `let` name, and the values that it can take."""

import math
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import product

from symprob.core import limits, terms
from symprob.core.diagnostics import InputError, LimitError
from symprob.syntax import events, expressions
from symprob.syntax.context import ParseContext, check_term_limits
from symprob.syntax.numerals import format_number_label
from symprob.syntax.probability_checks import require_states
from symprob.syntax.tree import Tokens, has_type, is_braced, strip_brackets
lazy from symprob.core import notation

MAX_SHARED_ASSIGNMENTS = 2_000  # enumeration limit for the joint states of repeated variables


def parse_definition(context: ParseContext, tokens: Tokens) -> terms.Event | terms.Expr:
    is_set = is_braced(tokens) and tokens[0].find_children("COMMA")
    inner = tokens if is_set else strip_brackets(tokens)
    is_arithmetic = has_type(inner, "PLUS", "TIMES", "SLASH", "power", "IF")
    if has_type(inner, "MINUS"):  # arithmetic if an event's states are written as 0 and 1
        variables = (context.scope.find_variable(node.text) for node in inner)
        is_arithmetic |= any(variable in context.scope.zero_one_events for variable in variables)
    is_event = not is_arithmetic and events.has_only_events(context, inner)
    if is_event or expressions.has_event_operator(inner):
        return events.parse_event(context, inner)
    return expressions.parse_expression(context, tokens)


def create_definition(
    context: ParseContext, name: str | None, tokens: Tokens
) -> terms.Variable | terms.Expr:
    """Return the variable that `tokens` defines, or the expression to substitute for `name`.

    If `name` is None, the printed term is the name, so that X+Y and X + Y are one variable.
    """
    term = check_term_limits(parse_definition(context, tokens))
    if name is None:
        name = notation.render_text(term)
    subterm_types = map(type, terms.iter_subterms(term))
    if isinstance(term, terms.Event) and not {terms.Prob, terms.Measure}.isdisjoint(subterm_types):
        hint = "Name the number, and compare it in a fact or a question."
        raise context.create_error(tokens, "let cannot name a comparison of probabilities", hint)
    if isinstance(term, terms.Event):
        return terms.Variable(name, definition=events.require_definite_event(context, term, tokens))
    if not expressions.find_unbound_variables(term):
        return term
    if any(variable.is_symbolic for variable in terms.get_variables(term)):
        real_line = terms.RealInterval(terms.Neg(terms.INFINITY), terms.INFINITY)
        return terms.Variable(name, real_line, "discrete", term)
    require_states(context, tokens, terms.get_variables(term))
    values = sorted(compute_possible_values(terms.expand_definitions(term)))
    return terms.Variable(name, tuple(map(format_number_label, values)), "discrete", term)


def is_difference(context: ParseContext, variable: terms.Variable, tokens: Tokens) -> bool:
    """Return whether `variable`, defined by `tokens`, is an event `A - B` or an alias of one."""
    match variable.definition:
        case terms.Difference():
            return has_type(strip_brackets(tokens), "MINUS")
        case terms.Is(aliased):
            return aliased in context.scope.difference_variables
    return False


def compute_possible_values(term: terms.Expr) -> set[Fraction]:
    """Return the values of `term`, computed bottom-up so that a sum of many dice is fast.

    That is exact only if no variable occurs twice, so repeated variables are enumerated. Above
    `MAX_SHARED_ASSIGNMENTS` they are not, and the result may include impossible values.
    """
    use_counts = Counter(
        part.variable
        for part in terms.iter_subterms(term)
        if isinstance(part, terms.Is | terms.IsIn | terms.ValueOf)
    )
    use_counts.update(
        variable
        for conditional in terms.find_subterms(term, terms.If)
        for variable in terms.get_variables(conditional.condition)
    )
    shared_variables = [variable for variable, count in use_counts.items() if count > 1]
    shared_variables *= terms.count_assignments(shared_variables) <= MAX_SHARED_ASSIGNMENTS
    assignments = terms.iter_assignments(shared_variables)
    values = {value for assignment in assignments for value in _compute_values(term, assignment)}
    return _check_value_count(values)


def _compute_values(term: terms.Expr, assignment: terms.Assignment) -> set[Fraction]:
    match term:
        case terms.Number(value):
            return {value}
        case terms.ValueOf(variable):
            states = [assignment[variable]] if variable in assignment else variable.states
            numbers = (terms.parse_state_number(variable, state) for state in states)
            return {number for number in numbers if number is not None}
        case terms.Indicator(event):
            return {Fraction(is_true) for is_true in _compute_truth_values(event, assignment)}
        case terms.If(condition, then, otherwise):
            truth_values = _compute_truth_values(condition, assignment)
            branches = (then if is_true else otherwise for is_true in truth_values)
            return {value for branch in branches for value in _compute_values(branch, assignment)}
        case terms.Add(parts) | terms.Mul(parts) | terms.Call("min" | "max", parts):
            value_sets = [_compute_values(part, assignment) for part in parts]
            return reduce(lambda first, second: _combine_values(term, [first, second]), value_sets)
        case terms.Neg() | terms.Div() | terms.Pow() | terms.Call():
            operands = (part for part in terms.get_children(term) if isinstance(part, terms.Expr))
            return _combine_values(term, [_compute_values(part, assignment) for part in operands])
    hint = "Use numbers and variables only: no parameters and no probabilities."
    raise InputError("the values that this variable can take are not known", hint)


def _compute_truth_values(event: terms.Event, assignment: terms.Assignment) -> set[bool]:
    is_determined = all(variable in assignment for variable in terms.get_variables(event))
    return {terms.evaluate_event(event, assignment)} if is_determined else {False, True}


def _combine_values(term: terms.Expr, value_sets: list[set[Fraction]]) -> set[Fraction]:
    """Return the results of the root operation of `term` on operands from `value_sets`."""
    if math.prod(map(len, value_sets)) > limits.TABLE_CELLS:
        raise _create_value_limit_error()
    if isinstance(term, terms.Add):
        integer_sets = [
            {v.numerator if v.denominator == 1 else v for v in value_set}
            for value_set in value_sets
        ]
        return _check_value_count(set(map(Fraction, {a + b for a, b in product(*integer_sets)})))
    values = {
        terms.evaluate_expr(_replace_operands(term, tuple(map(terms.Number, operands))))
        for operands in product(*value_sets)
    }
    if not all(isinstance(value, Fraction) for value in values):
        hint = "Use it inside E[ ] or a comparison, without naming it."
        raise InputError("a variable's values must be rational, and these are not", hint)
    return _check_value_count(values)


def _replace_operands(term: terms.Expr, operands: tuple[terms.Expr, ...]) -> terms.Expr:
    if isinstance(term, terms.Call):
        return terms.Call(term.function, operands)
    return terms.Mul(operands) if isinstance(term, terms.Mul) else type(term)(*operands)


def _check_value_count(values: set[Fraction]) -> set[Fraction]:
    if len(values) > limits.STATES:
        raise _create_value_limit_error()
    return values


def _create_value_limit_error() -> LimitError:
    message = f"this variable has more than the limit of {limits.STATES:,} values"
    return LimitError(message, "Give its parts fewer states.")
