"""Rendering of the feedback page for each student."""

from collections.abc import Sequence

from symprob.checking import Report
from symprob.core.messages import Message, create_message
from symprob.core.notation import Style
from symprob.core.problems import Problem
from symprob.documents import Page, Section, compile_source, converters, render_source
from symprob.output.blocks import Block, Sentence
from symprob.output.feedback import layout_feedback, serialize_feedback
from symprob.output.json_renderer import dump_json


def render_feedback_page(
    student: str, total: float | None, report: Report, problem: Problem, format: str, style: Style
) -> str:
    style = style.bind_problem(problem)
    if format == "json":
        return dump_json({"student": student, "total": total, **serialize_feedback(report, style)})
    mark_message = create_message("marking.pending")
    if total is not None:
        max_total = len(report.questions)
        mark_message = create_message("marking.total", mark=f"{total:g}", most=max_total)
    blocks = [Sentence(mark_message, "answer"), *layout_feedback(report, style)]
    return render_page(create_message("marking.title", student=student), blocks, format, style)


def render_manual_review_page(student: str, reason: str, format: str, style: Style) -> str:
    if format == "json":
        return dump_json({"student": student, "total": None, "set_aside": reason})
    note = Sentence(create_message("marking.set_aside", why=reason), "note")
    return render_page(create_message("marking.title", student=student), [note], format, style)


def render_typesetting_error_page(student: str, reason: str, format: str, style: Style) -> str:
    ascii_reason = reason.encode("ascii", "namereplace").decode()
    note = Sentence(create_message("document.unset", why=ascii_reason), "note")
    return render_page(create_message("marking.title", student=student), [note], format, style)


def render_page(title: Message, blocks: Sequence[Block], format: str, style: Style) -> str:
    """Return the source of a page with `title` and `blocks`, as input for `compile_page`."""
    return render_source([Page(title, [Section("", blocks)], style)], format)


def compile_page(source: str, format: str) -> str | bytes:
    """Compile `source` to `format`. In a PDF, a character missing from the font is not an error."""
    if format == "pdf":
        return converters.compile_pdf_with_placeholders(source)
    return compile_source(source, format)
