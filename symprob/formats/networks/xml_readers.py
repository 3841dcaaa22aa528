"""Readers for the two XML network formats: XMLBIF 0.3 and GeNIe's XDSL."""

from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl, Locator

from defusedxml import DefusedXmlException
from defusedxml.sax import make_parser
from msgspec import Struct, field

from symprob.core.diagnostics import InputError, SourceLocation
from symprob.core.problems import Problem
from symprob.core.terms import count_assignments
from symprob.formats.networks.builder import (
    NetworkBuilder,
    create_node_kind_error,
    create_unsupported_error,
)

GENIE_NODE_KINDS = {"mau": "utility", "noisymax": "noisy-MAX", "noisyadder": "noisy-adder"}


class Element(Struct):
    """An XML element with its source location. Tags and attribute names are lowercase."""

    tag: str
    attributes: dict[str, str]
    location: SourceLocation
    children: list[Element] = field(default_factory=list)
    text_chunks: list[str] = field(default_factory=list)

    def find_all(self, *path: str) -> list[Element]:
        matches = [self]
        for tag in path:
            matches = [
                child for element in matches for child in element.children if child.tag == tag
            ]
        return matches

    def get_child_texts(self, tag: str) -> list[str]:
        return ["".join(child.text_chunks).strip() for child in self.find_all(tag)]

    def get_child_text(self, tag: str) -> str:
        return " ".join(self.get_child_texts(tag))


class TreeBuilder(ContentHandler):
    def __init__(self, text: str, file_name: str, locator: Locator) -> None:
        self.file_name, self.lines, self.locator = file_name, text.split("\n"), locator
        self.element_stack = [Element("", {}, SourceLocation(file_name))]

    def get_location(self) -> SourceLocation:
        line = min(self.locator.getLineNumber() or 1, len(self.lines))
        column = (self.locator.getColumnNumber() or 0) + 1
        return SourceLocation(self.file_name, line, column, source=self.lines[line - 1])

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        attributes = {key.lower(): value for key, value in attrs.items()}
        element = Element(name.rpartition(":")[2].lower(), attributes, self.get_location())
        self.element_stack[-1].children.append(element)
        self.element_stack.append(element)

    def endElement(self, name: str) -> None:
        self.element_stack.pop()

    def characters(self, content: str) -> None:
        self.element_stack[-1].text_chunks.append(content)


def read_xml_network(text: str, file_name: str) -> Problem:
    root, builder = _parse_xml(text, file_name), NetworkBuilder(file_name)
    if root.tag == "bif":
        _read_xmlbif(root, builder)
    elif root.tag == "smile":
        _read_xdsl(root, builder)
    else:
        raise InputError(
            f"this XML holds <{root.tag}>, not a network",
            "XMLBIF starts with <BIF>, and GeNIe's XDSL with <smile>.",
            root.location,
        )
    return builder.build_problem()


def _parse_xml(text: str, file_name: str) -> Element:
    parser = make_parser()
    builder = TreeBuilder(text, file_name, parser)
    parser.setContentHandler(builder)
    hint = "Correct this line, or save the file again from the program that made it."
    try:
        parser.feed(text)
        parser.close()
    except SAXParseException as error:
        raise InputError(
            f"this is not valid XML: {error.getMessage()}", hint, builder.get_location()
        ) from None
    except DefusedXmlException:
        raise InputError(
            "XML entities and external documents are not read",
            "Remove the DOCTYPE declaration.",
            builder.get_location(),
        ) from None
    return builder.element_stack[0].children[0]


def _read_xmlbif(root: Element, builder: NetworkBuilder) -> None:
    if (version := root.attributes.get("version", "0.3")) != "0.3":
        raise InputError(
            f"this is XMLBIF {version}, whose tables are in another order",
            "Save it as XMLBIF 0.3.",
            root.location,
        )
    for network in root.find_all("network"):
        if builder.variables:
            raise InputError("this is a second network", "Keep one in each file.", network.location)
        builder.title = network.get_child_text("name")
        for variable in network.find_all("variable"):
            name = variable.get_child_text("name")
            if (kind := variable.attributes.get("type", "nature").lower()) != "nature":
                raise create_node_kind_error(name, kind, variable.location)
            builder.declare_variable(name, variable.get_child_texts("outcome"), variable.location)
        for table in network.find_all("definition"):
            names = [table.get_child_text("for"), *table.get_child_texts("given")]
            builder.add_table(names, table.get_child_text("table").split(), table.location)


def _read_xdsl(root: Element, builder: NetworkBuilder) -> None:
    nodes = [node for group in root.find_all("nodes") for node in group.children]
    display_nodes = root.find_all("extensions", "genie", "node")
    labels = {node.attributes.get("id"): node.get_child_text("name") for node in display_nodes}
    builder.title = root.attributes.get("id", "")
    for node in nodes:
        name = node.attributes.get("id", "")
        if node.tag not in ("cpt", "deterministic"):
            kind = GENIE_NODE_KINDS.get(node.tag, node.tag)
            raise create_node_kind_error(name, kind, node.location)
        if "dynamic" in node.attributes:
            raise create_unsupported_error(f"{name} is a node of a dynamic network", node.location)
        states = [state.attributes.get("id", "") for state in node.find_all("state")]
        builder.declare_variable(name, states, node.location, labels.get(name, ""))
    for node in nodes:
        names = [node.attributes["id"], *node.get_child_text("parents").split()]
        if node.tag == "cpt":
            numbers = node.get_child_text("probabilities").split()
        else:
            numbers = _build_deterministic_table(node, names, builder)
        builder.add_table(names, numbers, node.location)
    genie_elements = root.find_all("extensions", "genie")
    if any("agrum" in element.attributes.get("app", "").lower() for element in genie_elements):
        builder.require_symmetric_tables("If it came from GeNIe, give the original file.")


def _build_deterministic_table(
    node: Element, names: list[str], builder: NetworkBuilder
) -> list[str]:
    """Return the 0/1 table of the deterministic `node`, which lists one resulting state per row."""
    variable, parents = builder.resolve_family(names, node.location)
    resulting_states = node.get_child_text("resultingstates").split()
    row_count = count_assignments(parents)
    if len(resulting_states) != row_count or not set(resulting_states) <= set(variable.states):
        raise InputError(
            f"{variable.name} needs one of its states for each of its {row_count} rows",
            "Correct its <resultingstates>.",
            node.location,
        )
    return [
        "1" if state == resulting_state else "0"
        for resulting_state in resulting_states
        for state in variable.states
    ]
