"""The cells of a working's tables as chains, each under the quantity that its headings name."""

import re
from collections.abc import Iterator, Mapping, Sequence

from symprob.checking.reading import notation
from symprob.checking.reading.lexicon import tag_word
from symprob.checking.reading.statements import Chain, Side, Table
from symprob.checking.verbal_answers.states import parse_state
from symprob.core.terms import Variable
from symprob.formats.workings.mapped_text import MappedText
from symprob.syntax.names import normalize_name

QUANTITY = re.compile(
    r"(?P<opening>(?:[Pp]r?|E|Var|[a-z]_?\{?\d+\}?) ?[(\[])"
    r"(?P<arguments>(?:[^][()]|\([^()]*\))*)(?P<closing>[)\]])"
)
ARITHMETIC = re.compile(r"(?:[-+*/×·^()%=≈\s\d.{}]|\\frac)*\d[)}%]*")
EQUALS = re.compile("[=≈]")


def read_table(table: Table, variables: Mapping[str, Variable]) -> Iterator[Chain]:
    """Yield a chain for each cell of `table` that contains arithmetic."""
    rows = [row for row in table.rows if len(row) == len(table.header)]
    grid = [table.header, *rows]
    if not _find_state_columns(grid, variables):
        transposed = [*zip(*grid, strict=True)]
        grid = [*transposed] if _find_state_columns(transposed, variables) else grid
    header, state_columns = grid[0], _find_state_columns(grid, variables)
    for row in grid[bool(state_columns) :]:
        states = {v: parse_state(v, row[index].text) for index, v in state_columns.items()}
        for index, cell in enumerate(row):
            if index in state_columns or not ARITHMETIC.fullmatch(cell.text):
                continue
            cell = notation.normalize_notation(cell, (), is_x_variable=False)
            sides = [Side("=", part.strip()) for part in cell.split(EQUALS) if part.text.strip()]
            quantity = _find_quantity(header[index].text, row, states, variables)
            if quantity is not None:
                yield Chain([Side("=", cell[:1].replace_text(quantity)), *sides])
            elif index:
                label = ", ".join(other.text for other in row[:index]).split()
                words = [word for text in label for word in tag_word(text, cell.start)]
                yield Chain(sides, "table", words * (index == len(row) - 1))


def _find_quantity(
    heading: str,
    row: Sequence[MappedText],
    states: Mapping[Variable, str | None],
    variables: Mapping[str, Variable],
) -> str | None:
    """Return the quantity of a cell in the column `heading`, if the table names one."""
    if states:
        return _instantiate_heading(heading, states)
    # The row names the quantity, and the column may fix a variable in it: `Play = no`.
    name, equals, label = heading.partition("=")
    variable = variables.get(normalize_name(name.strip()))
    if equals and variable and (state := parse_state(variable, label)):
        return _instantiate_heading(row[0].text, {variable: state})
    is_value_column = len(row) == 2 and not any(parse_state(v, heading) for v in variables.values())
    is_quantity = is_value_column and not equals and QUANTITY.fullmatch(row[0].text)
    return row[0].text if is_quantity else None


def _find_state_columns(
    grid: Sequence[Sequence[MappedText]], variables: Mapping[str, Variable]
) -> dict[int, Variable]:
    """Return the columns of `grid` that are headed by a variable and contain only its states."""
    by_name = {name.casefold(): variable for name, variable in variables.items()}
    columns = {}
    for index, heading in enumerate(grid[0]):
        variable = by_name.get(normalize_name(re.sub("[{}]", "", heading.text)).casefold())
        if variable and grid[1:] and all(parse_state(variable, r[index].text) for r in grid[1:]):
            columns[index] = variable
    return columns


def _instantiate_heading(heading: str, states: Mapping[Variable, str | None]) -> str | None:
    """Return `heading` with `states` substituted, or None: `P(A, B)` -> `P(A = true, B)`."""
    if not (match := QUANTITY.fullmatch(heading)):
        return None
    arguments = re.sub(r"_\{(\w+)\}", r"\1", match["arguments"])
    for variable, state in states.items():
        name = re.escape(variable.name)
        # `A`, `a` or `A = a` ranges over the rows; `¬A` or `A = true` does not.
        pattern = rf"(?i)(^\s*|[,|∩∧(]\s*){name}(?:\s*=\s*{name})?(?=\s*(?:$|[,|∩∧)]))"
        replacement = r"\1" + f'"{variable.name}" = "{state}"'.replace("\\", r"\\")
        arguments, count = re.subn(pattern, replacement, arguments)
        if not count:
            return None
    return match["opening"] + arguments + match["closing"]
