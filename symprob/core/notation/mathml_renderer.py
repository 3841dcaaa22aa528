"""Rendering of boxes as MathML, via LaTeX and latex2mathml."""

import html
from dataclasses import dataclass
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

lazy from latex2mathml.converter import convert_to_element

from symprob.core.notation.boxes import Box
from symprob.core.notation.latex_renderer import LATEX_SYMBOLS, LatexRenderer

NAMESPACE = "http://www.w3.org/1998/Math/MathML"


@dataclass(frozen=True)
class _HexTextLatexRenderer(LatexRenderer):
    """A renderer that hex-encodes text, because latex2mathml does not escape it."""

    def render_words(self, text: str, command: str = "text") -> str:
        return rf"\{command}{{{text.encode().hex()}}}" if text else ""

    def render_name(self, text: str) -> str:
        if len(text) == 1 and text.isalpha() and (text.isascii() or text in LATEX_SYMBOLS):
            return super().render_name(text)
        return self.render_words(text, "textit" if text.isascii() else "text")


def render_mrow(box: Box, *, display: bool = True) -> str:
    """Return `box` as an `<mrow>`, for a `<math>` element or a table cell."""
    if not (latex := _HexTextLatexRenderer(display=display).render_box(box).strip()):
        return "<mrow></mrow>"
    return _convert_latex(latex)


@lru_cache(maxsize=4096)  # terms recur within a solution, and from one keystroke to the next
def _convert_latex(latex: str) -> str:
    # The empty group keeps a leading + or = a binary sign, with space after it.
    root = convert_to_element("{}" * (latex[0] in "+-=") + latex)[0]
    for update_element in (_decode_hex_text, _apply_chromium_fixes):
        for element in root.iter():
            update_element(element)
    return tostring(root, encoding="unicode", short_empty_elements=False)


def wrap_in_math_element(content: str, *, display: bool = False, block: bool = False) -> str:
    attributes = ' display="block"' if block else ' displaystyle="true"' if display else ""
    return f'<math xmlns="{NAMESPACE}"{attributes}>{content}</math>'


def _decode_hex_text(element: Element) -> None:
    if element.tag == "mtext":
        element.text = bytes.fromhex(element.text or "").decode().replace(" ", "\xa0")
        if element.attrib.pop("mathvariant", None):
            element.set("style", "font-style:italic")
    elif element.text:
        element.text = html.unescape(element.text)


def _apply_chromium_fixes(element: Element) -> None:
    """Adjust `element` where Chromium renders latex2mathml's output differently from TeX."""
    if element.tag == "mover" and element[-1].text in ("―", "¯"):
        # Chromium's accent is faint and covers one symbol. It remains as a fallback without CSS.
        element.set("style", "border-top:.055em solid;padding-top:.14em;margin:0 .09em")
        element[-1].set("style", "display:none")
    elif element.tag == "msup" and element[-1].text == "′":  # the character is raised already
        element.tag = "mrow"
    elif element.tag == "msub" and element[0].text in ("∑", "max"):
        element.tag = "munder"
        element[0].attrib["movablelimits"] = "true"
    elif element.tag == "mo" and (element.text in ("/", "%", "!") or "minsize" in element.attrib):
        element.attrib |= {"lspace": "0", "rspace": "0"}
    elif element.tag in ("mo", "mi") and element.text in ("⟂", "⊥"):
        element.tag, element.attrib = "mo", {"lspace": ".28em", "rspace": ".28em"}
    elif (
        element.tag == "mo"
        and element.text not in ("max", "min")
        and (element.text or "").isalpha()
    ):
        element.tag = "mi"  # Var(X) has no space around its name
    elif element.tag == "mrow" and {part.tag for part in element} == {"mtext", "mo"}:
        element.append(Element("mi"))  # otherwise the operator's spacing surrounds the whole row
