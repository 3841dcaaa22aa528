"""Placeholder expansion in an author's LaTeX or Markdown file.

`latex_source` and `markdown_source` find the placeholders; `expansion` evaluates them.
"""

import codecs
from pathlib import Path

from msgspec import Struct

from symprob.core import files
from symprob.core.diagnostics import InputError, SourceLocation
from symprob.core.notation import DEFAULT_STYLE, Style
from symprob.documents.authoring.expansion import PlaceholderExpander
from symprob.documents.authoring.latex_source import LatexDocument
from symprob.documents.authoring.markdown_source import MarkdownDocument
from symprob.documents.authoring.source_document import SourceDocument

DOCUMENT_TYPES: dict[str, type[SourceDocument]] = {
    ".tex": LatexDocument,
    ".md": MarkdownDocument,
    ".markdown": MarkdownDocument,
}


class BuildResult(Struct, frozen=True):
    content: bytes  # with the encoding and line endings of the source
    pictures: dict[str, str]  # file name -> SVG, to be written beside the document
    notes: list[str]  # warnings for the author


def build_document(path: Path, style: Style = DEFAULT_STYLE, stem: str = "") -> BuildResult:
    """Expand the placeholders in the file at `path`.

    Picture file names start with `stem`, which defaults to the stem of `path`.
    """
    if path.suffix.lower() not in DOCUMENT_TYPES:
        raise InputError(f"cannot fill in {path}", "Give a .tex or a .md file.")
    content = files.read_bytes(path)
    text, encoding = files.decode_verbatim(content, str(path))
    if encoding == "ascii":
        encoding = "utf-8"
    elif content.startswith(codecs.BOM_UTF16_BE):  # the utf-16 codec writes the native byte order
        text, encoding = content.decode("utf-16-be"), "utf-16-be"
    document = DOCUMENT_TYPES[path.suffix.lower()](text, path, stem or path.stem)
    edits = PlaceholderExpander(document, style).compute_edits()
    expanded_text = document.apply_edits(edits)
    try:
        return BuildResult(expanded_text.encode(encoding), document.pictures, document.notes)
    except UnicodeEncodeError as error:
        message = f"this document is saved as {encoding}, which has no {expanded_text[error.start]}"
        raise InputError(message, "Save it as UTF-8.", SourceLocation(str(path))) from None
