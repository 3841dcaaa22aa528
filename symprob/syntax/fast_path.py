"""Fast path for simple queries, which programs issue in bulk.

`P(X = a | Y = b, Z)` is parsed by a regex and lookups. Any other form falls back to the grammar.
"""

import re

from symprob.core.diagnostics import SourceLocation
from symprob.core.problems import Question
from symprob.core.terms import CERTAIN_EVENT, TRUE, And, Event, Is, Prob, Variable
from symprob.syntax.scope import Scope, create_bare_event

type Side = list[tuple[Variable, str]]
"""(variable, state) pairs. The state of a free variable is the empty string."""

_QUOTED = r'"([^"\\\n]+)"'
# Matches one item and its trailing comma, or else the remaining text with all groups empty.
_ITEM = re.compile(
    rf" *(?:([A-Za-z]\w*)|{_QUOTED}) *(?:= *(?:(\w+)|{_QUOTED}) *)?(?:,(?=.)|\Z)|.+",
    re.ASCII | re.DOTALL,
)


def parse_simple_question(text: str, scope: Scope, file: str) -> Question | None:
    if (sides := parse_simple_sides(text, scope, allow_free_variables=True)) is None:
        return None
    prob = Prob(*map(_build_event, sides))
    return Question(prob, None, (), "", text, SourceLocation(file, 1, 1, len(text), text))


def parse_simple_sides(
    text: str, scope: Scope, allow_free_variables: bool = False
) -> tuple[Side, Side] | None:
    """Return the query and the evidence in `text`, or None if it is not a simple query."""
    if text[:2] != "P(" or text[-1] != ")":
        return None
    left, bar, right = text[2:-1].partition("|")
    query = _parse_side(left, scope, allow_free_variables)
    given = _parse_side(right, scope, allow_free_variables)
    return (query, given) if query and (given or not bar) else None


def _parse_side(text: str, scope: Scope, allow_free_variables: bool) -> Side:
    """Parse `text` as one side of the bar; return [] if the fast path does not apply."""
    entry_by_name: dict[str, tuple[Variable, str]] = {}
    for name, quoted_name, label, quoted_label in _ITEM.findall(text):
        variable = scope.variables.get(name := name or quoted_name)
        if variable is None or name in entry_by_name or not variable.states:
            return []
        if state := label or quoted_label:
            if state not in variable.states or (label and scope.find_variable(label)):
                return []
        elif variable.is_event:
            state = TRUE
        elif not allow_free_variables:
            return []
        entry_by_name[name] = variable, state
    return list(entry_by_name.values())


def _build_event(side: Side) -> Event:
    parts = tuple(
        Is(variable, state) if state else create_bare_event(variable) for variable, state in side
    )
    return And(parts) if len(parts) > 1 else parts[0] if parts else CERTAIN_EVENT
