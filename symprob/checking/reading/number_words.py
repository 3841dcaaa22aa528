"""Numbers in English or Chinese words, rewritten in digits."""

import re
from collections.abc import Callable, Collection

from symprob.formats.workings.mapped_text import MappedText

type Rewrite = str | Callable[[re.Match[str]], str]

SMALL_NUMBERS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen"
    "|sixteen|seventeen|eighteen|nineteen"
)
TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
CHINESE_DIGITS = "零一二三四五六七八九"
VALUE_BY_WORD = {
    **{word: value for value, word in enumerate(SMALL_NUMBERS.split("|"))},
    **{word: value for value, word in enumerate(CHINESE_DIGITS)},
    **{word: 10 * value for value, word in enumerate(TENS.split("|"), 2)},
    "a": 1,
    "两": 2,
}
SCALE_BY_WORD = {"hundred": 100, "thousand": 1000, "million": 10**6}
SCALE_BY_WORD |= {"十": 10, "百": 100, "千": 1000, "万": 10**4}
# The denominators that are not a number with "th" after it.
IRREGULAR_DENOMINATORS = {
    "half": "two",
    "halves": "two",
    "third": "three",
    "quarter": "four",
    "fifth": "five",
    "eighth": "eight",
    "ninth": "nine",
    "twelfth": "twelve",
}
IRREGULAR_DENOMINATORS |= {tens[:-1] + "ieth": tens for tens in TENS.split("|")}

_WORD = rf"(?:{TENS}|{SMALL_NUMBERS}|hundred|thousand|million)\b"
_NO_DENOMINATOR = r"(?!-\w+(?:th|rd)s?\b)"  # the twenty of "one twenty-fifth" is in the denominator
_CARDINAL = rf"(?:a (?=hun|tho|mil))?{_WORD}(?:[- ]{_WORD}{_NO_DENOMINATOR}){{0,4}}"
_ORDINALS = [
    *IRREGULAR_DENOMINATORS,
    *(f"{word}th" for word in [*SMALL_NUMBERS.split("|"), "hundred", "thousand"]),
]
INTEGER = rf"(?:\d{{1,9}}(?:,000){{0,3}}|{_CARDINAL})"
DENOMINATOR = rf"(?:(?:{TENS})-)?(?:{'|'.join(_ORDINALS)})s?\b"
# A fast prefilter, so that most lines skip `REWRITES`.
NUMBER_WORD = re.compile(
    rf"{SMALL_NUMBERS}|{TENS}|{'|'.join([*IRREGULAR_DENOMINATORS, *SCALE_BY_WORD])}"
    r"|\d ?[a-z]|50[-/]50|[分半]"
)
CHINESE_INTEGER = rf"(?:\d{{1,9}}|[{CHINESE_DIGITS}两十百千万]{{1,9}})"
START = r"(?aim)(?<![\w.,/-])"
RATIO_WORDS = r"(?:out of|in|over|divided by)(?: every)?"
# "Half", "a third" and "one" are values only at these positions in a sentence.
VALUE_LOOKAHEAD = r"(?= *(?:$|[.,;!。]|chance|parameters|of the time))"
VALUE_LOOKBEHIND = r"(?:^|(?<=[=≈:.)\d] )|(?<=\bis )|(?<=\bare )|(?<=\bhas )|(?<=\bneed ))"


def parse_integer(words: str) -> int:
    """Return the value of "twenty-nine", 二十九 or 29."""
    if words[0].isdecimal():
        return int(words.replace(",", ""))
    groups: list[int] = []  # the thousands, the hundreds and so on
    for word in re.findall(r"[a-z]+|[^- ]", words.lower()):
        if scale := SCALE_BY_WORD.get(word):
            scaled = sum(group for group in groups if group < scale) or 1
            groups = [*(group for group in groups if group >= scale), scaled * scale]
        else:
            groups.append(VALUE_BY_WORD[word])
    return sum(groups)


