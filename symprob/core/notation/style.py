"""Style options, which affect the presentation of a solution but not its content."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from symprob.core.diagnostics import InputError
from symprob.core.messages import list_languages
from symprob.core.problems.problem import NotationConventions, Problem

type NotationName = Literal["auto", "plain", "sets", "logic", "bar"]
type NumbersName = Literal["auto", "fractions", "decimals"]

NOTATIONS = {
    "auto": None,
    "plain": NotationConventions("comma", "cup", "neg"),
    "sets": NotationConventions("cap", "cup", "complement"),
    "logic": NotationConventions("wedge", "vee", "neg"),
    "bar": NotationConventions("juxtaposed", "cup", "bar"),
}
PROBABILITY_SYMBOLS = ("P", "p", "Pr", "ℙ")
NUMBER_FORMATS = ("auto", "fractions", "decimals")
DIGITS_RANGE = range(1, 1001)
WIDTH_RANGE = range(30, 10_001)


class Style(Struct, frozen=True):
    notation: NotationName = "auto"
    letter: str = "P"
    digits: int = 4  # significant digits after ≈
    numbers: NumbersName = "auto"
    lang: str = "en"
    # In characters. If None, 100 for text and 65 for LaTeX, the line width of an `article`.
    width: int | None = None
    colour: bool = False  # ANSI colours in text output
    # Set by `bind_problem`: the problem's notation, and the identifiers that it defines.
    source_conventions: NotationConventions = NotationConventions()
    names: frozenset[str] = frozenset()
    states: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        choices = {"notation": NOTATIONS, "letter": PROBABILITY_SYMBOLS, "numbers": NUMBER_FORMATS}
        for option, valid_values in {**choices, "lang": list_languages()}.items():
            if (value := getattr(self, option)) not in valid_values:
                raise InputError(
                    f"there is no {option} {value!r}", f"Choose from {', '.join(valid_values)}."
                )
        for option, valid_range in {"digits": DIGITS_RANGE, "width": WIDTH_RANGE}.items():
            if (value := getattr(self, option)) is not None and value not in valid_range:
                raise InputError(
                    f"{option} cannot be {value!r}",
                    f"Choose from {valid_range[0]} to {valid_range[-1]}.",
                )

    def bind_problem(self, problem: Problem) -> Style:
        """Return a copy with the notation and names of `problem`, so that output reparses in it."""
        return replace(
            self,
            source_conventions=problem.conventions,
            names=frozenset(problem.variables).union(p.name for p in problem.parameters),
            states=frozenset(s for variable in problem.variables.values() for s in variable.states),
        )

    @property
    def conventions(self) -> NotationConventions:
        return NOTATIONS[self.notation] or self.source_conventions


DEFAULT_STYLE = Style()
