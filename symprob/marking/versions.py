"""The manifest that records each student's version of an exercise, for use in marking."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from symprob.api import Model
from symprob.core import files, notation
from symprob.core.diagnostics import InputError, SourceLocation
from symprob.documents.variants import Exercise, Version, format_parameter_values
from symprob.marking.headings import parse_heading
from symprob.marking.roster import Student
from symprob.marking.students import get_name_key, normalize_name
from symprob.marking.submissions import MOODLE_NAME_SUFFIX, Submission
from symprob.output.json_renderer import dump_json

MANIFEST_FORMAT_VERSION = 1
MANIFEST_FILE_NAME = "versions.json"
VERSION_IN_NAME = re.compile(r"(?i)(?<![^\W_])(?:v|version[ _-]?|版本)([0-9]{1,5})(?![0-9])")


def serialize_manifest(versions: Sequence[Version], roster: Sequence[Student], seed: int) -> str:
    entries = [
        {
            "version": version.number,
            "student": roster[version.number - 1] if roster else (),
            "values": format_parameter_values(version.values),
            "answers": version.answers,
        }
        for version in versions
    ]
    return dump_json({"format": MANIFEST_FORMAT_VERSION, "seed": seed, "versions": entries})


def check_existing_manifest(directory: Path, manifest: str) -> None:
    """Raise `InputError` if `directory` has another `manifest`, whose versions may be in use."""
    path = directory / MANIFEST_FILE_NAME
    if path.is_file() and path.read_bytes() != manifest.encode():
        raise InputError(f"{directory} holds other versions", "Choose another -o, or delete them.")


def require_single_version(problem_path: Path) -> None:
    """Raise `InputError` if `problem_path` lists parameter values, and so needs `--versions`."""
    try:
        names = ", ".join(parameter.name for parameter in Exercise(problem_path).choices)
    except InputError:  # no values are listed, or loading the problem will report the error
        return
    raise InputError(
        f"this exercise has versions, which differ in the values of {names}",
        "Add --versions DIRECTORY, the output of `symprob variants`. "
        "If the whole class had one version, give each parameter its value in the problem.",
        SourceLocation(str(problem_path)),
    )


class VersionRegistry:
    """A mapping from a submission to its version's `Model`. An ambiguous version is an error."""

    def __init__(self, problem_path: Path, path: Path) -> None:
        self._exercise = Exercise(problem_path)
        self._manifest_path = path / MANIFEST_FILE_NAME if path.is_dir() else path
        self.models: dict[int, Model] = {}
        self._versions_by_identifier: dict[str, set[int]] = {}  # keyed by normalized name or id
        self._versions_by_name: dict[str, set[int]] = {}  # keyed by `get_name_key`
        self._name_keys: dict[int, str] = {}
        try:
            manifest = json.loads(files.read_text(self._manifest_path))
            if manifest["format"] != MANIFEST_FORMAT_VERSION:
                raise self._create_error(f"this is format {manifest['format']}", "Update symprob.")
            for entry in manifest["versions"]:
                number = entry["version"]
                self.models[number] = self._rebuild_model(entry)
                for name in filter(None, map(normalize_name, entry["student"])):
                    self._versions_by_identifier.setdefault(name, set()).add(number)
                for name in entry["student"][:1]:
                    name_key = get_name_key(name)
                    self._versions_by_name.setdefault(name_key, set()).add(number)
                    self._name_keys[number] = name_key
            self.first_model = self.models[1]
        except ValueError, LookupError, TypeError, AttributeError:
            hint = f"Give the {MANIFEST_FILE_NAME} that `symprob variants` wrote."
            raise self._create_error("this is not a record of versions", hint) from None

    def __call__(self, submission: Submission) -> Model:
        version_numbers = (
            self._find_roster_versions(submission)
            if self._versions_by_identifier
            else set(_parse_version_numbers(submission))
        )
        if len(version_numbers) != 1 or not version_numbers <= self.models.keys():
            message_prefix = (
                "the roster does not"
                if self._versions_by_identifier
                else "neither its name nor a column can"
            )
            raise InputError(f"{message_prefix} tell which version this answers")
        return self.models[version_numbers.pop()]

    def _find_roster_versions(self, submission: Submission) -> set[int]:
        name = MOODLE_NAME_SUFFIX.sub("", submission.student)
        details = (
            value
            for heading, value in submission.details.items()
            if not _is_version_heading(heading)
        )
        identifier_matches = [
            self._versions_by_identifier[key]
            for key in map(normalize_name, details)
            if key in self._versions_by_identifier
        ]
        name_matches = self._versions_by_name.get(get_name_key(name))
        if not name_matches:
            name_matches = self._versions_by_identifier.get(normalize_name(name))
        if name_matches or not identifier_matches:
            return set(name_matches or ()).intersection(*identifier_matches)
        # A mistyped id may be another student's, so a name that the roster gives must overlap.
        words = set(get_name_key(" ".join([name, *submission.details.values()])).split())
        return {
            number
            for number in set.intersection(*identifier_matches)
            if words & set(self._name_keys[number].split())
        }

    def _rebuild_model(self, entry: dict[str, Any]) -> Model:
        values = {
            parameter: value
            for parameter, choices in self._exercise.choices.items()
            for value in choices
            if notation.render_text(value) == entry["values"].get(parameter.name)
        }
        has_all_values = format_parameter_values(values) == entry["values"]
        version = self._exercise.create_version(values) if has_all_values else None
        if version is None or version.answers != entry["answers"]:
            raise self._create_error(
                f"{self._exercise.path} no longer gives version {entry['version']} as it was set",
                "Mark with the problem from which the versions were made.",
            )
        return version.model

    def _create_error(self, message: str, hint: str) -> InputError:
        return InputError(message, hint, SourceLocation(str(self._manifest_path)))


def _parse_version_numbers(submission: Submission) -> Iterable[int]:
    """Return the version numbers of `submission`: from a column, else a name like student-01-v7."""
    cells = [value for heading, value in submission.details.items() if _is_version_heading(heading)]
    numbers = re.findall(r"[0-9]{1,5}", " ".join(cells))
    return map(int, numbers or VERSION_IN_NAME.findall(submission.student))


def _is_version_heading(heading: str) -> bool:
    return parse_heading(heading).kind == "version"
