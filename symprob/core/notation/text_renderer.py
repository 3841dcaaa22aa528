"""Rendering of boxes as one line of Unicode text, which the parser accepts as input."""

from symprob.core.diagnostics import get_display_width
from symprob.core.notation.boxes import Box, BreakPoint, LayoutBox, TextBox


class TextRenderer:
    supports_layout = False

    def render_box(self, box: Box) -> str:
        match box:
            case TextBox():
                return box.text
            case BreakPoint():
                return box.separator.text
            case LayoutBox():
                return self.render_box(box.linear)
        return "".join(map(self.render_box, box))

    def measure_width(self, box: Box) -> float:
        return get_display_width(self.render_box(box))


TEXT_RENDERER = TextRenderer()
