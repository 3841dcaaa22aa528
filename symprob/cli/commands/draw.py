"""`symprob draw`: render a diagram of a problem as SVG, TikZ, PDF or PNG."""

from pathlib import Path

import click

from symprob.cli import console, options
lazy from symprob.core.diagnostics import InputError
lazy from symprob.core.notation import Style
lazy from symprob.core.notation.style import NotationName, NumbersName
lazy from symprob.documents import converters, markup
lazy from symprob.pictures import Kind, Picture, picture

EXAMPLES = [
    "symprob draw alarm.prob -o alarm.svg",
    'symprob draw alarm.prob "dsep(B, E | J)" -o trail.tex',
    "symprob draw asia.bif --tables --standalone -o asia.tex",
    'symprob draw boxes.prob "P(Box | W)" --kind tree -o tree.png',
]
PICTURE_FORMATS = {"svg": (".svg",), "tikz": (".tex", ".tikz"), "pdf": (".pdf",), "png": (".png",)}
STANDALONE_TEMPLATE = r"""%% !TeX program = %s
\documentclass[border=4pt]{standalone}
%s
\begin{document}
%s\end{document}
"""


@click.command("draw", cls=console.Command)
@options.problem_file_argument
@click.argument(
    "question", required=False, help="Mark this in the picture.  [default: the file's first]"
)
@options.output_option
@click.option(
    "--kind",
    type=click.Choice(["auto", "network", "tree", "venn", "posterior"]),
    default="auto",
    help="What to draw.",
)
@click.option(
    "--format",
    metavar="|".join(PICTURE_FORMATS),
    help="tikz is a fragment to \\input.  [default: svg]",
)
@click.option("--tables", is_flag=True, help="Put a network's tables in its nodes.")
@click.option("--unmarked", is_flag=True, help="Mark no question.")
@click.option("--standalone", is_flag=True, help="Write TikZ as a whole document.")
@options.digits_option
@options.add_style_options
@options.encoding_option
def draw_picture(
    file: Path,
    question: str | None,
    output_path: Path | None,
    kind: Kind,
    format: str | None,
    tables: bool,
    unmarked: bool,
    standalone: bool,
    digits: int,
    notation: NotationName,
    letter: str,
    numbers: NumbersName,
    lang: str,
) -> None:
    """Draw a network, tree, Venn diagram or posterior."""
    with console.report_errors():
        console.reject_file_names(question or "")
        is_format_unspecified = not (format or (output_path and output_path.suffix))
        output_format = (
            "tikz"
            if standalone and is_format_unspecified
            else console.resolve_format(format, output_path, PICTURE_FORMATS)
        )
        style = Style(notation, letter, digits, numbers, lang)
        with console.show_progress_bar():
            model = console.load_model(file)
            questions = model.questions(question) if question else model.problem.questions
            query = questions[0] if questions and not unmarked else None
            diagram = picture(model.knowledge, query, kind, tables=tables, style=style)
            # Fall back to the network, at any size.
            if diagram is None and model.problem.is_network:
                diagram = picture(model.knowledge, query, "network", tables=tables, style=style)
        if diagram is None:
            raise InputError(
                "no picture suits this problem and question",
                "Choose one with --kind: network, tree, venn or posterior.",
            )
        console.write_output(_render_picture(diagram, output_format, standalone), output_path)


def _render_picture(picture: Picture, format: str, standalone: bool) -> str | bytes:
    if format == "svg":
        return picture.svg()
    if format == "tikz" and not standalone:
        return picture.tikz()
    if format == "png":
        return converters.render_png(picture)
    tikz = picture.tikz()
    engine, preamble = converters.detect_engine(tikz), markup.build_preamble(tikz)
    tex_source = STANDALONE_TEMPLATE % (engine, preamble, tikz)
    return converters.compile_pdf(tex_source) if format == "pdf" else tex_source
