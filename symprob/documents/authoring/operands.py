"""Parenthesization and grouping of a value inserted into an author's formula."""

import re
from collections.abc import Iterator
from typing import Literal, cast

from msgspec import Struct

from symprob.core.notation import Style
from symprob.core.notation.expressions import Composer
from symprob.core.notation.latex_renderer import LatexRenderer
from symprob.core.notation.numbers import Precedence, WithDecimal
from symprob.core.terms import Div, Expr, Number

type TokenKind = Literal[
    "edge", "separator", "relation", "punctuation", "open", "close", "sum", "difference",
    "product", "quotient", "script", "postfix", "number", "command", "operand", "argument",
    "prose_operand",
]  # fmt: skip

MATH_ENVIRONMENT = r"(?:equation|(?:fl)?align(?:at)?|gather|multline|\w*eqnarray|\w*math)\*?"
FONT_COMMAND = r"\\(?:math[a-z]+|boldsymbol|bm|boxed|ensuremath)(?![A-Za-z])|\\textcolor\{[^{}]*\}"
# Anything that is not listed is an operand, beside which a compound value is bracketed.
TOKEN_PATTERN = re.compile(
    r"""
      (?P<ignored>\s | ~ | %[^\r\n]* | \\[,;:!\s] | \\(?:left|right)\.
        | \\(?:color|label|tag|hspace)\*?\{[^{}]*\} | FONT_COMMAND
        | \\(?:left|right|[bB]igg?[lr]?|(?:display|text)style|nonumber|notag)(?![A-Za-z]))
    | (?P<open>[(\[] | \\\{ | \\l(?:brace|angle|vert|floor|ceil) | \\begin\{\w*(?:matrix|cases)\})
    | (?P<close>[)\]] | \\\} | \\r(?:brace|angle|vert|floor|ceil) | \\end\{\w*(?:matrix|cases)\})
    | (?P<separator>& | \\\\(?:\[[^]]*\])? | \\q?quad
        | \\(?:text[a-z]*|mbox)\{(?:\s[^{}]*|[^{}]*\s)\})
    | (?P<edge>\$ | \\[][()] | \\(?:begin|end)\{[^{}]*\}(?:\{[lcr|\d\s]*\})?)
    | (?P<relation>[=<>≈≠≤≥] | \\(?:approx|neq?|[lg]eq?|[lg]t|equiv|simeq)(?![A-Za-z]))
    | (?P<punctuation>[,;] | \.(?!\d) | \\(?:[A-Za-z]*arrow|to|implies|iff)(?![A-Za-z]))
    | (?P<sum>\+) | (?P<difference>[-−–±] | \\(?:pm|mp)(?![A-Za-z]))
    | (?P<product>[*×·] | \\(?:times|cdot|ast)(?![A-Za-z]))
    | (?P<quotient>[/÷:] | \\div(?![A-Za-z]))
    | (?P<script>[_^]) | (?P<postfix>[!'²³] | \\%)
    | (?P<binary>\\(?:[dtc]?frac|[dt]?binom)(?![A-Za-z])) | (?P<unary>\\sqrt(?:\[[^]]*\])?)
    | (?P<number>[\d.]) | (?P<command>\\[A-Za-z]+) | (?P<brace>[{}]) | (?P<operand>\\?.)
    """.replace("FONT_COMMAND", FONT_COMMAND),
    re.X | re.S,
)
ARGUMENT_COUNTS = frozendict(script=1, unary=1, binary=2)
# The lowest precedence that a value may have without brackets, after and before each kind of token.
MIN_PRECEDENCE_AFTER = frozendict(
    sum=Precedence.SUM,
    difference=Precedence.QUOTIENT,
    product=Precedence.QUOTIENT,
    prose_operand=Precedence.QUOTIENT,
    quotient=Precedence.POWER,
    **dict.fromkeys(("close", "postfix", "number", "command", "operand"), Precedence.POWER),
)
MIN_PRECEDENCE_BEFORE = frozendict(
    **dict.fromkeys(("sum", "difference"), Precedence.SUM),
    **dict.fromkeys(("product", "quotient", "prose_operand"), Precedence.RATIO),
    **dict.fromkeys(("open", "number", "command", "operand"), Precedence.PRODUCT),
    **dict.fromkeys(("script", "postfix"), Precedence.ATOM),
)
OPERATORS = ("relation", "sum", "difference", "product", "quotient")
# In a sentence, only an operator between two operands is mathematics: not a dash, or emphasis.
PROSE_OPERATOR = r"( ?)(?P<operator>[-−+*/×·÷^=<>≤≥]|\\times|\\cdot)"
PROSE_BEFORE_PATTERN = re.compile(
    rf"(?:\d|\b[A-Za-z]|[)}}$%]){PROSE_OPERATOR}(?:\1|\$ ?)(?:[*_]+|\\[a-z]+\{{)?\Z"
)
PROSE_AFTER_PATTERN = re.compile(
    rf"(?:[*_]+(?= )|\}})?{PROSE_OPERATOR}\1(?:\d|[A-Za-z]\b|[({{$\\])"
)


