"""Parser for Σ, Π, max and ∫. The body of each extends to the end of the enclosing product."""

import re
from typing import Literal

from msgspec.structs import replace

from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.core.terms import (
    INFINITY,
    Binder,
    Call,
    Expr,
    Parameter,
    Variable,
    create_addition,
    create_integral,
    create_product,
    create_range_sum,
)
from symprob.syntax import comparisons, events, expressions, loops, tree
from symprob.syntax.context import ParseContext
from symprob.syntax.names import normalize_name
from symprob.syntax.tree import Node, Tokens

BIG_OPERATORS = ("SUM", "MAX", "INTEGRAL")

type BinderName = Literal["sum", "product", "max"]


def group_big_operator(tokens: Tokens) -> Tokens:
    """Return `tokens` with the first big operator and all later tokens grouped as one operand."""
    index = next((index for index, node in enumerate(tokens) if node.type in BIG_OPERATORS), None)
    if index is None:
        return tokens
    return [*tokens[:index], Node.from_rule("big", list(tokens[index:]))]


def parse_big_operator(context: ParseContext, tokens: Tokens) -> Expr:
    operator, lower, remaining = tokens[0], tree.strip_brackets(tokens[1:2]), tokens[2:]
    has_upper = tree.has_type(remaining[:1], "power")
    upper, body = (remaining[0].parts[1:], remaining[1:]) if has_upper else ((), remaining)
    if operator.text[-1] != "_":
        message = "this sum does not say what it is over"
        raise context.create_error([operator], message, "Write Σ_x.")
    if not body or body[0].type in ("TIMES", "SLASH"):
        message = f"nothing follows this {operator.text.strip('_')}"
        raise context.create_error(tokens, message, "Add its terms.")
    if operator.type == "INTEGRAL":
        return _parse_integral(context, tokens, lower, upper, body)
    name: BinderName = "max" if operator.type == "MAX" else "sum"
    name = "product" if re.search("Π|∏|prod", operator.text) else name
    if operator.type == "SUM" and (
        limits_tokens := _find_symbolic_range(context, lower, upper, body)
    ):
        return replace(_parse_range_sum(context, *limits_tokens, body), operator=name)
    values = _expand_index_range(context, lower, upper) or _infer_index_values(context, lower, body)
    if values:
        operands = _expand_terms(context, lower[0].text, values, body)
        if name == "max":
            return Call("max", tuple(operands))
        return create_addition(operands) if name == "sum" else create_product(operands)
    indices = dict(_parse_index(context, item, body) for item in tree.split_at_commas(lower))
    inner_context = replace(context, indices={**context.indices, **indices})
    bound_variables = tuple(dict.fromkeys(indices.values()))
    term = expressions.parse_expression(inner_context, body)
    return Binder(bound_variables, term, name)


def _find_symbolic_range(
    context: ParseContext, lower: Tokens, upper: Tokens, body: Tokens
) -> tuple[Tokens, Tokens] | None:
    """Return the limits of a sum that keeps its index and is not expanded, or None."""
    scope, index = context.scope, lower[0]
    if upper and len(lower) > 2 and (index.type, lower[1].type) == ("NAME", "EQ"):
        return (lower, upper) if scope.has_symbolic_variables or scope.families else None
    names = {leaf.text for node in body for leaf in node.iter_nodes()}
    for stem, family in scope.families.items() if len(lower) == 1 else ():
        if f"{stem}_{index.text}" in names:  # Σ_i is over the whole family
            texts = ("EQ", "="), ("NUMBER", "1"), ("NAME", family.size.name)
            *start, end = (Node(kind, text, index.start, index.end) for kind, text in texts)
            return [index, *start], [end]
    return None


def _parse_range_sum(context: ParseContext, lower: Tokens, upper: Tokens, body: Tokens) -> Binder:
    index, upper = Parameter(normalize_name(lower[0].text)), tree.strip_brackets(upper)
    low = expressions.parse_expression(context, lower[2:])
    is_infinite = tree.is_single_node(upper, "INFINITY")
    high = INFINITY if is_infinite else expressions.parse_expression(context, upper)
    inner_context = replace(context, local_names={**context.local_names, index.name: index})
    return create_range_sum(index, low, high, expressions.parse_expression(inner_context, body))


