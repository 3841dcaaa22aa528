"""Parser for the questions in a `find` statement."""

import re
from typing import cast, get_args

from symprob.core.diagnostics import suggest_name
from symprob.core.problems import Argmax, DSeparation, GraphQuery, Method, Query, Question
from symprob.core.problems.problem import create_parameter_node
from symprob.core.problems.questions import GraphKind, MethodName
from symprob.core.terms import Measure, Prob, Relation, Variable, VariableRef, find_subterms
from symprob.syntax import events, expressions, lookup, pairing, tree
from symprob.syntax.claims import parse_claims
from symprob.syntax.context import ParseContext, check_term_limits
from symprob.syntax.names import PROBABILITY_NAMES
from symprob.syntax.tree import Node, Tokens

GRAPH_QUERY_NAMES = {
    **{kind: kind for kind in get_args(GraphKind)},
    "factorisation": "factorization",
    "neighbors": "neighbours",
    "markov_blanket": "blanket",
}
GLOBAL_GRAPH_QUERIES = ("factorization", "parameters")
METHODS = {
    **{name: name for name in get_args(MethodName)},
    "factorisation": "factorization",
    "bayes_rule": "bayes",
    "bayes_theorem": "bayes",
    "variable_elimination": "elimination",
}


def is_question(tokens: Tokens) -> bool:
    """Return whether `tokens` is a question in the form of a fact: `P(A | B) = ?`."""
    return tree.has_type(tokens, "QUERY")


def parse_question(context: ParseContext, tokens: Tokens) -> Question:
    label = tokens[0].text if tokens[0].type == "LABEL" else ""
    tokens = tokens[1:] if tokens[0].type == "LABEL" else tokens
    (body, *clauses), keywords = tree.split_tokens(tokens, ("CLAUSE",))
    if len(body) > 1 and body[-1].type == "QUERY" and body[-2].type in ("EQ", "group", "NAME"):
        body = body[: -2 if body[-2].type == "EQ" else -1]
    clause_by_keyword = {
        keyword.text.lower(): clause for keyword, clause in zip(keywords, clauses, strict=True)
    }
    if len(clause_by_keyword) < len(keywords):
        message = "this question says twice how to work it"
        raise context.create_error(tokens, message, "Keep one of them.")
    sources = [
        check_term_limits(expressions.parse_expression(context, item))
        for item in tree.split_at_commas(clause_by_keyword.pop("from", ()))
    ]
    query = check_term_limits(_parse_query(context, body))
    text = " ".join(context.source.get_text(tokens if keywords else body).split("\n"))
    method = parse_method(context, tokens, clause_by_keyword) if clause_by_keyword else None
    if method and method.name == "factorization":
        message = "only a proof can be by factorization"
        raise context.create_error(tokens, message, "Write by chain_rule, or start with prove.")
    return Question(query, method, tuple(sources), label, text, context.source.get_location(tokens))


def _parse_query(context: ParseContext, tokens: Tokens) -> Query:
    word = tokens[0].text.lower() if tokens[0].type == "NAME" else ""
    if word == "arg" and len(tokens) > 2 and tokens[1].text == "max":
        word, tokens = "argmax", tokens[1:]
    if word == "argmax" and len(tokens) > 1:
        return _parse_argmax(context, tokens)
    is_bare_name = len(tokens) == 1 and not context.scope.find_number(tokens[0].text)
    if word in GRAPH_QUERY_NAMES and (is_bare_name or tree.is_single_node(tokens[1:], "group")):
        return _parse_graph_query(context, cast(GraphKind, GRAPH_QUERY_NAMES[word]), tokens)
    if word == "dsep" and tree.is_single_node(tokens[1:], "group"):
        return _parse_separation(context, tokens[1])
    claims = parse_claims(context, tokens)
    if len(claims) > 1:
        hint = "Ask each half alone, as in A implies B."
        raise context.create_error(tokens, "this asks several things at once", hint)
    if claims and isinstance(claims[0], Relation) and pairing.pair_variables(claims[0]):
        pairing.reject_unpaired_variables(context, tokens, claims[0])
    if not claims and events.has_only_events(context, tokens):
        text = context.quote_tokens(tokens)
        message = f"{text} is an event, not a number"
        raise context.create_error(tokens, message, f"Ask for P({text}).")
    return claims[0] if claims else expressions.parse_expression(context, tokens)


