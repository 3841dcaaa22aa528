"""The features that `everything` times, each with a generator of random input files of any size."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import symprob
from symprob.checking import Checker
from symprob.core.notation import Style
from symprob.documents import authoring, document
from symprob.pictures import picture

PROBLEM_FILE = "a.prob"


def sample_probability(rng):
    return rng.randint(1, 99) / 100


def create_problem_file(*lines):
    return {PROBLEM_FILE: "\n".join(lines) + "\n"}


def generate_network(rng, size, question="P(X1 | X{last}, ~X{middle})"):
    """Generate a chain in which a node may have a second parent among the three before it."""
    lines = ["network", f"P(X1) = {sample_probability(rng)}"]
    for node in range(2, size + 1):
        parents = sorted({node - 1, rng.randint(max(1, node - 3), node - 1)})
        rows = itertools.product("TF", repeat=len(parents))
        body = "; ".join(f"{', '.join(row)}: {sample_probability(rng)}" for row in rows)
        lines.append(f"table P(X{node} | {', '.join(f'X{p}' for p in parents)}) {{ {body} }}")
    return create_problem_file(*lines, "find " + question.format(last=size, middle=size // 2))


def generate_graph_queries(rng, size):
    question = "dsep(X1, X{last} | X{middle}), factorization, blanket(X{middle})"
    return generate_network(rng, size, question)


def generate_table(rng, size):
    tables = (f"P(W | Box = {box}) = {sample_probability(rng)}" for box in range(1, size + 1))
    declaration = f"var Box ~ uniform(1..{size})"
    return create_problem_file(declaration, *tables, "find P(Box | W), E[Box | W]")


def generate_facts(rng, size):
    """Generate facts about intersections with a partition, which are not a network's tables."""
    parts = [f"A{part}" for part in range(1, size // 2 + 1)]
    lines = [f"partition {', '.join(parts)}"]
    for part in parts:
        lines.append(f"P({part}) = 1/{len(parts)}")
        lines.append(f"P({part}, B) = {sample_probability(rng)}/{len(parts)}")
    return create_problem_file(*lines, "find P(A1 or B)")


def generate_screening(rng, question_count=1):
    queries = ["P(D | T)", "P(T)", "P(~D | ~T)", "P(D or T)"]
    prior, true_positive, false_positive = (sample_probability(rng) for _ in range(3))
    return create_problem_file(
        f"P(D) = {prior}; P(T | D) = {true_positive}; P(T | ~D) = {false_positive}",
        *(f"find {queries[index % 4]}" for index in range(question_count)),
    )


def generate_problem_sheet(rng, size):
    """Generate `size` diagnostic tests for one disease, with one question about each."""
    numbers = range(1, size + 1)
    lines = [f"network; P(D) = {sample_probability(rng)}"]
    for n in numbers:
        true_positive, false_positive = sample_probability(rng), sample_probability(rng)
        lines.append(f"P(T{n} | D) = {true_positive}; P(T{n} | ~D) = {false_positive}")
    return create_problem_file(*lines, *(f"find P(D | T{n})" for n in numbers))


def generate_prior(rng, size):
    tosses = ", ".join(rng.choice(["", "~"]) + f"H{toss}" for toss in range(1, size + 1))
    return create_problem_file(
        f"network; prior t ~ beta({rng.randint(1, 9)}, {rng.randint(1, 9)})",
        f"for i in 0..{size}: P(H[i]) = t",
        f"find posterior(t | {tosses}), P(H0 | {tosses})",
    )


def generate_working(rng, size):
    files = generate_problem_sheet(rng, size // 3)
    model = symprob.parse(files[PROBLEM_FILE])
    lines = []
    for n in range(1, size // 3 + 1):
        queries = ("P(D)", f"P(T{n} | D)", f"P(T{n} | ~D)")
        prior, true_positive, false_positive = map(model.value, queries)
        numerator = f"({true_positive}) * ({prior})"
        lines += [
            f"P(D | T{n}) = P(T{n} | D) P(D) / (P(T{n} | D) P(D) + P(T{n} | ~D) P(~D))",
            f"= {numerator} / ({numerator} + ({false_positive}) * (1 - {prior}))",
            f"= {float(model.value(f'P(D | T{n})')):.4g}",
        ]
    return {**files, "working.txt": "\n".join(lines)}


def generate_submissions(rng, size):
    answers = (f"student-{n},P(D|T) = P(T|D)P(D)/P(T) = {rng.random():.4f}" for n in range(size))
    return {**generate_screening(rng), "class.csv": "\n".join(["Name,Q1", *answers])}


def generate_records(rng, size):
    header = [f"F{feature}" for feature in range(1, 10)]
    rows = [[*header, "Kind"], *(rng.choices("abc", k=10) for _ in range(size))]
    evidence = ", ".join(f"{feature} = a" for feature in header)
    lines = ['data "a.csv"', "naive_bayes Kind smoothing 1", f"find P(Kind | {evidence})"]
    return {**create_problem_file(*lines), "a.csv": "\n".join(map(",".join, rows))}


def generate_document(rng, size):
    directives = (f"{{{{value: {n}}}}}\n\n{{{{derivation: {n}}}}}" for n in range(1, size // 2 + 1))
    return {
        **generate_problem_sheet(rng, size // 2),
        "a.md": "\n\n".join(["{{load: a.prob}}", *directives]),
    }


def generate_exercise(rng, size):
    roster = "\n".join(f"student-{n}" for n in range(size))
    lines = [f"param a, b, c in 1..{rng.randint(50, 99)}", "find P(D | T)"]
    facts = "P(D) = a/100; P(T | D) = b/100; P(T | ~D) = c/100"
    return {**create_problem_file(facts, *lines), "class.txt": roster}


def run_solve():
    return [derivation.latex() for derivation in symprob.load(PROBLEM_FILE).solve()]


def run_check():
    feedback = symprob.load(PROBLEM_FILE).check(None, Path("working.txt").read_text())
    assert feedback.report.is_correct


def run_mark():
    model = symprob.load(PROBLEM_FILE)
    checker = Checker(model.knowledge, model.questions())
    return [checker.check(row.split(",")[1]) for row in Path("class.csv").read_text().split("\n")]


def run_draw():
    return picture(symprob.load(PROBLEM_FILE).knowledge, None, "network").svg()


def run_build():
    return authoring.build_document(Path("a.md"), Style(), "filled")


@dataclass(frozen=True)
class Feature:
    name: str
    generate_files: Callable
    size: int
    unit: str
    command: str = "solve a.prob"
    run_api: Callable | None = run_solve
    job: str | None = "solve"  # the server's endpoint, optionally followed by a format


def create_handout_feature(format):
    def render_handout():
        return document(symprob.load(PROBLEM_FILE), format=format)

    command, job = f"solve a.prob -o a.{format}", f"document {format}"
    name = f"Handout, {format}"
    return Feature(name, generate_problem_sheet, 4, "questions", command, render_handout, job)


FEATURES = [
    Feature("Network", generate_network, 8, "variables"),
    Feature("Graph questions", generate_graph_queries, 8, "variables"),
    Feature("Table and mean", generate_table, 6, "states"),
    Feature("General facts", generate_facts, 6, "facts"),
    Feature("Problem sheet", generate_problem_sheet, 4, "questions"),
    Feature("Prior", generate_prior, 4, "observations"),
    Feature("Naive Bayes", generate_records, 2000, "records"),
    Feature("check", generate_working, 6, "lines", "check a.prob working.txt", run_check, "check"),
    Feature(
        "mark", generate_submissions, 30, "students", "mark a.prob class.csv -o out", run_mark, None
    ),
    Feature("classify", generate_records, 500, "records", "classify a.prob a.csv", None, None),
    Feature("draw", generate_network, 8, "variables", "draw a.prob --kind network", run_draw, None),
    Feature("convert", generate_network, 40, "variables", "convert a.prob a.bif", None, None),
    Feature(
        "build", generate_document, 6, "placeholders", "build a.md -o filled.md", run_build, None
    ),
    Feature(
        "variants",
        generate_exercise,
        20,
        "versions",
        "variants a.prob --roster class.txt -o q",
        None,
        None,
    ),
    *map(create_handout_feature, ("html", "docx", "pdf")),
]
