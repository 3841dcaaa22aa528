"""The parse tree, with one node class for tokens, formulas and statements."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from symprob.syntax.names import normalize_name

ELLIPSIS = ", …,"
NAME_TYPES = frozenset({"NAME", "STRING"})
OPERAND_TYPES = (*NAME_TYPES, "NUMBER", "group", "fraction")
COMPARISON_TYPES = frozenset({"EQ", "NE", "LT", "LE", "GT", "GE", "IN", "NOT_IN"})
SUFFIX_TYPES = frozenset({"power", "SUPERSCRIPT", "COMPLEMENT", "FACTORIAL", "POLARITY"})
PREFIX_TYPES = frozenset({"SIGN", "NOT", "OVERLINE", "ROOT"})


class Node(Struct, eq=False):
    type: str  # the name of its terminal or rule in the grammar
    text: str  # empty unless the node is a token
    start: int
    end: int
    parts: Sequence[Node] = ()

    @classmethod
    def from_rule(cls, rule: str, parts: list[Node]) -> Node:
        start, end = (parts[0].start, parts[-1].end) if parts else (0, 0)
        return cls(str(rule), "", start, end, parts)

    @property
    def children(self) -> Sequence[Node]:
        """Alias of `parts`, which lark requires."""
        return self.parts

    @property
    def contents(self) -> Tokens:
        """The nodes between the brackets of a group."""
        return self.parts[1:-1]

    def find_children(self, *types: str) -> list[Node]:
        return [part for part in self.parts if part.type in types]

    def iter_nodes(self) -> Iterator[Node]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.parts)


type Tokens = Sequence[Node]
"""Operands and operators in source order, not yet grouped by precedence."""


class Operand(Struct):
    """An atom with its prefix and suffix operators, such as ¬A or x²."""

    prefixes: list[Node]
    atom: Node
    suffixes: list[Node]

    @property
    def tokens(self) -> Tokens:
        return [*self.prefixes, self.atom, *self.suffixes]


def get_name(node: Node) -> str:
    """Return the text of `node`: verbatim if it is quoted, otherwise normalized."""
    return node.text if node.type == "STRING" else normalize_name(node.text)


def has_type(tokens: Tokens, *types: str) -> bool:
    return not {node.type for node in tokens}.isdisjoint(types)


def is_single_node(tokens: Tokens, *types: str) -> bool:
    """Return whether `tokens` is exactly one node whose type is in `types`."""
    return len(tokens) == 1 and tokens[0].type in types


def split_tokens(tokens: Tokens, types: Collection[str]) -> tuple[list[Tokens], list[Node]]:
    """Split `tokens` at each node whose type is in `types`; return the segments and separators."""
    segments: list[Tokens] = []
    separators = []
    start = 0
    for index, node in enumerate(tokens):
        if node.type in types:
            segments.append(tokens[start:index])
            separators.append(node)
            start = index + 1
    segments.append(tokens[start:])
    return segments, separators


def split_at_commas(tokens: Tokens) -> list[Tokens]:
    return split_tokens(tokens, ("COMMA",))[0] if tokens else []


def enclose_tokens(tokens: Tokens) -> Node:
    """Return a group node that wraps `tokens` in parentheses."""
    start, end = tokens[0].start, tokens[-1].end
    opening, closing = Node("OPEN", "(", start, start), Node("CLOSE", ")", end, end)
    return Node.from_rule("group", [opening, *tokens, closing])


def is_braced(tokens: Tokens) -> bool:
    """Return whether `tokens` is one non-empty group in braces."""
    return (
        is_single_node(tokens, "group")
        and tokens[0].parts[0].text == "{"
        and bool(tokens[0].contents)
    )


def strip_brackets(tokens: Tokens) -> Tokens:
    """Return `tokens` without one enclosing pair of brackets: (a + b) -> a + b."""
    return tokens[0].contents if is_single_node(tokens, "group") and tokens[0].contents else tokens


def group_operands(tokens: Tokens) -> list[Operand]:
    """Group the juxtaposed `tokens` into operands: ¬A B' -> [¬A, B']."""
    result: list[Operand] = []
    prefixes = []
    for node in tokens:
        if node.type in PREFIX_TYPES:
            prefixes.append(node)
        elif node.type in SUFFIX_TYPES and result:
            result[-1].suffixes.append(node)
        else:
            result.append(Operand(prefixes, node, []))
            prefixes = []
    return result


def iter_unconditional_nodes(tokens: Tokens) -> Iterator[tuple[int, Node]]:
    """Yield (index, node) for each of `tokens` that is not between an `if` and its `else`."""
    in_condition = False
    for index, node in enumerate(tokens):
        if node.type in ("IF", "ELSE"):
            in_condition = node.type == "IF"
        elif not in_condition:
            yield index, node


def split_comparison(tokens: Tokens) -> tuple[list[Tokens], list[Node]]:
    """Return the sides and the operators of the comparison chain in `tokens`."""
    operator_indices = [
        index for index, node in iter_unconditional_nodes(tokens) if node.type in COMPARISON_TYPES
    ]
    bounds = pairwise([-1, *operator_indices, len(tokens)])
    sides = [tokens[start + 1 : end] for start, end in bounds]
    return sides, [tokens[index] for index in operator_indices]
