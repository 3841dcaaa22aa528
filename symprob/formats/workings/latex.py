"""Expansion of LaTeX to plain lines: macros applied, layout removed, tables split into cells."""

import re
from collections.abc import Iterable, Iterator
from string import ascii_lowercase

from msgspec import Struct

from symprob.core import limits
from symprob.core.diagnostics import LimitError
from symprob.formats.workings import latex_commands as commands
from symprob.formats.workings.document import (
    CELL_SEPARATOR,
    COLUMN_BREAK,
    NEWLINE,
    PICTURE,
    THIN_SPACE,
)
from symprob.formats.workings.latex_nodes import Command, Group, Node, NodeQueue, parse_latex
from symprob.formats.workings.mapped_text import MappedText

DEFINITION_COMMANDS = frozenset(
    {"def", "newcommand", "renewcommand", "providecommand", "DeclareMathOperator"}
)
PARAMETER = re.compile(r"#(\d)")
DEF_PARAMETERS = re.compile(r"(?:\s*#\d)*")
STAR = re.compile(r"\*")
INVISIBLE_DELIMITER = re.compile(r"\s*\.(?!\d)")
ROW_SPACING = re.compile(r"\*?(?:\[-?[\d.]+ ?\w\w\])?")
SUBSCRIPT, SUPERSCRIPT = re.compile(r"\s*_"), re.compile(r"\s*\^")
LENGTH_ASSIGNMENT = re.compile(r" ?= ?[\d.]+(?:pt|em|cm|mm|in)\b")
# In an alignment, a second & starts the column of reasons or the next equation.
ALIGNMENT = re.compile(r"(?P<column>&\s*&(?!\s*=))|&")
ROW_END = "\x1e"  # a \\ within a table, where a line break of the source ends no row
ROMAN_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
LETTERED_LIST = re.compile(r"alph|\ba\b", re.IGNORECASE)
ROMAN_LIST = re.compile(r"roman|\bi\b", re.IGNORECASE)


class Macro(Struct, frozen=True):
    parameter_count: int
    body: list[Node]
    default: list[Node] | None = None  # of an optional first argument


