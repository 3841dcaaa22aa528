"""LaTeX's `cases` environment, as the language's `a if condition else b`."""

from itertools import groupby

from symprob.syntax.tree import Node

CONDITION_WORDS = {"if", "for", "when", "若", "当"}
DEFAULT_WORDS = {"otherwise", "else", "其他", "其它", "否则"}


def rewrite_cases(tokens: list[Node]) -> list[Node]:
    """Return `tokens` with each environment in brackets. A case that it omits has the value 0."""
    output: list[Node] = []
    start = None
    for token in tokens:
        if token.type == "CASES" and token.text.startswith("\\begin"):
            start = len(output)
        elif token.type == "CASES" and token.text.startswith("\\end") and start is not None:
            opening, *body = output[start:]
            rows = [list(row) for is_end, row in groupby(body, _is_row_end) if not is_end]
            closing = Node("CLOSE", ")", token.start, token.end)
            output[start:] = [
                Node("OPEN", "(", opening.start, opening.end),
                *_join_rows(rows, token),
                closing,
            ]
            start = None
            continue
        if start is None or token.type != "_END":
            output.append(token)
    return [Node("STRAY", t.text, t.start, t.end) if t.type == "CASES" else t for t in output]


def _is_row_end(token: Node) -> bool:
    return token.text == "\\"


def _join_rows(rows: list[list[Node]], end: Node) -> list[Node]:
    output: list[Node] = []
    for row in rows:
        index = next((i for i, token in enumerate(row) if token.text == "&"), len(row))
        value, condition = _strip_punctuation(row[:index]), _strip_punctuation(row[index + 1 :])
        condition = (
            condition[1:] if condition and condition[0].text in CONDITION_WORDS else condition
        )
        if not condition or condition[0].text in DEFAULT_WORDS:
            return [*output, *value]
        keywords = [
            Node(word.upper(), word, row[index].start, row[index].end) for word in ("if", "else")
        ]
        output += [*value, keywords[0], *condition, keywords[1]]
    return [*output, Node("NUMBER", "0", end.start, end.end)]


def _strip_punctuation(tokens: list[Node]) -> list[Node]:
    return tokens[:-1] if tokens and tokens[-1].text in ",.;" else tokens
