r"""Placeholders in LaTeX: `\symprobvalue[digits=3]{P(A | B)}`, and the `symprob` environment."""

import re
from collections.abc import Iterator, Sequence

from symprob.core.notation import Style
from symprob.core.notation.latex_renderer import INLINE_LATEX_RENDERER
from symprob.core.terms import Expr
from symprob.documents import converters, markup
from symprob.documents.authoring.operands import MATH_ENVIRONMENT, ValueContext
from symprob.documents.authoring.source_document import Edit, Placeholder, SourceDocument
from symprob.documents.outline import Content

TOKEN_PATTERN = re.compile(
    r"""
      %[^\r\n]*
    | \\begin\s*\{(?P<literal>(?:[BL]?[Vv]erbatim|lstlisting|minted|comment|filecontents)\*?)\}
      .*?(?:\\end\{(?P=literal)\}|\Z)
    | \\(?:url|href|path)\{[^}]*\}
    | \\(?:verb\*?|lstinline(?:\[[^]]*\])?|mintinline(?:\[[^]]*\])?\{\w+\})
      (?:\{[^}\r\n]*\}|(?P<fence>[^\sA-Za-z])[^\r\n]*?(?P=fence))
    | \\begin\s*\{symprob\}(?:\[(?P<named>[^]]*)\])?(?P<problem>.*?)(?P<closed>\\end\{symprob\}|\Z)
    | \\symprob(?P<kind>[A-Za-z]*)(?:\[(?P<options>[^]]*)\])?
    | (?P<body>\\begin\s*\{document\}) | (?P<end>\\end\s*\{document\})
    | \\(?:usepackage|RequirePackage)\s*(?:\[[^]]*\]\s*)?\{(?P<packages>[^}]*)\}
    | (?P<math_open>\\[(\[] | \\begin\s*\{MATH_ENVIRONMENT\})
    | (?P<math_close>\\[)\]] | \\end\s*\{MATH_ENVIRONMENT\})
    | (?P<dollars>\$\$?) | (?P<paragraph>\n[ \t]*\r?\n)
    | \\.
    """.replace("MATH_ENVIRONMENT", MATH_ENVIRONMENT),
    re.S | re.X,
)
BRACE_PATTERN = re.compile(r"\\.|[{}]|(?:\r?\n[ \t]*){2}")
AMBIGUOUS_PERCENT_PATTERN = re.compile(r"\.\d+ %(?=[ \t]*\r?$)", re.MULTILINE)
OPENING_BRACE_PATTERN = re.compile(r"[ \t]*\{")
# Load amssymb only if no other package defines its symbols, since the definitions would conflict.
AMSSYMB_PREAMBLE = r"\ifdefined\varnothing\else\usepackage{amssymb}\fi"


