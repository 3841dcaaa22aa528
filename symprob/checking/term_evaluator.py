"""Evaluation of a working's terms in the problem."""

import random
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

from msgspec.structs import replace

from symprob.backends.answer_types import MissingEntryError, Undetermined, UnsupportedError
from symprob.backends.assembly import Assembly
from symprob.backends.interface import Backend
from symprob.backends.network_backends import TableBackend
from symprob.backends.selection import create_backend
from symprob.checking.factors import Factor, expand_factors
from symprob.checking.rounding import approximate_value
from symprob.core import terms
from symprob.core.diagnostics import Error, InputError, Undefined
from symprob.core.problems import ConditionalTable, ExplicitTable, JointTable, Network, Table
from symprob.core.terms import Assignment, Expr, Measure, Prob, Term, Value
from symprob.core.terms.evaluation import EMPTY_ASSIGNMENT
from symprob.kernel import Kernel, SideConditionError, UnsoundClaimError
from symprob.kernel.identities import fill_missing_states, is_equal_in_every_distribution

UNDETERMINED_ERRORS = (Undetermined, MissingEntryError)
"""The exceptions that evaluation raises when the problem does not determine a value."""
CACHE_SIZE = 4_000  # terms; the submissions of a class repeat the same few
MAX_SOLVER_LEAVES = 24  # probabilities in a term that is passed to the solver undivided
RELATIVE_TOLERANCE = Fraction(1, 10**40)  # for comparing irrational numbers
SAMPLE_RANGES, SAMPLES_PER_RANGE = [(0, 1), (1, 10), (-2, 0)], 4  # for the value of a parameter


