"""Localizable messages, stored as keys until rendered. Each language has one TOML catalogue."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from string import Formatter

from msgspec import Struct

from symprob.core.terms import Term, Variable

CATALOGUE_DIRECTORY = Path(__file__).parent

type Fragment = str | Term | Variable
"""Plain text, or mathematics for an output format to render."""
type MessageArgument = Fragment | int | Message | tuple[MessageArgument, ...]


class Message(Struct, frozen=True):
    key: str  # "section.name" in the catalogues
    arguments: tuple[tuple[str, MessageArgument], ...] = ()

    def iter_fragments(self, language: str = "en") -> Iterator[Fragment]:
        """Yield the fragments of the template in `language`, with `arguments` substituted.

        A tuple argument is joined with commas. `{names:and}`, `{names:or}` and `{names:then}`
        join it with the catalogue's `list.and`, `list.or` or `list.then`.
        """
        section, name = self.key.split(".", 1)
        arguments = dict(self.arguments)
        template = load_catalogue(language)[section][name]
        for text, field, format_spec, _ in Formatter().parse(template):
            if text:
                yield text
            if field:
                separator_key = format_spec or "comma"
                yield from _iter_argument_fragments(arguments[field], separator_key, language)


class DisplayTable(Struct, frozen=True):
    """A table for display, whose cells are message arguments."""

    header: tuple[MessageArgument, ...]
    rows: tuple[tuple[MessageArgument, ...], ...]
    caption: Message | None = None
    label_column_count: int = 1  # leading columns that hold row labels


def create_message(key: str, /, **arguments: MessageArgument) -> Message:
    return Message(key, tuple(arguments.items()))


def iter_fragments(argument: MessageArgument, language: str = "en") -> Iterator[Fragment]:
    return _iter_argument_fragments(argument, "comma", language)


@cache
def list_languages() -> list[str]:
    return sorted(path.stem for path in CATALOGUE_DIRECTORY.glob("*.toml"))


@cache
def load_catalogue(language: str) -> dict[str, dict[str, str]]:
    return tomllib.loads((CATALOGUE_DIRECTORY / f"{language}.toml").read_text("utf-8"))


def _iter_argument_fragments(
    argument: MessageArgument, separator_key: str, language: str
) -> Iterator[Fragment]:
    if isinstance(argument, Message):
        yield from argument.iter_fragments(language)
    elif isinstance(argument, tuple):
        for index, item in enumerate(argument):
            if index:
                is_last = index == len(argument) - 1
                key = separator_key if is_last or separator_key == "then" else "comma"
                yield load_catalogue(language)["list"][key]
            yield from _iter_argument_fragments(item, "comma", language)
    else:
        yield str(argument) if isinstance(argument, int) else argument
