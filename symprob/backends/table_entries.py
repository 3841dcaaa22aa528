"""Facts that state a single probability, and the tables built from them."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from msgspec import Struct

from symprob.core import terms
from symprob.core.diagnostics import Contradiction
from symprob.core.problems import ExplicitTable, Fact, JointTable, Row, Table
from symprob.core.terms import ONE, Expr, Is, Measure, Not, Prob, Relation, Variable
lazy from symprob.core.notation import render_text


class StatedValue(Struct, frozen=True):
    """The equation `prob = value`, where `value` contains no probability."""

    prob: Prob
    value: Expr
    fact: Fact

    @property
    def outcome(self) -> Is | None:
        """The event of `prob` as a single `variable = state`, or None if it has another form."""
        match self.prob.event:
            case Is(variable) as outcome if variable.definition is None:
                return outcome
            case Not(Is(variable) as other) if len(variable.states) == 2:
                return next(o for o in terms.get_outcomes(variable) if o != other)
        return None

    def to_fact(self) -> Fact:
        equation = terms.create_equation(self.prob, self.value)
        return Fact(equation, self.fact.location, self.fact.text)


def extract_stated_values(fact: Fact) -> list[StatedValue]:
    """Return the values that `fact` states, or [] if it has any other form.

    `P(A) = P(B) = 1/4` -> `P(A) = 1/4`, `P(B) = 1/4`
    """
    claim = fact.claim
    if not isinstance(claim, Relation) or set(claim.operators) != {"="}:
        return []
    values = [term for term in claim.terms if not isinstance(term, Prob)]
    if len(values) != 1:
        return []
    if any(isinstance(part, Prob | Measure) for part in terms.iter_subterms(values[0])):
        return []
    return [StatedValue(term, values[0], fact) for term in claim.terms if isinstance(term, Prob)]


def iter_table_facts(table: Table) -> Iterator[Fact]:
    """Yield an equation for each stated entry of `table`."""
    for prob, entry in table.iter_entries():
        if entry is not None:
            yield Fact(terms.create_equation(prob, entry), table.location)


def iter_normalization_constraints(table: Table) -> Iterator[Fact]:
    """Yield the constraints on parameters that make each distribution in `table` sum to 1."""
    distributions: Iterable[tuple[Iterable[Expr | None], Table | Row]] = ()
    if isinstance(table, ExplicitTable):
        distributions = ((row.entries, row) for row in table.rows if None not in row.entries)
    elif isinstance(table, JointTable) and table.total is None:
        stated_count = sum(entry is not None for _, entry in table.iter_entries())
        has_all_cells = stated_count == len(table.cells) and is_complete(table)
        distributions = [(table.cells.values(), table)] if has_all_cells else []
    for entries, source in distributions:
        entry_sum = terms.create_addition(entry for entry in entries if entry is not None)
        if not terms.is_equal(terms.evaluate_expr(entry_sum), Fraction(1)):
            yield Fact(terms.create_equation(entry_sum, ONE), source.location)


def is_complete(table: Table) -> bool:
    if isinstance(table, ExplicitTable) or (isinstance(table, JointTable) and table.total is None):
        return all(entry is not None for _, entry in table.iter_entries())
    return True


class TableBuilder:
    """Accumulates the stated entries of one variable's table."""

    def __init__(self, variable: Variable, parents: tuple[Variable, ...]) -> None:
        self.variable, self.parents = variable, parents
        self._rows: dict[tuple[str, ...], dict[str, StatedValue]] = {}

    def add_entry(self, row: tuple[str, ...], state: str, stated_value: StatedValue) -> bool:
        """Set the entry for `state` in `row` to `stated_value`.

        Return False if an existing value is not provably equal to it. Raise `Contradiction` if
        the two differ by a nonzero rational.
        """
        existing = self._rows.setdefault(row, {}).setdefault(state, stated_value)
        if existing is stated_value:
            return True
        subtraction = terms.create_subtraction(existing.value, stated_value.value)
        difference = terms.evaluate_expr(subtraction)
        if isinstance(difference, Fraction) and difference:
            reason = "one probability cannot have two values"
            raise _create_contradiction([existing, stated_value], reason)
        return terms.is_equal(difference, Fraction(0))

    def build_table(self) -> ExplicitTable:
        rows = tuple(self._build_row(states, values) for states, values in self._rows.items())
        return ExplicitTable(self.variable, self.parents, rows, rows[0].location if rows else None)

    def _build_row(self, states: tuple[str, ...], stated_values: dict[str, StatedValue]) -> Row:
        values = [stated_value.value for stated_value in stated_values.values()]
        missing_count = len(self.variable.states) - len(values)
        entry_sum = (
            terms.evaluate_expr(terms.create_addition(values))
            if len(values) > 1 or not missing_count
            else None
        )
        if isinstance(entry_sum, Fraction) and (
            entry_sum > 1 or (entry_sum < 1 and not missing_count)
        ):
            sum_text = render_text(terms.to_expr(entry_sum, "decimal"))
            reason = f"they sum to {sum_text}, and a distribution to 1"
            raise _create_contradiction(list(stated_values.values()), reason)
        default_entry = (
            terms.create_subtraction(ONE, *values) if entry_sum == 1 and missing_count > 1 else None
        )
        entries = (
            stated_values[s].value if s in stated_values else default_entry
            for s in self.variable.states
        )
        return Row(states, tuple(entries), next(iter(stated_values.values())).fact.location)


def _create_contradiction(stated_values: list[StatedValue], reason: str) -> Contradiction:
    fact_list = " and ".join(
        render_text(stated_value.to_fact().claim)
        + (f" (line {location.line})" if (location := stated_value.fact.location) else "")
        for stated_value in stated_values
    )
    return Contradiction(
        f"{fact_list} contradict each other: {reason}",
        "Correct one of them, or check its condition for a missing negation.",
        stated_values[-1].fact.location,
    )
