"""A cursor over the text of a network file.

Tables can be megabytes long, so a list of numbers is read with one regex match, not token by token.
"""

import re
from bisect import bisect_right
from itertools import accumulate

from symprob.core.diagnostics import InputError, SourceLocation

STRING = r'"(?:[^"\\]++|\\.)*+"'
WORD = re.compile(rf'{STRING}|(?:[^\s,;(){{}}\[\]|="%/]++|/(?![/*]))++', re.DOTALL)


class Scanner:
    def __init__(self, text: str, file_name: str, comment_regex: str) -> None:
        self.text, self.file_name, self.position = text, file_name, 0
        self._lines = text.split("\n")
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self._skip_pattern = re.compile(rf"(?:\s++|{comment_regex})*+", re.DOTALL)
        self._comment_pattern = re.compile(rf"({STRING})|{comment_regex}", re.DOTALL)
        self._patterns_by_terminator = {
            terminator: re.compile(
                rf'(?:[^"%/;{{}}{terminator}]++|{STRING}|{comment_regex}|[%/])*+', re.DOTALL
            )
            for terminator in ";)}"
        }
        self._advance_to(0)

    @property
    def is_at_end(self) -> bool:
        return self.position == len(self.text)

    def get_location(self, position: int | None = None) -> SourceLocation:
        position = self.position if position is None else position
        line = bisect_right(self._line_starts, position)
        word = WORD.match(self.text, position)
        column = position - self._line_starts[line - 1] + 1
        return SourceLocation(
            self.file_name, line, column, len(word[0]) if word else 1, self._lines[line - 1]
        )

    def create_syntax_error(self, expected: str, position: int | None = None) -> InputError:
        location = self.get_location(position)
        start = self.position if position is None else position
        actual = self.text[start : start + min(location.length, 30)]
        if not actual:
            return InputError(
                f"the file ends where {expected} should follow",
                "It may have been cut short.",
                location,
            )
        return InputError(
            f"expected {expected} here, not {actual!r}",
            "Correct this line, or save the file again from the program that made it.",
            location,
        )

    def accept_token(self, token: str) -> bool:
        """Consume `token` if it is next, and return whether it was."""
        if is_match := self.text.startswith(token, self.position):
            self._advance_to(self.position + len(token))
        return is_match

    def expect_token(self, token: str) -> None:
        if not self.accept_token(token):
            raise self.create_syntax_error(repr(token))

    def read_match(self, pattern: re.Pattern[str], expected: str) -> str:
        match = pattern.match(self.text, self.position)
        if match is None:
            raise self.create_syntax_error(expected)
        self._advance_to(match.end())
        return match[0]

    def read_word(self, expected: str) -> str:
        return unquote_string(self.read_match(WORD, expected))

    def read_keyword(self, *choices: str) -> str:
        start, expected = self.position, " or ".join(map(repr, choices))
        if (word := self.read_word(expected).lower()) not in choices:
            raise self.create_syntax_error(expected, start)
        return word

    def read_until(self, terminator: str) -> str:
        """Consume through the next `terminator`; return the text before it, without comments."""
        content = self.read_match(self._patterns_by_terminator[terminator], repr(terminator))
        self.expect_token(terminator)
        may_have_comment = "/" in content or "%" in content
        return self._comment_pattern.sub(r"\1 ", content) if may_have_comment else content

    def _advance_to(self, position: int) -> None:
        """Move to `position`, then skip whitespace and comments."""
        skipped = self._skip_pattern.match(self.text, position)
        self.position = skipped.end() if skipped else position


def unquote_string(word: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word.startswith('"') else word
