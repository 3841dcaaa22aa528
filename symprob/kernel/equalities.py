"""The inference rules for equations. Each inspects only the terms that it receives."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations, starmap

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.kernel import side_conditions
from symprob.kernel.identities import (
    apply_premises,
    get_indices,
    is_algebraically_equal,
    is_equal_in_every_distribution,
    is_same_term,
)
from symprob.kernel.law_names import get_law_names
from symprob.kernel.theorem import Theorem, UnsoundClaimError, require

# The rule names of a purely algebraic step.
ALGEBRA_RULES = ("substitution", "arithmetic", "factoring", "algebra")


class Kernel:
    """The prover of equations about one problem. Its methods raise `UnsoundClaimError`.

    An equation with a free variable holds for each state at which its conditions are possible;
    `prove_instance` checks that for one state. Wherever the left side of an equation is defined,
    so is the right side.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def prove_fact(self, claim: terms.Claim) -> Theorem:
        """Prove `claim`, which must be a stated fact or part of a stated chain of equalities."""
        side_conditions.require_no_priors(self.backend)
        stated_claims = [f.claim for f in self.backend.facts]
        is_stated = claim in stated_claims or any(_is_subchain(claim, s) for s in stated_claims)
        require(is_stated, "`claim` is not a stated fact")
        return Theorem(claim, "given", "unknown", context=self.backend.context, assumptions=[claim])

    def prove_given(self, prob: terms.Prob) -> Theorem:
        """Prove that `prob` equals the value that a fact or a table gives it."""
        value = self.backend.get_stated_value(prob)
        if value is None:
            raise UnsoundClaimError("no fact or table gives `prob` a value")
        rules = ["given", "estimate", "density"] if self.backend.problem.is_learned else ["given"]
        if "complement" in get_law_names(prob, value):  # the entry that a table row omits
            rules.append("complement")
        return Theorem(terms.create_equation(prob, value), *rules, context=self.backend.context)

    def prove_entry(self, prob: terms.Prob) -> Theorem:
        """Prove `prob` = `prob` for a table entry, which needs no formula."""
        require(self.backend.is_entry(prob), "`prob` is not a table entry")
        return Theorem(terms.create_equation(prob, prob), "given", context=self.backend.context)

    def prove_law(
        self, left: terms.Expr, right: terms.Expr, premises: Iterable[Theorem] = ()
    ) -> Theorem:
        """Prove that `left` = `right` in every distribution that satisfies `premises`.

        Each premise is an `Exclusive` or `Implies` claim, or equates a probability to 0 or 1.
        """
        if (theorem := self.decide_law(left, right, premises)) is None:
            raise UnsoundClaimError("`left` = `right` does not hold in every distribution")
        return theorem

    def decide_law(
        self, left: terms.Expr, right: terms.Expr, premises: Iterable[Theorem] = ()
    ) -> Theorem | None:
        """Like `prove_law`, for a caller that does not know the verdict: None if it is false."""
        premise_list = list(premises)
        side_conditions.require_declared(
            self.backend, terms.get_variables(terms.Add((left, right)))
        )
        if not (_is_marginalization(left, right) or _is_identity(left, right, premise_list)):
            return None
        self._require_defined(left, right, holds_for_all_tables=not premise_list)
        return Theorem(
            terms.create_equation(left, right),
            *get_law_names(left, right),
            context=self.backend.context,
            premises=premise_list,
        )

    def prove_by_independence(self, left: terms.Prob, right: terms.Expr) -> Theorem:
        """Prove `left` = `right` by the chain rule, with conditions dropped by independence.

        `right` is one probability with fewer conditions, or a product such as a network's tables.
        """
        if (theorem := self.decide_independence(left, right)) is None:
            raise UnsoundClaimError("no graph or fact factorizes `left` into `right`")
        return theorem

    def decide_independence(self, left: terms.Prob, right: terms.Expr) -> Theorem | None:
        """Like `prove_by_independence`, but return None if the structure does not imply it."""
        side_conditions.require_no_intervention(left)
        factors = right.factors if isinstance(right, terms.Mul) else (right,)
        probs = [factor for factor in factors if isinstance(factor, terms.Prob)]
        joint_event = terms.And(tuple(prob.event for prob in probs))
        if len(probs) < len(factors) or not is_same_term(joint_event, left.event):
            return None
        candidates = (self._find_independences(left.given, order) for order in (probs, probs[::-1]))
        if (independences := next((c for c in candidates if c is not None), None)) is None:
            return None
        backend = self.backend
        are_stated = (backend.independences.is_independent(*triple) for triple in independences)
        uses_stated_fact = backend.is_constrained and any(are_stated)
        self._require_defined(left, right, holds_for_all_tables=not uses_stated_fact)
        assumptions = (terms.Independent((a, b), given) for a, b, given in independences)
        return Theorem(
            terms.create_equation(left, right),
            "independence",
            "chain_rule",
            context=self.backend.context,
            assumptions=assumptions,
        )

    def prove_by_algebra(
        self, left: terms.Expr, right: terms.Expr, premises: Iterable[Theorem] = ()
    ) -> Theorem:
        """Prove `left` = `right` by algebra, after substituting `premises` from left to right."""
        premises = tuple(premises)
        substitutions = [theorem.sides for theorem in premises]
        side_conditions.require_no_capture(self.backend, (left, right), substitutions)
        substituted = apply_premises(left, substitutions)
        # Equal keys need no expansion of a Σ.
        if substituted != right and not is_same_term(substituted, right):
            indices = get_indices(terms.Add((substituted, right)))
            side_conditions.require_declared(self.backend, indices)
            is_equal = is_algebraically_equal(substituted, right, substitutions)
            require(is_equal, "`right` differs from substituted `left`")
            replacements = (replacement for _, replacement in substitutions)
            existing_divisors = side_conditions.iter_divisors(substituted, *replacements)
            side_conditions.require_no_new_zero_divisor(self.backend, right, existing_divisors)
            if substitutions:  # a substitution may cancel the condition that excludes a state
                sums = terms.find_state_binders(_sum_over_free_variables(substituted))
                side_conditions.require_defined(self.backend, *sums)
        # An equation in a free variable, used inside a Σ, is applied at every state.
        side_conditions.require_defined(self.backend, *terms.find_state_binders(right))
        return Theorem(
            terms.create_equation(left, right),
            *ALGEBRA_RULES,
            context=self.backend.context,
            premises=premises,
        )

    def extend_equation(
        self, theorem: Theorem, right: terms.Expr, premises: Iterable[Theorem] = ()
    ) -> Theorem:
        """Prove a = `right` from `theorem`, a = b, by proving b = `right` algebraically."""
        premises = tuple(premises)
        self.prove_by_algebra(theorem.sides[1], right, premises)
        return Theorem(
            terms.create_equation(theorem.left, right),
            *ALGEBRA_RULES,
            context=self.backend.context,
            premises=premises,
            previous=theorem,
        )

    def summarize_proof(self, theorem: Theorem) -> Theorem:
        """Return the claim of `theorem` as one step, which may cite any rule in its proof."""
        return Theorem(theorem.claim, premises=[theorem])

    def join_equations(self, first: Theorem, second: Theorem) -> Theorem:
        """Combine `first` and `second` into one chain: a = b, a = c -> a = b = c."""
        require(first.sides[0] == second.sides[0], "`first` and `second` have different left sides")
        assert isinstance(first.claim, terms.Relation)
        chain = terms.create_equation(*first.claim.terms, second.right)
        return Theorem(chain, premises=(first, second))

    def prove_instance(self, theorem: Theorem, assignment: terms.Assignment) -> Theorem:
        """Prove the equation `theorem` with its free variables fixed by `assignment`."""
        are_declared = all(state in v.states for v, state in assignment.items())
        require(are_declared, "`assignment` has a state that its variable lacks")
        left, right = (terms.instantiate_term(side, assignment) for side in theorem.sides)
        side_conditions.require_defined(self.backend, left, right)
        return Theorem(
            terms.create_equation(left, right), premises=[theorem], context=self.backend.context
        )

    def prove_by_inference(self, term: terms.Expr, value: terms.Expr) -> Theorem:
        """Accept `term` = `value` unverified, if its proof is too long to show."""
        side_conditions.require_no_free_variables(term)
        is_equal = terms.is_equal(self.backend.evaluate_term(term), terms.evaluate_expr(value))
        require(is_equal, "`value` differs from the backend's value of `term`")
        return Theorem(
            terms.create_equation(term, value),
            "inference",
            "elimination",
            "counting",
            "integral",
            "intervention",
            context=self.backend.context,
            is_verified=False,
        )

    def _find_independences(
        self, given: terms.Event, factors: Sequence[terms.Prob]
    ) -> list[tuple[terms.Event, terms.Event, terms.Event]] | None:
        """Return each A ⊥ B | C that the chain rule over `factors` needs, or None if one fails."""
        conditions, independences = _index_conjuncts(given), []
        for factor in factors:
            retained = _index_conjuncts(factor.given)
            if not retained.keys() <= conditions.keys():
                return None
            if dropped := [event for key, event in conditions.items() if key not in retained]:
                independences.append(
                    (factor.event, terms.create_conjunction(*dropped), factor.given)
                )
            conditions |= _index_conjuncts(factor.event)
        return independences if all(starmap(self.backend.is_independent, independences)) else None

    def _require_defined(
        self, left: terms.Expr, right: terms.Expr, *, holds_for_all_tables: bool
    ) -> None:
        """Require both sides to be defined, at every state unless `holds_for_all_tables`.

        An equation that depends on stated facts may fail wherever a condition is impossible.
        """
        if not holds_for_all_tables:
            left, right = _sum_over_free_variables(left), _sum_over_free_variables(right)
        side_conditions.require_defined(
            self.backend, left, right, allow_entries=holds_for_all_tables
        )


