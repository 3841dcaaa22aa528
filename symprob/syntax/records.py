"""Handlers for the `data` statement and the statements that configure learning."""

import re
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from symprob.core.diagnostics import InputError
from symprob.formats.sheets import Sheet, convert_records_to_sheet, parse_sheet, read_sheet
from symprob.learning.cells import get_key
from symprob.learning.fitting import learn_tables
from symprob.learning.plan import ClassPrior, Feature, LearningPlan
from symprob.syntax import expressions, tables, tree
from symprob.syntax.arrows import iter_arrows
from symprob.syntax.context import ParseContext
from symprob.syntax.expansion import resolve_path
from symprob.syntax.names import PROBABILITY_NAMES, normalize_name
from symprob.syntax.problem_builder import ProblemBuilder, Statement
from symprob.syntax.tree import NAME_TYPES, Node, Tokens

COMMENT = re.compile(r'(?<!\S)# [^"\n]*$', re.MULTILINE)  # but C# and #1 are values


def learn_from_data(builder: ProblemBuilder, records: Any) -> None:
    plan = _build_plan(builder)
    learned_model = learn_tables(_load_sheet(builder, records, plan), plan)
    for variable in learned_model.variables.values():
        builder.scope.add_variable(variable)
    builder.merge_network(learned_model.tables, learned_model.graph, learned_model.notes)
    builder.data_summary = learned_model.data_summary
    builder.is_network |= plan.method != "observe"


def _get_unique_statement(builder: ProblemBuilder, *kinds: str) -> Statement | None:
    statements = builder.get_statements(*kinds)
    for context, node in statements[1:]:
        message = f"a problem has only one {' or '.join(kinds)} statement"
        raise context.create_error([node], message, "Keep one of them.")
    return statements[0] if statements else None


def _load_sheet(builder: ProblemBuilder, records: Any, plan: LearningPlan) -> Sheet:
    statement = _get_unique_statement(builder, "data")
    if statement is None and records is None:
        location = plan.location or next(iter(plan.features.values())).location
        raise InputError("there is no data to learn from", 'Add a line: data "file.csv".', location)
    if statement is None:
        return convert_records_to_sheet(records)
    context, node = statement
    if records is not None:
        message = "records were passed in as well"
        raise context.create_error([node], message, "Use one or the other.")
    if node.parts[0].type == "STRING":
        with context.locate_errors([node]):
            return read_sheet(resolve_path(context, node.parts[0]))
    start = node.start + node.parts[0].text.index("{") + 1
    line = context.source.get_location([Node("", "", start, start)]).line or 1
    text = COMMENT.sub("", context.source.raw_text[start : node.end - 1])
    return parse_sheet(text, context.source.name, line)


def _build_plan(builder: ProblemBuilder) -> LearningPlan:
    data_statements = builder.get_statements("data")
    locations = (context.source.get_location([node]) for context, node in data_statements)
    plan = LearningPlan(
        features=_collect_features(builder),
        declared_variables=dict(builder.scope.variables),
        parents=_collect_parents(builder),
        names_with_tables=_collect_table_variables(builder),
        mentioned_keys=_collect_referenced_names(builder),
        normalize_name=normalize_name,
        location=next(locations, None),
    )
    if (statement := _get_unique_statement(builder, "learn", "naive_bayes")) is None:
        return plan
    context, node = statement
    formulas = node.find_children("formula")
    smoothing_values = [expressions.parse_rational(context, formula.parts) for formula in formulas]
    if smoothing_values and smoothing_values[0] < 0:
        raise context.create_error(formulas, "smoothing cannot be negative", "Use 1, or 0.")
    smoothing = sum(smoothing_values, Fraction(0))
    plan = replace(plan, smoothing=smoothing, location=context.source.get_location([node]))
    if node.type == "learn":
        return replace(plan, method="learn")
    target = tree.get_name(node.parts[0])
    prior = _parse_class_prior(context, node)
    return replace(plan, method="naive_bayes", target=target, prior=prior)


def _collect_referenced_names(builder: ProblemBuilder) -> set[str]:
    leaves = (leaf for _, statement in builder.statements for leaf in statement.iter_nodes())
    return {
        get_key(leaf.text)
        for leaf in leaves
        if leaf.type in NAME_TYPES and leaf.text not in PROBABILITY_NAMES
    }


def _parse_class_prior(context: ParseContext, node: Node) -> ClassPrior:
    if not tree.has_type(node.parts, "PRIORS"):
        return "counted"
    if node.parts[-1].text.lower() not in ("prior", "priors"):
        hint = "Write including prior, or equal priors."
        raise context.create_error(node.parts[-2:], "this is not an option of naive_bayes", hint)
    return "equal" if node.parts[-2].text.lower() == "equal" else "smoothed"


def _parse_names(context: ParseContext, tokens: Tokens) -> list[str]:
    for item in tree.split_at_commas(tokens):
        if not tree.is_single_node(item, *NAME_TYPES):
            hint = "Put a name with spaces or signs in quotes, and commas between names."
            raise context.create_error(item, f"{context.quote_tokens(item)} is not a name", hint)
    return [tree.get_name(item[0]) for item in tree.split_at_commas(tokens)]


def _collect_features(builder: ProblemBuilder) -> dict[str, Feature]:
    features: dict[str, Feature] = {}
    for context, node in builder.get_statements("gaussian", "words"):
        has_option, location = len(node.parts) > 1, context.source.get_location([node])
        if node.type == "gaussian":
            feature = Feature("population" if has_option else "gaussian", location)
        else:
            feature = Feature("present" if has_option else "words", location)
        features |= dict.fromkeys(_parse_names(context, node.parts[0].parts), feature)
    return features


def _collect_parents(builder: ProblemBuilder) -> dict[str, tuple[str, ...]] | None:
    parents: dict[str, tuple[str, ...]] = {}
    for context, node in builder.get_statements("arrows"):
        for tails, heads, _ in iter_arrows(node):
            sources = _parse_names(context, tails)
            parents = dict.fromkeys(sources, ()) | parents
            for head in _parse_names(context, heads):
                parents[head] = tuple(dict.fromkeys([*parents.get(head, ()), *sources]))
    return parents if parents or builder.get_statements("network") else None


def _collect_table_variables(builder: ProblemBuilder) -> list[str]:
    heads = [
        head
        for context, node in builder.get_statements("table")
        for head in tables.parse_heading(context, node)[0]
    ]
    effects = [node.parts[0] for _, node in builder.get_statements("noisy_or")]
    return [tree.get_name(name) for name in (*(head[0] for head in heads), *effects)]
