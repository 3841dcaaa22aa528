"""Extraction of the working from a class sheet cell, and detection of unusable cells."""

import calendar
import mimetypes
import re
from functools import cache

from symprob.core.diagnostics import InputError
from symprob.formats.workbooks import ERROR_VALUE
from symprob.formats.workings.html import convert_if_html

_MONTH = rf"(?:{'|'.join(calendar.month_abbr[1:])})[a-z]*\.?"
_TIME = r"\d+:\d\d(?::\d\d(?:\.\d+)?(?: ?[ap]m)?| ?[ap]m)"
_DATE = (
    r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d\d(?:\d\d)?"
    rf"|\d\d?[-./ ] ?{_MONTH}(?:[-./ ]\d+)?|{_MONTH}[-./ ]\d+(?:,? \d+)?"
    r"|\d\d?[-.] ?[^\W\d]{3,4}\.?|[^\W\d]{3,4}\.?-\d\d"  # a month in any language
    r"|(?:\d+年)?\d\d?月\d\d?日|\d+年\d\d?月|\d+ days?"
)
# The dates and times that a spreadsheet converts `3/4`, `1-3` or `1:3` to.
DATE_OR_TIME = re.compile(rf"(?i)(?:{_DATE})(?:,?[ T]+\d\d?:\d\d.*)?|{_TIME}")
CANVAS_EQUATION = re.compile(r"\[LaTeX: (.*?)\] \(\S*/equation_images/\S*\)")
MOODLE_ITALICS = re.compile(r"(?<!\w)_([^_\s]+)_(?!\w)")
LINK = re.compile(r"(?i)https?://\S+|\(/\S+/\S+\)|^Attachments?: .*", re.MULTILINE)
FILE_NAME = re.compile(r"[^\s.]\S*?(\.[A-Za-z][A-Za-z0-9]+)(?![\w(])")


def read_answer_cell(cell: str) -> str:
    """Return the text of `cell`.

    Raise `InputError` if a spreadsheet converted it to a date or an error, or it refers to a file.
    """
    text = CANVAS_EQUATION.sub(r"$\1$", convert_if_html(cell.removeprefix("'")))
    stripped = text.strip()
    if DATE_OR_TIME.fullmatch(stripped):
        raise InputError(f"a spreadsheet has turned an answer into the date or time {stripped}")
    if ERROR_VALUE.fullmatch(stripped):
        raise InputError(f"a spreadsheet has turned an answer into the error {stripped}")
    if reference := find_file_reference(stripped):
        raise InputError(f"an answer refers to a file: {reference}")
    return "" if stripped == "-" else MOODLE_ITALICS.sub(r"\1", text)


def find_file_reference(text: str) -> str | None:
    """Return the first link or file name in `text`."""
    if link := LINK.search(text):
        return link[0]
    for word in text.split():
        match = FILE_NAME.match(word)
        if (
            match
            and "@" not in word
            and (word == text == match[0] or match[1].lower() in _get_known_extensions())
        ):
            return match[0]
    return None


@cache
def _get_known_extensions() -> frozenset[str]:
    """Return the platform-independent extensions of `mimetypes`, plus those that it lacks."""
    return frozenset(mimetypes.MimeTypes().types_map[True]) | {".pages", ".ipynb", ".rmd"}
