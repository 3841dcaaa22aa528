"""The fallback strategy: name every unknown, write the facts as equations and solve them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.backends.answers import compute_answer, list_defined_cells
from symprob.backends.facts.symbolic_algebra import solve_by_substitution
from symprob.core import terms
from symprob.core.diagnostics import LimitError
from symprob.core.messages import create_message
from symprob.core.problems import Question
from symprob.core.terms import ZERO, Claim, Expr, Parameter, Relation, Value
from symprob.derivation.chain import Chain, rewrite_term
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution, Step
from symprob.kernel import Theorem
from symprob.kernel.conclusions import is_evaluated
from symprob.topics.events.decisions.unknowns import Unknowns

MAX_UNKNOWNS = 32  # a larger system is too long to display
MAX_EQUATIONS = 48
MAX_TERMS = 12


def derive_by_atoms(context: DerivationContext, question: Question) -> Solution:
    query = question.query
    assert isinstance(query, Expr)
    query_answer = compute_answer(context.backend, query)
    query_terms = list_defined_cells(query, query_answer)
    values = {term: context.backend.evaluate_term(term) for term in query_terms}
    steps = None
    with suppress(LimitError):
        steps = try_derivation(context, _solve_equations, context, values)
    if steps is None:
        reason = create_message("atoms.unwritten")
        steps = [Step(context.accept_value(term), "atoms", reason) for term in values]
    return Solution(question, "solved", query_answer, tuple(steps))


def _solve_equations(context: DerivationContext, values: dict[Expr, Value]) -> list[Step]:
    equations = EquationSystem(context, list(values))
    steps = [*equations.steps, *equations.solve_unknowns(list(values))]
    return steps + [step for item in values.items() for step in equations.derive_value(*item)]


class EquationSystem:
    """The facts relevant to `queries`, as equations. Raises `LimitError` if there are too many."""

    def __init__(self, context: DerivationContext, queries: Sequence[Expr | Claim]) -> None:
        self.context = context
        cells = context.backend.solver.get_feasible_set(*queries).sample_space
        if cells and len(cells.assignments) > MAX_UNKNOWNS:
            raise LimitError("there are too many cells to write out")
        self.unknowns = unknowns = Unknowns(context.backend, queries)
        self.steps: list[Step] = []
        if unknowns.definitions:
            has_excluded_cells = unknowns.kind == "cells" and cells and cells.has_excluded_cells
            kind = "possible" if has_excluded_cells else unknowns.kind
            self.steps.append(
                Step(unknowns.prove_definitions(), "atoms", create_message(f"atoms.{kind}"))
            )
        if unknowns.definitions and unknowns.kind == "cells":
            self.steps.append(
                Step(unknowns.prove_normalization(), "atoms", create_message("atoms.unit"))
            )
        for fact in unknowns.facts:
            for relation, theorem in unknowns.prove_fact(fact):
                if relation == theorem.claim:
                    reason = create_message("reason.given")
                else:
                    reason = create_message("atoms.fact", fact=relation)
                self.steps.append(Step(theorem, "atoms", reason))
        if len(self.steps) > MAX_EQUATIONS or len(unknowns.definitions) > MAX_UNKNOWNS:
            raise LimitError("there are too many equations to write out")
        self._solutions: dict[Expr, Theorem] = {}

    def solve_unknowns(self, queries: Sequence[Expr]) -> list[Step]:
        """Return steps that give each unknown in `queries` as a value or in the free unknowns."""
        unknowns, solutions = self.unknowns, self._solutions
        claims = (step.theorem.claim for step in self.steps)
        relations = [claim for claim in claims if isinstance(claim, Relation)]
        number_style = self.context.problem.conventions.numbers
        reduction = solve_by_substitution(relations, [*unknowns.definitions], number_style)
        required_unknowns = _collect_unknowns(
            unknowns.prove_expansion(query).right for query in queries
        )
        residual_unknowns = _collect_unknowns(reduction.residuals)
        steps = []
        for unknown in required_unknowns:
            if residual_unknowns and unknown in reduction.solutions:
                solutions[unknown] = unknowns.prove_consequence(
                    unknown, reduction.solutions[unknown]
                )
                steps.append(Step(solutions[unknown], "atoms", create_message("atoms.solving")))
        for residual in reduction.residuals:
            if len(terms.get_children(residual)) <= MAX_TERMS:
                theorem = unknowns.prove_consequence(residual, ZERO)
                steps.append(Step(theorem, "atoms", create_message("atoms.remains")))
        for unknown in residual_unknowns | required_unknowns:
            value = self._get_determined_value(unknown)
            if unknown in solutions and (value is None or value == solutions[unknown].right):
                continue
            if value is not None:
                solutions[unknown] = unknowns.prove_value(unknown, value)
            elif unknown in reduction.solutions:
                solutions[unknown] = unknowns.prove_consequence(
                    unknown, reduction.solutions[unknown]
                )
            else:
                continue
            if unknown in reduction.solutions:
                message_key = "atoms.solving"
            else:
                message_key = "atoms.root" if unknown in residual_unknowns else "atoms.forced"
            steps.append(Step(solutions[unknown], "atoms", create_message(message_key)))
        given_terms = [
            relation.terms[0]
            for relation in relations
            if relation.operators == ("=",)
            and not terms.find_subterms(relation.terms[1], Parameter)
        ]
        return [step for step in steps if step.theorem.left not in given_terms]

    def derive_value(self, term: Expr, value: Value) -> list[Step]:
        """Return the steps from `term` to `value`; call `solve_unknowns` for `term` first."""
        context, unknowns = self.context, self.unknowns
        if term in self._solutions:  # a parameter, whose step already exists
            return []
        chain = Chain(context, unknowns.prove_expansion(term))
        chain.steps.append(Step(chain.theorem, "atoms", create_message("atoms.in_unknowns")))
        while premises := [
            self._solutions[unknown]
            for unknown in terms.find_subterms(chain.right, Parameter)
            if unknown in self._solutions
        ]:
            chain.append_step(rewrite_term(chain.right, premises), "substitution", None, premises)
        if is_evaluated(chain.right) and terms.is_equal(terms.evaluate_expr(chain.right), value):
            return chain.append_result(value).steps
        result = context.kernel.prove_by_inference(term, context.format_value(value))
        return [*chain.steps, Step(result, "atoms", create_message("atoms.every_solution"))]

    def _get_determined_value(self, unknown: Parameter) -> Expr | None:
        with suppress(Undetermined, MissingEntryError):
            quantity = self.unknowns.definitions.get(unknown, unknown)
            value = self.context.format_value(self.context.backend.evaluate_term(quantity))
            return None if value == unknown else value
        return None


def _collect_unknowns(expressions: Iterable[Expr]) -> dict[Parameter, None]:
    """Return the parameters in `expressions` as an ordered set."""
    return dict.fromkeys(
        unknown for term in expressions for unknown in terms.find_subterms(term, Parameter)
    )
