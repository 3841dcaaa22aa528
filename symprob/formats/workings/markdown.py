"""Reader for Markdown, R Markdown, Quarto and plain text, with embedded LaTeX and HTML."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from symprob.formats.workings import document
from symprob.formats.workings.document import Line, LineKind
from symprob.formats.workings.mapped_text import MappedText
lazy from symprob.formats.workings.latex import LatexExpander

type InlineRule = Callable[[StateInline, bool], bool]

# Lists, indented code, rules and underlined headings are not parsed: in a working the same
# characters are operators, aligned steps and fraction bars. Nor are links, which resemble products.
BLOCK_RULES = ("fence", "heading", "blockquote")
SPAN_RULES: dict[str, InlineRule] = {
    "escape": rules_inline.escape,
    "backticks": rules_inline.backtick,
    "image": rules_inline.image,
    "html_inline": rules_inline.html_inline,
    "entity": rules_inline.entity,
}
# A YAML header, and struck-out text.
HIDDEN_TEXT = re.compile(
    r"\A---\n(?:[\w-]+:.*\n(?:[ \t].*\n)*)+---$|~~[^\s~](?:[^~\n]*[^\s~])?~~", re.M
)
INLINE_MARKUP = re.compile(r"[*_`<&]|!\[")
LINE_PREFIX = re.compile(r"^(?: {0,3}> ?)+", re.MULTILINE)
HEADING_MARKS = re.compile(r"^[> ]*#+ *| +#+ *$| *\{[#.-][^{}]*\} *$")
CODE_LANGUAGE = re.compile(r"[{. ]*(?:r|python\d?|py|ipython\d?|julia|matlab|octave)\b", re.I)
R_ASSIGNMENT = re.compile(r"^ *[\w.]+ *<- *[\d(.]", re.MULTILINE)
INLINE_CODE = re.compile(r"`(?:r|\{(?:r|python)\}) +(.*)`", re.DOTALL)
TAG = re.compile(r"<(/?[A-Za-z][A-Za-z\d]*)")
TEXT_BY_TAG = {
    **dict.fromkeys(("br", "/p", "/div", "/li", "/tr", "/h1", "/h2", "/h3", "/h4"), "\n"),
    **dict.fromkeys(("/td", "/th"), document.CELL_SEPARATOR),
    **dict.fromkeys(("/sup", "/sub"), "}"),
    "sup": "^{",
    "sub": "_{",
    "img": document.PICTURE,
}
DISPLAY_DELIMITER, INLINE_DELIMITER = re.compile(r"\$\$"), re.compile(r"\$")
SPACED_SUBSCRIPT = re.compile(r" _ (?=\{)")  # spaced so that it starts no emphasis
LATEX_COMMAND = re.compile(r"(?<!\\)\\[A-Za-z]")
ESCAPED_COMMAND = re.compile(r"\\\\(?=[a-z]{2})")  # converters to Markdown write \\frac
# An asterisk between two operands multiplies, wherever Markdown would pair it.
ENDS_IN_OPERAND = re.compile(r"(?:[A-Za-z$]|[\d)\]}%] *)\Z")
STARTS_WITH_OPERAND = re.compile(r" *(?:[\d.(\\$]|[Pp]\()")


def read_markdown(source: MappedText) -> Iterator[Line]:
    return _MarkdownReader(source.substitute(HIDDEN_TEXT, "")).read_lines()


def remove_math_delimiters(text: MappedText) -> MappedText:
    return text.substitute(DISPLAY_DELIMITER, "\n").substitute(INLINE_DELIMITER, "")


@cache
def _create_parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"html": True}).enable([*BLOCK_RULES, *SPAN_RULES, "emphasis"])
    parser.disable(["text_join", "fragments_join"])  # both merge tokens, and lose their spans
    for name, rule in SPAN_RULES.items():
        parser.inline.ruler.at(name, _record_span(rule))
    return parser


def _record_span(rule: InlineRule) -> InlineRule:
    """Wrap `rule` to store its token's end offset in `meta["end"]`, which markdown-it omits."""

    def apply_rule(state: StateInline, silent: bool) -> bool:
        token_count = len(state.tokens)
        is_match = rule(state, silent)
        if is_match and len(state.tokens) > token_count:
            state.tokens[-1].meta["end"] = state.pos
        return is_match

    return apply_rule