def _parse_index(context: ParseContext, tokens: Tokens, body: Tokens) -> tuple[str, Variable]:
    """Return the index name in `tokens` and the variable that it ranges over: e, E or x ∈ X.

    For a variable without states, it may be any letter that `body` equates it with: Y = b.
    """
    leaves = [leaf.text for node in body for leaf in node.iter_nodes() if not leaf.parts]
    for left, sign, right in zip(leaves, leaves[1:], leaves[2:], strict=False):
        variable = context.scope.find_variable(left) if sign == "=" else None
        if variable and not variable.domain and [right] == [node.text for node in tokens]:
            return normalize_name(right), variable
    if len(tokens) == 3 and tokens[1].type == "IN":
        return normalize_name(tokens[0].text), events.resolve_variable(context, tokens[2:])
    return normalize_name(tokens[0].text), events.resolve_variable(context, tokens)


def _expand_index_range(context: ParseContext, lower: Tokens, upper: Tokens) -> list[Node]:
    """Return the index values from `lower` (i = 1) to `upper` (n), or [] if there is no range."""
    if not upper or len(lower) < 3 or (lower[0].type, lower[1].type) != ("NAME", "EQ"):
        return []
    range_token = Node("RANGE", "..", lower[1].start, lower[1].end)
    members = comparisons.parse_members(context, [*lower[2:], range_token, *upper])
    return [member[0] for member in members]


def _infer_index_values(context: ParseContext, lower: Tokens, body: Tokens) -> list[Node]:
    """Return the index values of Σ_i P(B_i): the numeric suffixes of B1, B2, … in scope."""
    index = lower[0]
    names = (leaf.text for node in body for leaf in node.iter_nodes() if leaf.type == "NAME")
    stem = next((n.rpartition("_")[0] for n in names if n.endswith(f"_{index.text}")), "")
    if not stem or not tree.is_single_node(lower, "NAME"):
        return []
    numbers = (name.removeprefix(stem) for name in context.scope.variables if name.startswith(stem))
    return [Node("NUMBER", n, index.start, index.end) for n in numbers if n.isdecimal()]


def _expand_terms(
    context: ParseContext, index: str, values: list[Node], body: Tokens
) -> list[Expr]:
    inner_context = replace(context, repeat_count=context.repeat_count * len(values))
    if inner_context.repeat_count > limits.STATES:
        message = f"this sum has more than the limit of {limits.STATES:,} terms"
        raise LimitError(message, "Use a shorter range.")
    bound_bodies = (loops.bind_tokens(context, body, {index: value}) for value in values)
    return [expressions.parse_expression(inner_context, term) for term in bound_bodies]


def _parse_integral(
    context: ParseContext, tokens: Tokens, lower: Tokens, upper: Tokens, body: Tokens
) -> Binder:
    """Parse the integral from `lower` to `upper` of `body`, which must end with a differential."""
    differential_length = 2 if len(body) > 1 and body[-2].text == "d" else 1
    differential = body[-differential_length:]
    name = normalize_name("".join(node.text for node in differential)[1:])
    if not upper or body[-1].type != "NAME" or differential[0].text[0] != "d" or not name:
        raise context.create_error(tokens, "this integral is incomplete", "Write ∫_0^1 … dθ.")
    inner_context = replace(context, local_names={**context.local_names, name: Parameter(name)})
    start, end = [expressions.parse_expression(context, bound) for bound in (lower, upper)]
    unit_integrand = [Node("NUMBER", "1", tokens[0].start, tokens[0].end)]
    integrand_tokens = body[:-differential_length] or unit_integrand
    integrand = expressions.parse_expression(inner_context, integrand_tokens)
    return create_integral(Parameter(name), start, end, integrand)
