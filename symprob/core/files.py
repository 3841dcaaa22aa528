"""Size-limited file reading, encoding detection and atomic writing."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

lazy import chardet

from symprob.core import limits
from symprob.core.diagnostics import Error, InputError, LimitError, SourceLocation, suggest_name

# Listing ASCII lets chardet skip its statistical models, which take 70 ms to load.
UNICODE_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16"]
# With more candidates than these, chardet misreads short files.
LEGACY_ENCODINGS = ["gb18030", "cp1252"]

legacy_encoding: ContextVar[str | None] = ContextVar("legacy_encoding", default=None)
"""The user's encoding for files that are not Unicode. It replaces `LEGACY_ENCODINGS`."""
detected_encodings: ContextVar[dict[str, str] | None] = ContextVar(
    "detected_encodings", default=None
)
"""Collects the legacy encoding detected for each file, for the command to report."""
opened_paths: ContextVar[set[Path] | None] = ContextVar("opened_paths", default=None)
"""Collects the paths that a command has read, so that it does not overwrite them."""
reader_override: ContextVar[Callable[[Path], bytes] | None] = ContextVar(
    "reader_override", default=None
)
"""If set, a callback that returns the content of every file instead of the file system."""


def read_bytes(path: Path, max_bytes: int = limits.FILE_BYTES) -> bytes:
    if (read_override := reader_override.get()) is not None:
        return read_override(path)
    if (recorded_paths := opened_paths.get()) is not None:
        recorded_paths.add(path)
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {cause}", _get_read_error_hint(path)) from None
    if len(content) > max_bytes:
        raise LimitError(
            f"{path} is larger than the limit of {max_bytes:,} bytes",
            "Split it, or leave part out.",
        )
    return content


def _get_read_error_hint(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_dir():
            return "Name a file in it."
        # Notepad saves a.prob as a.prob.txt, and users omit extensions.
        closest_name = suggest_name(path.name, (sibling.name for sibling in path.parent.iterdir()))
        if closest_name and closest_name != path.name:
            return f"Did you mean {path.with_name(closest_name)}?"
    return "Check the name and folder."


@contextmanager
def use_encoding(encoding: str | None) -> Iterator[None]:
    """Set `legacy_encoding` within the block. Raise `InputError` if it names no text codec."""
    if encoding is not None:
        try:
            "".encode(encoding)
        except LookupError, ValueError:
            hint = "Use a name such as cp1251, shift_jis, big5, euc-kr or mac-roman."
            raise InputError(f"there is no encoding {encoding!r}", hint) from None
    with legacy_encoding.set(encoding):
        yield


def decode_verbatim(content: bytes, name: str) -> tuple[str, str]:
    """Return the text and encoding of `content` from the file `name`, keeping line endings."""
    specified_encoding = legacy_encoding.get()
    detection = chardet.detect(
        content + b"\n" * 4,  # otherwise a final é is detected as truncated UTF-8
        include_encodings=UNICODE_ENCODINGS + ([] if specified_encoding else LEGACY_ENCODINGS),
        compat_names=False,
        no_match_encoding=None if specified_encoding else "cp1252",
        max_bytes=len(content) + 4,  # the first non-ASCII byte may come late
    )
    encoding = detection["encoding"] or specified_encoding
    try:
        text = content.decode(encoding) if encoding else ""
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"the byte 0x{content[error.start]:02X} on line {line} is not valid in {encoding}",
            "Save the file as UTF-8, or name its encoding with --encoding.",
            SourceLocation(name),
        ) from None
    if encoding is None or "\0" in text or text.startswith("{\\rtf"):
        hint = "Save it as plain text (UTF-8), or name its encoding with --encoding."
        raise InputError("this is not a plain text file", hint, SourceLocation(name))
    encodings_by_file = detected_encodings.get()
    if detection["encoding"] in LEGACY_ENCODINGS and encodings_by_file is not None:
        encodings_by_file[name] = encoding
    return text, encoding


def decode_text(content: bytes, name: str) -> str:
    """Return the text of `content` from the file `name`, with LF line endings and no BOM."""
    text, _ = decode_verbatim(content, name)
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, max_bytes: int = limits.FILE_BYTES) -> str:
    return decode_text(read_bytes(path, max_bytes), str(path))


def require_writable(path: Path) -> None:
    """Raise `Error` if `path` is a read-only file, which a rename would replace regardless."""
    # `os.access` alone lets root write to any file.
    if os.path.isfile(path) and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise Error(
            f"cannot write {path}: the file is read-only",
            "Choose another name, or make the file writable.",
        )


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content` atomically, so that a failure leaves the old file intact."""
    require_writable(path)
    data = content.encode() if isinstance(content, str) else content
    target_path = path.resolve()
    temporary_path = target_path.with_name(f".symprob-{os.urandom(6).hex()}")
    try:
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            path.write_bytes(data)
            return
        try:
            temporary_path.write_bytes(data)
            if target_path.exists():
                shutil.copymode(target_path, temporary_path)
            temporary_path.replace(target_path)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise Error(
            f"cannot write {path}: {error.strerror}",
            "Check that the folder exists, has room, and that the file is not open elsewhere.",
        ) from None