def _rewrite_ratio(match: re.Match[str]) -> str:
    return f"{parse_integer(match[1])}/{parse_integer(match[2])}"


def _rewrite_fraction(match: re.Match[str]) -> str:
    regular_ordinal = re.sub(
        "|".join(IRREGULAR_DENOMINATORS),
        lambda part: IRREGULAR_DENOMINATORS[part[0]],
        match[2].lower(),
    )
    numerator = parse_integer(match[1] or "one")
    denominator = parse_integer(regular_ordinal.removesuffix("s").removesuffix("th"))
    # "The twenty-fifth" is an ordinal, not 20/5.
    return f"{numerator}/{denominator}" if numerator < denominator else match[0]


def _rewrite_decimal(match: re.Match[str]) -> str:
    integer_part = parse_integer(match[1] or "0")
    digit_words = re.findall(r"[a-z]+|[^ .]", (match[2] or "").lower())
    fractional_part = "".join(str(parse_integer(word)) for word in digit_words)
    return f"{integer_part}.{fractional_part}".rstrip(".")


def _rewrite_percentage(match: re.Match[str]) -> str:
    return _rewrite_decimal(match) + "%"


def _rewrite_chinese_fraction(match: re.Match[str]) -> str:
    numerator, denominator = parse_integer(match[2]), parse_integer(match[1])
    if denominator in (1000, 10**4):
        return f"{numerator}e-{len(str(denominator)) - 1}"
    return f"{numerator}/{denominator}"


REWRITES: list[tuple[str, Rewrite]] = [
    (r"(?i)\bfifty[- ]fifty|\b50-50\b(?! ?=)|\b50/50(?= chance)", "1/2"),
    (
        rf"{START}({INTEGER})(?: chances?| times?)? {RATIO_WORDS} ({INTEGER})(?![.,]?\d)",
        _rewrite_ratio,
    ),
    (rf"(?<=\d) {RATIO_WORDS} (?=\d)", "/"),
    (rf"{START}({_CARDINAL})[- ]({DENOMINATOR})", _rewrite_fraction),
    (rf"{START}(?<!the )(?:(a) |(?=half))({DENOMINATOR}){VALUE_LOOKAHEAD}", _rewrite_fraction),
    (
        rf"{START}({_CARDINAL})(?: point((?: (?:{SMALL_NUMBERS}))+))? per ?cent\b",
        _rewrite_percentage,
    ),
    (
        rf"{START}(?:({_CARDINAL}) |{VALUE_LOOKBEHIND})point((?: (?:{SMALL_NUMBERS})\b)+)",
        _rewrite_decimal,
    ),
    (r"(?<=\d) ?per ?cent\b", "%"),
    (
        rf"{START}{VALUE_LOOKBEHIND}{_CARDINAL}{VALUE_LOOKAHEAD}",
        lambda match: str(parse_integer(match[0])),
    ),
    (rf"百分之({CHINESE_INTEGER})(?:[.点]([\d{CHINESE_DIGITS}]+))?", _rewrite_percentage),
    (rf"({CHINESE_INTEGER})分之({CHINESE_INTEGER})", _rewrite_chinese_fraction),
    ("(?<=[为是])一半", "0.5"),
]


def rewrite_number_words(line: MappedText, labels: Collection[str]) -> MappedText:
    """Return `line` with number words as digits: `two thirds` -> `2/3`.

    Words in `labels`, the problem's names and states, are unchanged, even `five`.
    """
    if not NUMBER_WORD.search(line.text.lower()):
        return line
    for pattern, rewrite in REWRITES:

        def replace_match(match: re.Match[str], rewrite: Rewrite = rewrite) -> str:
            if match[0].lower() in labels:
                return match[0]
            return rewrite if isinstance(rewrite, str) else rewrite(match)

        line = line.substitute(re.compile(pattern), replace_match)
    return line
