"""Writing of a command's output files, with backups of the files that they replace."""

from itertools import count
from pathlib import Path

from symprob.core import files
from symprob.core.diagnostics import Error, InputError


class OutputDirectory:
    """A directory that backs up each overwritten file in the first unused `earlier-N`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.backup_count = 0
        candidates = (path / f"earlier-{number}" for number in count(1))
        self.backup_directory = next(
            candidate for candidate in candidates if not candidate.exists(follow_symlinks=False)
        )

    def write_files(self, contents: dict[Path, str | bytes]) -> None:
        """Write `contents` in order, or nothing if a path is an input or is not writable."""
        try:
            for path in contents:
                _check_destination(path)
            for path, content in contents.items():
                data = content.encode(errors="replace") if isinstance(content, str) else content
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.is_file() and (previous_data := path.read_bytes()) != data:
                    self._write_backup(path, previous_data)
                files.write_atomically(path, data)
        except OSError as error:
            message = f"cannot write {error.filename or self.path}: {error.strerror}"
            raise Error(message, "Choose another -o.") from None

    def describe_backups(self) -> str:
        """Return a sentence to append to a report, or "" if no file was replaced."""
        if not self.backup_count:
            return ""
        return f" The files that were replaced are kept in {self.backup_directory}."

    def _write_backup(self, path: Path, data: bytes) -> None:
        is_inside = path.is_relative_to(self.path)
        backup = self.backup_directory / (path.relative_to(self.path) if is_inside else path.name)
        backup.parent.mkdir(parents=True, exist_ok=True)
        files.write_atomically(backup, data)
        self.backup_count += 1


def _check_destination(path: Path) -> None:
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in files.opened_paths.get() or ()):
        raise InputError(f"{path} is an input, and would be overwritten", "Choose another -o.")
    if path.is_dir():
        raise Error(f"cannot write {path}: it is a directory", "Choose another -o.")
    files.require_writable(path)
