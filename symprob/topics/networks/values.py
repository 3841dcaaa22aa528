"""The choice between the textbook's laws and variable elimination, for a numeric network."""

from msgspec.structs import replace

from symprob.backends.answers import compute_answer
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Method, NoisyOr, Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution, Step, flatten_steps
lazy from symprob.topics.networks import elimination, probability

MAX_DETAILED_VARIABLES = 60  # with more, the steps are an outline, which runs the inference itself


def solve_from_tables(context: DerivationContext, question: Question) -> Solution:
    query, method, network = question.query, question.method, context.backend.get_network()
    assert isinstance(query, terms.Expr)
    ancestors = network.graph.get_ancestor_closure(terms.get_base_variables(query))
    is_large = len(ancestors) > MAX_DETAILED_VARIABLES
    answer = None if is_large else compute_answer(context.backend, query)
    if not method and any(isinstance(network.tables[v], NoisyOr) for v in ancestors):
        return elimination.derive_noisy_or(context, question, answer)
    if method and method.name == "elimination":
        return elimination.solve_by_elimination(context, question, answer)
    steps, remark_key = _derive_by_laws(context, query, method)
    remarks = (create_message(remark_key),) if method and remark_key else ()
    if steps:
        answer = compute_answer(context.backend, query) if answer is None else answer
        return Solution(question, "solved", answer, tuple(steps), remarks=remarks)
    # A sum of products of entries is defined whatever zeros the tables hold; a law may not be.
    solution = elimination.solve_by_elimination(context.copy_empty(), question, answer)
    return replace(solution, remarks=(*remarks, *solution.remarks))


def _derive_by_laws(
    context: DerivationContext, query: terms.Expr, method: Method | None
) -> tuple[list[Step], str | None]:
    """Return the steps for `query`, or none, and the key of a remark if `method` is not used."""

    def derive_steps(method: Method | None) -> list[Step]:
        return probability.derive_probabilities(context.copy_empty(), query, method) or []

    if (steps := try_derivation(context, derive_steps, method)) is None:
        default_steps = try_derivation(context, derive_steps, None) if method else None
        return default_steps or [], "solve.other_method"
    if not steps:
        return [], "solve.long_method"
    is_unused = (
        method and method.is_law and all(s.rule != method.name for s in flatten_steps(steps))
    )
    return steps, "solve.unused_method" if is_unused else None
