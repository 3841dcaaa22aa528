"""Application of a rule to a chain, and the reason for a step that uses independence."""

from collections.abc import Iterator, Sequence

from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems.indexed import IndexedFamily
from symprob.core.terms import Event, Expr, Independent, Mul, Prob, VariableRef
from symprob.derivation.chain import Chain
from symprob.derivation.context import DerivationContext
from symprob.derivation.rules import Partition, Rule, rewrite_by_complement
from symprob.kernel import Theorem
from symprob.kernel.hypotheses import Rewrite
lazy from symprob.kernel.proofs import RULES_BY_SOURCE

MAX_CITED_MEMBERS = 4  # of one independence in a reason


def apply_rule(
    chain: Chain, prob: Prob, rule: Rule, *partitions: Partition, reason: Message | None = None
) -> None:
    right = rule.apply_to(prob, *partitions)
    assert right is not None
    chain.apply_equations(
        [chain.context.kernel.prove_law(prob, right)], rule.name, reason or rule.title
    )


def get_complement_probability(prob: Prob) -> Prob:
    return Prob(terms.get_complement(prob.event), prob.given)


def apply_complement_rule(chain: Chain, prob: Prob) -> None:
    right = terms.create_subtraction(terms.ONE, get_complement_probability(prob))
    chain.apply_equations(
        [chain.context.kernel.prove_law(prob, right)], "complement", rewrite_by_complement.title
    )


def are_independent(context: DerivationContext, parts: Sequence[Event], given: Event) -> bool:
    pairs = ((part, terms.create_conjunction(*parts[:i])) for i, part in enumerate(parts) if i)
    return all(context.backend.is_independent(*pair, given) for pair in pairs)


def generalize_to_variables(event: Event) -> Event:
    """Replace each state in `event` with its variable: `J, ¬M` -> `J, M`.

    An independence in a network holds between variables, in all their states.
    """
    parts = terms.get_literals_by_variable(event)
    return terms.create_conjunction(*map(VariableRef, parts)) if parts else event


def describe_independence(
    context: DerivationContext, theorems: Sequence[Theorem]
) -> tuple[str, Message]:
    """Return the rule name and reason for a step that uses the independence `theorems`."""
    claims: dict[Independent, None] = {}
    uses_chain_rule = False
    for theorem in theorems:
        left, factors = theorem.left, _get_prob_factors(theorem.right)
        assert isinstance(left, Prob)
        conditions = set(terms.get_conjuncts(left.given))
        if any(not conditions.issuperset(terms.get_conjuncts(factor.given)) for factor in factors):
            uses_chain_rule = True
        else:
            claims |= dict.fromkeys(_iter_independence_claims(context, theorem, factors))
    if uses_chain_rule:
        if context.problem.is_network:
            return "chain_rule", create_message("reason.network_chain_rule")
        if any(isinstance(fact.claim, Independent) for fact in context.problem.facts):
            return "chain_rule", create_message("reason.chain_rule_independent")
        return "chain_rule", create_message("rule.multiplication")
    if not claims or len(claims) > 2:
        return "independence", create_message("rule.independence")
    free_conditions = [
        claim.given
        for claim in claims
        if terms.get_free_variables(claim.given, is_random_context=True)
    ]
    if free_conditions and not context.problem.is_network:
        given = free_conditions[0]
        reason = create_message("reason.independent_each", claims=tuple(claims), given=given)
        return "independence", reason
    return "independence", create_message("reason.independent", claims=tuple(claims))


def _get_prob_factors(term: Expr) -> list[Prob]:
    return [f for f in (term.factors if isinstance(term, Mul) else (term,)) if isinstance(f, Prob)]


def _iter_independence_claims(
    context: DerivationContext, theorem: Theorem, factors: list[Prob]
) -> Iterator[Independent]:
    """Yield the independences that `theorem` uses, stated for whole variables where they hold so.

    Those of a product under one condition are stated as one: A ⊥ B ⊥ C | D.
    """
    left = theorem.left
    assert isinstance(left, Prob)
    claims = [claim for claim in theorem.assumptions if isinstance(claim, Independent)]
    conditions = {terms.get_canonical_key(prob.given) for prob in (left, *factors)}
    if len(factors) > 1 and len(conditions) == 1:
        claims = [Independent(tuple(factor.event for factor in factors), left.given)]
    for claim in claims:
        if len(claim.members) > MAX_CITED_MEMBERS or terms.CERTAIN_EVENT in claim.members:
            continue
        first, *others = sides = tuple(map(generalize_to_variables, claim.members))
        # The condition with its states covers a `*` row, which is independent only in those states.
        for given in (generalize_to_variables(claim.given), claim.given):
            if context.backend.is_independent(first, terms.create_conjunction(*others), given):
                yield Independent(sides, given)
                break


def describe_family_law(rewrite: Rewrite, families: Sequence[IndexedFamily]) -> tuple[str, Message]:
    """Return the rule and the reason for `rewrite`, a law of one of `families`."""
    source = rewrite.source or ""
    prototypes = (member.prototype for member in terms.find_subterms(rewrite.new, terms.Member))
    names = {prototype.name for prototype in prototypes}
    family = next((f for f in families if f.prototype.name in names), families[0])
    keys = {
        "marginalization": "indexed.over_partition",
        "chain_rule": "rule.chain_rule",
        "addition": "reason.exclusive",
        "complement": "indexed.none_occurs",
        "algebra": "indexed.equal_terms",
        "independence": "indexed.markov",
        "split_sum": "indexed.split_sum",
        "first_occurs": "indexed.first_occurs",
        "first_fails": "indexed.first_fails",
    }
    if family.structure == "independent":
        keys["independence"] = (
            "indexed.conditional_independence" if family.parents else "indexed.independent_members"
        )
    key = keys[source.removeprefix("family_")]
    reason = create_message(key, members=family.members, names=family.parents)
    return RULES_BY_SOURCE[source][0], reason
