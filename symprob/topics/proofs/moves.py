"""The laws and hypotheses that may be applied to one part of a term."""

from collections.abc import Collection, Iterator
from itertools import permutations

from msgspec import Struct
from msgspec.structs import replace

from symprob.backends.explicit import list_indices
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.core.terms import (
    CERTAIN_EVENT,
    Binder,
    Event,
    Expr,
    Measure,
    Prob,
    VariableRef,
    create_conjunction,
    get_conjuncts,
)
from symprob.derivation import rules
from symprob.derivation.laws import describe_family_law
from symprob.kernel import general_laws
from symprob.kernel.hypotheses import Hypotheses, Rewrite, iter_splits
from symprob.topics.proofs.moment_moves import iter_moment_laws

LAW_COST = 4
EVENT_RULES = ("addition", "complement", "difference")  # whose conditional forms are derived
SIMPLIFICATION_COST = 1  # of a move that is nearly always right, such as using a hypothesis


class Move(Struct, frozen=True):
    rewrite: Rewrite
    rule: str
    reason: Message
    cost: int = LAW_COST
    # Set if the law is itself a consequence of others, so that it cannot be its own proof.
    derived_law: str | None = None


class MoveGenerator:
    def __init__(self, hypotheses: Hypotheses, banned_laws: Collection[str | None] = ()) -> None:
        self.hypotheses, self.banned_laws = hypotheses, banned_laws
        claims = terms.Add((hypotheses.goal, *hypotheses.list_constraints()))  # type: ignore[arg-type]
        nodes = hypotheses.graph.parents if hypotheses.graph else ()
        variables = dict.fromkeys((*terms.get_variables(claims), *nodes))
        references = {reference.variable for reference in terms.find_subterms(claims, VariableRef)}
        self.partitions: list[rules.Partition] = [
            terms.get_outcomes(v) if v.is_event and v not in references else [VariableRef(v)]
            for v in variables
        ]
        self._moves: dict[Expr, list[Move]] = {}

    def list_moves(self, term: Expr) -> list[Move]:
        if term not in self._moves:
            moves: dict[object, Move] = {}
            instances = map(self._describe_instance, self.hypotheses.iter_rewrites(term))
            for move in (*instances, *self._iter_laws(term)):
                rewrite = move.rewrite
                is_sound = rewrite.source or general_laws.is_guarded(
                    self.hypotheses, term, rewrite.new
                )
                if is_sound and move.derived_law not in self.banned_laws:
                    move = self._add_guard_cost(move)
                    moves.setdefault((terms.get_canonical_key(rewrite.new), rewrite.operator), move)
            self._moves[term] = list(moves.values())
        return self._moves[term]

    def _add_guard_cost(self, move: Move) -> Move:
        """Return `move` at a higher cost if it introduces a condition that may be impossible."""
        old_conditions = {prob.given for prob in terms.find_subterms(move.rewrite.old, Prob)}
        conditions = {prob.given for prob in terms.find_subterms(move.rewrite.new, Prob)}
        is_plain = move.rewrite.source or all(
            map(self.hypotheses.is_possible, conditions - old_conditions)
        )
        return move if is_plain else replace(move, cost=move.cost + SIMPLIFICATION_COST)

    def _describe_instance(self, rewrite: Rewrite) -> Move:
        graph, source = self.hypotheses.graph, rewrite.source or ""
        old_count, new_count = (len(terms.get_variables(t)) for t in (rewrite.old, rewrite.new))
        if source.startswith("family_"):
            rule, reason = describe_family_law(rewrite, self.hypotheses.backend.problem.families)
            return Move(rewrite, rule, reason, 2 * SIMPLIFICATION_COST)
        if rewrite.hypothesis is None:
            derived_law = "marginal" if graph and old_count < len(graph.parents) else None
            reason = create_message("reason.network_chain_rule")
            return Move(rewrite, "chain_rule", reason, 2 * SIMPLIFICATION_COST, derived_law)
        is_implied = source == "implied_independence"
        reason_key = "proof.separated" if is_implied and graph else "reason.since"
        # The product rule for probabilities defines independence, and the other forms follow.
        is_product = isinstance(rewrite.old, Prob) and isinstance(rewrite.new, terms.Mul)
        is_derived = is_implied or (source == "independence" and not is_product)
        return Move(
            rewrite,
            "given" if source == "hypothesis" else "independence",
            create_message(reason_key, claim=rewrite.hypothesis),
            LAW_COST if new_count > old_count else SIMPLIFICATION_COST,
            source if is_derived else None,
        )

    def _iter_laws(self, term: Expr) -> Iterator[Move]:
        if isinstance(term, Prob):
            yield from self._iter_conditioning_laws(term)
            yield from _iter_event_laws(term)
            yield from _iter_bounds(term)
        elif isinstance(term, Measure):
            for new, rule, reason_key, is_derived in iter_moment_laws(term):
                cost = (
                    SIMPLIFICATION_COST if rule in ("algebra", "linearity", "tower") else LAW_COST
                )
                cost += rule != "algebra" and not is_derived
                derived_law = reason_key if is_derived else None
                yield Move(Rewrite(term, new), rule, create_message(reason_key), cost, derived_law)
        elif isinstance(term, Binder):
            yield from _iter_summations(term)
        if isinstance(term, Prob | Measure) and general_laws.is_nonnegative(term):
            reason = create_message("proof.nonnegative", term=term)
            yield Move(Rewrite(term, terms.ZERO, "≥"), "monotonicity", reason, SIMPLIFICATION_COST)

    def _iter_conditioning_laws(self, prob: Prob) -> Iterator[Move]:
        for index, new in enumerate(rules.rewrite_by_definition.iter_rewrites(prob, ())):
            yield _create_move(prob, new, "definition", is_derived=index > 0)
        for first, second in iter_splits(prob.event):
            if second != CERTAIN_EVENT:
                conditional = Prob(first, create_conjunction(second, prob.given))
                new = terms.Mul((conditional, Prob(second, prob.given)))
                yield _create_move(prob, new, "chain_rule", is_derived=True)
        for rule in (rules.rewrite_by_chain_rule, rules.rewrite_by_bayes):
            for new in rule.iter_rewrites(prob, ()):
                yield _create_move(prob, new, rule.name, is_derived=True)
        mentioned = terms.get_variables(prob)
        for partition in self.partitions:
            [variable] = terms.get_variables(partition[0])
            for rule, key in SPLITTING_RULES if variable not in mentioned else ():
                new = next(rule.iter_rewrites(prob, [partition]))
                derived_law = rule.name if rule is rules.rewrite_by_total_probability else None
                reason = create_message(key, over=variable)
                yield Move(Rewrite(prob, new), rule.name, reason, LAW_COST, derived_law)


