"""Reader for Hugin's NET language, which bnlearn and SamIam also write."""

import re
from itertools import pairwise

from symprob.core.diagnostics import SourceLocation
from symprob.core.problems import Problem
from symprob.core.terms import count_assignments
from symprob.formats.networks.builder import (
    NetworkBuilder,
    create_node_kind_error,
    create_unsupported_error,
)
from symprob.formats.networks.scanner import STRING, Scanner, unquote_string

LIST_ITEM = re.compile(rf'{STRING}|[^\s(),"]++', re.DOTALL)
UNSUPPORTED_NODE_KINDS = ("continuous", "decision", "utility", "function", "instance", "temporal")
type Attributes = dict[str, list[str]]


def read_hugin(text: str, file_name: str) -> Problem:
    scanner = Scanner(text, file_name, r"%[^\n]*+")
    builder = NetworkBuilder(file_name, allows_unnormalized_rows=True)
    potentials = []
    if is_in_class := scanner.accept_token("class"):
        builder.title = scanner.read_word("the name of the class")
        scanner.expect_token("{")
    while not (scanner.accept_token("}") if is_in_class else scanner.is_at_end):
        start, location = scanner.position, scanner.get_location()
        keyword = scanner.read_word("'node' or 'potential'")
        if keyword == "discrete":
            keyword = scanner.read_word("'node'")
        if is_in_class and scanner.accept_token("="):
            scanner.read_until(";")
        elif keyword == "net":
            builder.title = " ".join(_parse_attributes(scanner).get("name", []))
        elif keyword == "node":
            name, attributes = scanner.read_word("the node's name"), _parse_attributes(scanner)
            description = " ".join(attributes.get("label", []))
            builder.declare_variable(name, _get_state_labels(attributes), location, description)
        elif keyword == "potential":
            names = _parse_potential_header(scanner, location)
            potentials.append((names, _parse_attributes(scanner), location))
        elif keyword in UNSUPPORTED_NODE_KINDS:
            name = scanner.read_word("the node's name")
            if name == "node":
                name = scanner.read_word("its name")
            raise create_node_kind_error(name, keyword, location)
        else:
            raise scanner.create_syntax_error("'net', 'node' or 'potential'", start)
    if not scanner.is_at_end:
        raise create_unsupported_error("this is a second class", scanner.get_location())
    for names, attributes, location in potentials:
        builder.add_table(names, _get_table_numbers(builder, names, attributes, location), location)
    return builder.build_problem()


def _parse_attributes(scanner: Scanner) -> Attributes:
    """Parse each `name = value;` between braces, flattening nested lists."""
    scanner.expect_token("{")
    attributes = {}
    while not scanner.accept_token("}"):
        name = scanner.read_word("an attribute or '}'")
        scanner.expect_token("=")
        items = LIST_ITEM.findall(scanner.read_until(";"))
        attributes[name] = [unquote_string(item) for item in items]
    return attributes


def _get_state_labels(attributes: Attributes) -> list[str]:
    """Return the state labels in `attributes`.

    Numbered, interval and Boolean nodes may have blank labels, which are derived from the subtype.
    """
    labels, values = attributes.get("states", []), attributes.get("state_values", [])
    if any(labels):
        return labels
    match attributes.get("subtype"):
        case ["boolean"]:
            return ["false", "true"]
        case ["interval"]:
            return [f"{low} - {high}" for low, high in pairwise(values)]
    return values


def _parse_potential_header(scanner: Scanner, location: SourceLocation) -> list[str]:
    """Parse `(child | parents)` and return the names, child first."""
    scanner.expect_token("(")
    targets, _, parents = scanner.read_until(")").partition("|")
    if len(targets.split()) != 1:
        raise create_unsupported_error("this potential is not that of one node", location)
    return LIST_ITEM.findall(f"{targets} {parents}")


def _get_table_numbers(
    builder: NetworkBuilder, names: list[str], attributes: Attributes, location: SourceLocation
) -> list[str]:
    if "data" in attributes:
        return attributes["data"]
    if attributes.get("model_data"):
        raise create_unsupported_error(f"the table of {names[0]} is a Hugin expression", location)
    variable, parents = builder.resolve_family(names, location)
    # A potential without `data` gives only edges. A row of zeros is an unknown row.
    return ["0"] * count_assignments((variable, *parents))
