"""Search for additional probabilities whose values would determine an undetermined quantity."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice

from symprob.backends.facts.algebra import Preconditions, Rank
from symprob.backends.facts.conditions import Condition
from symprob.backends.facts.feasible_set import FeasibleSet
from symprob.backends.facts.polynomials import Ratio
from symprob.backends.facts.system import ConstraintSystem
from symprob.core.diagnostics import Undefined
from symprob.core.terms import Expr, Prob


def find_sufficient_probabilities(
    feasible_set: FeasibleSet, expr: Expr, candidates: Sequence[Prob]
) -> list[list[Prob]]:
    """Return up to three `candidates` that each determine `expr`, or else one set that does."""
    context, target = feasible_set.encode_expression(expr)
    algebra, base_system = feasible_set.algebra, context.system.tightened_system
    existing_unknowns = set(context.unknowns)

    def is_determined(ratio: Ratio, system: ConstraintSystem) -> bool:
        """Return whether `ratio` depends only on parameters under `system`."""
        return algebra.has_min_rank(Rank.PARAMETER, ratio.substitute_unknowns(system.substitutions))

    if is_determined(target, base_system):
        return []

    def fix_probabilities(probs: Sequence[Prob]) -> ConstraintSystem | None:
        """Return the system with values for `probs`, or None if one is redundant or undefined."""
        system, visited = base_system, set(existing_unknowns)
        for index, prob in enumerate(probs):
            preconditions: Preconditions = {}
            try:
                ratio = algebra.to_ratio(prob, preconditions)
                new_unknowns = algebra.collect_dependencies(ratio.unknowns, visited)
                visited.update(new_unknowns)
                definitions = algebra.get_defining_conditions(new_unknowns)
                system = system.with_conditions([*definitions, *preconditions])
                if is_determined(ratio, system):
                    return None
            except Undefined, ZeroDivisionError:
                return None
            # A generic value, because round numbers could determine `expr` by coincidence.
            value = Ratio.from_constant(Fraction(3571 + 101 * index**2, 99991))
            system = system.with_conditions([Condition((ratio - value).numerator, "=")])
        return system

    def is_sufficient(probs: Sequence[Prob]) -> bool:
        system = fix_probabilities(probs)
        if system is None or not target.denominator.substitute_unknowns(system.substitutions).terms:
            return False
        return is_determined(target, system)

    if singletons := list(islice(([prob] for prob in candidates if is_sufficient([prob])), 3)):
        return singletons
    selected: list[Prob] = []
    for prob in candidates:
        selected += [prob] * (fix_probabilities([*selected, prob]) is not None)
        if len(selected) > 6:
            break
        if is_sufficient(selected):
            for candidate in reversed(selected):
                reduced = [other for other in selected if other != candidate]
                selected = reduced if is_sufficient(reduced) else selected
            return [selected]
    return []
