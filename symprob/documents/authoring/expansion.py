"""Evaluation of placeholders to their replacement text."""

import re
from collections.abc import Collection
from fractions import Fraction
from typing import Any

from msgspec.structs import replace

from symprob import api, pictures
from symprob.backends.answer_types import Maximisers, NetworkStructure, ValueTable, VariableSet
from symprob.core.diagnostics import Diagnostic, Error, InputError, suggest_name
from symprob.core.messages import DisplayTable
from symprob.core.notation import Style
from symprob.core.notation.numbers import round_significant
from symprob.core.terms import Expr, Number, to_expr
from symprob.derivation.steps import Solution
from symprob.documents import narration, outline
from symprob.documents.authoring.operands import ValueContext
from symprob.documents.authoring.source_document import Edit, Placeholder, SourceDocument
from symprob.documents.outline import Content
from symprob.output import answers, layout
from symprob.output.problem_statement import build_table_block

STYLE_OPTIONS = ("digits", "notation", "letter", "numbers", "lang", "width")
PLACEHOLDER_OPTIONS = {  # placeholder kind -> options accepted in addition to STYLE_OPTIONS
    "load": ("name",),
    "statement": ("problem",),
    "questions": ("problem",),
    "derivation": ("problem", "detail"),
    "answer": ("problem",),
    "value": ("problem", "show"),
    "table": ("problem",),
    "picture": ("problem", "kind", "tables"),
}
SHOW_MODES = ("both", "exact", "decimal", "percent")
BLANK_LINE_END_PATTERN = re.compile(r"[ \t]*(?:\r\n?|\n)")
type Options = dict[str, str]


