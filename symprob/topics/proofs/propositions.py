"""The decision of a proposition: a counterexample, a proof, or else the facts solver's verdict."""

from msgspec.structs import replace

from symprob.backends.counterexamples import find_counterexample
from symprob.backends.explicit import list_indices
from symprob.backends.family_instances import FamilyInstance
from symprob.backends.interface import Backend
from symprob.backends.selection import create_backend
from symprob.backends.timeouts import limit_cpu_time
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Fact, Proposition, Question
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.steps import Solution, Step
from symprob.kernel import proofs
from symprob.kernel.hypotheses import Hypotheses
from symprob.kernel.refutations import prove_general_refutation, prove_refutation
from symprob.topics.proofs.chains import Proof, prove_by_chains
from symprob.topics.proofs.equivalences import prove_by_reduction


def decide_proposition(
    context: DerivationContext, question: Question, proposition: Proposition
) -> Solution:
    directions = [Hypotheses(context.backend, goal) for goal in proposition.list_directions()]
    problem = context.problem
    # A table or a prior is a hypothesis that only the backend can use.
    has_only_claims = not (problem.tables or problem.priors)
    attempts = [
        (False, lambda: _refute_proposition(directions, proposition, is_thorough=False)),
        (True, lambda: _prove_proposition(directions, question, proposition)),
        (False, lambda: _refute_proposition(directions, proposition, is_thorough=True)),
    ]
    for verdict, attempt in attempts:
        if (verdict or has_only_claims) and (proof := try_derivation(context, attempt)):
            return Solution(question, "solved", verdict, tuple(proof[0]), conclusion=proof[1])
    return _decide_by_solver(context, question, proposition) or Solution(question, "undetermined")


def _refute_proposition(
    directions: list[Hypotheses], proposition: Proposition, *, is_thorough: bool
) -> Proof | None:
    if (backend := directions[0].backend).problem.families:
        return _refute_instances(backend, proposition, is_thorough=is_thorough)
    for hypotheses in directions:
        claim, constraints = hypotheses.goal.claim, hypotheses.list_constraints()
        if example := find_counterexample(claim, constraints, is_thorough=is_thorough):
            (*lines, last), conclusion = prove_refutation(hypotheses, proposition, example)
            steps = [Step(line, line.rules[0]) for line in lines]
            return [*steps, Step(last, "comparison", create_message("proof.fails"))], conclusion
    return None


def _refute_instances(
    backend: Backend, proposition: Proposition, *, is_thorough: bool
) -> Proof | None:
    """Refute `proposition` for families of two members, or of three if `is_thorough`."""
    instance = FamilyInstance(backend.problem, 2 + is_thorough)
    inner_backend = create_backend(instance.build_problem())
    # Under `if`, a free index may range over the hypothesis alone.
    instances = instance.list_instances(proposition)
    for inner in instances if len(instances) == 1 or proposition.hypothesis is None else ():
        directions = [Hypotheses(inner_backend, goal) for goal in inner.list_directions()]
        if proof := _refute_proposition(directions, inner, is_thorough=False):
            sentence, conclusion = prove_general_refutation(
                backend, proposition, instance, proof[1]
            )
            return [Step(sentence, "counterexample"), *proof[0]], conclusion
    return None


def _prove_proposition(
    directions: list[Hypotheses], question: Question, proposition: Proposition
) -> Proof | None:
    first = directions[0]
    banned_laws = ["implied_independence"] if question.method else []
    proof = prove_by_reduction(first, proposition)
    if proof is None or not proposition.is_equivalence:  # one direction reads better as a chain
        proof = (
            _prove_directions(directions, proposition, banned_laws, has_fallback=bool(proof))
            or proof
        )
    if proof is None:
        return None
    sentences = proofs.state_side_conditions(first, [step.theorem for step in proof[0]])
    return [*(Step(sentence, "assumption") for sentence in sentences), *proof[0]], proof[1]


@limit_cpu_time(1 / 2)  # the rest is for a counterexample or the solver
def _prove_directions(
    directions: list[Hypotheses],
    proposition: Proposition,
    banned_laws: list[str],
    *,
    has_fallback: bool,
) -> Proof | None:
    steps, conclusions = [], []
    for hypotheses, key in zip(directions, ("suppose", "conversely"), strict=False):
        if (proof := prove_by_chains(hypotheses, banned_laws, has_fallback=has_fallback)) is None:
            return None
        if (hypothesis := hypotheses.goal.hypothesis) is not None:
            steps.append(Step(proofs.state_hypothesis(key, hypothesis), "assumption"))
        steps += proof[0]
        conclusions.append(proof[1])
    return steps, proofs.prove_equivalence(directions[0].backend, proposition, conclusions)


def _decide_by_solver(
    context: DerivationContext, question: Question, proposition: Proposition
) -> Solution | None:
    """Decide each direction as a claim of the problem with its hypothesis as a further fact."""
    problem = context.problem
    has_states = all(variable.domain for variable in terms.get_base_variables(proposition))
    is_declared = all(v.name in problem.variables for v in terms.get_variables(proposition))
    if problem.general_facts or problem.families or not has_states or not is_declared:
        return None
    steps: list[Step] = []
    verdict = True
    for goal in proposition.list_directions():
        inner_context = context
        if goal.hypothesis is not None:
            if isinstance(goal.hypothesis, terms.Relation) and list_indices(goal.hypothesis):
                return None
            fact = Fact(goal.hypothesis, question.location, question.text)
            inner_context = context.copy_for(
                create_backend(replace(problem, facts=(*problem.facts, fact)))
            )
            steps.append(Step(proofs.state_hypothesis("suppose", goal.hypothesis), "assumption"))
        solution = inner_context.solve_question(Question(goal.claim, location=question.location))
        if solution.status == "undefined":
            return replace(solution, question=question)
        steps += solution.steps
        if not (verdict := solution.answer is True):
            break
    conclusion = proofs.accept_verdict(context.backend, proposition, verdict)
    return Solution(question, "solved", verdict, tuple(steps), conclusion=conclusion)
