"""The state that the name searches in all workings of one problem share."""

from collections.abc import Sequence

from symprob.checking import rounding
from symprob.checking.equations import NameBindings, ParseFunction
from symprob.checking.names.similarity import SimilarityScorer
from symprob.checking.rewriter import Rewriter
from symprob.checking.submission_state import Agreement, SubmissionState
from symprob.checking.term_evaluator import is_symbolic
from symprob.core import terms
from symprob.core.diagnostics import Error
from symprob.core.terms import CERTAIN_EVENT, Do, Expr, Prob, VariableRef

# The maximum number of distinct probabilities that one search evaluates, for each backend.
MAX_TABLE_INFERENCES = 6_000
MAX_SOLVER_INFERENCES = 150  # the solver of general facts is much slower
MAX_CANDIDATES = 40  # events that are tried for every name, whatever their similarity score


class BindingContext:
    def __init__(self, rewriter: Rewriter, parse: ParseFunction, heads: Sequence[Expr]) -> None:
        """Create the context. `heads` are the quantities that the questions ask for."""
        self.problem = rewriter.evaluator.problem
        self.parse = parse
        self.submission = SubmissionState(rewriter)
        constraints = rewriter.evaluator.backend.constraints
        self.max_inferences = MAX_SOLVER_INFERENCES if constraints else MAX_TABLE_INFERENCES
        self.query_keys = {terms.get_canonical_key(head) for head in heads}
        problem_variables = self.problem.variables.values()
        self.similarity = SimilarityScorer(problem_variables)
        probabilities = (head for head in heads if isinstance(head, Prob))
        query_events = [event for query in probabilities for event in (query.event, query.given)]
        query_variables = (v for event in query_events for v in terms.get_variables(event))
        variables = dict.fromkeys([*query_variables, *problem_variables])
        outcomes = (outcome for variable in variables for outcome in terms.get_outcomes(variable))
        concrete_events = (
            event
            for event in query_events
            if event != CERTAIN_EVENT
            and not terms.find_subterms(event, Do)
            and not terms.find_subterms(event, VariableRef)
        )
        events = [e for event in concrete_events for e in (event, terms.get_complement(event))]
        self.candidates = [*dict.fromkeys([*events, *outcomes])][:MAX_CANDIDATES]

    def is_defined(self, name: str, names: NameBindings) -> bool:
        return not isinstance(self.parse(f"P({name})", names), Error)

    def is_equal(self, quantity: Expr, value: Expr) -> bool:
        """Return whether `quantity` equals `value`, exactly or after rounding."""
        evaluator = self.submission.evaluator
        try:
            leaves = (
                leaf for term in (quantity, value) for leaf in terms.find_subterms(term, Prob)
            )
            if not evaluator.is_abstract and None in map(evaluator.try_evaluate, leaves):
                return False  # without passing each whole term to the solver
            first, second = evaluator.evaluate_number(quantity), evaluator.evaluate_number(value)
            if first is None or second is None:
                return (
                    first is second
                    and evaluator.is_abstract
                    and evaluator.is_always_equal(quantity, value)
                )
            tolerance = rounding.MAX_ROUNDING_RATIO - 1
            if is_symbolic(value) or not rounding.is_near(first, second, tolerance):
                return first == second
            return self.submission.compare_terms(quantity, value) <= Agreement.ROUNDED
        except Error:
            return False
