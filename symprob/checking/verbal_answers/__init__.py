"""Answers that are given in words, read by a closed grammar for each kind of question."""

from collections.abc import Iterable, Iterator, Sequence

from symprob.backends.answer_types import Maximisers, NetworkStructure, VariableSet
from symprob.checking.expected_answer import ExpectedAnswer
from symprob.checking.reading.statements import Sentence, Table
from symprob.checking.verbal_answers import decisions, no_value, states, structures
from symprob.checking.verbal_answers.clauses import Rank, VerbalAnswer
from symprob.core.problems import GraphQuery

__all__ = ["VerbalAnswer", "read_verbal_answers", "select_answers"]


def read_verbal_answers(
    expected: ExpectedAnswer, sentences: Sequence[Sentence], tables: Sequence[Table]
) -> list[VerbalAnswer]:
    """Return every answer to the question of `expected` in `sentences` and `tables`."""
    query = expected.question.query
    statements = [sentence for sentence in sentences if not sentence.is_question]
    answers: Iterator[VerbalAnswer]
    match expected.answer:
        case VariableSet() if isinstance(query, GraphQuery):
            answers = structures.read_members(statements, query, expected.variables)
        case NetworkStructure(parents):
            answers = structures.read_parents(statements, tables, parents, expected.variables)
        case Maximisers(assignments):
            answers = states.read_maximizers(statements, list(assignments[0]))
        case _ if expected.is_verbal:
            answers = decisions.read_decisions(sentences, query)
        case _:
            answers = no_value.read_no_value(statements)
    return list(answers)


def select_answers(
    answers: Iterable[VerbalAnswer], max_rank: Rank = Rank.DECLARED
) -> list[VerbalAnswer]:
    """Return the `answers` of the highest rank. Ranks above `max_rank` count as `max_rank`."""
    answers = list(answers)
    best_rank = max((answer.rank for answer in answers), default=max_rank)
    return [answer for answer in answers if answer.rank >= min(best_rank, max_rank)]
