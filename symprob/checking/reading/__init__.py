"""Extracts the chains, sentences, tables and markers of a document, without interpreting them."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from symprob.checking.reading import layout, notation
from symprob.checking.reading.code import CodeReader
from symprob.checking.reading.markers import Marker, split_at_markers
from symprob.checking.reading.sentences import SentenceSplitter
from symprob.checking.reading.statements import Chain, Sentence, Table
from symprob.checking.reading.tables import extract_tables
from symprob.core.problems import Problem
from symprob.core.terms import Variable, parse_state_number
from symprob.formats.workings.document import PICTURE, Document, Line
from symprob.formats.workings.mapped_text import MappedText

R_OUTPUT = re.compile(r'\s*#*>?\s*\[\d+\]\s+"?(?=[^=]*$|.*"\s*$)')
VECTOR_SEPARATOR = re.compile(r"(?<=\d) +(?=-?\d)")
EQUATED_SYMBOL = re.compile(r"(?<!\w)([^\W\d])(?= ?=)|= ?([^\W\d])(?![\w(])")


class Working(Struct, frozen=True):
    """The syntactic records of one document. All offsets are indices into `source`."""

    source: str
    chains: Sequence[Chain]
    sentences: Sequence[Sentence]
    tables: Sequence[Table]
    markers: Sequence[Marker]
    opaque_offsets: Sequence[int]  # of pictures, and of code that is not arithmetic


class WorkingReader:
    """Reads workings of one problem, using its names to distinguish mathematics from prose."""

    def __init__(self, problem: Problem) -> None:
        self.variable_names = problem.variables.keys()
        self.number_names = {p.name for p in problem.parameters} | {*problem.constants}
        self.number_names.update(name for name, v in problem.variables.items() if _is_numeric(v))
        variables = problem.variables.values()
        self.labels = {word.lower() for v in variables for word in (v.name, *v.states)}

    def read_document(self, document: Document, boundaries: Collection[int] = ()) -> Working:
        """Read `document`. No chain continues across one of the offsets in `boundaries`."""
        code_reader = CodeReader()
        lines = list(_read_code(document.lines, code_reader))
        text = "\n".join(line.content.text for line in lines)
        symbols = {
            name for names in EQUATED_SYMBOL.findall(text) for name in names if name.islower()
        }
        is_x_variable = "x" in self.number_names or notation.UNKNOWN_X.search(text) is not None
        splitter = SentenceSplitter(self.number_names | symbols, self.variable_names)
        tables: list[Table] = []
        markers: list[Marker] = []
        remaining_boundaries = sorted(boundaries, reverse=True)
        for line in _flatten_layout(lines, tables):
            while remaining_boundaries and remaining_boundaries[-1] <= line.content.start:
                remaining_boundaries.pop()
                splitter.close_chain()
            previous = markers[-1] if markers else None
            parts = [line.content] if line.kind == "output" else split_at_markers(line, previous)
            for part in parts:
                if isinstance(part, MappedText):
                    part = notation.normalize_notation(part.strip(), self.labels, is_x_variable)
                    if line.kind == "comment":
                        splitter.read_comment(part)
                    else:
                        splitter.read_line(part, is_output=line.kind == "output")
                    continue
                markers.append(part)
                if part.sequence != "number" or "=" not in line.content.text[:8]:
                    splitter.close_chain()  # but a numbered step may continue the previous chain
        picture_offsets = [
            line.content.offsets[line.content.text.index(PICTURE)]
            for line in lines
            if PICTURE in line.content.text
        ]
        chains = [chain for chain in (*splitter.chains, *code_reader.chains) if chain.sides]
        return Working(
            document.source,
            sorted(chains, key=lambda chain: chain.start),
            splitter.sentences,
            tables,
            markers,
            sorted([*picture_offsets, *code_reader.opaque_offsets]),
        )


def _is_numeric(variable: Variable) -> bool:
    numbers = (parse_state_number(variable, state) for state in variable.states[:2])
    return not variable.is_event and all(number is not None for number in numbers)


def _read_code(lines: Sequence[Line], code_reader: CodeReader) -> Iterator[Line]:
    """Pass the code in `lines` to `code_reader`, and yield the other lines and code comments."""
    for is_code, group in groupby(lines, lambda line: line.kind == "code"):
        if is_code:
            comments = code_reader.read_chunk([line.content for line in group])
            text_lines = [Line("text", comment) for comment in comments]
        else:
            text_lines = [
                Line(line.kind, code_reader.substitute_inline_code(line.content)) for line in group
            ]
        for line in text_lines:
            content = notation.normalize_characters(line.content)
            if prefix := R_OUTPUT.match(content.text):
                output = content[prefix.end() :].strip('" ')
                yield Line("output", output.substitute(VECTOR_SEPARATOR, ", "))
            else:
                yield Line(line.kind, content)


def _flatten_layout(lines: Sequence[Line], tables: list[Table]) -> Iterator[Line]:
    """Yield a line for each step or passage, and append each table to `tables`."""
    text_lines: list[Line] = []
    for item in extract_tables(layout.flatten_fractions(lines)):
        if isinstance(item, Table):
            tables.append(item)
            cells = (cell for row in (item.header, *item.rows) for cell in row)
            text_lines += (Line("output", cell) for cell in cells if _is_equation(cell))
            text_lines.append(Line("output", MappedText()))
        else:
            text_lines.append(item)
    return (line for line in layout.join_wrapped_lines(text_lines) if line.content.text.strip())


def _is_equation(cell: MappedText) -> bool:
    return re.search(r"\)\s*[=≈]", cell.text) is not None
