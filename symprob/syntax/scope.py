"""The symbol table of a problem, indexed so that lookup time is independent of problem size."""

import re
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from weakref import WeakKeyDictionary

from symprob.core import terms
from symprob.core.diagnostics import InputError
from symprob.core.problems import Problem, Table
from symprob.core.problems.indexed import IndexedFamily, shift_index
from symprob.core.terms import (
    Event,
    Expr,
    Is,
    Measure,
    Member,
    Members,
    Parameter,
    ValueOf,
    Variable,
    VariableRef,
    to_expr,
)
from symprob.syntax.layout.spans import INDEX, parse_span
from symprob.syntax.names import (
    BOOLEAN_STATES,
    MEASURES,
    OPERATOR_LETTERS,
    normalize_name,
    segment_name,
)


class PendingDefinitionError(InputError):
    """A name is used before the `let` that defines it has been processed."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} is made by let, so it cannot stand here", "Write what it means.")
        self.name = name


class Scope:
    def __init__(self, variables: Iterable[Variable] = ()) -> None:
        self.variables: dict[str, Variable] = {}
        self.parameters: dict[str, Parameter] = {}
        self.constants: dict[str, Expr] = {}
        self.random_parameters: set[str] = set()
        self.difference_variables: set[Variable] = set()  # events defined as in `let D = A - B`
        self.zero_one_events: set[Variable] = set()  # events with states written as 0 and 1
        self.word_tables: list[Table] = []  # the tables of `words` features
        self.pending_lets: set[str] = set()  # names of unprocessed `let` statements
        self.index_compounds: set[str] = set()  # such as kx or Ai, inside a loop over x or i
        self.implicit_parameters: set[str] = set()  # parameters that were never declared
        self.multi_token_names: set[str] = set()  # names and states such as light-on
        self.families: dict[str, IndexedFamily] = {}
        self.numbered_names: dict[str, list[str]] = {}  # the declared indices of each stem: Y1, Y2
        self.has_symbolic_variables = False
        self._by_normalized_name: dict[str, Variable] = {}
        self._by_casefolded_name: dict[str, dict[str, Variable]] = defaultdict(dict)
        self._events: dict[str, Variable] = {}
        self._by_state: dict[str, dict[str, Variable]] = defaultdict(dict)
        self._state_indexes: dict[Variable, dict[str | Fraction, str | None]] = {}
        for variable in variables:
            self.add_variable(variable)

    @classmethod
    def from_problem(cls, problem: Problem) -> Scope:
        if (scope := _SCOPE_CACHE.get(problem)) is None:
            scope = cls(problem.variables.values())
            scope.parameters = {parameter.name: parameter for parameter in problem.parameters}
            scope.constants = dict(problem.constants)
            scope.families = {family.prototype.name: family for family in problem.families}
            scope.random_parameters = {prior.parameter.name for prior in problem.priors}
            scope.difference_variables = set(problem.difference_variables)
            if problem.conventions.negation == "zero":
                scope.zero_one_events = set(problem.variables.values())
            scope.word_tables = [
                table for table in problem.tables if table.heads[0].kind == "words"
            ]
            _SCOPE_CACHE[problem] = scope  # last, so that no thread sees a partial scope
        return scope

    def add_variable(self, variable: Variable) -> None:
        name = normalize_name(variable.name)
        self.variables[variable.name] = variable
        self.has_symbolic_variables |= variable.is_symbolic
        self._by_normalized_name[name] = variable
        self._by_casefolded_name[name.casefold()][variable.name] = variable
        if variable.is_event:
            self._events[name] = variable
        labels = [] if variable.is_event else [s for s in variable.states if not s.isdecimal()]
        for state in labels:
            self._by_state[normalize_name(state)][variable.name] = variable
        self.multi_token_names.update(
            word
            for word in (variable.name, *labels)
            if not word.isidentifier() and not _NUMERAL.fullmatch(word)
        )

    def find_variable(self, name: str) -> Variable | None:
        """Return the event or variable called `name`, up to normalization, or None."""
        if variable := self.variables.get(name):
            return variable
        if (name := normalize_name(name)) in self.pending_lets:
            raise PendingDefinitionError(name)
        return self.variables.get(name) or self._by_normalized_name.get(name)

    def find_ignoring_case(self, name: str) -> list[Variable]:
        if exact_match := self.find_variable(name):
            return [exact_match]
        return [*self._by_casefolded_name.get(normalize_name(name).casefold(), {}).values()]

    def find_state_owners(self, state: str) -> list[Variable]:
        """Return the variables that have `state`, up to normalization."""
        return [*self._by_state.get(normalize_name(state), {}).values()]

    def suggest_compound(self, name: str) -> str | None:
        """Return the expression that the unknown `name` probably denotes, or None.

        AUB -> A or B; Ac -> not A
        """
        for symbol, operator in {**OPERATOR_LETTERS, "且": "AND", "或": "OR"}.items():
            parts = name.split(symbol)
            if len(parts) > 1 and all(p in self._events and p[0].isupper() for p in parts):
                return f" {operator.lower()} ".join(parts)
        if name in self.index_compounds and name.istitle():
            return f"{name[0]}[{name[-1]}]"
        negated_names = (name.removesuffix("c"), name.removeprefix("not").lstrip("_非"))
        return next((f"not {part}" for part in negated_names if part in self._events), None)

    def find_bare_moment(self, name: str) -> Measure | None:
        """Return the moment that `name` abbreviates, or None: EX -> E[X], DX -> Var(X)."""
        variable = self.find_variable(name[1:]) if name[:1] in ("E", "D") else None
        conflicts = (
            self.find_variable(word) or self.find_number(word) for word in (name, name[:1])
        )
        if variable is None or variable.is_event or any(conflicts):
            return None
        return Measure(MEASURES[name[0]], (ValueOf(variable),))

    def find_number(self, name: str) -> Expr | None:
        """Return the constant or parameter called `name`, or None."""
        if (name := normalize_name(name)) in self.pending_lets:
            raise PendingDefinitionError(name)
        return self.constants.get(name) or self.parameters.get(name)

    def find_state(self, variable: Variable, label: str | Fraction) -> str | None:
        """Return the state of `variable` whose text or numeric value is `label`, or None.

        Letter case only breaks ties.
        """
        if variable.is_event:
            if isinstance(label, str):
                return BOOLEAN_STATES.get(label.casefold())
            return _STATE_BY_BIT.get(label)
        if variable not in self._state_indexes:
            self._state_indexes[variable] = _build_state_index(variable)
        index = self._state_indexes[variable]
        if isinstance(label, Fraction) or label in index:
            return index.get(label)
        return index.get(_get_normalized_key(label)) or index.get(_get_casefolded_key(label))

    def find_members(self, name: str) -> Member | Members | None:
        """Return the member or the span of a family of any size that `name` denotes, or None."""
        if span := parse_span(name):
            family = self.families.get(span.stem) if span.operator != "→" else None
            bounds = _parse_index(span.low), _parse_index(span.high)
            is_union = span.operator == "∪"
            is_valid = family and (family.prototype.is_event or not is_union)
            return Members(family.prototype, *bounds, is_union) if family and is_valid else None
        for stem, family in self.families.items():
            index = name.removeprefix(stem).removeprefix("_") if name.startswith(stem) else ""
            is_marked = (
                name.startswith(f"{stem}_") or not index.isalpha() or index == family.size.name
            )
            if re.fullmatch(INDEX, index) and is_marked and index.strip("0"):
                return family.get_member(_parse_index(index))
        return None

    def find_readings(self, name: str) -> list[tuple[Event, ...]]:
        """Return the readings of a bare `name` in P( ), each a tuple of juxtaposed events."""
        if variable := self.find_variable(name):
            return [(create_bare_event(variable),)]
        if members := self.families and self.find_members(name):
            return [(members,)]
        if owners := self.find_state_owners(name):
            return [
                (Is(owner, state),)
                for owner in owners
                for state in ([name] if name in owner.states else owner.states)
                if normalize_name(state) == normalize_name(name)
            ]
        name, case_matches = normalize_name(name), self.find_ignoring_case(name)
        lowercase_readings = [
            (Is(variable, state),)
            for variable in case_matches
            if name in _get_lowercase_forms(variable.name) and (state := find_true_state(variable))
        ]
        if lowercase_readings:
            return list(lowercase_readings)
        for segmentation in segment_name(name, self.pending_lets) if self.pending_lets else ():
            raise PendingDefinitionError(segmentation[0])
        if segmentations := segment_name(name, self._events):
            return [tuple(Is(self._events[part]) for part in parts) for parts in segmentations]
        is_genotype = len(name) == 2 and name.istitle() and name.isalpha()  # Aa is not AA
        return [
            (create_bare_event(v),) for v in case_matches if not (is_genotype and v.name.isupper())
        ]


def create_bare_event(variable: Variable) -> Is | VariableRef:
    return Is(variable) if variable.is_event else VariableRef(variable)


def find_true_state(variable: Variable) -> str | None:
    """Return the true state of `variable` if it has exactly a true and a false one, else None."""
    if len(variable.states) != 2:
        return None
    state_by_truth = {BOOLEAN_STATES.get(state.casefold()): state for state in variable.states}
    return state_by_truth[terms.TRUE] if set(state_by_truth) == {terms.TRUE, terms.FALSE} else None


def _get_lowercase_forms(name: str) -> tuple[str, str]:
    name = normalize_name(name)
    return name.lower(), name[:1].lower() + name[1:]


def _get_normalized_key(label: str) -> str:
    """Return the index key that `a_0` and `a₀` share with `a0`, but not with `A0`."""
    return "\n\n" + normalize_name(label)


def _get_casefolded_key(label: str) -> str:
    normalized = " ".join(label.replace("−", "-").split())
    return "\n" + normalize_name(normalized.casefold())  # no label starts with a newline


def _build_state_index(variable: Variable) -> dict[str | Fraction, str | None]:
    index: dict[str | Fraction, str | None] = {}
    for state in variable.states:
        number = terms.parse_state_number(variable, state)
        for key in (_get_normalized_key(state), _get_casefolded_key(state), number):
            if key is not None:
                index[key] = None if key in index else state
    return index | {state: state for state in variable.states}


_NUMERAL = re.compile(r"[-+]?[\d./]+")
_STATE_BY_BIT = {Fraction(1): terms.TRUE, Fraction(0): terms.FALSE}
_SCOPE_CACHE: WeakKeyDictionary[Problem, Scope] = WeakKeyDictionary()


def _parse_index(text: str) -> Expr:
    """Return the term for `text`, which is a number, or a letter with an optional offset."""
    if text.isdecimal():
        return to_expr(int(text))
    return shift_index(Parameter(text[0]), int(text[1:] or 0))
