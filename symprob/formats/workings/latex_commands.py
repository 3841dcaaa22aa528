"""Tables of the text that standard LaTeX commands and environments expand to."""

import unicodedata

from symprob.formats.workings.document import PICTURE, THIN_SPACE

_NAMES_BY_TEXT = {
    "×": "times",
    "·": "cdot bullet centerdot",
    "*": "ast",
    "÷": "div",
    "±": "pm",
    "|": "mid vert lvert rvert textbar |",
    "¬": "neg lnot",
    "~": "sim textasciitilde",
    "∩": "cap bigcap",
    "∪": "cup bigcup",
    "∧": "wedge land",
    "∨": "vee lor",
    "∖": "setminus backslash",
    "⊥": "perp bot Perp indep",
    "⊂": "subset subseteq",
    "∈": "in",
    "∉": "notin",
    "∅": "emptyset varnothing",
    "=": "equiv coloneqq triangleq",
    "≈": "approx simeq cong doteq thickapprox approxeq",
    "∝": "propto",
    "≠": "ne neq",
    "≤": "le leq leqslant",
    "≥": "ge geq geqslant",
    "<": "lt textless",
    ">": "gt textgreater",
    "→": "to rightarrow longrightarrow",
    "←": "gets leftarrow longleftarrow",
    "⇒": "Rightarrow Longrightarrow implies therefore",
    "⇔": "iff Leftrightarrow Longleftrightarrow",
    "∵": "because",
    "…": "dots ldots cdots",
    "⟨": "langle",
    "⟩": "rangle",
    "{": "{ lbrace",
    "}": "} rbrace",
    "[": "lbrack",
    "]": "rbrack",
    "'": "prime",
    "c": "complement",
    "∑": "sum",
    "∫": "int",
    "∞": "infty",
    "P": "Pr",
    THIN_SPACE: ", ; : thinspace enspace space",
    "\t": "quad qquad hfill",
    "\n": "par newline linebreak newpage clearpage cr",
    "": """! - / left right middle big Big bigg Bigg bigl bigr Bigl Bigr biggl biggr Biggl Biggr
        limits nolimits nonumber notag relax hline toprule midrule bottomrule hrule begingroup
        endgroup maketitle pagebreak nopagebreak allowbreak smallskip medskip bigskip indent
        xspace qed qedhere square blacksquare checkmark""",
}
SYMBOLS = {name: text for text, names in _NAMES_BY_TEXT.items() for name in names.split()}
SYMBOLS |= {name: THIN_SPACE + name for name in ("log", "ln", "exp", "min", "arg")}
SYMBOLS |= {name: name for name in "%$#&_*+<>=.~^"}  # Markdown escapes these too
SYMBOLS |= {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστφχψω"
}
SYMBOLS |= {"varepsilon": "ε", "vartheta": "θ", "varphi": "φ", "Omega": "Ω", "Sigma": "Σ"}

# Each changes the style until its group ends, so the braces of that group are not brackets.
DECLARATIONS = frozenset(
    """bf it rm tt sf em bfseries itshape normalfont rmfamily ttfamily tiny scriptsize footnotesize
    small normalsize large Large LARGE huge Huge raggedright centering noindent displaystyle
    textstyle boldmath allowdisplaybreaks color""".split()  # noqa: SIM905
)

# A template is expanded like a user's macro. Optional arguments are skipped.
_NAMES_BY_TEMPLATE = {
    (1, ""): """color label tag vspace addvspace phantom hphantom vphantom documentclass usepackage
        cline cellcolor rowcolor pagestyle thispagestyle footnote cite title author date""",
    (2, ""): "setlength setcounter rule",
    (1, THIN_SPACE): "hspace",
    (1, PICTURE): "includegraphics includepdf",
    (1, "(equation)"): "ref eqref",
    (1, "#1"): """text textrm textit textbf textsf texttt textsc textnormal emph mbox hbox makebox
        mathrm mathit mathbf mathsf mathtt mathbb mathcal mathds mathbbm boldsymbol bm pmb
        operatorname mathop mathrel ensuremath underline uline hl boxed fbox framebox Aboxed cancel
        smash underbrace overbrace""",
    (1, "\n#1\n"): """section subsection subsubsection paragraph subparagraph chapter
        caption intertext shortintertext centerline""",
    (2, "#2"): "textcolor colorbox parbox href raisebox overset underset stackrel",
    (3, "#3"): "fcolorbox multicolumn multirow resizebox",
    (2, r"\frac{#1}{#2}"): "nicefrac sfrac",
    (1, r"\overline{#1}"): "widebar",
}
TEMPLATES = {
    name: template for template, names in _NAMES_BY_TEMPLATE.items() for name in names.split()
}
# The problem grammar parses \frac and \binom, so their variants are only normalized.
BINARY_COMMANDS = {
    **dict.fromkeys(("frac", "dfrac", "tfrac", "cfrac", "over"), r"\frac"),
    **dict.fromkeys(("binom", "dbinom", "tbinom", "choose"), r"\binom"),
}
INFIX_COMMANDS = frozenset({"over", "choose"})

TABLE_ENVIRONMENTS = frozenset({"tabular", "tabularx", "longtable"})
MATRIX_ENVIRONMENTS = frozenset({"matrix", "pmatrix", "bmatrix"})
PICTURE_ENVIRONMENTS = frozenset({"tikzpicture", "forest", "picture"})
# The number of required arguments of each environment. They affect only layout and are discarded.
ENVIRONMENT_ARGUMENT_COUNTS = {
    **dict.fromkeys(("tabular", "longtable", "array", "minipage", "alignat", "minted"), 1),
    **dict.fromkeys(("multicols", "subfigure", "alignedat"), 1),
    "tabularx": 2,
    "CJK": 2,
}
