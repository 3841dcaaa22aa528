"""Record the output of every case in every format, to guard a refactoring.

Run `python -m tests.surveys.snapshots DIRECTORY [FILE.cases ...]` before and after the change,
and compare the directories with `diff -r`. It uses only the documented interface.
"""

import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from pathlib import Path

import symprob
from symprob.documents import document
from symprob.pictures import picture

TESTS_DIRECTORY = Path(__file__).parents[1]
FORMATS = ("text", "latex", "json", "markdown")


def iter_cases(paths):
    """Yield the name and the text of each case in the files at `paths`."""
    for path in paths:
        _, *parts = re.split(r"^=== (\S+).*\n", path.read_text("utf-8"), flags=re.M)
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            yield f"{path.parent.name}-{path.stem}-{name}", text


def render_solutions(model):
    for derivation in model.solve():
        yield from map(derivation.render, FORMATS)
    for derivation in model.solve(detail="full"):
        yield derivation.render(notation="sets", lang="zh")
    yield document(model, format="html")
    for question in model.questions():
        if drawing := picture(model.knowledge, question):
            yield drawing.tikz()


def render_feedback(model, path):
    yield from map(model.check(None, path).render, FORMATS)
    yield model.check(None, path, hints=True).render(lang="zh")


def render_case(text):
    """Yield the outputs of one case, whose files are written to the current directory."""
    problem, *parts = text.split("\n--- ")
    workings = []
    for header, _, content in (part.partition("\n") for part in parts):
        if "#=" in header:
            extension = Path(header.partition("#=")[0].strip()).suffix
            workings.append(path := Path(f"working{len(workings)}{extension}"))
        else:
            path = Path(header.strip())
        path.write_text(content, "utf-8")
    model = symprob.parse(problem)
    for path in workings:
        yield from render_feedback(model, path)
    yield from render_solutions(model)


def record_case(text):
    outputs = []
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        try:
            outputs.extend(render_case(text))
        except symprob.Error as error:
            outputs.append(f"{type(error).__name__}: {error}")
    return "\n\f\n".join(outputs).replace(directory, ".")


def main(output_directory, *extra_paths):
    cases = dict(iter_cases([*sorted(TESTS_DIRECTORY.rglob("*.cases")), *extra_paths]))
    output_directory.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor() as pool:
        for name, snapshot in zip(cases, pool.map(record_case, cases.values()), strict=True):
            (output_directory / f"{name}.txt").write_text(snapshot, "utf-8")
    print(f"{len(cases):,} snapshots in {output_directory}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