class TermEvaluator:
    """Evaluates and compares terms, with caches that all workings of one problem share."""

    def __init__(self, backend: Backend) -> None:
        self.backend, self.problem = backend, backend.problem
        self.kernel = Kernel(backend)
        variables = self.problem.variables.values()
        lacks_states = any(v.kind == "discrete" and not v.domain for v in variables)
        self.is_abstract = lacks_states or not backend.problem.has_numbers
        self._evaluate_cached = lru_cache(CACHE_SIZE)(self._evaluate_uncached)
        self.is_given = lru_cache(CACHE_SIZE)(self._is_given)
        self._value_cache: dict[Expr, Value | Error] = {}

    def evaluate_term(self, term: Expr, overrides: Mapping[Hashable, Value] | None = None) -> Value:
        """Return the value of `term`, with `overrides` replacing the true values by key."""
        if overrides:
            return self._evaluate_uncached(term, overrides)
        return self._evaluate_cached(term)

    def _evaluate_uncached(
        self,
        term: Expr,
        overrides: Mapping[Hashable, Value] | None = None,
        assignment: Assignment = EMPTY_ASSIGNMENT,
    ) -> Value:
        def evaluate_leaf(quantity: Expr) -> Value:
            override = overrides.get(terms.get_canonical_key(quantity)) if overrides else None
            return self._infer_cached(quantity) if override is None else override

        if self.is_abstract and (terms.get_free_variables(term) or has_stateless_variable(term)):
            raise Undetermined("a variable has no states")
        try:
            return terms.evaluate_expr(term, evaluate_leaf, assignment)
        except UNDETERMINED_ERRORS:
            # With entries missing, the formula of a whole term may be too long to simplify.
            if overrides or not self.backend.problem.has_numbers or self._first_completion:
                raise
            if len(terms.find_subterms(term, Prob)) > MAX_SOLVER_LEAVES:
                raise
            # A difference may be determined although its operands are not.
            return self._infer_cached(term)

    def try_evaluate(self, term: Expr) -> Value | None:
        """Return the value of `term`, or None if the problem does not determine one."""
        try:
            return self.evaluate_term(term)
        except (*UNDETERMINED_ERRORS, Undefined, InputError):
            return None

    def find_unsupported(self, readings: Sequence[Expr]) -> UnsupportedError | None:
        """Return why one of `readings` cannot be evaluated although it may be right, or None."""
        for term in readings if self.problem.has_symbolic_variables else ():
            try:
                with suppress(Undefined):
                    self.evaluate_term(term)
            except (Undetermined, InputError) as error:
                is_finite = not any(v.is_symbolic for v in terms.get_base_variables(term))
                if not is_finite or isinstance(error, UnsupportedError):
                    return UnsupportedError(error.message, error.hint)
        return None

    def evaluate_number(self, term: Expr) -> Fraction | None:
        """Return the value of `term` as a fraction, or None if it is not a number."""
        return None if (value := self.try_evaluate(term)) is None else approximate_value(value)

    def is_undefined(self, term: Expr) -> bool:
        try:
            with suppress(*UNDETERMINED_ERRORS):
                self.evaluate_term(term)
        except Undefined:
            return True
        return False

    def is_always_equal(self, left: Expr, right: Expr) -> bool:
        """Return whether undetermined `left` and `right` are equal in every completion."""
        if terms.get_canonical_key(left) == terms.get_canonical_key(right):
            return True
        left, right = expand_factors(left), expand_factors(right)
        if self._first_completion:
            difference = fill_missing_states(terms.create_subtraction(left, right))
            cells = _iter_cells(difference)
            return all(
                self._first_completion.evaluate_term(cell, entries=True) == 0 for cell in cells
            )
        if self.is_identity(left, right):
            return True
        if has_stateless_variable(residual := terms.create_subtraction(left, right)):
            return self.is_identity(self._restore_conditions(left), self._restore_conditions(right))
        try:
            return all(self._infer_cached(cell) == 0 for cell in _iter_cells(residual))
        except UNDETERMINED_ERRORS:
            return False

    def _restore_conditions(self, term: Expr) -> Expr:
        """Return `term` with the conditions restored that independence drops.

        P(A | C) P(B | C) -> P(A | C) P(B | A, C)
        """
        probs = terms.find_subterms(term, Prob)
        replacements = {}
        for index, prob in enumerate(probs):
            earlier_events = (p.event for p in probs[:index] if p.given == prob.given)
            expanded = Prob(prob.event, terms.create_conjunction(prob.given, *earlier_events))
            if self.is_equal_by_independence(expanded, prob):
                replacements[prob] = expanded
        return terms.substitute_terms(term, replacements)

    def is_equal_by_independence(self, left: Prob, right: Expr) -> bool:
        with suppress(SideConditionError):
            return self.kernel.decide_independence(left, right) is not None
        return False

    def is_identity(self, left: Expr, right: Expr) -> bool:
        try:
            return is_equal_in_every_distribution(left, right)
        except UnsoundClaimError:
            return False

    def _is_given(self, term: Expr) -> bool:
        """Return whether the problem states `term`, or all other cases of its distribution."""
        if not isinstance(term, Prob) or terms.get_free_variables(term):
            return False
        complement = Prob(terms.negate_event(term.event), term.given)
        claims = (fact.claim for fact in self.problem.facts)
        partitions = (c.members for c in claims if isinstance(c, terms.Exclusive) and c.partition)
        other_cases = [
            [Prob(other, term.given) for other in members if other != term.event]
            for members in partitions
            if term.event in members
        ]
        alternatives = ([term], [complement], *other_cases)
        return any(
            all(self.backend.get_stated_value(prob) is not None for prob in alternative)
            for alternative in alternatives
        )

    @cached_property
    def given_numbers(self) -> frozenset[Fraction]:
        """The numbers that the problem states, and their complements."""
        stated_terms: list[Term | None] = [fact.claim for fact in self.problem.facts]
        for table in self.problem.tables:
            if isinstance(table, ExplicitTable):
                stated_terms += (entry for row in table.rows for entry in row.entries)
            elif isinstance(table, JointTable):
                stated_terms += table.cells.values()
        numbers = {
            number.value
            for term in stated_terms
            if term
            for number in terms.find_subterms(term, terms.Number)
        }
        return frozenset(numbers | {1 - number for number in numbers})

    def _infer_cached(self, term: Expr) -> Value:
        if term not in self._value_cache:
            try:
                self._value_cache[term] = self._infer_value(term)
            except (Undetermined, Undefined, InputError) as error:
                self._value_cache[term] = error
        if isinstance(value := self._value_cache[term], Exception):
            raise value.with_traceback(None)
        return value

    def _infer_value(self, term: Expr) -> Value:
        if terms.get_free_variables(term):
            raise Undetermined("a variable has no state")
        if isinstance(term, Factor):
            return self._evaluate_uncached(term.definition, None, term.states)
        term = expand_factors(term)
        is_symbolic_network = self._first_completion and not self.backend.problem.has_numbers
        if is_symbolic_network and terms.find_subterms(term, Prob):
            raise Undetermined("the network has no numbers")  # and its formulas would be long
        if isinstance(term, Prob) and self._needs_missing_entry(term):
            raise Undetermined("the network lacks an entry")
        return self.backend.evaluate_term(term, entries=True, with_bounds=False)

    def _needs_missing_entry(self, prob: Prob) -> bool:
        """Return whether two arbitrary completions of the tables give `prob` different values."""
        if not (self._has_missing_entries and self._first_completion and self._second_completion):
            return False
        completions = self._first_completion, self._second_completion
        return not is_same_value(
            *(backend.evaluate_term(prob, entries=True) for backend in completions)
        )

    @cached_property
    def _has_missing_entries(self) -> bool:
        tables = self.backend.network.tables.values() if self.backend.network else ()
        stated_tables = (table for table in tables if isinstance(table, ExplicitTable))
        return any(entry is None for table in stated_tables for _, entry in table.iter_entries())

    @cached_property
    def _first_completion(self) -> Backend | None:
        return self._complete_network(seed=0)

    @cached_property
    def _second_completion(self) -> Backend | None:
        return self._complete_network(seed=1)

    def _complete_network(self, seed: int) -> Backend | None:
        """Return the network with each missing entry generated from `seed`, or None."""
        if not isinstance(self.backend, TableBackend) or not self.problem.is_network:
            return None
        network = self.backend.network
        tables = [_complete_table(table, seed) for table in dict.fromkeys(network.tables.values())]
        return create_backend(
            replace(self.problem, facts=()), Assembly(Network.from_tables(tables), ())
        )


