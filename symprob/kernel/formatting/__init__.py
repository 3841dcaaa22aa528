"""Truncation and rounding of verified results for display.

The kernel calls these functions after verification; they do not affect what is proved.
"""

from collections.abc import Sequence, Sized

from symprob.core.messages import MessageArgument, create_message

MAX_NAMES = 12  # per sentence
MAX_ROWS = 40  # per grid


def can_list_all(items: Sized) -> bool:
    """Return whether `items` is short enough to list in one sentence."""
    return len(items) <= MAX_NAMES


def truncate_list(items: Sequence[MessageArgument]) -> MessageArgument:
    """Return `items` as a message argument: truncated if over `MAX_NAMES`, "none" if empty."""
    if can_list_all(items):
        return tuple(items) or create_message("graph.none")
    first_items = tuple(items[: MAX_NAMES - 2])
    return create_message("graph.and_more", first=first_items, count=len(items) - len(first_items))


def truncate_rows(
    rows: Sequence[tuple[MessageArgument, ...]],
) -> tuple[tuple[MessageArgument, ...], ...]:
    """Return `rows`, or if they exceed `MAX_ROWS`, the first `MAX_NAMES` and an omitted count."""
    if len(rows) <= MAX_ROWS:
        return tuple(rows)
    empty_cells = ("",) * (len(rows[0]) - 1)
    note = create_message("graph.more_rows", count=len(rows) - MAX_NAMES)
    return (*rows[:MAX_NAMES], (note, *empty_cells))