def _parse_argmax(context: ParseContext, tokens: Tokens) -> Argmax:
    inner = tree.strip_brackets(tokens[1:])
    term = expressions.parse_expression(context, inner)
    if isinstance(term, Measure) and term.kind == "posterior":
        return Argmax(term)
    if isinstance(term, Prob) and inner[0].text in PROBABILITY_NAMES:
        left, _ = events.split_conditional(context, inner[1].contents)
        target = events.parse_variable_list(context, left)
        if find_subterms(target, VariableRef):
            return Argmax(Prob(target, term.given))
    hint = "Leave a name without a state left of the bar, as in argmax P(X | A)."
    raise context.create_error(tokens, "argmax needs a probability with something to choose", hint)


def _parse_graph_query(context: ParseContext, kind: GraphKind, tokens: Tokens) -> GraphQuery:
    arguments = _resolve_variables(context, tokens[1].contents) if len(tokens) > 1 else ()
    if kind == "factorization" and arguments:
        message = f"{kind} is about the whole network"
        raise context.create_error(tokens, message, f"Write just {kind}.")
    has_extra_arguments = kind != "reorder" and len(arguments) > 1
    if has_extra_arguments or not (arguments or kind in GLOBAL_GRAPH_QUERIES):
        example = "reorder(B, A, C)" if kind == "reorder" else f"{kind}(A)"
        expected_text = "the variables in their new order" if kind == "reorder" else "one name"
        raise context.create_error(tokens, f"{kind} needs {expected_text}", f"Write {example}.")
    return GraphQuery(kind, arguments)


def _parse_separation(context: ParseContext, group: Node) -> DSeparation:
    pair, given = events.split_conditional(context, group.contents)
    sides = tree.split_tokens(pair, ("PERP",) if tree.has_type(pair, "PERP") else ("COMMA",))[0]
    if len(sides) != 2:
        hint = "Put a set in braces, as in dsep({A, B}, C | D)."
        raise context.create_error([group], "dsep needs two names or sets before the bar", hint)
    return DSeparation(*(_resolve_variables(context, side) for side in (*sides, given)))


def _resolve_variables(context: ParseContext, tokens: Tokens) -> tuple[Variable, ...]:
    if tree.is_single_node(tokens, "EMPTY", "group") and not tokens[0].contents:
        return ()
    return tuple(
        create_parameter_node(parameter)
        if (parameter := lookup.find_random_parameter(context, name))
        else events.resolve_variable(context, name)
        for name in tree.split_at_commas(context.merge_names(tree.strip_brackets(tokens)))
    )


def parse_method(
    context: ParseContext, tokens: Tokens, clause_by_keyword: dict[str, Tokens]
) -> Method:
    if "by" not in clause_by_keyword:
        hint = "Write by total_probability over B, or by elimination order A, B."
        message = f"{next(iter(clause_by_keyword))} needs a method before it"
        raise context.create_error(tokens, message, hint)
    text = context.quote_tokens(clause_by_keyword["by"])
    words = re.findall(r"[a-z]+", re.sub("['’]s?", "", text.lower()))
    name = "_".join(word for word in words if word not in ("the", "law", "of"))
    if name not in METHODS:
        hint = f"Use one of {', '.join(get_args(MethodName))}."
        if suggestion := suggest_name(name, METHODS):
            hint = f"Did you mean {suggestion}?"
        message = f"there is no method named {text}"
        raise context.create_error(clause_by_keyword["by"], message, hint)
    method = cast(MethodName, METHODS[name])
    if "order" in clause_by_keyword and method != "elimination":
        message = "only elimination takes an order"
        raise context.create_error(clause_by_keyword["order"], message, "Remove it.")
    partitions = tuple(
        events.parse_variable_list(context, item)
        for item in tree.split_at_commas(clause_by_keyword.get("over", ()))
    )
    order = _resolve_variables(context, clause_by_keyword.get("order", ()))
    return Method(method, partitions, order)
