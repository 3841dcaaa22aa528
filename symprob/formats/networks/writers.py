"""Serialization of a network as `.prob`, BIF or XMLBIF text."""

import re
from collections.abc import Iterator
from fractions import Fraction
from html import escape
from itertools import product

from msgspec import Struct

from symprob.core import notation
from symprob.core.diagnostics import InputError
from symprob.core.problems import Network
from symprob.core.terms import Value, Variable, evaluate_expr, to_expr
from symprob.formats.networks.exporter import (
    ExportedNode,
    NetworkExporter,
    ValueEvaluator,
    format_exact_fraction,
)

UNPRINTABLE = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]"


class SerializedNetwork(Struct, frozen=True):
    text: str
    notes: list[str]  # descriptions of rounded values, changed names and uniform rows


def serialize_network(
    network: Network, extension: str, title: str = "", evaluator: ValueEvaluator = evaluate_expr
) -> SerializedNetwork:
    """Return `network` serialized in the format of `extension`.

    `evaluator` supplies the values that the tables do not state.
    """
    writer = WRITERS.get(extension.lower())
    if writer is None:
        raise InputError(
            f"cannot write a network as {extension or 'a file without an ending'}",
            f"End the name with one of {', '.join(WRITERS)}.",
        )
    exporter = NetworkExporter(network, evaluator)
    text = "".join(f"{line}\n" for line in writer(exporter, re.sub(UNPRINTABLE, " ", title)))
    return SerializedNetwork(text, exporter.describe_changes())


def _iter_labelled_rows(node: ExportedNode) -> Iterator[tuple[tuple[str, ...], list[Value]]]:
    return zip(product(*(parent.states for parent in node.parents)), node.rows, strict=True)


def _generate_bif(exporter: NetworkExporter, title: str) -> Iterator[str]:
    """Yield the lines of bnlearn's BIF dialect, which has no quoting but the widest support."""
    nodes = exporter.build_nodes(r"[^\w.-]", rf'[\s,;(){{}}\[\]|"]|/(?=[/*])|{UNPRINTABLE}')
    name = re.sub(r"[^\w.-]", "_", title) or "unknown"
    yield f"network {name} {{\n}}"
    for node in nodes:
        yield f"variable {node.name} {{"
        yield f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};\n}}"
    for node in nodes:
        parents = ", ".join(parent.name for parent in node.parents)
        yield f"probability ( {node.name}{parents and ' | '}{parents} ) {{"
        for states, row in _iter_labelled_rows(node):
            label = f"({', '.join(states)})" if states else "table"
            yield f"  {label} {', '.join(map(exporter.format_decimal, row))};"
        yield "}"


def _generate_xmlbif(exporter: NetworkExporter, title: str) -> Iterator[str]:
    def format_element(tag: str, text: str) -> str:
        return f"  <{tag}>{escape(text, quote=False)}</{tag}>"

    invalid_pattern = rf"^\s|\s$|{UNPRINTABLE}"
    nodes = exporter.build_nodes(invalid_pattern, invalid_pattern)
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<BIF VERSION="0.3">\n<NETWORK>'
    yield format_element("NAME", title or "unknown").lstrip()
    for node in nodes:
        yield '<VARIABLE TYPE="nature">'
        yield format_element("NAME", node.name)
        yield from (format_element("OUTCOME", state) for state in node.states)
        yield "</VARIABLE>"
    for node in nodes:
        yield "<DEFINITION>"
        yield format_element("FOR", node.name)
        yield from (format_element("GIVEN", parent.name) for parent in node.parents)
        numbers = (exporter.format_decimal(value) for row in node.rows for value in row)
        yield format_element("TABLE", " ".join(numbers))
        yield "</DEFINITION>"
    yield "</NETWORK>\n</BIF>"


def _generate_prob(exporter: NetworkExporter, title: str) -> Iterator[str]:
    nodes = exporter.build_nodes(UNPRINTABLE, UNPRINTABLE)
    if title:
        yield f"title {_quote_string(title)}"
    yield "network\n"
    yield from map(_format_declaration, nodes)
    yield ""
    for node in nodes:
        if node.parents:
            yield f"{_format_parents(node)} -> {_format_name(node.name)}"
    for node in nodes:
        if not node.parents:
            numbers = _format_distribution(node, node.rows[0])
            distribution = numbers if node.variable.is_event else f"[{numbers}]"
            yield f"\nP({_format_name(node.name)}) = {distribution}"
            continue
        yield f"\ntable P({_format_name(node.name)} | {_format_parents(node)}) {{"
        for states, row in _iter_labelled_rows(node):
            yield f"  {', '.join(map(_format_state, states))}: {_format_distribution(node, row)}"
        yield "}"


def _format_declaration(node: ExportedNode) -> str:
    declarator = _format_name(node.name)
    if description := re.sub(UNPRINTABLE, " ", node.variable.description):
        declarator += f" {_quote_string(description)}"
    if node.variable.is_event:
        return f"event {declarator}"
    return f"var {declarator} in {{{', '.join(map(_format_state, node.states))}}}"


def _format_parents(node: ExportedNode) -> str:
    return ", ".join(_format_name(parent.name) for parent in node.parents)


def _format_distribution(node: ExportedNode, row: list[Value]) -> str:
    values = row[:1] if node.variable.is_event else row
    return ", ".join(
        format_exact_fraction(value)
        if isinstance(value, Fraction)
        else notation.render_text(to_expr(value))
        for value in values
    )


def _format_name(name: str) -> str:
    is_identifier = name.isidentifier() and notation.render_text(Variable(name)) == name
    return name if is_identifier else _quote_string(name)


def _format_state(label: str) -> str:
    return label if re.fullmatch(r"true|false|0|[1-9][0-9]{0,8}", label) else _format_name(label)


def _quote_string(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


WRITERS = {
    ".prob": _generate_prob,
    ".bif": _generate_bif,
    ".xml": _generate_xmlbif,
    ".xmlbif": _generate_xmlbif,
    ".bifxml": _generate_xmlbif,
}
