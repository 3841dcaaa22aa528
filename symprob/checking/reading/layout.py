"""Two-dimensional layout in plain text: stacked fractions, columns and wrapped lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from symprob.core.diagnostics import get_display_width
from symprob.formats.workings.document import COLUMN_BREAK, THIN_SPACE, Line
from symprob.formats.workings.mapped_text import MappedText

WHITESPACE = f" \t{THIN_SPACE}"
FRACTION_BAR = re.compile(r"[-_─—]{3,}")
HORIZONTAL_RULE = re.compile(r"[-=_─━═|:+*\s]{3,}")
COLUMN_GAP = re.compile(r"(?<=\S)(?: {3,}+|[^\S\t]*+\t\s*+)(?=[^-+×·*/=≈\s])")
RELATION = re.compile("[=≈≤≥<>∝≠]")
BULLET = re.compile(
    r""" *(?:•|[-*](?= +[^\d\s(.]| .*=)|[-*+](?= +[\d.]+%?\s*$)"""
    r"""|\+(?= +(?:[A-Za-z]{3}|[Pp]\([^()]*\) ?=)))"""
)
OPERAND = r"(?:Pr?\([^()]*\)|\\frac\{[^{}]*\}\{[^{}]*\})"
SUBTRAHENDS = re.compile(rf"\s*-(?:[\s\d.+*×·/-]*+{OPERAND})++\s*")
ENDS_IN_FORMULA = re.compile(rf"=[^=]*{OPERAND}\s*$")
LEADING_OPERATOR = re.compile(r"\s*+(?:d[θ-ω]|[+×·*/÷∪∩∧∨)\]≤]|-\s)")
LEADING_RELATION = re.compile(r"\s*[=≈]")
TRAILING_OPERATOR = re.compile(r"(?:[\d)}\s][-+×·*/÷]|[({\[])$")
ENDS_IN_OPERAND = re.compile(r"(?:[\d)\]}%²³⁰-⁹!]|\b\w)$")
NEW_CHAIN = re.compile(r"\s*[Pp]\([^()]*\) ?=")
WRAPPED_PROSE = re.compile(r"[A-Za-z,]\n\s*[a-z]+(?: [a-z]|[.,])")
MIN_COMMENT_COLUMN = 20
MAX_WRAPPED_LINES = 12  # within which an open bracket must close for the lines to be one step
DEPTH_CHANGES = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def flatten_fractions(lines: Sequence[Line]) -> list[Line]:
    """Return `lines` with each three-line fraction rewritten as `(numerator)/(denominator)`."""
    result: list[Line] = []
    index = 0
    while index < len(lines):
        rows = lines[index : index + 3]
        is_text = len(rows) == 3 and all(row.kind == "text" for row in rows)
        flattened = _flatten_fraction(*(row.content for row in rows)) if is_text else None
        result.append(lines[index] if flattened is None else Line("text", flattened))
        index += 1 if flattened is None else 3
    return result


def _flatten_fraction(
    numerator_line: MappedText, bar_line: MappedText, denominator_line: MappedText
) -> MappedText | None:
    bars = list(FRACTION_BAR.finditer(bar_line.text))
    is_table_rule = "=" not in bar_line.text and len(bar_line.text.split()) > 1
    if not bars or is_table_rule or "=" in _mask_brackets(denominator_line.text):
        return None
    # The left side may be on the line of the numerator: `P(A | B) = P(A, B)`.
    prefix_length = _mask_brackets(numerator_line.text).rfind("=") + 1
    numerators = _split_cells(numerator_line[prefix_length:], bars)
    denominators = _split_cells(denominator_line, bars)
    is_operand = all(re.search(r"\d|\w\(", part.text) for part in (*numerators, *denominators))
    if not is_operand or not len(numerators) == len(denominators) == len(bars):
        return None
    parts, offset = [numerator_line[:prefix_length]], 0
    for bar, numerator, denominator in zip(bars, numerators, denominators, strict=True):
        fraction = " (" + numerator + ")/(" + denominator + ") "
        parts += [bar_line[offset : bar.start()].strip(), fraction]
        offset = bar.end()
    return MappedText.concatenate_parts([*parts, bar_line[offset:].strip()])


def _mask_brackets(text: str) -> str:
    return re.sub(r"\([^()]*\)", lambda match: " " * len(match[0]), text)


def _split_cells(line: MappedText, bars: Sequence[re.Match[str]]) -> list[MappedText]:
    line = line.strip()
    return [line] if len(bars) == 1 else line.split(re.compile(r"\s{3,}"))


def join_wrapped_lines(lines: Sequence[Line]) -> list[Line]:
    """Return `lines` with each wrapped step joined. A comment beside a step follows that step."""
    result: list[Line] = []
    step_index = None  # in `result`, of the last line that is not blank and not a comment
    rows = list(_split_comments(lines))
    for index, line in enumerate(rows):
        content = line.content
        if line.kind not in ("text", "comment"):
            step_index = None
        elif line.kind == "text" and content.text.strip():
            previous = None if step_index is None else result[step_index].content
            bullet = BULLET.match(content.text)
            if bullet and (previous is None or _is_list_item(content, previous)):
                content = content[bullet.end() :].strip()
                content = " " * (bullet.end() - 1) + content
            elif step_index is not None and previous is not None:
                following = rows[index : index + MAX_WRAPPED_LINES]
                is_adjacent = step_index == len(result) - 1
                if _is_continued(previous.text, following, is_adjacent):
                    joined = previous[: len(previous.text.rstrip())] + " " + content.strip()
                    result[step_index] = Line("text", joined)
                    continue
            step_index = len(result)
        result.append(Line(line.kind, content))
    return result


def _split_comments(lines: Sequence[Line]) -> Iterator[Line]:
    """Yield each line, and then the column of text beside it, as a comment."""
    comment_column = None
    for line in lines:
        content = line.content
        if line.kind != "text":
            yield line
            continue
        is_indented = content.text.lstrip(f" {THIN_SPACE}").startswith("\t")
        is_indented = is_indented or _get_indent(content) == comment_column
        is_step = LEADING_OPERATOR.match(content.text) or LEADING_RELATION.match(content.text)
        is_second_column = content.text.lstrip(f" {THIN_SPACE}").startswith(COLUMN_BREAK)
        if is_second_column or (comment_column is not None and is_indented and not is_step):
            start = 0
        elif (comment_start := _find_comment(content.text)) is not None:
            start = comment_start
            comment_column = max(get_display_width(content.text[:start]), MIN_COMMENT_COLUMN)
        else:
            comment_column = None
            yield Line("text", MappedText()) if HORIZONTAL_RULE.fullmatch(content.text) else line
            continue
        if start:
            yield Line("text", content[:start])
        yield Line("comment", content[start:])


def _find_comment(text: str) -> int | None:
    """Return the index in `text` of the first column after a step, outside brackets, or None."""
    for gap in COLUMN_GAP.finditer(text):
        step = text[: gap.start()]
        is_step = RELATION.search(step) or LEADING_OPERATOR.match(step)
        is_incomplete = RELATION.fullmatch(step[-1]) or TRAILING_OPERATOR.search(step[-2:])
        is_prose = re.match(r"[^\W\d]{2,}(?!\w|\()|\d+ [^\W\d]", text[gap.end() :])
        is_in_vector = step.endswith(",") and _has_unclosed_vector(step)
        if is_step and not is_in_vector and (is_prose or not is_incomplete):
            return gap.end()
        if is_prose and COLUMN_BREAK in gap[0]:
            return gap.end()
    return None


def _has_unclosed_vector(text: str) -> bool:
    return max(map(text.rfind, "<⟨")) > max(map(text.rfind, ">⟩"))


def _get_indent(line: MappedText) -> int:
    return len(line) - len(line.text.lstrip(" "))


def _is_list_item(line: MappedText, previous: MappedText) -> bool:
    """Return False if the bullet of `line` is a minus that continues the formula `previous`."""
    is_subtraction = SUBTRAHENDS.fullmatch(line.text) and ENDS_IN_FORMULA.search(previous.text)
    return not is_subtraction and _get_indent(line) <= _get_indent(previous)


def _compute_bracket_depths(text: str) -> list[int]:
    return [0, *accumulate(DEPTH_CHANGES[bracket] for bracket in re.findall(r"[][(){}]", text))]


def _is_continued(previous: str, rows: Sequence[Line], is_adjacent: bool) -> bool:
    """Return whether the first of `rows` continues the `previous` line."""
    texts = [line.content.text for line in rows if line.kind != "comment"]
    text, previous_suffix = texts[0], previous.rstrip(WHITESPACE)[-12:]
    depth = _compute_bracket_depths(previous)[-1]
    is_new_chain = NEW_CHAIN.match(text) and "P" not in previous.rpartition("=")[2]
    if depth > 0 and not is_new_chain and min(_compute_bracket_depths("".join(texts))) <= -depth:
        return not re.match(r"\s*\w\)", text)
    if previous_suffix.endswith(",") and _has_unclosed_vector(previous):
        return not _has_unclosed_vector("<" + text) and "=" not in text
    if re.match(r"\s*(?:=|\([a-h]\)\s)", text):
        return False
    if is_adjacent and WRAPPED_PROSE.match(f"{previous_suffix[-1:]}\n{text}"):
        return True
    if ENDS_IN_OPERAND.search(previous_suffix) and LEADING_OPERATOR.match(text):
        return True
    return bool(TRAILING_OPERATOR.search(previous_suffix)) and not is_new_chain
