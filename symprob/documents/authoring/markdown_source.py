"""Placeholders in Markdown: `{{value digits=3: P(A | B)}}`, and code blocks marked `symprob`."""

import re
from collections.abc import Iterator
from urllib.parse import quote

from markdown_it import MarkdownIt

from symprob.core.diagnostics import suggest_name
from symprob.core.notation import Style
from symprob.core.notation.latex_renderer import INLINE_LATEX_RENDERER, LATEX_RENDERER
from symprob.core.terms import Expr
from symprob.documents import markup
from symprob.documents.authoring.expansion import PLACEHOLDER_OPTIONS
from symprob.documents.authoring.operands import MATH_ENVIRONMENT, ValueContext
from symprob.documents.authoring.source_document import (
    LINE_END_PATTERN,
    Placeholder,
    SourceDocument,
)
from symprob.documents.outline import Content
from symprob.output import markdown_renderer
from symprob.output.markdown_math import delimit_math, pad_math, protect_math
from symprob.pictures import Picture

# The question may hold one level of braces.
PLACEHOLDER_PATTERN = re.compile(
    r"\{\{ *(?P<kind>[a-z]+)(?P<options>(?:[ ,]+\w+=[^\s:,}]+)*) *"
    r"(?::(?P<argument>(?:[^{}\r\n]|\{[^{}\r\n]*\})*))?(?P<closed>\}\})?"
)
IN_PARAGRAPH = r"(?:(?!\n[ \t]*\r?\n).)"
# A formula may continue on the next line, unless that starts another block.
IN_FORMULA = r"(?:\\.|[^$\\`\n]|\n(?![ \t]*(?:[\r\n#|]|(?:[-+*]|\d+[.)])\s)))"
TEXT_COMMAND_PATTERN = re.compile(r"(\\(?:text(?:bf|it|rm)?|mbox)\{)[^{}]*\Z")
TOKEN_PATTERN = re.compile(
    rf"""
      <!--.*?--> | <(?P<tag>pre|code|script|style)\b.*?</(?P=tag)>
    | (?<!`)(?P<ticks>`+)(?!`){IN_PARAGRAPH}*?(?<!`)(?P=ticks)(?!`)
    | (?P<math>\$\${IN_PARAGRAPH}*?\$\$
        | \$(?!\s){IN_FORMULA}+(?<!\s)\$(?!\d)
        | (?<!\d)(?<!\d\s)\${IN_FORMULA}+\$(?![^\s.,;:!?)])  # Jupyter allows inner spaces
        | \\\({IN_PARAGRAPH}*?\\\) | \\\[{IN_PARAGRAPH}*?\\\]
        | \\begin\{{(?P<environment>{MATH_ENVIRONMENT})\}}.*?\\end\{{(?P=environment)\}})
    | \\. | (?P<braces>\{{(?=\{{))
    """,
    re.S | re.X,
)


