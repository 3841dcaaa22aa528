"""Conversion of HTML, as saved by a course system's editor or R Markdown, to Markdown."""

import re
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from itertools import count
from string import ascii_lowercase

from symprob.formats.workings.document import PICTURE

BLOCK_TAGS = frozenset({"p", "div", "li", "tr", "table", "blockquote", "ol", "ul"})
HEADING_TAGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
HIDDEN_TAGS = frozenset({"script", "style", "head", "nav", "button", "s", "strike", "del"})
OBJECT_TAGS = frozenset({"svg", "math", "object", "iframe"})
CODE_CLASS = re.compile(r"\b(?:r|python|ipython\d?)\b")
HTML_TAG = re.compile(r"(?i)</(?:p|div|span|li|body|su[bp]|pre|td|b|i|em|strong)>|<(?:br|img)\b")
HTML_ENTITY = re.compile(r"&(?:lt|gt|amp|nbsp|quot|#\d+);")
SCRIPT_PREFIXES = {"sup": "^{", "sub": "_{"}
CLOSING_TEXT = {"sup": "}", "sub": "}", "td": " |", "th": " |", "pre": "\n```\n"}


def convert_if_html(content: str) -> str:
    """Return `content`, a cell of a course system's export, converted to Markdown if it is HTML."""
    if HTML_TAG.search(content):
        return convert_html(content)
    return unescape(content) if HTML_ENTITY.search(content) else content


def convert_html(content: str) -> str:
    converter = _HtmlConverter()
    converter.feed(content)
    converter.close()
    return re.sub(r"\n\s*\n", "\n", "".join(converter.parts)).strip()


class _HtmlConverter(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden_tag: str | None = None  # the element whose content is being skipped
        self.hidden_depth = 0
        self.is_in_tex = False  # within the LaTeX source of a typeset formula
        self.is_preformatted = self.is_in_row = False
        self.container_class = ""
        self.item_labels: list[Iterator[str]] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        if "tex" in attributes.get("encoding", attributes.get("type", "")).split("text")[-1]:
            self.is_in_tex = True  # MathML's annotation, or MathJax's script
            if self.parts[-1:] == [PICTURE]:
                self.parts.pop()
        elif self.hidden_tag:
            self.hidden_depth += tag == self.hidden_tag
        elif formula := attributes.get("data-equation-content"):  # an image with LaTeX source
            self.parts.append(f"${formula}$")
        elif tag == "img":
            self.parts.append(PICTURE)
        elif tag in HIDDEN_TAGS | OBJECT_TAGS or attributes.get("aria-hidden") == "true":
            self.hidden_tag, self.hidden_depth = tag, 1
            self.parts += [PICTURE] * (tag in OBJECT_TAGS)
        else:
            self.parts.append(self._open_element(tag, attributes))

    def _open_element(self, tag: str, attributes: dict[str, str]) -> str:
        match tag:
            case "pre":
                self.is_preformatted = True
                language = CODE_CLASS.search(f"{attributes.get('class')} {self.container_class}")
                return f"\n```{language[0] if language else ''}\n"
            case "div":
                self.container_class = attributes.get("class", "")
            case "ol" if attributes.get("type") == "a" or "alpha" in attributes.get("style", ""):
                letters = ascii_lowercase[_get_list_start(attributes) - 1 :]
                self.item_labels.append(f"({letter}) " for letter in letters)
            case "ol":
                numbers = count(_get_list_start(attributes))
                self.item_labels.append(f"{number}. " for number in numbers)
            case "ul":
                self.item_labels.append(iter(()))
            case "li" if self.item_labels:
                return "\n" + next(self.item_labels[-1], "")
            case "tr":
                self.is_in_row = True
                return "\n|"
        if tag in HEADING_TAGS:
            return "\n# "
        return self._get_separator(tag) or SCRIPT_PREFIXES.get(tag, "")

    def handle_endtag(self, tag: str) -> None:
        if self.is_in_tex:
            self.is_in_tex = False
        elif self.hidden_tag:
            self.hidden_depth -= tag == self.hidden_tag
            self.hidden_tag = self.hidden_tag if self.hidden_depth else None
        else:
            self.is_in_row &= tag != "tr"
            self.is_preformatted &= tag != "pre"
            del self.item_labels[len(self.item_labels) - (tag in ("ol", "ul")) :]
            self.parts.append(CLOSING_TEXT.get(tag, self._get_separator(tag) * (tag != "br")))

    def _get_separator(self, tag: str) -> str:
        if tag in ("td", "th"):
            return " "
        if tag == "br" or tag in BLOCK_TAGS or tag in HEADING_TAGS:
            return " " if self.is_in_row else "\n"
        return ""

    def handle_data(self, data: str) -> None:
        if self.is_in_tex or not self.hidden_tag:
            self.parts.append(data.replace("\n", " ") if self.is_in_row else data)


def _get_list_start(attributes: dict[str, str]) -> int:
    start = attributes.get("start", "")
    return max(1, int(start[:4])) if start.isdecimal() else 1
