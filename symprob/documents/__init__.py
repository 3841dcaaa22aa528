"""Standalone documents: handouts, authored files with placeholders, and exercise variants.

`outline` defines the content of a page, `templating` renders pages with a template, and
`converters` compiles the result to PDF or DOCX. `authoring` and `variants` reuse these modules.
"""

from collections.abc import Sequence
from pathlib import Path

from symprob.api import Derivation, Model
from symprob.core.diagnostics import InputError
from symprob.core.messages import create_message
from symprob.core.notation import DEFAULT_STYLE, Style
from symprob.documents import converters
from symprob.documents.outline import (
    Page,
    Parts,
    PictureOption,
    Section,
    build_handout,
    layout_statement,
)
from symprob.output import DOCUMENT_FORMATS, render_blocks
lazy from symprob.checking import Report
lazy from symprob.documents import templating
lazy from symprob.output.feedback import layout_feedback

__all__ = [
    "Page",
    "Section",
    "build_handout",
    "compile_source",
    "create_feedback_document",
    "document",
    "render_document",
    "render_source",
]


def document(
    model: Model,
    derivations: Sequence[Derivation] | None = None,
    format: str = "html",
    style: Style = DEFAULT_STYLE,
    *,
    parts: Parts = "solutions",
    picture: PictureOption = "auto",
    template: Path | None = None,
) -> str | bytes:
    """Return a handout for `derivations`, by default those of the questions of `model`.

    The result is `bytes` for PDF and DOCX, otherwise `str`.

    >>> import symprob
    >>> model = symprob.parse("P(A) = 1/2; P(B | A) = 1/3; find P(A and B)")
    >>> source = document(model, format="tex", parts="answers")
    >>> r"\\documentclass" in source and r"\\frac{1}{6}" in source
    True
    """
    selected_derivations = model.solve() if derivations is None else derivations
    return render_document(
        [build_handout(model, selected_derivations, style, parts, picture)], format, template
    )


def create_feedback_document(
    model: Model,
    report: Report,
    format: str,
    style: Style = DEFAULT_STYLE,
    template: Path | None = None,
) -> str | bytes:
    """Return a document with the problem statement of `model` followed by `report`."""
    style = style.bind_problem(model.problem)
    sections = [
        Section(create_message("document.problem"), layout_statement(model)),
        Section(create_message("document.feedback"), layout_feedback(report, style)),
    ]
    return render_document([Page(model.problem.title, sections, style)], format, template)


def render_document(
    pages: Sequence[Page], format: str, template: Path | None = None
) -> str | bytes:
    """Return `pages` as one file. Only `DOCUMENT_FORMATS` use a template and pictures."""
    return compile_source(render_source(pages, format, template), format, template)


def render_source(pages: Sequence[Page], format: str, template: Path | None = None) -> str:
    """Return the text of `pages` in `format`; for PDF and DOCX, the source to be compiled."""
    if format == "json" or (template and format not in DOCUMENT_FORMATS):
        raise InputError(f"{format} is not a whole document", f"Use {', '.join(DOCUMENT_FORMATS)}.")
    if format not in DOCUMENT_FORMATS:
        return "\n".join(render_blocks(page.to_blocks(), format, page.style) for page in pages)
    return templating.render_template(
        pages, format, None if _get_reference_docx(format, template) else template
    )


def compile_source(source: str, format: str, template: Path | None = None) -> str | bytes:
    """Compile `source` if `format` is PDF or DOCX; otherwise return it unchanged."""
    template_directory = template and template.resolve().parent
    if format == "pdf":
        return converters.compile_pdf(source, template_directory)
    return (
        converters.convert_to_docx(
            source, template_directory, _get_reference_docx(format, template)
        )
        if format == "docx"
        else source
    )


def _get_reference_docx(format: str, template: Path | None) -> Path | None:
    """Return `template` if it is a DOCX file, which supplies only styles; otherwise None."""
    return template if template and format == template.suffix.lower()[1:] == "docx" else None
