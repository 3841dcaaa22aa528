"""Rendering of pages with a default or user-supplied jinja2 template, in a sandbox."""

import traceback
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, Template, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from msgspec.structs import replace

from symprob.core import files, notation
from symprob.core.diagnostics import Error, InputError, SourceLocation
from symprob.documents import converters, docx_renderer, markup
from symprob.documents.outline import Page, Section
from symprob.output import html_renderer

TEMPLATE_DIRECTORY = Path(__file__).with_name("templates")
FORMAT_TEMPLATES = {
    "tex": ("handout.tex", markup.LATEX_RENDERER),
    "pdf": ("handout.tex", markup.LATEX_RENDERER),
    "html": ("handout.html", markup.HTML_RENDERER),
    "docx": ("handout.md", docx_renderer.DOCX_RENDERER),
}
# Jinja's own `{{`, `{%` and `{#` are all common in LaTeX.
LATEX_DELIMITERS = (r"\BLOCK{", "}", r"\VAR{", "}", r"\#{", "}")
# The preamble and engine depend on the rendered body, so these markers are substituted afterward.
PREAMBLE_MARKER, ENGINE_MARKER = "\0preamble\0", "\0engine\0"


def read_default_template(format: str) -> str:
    return (TEMPLATE_DIRECTORY / FORMAT_TEMPLATES[format][0]).read_text("utf-8")


def render_template(pages: Sequence[Page], format: str, template: Path | None = None) -> str:
    """Return the LaTeX, HTML or Markdown source of a `format` document containing `pages`."""
    renderer, first_page = FORMAT_TEMPLATES[format][1], pages[0]
    is_latex = renderer is markup.LATEX_RENDERER
    template_text = files.read_text(template) if template else read_default_template(format)
    if template and "body" not in template_text:
        raise InputError(
            "this template has no place for the body of a section",
            f"Start from the default, which `symprob template {format}` prints.",
            SourceLocation(str(template)),
        )
    title = notation.render_text(first_page.title, first_page.style)
    css = html_renderer.load_css() if renderer is markup.HTML_RENDERER else ""
    template_context = {
        "pages": [_build_page_context(page, renderer) for page in pages],
        "title": renderer.render_prose(title, first_page.style),
        "lang": first_page.style.lang,
        "preamble": PREAMBLE_MARKER if is_latex else css,
        "engine": ENGINE_MARKER,
    }
    try:
        rendered = _compile_template(template_text, is_latex).render(template_context)
    except Exception as error:
        if template is None or isinstance(error, Error):
            raise
        raise _convert_template_error(error, template, template_text) from None
    engine, preamble = converters.detect_engine(rendered), markup.build_preamble(rendered)
    return rendered.replace(ENGINE_MARKER, engine).replace(PREAMBLE_MARKER, preamble)


@cache
def _compile_template(template_text: str, is_latex: bool) -> Template:
    return ImmutableSandboxedEnvironment(
        *LATEX_DELIMITERS * is_latex,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    ).from_string(template_text)


def _build_page_context(page: Page, renderer: markup.ContentRenderer) -> dict[str, Any]:
    """Return the template variables of `page`. Templates get only text, escaped by `renderer`."""

    def build_section_context(section: Section) -> dict[str, Any]:
        def render_body(width: int | None = None) -> str:
            style = replace(page.style, width=page.style.width or width)
            return renderer.render_content(section.content, style).rstrip()

        return {
            "heading": renderer.render_prose(section.heading, page.style),
            "body": render_body,
            "figure": renderer.render_picture(section.figure).rstrip() if section.figure else "",
        }

    return {
        "title": renderer.render_prose(page.title, page.style),
        "subtitle": renderer.render_prose(page.subtitle, page.style),
        "sections": [build_section_context(section) for section in page.sections],
    }


def _convert_template_error(error: Exception, template: Path, template_text: str) -> Error:
    """Return `error` as an `InputError` located at the failing line of `template`."""
    if isinstance(error, TemplateSyntaxError):
        line_number, cause = error.lineno, error.message
    else:  # jinja2 puts the template's own lines into the traceback
        frames = traceback.extract_tb(error.__traceback__)
        line_numbers = [frame.lineno for frame in frames if frame.filename == "<template>"]
        line_number, cause = (line_numbers and line_numbers[-1]) or 1, str(error)
    source_line = "".join(template_text.split("\n")[line_number - 1 : line_number])
    return InputError(
        f"the template cannot be used: {cause}",
        "`symprob template` prints a default, with the names that a template may use.",
        SourceLocation(str(template), line_number, 1, len(source_line), source_line),
    )