class LatexDocument(SourceDocument):
    def iter_placeholders(self) -> Iterator[Placeholder]:
        formula_spans = list(self._find_formulas())
        for token in self._iter_tokens():
            if token["problem"] is not None:
                if not token["closed"]:
                    hint = r"End it with \end{symprob}."
                    raise self.create_error(token.start(), "this problem has no end", hint)
                if percent := AMBIGUOUS_PERCENT_PATTERN.search(self.text, *token.span("problem")):
                    message = "this % has two readings: a percentage, or a comment of TeX's"
                    hint = "Remove it, or the space before."
                    raise self.create_error(percent.end() - 1, message, hint)
                options, start = token["named"] or "", token.start("problem")
                yield Placeholder(*token.span(), "problem", options, token["problem"], start)
            elif token["kind"] is not None:
                start, stop, end = self._find_argument_span(token.end())
                argument, options = self.text[start:stop], token["options"] or ""
                formula_span = next(
                    (span for span in formula_spans if span[0] < token.start() < span[1]), None
                )
                kind = token["kind"]
                yield Placeholder(token.start(), end, kind, options, argument, start, formula_span)

    def render_display(self, content: Content, style: Style, placeholder: Placeholder) -> str:
        text = markup.LATEX_RENDERER.render_content(content, style).rstrip()
        # End the author's paragraph first, so that \raggedright does not apply to it.
        return r"\par" * text.startswith(r"{\raggedright") + text

    def render_inline_value(
        self, value: Expr, style: Style, placeholder: Placeholder, context: ValueContext
    ) -> str:
        latex = context.render_value(value, style, INLINE_LATEX_RENDERER)
        return context.group_value(rf"\ensuremath{{{latex}}}")

    def apply_edits(self, edits: Sequence[Edit]) -> str:
        generated_latex = "".join(text for _, _, text in edits)
        tokens = list(self._iter_tokens())
        package_offsets = {
            name.strip(): token.start()
            for token in tokens
            for name in (token["packages"] or "").split(",")
        }
        preamble_lines = (
            _list_preamble_lines(generated_latex, set(package_offsets)) if generated_latex else []
        )
        if converters.NON_LATIN_PATTERN.search(generated_latex):
            self.notes.append("Compile it with xelatex, in a font that has the problems' script.")
        body_offset = next((token.start() for token in tokens if token["body"]), None)
        if preamble_lines and body_offset is None:
            self.notes.append("The main document's preamble needs:\n" + "\n".join(preamble_lines))
        elif preamble_lines and body_offset is not None:
            # cleveref must be loaded after amsmath.
            offset = min(body_offset, package_offsets.get("cleveref", body_offset))
            edits = [*edits, (offset, offset, "".join(f"{line}\n" for line in preamble_lines))]
        return super().apply_edits(edits)

    def _iter_tokens(self) -> Iterator[re.Match[str]]:
        for token in TOKEN_PATTERN.finditer(self.text):
            if token["end"]:
                return
            yield token

    def _find_formulas(self) -> Iterator[tuple[int, int]]:
        """Yield the span of each formula, with its delimiters. An inner one comes first."""
        open_delimiters: list[re.Match[str]] = []
        for token in self._iter_tokens():
            closes_dollars = (
                open_delimiters
                and token["dollars"]
                and open_delimiters[-1]["dollars"] in (token[0], "$")
            )
            if token["paragraph"]:  # a formula cannot span paragraphs, so discard a stray $
                open_delimiters.clear()
            elif closes_dollars or (open_delimiters and token["math_close"]):
                opening = open_delimiters.pop()
                yield opening.start(), token.end()
                if (opening[0], token[0]) == ("$", "$$"):  # as in $a$$b$
                    open_delimiters.append(TOKEN_PATTERN.match(self.text, token.end() - 1) or token)
            elif token["dollars"] or token["math_open"]:
                open_delimiters.append(token)

    def _find_argument_span(self, offset: int) -> tuple[int, int, int]:
        """Return the span of the braced argument at `offset`, and the offset after its `}`.

        All three equal `offset` if no argument follows.
        """
        if not (opening := OPENING_BRACE_PATTERN.match(self.text, offset)):
            return offset, offset, offset
        depth = 0
        for brace in BRACE_PATTERN.finditer(self.text, offset):
            if brace[0].isspace():
                break
            depth += (brace[0] == "{") - (brace[0] == "}")
            if not depth:
                return opening.end(), brace.start(), brace.end()
        raise self.create_error(opening.end() - 1, "this brace is not closed", "Add the }.")


def _list_preamble_lines(generated_latex: str, loaded_packages: set[str]) -> list[str]:
    """Return the preamble lines that `generated_latex` requires in addition to `loaded_packages`.

    Loading a package again without options is harmless.
    """
    lines = {
        r"\usepackage{amsmath}": not loaded_packages & {"amsmath", "mathtools"},
        AMSSYMB_PREAMBLE: "amssymb" not in loaded_packages,
        markup.CTEX_PREAMBLE: markup.CHINESE_PATTERN.search(generated_latex)
        and not loaded_packages & {"ctex", "xeCJK", "CJKutf8"},
        markup.MISSING_GLYPH_CHECK: converters.NON_LATIN_PATTERN.search(generated_latex),
        r"\usepackage{tikz}": markup.TIKZ_BEGIN in generated_latex,
    }
    return [line for line, is_required in lines.items() if is_required]
