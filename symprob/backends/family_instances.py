"""A problem with families of any size, at one size."""

from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from symprob.core import terms
from symprob.core.problems import Fact, Graph, Problem
from symprob.core.problems.indexed import IndexedFamily
from symprob.core.terms import Claim, Event, Expr, Term, Variable, VariableRef

type Parents = Mapping[int, tuple[int, ...]]


class FamilyInstance:
    """Every family has `size` members. An unspecified network has `parents`, by default a chain."""

    def __init__(self, problem: Problem, size: int, parents: Parents | None = None) -> None:
        self.general_problem, self.size = problem, size
        self.parents = parents or {i: (i - 1,) * (i > 1) for i in range(1, size + 1)}
        self.sizes = {family.size: terms.to_expr(size) for family in problem.families}

    def build_problem(self) -> Problem:
        problem, families = self.general_problem, self.general_problem.families
        members = [
            v for f in families for v in self._list_variables(f.prototype, range(1, self.size + 1))
        ]
        edges = dict(problem.graph.parents) if problem.graph else {}
        for family in (family for family in families if family.has_arrows):
            self._add_edges(family, edges)
        stated = (fact.claim for fact in problem.general_facts)
        claims = [c for claim in stated for c in self.list_instances(claim)]
        claims += (claim for family in families for claim in self._iter_relations(family))
        return replace(
            problem,
            variables={**problem.variables, **{v.name: v for v in members}},
            general_facts=tuple(Fact(claim) for claim in claims),
            families=(),
            graph=Graph(edges) if edges else None,
            is_network=problem.is_network or bool(edges),
        )

    def list_instances[T: Term](self, term: T) -> list[T]:
        """Return `term` written out, at each value of its free indices that names only members."""
        term = terms.substitute_terms(term, self.sizes)
        members = (
            s for s in terms.iter_subterms(term) if isinstance(s, terms.Member | terms.Members)
        )
        letters = {p for member in members for p in terms.get_free_parameters(member)}
        if (
            index := next((p for p in terms.get_free_parameters(term) if p in letters), None)
        ) is None:
            try:
                return [terms.transform_term(term, self._instantiate_part)]
            except IndexError:
                return []
        values = (terms.to_expr(value) for value in range(1, self.size + 1))
        return [
            t for v in values for t in self.list_instances(terms.substitute_terms(term, {index: v}))
        ]

    def _instantiate_part(self, term: Term) -> Term | None:
        match term:
            case terms.Member(prototype, index):
                return self._join_members(prototype, [_evaluate_index(index)])
            case terms.Members(prototype, low, high, is_union):
                event = self._join_members(
                    prototype, range(_evaluate_index(low), _evaluate_index(high) + 1)
                )
                return terms.create_disjunction(*terms.get_conjuncts(event)) if is_union else event
            case terms.Parents(terms.Member(prototype, index)):
                return self._join_members(prototype, self.parents[_evaluate_index(index)])
            case terms.And(operands):
                parts = (
                    terms.transform_term(operand, self._instantiate_part) for operand in operands
                )
                return terms.create_conjunction(*parts)
            case terms.Binder(
                terms.RangeIndex(index, terms.IntegerRange(low, high)), body, operator
            ):
                values = range(_evaluate_index(low), _evaluate_index(high) + 1)
                bodies = (terms.substitute_terms(body, {index: terms.to_expr(v)}) for v in values)
                instances = [terms.transform_term(b, self._instantiate_part) for b in bodies]
                return (terms.create_addition if operator == "sum" else terms.create_product)(
                    instances
                )
        return None

    def _list_variables(self, prototype: Variable, indices: Iterable[int]) -> list[Variable]:
        indices = list(indices)
        if not all(1 <= index <= self.size for index in indices):
            raise IndexError(f"{prototype.name} has no such member")
        return [replace(prototype, name=f"{prototype.name}{index}") for index in indices]

    def _join_members(self, prototype: Variable, indices: Iterable[int]) -> Event:
        create_event = terms.Is if prototype.is_event else VariableRef
        return terms.create_conjunction(
            *map(create_event, self._list_variables(prototype, indices))
        )

    def _add_edges(
        self, family: IndexedFamily, edges: dict[Variable, tuple[Variable, ...]]
    ) -> None:
        members = self._list_variables(family.prototype, range(1, self.size + 1))
        for variable in (*family.parents, *family.children):
            edges[variable] = (*edges.get(variable, ()), *members * (variable in family.children))
        for index, member in enumerate(members, 1):
            earlier = {"network": self.parents[index], "chain": (index - 1,) * (index > 1)}
            indices = earlier.get(family.structure or "", ())
            edges[member] = (*family.parents, *self._list_variables(family.prototype, indices))

    def _iter_relations(self, family: IndexedFamily) -> Iterator[Claim]:
        members = terms.get_conjuncts(self._join_members(family.prototype, range(1, self.size + 1)))
        if family.structure in ("exclusive", "partition"):
            yield terms.Exclusive(members, family.structure == "partition")
        elif family.structure and not family.has_arrows:
            yield terms.Independent(
                members, terms.create_conjunction(*map(VariableRef, family.parents))
            )


def _evaluate_index(index: Expr) -> int:
    return int(terms.evaluate_expr(index))