def _index_conjuncts(event: terms.Event) -> dict[Hashable, terms.Event]:
    return {terms.get_canonical_key(part): part for part in terms.get_conjuncts(event)}


def _sum_over_free_variables(term: terms.Expr) -> terms.Expr:
    return terms.create_summation(terms.get_free_variables(term), term)


def _is_subchain(claim: terms.Claim, stated_claim: terms.Claim) -> bool:
    if not isinstance(claim, terms.Relation) or not isinstance(stated_claim, terms.Relation):
        return False
    are_equations = {*claim.operators, *stated_claim.operators} == {"="}
    keys, stated_keys = (set(map(terms.get_canonical_key, c.terms)) for c in (claim, stated_claim))
    return are_equations and keys <= stated_keys


def _is_marginalization(left: terms.Expr, right: terms.Expr) -> bool:
    """Return whether `left` = `right` is P(E) = Σ_x P(E, x), without expanding the sum."""
    summed_variables: tuple[terms.Variable, ...] = ()
    while isinstance(right, terms.Binder) and right.variables and right.operator == "sum":
        summed_variables, right = summed_variables + right.variables, right.body
    has_duplicate = len(set(summed_variables)) < len(summed_variables)
    if not isinstance(left, terms.Prob) or not summed_variables or has_duplicate:
        return False
    joint_event = terms.And((left.event, *map(terms.VariableRef, summed_variables)))
    left_variables = {*terms.get_base_variables(left), *terms.get_free_variables(left)}
    are_fresh = left_variables.isdisjoint(summed_variables)
    return are_fresh and is_same_term(right, terms.Prob(joint_event, left.given))


