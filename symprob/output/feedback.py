"""Conversion of a checker report to blocks, for any format, or to JSON."""

from collections.abc import Iterator
from typing import Any

from symprob.checking import Line, Report, Verdict
from symprob.core import notation
from symprob.core.messages import Message, MessageArgument, create_message, load_catalogue
from symprob.core.notation import DEFAULT_STYLE, Style
from symprob.core.problems import Problem
from symprob.output import answers, render_blocks
from symprob.output.blocks import Block, Heading, Quote, Sentence, TextRole
from symprob.output.layout import build_heading
lazy from symprob.output.json_renderer import dump_json

STATUS_ROLES: dict[str, TextRole] = {
    **dict.fromkeys(("correct", "holds", "rounded"), "good"),
    **dict.fromkeys(("wrong", "flawed", "false", "unjustified"), "bad"),
    **dict.fromkeys(("close", "incomplete", "unreadable", "follows"), "note"),
    "skipped": "plain",
}


def render_feedback(
    report: Report, problem: Problem, format: str = "text", style: Style = DEFAULT_STYLE
) -> str:
    style = style.bind_problem(problem)
    if format == "json":
        return dump_json(serialize_feedback(report, style))
    return render_blocks(layout_feedback(report, style), format, style)


def layout_feedback(report: Report, style: Style) -> list[Block]:
    first_with_names = next((verdict for verdict in report.questions if verdict.names), None)
    blocks: list[Block] = []
    for number, verdict in enumerate(report.questions, 1):
        if len(report.questions) > 1 or verdict.question.label:
            blocks.append(build_heading(verdict.question, number))
        else:
            blocks.append(Heading(verdict.question.query))
        if verdict is first_with_names:
            names = tuple(
                create_message("feedback.name", name=name, event=event)
                for name, event in verdict.names
            )
            blocks.append(Sentence(create_message("feedback.names", names=names), "note"))
        for line in verdict.lines:
            blocks += _iter_line_blocks(line)
        blocks.append(Sentence(summarize_verdict(verdict), STATUS_ROLES[verdict.verdict]))
        blocks += map(Sentence, verdict.remarks)
        if verdict.hint:
            blocks.append(Sentence(create_message("feedback.hint", hint=verdict.hint), "note"))
        if verdict.solution and verdict.verdict in ("wrong", "close"):
            blocks += [
                Sentence(create_message("feedback.answer")),
                answers.build_answer_block(verdict.solution, style),
            ]
    return blocks


def serialize_feedback(report: Report, style: Style) -> dict[str, Any]:
    return {"questions": [_serialize_verdict(verdict, style) for verdict in report.questions]}


def summarize_verdict(verdict: Verdict) -> Message:
    """Return `verdict` as one sentence, with the line of the first error in multi-line working."""
    sentence = create_message(f"verdict.{verdict.verdict}")
    if verdict.first_error is None or len(verdict.lines) < 2 or verdict.verdict == "unreadable":
        return sentence
    return create_message("feedback.first_error", verdict=sentence, line=verdict.first_error)


def _iter_line_blocks(line: Line) -> Iterator[Block]:
    status: MessageArgument = create_message(f"status.{line.status}")
    if line.law:
        status = create_message("feedback.by_law", status=status, law=_get_rule_title(line.law))
    if len(line.remarks) == 0 and line.status == "skipped":
        status = create_message("status.prose")
    yield Quote(line.text, line.span, STATUS_ROLES[line.status], line.number, status)
    yield from (Sentence(remark, depth=1) for remark in line.remarks)


def _get_rule_title(name: str) -> Message:
    section = "rule" if name in load_catalogue("en")["rule"] else "step"
    return create_message(f"{section}.{name}")


def _serialize_verdict(verdict: Verdict, style: Style) -> dict[str, Any]:
    def format_message(message: Message | None) -> str | None:
        return notation.render_text(message, style) if message else None

    def serialize_line(line: Line) -> dict[str, Any]:
        return {
            "line": line.number,
            "text": line.text,
            "status": line.status,
            "rule": line.law,
            "reason": format_message(_get_rule_title(line.law) if line.law else None),
            "mistakes": list(line.mistakes),
            "message": " ".join(notation.render_text(remark, style) for remark in line.remarks),
            "span": line.span and list(line.span),
            "hint": format_message(line.hint),
        }

    return {
        "question": verdict.question.text or notation.render_text(verdict.question, style),
        "verdict": verdict.verdict,
        "first_error": verdict.first_error,
        "mistakes": list(verdict.mistakes),
        "message": " ".join(
            notation.render_text(part, style)
            for part in (summarize_verdict(verdict), *verdict.remarks)
        ),
        "hint": format_message(verdict.hint),
        "names": {name: notation.render_text(event, style) for name, event in verdict.names},
        "lines": list(map(serialize_line, verdict.lines)),
    }
