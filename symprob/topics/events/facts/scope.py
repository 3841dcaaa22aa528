"""The facts, outcomes and partitions of a problem that are relevant to a query."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, islice

from msgspec.structs import replace

from symprob.backends.facts.cells import SampleSpace
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import Error
from symprob.core.terms import Claim, Event, Exclusive, Expr, Implies, Is, Prob, VariableRef
from symprob.derivation.rules import Partition
from symprob.kernel import Kernel, Theorem

MAX_ENTRIES = 40  # per table or independence claim
MAX_CASES = 8  # terms in one expanded sum


class QueryScope:
    def __init__(
        self, backend: Backend, queries: Sequence[Expr], sources: Sequence[Expr] = ()
    ) -> None:
        self.backend, self.queries = backend, queries
        facts = backend.facts
        all_claims = [fact.claim for fact in facts]
        self.claims, symbols = self._find_connected_claims(all_claims, [*queries, *sources])
        self.variables = [v for v in backend.problem.variables.values() if v in symbols]
        exclusions = (claim for claim in self.claims if isinstance(claim, Exclusive | Implies))
        self.exclusions = list(map(self._promote_to_partition, exclusions))
        self.relations = [c for c in self.claims if isinstance(c, terms.Relation)]
        self._stated_probs = [
            prob for term in (*self.relations, *sources) for prob in terms.find_subterms(term, Prob)
        ]
        query_probs = [prob for term in queries for prob in terms.find_subterms(term, Prob)]
        self.explicit_probs = query_probs + self._stated_probs

    @cached_property
    def cells(self) -> SampleSpace | None:
        """The outcomes that the stated exclusions allow; None if they cannot be enumerated."""
        with suppress(Error):
            if not any(map(terms.get_free_variables, self.explicit_probs)):
                return SampleSpace(self.variables, self.exclusions)
        return None

    @cached_property
    def implicit_probs(self) -> list[Prob]:
        """The probabilities implied by a table or an independence claim."""
        network = self.backend.network
        tables = dict.fromkeys(network.tables[v] for v in self.variables) if network else {}
        entries = (
            prob
            for table in tables
            if all(variable.states for variable in table.heads + table.parents)
            for prob, _ in islice(table.iter_entries(), MAX_ENTRIES)
        )
        claims = (claim for claim in self.claims if isinstance(claim, terms.Independent))
        joints = (p for claim in claims for p in islice(self._iter_joint_probs(claim), MAX_ENTRIES))
        return [*entries, *joints]

    def iter_assumptions(self, claims: Iterable[Exclusive | Implies]) -> Iterator[Theorem]:
        """Yield the theorems that the kernel needs to assume `claims`, a subset of `exclusions`."""
        kernel = Kernel(self.backend)
        for claim in claims:
            if claim in self.claims or isinstance(claim, Implies):
                yield kernel.prove_fact(claim)
                continue
            yield (exclusive := kernel.prove_fact(Exclusive(claim.members)))
            probs = [Prob(member) for member in claim.members]
            union = Prob(terms.create_disjunction(*claim.members))
            sum_theorem = kernel.prove_law(union, terms.create_addition(probs), [exclusive])
            yield kernel.extend_equation(sum_theorem, terms.ONE, map(kernel.prove_given, probs))

    def _promote_to_partition(self, claim: Exclusive | Implies) -> Exclusive | Implies:
        """Return `claim`, marked as a partition if its members' given probabilities sum to 1."""
        if isinstance(claim, Implies):
            return claim
        values = [
            v for m in claim.members if (v := self.backend.get_stated_value(Prob(m))) is not None
        ]
        sums_to_one = (
            len(values) == len(claim.members)
            and terms.evaluate_expr(terms.create_addition(values)) == 1
        )
        return replace(claim, partition=True) if sums_to_one else claim

    def find_partition(self, event: Event) -> Partition:
        """Return a partition that contains `event`.

        It is a stated partition, the states of a variable, or `event` and its negation.
        """
        for claim in self.exclusions:
            if isinstance(claim, Exclusive) and claim.partition and event in claim.members:
                return claim.members
        if isinstance(event, VariableRef):
            return (event,)
        if isinstance(event, Is) and len(event.variable.states) <= MAX_CASES:
            return terms.get_outcomes(event.variable)
        return event, terms.negate_event(event)

    def is_known_condition(self, event: Event) -> bool:
        """Return whether `event` is certain or is the condition of a known probability.

        Rules are only tried under such conditions.
        """
        return (
            event == terms.CERTAIN_EVENT or terms.get_canonical_key(event) in self._condition_keys
        )

    def iter_partitions(self, prob: Prob) -> Iterator[Partition]:
        """Yield the partitions that condition a known probability of the variables of `prob`."""
        event_variables = set(terms.get_base_variables(prob.event))
        prob_variables = set(terms.get_base_variables(prob))
        for partition, conditioned_variables in self._variables_by_partition.items():
            if event_variables <= conditioned_variables:
                partition_variables = terms.get_base_variables(terms.create_conjunction(*partition))
                if prob_variables.isdisjoint(partition_variables):
                    yield partition

    @cached_property
    def _conditional_probs(self) -> list[Prob]:
        probs = self._stated_probs + self.implicit_probs
        return [prob for prob in probs if prob.given != terms.CERTAIN_EVENT]

    @cached_property
    def _condition_keys(self) -> set[object]:
        return {terms.get_canonical_key(prob.given) for prob in self._conditional_probs}

    @cached_property
    def _variables_by_partition(self) -> dict[Partition, set[terms.Variable]]:
        variables_by_partition: dict[Partition, set[terms.Variable]] = {}
        for prob in self._conditional_probs:
            for part in terms.get_conjuncts(prob.given):
                variables = variables_by_partition.setdefault(self.find_partition(part), set())
                variables.update(terms.get_base_variables(prob.event))
        return variables_by_partition

    def _iter_joint_probs(self, claim: terms.Independent) -> Iterator[Prob]:
        members = [
            m for m in claim.members if set(terms.get_base_variables(m)) <= set(self.variables)
        ]
        for pair in combinations(members, 2):
            joint = Prob(terms.create_conjunction(*pair), claim.given)
            if self.cells is None:
                yield joint
            else:
                for assignment in terms.iter_assignments(terms.get_free_variables(joint)):
                    yield terms.instantiate_term(joint, assignment)

    def _find_connected_claims(
        self, claims: list[Claim], queries: list[Expr]
    ) -> tuple[list[Claim], set[terms.Variable | terms.Parameter]]:
        """Return the `claims` connected to `queries` by shared symbols, and those symbols."""
        symbols = {symbol for query in queries for symbol in self._collect_symbols(query)}
        constraint_claims = {f.claim for f in self.backend.constraints if self.backend.network}
        pending_claims = {claim: self._collect_symbols(claim) for claim in claims}
        while adjacent_claims := [
            claim
            for claim, claim_symbols in pending_claims.items()
            if not claim_symbols.isdisjoint(symbols)
        ]:
            for claim in adjacent_claims:
                claim_symbols = pending_claims.pop(claim)
                if not isinstance(claim, terms.Independent) or claim in constraint_claims:
                    symbols |= claim_symbols
                else:  # an event that is independent of the query does not constrain it
                    compounds = (m for m in claim.members if not isinstance(m, Is | VariableRef))
                    event = terms.create_conjunction(claim.given, *compounds)
                    symbols |= self._collect_symbols(event)
        return [claim for claim in dict.fromkeys(claims) if claim not in pending_claims], symbols

    def _collect_symbols(self, term: terms.Term) -> set[terms.Variable | terms.Parameter]:
        network = self.backend.network
        if network is None:
            return {*terms.get_base_variables(term), *terms.find_subterms(term, terms.Parameter)}
        # In a network, the tables connect each variable to its ancestors and to the parameters.
        return {
            *network.graph.get_ancestor_closure(terms.get_base_variables(term)),
            *self.backend.problem.parameters,
        }
