"""The options and result records of checking."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct, field

from symprob.core.messages import Message
from symprob.core.problems import Question
from symprob.core.terms import Event
from symprob.derivation.steps import Solution

VerdictName = Literal["correct", "close", "flawed", "wrong", "incomplete", "unreadable"]
LineStatus = Literal["skipped", "holds", "rounded", "follows", "unjustified", "false", "unreadable"]
"""In increasing severity. `unjustified` is a misconception whose value happens to be correct."""
ERROR_STATUSES = ("false", "unjustified")


class Options(Struct, frozen=True):
    digits: int | None = None  # the significant digits to which a final value must be correct
    exact: bool = False  # a rounded final value is only close
    hints: bool = False  # give the next step, and withhold the answer
    names: Mapping[str, str] = field(default_factory=dict)  # a student's name -> the event it means


class Line(Struct, frozen=True):
    number: int
    text: str
    status: LineStatus
    law: str | None = None  # the name of a rule
    mistakes: tuple[str, ...] = ()
    remarks: tuple[Message, ...] = ()
    span: tuple[int, int] | None = None  # the range of `text` that has the error
    hint: Message | None = None


class Verdict(Struct, frozen=True):
    question: Question
    verdict: VerdictName
    first_error: int | None = None
    mistakes: tuple[str, ...] = ()
    lines: tuple[Line, ...] = ()
    remarks: tuple[Message, ...] = ()
    solution: Solution | None = None  # the correct answer without steps, unless it is withheld
    hint: Message | None = None
    step_count: int = 0  # valid steps, excluding those that repeat a given
    names: tuple[tuple[str, Event], ...] = ()  # the student's names and their bound events

    @property
    def error_count(self) -> int:
        return sum(line.status in ERROR_STATUSES for line in self.lines)

    @property
    def is_correct(self) -> bool:
        return self.verdict == "correct"


class Report(Struct, frozen=True):
    questions: tuple[Verdict, ...]

    @property
    def is_correct(self) -> bool:
        return all(verdict.is_correct for verdict in self.questions)