SPLITTING_RULES = (
    (rules.rewrite_by_marginalization, "reason.marginalization"),
    (rules.rewrite_by_total_probability, "reason.total"),
)


def _create_move(old: Prob, new: Expr, rule: str, *, is_derived: bool = False) -> Move:
    reason = create_message(f"rule.{rule}")
    is_derived |= rule in EVENT_RULES and old.given != CERTAIN_EVENT
    return Move(Rewrite(old, new), rule, reason, LAW_COST, rule if is_derived else None)


def _iter_event_laws(prob: Prob) -> Iterator[Move]:
    """Yield the laws for unions and complements. The addition rule is for two events."""
    event, given = prob.event, prob.given
    if len(disjuncts := terms.get_disjuncts(event)) > 1:
        first, second = terms.create_disjunction(*disjuncts[:-1]), disjuncts[-1]
        yield _create_move(
            prob, _add_events(first, second, _intersect_events(first, second), given), "addition"
        )
    if len(conjuncts := get_conjuncts(event)) == 2 and not list_indices(Prob(event)):
        union = terms.create_disjunction(*conjuncts)
        yield _create_move(prob, _add_events(conjuncts[0], conjuncts[1], union, given), "addition")
    for rule in (rules.rewrite_by_distribution, rules.rewrite_by_de_morgan):
        is_applicable = rule is rules.rewrite_by_distribution or _has_negation(event)
        for new in rule.iter_rewrites(prob, ()) if is_applicable else ():
            yield Move(Rewrite(prob, new), rule.name, rule.title, 2 * SIMPLIFICATION_COST)
    for rule in (rules.rewrite_by_complement, rules.rewrite_by_difference):
        for new in rule.iter_rewrites(prob, ()) if _has_negation(event) else ():
            if (
                not any(_has_negation(p.event) for p in terms.find_subterms(new, Prob))
                or len(conjuncts) > 1
            ):
                yield _create_move(prob, new, rule.name)


def _add_events(first: Event, second: Event, subtracted: Event, given: Event) -> Expr:
    return terms.Add((Prob(first, given), Prob(second, given), terms.Neg(Prob(subtracted, given))))


def _intersect_events(first: Event, second: Event) -> Event:
    return create_conjunction(*dict.fromkeys(get_conjuncts(create_conjunction(first, second))))


def _has_negation(event: Event) -> bool:
    return not list_indices(Prob(event)) and count_negations(event) > 0


def count_negations(term: terms.Term) -> int:
    return sum(
        isinstance(part, terms.Not | terms.Difference)
        or (isinstance(part, terms.Is) and part.variable.is_event and part.state == terms.FALSE)
        for part in terms.iter_subterms(term)
    )


def _iter_bounds(prob: Prob) -> Iterator[Move]:
    reason = create_message("proof.at_most_one")
    yield Move(Rewrite(prob, terms.ONE, "≤"), "monotonicity", reason, SIMPLIFICATION_COST)
    reason = create_message("rule.monotonicity")
    supersets = (part for part, others in iter_splits(prob.event) if others != CERTAIN_EVENT)
    for superset in supersets:
        yield Move(
            Rewrite(prob, Prob(superset, prob.given), "≤"),
            "monotonicity",
            reason,
            derived_law="monotonicity",
        )
    for subset, _ in permutations(terms.get_disjuncts(prob.event), 2):
        yield Move(
            Rewrite(prob, Prob(subset, prob.given), "≥"),
            "monotonicity",
            reason,
            derived_law="monotonicity",
        )


def _iter_summations(summation: Binder) -> Iterator[Move]:
    """Yield `summation` without an index that occurs once, left of a bar: Σ_y a P(y | z) -> a."""
    body = summation.body
    factors = list(body.factors) if isinstance(body, terms.Mul) else [body]
    for variable in summation.variables if summation.operator == "sum" else ():
        matches = [factor for factor in factors if variable in list_indices(factor)]
        if len(matches) != 1 or not isinstance(prob := matches[0], Prob):
            continue
        event = create_conjunction(
            *(p for p in get_conjuncts(prob.event) if p != VariableRef(variable))
        )
        if variable in terms.get_variables(Prob(event, prob.given)):
            continue
        marginals = [Prob(event, prob.given)] * (event != CERTAIN_EVENT)
        new_factors = (
            new for factor in factors for new in (marginals if factor is prob else [factor])
        )
        others = (other for other in summation.variables if other != variable)
        new = terms.create_summation(others, terms.create_product(new_factors))
        reason = create_message("proof.sums_out" if marginals else "proof.unit", over=variable)
        yield Move(Rewrite(summation, new), "marginalization", reason, SIMPLIFICATION_COST)
