"""The laws of a family of any size. Each is a schema, which the tests check at sizes 1 to 5."""

from collections.abc import Iterator, Sequence

from symprob.core import terms
from symprob.core.problems import Problem
from symprob.core.problems.indexed import IndexedFamily, shift_index
from symprob.core.terms import (
    CERTAIN_EVENT,
    ONE,
    Binder,
    Claim,
    Event,
    Expr,
    IntegerRange,
    Member,
    Members,
    Prob,
    RangeIndex,
    create_conjunction,
    get_conjuncts,
)

type Instance = tuple[Expr, str]
"""The other side of a law, and the law's name."""


def iter_family_laws(problem: Problem, term: Expr, goal: terms.Term) -> Iterator[Instance]:
    """Yield what `term` equals by a law of one of the families of `problem`.

    A new index is not a free letter of `goal`.
    """
    used_parameters = (
        *terms.find_subterms(term, terms.Parameter),
        *terms.get_free_parameters(goal),
    )
    used_names = {p.name for p in (*used_parameters, *(f.size for f in problem.families))}
    index = terms.create_fresh_parameter(used_names, "ijkl")
    for family in problem.families:
        if isinstance(term, Prob):
            yield from _iter_expansions(family, term, index)
        elif isinstance(term, Binder) and isinstance(term.index, RangeIndex):
            yield from _iter_independences(family, term, term.index)
    if isinstance(term, Binder) and isinstance(term.index, RangeIndex):
        yield from _iter_equal_terms(term, term.index)
        if term.operator == "sum" and isinstance(term.body, terms.Add):
            yield (
                terms.create_addition(_sum_term(term.index, s) for s in term.body.terms),
                "split_sum",
            )


def _sum_term(index: RangeIndex, summand: Expr) -> Expr:
    if isinstance(summand, terms.Neg):
        return terms.Neg(Binder(index, summand.term))
    return Binder(index, summand)


def _iter_expansions(
    family: IndexedFamily, prob: Prob, index: terms.Parameter
) -> Iterator[Instance]:
    event, given, member = prob.event, prob.given, family.get_member(index)
    if family.structure == "partition" and not _mentions_family(prob, family):
        joint = Prob(create_conjunction(event, member), given)
        yield terms.create_range_sum(index, ONE, family.size, joint), "marginalization"
    if not isinstance(event, Members) or event.prototype != family.prototype:
        return
    domain = IntegerRange(event.low, event.high)
    earlier = Members(family.prototype, event.low, shift_index(index, -1), event.is_union)
    if not event.is_union:
        factor = Prob(member, create_conjunction(earlier, given))
        yield Binder(RangeIndex(index, domain), factor, "product"), "chain_rule"
        if event == family.members:  # which is not empty
            later = RangeIndex(index, IntegerRange(terms.to_expr(2), family.size))
            first = Prob(family.get_member(ONE), given)
            yield terms.Mul((first, Binder(later, factor, "product"))), "chain_rule"
    elif family.structure in ("exclusive", "partition"):
        yield Binder(RangeIndex(index, domain), Prob(member, given)), "addition"
    elif family.structure == "independent" and _is_parent_condition(family, get_conjuncts(given)):
        failure = terms.create_subtraction(ONE, Prob(member, given))
        product = Binder(RangeIndex(index, domain), failure, "product")
        yield terms.create_subtraction(ONE, product), "complement"
    if event.is_union:
        first_case = Prob(create_conjunction(member, terms.Not(earlier)), given)
        yield Binder(RangeIndex(index, domain), first_case), "first_occurs"
    elif family.prototype.is_event:
        first_case = Prob(create_conjunction(terms.negate_event(member), earlier), given)
        failures = Binder(RangeIndex(index, domain), first_case)
        yield terms.create_subtraction(ONE, failures), "first_fails"


def _iter_independences(
    family: IndexedFamily, product: Binder, index: RangeIndex
) -> Iterator[Instance]:
    """Yield `product` without the earlier members that each factor does not depend on."""
    member, previous_index = family.get_member(index.parameter), shift_index(index.parameter, -1)
    earlier, factor = Members(family.prototype, ONE, previous_index), product.body
    if (
        not isinstance(factor, Prob)
        or factor.event != member
        or earlier not in get_conjuncts(factor.given)
    ):
        return
    others = [part for part in get_conjuncts(factor.given) if part != earlier]
    kept: dict[str | None, Event] = {"independent": CERTAIN_EVENT, "network": terms.Parents(member)}
    if index.domain.low == terms.to_expr(2):
        kept["chain"] = family.get_member(previous_index)
    if family.structure in kept and _is_parent_condition(family, others):
        new_factor = Prob(member, create_conjunction(kept[family.structure], *others))
        yield Binder(index, new_factor, product.operator), "independence"


def _iter_equal_terms(binder: Binder, index: RangeIndex) -> Iterator[Instance]:
    is_from_one = isinstance(index.domain, IntegerRange) and index.domain.low == ONE
    if is_from_one and index.parameter not in terms.get_free_parameters(binder.body):
        if binder.operator == "product":
            yield terms.Pow(binder.body, index.domain.high), "algebra"
        elif binder.operator == "sum":
            yield terms.create_product([index.domain.high, binder.body]), "algebra"


def _is_parent_condition(family: IndexedFamily, conditions: Sequence[Event]) -> bool:
    """Return whether `conditions` fix the state of each of the family's parents, and no more."""
    literals = terms.get_literals_by_variable(create_conjunction(*conditions))
    return literals is not None and literals.keys() == {*family.parents}


def _mentions_family(term: Expr, family: IndexedFamily) -> bool:
    parts = terms.iter_subterms(term)
    return any(isinstance(p, Member | Members) and p.prototype == family.prototype for p in parts)


def iter_member_facts(claim: Claim, prob: Prob) -> Iterator[Expr]:
    """Yield the right side of `claim`, such as P(A_i) = p, at the member that `prob` is about."""
    if not terms.is_equation(claim) or len(members := terms.find_subterms(claim, Member)) != 1:
        return
    assert isinstance(claim, terms.Relation)
    for member in (
        terms.find_subterms(prob, Member) if isinstance(members[0].index, terms.Parameter) else ()
    ):
        instance = terms.substitute_terms(claim, {members[0].index: member.index})
        is_match = terms.get_canonical_key(instance.terms[0]) == terms.get_canonical_key(prob)
        if is_match and not terms.find_subterms(claim, Members):
            yield instance.terms[-1]


def abstract_members[T: terms.Term](term: T) -> T:
    """Return `term` with a new event for each member or span, for a law about any events."""
    events: dict[terms.Term, Event] = {}

    def replace_part(part: terms.Term) -> terms.Term | None:
        if not isinstance(part, Member | Members | terms.Parents):
            return None
        return events.setdefault(part, terms.Is(terms.Variable(f'"member {len(events)}"')))

    return terms.transform_term(term, replace_part)
