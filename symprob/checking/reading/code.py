"""Chunks of R and Python, read for the values that they store and print."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Context, Decimal
from fractions import Fraction

from symprob.checking.reading import arithmetic
from symprob.checking.reading.arithmetic import NotArithmeticError, Vector, evaluate_expression
from symprob.checking.reading.lexicon import tag_word
from symprob.checking.reading.notation import FLOAT_DIGITS
from symprob.checking.reading.statements import Chain, Role, Side
from symprob.formats.workings.document import INLINE_CODE_END, INLINE_CODE_START
from symprob.formats.workings.mapped_text import MappedText

STRING_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|(?P<comment>#+)""")
INLINE_CODE = re.compile(f"{INLINE_CODE_START}([^{INLINE_CODE_END}]*){INLINE_CODE_END}")
PARENTHESIZED_ASSIGNMENT = re.compile(r"\(\s*([\w.]+\s*(?:<-|=).*)\)")
LINE_CONTINUATION = re.compile(r"(?:[-+*/,=\\]|<-)\s*$")
# As in base.rate and np.sqrt.
DOT_IN_NAME = re.compile(r"(?<=[A-Za-z])\.(?=\w)|(?<=[A-Za-z]\d)\.(?=[A-Za-z])")
TRIPLE_QUOTES = re.compile("\"{3}|'{3}")
PRINT_FUNCTIONS = frozenset({"print", "cat", "paste", "paste0", "sprintf", "format", "display"})
SETUP_STATEMENT = re.compile(r"\s*(?:import|from|library|require|options|knitr|set\.seed|rm|%)\b")
BLOCK_START = re.compile(r"^\s*(?:for|while|if|def|else|repeat|with)\b|\bfunction\b")


class CodeReader:
    """Reads the chunks of one working in order, keeping the variables that they assign."""

    def __init__(self) -> None:
        self.variables: dict[str, Vector] = dict(arithmetic.CONSTANTS)
        self.chains: list[Chain] = []
        self.opaque_offsets: list[int] = []  # of the statements that are not arithmetic

    def read_chunk(self, lines: Sequence[MappedText]) -> list[MappedText]:
        """Read the statements in `lines`, and return their comments."""
        comments, statement = [], MappedText()
        block_indent = None  # of the line that opened a loop or a function, whose body is skipped
        is_in_string = False
        for line in lines:
            quote_count = len(TRIPLE_QUOTES.findall(line.text))
            if is_in_string or quote_count:  # a triple-quoted string is a comment or is printed
                is_in_string ^= quote_count % 2 == 1
                comments.append(line.substitute(TRIPLE_QUOTES, " "))
                continue
            code, comment = _split_comment(line)
            comments += [comment] * (not code.text.strip())
            indent = len(code) - len(code.text.lstrip())
            if not statement and code.text.strip():
                is_in_block = block_indent is not None and indent > block_indent
                block_indent = block_indent if is_in_block else None
            statement += code + " "
            if _is_incomplete(statement.text) or not (statement := statement.strip()):
                continue
            if block_indent is not None or BLOCK_START.search(statement.text):
                block_indent = indent if block_indent is None else block_indent
                self._invalidate_assignments(statement)
            elif not SETUP_STATEMENT.match(statement.text):
                self._read_statement(statement)
            statement = MappedText()
        if statement.text.strip():
            self._invalidate_assignments(statement)
        return comments

    def substitute_inline_code(self, line: MappedText) -> MappedText:
        """Return `line` with each inline R Markdown expression replaced by its value."""

        def format_value(match: re.Match[str]) -> str:
            with suppress(NotArithmeticError):
                match _parse_code(match[1]):
                    case [ast.Expr(expression)]:
                        return _format_vector(evaluate_expression(expression, self.variables))
            self.opaque_offsets.append(line.offsets[match.start()])
            return "code"

        return line.substitute(INLINE_CODE, format_value)

    def _invalidate_assignments(self, statement: MappedText) -> None:
        """Record `statement` as opaque, and delete the variables that it may assign."""
        self.opaque_offsets.append(statement.offsets[0])
        for name in re.findall(r"([\w.]+)\s*(?:\[.*?\])?\s*(?:<-|[-+*/]?=)", statement.text):
            self.variables.pop(name.replace(".", "_"), None)

    def _read_statement(self, statement: MappedText) -> None:
        parenthesized = PARENTHESIZED_ASSIGNMENT.fullmatch(statement.text)  # R prints its value
        try:
            for node in _parse_code(parenthesized[1] if parenthesized else statement.text):
                match node:
                    case ast.Assign([ast.Name(name)], value):
                        role: Role = "displayed" if parenthesized else "assigned"
                        self.variables[name] = self._add_value(value, statement, role, name)
                    case ast.Expr(expression):
                        for value in _iter_displayed_expressions(expression):
                            name = value.id if isinstance(value, ast.Name) else ""
                            self._add_value(value, statement, "displayed", name)
                    case _:
                        raise NotArithmeticError(f"{type(node).__name__} is not an assignment")
        except NotArithmeticError:
            self._invalidate_assignments(statement)

    def _add_value(self, node: ast.expr, source: MappedText, role: Role, name: str) -> Vector:
        value = evaluate_expression(node, self.variables)
        if role == "displayed" or not isinstance(node, ast.Constant):
            names = (n.id for n in ast.walk(node) if isinstance(n, ast.Name) and n is not node)
            operands = [v for used_name in names for v in self.variables.get(used_name, ())]
            operands += [
                Fraction(repr(n.value))
                for n in ast.walk(node)
                if isinstance(n, ast.Constant) and isinstance(n.value, float) and n is not node
            ]
            label = [w for part in name.split("_") for w in tag_word(part, 0) if part]
            side = Side("=", source.replace_text(_format_vector(value)))
            self.chains.append(Chain([side], role, label, operands=operands))
        return value


