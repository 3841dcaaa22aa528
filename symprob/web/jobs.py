"""Request handlers for the web page. Each maps a `Request` to a JSON-serializable reply."""

import json
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any, get_args

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from symprob import documents, output, pictures
from symprob.api import Derivation, Model
from symprob.checking import Line, Verdict
from symprob.core import notation
from symprob.core.diagnostics import Error, InputError
from symprob.core.messages import create_message, list_languages
from symprob.core.notation import Style
from symprob.core.notation.style import NOTATIONS
from symprob.core.problems import DSeparation, Method, Question
from symprob.core.problems.questions import MethodName
from symprob.core.terms import Prob, VariableRef
from symprob.derivation.steps import Detail
from symprob.documents.outline import MAX_ILLUSTRATED_QUESTIONS, layout_statement
from symprob.output import html_renderer, layout
from symprob.output.blocks import Sentence
from symprob.output.feedback import layout_feedback
from symprob.topics import SOLVER
from symprob.web import drafts

CHOICES = {
    "method": ("auto", *get_args(MethodName)),
    "detail": ("brief", "full", "answer"),
    "notation": tuple(NOTATIONS),
    "lang": tuple(list_languages()),
    "format": ("pdf", "docx", "html", "tex"),
}
type Reply = dict[str, Any]

# Cached, so that a large network is parsed once for consecutive requests.
_read_model_cached = lru_cache(maxsize=1)(drafts.read_model)


class Request(Struct, frozen=True):
    text: str = ""
    files: drafts.EncodedFiles = ()
    question: str = ""  # overrides the problem's questions
    working: str = ""
    method: MethodName | str = "auto"
    detail: Detail = "brief"
    notation: Any = "auto"
    lang: str = "en"
    format: str = "html"

    @classmethod
    def from_json(cls, body: bytes) -> Request:
        try:
            fields = json.loads(body)
            attachments = tuple((name, content) for name, content in fields.pop("files", ()))
            # Raises unless every value is a string that can be encoded as UTF-8.
            "".join([*fields.values(), *(part for file in attachments for part in file)]).encode()
            if all(fields[name] in CHOICES[name] for name in CHOICES.keys() & fields):
                return cls(files=attachments, **fields)
        except AttributeError, RecursionError, TypeError, ValueError:
            pass
        raise InputError("this is not a request from the page", "Reload the page.")

    @property
    def model(self) -> Model:
        return _read_model_cached(self.text, self.files)

    @property
    def style(self) -> Style:
        return Style(notation=self.notation, lang=self.lang).bind_problem(self.model.problem)

    @property
    def questions(self) -> tuple[Question, ...]:
        model = self.model
        return model.questions(self.question) if self.question.strip() else model.problem.questions

    def solve_questions(self) -> list[Derivation]:
        model, questions = self.model, self.questions
        solutions = SOLVER.solve_questions(
            model.knowledge, map(self._apply_method, questions), self.detail
        )
        return [Derivation(model.problem, solution, self.detail) for solution in solutions]

    def _apply_method(self, question: Question) -> Question:
        method_names: tuple[MethodName, ...] = get_args(MethodName)
        is_applicable = isinstance(question.query, Prob) and not question.sources
        # If the question already has this method, keep its `over` and `order`.
        has_same_method = question.method and question.method.name == self.method
        if self.method in method_names and is_applicable and not has_same_method:
            return replace(question, method=Method(self.method))
        return question


def handle_solve(request: Request) -> Reply:
    model, style, derivations = request.model, request.style, request.solve_questions()
    return {
        **_describe_problem(model, style),
        "html": "".join(_render_illustrated_solutions(model, derivations, style)),
        "questions": len(derivations),
    }


def handle_check(request: Request) -> Reply:
    model, style = request.model, request.style
    if not (request.working.strip() and request.questions):
        questions = request.questions
        blocks = [
            layout.build_heading(question, number) for number, question in enumerate(questions, 1)
        ]
        message_key = "page.no_working" if questions else "page.no_question"
        prompt = Sentence(create_message(message_key), "note")
        result_html, lines = html_renderer.render_fragment([*blocks, prompt], style), []
    else:
        report = model.check(request.question.strip(), request.working, hints=True).report
        report = replace(report, questions=tuple(map(_annotate_verdict, report.questions)))
        result_html = html_renderer.render_fragment(layout_feedback(report, style), style)
        lines = [line for verdict in report.questions for line in verdict.lines]
    return {
        **_describe_problem(model, style),
        "html": result_html,
        "marks": [_serialize_span(line) for line in lines if line.span],
    }


