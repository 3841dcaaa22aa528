"""The forms that the laws and the misconceptions produce from a term in one or two steps."""

from collections.abc import Hashable, Iterator
from fractions import Fraction
from functools import lru_cache

from msgspec import Struct

from symprob.checking.misconceptions import (
    EARLY_ROUNDING,
    MISCONCEPTIONS,
    MISREAD_VALUE,
    Misconception,
)
from symprob.checking.rounding import round_to_digits
from symprob.checking.term_evaluator import CACHE_SIZE, TermEvaluator, is_symbolic
from symprob.core import terms
from symprob.core.terms import Do, Exclusive, Expr, Number, Prob, Term, Variable, VariableRef
from symprob.derivation.display_forms import flatten_products, is_complement
from symprob.derivation.rules import RULES, Partition

MAX_PARTITION_VARIABLES = 5  # with more variables, only an event's parents are used as cases
MAX_PARTITION_STATES = 12
MAX_LEAVES = 24  # probabilities in a term that is searched
MAX_DEPTH = 2
COMMON_LAWS = (None, "definition", "bayes", "addition", "difference", "de_morgan")


class MisconceptionMatch(Struct, frozen=True):
    """One misconception applied to one probability in a term."""

    rule: Misconception
    expected: Prob
    actual: Expr  # the term that replaced `expected`
    result: Expr  # the enclosing term after the replacement


