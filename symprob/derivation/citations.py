"""Results of a solution, as steps that later questions in the same file can cite."""

from collections.abc import Hashable, Iterable, Iterator

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Argmax, Problem, Question
from symprob.derivation.context import Citations
from symprob.derivation.steps import Solution, Step, flatten_steps, select_rule
from symprob.kernel import Kernel, Theorem
from symprob.kernel.conclusions import is_evaluated


def collect_citations(
    backend: Backend, solution: Solution, question_number: int
) -> dict[Hashable, Step]:
    """Return citation steps for the answer and intermediate results of `solution`, by term key."""
    query = solution.question.query
    if solution.status != "solved" or not isinstance(query, terms.Expr | Argmax):
        return {}
    reason = _format_citation(solution.question.label, question_number)
    statements = {get_statement_key(s): s for s in solution.steps if s.rule == "mass_function"}
    # A result that holds only on a domain may be false in a later question.
    steps = () if solution.domain else (s for s in solution.steps if s.rule != "mass_function")
    return statements | collect_results(backend, steps, reason, query)


def get_statement_key(step: Step) -> Hashable:
    """Return the key under which a mass function that has been displayed is not repeated."""
    return step.rule, step.theorem.left


def restrict_citations(citations: Citations, problem: Problem) -> Citations:
    """Return the `citations` that use no symbolic variable which `problem` lacks."""
    if problem.has_symbolic_variables:
        return citations
    return {
        key: step
        for key, step in citations.items()
        if not any(variable.is_symbolic for variable in terms.get_variables(step.theorem.left))
    }


def select_citations(citations: Citations, question: Question) -> Citations:
    """Return the `citations` that `question` may use: a requested method must be displayed."""
    if question.sources or (question.method and not question.method.is_law):
        return {}
    if not question.method:
        return citations
    query_keys = set(map(terms.get_canonical_key, terms.find_subterms(question.query, terms.Prob)))
    return {key: step for key, step in citations.items() if key not in query_keys}


def collect_results(
    backend: Backend, steps: Iterable[Step], reason: Message, query: terms.Term
) -> dict[Hashable, Step]:
    """Return a step for each value derived in `steps`, by term key.

    Each step has `reason`, and the rule of the first step in that value's derivation.
    """
    return {
        terms.get_canonical_key(theorem.left): Step(
            theorem, select_rule(theorem, first_step.rule), reason
        )
        for first_step, theorem in _iter_evaluated_equations(Kernel(backend), steps)
        if _is_citable_result(backend, *theorem.sides)
        and not _is_trivial(backend, first_step, query)
    }


def _iter_evaluated_equations(
    kernel: Kernel, steps: Iterable[Step]
) -> Iterator[tuple[Step, Theorem]]:
    """Yield (first step, theorem) for each equation in `steps` with an evaluated right side.

    The first step is the earliest one with the same left side.
    """
    first_steps: dict[Hashable, Step] = {}
    naming_steps: dict[terms.Expr, Step] = {}
    for step in flatten_steps(steps):
        if not step.theorem.is_equation:
            continue
        left, right = step.theorem.sides
        first_step = first_steps.setdefault(terms.get_canonical_key(left), step)
        if step.rule == "unknown":
            naming_steps[right] = step
        if not is_evaluated(right):
            continue
        yield first_step, (theorem := kernel.prove_by_algebra(left, right, [step.theorem]))
        if naming_step := naming_steps.get(left):
            yield naming_step, kernel.extend_equation(naming_step.theorem, right, [theorem])
        if first_step.rule == "let":
            definition = first_step.theorem.right
            if definition == terms.expand_definitions(left):
                yield (
                    first_step,
                    kernel.extend_equation(kernel.prove_law(definition, left), right, [theorem]),
                )


def _is_trivial(backend: Backend, first_step: Step, query: terms.Term) -> bool:
    """Return whether the left side of `first_step` is given, or as short to derive as to cite."""
    left = first_step.theorem.left
    if isinstance(left, terms.Prob) and first_step.rule == "complement":
        return isinstance(left.event, terms.Is) and left != query
    if isinstance(left, terms.Prob):
        return backend.get_stated_value(left) is not None
    return first_step.rule == "given"


def _is_citable_result(backend: Backend, left: terms.Expr, right: terms.Expr) -> bool:
    """Return whether `left` = `right` gives a quantity a value that contains no unknowns."""
    parameters = backend.problem.parameters
    free_parameters = () if backend.is_constrained else parameters
    is_quantity = isinstance(left, terms.Prob | terms.Measure) or left in parameters
    return is_quantity and all(
        parameter in free_parameters for parameter in terms.find_subterms(right, terms.Parameter)
    )


def _format_citation(label: str, question_number: int) -> Message:
    name = label.rstrip(".:：") or str(question_number)
    if name.isdecimal():
        return create_message("cited.numbered", name=name)
    message_key = "cited.lettered" if name.endswith((")", "）")) else "cited.labelled"
    return create_message(message_key, name=name)