class LatexExpander:
    """A macro expander for the fragments of one document. Definitions persist across fragments."""

    def __init__(self, is_document: bool) -> None:
        self.is_document = is_document  # a .tex file, and not LaTeX within other text
        self.macros: dict[str, Macro] = {}
        self.item_labels: list[Iterator[str]] = []  # of each open list
        self.row_end = "\n"
        self.remaining_length = limits.EXPANDED_CHARACTERS

    def expand_text(self, source: MappedText) -> MappedText:
        try:
            nodes = parse_latex(source, self.is_document)
            return _remove_alignment(self._expand_body(nodes))
        except RecursionError:
            raise LimitError(
                "the LaTeX in this working is nested too deeply",
                "Check for a macro that uses itself, and for braces that are never closed.",
            ) from None

    def _expand_body(self, nodes: list[Node]) -> MappedText:
        """Expand the `document` environment if there is one, with the preamble's macros."""
        for index, node in enumerate(nodes):
            if isinstance(node, Group) and node.name == "document":
                self._expand_nodes(nodes[:index])
                return self._expand_nodes(node.children)
        return self._expand_nodes(nodes)

    def _expand_nodes(self, nodes: Iterable[Node]) -> MappedText:
        queue, parts = NodeQueue(nodes), list[MappedText]()
        while queue:
            match node := queue.popleft():
                case MappedText():
                    parts.append(node)
                case Group():
                    parts.append(self._expand_group(node, parts[-1].text if parts else "\n"))
                case Command(name) if name in commands.INFIX_COMMANDS and name not in self.macros:
                    operands = MappedText.concatenate_parts(parts), self._expand_nodes(queue)
                    return _format_binary(node, *operands)
                case Command():
                    parts.append(self._expand_command(node, queue))
        return MappedText.concatenate_parts(parts)

    def _expand_command(self, command: Command, queue: NodeQueue) -> MappedText:
        name, source = command.name, command.source
        if name in self.macros:
            self._apply_macro(self.macros[name], command, queue)
        elif name in DEFINITION_COMMANDS:
            self._define_macro(name, queue)
        elif name in commands.TEMPLATES:
            return self._apply_template(command, queue)
        elif name in commands.BINARY_COMMANDS:
            operands = [self._expand_nodes(queue.pop_argument()) for _ in range(2)]
            return _format_binary(command, *operands)
        elif name == "item":
            return self._expand_item(command, queue)
        elif name == "\\":
            queue.pop_prefix(ROW_SPACING)
            return source.replace_text(self.row_end)
        elif name.isspace():
            return source.replace_text("\n" if name == "\n" else THIN_SPACE)
        elif name in commands.SYMBOLS:
            if name in ("left", "right"):
                queue.pop_prefix(INVISIBLE_DELIMITER)
            return source.replace_text(commands.SYMBOLS[name])
        elif name not in commands.DECLARATIONS and not queue.pop_prefix(LENGTH_ASSIGNMENT):
            queue.pop_prefix(STAR)
            return source + " " * (not queue.pop_prefix(_STARTS_ARGUMENT))
        return MappedText()

    def _apply_template(self, command: Command, queue: NodeQueue) -> MappedText:
        parameter_count, template = commands.TEMPLATES[command.name]
        queue.pop_prefix(STAR)
        arguments = []
        for _ in range(parameter_count):
            while queue.pop_option() is not None:
                pass
            arguments.append(queue.pop_argument())
        is_brace = command.name.endswith("brace")
        if is_brace and (queue.pop_prefix(SUBSCRIPT) or queue.pop_prefix(SUPERSCRIPT)):
            queue.pop_argument()  # the label of the brace
        body = [command.source.replace_text(template)]
        return self._expand_nodes(_substitute_arguments(body, arguments))

    def _define_macro(self, command_name: str, queue: NodeQueue) -> None:
        queue.pop_prefix(STAR)
        target = next((node for node in queue.pop_argument() if isinstance(node, Command)), None)
        default = None
        if command_name == "def":
            parameters = queue.pop_prefix(DEF_PARAMETERS)
            parameter_count = parameters[0].count("#") if parameters else 0
        else:
            count_text = self._expand_nodes(queue.pop_option() or []).text.strip()
            parameter_count = int(count_text[:1]) if count_text.isdecimal() else 0
            default = queue.pop_option()
        body = queue.pop_argument()
        # Ignore a definition of \indep: its body is rules and kerns, which do not parse as ⊥.
        if target and commands.SYMBOLS.get(target.name) != "⊥":
            self.macros[target.name] = Macro(parameter_count, body, default)

    def _apply_macro(self, macro: Macro, command: Command, queue: NodeQueue) -> None:
        arguments = [] if macro.default is None else [queue.pop_option() or macro.default]
        arguments += (queue.pop_argument() for _ in range(len(arguments), macro.parameter_count))
        expansion = _substitute_arguments(_relocate_nodes(macro.body, command.source), arguments)
        self.remaining_length -= 1 + _measure_node_length(expansion)
        if self.remaining_length < 0:
            raise LimitError(
                f"the macro \\{command.name} expands past the limit of "
                f"{limits.EXPANDED_CHARACTERS:,} characters",
                "Check for a macro that uses itself.",
            )
        queue.extendleft(reversed(expansion))

    def _expand_item(self, command: Command, queue: NodeQueue) -> MappedText:
        if (option := queue.pop_option()) is not None:
            return command.source.replace_text("\n") + self._expand_nodes(option) + " "
        label = next(self.item_labels[-1], "") if self.item_labels else ""
        return command.source.replace_text(f"\n{label} ")

    def _expand_group(self, group: Group, preceding_text: str) -> MappedText:
        if group.name[0].isalpha():
            return self._expand_environment(group)
        content = self._expand_nodes(group.children)
        opening, closing = group.source[:1], group.source[-1:]
        if group.name == "\\(":
            return content
        if group.name == "\\[":
            # Markdown writers escape square brackets in the same way: E\[X\].
            is_operand = re.search(r"(?:\w|[-+*/×(=#] ?)\Z", preceding_text)
            if is_operand and not self.is_document and "=" not in content.text:
                return opening.replace_text("[") + content + closing.replace_text("]")
            return opening.replace_text("\n") + content + closing.replace_text("\n")
        if self._is_scope(group, content):
            return content
        return opening + content + (closing if group.is_closed else "")

    def _is_scope(self, group: Group, content: MappedText) -> bool:
        """Return whether the braces of `group` delimit a style or a passage, not an operand."""
        first_child = next((child for child in group.children if not _is_blank(child)), None)
        if isinstance(first_child, Command) and first_child.name in commands.DECLARATIONS:
            return True
        is_passage = self.is_document and "\n" in content.text.strip()
        return is_passage or content.text in ("", ",", "_", "%")

    def _expand_environment(self, group: Group) -> MappedText:
        line_break = group.source[:1].replace_text("\n")
        if group.name in commands.PICTURE_ENVIRONMENTS:
            return line_break + PICTURE + "\n"
        queue = NodeQueue(group.children)
        option = queue.pop_option() if group.name not in _MATH_ENVIRONMENTS else None
        argument_count = commands.ENVIRONMENT_ARGUMENT_COUNTS.get(group.name, 0)
        for _ in range(argument_count):
            queue.pop_argument()
        if group.name in commands.MATRIX_ENVIRONMENTS:
            return _format_vector(self._expand_rows(queue), group.source)
        is_ruled_array = group.name == "array" and r"\hline" in group.source.text
        if group.name in commands.TABLE_ENVIRONMENTS or is_ruled_array:
            return line_break + _format_table(self._expand_rows(queue))
        if group.name in ("cases", "dcases"):  # the second column is a condition, not a claim
            content = self._expand_nodes(queue).substitute(_CASE_SEPARATOR, " if ")
        elif group.name in ("enumerate", "itemize"):
            self.item_labels.append(self._generate_labels(group.name, option or []))
            content = self._expand_nodes(queue)
            self.item_labels.pop()
        else:
            content = self._expand_nodes(queue)
        return line_break + content + group.source[-1:].replace_text("\n")

    def _expand_rows(self, nodes: Iterable[Node]) -> list[list[MappedText]]:
        outer_row_end, self.row_end = self.row_end, ROW_END
        content = self._expand_nodes(nodes).substitute(NEWLINE, " ")
        self.row_end = outer_row_end
        rows = content.split(re.compile(ROW_END))
        return [row.split(re.compile("&")) for row in rows if row.text.strip()]

    def _generate_labels(self, environment: str, option: list[Node]) -> Iterator[str]:
        style = "".join(
            node.text if isinstance(node, MappedText) else node.source.text for node in option
        )
        depth = len(self.item_labels)
        if environment == "itemize":
            return iter(())
        if ROMAN_LIST.search(style) or (not style and depth >= 2):
            return (f"({numeral})" for numeral in ROMAN_NUMERALS)
        if LETTERED_LIST.search(style) or (not style and depth == 1):
            return (f"({character})" for character in ascii_lowercase)
        return (f"{number}." for number in range(1, limits.WORKING_LINES))


