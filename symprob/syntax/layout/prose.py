"""Conversion of the prose around a statement to keywords, as in "Given P(A) = 0.3, compute P(Ā)".

The words are recognized only at the start of a clause and before a formula, so none is reserved.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from symprob.syntax.names import STATISTIC_NAMES
from symprob.syntax.source import Source
from symprob.syntax.tree import Node

PART_LABEL = r"\((?:[a-h]|[ivx]{1,4}|\d\d?)\)"  # exercise part: (a), (ii), (3)
_CALL = rf"\$?(?:(?:{'|'.join(sorted(STATISTIC_NAMES))}) ?(?:[(\[{{]|\\left)|\\Pr|\\mathbb)"
_ASSUMPTION_WORDS = r"(?i:suppose|assume|if|and)(?: that)?[ :]+|(?:已知|假设|设|若|且)[ :]*"
_CONNECTIVE_WORDS = r"(?i:given|let|then|also|where|with)(?: that)?[ :]+|(?:如果|又|则)[ :]*"
_QUERY_WORDS = r"(?i:find|compute|calculate|determine|evaluate|what is)[ :]+|(?:试?求|计算)[ :]*"
_NUMBERING = r"[a-h]\)|\d\d?(?:\)|\. )"  # unlike PART_LABEL, never ambiguous with a factor
CLAUSE_PREFIX = re.compile(
    rf"(?:(?P<label>{PART_LABEL}|{_NUMBERING}) *)?(?:{_CONNECTIVE_WORDS})?(?P<query>{_QUERY_WORDS})"
    rf"(?(label)(?=[!-~])|(?={_CALL}|(?<=求 )[!-~]))"
    rf"|(?:{_ASSUMPTION_WORDS}|{_CONNECTIVE_WORDS}){{1,2}}(?={_CALL})"
    rf"|(?:{_ASSUMPTION_WORDS})(?=\$?[A-Z])"
    rf"|(?m:^)(?:{_NUMBERING}) *(?={_CALL})"
)
# Matches the start of X ~ binomial(4, p), or of X | N ~ binomial(N, p).
DISTRIBUTION_DECLARATION = re.compile(
    r"\w+(?: ?(?:[|∣]|\\mid) ?\w+)?(?:, ?[\w.…]+){0,50} ?(?:[~∼]|\\sim) ?[A-Za-z_]+ ?\("
)


def normalize_prose(tokens: list[Node], source: Source) -> Iterator[Node]:
    depth, prefix_end = 0, 0  # bracket depth in this line; end offset of the last prefix
    previous = Node("_END", "\n", 0, 0)
    in_query = False  # reset for each statement
    for token in tokens:
        is_first = previous.type == "_END"
        in_query &= not is_first
        if token.start >= prefix_end and (is_first or (not depth and previous.text in (",", "."))):
            prefix = CLAUSE_PREFIX.match(source.normalized_text, token.start)
            if prefix and not _is_possibly_local(prefix, source, in_query):
                in_query |= bool(prefix["query"])
                yield from _generate_prefix_tokens(prefix)
                prefix_end = prefix.end()
            elif is_first and DISTRIBUTION_DECLARATION.match(source.normalized_text, token.start):
                yield Node("NAME", "var", token.start, token.start)
        depth += (token.type in ("OPEN", "INDEX")) - (token.type == "CLOSE")
        depth, previous = depth * (token.text != "\n"), token
        if token.start >= prefix_end:
            yield token
        elif token.end > prefix_end:  # Chinese puts no space after a word
            text = source.normalized_text[prefix_end : token.end]
            yield Node(token.type, text, prefix_end, token.end)


def _is_possibly_local(prefix: re.Match[str], source: Source, in_query: bool) -> bool:
    """Return whether the assumption that `prefix` starts may apply to only part of the problem.

    That holds after a question, for an "if" before one of several questions, and in
    "If C, A and B are …".
    """
    if in_query:
        return not prefix["query"] and prefix[0].strip().lower() != "and"
    if not prefix[0].lower().startswith(("if", "若", "如果")):
        return False
    query_lines = _find_query_lines(source)
    line = source.get_location([Node("", "", *prefix.span())]).line
    if line in query_lines:
        return len(query_lines) > 1
    return not re.compile(_CALL).match(source.normalized_text, prefix.end())


@lru_cache(maxsize=1)
def _find_query_lines(source: Source) -> set[int]:
    lines = enumerate(source.normalized_text.split("\n"), 1)
    return {line_number for line_number, line in lines if re.search(_QUERY_WORDS, line)}


def _generate_prefix_tokens(prefix: re.Match[str]) -> Iterator[Node]:
    if prefix["query"]:
        yield Node("NAME", "find", *prefix.span("query"))
    if prefix["label"]:
        yield Node("STRING", prefix["label"].strip(), *prefix.span("label"))
        yield Node("COLON", ":", *prefix.span("label"))