class _MarkdownReader:
    def __init__(self, source: MappedText) -> None:
        self.source = source
        line_lengths = (len(line) + 1 for line in source.text.split("\n"))
        self.line_starts = [0, *accumulate(line_lengths)]
        self.expander: LatexExpander | None = None
        self.is_in_table = False

    def read_lines(self) -> Iterator[Line]:
        parser = _create_parser()
        tokens: list[Token] = []
        parser.block.parse(self.source.text, parser, {}, tokens)
        next_line = 0
        for token in tokens:
            if token.type in ("fence", "heading_open") and token.map:
                start_line, end_line = token.map
                yield from self._read_text("text", self._slice_lines(next_line, start_line))
                if token.type == "fence":
                    line_count = len(token.content.splitlines())
                    body = self._slice_lines(start_line + 1, start_line + 1 + line_count)
                    yield from self._read_fence(token.info, body)
                else:
                    heading = self._slice_lines(start_line, end_line).substitute(HEADING_MARKS, "")
                    yield from self._read_text("heading", heading)
                next_line = end_line
        yield from self._read_text("text", self._slice_lines(next_line, len(self.line_starts) - 1))

    def _slice_lines(self, start_line: int, end_line: int) -> MappedText:
        start = self.line_starts[start_line]
        end = self.line_starts[min(end_line, len(self.line_starts) - 1)]
        return self.source[start : max(start, end - 1)].substitute(LINE_PREFIX, "")

    def _read_fence(self, info: str, body: MappedText) -> Iterator[Line]:
        if CODE_LANGUAGE.match(info) or (not info.strip() and R_ASSIGNMENT.search(body.text)):
            return document.split_lines("code", body)
        kind: LineKind = "output" if "output" in info else "text"
        return document.split_lines(kind, self._expand_latex(body))

    def _read_text(self, kind: LineKind, text: MappedText) -> Iterator[Line]:
        # Emphasis and code spans end with their paragraph.
        paragraphs = text.split(re.compile(r"(?<=\n)(?=[ \t]*\n)"))
        plain_text = MappedText.concatenate_parts(map(self._remove_inline_markup, paragraphs))
        return document.split_lines(kind, self._expand_latex(plain_text))

    def _expand_latex(self, text: MappedText) -> MappedText:
        if not LATEX_COMMAND.search(text.text):
            text = text.substitute(ESCAPED_COMMAND, lambda _: "\\")
        if re.search(r"[\\&]|\{,\}", text.text):
            self.expander = self.expander or LatexExpander(is_document=False)
            text = self.expander.expand_text(text.substitute(SPACED_SUBSCRIPT, "_"))
        return remove_math_delimiters(text)

    def _remove_inline_markup(self, text: MappedText) -> MappedText:
        if not INLINE_MARKUP.search(text.text):
            return text
        parser, position = _create_parser(), 0
        parts, is_operator_stack = [], []
        tokens = parser.inline.parse(text.text, parser, {}, [])
        for token in tokens:
            # Of two delimiter characters, one becomes the token for both, and the other is emptied.
            end = token.meta.get("end", position + len(token.content or token.markup))
            if token.nesting > 0:
                is_operator_stack.append(_is_operator(text.text, position, end))
            is_retained = not token.nesting or is_operator_stack[-1]
            if token.nesting < 0:
                is_operator_stack.pop()
            if is_retained and end > position:
                parts.append(self._convert_token(token, text[position:end]))
            position = end
        return MappedText.concatenate_parts(parts)

    def _convert_token(self, token: Token, source: MappedText) -> MappedText:
        match token.type:
            case "image":
                return source.replace_text(document.PICTURE)
            case "code_inline" if code := INLINE_CODE.fullmatch(source.text):
                expression = source[slice(*code.span(1))]
                return document.INLINE_CODE_START + expression + document.INLINE_CODE_END
            case "code_inline":
                return source.strip("`")
            case "text_special" if token.info == "entity":
                return source.replace_text(token.content)
            case "html_inline":
                tag = match[1].lower() if (match := TAG.match(source.text)) else ""
                self.is_in_table = tag == "table" or (self.is_in_table and tag != "/table")
                return source.replace_text(TEXT_BY_TAG.get(tag, ""))
        return source.substitute(document.NEWLINE, " ") if self.is_in_table else source


def _is_operator(text: str, start: int, end: int) -> bool:
    """Return whether the emphasis that opens at `text[start:end]` is a product or a subscript."""
    left_operand = ENDS_IN_OPERAND.search(text, max(0, start - 4), start)
    if left_operand is None:
        return False
    is_adjacent = not left_operand[0].endswith(" ")
    return is_adjacent or (end - start == 1 and STARTS_WITH_OPERAND.match(text, end) is not None)