_CASE_SEPARATOR = re.compile(r",?\s*&")
_STARTS_ARGUMENT = re.compile(r"(?=[_^\[\s])")
_MATH_ENVIRONMENTS = frozenset({"equation", "align", "gather", "eqnarray", "split", "multline"})


def _is_blank(node: Node) -> bool:
    return isinstance(node, MappedText) and not node.text.strip()


def _measure_node_length(nodes: Iterable[Node]) -> int:
    length = 0
    for node in nodes:
        if isinstance(node, Group):
            length += 1 + _measure_node_length(node.children)
        else:
            length += len(node) if isinstance(node, MappedText) else 1
    return length


def _relocate_nodes(nodes: Iterable[Node], call: MappedText) -> list[Node]:
    """Map the macro body `nodes` to the offsets of `call`, so that feedback cites the call site."""
    relocated_nodes: list[Node] = []
    for node in nodes:
        match node:
            case MappedText():
                relocated_nodes.append(call.replace_text(node.text))
            case Command(name, source):
                relocated_nodes.append(Command(name, call.replace_text(source.text)))
            case Group(name, children, source, is_closed):
                source = call.replace_text(source.text)
                children = _relocate_nodes(children, call)
                relocated_nodes.append(Group(name, children, source, is_closed))
    return relocated_nodes


def _substitute_arguments(nodes: Iterable[Node], arguments: list[list[Node]]) -> list[Node]:
    """Replace #1, #2 and so on in `nodes` with the `arguments`."""
    result: list[Node] = []
    for node in nodes:
        match node:
            case MappedText():
                prefix, *segments = node.split(PARAMETER)
                result.append(prefix)
                for number, text in zip(PARAMETER.findall(node.text), segments, strict=True):
                    is_in_range = 0 < int(number) <= len(arguments)
                    result += [*(arguments[int(number) - 1] if is_in_range else ()), text]
            case Group(name, children, source, is_closed):
                children = _substitute_arguments(children, arguments)
                result.append(Group(name, children, source, is_closed))
            case Command():
                result.append(node)
    return result


def _format_binary(command: Command, first: MappedText, second: MappedText) -> MappedText:
    r"""Return `\frac{first}{second}` or `\binom{first}{second}`, on one line."""
    name = command.source.replace_text(commands.BINARY_COMMANDS[command.name])
    return (name + "{" + first + "}{" + second + "}").substitute(NEWLINE, " ")


def _format_table(rows: list[list[MappedText]]) -> MappedText:
    parts: list[MappedText] = []
    for row in rows:
        anchor = next(cell for cell in row if cell) if any(row) else None
        if anchor is not None:
            parts += ((cell or anchor[:1].replace_text(" ")) + CELL_SEPARATOR for cell in row)
            parts[-1] += "\n"
    return MappedText.concatenate_parts(parts)


def _format_vector(rows: list[list[MappedText]], source: MappedText) -> MappedText:
    cells = [cell.strip() for row in rows for cell in row if cell.text.strip()]
    items = MappedText.concatenate_parts(cell + ", " for cell in cells)[:-2]
    return source[:1].replace_text("⟨") + items + source[-1:].replace_text("⟩")


def _remove_alignment(text: MappedText) -> MappedText:
    """Remove each & outside parentheses from `text`. In `P(A & B)` it is a conjunction."""
    depth = 0

    def replace_token(match: re.Match[str]) -> str:
        nonlocal depth
        if match[0] in "()\n":
            depth = {"(": depth + 1, ")": max(depth - 1, 0), "\n": 0}[match[0]]
        elif match["column"]:
            return COLUMN_BREAK
        elif not depth:
            return THIN_SPACE
        return match[0]

    return text.substitute(re.compile(rf"{ALIGNMENT.pattern}|[()\n]"), replace_token)
