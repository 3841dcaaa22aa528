"""A pass before name resolution that classifies each name's use as an event or a number."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import pairwise

from msgspec import Struct, field

from symprob.core.terms import Variable
from symprob.learning.cells import is_total
from symprob.syntax import comparisons, names, tables, tree
from symprob.syntax.atoms import is_infix_binomial
from symprob.syntax.claims import RELATION_TYPES, is_event_relation
from symprob.syntax.context import ParseContext
from symprob.syntax.events import SET_OPERATORS
from symprob.syntax.expressions import has_event_operator
from symprob.syntax.names import PROBABILITY_NAMES, normalize_name
from symprob.syntax.tree import COMPARISON_TYPES, NAME_TYPES, OPERAND_TYPES, Node, Tokens

SENTINEL_NODE = Node("", "", 0, 0)
OPERAND_START_TYPES = (*OPERAND_TYPES, "NOT", "OVERLINE")


class NameUsage(Struct):
    """The names used as events and the names used as numbers, in source order."""

    is_p_numeric: bool = False
    events: dict[str, None] = field(default_factory=dict)
    numbers: dict[str, None] = field(default_factory=dict)

    def scan_fact(self, context: ParseContext, tokens: Tokens) -> None:
        segments, operators = tree.split_comparison(tokens)
        if is_event_relation(tokens):
            for segment in [tokens] if tree.has_type(tokens, *RELATION_TYPES) else segments:
                self.scan_event(context, segment)
        elif operators:
            self.scan_expression(context, tokens)

    def scan_event(self, context: ParseContext, tokens: Tokens) -> None:
        separator_types = ("COMMA", "BAR", *RELATION_TYPES, *SET_OPERATORS)
        for segment in tree.split_tokens(context.merge_names(tokens), separator_types)[0]:
            (left, *_), operators = tree.split_comparison(segment)
            if tree.has_type(operators, "LT", "LE", "GT", "GE") or tree.has_type(left, "NUMBER"):
                continue  # arithmetic declares no event, so an undefined name is an error
            prose = {
                *_find_prose_tokens(left),
                *_iter_hyphenated_words(left),
                *(n for n in left[:-1] if n.text == "do"),
            }
            for node in left:
                if node.text in names.OPERATOR_HOMOGLYPHS and node not in (left[0], left[-1]):
                    continue
                if node.text == "c" and node is not left[0]:  # Aᶜ, copied from a PDF
                    continue
                if node.type == "group":
                    self.scan_event(context, node.contents)
                elif node.type in NAME_TYPES and node not in prose:
                    self.events[tree.get_name(node)] = None

    def scan_expression(self, context: ParseContext, tokens: Tokens) -> None:
        nodes = [node for _, node in tree.iter_unconditional_nodes(tokens)]
        pairs = pairwise([*nodes, SENTINEL_NODE])
        prose = {*_find_prose_tokens(tokens), *_iter_operator_letters(tokens)}
        for node, following in pairs:
            if node.type in ("SUM", "MAX") or self._is_statistic_call(node, following):
                next(pairs, None)  # its index or its brackets hold no parameter
                if node.text in PROBABILITY_NAMES:
                    self.scan_event(context, following.contents)
            elif is_infix_binomial(node, following):
                next(pairs, None)
            elif node in prose:
                continue
            elif node.type == "NAME" and not _is_function(normalize_name(node.text), following):
                self.numbers[normalize_name(node.text)] = None
            elif node.parts and not has_event_operator(node.parts):
                self.scan_expression(context, node.parts)

    def _is_statistic_call(self, name: Node, group: Node) -> bool:
        """Return whether `name` and `group` are a call (P(A), E[X]), not a product (N(1 − p))."""
        if name.type != "NAME" or name.text not in names.STATISTIC_NAMES or group.type != "group":
            return False
        if name.text not in ("p", "N", "H", "I"):
            return True
        if tree.has_type(group.parts, "BAR", *COMPARISON_TYPES):
            return True
        if name.text == "p" and self.is_p_numeric:
            return False
        return not any(leaf.type == "NUMBER" or leaf.text == "p" for leaf in group.iter_nodes())


def _find_prose_tokens(tokens: Tokens) -> set[Node]:
    """Return the `tokens` that may be prose, as in `only A` or `0.3 (roughly)`.

    Such an occurrence declares no event or parameter, though another occurrence may.
    """
    candidates = set()
    for left, right in pairwise(tokens):
        is_separated = left.end < right.start or left.start == right.start  # as in one \text{ }
        is_juxtaposed = left.type in OPERAND_TYPES and right.type in OPERAND_START_TYPES
        is_spaced = is_juxtaposed and is_separated
        is_algebra = left.text.isdecimal() or tree.has_type(left.parts, "PLUS", "MINUS")  # 2 rate
        is_operator = not names.OPERATOR_LETTERS.keys().isdisjoint((left.text, right.text))
        if is_spaced and not (is_operator or is_algebra or _is_function(left.text, right)):
            candidates |= {left, right}
    return set(filter(_is_prose, candidates))


def _iter_operator_letters(tokens: Tokens) -> Iterator[Node]:
    """Yield the letters in `tokens` that are probably operators: P(A) x P(B), 5P2, A₅²."""
    padded = [SENTINEL_NODE, *tokens, SENTINEL_NODE]
    for before, node, after in zip(padded, tokens, padded[2:], strict=False):
        has_exponent = after.type in ("power", "SUPERSCRIPT")
        is_attached = before.type == "NUMBER" and before.end == node.start
        if re.fullmatch(names.COMBINATORIAL_PATTERN, node.text) and (has_exponent or is_attached):
            yield node
        is_numeric = after.type == "group" and not tree.has_type([*after.iter_nodes()], "NAME")
        if node.text == "x" and before.parts and (after.text in PROBABILITY_NAMES or is_numeric):
            yield node


def _iter_hyphenated_words(tokens: Tokens) -> Iterator[Node]:
    """Yield the hyphenated words in `tokens`: `non-smoker` is probably not a difference."""
    for left, operator, right in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_hyphen = operator.type == "MINUS" and right.start - left.end == 1
        if is_hyphen and _is_prose(left) and _is_prose(right) and right.text.islower():
            yield from (left, right)


def _is_prose(node: Node) -> bool:
    if node.type == "group":
        return bool(node.contents) and all(map(_is_prose, node.contents))
    text = normalize_name(node.text)
    return node.type == "NAME" and text.isalpha() and len(text) > 1 and not text.isupper()


def _is_function(name: str, following: Node) -> bool:
    """Return whether `name` before `following` can only be a function, even an undefined one."""
    if following.type != "group":
        is_exp = name == "e" and following.type == "power"
        return is_exp or (name in names.PREFIX_FUNCTIONS and following is not SENTINEL_NODE)
    if name != "p" and tree.has_type(following.parts, "COMMA"):
        return True
    if name == "C":
        return False
    return (
        name in names.FUNCTIONS
        or tree.is_single_node(following.contents, *NAME_TYPES)
        or tree.has_type(following.parts, "BAR")
    )


class LabelCollector:
    """The state labels that table rows give to each name in a table heading."""

    def __init__(self) -> None:
        self.states_by_name: dict[str, dict[str, None]] = defaultdict(dict)
        self._normalized_states: dict[str, set[str]] = defaultdict(set)

    def scan_table(self, context: ParseContext, statement: Node) -> None:
        heads, parents = tables.parse_heading(context, statement)
        heading_names = [
            tree.get_name(tokens[0]) if tree.is_single_node(tokens, *NAME_TYPES) else None
            for tokens in heads + parents
        ]
        column_names = heading_names[len(heads) :] if parents else heading_names
        for name in filter(None, heading_names):
            self.states_by_name[name] |= {}
        rows = [tables.get_row_labels(context, row) for row in statement.find_children("row")]
        rows = [row for row in rows if len(row) == len(column_names)]
        states = [[comparisons.get_label(context, label) for label in row] for row in rows]
        # The rows AA, Aa and aa differ only in letter case.
        is_case_sensitive = len({str(row).casefold() for row in states}) < len(rows)
        for row, row_states in zip(rows, states, strict=True):
            for head, label, state in zip(column_names, row, row_states, strict=True):
                if not head or tables.is_wildcard(label) or self._has_label(head, label, state):
                    continue
                is_let = head in context.scope.pending_lets
                if not is_let and not context.scope.find_ignoring_case(head):
                    known_states = () if is_case_sensitive else self.states_by_name[head]
                    _reject_spurious_state(context, label, head, known_states)
                self.states_by_name[head][state] = None
                self._normalized_states[head].add(normalize_name(state))

    def _has_label(self, head: str, label: Tokens, state: str) -> bool:
        """Return whether `head` has `state` already. Unquoted, `a_0` and `a0` are one state."""
        is_alias = (
            tree.is_single_node(label, "NAME")
            and normalize_name(state) in self._normalized_states[head]
        )
        return is_alias or state in self.states_by_name[head]

    def build_variables(self) -> list[Variable]:
        """Return a discrete variable for each name whose labels are not those of an event."""
        return [
            Variable(name, tuple(labels), "discrete")
            for name, labels in self.states_by_name.items()
            if not all(_is_event_label(name, label) for label in labels)
        ]


def _reject_spurious_state(
    context: ParseContext, label: Tokens, head: str, known_states: Container[str]
) -> None:
    """Raise an ambiguity error if `label` is a total or a case variant of one of `known_states`.

    Either would silently become an additional state of `head`.
    """
    state = comparisons.get_label(context, label)
    hint = f"If it is a state of its own, declare: var {head} in {{…}}."
    if is_total(state, include_margin_labels=True):
        readings = f"a state of {head}", "a total"
        context.choose_reading(label, *readings, hint=f"Leave totals out. {hint}")
    for case_variant in (state.lower(), state.capitalize(), state.upper()):
        if case_variant in known_states and not _is_event_label(head, state):
            readings = f"the same as {case_variant}", "another state"
            rewrites = case_variant, readings[1]
            context.choose_reading(label, *readings, hint=hint, rewrites=rewrites)


def _is_event_label(name: str, label: str) -> bool:
    stem = label.removeprefix("not ").strip("+-~¬!'")
    return (
        label.casefold() in names.BOOLEAN_STATES
        or normalize_name(stem).casefold() == normalize_name(name).casefold()
    )
