"""Checks a student's working line by line, by meaning.

`reading` extracts the chains and sentences of a document, `names` binds the student's own
names, and `equations` parses each side as a term. `segmenter` assigns each question its
part, in which `final_answer` or `verbal_answers` finds the final answer. `step_checker`
checks every relation against the `submission_state`, and `diagnosis` locates the wrong
subterm and its `misconceptions`. `grading` grades the answer, `review_flags` may refer it
to manual review, and `verdict_builder` builds each verdict.
"""

from collections.abc import Sequence
from pathlib import Path

from symprob.backends.interface import Backend
from symprob.checking.checker import Checker
from symprob.checking.report import Line, Options, Report, Verdict
from symprob.core.problems import Question
from symprob.formats.workings import load_working

__all__ = ["Checker", "Line", "Options", "Report", "Verdict", "check_working"]


def check_working(
    backend: Backend,
    questions: Sequence[Question],
    working: str | Path,
    options: Options | None = None,
) -> Report:
    """Check `working` against `questions` and return the report.

    To check many workings, create one `Checker` and reuse it.
    """
    document = load_working(working) if isinstance(working, Path) else working
    return Checker(backend, questions, options).check(document)
