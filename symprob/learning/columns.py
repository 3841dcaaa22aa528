"""Parsing of a sheet's column into a variable, and each cell's state or number."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from msgspec import Struct

from symprob.core.diagnostics import InputError, SourceLocation, suggest_name
from symprob.core.messages import Message, create_message
from symprob.core.terms import Variable, parse_state_number
from symprob.formats.sheets import Sheet
from symprob.learning import cells

BOOLEAN_WORD_SETS = ({"yes", "no", "y", "n"}, {"true", "false", "t", "f"})
GENOTYPE = re.compile(r"(?:([a-z])\1)+")  # pairs of alleles, which only case distinguishes


class Column(Struct, frozen=True, eq=False):
    variable: Variable
    cells: Sequence[str]  # the raw text
    values_by_text: Mapping[str, str | Fraction]  # of each cell that is not missing
    notes: tuple[Message, ...] = ()


def infer_column(sheet: Sheet, column_index: int, name: str, description: str = "") -> Column:
    """Return column `column_index` as a new variable whose states are its distinct cells.

    Numeric states are sorted; labels are in order of first occurrence.
    """
    column = sheet.columns[column_index]
    texts = [text for text in dict.fromkeys(column) if not cells.is_blank(text)]
    if numbers := _parse_numeric_states(texts, sheet.separator):
        values_by_text = {text: cells.format_number(value) for text, value in numbers.items()}
        sorted_texts = sorted(numbers, key=numbers.__getitem__)
        states = dict.fromkeys(values_by_text[text] for text in sorted_texts)
        variable = Variable(name, tuple(states), "discrete", None, description)
        return Column(variable, column, values_by_text)
    keys = {text: cells.get_state_key(text) for text in texts}
    if all(map(GENOTYPE.fullmatch, keys.values())):
        keys = {text: cells.normalize_label(text) for text in texts}
    if any(set(keys.values()) <= words for words in BOOLEAN_WORD_SETS):
        keys = {text: key[0] for text, key in keys.items()}
    has_variants = len(set(keys.values())) < len(texts)
    # The counts select the most common spelling of each state.
    text_counts = Counter(column if has_variants else texts)
    spellings: dict[str, Counter[str]] = {}
    for text in texts:
        counts = spellings.setdefault(keys[text], Counter())
        counts[cells.normalize_label(text)] += text_counts[text]
    for key, counts in spellings.items():
        _reject_case_variants(sheet, column_index, name, key, list(counts))
    states_by_key = {key: counts.most_common(1)[0][0] for key, counts in spellings.items()}
    variable = Variable(name, tuple(states_by_key.values()), "discrete", None, description)
    notes = [
        create_message("data.one_state", variable=variable, spellings=tuple(counts))
        for counts in spellings.values()
        if len(counts) > 1
    ]
    notes += [
        create_message("data.kept_as_state", variable=variable, state=state)
        for key, state in states_by_key.items()
        if key in cells.MISSING_VALUE_MARKERS - {"-"}
    ]
    values_by_text = {text: states_by_key[keys[text]] for text in texts}
    return Column(variable, column, values_by_text, tuple(notes[:3]))


def _reject_case_variants(
    sheet: Sheet, column_index: int, name: str, key: str, spellings: Sequence[str]
) -> None:
    """Raise `InputError` if letter case may distinguish `spellings`, as in `Rh` and `RH`.

    Case is incidental in a word, which is written in lower case, in capitals or capitalized. It is
    significant in a symbol, which has one or two letters, or mixes cases in another way.
    """
    variants = {"".join(filter(str.isalnum, text)): text for text in spellings}
    if (
        len(variants) < 2
        or len({text.casefold() for text in variants}) > 1
        or key in cells.EVENT_STATES
    ):
        return
    words = [word for text in spellings for word in re.findall(r"[^\W\d_]+", text)]
    is_regular = all(word in (word.lower(), word.upper(), word.capitalize()) for word in words)
    if is_regular and len(set(filter(str.isalpha, key))) > 2:
        return
    variant_list = ", ".join(variants.values())
    second_variant = next(
        text for text in sheet.columns[column_index] if cells.normalize_label(text) == spellings[1]
    )
    raise InputError(
        f"{variant_list} have two readings: different states of {name}, or one state",
        f"Declare the states, as in var {name} in {{{variant_list}}}, or use one spelling.",
        locate_cell(sheet, column_index, second_variant),
        readings=(f"different states of {name}", "one state"),
    )


def _parse_numeric_states(texts: Iterable[str], separator: str) -> Mapping[str, Fraction]:
    """Return the values of `texts` if all are plain decimals, otherwise {}. 007 is a label."""
    nonmissing_texts = [
        text for text in texts if cells.get_key(text) not in cells.MISSING_VALUE_MARKERS
    ]
    for key in map(cells.get_key, nonmissing_texts):
        if "/" in key or "%" in key or (key[0] == "0" and key[1:2].isdigit()):
            return {}
    interpretations = cells.list_numeric_interpretations(nonmissing_texts, separator)
    return interpretations[0] if len(interpretations) == 1 else {}


def parse_column(
    sheet: Sheet, column_index: int, variable: Variable, strict: bool = True
) -> Column:
    """Return column `column_index` parsed as values of `variable`.

    A cell that is not one of its states raises `InputError` if `strict`, and is otherwise skipped.
    """
    texts = sheet.columns[column_index]
    if variable.kind == "gaussian":
        return Column(variable, texts, parse_numbers(sheet, column_index))
    if variable.kind == "words":
        return Column(variable, texts, {text: text for text in texts if not cells.is_blank(text)})
    return Column(variable, texts, _match_states(sheet, column_index, variable, strict))


def _match_states(
    sheet: Sheet, column_index: int, variable: Variable, strict: bool
) -> Mapping[str, str]:
    key_counts = Counter(map(cells.get_state_key, variable.states))
    by_key = {
        cells.get_state_key(s): s
        for s in variable.states
        if key_counts[cells.get_state_key(s)] == 1
    }
    by_number = {parse_state_number(variable, state): state for state in variable.states}
    by_number.pop(None, None)
    if variable.is_event:
        by_key = dict(cells.EVENT_STATES)
    declared_states = set(variable.states)
    values_by_text = {}
    for text in dict.fromkeys(sheet.columns[column_index]):
        values = cells.list_numeric_interpretations([text], "")
        label = cells.normalize_label(text)
        state: str | None = label
        if label not in declared_states:
            numeric_state = by_number.get(values[0][text]) if len(values) == 1 else None
            state = by_key.get(cells.get_state_key(text)) or numeric_state
        if state is not None:
            values_by_text[text] = state
        elif (
            strict
            and not cells.is_blank(text)
            and cells.get_key(text) not in cells.MISSING_VALUE_MARKERS
        ):
            closest_state = suggest_name(label, variable.states)
            raise InputError(
                f'"{label}" is not a state of {variable.name}',
                f"Did you mean {closest_state}?"
                if closest_state
                else f"Use {', '.join(variable.states[:10])}.",
                locate_cell(sheet, column_index, text),
            )
    return values_by_text


def parse_numbers(sheet: Sheet, column_index: int) -> Mapping[str, Fraction]:
    """Return the value of each non-missing cell in column `column_index`.

    Raise `InputError` if a cell is not a number, or the decimal separator is ambiguous.
    """
    texts = [
        text
        for text in dict.fromkeys(sheet.columns[column_index])
        if not cells.is_blank(text) and cells.get_key(text) not in cells.MISSING_VALUE_MARKERS
    ]
    interpretations = cells.list_numeric_interpretations(texts, sheet.separator)
    if len(interpretations) == 1:
        return interpretations[0]
    if interpretations:
        text = next(text for text in texts if interpretations[0][text] != interpretations[1][text])
        smaller, larger = sorted(cells.format_number(values[text]) for values in interpretations)
        raise InputError(
            f'"{cells.normalize_label(text)}" has two readings: {smaller} and {larger}',
            "Write the column without separators of thousands, or with one more decimal place.",
            locate_cell(sheet, column_index, text),
            readings=(smaller, larger),
        )
    invalid_texts = [
        [text for text in texts if cells.parse_quantity(text, decimal_separator) is None]
        for decimal_separator in ".,"
    ]
    text = min(invalid_texts, key=len)[0]
    heading = sheet.header[column_index]
    raise InputError(
        f'"{cells.normalize_label(text)}" is not a number like the others under {heading}',
        "Write the number alone, with one decimal mark throughout, or leave the cell empty.",
        locate_cell(sheet, column_index, text),
    )


def locate_cell(sheet: Sheet, column_index: int, text: str) -> SourceLocation:
    return sheet.get_location(sheet.columns[column_index].index(text), column_index)
