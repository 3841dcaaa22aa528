"""Example distributions, verified by substituting their values into each fact."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from fractions import Fraction

from symprob.backends import elimination
from symprob.backends.facts.expansion import expand_claim, is_quantified
from symprob.backends.facts.value_range import ExampleDistribution
from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.diagnostics import InputError, Undefined
from symprob.core.messages import DisplayTable, MessageArgument, create_message
from symprob.core.problems import NoisyOr, Table
from symprob.core.terms import CERTAIN_EVENT, Claim, Event, Expr, Parameter, Prob, Value
from symprob.core.terms.evaluation import divide_values
from symprob.kernel.cells import expand_to_probabilities
from symprob.kernel.side_conditions import require_no_intervention, require_no_priors
from symprob.kernel.theorem import Theorem, UnsoundClaimError, require


def prove_disagreement(
    backend: Backend,
    examples: Sequence[ExampleDistribution],
    query: Expr | Claim,
    rows: Sequence[Expr],
) -> Theorem:
    """Prove that both `examples` satisfy the facts but differ on `query`, and tabulate `rows`."""
    require_no_priors(backend)
    first, second = (_Distribution(backend, example) for example in examples)
    first.require_feasible()
    second.require_feasible()
    if isinstance(query, Expr):
        values = first.evaluate_term(query), second.evaluate_term(query)
        are_different = terms.compare_values(values[0], "≠", values[1])
        require(are_different, "both `examples` give `query` the same value")
        message = create_message("open.differ", quantity=query)
        header = "open.first", "open.second"
    else:
        are_different = first.satisfies_claim(query) and not second.satisfies_claim(query)
        require(are_different, "`query` must hold in the first of `examples` only")
        message, header = create_message("open.either", claim=query), ("open.holds", "open.fails")
    number_style = backend.problem.conventions.numbers
    body: list[tuple[MessageArgument, ...]] = [
        (row, *(terms.to_expr(d.evaluate_term(row), number_style) for d in (first, second)))
        for row in rows
    ]
    table = DisplayTable(("", *map(create_message, header)), tuple(body))
    return Theorem(message, "atoms", context=backend.context, table=table)


def _is_nonnegative(value: Value) -> bool:
    return terms.compare_values(value, "≥", Fraction(0))


def _list_names(claim: Claim) -> list[terms.Variable | Parameter]:
    return [*terms.get_base_variables(claim), *terms.find_subterms(claim, Parameter)]


class _Distribution:
    def __init__(self, backend: Backend, example: ExampleDistribution) -> None:
        self.backend, self.example = backend, example
        self.cells = [(assignment, weight) for assignment, weight in example.cells if weight != 0]

    def require_feasible(self) -> None:
        example, facts = self.example, self.backend.constraints
        weights = [*(weight for _, weight in self.cells), *example.entries.values()]
        require(all(map(_is_nonnegative, weights)), "`example` has a negative probability")
        if self.backend.network is None:
            is_normalized = terms.compare_values(
                self._compute_weight(CERTAIN_EVENT), "=", Fraction(1)
            )
            require(is_normalized, "the cells of `example` do not sum to 1")
            states = (pair for assignment, _ in self.cells for pair in assignment.items())
            require(all(s in v.states for v, s in states), "`example` has an undeclared state")
            # Facts about other variables and parameters are satisfiable independently.
            names = {*self.cells[0][0], *example.parameters}
            facts = tuple(fact for fact in facts if names.intersection(_list_names(fact.claim)))
        else:
            are_missing = all(map(self._is_missing, example.entries))
            require(are_missing, "`example` overrides an entry that the problem states")
            for table in dict.fromkeys(self.backend.network.tables.values()):
                require(self._is_distribution(table), "`example` makes a row of `table` invalid")
        try:
            require(all(self.satisfies_claim(f.claim) for f in facts), "`example` violates a fact")
        except Undefined, InputError, KeyError:
            raise UnsoundClaimError("a fact is undefined in `example`") from None

    def _is_missing(self, entry: Prob) -> bool:
        network = self.backend.network
        assignment = terms.to_assignment(terms.create_conjunction(entry.event, entry.given))
        assert network is not None and assignment is not None
        table = network.tables[terms.get_base_variables(entry.event)[0]]
        return self.backend.is_entry(entry) and table.get_entry(assignment) is None

    def _is_distribution(self, table: Table) -> bool:
        """Return whether the assigned entries in each row of `table` are ≥ 0 and sum to ≤ 1."""
        assigned_terms = {*self.example.parameters, *self.example.entries}
        entries: Sequence[tuple[object, Expr]]
        if isinstance(table, NoisyOr):  # each probability is a separate row
            entries = [(i, p) for i, p in enumerate((*table.probabilities, table.leak)) if p]
        else:
            entries = [(p.given, entry or p) for p, entry in table.iter_entries()]
        rows: dict[object, list[Value]] = {}
        for row, entry in entries:
            unknowns = {*terms.find_subterms(entry, Parameter), *terms.find_subterms(entry, Prob)}
            if unknowns <= assigned_terms:
                rows.setdefault(row, []).append(self.evaluate_term(entry))
        value_pairs = ((value, 1 - sum(row)) for row in rows.values() for value in row)
        return all(_is_nonnegative(value) for pair in value_pairs for value in pair)

    def satisfies_claim(self, claim: Claim) -> bool:
        for left, operator, right in expand_claim(claim):
            # A claim with free variables is vacuous at the states where it is undefined.
            with suppress(Undefined) if is_quantified(claim) else nullcontext():
                left_value, right_value = self.evaluate_term(left), self.evaluate_term(right)
                if not terms.compare_values(left_value, operator, right_value):
                    return False
        return True

    def evaluate_term(self, term: Expr) -> Value:
        value = terms.evaluate_expr(expand_to_probabilities(term), self._evaluate_leaf)
        return terms.simplify_value(value)

    def _evaluate_leaf(self, term: Expr) -> Value:
        example = self.example
        if isinstance(term, Parameter):
            return example.parameters[term]
        assert isinstance(term, Prob)
        if self.backend.network is None:
            require_no_intervention(term)
            joint_weight = self._compute_weight(terms.create_conjunction(term.event, term.given))
            return divide_values(joint_weight, self._compute_weight(term.given))
        if term in example.entries:
            return example.entries[term]
        substitutions = {
            terms.create_symbol(p.name): terms.to_sympy(v) for p, v in example.parameters.items()
        }
        substitutions |= {
            elimination.get_entry_symbol(e): terms.to_sympy(v) for e, v in example.entries.items()
        }
        network, given = self.backend.network.split_interventions(term.given)
        events = terms.create_conjunction(term.event, given), given
        formulas = (terms.to_sympy(elimination.compute_probability(network, e)) for e in events)
        return divide_values(*(terms.simplify_value(f.xreplace(substitutions)) for f in formulas))

    def _compute_weight(self, event: Event) -> Value:
        weights = (w for assignment, w in self.cells if terms.evaluate_event(event, assignment))
        return terms.simplify_value(sum(weights, Fraction(0)))
