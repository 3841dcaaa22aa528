"""Independence of events or variables, decided from the structure or by the product test."""

from contextlib import suppress
from itertools import combinations, islice

from symprob.backends import independence
from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.backends.network_backends import TableBackend
from symprob.core import terms
from symprob.core.messages import DisplayTable, Message, create_message
from symprob.core.problems import Question
from symprob.core.terms import FALSE, ONE, Expr, Independent, Is, Mul, Parameter, Prob, Relation
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.executor import try_derivation
from symprob.derivation.laws import apply_rule, describe_independence
from symprob.derivation.rules import (
    rewrite_by_addition,
    rewrite_by_complement,
    rewrite_by_difference,
)
from symprob.derivation.steps import Solution, Step
from symprob.kernel import products
from symprob.topics.events.facts.values import DerivedValues, complete_chains

MAX_DERIVED_PRODUCT_RULES = 4  # derived individually; more are displayed as a table
MAX_PRODUCT_RULES = 2_000


def decide_independence(context: DerivationContext, question: Question) -> Solution | None:
    """Decide the independence claim of `question`.

    Return None if the probabilities that the product test compares are not all determined.
    """
    claim, backend = question.query, context.backend
    assert isinstance(claim, Independent)
    if proof := try_derivation(context, _prove_by_structure, context, claim):
        return Solution(question, "solved", True, proof)
    if not backend.problem.has_numbers or not all(
        v.states for v in terms.get_base_variables(claim)
    ):
        return None
    rules = list(islice(products.iter_product_equations(backend, claim), MAX_PRODUCT_RULES + 1))
    satisfied_rules = []
    for rule in rules[:MAX_PRODUCT_RULES]:
        with suppress(Undetermined, MissingEntryError):
            values = [backend.evaluate_term(side) for side in rule]
            if terms.is_equal(*values):
                satisfied_rules.append(rule)
            elif not any(terms.find_subterms(terms.to_expr(value), Parameter) for value in values):
                steps, (joint, product) = _derive_values(context, list(rule))
                theorem = products.prove_comparison(joint, product)
                verdict = Step(theorem, "independence", create_message("test.fails"))
                return Solution(question, "solved", False, (*steps, verdict))
    if not rules or satisfied_rules != rules:
        return None
    return Solution(question, "solved", True, _prove_product_rules(context, claim, rules))


def _prove_by_structure(context: DerivationContext, claim: Independent) -> tuple[Step, ...]:
    """Return the steps that prove `claim` from the graph or statements, or none."""
    steps = []
    for group in combinations(claim.members, 2) if claim.pairwise else [claim.members]:
        joint = Prob(terms.create_conjunction(*group), claim.given)
        product = Mul(tuple(Prob(event, claim.given) for event in group))
        if (theorem := context.kernel.decide_independence(joint, product)) is None:
            return ()
        steps.append(Step(theorem, "independence", _get_independence_reason(context, claim)))
    return _prove_for_complements(context, claim) or tuple(steps)


