"""The public Python API: `Model`, and the `Derivation` and `Feedback` that it returns."""

from collections.abc import Sequence
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any

from msgspec import Struct

from symprob import syntax
from symprob.backends import elimination
from symprob.backends.answer_types import (
    Answer,
    Maximisers,
    NetworkStructure,
    Undetermined,
    ValueTable,
    VariableSet,
)
from symprob.backends.answers import compute_answer
from symprob.backends.network_backends import TableBackend
from symprob.backends.selection import create_backend
from symprob.core import files
from symprob.core.diagnostics import Error, InputError
from symprob.core.problems import Problem, Question
from symprob.core.terms import Expr, Parameter, Term, to_sympy
from symprob.syntax.fast_path import parse_simple_sides
from symprob.syntax.scope import Scope
from symprob.topics import needs_derivation
lazy from symprob import checking, output
lazy from symprob.checking import Report, Verdict
lazy from symprob.core import notation
lazy from symprob.core.notation import Style
lazy from symprob.derivation.steps import Detail, Solution, Status, Step
lazy from symprob.output import render_solutions
lazy from symprob.output.feedback import render_feedback
lazy from symprob.topics import SOLVER


def load(path: str | PathLike[str], *, encoding: str | None = None) -> Model:
    """Return the model in `path`: a `.prob` file, or a network saved by another tool.

    `encoding` applies to this file, its includes and its data sheets, unless they are Unicode.

    In the Monty Hall problem, switching doors wins with probability 2/3:

    >>> model = load("examples/monty-hall.prob")
    >>> model.value("P(Car = 2 | Open = 3)")
    2/3
    """
    with files.use_encoding(encoding or files.legacy_encoding.get()):
        return Model(syntax.load_problem(Path(path)))


def parse(
    text: str,
    *,
    name: str = "<problem>",
    folder: str | PathLike[str] | None = ".",
    data: Any = None,
) -> Model:
    """Return the model that `text` defines. `name` is its file name in error messages.

    `include` and `data` statements resolve paths in the directory `folder`. Pass None for
    untrusted text, to disable file access. `data` supplies records: mappings, or a data frame.

    >>> parse("P(A) = 1/2; P(B | A) = 1/3").value("P(A and B)")
    1/6
    >>> parse("P(A) = 1/2; P(A and B) = 3/4")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    symprob.core.diagnostics.Contradiction: ...
    """
    return Model(syntax.read_problem(text, name, None if folder is None else Path(folder), data))


