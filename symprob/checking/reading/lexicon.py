"""The closed word classes of English and Chinese, and patterns over sequences of them.

A sentence gives an answer only if its entire sequence of tags matches a pattern. Every word that is
not listed here has the tag `WORD`: it may name a subject, but never determines an answer.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

CJK = "\u3400-\u9fff"

WORDS_BY_TAG = {
    # Function words
    "DET": "the a an my our its their these those both two each 该 此 其",
    "PRONOUN": "it this that they there which 这 它 它们 两者 二者",
    "PERSON": "i me we us you one 我 我们",
    "COPULA": """is are was be been 's 're equal equals look looks seem seems appear appears
        remain remains 是 为 等于""",
    "GET": """get gets got give gives giving yield yields obtain find have expect comes leaves makes
        得 得到 可得 解得 有 共""",
    "AUXILIARY": "do does did will must should has to",
    "MODAL": "can could may might 能 可以 可能",
    "NOT": "not n't never non nor neither 不 非 未 没有 并非",
    "AND": "and 和 与 及 且",
    "OR": "or either 或 或者",
    "OF": "of from with for in on by at about 的 由",
    "GIVEN": "given conditioned conditional knowing observing 给定",
    "THAN": "than over",
    "RESULT": """so thus hence therefore consequently meaning 所以 故 因此 因而 从而 于是 即 综上
        可见 可知 说明""",
    "CAUSE": "because since as due 因为 由于",
    "CONTRAST": "but although though whereas while however 但 但是 虽然 而",
    "IF": "if iff whether unless suppose assume assuming would were 若 如果 是否 假设 假如",
    "WHEN": "when whenever 当",
    "TASK": "show prove verify check explain 证明 验证 求证",
    "FILLER": """then now finally actually also still just only really indeed clearly simply again
        obviously definitely totally completely statistically conditionally mutually marginally
        approximately approx roughly around nearly exactly almost uniquely i.e. here
        则 那么 大约 约 相互 条件 唯一 显然 仅""",
    "OPERATOR": "plus minus times divided multiplied",
    "POWER": "squared cubed",
    # The vocabulary of answers
    "ANSWER": "answer answers ans 答 答案",
    "FINAL": "final required correct 所求 最终",
    "SOLUTION": "solution sol soln response conclusion 解 解答 结论",
    "PROBABILITY": "probability probabilty prob chance chances likelihood result value 概率 结果",
    "CLAIM": "statement claim assertion 命题",
    "YES": "yes yeah yep 是的 对 √ ✓ ✔",
    "NO": "no nope 否 错 ✗",
    "TRUE": "true hold holds 成立 正确 真",
    "FALSE": "false fails incorrect 错误 假",
    "INDEPENDENT": "independent independant indep separated d-separated d_separated dsep 独立 分离",
    "DEPENDENT": "dependent dependant d-connected 相关",
    "EXCLUSIVE": "disjoint exclusive 互斥 互不相容",
    "SEPARATE": "d-separate d-separates separates",
    "NECESSARILY": "necessarily always guaranteed 一定 必",
    "DETERMINE": """determine determined determinable tell say know found calculate calculated
        compute computed decide decided 确定 判断 判定 求 求出 计算""",
    "IMPOSSIBLE": "impossible unable 无法 不足以",
    "UNDETERMINED": "undetermined indeterminate undeterminable unknown",
    "UNDEFINED": "undefined 无定义 无意义 没有定义 没有意义",
    "DEFINED": "defined well-defined exist 定义 存在",
    "ENOUGH": "enough sufficient 足 够",
    "INSUFFICIENT": "insufficient",
    "INFORMATION": "information info data facts 信息",
    "BETWEEN": "between 介于",
    "MOST": """most largest highest greatest maximum max map best predict predicted prediction
        classify classified class choose 最 最大 预测 判 判为 分类""",
    "MORE": "more larger greater higher",
    "NONE": "none empty nothing ∅ 无 空集",
    "OPEN": "open active unblocked 畅通",
    "BLOCKED": "blocked inactive closed 阻断 阻塞",
}
# NAME is a variable of the problem, ASIDE is prose in brackets, and STOP ends a clause.
TAGS = (*WORDS_BY_TAG, "WORD", "NAME", "MATH", "RELATION", "ASIDE", "COLON", "COMMA", "STOP")
TAG_BY_WORD = {word: tag for tag, words in WORDS_BY_TAG.items() for word in words.split()}
_WORDS_BY_MEASURE = {
    "E": "mean average expected expectation 期望 均值",
    "Var": "variance var 方差",
    "SD": "deviation sd std 标准差",
    "Cov": "covariance 协方差",
    "entropy": "entropy bit bits",
    "parameters": "parameters total 参数",
}
MEASURE_BY_WORD = {w: kind for kind, words in _WORDS_BY_MEASURE.items() for w in words.split()}

_CHARACTER_BY_TAG = {tag: chr(0x100 + index) for index, tag in enumerate(TAGS)}
_CHINESE_WORDS = sorted(
    (w for w in (*TAG_BY_WORD, *MEASURE_BY_WORD) if re.match(f"[{CJK}]", w)), key=len, reverse=True
)
_CHINESE_WORD = re.compile(f"({'|'.join(_CHINESE_WORDS)})")
# can't, cannot, isn't, they're, non-independent
_CONTRACTION = re.compile(r"(?i)(can)(?:not|'t)|(\w+)(n't|'re)|(it|that|there)('s)|(non)-(\w+)")


class Word(NamedTuple):
    tag: str
    text: str
    start: int  # in the source of the working


class Grammar:
    """A regular expression over tags, such as `(?P<subject> WORD+) COPULA NOT? INDEPENDENT`."""

    def __init__(self, pattern: str) -> None:
        encoded = re.sub(r"[A-Z]{2,}", lambda tag: _CHARACTER_BY_TAG[tag[0]], pattern)
        self._pattern = re.compile("".join(encoded.split()))

    def match_words(self, words: Sequence[Word]) -> dict[str, Sequence[Word]] | None:
        """Return the words of each named group, if all of `words` match."""
        encoded = "".join(_CHARACTER_BY_TAG[word.tag] for word in words)
        if not (match := self._pattern.fullmatch(encoded)):
            return None
        return {name: words[slice(*match.span(name))] for name in self._pattern.groupindex}

    def accepts_words(self, words: Sequence[Word]) -> bool:
        return self.match_words(words) is not None


def tag_word(text: str, start: int) -> Iterator[Word]:
    """Yield the tagged words of the prose token `text`: `isn't` -> `is`, `n't`."""
    if contraction := _CONTRACTION.fullmatch(text):
        parts = [*filter(None, contraction.groups()), *["not"] * bool(contraction[1])]
    else:
        parts = [text] if text.isascii() else [*filter(None, _CHINESE_WORD.split(text))]
    return (Word(TAG_BY_WORD.get(part.lower(), "WORD"), part, start) for part in parts)


def has_tag(words: Sequence[Word], *tags: str) -> bool:
    return any(word.tag in tags for word in words)
