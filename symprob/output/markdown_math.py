"""Escaping of LaTeX formulas embedded in Markdown.

GitHub parses a formula as Markdown before it typesets it. That removes a backslash before
punctuation, and turns `_`, `*`, `](` and `<` into emphasis, links and tags.
"""

import re

REPLACEMENTS = frozendict(
    {
        r"\,": "\\ ",  # pandoc has no \thinspace
        r"\{": r"\lbrace ",
        r"\}": r"\rbrace ",
        r"\_": r"\underline{\ }",
        r"\#": r"\sharp ",
        # No alphabetic command produces these characters in all of MathJax, KaTeX and pandoc.
        r"\%": r"\text{％}",
        r"\&": r"\text{＆}",
        r"\$": r"\text{＄}",
        r"\operatorname": r"\mathrm",  # GitHub rejects \operatorname
        "_": " _ ",
        "](": "] (",
        "<": " < ",
    }
)
# An underscore after a letter or a digit cannot open emphasis.
TOKEN_PATTERN = re.compile(
    r"(?P<command>\\text(?:it)?)\{(?:[^{}]|\{\})*\}|\\[A-Za-z]+|\\.|(?<![^\W_])_|\]\(|<(?! )"
)


def protect_math(latex: str) -> str:
    """Return `latex`, as from `notation.render_latex`, with Markdown-sensitive tokens replaced."""
    protected = TOKEN_PATTERN.sub(_replace_token, latex)
    # A final space would keep `$` from closing the formula.
    return re.sub(r"(?m)(?:\\ | )+$", "", protected)


def _replace_token(token: re.Match[str]) -> str:
    if command := token["command"]:
        return token[0].replace("*", rf"}}{{\ast}}{command}{{").replace("](", f"]}}{command}{{(")
    return REPLACEMENTS.get(token[0], token[0])


def delimit_math(latex: str) -> str:
    """Return `latex` as an inline formula. A final percent sign follows it, as plain text."""
    formula = latex.removesuffix(r"\%")
    return f"${protect_math(formula)}$" + "%" * (formula != latex)


def pad_math(text: str, before: str, after: str) -> str:
    """Add the spaces that GitHub needs to see a formula in `text`, between `before` and `after`."""
    if text.startswith("$") and re.search(r"[^\s(\[*_~>\ufeff]\Z", before[-1:]):
        text = f" {text}"
    return f"{text} " if text.endswith("$") and after[:1].isalnum() else text