def _split_comment(line: MappedText) -> tuple[MappedText, MappedText]:
    for match in STRING_OR_COMMENT.finditer(line.text):
        if match["comment"]:
            return line[: match.start()], line[match.end() :]
    return line, MappedText()


def _is_incomplete(code: str) -> bool:
    code = STRING_OR_COMMENT.sub("''", code)
    depth = sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
    return depth > 0 or LINE_CONTINUATION.search(code) is not None


def _parse_code(code: str) -> list[ast.stmt]:
    """Parse `code` as Python after rewriting R's syntax, or raise `NotArithmeticError`."""
    code = DOT_IN_NAME.sub("_", code).replace("<-", "=").replace("^", "**").replace("\\ ", " ")
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code.strip()).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise NotArithmeticError(str(error)) from None


def _iter_displayed_expressions(node: ast.expr) -> Iterator[ast.expr]:
    """Yield the expressions whose values `node` prints, without the strings around them."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), children) if name in PRINT_FUNCTIONS:
            pass
        case ast.JoinedStr(children) | ast.Tuple(children):
            pass
        case ast.FormattedValue(child) | ast.BinOp(ast.Constant(str()), _, child):
            children = [child]
        case ast.Constant(str()):
            children = []
        case _:
            yield node
            return
    for child in children:
        yield from _iter_displayed_expressions(child)


def _format_vector(vector: Vector) -> str:
    text = ", ".join(map(_format_number, vector))
    return text if len(vector) == 1 else f"⟨{text}⟩"


def _format_number(value: Fraction) -> str:
    """Format `value` as a fraction if that is short and no decimal is exact."""
    decimal = Context(prec=FLOAT_DIGITS).divide(Decimal(value.numerator), value.denominator)
    is_fraction = decimal != value and value.denominator < 10**FLOAT_DIGITS
    return str(value) if is_fraction else f"{decimal:f}"
