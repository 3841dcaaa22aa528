"""A minimal LaTeX syntax tree, parsed by pylatexenc. Commands are not yet bound to arguments."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct
from pylatexenc import latexwalker, macrospec

from symprob.formats.workings.mapped_text import MappedText

# The parser has no command specifications, so arguments are consumed during expansion, as in TeX.
_CONTEXT = macrospec.LatexContextDb()
_CONTEXT.set_unknown_macro_spec(macrospec.MacroSpec(""))
_CONTEXT.set_unknown_environment_spec(macrospec.EnvironmentSpec(""))
# $ also occurs in prices and % in percentages, so both are masked before parsing.
_DOLLAR = r"(?<!\\)\$"
_MASKED_IN_DOCUMENT = re.compile(rf"{_DOLLAR}|(?<=\d)%")
_MASKED_IN_FRAGMENT = re.compile(rf"{_DOLLAR}|(?<!\\)(?<!^)%", re.MULTILINE)
_GROUPING_TOKEN = re.compile(r"\\(?P<command>begin|end)\b|\\.|%.*|[{}]")


class Command(Struct, frozen=True):
    name: str
    source: MappedText


class Group(Struct, frozen=True):
    """Nodes in braces, between math delimiters, or in an environment."""

    name: str  # the opening delimiter, or the name of the environment without its star
    children: list[Node]
    source: MappedText
    is_closed: bool = True


type Node = MappedText | Command | Group


def parse_latex(source: MappedText, is_document: bool) -> list[Node]:
    """Parse `source`. Unless `is_document`, only a % that starts a line starts a comment."""
    masked_pattern = _MASKED_IN_DOCUMENT if is_document else _MASKED_IN_FRAGMENT
    masked_text = masked_pattern.sub("?", source.text)
    masked_text = _mask_unpaired_environments(masked_text) if is_document else masked_text
    walker = latexwalker.LatexWalker(masked_text, _CONTEXT, tolerant_parsing=True)
    return list(_convert_nodes(walker.get_latex_nodes()[0], source))


def _mask_unpaired_environments(text: str) -> str:
    r"""Return `text` with each \begin or \end that is unpaired within its braces made a command.

    The parser would otherwise extend the macro body `{\begin{equation}}` to the end of the file.
    """
    characters = list(text)
    groups: list[list[re.Match[str]]] = [[]]  # the unpaired delimiters of each open brace group
    for token in _GROUPING_TOKEN.finditer(text):
        unpaired = groups[-1]
        if token["command"] == "end" and unpaired and unpaired[-1]["command"] == "begin":
            unpaired.pop()
        elif token["command"]:
            unpaired.append(token)
        elif token[0] == "{":
            groups.append([])
        elif token[0] == "}" and len(groups) > 1:
            for delimiter in groups.pop():
                characters[delimiter.start("command")] = "X"
    return "".join(characters)


def _convert_nodes(nodes: Iterable[Any], source: MappedText) -> Iterator[Node]:
    for node in nodes:
        text = source[node.pos : node.pos + node.len]
        match node:
            case latexwalker.LatexCommentNode():
                yield text[-1:].replace_text("\n" * ("\n" in text.text))
            case latexwalker.LatexMacroNode():
                length = 1 + len(node.macroname)
                yield from (Command(node.macroname, text[:length]), text[length:])
            case latexwalker.LatexEnvironmentNode():
                children = list(_convert_nodes(node.nodelist, source))
                yield Group(node.environmentname.rstrip("*"), children, text)
            case latexwalker.LatexGroupNode() | latexwalker.LatexMathNode():
                opening, closing = node.delimiters
                children = list(_convert_nodes(node.nodelist, source))
                last_end = max((child.pos + child.len for child in node.nodelist), default=0)
                is_closed = text.text.endswith(closing) and last_end < node.pos + node.len
                yield Group(opening, children, text, is_closed)
            case _:
                yield text


class NodeQueue(deque[Node]):
    """The nodes that remain to be expanded."""

    def pop_prefix(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Remove a match of `pattern` from the text at the head of the queue."""
        while self and isinstance(self[0], MappedText) and not self[0]:
            self.popleft()
        if not self or not isinstance(head := self[0], MappedText):
            return None
        if match := pattern.match(head.text):
            self[0] = head[match.end() :]
        return match

    def pop_argument(self) -> list[Node]:
        """Remove a group, a command or one character, and return it without its braces."""
        while self:
            node = self.popleft()
            if isinstance(node, Group) and node.name == "{" and node.is_closed:
                return node.children
            if not isinstance(node, MappedText):
                return [node]
            if (start := len(node) - len(node.text.lstrip())) < len(node):
                self.appendleft(node[start + 1 :])
                return [node[start : start + 1]]
        return []

    def pop_option(self) -> list[Node] | None:
        """Remove an optional argument in square brackets, and return its content."""
        if not self.pop_prefix(_OPTION_START):
            return None
        option: list[Node] = []
        while self:
            node = self.popleft()
            if isinstance(node, MappedText) and (end := node.text.find("]")) >= 0:
                self.appendleft(node[end + 1 :])
                return [*option, node[:end]]
            option.append(node)
        return option


_OPTION_START = re.compile(r" ?\[")
