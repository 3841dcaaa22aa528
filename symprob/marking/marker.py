"""Marking of submissions in worker processes, so that one failure does not stop the others."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue

from msgspec import Struct, field

from symprob.api import Model
from symprob.backends.selection import create_backend
from symprob.checking import Checker, Options, Verdict
from symprob.core import limits
from symprob.core.diagnostics import Error
from symprob.core.notation import DEFAULT_STYLE, Style
from symprob.core.problems import Problem, Question
from symprob.core.workers import Worker
from symprob.marking.credit import compute_credit
from symprob.marking.pages import (
    compile_page,
    render_feedback_page,
    render_manual_review_page,
    render_typesetting_error_page,
)
from symprob.marking.submissions import Submission

SUBMISSIONS_PER_WORKER = 200  # enough to offset the cost of starting a process
MAX_WORKERS = 4
type MarkingTask = tuple[Problem, tuple[Question, ...]]
type MarkingJob = tuple[Submission, MarkingTask | None]
"""A submission, and the task for its version of the problem, or None for the shared task."""
type JobResult = tuple[MarkedSubmission, str]
"""The marks of a submission, and the uncompiled source of its feedback page."""


class Score(Struct, frozen=True):
    """The result for one question in the marks sheet."""

    verdict: str
    mark: float | None
    first_error: int | None
    mistakes: tuple[str, ...]

    @classmethod
    def from_verdict(cls, verdict: Verdict) -> Score:
        return cls(verdict.verdict, compute_credit(verdict), verdict.first_error, verdict.mistakes)


class MarkedSubmission(Struct, frozen=True):
    submission: Submission
    scores: tuple[Score, ...] = ()
    review_reason: str | None = None  # set if no question was marked

    @property
    def total(self) -> float | None:
        """The sum of the marks, or None if any question needs manual review."""
        marks = [score.mark for score in self.scores if score.mark is not None]
        return sum(marks) if marks and len(marks) == len(self.scores) else None


class Marker(Struct, frozen=True):
    """A configured batch marker. A script that uses it needs `if __name__ == "__main__":`."""

    model: Model | Callable[[Submission], Model]  # shared, or selected per submission
    questions: Sequence[str] = ()
    options: Options = field(default_factory=Options)
    format: str = "html"
    style: Style = DEFAULT_STYLE
    timeout_seconds: float = limits.SUBMISSION_SECONDS

    def mark_submissions(
        self, submissions: Sequence[Submission]
    ) -> Iterator[tuple[MarkedSubmission, str | bytes]]:
        """Yield the marks and the feedback page of each of `submissions`, in order."""
        shared_task = self._create_task(self.model) if isinstance(self.model, Model) else None
        worker_arguments = (shared_task, self.options, self.format, self.style)
        worker_count = min(
            os.cpu_count() or 1, MAX_WORKERS, len(submissions) // SUBMISSIONS_PER_WORKER + 1
        )
        idle_workers: SimpleQueue[Worker[MarkingJob, JobResult]] = SimpleQueue()
        with ExitStack() as stack:
            executor = ThreadPoolExecutor(worker_count)
            stack.callback(executor.shutdown, cancel_futures=True)
            workers = [
                Worker(_create_job_handler, *worker_arguments, timeout=self.timeout_seconds)
                for _ in range(worker_count)
            ]
            for worker in workers:
                idle_workers.put(stack.enter_context(worker))
            # Start the workers first, so that an error in the problem aborts the batch.
            list(executor.map(Worker.start_process, workers))

            def process_submission(submission: Submission) -> tuple[MarkedSubmission, str | bytes]:
                return self._compile_feedback(*self._mark_submission(idle_workers, submission))

            yield from executor.map(process_submission, submissions)

    def _compile_feedback(
        self, result: MarkedSubmission, page: str
    ) -> tuple[MarkedSubmission, str | bytes]:
        """Compile `page`, or an error page if that fails, and return it with `result`.

        TeX runs outside the timeout, and a character that it cannot typeset does not affect marks.
        """
        try:
            return result, compile_page(page, self.format)
        except Error as error:
            student = result.submission.student
            page = render_typesetting_error_page(student, error.message, self.format, self.style)
            return result, compile_page(page, self.format)

    def flag_for_review(
        self, submission: Submission, reason: str
    ) -> tuple[MarkedSubmission, str | bytes]:
        """Return the result and page of a `submission` that needs manual review for `reason`."""
        page = render_manual_review_page(submission.student, reason, self.format, self.style)
        return self._compile_feedback(MarkedSubmission(submission, review_reason=reason), page)

    def _mark_submission(
        self, idle_workers: SimpleQueue[Worker[MarkingJob, JobResult]], submission: Submission
    ) -> JobResult:
        worker = idle_workers.get()
        try:
            version_task = (
                None if isinstance(self.model, Model) else self._create_task(self.model(submission))
            )
            return worker.run_job((submission, version_task))
        except Error as error:
            page = render_manual_review_page(
                submission.student, error.message, self.format, self.style
            )
            return MarkedSubmission(submission, review_reason=error.message), page
        finally:
            idle_workers.put(worker)

    def _create_task(self, model: Model) -> MarkingTask:
        return model.problem, model.questions(*self.questions)


def _create_job_handler(
    shared_task: MarkingTask | None, options: Options, format: str, style: Style
) -> Callable[[MarkingJob], JobResult]:
    def create_checker(task: MarkingTask) -> Checker:
        return Checker(create_backend(task[0]), task[1], options)

    shared_checker = shared_task and create_checker(shared_task)

    def mark_job(job: MarkingJob) -> JobResult:
        submission, version_task = job
        checker = create_checker(version_task) if version_task else shared_checker
        assert checker, "neither version_task nor shared_task is set"
        report = checker.check(submission.read_working())
        result = MarkedSubmission(submission, tuple(map(Score.from_verdict, report.questions)))
        page = render_feedback_page(
            submission.student, result.total, report, checker.problem, format, style
        )
        return result, page

    return mark_job
