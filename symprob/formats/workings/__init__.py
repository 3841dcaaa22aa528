"""A student's working, in any of the supported formats, as a `Document`.

HTML, notebooks and Word files are first converted to Markdown, which feedback then quotes.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from symprob.core import files, limits
from symprob.core.diagnostics import LimitError
from symprob.formats.workings.document import PICTURE, Document, Line, join_documents, split_lines
from symprob.formats.workings.mapped_text import MappedText
from symprob.formats.workings.markdown import read_markdown, remove_math_delimiters
lazy from symprob.formats.workings.html import convert_html
lazy from symprob.formats.workings.latex import LatexExpander
lazy from symprob.formats.workings.notebook import convert_notebook
lazy from symprob.formats.workings.word import convert_word

__all__ = ["OPAQUE_EXTENSIONS", "Document", "join_documents", "load_working", "parse_working"]

SCRIPT_EXTENSIONS = frozenset({".r", ".py"})
# Scans and unsupported formats. Each is parsed as one `PICTURE`, which needs manual review.
OPAQUE_EXTENSIONS = frozenset(
    f".{name}"
    for name in "pdf doc odt rtf pages png jpg jpeg gif heic tif tiff webp zip".split()  # noqa: SIM905
)
# These detect the format of text without an extension, such as a course system's text field.
LATEX_DOCUMENT = re.compile(r"^\s*\\documentclass\b", re.MULTILINE)
HTML_DOCUMENT = re.compile(r"\s*<(?:!doctype|html|body|p|div|span|ol|ul|table)\b[^<>]*>", re.I)
# A tilde before an event is a negation, unless it is one of a pair, as in `P(A~|~B)`.
LATEX_SPACE = re.compile(r"\t|(?<![(|,∩∪∧∨])(?<![(|,∩∪∧∨] )~|(?<=~[|,∩∪∧∨])~")


def load_working(path: Path) -> Document:
    """Read the file at `path` in the format that its extension names."""
    extension = path.suffix.lower()
    content = files.read_bytes(path, limits.DOCUMENT_BYTES)
    if extension in OPAQUE_EXTENSIONS:
        name = MappedText.from_source(path.name.encode(errors="replace").decode())
        return Document(name.text, [Line("text", name.replace_text(PICTURE))])
    if extension == ".docx":
        return parse_working(convert_word(content, path.name), ".md")
    text = files.decode_text(content, path.name)
    if extension == ".ipynb":
        return parse_working(convert_notebook(text, path.name), ".md")
    return parse_working(text, extension)


def parse_working(text: str, extension: str = "") -> Document:
    """Parse `text` in the format of `extension`, by default as Markdown with embedded LaTeX."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", " ")
    if extension in (".html", ".htm") or (extension in ("", ".txt") and HTML_DOCUMENT.match(text)):
        text = convert_html(text)
    _require_within_limits(text)
    return Document(text, list(_read_lines(MappedText.from_source(text), extension)))


def _read_lines(source: MappedText, extension: str) -> Iterable[Line]:
    if extension in SCRIPT_EXTENSIONS:
        return split_lines("code", source)
    if extension == ".tex" or (extension in ("", ".txt") and LATEX_DOCUMENT.search(source.text)):
        normalized_source = source.substitute(LATEX_SPACE, " ")
        expanded_source = LatexExpander(is_document=True).expand_text(normalized_source)
        return split_lines("text", remove_math_delimiters(expanded_source))
    return read_markdown(source)


def _require_within_limits(text: str) -> None:
    if len(text.encode(errors="replace")) > limits.WORKING_BYTES:
        limit = f"{limits.WORKING_BYTES:,} bytes of text"
    elif text.count("\n") > limits.WORKING_LINES:
        limit = f"{limits.WORKING_LINES:,} lines"
    else:
        return
    raise LimitError(
        f"the working has more than the limit of {limit}", "Check one question at a time."
    )
