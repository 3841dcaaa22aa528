"""Rendering of terms, questions and messages as text, LaTeX and MathML.

`compose_box` decides brackets, spacing and break points once, as boxes, which each format renders.
For output that reparses in its problem and keeps its notation, pass `style.bind_problem(problem)`.
"""

from symprob.core.notation.composition import Displayable, compose_box
from symprob.core.notation.style import DEFAULT_STYLE, Style
from symprob.core.notation.text_renderer import TEXT_RENDERER
lazy from symprob.core.notation.latex_renderer import LATEX_RENDERER

__all__ = ["DEFAULT_STYLE", "TEXT_RENDERER", "Displayable", "Style", "render_latex", "render_text"]


def render_text(content: Displayable, style: Style = DEFAULT_STYLE) -> str:
    return TEXT_RENDERER.render_box(compose_box(content, style))


def render_latex(content: Displayable, style: Style = DEFAULT_STYLE) -> str:
    """Return `content` as math-mode LaTeX, without delimiters."""
    return LATEX_RENDERER.render_box(compose_box(content, style))
