"""Drafts: the text of a problem and the files that it references, as stored by the browser."""

import posixpath
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path, PurePath

from msgspec import Struct

from symprob import syntax
from symprob.api import Model, parse
from symprob.core import files
from symprob.core.diagnostics import Error, InputError
from symprob.syntax.expansion import is_network_file
from symprob.syntax.scanner import scan_tokens
from symprob.syntax.source import Source

SOURCE_NAME = "<problem>"
SPREADSHEET_EXTENSIONS = (".csv", ".tsv", ".xlsx", ".xls", ".ods")

type EncodedFiles = tuple[tuple[str, str], ...]
"""Each file's name, and its content in base64."""


class Draft(Struct, frozen=True):
    name: str
    text: str
    files: EncodedFiles = ()
    title: str = ""


def read_model(text: str, attachments: EncodedFiles) -> Model:
    """Parse `text`, resolving `include` and `data` statements only against `attachments`."""
    with _restrict_file_reads(dict(attachments)):
        return parse(text, name=SOURCE_NAME, folder="." if attachments else None)


def find_referenced_paths(text: str, attachments: EncodedFiles) -> list[str]:
    """Return the paths in the `include` and `data` statements of `text` and its included files.

    Tokens are scanned and not parsed, so a syntax error or a missing file hides no later path.
    """
    paths: dict[str, None] = {}
    sources = [(text, "")]
    with _restrict_file_reads(dict(attachments)):
        for source_text, directory in sources:
            for keyword, argument in pairwise(scan_tokens(Source(source_text, SOURCE_NAME))):
                statement = keyword.text.lower() if keyword.type == "NAME" else None
                if statement not in ("include", "data") or argument.type != "STRING":
                    continue
                path = _normalize_path(posixpath.join(directory, argument.text))
                is_new = path not in paths
                paths[path] = None
                if is_new and statement == "include":
                    with suppress(Error):  # not attached, or not text
                        sources.append((files.read_text(Path(path)), posixpath.dirname(path)))
    return list(paths)


def create_draft_from_upload(uploads: EncodedFiles) -> Draft:
    """Return a draft of the problem file in `uploads`, with the other files attached.

    If there is no problem file, the draft's text is a statement that imports the first upload.
    """
    name, content = min(uploads, key=lambda file: (_build_import_statement(file[0]) or "", file[0]))
    if statement := _build_import_statement(name):
        return Draft(f"{PurePath(name).stem}.prob", f"{statement}\n\n", uploads)
    attachments = tuple(file for file in uploads if file[0] != name)
    return Draft(name, files.decode_text(b64decode(content), name), attachments)


def load_draft(path: Path) -> Draft:
    """Return a draft of the file at `path`, with the files that it currently references attached.

    `path` is a bundled example or a command-line argument.
    """
    draft = create_draft_from_upload(((path.name, _read_base64(path)),))
    if draft.files:
        return draft
    title, directory = "", path.parent
    opened_paths: set[Path] = set()
    reset_token = files.opened_paths.set(opened_paths)
    with suppress(Error):  # the page reports the error when it solves the draft
        title = syntax.read_problem(draft.text, str(path), directory).title
    files.opened_paths.reset(reset_token)
    attachments = tuple(
        (_get_attachment_name(file, directory), content)
        for file in sorted(opened_paths)
        if file.is_file() and (content := _read_base64(file))
    )
    return Draft(draft.name, draft.text, attachments, title)


def load_examples() -> list[Draft]:
    package_directory = Path(__file__).parents[1]
    directory = package_directory / "examples"  # in a wheel
    if not directory.is_dir():
        directory = package_directory.parent / "examples"  # in a checkout
    examples = map(load_draft, directory.glob("*.prob"))
    return sorted(examples, key=lambda draft: (draft.name != "screening.prob", draft.name))


def _build_import_statement(name: str) -> str | None:
    """Return the `data` or `include` statement for the file `name`; None for a problem file."""
    if name.lower().endswith(SPREADSHEET_EXTENSIONS):
        return f'data "{name}"'
    return f'include "{name}"' if is_network_file(Path(name)) else None


def _get_attachment_name(path: Path, directory: Path) -> str:
    """Return `path` in POSIX form, relative to `directory` if it is inside it."""
    return (path.relative_to(directory) if path.is_relative_to(directory) else path).as_posix()


def _read_base64(path: Path) -> str:
    return b64encode(files.read_bytes(path)).decode()


def _normalize_path(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))


@contextmanager
def _restrict_file_reads(attachments: Mapping[str, str]) -> Iterator[None]:
    """Serve every file read within the block from `attachments` instead of the file system."""
    contents = {_normalize_path(name): encoded for name, encoded in attachments.items()}
    paths_by_name: dict[str, str] = {}

    def read_attachment(path: Path) -> bytes:
        requested = _normalize_path(path.as_posix())
        for name in (requested, path.name):  # a browser does not expose a file's directory
            if name not in contents:
                continue
            if (first_path := paths_by_name.setdefault(name, requested)) != requested:
                raise InputError(
                    f"{first_path} and {requested} both match the one opened file {name}",
                    "Give the two files different names, then open both.",
                )
            return b64decode(contents[name])
        raise InputError(f"{path.name} has not been opened", "Choose it with the Open button.")

    reset_token = files.reader_override.set(read_attachment)
    try:
        yield
    finally:
        files.reader_override.reset(reset_token)