class PlaceholderExpander:
    """Expander of a document's placeholders, in order. Each defaults to the latest problem."""

    def __init__(self, document: SourceDocument, style: Style) -> None:
        self.document, self.style = document, style
        self._problems: dict[str, tuple[api.Model, Style] | None] = {}  # None if it has errors

    def compute_edits(self) -> list[Edit]:
        edits: list[Edit] = []
        diagnostics: list[Diagnostic] = []
        placeholders = list(self.document.iter_placeholders())
        # Mask each placeholder as a number, for classifying the tokens beside its neighbors.
        masked_text = self.document.text
        for placeholder in placeholders:
            mask = "0".ljust(placeholder.end - placeholder.start)
            masked_text = masked_text[: placeholder.start] + mask + masked_text[placeholder.end :]
        for placeholder in placeholders:
            try:
                edits.append(self._expand_placeholder(placeholder, masked_text))
            except Error as error:
                diagnostics += self._locate_diagnostics(error, placeholder)
        if diagnostics:
            raise InputError.from_diagnostics(diagnostics)
        if not edits:
            self.document.notes.append("It holds no problem and no placeholder.")
        return edits

    def _expand_placeholder(self, placeholder: Placeholder, masked_text: str) -> Edit:
        if placeholder.kind in ("problem", "load"):
            self._load_problem(placeholder)
            line_remainder = BLANK_LINE_END_PATTERN.match(self.document.text, placeholder.end)
            # Remove the line ending too, since an empty line would start a new paragraph.
            starts_line = not self.document.get_line_prefix(placeholder.start)
            ends_with_newline = self.document.text[placeholder.end - 1] in "\r\n"
            if line_remainder and starts_line and not ends_with_newline:
                return placeholder.start, line_remainder.end(), ""
            return placeholder.start, placeholder.end, ""
        kind = _validate_choice(placeholder.kind, PLACEHOLDER_OPTIONS, "placeholder")
        options = _parse_options(placeholder, PLACEHOLDER_OPTIONS[kind])
        if not self._problems:
            raise InputError("no problem comes before this", "State or load one above it.")
        name = options.get("problem", "")
        problem_entry = self._problems[name and _validate_choice(name, self._problems, "problem")]
        if not problem_entry:
            return placeholder.start, placeholder.end, ""
        model, style = problem_entry[0], _apply_style_options(problem_entry[1], options)
        argument = placeholder.argument.strip()
        if kind == "value":
            value, style, is_rounded = _evaluate_value(model, argument, options, style)
            context = _find_context(placeholder, masked_text)
            if is_rounded and placeholder.formula_span:
                self._warn_rounded_value(placeholder, masked_text[slice(*placeholder.formula_span)])
            text = self.document.render_inline_value(value, style, placeholder, context)
        elif placeholder.formula_span:
            raise InputError("only a value can stand inside a formula", "Move it out.")
        else:
            content = _build_content(kind, model, argument, options, style)
            text = self.document.render_display(content, style, placeholder)
        return placeholder.start, placeholder.end, text

    def _warn_rounded_value(self, placeholder: Placeholder, formula: str) -> None:
        if "=" in formula and not re.search(r"≈|\\approx", formula):
            line_number = self.document.get_location(placeholder.start).line
            self.document.notes.append(
                f"The value on line {line_number} is rounded, "
                r"in a formula with =. Write \approx, or use show=exact."
            )

    def _load_problem(self, placeholder: Placeholder) -> None:
        path = self.document.path
        self._problems[""] = None
        options = _parse_options(placeholder, PLACEHOLDER_OPTIONS["load"])
        self._problems[name := options.get("name", "")] = None
        if placeholder.kind == "load":
            model = api.load(path.parent / placeholder.argument.strip())
        else:  # pad the text so that errors report the document's line and column
            location = self.document.get_location(placeholder.argument_offset)
            padding = "\n" * ((location.line or 1) - 1) + " " * ((location.column or 1) - 1)
            model = api.parse(padding + placeholder.argument, name=str(path), folder=path.parent)
        style = _apply_style_options(self.style, options).bind_problem(model.problem)
        self._problems[""] = self._problems[name] = model, style

    def _locate_diagnostics(self, error: Error, placeholder: Placeholder) -> list[Diagnostic]:
        """Return the diagnostics of `error`, with locations mapped to the document.

        For each other file that they refer to, add a diagnostic at `placeholder`.
        """
        length = placeholder.end - placeholder.start
        location = self.document.get_location(placeholder.start, length)
        leading_space_count = len(placeholder.argument) - len(placeholder.argument.lstrip())
        question_offset = placeholder.argument_offset + leading_space_count
        diagnostics = list(error.set_default_location(location).diagnostics)
        for index, diagnostic in enumerate(diagnostics):
            if diagnostic.place and diagnostic.place.file == "<question>":
                start = question_offset + (diagnostic.place.column or 1) - 1
                question_location = self.document.get_location(start, diagnostic.place.length)
                diagnostics[index] = replace(diagnostic, place=question_location)
        file_names = {diagnostic.place.file for diagnostic in diagnostics if diagnostic.place}
        other_files = file_names - {location.file}
        return diagnostics + [
            Diagnostic(f"this needs {file}, above", None, location) for file in other_files
        ]


def _find_context(placeholder: Placeholder, text: str) -> ValueContext:
    if placeholder.formula_span:
        start, end = placeholder.formula_span
        before, after = text[start : placeholder.start], text[placeholder.end : end]
        return ValueContext.from_formula(before, after)
    line_start = text.rfind("\n", 0, placeholder.start) + 1
    return ValueContext.from_prose(text[line_start : placeholder.start], text[placeholder.end :])


def _build_content(
    kind: str, model: api.Model, text: str, options: Options, style: Style
) -> Content:
    question_texts = [text] * bool(text)
    match kind:
        case "statement" if text:
            raise InputError("a statement takes no question", "Choose one with problem=NAME.")
        case "statement":
            return outline.layout_statement(model)
        case "questions":
            return narration.layout_questions(model.questions(*question_texts))
        case "picture":
            return [_draw_picture(model, question_texts, options, style)]
        case "table":
            return [_build_table(model, text, style)]
    detail: Any = "answer" if kind == "answer" else options.get("detail", "brief")
    solutions = [derivation.solution for derivation in model.solve(*question_texts, detail=detail)]
    if len(solutions) == 1:
        return layout.layout_solution(solutions[0], style, detail)
    return layout.layout_solutions(solutions, style, detail)


