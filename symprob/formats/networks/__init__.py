"""Readers and writers for the Bayesian network formats of other tools."""

from pathlib import Path, PurePath

from symprob.core import files
from symprob.core.diagnostics import InputError, SourceLocation
from symprob.core.problems import Problem
from symprob.formats.networks.bif import read_bif
from symprob.formats.networks.hugin import read_hugin
from symprob.formats.networks.uai import read_uai
lazy from symprob.formats.networks.xml_readers import read_xml_network

__all__ = ["NETWORK_EXTENSIONS", "read_network", "read_network_bytes"]

TEXT_READERS = {".bif": read_bif, ".net": read_hugin, ".uai": read_uai}
NETWORK_EXTENSIONS = (*TEXT_READERS, ".xml", ".xmlbif", ".bifxml", ".xdsl")


def read_network(path: Path) -> Problem:
    return read_network_bytes(files.read_bytes(path), str(path))


def read_network_bytes(content: bytes, file_name: str) -> Problem:
    """Parse `content` as a network, in the format that the extension of `file_name` selects."""
    extension = PurePath(file_name).suffix.lower()
    if extension not in NETWORK_EXTENSIONS:
        raise InputError(
            "this file's ending is not that of a network format",
            f"The endings are {', '.join(NETWORK_EXTENSIONS)}.",
            SourceLocation(file_name),
        )
    text = files.decode_text(content, file_name)
    # XMLBIF is saved as .bif too.
    if extension in TEXT_READERS and not text.lstrip().startswith("<"):
        return TEXT_READERS[extension](text, file_name)
    return read_xml_network(text, file_name)
