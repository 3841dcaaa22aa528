"""Page content as LaTeX or HTML: the output of a block renderer, combined with pictures."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby

from msgspec import Struct

from symprob.core.messages import MessageArgument
from symprob.core.notation import Style
from symprob.documents import converters
from symprob.documents.outline import Content
from symprob.output import html_renderer, latex_renderer, markdown_renderer
from symprob.output.blocks import Block
from symprob.pictures import TIKZ_PREAMBLE, Picture

TIKZ_BEGIN = r"\begin{tikzpicture}"
# Scaled down, never up, to fit a narrow column.
FIT_TO_WIDTH_TEMPLATE = r"""{\par\centering\nopagebreak\medskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
%s}\par\medskip}
"""
CHINESE_PATTERN = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")
# The first of these fonts that is installed. DejaVu is scaled to the widths that we assume.
UNICODE_FONT_PREAMBLE = r"""\usepackage{fontspec}
\IfFontExistsTF{cmunrm.otf}{\setmainfont{cmunrm.otf}[BoldFont=cmunbx.otf, ItalicFont=cmunti.otf]}{%
\IfFontExistsTF{Times New Roman}{\setmainfont{Times New Roman}}{%
\setmainfont{DejaVu Serif}[Scale=0.8]}}
\IfFontExistsTF{DejaVu Sans Mono}{\setmonofont{DejaVu Sans Mono}[Scale=0.82]}{}"""
CTEX_PREAMBLE = r"\ifdefined\ctexset\else\usepackage[scheme=plain]{ctex}\fi"  # a class may have it
MISSING_GLYPH_CHECK = r"\tracinglostchars=3 % a character that the font lacks is an error"


class ContentRenderer(Struct, frozen=True):
    render_prose: Callable[[MessageArgument, Style], str]
    render_blocks: Callable[[Sequence[Block], Style], str]
    render_picture: Callable[[Picture], str]
    separator: str = ""  # between blocks and a picture

    def render_content(self, content: Content, style: Style) -> str:
        parts: list[str] = []
        for _, group in groupby(content, lambda part: isinstance(part, Picture)):
            items = list(group)
            blocks = [part for part in items if not isinstance(part, Picture)]
            parts += [self.render_blocks(blocks, style)] if blocks else []
            parts += (self.render_picture(part) for part in items if isinstance(part, Picture))
        return self.separator.join(parts)


def render_markdown_image(picture: Picture, url: str) -> str:
    return f"![{markdown_renderer.escape_markdown(picture.description)}]({url})"


LATEX_RENDERER = ContentRenderer(
    latex_renderer.render_prose,
    latex_renderer.render_blocks,
    lambda picture: FIT_TO_WIDTH_TEMPLATE % picture.tikz().strip(),
)
HTML_RENDERER = ContentRenderer(
    html_renderer.render_prose,
    html_renderer.render_fragment,
    lambda picture: f"<figure>{picture.svg()}</figure>\n",
)


def build_preamble(body: str) -> str:
    """Return the preamble that loads the packages and fonts required by the generated `body`."""
    lines = [r"\usepackage{amsmath,amssymb}"]
    if converters.detect_engine(body) == "pdflatex":
        lines += [r"\usepackage[T1]{fontenc}", r"\usepackage{lmodern}"]
    if CHINESE_PATTERN.search(body):
        lines.append(CTEX_PREAMBLE)
    if converters.NON_LATIN_PATTERN.search(CHINESE_PATTERN.sub("", body)):
        lines.append(UNICODE_FONT_PREAMBLE)
    if TIKZ_BEGIN in body:
        lines.append(TIKZ_PREAMBLE.strip())
    return "\n".join([*lines, MISSING_GLYPH_CHECK])
