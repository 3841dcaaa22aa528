"""JSON serialization of solutions and errors. Every value is exact."""

import json
from collections.abc import Sequence
from typing import Any

from symprob.algebra.values import format_exact_value
from symprob.backends.answer_types import (
    Answer,
    Maximisers,
    NetworkStructure,
    ValueTable,
    VariableSet,
)
from symprob.core import notation
from symprob.core.messages import DisplayTable, Message
from symprob.core.notation import Style
from symprob.core.notation.composition import compose_box
from symprob.core.notation.latex_renderer import LATEX_RENDERER
from symprob.core.notation.numbers import format_decimal, round_significant
from symprob.core.problems import Problem
from symprob.core.terms import Assignment, Expr, Relation, Term
from symprob.derivation.steps import Solution, Step, find_unverified_steps
from symprob.output import answers
from symprob.output.blocks import Equations, Sentence


def dump_json(content: object) -> str:
    return json.dumps(content, ensure_ascii=False, indent=2) + "\n"


def serialize_solutions(
    solutions: Sequence[Solution], problem: Problem, style: Style
) -> dict[str, Any]:
    return {
        "results": [_serialize_solution(solution, style) for solution in solutions],
        "notes": [notation.render_text(note, style) for note in problem.notes],
    }


def _serialize_solution(solution: Solution, style: Style) -> dict[str, Any]:
    question = solution.question
    result = {"question": question.text or notation.render_text(question, style)}
    result |= {"label": question.label} if question.label else {}
    bounds = {"bounds": list(map(format_exact_value, solution.bounds))} if solution.bounds else {}
    unverified_ids = find_unverified_steps(solution.steps)
    steps = [_serialize_step(step, style, unverified_ids) for step in solution.steps]
    return {
        **result,
        "status": solution.status,
        **serialize_answer(solution.answer, style),
        **bounds,
        **({"domain": notation.render_text(solution.domain, style)} if solution.domain else {}),
        "steps": steps or [_serialize_answer_step(solution, style)],
        "remarks": [
            notation.render_text(remark, style)
            if isinstance(remark, Message)
            else _serialize_table(remark, style)
            for remark in answers.list_remarks(solution)
        ],
    }


def serialize_answer(answer: Answer | None, style: Style) -> dict[str, Any]:
    match answer:
        case None | bool():
            return {"answer": answer}
        case ValueTable(_, cells):
            rows = [
                {"states": _serialize_assignment(assignment), **serialize_answer(value, style)}
                for assignment, value in cells
            ]
            return {"rows": rows}
        case VariableSet(members):
            return {"answer": [variable.name for variable in members]}
        case Maximisers(assignments):
            return {"answer": list(map(_serialize_assignment, assignments))}
        case NetworkStructure(parents):
            parents_by_name = {
                child.name: [parent.name for parent in child_parents]
                for child, child_parents in parents.items()
            }
            return {"answer": parents_by_name}
        case Expr():
            return {"answer": notation.render_text(answer, style)}
    if not answers.is_number(answer):
        return {"answer": format_exact_value(answer)}
    return {
        "answer": format_exact_value(answer),
        "decimal": format_decimal(round_significant(answer, style.digits)),
    }


def _serialize_assignment(assignment: Assignment) -> dict[str, str]:
    return {variable.name: state for variable, state in assignment.items()}


def _serialize_step(step: Step, style: Style, unverified_ids: set[int]) -> dict[str, Any]:
    is_verified = id(step) not in unverified_ids
    claim, table = step.theorem.claim, step.theorem.table
    return {
        "rule": step.rule,
        "reason": notation.render_text(answers.describe_step(step, is_verified) or "", style),
        "verified": is_verified,
        **_serialize_claim(claim, style),
        **({"table": _serialize_table(table, style)} if table else {}),
        "substeps": [_serialize_step(substep, style, unverified_ids) for substep in step.substeps],
    }


def _serialize_claim(claim: Term | Message, style: Style) -> dict[str, str | None]:
    """Return the `left`, `text` and `latex` fields for `claim`.

    For an equation, `text` and `latex` hold its right side; otherwise they hold the entire claim.
    """
    left = None
    if isinstance(claim, Relation) and set(claim.operators) == {"="}:
        first, *right_terms = claim.terms
        left = notation.render_text(first, style)
        claim = (
            Relation(tuple(right_terms), claim.operators[1:]) if right_terms[1:] else right_terms[0]
        )
    box = compose_box(claim, style)
    return {
        "left": left,
        "text": notation.TEXT_RENDERER.render_box(box),
        "latex": LATEX_RENDERER.render_box(box),
    }


def _serialize_answer_step(solution: Solution, style: Style) -> dict[str, Any]:
    match answers.build_answer_block(solution, style):
        case Equations((row,)):
            claim_fields = _serialize_claim(row.claim, style)
        case Sentence(Message() as text):
            claim_fields = _serialize_claim(text, style)
        case _:
            claim_fields = _serialize_claim(solution.question.query, style)
    return {"rule": "answer", "reason": "", "verified": False, **claim_fields, "substeps": []}


def _serialize_table(table: DisplayTable, style: Style) -> dict[str, Any]:
    header, *rows = (
        [notation.render_text(cell, style) for cell in row] for row in (table.header, *table.rows)
    )
    return {
        "caption": notation.render_text(table.caption or "", style),
        "header": header,
        "rows": rows,
    }
