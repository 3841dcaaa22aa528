"""Sets the first side of an equation to the quantity or the cell that a question asks for."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from symprob.backends.answer_types import ValueTable
from symprob.checking.equations import Equation, ParsedSide
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.reading.lexicon import has_tag
from symprob.checking.term_evaluator import is_symbolic
from symprob.checking.verbal_answers.clauses import join_words
from symprob.checking.verbal_answers.states import parse_assignment
from symprob.core import terms
from symprob.core.terms import Expr, Is, Number, Prob, Term, VariableRef


def generalize_cell(equation: Equation, head: Expr) -> None:
    """Rewrite `equation` from one cell of `head` to the formula for all states, in place.

    For P(A, B): `P(a, b) = P(a) P(b | a)` -> `P(A, B) = P(A) P(B | A)`.
    """
    left = equation.sides[0].term
    states = terms.to_assignment(left.event) if isinstance(left, Prob) else None
    if not states:
        return
    cell = terms.instantiate_term(head, states)
    is_cell = terms.get_canonical_key(cell) == terms.get_canonical_key(left)
    if not is_cell or {*states} != {*terms.get_free_variables(head)}:
        return
    if any(not is_symbolic(s.term) or terms.find_subterms(s.term, Number) for s in equation.sides):
        return
    replacements: dict[Term, Term] = {Is(v, state): VariableRef(v) for v, state in states.items()}
    for index, side in enumerate(equation.sides):
        generic_terms = tuple(terms.substitute_terms(term, replacements) for term in side.terms)
        equation.sides[index] = replace(side, terms=generic_terms)


def move_head_first(equation: Equation, expected: ExpectedAnswer) -> bool:
    """Make the quantity of `expected` the first side of `equation`, if it is any side.

    Return whether it was found.
    """
    for index, side in enumerate(equation.sides):
        if index and side.relation not in ("=", "≈"):
            break
        if (name := expected.find_quantity(side.terms)) is not None:
            if index == 0:
                equation.sides[0] = replace(side, terms=(name,))
            elif not is_symbolic(equation.sides[0].term):  # 0.083 = P(D | T)
                equation.sides[: index + 1] = [ParsedSide("=", (name,)), *equation.sides[:index]]
            else:
                equation.sides.insert(0, ParsedSide("=", (name,)))
            return True
    return False


def assign_row_heads(
    unnamed_equations: Sequence[Equation],
    named_equations: Iterable[Equation],
    expected: ExpectedAnswer,
) -> bool:
    """Prepend each cell of `expected` to its value in `unnamed_equations`.

    Values are matched by the states in their labels, or else by order. Return whether any was
    matched.
    """
    assert isinstance(expected.answer, ValueTable) and expected.head
    table_variables = expected.answer.variables
    numeric_equations = [
        e for e in unnamed_equations if not any(is_symbolic(side.term) for side in e.sides)
    ]
    rows: dict[Expr, Equation] = {}
    for equation in numeric_equations:
        label = [w for w in equation.chain.label if w.tag not in ("COLON", "AND", "OF")]
        label = label[:-1] if has_tag(label[-1:], "RELATION") else label
        texts = (join_words(label[start:]) for start in range(min(2, len(label))))
        assignments = (parse_assignment(text, table_variables) for text in texts)
        if states := next(filter(None, assignments), None):
            rows[terms.instantiate_term(expected.head, states)] = equation
    listed_equations = [
        e for e in numeric_equations if e.chain.role in ("bare", "declared") and e.ends_in_number
    ]
    if not rows and len(listed_equations) == len(expected.cells):
        rows = dict(zip(expected.cells, listed_equations, strict=True))
    named_cells = {terms.get_canonical_key(e.sides[0].term) for e in named_equations if e.sides[1:]}
    if named_cells >= set(map(terms.get_canonical_key, expected.cells)):
        return False
    for cell, equation in rows.items():
        equation.sides.insert(0, ParsedSide("=", (cell,)))
        equation.is_final, equation.chain.is_hypothetical = True, False
    return bool(rows)
