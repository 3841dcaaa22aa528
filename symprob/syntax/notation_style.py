"""Detection of a problem's predominant notation, so that its solution can use the same."""

from typing import Any

from symprob.core.problems import NotationConventions
from symprob.core.terms.conversion import NumberStyle
from symprob.syntax.problem_builder import ProblemBuilder

# If a problem uses only one of "or" and "and", these mappings give the style of the other.
CONJUNCTION_BY_DISJUNCTION: dict[Any, Any] = {"cup": "cap", "vee": "wedge", "word": "word"}
DISJUNCTION_BY_CONJUNCTION = {value: key for key, value in CONJUNCTION_BY_DISJUNCTION.items()}


def infer_notation_style(builder: ProblemBuilder) -> NotationConventions:
    ranking = builder.style_counts.most_common() + builder.question_style_counts.most_common()

    def get_most_common_style(category: str) -> Any:
        styles = (style for (key, style), count in ranking if key == category and count)
        return next(styles, None)

    conjunction = get_most_common_style("conjunction")
    disjunction = get_most_common_style("disjunction")
    if builder.tables:  # table headings are comma-separated
        conjunction = conjunction or "comma"
    conjunction = conjunction or CONJUNCTION_BY_DISJUNCTION.get(disjunction, "comma")
    disjunction = disjunction or DISJUNCTION_BY_CONJUNCTION.get(conjunction, "cup")
    negation: Any = get_most_common_style("negation") or "neg"
    return NotationConventions(conjunction, disjunction, negation, _infer_number_style(builder))


def _infer_number_style(builder: ProblemBuilder) -> NumberStyle:
    """Return "decimal", unless the problem in `builder` has no decimals or has more fractions."""
    decimal_count = builder.style_counts["numbers", "decimal"]
    fraction_count = builder.style_counts["numbers", "fraction"]
    return "decimal" if decimal_count and decimal_count >= fraction_count else "fraction"
