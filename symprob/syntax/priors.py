"""Handlers for `prior`, and for a bound that truncates one."""

from typing import Literal, cast

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.problems import Prior
from symprob.core.terms import Parameter, create_addition, find_subterms
from symprob.syntax import expressions, tree
from symprob.syntax.claims import has_probability, parse_claims
from symprob.syntax.context import ParseContext
from symprob.syntax.declarations import iter_declarations, parse_distribution_call
from symprob.syntax.names import normalize_name
from symprob.syntax.problem_builder import ProblemBuilder
from symprob.syntax.tree import Node, Tokens

PRIOR_ALIASES = {"u": "uniform", "unif": "uniform", "β": "beta"}


def declare_priors(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    for name, _, operator, formula in iter_declarations(statement):
        if operator is None:
            continue
        parameter = Parameter(normalize_name(name.text))
        family, argument_tokens = parse_distribution_call(context, formula)
        arguments = [
            expressions.parse_constant_expression(context, tokens) for tokens in argument_tokens
        ]
        family = PRIOR_ALIASES.get(family, family)
        if family not in ("uniform", "beta") or len(arguments) != 2:
            hint = "Write uniform(low, high) or beta(a, b)."
            message = f"{context.quote_tokens(formula)} cannot be a prior"
            raise context.create_error(formula, message, hint)
        for dependency in find_subterms(create_addition(arguments), Parameter):
            if dependency.name in context.scope.random_parameters:
                message = (
                    f"the prior of {name.text} uses {dependency.name}, which has a prior itself"
                )
                hint = "Priors are independent. Use numbers, or parameters without priors."
                raise context.create_error(formula, message, hint)
        if parameter in builder.priors:
            message = f"{name.text} already has a prior"
            raise context.create_error([name], message, "Keep one of them.")
        kind = cast(Literal["uniform", "beta"], family)
        location = context.source.get_location([statement])
        builder.priors[parameter] = Prior(parameter, kind, (arguments[0], arguments[1]), location)


def truncate_prior(builder: ProblemBuilder, context: ParseContext, tokens: Tokens) -> bool:
    """Narrow a uniform prior if `tokens` bounds its parameter by numbers. Return whether so."""
    may_be_bound = builder.priors and tree.split_comparison(tokens)[1]
    claims = parse_claims(context, tokens) if may_be_bound and not has_probability(tokens) else []
    if len(claims) != 1 or not isinstance(claim := claims[0], terms.Relation):
        return False
    parameters = [term for term in claim.terms if not terms.is_constant(term)]
    prior = builder.priors.get(cast(Parameter, parameters[0])) if len(parameters) == 1 else None
    if not prior or prior.family != "uniform" or {"=", "≠"} & {*claim.operators}:
        return False
    bounds = {"low": [prior.arguments[0]], "high": [prior.arguments[1]]}
    for left, operator, right in terms.get_comparisons(claim):
        smaller, larger = (left, right) if operator in "<≤" else (right, left)
        if prior.parameter not in (left, right):
            return False
        side, bound = ("high", larger) if smaller == prior.parameter else ("low", smaller)
        bounds[side].append(bound)
    if not all(map(terms.is_constant, prior.arguments)):
        return False
    low, high = (
        select(bounds[side], key=terms.evaluate_expr)
        for side, select in (("low", max), ("high", min))
    )
    if not terms.evaluate_expr(low) < terms.evaluate_expr(high):
        message = f"the prior of {prior.parameter.name} gives this no probability"
        raise context.create_error(tokens, message, "Check it against the prior's range.")
    builder.priors[prior.parameter] = replace(prior, arguments=(low, high))
    return True