class ValueContext(Struct, frozen=True):
    """The kinds of the tokens adjacent to an inserted value."""

    left: TokenKind = "edge"
    right: TokenKind = "edge"
    is_nested: bool = False  # in brackets, or in an argument
    follows_command: bool = False  # with no space, so a letter would extend the command name
    follows_font_command: bool = False  # the value is that command's argument

    @classmethod
    def from_formula(cls, before: str, after: str) -> ValueContext:
        """Create the context of a value between the LaTeX fragments `before` and `after`."""
        left: list[TokenKind] = []
        right: list[TokenKind] = []
        side = left
        for kind in _classify_tokens(before, after):
            if kind is None:
                side = right
            else:
                side.append(kind)
        return cls(
            _find_neighbor(left[::-1]),
            _find_neighbor(right),
            left.count("open") > left.count("close"),
            re.search(r"\\[A-Za-z]+\Z", before) is not None,
            re.search(rf"(?:{FONT_COMMAND})\s*\Z", before) is not None,
        )

    @classmethod
    def from_prose(cls, before: str, after: str) -> ValueContext:
        """Create the context of a value between the prose `before` and `after` on its line."""
        left, right = PROSE_BEFORE_PATTERN.search(before), PROSE_AFTER_PATTERN.match(after)
        # A sentence has no raised exponent, so after ^ a value binds as it does after /.
        context = cls.from_formula(
            f"{left['operator'].replace('^', '/')} " if left else "",
            right["operator"] if right else "",
        )
        return cls(
            "prose_operand" if re.search(r"\d *\Z", before) else context.left,
            "prose_operand" if re.match(r" *[A-Za-z]\(", after) else context.right,
        )

    @property
    def ends_statement(self) -> bool:
        """Whether `≈ 0.3333` may follow the value without joining the author's own terms."""
        return (
            not self.is_nested
            and self.left in ("edge", "relation", "punctuation", "prose_operand")
            and self.right in ("edge", "punctuation")
        )

    def render_value(self, value: Expr, style: Style, renderer: LatexRenderer) -> str:
        """Return `value` in LaTeX, as a single operand of the formula around it."""
        if isinstance(value, WithDecimal):
            if self.ends_statement:
                return renderer.render_box(Composer(style).compose_standalone(value))
            value = value.exact
        latex = renderer.render_box(Composer(style).compose_standalone(value))
        precedence = Composer(style).compose_with_precedence(value)[1]
        if latex.endswith(r"\%"):
            precedence = min(precedence, Precedence.POWER)
        elif isinstance(value, Number | Div) and latex.startswith(r"\frac"):
            precedence = Precedence.POWER  # a stacked fraction needs brackets only under a power
        min_precedence = max(
            MIN_PRECEDENCE_AFTER.get(self.left, Precedence.CONDITIONAL),
            MIN_PRECEDENCE_BEFORE.get(self.right, Precedence.CONDITIONAL),
        )
        # 2 beside 0.3 would read as 20.3, and beside a fraction as a mixed number.
        is_numeral = re.match(r"\d|\\frac", latex)
        joins_number = (is_numeral and self.left in ("number", "close", "operand", "postfix")) or (
            self.right == "number" and not latex.endswith(")")
        )
        doubles_sign = latex.startswith("-") and self.left == "sum"
        if precedence < min_precedence or joins_number or doubles_sign:
            return rf"\left({latex}\right)" if r"\frac" in latex else f"({latex})"
        return latex

    def group_value(self, latex: str) -> str:
        """Add the braces or the space that TeX needs to take `latex` as a unit."""
        # An unknown command may take an argument.
        if self.left in ("argument", "command") or self.follows_font_command:
            return f"{{{latex}}}"
        return " " * (self.follows_command and latex[0].isalpha()) + latex


def _classify_tokens(before: str, after: str) -> Iterator[TokenKind | None]:
    """Yield the kind of each visible token, and None for the value between the two texts.

    The argument of a fraction, a root or a script is bracketed by `open` and `close`, with or
    without braces. Other braces are invisible.
    """
    pending_arguments = 0
    groups: list[int | None] = []  # for each open brace of an argument, how many more follow it
    for token in (*TOKEN_PATTERN.finditer(before), None, *TOKEN_PATTERN.finditer(after)):
        kind, text = (token.lastgroup, token[0]) if token else (None, "")
        if kind == "ignored":
            continue
        if text == "{":
            groups.append(pending_arguments - 1 if pending_arguments else None)
            if pending_arguments:
                yield "open"
            pending_arguments = 0
        elif text == "}":
            if groups and (remaining := groups.pop()) is not None:
                pending_arguments = remaining
                yield "close"
        elif pending_arguments:
            pending_arguments -= 1
            if token:
                yield from ("open", "operand", "close")
            else:
                yield from ("open", "argument", None, "close")
        elif kind in ARGUMENT_COUNTS:
            pending_arguments = ARGUMENT_COUNTS[kind]
            yield "script" if kind == "script" else "number" if kind == "binary" else "operand"
        else:
            yield cast("TokenKind | None", kind)


def _find_neighbor(kinds: list[TokenKind]) -> TokenKind:
    """Return the first of `kinds`. Only an operator reaches across a line break, `&` or words."""
    for index, kind in enumerate(kinds):
        if kind != "separator":
            return kind if index == 0 or kind in OPERATORS else "edge"
    return "edge"