def _is_identity(left: terms.Expr, right: terms.Expr, premises: list[Theorem]) -> bool:
    substitutions: dict[terms.Term, terms.Term] = {}
    # Encode n exclusive events as the states of one variable: n cases instead of n².
    # That cannot express an index, or an event that is used as a number.
    difference = terms.expand_definitions(terms.create_subtraction(left, right))
    can_encode = {terms.VariableRef, terms.ValueOf}.isdisjoint(
        map(type, terms.iter_subterms(difference))
    )
    for theorem in premises if can_encode else ():
        claim = theorem.claim
        if isinstance(claim, terms.Exclusive) and _are_atomic_events(claim.members):
            labels = tuple(map(str, range(len(claim.members))))
            states = labels if claim.partition else (*labels, "none")
            selector = terms.Variable("#", states, "discrete")
            for member, label in zip(claim.members, labels, strict=True):
                substitutions[member] = terms.Is(selector, label)
                substitutions[terms.negate_event(member)] = terms.Not(terms.Is(selector, label))
            premises = [other for other in premises if other is not theorem]
            break
    impossible_events = [
        terms.substitute_terms(terms.expand_definitions(e), substitutions)
        for theorem in premises
        for e in get_impossible_events(theorem)
    ]
    if substitutions:
        left, right = (
            terms.substitute_terms(terms.expand_definitions(side), substitutions)
            for side in (left, right)
        )
    return is_equal_in_every_distribution(left, right, impossible_events)


def _are_atomic_events(events: Sequence[terms.Event]) -> bool:
    variables = terms.get_variables(terms.And(tuple(events)))
    return list(events) == [terms.Is(terms.Variable(variable.name)) for variable in variables]


def get_impossible_events(theorem: Theorem) -> list[terms.Event]:
    """Return the events that have probability 0 by `theorem`."""
    match theorem.claim:
        case terms.Implies(premise, conclusion):
            return [terms.Difference(premise, conclusion)]
        case terms.Exclusive(members, partition):
            overlaps: list[terms.Event] = [terms.And(pair) for pair in combinations(members, 2)]
            return overlaps + [terms.Not(terms.Or(members))] * partition
    left, right = theorem.sides
    if not isinstance(left, terms.Prob) or right not in (terms.ZERO, terms.ONE):
        raise UnsoundClaimError("`theorem` does not equate a probability to 0 or 1")
    side_conditions.require_no_intervention(left)
    side_conditions.require_no_free_variables(left)
    return [terms.And((left.given, left.event if right == terms.ZERO else terms.Not(left.event)))]
