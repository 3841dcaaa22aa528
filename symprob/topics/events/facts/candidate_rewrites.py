"""Generation of the candidate rule applications for one probability."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from symprob.backends.facts.cells import SampleSpace
from symprob.core import terms
from symprob.core.messages import Message, create_message
from symprob.derivation import rules
from symprob.derivation.cases import split_into_cases
from symprob.topics.events.facts.scope import MAX_CASES, QueryScope

EQUIVALENCE_RULES = ("let", "event_algebra", "de_morgan", "distribution")


class CandidateRewrite(NamedTuple):
    rule: str
    left: terms.Prob
    right: terms.Expr
    reason: Message | None = None


def iter_candidate_rewrites(scope: QueryScope, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    yield from _iter_independence_rewrites(scope, prob)
    if scope.cells is None:
        yield from _iter_table_rewrites(scope, prob)
    elif simplification := _find_simplification(scope.cells, prob):
        yield simplification
        return
    else:
        yield from _iter_complement_rewrites(scope, prob)
        if scope.is_known_condition(prob.given):
            yield from _iter_set_rewrites(scope, scope.cells, prob)
    yield from _iter_conditioning_rewrites(scope, prob)


def get_summation_events(partition: rules.Partition) -> tuple[terms.Event, ...]:
    """Return the events that label a sum over `partition`: B for (B, ¬B), X for the states of X."""
    partition_variables = terms.get_variables(terms.create_conjunction(*partition))
    if len(partition_variables) == 1 and all(isinstance(case, terms.Is) for case in partition):
        return (terms.VariableRef(partition_variables[0]),)
    if len(partition) == 2 and partition[1] == terms.negate_event(partition[0]):
        return (partition[0],)
    return tuple(partition)


def _find_simplification(cells: SampleSpace, prob: terms.Prob) -> CandidateRewrite | None:
    """Return a rewrite of `prob` to a shorter equivalent, or None.

    If one exists, the caller applies other rules only to the shorter form.
    """
    if defined_variables := tuple(v for v in terms.get_variables(prob) if v.definition is not None):
        reason = create_message("reason.let", names=defined_variables)
        return CandidateRewrite("let", prob, terms.expand_definitions(prob), reason)
    condition_cells = cells.get_cell_indices(prob.given)
    joint_cells = cells.get_cell_indices(prob.event) & condition_cells
    if not joint_cells or joint_cells == condition_cells:
        return CandidateRewrite("event_algebra", prob, terms.ONE if joint_cells else terms.ZERO)
    simplified_prob = terms.Prob(
        _remove_redundant_operands(cells, prob.event), _remove_redundant_operands(cells, prob.given)
    )
    if simplified_prob != prob:
        reason = _explain_simplification(prob, simplified_prob)
        return CandidateRewrite("event_algebra", prob, simplified_prob, reason)
    parts = terms.get_conjuncts(prob.event)
    unimplied_parts = [p for p in parts if not condition_cells <= cells.get_cell_indices(p)]
    if len(unimplied_parts) < len(parts):
        simplified_prob = terms.Prob(terms.create_conjunction(*unimplied_parts), prob.given)
        reason = create_message("facts.implied")
        return CandidateRewrite("event_algebra", prob, simplified_prob, reason)
    return None


def _explain_simplification(prob: terms.Prob, simplified_prob: terms.Prob) -> Message:
    parts = terms.get_conjuncts(prob.event)
    remaining_parts = terms.get_conjuncts(simplified_prob.event)
    removed_parts = [part for part in parts if part not in remaining_parts]
    is_single_removal = len(removed_parts) == 1 == len(parts) - len(remaining_parts)
    if is_single_removal and prob.given == terms.CERTAIN_EVENT:
        implication = terms.Implies(simplified_prob.event, removed_parts[0])
        return create_message("reason.since", claim=implication)
    return create_message("reason.simplified")


def _remove_redundant_operands(cells: SampleSpace, event: terms.Event) -> terms.Event:
    """Return `event` without redundant operands: A ∩ (A ∪ B) -> A."""
    if not isinstance(event, terms.And | terms.Or):
        return event
    join_operands, split_operands = (
        (terms.create_conjunction, terms.get_conjuncts)
        if isinstance(event, terms.And)
        else (terms.create_disjunction, terms.get_disjuncts)
    )
    parts = split_operands(event)
    for part in sorted(parts, key=lambda part: not isinstance(part, terms.Is))[::-1]:
        remaining_parts = tuple(other for other in parts if other != part)
        if not remaining_parts:
            continue
        remaining_cells = cells.get_cell_indices(join_operands(*remaining_parts))
        if remaining_cells == cells.get_cell_indices(event):
            parts = remaining_parts
    return join_operands(*(_remove_redundant_operands(cells, part) for part in parts))


def _iter_complement_rewrites(scope: QueryScope, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    partition = scope.find_partition(prob.event)
    # A conjunction or disjunction is left to De Morgan's law, unless it is in a larger partition.
    if not isinstance(prob.event, terms.And | terms.Or) or len(partition) > 2:
        other_probs = (terms.Prob(case, prob.given) for case in partition if case != prob.event)
        right = terms.create_subtraction(terms.ONE, *other_probs)
        yield CandidateRewrite("complement", prob, right)
    if isinstance(prob.event, terms.Is) and prob.event.variable.is_event:
        # P(A) = 1 − P(¬A) also applies to a member of a partition.
        yield from _iter_rule_rewrites(rules.rewrite_by_complement, prob)


def _iter_set_rewrites(
    scope: QueryScope, cells: SampleSpace, prob: terms.Prob
) -> Iterator[CandidateRewrite]:
    event, given = prob.event, prob.given
    if not isinstance(event, terms.Not) and any(
        isinstance(p, terms.Relation | terms.IsIn) for p in terms.iter_subterms(event)
    ):
        yield from _iter_case_rewrites(prob)
    yield from _iter_rule_rewrites(rules.rewrite_by_de_morgan, prob)
    yield from _iter_rule_rewrites(rules.rewrite_by_distribution, prob)
    if isinstance(event, terms.Difference):
        intersection = terms.create_conjunction(event.left, terms.negate_event(event.right))
        yield CandidateRewrite("event_algebra", prob, terms.Prob(intersection, given))
        yield from islice(_iter_rule_rewrites(rules.rewrite_by_difference, prob), 1)
    members = [terms.Prob(member, given) for member in terms.get_disjuncts(event)]

    def count_cells(part: terms.Event) -> int:
        return len(cells.get_cell_indices(terms.And((part, given))))

    cell_count = sum(count_cells(member.event) for member in members)
    if len(members) > 1 and cell_count == count_cells(event):
        yield CandidateRewrite("addition", prob, terms.create_addition(members))
    elif isinstance(expansion := rules.rewrite_by_addition.apply_to(prob), terms.Add):
        nonempty_terms = [
            term
            for term in expansion.terms
            if count_cells(terms.find_subterms(term, terms.Prob)[0].event)
        ]
        has_subtraction = any(isinstance(term, terms.Neg) for term in nonempty_terms)
        reason = create_message("facts.inclusion") if len(members) > 2 and has_subtraction else None
        yield CandidateRewrite("addition", prob, terms.create_addition(nonempty_terms), reason)
    if len(terms.get_conjuncts(event)) > 1:
        yield from _iter_intersection_rewrites(scope, prob)


def _iter_intersection_rewrites(scope: QueryScope, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    """Yield rewrites that relate the intersection in `prob` to a superset.

    P(A, B) -> P(A) − P(A, ¬B).
    """
    parts, given = terms.get_conjuncts(prob.event), prob.given
    for part in parts[::-1]:
        other_conjuncts = terms.create_conjunction(*(other for other in parts if other != part))
        superset, partition = terms.Prob(other_conjuncts, given), scope.find_partition(part)
        if len(partition) == 2:
            other_probs = (
                terms.Prob(terms.create_conjunction(other_conjuncts, case), given)
                for case in partition
                if case != part
            )
            difference = terms.create_subtraction(superset, *other_probs)
            yield CandidateRewrite("difference", prob, difference)
        else:
            yield from _iter_partition_rewrites(
                rules.rewrite_by_marginalization, superset, partition
            )
    if right := rules.expand_negated_conjuncts(prob):
        yield CandidateRewrite("difference", prob, right, create_message("facts.without_overlaps"))


def _iter_case_rewrites(prob: terms.Prob) -> Iterator[CandidateRewrite]:
    """Yield rewrites of a comparison in `prob`, such as X + Y = 1, as a sum over its outcomes."""
    if (case_split := split_into_cases(prob.event)) is None:
        return
    true_cases, false_cases = (
        [terms.Prob(terms.to_event(assignment), prob.given) for assignment in side]
        for side in case_split
    )
    if len(true_cases) == 1:
        reason = create_message("reason.one_case")
        yield CandidateRewrite("event_algebra", prob, true_cases[0], reason)
    elif len(true_cases) <= MAX_CASES:
        reason = create_message("reason.cases")
        yield CandidateRewrite("addition", prob, terms.create_addition(true_cases), reason)
    if len(false_cases) < min(len(true_cases), MAX_CASES):
        right = terms.create_subtraction(terms.ONE, *false_cases)
        yield CandidateRewrite("complement", prob, right)


def _iter_independence_rewrites(scope: QueryScope, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    is_independent = scope.backend.is_independent
    for evidence, remainder in rules.iter_evidence_splits(prob):
        if is_independent(prob.event, evidence, remainder):
            yield CandidateRewrite("independence", prob, terms.Prob(prob.event, remainder))
    parts = terms.get_conjuncts(prob.event)
    other_conjuncts = {
        part: terms.create_conjunction(*(p for p in parts if p != part))
        for part in parts
        if len(parts) > 1
    }
    factors = [
        part for part in other_conjuncts if is_independent(part, other_conjuncts[part], prob.given)
    ]
    if factors:
        remainder = terms.create_conjunction(*(part for part in parts if part not in factors))
        if remainder != terms.CERTAIN_EVENT:
            factors.append(remainder)
        factors.sort(key=lambda factor: parts.index(terms.get_conjuncts(factor)[0]))
        product = terms.create_product(terms.Prob(factor, prob.given) for factor in factors)
        yield CandidateRewrite("independence", prob, product)


def _iter_conditioning_rewrites(scope: QueryScope, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    yield from _iter_rule_rewrites(rules.rewrite_by_definition, prob)
    if len(terms.get_conjuncts(prob.event)) > 2:
        for candidate in _iter_rule_rewrites(rules.rewrite_by_chain_rule, prob):
            factors = terms.find_subterms(candidate.right, terms.Prob)
            if all(scope.is_known_condition(factor.given) for factor in factors):
                yield candidate
    reversed_conditions = (
        terms.create_conjunction(prob.event, other_conditions)
        for _, other_conditions in rules.iter_evidence_splits(prob)
    )
    has_known_likelihood = any(map(scope.is_known_condition, reversed_conditions))
    if has_known_likelihood or any(scope.iter_partitions(terms.Prob(prob.given))):
        yield from _iter_rule_rewrites(rules.rewrite_by_bayes, prob)
    for partition in scope.iter_partitions(prob):
        yield from _iter_partition_rewrites(rules.rewrite_by_total_probability, prob, partition)


def _iter_table_rewrites(scope: QueryScope, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    """Yield a marginalization over each variable not in `prob`, if `prob` has free variables."""
    for variable in scope.variables if terms.get_free_variables(prob) else ():
        if variable not in terms.get_base_variables(prob):
            partition = (terms.VariableRef(variable),)
            yield from _iter_partition_rewrites(rules.rewrite_by_marginalization, prob, partition)


def _iter_rule_rewrites(rule: rules.Rule, prob: terms.Prob) -> Iterator[CandidateRewrite]:
    return (CandidateRewrite(rule.name, prob, right) for right in rule.iter_rewrites(prob, ()))


def _iter_partition_rewrites(
    rule: rules.Rule, prob: terms.Prob, partition: rules.Partition
) -> Iterator[CandidateRewrite]:
    is_total_probability = rule is rules.rewrite_by_total_probability
    message_key = "reason.total" if is_total_probability else "reason.marginalization"
    for right in rule.iter_rewrites(prob, [partition]):
        reason = create_message(message_key, over=get_summation_events(partition))
        yield CandidateRewrite(rule.name, prob, right, reason)
