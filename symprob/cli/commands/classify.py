"""`symprob classify`: predict the most probable class of each record in a sheet."""

from collections.abc import Iterator
from pathlib import Path

import click

from symprob.cli import console, options
lazy from symprob.backends.classifier import NaiveBayes
lazy from symprob.core.diagnostics import InputError, SourceLocation
lazy from symprob.core.notation.numbers import round_significant
lazy from symprob.formats.sheet_writer import format_csv, serialize_sheet
lazy from symprob.formats.sheets import Sheet, read_sheet
lazy from symprob.syntax.names import normalize_name

EXAMPLES = [
    "symprob classify tennis.prob new-days.csv",
    "symprob classify spam.prob inbox.xlsx -o sorted.xlsx",
]


@click.command("classify", cls=console.Command)
@click.argument("file", type=options.PATH_TYPE, help="A problem with `naive_bayes` in it.")
@click.argument("records", type=options.PATH_TYPE, help="A sheet with a column for each feature.")
@click.option(
    "--output",
    "-o",
    "output_path",
    type=options.PATH_TYPE,
    metavar="OUT",
    help="A .csv, .tsv or .xlsx file.",
)
@click.option(
    "--digits",
    type=click.IntRange(1, 15),
    default=4,
    metavar="N",
    help="Significant digits of each posterior.",
)
@options.encoding_option
def classify_records(file: Path, records: Path, output_path: Path | None, digits: int) -> None:
    """Classify a sheet of new records by naive Bayes."""
    with console.report_errors():
        model = console.load_model(file)
        classifier = NaiveBayes.from_backend(model.knowledge)
        if classifier is None:
            raise InputError(
                "this problem is not a naive Bayes classifier",
                "It needs `data` and `naive_bayes CLASS`, and no other facts about the columns.",
                SourceLocation(str(file)),
            )
        rows = list(_iter_classified_rows(classifier, read_sheet(records), digits))
        if output_path is None or output_path == console.STDIN:
            console.write_output(format_csv(rows))
        else:
            console.write_output(serialize_sheet(output_path, rows), output_path)


def _iter_classified_rows(
    classifier: NaiveBayes, sheet: Sheet, digits: int
) -> Iterator[list[str | float]]:
    """Yield the header, then each row of `sheet` with its predicted class, posteriors and notes."""
    target_name, classes = classifier.target.name, classifier.target.states
    yield [
        *sheet.header,
        f"predicted {target_name}",
        *(f"P({target_name} = {class_name})" for class_name in classes),
        "note",
    ]
    row_evidence = classifier.iter_evidence(sheet, normalize_name)
    for cells, (evidence, unseen_features) in zip(sheet.iter_rows(), row_evidence, strict=True):
        decision = classifier.predict_class(evidence)
        unseen_note = f"left out, as absent or never seen in the data: {', '.join(unseen_features)}"
        notes = {
            unseen_note: bool(unseen_features),
            "a tie": len(decision.best_classes) > 1,
            "every class has the score 0; try smoothing": not decision.best_classes,
        }
        probabilities: list[str | float] = [
            float(round_significant(probability, digits)) for probability in decision.posterior
        ]
        yield [
            *cells,
            " or ".join(decision.best_classes),
            *(probabilities or [""] * len(classes)),
            "; ".join(note for note, applies in notes.items() if applies),
        ]