def _iter_cells(term: Expr) -> Iterator[Expr]:
    """Yield `term` instantiated with each assignment of its free variables."""
    for assignment in terms.iter_assignments(terms.get_free_variables(term)):
        yield terms.instantiate_term(term, assignment)


def is_same_value(first: Value, second: Value) -> bool:
    """Return whether `first` equals `second`, comparing irrationals numerically for speed."""
    if isinstance(first, Fraction) and isinstance(second, Fraction):
        return first == second
    first_number, second_number = approximate_value(first), approximate_value(second)
    if first_number is None or second_number is None:
        return terms.is_equal(first, second) or _is_equal_where_real(first, second)
    return abs(first_number - second_number) <= RELATIVE_TOLERANCE * abs(first_number)


def _is_equal_where_real(first: Value, second: Value) -> bool:
    """Compare `first` and `second` at sample points, if either is not a rational function.

    √(1/n) equals 1/√n wherever either is real.
    """
    formulas = [terms.to_sympy(first), terms.to_sympy(second)]
    if all(formula.is_rational_function() for formula in formulas):
        return False
    symbols = sorted(formulas[0].free_symbols | formulas[1].free_symbols, key=str)
    generator, differences = random.Random(0), []
    for low, high in SAMPLE_RANGES * SAMPLES_PER_RANGE:
        point = {s: Fraction(generator.uniform(low, high)) for s in symbols}
        first_sample, second_sample = (formula.evalf(50, subs=point) for formula in formulas)
        if first_sample.is_real and second_sample.is_real:
            tolerance = RELATIVE_TOLERANCE * abs(first_sample)
            differences.append(abs(first_sample - second_sample) > tolerance)
    return bool(differences) and not any(differences)


def has_stateless_variable(term: Term) -> bool:
    """Return whether `term` contains a variable without states."""
    used_variables = (
        variable
        for part in terms.iter_subterms(term)
        if isinstance(part, terms.VariableRef | terms.Binder)
        for variable in (part.variables if isinstance(part, terms.Binder) else (part.variable,))
    )
    return any(not variable.states for variable in used_variables)


@lru_cache(CACHE_SIZE)
def is_symbolic(term: Term) -> bool:
    """Return whether `term` contains a `Prob`, `Measure` or `Factor`."""
    return any(isinstance(part, Prob | Measure | Factor) for part in terms.iter_subterms(term))


@dataclass(frozen=True, eq=False)
class _CompletedTable(ConditionalTable):
    """A table whose missing entries are pseudorandom fractions of their row's remaining mass."""

    partial_table: Table
    seed: int
    location: None = None

    def get_entry(self, assignment: Assignment) -> Expr:
        states = self.variable.states
        table = self.partial_table
        has_all_states = all(variable.states for variable in (*table.heads, *table.parents))
        row = [
            table.get_entry({**assignment, self.variable: state}) if has_all_states else None
            for state in states
        ]
        if (entry := row[states.index(assignment[self.variable])]) is not None:
            return entry
        row_seed = repr([self.seed, self.variable, *map(assignment.get, self.parents)])
        generator = random.Random(row_seed)
        weights = {
            s: generator.getrandbits(40) + 1 for s, e in zip(states, row, strict=True) if not e
        }
        fraction = terms.Number(Fraction(weights[assignment[self.variable]], sum(weights.values())))
        remaining_mass = terms.create_subtraction(terms.ONE, *filter(None, row))
        return terms.create_product([fraction, remaining_mass])


def _complete_table(table: Table, seed: int) -> Table:
    if not isinstance(table, ExplicitTable):
        return table
    table_variables = [
        terms.get_variables(fill_missing_states(Prob(terms.VariableRef(v))))[0]
        for v in (table.variable, *table.parents)
    ]
    return _CompletedTable(table_variables[0], tuple(table_variables[1:]), table, seed)
