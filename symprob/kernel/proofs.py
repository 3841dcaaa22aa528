"""The steps of a proof, and the conclusion that they prove a proposition."""

from collections.abc import Sequence
from itertools import pairwise

from symprob.backends.explicit import list_indices, list_relations
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import create_message
from symprob.core.problems import Argmax, Problem, Proposition, Query
from symprob.core.terms import Add, Claim, Expr, Mul, Operator, Prob, Relation
from symprob.kernel import general_laws
from symprob.kernel.hypotheses import MIRRORED_OPERATORS, Hypotheses, Rewrite, get_conjunct_keys
from symprob.kernel.identities import is_algebraically_equal, is_same_term
from symprob.kernel.theorem import QueryResult, Theorem, require

RULES_BY_SOURCE = {
    "hypothesis": ("given",),
    "independence": ("independence",),
    "implied_independence": ("independence",),
    "factorization": ("chain_rule", "independence"),
    "family_marginalization": ("marginalization", "total_probability"),
    "family_chain_rule": ("chain_rule",),
    "family_addition": ("addition",),
    "family_complement": ("complement", "independence"),
    "family_independence": ("independence",),
    "family_algebra": ("algebra",),
    "family_split_sum": ("algebra",),
    "family_first_occurs": ("addition",),
    "family_first_fails": ("complement", "addition"),
}
ZERO_SUMMANDS = terms.ZERO, terms.Neg(terms.ZERO)
SIGNS: dict[Operator, set[int]] = {
    "=": {0}, "≠": {-1, 1}, "<": {-1}, "≤": {-1, 0}, ">": {1}, "≥": {0, 1},
}  # fmt: skip


def combine_operators(first: Operator, second: Operator) -> Operator | None:
    """Return the relation of a to c if a `first` b `second` c, or None if none follows."""
    if "=" in (first, second):
        return second if first == "=" else first
    if {first, second} <= {"<", "≤"} or {first, second} <= {">", "≥"}:
        return first if first in "<>" else second
    return None


def find_operator(hypotheses: Hypotheses, term: Expr, rewrite: Rewrite) -> Operator | None:
    """Return the relation of `term` to the result of `rewrite` in it, or None if it is unknown."""
    if (operator := rewrite.operator) == "=":
        return "="
    monotonicity = general_laws.find_monotonicity(hypotheses, term, rewrite)
    if monotonicity is None or operator == "≠":
        return None
    sign, is_strict = monotonicity
    operator = operator if is_strict else "≤" if operator in "<≤" else "≥"
    return operator if sign > 0 else MIRRORED_OPERATORS[operator]


def apply_rewrite(term: Expr, rewrite: Rewrite) -> Expr:
    """Return `term` after `rewrite`, without nested sums or products, or a summand of 0."""
    if type(term) is type(rewrite.old) and term == rewrite.old:
        return rewrite.new
    match term:
        case Add(operands):
            parts = (apply_rewrite(operand, rewrite) for operand in operands)
            summands = (s for part in parts for s in (part.terms if type(part) is Add else (part,)))
            return terms.create_addition(s for s in summands if s not in ZERO_SUMMANDS)
        case Mul(operands):
            return terms.create_product(apply_rewrite(operand, rewrite) for operand in operands)
        case Prob() | terms.Number():
            return term

    def rewrite_child(child: terms.Term) -> terms.Term | None:
        if child is term:
            return None
        return apply_rewrite(child, rewrite) if isinstance(child, Expr) else child

    return terms.transform_term(term, rewrite_child)


