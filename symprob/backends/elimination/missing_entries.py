"""Symbols for the table entries that a problem omits."""

from fractions import Fraction
from itertools import count

from symprob.algebra.values import Symbol
from symprob.core.terms import Prob, Value, create_symbol

_ENTRIES: dict[Symbol, tuple[int, Prob]] = {}
_SYMBOLS: dict[Prob, Symbol] = {}
_COUNTER = count()


def get_entry_symbol(entry: Prob) -> Symbol:
    """Return the symbol for the missing `entry`. A row's last one is 1 minus the others."""
    if entry in _SYMBOLS:
        return _SYMBOLS[entry]
    index = next(_COUNTER)
    entry_symbol = create_symbol(f'"entry {index}"')  # parameter names cannot contain quotes
    _ENTRIES[entry_symbol] = index, entry
    return _SYMBOLS.setdefault(entry, entry_symbol)  # another thread may have stored one first


def find_missing_entries(value: Value) -> list[Prob]:
    """Return the missing entries that `value` depends on."""
    if isinstance(value, Fraction):
        return []
    return [entry for _, entry in sorted(_ENTRIES[s] for s in value.free_symbols if s in _ENTRIES)]
