"""Collection of a problem's independent errors, with cascading errors suppressed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from symprob.core.diagnostics import Diagnostic, Error, InputError, LimitError, SourceLocation
from symprob.syntax.context import ParseContext, UnknownNameError
from symprob.syntax.names import normalize_name
from symprob.syntax.source import Source
from symprob.syntax.tree import NAME_TYPES, Node, Tokens

MAX_REPORTED_ERRORS = 50


class ErrorCollector:
    def __init__(self) -> None:
        self._diagnostics: dict[tuple[SourceLocation | None, str], Diagnostic] = {}
        self._limit_exceeded = False
        self._unresolved_names: set[str] = set()  # names in invalid declarations
        self.failed_offsets: set[tuple[Source, int]] = set()  # skipped in later loop iterations
        self.has_missing_names = False  # an included file or the data could not be read

    def add_error(self, error: Error, declaration_tokens: Tokens = ()) -> None:
        self._limit_exceeded |= isinstance(error, LimitError)
        self._unresolved_names.update(_collect_name_stems(declaration_tokens))
        for diagnostic in error.diagnostics:
            # A loop repeats a location, with messages that differ only by the index.
            key = diagnostic.place, "" if diagnostic.place else diagnostic.message
            self._diagnostics.setdefault(key, diagnostic)
        if len(self._diagnostics) >= MAX_REPORTED_ERRORS or self._limit_exceeded:
            self.raise_errors()

    @contextmanager
    def collect_errors(
        self, context: ParseContext, tokens: Tokens, *, is_declaration: bool = False
    ) -> Iterator[None]:
        try:
            with context.locate_errors(tokens):
                yield
        except Error as error:
            self.failed_offsets.add((context.source, tokens[0].start))
            may_be_secondary = self.has_missing_names or not self._unresolved_names.isdisjoint(
                _collect_name_stems(tokens)
            )
            if isinstance(error, UnknownNameError) and may_be_secondary:
                self._unresolved_names.update(_collect_name_stems(tokens) if is_declaration else ())
            else:
                self.add_error(error, tokens if is_declaration else ())

    def raise_errors(self) -> None:
        """Raise one error with all collected diagnostics in source order, if there are any."""
        if self._diagnostics:
            diagnostics = sorted(self._diagnostics.values(), key=_get_sort_key)
            error_type = LimitError if self._limit_exceeded else InputError
            raise error_type.from_diagnostics(diagnostics) from None


def _collect_name_stems(tokens: Iterable[Node]) -> set[str]:
    """Return the names in `tokens`, case-folded and without trailing digits.

    An invalid statement may have failed before its indices and letter case were resolved.
    """
    leaves = (leaf for node in tokens for leaf in node.iter_nodes() if leaf.type in NAME_TYPES)
    stems = {normalize_name(leaf.text).casefold().rstrip("0123456789") for leaf in leaves}
    return stems - {"p"}


def _get_sort_key(diagnostic: Diagnostic) -> tuple[str, int, int]:
    location = diagnostic.place or SourceLocation("")
    return location.file, location.line or 0, location.column or 0