class ProofKernel:
    """Proves lines under the hypotheses of one implication, and only combines its own lines."""

    def __init__(self, hypotheses: Hypotheses) -> None:
        self.hypotheses, self.context = hypotheses, hypotheses.backend.context
        self._line_ids: dict[int, Theorem] = {}

    def prove_step(
        self, term: Expr, rewrites: Sequence[Rewrite], result: Expr, *, is_reversed: bool = False
    ) -> Theorem:
        """Prove how `term` compares with `result`, which is `term` after `rewrites` and algebra."""
        current = term
        rules: list[str] = []
        operator: Operator | None = "="
        for rewrite in rewrites:
            rules += self._require_rewrite(rewrite)
            step_operator = find_operator(self.hypotheses, current, rewrite)
            operator = operator and step_operator and combine_operators(operator, step_operator)
            current = apply_rewrite(current, rewrite)
        require(operator, "`rewrites` do not all change `term` in one direction")
        assert operator is not None
        _require_algebra(current, result)
        claim = Relation((term, result), (operator,))
        return self._create_line(_mirror_relation(claim) if is_reversed else claim, rules, rewrites)

    def prove_claim(self, chains: Sequence[Sequence[Theorem]]) -> Theorem:
        """Prove the goal, given a chain of steps for each of its `list_relations`."""
        relations = list_relations(self.hypotheses.goal.claim)
        require(len(chains) == len(relations), "`chains` omit a part of the claim")
        for relation, chain in zip(relations, chains, strict=True):
            require(all(id(line) in self._line_ids for line in chain), "a line is of another proof")
            sides = [relation.terms[0], *(s for t in chain for s in (t.left, t.right))]
            joints = zip(sides[::2], [*sides[1::2], relation.terms[1]], strict=True)
            require(all(is_same_term(*joint) for joint in joints), "`chain` has a gap")
            operator: Operator | None = "="
            for line in chain:
                assert isinstance(line.claim, Relation)
                operator = operator and combine_operators(operator, line.claim.operators[0])
            is_strong = operator and SIGNS[operator] <= SIGNS[relation.operators[0]]
            require(is_strong, "`chain` proves a weaker relation")
        lines = [line for chain in chains for line in chain]
        return _create_conclusion(self.hypotheses.backend, self.hypotheses.goal, lines)

    def prove_formula(self, query: Query, chain: Sequence[Theorem]) -> Theorem:
        """Prove that the end of `chain` is a formula for `query`, or what it is greatest with."""
        require(all(id(line) in self._line_ids for line in chain), "a line is of another proof")
        are_joined = all(first.sides[1] == second.sides[0] for first, second in pairwise(chain))
        require(are_joined, "`chain` has a gap")
        start, formula = chain[0].sides[0], chain[-1].sides[1]
        if isinstance(query, Argmax):
            require(
                start == query.objective and isinstance(formula, terms.Div), "`chain` is no ratio"
            )
            assert isinstance(formula, terms.Div) and isinstance(start, Prob)
            is_constant = {*list_indices(formula.denominator)}.isdisjoint(
                list_indices(Prob(start.event))
            )
            require(is_constant, "the denominator depends on the choice")
            formula = formula.numerator
        else:
            expected = (
                query if isinstance(query, Expr) else build_joint(self.hypotheses.backend.problem)
            )
            require(start == expected, "`chain` does not start at `query`")
        message, result = create_message("solve.concluded"), QueryResult(query, formula)
        return Theorem(message, result=result, context=self.context, premises=chain)

    def prove_equivalences(
        self, relations: Sequence[Relation], steps: Sequence[Equivalence]
    ) -> list[Theorem]:
        """Prove that `relations` are all equivalent, where the first is a hypothesis."""
        sources = (r for claim in self.hypotheses.claims for r in self._list_defined(claim))
        is_hypothesis = any(is_same_relation(relations[0], source) for source in sources)
        require(is_hypothesis, "`relations` do not start with a hypothesis")
        lines = [self._create_line(relations[0], ["given"], ())]
        for pair, (rewrites, multiplier, is_reversed) in zip(
            pairwise(relations), steps, strict=True
        ):
            old, new = pair[::-1] if is_reversed else pair
            require(all(r.operator == "=" and not r.source for r in rewrites), "a step is no law")
            rules = [rule for rewrite in rewrites for rule in self._require_rewrite(rewrite)]
            is_positive = general_laws.is_positive(self.hypotheses, multiplier)
            require(is_positive, "`multiplier` may not be positive")
            expansions = {rewrite.old: rewrite.new for rewrite in rewrites}
            difference = terms.substitute_terms(terms.create_subtraction(*old.terms), expansions)
            product = Relation((terms.Mul((difference, multiplier)), terms.ZERO), old.operators)
            require(is_same_relation(product, new), "a relation does not follow from the last")
            lines.append(self._create_line(pair[1], rules, rewrites))
        return lines

    def prove_by_equivalences(self, proposition: Proposition, lines: Sequence[Theorem]) -> Theorem:
        """Prove `proposition`, one of whose directions is the goal, from `prove_equivalences`."""
        goal = self.hypotheses.goal
        require(goal in proposition.list_directions(), "`proposition` is not the goal")
        require(all(id(line) in self._line_ids for line in lines), "a line is of another proof")
        ends = [
            (goal.claim, lines[-1]),
            *[(goal.hypothesis, lines[0])] * proposition.is_equivalence,
        ]
        for claim, line in ends:
            assert claim is not None and isinstance(line.claim, Relation)
            relations = self._list_defined(claim)
            is_end = len(relations) == 1 and is_same_relation(relations[0], line.claim)
            require(is_end, "`lines` do not join the two sides of `proposition`")
        return _create_conclusion(self.hypotheses.backend, proposition, lines)

    def _list_defined(self, claim: Claim) -> list[Relation]:
        """Return the relations of `claim`, or none if they may be vacuous."""
        given = claim.given if isinstance(claim, terms.Independent) else terms.CERTAIN_EVENT
        return list_relations(claim) if self.hypotheses.is_possible(given) else []

    def _require_rewrite(self, rewrite: Rewrite) -> tuple[str, ...]:
        if rewrite.source is None:
            return general_laws.require_law(self.hypotheses, rewrite)
        is_instance = rewrite in self.hypotheses.iter_rewrites(rewrite.old)
        require(is_instance, "`rewrite` is not an instance of a hypothesis")
        return RULES_BY_SOURCE[rewrite.source]

    def _create_line(
        self, claim: Relation, rules: Sequence[str], rewrites: Sequence[Rewrite]
    ) -> Theorem:
        used_claims = [self.hypotheses.goal.hypothesis, *(r.hypothesis for r in rewrites)]
        names = dict.fromkeys(rules or ["algebra"])
        line = Theorem(claim, *names, context=self.context, assumptions=filter(None, used_claims))
        return self._line_ids.setdefault(id(line), line)


