"""Versions of an exercise, which differ in the values of its parameters."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from symprob import syntax
from symprob.api import Derivation, Model
from symprob.backends.answer_types import ValueTable
from symprob.core import files, limits, notation, terms
from symprob.core.diagnostics import Error, InputError, LimitError, SourceLocation
from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.notation import Style
from symprob.core.terms import Add, Expr, Neg, Number, Parameter, Relation, Term
from symprob.derivation.steps import Detail
from symprob.documents.outline import Page, Parts, PictureOption, Section, build_handout
from symprob.output import answers, render_blocks
from symprob.output.blocks import Equations, Row, Sentence
from symprob.output.json_renderer import dump_json, serialize_answer

MAX_DRAWS_PER_VERSION = 20  # after this many, versions with repeated answers are accepted
type ParameterValues = Mapping[Parameter, Expr]


class Version(Struct, frozen=True):
    values: ParameterValues
    model: Model
    derivations: Sequence[Derivation]
    number: int = 0
    student: str = ""

    @property
    def answers(self) -> list[object]:
        """The exact answers, serialized as in the JSON output of a solution."""
        return [
            serialize_answer(derivation.solution.answer, notation.DEFAULT_STYLE)
            for derivation in self.derivations
        ]

    def build_page(self, parts: Parts, style: Style, picture: PictureOption = "auto") -> Page:
        message_key = "document.version_for" if self.student else "document.version"
        page = build_handout(self.model, self.derivations, style, parts, picture)
        subtitle = create_message(message_key, number=self.number, student=self.student)
        return replace(page, subtitle=subtitle)


class Exercise:
    """A problem whose parameters list the values that they may take."""

    def __init__(self, path: Path) -> None:
        self.path, self._text = path, files.read_text(path)
        declared_choices = syntax.read_choices(self._text, str(path), path.parent)
        self.choices = {
            name: tuple(dict.fromkeys(values)) for name, values in declared_choices.items()
        }
        if not self.choices:
            raise InputError(
                "no parameter lists the values that it may take",
                "Add a line such as `param p in {0.1, 0.2, 0.3}` or `param n in 2..6`.",
                SourceLocation(str(path)),
            )

    def create_version(self, values: ParameterValues, detail: Detail = "brief") -> Version:
        """Return the solved version with the parameters set to `values`.

        Raise an `Error` if `values` are inconsistent or a question has no answer.
        """
        values_by_name = {parameter.name: value for parameter, value in values.items()}
        problem = syntax.read_problem(
            self._text, str(self.path), self.path.parent, values=values_by_name
        )
        facts = (
            replace(fact, claim=terms.transform_term(fact.claim, _fold_integer_sum))
            for fact in problem.facts
        )
        questions = (
            replace(question, query=terms.transform_term(question.query, _fold_integer_sum))
            for question in problem.questions
        )
        model = Model(replace(problem, facts=tuple(facts), questions=tuple(questions)))
        derivations = model.solve(detail=detail)
        for solution in (derivation.solution for derivation in derivations):
            cells = solution.answer.cells if isinstance(solution.answer, ValueTable) else ()
            if solution.answer is None or any(value is None for _, value in cells):
                status = "undefined" if cells else solution.status
                raise InputError(f"this is {status}", place=solution.question.location)
        return Version(values, model, derivations)

    def generate_versions(
        self, count: int, seed: int = 1, detail: Detail = "brief"
    ) -> list[Version]:
        """Return `count` distinct valid versions, preferring those whose answers also differ."""
        if count > limits.VARIANTS:
            raise LimitError(f"the limit is {limits.VARIANTS:,} versions", "Ask for fewer.")
        with_unique_answers: list[Version] = []
        with_repeated_answers: list[Version] = []
        seen_fingerprints: set[str] = set()
        seen_answers: set[str] = set()
        first_failure, consecutive_failures = None, 0
        for attempt, values in enumerate(self._sample_values(random.Random(seed))):
            accepts_repeats = attempt > MAX_DRAWS_PER_VERSION * count
            accepted_count = len(with_unique_answers) + len(with_repeated_answers) * accepts_repeats
            if accepted_count >= count or consecutive_failures >= limits.VARIANT_TRIES:
                break
            consecutive_failures += 1
            try:
                version = self.create_version(values, detail)
            except LimitError:
                raise
            except Error as error:
                first_failure = first_failure or (values, error)
                continue
            if (fingerprint := _compute_version_fingerprint(version)) not in seen_fingerprints:
                seen_fingerprints.add(fingerprint)
                answers_json = dump_json(version.answers)
                if answers_json in seen_answers:
                    with_repeated_answers.append(version)
                else:
                    with_unique_answers.append(version)
                seen_answers.add(answers_json)
                consecutive_failures = 0
        if len(seen_fingerprints) < count:
            raise self._create_too_few_error(len(seen_fingerprints), count, first_failure)
        versions = [*with_unique_answers, *with_repeated_answers][:count]
        return [replace(version, number=number) for number, version in enumerate(versions, 1)]

    def _sample_values(self, rng: random.Random) -> Iterator[ParameterValues]:
        """Yield each combination of values once, in random order, without listing them all."""
        combination_count = math.prod(map(len, self.choices.values()))
        seen: set[tuple[Expr, ...]] = set()
        while len(seen) < combination_count:
            # Only `Random.random` is guaranteed to be reproducible across Python versions.
            combination = tuple(
                options[int(rng.random() * len(options))] for options in self.choices.values()
            )
            if combination not in seen:
                seen.add(combination)
                yield dict(zip(self.choices, combination, strict=True))

    def _create_too_few_error(
        self,
        actual_count: int,
        requested_count: int,
        first_failure: tuple[ParameterValues, Error] | None,
    ) -> Error:
        error = InputError(
            f"these values give only {actual_count} different sound versions, "
            f"and {requested_count} are needed",
            "Give the parameters more values, or ask for fewer versions.",
            SourceLocation(str(self.path)),
        )
        if first_failure is None:
            return error
        values, cause = first_failure
        bindings = ", ".join(
            f"{name} = {value}" for name, value in format_parameter_values(values).items()
        )
        causes = [
            replace(diagnostic, message=f"with {bindings}: {diagnostic.message}")
            for diagnostic in cause.diagnostics
        ]
        return InputError.from_diagnostics([*causes, *error.diagnostics])


def format_parameter_values(values: ParameterValues) -> dict[str, str]:
    return {parameter.name: notation.render_text(value) for parameter, value in values.items()}


def _fold_integer_sum(term: Term) -> Expr | None:
    """Return the value of `term` if it is a sum of integers, otherwise None.

    With r = 3 and b = 8, r/(r + b) is then displayed as 3/11 instead of 3/(3 + 8).
    """
    if isinstance(term, Add) and all(
        isinstance(subterm, Add | Neg | Number) for subterm in terms.iter_subterms(term)
    ):
        numbers = terms.find_subterms(term, Number)
        are_integers = all(number.value.denominator == 1 for number in numbers)
        return terms.to_expr(terms.evaluate_expr(term)) if are_integers else None
    return None


def _compute_version_fingerprint(version: Version) -> str:
    """Return the question sheet and answers of `version` as text, for deduplication.

    Parameter values that cancel or are unused do not change it.
    """
    page = version.build_page("questions", notation.DEFAULT_STYLE, "none")
    return render_blocks(page.to_blocks(), "text", page.style) + dump_json(version.answers)


def iter_named_documents(
    versions: Sequence[Version], style: Style, picture: PictureOption, separate: bool
) -> Iterator[tuple[str, list[Page]]]:
    """Yield the file stem and pages of the answer key, the question sheets and the solutions."""
    yield "key", [_build_answer_key(versions, style)]
    parts_by_name: dict[str, Parts] = {"sheet": "questions", "solution": "solutions"}
    digit_count = len(str(len(versions)))
    for name, parts in parts_by_name.items():
        pages = (version.build_page(parts, style, picture) for version in versions)
        if separate:
            for number, page in enumerate(pages, 1):
                yield f"{name}-{number:0{digit_count}}", [page]
        else:
            yield f"{name}s", list(pages)


def _build_answer_key(versions: Sequence[Version], style: Style) -> Page:
    """Return a table with a row per version: its student, parameter values and answers."""
    first_version, style = versions[0], style.bind_problem(versions[0].model.problem)
    has_students = bool(first_version.student)
    questions = [derivation.solution.question for derivation in first_version.derivations]
    header = (
        create_message("document.version_column"),
        *[create_message("document.student_column")] * has_students,
        *first_version.values,
        *(
            question.label or create_message("document.question", number=number)
            for number, question in enumerate(questions, 1)
        ),
    )
    rows = tuple(
        (
            version.number,
            *[version.student] * has_students,
            *version.values.values(),
            *(_build_answer_cell(derivation, style) for derivation in version.derivations),
        )
        for version in versions
    )
    table = Section("", [DisplayTable(header, rows, label_column_count=1 + has_students)])
    return Page(first_version.model.problem.title, [table], style, create_message("document.key"))


def _build_answer_cell(derivation: Derivation, style: Style) -> MessageArgument:
    match answers.build_answer_block(derivation.solution, style):
        case Equations(rows=(Row(Relation(terms=(_, value))),)):
            return value
        case Sentence(text):
            return text
        case DisplayTable(rows=rows):
            return tuple(
                create_message("document.cell", case=row[:-1], value=row[-1]) for row in rows
            )
    raise AssertionError(f"unexpected block for answer {derivation.solution.answer!r}")
