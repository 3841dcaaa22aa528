"""Theorems about records: counts, frequencies, and the estimates computed from them."""

from collections.abc import Sequence
from typing import Literal

from symprob.backends.interface import Backend
from symprob.core import terms
from symprob.core.messages import DisplayTable, Message, MessageArgument, create_message
from symprob.core.notation.numbers import WithDecimal
from symprob.core.terms import Assignment, Div, Event, Expr, Is, Measure, Prob, ValueOf, Variable
from symprob.kernel.side_conditions import require_no_free_variables, require_no_intervention
from symprob.kernel.theorem import Theorem, require
from symprob.learning.features import GaussianTable, WordsTable, create_word_factor
from symprob.learning.records import Count, Tally
from symprob.learning.tables import EmpiricalTable, to_decimal_expr

# Key prefixes of messages that describe a table and make no claim.
CAPTION_KEY_PREFIXES = ("data.", "measures.distribution")


def tabulate_theorems(
    caption: Message,
    header: Sequence[MessageArgument],
    rows: Sequence[Sequence[MessageArgument | Theorem]],
    label_column_count: int = 1,
) -> Theorem:
    """Return a table of `rows`, whose cells after the label columns must be proved equations."""
    require(rows, "`rows` is empty")
    is_caption = isinstance(caption, Message) and caption.key.startswith(CAPTION_KEY_PREFIXES)
    require(is_caption, f"{caption} is not the caption of a table")
    values = [cell for row in rows for cell in row[label_column_count:]]
    premises = [cell for cell in values if isinstance(cell, Theorem)]
    require(
        len(premises) == len(values), f"a cell after column {label_column_count} is not a `Theorem`"
    )
    cells = (tuple(_format_cell(c) if isinstance(c, Theorem) else c for c in row) for row in rows)
    table = DisplayTable(tuple(header), tuple(cells), label_column_count=label_column_count)
    return Theorem(caption, "distribution", premises=premises, table=table)


def _format_cell(theorem: Theorem) -> MessageArgument:
    values = getattr(theorem.claim, "terms", ())[1:-1] + theorem.sides[1:]
    return terms.create_equation(*values) if len(values) > 1 else theorem.right


def append_decimal(formula: Theorem, value: Theorem) -> Theorem:
    """Prove a = `formula` ≈ 0.1234, for an exact `value` that is too long to display."""
    require(formula.sides[0] == value.sides[0], "`formula` and `value` have different left sides")
    right = WithDecimal(formula.right, terms.evaluate_expr(value.right))
    return Theorem(terms.create_equation(formula.left, right), premises=(formula, value))


def round_to_decimal(value: Theorem) -> Theorem:
    rounded = WithDecimal(value.sides[0], terms.evaluate_expr(value.right))
    return Theorem(create_message("data.roughly", value=rounded), premises=[value])


def create_count_term(event: Event) -> Measure:
    return Measure("count", () if event == terms.CERTAIN_EVENT else (event,))


def _create_count_theorem(backend: Backend, event: Event, count: Count, rule: str) -> Theorem:
    claim = terms.create_equation(create_count_term(event), to_decimal_expr(count))
    return Theorem(claim, rule, context=backend.context)


def prove_count(
    backend: Backend, tally: Tally, scope: tuple[Variable, ...], assignment: Assignment
) -> Theorem:
    """Prove how many records in `tally`, which is over `scope`, match `assignment`."""
    require(set(assignment) <= set(scope), "`assignment` has a variable outside `scope`")
    if len(assignment) == len(scope):
        count = tally.counts.get(tuple(assignment[variable] for variable in scope), 0)
    else:
        states = [(scope.index(variable), state) for variable, state in assignment.items()]
        count = sum(n for row, n in tally.counts.items() if all(row[i] == s for i, s in states))
    return _create_count_theorem(backend, terms.to_event(assignment), count, "counts")


def prove_frequency(
    backend: Backend, table: EmpiricalTable, prob: Prob, columns: Sequence[Variable]
) -> tuple[Theorem, list[Theorem]]:
    """Return `prob` as a ratio of counts of the records that have `columns`, and both counts."""
    require_no_intervention(prob)
    require_no_free_variables(prob)
    is_covered = set(terms.get_base_variables(prob)) <= set(columns) <= set(table.heads)
    require(is_covered, "`columns` must cover the variables of `prob` and be in `table`")
    scope = table.select_columns(columns)
    rows = table.records.get_tally(scope).counts.items()
    cases = [(dict(zip(scope, states, strict=True)), count) for states, count in rows]
    events = terms.create_conjunction(prob.event, prob.given), prob.given
    numerator, denominator = (
        sum(n for assignment, n in cases if terms.evaluate_event(event, assignment))
        for event in events
    )
    require(denominator, "no record satisfies `prob.given`")
    counts = [
        _create_count_theorem(backend, event, count, "given")
        for event, count in zip(events, (numerator, denominator), strict=True)
    ]
    claim = terms.create_equation(prob, Div(*map(create_count_term, events)))
    return Theorem(claim, "frequency", context=backend.context), counts


def prove_sample_moment(
    backend: Backend, table: GaussianTable, kind: Literal["E", "Var"], label: str, formula: Expr
) -> Theorem:
    """Prove that `formula` equals the estimated mean or variance of the class `label`."""
    moments = table.get_moments(label)
    expected = moments.mean if kind == "E" else moments.variance
    is_estimate = terms.evaluate_expr(formula) == expected
    require(is_estimate, f"`formula` is not the estimated {kind} of class {label!r}")
    measure = Measure(kind, (ValueOf(table.variable),), Is(table.parents[0], label))
    return Theorem(terms.create_equation(measure, formula), "estimate", context=backend.context)


def prove_word_probability(backend: Backend, table: WordsTable, word: str, label: str) -> Theorem:
    require(word in table.vocabulary, f"word {word!r} is not in `table.vocabulary`")
    prob = Prob(Is(Variable(word)), Is(table.parents[0], label))
    claim = terms.create_equation(prob, table.estimate_word_probability(word, label))
    return Theorem(claim, "estimate", context=backend.context)


def prove_word_count(backend: Backend, table: WordsTable, word: str | None, label: str) -> Theorem:
    """Prove the count of `word` in the class `label`, or the class total if `word` is None."""
    given = Is(table.parents[0], label)
    if word is None:
        return _create_count_theorem(backend, given, table.totals[label], "counts")
    event = terms.create_conjunction(Is(Variable(word)), given)
    return _create_count_theorem(backend, event, table.occurrences[label].get(word, 0), "counts")


def prove_bag_of_words(backend: Backend, table: WordsTable, text: str, label: str) -> Theorem:
    """Prove that the likelihood of `text` in the class `label` is a product over its words."""
    given = Is(table.parents[0], label)
    counts = table.count_words(text).items()
    factors = (create_word_factor(Prob(Is(Variable(word)), given), n) for word, n in counts)
    claim = terms.create_equation(
        Prob(Is(table.variable, text), given), terms.create_product(factors)
    )
    return Theorem(claim, "words", context=backend.context)