class Model:
    """A parsed problem that has been checked for consistency."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.knowledge = create_backend(problem)
        # Set if the tables alone define the distribution: simple queries then skip the parser.
        self._fast_path_scope: Scope | None = None
        if (network := self.knowledge.network) and elimination.prepare_network(network):
            is_fully_tabulated = problem.is_network and isinstance(self.knowledge, TableBackend)
            self._fast_path_scope = Scope.from_problem(problem) if is_fully_tabulated else None
        self._questions_by_name: dict[str, list[Question]] = {}
        for number, question in enumerate(problem.questions, 1):
            bare_label = question.label.strip("()")  # so that b matches (b)
            is_label_available = (
                bare_label.isalpha() and Parameter(bare_label) not in problem.parameters
            )
            names = {str(number), question.label, bare_label if is_label_available else ""}
            for name in filter(None, names):
                self._questions_by_name.setdefault(name, []).append(question)

    def __repr__(self) -> str:
        return f"<symprob.Model {self.problem.title or self.problem.file!r}>"

    def _repr_html_(self) -> str:
        return output.render_problem_html(self.problem)

    def questions(self, *texts: str) -> tuple[Question, ...]:
        """Return the questions for `texts`, or the problem's own if there are no `texts`.

        Each text is a question's source, label or number.

        >>> model = parse("P(A) = 1/4; find P(A); find P(not A)")
        >>> [question.text for question in model.questions()]
        ['P(A)', 'P(not A)']
        >>> model.questions("2")[0].text
        'P(not A)'
        """
        if not texts:
            if not self.problem.questions:
                raise InputError(
                    f"{self.problem.file} asks no question",
                    "Add a line such as `find P(A | B)`, or give the question with the command.",
                )
            return self.problem.questions
        questions: list[Question] = []
        for text in texts:
            if text.isdecimal() and text not in self._questions_by_name:
                hint = f"{self.problem.file} has {len(self.problem.questions)}."
                raise InputError(f"there is no question {text}", hint)
            matches = self._questions_by_name.get(text)
            questions += matches or syntax.read_questions(text, self.problem)
        return tuple(questions)

    def value(self, question: str | None = None) -> Any:
        """Return the exact answer to `question`; see `Derivation.answer` for its type.

        Raise `Undetermined` if the facts do not determine it, and `Undefined` if it has no value.

        Two fair dice total 7 in 6 of their 36 outcomes:

        >>> dice = parse("var X, Y in 1..6; P(X) = uniform; P(Y) = uniform; independent X, Y")
        >>> dice.value("P(X + Y = 7)")
        1/6
        >>> dice.value("E[X]"), dice.value("Var(X)")
        (7/2, 35/12)
        """
        scope = self._fast_path_scope
        if scope and question and (sides := parse_simple_sides(question, scope)):
            try:
                value = elimination.compute_state_probability(self.knowledge.get_network(), *sides)
            except Error as error:
                location = self._get_single_question(question).location
                raise error.set_default_location(location) from None
            if type(value) is Fraction:
                return to_sympy(value)
        parsed_question = self._get_single_question(question)
        query = parsed_question.query
        if needs_derivation(self.problem, query):
            if (answer := self._derive_questions([parsed_question], "answer")[0].answer) is None:
                raise Undetermined("neither a proof nor a counterexample was found")
            return answer
        if not parsed_question.sources and (
            self.problem.has_numbers or not isinstance(query, Expr)
        ):
            try:
                return _to_python_value(compute_answer(self.knowledge, query), self.problem)
            except Error as error:
                raise error.set_default_location(parsed_question.location) from None
        # Only a derivation finds a formula.
        answer = self._derive_questions([parsed_question], "answer")[0].solution.answer
        if answer is None:
            answer = compute_answer(self.knowledge, query)
        return _to_python_value(answer, self.problem)

    def derive(self, question: str | None = None, detail: Detail = "brief") -> Derivation:
        """Return the worked solution of `question`, by default the problem's only one.

        >>> model = parse("P(A) = 0.5; P(B) = 0.4; P(A and B) = 0.2; find P(A or B)")
        >>> derivation = model.derive()
        >>> derivation.status, derivation.answer
        ('solved', 7/10)
        """
        return self._derive_questions([self._get_single_question(question)], detail)[0]

    def solve(self, *questions: str, detail: Detail = "brief") -> list[Derivation]:
        """Return the worked solutions of `questions`, by default the problem's own.

        A solution may cite the results of earlier ones; `derive` returns a self-contained one.

        >>> model = parse("P(A) = 1/2; P(B | A) = 1/2; P(B | not A) = 1/4")
        >>> [derivation.answer for derivation in model.solve("P(B)", "P(A | B)")]
        [3/8, 2/3]
        """
        return self._derive_questions(self.questions(*questions), detail)

    def check(self, question: str | None, working: str | Path, **options: Any) -> Feedback:
        """Return feedback on `working` for `question`, or for the problem's own if it is None.

        `working` is text, or a `Path` to a document. `options` are `digits`, `exact`, `hints` and
        `names`, as in docs/checking.md.

        >>> model = parse("P(A) = 0.5; P(B | A) = 0.4")
        >>> model.check("P(A and B)", "0.5 * 0.4 = 0.2").verdict
        'correct'
        """
        questions = self.questions(question) if question else self.questions()
        report = checking.check_working(
            self.knowledge, questions, working, checking.Options(**options)
        )
        return Feedback(self.problem, report)

    def _get_single_question(self, text: str | None) -> Question:
        first, *others = self.questions() if text is None else self.questions(text)
        if others:
            raise InputError(
                f"there are {len(others) + 1} questions here",
                "Name one of them, or use Model.solve for all.",
            )
        return first

    def _derive_questions(self, questions: Sequence[Question], detail: Detail) -> list[Derivation]:
        if detail not in ("answer", "brief", "full"):
            raise InputError(f"there is no detail {detail!r}", "Choose from answer, brief, full.")
        solutions = SOLVER.solve_questions(self.knowledge, questions, detail)
        return [Derivation(self.problem, solution, detail) for solution in solutions]


class _Renderable:
    """A mixin with one method per output format. The keywords are the fields of `Style`."""

    __slots__ = ()

    def render(self, format: str = "text", **style: Any) -> str:
        raise NotImplementedError

    def latex(self, **style: Any) -> str:
        return self.render("latex", **style)

    def markdown(self, **style: Any) -> str:
        return self.render("markdown", **style)

    def mathml(self, **style: Any) -> str:
        return self.render("mathml", **style)

    def json(self, **style: Any) -> str:
        return self.render("json", **style)

    def __str__(self) -> str:
        return self.render().rstrip("\n")

    def _repr_markdown_(self) -> str:
        return self.markdown()


class Derivation(_Renderable, Struct, frozen=True):
    """A worked solution.

    >>> derivation = parse("P(A) = 1/4").derive("P(not A)")
    >>> derivation.status
    'solved'
    >>> [step.rule for step in derivation.steps]
    ['complement', 'given', 'arithmetic']
    """

    problem: Problem
    solution: "Solution"
    detail: "Detail" = "brief"

    @property
    def status(self) -> Status:
        return self.solution.status

    @property
    def answer(self) -> Any:
        """A sympy value; a bool for a claim; a string for a formula; None when there is none.

        A table is a dict from tuples of states, the conditions first. A set of variables is a
        list of names, `argmax` a list of dicts, and `reorder` a dict of each name's parents.

        >>> model = parse("P(A) = p; P(B | A) = 1/2; P(B | not A) = 1/2")
        >>> model.derive("P(A and B)").answer
        p/2
        >>> model.derive("independent(A, B)").answer
        True
        """
        answer = self.solution.answer
        return None if answer is None else _to_python_value(answer, self.problem)

    @property
    def bounds(self) -> tuple[Any, ...] | None:
        """The infimum and supremum of an undetermined answer, or None.

        The Fréchet bounds of P(A, B) are P(A) + P(B) − 1 and min(P(A), P(B)):

        >>> derivation = parse("P(A) = 0.6; P(B) = 0.7").derive("P(A and B)")
        >>> derivation.status, derivation.bounds
        ('undetermined', (3/10, 3/5))
        """
        return self.solution.bounds and tuple(map(to_sympy, self.solution.bounds))

    @property
    def domain(self) -> str | None:
        """The values of the parameters for which `answer` holds, or None if it holds for all.

        >>> parse("X ~ Poisson(2)").derive("P(X = k)").domain
        'integer k with k ≥ 0'
        """
        style = notation.DEFAULT_STYLE.bind_problem(self.problem)
        return notation.render_text(self.solution.domain, style) if self.solution.domain else None

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.solution.steps

    def render(self, format: str = "text", **style: Any) -> str:
        """Return the solution in `format`, a key of `output.FORMATS`.

        >>> derivation = parse("P(A) = 1/3").derive("P(not A)", detail="answer")
        >>> print(derivation.render(), end="")
        P(¬A) = 2/3 ≈ 0.6667
        >>> print(derivation.render(notation="sets", digits=2), end="")
        P(Aᶜ) = 2/3 ≈ 0.67
        >>> r"\\frac{2}{3}" in derivation.latex()
        True
        """
        return render_solutions([self.solution], self.problem, format, Style(**style), self.detail)

    __repr__ = _Renderable.__str__


class Feedback(_Renderable, Struct, frozen=True):
    """The result of `Model.check`. `verdict`, `mistakes` and `lines` are the first question's.

    This working confuses P(D | T) with P(T | D):

    >>> model = parse("P(D) = 0.005; P(T | D) = 0.9; P(T | ~D) = 0.05")
    >>> feedback = model.check("P(D | T)", "0.9")
    >>> feedback.verdict, "inverse" in feedback.mistakes
    ('wrong', True)
    """

    problem: Problem
    report: "Report"

    @property
    def questions(self) -> tuple[Verdict, ...]:
        return self.report.questions

    @property
    def verdict(self) -> str:
        return self.questions[0].verdict

    @property
    def first_error(self) -> int | None:
        """The 1-based number of the first incorrect line, or None.

        >>> model = parse("P(A) = 0.5; P(B | A) = 0.4")
        >>> working = "P(A, B) = P(A) P(B | A)\\n= 0.5 * 0.4\\n= 0.9"
        >>> model.check("P(A, B)", working).first_error
        3
        """
        return self.questions[0].first_error

    @property
    def mistakes(self) -> Any:
        return self.questions[0].mistakes

    @property
    def lines(self) -> Any:
        return self.questions[0].lines

    def render(self, format: str = "text", **style: Any) -> str:
        """Return the feedback in `format`, a key of `output.FORMATS`.

        >>> import json
        >>> feedback = parse("P(A) = 1/4").check("P(not A)", "1 - 1/4 = 3/4")
        >>> json.loads(feedback.render("json"))["questions"][0]["verdict"]
        'correct'
        """
        return render_feedback(self.report, self.problem, format, Style(**style))

    __repr__ = _Renderable.__str__


def _to_python_value(answer: Answer, problem: Problem) -> Any:
    match answer:
        case Fraction():
            return to_sympy(answer)
        case bool():
            return answer
        case ValueTable(_, cells):
            return {
                tuple(assignment.values()): None if value is None else to_sympy(value)
                for assignment, value in cells
            }
        case VariableSet(members):
            return [variable.name for variable in members]
        case Maximisers(assignments):
            return [
                {variable.name: state for variable, state in assignment.items()}
                for assignment in assignments
            ]
        case NetworkStructure(parents):
            return {
                child.name: [parent.name for parent in child_parents]
                for child, child_parents in parents.items()
            }
        case Term():
            return notation.render_text(answer, notation.DEFAULT_STYLE.bind_problem(problem))
    return to_sympy(answer)