def _draw_picture(
    model: api.Model, question_texts: list[str], options: Options, style: Style
) -> pictures.Picture:
    kind: Any = options.get("kind", "auto")
    tables_option = _validate_choice(options.get("tables", "false"), ("true", "false"), "tables")
    show_tables = tables_option == "true"
    question = model.questions(*question_texts)[0] if question_texts else None
    picture = pictures.picture(model.knowledge, question, kind, tables=show_tables, style=style)
    if picture is None:
        raise InputError("no picture suits this problem", "Give a question, or a kind.")
    return picture


def _build_table(model: api.Model, text: str, style: Style) -> DisplayTable:
    """Return the table of the variable named `text`, or else the table that answers `text`."""
    variable, network = model.problem.variables.get(text), model.knowledge.network
    tables = [*model.problem.tables, *(network.tables.values() if network else ())]
    if table := next((table for table in tables if variable in table.heads), None):
        block = build_table_block(table)
    else:
        solution = _solve_question(model, f"P({text})" if variable else text)
        block = answers.build_answer_block(solution, style)
    if not isinstance(block, DisplayTable):
        hint = "Name a variable that has a small table, or ask for one, such as P(X | Y)."
        raise InputError("this is not a table that can be shown", hint)
    return block


def _evaluate_value(
    model: api.Model, text: str, options: Options, style: Style
) -> tuple[Expr, Style, bool]:
    """Return the value of the question `text`, its display style, and whether it is rounded."""
    show = _validate_choice(options.get("show", "both"), SHOW_MODES, "way to show a value")
    solution = _solve_question(model, text)
    value = solution.answer
    if value is None:
        raise InputError(f"this is {solution.status}", "Its derivation shows why.")
    if isinstance(value, bool | ValueTable | VariableSet | Maximisers | NetworkStructure):
        raise InputError("this is not a single value", "Use the placeholder for an answer.")
    if show in ("both", "exact"):
        if isinstance(value, Expr):
            return value, style, False
        exact_expr = to_expr(value, style.source_conventions.numbers)
        expr = exact_expr if show == "exact" else answers.to_display_expr(value, style)
        return expr, style, False
    if isinstance(value, Expr) or not answers.is_number(value):
        raise InputError(f"a formula has no {show}", "Leave out show.")
    rounded_value = round_significant(value, style.digits)
    decimal_places = max(0, -int(rounded_value.as_tuple().exponent))
    number = Number(
        Fraction(rounded_value), "percent" if show == "percent" else "decimal", decimal_places
    )
    return number, replace(style, numbers="auto"), number.value != value


def _solve_question(model: api.Model, text: str) -> Solution:
    return model.derive(text or None, "answer").solution


def _parse_options(placeholder: Placeholder, allowed_options: tuple[str, ...]) -> Options:
    words = re.findall(r"[^\s,]+", re.sub(r"\s*=\s*", "=", placeholder.options))
    pairs = (word.partition("=") for word in words)
    return {
        _validate_choice(key, (*allowed_options, *STYLE_OPTIONS), "option"): value or "true"
        for key, _, value in pairs
    }


def _apply_style_options(style: Style, options: Options) -> Style:
    overrides: dict[str, Any] = {
        key: int(value) if re.fullmatch("[0-9]{1,9}", value) else value
        for key, value in options.items()
        if key in STYLE_OPTIONS
    }
    return replace(style, **overrides)


def _validate_choice(value: str, choices: Collection[str], description: str) -> str:
    """Return `value` if it is in `choices`; otherwise raise `InputError` with a suggestion."""
    if value not in choices:
        names = list(filter(None, choices))
        hint = f"Choose from {', '.join(names)}." if names else "Name one with the option name."
        suggestion = suggest_name(value, names)
        raise InputError(
            f"there is no {description} {value!r}",
            f"Did you mean {suggestion}?" if suggestion else hint,
        )
    return value
