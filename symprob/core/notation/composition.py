"""Conversion of terms, claims, questions and messages to boxes."""

import re
from collections.abc import Iterator
from itertools import pairwise

from symprob.core import terms
from symprob.core.messages import Fragment, Message, MessageArgument, create_message, iter_fragments
from symprob.core.notation import boxes, names
from symprob.core.notation.boxes import COMMA, Box, BreakPoint, TextBox
from symprob.core.notation.expressions import Composer
from symprob.core.notation.style import Style
from symprob.core.problems import Proposition
from symprob.core.problems.questions import Argmax, DSeparation, GraphQuery, Question
from symprob.core.terms import And, Event, Exclusive, Expr, Implies, Independent, Term, Variable

type Displayable = MessageArgument | Question

# Chinese may break between any two characters, but not before punctuation.
BREAK_PUNCTUATION = tuple(",;:.，；：。")
WORD = re.compile(r" +|[（“]?[\u3400-\u9fff][，。；：、）”]*|[^ \u3400-\u9fff]+")


def compose_box(content: Displayable, style: Style) -> Box:
    if isinstance(content, Question):
        return _compose_question(content, style)
    if isinstance(content, Variable):
        return Composer(style).compose_variable_name(content)
    if isinstance(content, Term) and not _to_claim_message(content):
        return _compose_term(content, Composer(style))
    row: list[Box] = []
    for fragment in iter_sentence_fragments(content, style.lang):
        if isinstance(fragment, str):
            row += _iter_word_boxes(fragment)
        else:  # nested, so that its break points have the lowest priority
            row.append(((compose_box(fragment, style),),))
    return tuple(row)


def iter_sentence_fragments(argument: MessageArgument, language: str) -> Iterator[Fragment]:
    """Yield the fragments of `argument` in `language`: escaped text, and terms."""
    for fragment in iter_fragments(argument, language):
        if isinstance(fragment, str):
            yield names.escape_unprintable(fragment)
        elif isinstance(fragment, Term) and (message := _to_claim_message(fragment)):
            yield from iter_sentence_fragments(message, language)
        else:
            yield fragment


def _iter_word_boxes(text: str) -> Iterator[Box]:
    """Yield the words of `text` and its break points.

    Nesting depth sets their priority: punctuation first, then spaces, then breaks in a formula.
    """
    for previous_word, word in pairwise(["", *WORD.findall(text)]):
        if word.isspace() or (previous_word.strip() and not word.isascii()):
            break_point = BreakPoint(TextBox("words", word if word.isspace() else ""))
            is_clause_end = previous_word.endswith(BREAK_PUNCTUATION) and "(" not in previous_word
            yield break_point if is_clause_end else (break_point,)
        if not word.isspace():
            yield TextBox("words", word)


def _to_claim_message(term: Term) -> Message | None:
    """Return a message for `term` if it is a claim with no symbolic notation, otherwise None."""
    match term:
        case Independent(members, given, pairwise) if len(members) != 2:
            key = "notation.pairwise" if pairwise else "notation.mutual"
            claim = create_message(key, members=members)
            if given == terms.CERTAIN_EVENT:
                return claim
            return create_message("notation.given", claim=claim, given=given)
        case Exclusive(members, partition) if partition or len(members) != 2:
            key = "notation.partition" if partition else "notation.exclusive"
            return create_message(key, members=members)
        case Proposition(claim, hypothesis, is_equivalence):
            key = "iff" if is_equivalence else "if" if hypothesis else "claim"
            return create_message(f"notation.{key}", claim=claim, hypothesis=hypothesis or "")
    return None


def _compose_term(term: Term, composer: Composer) -> Box:
    match term:
        case Expr():
            return composer.compose_standalone(term)
        case Event():
            return composer.compose_event_list(term)
        case Independent(members, given):
            operands = map(composer.compose_event_operand, members)
            claim_box = boxes.join_boxes(boxes.create_operator("⊥"), operands)
            return composer.compose_conditional(claim_box, given)
        case Exclusive(members):
            return _compose_term(Implies(And(members), terms.IMPOSSIBLE_EVENT), composer)
        case Implies(premise, conclusion):
            relation = boxes.create_operator("=" if conclusion == terms.IMPOSSIBLE_EVENT else "⊂")
            operands = map(composer.compose_subset_operand, (premise, conclusion))
            return boxes.join_boxes(relation, operands)
        case Argmax(objective):
            return (
                TextBox("function", "argmax"),
                boxes.create_sign(" "),
                composer.compose_standalone(objective),
            )
        case DSeparation(first, second, observed):
            arguments = boxes.join_boxes(COMMA, map(_compose_variable_set, (first, second)))
            if observed:
                condition = _compose_variable_list(observed)
                arguments = boxes.join_boxes(boxes.create_operator("|"), (arguments, condition))
            return (TextBox("function", "dsep"), boxes.add_brackets(arguments))
    assert isinstance(term, GraphQuery), f"cannot compose term {term!r}"
    function = TextBox("function", term.kind)
    if not term.variables:
        return function
    return (function, boxes.add_brackets(_compose_variable_list(term.variables)))


def _compose_question(question: Question, style: Style) -> Box:
    row = [compose_box(question.query, style)]
    if method := question.method:
        row += [boxes.create_keyword("by"), TextBox("words", method.name)]
        for keyword, items in (("over", method.over), ("order", method.order)):
            if items:
                item_list = boxes.join_boxes(COMMA, (compose_box(item, style) for item in items))
                row += [boxes.create_keyword(keyword), item_list]
    if question.sources:
        sources = (compose_box(source, style) for source in question.sources)
        row += [boxes.create_keyword("from"), boxes.join_boxes(COMMA, sources)]
    return tuple(row)


def _compose_variable_list(variables: tuple[Variable, ...]) -> Box:
    return boxes.join_boxes(COMMA, (names.compose_name(variable.name) for variable in variables))


def _compose_variable_set(variables: tuple[Variable, ...]) -> Box:
    box = _compose_variable_list(variables)
    return box if len(variables) == 1 else boxes.add_brackets(box, "{}")
