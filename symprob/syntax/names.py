"""Built-in names, their aliases, and name normalization."""

import re
import unicodedata
from collections.abc import Container
from functools import lru_cache

from symprob.core.terms import ONE, Call
from symprob.core.terms.nodes import Function, MeasureKind

_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon phi chi psi omega"
)
GREEK_LETTERS = {word: chr(ord("α") + offset) for offset, word in enumerate(_GREEK_NAMES.split())}
GREEK_LETTERS |= {"varepsilon": "ε", "vartheta": "θ", "varphi": "φ"}
SUBSCRIPTS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")
MAX_SEGMENTED_LENGTH = 200  # characters; a longer word is not split into juxtaposed names

SAMPLE_SPACE = "Ω"
CONSTANTS = {"e": Call("exp", (ONE,)), "π": Call("pi")}
PROBABILITY_NAMES = frozenset({"P", "p", "Pr", "pr", "Prob", "prob"})
MEASURES: dict[str, MeasureKind] = {
    "E": "E",
    "Var": "Var",
    "var": "Var",
    "V": "Var",
    "D": "Var",
    "SD": "SD",
    "sd": "SD",
    "Cov": "Cov",
    "cov": "Cov",
    "entropy": "entropy",
    "H": "entropy",
    "information": "information",
    "I": "information",
    "prior": "prior",
    "posterior": "posterior",
    "count": "count",
    "N": "count",
}
# name -> (function, arity); an arity of None means one or more arguments.
FUNCTIONS: dict[str, tuple[Function, int | None]] = {
    "sqrt": ("sqrt", 1),
    "exp": ("exp", 1),
    "abs": ("abs", 1),
    "Γ": ("gamma", 1),
    "log": ("log", 1),
    "ln": ("log", 1),
    "log2": ("log2", 1),
    "log10": ("log", 1),
    "min": ("min", None),
    "max": ("max", None),
    "root": ("root", 2),
    "C": ("binomial", 2),
    **dict.fromkeys(("binomial", "binom", "choose", "comb", "nCr"), ("binomial", 2)),
    "factorial": ("factorial", 1),
}
PREFIX_FUNCTIONS = frozenset({"log", "ln", "log2", "log10", "sqrt"})
STATISTIC_NAMES = frozenset({*PROBABILITY_NAMES, *MEASURES})

BINOMIAL_PREFIX = re.compile(r"C_(\d+)")  # with an exponent, a binomial coefficient: C_5^2
# Matches the start of A_5^2 or C₅², or the end of 5P2.
COMBINATORIAL_PATTERN = r"[ACP]?_\d+|[ACP][\d₀-₉]+"
OPERATOR_LETTERS = {"U": "OR", "u": "OR", "v": "OR", "n": "AND"}  # ASCII forms, as in P(A U B)
# Between two events, these are more likely an operator than a third event.
OPERATOR_HOMOGLYPHS = frozenset({*OPERATOR_LETTERS, *"IlVNxΔ"})
EMPTY_SET_ALIASES = frozenset({*"ΦφϕØø", "empty"})  # AB = Φ

_BOOLEAN_ALIASES = {"true": "true t yes y 1 是", "false": "false f no n 0 否"}
BOOLEAN_STATES = {
    word: state for state, words in _BOOLEAN_ALIASES.items() for word in words.split()
}


@lru_cache(maxsize=4096)
def normalize_name(name: str) -> str:
    """Return the canonical form of `name`: Y_1 -> Y1, Y₁ -> Y1, theta -> θ."""
    name = re.sub(r"(?<=[^\W\d_])_(?=\d)", "", name.translate(SUBSCRIPTS))
    stem = name.rstrip("0123456789")
    return unicodedata.normalize("NFC", GREEK_LETTERS.get(stem, stem) + name[len(stem) :])


def format_indexed_name(stem: str, indices: list[str]) -> str:
    """Join `stem` and `indices` into one name: Y[1, 2] -> Y_1_2, Y[a] -> Y_a."""
    return "_".join([stem, *indices])


def segment_name(word: str, known_names: Container[str]) -> list[tuple[str, ...]]:
    """Return up to two segmentations of `word` into shorter `known_names`: AB -> (A, B)."""
    if len(word) > MAX_SEGMENTED_LENGTH:
        return []
    segmentations: dict[int, list[tuple[str, ...]]] = {0: [()]}
    for end in range(1, len(word) + 1):
        candidates = [
            (*segmentation, word[start:end])
            for start, prefix_segmentations in segmentations.items()
            if end - start < len(word) and word[start:end] in known_names
            for segmentation in prefix_segmentations
        ]
        if candidates:
            segmentations[end] = candidates[:2]
    return segmentations.get(len(word), []) if word else []
