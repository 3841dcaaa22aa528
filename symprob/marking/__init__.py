"""Batch marking of a class: a marks sheet, a feedback page per student and a summary."""

from symprob.marking.credit import compute_credit
from symprob.marking.marker import MarkedSubmission, Marker
from symprob.marking.results import ResultWriter, build_summary_blocks
from symprob.marking.submissions import Submission, read_submissions

__all__ = [
    "MarkedSubmission",
    "Marker",
    "ResultWriter",
    "Submission",
    "build_summary_blocks",
    "compute_credit",
    "read_submissions",
]
