"""The judgment of the steps of a student's proof, with only the earlier steps as premises."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Literal

from symprob.algebra.elimination import follows_by_elimination
from symprob.backends.counterexamples import find_counterexample
from symprob.backends.explicit import list_relations
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.problems import Proposition
from symprob.core.terms import Claim, Expr, Independent, Prob, Relation, Value
from symprob.kernel import SideConditionError, general_laws
from symprob.kernel.hypotheses import MIRRORED_OPERATORS, Hypotheses
from symprob.kernel.proofs import SIGNS
from symprob.topics.proofs.fingerprints import Fingerprinter
from symprob.topics.proofs.moves import LAW_COST, Move, MoveGenerator
from symprob.topics.proofs.search import ProofSearch

type Judgment = Literal["holds", "false", "circular", "restated", "unknown"]

MAX_LEMMAS = 16  # the latest steps, which a step may use
SMALL_STEP_COST = 2 * LAW_COST - 1  # one law, and uses of the hypotheses
LARGE_STEP_COST = 3 * LAW_COST


class StepJudge:
    """Judges the steps of one proof of a true `goal` in order, and keeps those that hold."""

    def __init__(self, backend: Backend, goal: Proposition) -> None:
        self.backend, self.goal, self.hypotheses = backend, goal, Hypotheses(backend, goal)
        self.lemmas: list[Relation] = []
        self.has_error = False
        self._fingerprinter = Fingerprinter()
        self._claim_forms = _list_claim_forms(goal.claim)
        # A law that gives the claim in one move may not be cited in its proof.
        moves = (
            self._find_moves(form, (), LAW_COST + 2)
            for forms in self._claim_forms
            for form in forms
        )
        self._banned_laws = {m[0].derived_law for m in moves if m and len(m) == 1} - {None}

    def judge_step(self, step: Relation) -> Judgment:
        if self._is_implied(step, ()):
            return "holds"
        if self._is_refuted(step):
            return "false"
        if any(self._is_implied(step, [form]) for forms in self._claim_forms for form in forms):
            return self._judge_claim(step)
        with suppress(SideConditionError):
            if terms.is_equation(step) and general_laws.is_identity(*step.terms):
                return "holds"
        if self._is_derived(step, SMALL_STEP_COST):
            return "holds"
        forms = [form for forms in self._claim_forms for form in forms]
        if self._find_moves(step, forms, SMALL_STEP_COST - LAW_COST, self._banned_laws):
            return "circular"
        # After an error, a large step more likely rests on it than on a proof of its own.
        return (
            "holds" if not self.has_error and self._is_derived(step, LARGE_STEP_COST) else "unknown"
        )

    def is_complete(self) -> bool:
        """Return whether the steps that hold give the claim by algebra alone."""
        return bool(self.lemmas) and all(
            any(self._is_implied(form, self.lemmas) for form in forms)
            for forms in self._claim_forms
        )

    def is_nearly_complete(self) -> bool:
        return all(self._is_derived(forms[0], SMALL_STEP_COST) for forms in self._claim_forms)

    def _judge_claim(self, step: Relation) -> Judgment:
        """Judge `step`, which is the claim itself up to algebra."""
        lemmas = self.lemmas[-MAX_LEMMAS:]
        stated = [r for claim in self.hypotheses.stated_claims for r in list_relations(claim)]
        if lemmas and self._is_implied(step, [*stated, *lemmas]):
            return "holds"
        moves = self._find_moves(step, lemmas, SMALL_STEP_COST + 2, self._banned_laws)
        if moves and any(move.rewrite.hypothesis in lemmas for move in moves):
            return "holds"
        if self._follows_with_definitions(step, lemmas):
            return "unknown" if self._follows_with_definitions(step, []) else "holds"
        if any(_has_same_sides(step, form) for forms in self._claim_forms for form in forms):
            return "restated"
        return (
            "unknown" if moves and sum(move.cost for move in moves) <= LAW_COST + 1 else "circular"
        )

    def _follows_with_definitions(self, step: Relation, lemmas: Sequence[Relation]) -> bool:
        generator = MoveGenerator(self.hypotheses, self._banned_laws)
        leaves = (s for s in terms.iter_subterms(step) if isinstance(s, Prob | terms.Measure))
        definitions = [
            terms.create_equation(leaf, move.rewrite.new)
            for leaf in dict.fromkeys(leaves)
            for move in generator.list_moves(leaf)
            if move.rule in ("definition", "variance", "covariance") and not move.derived_law
        ]
        return self._is_implied(step, [*definitions, *lemmas])

    def _is_derived(self, step: Relation, max_cost: int) -> bool:
        lemmas = self.lemmas[-MAX_LEMMAS:]
        moves = self._find_moves(step, lemmas, max_cost, self._banned_laws)
        return moves is not None or self._is_implied(step, lemmas)

    def _find_moves(
        self,
        step: Relation,
        lemmas: Sequence[Claim],
        max_cost: int,
        banned_laws: Collection[str | None] = (),
    ) -> list[Move] | None:
        generator = MoveGenerator(Hypotheses(self.backend, self.goal, lemmas), banned_laws)
        if (meeting := ProofSearch(generator, step).find_meeting(max_cost)) is None:
            return None
        moves = [node.move for end in meeting for node in end.list_path() if node.move]
        return moves if sum(move.cost for move in moves) <= max_cost else None

    def _is_refuted(self, step: Relation) -> bool:
        events = self.hypotheses.written_events
        side_conditions = [Relation((Prob(event), terms.ZERO), (">",)) for event in events]
        goal = Proposition(step, self.goal.hypothesis)
        constraints = [*Hypotheses(self.backend, goal).list_constraints(), *side_conditions]
        return find_counterexample(step, constraints, is_thorough=False) is not None

    def _is_implied(self, relation: Relation, premises: Sequence[Relation]) -> bool:
        """Return whether `relation` follows by algebra, with at most one of the inequalities."""
        equations = [self._to_value(p) for p in premises[-2 * MAX_LEMMAS :] if terms.is_equation(p)]
        [operator], difference = relation.operators, self._to_value(relation)
        candidates = [difference] if 0 in SIGNS[operator] else []
        for premise in (p for p in premises if not terms.is_equation(p)):
            [stated] = premise.operators
            for sign, oriented in ((1, stated), (-1, MIRRORED_OPERATORS[stated])):
                if SIGNS[oriented] <= SIGNS[operator]:
                    candidates.append(difference - sign * self._to_value(premise))
        return any(follows_by_elimination(equations, candidate) for candidate in candidates)

    def _to_value(self, relation: Relation) -> Value:
        """Return the difference of the sides, with a symbol for each probability, mean or sum."""

        def replace_leaf(term: terms.Term) -> terms.Term | None:
            if not isinstance(term, Prob | terms.Measure | terms.Binder | terms.ValueOf):
                return None
            return terms.Parameter(f"#{self._fingerprinter.compute_fingerprint(term)}")

        difference: Expr = terms.create_subtraction(*relation.terms)
        return terms.evaluate_expr(terms.transform_term(difference, replace_leaf))


def _list_claim_forms(claim: Claim) -> list[list[Relation]]:
    """Return, for each relation of `claim`, the forms in which a proof may end."""
    forms = [[relation] for relation in list_relations(claim)]
    if isinstance(claim, Independent) and len(claim.members) == 2:
        for first, second in (claim.members, claim.members[::-1]):
            conditional = Prob(first, terms.create_conjunction(second, claim.given))
            forms[0].append(terms.create_equation(conditional, Prob(first, claim.given)))
    return forms


def _has_same_sides(first: Relation, second: Relation) -> bool:
    return {*map(terms.get_canonical_key, first.terms)} == {
        *map(terms.get_canonical_key, second.terms)
    }
