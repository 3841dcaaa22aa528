"""The format-independent content and order of a handout."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from symprob import pictures
from symprob.api import Derivation, Model
from symprob.core.diagnostics import InputError
from symprob.core.messages import MessageArgument, create_message
from symprob.core.notation import Style
from symprob.core.problems import DSeparation, Question
from symprob.derivation.steps import Solution
from symprob.documents import narration
from symprob.output import answers, layout, render_blocks
from symprob.output.blocks import Block, Equations, Heading, Sentence
from symprob.output.problem_statement import layout_problem
from symprob.pictures import Picture

Parts = Literal["solutions", "answers", "questions"]
type PictureOption = pictures.Kind | Literal["none"]
type Content = Sequence[Block | Picture]

MAX_SUBDERIVATIONS = 2  # with more, transition sentences would fragment the derivation
# The limits for a figure beside the problem statement.
MAX_SIDE_FIGURE_WIDTH = 150  # in points
MAX_SIDE_TEXT_LINES = 26
MAX_ILLUSTRATED_QUESTIONS = 6  # no picture is attempted for later questions


class Section(Struct, frozen=True):
    heading: MessageArgument
    content: Content
    figure: Picture | None = None  # narrow enough to display beside the content


class Page(Struct, frozen=True):
    """A titled part of a document that starts after a page break."""

    title: MessageArgument
    sections: Sequence[Section]
    style: Style
    subtitle: MessageArgument = ""

    def to_blocks(self) -> list[Block]:
        blocks: list[Block] = [Heading(text) for text in (self.title, self.subtitle) if text]
        for section in self.sections:
            blocks += [Heading(section.heading)] if section.heading else []
            blocks += (block for block in section.content if not isinstance(block, Picture))
        return blocks


def build_handout(
    model: Model,
    derivations: Sequence[Derivation],
    style: Style,
    parts: Parts = "solutions",
    picture: PictureOption = "auto",
) -> Page:
    if parts not in get_args(Parts):
        raise InputError(
            f"there are no parts {parts!r}", f"Choose from {', '.join(get_args(Parts))}."
        )
    if parts == "solutions" and all(derivation.detail == "answer" for derivation in derivations):
        parts = "answers"
    style = style.bind_problem(model.problem)
    solutions = [derivation.solution for derivation in derivations]
    questions = [solution.question for solution in solutions]
    solved_questions = questions if parts == "solutions" else []
    pictures_by_question = _draw_pictures(model, solved_questions, picture, style)
    sections = [_build_problem_section(model, questions, pictures_by_question.get(None), style)]
    if parts != "questions":
        content: list[Block | Picture] = []
        for number, solution in enumerate(solutions, 1):
            if len(solutions) > 1:
                content.append(layout.build_heading(solution.question, number))
            if parts == "answers":
                content.append(answers.build_answer_block(solution, style))
            else:
                blocks = layout_narrated_solution(solution, style)
                content += _insert_picture(blocks, pictures_by_question.get(solution.question))
        heading_key = parts if len(solutions) > 1 else parts.removesuffix("s")
        sections.append(Section(create_message(f"document.{heading_key}"), content))
    return Page(model.problem.title, sections, style)


def _build_problem_section(
    model: Model, questions: Sequence[Question], network_picture: Picture | None, style: Style
) -> Section:
    heading = create_message("document.problem")
    statement_blocks = layout_statement(model)
    question_blocks = narration.layout_questions(questions)
    blocks = [*statement_blocks, *question_blocks]
    if network_picture is None:
        return Section(heading, blocks)
    line_count = render_blocks(blocks, "text", replace(style, width=60)).count("\n")
    if network_picture.size.real <= MAX_SIDE_FIGURE_WIDTH and line_count <= MAX_SIDE_TEXT_LINES:
        return Section(heading, blocks, network_picture)
    return Section(heading, [*statement_blocks, network_picture, *question_blocks])


def _insert_picture(blocks: Sequence[Block], picture: Picture | None) -> Content:
    """Add `picture` after `blocks` if it is a posterior (the result), otherwise before them."""
    if picture is None:
        return blocks
    return [*blocks, picture] if picture.kind == "posterior" else [picture, *blocks]


def layout_statement(model: Model) -> list[Block]:
    """Return the problem statement of `model`, without its title or questions."""
    notes = (Sentence(note, "note") for note in model.problem.notes)
    return [*layout_problem(replace(model.problem, title="")), *notes]


def layout_narrated_solution(solution: Solution, style: Style) -> list[Block]:
    """Return the blocks of `solution` with opening, transition and conclusion sentences."""
    blocks = layout.layout_solution(solution, style)
    if isinstance(blocks[0], Equations) and (opening := narration.build_opening(solution)):
        first_row, *other_rows = blocks[0].rows
        # The opening already names the rule.
        if first_row.reason == create_message(f"rule.{solution.steps[0].rule}"):
            first_row = replace(first_row, reason=None)
        blocks[:1] = opening, Equations((first_row, *other_rows))
    narrated_blocks = [part for block in blocks for part in _split_at_subderivations(block)]
    if not (conclusion := narration.build_conclusion(solution, style)):
        return narrated_blocks
    return [*map(_clear_answer_flags, narrated_blocks), conclusion]


def _clear_answer_flags(block: Block) -> Block:
    if not isinstance(block, Equations):
        return block
    return Equations(tuple(replace(row, is_answer=False) for row in block.rows))


def _split_at_subderivations(block: Block) -> Iterator[Block]:
    """Yield `block`, split by a transition sentence at the start and end of each subderivation."""
    if not isinstance(block, Equations):
        yield block
        return
    row_groups = [tuple(rows) for _, rows in groupby(block.rows, lambda row: row.depth > 0)]
    if row_groups[0][0].depth or len(row_groups) > 2 * MAX_SUBDERIVATIONS + 1:
        yield block
        return
    yield Equations(row_groups[0])
    for rows in row_groups[1:]:
        is_subderivation = rows[0].depth > 0
        if is_subderivation:
            yield narration.introduce_subderivation(rows)
        else:
            yield Sentence(create_message("document.back"))
        yield Equations(tuple(replace(row, depth=row.depth - is_subderivation) for row in rows))


def _draw_pictures(
    model: Model, solved_questions: Sequence[Question], kind: PictureOption, style: Style
) -> dict[Question | None, Picture]:
    """Return the picture of each question in `solved_questions`, and the problem's under key None.

    A network belongs to the problem statement. A tree or Venn diagram belongs to a solution, which
    a question sheet must not reveal. Each kind is drawn once, except for d-separation questions.
    """
    if kind == "none" or not (solved_questions or kind in ("auto", "network")):
        return {}
    draw_picture = partial(pictures.picture, model.knowledge, kind=kind, style=style)
    separation_questions = [
        question for question in solved_questions if isinstance(question.query, DSeparation)
    ]
    pictures_by_question: dict[Question | None, Picture] = {}
    if kind in ("auto", "network"):
        is_highlighted = len(solved_questions) == 1 and not separation_questions
        highlighted_question = solved_questions[0] if is_highlighted else None
        other_kinds = set(pictures.KINDS) - {"network"}
        if network_picture := draw_picture(highlighted_question, excluded_kinds=other_kinds):
            pictures_by_question[None] = network_picture
    seen_kinds: set[pictures.Kind] = {"network"}
    candidates = [*separation_questions, *solved_questions[:MAX_ILLUSTRATED_QUESTIONS]]
    for question in dict.fromkeys(candidates):
        excluded_kinds = () if question in separation_questions else seen_kinds
        if question_picture := draw_picture(question, excluded_kinds=excluded_kinds):
            pictures_by_question[question] = question_picture
            seen_kinds.add(question_picture.kind)
    return pictures_by_question