class MarkdownDocument(SourceDocument):
    def iter_placeholders(self) -> Iterator[Placeholder]:
        line_ends = (match.end() for match in LINE_END_PATTERN.finditer(self.text))
        line_offsets = [0, *line_ends, len(self.text)]
        offset = 0
        for block in MarkdownIt().parse(self.text.removeprefix("\ufeff")):
            if block.type not in ("fence", "code_block") or not block.map:
                continue
            start_line, end_line = block.map
            block_start = line_offsets[start_line]
            yield from self._iter_prose_placeholders(offset, block_start)
            offset = line_offsets[end_line]
            language, _, options = block.info.strip().partition(" ")
            if language == "symprob":
                if end_line - start_line < block.content.count("\n") + 2:
                    hint = f"End it with {block.markup}."
                    raise self.create_error(block_start, "this problem has no end", hint)
                start = block_start + self.text.startswith("\ufeff", block_start)
                content_start = line_offsets[start_line + 1]
                yield Placeholder(start, offset, "problem", options, block.content, content_start)
        yield from self._iter_prose_placeholders(offset, len(self.text))

    def render_display(self, content: Content, style: Style, placeholder: Placeholder) -> str:
        renderer = markup.ContentRenderer(
            markdown_renderer.render_prose,
            markdown_renderer.render_blocks,
            self._render_picture_link,
            "\n",
        )
        line_prefix = self.get_line_prefix(placeholder.start).removeprefix("\ufeff")
        margin = re.match(r"[\s>]*(?:(?:[-+*]|\d+[.)])\s+)?", line_prefix)
        assert margin, f"margin pattern does not match line prefix {line_prefix!r}"
        # A block becomes a separate paragraph within the enclosing list item or block quote.
        text = renderer.render_content(content, style)
        preceding_text = self.text[: placeholder.start - len(line_prefix)]
        previous_line_end = len(preceding_text.removesuffix("\n").removesuffix("\r"))
        previous_line = self.get_line_prefix(previous_line_end)
        if margin[0] != line_prefix:
            text = f"\n\n{text}"
        elif not line_prefix.strip("> \t") and previous_line.strip("> \t`~"):
            text = f"\n{text}"
        if re.match(r"[ \t]*(?:\r?\n[ \t]*(?:\r?\n|\Z)|\Z)", self.text[placeholder.end :]):
            text = text.rstrip("\n")
        elif not LINE_END_PATTERN.match(self.text, placeholder.end):
            text += "\n"
        return text.replace("\n", "\n" + re.sub(r"[^\s>]", " ", margin[0]))

    def render_inline_value(
        self, value: Expr, style: Style, placeholder: Placeholder, context: ValueContext
    ) -> str:
        before, after = self.text[: placeholder.start], self.text[placeholder.end :]
        if not placeholder.formula_span:
            formula = delimit_math(context.render_value(value, style, INLINE_LATEX_RENDERER))
            return pad_math(formula, before, after)
        latex = protect_math(context.render_value(value, style, LATEX_RENDERER))
        if command := TEXT_COMMAND_PATTERN.search(before, placeholder.formula_span[0]):
            return f"}}{latex}{command[1]}"  # close the text command, and reopen it after the value
        latex = context.group_value(latex)
        return latex + " " * bool(re.search(r"\\[A-Za-z]+\Z", latex) and after[:1].isalpha())

    def _render_picture_link(self, picture: Picture) -> str:
        name = f"{self.stem}-figure-{len(self.pictures) + 1}.svg"
        self.pictures[name] = picture.svg()
        return markup.render_markdown_image(picture, quote(name)) + "\n"

    def _iter_prose_placeholders(self, start: int, end: int) -> Iterator[Placeholder]:
        for token in TOKEN_PATTERN.finditer(self.text, start, end):
            if token["math"]:
                matches = list(PLACEHOLDER_PATTERN.finditer(self.text, *token.span()))
            else:
                match = token["braces"] and PLACEHOLDER_PATTERN.match(self.text, token.start())
                matches = [match] if match else []
            formula_span = token.span() if token["math"] else None
            yield from (
                self._parse_placeholder(match, formula_span)
                for match in matches
                if _is_symprob_placeholder(match)
            )

    def _parse_placeholder(
        self, match: re.Match[str], formula_span: tuple[int, int] | None
    ) -> Placeholder:
        if not match["closed"]:
            hint = "End it with }}."
            raise self.create_error(match.start(), "this placeholder is not closed", hint)
        argument = match["argument"] or ""
        argument_offset = max(match.start("argument"), match.start())
        return Placeholder(
            *match.span(), match["kind"], match["options"], argument, argument_offset, formula_span
        )


def _is_symprob_placeholder(match: re.Match[str]) -> bool:
    """Return whether `match` is a symprob placeholder, since other tools also use double braces.

    A misspelled kind with an argument counts as one, so that it is reported.
    """
    if match["argument"] is None:
        return match["kind"] in PLACEHOLDER_OPTIONS and bool(match["closed"])
    return suggest_name(match["kind"], PLACEHOLDER_OPTIONS) is not None
