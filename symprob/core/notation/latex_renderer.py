"""Rendering of boxes as LaTeX for TeX with amsmath and amssymb, KaTeX, MathJax and pandoc."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from symprob.core.diagnostics import get_display_width
from symprob.core.notation.boxes import Box, BreakPoint, LayoutBox, TextBox
from symprob.core.notation.names import GREEK_LETTER_NAMES

LATEX_SYMBOLS = {
    "−": "-", "×": r"\times", "·": r"\cdot", "÷": r"\div", "±": r"\pm", "|": r"\mid",
    "∩": r"\cap", "∪": r"\cup", "∧": r"\wedge", "∨": r"\vee", "¬": r"\neg", "∅": r"\varnothing",
    "≠": r"\neq", "≤": r"\leq", "≥": r"\geq", "≈": r"\approx", "∝": r"\propto", "∈": r"\in",
    "⊂": r"\subset", "⊥": r"\perp", "→": r"\to", "←": r"\leftarrow", "↔": r"\leftrightarrow",
    "⇒": r"\Rightarrow", "∞": r"\infty", "∫": r"\int", "…": r"\ldots", "′": r"\prime",
    "⟨": r"\langle", "⟩": r"\rangle", "✓": r"\checkmark", "ℙ": r"\mathbb{P}", "²": "{}^2",
    "{": r"\{", "}": r"\}", "%": r"\%", "_": r"\_", "&": r"\&", "#": r"\#", "$": r"\$",
    "\\": r"\backslash", "~": r"\sim", "^": r"{}^{\wedge}", "<": "<", ">": ">",
    '"': r"{}^{\prime\prime}", "`": r"{}^{\backprime}", "√": r"\surd",
    **{letter: "\\" + name for letter, name in GREEK_LETTER_NAMES.items()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)), "ς": r"\varsigma",
}  # fmt: skip
# No escape inside \text is portable, so these characters are typeset in math mode.
MATH_ONLY_CHARACTER = re.compile(f"([{re.escape(''.join(LATEX_SYMBOLS))}])")
NON_GREEK_MATH_ONLY_CHARACTER = re.compile(f"(?![Α-ω]){MATH_ONLY_CHARACTER.pattern}")
GREEK_WORD = re.compile("[Α-ω]{4}|[Ά-ΐά-ΰϊ-ώ]")
SHAPE_TEMPLATES = {
    "fraction": r"\frac{%s}{%s}",
    "ratio": r"\frac{%s}{%s}",
    "power": "%s^{%s}",
    "subscript": "%s_{%s}",
    "bar": r"\bar{%s}",
    "overline": r"\overline{%s}",
    "sqrt": r"\sqrt{%s}",
    "binomial": r"\binom{%s}{%s}",
    "abs": r"\left\lvert %s\right\rvert ",
    "abridged": r"\underset{%s}{%s}",
    "bare": "%s",
}
LARGE_OPERATORS = {"Σ": r"\sum", "Π": r"\prod"}
BUILT_IN_FUNCTIONS = ("exp", "ln", "log", "min", "max", "Pr")

# Widths in Computer Modern, a digit being 1. Estimates are rounded up.
UPRIGHT_WIDTHS = {
    " ijl.,:;'!()[]f": 0.68,
    "rst-I": 0.8,
    "aceozg0123456789/": 1.0,
    "mMW": 1.85,
    "w": 1.45,
}
ITALIC_WIDTHS = {"ijlt": 0.85, "mw": 1.75, "MW": 2.2, "NHKX": 1.85}
SIGN_WIDTHS = {",;|[]!": 0.58, "()⟨⟩": 0.8, "/{}": 1.0, "Σ": 2.9, "∫": 2.1}


@dataclass(frozen=True)
class LatexRenderer:
    display: bool = True  # fractions are full size, so the brackets around them are large
    supports_layout: bool = True

    def render_box(self, box: Box) -> str:
        if isinstance(box, LayoutBox):
            return self._render_layout_box(box)
        fragments: list[str] = []
        for is_prose, group in groupby(_flatten_box(box), _is_prose):
            if is_prose:
                text = "".join(part.text for part in group if isinstance(part, TextBox))
                fragments.append(self.render_words(text))
            else:
                fragments += (
                    self._render_layout_box(part)
                    if isinstance(part, LayoutBox)
                    else self._render_text_box(part)
                    for part in group
                )
        return _join_latex(fragments)

    def render_words(self, text: str, command: str = "text") -> str:
        # \0 is a placeholder for the `{}` that keeps TeX from joining two hyphens into a dash.
        parts = get_math_character_pattern(text).split(text.replace("--", "-\0-"))
        return "".join(
            f"{{{LATEX_SYMBOLS[part]}}}" if index % 2 else rf"\{command}{{{part}}}"
            for index, part in enumerate(parts)
            if part
        ).replace("\0", "{}")

    def render_name(self, text: str) -> str:
        if text.isascii() and text.isalpha():
            return text if len(text) == 1 else rf"\mathit{{{text}}}"
        if text.isalpha() and text in LATEX_SYMBOLS:
            return LATEX_SYMBOLS[text]
        return self.render_words(text, "textit" if text.isascii() else "text")

    def measure_width(self, box: Box) -> float:
        match box:
            case TextBox():
                return _measure_text_box(box)
            case BreakPoint():
                return _measure_text_box(box.separator)
            case LayoutBox("ratio") if not self.display:
                return self.measure_width(box.linear)
            case LayoutBox():
                part_renderers = self._iter_part_renderers(box)
                part_widths = [renderer.measure_width(part) for renderer, part in part_renderers]
                scale = 0.8 if box.shape in ("fraction", "binomial") and not self.display else 1
                return _measure_layout_box(box, part_widths) * scale
        return sum(map(self.measure_width, box))

    def _render_text_box(self, text_box: TextBox) -> str:
        text = text_box.text
        match text_box.kind:
            case "name":
                return self.render_name(text)
            case "digits":
                return text.replace("−", "-")
            case "function":
                return f"\\{text}" if text in BUILT_IN_FUNCTIONS else rf"\operatorname{{{text}}}"
            case "tall":
                size = r"\bigg" if self.display else r"\big"
                return size + ("l" if text in "([{⟨" else "r") + LATEX_SYMBOLS.get(text, text)
        if not (stripped_text := text.strip()):
            return text and r"\,"
        if stripped_text == "/" and text != stripped_text:
            return r"\,/\,"
        latex = LARGE_OPERATORS.get(stripped_text) or LATEX_SYMBOLS.get(
            stripped_text, stripped_text
        )
        return text.replace(stripped_text, latex)

    def _iter_part_renderers(self, layout_box: LayoutBox) -> Iterator[tuple[LatexRenderer, Box]]:
        """Yield each part of `layout_box` with its renderer: inline if off the baseline."""
        inline_renderer = type(self)(display=False)
        is_on_baseline = layout_box.shape in ("bare", "power", "sqrt", "abs")
        yield self if is_on_baseline else inline_renderer, layout_box.parts[0]
        yield from ((inline_renderer, part) for part in layout_box.parts[1:])

    def _render_layout_box(self, layout_box: LayoutBox) -> str:
        if layout_box.shape == "ratio" and not self.display:
            return self.render_box(layout_box.linear)
        parts = [
            renderer.render_box(part) for renderer, part in self._iter_part_renderers(layout_box)
        ]
        if layout_box.shape == "limits":
            return ("%s_{%s}^{%s}" if len(parts) == 3 else "%s_{%s}") % tuple(parts)
        if layout_box.shape == "power" and "^" in parts[0]:
            parts[0] = f"{{{parts[0]}}}"
        return (SHAPE_TEMPLATES[layout_box.shape] % tuple(parts)).replace(r"^{\prime}", "'")


def get_math_character_pattern(text: str) -> re.Pattern[str]:
    """Return the pattern of the characters of `text` that must be typeset in math mode.

    These include Greek letters, unless `text` contains a Greek word.
    """
    return NON_GREEK_MATH_ONLY_CHARACTER if GREEK_WORD.search(text) else MATH_ONLY_CHARACTER


def _flatten_box(box: Box) -> Iterator[TextBox | LayoutBox]:
    if isinstance(box, tuple):
        for part in box:
            yield from _flatten_box(part)
    else:
        yield box.separator if isinstance(box, BreakPoint) else box


def _is_prose(box: TextBox | LayoutBox) -> bool:
    return isinstance(box, TextBox) and box.kind == "words"


def _join_latex(parts: list[str]) -> str:
    """Concatenate `parts`, inserting a space between a command and a following letter.

    Drop an explicit thin space after a comma or a Σ, where TeX already adds one.
    """
    fragments = [""]
    for part in filter(None, parts):
        previous = fragments[-1]
        if part == r"\," and previous.startswith((",", ";", r"\sum", r"\int", r"\max")):
            part = " "
        elif part[0].isalpha() and previous[-1:].isalpha() and "\\" in previous:
            fragments.append(" ")
        fragments.append(part)
    return "".join(fragments)


@lru_cache(maxsize=4096)
def _measure_text_box(text_box: TextBox) -> float:
    if text_box.kind == "tall":
        return 1.5
    if text_box.kind == "sign":
        stripped_text, space_count = text_box.text.strip(), text_box.text.count(" ")
        if not stripped_text:
            return space_count / 3
        return _measure_character(stripped_text, SIGN_WIDTHS, 1.56) + 0.55 * space_count
    is_italic = text_box.kind == "name" and len(text_box.text) == 1
    widths = ITALIC_WIDTHS if is_italic else UPRIGHT_WIDTHS
    return sum(
        _measure_character(c, widths, 1.6 if c.isupper() or c in LATEX_SYMBOLS else 1.12)
        for c in text_box.text
    )


def _measure_character(character: str, widths: dict[str, float], default_width: float) -> float:
    if get_display_width(character) > 1:  # a CJK character, including the spacing around it
        return 2.1
    matches = (width for characters, width in widths.items() if character in characters)
    return next(matches, default_width)


def _measure_layout_box(layout_box: LayoutBox, part_widths: list[float]) -> float:
    match layout_box.shape:
        case "fraction" | "ratio":
            return max(part_widths) + 0.5
        case "binomial":
            return max(part_widths) + 3
        case "power" | "subscript":
            return part_widths[0] + 0.8 * part_widths[1] + 0.1
        case "abridged":
            return max(part_widths)
        case "limits":
            return max(part_widths[0], 0.8 * part_widths[1]) + 0.8 * sum(part_widths[2:]) + 0.3
        case "sqrt" | "abs":
            return part_widths[0] + 2
    return part_widths[0]


LATEX_RENDERER = LatexRenderer()
INLINE_LATEX_RENDERER = LatexRenderer(display=False)
