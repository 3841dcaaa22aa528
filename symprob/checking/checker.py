"""The checking pipeline, from the text of a working to a verdict on each question."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate

from msgspec.structs import replace

from symprob import syntax
from symprob.backends.interface import Backend
from symprob.checking.answer_locator import AnswerLocator
from symprob.checking.chain_splitter import ChainSplitter
from symprob.checking.equations import Equation, EquationParser, NameBindings
from symprob.checking.evidence import EvidenceChecker
from symprob.checking.exemptions import create_exemption_test
from symprob.checking.expected_answer import ExpectedAnswer, compute_expected_answer
from symprob.checking.final_answer import mark_final_answer
from symprob.checking.hints import HintGenerator
from symprob.checking.labels import promote_labelled_chains
from symprob.checking.line_reporter import LineReporter
from symprob.checking.names import NameBinder
from symprob.checking.natural_values import NaturalValues
from symprob.checking.parts import QuestionPart, Segmentation
from symprob.checking.reading import Working, WorkingReader
from symprob.checking.report import Options, Report, Verdict
from symprob.checking.rewriter import Rewriter
from symprob.checking.segmenter import Segmenter
from symprob.checking.step_checker import StepChecker
from symprob.checking.submission_state import SubmissionState
from symprob.checking.table_cells import read_table
from symprob.checking.term_evaluator import CACHE_SIZE, TermEvaluator, is_symbolic
from symprob.checking.verdict_builder import VerdictBuilder
from symprob.core import limits, terms
from symprob.core.diagnostics import Error, InputError, LimitError
from symprob.core.problems import Question
from symprob.core.terms import Expr, get_canonical_key
from symprob.formats.workings import Document, join_documents, parse_working
from symprob.syntax import Reading
lazy from symprob.checking.proofs import ProofChecker

SIDES_PER_LINE = 4  # on average, for the limit on lines


class Checker:
    """Checks any number of workings of the same questions, with shared caches."""

    def __init__(
        self, backend: Backend, questions: Sequence[Question], options: Options | None = None
    ) -> None:
        queries = [q.query for q in questions if isinstance(q.query, terms.Expr)]
        # A question may introduce a letter, as in P(X = k), and a proof a name.
        letters = terms.get_free_parameters(terms.Add(tuple(queries)))
        parameters = tuple(dict.fromkeys((*backend.problem.parameters, *letters)))
        names = {v.name: v for question in questions for v in terms.get_variables(question.query)}
        variables = {**backend.problem.variables, **names}
        self.problem = replace(backend.problem, parameters=parameters, variables=variables)
        self.options = options or Options()
        self.rewriter = Rewriter(evaluator := TermEvaluator(backend.assume_domain(queries)))
        self.hint_generator = HintGenerator(evaluator)
        self.expected_answers = [compute_expected_answer(evaluator, q) for q in questions]
        self._all_expected_answers = self._add_other_questions()
        self._parse_cached = lru_cache(CACHE_SIZE)(self._parse_side)
        self._working_reader = WorkingReader(self.problem)
        heads = [expected.head for expected in self._all_expected_answers if expected.head]
        self._binder = NameBinder(self.rewriter, self._parse_cached, heads)
        self._natural_values = NaturalValues(self.rewriter, heads, self._binder.context.candidates)
        parser = EquationParser(self.problem, self.rewriter.evaluator, self._parse_cached, {})
        for name, definition in self.options.names.items():
            if parser.define_event(name, definition) is None:
                raise InputError(
                    f"{name} cannot stand for {definition}: the problem has no such event",
                    "Give the student's name first, as in Sick=D.",
                )
        self._names = parser.names

    def _add_other_questions(self) -> list[ExpectedAnswer]:
        """Return all the problem's questions if some are asked, as a working may answer any."""
        questions = self.problem.questions
        matches_by_question = [
            [expected for expected in self.expected_answers if _is_same_question(expected, q)]
            for q in questions
        ]
        matched_answers = {expected for matches in matches_by_question for expected in matches}
        if all(matches_by_question) or matched_answers != {*self.expected_answers}:
            return self.expected_answers
        with suppress(Error):
            return [
                replace(matches[0], question=replace(question, query=matches[0].question.query))
                if matches
                else compute_expected_answer(self.rewriter.evaluator, question)
                for question, matches in zip(questions, matches_by_question, strict=True)
            ]
        return self.expected_answers

    def check(self, working: str | Document | Sequence[str]) -> Report:
        """Check `working`, one document or a text per question, and return the report.

        Line numbers continue across the texts.
        """
        sources = [working] if isinstance(working, str | Document) else working
        documents = [parse_working(s) if isinstance(s, str) else s for s in sources]
        # A line about any number of members, or in a number of states |A|, cannot be evaluated.
        if self.problem.families or any(e.has_state_count for e in self.expected_answers):
            return Report(tuple(Verdict(e.question, "unreadable") for e in self.expected_answers))
        starts = [0, *accumulate(len(document.source) + 1 for document in documents[:-1])]
        parsed_working = self._read_working(join_documents(documents), starts)
        promote_labelled_chains(parsed_working.chains, self._all_expected_answers)
        submission = SubmissionState(self.rewriter)
        parser = EquationParser(
            self.problem, self.rewriter.evaluator, self._parse_cached, self._names
        )
        bindings = self._binder.bind_names(parsed_working, parser)
        source = parsed_working.source
        equations = ChainSplitter(parser, submission, source).parse_chains(parsed_working.chains)
        if isinstance(working, str | Document):
            questions, segmentation = self._segment_working(parsed_working, equations, submission)
        else:
            questions = self.expected_answers
            segmentation = Segmentation([(start, index) for index, start in enumerate(starts)])
        parts = segmentation.create_parts(parsed_working, equations, len(questions))
        self._check_parts(equations, questions, segmentation, parts, submission)
        reporter = LineReporter(source, submission, reveal_values=not self.options.hints)
        evidence = EvidenceChecker(source, parts, self._natural_values)
        builder = VerdictBuilder(reporter, self.options, self.hint_generator, bindings, evidence)
        pairs = [(e, _select_part(e, questions, parts)) for e in self.expected_answers]
        verdicts = builder.build_verdicts([pair for pair in pairs if not pair[0].is_proof])
        return Report(
            tuple(
                self._check_proof(expected, part, parsed_working, reporter)
                if expected.is_proof
                else next(verdicts)
                for expected, part in pairs
            )
        )

    def _check_proof(
        self, expected: ExpectedAnswer, part: QuestionPart, working: Working, reporter: LineReporter
    ) -> Verdict:
        names = tuple(self._names.items())
        backend, chains = self.rewriter.evaluator.backend, working.chains
        checker = ProofChecker(backend, lambda text: self._parse_cached(text, names), reporter)
        verdict = checker.check_proof(
            expected, part, [c for c in chains if part.contains_offset(c.start)]
        )
        # A proof has no answer to locate it by, so its lines may be in another question's part.
        is_misplaced = part.segmentation.is_inferred and bool(chains or working.sentences)
        return (
            Verdict(expected.question, "unreadable")
            if is_misplaced and not verdict.is_correct
            else verdict
        )

    def _read_working(self, document: Document, starts: Sequence[int]) -> Working:
        working = self._working_reader.read_document(document, starts)
        cells = [c for table in working.tables for c in read_table(table, self.problem.variables)]
        chains = sorted([*working.chains, *cells], key=lambda chain: chain.start)
        if sum(len(chain.sides) for chain in chains) > SIDES_PER_LINE * limits.WORKING_LINES:
            raise LimitError(
                f"the working has more steps than fit the limit of {limits.WORKING_LINES:,} lines",
                "Check one question at a time.",
            )
        return replace(working, chains=chains)

    def _segment_working(
        self, working: Working, equations: Sequence[Equation], submission: SubmissionState
    ) -> tuple[list[ExpectedAnswer], Segmentation]:
        """Return the questions that `working` is split among, and the segmentation."""
        if len(self._all_expected_answers) == 1 and not working.markers:
            return self.expected_answers, Segmentation([(0, 0)])
        locator = AnswerLocator(working, equations, self._all_expected_answers, submission)
        segmenter = Segmenter(locator)
        segmentation = segmenter.segment_working()
        if self._all_expected_answers is self.expected_answers or segmenter.uses_markers:
            return self._all_expected_answers, segmentation
        # Without markers, another question is assigned only the lines that clearly answer it.
        queries = {expected.question.query for expected in self.expected_answers}
        selected_indices = {
            i
            for i, expected in enumerate(self._all_expected_answers)
            if expected.question.query in queries
        }
        is_located = any(not selected_indices.isdisjoint(a.questions) for a in locator.locations)
        has_segments = selected_indices <= set(segmentation.question_indices)
        is_unflagged = selected_indices.isdisjoint(segmentation.review_flags)
        if is_located or (locator.locations and has_segments and is_unflagged):
            return self._all_expected_answers, segmentation
        locator = AnswerLocator(working, equations, self.expected_answers, submission)
        return self.expected_answers, Segmenter(locator).segment_working()

    def _check_parts(
        self,
        equations: Sequence[Equation],
        questions: Sequence[ExpectedAnswer],
        segmentation: Segmentation,
        parts: Sequence[QuestionPart],
        submission: SubmissionState,
    ) -> None:
        """Check `equations` in source order, and append their steps to `parts`."""
        for part, expected in zip(parts, questions, strict=True):
            mark_final_answer(part, expected, submission)
        exemption_tests = [
            create_exemption_test(expected, part, submission)
            for part, expected in zip(parts, questions, strict=True)
        ]
        step_checker = StepChecker(submission)
        for equation in equations:
            index = segmentation.get_question_index(equation.start)
            if index is not None and questions[index].is_proof:
                continue
            is_exempt = None if index is None else exemption_tests[index]
            try:
                steps = step_checker.check_equation(equation, is_exempt)
            except Error as error:
                equation.parse_errors.append((equation.chain.sides[-1], error))
                continue
            if index is not None:
                parts[index].steps += [step for step in steps if step.parsed_side.side]

    def _parse_side(self, text: str, names: NameBindings) -> tuple[Reading, ...] | Error:
        try:
            return syntax.parse_readings(text, self.problem, dict(names))
        except Error as error:
            return error.with_traceback(None)  # a traceback would keep the parser's frames


