"""Helpers shared by the tests of data blocks."""

import symprob


def parse_rows(rows, statements=""):
    """Parse a data block followed by `statements`. The lines of `rows` are separated by " / "."""
    return symprob.parse("data {\n" + "\n".join(rows.split(" / ")) + "\n}\n" + statements)
