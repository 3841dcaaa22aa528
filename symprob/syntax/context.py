"""The state for parsing one formula, and the handling of ambiguous input."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from msgspec import Struct, field

from symprob.core import limits, terms
from symprob.core.diagnostics import Error, InputError, LimitError, Undefined, suggest_name
from symprob.core.terms import Event, Expr, Is, IsIn, Term, ValueOf, Variable, VariableRef
from symprob.syntax.parser import create_nesting_error
from symprob.syntax.scope import Scope
from symprob.syntax.source import Source
from symprob.syntax.tree import Node, Tokens

MAX_NAME_TOKENS = 12
BRACKETS_HINT = "Add brackets to say which you mean."


class UnknownNameError(InputError):
    """An undefined name, which may result from an invalid declaration elsewhere."""


class ChoicePath(Struct):
    """The choice at each ambiguity in a line of working, and the source span of each term."""

    choices: Sequence[int] = ()
    branch_counts: list[int] = field(default_factory=list)
    spans: list[tuple[Term, int, int]] = field(default_factory=list)


class ParseContext(Struct):
    scope: Scope
    source: Source
    choice_path: ChoicePath | None = None  # set only for a working, which is parsed leniently
    local_names: Mapping[str, Event | Expr] = field(default_factory=dict)  # defined in a working
    indices: Mapping[str, Variable] = field(default_factory=dict)  # bound by the enclosing sums
    # Set only in a proof: the letter for any state of each variable, as in P(X = a).
    state_letters: dict[Variable, str] | None = None
    repeat_count: int = 1  # number of copies of this formula after the enclosing sums are expanded
    style_counts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by (category, style)

    @property
    def is_lenient(self) -> bool:
        return self.choice_path is not None

    def create_error(self, tokens: Tokens, message: str, hint: str) -> InputError:
        return self.source.create_error(tokens, message, hint)

    def create_unknown_name_error(
        self, node: Node, message: str, candidates: Iterable[str], hint: str
    ) -> UnknownNameError:
        suggestion = suggest_name(node.text[:100], candidates)
        hint = f"Did you mean {suggestion}?" if suggestion else hint
        return UnknownNameError(message, hint, self.source.get_location([node]))

    def quote_tokens(self, tokens: Tokens) -> str:
        return self.source.quote_tokens(tokens)

    def replace_span(self, tokens: Tokens, start: int, end: int, replacement: str) -> str:
        """Return the text of `tokens` with `replacement` at source offsets `start` to `end`."""
        raw_text = self.source.raw_text
        return raw_text[tokens[0].start : start] + replacement + raw_text[end : tokens[-1].end]

    def choose_reading(
        self,
        tokens: Tokens,
        *readings: str,
        hint: str = "Write the one that you mean.",
        rewrites: Sequence[str] = (),
    ) -> int:
        """Return the index of the selected reading if lenient; otherwise raise `InputError`.

        If `readings` only describe the alternatives, `rewrites` has their replacement text for
        `tokens`.
        """
        if self.choice_path is None:
            count_text = "two" if len(readings) == 2 else "several"
            readings_text = " or ".join(readings[:4])
            message = f"{self.quote_tokens(tokens)} has {count_text} readings: {readings_text}"
            raise InputError(message, hint, self.source.get_location(tokens), rewrites or readings)
        choice_index = len(self.choice_path.branch_counts)
        self.choice_path.branch_counts.append(len(readings))
        choices = self.choice_path.choices
        return choices[choice_index] if choice_index < len(choices) else 0

    def record_span[T: Term](self, term: T, tokens: Tokens) -> T:
        if self.choice_path is not None:
            self.choice_path.spans.append((term, tokens[0].start, tokens[-1].end))
        return term

    def merge_names(self, tokens: Tokens) -> Tokens:
        """Return `tokens` with each multi-token name in scope merged: light - on -> "light-on"."""
        if not (names := self.scope.multi_token_names):
            return tokens
        nodes, start = [], 0
        while start < len(tokens):
            ends = range(min(start + MAX_NAME_TOKENS, len(tokens)), start + 1, -1)
            end = next((e for e in ends if self._get_name_text(tokens[start:e]) in names), None)
            node = tokens[start] if end is None else self._create_name_token(tokens[start:end])
            nodes.append(node)
            start = end or start + 1
        return nodes

    def _get_name_text(self, tokens: Tokens) -> str:
        if tokens[0].start == tokens[-1].start:  # the words of one \text{ }
            return " ".join(node.text for node in tokens)
        return self.source.get_text(tokens)

    def _create_name_token(self, tokens: Tokens) -> Node:
        text = self._get_name_text(tokens)
        words = [node.text for node in tokens if node.type in ("NAME", "NUMBER")]
        is_ambiguous = len(words) > 1 and all(word in self.scope.variables for word in words)
        if is_ambiguous and not self.is_lenient:
            spaced_text = " ".join(node.text for node in tokens)
            rewrites = f'"{text}"', spaced_text
            self.choose_reading(tokens, f'the name "{text}"', spaced_text, rewrites=rewrites)
        return Node("STRING", text, tokens[0].start, tokens[-1].end)

    @contextmanager
    def locate_errors(self, tokens: Tokens) -> Iterator[None]:
        """Attach the location of `tokens` to any error raised in the block without a location."""
        try:
            yield
        except RecursionError:  # operators such as √√√ nest without reaching the bracket limit
            raise create_nesting_error(self.source.get_location(tokens)) from None
        except Undefined as error:
            input_error = InputError.from_diagnostics(error.diagnostics)
            raise input_error.set_default_location(self.source.get_location(tokens)) from None
        except Error as error:
            raise error.set_default_location(self.source.get_location(tokens)) from None


def check_term_limits[T: Term](term: T) -> T:
    """Return `term`, or raise `LimitError` if it is too deep or large with `let` names expanded."""
    level: list[Term] = [term]
    node_count = 0
    for _ in range(2 * limits.NESTING):
        if (node_count := node_count + len(level)) > limits.STATEMENTS:
            raise LimitError(
                f"written out, this has more than the limit of {limits.STATEMENTS:,} parts",
                "Use each let name fewer times inside the next.",
            )
        if not (level := [child for parent in level for child in _get_expanded_children(parent)]):
            return term
    raise create_nesting_error(None)


def _get_expanded_children(term: Term) -> Sequence[Term]:
    if isinstance(term, Is | VariableRef | IsIn | ValueOf):
        return [] if term.variable.definition is None else [term.variable.definition]
    return terms.get_children(term)
