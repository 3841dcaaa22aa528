"""Reader for the Bayesian Interchange Format, as written by bnlearn, pgmpy and JavaBayes."""

import re
from collections.abc import Iterator
from itertools import product

from msgspec import Struct, field

from symprob.core.diagnostics import InputError, SourceLocation
from symprob.core.problems import Problem
from symprob.core.terms import Variable, count_assignments
from symprob.formats.networks.builder import (
    NetworkBuilder,
    check_number_count,
    create_node_kind_error,
    create_unsupported_error,
    format_row_name,
)
from symprob.formats.networks.scanner import STRING, Scanner, unquote_string

COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
PROPERTY = re.compile(rf'(?:{STRING}|[^";]++)*+;', re.DOTALL)
TITLE = re.compile(rf'{STRING}|[^{{"\n]*+')
LABEL = re.compile(rf'{STRING}|[^\s,"]++', re.DOTALL)
NAME = re.compile(rf'{STRING}|[^\s,|"]++', re.DOTALL)


class ProbabilityBlock(Struct):
    """A parsed `probability` block, stored until all variables are declared."""

    names: list[str]
    location: SourceLocation
    # Each row is (position, labels, numbers).
    rows: list[tuple[int, str, list[str]]] = field(default_factory=list)
    numbers_by_keyword: dict[str, list[str]] = field(default_factory=dict)  # "table" or "default"


def read_bif(text: str, file_name: str) -> Problem:
    scanner, builder = Scanner(text, file_name, COMMENT), NetworkBuilder(file_name)
    blocks = []
    while not scanner.is_at_end:
        location = scanner.get_location()
        match scanner.read_keyword("network", "variable", "probability"):
            case "network":
                builder.title = unquote_string(scanner.read_match(TITLE, "a name").strip())
                for _ in _iter_statements(scanner):
                    raise scanner.create_syntax_error("'property' or '}'")
            case "variable":
                _parse_variable(scanner, builder, location)
            case _:
                blocks.append(_parse_probability_block(scanner, location))
    for block in blocks:
        builder.add_table(block.names, _flatten_table(block, builder, scanner), block.location)
    return builder.build_problem()


def _iter_statements(scanner: Scanner) -> Iterator[int]:
    """Yield the start position of each statement between braces, skipping `property` statements."""
    scanner.expect_token("{")
    while not scanner.accept_token("}"):
        if scanner.accept_token("property"):
            scanner.read_match(PROPERTY, "a property that ends with ';'")
        else:
            yield scanner.position
    scanner.accept_token(";")


def _parse_variable(scanner: Scanner, builder: NetworkBuilder, location: SourceLocation) -> None:
    name = scanner.read_word("the variable's name")
    for _ in _iter_statements(scanner):
        scanner.read_keyword("type")
        if (kind := scanner.read_word("'discrete'")).lower() != "discrete":
            raise create_node_kind_error(name, kind, location)
        scanner.expect_token("[")
        state_count = int(scanner.read_match(re.compile(r"\d{1,9}"), "the number of states"))
        scanner.expect_token("]")
        scanner.expect_token("{")
        states = _split_labels(scanner.read_until("}"), state_count)
        scanner.accept_token(";")
        if len(states) != state_count:
            raise InputError(
                f"{name} is said to have {state_count} states, but {len(states)} are listed",
                "Correct the number or the list.",
                location,
            )
        builder.declare_variable(name, states, location)
    if name not in builder.variables:
        raise create_unsupported_error(f"{name} is a variable without states", location)


def _split_labels(text: str, expected_count: int) -> tuple[str, ...]:
    """Split `text` into state labels at commas and spaces.

    If that gives more than `expected_count`, split at commas only: pgmpy does not quote labels.
    """
    labels = LABEL.findall(text)
    if '"' in text:
        return tuple(map(unquote_string, labels))
    return tuple(map(str.strip, text.split(",")) if len(labels) > expected_count else labels)


def _parse_probability_block(scanner: Scanner, location: SourceLocation) -> ProbabilityBlock:
    scanner.expect_token("(")
    header = scanner.read_until(")")
    block = ProbabilityBlock([unquote_string(name) for name in NAME.findall(header)], location)
    targets, separator, _ = re.sub(STRING, "name", header).partition("|")
    if separator and len(NAME.findall(targets)) > 1:
        raise create_unsupported_error("this is a joint table of several variables", location)
    for position in _iter_statements(scanner):
        if scanner.accept_token("("):
            block.rows.append((position, scanner.read_until(")"), _read_number_list(scanner)))
        elif (keyword := scanner.read_keyword("table", "default")) in block.numbers_by_keyword:
            raise InputError(
                f"this is a second {keyword}", "Remove one.", scanner.get_location(position)
            )
        else:
            block.numbers_by_keyword[keyword] = _read_number_list(scanner)
    return block


def _read_number_list(scanner: Scanner) -> list[str]:
    return scanner.read_until(";").replace(",", " ").split()


def _flatten_table(block: ProbabilityBlock, builder: NetworkBuilder, scanner: Scanner) -> list[str]:
    """Return the numbers of `block`, with the child variable's state varying fastest."""
    variable, parents = builder.resolve_family(block.names, block.location)
    state_count, row_count = len(variable.states), count_assignments(parents)
    rows: dict[tuple[str, ...], list[str] | None]
    rows = dict.fromkeys(product(*(parent.states for parent in parents)))
    if (flat_table := block.numbers_by_keyword.get("table")) is not None:
        check_number_count(
            flat_table, state_count * row_count, f"the table of {variable.name}", block.location
        )
        # In a `table` statement, the child variable's state varies slowest.
        rows = {states: flat_table[row::row_count] for row, states in enumerate(rows)}
    for position, text, numbers in block.rows:
        states = _split_labels(text, len(parents))
        if states not in rows or rows[states] is not None:
            raise _create_row_error(states, parents, scanner.get_location(position))
        if len(numbers) != state_count:
            check_number_count(numbers, state_count, "this row", scanner.get_location(position))
        rows[states] = numbers
    if default_row := block.numbers_by_keyword.get("default"):
        check_number_count(default_row, state_count, "the default row", block.location)
    elif None in rows.values():
        missing_row_name = format_row_name(variable, parents, list(rows.values()).index(None))
        raise InputError(
            f"{missing_row_name} is missing", "Add that row, or a default.", block.location
        )
    return [number for row in rows.values() for number in row or default_row or ()]


def _create_row_error(
    states: tuple[str, ...], parents: tuple[Variable, ...], location: SourceLocation
) -> InputError:
    """Return the error for a row whose `states` do not match `parents`, or repeat another row's."""
    if len(states) != len(parents):
        names = ", ".join(parent.name for parent in parents) or "there are none"
        return InputError(
            "this row needs one state for each parent", f"Parents: {names}.", location
        )
    for parent, state in zip(parents, states, strict=True):
        if state not in parent.states:
            hint = f"Its states are {', '.join(parent.states[:20])}."
            return InputError(f"{parent.name} has no state {state!r}", hint, location)
    return InputError("this row is given twice", "Remove one.", location)