class Rewriter:
    def __init__(self, evaluator: TermEvaluator) -> None:
        self.evaluator = evaluator
        memoize = lru_cache(CACHE_SIZE)
        self.get_forms = memoize(self._compute_forms)
        self.get_misconceptions = memoize(self._compute_misconceptions)
        self.get_nested_misconceptions = memoize(self._compute_nested_misconceptions)
        self.get_misconceptions_by_form = memoize(self._index_misconceptions)
        self.get_numeric_mistakes = memoize(self._compute_numeric_mistakes)
        self.get_intermediate_values = memoize(self._compute_intermediate_values)
        self._get_laws_by_form = memoize(self._index_laws)
        self._get_rewrites = memoize(self._compute_rewrites)
        self._get_reduction = memoize(self._reduce_to_givens)

    def identify_law(self, left: Expr, right: Expr) -> str | None:
        """Return the name of a law that rewrites `left` to the equal term `right`, or None."""
        if not is_symbolic(left):
            return None if is_symbolic(right) else "arithmetic"
        is_given_value = not is_symbolic(right) and self.evaluator.is_given(left)
        if is_given_value and len(terms.find_subterms(right, Number)) < 3:
            return "given" if self._is_stated(left) else "complement"
        right_key = terms.get_canonical_key(right)
        if name := self._get_laws_by_form(left).get(right_key):
            return name
        if not isinstance(left, Prob) or not is_symbolic(right):
            return None
        left_variables = terms.get_variables(left)
        new_events = [VariableRef(v) for v in terms.get_variables(right) if v not in left_variables]
        partitions = [(terms.create_conjunction(*new_events),)] if new_events else []
        for rule in RULES.values():
            if right_key in map(terms.get_canonical_key, rule.iter_rewrites(left, partitions)):
                return rule.name
        if not self.evaluator.is_equal_by_independence(left, right):
            return None
        return "chain_rule" if self.evaluator.is_identity(left, right) else "independence"

    def _find_partitions(self, prob: Prob) -> list[Partition]:
        """Return the partitions over which a student might split `prob` into cases."""
        problem, network = self.evaluator.problem, self.evaluator.backend.network
        candidates: list[Variable] = [*problem.variables.values()]
        if len(candidates) > MAX_PARTITION_VARIABLES:
            parents = network.graph.parents if network else {}
            variables = terms.get_base_variables(prob.event)
            candidates = [p for v in variables for p in parents.get(v, ())][
                :MAX_PARTITION_VARIABLES
            ]
        claims = (fact.claim for fact in problem.facts)
        partitions: list[Partition] = [
            claim.members for claim in claims if isinstance(claim, Exclusive) and claim.partition
        ]
        unused_variables = (
            v
            for v in dict.fromkeys(candidates)
            if v not in terms.get_base_variables(prob) and v.definition is None
        )
        return partitions + [
            terms.get_outcomes(v)
            for v in unused_variables
            if 1 < len(v.states) <= MAX_PARTITION_STATES
        ]

    def _is_stated(self, term: Expr) -> bool:
        stated_value = (
            self.evaluator.backend.get_stated_value(term) if isinstance(term, Prob) else None
        )
        return stated_value is not None and not is_complement(stated_value)

    def _compute_rewrites(self, prob: Prob) -> list[tuple[str, Expr]]:
        partitions = self._find_partitions(prob)
        if terms.find_subterms(prob, Do):
            return []
        steps = [
            (name, form)
            for name, rule in RULES.items()
            for form in rule.iter_rewrites(prob, partitions)
        ]
        # "Neither" is form in one step to 1 − P(A ∪ B).
        negated_unions = (
            form for name, form in steps if name == "de_morgan" and isinstance(form, Prob)
        )
        unions = (
            form
            for negated_union in negated_unions
            for form in RULES["complement"].iter_rewrites(negated_union, partitions)
        )
        return steps + [("de_morgan", form) for form in unions]

    def _reduce_to_givens(self, prob: Prob, depth: int) -> Expr | None:
        """Return `prob` in terms of givens by the fewest laws, or None beyond `depth`."""
        if self.evaluator.is_given(prob):
            return prob
        for leaf_depth in range(depth):
            for _, form in self._get_rewrites(prob):
                leaves = terms.find_subterms(form, Prob)
                if len(leaves) > MAX_LEAVES:
                    continue
                if all(self._get_reduction(leaf, leaf_depth) for leaf in leaves):
                    return self._expand_probabilities(form, leaf_depth)
        return None

    def _expand_probabilities(self, term: Expr, depth: int) -> Expr:
        leaves = terms.find_subterms(term, Prob)
        reductions = {leaf: self._get_reduction(leaf, depth) or leaf for leaf in leaves}
        return flatten_products(terms.substitute_terms(term, reductions))

    def _compute_forms(self, term: Expr) -> list[tuple[str | None, Expr]]:
        """Return the equivalent forms of `term`, each with the name of its first law."""
        if not 0 < len(terms.find_subterms(term, Prob)) <= MAX_LEAVES:
            return []
        direct_forms = (
            self._get_rewrites(term)
            if isinstance(term, Prob)
            else [(None, terms.expand_sums(term))]
        )
        # The expanded definition equals Bayes' rule, which takes precedence as its name.
        ordered_forms = sorted(direct_forms, key=lambda form: form[0] == "definition")
        expanded_forms = [
            (name, self._expand_probabilities(form, MAX_DEPTH - 1)) for name, form in ordered_forms
        ]
        return list(dict.fromkeys([*direct_forms, *expanded_forms]))

    def _index_laws(self, term: Expr) -> dict[Hashable, str]:
        """Map the key of each next form of `term`, symbolic or numeric, to its law."""
        forms = [(name, form) for name, form in self.get_forms(term) if name]
        if isinstance(term, Prob):
            # A single number identifies no law.
            compound_forms = [(name, form) for name, form in forms if not isinstance(form, Prob)]
            forms += [(name, self._substitute_values(form)) for name, form in compound_forms]
        else:
            forms += [
                (name, flatten_products(terms.substitute_terms(term, {prob: form})))
                for prob in terms.find_subterms(term, Prob)[:MAX_LEAVES]
                for name, form in self._get_rewrites(prob)
            ]
            forms.append(("substitution", self._substitute_values(term)))
        return {
            terms.get_canonical_key(form): name for name, form in reversed(forms) if form != term
        }

    def _substitute_values(self, term: Expr) -> Expr:
        def substitute_value(part: Term) -> Term | None:
            if not isinstance(part, Prob):
                return None
            if terms.get_free_variables(part):
                return part
            number = self.evaluator.evaluate_number(part)
            return part if number is None else Number(number)

        return terms.transform_term(term, substitute_value)

    def _compute_intermediate_values(self, term: Expr) -> frozenset[Fraction]:
        """Return the values of the subterms that occur in the forms of `term`."""
        forms = [terms.expand_sums(term), *(form for _, form in self.get_forms(term))]
        parts = {part for form in forms for part in _iter_arithmetic_subterms(form)}
        values = map(self.evaluator.evaluate_number, parts)
        return frozenset(value for value in values if value is not None)

    def _compute_misconceptions(self, prob: Prob) -> list[MisconceptionMatch]:
        """Return the plausible misconceptions that rewrite `prob` itself."""
        partitions = self._find_partitions(prob)
        return [
            MisconceptionMatch(rule, prob, actual, actual)
            for rule in (() if terms.find_subterms(prob, Do) else MISCONCEPTIONS)
            for actual in rule.iter_rewrites(prob, partitions)
            if rule.is_plausible(self.evaluator, prob, actual)
        ]

    def _iter_leaf_misconceptions(self, term: Expr) -> Iterator[MisconceptionMatch]:
        for prob in terms.find_subterms(term, Prob)[:MAX_LEAVES]:
            for match in self.get_misconceptions(prob):
                result = terms.substitute_terms(term, {prob: match.actual})
                yield MisconceptionMatch(match.rule, prob, match.actual, result)

    def _compute_nested_misconceptions(self, term: Expr) -> list[MisconceptionMatch]:
        """Return the misconceptions possible in omitted steps from `term` to the givens."""
        forms = dict.fromkeys(
            form
            for name, form in self.get_forms(term)
            if name in COMMON_LAWS
            or all(map(self.evaluator.is_given, terms.find_subterms(form, Prob)))
        )
        return [
            match
            for form in forms
            for match in self._iter_leaf_misconceptions(form)
            if match.expected != term
            and match.rule.is_searched_nested(self.evaluator, match.expected, match.actual)
        ]

    def _compute_numeric_mistakes(self, prob: Prob) -> list[tuple[Fraction, MisconceptionMatch]]:
        """Return each value of `prob` that one wrong operand produces, with its mistake.

        The operand is a given with a shifted decimal point, or an intermediate value that is
        rounded early.
        """
        results = []
        for name, form in self.get_forms(prob):
            leaves = terms.find_subterms(form, Prob)
            has_only_givens = all(map(self.evaluator.is_given, leaves))
            for leaf in leaves if has_only_givens or name in ("bayes", "complement") else ():
                value = self.evaluator.evaluate_number(leaf) or Fraction(0)
                if has_only_givens and self._is_stated(leaf):
                    rule, wrong_values = MISREAD_VALUE, [value * 10, value / 10]
                elif not self.evaluator.is_given(leaf):
                    digits = (3, 2, 1) if name == "bayes" else (3, 2)
                    rule = EARLY_ROUNDING
                    wrong_values = [round_to_digits(value, n).value for n in digits]
                else:
                    continue
                for actual in (Number(v, "decimal") for v in wrong_values if 0 < v < 1):
                    complement = Prob(terms.negate_event(leaf.event), leaf.given)
                    replacements = {leaf: actual, complement: Number(1 - actual.value)}
                    result = terms.substitute_terms(form, replacements)
                    match = MisconceptionMatch(rule, leaf, actual, result)
                    results.append((self.evaluator.evaluate_number(result), match))
        return [(value, match) for value, match in results if value is not None]

    def _index_misconceptions(self, term: Expr) -> dict[Hashable, MisconceptionMatch]:
        matches = [
            *self._iter_leaf_misconceptions(term),
            *(self.get_nested_misconceptions(term) if isinstance(term, Prob) else ()),
        ]
        return {terms.get_canonical_key(match.result): match for match in reversed(matches)}


def _iter_arithmetic_subterms(term: Expr) -> Iterator[Expr]:
    """Yield the subterms of `term` without free variables, excluding those inside a `Prob`."""
    nested_ids = {
        id(p)
        for prob in terms.find_subterms(term, Prob)
        for p in terms.iter_subterms(prob)
        if p is not prob
    }
    return (
        p
        for p in terms.iter_subterms(term)
        if isinstance(p, Expr) and id(p) not in nested_ids and not terms.get_free_variables(p)
    )
