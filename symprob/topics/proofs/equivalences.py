"""The proof that two relations are equivalent, by reducing both to one without fractions."""

from collections import Counter
from collections.abc import Callable, Iterator

from msgspec import Struct

from symprob.backends.explicit import list_relations
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.problems import Proposition
from symprob.core.terms import ONE, Div, Expr, Prob, Relation
from symprob.derivation import rules
from symprob.derivation.steps import Step
from symprob.kernel import general_laws, proofs
from symprob.kernel.hypotheses import Hypotheses, Rewrite
from symprob.topics.proofs.chains import Proof
from symprob.topics.proofs.polynomials import create_polynomial, list_monomials


class Reduction(Struct, frozen=True):
    relation: Relation
    rule: str
    reason: Message
    rewrites: tuple[Rewrite, ...] = ()
    multiplier: Expr = ONE


def prove_by_reduction(hypotheses: Hypotheses, proposition: Proposition) -> Proof | None:
    """Prove `proposition` if the goal's claim has the same reduced form as one hypothesis."""
    goal = hypotheses.goal
    targets = list_relations(goal.claim)
    if len(targets) != 1:
        return None
    backward = list(_iter_reductions(hypotheses, targets[0]))
    reduced_target = backward[-1].relation if backward else targets[0]
    claims = [goal.hypothesis] if proposition.is_equivalence else hypotheses.claims
    for claim in filter(None, claims):
        given = claim.given if isinstance(claim, terms.Independent) else terms.CERTAIN_EVENT
        if len(sources := list_relations(claim)) != 1 or not hypotheses.is_possible(given):
            continue
        forward = list(_iter_reductions(hypotheses, sources[0]))
        if proofs.is_same_relation(forward[-1].relation if forward else sources[0], reduced_target):
            return _build_proof(hypotheses, proposition, sources[0], forward, targets[0], backward)
    return None


def _build_proof(
    hypotheses: Hypotheses,
    proposition: Proposition,
    source: Relation,
    forward: list[Reduction],
    target: Relation,
    backward: list[Reduction],
) -> Proof:
    kernel = proofs.ProofKernel(hypotheses)
    earlier_forms = [target, *(reduction.relation for reduction in backward)][-2::-1]
    relations = [source, *(reduction.relation for reduction in forward), *earlier_forms]
    reductions = [*((r, False) for r in forward), *((r, True) for r in reversed(backward))]
    certificates = [(r.rewrites, r.multiplier, is_reversed) for r, is_reversed in reductions]
    first, *lines = kernel.prove_equivalences(relations, certificates)
    steps = [
        Step(proofs.state_hypothesis("equivalent", source), "assumption"),
        Step(first, "given"),
    ]
    for line, (reduction, is_reversed) in zip(lines, reductions, strict=True):
        is_division = is_reversed and reduction.multiplier != ONE
        division = create_message("proof.divided", factor=reduction.multiplier)
        steps.append(Step(line, reduction.rule, division if is_division else reduction.reason))
    return steps, kernel.prove_by_equivalences(proposition, [first, *lines])


def _iter_reductions(hypotheses: Hypotheses, relation: Relation) -> Iterator[Reduction]:
    """Yield forms of `relation` without conditions, then fractions, then complements."""
    if reduction := _apply_law(relation, "definition", _expand_conditional):
        if not all(general_laws.is_guarded(hypotheses, r.old, r.new) for r in reduction.rewrites):
            return
        yield reduction
        relation = reduction.relation
    if reduction := _clear_fractions(hypotheses, relation):
        yield reduction
        relation = reduction.relation
    while reduction := _apply_law(relation, "difference", _expand_negation):
        yield reduction
        relation = reduction.relation
    monomials = list_monomials(terms.create_subtraction(*relation.terms))
    sides = (create_polynomial((s * c, f) for c, f in monomials if s * c > 0) for s in (1, -1))
    collected = Relation(tuple(sides), relation.operators)
    if terms.count_subterms(collected) < terms.count_subterms(relation):
        yield Reduction(collected, "algebra", create_message("proof.algebra"))


def _apply_law(
    relation: Relation, rule: str, expand: Callable[[Prob], Expr | None]
) -> Reduction | None:
    expansions = {p: new for p in terms.find_subterms(relation, Prob) if (new := expand(p))}
    if not expansions:
        return None
    if rule == "difference" and all(len(terms.get_conjuncts(p.event)) == 1 for p in expansions):
        rule = "complement"
    rewrites = tuple(Rewrite(old, new) for old, new in expansions.items())
    result = terms.substitute_terms(relation, expansions)
    return Reduction(result, rule, create_message(f"rule.{rule}"), rewrites)


def _expand_conditional(prob: Prob) -> Expr | None:
    return rules.rewrite_by_definition.apply_to(prob)


def _expand_negation(prob: Prob) -> Expr | None:
    conjuncts = terms.get_conjuncts(prob.event)
    negations = (c for c in conjuncts if isinstance(c, terms.Is) and c.state == terms.FALSE)
    if (negation := next((n for n in negations if n.variable.is_event), None)) is None:
        return None
    others = [conjunct for conjunct in conjuncts if conjunct != negation]
    excluded = [terms.negate_event(c) if c == negation else c for c in conjuncts]
    total = Prob(terms.create_conjunction(*others), prob.given) if others else ONE
    return terms.create_subtraction(total, Prob(terms.create_conjunction(*excluded), prob.given))


def _clear_fractions(hypotheses: Hypotheses, relation: Relation) -> Reduction | None:
    """Return `relation` multiplied by the least common multiple of its sides' denominators."""
    (left, left_divisors), (right, right_divisors) = map(_split_quotient, relation.terms)
    left_only = list((left_divisors - right_divisors).elements())
    right_only = list((right_divisors - left_divisors).elements())
    multiplier = terms.create_product((left_divisors | right_divisors).elements())
    if multiplier == ONE or not general_laws.is_positive(hypotheses, multiplier):
        return None
    sides = terms.create_product([*left, *right_only]), terms.create_product([*right, *left_only])
    reason = create_message("proof.multiplied", factor=multiplier)
    return Reduction(Relation(sides, relation.operators), "algebra", reason, (), multiplier)


def _split_quotient(term: Expr) -> tuple[list[Expr], Counter[Expr]]:
    """Return the factors of the numerator and of the denominator of `term`."""
    if isinstance(term, Div):
        (top, bottom), (inverse_bottom, inverse_top) = map(
            _split_quotient, (term.numerator, term.denominator)
        )
        return [*top, *inverse_top.elements()], bottom + Counter(inverse_bottom)
    if not isinstance(term, terms.Mul):
        return [term], Counter()
    parts = list(map(_split_quotient, term.factors))
    return [f for top, _ in parts for f in top], sum((bottom for _, bottom in parts), Counter())
