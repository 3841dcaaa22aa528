"""Equation solving: defining an unknown, rearranging, finding all roots, and rejecting roots."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from symprob.algebra.roots import clear_denominators, find_radical_roots, has_no_common_zero
from symprob.backends.answer_types import MissingEntryError, Undetermined
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.messages import create_message
from symprob.kernel.equalities import Kernel
from symprob.kernel.identities import (
    apply_premises,
    index_premises,
    is_algebraically_equal,
    is_same_term,
)
from symprob.kernel.side_conditions import (
    iter_divisors,
    require_no_free_variables,
    require_no_new_zero_divisor,
    require_no_priors,
    require_states,
)
from symprob.kernel.theorem import Theorem, UnsoundClaimError, require, require_side_condition

MAX_DEGREE = 12


class EquationKernel:
    """The prover of the steps that solve for unknowns. Its methods raise `UnsoundClaimError`.

    The answer is a formula in `free_parameters`. As in a textbook, division by an expression in
    them has no separate case for the values at which it is 0.
    """

    def __init__(
        self, kernel: Kernel, query: terms.Term, free_parameters: Collection[str] = ()
    ) -> None:
        require_no_priors(kernel.backend)
        self.kernel, self.free_parameters = kernel, frozenset(free_parameters)
        self._context = kernel.backend.context
        problem = kernel.backend.problem
        self._claims = [fact.claim for fact in kernel.backend.facts]
        # Outside a network's tables, a mention of P(A | B) implies that B is possible.
        probs = (
            p for term in (query, *self._claims) for p in terms.find_subterms(term, terms.Prob)
        )
        self._conditions = [prob.given for prob in probs if not kernel.backend.is_entry(prob)]
        self._bound_symbols = set(problem.parameters)
        self._roots_by_theorem: dict[Theorem, tuple[terms.Parameter, list[terms.Expr]]] = {}

    def prove_stated_comparison(
        self, left: terms.Expr, operator: terms.Operator, right: terms.Expr
    ) -> Theorem:
        """Prove `left operator right`, a comparison in a stated chain: p < 1 in 0 < p < 1."""
        chains = (claim for claim in self._claims if isinstance(claim, terms.Relation))
        stated_comparisons = {
            (terms.get_canonical_key(a), s, terms.get_canonical_key(b))
            for chain in chains
            for a, s, b in terms.get_comparisons(chain)
        }
        claim = terms.Relation((left, right), (operator,))
        key = terms.get_canonical_key(left), operator, terms.get_canonical_key(right)
        if key not in stated_comparisons:
            return self.kernel.prove_fact(claim)
        return Theorem(claim, "given", context=self._context, assumptions=[claim])

    def prove_bound(self, prob: terms.Prob, operator: terms.Operator, limit: terms.Expr) -> Theorem:
        """Prove `prob` ≥ 0 or `prob` ≤ 1, or `prob` > 0 if a stated condition implies its event."""
        if (operator, limit) == (">", terms.ZERO):
            event = terms.create_conjunction(prob.event, prob.given)
            require_states(event)
            conditions = (c for c in self._conditions if terms.is_implication_valid(c, event))
            is_positive = any(map(self.kernel.backend.is_possible, conditions))
            require(is_positive, "no stated condition implies `prob` > 0")
        else:
            is_axiom = (operator, limit) in (("≥", terms.ZERO), ("≤", terms.ONE))
            require(is_axiom, f"`prob` {operator} `limit` is none of > 0, ≥ 0 and ≤ 1")
        return Theorem(terms.Relation((prob, limit), (operator,)), "bound", context=self._context)

    def define_unknown(self, prob: terms.Prob, symbol: terms.Parameter) -> Theorem:
        """Define `symbol`, which must be unbound, as `prob`."""
        require_no_free_variables(prob)
        require(symbol not in self._bound_symbols, f"symbol {symbol.name!r} is already bound")
        self._bound_symbols.add(symbol)
        claim = terms.create_equation(prob, symbol)
        return Theorem(claim, "unknown", context=self._context, definitions={symbol: prob})

    def prove_rearrangement(
        self, theorem: Theorem, subject: terms.Expr, right: terms.Expr
    ) -> Theorem:
        """Prove `subject` = `right` from `theorem`, where one occurrence gives one solution."""
        difference = terms.create_subtraction(*theorem.sides)
        factors = _get_multipliers(subject, difference)
        can_divide = all(self._can_divide_by(factor, right) for factor in factors)
        require_side_condition(can_divide, "a multiplier of `subject` may be 0")
        premise = [(subject, right)]
        is_solution = is_algebraically_equal(
            apply_premises(difference, premise), terms.ZERO, premise
        )
        require(is_solution, "`subject` = `right` does not satisfy `theorem`")
        existing_divisors = [*iter_divisors(difference), *factors]
        require_no_new_zero_divisor(self.kernel.backend, right, existing_divisors)
        claim = terms.create_equation(subject, right)
        return Theorem(claim, premises=[theorem], context=self._context)

    def prove_substitution(
        self, theorem: Theorem, left: terms.Expr, right: terms.Expr, premises: Sequence[Theorem]
    ) -> Theorem:
        """Prove `left` = `right` by substituting `premises` into both sides of `theorem`."""
        for before, after in zip(theorem.sides, (left, right), strict=True):
            self.kernel.prove_by_algebra(before, after, premises)
        claim = terms.create_equation(left, right)
        return Theorem(claim, "equation", premises=[theorem, *premises])

    def prove_roots(self, theorem: Theorem, unknown: terms.Parameter) -> Theorem:
        """Prove x = a, or x = a or x = b: all real solutions of `theorem` for `unknown`."""
        difference = terms.evaluate_expr(terms.create_subtraction(*theorem.sides))
        values = find_real_roots(difference, unknown.name, self.free_parameters)
        number_style = self.kernel.backend.problem.conventions.numbers
        roots = [terms.to_expr(value, number_style) for value in values]
        return self._create_disjunction(unknown, roots, [theorem])

    def reject_root(
        self,
        disjunction: Theorem,
        root: terms.Expr,
        constraint: Theorem,
        premises: Iterable[Theorem],
    ) -> tuple[Theorem, Theorem]:
        """Return the proof that `root` violates `constraint`, and `disjunction` without it."""
        unknown, values = self._roots_by_theorem[disjunction]
        premises = tuple(premises)
        claim, all_premises = constraint.claim, (disjunction, constraint, *premises)
        if root not in values or not isinstance(claim, terms.Relation):
            raise UnsoundClaimError("`root` must be in `disjunction`, and `constraint` a relation")
        ((left, operator, right),) = terms.get_comparisons(claim)
        substitutions = index_premises(theorem.sides for theorem in premises)
        substitutions[unknown] = root

        def evaluate_leaf(term: terms.Expr) -> terms.Value:
            key = terms.get_canonical_key(term)
            require(key in substitutions, "`premises` give `term` no value")
            return terms.evaluate_expr(substitutions[key], evaluate_leaf)

        try:
            sides = [terms.evaluate_expr(side, evaluate_leaf) for side in (left, right)]
            is_satisfied = terms.compare_values(sides[0], operator, sides[1])
            require(not is_satisfied, "`root` satisfies `constraint`")
        except (InputError, Undefined) as error:
            raise UnsoundClaimError(error.message) from None
        number_style = self.kernel.backend.problem.conventions.numbers
        leaf_types = terms.Prob, terms.Measure, terms.Parameter
        results = tuple(
            terms.create_equation(side, terms.to_expr(terms.simplify_value(value), number_style))
            for side, value in zip((left, right), sides, strict=True)
            if side != unknown and any(isinstance(p, leaf_types) for p in terms.iter_subterms(side))
        )
        message_key = "equation.rejected_through" if results else "equation.rejected"
        message = create_message(
            message_key, root=terms.create_equation(unknown, root), results=results, broken=claim
        )
        remaining = self._create_disjunction(
            unknown, [v for v in values if v != root], all_premises
        )
        return Theorem(message, "rejection", premises=all_premises), remaining

    def prove_by_cases(self, disjunction: Theorem, theorem: Theorem, value: terms.Expr) -> Theorem:
        """Prove that the right side of `theorem` equals `value` at each root in `disjunction`."""
        unknown, values = self._roots_by_theorem[disjunction]
        for root in values:
            instance = terms.substitute_terms(theorem.sides[1], {unknown: root})
            self.kernel.prove_by_algebra(instance, value)
        claim = terms.create_equation(theorem.left, value)
        return Theorem(claim, "substitution", premises=(disjunction, theorem))

    def _can_divide_by(self, factor: terms.Expr, right: terms.Expr) -> bool:
        """Return whether `factor` is nonzero, or is an explicit divisor in `right`.

        In the second case the equation makes no claim where `factor` is 0.
        """
        with suppress(Undetermined, MissingEntryError):
            value = self.kernel.backend.evaluate_term(factor, entries=True)
            symbols = terms.find_subterms(terms.to_expr(value), terms.Parameter)
            if {symbol.name for symbol in symbols} <= self.free_parameters:
                return bool(value != 0)
        divisor = terms.create_product(d.denominator for d in terms.find_subterms(right, terms.Div))
        divisors = divisor.factors if isinstance(divisor, terms.Mul) else [divisor]
        return any(is_same_term(factor, other) for other in divisors)

    def _create_disjunction(
        self, unknown: terms.Parameter, values: list[terms.Expr], premises: Sequence[Theorem]
    ) -> Theorem:
        require(values, f"`values` has no root for {unknown.name!r}")
        cases = tuple(terms.create_equation(unknown, value) for value in values)
        claim = cases[0] if len(cases) == 1 else create_message("equation.or", cases=cases)
        theorem = Theorem(claim, "solving", premises=premises, context=self._context)
        self._roots_by_theorem[theorem] = unknown, values
        return theorem


@lru_cache(maxsize=64)
def find_real_roots(
    difference: terms.Value, unknown_name: str, free_parameters: frozenset[str]
) -> tuple[terms.Value, ...]:
    """Return the real roots of `difference` in ascending order, or () unless all are radicals."""
    unknown = terms.create_symbol(unknown_name)
    polynomial = terms.to_sympy(clear_denominators(difference)).as_poly(unknown)
    if polynomial is None or not 1 <= polynomial.degree() <= MAX_DEGREE:
        return ()
    if polynomial.degree() == 1:
        slope, constant = polynomial.all_coeffs()
        if not _can_divide(constant, slope, free_parameters):
            return ()
        return (terms.simplify_value(-constant / slope),)
    return find_radical_roots(polynomial)


def _can_divide(constant: terms.Value, slope: terms.Value, free_parameters: frozenset[str]) -> bool:
    """Return whether `slope` × x + `constant` = 0 excludes a slope of 0."""
    names = {symbol.name for symbol in terms.to_sympy(slope).free_symbols}
    return names <= free_parameters or has_no_common_zero([slope, constant])


def _get_multipliers(subject: terms.Expr, term: terms.Term) -> list[terms.Expr]:
    """Return what `subject` multiplies or divides in `term`, where it must occur exactly once."""
    if is_same_term(term, subject):
        return []
    containers = [
        child
        for child in terms.get_children(term)
        if any(is_same_term(subterm, subject) for subterm in terms.iter_subterms(child))
    ]
    is_arithmetic = isinstance(term, terms.Add | terms.Neg | terms.Mul | terms.Div)
    require(is_arithmetic and len(containers) == 1, "`subject` must occur once, under + − × / only")
    operands = term.factors if isinstance(term, terms.Mul) else ()
    operands = (term.numerator,) if isinstance(term, terms.Div) else operands
    multipliers = [operand for operand in operands if operand is not containers[0]]
    return multipliers + _get_multipliers(subject, containers[0])
