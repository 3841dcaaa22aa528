"""The two parameterisations: by a joint's cells, or by a network's unspecified values."""

from collections.abc import Iterator, Sequence

from symprob.backends.elimination import compute_probability, find_missing_entries, get_entry_symbol
from symprob.backends.facts.algebra import (
    Algebra,
    Preconditions,
    Rank,
    create_zero_divisor_error,
    divide_ratios,
)
from symprob.backends.facts.cells import SampleSpace
from symprob.backends.facts.conditions import Condition
from symprob.backends.facts.polynomials import UNIT_POLYNOMIAL, Polynomial, Ratio
from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.problems import ExplicitTable, JointTable, Network, NoisyOr, Table
from symprob.core.problems.distributions import DistributionTable
from symprob.core.terms import CERTAIN_EVENT, ONE, Do, Event, Expr, Parameter, Prob, Value


class CellAlgebra(Algebra):
    """An algebra in which unknown i is the probability of cell i.

    Each referenced probability is also an unknown, and the cells are eliminated first. That leaves
    P(AB) = P(A) P(B) in three unknowns, which z3 solves much faster than sums of cells.
    """

    def __init__(self, sample_space: SampleSpace) -> None:
        super().__init__()
        self.sample_space = sample_space
        self._sums = {frozenset[int](): Polynomial()}
        for index, assignment in enumerate(sample_space.assignments):
            self._sums[frozenset([index])] = Polynomial.from_unknowns(index)
            cell = self.add_unknown(Prob(terms.to_event(assignment)), Rank.CELL)
            cell.conditions.append(Condition(Polynomial.from_unknowns(index), "≥"))
        self._sums[sample_space.get_cell_indices(CERTAIN_EVENT)] = UNIT_POLYNOMIAL

    def build_axioms(self) -> list[Condition]:
        total = Polynomial.from_unknowns(*self.sample_space.get_cell_indices(CERTAIN_EVENT))
        return [Condition(total - UNIT_POLYNOMIAL, "=")]

    def convert_probability(self, prob: Prob, preconditions: Preconditions) -> Ratio:
        if terms.find_subterms(prob, Do):
            raise InputError("`do` needs a network", "Add the arrows, or the line `network`.")
        joint = Ratio(self._convert_event(terms.create_conjunction(prob.event, prob.given)))
        marginal = Ratio(self._convert_event(prob.given))
        return divide_ratios(joint, marginal, Prob(prob.given), ">", preconditions)

    def _convert_event(self, event: Event) -> Polynomial:
        cell_indices = self.sample_space.get_cell_indices(event)
        if cell_indices not in self._sums:
            complement = self.sample_space.get_cell_indices(CERTAIN_EVENT) - cell_indices
            if len(complement) > 1 and complement in self._sums:
                return UNIT_POLYNOMIAL - self._sums[complement]
            quantity = self.add_unknown(Prob(event), Rank.QUANTITY)
            self._sums[cell_indices] = polynomial = self.get_unknown_ratio(Prob(event)).numerator
            cell_sum = Polynomial.from_unknowns(*cell_indices)
            quantity.conditions.append(Condition(cell_sum - polynomial, "="))
            # These bounds are implied by the cells, but stating them speeds up z3.
            quantity.conditions += [
                Condition(polynomial, "≥"),
                Condition(UNIT_POLYNOMIAL - polynomial, "≥"),
            ]
        return self._sums[cell_indices]


class NetworkAlgebra(Algebra):
    """An algebra whose unknowns are the network's parameters and missing entries."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network
        self._entries: dict[Parameter, Prob] = {}

    def build_axioms(self) -> list[Condition]:
        """Return the conditions that make each row with a parameter a distribution."""
        return [
            condition
            for table in dict.fromkeys(self.network.tables.values())
            for row, is_complete in _iter_stated_rows(table)
            if any(terms.find_subterms(entry, Parameter) for entry in row)
            for condition in self._build_row_conditions(row, is_complete)
        ]

    def convert_probability(self, prob: Prob, preconditions: Preconditions) -> Ratio:
        network, given = self.network.split_interventions(prob.given)
        if given != CERTAIN_EVENT:
            denominator = self._convert_value(compute_probability(network, given), preconditions)
            if not denominator.numerator.terms:
                raise create_zero_divisor_error(Prob(given))
            zero = Ratio.from_constant(0)
            positivity = self.convert_comparison(denominator, ">", zero, preconditions)
            preconditions.setdefault(positivity, Prob(given))
        return self._convert_value(compute_probability(network, prob.event, given), preconditions)

    def convert_parameter(self, parameter: Parameter) -> Ratio:
        if parameter not in self._entries:
            return super().convert_parameter(parameter)
        return self._convert_missing_entry(self._entries[parameter])

    def _convert_value(self, value: Value, preconditions: Preconditions) -> Ratio:
        for entry in find_missing_entries(value):
            self._entries[Parameter(get_entry_symbol(entry).name)] = entry
        return self.to_ratio(terms.to_expr(value), preconditions)

    def _convert_missing_entry(self, entry: Prob) -> Ratio:
        if entry not in self.unknown_indices:
            table = self.network.tables[terms.get_variables(entry.event)[0]]
            parents = terms.to_assignment(entry.given) or {}
            row = {
                Prob(terms.to_event(heads), entry.given): table.get_entry({**parents, **heads})
                for heads in terms.iter_assignments(table.heads)
            }
            # The last missing entry is 1 minus the others.
            missing_terms = [term for term, value in row.items() if value is None][:-1]
            new_unknowns = [self.add_unknown(term, Rank.QUANTITY) for term in missing_terms]
            stated_values = [value for value in row.values() if value is not None]
            zero = Ratio.from_constant(0)
            remainder = self.to_ratio(terms.create_subtraction(ONE, *stated_values), {})
            remainder -= sum(map(self.get_unknown_ratio, missing_terms), zero)
            for unknown in new_unknowns:
                unknown.conditions += [
                    Condition(self.get_unknown_ratio(unknown.term).numerator, "≥"),
                    self.convert_comparison(remainder, "≥", zero, {}),
                ]
        return self.get_unknown_ratio(entry)

    def _build_row_conditions(self, entries: Sequence[Expr], is_complete: bool) -> list[Condition]:
        preconditions: Preconditions = {}
        zero = Ratio.from_constant(0)
        nonnegativity = [
            self.convert_comparison(self.to_ratio(e, preconditions), "≥", zero, preconditions)
            for e in entries
        ]
        remainder = self.to_ratio(terms.create_subtraction(ONE, *entries), preconditions)
        return [
            *nonnegativity,
            self.convert_comparison(remainder, "=" if is_complete else "≥", zero, preconditions),
            *preconditions,
        ]


def _iter_stated_rows(table: Table) -> Iterator[tuple[list[Expr], bool]]:
    """Yield the stated entries of each distribution in `table`, and whether it is complete."""
    rows: list[Sequence[Expr | None]] = []
    match table:
        case ExplicitTable():
            rows = [row.entries for row in table.rows]
        case NoisyOr():
            rows = [(parameter, None) for parameter in (*table.probabilities, table.leak)]
        case JointTable() if any(
            terms.find_subterms(cell, Parameter) for cell in table.cells.values()
        ):
            rows = [[entry for _, entry in table.iter_entries()]]
        case DistributionTable():  # with listed states, only a probability can be a parameter
            rows = [(r.argument, None) for r in table.formulas.argument_ranges if not r.is_integer]
    for row in rows:
        yield [entry for entry in row if entry is not None], None not in row
