"""The prose around a derivation: questions, transitions and conclusions."""

from collections.abc import Sequence

from symprob.core import terms
from symprob.core.messages import Message, MessageArgument, create_message, load_catalogue
from symprob.core.notation import Style
from symprob.core.problems import Argmax, GraphQuery, Question
from symprob.core.terms import Do, Event, Expr, Is, Measure, Prob, Relation, Term
from symprob.derivation.steps import Solution
from symprob.output import answers, layout
from symprob.output.blocks import Equations, Row, Sentence

MAX_NAMED_TERMS = 3  # intermediate quantities or events listed in one sentence


def layout_questions(questions: Sequence[Question]) -> list[Sentence]:
    if len(questions) == 1 and not questions[0].label:
        return [Sentence(_describe_task(questions[0]))]
    return [
        Sentence(layout.add_question_label(_describe_task(question), question.label, number))
        for number, question in enumerate(questions, 1)
    ]


def _describe_task(question: Question) -> MessageArgument:
    task: MessageArgument
    match question.query:
        case Expr() if question.sources:
            task = create_message("ask.from", asked=question.query, sources=question.sources)
        case Expr():
            task = create_message("ask.value", asked=question.query)
        case GraphQuery("parameters", operand) if operand:
            task = create_message("indexed.ask_parameters", of=operand)
        case GraphQuery(kind, operand):
            task = create_message(f"ask.{kind}", of=operand)
        case Argmax(operand):
            message_key = "ask.mode" if isinstance(operand, Measure) else "ask.argmax"
            task = create_message(message_key, of=operand)
        case claim:
            task = answers.describe_query(claim)
    if not (method := question.method):
        return task
    message_key = "ask.over" if method.over else "ask.order" if method.order else "ask.by"
    method_name = create_message(f"layout.{method.name}")
    return create_message(
        message_key, task=task, method=method_name, names=method.over or method.order
    )


def build_opening(solution: Solution) -> Sentence | None:
    """Return a sentence that introduces the first step of `solution`.

    Return None if the step's rule has no opening message, or if the step only cites a result.
    """
    # A `do` query has its own opening.
    if not solution.steps or terms.find_subterms(solution.question.query, Do):
        return None
    first_step = solution.steps[0]
    is_cited = first_step.reason and first_step.reason.key.startswith("cited.")
    has_sentence = first_step.rule in load_catalogue("en")["opening"]
    if has_sentence and not is_cited:
        return Sentence(create_message(f"opening.{first_step.rule}"))
    return None


def introduce_subderivation(rows: Sequence[Row]) -> Sentence:
    claims = (row.claim for row in rows if row.depth == 1)
    names = tuple(dict.fromkeys(claim.terms[0] for claim in claims if isinstance(claim, Relation)))
    if 0 < len(names) <= MAX_NAMED_TERMS:
        return Sentence(create_message("document.needs", names=names))
    return Sentence(create_message("document.needs_many"))


def build_conclusion(solution: Solution, style: Style) -> Sentence | None:
    """Return a sentence that repeats the value in the last equation of `solution`.

    Return None for other kinds of answer, which are stated only once.
    """
    answer_block = answers.build_answer_block(solution, style)
    if isinstance(answer_block, Equations) and not isinstance(solution.answer, Expr):
        claim = answer_block.rows[0].claim
        description = _describe_probability(solution.question.query)
        message_key = "document.means" if description else "document.so"
        return Sentence(create_message(message_key, claim=claim, words=description or ""), "answer")
    return None


def _describe_probability(query: Term) -> Message | None:
    """Return the probability `query` in words, or None unless all of its events have descriptions.

    The descriptions are quoted, since they are arbitrary text.
    """
    if not isinstance(query, Prob):
        return None
    event, given = _quote_event_descriptions(query.event), _quote_event_descriptions(query.given)
    if event and query.given == terms.CERTAIN_EVENT:
        return create_message("document.chance", event=event)
    if event and given:
        return create_message("document.chance_given", event=event, given=given)
    return None


def _quote_event_descriptions(event: Event) -> tuple[Message, ...]:
    parts = terms.get_conjuncts(event)
    texts = [
        create_message("document.quoted", text=part.variable.description)
        for part in parts
        if isinstance(part, Is) and part.variable.is_event and part.variable.description
        if part.state == terms.TRUE
    ]
    return tuple(texts) if len(texts) == len(parts) <= MAX_NAMED_TERMS else ()
