"""The expected answer to each question, and the terms in which a working may state it."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal

from msgspec import Struct, field

from symprob.backends import answer_types
from symprob.backends.answer_types import Maximisers, NetworkStructure, ValueTable, VariableSet
from symprob.backends.answers import compute_answer
from symprob.checking.term_evaluator import TermEvaluator
from symprob.core import terms
from symprob.core.diagnostics import Error, Undefined
from symprob.core.notation.names import is_state_count
from symprob.core.problems import GraphQuery, Proposition, Question
from symprob.core.terms import And, Do, Expr, Measure, Parameter, Prob, Value, Variable
from symprob.syntax.scope import create_bare_event
from symprob.topics import SOLVER, needs_derivation

type AnswerKind = Literal["value", "formula", "words", "undetermined", "undefined"]


class ExpectedAnswer(Struct, frozen=True, eq=False):
    question: Question
    kind: AnswerKind
    answer: answer_types.Answer | None = None
    head: Expr | None = None  # the left side of a line that answers the question
    cells: dict[Expr, Value] = field(default_factory=dict)  # each quantity to find, and its value
    bounds: tuple[Value, Value] | None = None
    variables: Mapping[str, Variable] = field(default_factory=dict)  # for verbal answers

    @property
    def is_verbal(self) -> bool:
        """Whether the answer is a yes or no, a set of names, states, or a structure."""
        return self.head is None

    @property
    def has_state_count(self) -> bool:
        parameters = terms.get_free_parameters(self.head) if self.head else ()
        return any(is_state_count(parameter.name) for parameter in parameters)

    @property
    def is_proof(self) -> bool:
        return isinstance(self.question.query, Proposition)

    @property
    def is_count(self) -> bool:
        """Whether the answer is a count, which is never rounded."""
        query = self.question.query
        is_count_measure = isinstance(query, Measure) and query.kind == "count"
        return is_count_measure or isinstance(query, GraphQuery)

    def find_quantity(self, readings: Sequence[Expr]) -> Expr | None:
        """Return the quantity or table of this question that one of `readings` denotes.

        Equivalent notations match. Return None if no reading does.
        """
        has_name = isinstance(self.question.query, Expr) or self.kind == "formula"
        return next(filter(None, map(self._match_quantity, readings)), None) if has_name else None

    def _match_quantity(self, term: Expr) -> Expr | None:
        if self.head is None or type(term) is not type(self.head):
            return None
        term_key = _compute_inlined_key(term)
        for quantity in (self.head, *self.cells):
            if term_key == _compute_inlined_key(quantity):
                return quantity
        if not isinstance(term, Prob) or not isinstance(self.head, Prob):
            return None
        if terms.get_free_variables(term):  # a table, of which `head` may be one cell
            states = terms.to_assignment(And((self.head.event, self.head.given))) or {}
            cell_key = terms.get_canonical_key(terms.instantiate_term(term, states))
            return term if cell_key == terms.get_canonical_key(self.head) else None
        return self.head if _has_equivalent_events(term, self.head) else None


def compute_expected_answer(evaluator: TermEvaluator, question: Question) -> ExpectedAnswer:
    backend, query = evaluator.backend, question.query
    head = query if isinstance(query, Expr) else None
    try:
        if isinstance(query, Proposition) or backend.problem.families:
            verdict = SOLVER.solve_questions(backend, [question], "answer")[0].answer
            return ExpectedAnswer(question, "words", verdict)
        is_formula = head and (question.sources or not backend.problem.has_numbers)
        if is_formula or needs_derivation(backend.problem, query):
            [solution] = SOLVER.solve_questions(backend, [question], "answer")  # for the formula
            if solution.answer is None:
                kind: AnswerKind = "undefined" if solution.status == "undefined" else "undetermined"
                return ExpectedAnswer(question, kind, None, head, bounds=solution.bounds)
            result = solution.answer
        else:
            result = compute_answer(backend, query)
    except answer_types.Undetermined as error:
        return ExpectedAnswer(question, "undetermined", None, head, bounds=error.bounds)
    except Undefined:
        return ExpectedAnswer(question, "undefined", None, head)
    except Error as error:
        raise error.set_default_location(question.location) from None
    if isinstance(result, bool | VariableSet | Maximisers | NetworkStructure):
        return ExpectedAnswer(question, "words", result, variables=backend.problem.variables)
    if isinstance(result, Expr):
        variables = (v for p in terms.find_subterms(result, Prob) for v in terms.get_variables(p))
        joint = Prob(terms.create_conjunction(*map(create_bare_event, variables)))
        return ExpectedAnswer(question, "formula", result, head or joint)
    if isinstance(result, ValueTable):
        assert head
        cells = {
            terms.instantiate_term(head, states): v for states, v in result.cells if v is not None
        }
        return ExpectedAnswer(question, "value", result, head, cells)
    head = head or terms.to_expr(result)  # a count or a mode has no name in the working
    return ExpectedAnswer(question, "value", result, head, {head: result})


def _compute_inlined_key(term: Expr) -> Hashable:
    """Return the canonical key of `term`, with each `let` variable of a moment written out."""
    values = terms.find_subterms(term, terms.ValueOf) if isinstance(term, Measure) else ()
    definitions = {v: d for v in values if isinstance(d := v.variable.definition, Expr)}
    return terms.get_canonical_key(
        terms.substitute_terms(term, definitions) if definitions else term
    )


def _has_equivalent_events(first: Prob, second: Prob) -> bool:
    are_assignments = all(
        terms.get_literals_by_variable(event) is not None
        for p in (first, second)
        for event in (p.event, p.given)
    )
    if are_assignments or terms.get_free_variables(second):
        return False
    parts = (*terms.iter_subterms(first), *terms.iter_subterms(second))
    if any(isinstance(part, Do | Measure | Parameter) for part in parts):
        return False
    if any(variable.definition == terms.CERTAIN_EVENT for variable in terms.get_variables(first)):
        return False  # the θ of P(A | θ)
    intersections = (terms.create_conjunction(prob.event, prob.given) for prob in (first, second))
    return terms.is_equivalent(first.given, second.given) and terms.is_equivalent(*intersections)
