"""The definitions of names in a working: `Let S be spam`, `S: spam`, `c for carp`."""

import re
from collections.abc import Collection, Iterable, Iterator

from symprob.checking.names.occurrences import normalize_name
from symprob.checking.reading.statements import Sentence

NAME = r"(?P<name>[A-Za-z][A-Za-z\d]*(?:_\{?\w+\}?)?(?:\s?=\s?[01]\b)?|[-+])"
DEFINITION_VERB = (
    r"(?::?=|:|\b(?:be|is|denotes?|means?|represents?|stands? for|for|as)\b|表示|为|是)"
)
ARTICLE = r"(?:\s*(?:the|an?) event(?: that| where| of)?\b)?"
ENTRY_END = (
    rf"[,;。，]|(?<!\w)and (?=(?:let )?\w+(?:\s?=\s?[01])?\s*(?:{DEFINITION_VERB}|the event))"
)
ENTRY_PREFIX = (
    r"(?i:^.*?(?:\b(?:let|define|writ(?:e|ing)|denote|event|here|where|say)\b|[设记令]|事件))?"
)
ENTRY_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"{ENTRY_PREFIX}\s*{NAME}\s*(?:{DEFINITION_VERB}|(?=the event)){ARTICLE}"
        r"(?P<definition>.+)",
        rf"{ENTRY_PREFIX}(?P<definition>[^=]+?)\s*(?:\bbe\b|=)\s*(?:P\()?{NAME}\)?[\s.]*$",
        rf"(?P<definition>[^=()]+)(?<!\b[Pp])(?<!\b[Pp]r)\({NAME}\)",
    )
]
MAX_ENTRY_LENGTH = 200  # characters


def find_legend(sentences: Iterable[Sentence], keys: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield (name, definition) for each name that `sentences` define and whose key is in `keys`."""
    for sentence in sentences:
        for entry in re.split(ENTRY_END, sentence.content.text):
            entry = entry.strip()[:MAX_ENTRY_LENGTH]
            for match in filter(None, (pattern.match(entry) for pattern in ENTRY_PATTERNS)):
                name = re.sub("[{}]", "", match["name"])
                if normalize_name(name) in keys and not _is_part_of_formula(match["definition"]):
                    yield name, match["definition"].strip(" .。\"'“”")
                    break


def _is_part_of_formula(definition: str) -> bool:
    return "P(" in definition or "|" in definition or definition.count("(") != definition.count(")")