def export_latex(request: Request) -> Reply:
    solutions = [derivation.solution for derivation in request.solve_questions()]
    problem = request.model.problem
    latex = output.render_solutions(solutions, problem, "latex", request.style, request.detail)
    return {"content": latex}


def export_document(request: Request) -> Reply:
    model, derivations = request.model, request.solve_questions()
    content = documents.document(model, derivations, request.format, request.style)
    content_bytes = content.encode() if isinstance(content, str) else content
    return {"content": b64encode(content_bytes).decode()}


def handle_upload(request: Request) -> Reply:
    if not request.files:
        raise InputError("no file was chosen")
    draft: dict[str, Any] = to_builtins(drafts.create_draft_from_upload(request.files))
    return draft


def list_references(request: Request) -> Reply:
    return {"paths": drafts.find_referenced_paths(request.text, request.files)}


JOBS: dict[str, Callable[[Request], Reply]] = {
    "solve": handle_solve,
    "check": handle_check,
    "latex": export_latex,
    "document": export_document,
    "upload": handle_upload,
    "list_references": list_references,
}


def run_job(job: tuple[str, bytes]) -> Reply:
    name, body = job
    return JOBS[name](Request.from_json(body))


def _describe_problem(model: Model, style: Style) -> Reply:
    variables = model.problem.variables.values()
    return {
        "title": model.problem.title,
        "problem": html_renderer.render_fragment(layout_statement(model), style),
        # The only complete list of variable names for a large network.
        "suggestions": [
            notation.render_text(Prob(VariableRef(variable)), style)
            for variable in variables
            if variable.states
        ],
    }


def _render_illustrated_solutions(
    model: Model, derivations: list[Derivation], style: Style
) -> Iterator[str]:
    """Yield each derivation as HTML, with its picture unless that repeats the previous kind."""
    if not derivations:
        prompt = html_renderer.render_prose(create_message("page.no_question"), style)
        yield f'<p class="quiet">{prompt}</p>'
        with suppress(Error):  # a screen fits a network that "auto" rejects as too large
            picture_kind: pictures.Kind = "network" if model.problem.is_network else "auto"
            yield _render_figure(pictures.picture(model.knowledge, kind=picture_kind, style=style))
    previous_kinds: list[pictures.Kind] = []
    for number, derivation in enumerate(derivations, 1):
        question = derivation.solution.question
        blocks = layout.layout_solution(derivation.solution, style, derivation.detail)
        if question.label or len(derivations) > 1:
            blocks.insert(0, layout.build_heading(question, number))
        yield html_renderer.render_fragment(blocks, style)
        excluded_kinds: Collection[pictures.Kind] = ()
        if not isinstance(question.query, DSeparation):
            excluded_kinds = (
                previous_kinds if number <= MAX_ILLUSTRATED_QUESTIONS else pictures.KINDS
            )
        picture = pictures.picture(
            model.knowledge, question, style=style, excluded_kinds=excluded_kinds
        )
        if picture:
            previous_kinds = [picture.kind]
            yield _render_figure(picture)


def _render_figure(picture: pictures.Picture | None) -> str:
    # A tree reveals the answer, so the class "step" hides it in study mode until it is reached.
    return f'<figure class="step">{picture.svg()}</figure>' if picture else ""


def _annotate_verdict(verdict: Verdict) -> Verdict:
    """Return `verdict` with mistake titles and hints added to the remarks of their lines."""

    def annotate_line(line: Line) -> Line:
        mistake_titles = tuple(create_message(f"mistake.{name}") for name in line.mistakes)
        mistake_remarks = (
            [create_message("page.mistake", names=mistake_titles)] if mistake_titles else []
        )
        hint = [create_message("feedback.hint", hint=line.hint)] if line.hint else []
        return replace(line, remarks=(*mistake_remarks, *line.remarks, *hint))

    hint = None if any(line.hint for line in verdict.lines) else verdict.hint
    return replace(verdict, lines=tuple(map(annotate_line, verdict.lines)), hint=hint)


def _serialize_span(line: Line) -> Reply:
    start, end = line.span or (0, len(line.text))
    return {"line": line.number, "column": start + 1, "length": end - start}