def _is_same_question(expected: ExpectedAnswer, question: Question) -> bool:
    """Return whether `question` has the same query as `expected`, in any notation."""
    query = question.query
    is_head = (
        isinstance(query, Expr)
        and expected.head is not None
        and expected.find_quantity([query]) == expected.head
    )
    return is_head or query == expected.question.query


def _select_part(
    target: ExpectedAnswer, questions: Sequence[ExpectedAnswer], parts: Sequence[QuestionPart]
) -> QuestionPart:
    """Return the part for `target`, with the steps for its values that only other `parts` have."""
    pairs = list(zip(parts, questions, strict=True))
    matching_parts = [part for part, expected in pairs if expected is target]
    matching_parts += [
        part for part, expected in pairs if expected.question.query == target.question.query
    ]
    main_part = next((part for part in matching_parts if not part.is_blank), matching_parts[0])
    other_steps = (step for part in parts if part is not main_part for step in part.steps)
    if main_part.is_blank:
        steps = [step for step in other_steps if target.find_quantity([step.head]) is not None]
        return replace(main_part, steps=steps)
    evaluated_keys = {
        get_canonical_key(step.head)
        for step in main_part.steps
        if step.is_form_of_head and not is_symbolic(step.term)
    }
    missing_keys = {get_canonical_key(cell) for cell in target.cells} - evaluated_keys
    external_steps = [
        step
        for step in other_steps
        if len(target.cells) > 1 and get_canonical_key(step.head) in missing_keys
    ]
    return replace(main_part, steps=[*main_part.steps, *external_steps])
