"""The token stream and the state of the layout pass."""

from typing import Literal

from symprob.syntax.grammar import get_keyword_type
from symprob.syntax.tree import Node

type ParseMode = Literal["problem", "questions", "working"]

INFIX_KEYWORDS = {"AND", "OR", "BAR", "IN", "IF", "IFF", "ELSE", "IMPLIES"}
OPERAND_END_TYPES = {
    *("NAME", "STRING", "NUMBER", "CLOSE", "EMPTY", "INFINITY", "QUERY", "RELATION"),
    *("SUPERSCRIPT", "COMPLEMENT", "FACTORIAL", "POLARITY"),
}
OPERAND_START_TYPES = {
    *("NAME", "STRING", "NUMBER", "OPEN", "EMPTY", "INFINITY", "NOT", "OVERLINE", "PLUS", "MINUS"),
    *("ROOT", "FRAC", "BINOM", "SUM", "MAX", "INTEGRAL"),
}
MAX_LOOKAHEAD = 200  # tokens, so that no line takes quadratic time


class TokenStream:
    """A cursor over tokens. `output` is the partial statement; `next_token` is the lookahead."""

    def __init__(self, tokens: list[Node], mode: ParseMode) -> None:
        end = tokens[-1].end if tokens else 0
        self.tokens = [*tokens, Node("_END", "\n", end, end), Node("EOF", "", end, end)]
        self.mode = mode
        self.position = 0
        self.output: list[Node] = []
        self.brackets: list[Node] = []
        self.blocks: list[tuple[Node, str]] = []  # each with the keyword that opened it
        self.statement_type = ""  # the keyword of the statement being read
        self.loop_indices: set[str] = set()  # index names of all preceding loops
        self.index_end: Node | None = None  # the ] of X[1], after which [2] is an index too

    @property
    def next_token(self) -> Node:
        return self.tokens[self.position]

    @property
    def token_after_next(self) -> Node:
        return self.tokens[self.position + 1]

    @property
    def previous_type(self) -> str:
        return self.output[-1].type if self.output else "_END"

    @property
    def is_after_operand(self) -> bool:
        return self.previous_type in OPERAND_END_TYPES

    def peek_tokens(self) -> list[Node]:
        return self.tokens[self.position : self.position + MAX_LOOKAHEAD]

    def find_next_type(self, *kinds: str) -> str | None:
        return next((token.type for token in self.peek_tokens() if token.type in kinds), None)

    def is_adjacent_to_previous(self, token: Node) -> bool:
        return bool(self.output) and self.output[-1].end == token.start

    def emit_token(self, token: Node, kind: str) -> None:
        self.output.append(Node(kind, token.text, token.start, token.end))

    def is_operand_next(self) -> bool:
        token = self.next_token
        if token.type == "NAME" and get_keyword_type(token.text) in INFIX_KEYWORDS:
            return self.token_after_next.type not in OPERAND_START_TYPES
        return token.type in OPERAND_START_TYPES
