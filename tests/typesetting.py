"""Helpers that validate output with TeX, pdftotext and KaTeX."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

LATEX_ERROR_PATTERN = re.compile(r"^(?:! |Overfull \\[hv]box|Missing character).*", re.M)
FORMULA_PATTERN = re.compile(
    r"(?P<display>\\begin\{(align\*|equation\*)\}.*?\\end\{\2\})"
    r"|\$\$(?P<dollars>.*?)\$\$|\\\((?P<inline>.*?)\\\)|\$(?P<dollar>(?:\\.|[^$\\])*)\$",
    re.S,
)
KATEX_SCRIPT = """
const katex = require("katex");
const errors = JSON.parse(require("fs").readFileSync(0, "utf8")).flatMap(([tex, displayMode]) => {
  try {
    katex.renderToString(tex, { displayMode, strict: "error" });
    return [];
  } catch (error) {
    return [`${error.message} in ${tex}`];
  }
});
console.log(JSON.stringify(errors));
"""


def require_program(name):
    """Return the path of the executable `name`, or skip the test if it is not installed."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def wrap_in_article(fragment, chinese=False):
    """Return a minimal LaTeX document whose body is `fragment`."""
    packages = "amsmath,amssymb" + ",ctex" * chinese
    return rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}" + (
        f"\n{fragment}\n\\end{{document}}\n"
    )


def compile_latex(document, directory, engine="pdflatex"):
    """Compile `document` in `directory` and return the path of the PDF.

    Fails on a TeX error, an overfull box or a missing character.
    """
    (directory / "main.tex").write_text(document, "utf-8")
    command = [require_program(engine), "-interaction=nonstopmode", "-no-shell-escape", "main.tex"]
    process = subprocess.run(command, cwd=directory, capture_output=True, timeout=120)
    log = (directory / "main.log").read_text("utf-8", errors="replace")
    if "File `ctex.sty' not found" in log:
        pytest.skip("ctex is not installed")
    assert not LATEX_ERROR_PATTERN.findall(log), LATEX_ERROR_PATTERN.findall(log)
    assert process.returncode == 0, log[-2000:]
    return directory / "main.pdf"


def extract_pdf_text(pdf, *options):
    command = [require_program("pdftotext"), *options, str(pdf), "-"]
    return subprocess.run(command, capture_output=True, check=True).stdout.decode()


def measure_right_edge(pdf):
    """Return the maximum x coordinate of any word in `pdf`, in points from the left edge."""
    return max(map(float, re.findall(r'<word .*?xMax="([\d.]+)"', extract_pdf_text(pdf, "-bbox"))))


def extract_formulas(source):
    """Return a `(latex, is_display)` pair for each formula in the LaTeX or Markdown `source`."""
    return [
        (displayed or match["inline"] or match["dollar"], bool(displayed))
        for match in FORMULA_PATTERN.finditer(source)
        for displayed in [match["display"] or match["dollars"]]
    ]


def find_katex_errors(latex_formulas):
    """Return KaTeX's strict-mode errors for `latex_formulas`, a result of `extract_formulas`."""
    assert latex_formulas, "latex_formulas is empty"
    package_directory = Path(require_program("katex")).resolve().parent
    process = subprocess.run(
        [require_program("node"), "-e", KATEX_SCRIPT],
        input=json.dumps(latex_formulas).encode(),
        capture_output=True,
        env={**os.environ, "NODE_PATH": str(package_directory.parent)},
        timeout=120,
        check=True,
    )
    return json.loads(process.stdout)
