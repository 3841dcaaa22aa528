"""The partial credit rule. The catalogue message `marking.rule` describes it to users."""

from symprob.checking import Verdict

CREDIT_BY_VERDICT = {"correct": 1.0, "close": 0.75, "flawed": 0.5}
SINGLE_ERROR_CREDIT = 0.5
INCOMPLETE_CREDIT = 0.25


def compute_credit(verdict: Verdict) -> float | None:
    """Return the mark for `verdict`, from 0 to 1, or None if it needs manual review."""
    if verdict.verdict == "unreadable":
        return None
    if verdict.verdict in CREDIT_BY_VERDICT:
        return CREDIT_BY_VERDICT[verdict.verdict]
    if not verdict.step_count:
        return 0.0
    if verdict.verdict == "incomplete":
        return INCOMPLETE_CREDIT
    return SINGLE_ERROR_CREDIT if verdict.error_count <= 1 else 0.0