def _prove_for_complements(context: DerivationContext, claim: Independent) -> tuple[Step, ...]:
    """Prove `claim` for A and ¬B, or ¬A and ¬B, from the independence of A and B.

    Return no steps if `claim` has another form or the problem is a network.
    """
    events = [m for m in claim.members if isinstance(m, Is) and m.variable.is_event]
    negated_events = [event for event in events if event.state == FALSE]
    is_event_pair = len(claim.members) == len(events) == 2
    if not is_event_pair or not negated_events or context.problem.is_network:
        return ()
    prove_law, given = context.kernel.prove_law, claim.given
    a, b = (Prob(Is(event.variable), given) for event in events)
    joint = Prob(terms.create_conjunction(*events), given)
    positive_joint = Prob(terms.create_conjunction(a.event, b.event), given)
    chain = Chain.from_term(context, joint)
    if len(negated_events) == 2:
        union = Prob(terms.create_disjunction(a.event, b.event), given)
        theorem = prove_law(joint, terms.create_subtraction(ONE, union))
        chain.apply_equations([theorem], "de_morgan", create_message("reason.none_of"))
        apply_rule(chain, union, rewrite_by_addition)
    else:
        right = terms.create_subtraction(b if negated_events == events[:1] else a, positive_joint)
        chain.apply_equations([prove_law(joint, right)], "difference", rewrite_by_difference.title)
    factorization = [context.kernel.prove_by_independence(positive_joint, Mul((a, b)))]
    chain.apply_equations(factorization, *describe_independence(context, factorization))
    factors = tuple(
        terms.create_subtraction(ONE, prob) if event in negated_events else prob
        for event, prob in zip(events, (a, b), strict=True)
    )
    chain.append_step(Mul(factors), "factoring", create_message("test.factored"))
    theorem = prove_law(Mul(factors), Mul(tuple(Prob(event, given) for event in events)))
    return tuple(chain.apply_equations([theorem], "complement", rewrite_by_complement.title).steps)


def _get_independence_reason(context: DerivationContext, claim: Independent) -> Message:
    backend, (first, second, *_) = context.backend, claim.members
    if stated_claim := backend.independences.find_statement(first, second, claim.given):
        if stated_claim == claim:
            return create_message("reason.given")
        return create_message("facts.since", claims=(stated_claim,))
    if backend.network is None or not context.problem.is_network:
        return create_message("test.from_facts")
    is_implied = independence.is_implied_by_graph(backend.network.graph, claim)
    return create_message("test.graph" if is_implied else "test.row")


def _prove_product_rules(
    context: DerivationContext, claim: Independent, rules: list[tuple[Prob, Mul]]
) -> tuple[Step, ...]:
    sides: list[Expr] = [side for rule in rules for side in rule]
    if len(rules) <= MAX_DERIVED_PRODUCT_RULES:
        steps, values = _derive_values(context, sides)
        theorem = products.prove_independence(context.backend, claim, values)
        if len(rules) == 1:
            theorem = products.prove_comparison(*values)
        return *steps, Step(theorem, "independence", create_message("test.holds"))

    def format_value(term: Expr) -> Expr:
        return context.format_value(context.backend.evaluate_term(term))

    def build_row(joint: Prob, product: Mul) -> tuple[Relation, Relation]:
        numbers = Mul(tuple(map(format_value, product.factors)))
        joint_equation = terms.create_equation(joint, format_value(joint))
        return joint_equation, terms.create_equation(product, numbers, format_value(product))

    grid = DisplayTable(
        (create_message("test.joint"), create_message("test.product")),
        tuple(build_row(*rule) for rule in rules),
    )
    values = [context.kernel.prove_by_inference(side, format_value(side)) for side in sides]
    theorem = products.prove_independence(context.backend, claim, values, grid)
    return (Step(theorem, "independence", create_message("test.holds")),)


def _derive_values(context: DerivationContext, sides: list[Expr]) -> DerivedValues:
    """Return the derivation steps and the value theorems for `sides`, which must be determined."""
    derive = _derive_separately if isinstance(context.backend, TableBackend) else _derive_together
    if result := try_derivation(context, derive, context, sides):
        return result
    values = list(map(context.accept_value, sides))
    steps = [Step(theorem, "inference", create_message("test.inferred")) for theorem in values]
    return steps, values


def _derive_together(context: DerivationContext, sides: list[Expr]) -> DerivedValues | None:
    return complete_chains(context, [Chain.from_term(context, side) for side in sides])


def _derive_separately(context: DerivationContext, sides: list[Expr]) -> DerivedValues | None:
    steps: list[Step] = []
    for side in sides:
        if (side_steps := context.derive_term(side)) is None:
            return None
        steps += side_steps
    return steps, list(filter(None, map(context.get_result, sides)))