type Equivalence = tuple[Sequence[Rewrite], Expr, bool]
"""Laws and a positive multiplier that turn a relation into the next, or the next into it."""


def is_same_relation(first: Relation, second: Relation) -> bool:
    """Return whether the two differ only by algebra, moving terms, or swapping the sides."""
    difference = terms.create_subtraction(*first.terms)
    return any(
        first.operators == other.operators
        and is_algebraically_equal(difference, terms.create_subtraction(*other.terms), ())
        for other in (second, _mirror_relation(second))
    )


def build_joint(problem: Problem) -> Prob:
    """Return the joint distribution of all variables and families of `problem`, parents first."""
    children = [child for family in problem.families for child in family.children]
    others = (v for v in problem.variables.values() if v not in children and not v.definition)
    spans = (family.members for family in problem.families)
    return Prob(
        terms.create_conjunction(
            *map(terms.VariableRef, others), *spans, *map(terms.VariableRef, children)
        )
    )


def prove_equivalence(
    backend: Backend, proposition: Proposition, directions: Sequence[Theorem]
) -> Theorem:
    expected = [QueryResult(direction, True) for direction in proposition.list_directions()]
    require([t.result for t in directions] == expected, "`directions` omit a direction")
    return _create_conclusion(backend, proposition, directions)


def accept_verdict(backend: Backend, proposition: Proposition, verdict: bool) -> Theorem:
    """Return an unverified theorem for a `verdict` of the facts solver."""
    message, result = create_message("solve.concluded"), QueryResult(proposition, verdict)
    return Theorem(message, result=result, context=backend.context, is_verified=False)


def state_side_conditions(hypotheses: Hypotheses, lines: Sequence[Theorem]) -> list[Theorem]:
    """Return the sentences that state what `lines` assume beyond the hypotheses."""
    events = [*hypotheses.written_events, hypotheses.local_event]
    by_keys = {get_conjunct_keys(event): event for event in events if event != terms.CERTAIN_EVENT}
    conditions = tuple(
        Relation((Prob(event), terms.ZERO), (">",))
        for keys, event in by_keys.items()
        if not any(keys < other for other in by_keys)
    )
    is_quantified = any(list_indices(Prob(event)) for event in hypotheses.written_events)
    key = "proof.assumed_states" if is_quantified else "proof.assumed"
    messages = [create_message(key, conditions=conditions)] * bool(conditions)
    claims = (line.claim for line in lines if isinstance(line.claim, Relation))
    probs = (prob for claim in claims for prob in terms.find_subterms(claim, Prob))
    if not all(hypotheses.is_possible(prob.given) for prob in probs):
        messages.append(create_message("proof.zero_terms"))
    return [Theorem(message, "assumption") for message in messages]


def state_hypothesis(key: str, hypothesis: Claim) -> Theorem:
    """Return the sentence that opens one direction of a proof. It claims nothing."""
    require(key in ("suppose", "conversely", "equivalent"), f"{key!r} is not such a sentence")
    return Theorem(create_message(f"proof.{key}", hypothesis=hypothesis), "assumption")


def _create_conclusion(
    backend: Backend, proposition: Proposition, premises: Sequence[Theorem]
) -> Theorem:
    message, result = create_message("solve.concluded"), QueryResult(proposition, True)
    return Theorem(message, result=result, context=backend.context, premises=premises)


def _mirror_relation(relation: Relation) -> Relation:
    return Relation(relation.terms[::-1], (MIRRORED_OPERATORS[relation.operators[0]],))


def _require_algebra(left: Expr, right: Expr) -> None:
    is_equal = is_same_term(left, right) or is_algebraically_equal(left, right, ())
    require(is_equal, "`result` does not follow by algebra")
