"""Classification of the column headings of a class sheet or roster.

A heading is classified by all its words, never by one of them: "Total" is metadata, but "Total
probability" is not. An unrecognized heading may label answers, so it is never ignored.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

type HeadingKind = Literal["name", "identifier", "version", "metadata", "candidate"]

STOP_WORD = re.compile(
    r"what|is|please|enter|type|your|the|of|and|or|on|n|no|number|address|sis|sisid|integration"
    r"|s|first|middle|last|full|given|family|preferred|university|school|[你您]的"
)
NAME_WORD = re.compile(r"(?!user|file|login)(?:\w{3,})?names?|initials|\w*姓名|名字|姓|名")
PERSON_WORD = re.compile(r"(?:student|pupil)s?|学生")
IDENTIFIER_WORD = re.compile(
    r"ids?|sisid|identifier|e|mail|email|login|loginname|user|username|candidate|matriculation\w*"
    r"|\w*(?:学号|邮箱|账号|用户名)"
)
VERSION_WORD = re.compile(r"version|版本")
METADATA_WORD = re.compile(
    r"time|timestamp|date|start(?:ed)?|complet(?:ed|ion)|submi(?:tted|ssion)|modified|taken|elapsed"
    r"|duration|state|status|attempt|grade|score|marks?|points|earned|possible|total|auto|manual"
    r"|section|group|class|course|department|institution|quiz|item|question|feedback|comments?"
    r"|right|(?:in)?correct|\w*(?:时间|班级|成绩|得分|序号|状态)"
)
ANSWER_WORD = r"(?:final[ _])?(?:response|answer|working|solution)s?|答案|解答"
ORDINAL = re.compile(
    rf"(?i)(?P<keyword>(?:(?P<role>{ANSWER_WORD})(?: to| for)?[ _]?)?"
    r"(?:question|problem|exercise|task|part|q|第|问题|题目)?)[ ._#]*\(?"
    r"(?P<ordinal>[1-9]\d?(?:\.\d\d?)?(?:[a-z]| ?\([a-z])?|(?<![a-z])[a-z](?![(\[]))(?![a-z\d])"
    r"(?P<terminator>\)|[.:、题](?!\d)|$)?[ _.:-]*"
)
CANVAS_ITEM_ID = re.compile(r"\d{3,}: ")
# Google Forms, Microsoft Forms and Moodle name a grade's column after its question.
GRADE_OF_QUESTION = re.compile(r".* \[(?:Score|Feedback)\]|(?:Points|Feedback) - .*|/ ?[\d.,]+")


class Heading(Struct, frozen=True):
    kind: HeadingKind
    text: str  # without a Canvas item id or the ordinal
    ordinal: str = ""  # "1" for `Q1`, "2b" for `2(b)`
    has_answer_word: bool = False  # `Answer`, `Response 1`, `Q1 working`


def parse_headings(header: Sequence[str]) -> list[Heading]:
    """Parse each cell of `header`, in the context of its neighbours."""
    headings = list(map(parse_heading, header))
    for index, text in enumerate(header):
        is_canvas_score = (
            index > 0 and CANVAS_ITEM_ID.match(header[index - 1]) and re.fullmatch(r"[\d.,]+", text)
        )
        # The `ID` of Microsoft Forms numbers the responses, not the students.
        heading_pair = [cell.casefold() for cell in header[index : index + 2]]
        is_response_id = heading_pair == ["id", "start time"]
        if is_canvas_score or is_response_id:
            headings[index] = Heading("metadata", text)
    return headings


def parse_heading(cell: str) -> Heading:
    """Split `cell` into its ordinal and its text, and classify the text."""
    text = full_text = unicodedata.normalize("NFKC", cell).strip()
    if item_id := CANVAS_ITEM_ID.match(text):
        text = text[item_id.end() :]
    ordinal, has_answer_word = "", False
    match = ORDINAL.match(text)
    if match and (match["keyword"] or match["terminator"] is not None):
        ordinal = re.sub(r"[ (]", "", match["ordinal"]).casefold()
        text, has_answer_word = text[match.end() :], bool(match["role"])
    has_answer_word |= bool(re.fullmatch(rf"(?i)(?:your )?(?:{ANSWER_WORD})\W*", text))
    is_grade = GRADE_OF_QUESTION.fullmatch(full_text) or GRADE_OF_QUESTION.fullmatch(text)
    kind = "metadata" if is_grade else _classify_heading(text)
    return Heading(kind, text, ordinal, has_answer_word)


def _classify_heading(text: str) -> HeadingKind:
    without_parenthetical = re.sub(r"\s\(.*\)\W*$", "", text)
    spaced_text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", without_parenthetical)  # split camelCase
    words = re.findall(r"\d+|[^\W\d_]+", spaced_text.lower())

    def has_word(pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, words))

    vocabulary = (STOP_WORD, NAME_WORD, PERSON_WORD, IDENTIFIER_WORD, VERSION_WORD, METADATA_WORD)
    unknown_words = [
        word for word in words if not any(pattern.fullmatch(word) for pattern in vocabulary)
    ]
    if has_word(METADATA_WORD) or text.lower() in ("#", "no", "no."):
        # `Grade/10.00`, `Right answer 1`
        is_question = text.endswith("?") and "your" not in words
        is_metadata = not is_question and all(
            word.isdigit() or word == "answer" for word in unknown_words
        )
        return "metadata" if is_metadata else "candidate"
    if unknown_words:
        return "candidate"
    if has_word(VERSION_WORD):
        return "version"
    if has_word(IDENTIFIER_WORD) or (has_word(PERSON_WORD) and {"no", "number"} & set(words)):
        return "identifier"
    return "name" if has_word(NAME_WORD) or has_word(PERSON_WORD) else "candidate"
