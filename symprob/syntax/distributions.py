"""Handler for `X ~ Family(...)` and `X | N ~ Family(...)`."""

from symprob.core import terms
from symprob.core.diagnostics import suggest_name
from symprob.core.problems.distributions import Distribution, create_distribution_table
from symprob.core.problems.families import FAMILIES, Family
from symprob.core.terms import Variable
from symprob.syntax import declarations, events, expressions, tree
from symprob.syntax.context import ParseContext, check_term_limits
from symprob.syntax.probability_checks import require_states
from symprob.syntax.problem_builder import ProblemBuilder
from symprob.syntax.tree import Node, Tokens


def declare_distributions(builder: ProblemBuilder, context: ParseContext, statement: Node) -> None:
    for name, description, operator, formula in declarations.iter_declarations(statement):
        if operator is None or operator.type != "DRAWN":
            continue
        distribution = parse_distribution(context, formula)
        parents = _resolve_parents(context, statement, formula, distribution)
        variable = Variable(tree.get_name(name), (), "discrete", None, description)
        with context.locate_errors(formula):
            location = context.source.get_location(formula)
            table = create_distribution_table(variable, parents, distribution, location)
        declarations.declare_variable(context, name, table.variable)
        if table.variable.is_symbolic and any(table.heads == t.heads for t in builder.tables):
            message = f"{variable.name} already has a distribution"
            raise context.create_error([name], message, "Rename one, or remove it.")
        builder.tables.append(table)


def split_arguments(
    context: ParseContext, formula: Tokens
) -> tuple[Family, list[Tokens], list[str]]:
    """Return the family in `formula`, the tokens of its arguments, and its options."""
    name, items = declarations.parse_distribution_call(context, formula)
    if (family := FAMILIES.get(name.replace("_", ""))) is None:
        names = dict.fromkeys(family.name for family in FAMILIES.values())
        hint = f"Use one of {', '.join(names)}."
        if name in ("beta", "β"):
            hint = "It is the prior of a parameter: prior theta ~ beta(2, 2)."
        elif suggestion := suggest_name(name, names):
            hint = f"Did you mean {suggestion}?"
        raise context.create_error(formula, f"there is no distribution named {name}", hint)
    arguments = items[: family.argument_count]
    options = [context.quote_tokens(item) for item in items[family.argument_count :]]
    if len(arguments) < family.argument_count or not set(options) <= set(family.options):
        message = f"{family.name} has the wrong number of arguments"
        raise context.create_error(formula, message, f"Write it as {family.usage}.")
    return family, arguments, options


def parse_distribution(context: ParseContext, formula: Tokens) -> Distribution:
    family, argument_tokens, options = split_arguments(context, formula)
    if family.name == "uniform" and formula[1].find_children("COMMA"):
        low, high = map(context.quote_tokens, argument_tokens)
        _reject_ambiguous_interval(context, formula, low, high)
    arguments = (expressions.parse_expression(context, tokens) for tokens in argument_tokens)
    return Distribution(family, tuple(map(check_term_limits, arguments)), tuple(options))


def _reject_ambiguous_interval(context: ParseContext, formula: Tokens, low: str, high: str) -> None:
    hint = f"Write uniform({low}..{high}) for the first. For the second, use prior in place of var."
    readings = f"the whole numbers from {low} to {high}", "the interval"
    rewrites = f"uniform({low}..{high})", readings[1]
    context.choose_reading(formula, *readings, hint=hint, rewrites=rewrites)


def _resolve_parents(
    context: ParseContext, statement: Node, formula: Tokens, distribution: Distribution
) -> tuple[Variable, ...]:
    """Return the variables after the bar, or else those that the arguments use."""
    parents = used_variables = expressions.find_unbound_variables(terms.Add(distribution.arguments))
    if conditions := statement.find_children("condition"):
        names = tree.split_at_commas(conditions[0].parts)
        parents = tuple(dict.fromkeys(events.resolve_variable(context, name) for name in names))
        for variable in (v for v in used_variables if v not in parents):
            message = f"this distribution uses {variable.name}, which is not after the bar"
            raise context.create_error(formula, message, f"Add {variable.name} after the bar.")
        # `X | A` is the case in which A occurs, and would say nothing about the other.
        for name, variable in zip(names, parents, strict=False):
            if variable.is_event:
                message = f"{variable.name} is an event, and only a variable can follow this bar"
                hint = f"Declare it with numbers, as in var {variable.name} in {{0, 1}}."
                raise context.create_error(name, message, hint)
    require_states(context, formula, [parent for parent in parents if not parent.is_symbolic])
    return parents
