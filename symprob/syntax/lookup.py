"""Resolution of names inside P( ), and the errors for undefined names."""

from collections.abc import Sequence

from symprob.core.problems.problem import create_parameter_condition
from symprob.core.terms import (
    CERTAIN_EVENT,
    Event,
    Is,
    IsIn,
    Member,
    Parameter,
    Parents,
    VariableRef,
    find_subterms,
)
from symprob.syntax import comparisons
from symprob.syntax.context import ParseContext
from symprob.syntax.names import SAMPLE_SPACE, normalize_name, segment_name
from symprob.syntax.tree import NAME_TYPES, Node, Tokens, is_braced, is_single_node, split_at_commas

PROSE_WORD_HINTS = {  # space-separated words -> error hint
    "at least most exactly none all xor": "Count the events instead, as in P(A + B + C >= 2).",
    "neither nor no non but both either only": "Use and, or and not, as in P(A and not B).",
    "+ -": "Declare the results, as in var Test in {+, -}.",
}


def resolve_events(context: ParseContext, atom: Node) -> tuple[Event, ...]:
    """Resolve the name `atom` to one event, or to juxtaposed events: AB -> (A, B)."""
    candidates = find_event_readings(context, atom.text)
    if not candidates:
        raise create_unknown_event_error(context, atom)
    if len(candidates) > 1:
        return candidates[context.choose_reading([atom], *map(_describe_reading, candidates))]
    if len(set(candidates[0])) < len(candidates[0]) and not context.is_lenient:
        names = get_variable_names(candidates[0])
        deduplicated, first = "".join(dict.fromkeys(names)), names[0][0]
        hint = f"Name each trial, as in {first}1 {first}2, or declare: event {atom.text}."
        trials = " ".join(f"{name}{index}" for index, name in enumerate(names, 1))
        readings = f"just {deduplicated}", "the results of separate trials"
        context.choose_reading([atom], *readings, hint=hint, rewrites=(deduplicated, trials))
    for part in () if context.is_lenient else candidates[0]:
        if isinstance(part, VariableRef) and part.variable.kind != "discrete":
            comparisons.reject_feature(context, [atom], part.variable)
    return candidates[0]


def find_event_readings(context: ParseContext, name: str) -> list[tuple[Event, ...]]:
    scope, normalized = context.scope, normalize_name(name)
    if index := context.indices.get(normalized):
        return [(VariableRef(index),)]
    if isinstance(local_value := context.local_names.get(normalized), Event):
        return [(local_value,)]
    readings = scope.find_readings(name)
    if not readings and context.is_lenient and normalized in scope.random_parameters:
        return [(create_parameter_condition(Parameter(normalized)),)]
    if not readings and len(name) > 2:  # retry in another letter case; A and a stay distinct
        variants = name.lower(), name.title()
        owners = dict.fromkeys(v for variant in variants for v in scope.find_state_owners(variant))
        readings = [(Is(v, state),) for v in owners if (state := scope.find_state(v, name))]
    return readings or ([(CERTAIN_EVENT,)] if name == SAMPLE_SPACE else [])


def find_random_parameter(context: ParseContext, tokens: Tokens) -> Parameter | None:
    """Return the parameter with a prior that `tokens` names, or None."""
    name = normalize_name(tokens[0].text) if is_single_node(tokens, "NAME") else ""
    is_random = name in context.scope.random_parameters and not context.scope.find_variable(name)
    return Parameter(name) if is_random else None


def find_parents(context: ParseContext, tokens: Tokens) -> Parents | None:
    """Return the parents that `tokens` name, if they are π(X_i) in a network of any size."""
    is_call = context.scope.families and is_single_node(tokens[1:], "group")
    if not is_call or normalize_name(tokens[0].text).lower() not in ("π", "pa", "parents"):
        return None
    arguments = tokens[1].contents
    member = context.scope.find_members(arguments[0].text) if len(arguments) == 1 else None
    if not isinstance(member, Member):
        return None
    is_network = context.scope.families[member.prototype.name].structure == "network"
    return Parents(member) if is_network else None


def find_state_set(context: ParseContext, tokens: Tokens) -> Event | None:
    """Return the event `X in {a, b}` if `tokens` is `{a, b}`, several states of one variable."""
    members = split_at_commas(context.merge_names(tokens[0].contents)) if is_braced(tokens) else []
    if len(members) < 2 or not all(is_single_node(member, *NAME_TYPES) for member in members):
        return None
    labels = [member[0].text for member in members]
    scope = context.scope
    if any(map(scope.find_variable, labels)):
        return None
    owners = [
        variable
        for variable in scope.find_state_owners(labels[0])
        if all(variable in scope.find_state_owners(label) for label in labels)
    ]
    if not owners:
        return None
    readings = [f"{owner.name} in {context.quote_tokens(tokens)}" for owner in owners]
    owner = owners[context.choose_reading(tokens, *readings) if len(owners) > 1 else 0]
    states = (comparisons.resolve_state(context, owner, member) for member in members)
    return IsIn(owner, tuple(dict.fromkeys(states)))


def get_variable_names(parts: Sequence[Event]) -> list[str]:
    return [find_subterms(part, Is)[0].variable.name for part in parts]


def _describe_reading(reading: tuple[Event, ...]) -> str:
    first = reading[0]
    assert isinstance(first, Is | VariableRef)
    if isinstance(first, Is) and not first.variable.is_event:
        return f"{first.variable.name} = {first.state}"
    return " and ".join(get_variable_names(reading)) if len(reading) > 1 else first.variable.name


def create_unknown_event_error(context: ParseContext, name: Node) -> Exception:
    scope = context.scope
    candidates = [*scope.variables, *(s for v in scope.variables.values() for s in v.states[:20])]
    hint = f"Declare it, as in event {name.text}. A name of several words goes in quotes."
    if suggestion := scope.suggest_compound(name.text):
        candidates, hint = [], f"Write {suggestion}, or declare a new event: event {name.text}."
    for words, word_hint in PROSE_WORD_HINTS.items():
        if name.text.lower() in words.split():
            candidates, hint = [], word_hint
    if normalize_name(name.text) in scope.random_parameters:
        candidates = []
        hint = "A parameter with a prior needs no arrow, and may stand right of a bar."
    symbols = {*scope.variables, name.text}
    compound_names = (
        other
        for other in scope.variables
        for segmentation in segment_name(other, symbols)
        if name.text in segmentation
    )
    if compound_name := next(compound_names, ""):
        candidates, hint = [], f"If {compound_name} is an intersection, declare: event {name.text}."
    message = f"the problem has no event, variable or state named {name.text}"
    candidates = [word for word in candidates if word != name.text]
    return context.create_unknown_name_error(name, message, candidates, hint)
